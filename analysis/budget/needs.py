"""For the page: about how many core-hours an open claim still needs."""

import functools
import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...experiment import grid
from ...experiment.plan import Plan
from ...experiment.run_folder import OWN_ORIGIN
from ..claims.claim import Claim
from ..claims.evidence import INCONCLUSIVE
from ..claims.needs import claim_config
from .design import design_of
from .outcomes import known_outcomes
from .planner import Planner, Position

_SPARE = 1.5
"""Seeds may go worse than expected, and what a claim does not need is not spent."""


class Need(NamedTuple):
    """Further core-hours. 0 if settled, and None if the config's seeds are not expected to be enough."""

    usual_run: float | None
    mean: float | None
    budget: float
    """A round figure for `--budget`: enough for both with some to spare, and at most the whole config."""


@functools.cache
def _planner(claim: Claim) -> Planner:
    config, experiments = claim_config(claim), {}
    for name, block in config["experiments"].items():
        axes = {grid.AXES.get(key, key): np.atleast_1d(values).tolist() for key, values in block.items()}
        cells = grid.expand(axes | {"seed": [0]})
        experiments[name] = [
            run.model_copy(update={"seed": seed}) for run in cells for seed in range(config["seeds"])
        ]
    return Planner(design_of(Plan(claim.id, experiments), [claim]))


def _rounded_up(hours: float) -> float:
    digits = 1 - math.floor(math.log10(hours)) if hours else 0
    return round(math.ceil(hours * 10**digits) / 10**digits, digits)


def hours_to_settle(claim: Claim, seeds: pd.DataFrame, cells: pd.DataFrame) -> Need:
    """With `claim_config(claim)`, on the simulator. Those of a report's runs that it plans count as made."""
    planner = _planner(claim)
    position = Position(planner, known_outcomes(planner.design, seeds, cells[cells["origin"] == OWN_ORIGIN]))
    likely = {route.goal: route.seconds / 3600 for route in position.routes() if route.likely}
    usual_run, mean = (
        likely.get(goal) if position.verdict(goal) == INCONCLUSIVE else 0 for goal in planner.goals
    )
    whole = planner.seconds[position.unended].sum() / 3600
    wanted = whole if usual_run is None or mean is None else min(_SPARE * max(usual_run, mean), whole)
    return Need(usual_run, mean, _rounded_up(wanted))
