"""Table 1: final win rates on plain SMAC."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..analysis import paper, scope
from ..analysis.cells import algorithm_label, in_paper_order
from ..analysis.experiments import SMAC
from ..analysis.scores import Scores
from . import captions
from .curve_data import for_file
from .score_text import score_text
from .tables import Table, write_table


def _entry(cell: pd.Series, show_seeds: bool) -> str:
    lacking = cell["n"] < cell["planned"]
    seeds = f"(n = {cell['n']} of {cell['planned']})" if lacking else f"(n = {cell['n']})"
    if not cell["n"]:
        return seeds
    return score_text(cell) + (f" {seeds}" if show_seeds or lacking else "")


def table(cells: pd.DataFrame) -> Table:
    """Each algorithm's main cell shares the map's row. Any other gets a row of its own."""
    algorithms = list(in_paper_order(cells, ["algorithm"])["algorithm"].unique())
    tags, show_seeds = captions.variant_tags(cells), cells["planned"].nunique() > 1
    by_row = ["backend", "env", "apart"]
    ordered = in_paper_order(cells.assign(apart=cells["variant"].mask(cells["main"], "")), by_row)
    rows: list[list[str]] = []
    bold = set()
    for (_, _, apart), row in ordered.groupby(by_row, sort=False):
        entries = {
            cell["algorithm"]: _entry(cell, show_seeds) + ("" if apart else tags[cell["variant"]])
            for _, cell in row.iterrows()
        }
        if row["mean"].count() > 1 and row["mean"].max() > 0:
            best = row.loc[np.isclose(row["mean"], row["mean"].max()), "algorithm"]
            bold |= {(len(rows), 1 + algorithms.index(name)) for name in best}
        name = captions.place(row.iloc[0], cells) + tags[str(apart)]
        rows.append([name, *(entries.get(algorithm, "–") for algorithm in algorithms)])
    return Table(["Map", *map(algorithm_label, algorithms)], rows, frozenset(bold))


def caption(cells: pd.DataFrame) -> str:
    if not cells["n"].any():
        return captions.nothing_to_show(cells, "on plain SMAC")
    episodes = cells["episodes"].dropna()
    each = f" of {scope.span(episodes)} episodes" if len(episodes) else ""
    bold = " The best of each row is in bold." if cells["algorithm"].nunique() > 1 else ""
    return (
        f"Win rate on SMAC in each run's last evaluation{each}: {captions.spread(cells)}."
        f"{bold} {captions.protocol(cells)}"
    )


def write(scores: Scores, out: Path) -> None:
    cells = scores.cells_of(SMAC)
    data = for_file(cells, paper.final_scores())
    data.insert(list(data).index("planned") + 1, "half_width", cells["half_width"].to_numpy())
    write_table(table(cells), out, "table1", caption(cells), data)
