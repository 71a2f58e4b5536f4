"""The report's stages as separate jobs, which hand over through files in a work folder.

Each stage imports only what it needs, so a Snakefile can read the names here at no cost.
"""

from importlib import import_module
from pathlib import Path

from .report_folder import ITEMS_FROM_MODELS, mark_report

COLLECTION = "collection.npz"
SCORES = "scores.npz"


def collect(runs_dir: str | Path, config: str | Path | None, work_dir: str | Path) -> None:
    from ..analysis.collection import collect_runs
    from ..analysis.store import save

    save(collect_runs(runs_dir, config), Path(work_dir) / COLLECTION)


def score(work_dir: str | Path) -> None:
    from ..analysis.collection import Collection
    from ..analysis.scores import score_runs
    from ..analysis.store import load, save

    save(score_runs(load(Collection, Path(work_dir) / COLLECTION)), Path(work_dir) / SCORES)


def write_item(name: str, work_dir: str | Path, report_dir: str | Path) -> None:
    mark_report(Path(report_dir))
    module = import_module(f"{__package__}.{name}")
    if name in ITEMS_FROM_MODELS:
        module.write(Path(report_dir))
        return
    from ..analysis.scores import Scores
    from ..analysis.store import load

    module.write(load(Scores, Path(work_dir) / SCORES), Path(report_dir))


def write_page(work_dir: str | Path, report_dir: str | Path) -> None:
    """Needs every table and figure in `report_dir`."""
    from ..analysis.collection import Collection
    from ..analysis.scores import Scores
    from ..analysis.store import load
    from .page import write_index

    work = Path(work_dir)
    write_index(load(Collection, work / COLLECTION), load(Scores, work / SCORES), Path(report_dir))
