"""The scores of Figures 5 and 6: win rates normalised by each map's best, and maps best."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from .cells import complete_maps, samples
from .evaluations import Floats
from .experiments import ROBUSTNESS
from .footing import footings
from .intervals import bootstrap_estimate, resample
from .scope import listed

POINT = ["algorithm", "phi", "k"]
GROUP = ["backend", "group"]
_POINT_COLUMNS = [
    "backend",
    *POINT,
    "mean",
    "ci_low",
    "ci_high",
    "maps_best",
    "n",
    "maps",
    "map_names",
    "group",
    "variant",
]


def normalised_win_rates(scores: list[list[Floats]], rng: np.random.Generator) -> Floats:
    """[draws, points] from each cell's seeds, `scores[map][point]`. Each draw has its own divisors."""
    means = np.array([[resample(cell, rng).mean(axis=1) for cell in cells] for cells in scores])
    divisors = means.max(axis=1, keepdims=True)
    return np.divide(means, divisors, out=np.zeros_like(means), where=divisors > 0).mean(axis=0).T


def _maps_best(cells: pd.DataFrame, planned: pd.DataFrame) -> pd.Series:
    """Tied algorithms share a map. A setting that lacks a planned algorithm, or any rival, has no count."""
    rivals = [cells["env"], cells["phi"], cells["k"]]
    best = pd.Series(np.isclose(cells["mean"], cells["mean"].groupby(rivals).transform("max")), cells.index)
    share = best / best.groupby(rivals).transform("sum")
    names = cells["algorithm"].unique()
    expected = planned[planned["algorithm"].isin(names)].groupby(["phi", "k"])["algorithm"].nunique()
    needed = expected.clip(lower=min(2, len(names))).loc[list(zip(cells["phi"], cells["k"], strict=True))]
    return share.where(best.groupby(rivals).transform("size") >= needed.to_numpy())


def sweep_groups(cells: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """For each set of maps that some algorithm has finished on one backend, all algorithms that have it.

    So a method that ran on fewer maps, or on another footing, gets a group of its own and changes no other.
    """
    finished = cells[cells["representative"] & (cells["n"] > 0)]
    if finished.empty:
        return
    whole = pd.concat(
        [complete_maps(own, ["phi", "k"]) for _, own in finished.groupby("algorithm")]
    ).sort_index()
    footing = footings(whole)
    held = {name: frozenset(own) for name, own in footing.groupby(whole["algorithm"], sort=False)}
    for maps in sorted(dict.fromkeys(held.values()), key=len, reverse=True):
        covering = [name for name, own in held.items() if own >= maps]
        yield whole[whole["algorithm"].isin(covering) & footing.map(maps.__contains__)]


def _points(used: pd.DataFrame, planned: pd.DataFrame, scores: dict[int, Floats]) -> pd.DataFrame:
    # Cells are sorted, so every map lists its points in the order of these groups.
    by_point = used.assign(maps_best=_maps_best(used, planned)).groupby(POINT, sort=False)
    table = by_point.agg(n=("n", "min"), maps=("env", "size"))
    table["maps_best"] = by_point["maps_best"].sum(min_count=1)
    variants = {name: listed(filter(None, own)) for name, own in used.groupby("algorithm")["variant"]}
    table["variant"] = table.index.get_level_values("algorithm").map(variants)
    by_map = [[scores[cell] for cell in rows["cell"]] for _, rows in used.groupby("env")]
    rates = normalised_win_rates(by_map, np.random.default_rng(0))
    estimate = bootstrap_estimate(rates, used["n"].min(), len(by_map))
    return table.assign(map_names=", ".join(used["env"].unique()), **estimate).reset_index()


def score_robustness(seeds: pd.DataFrame, cells: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each `GROUP` and `POINT`; and the divisor of each of a group's maps, which is 0 if unwon."""
    scores = samples(seeds, ROBUSTNESS)
    points: list[dict[Any, Any]] = []
    divisors = []
    for backend, planned in cells[cells["experiment"] == ROBUSTNESS].groupby("backend"):
        for group, used in enumerate(sweep_groups(planned)):
            divisor = used.groupby("env", sort=False)["mean"].max()
            divisors += [(backend, group, env, value) for env, value in divisor.items()]
            if len(won := used[used["env"].map(divisor) > 0]):
                table = _points(won, planned[planned["representative"]], scores)
                points += table.assign(backend=backend, group=group).to_dict("records")
    return pd.DataFrame(points, columns=_POINT_COLUMNS), pd.DataFrame(
        divisors, columns=[*GROUP, "env", "divisor"]
    )
