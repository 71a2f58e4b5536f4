"""Confidence sequences by betting (Waudby-Smith and Ramdas 2024): the one method behind every verdict.

A gambler bets, score after score, that their mean is above some value. If it is not, the chance that his
wealth ever grows 40-fold is at most 1 in 40 (Ville's inequality), however often he looks. The scores need
only be independent and bounded.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .evaluations import Floats

WEALTH = 40
"""Settles one direction with an error of 2.5%."""
STAKES = np.array([0.05, 0.2, 0.4, 0.6, 0.8, 0.9, 0.99])
"""The share of its wealth that each equal part of the purse loses on the worst score."""
_HALVINGS = 24


def log_growth(scores: ArrayLike, mean: ArrayLike, counts: ArrayLike = 1) -> Floats:
    """[stake, ...]: how each part of the purse grows in `log_wealth`. It adds up over scores."""
    gains = np.asarray(scores) / np.asarray(mean)[..., None] - 1
    return (np.log1p(np.multiply.outer(STAKES, gains)) * counts).sum(axis=-1)


def log_purse(growth: Floats) -> Floats:
    return np.logaddexp.reduce(growth, axis=0) - np.log(len(STAKES))


def log_wealth(scores: ArrayLike, mean: ArrayLike, counts: ArrayLike = 1) -> Floats:
    """After betting that `scores` [..., n], from 0 to 1 and each seen `counts` times, exceed `mean` [...].

    Scores of several maps may be mixed if each map has equally many. With one stake for all maps, the
    inequality of the means makes this a bet on the average over maps.
    """
    return log_purse(log_growth(scores, mean, counts))


def _lower_bounds(values: Floats, counts: ArrayLike, wealth: float) -> Floats:
    """For each row of `counts`, the highest mean that is ruled out. Wealth falls as the mean rises."""
    bounds = np.zeros(np.shape(counts)[0])
    for step in 0.5 ** np.arange(1, _HALVINGS + 1):
        bounds += step * (log_wealth(values, bounds + step, counts) >= np.log(wealth))
    return bounds


def intervals(
    rounds: Floats, looks: Sequence[int], wealth: tuple[float, float] = (WEALTH, WEALTH)
) -> tuple[Floats, Floats]:
    """The mean's lower and upper bounds after each number of `rounds` [round, map] in `looks`.

    Scores lie from 0 to 1. `wealth` is what each of the two bounds must reach.
    """
    values, kinds = np.unique(rounds.ravel(), return_inverse=True)
    counts = np.array([np.bincount(kinds[: look * rounds.shape[1]], minlength=len(values)) for look in looks])
    return _lower_bounds(values, counts, wealth[0]), 1 - _lower_bounds(1 - values, counts, wealth[1])
