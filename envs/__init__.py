"""Dec-Tiger, the battle simulator, the StarCraft II adapter and MessySMAC. Importing this loads no NumPy."""

from importlib.util import find_spec
from typing import Any

from .errors import UserError
lazy from .catalogue import ENV_NAMES, check_messiness, env_spec, make_batch
lazy from .pettingzoo_api import SmacParallelEnv
lazy from .smac_api import make_smac
lazy from .versions import backend_version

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
    return SmacParallelEnv(make_smac(*arguments, **keywords))
