"""The code that trains: the part that all algorithms share, and each one's own."""

import functools
from collections.abc import Mapping
from pathlib import Path

from ..envs.edits import Hashes, edits, find_module, is_within, reachable
from ..envs.syntax import short_hash
from ..envs.versions import WITHOUT_EFFECT
from .registry import ALGORITHMS
from .settings import settled_defaults, unclaimed_defaults

_TRAINING = "aerial.algorithms.run._train"
_GPU_ONLY = "aerial.algorithms.gpu"
_PLOTTING = "aerial.algorithms.board"
# Settings count by their values, and environments by their own version.
_COUNTED_ELSEWHERE = (
    "aerial.experiment",
    "aerial.envs.catalogue",
    "aerial.envs.dec_tiger",
    "aerial.envs.maps",
)


def _is_ours(module: str, on_gpu: bool) -> bool:
    skipped = (*_COUNTED_ELSEWHERE, *WITHOUT_EFFECT, _PLOTTING, *(() if on_gpu else [_GPU_ONLY]))
    return is_within(module, "aerial") and not is_within(module, *skipped)


def _home(module: str) -> Path | None:
    """The folder on Python's path in which a module lies."""
    spec = find_module(module.partition(".")[0])
    if spec is None:
        return None
    place = next(iter(spec.submodule_search_locations or ()), spec.origin if spec.has_location else None)
    return Path(place).parent if place else None


def _is_users(module: str, builder: str) -> bool:
    """Whether a module is in the builder's package or beside it, and so no installed library."""
    if is_within(module, "aerial") or is_within(builder, "aerial"):
        return False
    home = _home(builder)
    beside = home is not None and home == _home(module) and not home.name.endswith("-packages")
    return beside or is_within(module, builder.partition(".")[0])


@functools.cache
def is_algorithms_code(module: str, algorithm: str) -> bool:
    return is_within(module, "aerial") or _is_users(module, ALGORITHMS[algorithm].builder.replace(":", "."))


@functools.cache
def shared_hashes(on_gpu: bool) -> Hashes:
    return reachable([_TRAINING], lambda module: _is_ours(module, on_gpu))


def _default_hashes(defaults: Mapping[str, object]) -> Hashes:
    return {f"the default of {name}": short_hash(repr(value)) for name, value in defaults.items()}


def algorithm_hashes(algorithm: str, on_gpu: bool) -> Hashes:
    builder = ALGORITHMS[algorithm].builder.replace(":", ".")
    found = reachable([builder], lambda module: _is_ours(module, on_gpu) or _is_users(module, builder))
    own = {name: value for name, value in found.items() if name not in shared_hashes(on_gpu)}
    # A run's path and its captions name only departures, so an edited default would pass for the paper's.
    own |= _default_hashes(settled_defaults(algorithm))
    return own | {f"the builder of {algorithm}": short_hash(builder)}


@functools.cache
def training_edits(algorithm: str, on_gpu: bool) -> tuple[Hashes, Hashes]:
    """What differs from the release in the shared code, and in the algorithm's own."""
    shared, own = edits(shared_hashes(on_gpu)), edits(algorithm_hashes(algorithm, on_gpu))
    # Only code that is not the release's can read an added setting.
    return shared, edits(own | _default_hashes(unclaimed_defaults())) if shared or own else own
