"""The files of a report's folder, and when a new report may replace them."""

from pathlib import Path

from ..envs.errors import UserError
from ..experiment.outputs import check_replaceable

ITEMS_FROM_RUNS = ("table1", "figure3", "figure4", "figure5", "figure6")
"""Modules of this package with `write(scores, out)`."""
ITEMS_FROM_MODELS = ("table2", "figure1", "figure2")
"""Modules of this package with `write(out)`. They need no run."""
ITEMS = ITEMS_FROM_RUNS + ITEMS_FROM_MODELS
SCORE_TABLES = ("claims", "comparisons", "claim_seeds", "claim_looks", "paper_numbers", "cells", "aggregates")
CLAIM_CONFIGS = "claim_configs"
MARKER = ".aerial-report"
_PAGE_SIGNATURE = rb".*<title>Does the AERIAL paper hold"


def paper_files(name: str) -> list[str]:
    """The files with the paper's values for a table or figure."""
    return [] if name in ("figure1", "figure2") else [f"{name}_paper.csv", f"{name}_paper.tex"]


PAGE_FILES = (
    "index.html",
    *(f"{name}.csv" for name in (*SCORE_TABLES, "runs")),
    *(file for name in ITEMS for file in paper_files(name)),
)


def item_files(name: str) -> list[str]:
    """The files that a table or figure always writes."""
    if name.startswith("table"):
        return [f"{name}.{kind}" for kind in ("csv", "md", "tex", "txt")]
    data = [] if name == "figure1" else ["csv"]
    return [f"{name}.{kind}" for kind in ("pdf", "png", "txt", *data)]


def report_files() -> list[str]:
    return [*PAGE_FILES, *(file for name in ITEMS for file in item_files(name))]


def mark_report(report_dir: Path) -> None:
    report_dir.mkdir(parents=True, exist_ok=True)
    (report_dir / MARKER).write_text("`aerial report` may replace the report's files in this folder.\n")


def check_destination(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is not a folder")
    taken = [name for name in (*report_files(), CLAIM_CONFIGS) if (out / name).exists()]
    if taken and not (out / MARKER).exists():
        raise UserError(
            f"the report would replace {', '.join(taken)} in {out}, which is not marked as aerial's own: "
            "move them, or choose another folder"
        )
    check_replaceable(out / "index.html", _PAGE_SIGNATURE, "a page")
