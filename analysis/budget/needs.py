"""For the page: about how many core-hours each of the paper's open claims still needs."""

import functools
import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...experiment import grid
from ...experiment.plan import Plan
from ...experiment.run_folder import OWN_ORIGIN
from ...experiment.settings import DEC_TIGER, RunSettings
from .. import paper
from ..claims.claim import Claim, paper_claims
from ..claims.evidence import INCONCLUSIVE
from ..claims.exact import EXACT
from ..experiments import PAPER_SETTING, SMAC
from .design import design_of
from .outcomes import known_outcomes
from .outlook import QUESTIONS
from .planner import Planner, Position

_SPARE = 1.5
"""Seeds may go worse than expected, and what a claim does not need is not spent."""


class Need(NamedTuple):
    """Further core-hours. 0 if settled, and None if the config's seeds are not expected to be enough."""

    usual_run: float | None
    mean: float | None
    whole: float
    """Of all the config's runs that have yet to be made."""
    budget: float
    """A round figure for `--budget`: enough for both with some to spare, even in an empty results folder."""


def _experiment(claim: Claim, name: str) -> dict[str, Any]:
    block: dict[str, Any] = {"algorithms": list(dict.fromkeys(claim.algorithms + claim.rivals))}
    if name == DEC_TIGER:
        return block | {"env": DEC_TIGER}
    block |= {"maps": list(paper.MAPS)} | {
        key: [0 if name == SMAC else value] for key, value in PAPER_SETTING.items()
    }
    if claim.along:
        values = sorted(paper.swept(claim.along))
        block[claim.along] = [values[0], values[-1]] if claim.test == "falling" else values
    return block


def claim_config(claim: Claim) -> dict[str, Any]:
    """A config with the runs that the claim names, and no other."""
    experiments = {name: _experiment(claim, name) for name in claim.experiments}
    return {"seeds": claim.paper_seeds or paper.SEEDS, "experiments": experiments}


@functools.cache
def _planner() -> Planner:
    """For the runs of all the claims' configs together."""
    claims = [claim for claim in paper_claims() if claim.test not in EXACT]
    seeds: dict[str, dict[RunSettings, int]] = defaultdict(dict)
    for config in map(claim_config, claims):
        for name, block in config["experiments"].items():
            axes = {grid.AXES.get(key, key): np.atleast_1d(values).tolist() for key, values in block.items()}
            seeds[name] |= dict.fromkeys(grid.expand(axes | {"seed": [0]}), config["seeds"])
    experiments = {
        name: [run.model_copy(update={"seed": seed}) for run, count in own.items() for seed in range(count)]
        for name, own in seeds.items()
    }
    return Planner(design_of(Plan("claims", experiments), claims))


def _rounded_up(hours: float) -> float:
    digits = 1 - math.floor(math.log10(hours)) if hours else 0
    return round(math.ceil(hours * 10**digits) / 10**digits, digits)


def hours_to_settle(seeds: pd.DataFrame, cells: pd.DataFrame) -> dict[str, Need]:
    """By claim, with its `claim_config`. Those of a report's runs that the config plans count as made."""
    planner, needs = _planner(), {}
    position = Position(planner, known_outcomes(planner.design, seeds, cells[cells["origin"] == OWN_ORIGIN]))
    likely = {route.goal: route.seconds / 3600 for route in position.routes() if route.likely}
    for planned in planner.design.claims:
        goals = [(planned, question) for question in QUESTIONS]
        usual_run, mean = (
            likely.get(goal) if position.verdict(goal) == INCONCLUSIVE else 0 for goal in goals
        )
        hours, unended = planner.seconds[planned.runs] / 3600, position.unended[planned.runs]
        whole = hours[unended].sum()
        wanted = whole if usual_run is None or mean is None else min(_SPARE * max(usual_run, mean), whole)
        needs[planned.claim.id] = Need(
            usual_run, mean, whole, _rounded_up(wanted and wanted + hours[~unended].sum())
        )
    return needs
