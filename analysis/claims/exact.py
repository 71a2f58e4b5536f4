"""The claims that Dec-Tiger's model decides, with no training."""

from typing import Any

import numpy as np

from ...envs import dec_tiger
from ...envs.dec_tiger_solver import solve
from .. import paper

_ROUNDING = 1e-9


def _optimum() -> dict[str, Any]:
    value, classic = solve().value, solve(classic=True).value
    return {
        "holds": round(value, 1) == paper.DEC_TIGER_OPTIMUM,
        "effect": value - paper.DEC_TIGER_OPTIMUM,
        "comparison": f"optimum {value:.2f} − the paper's {paper.DEC_TIGER_OPTIMUM:.2f}",
        "reason": f"The optimum is {value:.2f} when opening a door ends the episode, as in the paper's "
        f"experiments, and {classic:.2f} in the classic problem, where play goes on.",
        "test": "Holds if the exact solver's value, rounded to one decimal, equals the paper's",
    }


def check_table2() -> dict[str, Any]:
    q_mdp, q_star = dec_tiger.last_step_values()
    printed = paper.paper_values("table2")
    first, second = (
        printed.pop(name).map(dec_tiger.ACTION_NAMES.index).to_numpy() for name in ("action_1", "action_2")
    )
    gaps = abs(np.stack([*q_mdp, q_star])[:, first, second].T - printed.to_numpy())
    return {
        "holds": gaps.max() < _ROUNDING,
        "effect": round(gaps.max(), 9),
        "comparison": f"largest difference in {printed.size} values",
        "reason": f"Of {printed.size} values, {(gaps < _ROUNDING).sum()} are equal.",
        "test": "Holds if every value computed from the model equals the printed one",
    }


EXACT = {"optimum": _optimum, "table2": check_table2}
