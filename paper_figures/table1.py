"""Table 1: final win rates on plain SMAC."""

from pathlib import Path

import numpy as np
import pandas as pd

from aerial.analysis import scope
from aerial.analysis.cells import algorithm_label, in_paper_order
from aerial.analysis.experiments import SMAC
from aerial.analysis.scores import Scores
from aerial.paper_figures import captions
from aerial.paper_figures.curve_data import for_file
from aerial.paper_figures.tables import Table, number, write_table


def plus_minus(mean: float, half_width: float) -> str:
    return number(mean) if np.isnan(half_width) else f"{number(mean)} ± {number(half_width)}"


def _entry(cell: pd.Series, show_seeds: bool) -> str:
    lacking = cell["n"] < cell["planned"]
    seeds = f"(n = {cell['n']} of {cell['planned']})" if lacking else f"(n = {cell['n']})"
    if not cell["n"]:
        return seeds
    return plus_minus(cell["mean"], cell["half_width"]) + (f" {seeds}" if show_seeds or lacking else "")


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
    wide = " Few seeds can give an interval wider than 0 to 1." if cells["half_width"].max() > 0.5 else ""
    return (
        f"Win rate on SMAC in each run's last evaluation{each}: means with {captions.T_INTERVAL}."
        f"{wide}{bold} {captions.protocol(cells)}"
    )


def write(scores: Scores, out: Path) -> None:
    cells = scores.cells_of(SMAC)
    data = for_file(cells).assign(half_width=cells["half_width"])
    write_table(table(cells), out, "table1", caption(cells), data)
