"""Where a config's claims and its budget stand in a results folder."""

import math
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...analysis.budget.design import design_of
from ...analysis.budget.outcomes import known_outcomes, none_ended
from ...analysis.budget.planner import Goal, Planner, Position
from ...analysis.cells import seed_scores
from ...analysis.claims import Claim, paper_claims
from ...analysis.claims.exact import EXACT
from ...analysis.collection import collect_runs
from ...envs.errors import UserError, known_name
from ...experiment.identity import run_path
from ...experiment.plan import RUNS_FOLDER, Plan
from ...experiment.run_folder import OWN_ORIGIN, RECORD
from ..status import Status
from ..timing import measure_machine
from .ledger import Ledger


class Budget(NamedTuple):
    hours: float
    claims: Sequence[str] = ()
    """Their ids. If there is none, all that the config can test."""

    def checked_claims(self) -> list[Claim]:
        if not 0 < self.hours * 3600 < math.inf:
            raise UserError(f"--budget takes a number of core-hours above 0, not {self.hours:g}")
        known = {claim.id: claim for claim in paper_claims() if claim.test not in EXACT}
        named = dict.fromkeys(known_name(name, known, "training claim") for name in self.claims)
        return [claim for name, claim in known.items() if name in named or not named]


def hours_text(seconds: float) -> str:
    hours = seconds / 3600
    return f"{hours:,.0f}" if hours >= 100 else f"{hours:.3g}"


class Standing:
    def __init__(self, plan: Plan, config: Path, out: Path, budget: Budget, measure: bool = False) -> None:
        claims = budget.checked_claims()
        tested = {one.claim.id for one in design_of(plan, claims).claims}
        if lacking := [claim.id for claim in claims if claim.id not in tested and budget.claims]:
            raise UserError(f"the config {plan.name} lacks the runs that would test {', '.join(lacking)}")
        if not tested:
            raise UserError(f"the config {plan.name} tests no claim, so a budget has nothing to choose by")
        self.plan, self.config, self.out, self.budget = plan, config, out, budget
        self.ledger = Ledger(out / plan.name / "budget" / "spent.json")
        self.names = [run_path(run).as_posix() for run in plan.runs]
        measure_machine(plan.runs, again=measure)
        self.planner = Planner(design_of(plan, claims))

    def outcomes(self) -> np.ndarray:
        """As without a budget, a run counts only if it has its own folder: one of older code does not."""
        runs_dir = self.out / RUNS_FOLDER
        if not runs_dir.is_dir():
            return none_ended(self.planner.design)
        collection = collect_runs(runs_dir, self.config, partial=True)
        runs, seeds = collection.runs, seed_scores(collection)
        current = runs["current"] & (runs["origin"] == OWN_ORIGIN)
        outcomes = known_outcomes(self.planner.design, seeds[seeds["run"].map(current)], runs)
        # Not by the collection's path, which may be that of a copy or a link.
        outcomes["score"][[not (runs_dir / name / RECORD).exists() for name in self.names]] = np.nan
        return outcomes

    def position(self, blocked: Collection[int] = ()) -> Position:
        return Position(self.planner, self.outcomes(), list(blocked))

    def seconds_left(self) -> float:
        return max(0, self.budget.hours * 3600 - self.ledger.read().spent_seconds)

    def pace(self, status: Status) -> float:
        """How many times their estimates the runs so far have taken."""
        left, missing = status.seconds_left(), set(status.runs("missing"))
        places = [place for place, run in enumerate(self.plan.runs) if run in missing]
        return sum(left[run] for run in missing) / self.planner.seconds[places].sum() if missing else 1

    def label(self, goal: Goal) -> str:
        several = len({one.backend for one in self.planner.design.claims}) > 1
        return goal[0].claim.id + f" ({goal[0].backend})" * several

    def spent_text(self) -> str:
        spent = hours_text(self.ledger.read().spent_seconds)
        return f"{spent} of {self.budget.hours:,g} core-hours are spent"
