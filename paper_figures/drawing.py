"""Parts that the data figures share: series, legends, panels and step axes."""

import math
import textwrap
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ..analysis.cells import in_paper_order
from .style import COLUMN_WIDTH, MUTED, algorithm_style, literal, new_figure

_DASHES = [(4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (8, 2), (5, 1, 1, 1, 1, 1), (2, 3)]
_MARKERS_PER_CURVE = 5
_LEGEND_CHARACTERS_PER_INCH = 16.5
_LEGEND_KEY_CHARACTERS = 7
LEGEND_ROW_INCHES = 0.17


def series_styles(data: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """By `label`, in the legend's order. An algorithm's variants keep its colour and are dashed."""
    series = in_paper_order(data.drop_duplicates("label").sort_values("label"), ["algorithm"])
    styles = {}
    for name, rows in series.groupby("algorithm", sort=False):
        for place, label in enumerate(rows["label"]):
            dashed = (
                {"dashes": _DASHES[(place - 1) % len(_DASHES)], "markerfacecolor": "white"} if place else {}
            )
            styles[label] = algorithm_style(str(name)) | dashed
    return styles


def add_legend(figure: Figure, styles: dict[str, dict[str, Any]]) -> None:
    """Above the panels, in as many columns as fit. The figure grows to hold it."""
    labels = [textwrap.fill(label, 48) for label in styles]
    widths = [max(map(len, label.splitlines()), default=0) + _LEGEND_KEY_CHARACTERS for label in labels]
    room = figure.get_figwidth() * _LEGEND_CHARACTERS_PER_INCH

    def fits(rows: int) -> bool:
        return sum(max(widths[start : start + rows]) for start in range(0, len(widths), rows)) <= room

    rows = next(filter(fits, range(1, len(labels))), len(labels))
    handles = [Line2D([], [], **style) for style in styles.values()]
    figure.legend(
        handles, list(map(literal, labels)), loc="outside upper center", ncols=math.ceil(len(labels) / rows),
        columnspacing=1.3, handlelength=2.2, handletextpad=0.5, labelspacing=0.35,
    )  # fmt: skip
    figure.set_figheight(figure.get_figheight() + rows * LEGEND_ROW_INCHES)


def add_stamp(figure: Figure, text: str) -> None:
    if text:
        figure.supxlabel(text, x=0.995, ha="right", fontsize=6.5, color=MUTED)


def panels(figure: Figure, count: int, columns: int) -> list[Axes]:
    """`count` axes in rows of `columns`, with one y scale."""
    grid = figure.subplots(math.ceil(count / columns), columns, sharey=True, squeeze=False)
    for unused in grid.flat[count:]:
        unused.remove()
    return list(grid.flat[:count])


def short_count(value: float, _: object = None) -> str:
    return f"{value / 1e6:g}M" if value >= 1e6 else f"{value / 1e3:g}k" if value >= 1e3 else f"{value:g}"


def step_axis(axes: Axes, last_step: float, ticks: int = 4) -> None:
    end = max(last_step, 1)
    axes.set_xticks(MaxNLocator(ticks, steps=[1, 2, 2.5, 5, 10], integer=True).tick_values(0, end))
    axes.set_xlim(-0.02 * end, 1.02 * end)  # Room for the first and last markers.
    axes.xaxis.set_major_formatter(FuncFormatter(short_count))
    axes.grid(axis="y")


def _draw_band(axes: Axes, rows: pd.DataFrame, colour: str, among: int) -> None:
    """The wide bands of few seeds pile up, so the more there are `among` them, the fainter each is."""
    alpha = 0.13 * min(1, rows["n"].min() / among)
    axes.fill_between(
        rows["step"], rows["band_low"], rows["band_high"], color=colour, alpha=alpha, linewidth=0
    )


def draw_curves(axes: Axes, data: pd.DataFrame, styles: dict[str, dict[str, Any]]) -> None:
    """Markers are staggered, so that curves that coincide all show."""
    for place, (label, style) in enumerate(styles.items()):
        rows = data[data["label"] == label]
        if rows.empty:
            continue
        gap = max(len(rows) // _MARKERS_PER_CURVE, 1)
        _draw_band(axes, rows, style["color"], len(styles))
        every = (place * gap // len(styles), gap)
        width = 1.3 if len(rows) < 60 else 0.9
        axes.plot(
            rows["step"],
            rows["mean"],
            markevery=every,
            linewidth=width,
            zorder=3 - place / len(styles),
            **style,
        )
    step_axis(axes, data["step"].max())


def placeholder(text: str) -> Figure:
    figure = new_figure(COLUMN_WIDTH, 1.0)
    figure.text(0.5, 0.5, textwrap.fill(text, 48), ha="center", va="center", color=MUTED)
    return figure
