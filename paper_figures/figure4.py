"""Figure 4: learning curves on MessySMAC, a panel for each map."""

import math
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from ..analysis import paper
from ..analysis.experiments import MESSY_SMAC
from ..analysis.scores import Scores
from . import captions, drawing
from .curve_data import curves_of, for_file
from .style import PAGE_WIDTH, literal, new_figure, save_figure

MAX_PANELS = 36
PANEL = ["backend", "env", "phi", "k"]


def draw(curves: pd.DataFrame) -> Figure:
    parts = [rows for _, rows in curves.groupby(PANEL, sort=False)][:MAX_PANELS]
    columns = 2 if len(parts) == 4 else min(len(parts), 3)
    height = math.ceil(len(parts) / columns) * {1: 2.6, 2: 2.2, 3: 1.75}[columns] + 0.2
    figure = new_figure(PAGE_WIDTH if columns > 1 else 5.0, height)
    styles, among = drawing.series_styles(pd.concat(parts)), curves.drop_duplicates(PANEL)
    for place, (axes, rows) in enumerate(
        zip(drawing.panels(figure, len(parts), columns), parts, strict=True)
    ):
        drawing.draw_curves(axes, rows, styles)
        axes.set(
            title=literal(captions.place(rows.iloc[0], among)),
            xlabel="Training steps" if place >= len(parts) - columns else None,
            ylabel=None if place % columns else "Win rate",
            ylim=(-0.02, 1.02),
        )
    drawing.add_legend(figure, styles)
    return figure


def write(scores: Scores, out: Path) -> None:
    cells, curves = scores.cells_of(MESSY_SMAC), curves_of(scores, MESSY_SMAC)
    if curves.empty:
        caption = captions.nothing_to_show(cells, "on MessySMAC")
        figure = drawing.placeholder(caption)
    else:
        shown = curves.drop_duplicates(PANEL)
        settings = "; ".join(dict.fromkeys(f"φ = {cell.phi:g}, K = {cell.k}" for cell in shown.itertuples()))
        caption = f"Test win rate on MessySMAC ({settings}): {captions.spread(cells)}. " + captions.protocol(
            cells
        )
        if len(shown) > MAX_PANELS:
            caption += f" The first {MAX_PANELS} of {len(shown):,} panels are drawn; the data file has all."
        figure = draw(curves)
        drawing.add_stamp(figure, captions.stamp(cells))
    save_figure(figure, out, "figure4", caption, for_file(curves, paper.curves("figure4"), "step"))
