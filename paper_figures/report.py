"""The whole report in one call."""

from importlib import import_module
from pathlib import Path

from ..analysis.collection import Collection, collect_runs
from ..analysis.scores import score_runs
from .model_items import write_model_items
from .page import write_index
from .report_folder import ITEMS_FROM_RUNS, check_destination, mark_report


def write_report(
    runs_dir: str | Path, out: str | Path, config: str | Path | None = None, partial: bool = False
) -> Collection:
    """Writes every table and figure and `index.html` to `out`, and returns the runs behind them.

    The other arguments are those of `collect_runs`.
    """
    check_destination(Path(out))
    collection = collect_runs(runs_dir, config, partial)
    scores = score_runs(collection)
    mark_report(Path(out))
    for name in ITEMS_FROM_RUNS:
        import_module(f"{__package__}.{name}").write(scores, Path(out))
    write_model_items(Path(out))
    write_index(collection, scores, Path(out))
    return collection
