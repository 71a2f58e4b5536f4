"""Chooses the next runs: those of the open question that is expected to cost least to settle."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..claims.evidence import CONTRADICTED, INCONCLUSIVE, SUPPORTED
from ..evaluations import Floats
from .design import Design, Ints, Pairing, PlannedClaim
from .outcomes import PaperRuns
from .outlook import QUESTIONS, Outlook, Prospect, Question, growth, outlook

type Mask = NDArray[np.bool_]
type Goal = tuple[PlannedClaim, Question]
_EXPECTED_FROM_ROUNDS = 256
_WORTH = {"usual_run": 4, "mean": 1}
"""The usual run is settled sooner, and a first answer on another claim tells more than a second on this."""


class Route(NamedTuple):
    """A way to settle a goal."""

    goal: Goal
    log_chance: float
    seconds: float
    runs: Mask
    """Those that it is expected to need, and that have not ended."""
    step: Mask
    """Those that it needs however well they go."""

    @property
    def likely(self) -> bool:
        return self.log_chance == 0

    @property
    def log_price(self) -> float:
        return math.log(self.seconds / _WORTH[self.goal[1]]) - self.log_chance


class Planner:
    def __init__(self, design: Design) -> None:
        self.design, self.model, self.seconds = design, PaperRuns(design), design.seconds
        self.goals = [(claim, question) for claim in design.claims for question in QUESTIONS]
        cells, rng = design.runs["cell"].to_numpy(), np.random.default_rng(0)
        drawn = self.model.draw(np.tile(np.arange(cells.max() + 1), (_EXPECTED_FROM_ROUNDS, 1)), rng)
        self.expected_round: dict[tuple[Pairing, Question], Floats] = {
            (pairing, question): growth(pairing, question, drawn[:, cells[pairing.runs[0]]]).total
            / len(drawn)
            for claim, question in self.goals
            for pairing in claim.pairings
        }


def _rounds_before(stops: Mask) -> int:
    by_round = stops.any(axis=(1, 2))
    return int(by_round.argmax()) if by_round.any() else len(by_round)


class Position:
    """The verdicts so far, and the way on. No comparison goes past a run that is `blocked`."""

    def __init__(self, planner: Planner, outcomes: np.ndarray, blocked: Sequence[int] = ()) -> None:
        self.planner, self.outcomes = planner, outcomes.copy()
        self.unended = np.isnan(outcomes["score"])
        self._blocked = self.unended & np.isin(np.arange(len(outcomes)), blocked)
        self._outlooks: dict[tuple[Pairing, Question], Outlook] = {}

    def record(self, runs: Ints, outcomes: np.ndarray) -> None:
        self.outcomes[runs], self.unended[runs] = outcomes, False
        new = np.isin(np.arange(len(self.unended)), runs)
        self._outlooks = {key: kept for key, kept in self._outlooks.items() if not new[key[0].runs].any()}

    def _outlook(self, pairing: Pairing, goal: Goal) -> Outlook:
        key = pairing, goal[1]
        if key not in self._outlooks:
            rounds, limit = (_rounds_before(stops[pairing.runs]) for stops in (self.unended, self._blocked))
            seen = growth(*key, self.outcomes[pairing.runs[:rounds]])
            self._outlooks[key] = outlook(
                seen, rounds, limit, self.planner.expected_round[key], goal[0].among
            )
        return self._outlooks[key]

    def verdict(self, goal: Goal) -> str:
        found = {self._outlook(pairing, goal).verdict for pairing in goal[0].pairings}
        return next(verdict for verdict in (CONTRADICTED, INCONCLUSIVE, SUPPORTED) if verdict in found)

    def _cost(self, runs: Mask) -> float:
        return float(self.planner.seconds[runs].sum())

    def _route(self, goal: Goal, prospects: dict[Pairing, Prospect]) -> Route:
        runs, step = np.zeros((2, len(self.unended)), bool)
        for pairing, prospect in prospects.items():
            runs[pairing.runs[: prospect.likely_rounds]] = True
            step[pairing.runs[: prospect.fewest_rounds]] = True
        runs, log_chance = runs & self.unended, sum(prospect.log_chance for prospect in prospects.values())
        return Route(goal, log_chance, self._cost(runs), runs, step & self.unended)

    def _routes(self, goal: Goal) -> Iterator[Route]:
        """Support takes every comparison that is still open. To contradict a claim, one is enough."""
        outlooks = {pairing: self._outlook(pairing, goal) for pairing in goal[0].pairings}
        left = {pairing: one.prospects for pairing, one in outlooks.items() if one.verdict == INCONCLUSIVE}
        if all(SUPPORTED in prospects for prospects in left.values()):
            yield self._route(goal, {pairing: prospects[SUPPORTED] for pairing, prospects in left.items()})
        if doubts := [(pairing, own[CONTRADICTED]) for pairing, own in left.items() if CONTRADICTED in own]:
            best = min(doubts, key=lambda doubt: (-doubt[1].log_chance, doubt[1].likely_rounds))
            yield self._route(goal, dict([best]))

    def routes(self) -> list[Route]:
        """The best for each open goal that the seeds can still settle, the cheapest for its chance first."""
        open_goals = (goal for goal in self.planner.goals if self.verdict(goal) == INCONCLUSIVE)
        ranked = sorted(
            (route for goal in open_goals for route in self._routes(goal)), key=lambda one: one.log_price
        )
        best: dict[Goal, Route] = {}
        for route in ranked:
            best.setdefault(route.goal, route)
        return list(best.values())

    def next_runs(self, seconds_left: float, at_once: int = 1) -> Ints:
        """The first route's step that fits. Later routes fill idle cores while they would all fit whole."""
        chosen, promised = np.zeros((2, len(self.unended)), bool)
        for route in self.routes():
            if chosen.any() and (chosen.sum() >= at_once or self._cost(promised | route.runs) > seconds_left):
                break
            if self._cost(chosen | route.step) <= seconds_left:
                chosen, promised = chosen | route.step, promised | route.runs
        return np.flatnonzero(chosen)
