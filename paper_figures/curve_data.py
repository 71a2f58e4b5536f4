"""The data behind Figures 3 and 4."""

import pandas as pd

from ..analysis import paper
from ..analysis.scores import Scores
from .captions import labelled

CELL_COLUMNS = ["backend", "map", "phi", "k", "algorithm", "variant", "origin", "backend_version", "steps"]
_SCORE_COLUMNS = ["mean", "ci_low", "ci_high", "lowest", "highest"]


def curves_of(scores: Scores, experiment: str) -> pd.DataFrame:
    """A row for each step of each cell, with the cell's `label` and the band to draw."""
    cells = labelled(scores.cells_of(experiment)).drop(columns=_SCORE_COLUMNS)
    curves = cells.merge(scores.curves.astype({"cell": int, "experiment": str}), on=["experiment", "cell"])
    return curves.assign(
        band_low=curves["ci_low"].fillna(curves["lowest"]),
        band_high=curves["ci_high"].fillna(curves["highest"]),
    )


def for_file(rows: pd.DataFrame, papers: pd.DataFrame, *extra: str) -> pd.DataFrame:
    """Cells or their curves, with the columns of a CSV file and the `papers` values where it has any."""
    place = {"algorithm": str, "env": str, "phi": float, "k": int} | dict.fromkeys(extra, int)
    rows = rows.astype(place).merge(papers.astype(place), "left", list(place)).rename(columns={"env": "map"})
    columns = [*CELL_COLUMNS, *extra, "mean", "ci_low", "ci_high", "n", "planned", "lowest", "highest"]
    return rows[columns + paper.COLUMNS]
