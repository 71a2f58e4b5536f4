"""Every number that the tables, figures and verdicts show."""

from dataclasses import dataclass

import pandas as pd

from ..experiment.settings import DEC_TIGER
from .aggregates import score_aggregates
from .cells import score_cells, seed_scores
from .claims import check_paper_numbers, judge_claims
from .collection import Collection
from .curves import mean_curves
from .experiments import MESSY_SMAC
from .robustness import score_robustness


@dataclass(frozen=True)
class Scores:
    seeds: pd.DataFrame
    cells: pd.DataFrame
    curves: pd.DataFrame
    robustness: pd.DataFrame
    divisors: pd.DataFrame
    aggregates: pd.DataFrame
    claims: pd.DataFrame
    comparisons: pd.DataFrame
    claim_looks: pd.DataFrame
    claim_seeds: pd.DataFrame
    paper_numbers: pd.DataFrame

    def cells_of(self, experiment: str) -> pd.DataFrame:
        return self.cells[self.cells["experiment"] == experiment]


def score_runs(collection: Collection) -> Scores:
    seeds = seed_scores(collection)
    cells = score_cells(collection, seeds)
    return Scores(
        seeds,
        cells,
        mean_curves(collection, seeds, cells[cells["experiment"].isin([DEC_TIGER, MESSY_SMAC])]),
        *score_robustness(seeds, cells),
        score_aggregates(seeds, cells),
        *judge_claims(seeds, cells),
        check_paper_numbers(seeds, cells),
    )
