"""An environment's version: a number raised by hand, and hashes of any code or data that are edited."""

import dataclasses
import functools
import json
from typing import Any

from . import dec_tiger
from .catalogue import DEC_TIGER, env_spec, known_env
from .edits import Hashes, edit_hash, edits, is_within, reachable
from .maps import SIMULATOR_VERSION, first_alike, load_map
from .syntax import short_hash

CODE, MESSY, MAP = "code", "messy", "map"
"""The parts that can be edited: what every run on a backend reads, only MessySMAC, and only one map."""
WITHOUT_EFFECT = (
    __name__,
    *(f"aerial.envs.{name}" for name in ("cache", "errors", "kernel_digest", "sc2.installation")),
)
"""Modules that can refuse a run, but cannot change its numbers."""

# The modules that only some runs read, of those that `make_batch` leads to.
_MODULES = {
    DEC_TIGER: ("aerial.envs.dec_tiger", "aerial.envs.dec_tiger_batch"),
    "sim": ("aerial.envs.battle", "aerial.envs.maps"),
    "sc2": ("aerial.envs.sc2", "aerial.envs.maps"),
    MESSY: ("aerial.envs.messy",),
}


@functools.cache
def _code(*kinds: str) -> Hashes:
    own = {module for kind in kinds for module in _MODULES[kind]}
    others = {module for modules in _MODULES.values() for module in modules} - own
    roots = ["aerial.envs.catalogue.make_batch", *(["aerial.envs.dec_tiger"] if DEC_TIGER in kinds else [])]
    return reachable(
        roots, lambda module: is_within(module, "aerial") and not is_within(module, *others, *WITHOUT_EFFECT)
    )


def _data_hash(data: Any) -> str:
    # Without empty fields, so that a field which a later release adds moves no run on a user's map.
    fields = dataclasses.asdict(data, dict_factory=lambda items: {key: each for key, each in items if each})
    return short_hash(json.dumps(fields, sort_keys=True))


def backend_hashes(env: str, backend: str, messy: bool) -> dict[str, Hashes]:
    """All the code and data that play `env`, by part."""
    if env == DEC_TIGER:
        return {CODE: _code(DEC_TIGER)}
    parts = {CODE: _code(backend)}
    if messy:
        parts[MESSY] = dict(_code(backend, MESSY).items() - parts[CODE].items())
    if backend == "sc2":  # The game has its own units and terrain.
        return parts | {MAP: {f"the sizes of {env}": _data_hash(env_spec(env))}}
    return parts | {MAP: {f"the map {env} with its units": _data_hash(load_map(env))}}


@functools.cache
def backend_edits(env: str, backend: str, messy: bool) -> Hashes:
    parts = backend_hashes(env, backend, messy).values()
    return edits({name: value for hashes in parts for name, value in hashes.items()})


def released_version(env: str, backend: str) -> str:
    """Dec-Tiger's version, the simulator's on this map, or the build of the installed game."""
    if backend == "sc2":
        from .sc2.installation import game_build

        return game_build()
    return str(dec_tiger.DEC_TIGER_VERSION) if env == DEC_TIGER else first_alike(env, str(SIMULATOR_VERSION))


def join_version(number: str, edited: dict[str, str]) -> str:
    parts = ".".join(f"{part}.{edited[part]}" for part in (CODE, MESSY, MAP) if edited.get(part))
    return f"{number}+{parts}" if parts else number


def split_version(version: str) -> tuple[str, dict[str, str]]:
    """The hand-raised number, and the hash of each edited part."""
    number, _, parts = version.partition("+")
    return number, dict(zip(parts.split(".")[::2], parts.split(".")[1::2], strict=False))


def backend_version(env: str, backend: str, messy: bool = False) -> str:
    """Such as `2`, or `2+map.0a1b2c3d` if that part is not as released. `messy`: phi or K is above 0."""
    env, backend = known_env(env, backend)
    edited = {part: edit_hash(edits(hashes)) for part, hashes in backend_hashes(env, backend, messy).items()}
    return join_version(released_version(env, backend), edited)
