"""`index.html`, one page that can be read without any other file, and the data files that go with it."""

import base64
from pathlib import Path
from typing import Any

import jinja2

from ...analysis.collection import Collection
from ...analysis.experiments import MESSY_SMAC, SMAC
from ...analysis.intervals import ENOUGH_SEEDS
from ...analysis.paper import paper_notes
from ...analysis.scores import Scores
from ...experiment.run_folder import code_version
from ...experiment.settings import DEC_TIGER
from .. import sweep_figure, table1
from ..report_folder import SCORE_TABLES, item_files, paper_files
from ..tables import write_csv
from . import beside_paper, diagnostics, paper_charts, provenance, verdict_summary

_TITLES = {
    "figure3": "Figure 3: Dec-Tiger",
    "table1": "Table 1: SMAC",
    "figure4": "Figure 4: MessySMAC",
    "figure5": "Figure 5: noisy observations",
    "figure6": "Figure 6: random starts",
    "table2": "Table 2: Dec-Tiger's values",
    "figure1": "Figure 1: the architecture",
    "figure2": "Figure 2: first observations",
}
_PICTURES = ("figure1", "figure2")
_LINKED = {".pdf": "PDF", ".csv": "CSV", ".tex": "LaTeX"}


def _links(files: list[str]) -> dict[str, str]:
    return {_LINKED[Path(file).suffix]: file for file in files if Path(file).suffix in _LINKED}


def _items(scores: Scores, report: Path) -> dict[str, dict[str, Any]]:
    """Each table and figure, with the paper's. Writes the files that hold the paper's values."""
    has_data = {
        "table1": scores.cells_of(SMAC)["n"].any(),
        "figure3": scores.cells_of(DEC_TIGER)["n"].any(),
        "figure4": scores.cells_of(MESSY_SMAC)["n"].any(),
        "figure5": len(sweep_figure.points_along(scores, "phi")),
        "figure6": len(sweep_figure.points_along(scores, "k")),
    }
    charts = {
        "figure3": paper_charts.dec_tiger(scores),
        "figure4": paper_charts.messy_smac(scores),
        "figure5": paper_charts.sweep(scores, "phi"),
        "figure6": paper_charts.sweep(scores, "k"),
    }
    differences, items = beside_paper.differences(scores), {}
    for name, title in _TITLES.items():
        caption = (report / f"{name}.txt").read_text(encoding="utf-8")
        if name in differences:
            beside_paper.write_files(name, differences[name], caption, report)
        shown = has_data.get(name, True)
        items[name] = {
            "name": name,
            "title": title,
            "caption": caption,
            "shown": shown,
            "image": base64.b64encode((report / f"{name}.png").read_bytes()).decode()
            if name in _PICTURES
            else "",
            "charts": charts.get(name),
            "table": table1.table(scores.cells_of(SMAC)) if shown and name == "table1" else None,
            "differences": differences.get(name, []),
            "links": _links(item_files(name)),
            "paper_links": _links(paper_files(name)),
        }
    return items


def write_index(collection: Collection, scores: Scores, report: Path) -> None:
    """Needs the tables and figures in `report`."""
    for name in SCORE_TABLES:
        write_csv(getattr(scores, name), report / f"{name}.csv")
    write_csv(collection.runs, report / "runs.csv")
    verdict_summary.write_claim_configs(report)
    claims = verdict_summary.claim_rows(scores, collection.runs.query("not current")["cell"])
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
        results=verdict_summary.findings(scores, trained),
        limits=verdict_summary.limits(collection, scores),
        trained=trained,
        exact=exact,
        tally=verdict_summary.tally(trained),
        titles=_TITLES,
        items=_items(scores, report),
        beside_note=beside_paper.NOTE,
        policies=diagnostics.policies(scores),
        authors_code=diagnostics.authors_code(),
        aggregates=list(diagnostics.aggregates(scores)),
        each_seed=list(diagnostics.each_seed(collection, scores)),
        provenance=provenance,
        findings=paper_notes("findings"),
        enough_seeds=ENOUGH_SEEDS,
        version=code_version(),
    )
    (report / "index.html").write_text(html, encoding="utf-8")
