"""What a budget is likely to settle: the planner itself, run on made-up results."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..claims.evidence import INCONCLUSIVE
from .outcomes import imagined
from .planner import Goal, Planner, Position


class Moment(NamedTuple):
    seconds: float
    """Spent so far."""
    verdicts: dict[Goal, str]


def rehearse(position: Position, truth: np.ndarray, seconds: float, at_once: int = 1) -> Iterator[Moment]:
    """The verdicts at the start and after each batch, if the runs end as in `truth`."""
    planner, spent = position.planner, 0.0
    while True:
        yield Moment(spent, {goal: position.verdict(goal) for goal in planner.goals})
        runs = position.next_runs(seconds - spent, at_once)
        if not len(runs):
            return
        spent += planner.seconds[runs].sum()
        position.record(runs, truth[runs])


class Forecast(NamedTuple):
    chances: dict[Goal, float]
    """Of being settled, either way, when the budget ends."""
    seconds: float
    """Spent in the median trial."""


def forecast(planner: Planner, known: np.ndarray, seconds: float, at_once: int, trials: int) -> Forecast:
    rng, ends = np.random.default_rng(0), []
    for _ in range(trials):
        truth = imagined(planner.design, known, planner.model, rng)
        *_, end = rehearse(Position(planner, known), truth, seconds, at_once)
        ends.append(end)
    chances = {
        goal: sum(end.verdicts[goal] != INCONCLUSIVE for end in ends) / trials for goal in planner.goals
    }
    return Forecast(chances, float(np.median([end.seconds for end in ends])))
