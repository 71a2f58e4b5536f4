"""Figure 3: learning curves on Dec-Tiger."""

from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..analysis import paper
from ..analysis.intervals import ENOUGH_SEEDS
from ..analysis.scores import Scores
from ..envs.dec_tiger_solver import solve
from ..experiment.settings import DEC_TIGER
from . import captions, drawing
from .curve_data import curves_of, for_file
from .style import INK, MUTED, new_figure, save_figure

_SEEDS_FOR_SPLIT_OUTCOMES = 10


def _mark_optimum(
    axes: Axes, name: str, value: float, colour: str, dashes: tuple[float, float], rise: float
) -> None:
    """The label stands beside the axes, `rise` points above the line."""
    axes.axhline(value, color=colour, linewidth=0.7, dashes=dashes)
    label = axes.annotate(
        f"{name} {value:.2f}", (1, value), (3, rise), axes.get_yaxis_transform(), "offset points"
    )
    label.set(fontsize=6.5, color=colour, va="center")


def return_limits(curves: pd.DataFrame) -> tuple[float, float]:
    """Untrained policies and the bands of few seeds reach far below what any learner ends with."""
    later = curves[curves["step"] > 0.1 * curves["step"].max()]
    return min(-22, later["mean"].min() - 4), max(10, curves["mean"].max() + 2)


def draw(curves: pd.DataFrame) -> Figure:
    figure = new_figure(5.0, 2.7)
    axes, styles = figure.subplots(), drawing.series_styles(curves)
    drawing.draw_curves(axes, curves, styles)
    _mark_optimum(axes, "optimum", solve().value, INK, dashes=(5, 2), rise=2)
    _mark_optimum(
        axes, "classic variant's\noptimum", solve(classic=True).value, MUTED, dashes=(1, 1.5), rise=-5
    )
    axes.set_ylim(return_limits(curves))
    axes.set(xlabel="Training steps", ylabel="Return")
    drawing.add_legend(figure, styles)
    return figure


def write(scores: Scores, out: Path) -> None:
    cells, curves = scores.cells_of(DEC_TIGER), curves_of(scores, DEC_TIGER)
    if curves.empty:
        caption = captions.nothing_to_show(cells, "on Dec-Tiger")
        figure = drawing.placeholder(caption)
    else:
        exact = ", computed exactly" if (curves["episodes"] == 0).all() else ""
        caption = (
            f"Return of the greedy policy on Dec-Tiger{exact}: {captions.spread(cells)}. "
            "The optimum is that of the problem trained on, where opening a "
            "door ends the episode; the paper draws the classic variant's, where play goes on. "
            + captions.protocol(cells)
        )
        if curves["n"].between(ENOUGH_SEEDS, _SEEDS_FOR_SPLIT_OUTCOMES - 1).any():
            caption += (
                f" Outcomes split by seed, so a band of fewer than {_SEEDS_FOR_SPLIT_OUTCOMES} seeds can be "
                "too narrow; no verdict rests on the bands."
            )
        figure = draw(curves)
        if curves["band_low"].min() < figure.axes[0].get_ylim()[0]:
            caption += " Values below the axis are in the data file."
        drawing.add_stamp(figure, captions.stamp(cells))
    data = for_file(curves, paper.curves("figure3"), "step").drop(columns=["backend", "map", "phi", "k"])
    save_figure(figure, out, "figure3", caption, data)
