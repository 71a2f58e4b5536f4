"""The run folder's format: the only link between training and analysis."""

import functools
import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import BinaryIO, Literal

from pydantic import BaseModel, ValidationError

from aerial.envs.catalogue import UNRECORDED
from aerial.envs.errors import UserError
from aerial.experiment.settings import UNSETTLED, RunSettings, unsettled_values

FORMAT_VERSION = 2
OWN_ORIGIN = "aerial-suite"

RECORD = "run.json"
EVALUATIONS = "evaluations.csv"
TRAINING_METRICS = "training.csv"
POLICY = "policy.npz"
CHECKPOINT = "checkpoint.npz"
LOCK = "run.lock"
LOG = "train.log"

EVALUATION_COLUMNS = (
    "step", "env_steps", "train_episodes", "updates", "seconds", "episodes", "win_rate", "return", "length"
)  # fmt: skip
TRAINING_COLUMNS = (
    "step", "env_steps", "loss", "gradient_norm", "epsilon", "return", "length", "steps_per_second"
)  # fmt: skip


class RunRecord(BaseModel):
    """The contents of `run.json`."""

    format_version: int = FORMAT_VERSION
    settings: RunSettings
    state: Literal["running", "stopped", "finished", "failed"]
    error: str | None = None
    origin: str = OWN_ORIGIN
    """The code that trained the run; another name for an imported one."""
    backend_version: str
    """The simulator's version, the game's build, or Dec-Tiger's version; then `+` and hashes if edited."""
    learner_version: int
    training_edit: str = ""
    """A hash of what differs from the release in the code that trains every algorithm."""
    algorithm_edit: str = ""
    """The same for the code of this algorithm, all of which differs if it is a user's own."""
    edits: dict[str, str] = {}
    """The hash of each function, class, constant or map that the run reads and that is not as released."""
    code_version: str
    machine: dict[str, str] = {}
    """Device, processor and library versions. Recorded, but no part of the run's identity."""
    rounding: int = 0
    """The `ROUNDING_VERSION` that trained all of the run, or 0 if no one did."""
    machine_bound: dict[str, list[str]] = {}
    """Each processor type or GPU on whose own rounding the run depends, and why."""
    fingerprints: dict[str, str] = {}
    """A hash of the numbers in each log and in the policy, once the run has finished."""
    restarts: int = 0
    """Episodes replayed because the game dropped out."""
    foreign_settings: dict[str, str] = {}
    """An imported run's departures from the paper that have no setting here, under their own names."""
    ignored_settings: dict[str, str] = {}
    """An imported run's keys that `--ignore-key` set aside."""


def _upgraded(record: RunRecord) -> RunRecord:
    settings = record.settings
    # Format 1 took every imported battle for the game's, whether or not its log said so.
    if record.format_version == 1 and (settings.backend, record.backend_version) == ("sc2", UNRECORDED):
        settings = settings.model_copy(update={"backend": UNRECORDED})
    return record.model_copy(update={"format_version": FORMAT_VERSION, "settings": settings})


def read_record(folder: Path) -> RunRecord:
    """Names are not looked up in the registry, so the runs of any algorithm or origin open."""
    path = Path(folder) / RECORD
    try:
        fields = json.loads(path.read_bytes())
    except FileNotFoundError, NotADirectoryError:
        cause = f"it has no {RECORD}" if path.parent.exists() else "it does not exist"
        raise UserError(f"{folder} is not a run folder: {cause}") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is damaged: {error}") from None
    version = fields.get("format_version") if isinstance(fields, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise UserError(
            f"{path} has format {version}; this release reads up to {FORMAT_VERSION}: upgrade aerial-suite"
        )
    try:
        return _upgraded(RunRecord.model_validate(fields))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "its content"
        if first["type"] == "extra_forbidden":
            raise UserError(f"{path} has {place}, which this release lacks: upgrade aerial-suite") from None
        raise UserError(f"{path} is damaged: {place}: {first['msg']}") from None


def write_record(folder: Path, record: RunRecord) -> None:
    # Left out, so that editing or removing one algorithm's new setting leaves the others' runs as they are.
    unread = UNSETTLED - unsettled_values(record.settings).keys()
    with write_atomically(Path(folder) / RECORD) as file:
        file.write(record.model_dump_json(indent=2, exclude={"settings": unread}).encode() + b"\n")


def draft_of(path: Path) -> Path:
    """A fixed name, so that the next write reclaims the space that a killed one left."""
    return path.with_name(f".{path.name}.part")


@contextmanager
def write_atomically(path: Path) -> Iterator[BinaryIO]:
    """A file that replaces `path` whole or not at all. One writer at a time: hold the folder's lock."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_of(path)
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        error.filename = error.filename or str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def find_runs(root: Path, markers: tuple[str, ...] = (RECORD,)) -> list[Path]:
    """Every folder at or below `root` that holds one of `markers`, sorted, and once however it is linked."""
    if not Path(root).is_dir():
        raise UserError(f"{root} is not a folder")
    found, seen = [], set()
    for folder, children, files in os.walk(root, followlinks=True):
        status = os.stat(folder)  # noqa: PTH116
        if (status.st_dev, status.st_ino) in seen:
            children.clear()
            continue
        seen.add((status.st_dev, status.st_ino))
        if any(marker in files for marker in markers):
            found.append(Path(folder))
        children[:] = sorted(child for child in children if not child.startswith("."))
    return found


@functools.cache
def code_version() -> str:
    """The release, and the commit when the code runs from a checkout."""
    release = metadata.version("aerial-suite")
    checkout = Path(__file__).resolve().parents[1]
    if not (checkout / ".git").exists():
        return release
    describe = ["git", "-C", str(checkout), "describe", "--always", "--dirty", "--exclude=*"]
    try:
        return f"{release}+{subprocess.check_output(describe, text=True, stderr=subprocess.DEVNULL).strip()}"
    except OSError, subprocess.CalledProcessError:  # Compute nodes often lack git.
        return release
