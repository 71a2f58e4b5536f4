"""The one look of every figure, and the files that a figure is saved to."""

import zlib
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

from ..experiment.registry import ALGORITHMS
from .tables import write_caption, write_csv

PAGE_WIDTH = 6.75
"""Inches: the text width of a two-column paper."""
COLUMN_WIDTH = 3.25

INK = "#222222"
MUTED = "#666666"
FAINT = "#E4E4E4"

# The rest of Paul Tol's muted scheme, for imported algorithms that the registry lacks.
_SPARE_COLOURS = ("#882255", "#999933", "#44AA99", "#AA4499", "#117733", "#CC6677", "#661100")
_MARKERS = "osXD^v<Pph*"

mpl.rcParams.update(
    {
        "font.family": "DejaVu Sans",
        "font.size": 8,
        "axes.titlesize": 8.5,
        "axes.labelsize": 8,
        "xtick.labelsize": 7,
        "ytick.labelsize": 7,
        "legend.fontsize": 7.5,
        "legend.frameon": False,
        "text.color": INK,
        "axes.labelcolor": INK,
        "axes.edgecolor": MUTED,
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "xtick.color": MUTED,
        "ytick.color": MUTED,
        "xtick.labelcolor": INK,
        "ytick.labelcolor": INK,
        "xtick.major.width": 0.6,
        "ytick.major.width": 0.6,
        "grid.color": FAINT,
        "grid.linewidth": 0.5,
        "lines.linewidth": 1.3,
        "lines.markersize": 3.5,
        "savefig.dpi": 300,
        "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    }
)


def new_figure(width: float = PAGE_WIDTH, height: float = 3.0) -> Figure:
    """A figure of that many inches. It needs no display and no pyplot."""
    return Figure(figsize=(width, height), layout="constrained")


def literal(text: str) -> str:
    """A user's text, kept from being read as mathematics."""
    return text.replace("$", r"\$")


def algorithm_style(name: str) -> dict[str, Any]:
    """The colour and marker that an algorithm has in every figure."""
    if name in ALGORITHMS:
        place = list(ALGORITHMS).index(name)
        return {"color": ALGORITHMS[name].colour, "marker": _MARKERS[place % len(_MARKERS)]}
    place = zlib.crc32(name.encode())
    return {"color": _SPARE_COLOURS[place % len(_SPARE_COLOURS)], "marker": _MARKERS[place % len(_MARKERS)]}


def save_figure(figure: Figure, out: Path, name: str, caption: str, data: pd.DataFrame | None = None) -> None:
    """Writes `name`.pdf and .png, the caption as .txt and, for a figure that has data, .csv."""
    write_caption(out, name, caption)
    # Laid out once for both files. With any engine, even "none", each would first be drawn in vain.
    figure.set_dpi(mpl.rcParams["savefig.dpi"])  # Text is measured anew at each resolution.
    if figure.axes and (engine := figure.get_layout_engine()):
        engine.execute(figure)
    figure.set_layout_engine(None)
    figure.savefig(out / f"{name}.png", pil_kwargs={"compress_level": 3})
    # Embedding a TrueType font is slow, and no publisher sees a figure that only says "not run".
    with mpl.rc_context({} if figure.axes else {"pdf.fonttype": 3}):
        figure.savefig(out / f"{name}.pdf", metadata={"CreationDate": None})
    if data is not None:
        write_csv(data, out / f"{name}.csv")
