"""The `fidelity` target: the simulator beside measurements from StarCraft II."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aerial.envs.maps import SIMULATOR_VERSION
from aerial.paper_figures import fidelity_samples as samples
from aerial.paper_figures.style import FAINT, MUTED, new_figure, save_figure
from aerial.paper_figures.tables import Table, number, write_table

POLICIES = {
    "uniform": ("Uniform random", samples.uniform),
    "early_qmix": (f"QMIX, first {samples.QMIX_STEPS:,} steps", samples.early_qmix),
    "attack_nearest": ("Attack the nearest", samples.attack_nearest),
}
UNIFORM_TOLERANCE = 0.10
QMIX_TOLERANCES = {"length": 0.08, "return": 0.05, "dead_enemies": 0.15}
WIN_RATE_TOLERANCE = 0.15
WITHIN_COLOUR, OUTSIDE_COLOUR = "#0072B2", "#D55E00"

CAPTION = (
    f"Simulator version {SIMULATOR_VERSION} beside StarCraft II. Simulator: mean ± standard error of "
    f"{samples.UNIFORM_EPISODES:,} episodes of uniform play, at least {samples.QMIX_RUNS} QMIX runs and "
    f"{samples.ATTACK_NEAREST_EPISODES:,} episodes of SMAC's heuristic. Real game: pooled from public PyMARL "
    "logs; ± is a standard error for uniform play and the spread between runs for QMIX; the win rates are "
    "second-hand. Differences are in percent of the real value, and in points for win rates. The tolerance "
    f"for uniform play is {UNIFORM_TOLERANCE:.0%} or two standard errors of the real value, if that is wider."
)


def real_figures() -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name("real_game.csv"), comment="#")


def compare(real: pd.DataFrame) -> pd.DataFrame:
    """Adds the simulator's value of each real figure, and whether the two agree."""
    data = real.copy()
    for (policy, map_name), rows in real.groupby(["policy", "map"]):
        played = POLICIES[str(policy)][1](str(map_name))[rows["measure"]]
        data.loc[rows.index, "simulator"] = played.mean().to_numpy()
        data.loc[rows.index, "simulator_error"] = played.sem().to_numpy()
    data["difference"] = (data["simulator"] - data["real"]) / _scale(data)
    data["tolerance"] = np.select(
        [data["policy"] == "uniform", data["policy"] == "early_qmix"],
        [
            np.maximum(UNIFORM_TOLERANCE, 2 * data["real_spread"] / data["real"]),
            data["measure"].map(QMIX_TOLERANCES),
        ],
        WIN_RATE_TOLERANCE,
    )
    data["within"] = data["difference"].abs() <= data["tolerance"]
    return data


def _scale(data: pd.DataFrame) -> pd.Series:
    return data["real"].where(data["measure"] != "win_rate", 1.0)


def _value(mean: float, spread: float, measure: str) -> str:
    digits = 2 if measure in ("return", "win_rate") else 1
    return number(mean, digits) + ("" if np.isnan(spread) else f" ± {number(spread, digits)}")


def _table(data: pd.DataFrame) -> Table:
    rows = [
        [
            POLICIES[row["policy"]][0],
            row["map"],
            row["measure"].replace("_", " "),
            _value(row["real"], row["real_spread"], row["measure"]),
            _value(row["simulator"], row["simulator_error"], row["measure"]),
            number(100 * row["difference"], 1),
            number(100 * row["tolerance"], 0),
            "yes" if row["within"] else "no",
        ]
        for _, row in data.iterrows()
    ]
    header = ["Policy", "Map", "Measure", "Real game", "Simulator", "Difference", "Tolerance", "Within"]
    misses = frozenset((int(row), len(header) - 1) for row in np.flatnonzero(~data["within"]))
    return Table(header, rows, bold=misses, text_columns=3)


def _draw_policy(axes: Axes, rows: pd.DataFrame) -> None:
    places = np.arange(len(rows))
    tolerance = 100 * rows["tolerance"]
    axes.barh(places, 2 * tolerance, left=-tolerance, height=0.75, color=FAINT, label="Tolerance")
    axes.axvline(0, color=MUTED, linewidth=0.6)
    error = 200 * rows["simulator_error"] / _scale(rows)
    for chosen, colour, marker, label in (
        (rows["within"], WITHIN_COLOUR, "o", "Within it (± 2 standard errors)"),
        (~rows["within"], OUTSIDE_COLOUR, "X", "Outside it"),
    ):
        difference = 100 * rows["difference"][chosen]
        axes.errorbar(difference, places[chosen], xerr=error[chosen], fmt=marker, color=colour, label=label)
    axes.use_sticky_edges = False
    axes.set_yticks(places, rows["map"] + ", " + rows["measure"].str.replace("_", " "))
    axes.set_ylim(len(rows) - 0.4, -0.6)


def _figure(data: pd.DataFrame) -> Figure:
    groups = list(data.groupby("policy", sort=False))
    figure = new_figure(height=1.5 + 0.15 * len(data))
    panels = figure.subplots(
        len(groups), sharex=True, squeeze=False, height_ratios=[len(g) for _, g in groups]
    )
    for axes, (policy, rows) in zip(panels[:, 0], groups, strict=True):
        _draw_policy(axes, rows)
        axes.set_title(POLICIES[str(policy)][0], loc="left")
    axes.set_xlabel("Simulator minus real game (% of the real value; points for win rates)")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def write_comparison(data: pd.DataFrame, out_dir: Path) -> None:
    caption = f"{data['within'].sum()} of {len(data)} figures are within tolerance. {CAPTION}"
    write_table(_table(data), out_dir, "fidelity", caption, data)
    save_figure(_figure(data), out_dir, "fidelity", caption)


def write_fidelity(out_dir: Path) -> None:
    """Writes fidelity.csv, .md, .tex, .pdf and .png. It trains QMIX briefly, which takes a few minutes."""
    write_comparison(compare(real_figures()), out_dir)
