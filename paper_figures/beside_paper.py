"""Our numbers beside the paper's, and the paper's figures redrawn in our style."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from aerial.analysis import paper, scope
from aerial.analysis.cells import algorithm_label
from aerial.analysis.experiments import HELD, MESSY_SMAC, PAPER_SETTING, ROBUSTNESS, SMAC, SYMBOLS
from aerial.analysis.scores import Scores
from aerial.envs.catalogue import BACKEND_LABELS
from aerial.experiment.settings import DEC_TIGER
from aerial.paper_figures import figure3, figure4, sweep_figure, table2
from aerial.paper_figures.table1 import plus_minus
from aerial.paper_figures.tables import Table, signed

_OUR_NAMES = {
    "map": "env",
    "mean_return": "mean",
    "mean_win_rate": "mean",
    "band_low": "ci_low",
    "band_high": "ci_high",
}
_SWEEP_PANELS = {"a": "mean", "b": "maps_best"}


def _beside(heading: str, ours: pd.DataFrame, printed: pd.DataFrame) -> Table:
    """Both have `row`, `algorithm`, `mean` and `half_width`; ours also has `source`."""
    algorithms, rows = list(printed["algorithm"].unique()), []

    def entries(texts: Iterable[str], names: Iterable[str]) -> list[str]:
        by_name = dict(zip(names, texts, strict=True))
        return [by_name.get(name, "–") for name in algorithms]

    for name, theirs in printed.groupby("row", sort=False):
        rows.append(
            [
                str(name),
                "paper",
                *entries(map(plus_minus, theirs["mean"], theirs["half_width"]), theirs["algorithm"]),
            ]
        )
        matching = ours[(ours["row"] == name) & ours["algorithm"].isin(algorithms) & ours["mean"].notna()]
        for source, own in matching.groupby("source"):
            gaps = own["mean"] - own["algorithm"].map(theirs.set_index("algorithm")["mean"])
            rows.append(
                ["", str(source), *entries(map(plus_minus, own["mean"], own["half_width"]), own["algorithm"])]
            )
            rows.append(["", "difference", *entries(map(signed, gaps), own["algorithm"])])
    return Table([heading, "", *map(algorithm_label, algorithms)], rows, text_columns=2)


def _curves(name: str) -> pd.DataFrame:
    curves = paper.paper_values(name).rename(columns=_OUR_NAMES)
    curves = curves if "env" in curves else curves.assign(env=DEC_TIGER)
    labels = curves["algorithm"].map(algorithm_label)
    return curves.assign(label=labels, backend="sc2", n=paper.SEEDS, **PAPER_SETTING)


def _sweep(along: str) -> pd.DataFrame:
    drawn = paper.paper_values("figure5_6")
    drawn = drawn[drawn["parameter"].str.lower() == along].rename(columns={"setting": along})
    drawn["panel"] = drawn["figure"].str[-1].map(_SWEEP_PANELS)
    points = drawn.pivot_table("value", ["algorithm", along], "panel", sort=False).reset_index()
    return points.assign(backend="sc2", maps=len(paper.MAPS), ci_low=np.nan, ci_high=np.nan)


def redrawn() -> dict[str, Figure]:
    return {
        "figure3": figure3.draw(_curves("figure3")),
        "figure4": figure4.draw(_curves("figure4")),
        "figure5": sweep_figure.draw(_sweep("phi"), "phi"),
        "figure6": sweep_figure.draw(_sweep("k"), "k"),
    }


def _sources(cells: pd.DataFrame) -> pd.Series:
    """What stands under "paper": a row's numbers must not be read without their backend and budget."""
    backends = cells["backend"].map(BACKEND_LABELS).where(cells["env"] != DEC_TIGER, "these runs")
    budgets = cells["steps"].map(", {:,} steps".format).where(cells["steps"] != scope.paper_steps(cells), "")
    return backends.astype(str) + budgets.astype(str)


def _finals(scores: Scores, experiment: str, printed: pd.DataFrame) -> Table:
    ours = scores.cells_of(experiment)
    ours = ours.assign(row=ours["env"], source=_sources(ours))[ours["main"]]
    if experiment == DEC_TIGER:
        return _beside("Final return", ours.assign(row="Dec-Tiger"), printed.assign(row="Dec-Tiger"))
    if experiment == MESSY_SMAC:
        ours = ours[(ours["phi"] == paper.PHI) & (ours["k"] == paper.K)]
    return _beside("Final win rate", ours, printed.assign(row=printed["env"]))


def _curve_ends(name: str) -> pd.DataFrame:
    ends = _curves(name).drop_duplicates(["env", "algorithm"], keep="last")
    return ends.assign(half_width=(ends["ci_high"] - ends["ci_low"]) / 2)


def _sweep_tables(scores: Scores, along: str) -> list[Table]:
    ours = sweep_figure.points_along(scores, along)
    # An average or a count over other maps has no counterpart in the paper.
    finished = scores.divisors.dropna().groupby("backend")
    alike = [backend for backend, rows in finished if set(rows["env"]) == set(paper.MAPS)]
    ours = ours[ours["backend"].isin(alike) & (ours[HELD[along]] == PAPER_SETTING[HELD[along]])]
    cells = scores.cells_of(ROBUSTNESS)
    sources = _sources(cells)[cells["main"]].groupby(cells["backend"]).agg(scope.listed)
    both = [
        rows.assign(row=[f"{SYMBOLS[along]} = {value:g}" for value in rows[along]], half_width=np.nan)
        for rows in (ours.assign(source=ours["backend"].map(sources)), _sweep(along))
    ]
    headings = {"mean": "Normalised win rate", "maps_best": "Maps best"}
    return [
        _beside(heading, *(rows.assign(mean=rows[name]) for rows in both))
        for name, heading in headings.items()
    ]


def _table2() -> Table:
    ours = table2.values()
    printed = ours[["action_1", "action_2"]].merge(paper.paper_values("table2"))[ours.columns]
    shown, gaps = table2.table(ours), (ours.iloc[:, 2:] - printed.iloc[:, 2:]).abs().max(axis=1)
    rows = [
        [*own[:2], *map("{} ({})".format, own[2:], theirs[2:]), f"{gap:g}"]
        for own, theirs, gap in zip(shown.rows, table2.table(printed).rows, gaps, strict=True)
    ]
    header = [*shown.header[:2], *(f"{name} (paper)" for name in shown.header[2:]), "Largest difference"]
    return replace(shown, header=header, rows=rows)


def differences(scores: Scores) -> dict[str, list[Table]]:
    """For each table and figure that has numbers in the paper."""
    return {
        "table1": [_finals(scores, SMAC, paper.paper_values("table1").rename(columns=_OUR_NAMES))],
        "table2": [_table2()],
        "figure3": [_finals(scores, DEC_TIGER, _curve_ends("figure3"))],
        "figure4": [_finals(scores, MESSY_SMAC, _curve_ends("figure4"))],
        "figure5": _sweep_tables(scores, "phi"),
        "figure6": _sweep_tables(scores, "k"),
    }
