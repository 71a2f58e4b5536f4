"""What the runs say of one comparison: of its mean, and of the usual run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..betting import WEALTH, intervals, log_wealth
from ..evaluations import Floats

SUPPORTED, CONTRADICTED, INCONCLUSIVE, NOT_RUN = VERDICTS = (
    "supported",
    "contradicted",
    "inconclusive",
    "not run",
)
_TIE = 1e-6
_MAX_LOOKS = 20


@dataclass(frozen=True)
class Evidence:
    """An estimate and its interval after each number of rounds in `looks`. The last look has them all."""

    looks: np.ndarray
    effect: Floats
    ci_low: Floats
    ci_high: Floats
    verdict: str
    p_for: float
    p_against: float
    support: float
    """The log of the wealth of a bet on the claim."""


def scaled(rounds: Floats, possible: tuple[float, float], bound: float, above: bool) -> tuple[Floats, float]:
    """`rounds` and `bound` on a scale from 0, the worst for the claim, to 1."""
    worst, best = possible if above else possible[::-1]
    return (rounds - worst) / (best - worst), (bound - worst) / (best - worst)


def sides_taken(rounds: Floats, bound: float, above: bool) -> Floats:
    """1 for a pair on the claim's side of `bound`, 0 for one on the other, and a half for a tie."""
    slack = rounds - bound if above else bound - rounds
    return np.where(abs(slack) < _TIE, 0.5, slack > 0)


def weigh(
    rounds: Floats, possible: tuple[float, float], bound: float, above: bool = True, among: int = 1
) -> Evidence:
    """Whether the mean of `rounds` [round, map] lies above, or below, `bound`.

    Support needs all `among` a claim's comparisons, so no correction is due. Any one can contradict it, so
    the end of the interval that could do so takes Bonferroni's. The verdict is read off the interval.
    """
    worst, best = possible if above else possible[::-1]
    scores, mark = scaled(rounds, possible, bound, above)
    looks = np.unique(np.linspace(1, len(rounds), _MAX_LOOKS).round().astype(int))
    least, most = intervals(scores, looks.tolist(), (WEALTH, WEALTH * among))
    verdict = SUPPORTED if least[-1] > mark else CONTRADICTED if most[-1] < mark else INCONCLUSIVE
    support, doubt = float(log_wealth(scores.ravel(), mark)), float(log_wealth(1 - scores.ravel(), 1 - mark))
    low, high = np.sort(worst + np.array([least, most]) * (best - worst), axis=0)
    effect = rounds.mean(axis=1).cumsum()[looks - 1] / looks
    p_for, p_against = np.exp(-np.maximum([support, doubt], 0))
    return Evidence(looks, effect, low, high, verdict, p_for, p_against, support)


def weigh_usual_run(rounds: Floats, bound: float, above: bool = True, among: int = 1) -> Evidence:
    """Whether most pairs fall on the claim's side of `bound`."""
    return weigh(sides_taken(rounds, bound, above), (0, 1), 0.5, among=among)


def deciding(parts: Sequence[Evidence]) -> int:
    """The comparison whose verdict is the claim's: one that contradicts it, or else the weakest."""

    def strength(place: int) -> tuple[int, float, float]:
        part = parts[place]
        rank = (CONTRADICTED, INCONCLUSIVE, SUPPORTED).index(part.verdict)
        return rank, part.p_against if part.verdict == CONTRADICTED else 1, part.support

    return min(range(len(parts)), key=strength)
