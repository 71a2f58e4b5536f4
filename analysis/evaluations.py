"""One run's evaluations: read, checked, and placed on other steps."""

import csv
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..envs.errors import UserError
from ..experiment.run_folder import EVALUATION_COLUMNS, EVALUATIONS

type Floats = NDArray[np.float64]
type Log = dict[str, Floats]
"""Each of `EVALUATION_COLUMNS`, with NaN where nothing was logged."""


def read_evaluations(folder: Path) -> Log:
    path = Path(folder) / EVALUATIONS
    try:
        return _parse(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise UserError(f"{path} is missing") from None
    except (ValueError, csv.Error) as error:
        raise UserError(f"{path} is damaged: {error}") from None


def _parse(text: str) -> Log:
    rows = [row for row in csv.reader(text.splitlines()) if "".join(row).strip()]
    header = [name.strip().lower() for name in rows[0]] if rows else []
    if "step" not in header:
        raise ValueError("its first line must name the columns, step among them, between commas")
    if not text.endswith("\n"):
        raise ValueError("its last line has no line end, so it may be cut off")
    for row in rows:
        if len(row) != len(header):
            raise ValueError(f"the row that starts {row[0]!r} has {len(row)} of {len(header)} columns")
    table = np.array([float(entry or "nan") for row in rows[1:] for entry in row]).reshape(-1, len(header))
    log = {
        name: table[:, header.index(name)] if name in header else np.full(len(table), np.nan)
        for name in EVALUATION_COLUMNS
    }
    if np.isinf(table).any():
        raise ValueError("it holds an infinite value")
    if not (np.diff(log["step"], prepend=-1) > 0).all():
        raise ValueError("its steps must rise from row to row")
    if len(wrong := log["win_rate"][(log["win_rate"] < 0) | (log["win_rate"] > 1)]):
        raise ValueError(f"win_rate must be a fraction from 0 to 1, not {wrong[0]:g}")
    return log


def interpolate(steps: ArrayLike, logged_steps: ArrayLike, values: ArrayLike) -> Floats:
    """A curve's values at `steps`: straight between evaluations, NaN outside them."""
    return np.interp(np.asarray(steps), np.asarray(logged_steps), np.asarray(values), np.nan, np.nan)
