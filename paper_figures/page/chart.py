"""Small charts for the page, as inline SVG: each fits a phone's width, and costs next to nothing to make."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from ..drawing import series_styles, short_count
from ..style import INK

_PADDING = 18
"""Inside the frame, so that a dot at the end of an axis shows whole."""


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    ticks: dict[float, str]


def axis(label: str, low: float, high: float, whole: bool = False) -> Axis:
    """With round ticks. `whole` is for counts."""
    high = high if high > low else low + 1
    values = np.round(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10], integer=whole).tick_values(low, high), 9)
    texts = {value: short_count(value + 0.0).replace("-", "−") for value in values if low <= value <= high}
    return Axis(label, low, high, texts)


@dataclass(frozen=True)
class Key:
    """An entry of a legend."""

    label: str
    colour: str
    dashes: str = ""


def legend(rows: pd.DataFrame) -> list[Key]:
    """For each `label`, with the colours and dashes of the figures' files."""
    return [
        Key(label, style["color"], " ".join(f"{4 * length:g}" for length in style.get("dashes", ())))
        for label, style in series_styles(rows).items()
    ]


@dataclass
class Chart:
    """Lengths are in SVG units, about three to a pixel. `kind` is a class of page.css."""

    title: str
    x: Axis
    y: Axis
    height: int = 440
    marks: list[dict[str, Any]] = field(default_factory=list)
    texts: list[tuple[int, int, str]] = field(default_factory=list)
    width: ClassVar[int] = 900

    def across(self, values: ArrayLike) -> np.ndarray:
        share = (np.asarray(values, float) - self.x.low) / (self.x.high - self.x.low)
        return (_PADDING + share * (self.width - 2 * _PADDING)).round()

    def down(self, values: ArrayLike) -> np.ndarray:
        share = (self.y.high - np.asarray(values, float)) / (self.y.high - self.y.low)
        return (_PADDING + share * (self.height - 2 * _PADDING)).round()

    def _points(self, x: ArrayLike, y: ArrayLike) -> list[str]:
        points = np.column_stack(np.broadcast_arrays(self.across(x), self.down(y)))
        return [f"{left} {top}" for left, top in points[~np.isnan(points).any(axis=1)].astype(int).tolist()]

    def _add(self, path: str, kind: str, colour: str, dashes: str = "") -> None:
        if path.strip("M"):
            self.marks.append({"path": path, "kind": kind, "colour": colour, "dashes": dashes})

    def line(self, x: ArrayLike, y: ArrayLike, colour: str, dashes: str = "", kind: str = "line") -> None:
        self._add("M" + " ".join(self._points(x, y)), kind, colour, dashes)

    def band(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str) -> None:
        self._add("M" + " ".join(self._points(x, low) + self._points(x, high)[::-1]), "band", colour)

    def dots(self, x: ArrayLike, y: ArrayLike, colour: str, kind: str = "dots") -> None:
        self._add("".join(f"M{point}h0" for point in self._points(x, y)), kind, colour)

    def spans(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str, kind: str = "spans") -> None:
        ends = zip(self._points(x, low), self._points(x, high), strict=True)
        self._add("".join(f"M{start} {end}" for start, end in ends), kind, colour)

    def text(self, y: float, words: str, below: bool = False) -> None:
        """At the left, just above or below that height."""
        self.texts.append((_PADDING, int(self.down(y)) + (32 if below else -9), words))

    def rule(self, y: float, words: str = "", below: bool = False) -> None:
        self.line([self.x.low, self.x.high], y, INK, "12 8", kind="rule")
        self.text(y, words, below)


@dataclass(frozen=True)
class Panels:
    """Charts that share a legend."""

    keys: list[Key]
    charts: list[Chart]
