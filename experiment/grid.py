"""One block of a config: the lists that span a grid of runs, and the settings that they share."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from aerial.envs.errors import UserError, known_name
from aerial.experiment.settings import DEC_TIGER, RunSettings, complete, parse_value

MAX_RUNS = 100_000

type Grid = dict[str, Sequence[Any]]
"""Each setting's values. The runs are all their combinations."""

# Keys that take a list, and the setting that each one spans.
AXES = {"algorithms": "algorithm", "maps": "env", "phi": "phi", "k": "k", "seeds": "seed"}
GRID_KEYS = (*AXES, "env", *(name for name in RunSettings.model_fields if name not in AXES.values()))


def with_known_keys(block: Any, keys: Iterable[str]) -> dict[str, Any]:
    """`block` with each key spelt as in `keys`."""
    if not isinstance(block, dict):
        raise UserError(f"expected `key: value` lines, not {_shown(block)}")
    known = {}
    for typed, value in block.items():
        key = known_name(typed, keys, "key")
        if key in known:
            raise UserError(f"{key!r} is given twice")
        if value in ("", []):
            raise UserError(f"{key} has no value")
        known[key] = value
    return known


def _shown(value: Any) -> str:
    return repr(value) if isinstance(value, str) else f"a {'list' if isinstance(value, list) else 'block'}"


def single(key: str, value: Any) -> str:
    if not isinstance(value, str):
        raise UserError(f"{key} takes one value, not {_shown(value)}")
    return value


def names(key: str, value: Any) -> list[str]:
    """A list of names, with or without its brackets."""
    if isinstance(value, list):
        return [single(f"each entry of {key}", item) for item in value]
    return [name.strip() for name in single(key, value).split(",")]


def _seed_count(typed: str) -> int:
    if not (typed.isdecimal() and len(typed) < 10 and 1 <= int(typed) <= MAX_RUNS):
        raise UserError(f"seeds must be a count from 1 to {MAX_RUNS:,} or a list like [0, 1], not {typed!r}")
    return int(typed)


def _axis(key: str, typed: Any) -> Sequence[Any]:
    if key == "seeds" and isinstance(typed, str):
        return range(
            _seed_count(typed)
        )  # Not listed before the whole config is known to be within its limit.
    # Numbers are never split at commas: `0,1` may be a decimal.
    items = [typed] if key in ("phi", "k") and isinstance(typed, str) else names(key, typed)
    values = [parse_value(AXES[key], item) for item in items]
    value, count = Counter(values).most_common(1)[0]
    if count > 1:
        raise UserError(f"{key} lists {value} more than once")
    if key == "maps" and DEC_TIGER in values:
        raise UserError("dec_tiger is not a map: choose its experiment with `only: [dec_tiger]`")
    return values


def _setting(key: str, typed: Any) -> list[Any]:
    if isinstance(typed, list):
        raise UserError(
            f"{key} takes one value, not a list: to compare values, give an experiment "
            f"`parts: [{{{key}: A}}, {{{key}: B}}]`"
        )
    return [parse_value(key, single(key, typed))]


def parse_grid(block: Mapping[str, Any]) -> Grid:
    if "env" in block and "maps" in block:
        raise UserError("give env or maps, not both")
    return {
        AXES.get(key, key): _axis(key, typed) if key in AXES else _setting(key, typed)
        for key, typed in block.items()
        if key in GRID_KEYS
    }


def count_runs(grid: Grid) -> int:
    return math.prod(map(len, grid.values()))


def expand(grid: Grid) -> Iterator[RunSettings]:
    for key in ("algorithms", "maps", "seeds"):
        if AXES[key] not in grid:
            raise UserError(f"it names no {key}: add them, or start the file with `extends: paper`")
    for values in itertools.product(*grid.values()):
        yield complete(dict(zip(grid, values, strict=True)))
