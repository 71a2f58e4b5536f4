"""How far a run has come, read from its folder while it may still be training."""

import csv
import fcntl
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from aerial.envs.errors import UserError
from aerial.experiment.run_folder import EVALUATIONS, LOCK, LOG, RECORD, read_record

State = Literal["done", "running", "interrupted", "failed", "missing"]
ERROR_PREFIX = "error: "
_SLURM = "Slurm "


@dataclass(frozen=True)
class RunStatus:
    state: State
    cause: str | None = None


def _is_locked(folder: Path) -> bool:
    # Read-only, so that looking at someone else's runs needs no permission and changes nothing.
    try:
        with (folder / LOCK).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def logged_error(log: Path) -> str | None:
    """The line with which a job's log says that it failed."""
    try:
        text = log.read_text(errors="replace").strip()
    except FileNotFoundError:
        return None
    last = text.rpartition("\n")[2]
    crashed = "Traceback (most recent call last)" in text and last != KeyboardInterrupt.__name__
    failed = last.startswith(ERROR_PREFIX) or crashed
    return last.removeprefix(ERROR_PREFIX) if failed else None


def record_slurms_words(log: Path, words: str) -> None:
    """A job that Slurm refuses or ends cannot say so itself."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("a") as file:
        file.write(f"\n{ERROR_PREFIX}{_SLURM}{words}\n")


def forget_slurms_words(log: Path) -> None:
    if (logged_error(log) or "").startswith(_SLURM):
        log.unlink(missing_ok=True)


def run_status(folder: Path) -> RunStatus:
    try:
        record = read_record(folder) if (folder / RECORD).exists() else None
    except UserError as error:
        return RunStatus("failed", str(error))
    if record and record.state == "finished":
        return RunStatus("done")
    if _is_locked(folder):
        return RunStatus("running")
    # Only the log tells of a failure that came before training, or that left no room to record it.
    cause = logged_error(folder / LOG)
    if record and record.state == "failed" and not (cause or "").startswith(_SLURM):
        cause = record.error or cause or "no cause was recorded"
    if cause:
        return RunStatus("failed", cause)
    return RunStatus("interrupted" if record else "missing")


def steps_and_seconds(folder: Path) -> tuple[int, float]:
    """Steps trained and seconds taken at the latest evaluation; zeros if there is none to read."""
    try:
        # The last piece is empty, or a row that is still being written.
        header, *_, last = (folder / EVALUATIONS).read_text().split("\n")[:-1]
        (row,) = csv.DictReader([header, last])
        return int(row["env_steps"]), float(row["seconds"])
    except FileNotFoundError, ValueError, KeyError, TypeError:
        return 0, 0.0
