"""The environments by name. Backends are imported on use, so that planning a grid loads no Numba."""

import functools
from numbers import Integral, Real

from aerial.envs import dec_tiger
from aerial.envs.errors import UserError, known_name
from aerial.envs.interface import EnvBatch, EnvSpec
from aerial.envs.maps import MAP_NAMES, load_map

DEC_TIGER = "dec_tiger"
ENV_NAMES = (DEC_TIGER, *MAP_NAMES)
BACKENDS = ("sim", "sc2")
UNRECORDED = "unrecorded"
"""A backend or a version that an imported run's files do not state."""
BACKEND_LABELS = {"sim": "simulator", "sc2": "StarCraft II", UNRECORDED: "SMAC, backend unrecorded"}


def known_env(env: str, backend: str) -> tuple[str, str]:
    env, backend = known_name(env, ENV_NAMES, "environment"), known_name(backend, BACKENDS, "backend")
    if env == DEC_TIGER and backend != "sim":
        raise UserError(f"backend {backend} plays SMAC maps only, not dec_tiger")
    return env, backend


@functools.cache
def env_spec(env: str) -> EnvSpec:
    env = known_name(env, ENV_NAMES, "environment")
    return dec_tiger.SPEC if env == DEC_TIGER else load_map(env).spec


def check_messiness(env: str, phi: float, k: int) -> None:
    """Refuse a phi or K that `env`, a name from `ENV_NAMES`, cannot honour."""
    if env == DEC_TIGER and (phi or k):
        raise UserError("phi and k apply to SMAC maps only, not to dec_tiger")
    if not (isinstance(phi, Real) and 0 <= phi < 1):
        raise UserError(f"phi is a chance, at least 0 and below 1, not {phi!r}")
    # From the limit on, every battle would restart within the random steps: K would act as a smaller K.
    limit = env_spec(env).episode_limit
    if not (isinstance(k, Integral) and 0 <= k < limit):
        raise UserError(
            f"k must be a whole number from 0 to {limit - 1} on {env}, not {k!r}: "
            f"the random steps count towards its limit of {limit} steps"
        )


def make_batch(env: str, size: int, backend: str = "sim", phi: float = 0.0, k: int = 0) -> EnvBatch:
    """`size` episodes of `env` side by side. With phi or K above 0, a SMAC map becomes MessySMAC."""
    env, backend = known_env(env, backend)
    check_messiness(env, phi, k)
    batch = _plain_batch(env, size, backend)
    if not (phi or k):
        return batch
    from aerial.envs.messy import MessyBatch

    return MessyBatch(batch, phi, k)


def _plain_batch(env: str, size: int, backend: str) -> EnvBatch:
    if env == DEC_TIGER:
        from aerial.envs.dec_tiger_batch import DecTigerBatch

        return DecTigerBatch(size)
    if backend == "sim":
        from aerial.envs.battle import Battles

        return Battles(env, size)
    if size != 1:
        raise UserError(f"backend sc2 plays one episode at a time, not {size}")
    from aerial.envs.sc2.game import RealGame

    return RealGame(env)
