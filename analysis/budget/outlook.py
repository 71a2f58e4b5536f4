"""Where one comparison stands, and how many rounds it may need."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.special import log_ndtr

from ..betting import WEALTH, log_growth, log_purse
from ..claims.evidence import CONTRADICTED, INCONCLUSIVE, SUPPORTED, scaled, sides_taken
from ..evaluations import Floats
from .design import Pairing
from .outcomes import PAPER_WEIGHT

Question = Literal["usual_run", "mean"]
QUESTIONS: tuple[Question, ...] = ("usual_run", "mean")
_LEAST_GAIN = 0.1


class Prospect(NamedTuple):
    """Of settling a comparison one way. Rounds are counted from the first."""

    log_chance: float
    """0 if the usual round would get there before the seeds run out."""
    likely_rounds: int
    fewest_rounds: int
    """If every further pair goes as well as it can."""


class Outlook(NamedTuple):
    verdict: str
    prospects: dict[str, Prospect]
    """By each verdict that the seeds that are left can still reach."""


class Growth(NamedTuple):
    """What some rounds add to the log of the wealth: [for or against the claim, stake]."""

    total: Floats
    best_round: Floats


def growth(pairing: Pairing, question: Question, outcomes: np.ndarray) -> Growth:
    """`outcomes` are [round, side, map]."""
    values = 1.0 * (outcomes["policy"] == pairing.policy) if pairing.policy else outcomes["score"]
    rounds = values[:, 0] - values[:, 1] if values.shape[1] > 1 else values[:, 0]
    if question == "mean":
        scores, mark = scaled(rounds, pairing.possible, pairing.bound, pairing.above)
    else:
        scores, mark = sides_taken(rounds, pairing.bound, pairing.above), 0.5
    marks, flat = [mark, 1 - mark], scores.ravel()
    return Growth(log_growth([flat, 1 - flat], marks).T, log_growth([1], marks, rounds.shape[1]).T)


def _log_chance(lacking: float, gain: float) -> float:
    """That luck makes up the log wealth that will be `lacking` after an expected `gain`.

    At the best stake, log wealth is about a random walk whose variance is twice its gain.
    """
    return float(np.log(2) + log_ndtr(-lacking / np.sqrt(2 * max(gain, _LEAST_GAIN))))


def outlook(seen: Growth, rounds: int, limit: int, expected_round: Floats, among: int) -> Outlook:
    """After `rounds` of at most `limit`. The paper's figures lead one to expect `expected_round`."""
    needed = np.log([WEALTH, WEALTH * among])
    usual_round = (seen.total + PAPER_WEIGHT * expected_round) / (rounds + PAPER_WEIGHT)
    further = np.multiply.outer([usual_round, seen.best_round], np.arange(limit - rounds + 1))
    likely, best = log_purse(np.moveaxis(seen.total[..., None] + further, 2, 0))
    prospects = {}
    for way, verdict in enumerate((SUPPORTED, CONTRADICTED)):
        if best[way, 0] >= needed[way]:
            return Outlook(verdict, {})
        if best[way, -1] >= needed[way]:
            enough = likely[way] >= needed[way]
            prospects[verdict] = Prospect(
                0
                if enough.any()
                else _log_chance(needed[way] - likely[way, -1], further[0, way, :, -1].max()),
                rounds + int(enough.argmax()) if enough.any() else limit,
                rounds + int((best[way] >= needed[way]).argmax()),
            )
    return Outlook(INCONCLUSIVE, prospects)
