"""What the page shows beyond the paper: scores across maps, Dec-Tiger's policies, and each seed's curve."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ...analysis import paper, scope
from ...analysis.aggregates import PANEL
from ...analysis.cells import POLICIES, algorithm_label
from ...analysis.collection import Collection
from ...analysis.curves import seed_curves
from ...analysis.experiments import MESSY_SMAC, SMAC, TITLES
from ...analysis.intervals import t_half_width
from ...analysis.scores import Scores
from ...analysis.selection import FINISHED
from ...envs.catalogue import BACKEND_LABELS
from ...experiment.settings import DEC_TIGER
from .. import captions
from ..score_text import interval_text, score_text
from ..style import algorithm_style
from ..tables import Table, number
from .chart import Chart, Panels, axis, legend

_MAX_SEED_PANELS = 96
_MAX_GROUPS = 12
_DRAWN_STATES = (FINISHED, "running", "stopped")
_COMPARED_AT_STEP = 30_000


def policies(scores: Scores) -> Table:
    seeds = scores.seeds[scores.seeds["policy"] != ""]
    rows = []
    for cell in captions.labelled(scores.cells_of(DEC_TIGER)).to_dict("records"):
        if len(own := seeds[seeds["cell"] == cell["cell"]]):
            counts = [str((own["policy"] == policy).sum()) for policy in POLICIES]
            rows.append([cell["label"], *counts, score_text(cell), number(own["score"].max())])
    returns = ["Mean return", "Best seed's return"]
    return Table(["Seeds whose final policy", *POLICIES[:-1], "does otherwise", *returns], rows)


def authors_code() -> dict[str, str]:
    """AERIAL's return on Dec-Tiger in the authors' code, in this suite and in the paper, at one step."""
    found = {"step": f"{_COMPARED_AT_STEP:,}"}
    measured = paper.paper_values("dec_tiger_seeds")
    for code, returns in measured.groupby("code")[f"return_at_{_COMPARED_AT_STEP}"]:
        mean, half_width = returns.mean(), float(t_half_width(returns.std(), len(returns)))
        text = interval_text(mean, mean - half_width, mean + half_width, 1)
        found["theirs" if code == "authors" else "ours"] = f"{text} over {len(returns)} seeds"
    drawn = paper.curves("figure3").set_index(["algorithm", "step"])[paper.COLUMNS].to_dict("index")
    mean, low, high = drawn["aerial", _COMPARED_AT_STEP].values()
    return found | {"paper": interval_text(mean, low, high, 1)}


def _estimate(row: dict[Any, Any]) -> str:
    return interval_text(row["mean"], row["ci_low"], row["ci_high"])


def _aggregate_table(rows: pd.DataFrame) -> Table:
    means, improvements = (
        rows[rows["statistic"] == name].to_dict("records") for name in ("iqm", "improvement")
    )
    maps = means[0]["map_names"]
    chances = {
        row["rival"]: _estimate(row) + ("" if row["map_names"] == maps else f" on {row['map_names']}")
        for row in improvements
    }
    table = [
        [row["label"], f"{row['n']}", _estimate(row), chances.get(row["algorithm"], "–")] for row in means
    ]
    header = ["Algorithm", "Seeds", "Interquartile mean"]
    if not improvements:
        return Table(header, [row[:-1] for row in table])
    return Table([*header, f"Chance that {algorithm_label(improvements[0]['algorithm'])} is better"], table)


def aggregates(scores: Scores) -> Iterator[dict[str, Any]]:
    """For each set of algorithms that ran on the same maps: a table, and their performance profiles."""
    for _, rows in list(captions.labelled(scores.aggregates).groupby([*PANEL, "group"], sort=False))[
        :_MAX_GROUPS
    ]:
        first, profiles = rows.iloc[0], rows[rows["statistic"] == "profile"]
        setting = f" at φ = {first['phi']:g}, K = {first['k']}" if first["experiment"] == MESSY_SMAC else ""
        chart = Chart(
            "Performance profile", axis("Final win rate τ", 0, 1), axis("Share of runs above τ", 0, 1)
        )
        keys = legend(profiles)
        for key in keys:
            own = profiles[profiles["label"] == key.label]
            chart.band(own["threshold"], own["ci_low"], own["ci_high"], key.colour)
            chart.line(own["threshold"], own["mean"], key.colour, key.dashes)
        cells = scores.cells.merge(rows[[*PANEL, "algorithm"]][rows["statistic"] == "iqm"])
        yield {
            "title": f"{TITLES[first['experiment']]}{setting}, {BACKEND_LABELS[first['backend']]}",
            "caption": " ".join(
                [
                    f"On {first['map_names']}.",
                    captions.protocol(cells[cells["representative"]].assign(variant="")),
                    *captions.variant_notes(scores.aggregates),
                ]
            ),
            "table": _aggregate_table(rows),
            "panels": Panels(keys, [chart]),
        }


def _seed_chart(collection: Collection, runs: pd.DataFrame, cell: pd.Series, cells: pd.DataFrame) -> Chart:
    curves = seed_curves(collection, runs["run"].tolist(), cell["env"])
    if cell["env"] == DEC_TIGER:
        returns = [score for curve in curves for score in curve[:, 1]]
        title, y = cell["label"], axis("Return", min([-50, *returns]), max([10, *returns]))
    else:
        title = f"{cell['label']}, {captions.place(cell, cells)}"
        y = axis("Win rate", 0, 1)
    chart = Chart(title, axis("Training steps", 0, cell["steps"], whole=True), y, height=340)
    for curve, state in zip(curves, runs["state"], strict=True):
        colour = algorithm_style(cell["algorithm"])["color"]
        chart.line(curve[:, 0], curve[:, 1], colour, "" if state == FINISHED else "4 6", kind="seed")
    return chart


def each_seed(collection: Collection, scores: Scores) -> Iterator[dict[str, Any]]:
    """A chart for each cell. Unfinished runs are dotted."""
    for experiment in (DEC_TIGER, SMAC, MESSY_SMAC):
        seeds, cells = scores.seeds, scores.cells_of(experiment)
        seeds = seeds[(seeds["experiment"] == experiment) & seeds["state"].isin(_DRAWN_STATES)]
        cells = captions.labelled(cells[cells["cell"].isin(seeds["cell"])])
        if len(cells):
            notes = [f"Backend: {scope.sources(cells)}.", *captions.variant_notes(cells)]
            if len(cells) > _MAX_SEED_PANELS:
                notes.append(f"The first {_MAX_SEED_PANELS} of {len(cells):,} cells.")
            charts = [
                _seed_chart(collection, seeds[seeds["cell"] == cell["cell"]], cell, cells)
                for _, cell in cells[:_MAX_SEED_PANELS].iterrows()
            ]
            yield {"title": TITLES[experiment], "caption": " ".join(notes), "panels": Panels([], charts)}
