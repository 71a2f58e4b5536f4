"""The 95% intervals of tables and figures, with the seed as the unit. No verdict rests on them."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from .evaluations import Floats

UPPER_QUANTILE = 0.975
BOOTSTRAP_DRAWS = 2000
ENOUGH_SEEDS = 5
"""A cell with fewer has no interval, only the range of its seeds."""


def t_half_width(deviation: ArrayLike, seeds: ArrayLike) -> Floats:
    """Half of Student's interval for a mean, from the seeds' standard deviation. NaN for too few."""
    count = np.where(np.asarray(seeds) >= ENOUGH_SEEDS, seeds, np.nan)
    return special.stdtrit(count - 1, UPPER_QUANTILE) * np.asarray(deviation) / np.sqrt(count)


def band(
    centre: ArrayLike, half_width: ArrayLike, low: ArrayLike = 0, high: ArrayLike = 1
) -> dict[str, Floats]:
    """An interval's ends, clipped to the possible range."""
    return {
        "ci_low": np.maximum(np.subtract(centre, half_width), low),
        "ci_high": np.minimum(np.add(centre, half_width), high),
    }


def resample(scores: Floats, rng: np.random.Generator) -> Floats:
    """[1 + BOOTSTRAP_DRAWS, seeds]: one cell's scores as they are, then drawn with replacement."""
    scores = np.sort(scores)  # So that the order of the folders changes nothing.
    return np.vstack([scores, rng.choice(scores, (BOOTSTRAP_DRAWS, len(scores)))])


def bootstrap_estimate(
    statistic: Floats, seeds: int, maps: int, counts_runs: bool = False
) -> dict[str, Floats]:
    """A statistic from 0 to 1, computed along the first axis of `resample`, with its interval.

    The usual percentile interval is too narrow with few seeds and doubles an estimator's bias. This one is
    symmetric, stretched as Student's interval stretches the normal one, and widened by the bias.
    """
    estimate, errors = statistic[0], statistic[1:] - statistic[0]
    if seeds < ENOUGH_SEEDS:
        return {"mean": estimate, **band(estimate, np.nan)}
    # Maps differ in spread, and those that are always or never won add none, so half of them count.
    freedom, normal = (seeds - 1) * max(maps / 2, 1), special.ndtri(UPPER_QUANTILE)
    stretch = special.stdtrit(freedom, UPPER_QUANTILE) / normal * (seeds / (seeds - 1)) ** 0.5
    # Of the bias of a best mean among equals, such as a map's divisor, the draws show only sqrt(2) - 1.
    bias = abs(errors.mean(axis=0)) / (2**0.5 - 1)
    half_width = stretch * np.quantile(abs(errors), 0.95, axis=0) + bias
    if counts_runs:
        # Runs that all fall on one side leave nothing to resample: Wilson's bound for no case in so many.
        half_width = np.maximum(half_width, normal**2 / (seeds * maps + normal**2))
    return {"mean": estimate, **band(estimate, half_width)}
