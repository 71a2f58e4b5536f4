"""The paper's own numbers as claims: do a cell's runs rule out the paper's figure for it?"""

import pandas as pd

from .. import paper, scope
from ..collection import CELL
from ..experiments import ROBUSTNESS
from .counting import counted_runs
from .evidence import weigh

_PLACE = ["algorithm", "env", "phi", "k"]
_ROUNDING = 0.005
"""The paper's values are printed, or were read off its drawings, to about two decimals."""


def check_paper_numbers(seeds: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """A row for each cell that has a final score in the paper. `compatible` if the two intervals meet.

    A run with another budget does not test that score.
    """
    tested = (cells["experiment"] != ROBUSTNESS) & (cells["steps"] == scope.paper_steps(cells))
    cells = cells[tested].merge(paper.final_scores(), on=_PLACE)
    counted, rows = counted_runs(seeds, cells), []
    for cell in cells.to_dict("records"):
        runs = counted[cell["experiment"], cell["cell"]]
        if len(runs.scores):
            found = weigh(runs.scores[:, None], runs.possible, sum(runs.possible) / 2)
            low, high = found.ci_low[-1], found.ci_high[-1]
            meet = low <= cell["paper_ci_high"] + _ROUNDING and high >= cell["paper_ci_low"] - _ROUNDING
            ours = {"mean": found.effect[-1], "ci_low": low, "ci_high": high, "n": len(runs.scores)}
            rows.append(cell | ours | {"compatible": bool(meet)})
    columns = ["experiment", "cell", *CELL, "variant", "n", "mean", "ci_low", "ci_high", *paper.COLUMNS]
    return pd.DataFrame(rows, columns=[*columns, "compatible"])
