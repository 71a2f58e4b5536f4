"""One policy's win rate and return over a grid of phi and K."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import seaborn as sns

from ..envs.errors import UserError
from ..experiment.run_folder import write_atomically
from .style import literal, new_figure

type Cell = tuple[float, int, float | None, float]
"""Phi, K, the win rate and the mean return."""

_MAKER = "aerial-suite heat map"
_MAKER_KEYS = {".png": "Software", ".pdf": "Creator", ".svg": "Creator"}
_LARGEST_BYTES = 50_000_000
_CELL_INCHES = 0.48, 0.34


def check_heat_map_path(path: Path) -> None:
    if path.suffix.lower() not in _MAKER_KEYS:
        raise UserError(f"{path} would hold a heat map: end its name with {' or '.join(_MAKER_KEYS)}")
    if not path.exists():
        return
    # A PDF names its maker at its end.
    is_readable = path.is_file() and path.stat().st_size < _LARGEST_BYTES
    if not (is_readable and (_MAKER.encode() in path.read_bytes() or not path.stat().st_size)):
        raise UserError(f"{path} exists and is not a heat map that aerial made: move it, or name another")


def write_heat_map(title: str, cells: Sequence[Cell], path: Path) -> None:
    check_heat_map_path(path)
    scores = pd.DataFrame(cells, columns=["φ", "K", "Win rate", "Return"])
    columns, rows = scores["φ"].nunique(), scores["K"].nunique()
    figure = new_figure(2 * max(2.2, 1 + _CELL_INCHES[0] * columns), max(1.8, 1 + _CELL_INCHES[1] * rows))
    # Fixed scales, so that two policies' maps compare. SMAC scales a clean win's return to 20.
    panels = {"Win rate": (1, ".2f"), "Return": (20, ".1f")}
    for axes, (score, (top, digits)) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        grid = scores.pivot(index="K", columns="φ", values=score)[::-1]
        labels = {"xticklabels": [f"{phi:g}" for phi in grid.columns], "yticklabels": True}
        sns.heatmap(grid, vmin=0, vmax=top, cmap="viridis", annot=True, fmt=digits, ax=axes, **labels)
        axes.set_title(score)
        axes.tick_params(length=0, labelrotation=0)
    figure.suptitle(literal(title), wrap=True)
    suffix = path.suffix.lower()
    with write_atomically(path) as file:
        figure.savefig(file, format=suffix[1:], metadata={_MAKER_KEYS[suffix]: _MAKER})
