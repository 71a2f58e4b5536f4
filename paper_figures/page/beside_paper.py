"""Our numbers beside the paper's."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ...analysis import paper, scope
from ...analysis.cells import algorithm_label
from ...analysis.experiments import MESSY_SMAC, ROBUSTNESS, SMAC, SYMBOLS
from ...analysis.scores import Scores
from ...envs.catalogue import BACKEND_LABELS
from ...experiment.settings import DEC_TIGER
from .. import captions, sweep_figure, table2
from ..score_text import plus_minus, score_text, shown_difference
from ..tables import Table, latex, number, write_csv

_FINALS = {"table1": SMAC, "figure3": DEC_TIGER, "figure4": MESSY_SMAC}
_SWEEPS = {"figure5": "phi", "figure6": "k"}
NOTE = (
    "A difference is these runs minus the paper, as both are shown. A score of the paper is ruled out if "
    "its 95% interval does not meet the one that a verdict would use."
)


def _beside(heading: str, ours: pd.DataFrame, printed: pd.DataFrame) -> Table:
    """Both have `row`, `algorithm`, `mean` and `text`; ours also has `source` and `ruled_out`."""
    # Those that ran come first, where a narrow screen shows them.
    ran, rows = set(ours["algorithm"]), []
    algorithms = sorted(printed["algorithm"].unique(), key=lambda name: name not in ran)

    def entries(texts: dict[str, str]) -> list[str]:
        return [texts.get(name, "–") for name in algorithms]

    own: dict[str, dict[str, dict[str, Any]]] = {}
    for cell in ours[ours["algorithm"].isin(algorithms)].to_dict("records"):
        own.setdefault(cell["row"], {}).setdefault(cell["source"], {})[cell["algorithm"]] = cell
    for name, part in printed.groupby("row", sort=False):
        theirs = {cell["algorithm"]: cell for cell in part.to_dict("records")}
        rows.append([str(name), "paper", *entries({key: cell["text"] for key, cell in theirs.items()})])
        for source, cells in sorted(own.get(str(name), {}).items()):
            gaps = {
                key: shown_difference(cell["mean"], theirs[key]["mean"]) + " (ruled out)" * cell["ruled_out"]
                for key, cell in cells.items()
            }
            rows.append(["", source, *entries({key: cell["text"] for key, cell in cells.items()})])
            rows.append(["", "difference", *entries(gaps)])
    return Table([heading, "", *map(algorithm_label, algorithms)], rows, text_columns=2)


def _sources(cells: pd.DataFrame) -> list[str]:
    """What stands under "paper": a row's numbers must not be read without their backend and budget."""
    tags = captions.variant_tags(cells)
    return [
        ("these runs" if cell.env == DEC_TIGER else BACKEND_LABELS[str(cell.backend)])
        + (f", {cell.steps:,} steps" if cell.steps != usual else "")
        + tags[str(cell.variant)]
        for cell, usual in zip(cells.itertuples(), scope.paper_steps(cells), strict=True)
    ]


def _papers_finals(experiment: str) -> pd.DataFrame:
    finals = paper.final_scores()
    tiger, plain = finals["env"] == DEC_TIGER, finals["k"] == 0
    return finals[{DEC_TIGER: tiger, SMAC: plain & ~tiger, MESSY_SMAC: ~plain}[experiment]]


def _finals(scores: Scores, experiment: str) -> Table:
    printed, ours = _papers_finals(experiment), scores.cells_of(experiment)
    half_widths = (printed["paper_ci_high"] - printed["paper_ci_low"]) / 2
    compatible = dict(zip(scores.paper_numbers["cell"], scores.paper_numbers["compatible"], strict=True))
    ours = ours.assign(source=_sources(ours))[ours["n"] > 0].merge(printed)
    ours = ours.assign(
        text=list(map(score_text, ours.to_dict("records"))),
        ruled_out=[not compatible.get(cell, True) for cell in ours["cell"]],
    )
    printed = printed.assign(
        mean=printed["paper_mean"],
        text=list(map(plus_minus, printed["paper_mean"], half_widths, strict=True)),
    )
    both = (rows.assign(row=rows["env"].replace(DEC_TIGER, "Dec-Tiger")) for rows in (ours, printed))
    return _beside("Final return" if experiment == DEC_TIGER else "Final win rate", *both)


def _sweep_tables(scores: Scores, along: str) -> Iterator[Table]:
    ours = sweep_figure.with_papers_values(scores, along).dropna(subset="paper_mean")
    cells = scores.cells_of(ROBUSTNESS)
    cells = cells.assign(variant="")[cells["representative"]]
    sources = (
        cells.assign(source=_sources(cells)).groupby(["backend", "algorithm"])["source"].agg(scope.listed)
    )
    tags = captions.variant_tags(sweep_figure.points_along(scores, along))
    ours["source"] = [
        sources[str(row.backend), str(row.algorithm)] + tags[str(row.variant)] for row in ours.itertuples()
    ]
    for name, heading in {"mean": "Normalised win rate", "maps_best": "Maps best"}.items():
        both = [
            rows.assign(
                row=[f"{SYMBOLS[along]} = {value:g}" for value in rows[along]],
                mean=rows[column],
                ruled_out=False,
                text=list(map(number, rows[column])),
            ).dropna(subset="mean")
            for rows, column in ((ours, name), (paper.sweep(along), f"paper_{name}"))
        ]
        yield _beside(heading, *both)


def _table2() -> Table:
    ours, printed = table2.values(), table2.printed()
    shown, gaps = table2.table(ours), (ours.iloc[:, 2:] - printed.iloc[:, 2:]).abs().max(axis=1)
    rows = [
        [*own[:2], *map("{} ({})".format, own[2:], theirs[2:], strict=True), f"{gap:g}"]
        for own, theirs, gap in zip(shown.rows, table2.table(printed).rows, gaps, strict=True)
    ]
    header = [*shown.header[:2], *(f"{name} (paper)" for name in shown.header[2:]), "Largest difference"]
    return replace(shown, header=header, rows=rows)


def differences(scores: Scores) -> dict[str, list[Table]]:
    """For each table and figure that has numbers in the paper."""
    return (
        {name: [_finals(scores, experiment)] for name, experiment in _FINALS.items()}
        | {name: list(_sweep_tables(scores, along)) for name, along in _SWEEPS.items()}
        | {"table2": [_table2()]}
    )


def write_files(name: str, tables: list[Table], caption: str, report: Path) -> None:
    """All the paper's values for an item as CSV, and the tables that set ours beside them as LaTeX."""
    if name in _SWEEPS:
        values = paper.sweep(_SWEEPS[name])
    elif name.startswith("figure"):
        values = paper.curves(name)
    else:
        values = _papers_finals(SMAC) if name == "table1" else table2.printed()
    write_csv(values.rename(columns={"env": "map"}), report / f"{name}_paper.csv")
    caption = f"Beside the values of Phan et al. (2023). {caption}"
    floats = [latex(table, caption, f"{name}-paper-{place}") for place, table in enumerate(tables, 1)]
    (report / f"{name}_paper.tex").write_text("".join(floats), encoding="utf-8")
