"""Digests of what a report is made from. A file's time stamp says nothing: copying can set any."""

import hashlib
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..experiment.run_folder import EVALUATIONS, RECORD, find_runs

_SOURCE = Path(__file__).parents[1]
_REPORTING = ("analysis", "envs", "experiment", "paper_figures")


def _digest(files: Iterable[Path], root: Path) -> str:
    digest = hashlib.sha256()
    for file in files:
        with suppress(FileNotFoundError):  # A run that has only begun has no log yet.
            content = file.read_bytes()
            digest.update(ascii((str(file.relative_to(root)), len(content))).encode() + content)
    return digest.hexdigest()


def code_digest() -> str:
    """The code and data that score and draw: claims, the paper's values and templates too."""
    files = (file for package in _REPORTING for file in (_SOURCE / package).rglob("[!.]*"))
    return _digest(sorted(file for file in files if file.is_file() and file.suffix != ".pyc"), _SOURCE)


def runs_digest(runs_dir: Path) -> str:
    """Unplanned runs count too, as the report says how many it leaves out."""
    return _digest((run / name for run in find_runs(runs_dir) for name in (RECORD, EVALUATIONS)), runs_dir)


if __name__ == "__main__":
    print(runs_digest(Path(sys.argv[1])))
