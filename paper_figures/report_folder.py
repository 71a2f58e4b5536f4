"""The files of a report's folder, and when a new report may replace them."""

from pathlib import Path

from aerial.envs.errors import UserError
from aerial.experiment.outputs import check_replaceable

ITEMS_FROM_RUNS = ("table1", "figure3", "figure4", "figure5", "figure6")
"""Modules of this package with `write(scores, out)`."""
ITEMS_FROM_MODELS = ("table2", "figure1", "figure2")
"""Modules of this package with `write(out)`. They need no run."""
ITEMS = ITEMS_FROM_RUNS + ITEMS_FROM_MODELS
PAGE_FILES = ("index.html", "claims.csv", "comparisons.csv", "cells.csv", "aggregates.csv", "runs.csv")
MARKER = ".aerial-report"
_PAGE_SIGNATURE = rb".*<title>Does the AERIAL paper hold"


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
    taken = [name for name in report_files() if (out / name).exists()]
    if taken and not (out / MARKER).exists():
        raise UserError(
            f"the report would replace {', '.join(taken)} in {out}, which is not marked as aerial's own: "
            "move them, or choose another folder"
        )
    check_replaceable(out / "index.html", _PAGE_SIGNATURE, "a page")
