"""Which cells may be compared: on a map, those with one budget, one code and one version of its data.

Every choice here is made among the cells that are passed in. A caller passes those that it speaks of, so
that no other run can move its numbers.
"""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..experiment.identity import version_order
from ..experiment.settings import paper_defaults
from .collection import SOURCE
from .selection import OWN_ORIGIN
from .versions import under_newest_version

FOOTING = ["backend", "env", "steps", *SOURCE]
"""Two cells are compared only when they agree in all of these."""


def aligned_sources(cells: pd.DataFrame) -> pd.DataFrame:
    """`cells` with one `SOURCE` for all that may be averaged across maps."""
    if cells["backend_version"].nunique() == 1:
        return cells
    return under_newest_version(cells, cells[cells["n"] > 0])


def leading_source(aligned: pd.DataFrame) -> dict[str, Any]:
    """The newest of our own that has finished a run, or else the imported one with most finished runs."""
    finished: Counter[tuple[Any, ...]] = Counter()
    for count, *source in zip(*(aligned[name] for name in ["n", *SOURCE]), strict=True):
        finished[tuple(source)] += count

    def rank(values: tuple[Any, ...]) -> tuple[Any, ...]:
        source, runs = dict(zip(SOURCE, values, strict=True)), finished[values]
        own = source["origin"] == OWN_ORIGIN
        version = version_order(source["backend_version"]) if own else []
        return runs > 0, own, source["learner_version"], version, not source["training_edit"], runs, values

    return dict(zip(SOURCE, max(finished, key=rank), strict=True))


def _of_leading_source(cells: pd.DataFrame) -> np.ndarray:
    aligned = aligned_sources(cells)
    return np.all(
        [aligned[name].to_numpy() == value for name, value in leading_source(aligned).items()], axis=0
    )


def _footing_rank(alike: list[Any]) -> tuple[Any, ...]:
    """A full budget comes before a reduced one, and then the one that most cells have finished."""
    first, finished = alike[0], len({(cell.algorithm, cell.phi, cell.k) for cell in alike if cell.n})
    share = first.steps / paper_defaults(first.env)["steps"]
    return not finished, share < 1, -finished, abs(math.log(share)), first.steps, first.backend_version


def _nearest_to_paper(alike: list[Any]) -> Iterator[Any]:
    """For each algorithm and setting, one row: unedited code, the fewest departures, those shared most."""
    shared = Counter(cell.departures for cell in alike)

    def distance(cell: Any) -> tuple[Any, ...]:
        changed = bool(cell.algorithm_edit), len(json.loads(cell.departures)), -shared[cell.departures]
        return *changed, -cell.planned, cell.departures, cell.algorithm_edit

    rows: dict[tuple[Any, ...], Any] = {}
    for cell in sorted(alike, key=distance):
        rows.setdefault((cell.algorithm, cell.phi, cell.k), cell.Index)
    yield from rows.values()


def main_cells(cells: pd.DataFrame) -> pd.DataFrame:
    """Of one backend's cells, at most one for each algorithm, map and setting; each map on one footing."""
    if len(cells) == 1:
        return cells
    maps: dict[str, dict[tuple[Any, ...], list[Any]]] = defaultdict(lambda: defaultdict(list))
    for cell in cells[_of_leading_source(cells)].itertuples():
        maps[str(cell.env)][tuple(getattr(cell, name) for name in FOOTING)].append(cell)
    rows = [row for own in maps.values() for row in _nearest_to_paper(min(own.values(), key=_footing_rank))]
    return cells[cells.index.isin(rows)]


def main_cells_by_source(cells: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The main cells; then those that would be main without their source, and so on."""
    while len(cells):
        yield main_cells(cells)
        cells = cells[~_of_leading_source(cells)]


def footings(cells: pd.DataFrame) -> pd.Series:
    """Each cell's `FOOTING` as one value."""
    return pd.Series(list(zip(*(cells[name] for name in FOOTING), strict=True)), cells.index, dtype=object)
