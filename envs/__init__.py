"""Dec-Tiger, the battle simulator, the StarCraft II adapter and MessySMAC. Importing this loads no Numba."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from aerial.envs.catalogue import ENV_NAMES, check_messiness, env_spec, make_batch
from aerial.envs.errors import UserError
from aerial.envs.smac_api import make_smac
from aerial.envs.versions import backend_version

if TYPE_CHECKING:
    from aerial.envs.pettingzoo_api import SmacParallelEnv

__all__ = [
    "ENV_NAMES",
    "backend_version",
    "check_messiness",
    "env_spec",
    "make_batch",
    "make_pettingzoo",
    "make_smac",
]


def make_pettingzoo(*arguments: Any, **keywords: Any) -> SmacParallelEnv:
    """A PettingZoo `ParallelEnv`, from the same arguments as `make_smac`."""
    if find_spec("pettingzoo") is None:
        raise UserError('PettingZoo is not installed: run `pip install ".[pettingzoo]"` in the checkout')
    from aerial.envs.pettingzoo_api import SmacParallelEnv

    return SmacParallelEnv(make_smac(*arguments, **keywords))
