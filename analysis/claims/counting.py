"""Which runs count towards a verdict, and in what order."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..cells import possible_range
from ..evaluations import Floats


@dataclass(frozen=True)
class Counted:
    """One cell's runs in the order of their seeds, as far as the first that has not ended."""

    seeds: np.ndarray
    scores: Floats
    policies: np.ndarray
    possible: tuple[float, float]


def counted_runs(seeds: pd.DataFrame, cells: pd.DataFrame) -> dict[tuple[str, int], Counted]:
    """By experiment and cell.

    How soon a run ends depends on how it went, so no run may overtake an earlier seed. Nor may a run that
    diverged drop out: it counts as the worst score.
    """
    ordered = seeds.sort_values("seed", kind="stable")
    places = ordered.groupby(["experiment", "cell"]).indices
    seed, score, policy, diverged = (
        ordered[name].to_numpy() for name in ("seed", "score", "policy", "diverged")
    )
    keys = zip(cells["experiment"], cells["cell"], strict=True)
    found = {}
    for key, low, high in zip(keys, *possible_range(cells), strict=True):
        own = np.asarray(places[key])
        own = own[np.logical_and.accumulate(diverged[own] | ~np.isnan(score[own]))]
        scores = np.where(diverged[own], low, score[own]).clip(low, high)
        found[key] = Counted(seed[own], scores, np.where(diverged[own], "diverged", policy[own]), (low, high))
    return found
