"""What stands behind a verdict: each run as a dot and in a row, and the intervals as seeds were added."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ...analysis.cells import algorithm_label
from ...analysis.claims.verdicts import score_digits
from ...analysis.experiments import SYMBOLS, TITLES
from ...analysis.scores import Scores
from ...experiment.settings import DEC_TIGER
from ..score_text import interval_text
from ..style import INK
from ..tables import Table, number
from .chart import Axis, Chart, Key, Panels, axis

_KEY = ["claim", "backend", "number"]
_SIDE_COLOURS = ("#0072B2", "#D55E00")
_ROW_HEIGHT = 130
type Rows = list[dict[Any, Any]]


def mean_text(row: dict[Any, Any]) -> str:
    return interval_text(row["effect"], row["ci_low"], row["ci_high"], score_digits(row["backend"]))


def usual_text(row: dict[Any, Any]) -> str:
    return interval_text(row["usual_share"], row["usual_ci_low"], row["usual_ci_high"])


def _side_names(sides: list[Rows]) -> list[str]:
    """By the first thing that tells the sides apart."""
    firsts = [side[0] for side in sides]
    options = [
        [TITLES[run["experiment"]] for run in firsts],
        *([f"{symbol} = {run[name]:g}" for run in firsts] for name, symbol in SYMBOLS.items()),
    ]
    by_algorithm = [algorithm_label(run["algorithm"]) for run in firsts]
    return next((names for names in options if len(set(names)) > 1), by_algorithm)


def _by_place(runs: Rows) -> dict[str, Rows]:
    """One side's runs by map, and by algorithm too where it has several."""
    several = len({run["algorithm"] for run in runs}) > 1
    places: dict[str, Rows] = {}
    for run in runs:
        env = "Dec-Tiger" if run["env"] == DEC_TIGER else run["env"]
        places.setdefault(f"{env}, {algorithm_label(run['algorithm'])}" if several else env, []).append(run)
    return places


def _dots(sides: list[dict[str, Rows]]) -> Chart:
    scores = [run["score"] for side in sides for runs in side.values() for run in runs]
    if len(sides) == 1:
        x = Axis("Ends with the policy", -0.2, 1.2, {0: "no", 1: "yes"})
    elif "Dec-Tiger" in sides[0]:
        x = axis("Final return", min(-20, *scores), max(8, *scores))
    else:
        x = axis("Final win rate", 0, 1)
    rows = len(sides[0])
    chart = Chart("Each seed", x, Axis("", -rows, 0, {}), height=max(_ROW_HEIGHT * rows + 40, 300))
    for row, place in enumerate(sides[0]):
        chart.text(-row - (0.3 if rows > 2 else 0.12), place)
        for lane, (side, colour) in enumerate(zip(sides, _SIDE_COLOURS, strict=False)):
            runs = side[place]
            # Spread over the lane, so that equal scores do not hide each other.
            heights = -row - 0.36 - 0.29 * lane - 0.22 * (np.arange(len(runs)) + 0.5) / len(runs)
            chart.dots([run["score"] for run in runs], heights, colour, kind="runs")
    return chart


def _history(title: str, label: str, looks: Rows, names: tuple[str, str, str], bound: float) -> Chart:
    seeds, estimates, lows, highs = (np.array([look[name] for look in looks]) for name in ("n", *names))
    x = axis("Seeds counted", 0.5, seeds[-1] + 0.5, whole=True)
    chart = Chart(title, x, axis(label, round(lows.min(), 2), round(highs.max(), 2)), height=300)
    chart.rule(bound)
    chart.spans(seeds, lows, highs, _SIDE_COLOURS[0])
    chart.dots(seeds, estimates, INK)
    return chart


def _seed_table(sides: list[dict[str, Rows]], names: list[str]) -> Table:
    rows, digits = [], 2 if "Dec-Tiger" in sides[0] else 4
    for place in range(max(len(runs) for side in sides for runs in side.values())):
        for side, name in zip(sides, names, strict=True):
            runs = [own[place] if place < len(own) else None for own in side.values()]
            if present := [run for run in runs if run]:
                seeds = ", ".join(dict.fromkeys(str(run["seed"]) for run in present))
                texts = [
                    "–"
                    if not run
                    else number(run["score"], digits)
                    if len(sides) > 1
                    else ("no", "yes")[int(run["score"])]
                    for run in runs
                ]
                rows.append(
                    [f"{name}, seed {seeds}{'' if present[0]['paired'] else ' (not paired yet)'}", *texts]
                )
    return Table(["Run", *sides[0]], rows)


def _grouped(table: pd.DataFrame) -> dict[tuple[Any, ...], Rows]:
    groups: dict[tuple[Any, ...], Rows] = {}
    for row in table.to_dict("records"):
        groups.setdefault(tuple(row[name] for name in _KEY), []).append(row)
    return groups


def comparisons(scores: Scores) -> Iterator[dict[Any, Any]]:
    """Each row of `scores.comparisons`, with what the page shows of it."""
    all_runs, all_looks = _grouped(scores.claim_seeds), _grouped(scores.claim_looks)
    for key, (row,) in _grouped(scores.comparisons).items():
        runs = [own for side in (1, 2) if (own := [run for run in all_runs[key] if run["side"] == side])]
        names, sides, looks = _side_names(runs), list(map(_by_place, runs)), all_looks[key]
        effect = "Difference" if len(sides) > 1 else "Share of seeds"
        charts = [
            _dots(sides),
            _history(
                "The mean, as seeds were added", effect, looks, ("effect", "ci_low", "ci_high"), row["bound"]
            ),
            _history(
                "The usual run",
                "Share in favour",
                looks,
                ("usual_share", "usual_ci_low", "usual_ci_high"),
                0.5,
            ),
        ]
        yield row | {
            "mean": mean_text(row),
            "usual": usual_text(row),
            "panels": Panels(list(map(Key, names, _SIDE_COLOURS, strict=False)), charts),
            "table": _seed_table(sides, names),
        }
