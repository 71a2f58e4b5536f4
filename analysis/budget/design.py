"""The pairs of runs behind each claim, fixed by the plan before any run is made.

A verdict's error is bounded over all numbers of rounds at once. So however the planner chooses that number,
and whichever runs end first, it cannot bias a verdict: it has no say in what the rounds are.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...experiment import costs
from ...experiment.plan import Plan
from ...experiment.run_folder import OWN_ORIGIN
from ...experiment.settings import RunSettings, departures
from ..cells import possible_range
from ..claims.claim import Claim, candidates
from ..claims.comparisons import Comparison, compare, full_count
from ..claims.counting import Counted
from ..claims.exact import EXACT
from ..collection import Collection
from ..evaluations import Floats
from ..experiments import members

type Ints = NDArray[np.intp]
SETTINGS = ["algorithm", "env", "backend", "phi", "k", "steps", "departures"]
_ONE_CODE: dict[str, Any] = {
    "origin": OWN_ORIGIN,
    "backend_version": "",
    "learner_version": 0,
} | dict.fromkeys(["training_edit", "algorithm_edit"], "")


@dataclass(frozen=True, eq=False)
class Pairing:
    """One comparison."""

    runs: Ints
    """[round, side, map]: places in the plan's runs."""
    possible: tuple[float, float]
    bound: float
    above: bool
    policy: str
    """If given, the comparison is of the share of runs that end with it."""


@dataclass(frozen=True, eq=False)
class PlannedClaim:
    claim: Claim
    backend: str
    pairings: list[Pairing]

    @property
    def among(self) -> int:
        return max(len(self.pairings), full_count(self.claim))

    @property
    def runs(self) -> Ints:
        return np.unique(np.concatenate([pairing.runs.ravel() for pairing in self.pairings]))


@dataclass(frozen=True)
class Design:
    runs: pd.DataFrame
    """A row for each of the plan's runs, with its `cell`, its `lowest` and `highest` score and `seconds`."""
    claims: list[PlannedClaim]

    @property
    def seconds(self) -> Floats:
        return self.runs["seconds"].to_numpy()


def _cell(run: RunSettings) -> dict[str, Any]:
    changed = {name: value for name, value in departures(run).items() if name != "steps"}
    described = vars(run) | {"departures": json.dumps(changed, sort_keys=True)}
    return {name: described[name] for name in SETTINGS} | {"seconds": costs.seconds(run)}


def _runs_table(runs: list[RunSettings]) -> pd.DataFrame:
    numbers: dict[tuple[Any, ...], int] = {}
    own = [numbers.setdefault(tuple((vars(run) | {"seed": 0}).values()), len(numbers)) for run in runs]
    cells = pd.DataFrame([_cell(runs[place]) for place in np.unique(own, return_index=True)[1]])
    cells["lowest"], cells["highest"] = possible_range(cells.assign(episodes=0))
    table = cells.iloc[own].reset_index(drop=True)
    return table.assign(cell=own, seed=[run.seed for run in runs], state="missing", **_ONE_CODE)


def _as_if_finished(plan: Plan, runs: pd.DataFrame) -> pd.DataFrame:
    """The cells that the report will have once every run is done, each with its `places` in seed order."""
    place = {run: row for row, run in enumerate(plan.runs)}
    experiments = {name: [place[run] for run in own] for name, own in plan.experiments.items()}
    seeds, rows = runs["seed"].to_numpy(), []
    for name, own in members(Collection(runs, pd.DataFrame(), experiments, plan.name, [])).items():
        for places in map(np.array, runs.loc[own].groupby("cell").groups.values()):
            rows.append((name, places[seeds[places].argsort()]))
    names, ordered = zip(*rows, strict=True)
    counted: Any = [
        Counted(seeds[own], np.zeros(len(own)), np.full(len(own), "any"), (0, 1)) for own in ordered
    ]
    sizes, marks = list(map(len, ordered)), dict.fromkeys(["main", "variant", "representative"], "")
    cells = runs.iloc[[own[0] for own in ordered]].reset_index(drop=True)
    return cells.assign(
        experiment=names, places=list(ordered), counted=counted, n=sizes, planned=sizes, **marks
    )


def _pairing(claim: Claim, comparison: Comparison) -> Pairing:
    sides = [list(side["places"]) for side in comparison.sides]
    rounds = min(len(places) for side in sides for places in side)
    runs = np.array([[places[:rounds] for places in side] for side in sides]).transpose(2, 0, 1)
    width = float(comparison.sides[0]["highest"].iloc[0] - comparison.sides[0]["lowest"].iloc[0])
    possible = (-width, width) if len(sides) > 1 else (0, 1)
    return Pairing(runs, possible, comparison.bound, comparison.above, claim.policy)


def _planned(claim: Claim, cells: pd.DataFrame) -> Iterator[PlannedClaim]:
    for backend, named in claim.named(cells).groupby("backend"):
        if made := next(filter(None, (compare(claim, chosen) for chosen in candidates(claim, named))), None):
            yield PlannedClaim(claim, str(backend), [_pairing(claim, comparison) for comparison in made])


def design_of(plan: Plan, claims: Sequence[Claim]) -> Design:
    """Leaves out the claims that need no training, and those that the plan's runs cannot test."""
    runs = _runs_table(plan.runs)
    cells = _as_if_finished(plan, runs)
    return Design(
        runs, [one for claim in claims if claim.test not in EXACT for one in _planned(claim, cells)]
    )
