"""Puts imported runs into a runs folder, each once."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from ....envs.errors import UserError
from ....experiment.run_folder import (
    EVALUATIONS,
    OWN_ORIGIN,
    RECORD,
    RunRecord,
    find_runs,
    read_record,
    write_atomically,
    write_record,
)
from ....experiment.settings import DEC_TIGER, departures
from .backend import Backend, game_release
from .config import as_read_today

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
class ImportedRun:
    source: Path
    record: RunRecord
    evaluations: bytes


def on_backend(record: RunRecord, backend: Backend) -> RunRecord:
    if record.settings.env == DEC_TIGER:
        return record
    settings = record.settings.model_copy(update={"backend": backend.name})
    return record.model_copy(update={"settings": settings, "backend_version": backend.version})


def ignoring(record: RunRecord, keys: Collection[str]) -> RunRecord:
    stated = record.foreign_settings | record.ignored_settings
    ignored = {key: value for key, value in stated.items() if key in keys or key in record.ignored_settings}
    foreign = {key: value for key, value in stated.items() if key not in ignored}
    return record.model_copy(update={"foreign_settings": foreign, "ignored_settings": ignored})


def imported_records(out: Path) -> dict[Path, RunRecord]:
    records = {}
    for folder in find_runs(out):
        with suppress(UserError):
            records[folder] = read_record(folder)
    return {folder: record for folder, record in records.items() if record.origin != OWN_ORIGIN}


def store_all(runs: list[ImportedRun], out: Path) -> list[ImportOutcome]:
    out.mkdir(parents=True, exist_ok=True)
    with FileLock(out / _LOCK):
        # Stored runs are known by their records, as users may have moved their folders.
        stored: dict[Any, dict[Path, RunRecord]] = defaultdict(dict)
        for folder, record in imported_records(out).items():
            stored[_seed_of(record)][folder] = record
        # Of several tries with one seed, the one that got furthest is taken.
        runs = sorted(runs, key=lambda run: (run.record.state != "finished", -run.evaluations.count(b"\n")))
        return [_store(run, out, stored[_seed_of(run.record)]) for run in runs]


def _seed_of(record: RunRecord) -> tuple[str, int]:
    return record.settings.env, record.settings.seed


def _backend(record: RunRecord) -> Backend:
    name, version = record.settings.backend, record.backend_version
    return Backend(name, game_release(version) if name == "sc2" else version)


def _identity(record: RunRecord) -> tuple[Any, ...]:
    """What makes two folders one seed of one cell."""
    return record.origin, record.settings, record.foreign_settings, record.backend_version


def _same_config(stored: RunRecord, new: RunRecord) -> bool:
    """Whether both may come from one config, read by another release or with other options."""
    if stored.settings.steps != new.settings.steps:
        return False
    aside = {*stored.ignored_settings, *new.ignored_settings}
    first, second = (
        as_read_today(ignoring(on_backend(record, Backend()), aside)) for record in (stored, new)
    )
    return first == second


def _store(run: ImportedRun, out: Path, same_seed: dict[Path, RunRecord]) -> ImportOutcome:
    for folder, record in same_seed.items():
        if _same_config(record, run.record):
            logged = _stored_evaluations(folder)
            if run.evaluations.startswith(logged) or logged.startswith(run.evaluations):
                return _update(run, folder, logged, same_seed)
    if clash := _clash(run, same_seed):
        return clash
    folder = out / _path(run.record)
    if (folder / RECORD).exists() or not run.evaluations.startswith(_stored_evaluations(folder)):
        return ImportOutcome(run.source, "skipped", f"{folder} already holds something else")
    return _write(run, folder, "imported", same_seed)


def _update(run: ImportedRun, folder: Path, logged: bytes, same_seed: dict[Path, RunRecord]) -> ImportOutcome:
    """A stored run gains what a later copy or reading adds. It keeps its tests and what the user said."""
    stored = same_seed[folder]
    old, new = _backend(stored), _backend(run.record)
    backend = old.filled_from(new)
    if backend != new.filled_from(old):
        reason = (
            f"it is already imported with {old}, not {new}. To change that, delete {folder} and import again"
        )
        return ImportOutcome(run.source, "skipped", reason)
    record = ignoring(on_backend(run.record, backend), stored.ignored_settings)
    if len(run.evaluations) < len(logged):
        record = record.model_copy(update={"state": stored.state, "error": stored.error})
    evaluations = max(run.evaluations, logged, key=len)
    if (_identity(record), record.state, evaluations) == (_identity(stored), stored.state, logged):
        return ImportOutcome(run.source, "already imported", _describe(stored), folder)
    run = replace(run, record=record, evaluations=evaluations)
    others = {other: held for other, held in same_seed.items() if other != folder}
    return _clash(run, others) or _write(run, folder, "updated", same_seed)


def _clash(run: ImportedRun, stored: dict[Path, RunRecord]) -> ImportOutcome | None:
    for folder, record in stored.items():
        if _identity(record) == _identity(run.record):
            reason = f"{folder} has the same settings and seed but other results, and a seed counts once"
            return ImportOutcome(run.source, "skipped", reason)
    return None


def _stored_evaluations(folder: Path) -> bytes:
    path = folder / EVALUATIONS
    # Git on Windows may have changed the line ends.
    return path.read_bytes().replace(b"\r\n", b"\n") if path.exists() else b""


def _path(record: RunRecord) -> Path:
    """Built from checked names and a hash, so that no foreign text can lead out of the folder."""
    settings = record.settings
    parts = json.dumps(_identity(record), sort_keys=True, default=lambda model: model.model_dump())
    digest = hashlib.sha256(parts.encode()).hexdigest()[:12]
    return Path(settings.env, settings.algorithm, f"{record.origin}-seed{settings.seed}-{digest}")


def _write(run: ImportedRun, folder: Path, action: str, same_seed: dict[Path, RunRecord]) -> ImportOutcome:
    # The record goes last: without it, a folder that a kill left half written is not a run.
    with write_atomically(folder / EVALUATIONS) as file:
        file.write(run.evaluations)
    write_record(folder, run.record)
    same_seed[folder] = run.record
    return ImportOutcome(run.source, action, _describe(run.record), folder)


def _describe(record: RunRecord) -> str:
    settings = record.settings
    parts = [f"{record.origin} {settings.algorithm} on {settings.env}"]
    if settings.phi or settings.k:
        parts.append(f"phi {settings.phi:g}, K {settings.k}")
    if settings.env != DEC_TIGER:
        parts.append(str(_backend(record)))
    parts.append(f"seed {settings.seed}")
    parts.append(f"{record.state} ({record.error})" if record.error else record.state)
    differing = ", ".join([*departures(settings), *record.foreign_settings])
    return ", ".join(parts) + (f"; departs from the paper in {differing}" if differing else "")
