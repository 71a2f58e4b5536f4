"""Scores as a table prints them."""

import math
from typing import Any

from .tables import number, signed


def interval_text(estimate: float, low: float, high: float, digits: int = 2) -> str:
    ends = "" if math.isnan(low) else f" ({number(low, digits)} to {number(high, digits)})"
    return number(estimate, digits) + ends


def plus_minus(mean: float, half_width: float) -> str:
    return number(mean) + (f" ± {number(half_width)}" if float(f"{half_width:.2f}") else "")


def score_text(cell: Any) -> str:
    """A cell's mean with its interval, within the possible scores, or else with the range of its seeds.

    Seeds that agree by luck give an interval of no width, which would read as certainty.
    """
    mean, lowest, highest = cell["mean"], cell["lowest"], cell["highest"]
    if cell["n"] == 1:
        return number(mean)
    if number(lowest) == number(highest):
        return f"{number(mean)} (all alike)"
    up, down = number(cell["ci_high"] - mean), number(mean - cell["ci_low"])
    if math.isnan(cell["half_width"]) or up == down == number(0):
        return interval_text(mean, lowest, highest)
    return f"{number(mean)} ± {up}" if up == down else f"{number(mean)} +{up}/−{down}"


def shown_difference(ours: float, theirs: float) -> str:
    """Of the two numbers as they are printed, so that a table adds up."""
    return signed(float(f"{ours:.2f}") - float(f"{theirs:.2f}"))
