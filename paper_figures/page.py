"""`index.html`, one page that needs no other file, and the data files that go with it."""

import base64
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from aerial.analysis import scope
from aerial.analysis.aggregates import PANEL
from aerial.analysis.cells import POLICIES
from aerial.analysis.collection import Collection
from aerial.analysis.contrasts import ALPHA
from aerial.analysis.experiments import MESSY_SMAC, SMAC, TITLES
from aerial.analysis.intervals import ENOUGH_SEEDS
from aerial.analysis.paper import paper_notes
from aerial.analysis.scores import Scores
from aerial.envs.catalogue import BACKEND_LABELS
from aerial.experiment.run_folder import code_version
from aerial.experiment.settings import DEC_TIGER
from aerial.paper_figures import (
    beside_paper,
    captions,
    diagnostics,
    drawing,
    provenance,
    sweep_figure,
    table1,
    verdict_summary,
)
from aerial.paper_figures.tables import Table, number, write_csv

_SCREEN_DPI = 200
_MAX_AGGREGATE_FIGURES = 8


def _embedded(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()


def _drawn(figure: Figure) -> str:
    figure.savefig(png := io.BytesIO(), format="png", dpi=_SCREEN_DPI)
    return _embedded(png.getvalue())


def _items(scores: Scores, report: Path) -> dict[str, dict[str, Any]]:
    """Each table and figure, with the paper's."""
    has_data = dict.fromkeys(["table2", "figure1", "figure2"], True) | {
        "table1": scores.cells_of(SMAC)["n"].any(),
        "figure3": scores.cells_of(DEC_TIGER)["n"].any(),
        "figure4": scores.cells_of(MESSY_SMAC)["n"].any(),
        "figure5": len(sweep_figure.points_along(scores, "phi")),
        "figure6": len(sweep_figure.points_along(scores, "k")),
    }
    redrawn, differences = beside_paper.redrawn(), beside_paper.differences(scores)
    items = {}
    for name, shown in has_data.items():
        items[name] = {
            "name": name,
            "caption": (report / f"{name}.txt").read_text(encoding="utf-8"),
            "shown": shown,
            "image": _embedded((report / f"{name}.png").read_bytes())
            if shown and name.startswith("figure")
            else "",
            "table": table1.table(scores.cells_of(SMAC)) if shown and name == "table1" else None,
            "paper_image": _drawn(redrawn[name]) if name in redrawn else "",
            "differences": differences.get(name, []),
        }
    return items


def _policies(scores: Scores) -> Table:
    seeds = scores.seeds[scores.seeds["policy"] != ""]
    rows = []
    for cell in captions.labelled(scores.cells_of(DEC_TIGER)).to_dict("records"):
        if len(own := seeds[seeds["cell"] == cell["cell"]]):
            counts = [str((own["policy"] == policy).sum()) for policy in POLICIES]
            mean = table1.plus_minus(cell["mean"], cell["half_width"])
            rows.append([cell["label"], *counts, mean, number(own["score"].max())])
    returns = ["Mean return", "Best seed's return"]
    return Table(["Seeds whose final policy", *POLICIES[:-1], "does otherwise", *returns], rows)


def _aggregates(scores: Scores) -> Iterator[dict[str, str]]:
    for _, rows in list(scores.aggregates.groupby(PANEL, sort=False))[:_MAX_AGGREGATE_FIGURES]:
        first = rows.iloc[0]
        setting = f" at φ = {first['phi']:g}, K = {first['k']}" if first["experiment"] == MESSY_SMAC else ""
        fewest = rows["n"].min()
        seeds = f"at least {fewest} seeds on each" if fewest > 1 else "some with one seed and so no interval"
        rough = " With so few the intervals are a rough guide." if 1 < fewest < ENOUGH_SEEDS else ""
        cells = scores.cells.merge(rows[PANEL].drop_duplicates())
        figure = diagnostics.draw_aggregates(rows)
        drawing.add_stamp(figure, captions.stamp(cells[cells["main"]]))
        yield {
            "title": f"{TITLES[first['experiment']]}{setting}, {BACKEND_LABELS[first['backend']]}",
            "caption": f"{scope.counted(rows['maps'], 'map')}, {seeds}.{rough}",
            "image": _drawn(figure),
        }


def _seed_figures(collection: Collection, scores: Scores) -> Iterator[dict[str, str]]:
    for experiment in (DEC_TIGER, SMAC, MESSY_SMAC):
        seeds, cells = scores.seeds, scores.cells_of(experiment)
        seeds = seeds[(seeds["experiment"] == experiment) & seeds["state"].isin(diagnostics.DRAWN_STATES)]
        cells = cells[cells["cell"].isin(seeds["cell"])]
        if len(cells):
            cut = len(cells) > diagnostics.MAX_SEED_PANELS
            notes = [
                f"The first {diagnostics.MAX_SEED_PANELS} of {len(cells):,} cells."
            ] * cut + captions.variant_notes(cells)
            yield {
                "title": TITLES[experiment],
                "caption": " ".join(notes),
                "image": _drawn(diagnostics.draw_seeds(collection, seeds, cells)),
            }


def _write_data(collection: Collection, scores: Scores, report: Path) -> None:
    files: dict[str, pd.DataFrame] = {
        "claims": scores.claims,
        "comparisons": scores.comparisons,
        "cells": scores.cells,
        "aggregates": scores.aggregates,
        "runs": collection.runs,
    }
    for name, data in files.items():
        write_csv(data, report / f"{name}.csv")


def write_index(collection: Collection, scores: Scores, report: Path) -> None:
    """Embeds the tables and figures that `report` already holds."""
    _write_data(collection, scores, report)
    claims = verdict_summary.claim_rows(scores)
    trained, exact = ([claim for claim in claims if claim["exact"] == kind] for kind in (False, True))
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    html = templates.get_template("index.html").render(
        collection=collection,
        answer=verdict_summary.answer(scores, trained),
        limits=verdict_summary.limits(collection, scores),
        trained=trained,
        exact=exact,
        tally=verdict_summary.tally,
        items=_items(scores, report),
        policies=_policies(scores),
        aggregates=list(_aggregates(scores)),
        seed_figures=list(_seed_figures(collection, scores)),
        provenance=provenance,
        findings=paper_notes("findings"),
        enough_seeds=ENOUGH_SEEDS,
        alpha=ALPHA,
        version=code_version(),
    )
    (report / "index.html").write_text(html, encoding="utf-8")
