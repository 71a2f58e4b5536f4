"""What Figures 5 and 6 share: scores across maps as phi or K varies."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from aerial.analysis import scope
from aerial.analysis.cells import algorithm_label
from aerial.analysis.experiments import HELD, ROBUSTNESS, SYMBOLS, on_axis
from aerial.analysis.intervals import BOOTSTRAP_DRAWS, ENOUGH_SEEDS
from aerial.analysis.scores import Scores
from aerial.envs.catalogue import BACKEND_LABELS
from aerial.paper_figures import captions, drawing
from aerial.paper_figures.style import PAGE_WIDTH, new_figure, save_figure

_MEANINGS = {"phi": "Chance of a negated observation, φ", "k": "Initial random steps, K"}
_MAX_TICKS = 9


def points_along(scores: Scores, along: str) -> pd.DataFrame:
    parts = [on_axis(rows, along) for _, rows in scores.robustness.groupby("backend")]
    return pd.concat(parts) if parts else scores.robustness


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
    stride = -(-len(settings) // _MAX_TICKS)
    ticks = [f"{value:g}" for value in settings[::stride]]
    rates.set_xticks(settings[::stride], ticks)
    best.set_xticks(range(0, len(settings), stride), ticks)
    best.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    maps = points["maps"].max()
    rates.set(ylabel="Normalised win rate", ylim=(0, 1.02))
    best.set(ylabel=f"Maps best (of {maps})", ylim=(0, maps * 1.02), xlim=(-0.55, len(settings) - 0.45))
    for axes in (rates, best):
        axes.set_xlabel(_MEANINGS[along])
        axes.grid(axis="y")


def draw(points: pd.DataFrame, along: str) -> Figure:
    points = points.assign(label=points["algorithm"].map(algorithm_label))
    backends, styles = points.groupby("backend"), drawing.series_styles(points)
    figure = new_figure(PAGE_WIDTH, 2.3 * len(backends))
    for pair, (backend, rows) in zip(figure.subplots(len(backends), 2, squeeze=False), backends, strict=True):
        _draw_pair(pair[0], pair[1], rows, along, styles)
        for axes, letter in zip(pair, "ab", strict=True):
            axes.set_title(
                f"({letter}) {BACKEND_LABELS[str(backend)] if len(backends) > 1 else ''}", loc="left"
            )
    drawing.add_legend(figure, styles)
    return figure


def _map_notes(divisors: pd.DataFrame) -> str:
    names = divisors["env"]
    if divisors["backend"].nunique() > 1:
        names = names + " (" + divisors["backend"].map(BACKEND_LABELS) + ")"
    value = divisors["divisor"]
    notes = {
        "Divisors": [
            f"{name} {divisor:.3f}" for name, divisor in zip(names, value, strict=True) if divisor > 0
        ],
        "Left out, as nobody wins there": names[value == 0].tolist(),
        "Left out, as some of their cells have no finished run": names[value.isna()].tolist(),
    }
    return "".join(f" {note}: {', '.join(maps)}." for note, maps in notes.items() if maps)


def _caption(points: pd.DataFrame, cells: pd.DataFrame, along: str) -> str:
    held = scope.listed(f"{value:g}" for value in points[HELD[along]])
    rough = (
        f" With fewer than {ENOUGH_SEEDS} seeds they are a rough guide."
        if points["n"].min() < ENOUGH_SEEDS
        else ""
    )
    sentences = [
        f"MessySMAC as {SYMBOLS[along]} varies, at {SYMBOLS[HELD[along]]} = {held}.",
        "(a) Final win rates, each divided by the best mean on its map at any φ and K, then averaged over",
        "maps. Whiskers are 95% intervals from a widened bootstrap of each cell's seeds",
        f"({BOOTSTRAP_DRAWS:,} draws, each with its own divisors).{rough}",
        "(b) Maps on which an algorithm has the best mean; ties share a map.",
        captions.protocol(cells[cells["main"]].assign(variant="")),
    ]
    if apart := (~cells["main"]).sum():
        sentences.append(f"Cells under other conditions ({apart}) are left out; cells.csv has them.")
    return " ".join(sentences)


def write(scores: Scores, out: Path, name: str, along: str) -> None:
    cells, points = scores.cells_of(ROBUSTNESS), points_along(scores, along)
    if points.empty:
        caption = captions.nothing_to_show(cells, f"with some wins at two or more values of {SYMBOLS[along]}")
        caption += _map_notes(scores.divisors[scores.divisors["divisor"] == 0])
        figure = drawing.placeholder(caption)
    else:
        caption = _caption(points, cells, along) + _map_notes(scores.divisors)
        figure = draw(points, along)
        drawing.add_stamp(figure, captions.stamp(cells))
    used = scores.divisors[scores.divisors["divisor"] > 0]
    divisors = {
        backend: "; ".join(f"{row.env}={row.divisor:.10g}" for row in rows.itertuples())
        for backend, rows in used.groupby("backend")
    }
    save_figure(figure, out, name, caption, points.assign(divisors=points["backend"].map(divisors)))
