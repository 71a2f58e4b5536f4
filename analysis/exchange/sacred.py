"""`aerial import`: Sacred folders of the PyMARL family become run folders."""

import csv
import hashlib
import io
import json
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from aerial.analysis.exchange.sacred_config import translate
from aerial.analysis.exchange.sacred_files import CONFIG, INFO, METRICS, RUN, read_object
from aerial.analysis.exchange.sacred_log import ending, evaluation_rows, read_log, read_run
from aerial.envs.catalogue import UNRECORDED
from aerial.envs.errors import UserError
from aerial.experiment.run_folder import (
    EVALUATION_COLUMNS,
    EVALUATIONS,
    RECORD,
    RunRecord,
    find_runs,
    read_record,
    write_atomically,
    write_record,
)
from aerial.experiment.settings import DEC_TIGER, departures

_LOCK = ".import.lock"


@dataclass(frozen=True)
class ImportOutcome:
    source: Path
    action: str
    """`imported`, `updated`, `already imported` or `skipped`."""
    detail: str
    """What the run is, or why it was skipped."""
    folder: Path | None = None

    def __str__(self) -> str:
        target = f" -> {self.folder}" if self.folder else ""
        return f"{self.action} {self.source}: {self.detail}{target}"


@dataclass(frozen=True)
class _Run:
    source: Path
    record: RunRecord
    evaluations: bytes


def import_sacred(source: Path, out: Path, game_version: str | None = None) -> list[ImportOutcome]:
    """Import every Sacred folder at or below `source`, and say what became of each.

    `game_version` is the StarCraft II version of the runs whose config does not state one.
    """
    if game_version is not None and not re.fullmatch(r"[0-9]+(\.[0-9]+){1,3}", game_version):
        raise UserError(f"the game's version is numbers with dots, as 4.10 or 4.6.2, not {game_version!r}")
    source, out = Path(source), Path(out)
    folders = [
        folder
        for folder in find_runs(source, markers=(CONFIG, RUN, INFO, METRICS))
        if not (folder / EVALUATIONS).exists()
    ]
    if not folders:
        raise UserError(f"no Sacred folder ({CONFIG} with {INFO} or {METRICS}) is at or below {source}")
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is not a folder")
    runs, outcomes = [], []
    for folder in folders:
        try:
            runs.append(_read(folder, game_version))
        except (UserError, OSError) as error:
            outcomes.append(ImportOutcome(folder, "skipped", str(error)))
    if runs:
        outcomes += _store_all(runs, out)
    return sorted(outcomes, key=lambda outcome: outcome.source)


def _read(folder: Path, game_version: str | None) -> _Run:
    config = translate(read_object(folder / CONFIG))
    env = config.settings.env
    log, run = read_log(folder, env), read_run(folder)
    rows = evaluation_rows(log, env)
    state, error = ending(log, run.get("status"), config.settings)
    stated_version = None if env == DEC_TIGER else config.game_version or game_version
    record = RunRecord(
        settings=config.settings,
        state=state,
        error=error,
        origin=config.origin,
        backend_version=stated_version or UNRECORDED,
        learner_version=0,
        code_version=_commit(run),
        foreign_settings=config.foreign_settings,
    )
    text = io.StringIO()
    writer = csv.DictWriter(text, EVALUATION_COLUMNS, lineterminator="\n")
    writer.writeheader()
    writer.writerows(row | {"episodes": config.test_episodes} for row in rows)
    return _Run(folder, record, text.getvalue().encode())


def _commit(run: dict[str, Any]) -> str:
    match run:
        case {"experiment": {"repositories": [{"commit": str(commit)}, *_]}} if commit.isalnum():
            return commit
    return UNRECORDED


def _identity(record: RunRecord) -> str:
    """What makes two folders the same run, the game's version aside."""
    parts = [record.origin, record.settings.model_dump(), record.foreign_settings]
    return json.dumps(parts, sort_keys=True)


def _store_all(runs: list[_Run], out: Path) -> list[ImportOutcome]:
    out.mkdir(parents=True, exist_ok=True)
    with FileLock(out / _LOCK):
        # Stored runs are known by their records, as users may have moved their folders.
        stored: dict[str, list[Path]] = defaultdict(list)
        for folder in find_runs(out):
            with suppress(UserError):
                stored[_identity(read_record(folder))].append(folder)
        # Of several tries with one seed, the one that got furthest is taken.
        runs = sorted(runs, key=lambda run: (run.record.state != "finished", -run.evaluations.count(b"\n")))
        return [_store(run, out, stored[_identity(run.record)]) for run in runs]


def _store(run: _Run, out: Path, same_seed: list[Path]) -> ImportOutcome:
    for folder in same_seed:
        record, logged = read_record(folder), _stored_evaluations(folder)
        same_log = run.evaluations.startswith(logged) or logged.startswith(run.evaluations)
        if same_log and len({record.backend_version, run.record.backend_version} - {UNRECORDED}) > 1:
            reason = (
                f"it is already imported with game version {record.backend_version}, not "
                f"{run.record.backend_version}. To change that, delete {folder} and import again"
            )
            return ImportOutcome(run.source, "skipped", reason)
        if run.evaluations.startswith(logged) and _adds_to(run, record, logged):
            version = (
                run.record.backend_version if record.backend_version == UNRECORDED else record.backend_version
            )
            grown = run.record.model_copy(update={"backend_version": version})
            return _write(_Run(run.source, grown, run.evaluations), folder, "updated")
        if logged.startswith(run.evaluations):
            return ImportOutcome(run.source, "already imported", _describe(record), folder)
        if record.backend_version == run.record.backend_version:
            reason = f"{folder} has the same settings and seed but other results, and a seed counts once"
            return ImportOutcome(run.source, "skipped", reason)
    folder = out / _path(run.record)
    if (folder / RECORD).exists() or not run.evaluations.startswith(_stored_evaluations(folder)):
        return ImportOutcome(run.source, "skipped", f"{folder} already holds something else")
    same_seed.append(folder)
    return _write(run, folder, "imported")


def _adds_to(run: _Run, record: RunRecord, logged: bytes) -> bool:
    """Whether a later copy of a stored run has more tests, its ending or the game's version."""
    return (
        len(run.evaluations) > len(logged)
        or record.state == "stopped" != run.record.state
        or record.backend_version == UNRECORDED != run.record.backend_version
    )


def _stored_evaluations(folder: Path) -> bytes:
    path = folder / EVALUATIONS
    # Git on Windows may have changed the line ends.
    return path.read_bytes().replace(b"\r\n", b"\n") if path.exists() else b""


def _path(record: RunRecord) -> Path:
    """Built from this suite's own names and a hash: no text from a foreign file is part of it."""
    settings = record.settings
    digest = hashlib.sha256(ascii((_identity(record), record.backend_version)).encode()).hexdigest()[:12]
    return Path(settings.env, settings.algorithm, f"{record.origin}-seed{settings.seed}-{digest}")


def _write(run: _Run, folder: Path, action: str) -> ImportOutcome:
    # The record goes last: without it, a folder that a kill left half written is not a run.
    with write_atomically(folder / EVALUATIONS) as file:
        file.write(run.evaluations)
    write_record(folder, run.record)
    return ImportOutcome(run.source, action, _describe(run.record), folder)


def _describe(record: RunRecord) -> str:
    settings = record.settings
    parts = [f"{record.origin} {settings.algorithm} on {settings.env}"]
    if settings.phi or settings.k:
        parts.append(f"phi {settings.phi:g}, K {settings.k}")
    if settings.env != DEC_TIGER:
        parts.append(f"game version {record.backend_version}")
    parts.append(f"seed {settings.seed}")
    parts.append(f"{record.state} ({record.error})" if record.error else record.state)
    differing = ", ".join([*departures(settings), *record.foreign_settings])
    return ", ".join(parts) + (f"; departs from the paper in {differing}" if differing else "")
