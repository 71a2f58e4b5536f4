"""What Figures 5 and 6 share: scores across maps as phi or K varies."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..analysis import paper, scope
from ..analysis.experiments import HELD, ROBUSTNESS, SYMBOLS, on_axis
from ..analysis.intervals import BOOTSTRAP_DRAWS, ENOUGH_SEEDS
from ..analysis.robustness import GROUP
from ..analysis.scores import Scores
from ..envs.catalogue import BACKEND_LABELS
from . import captions, drawing
from .style import PAGE_WIDTH, literal, new_figure, save_figure

MEANINGS = {"phi": "Chance of a negated observation, φ", "k": "Initial random steps, K"}
_MAX_TICKS = 9


def points_along(scores: Scores, along: str) -> pd.DataFrame:
    parts = [on_axis(rows, along) for _, rows in scores.robustness.groupby(GROUP)]
    return pd.concat(parts) if parts else scores.robustness


def with_papers_values(scores: Scores, along: str) -> pd.DataFrame:
    """An average or a count over other maps than the paper's has no counterpart there."""
    points, papers = points_along(scores, along), paper.sweep(along)
    alike = [group for group, rows in scores.divisors.groupby(GROUP) if set(rows["env"]) == set(paper.MAPS)]
    papers = papers.merge(pd.DataFrame(alike, columns=GROUP), "cross")
    place = {"backend": str, "group": int, "algorithm": str, "phi": float, "k": int}
    return points.astype(place).merge(papers.astype(place), "left", list(place))


def stride(settings: np.ndarray) -> int:
    """From one labelled setting to the next."""
    return -(-len(settings) // _MAX_TICKS)


def group_title(points: pd.DataFrame) -> str:
    first = points.iloc[0]
    maps = first["map_names"] if first["maps"] < 3 else f"{first['maps']} maps"
    return f"{BACKEND_LABELS[first['backend']]}, {maps}"


def _draw_pair(
    rates: Axes, best: Axes, points: pd.DataFrame, along: str, styles: dict[str, dict[str, Any]]
) -> None:
    settings = np.unique(points[along])
    stacked = np.zeros(len(settings))
    for place, (label, style) in enumerate(styles.items()):
        rows = points[points["label"] == label].sort_values(along)
        # A little apart, so that error bars do not hide each other.
        x = rows[along] + ((place + 0.5) / len(styles) - 0.5) * 0.1 * np.diff(settings).min()
        rates.vlines(x, rows["ci_low"], rows["ci_high"], color=style["color"], linewidth=0.8, alpha=0.7)
        rates.plot(x, rows["mean"], clip_on=False, **style)
        bars, counts = settings.searchsorted(rows[along]), rows["maps_best"].fillna(0)
        best.bar(bars, counts, 0.6, stacked[bars], color=style["color"], edgecolor="white", linewidth=0.6)
        stacked[bars] += counts
    every = stride(settings)
    ticks = [f"{value:g}" for value in settings[::every]]
    rates.set_xticks(settings[::every], ticks)
    best.set_xticks(range(0, len(settings), every), ticks)
    best.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    maps = points["maps"].max()
    rates.set(ylabel="Normalised win rate", ylim=(0, 1.02))
    best.set(ylabel=f"Maps best (of {maps})", ylim=(0, maps * 1.02), xlim=(-0.55, len(settings) - 0.45))
    for axes in (rates, best):
        axes.set_xlabel(MEANINGS[along])
        axes.grid(axis="y")


def draw(points: pd.DataFrame, along: str) -> Figure:
    points = captions.labelled(points)
    groups, styles = points.groupby(GROUP), drawing.series_styles(points)
    figure = new_figure(PAGE_WIDTH, 2.3 * len(groups))
    for pair, (_, rows) in zip(figure.subplots(len(groups), 2, squeeze=False), groups, strict=True):
        _draw_pair(pair[0], pair[1], rows, along, styles)
        for axes, letter in zip(pair, "ab", strict=True):
            axes.set_title(literal(f"({letter}) {group_title(rows) if len(groups) > 1 else ''}"), loc="left")
    drawing.add_legend(figure, styles)
    return figure


def _map_notes(divisors: pd.DataFrame, cells: pd.DataFrame) -> str:
    won, names = divisors[divisors["divisor"] > 0], divisors["env"]
    if divisors["backend"].nunique() > 1:
        names = names + " (" + divisors["backend"].map(BACKEND_LABELS) + ")"
    rows = [
        scope.listed(map("{} {:.3f}".format, names.loc[own.index], own, strict=True))
        for _, own in won.groupby(GROUP)["divisor"]
    ]
    notes = {
        "Divisors" if len(rows) < 2 else "Divisors, row by row": "; ".join(rows),
        "Left out, as nobody wins there": scope.listed(names[divisors["divisor"] == 0]),
        "Left out, as some of their cells have no finished run": scope.listed(
            cells.loc[~cells["env"].isin(divisors["env"]), "env"]
        ),
    }
    return "".join(f" {note}: {maps}." for note, maps in notes.items() if maps)


def _caption(points: pd.DataFrame, cells: pd.DataFrame, along: str) -> str:
    held = scope.listed(f"{value:g}" for value in points[HELD[along]])
    sentences = [
        f"MessySMAC as {SYMBOLS[along]} varies, at {SYMBOLS[HELD[along]]} = {held}.",
        "(a) Final win rates, each divided by the best mean on its map at any φ and K, then averaged over",
        f"maps. From {ENOUGH_SEEDS} seeds on, whiskers give 95% intervals from a widened bootstrap",
        f"of each cell's seeds ({BOOTSTRAP_DRAWS:,} draws, each with its own divisors).",
        "(b) Maps on which an algorithm has the best mean; ties share a map.",
        captions.protocol(cells[cells["representative"]].assign(variant="")),
        *captions.variant_notes(points),
    ]
    if apart := (~cells["representative"]).sum():
        sentences.append(f"Cells under other conditions ({apart}) are left out; cells.csv has them.")
    return " ".join(sentences)


def write(scores: Scores, out: Path, name: str, along: str) -> None:
    cells, points = scores.cells_of(ROBUSTNESS), with_papers_values(scores, along)
    if points.empty:
        caption = captions.nothing_to_show(cells, f"with some wins at two or more values of {SYMBOLS[along]}")
        caption += _map_notes(scores.divisors[scores.divisors["divisor"] == 0], cells[:0])
        figure = drawing.placeholder(caption)
    else:
        shown = scores.divisors.merge(points[GROUP].drop_duplicates())
        caption = _caption(points, cells, along) + _map_notes(shown, cells)
        figure = draw(points, along)
        drawing.add_stamp(figure, captions.stamp(cells))
    used = scores.divisors[scores.divisors["divisor"] > 0]
    divisors = {
        group: "; ".join(f"{row.env}={row.divisor:.10g}" for row in rows.itertuples())
        for group, rows in used.groupby(GROUP)
    }
    groups = zip(points["backend"], points["group"], strict=True)
    save_figure(figure, out, name, caption, points.assign(divisors=[divisors[group] for group in groups]))
