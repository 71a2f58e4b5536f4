"""Learning curves: each seed's, and their mean with its band."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .cells import possible_range
from .collection import Collection
from .evaluations import Floats, interpolate
from .intervals import band, t_half_width
from .selection import metric_of

MAX_IRREGULAR_POINTS = 201


def seed_curves(collection: Collection, runs: Sequence[int], env: str) -> list[Floats]:
    """[evaluations, 2] for each run: the step and the score."""
    owner, steps, scores = (
        collection.evaluations[name].to_numpy() for name in ("run", "step", metric_of(env))
    )
    ends = zip(owner.searchsorted(runs), owner.searchsorted(runs, side="right"), strict=True)
    return [np.column_stack([steps[start:stop], scores[start:stop]]) for start, stop in ends]


def common_steps(logged: Sequence[Floats]) -> Floats:
    """The steps that any seed logged, within the span that all cover. Evenly spaced if those are many."""
    steps = np.unique(np.concatenate(logged))
    steps = steps[(steps >= max(own[0] for own in logged)) & (steps <= min(own[-1] for own in logged))]
    if len(steps) > max(MAX_IRREGULAR_POINTS, *map(len, logged)):
        return np.linspace(steps[0], steps[-1], MAX_IRREGULAR_POINTS).round()
    return steps


def mean_curves(collection: Collection, seeds: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """A row for each step of each of `cells`, over its finished seeds."""
    finished = seeds[seeds["score"].notna()].groupby(["experiment", "cell"])["run"].agg(list)
    cells = cells[cells["n"] > 0]
    parts = []
    for cell, low, high in zip(cells.to_dict("records"), *possible_range(cells), strict=True):
        curves = seed_curves(collection, finished[cell["experiment"], cell["cell"]], cell["env"])
        steps = common_steps([curve[:, 0] for curve in curves])
        scores = np.array([interpolate(steps, *curve.T) for curve in curves])
        mean = scores.mean(axis=0)
        half_width = t_half_width(scores.std(axis=0, ddof=1), len(scores)) if len(scores) > 1 else np.nan
        columns = {"step": steps.astype(np.int64), "mean": mean, **band(mean, half_width, low, high)}
        columns |= {"lowest": scores.min(axis=0), "highest": scores.max(axis=0)}
        parts.append(pd.DataFrame({"experiment": cell["experiment"], "cell": cell["cell"], **columns}))
    if not parts:
        return pd.DataFrame(
            columns=["experiment", "cell", "step", "mean", "ci_low", "ci_high", "lowest", "highest"]
        )
    return pd.concat(parts, ignore_index=True)
