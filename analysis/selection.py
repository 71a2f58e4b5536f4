"""Which run folders count: those of the plan, each run once, and never a damaged one."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..envs.errors import UserError
from ..experiment.identity import misplacement, run_path, version_order
from ..experiment.plan import Plan
from ..experiment.run_folder import EVALUATIONS, OWN_ORIGIN, RunRecord, find_runs, read_record
from ..experiment.settings import DEC_TIGER, RunSettings
from .evaluations import Log, read_evaluations

FINISHED = "finished"
DAMAGE_REMEDY = "Restore it, or delete the run's folder to train it again"
SOURCE = ["origin", "backend_version", "learner_version", "training_edit"]
"""The code and data behind a run, but for its algorithm's own. Only runs that agree in these are compared."""


@dataclass(frozen=True)
class Run:
    settings: RunSettings
    state: str = "missing"
    """The record's state, or missing, damaged, duplicate or misplaced."""
    error: str = ""
    folder: Path | None = None
    record: RunRecord | None = None
    log: Log | None = None


def metric_of(env: str) -> str:
    return "return" if env == DEC_TIGER else "win_rate"


def _check_finished(folder: Path, record: RunRecord, log: Log) -> None:
    metric, budget = metric_of(record.settings.env), record.settings.steps
    if not len(log["step"]) or np.isnan(log[metric]).any():
        raise UserError(f"{folder / EVALUATIONS} is damaged: every evaluation needs a {metric}")
    # Other trainers make no last evaluation.
    if record.origin == OWN_ORIGIN and log["step"][-1] < budget:
        last = f"{log['step'][-1]:,.0f}"
        raise UserError(f"{folder / EVALUATIONS} is damaged: it ends at step {last} of {budget:,}")


def _open(folder: Path, record: RunRecord) -> Run:
    run = Run(record.settings, record.state, record.error or "", folder, record)
    try:
        log = read_evaluations(folder)
        if record.state == FINISHED:
            _check_finished(folder, record, log)
    except UserError as error:
        return replace(run, state="damaged", error=str(error)) if record.state == FINISHED else run
    return replace(run, log=log)


def damage(folder: Path) -> str | None:
    """Why the report would refuse a finished run."""
    run = _open(folder, read_record(folder))
    return run.error if run.state == "damaged" else None


def _each_once(found: list[tuple[Path, RunRecord]]) -> list[Run]:
    """Copies of a run count once. One seed with two outcomes is a clash that the user must settle."""
    copies = defaultdict(list)
    for folder, record in found:
        source = (*(getattr(record, name) for name in SOURCE), record.algorithm_edit)
        copies[record.settings, source, frozenset(record.foreign_settings.items())].append(
            _open(folder, record)
        )
    runs = []
    for alike in copies.values():
        kept, *others = sorted(alike, key=lambda run: run.state != FINISHED)
        clash = f"{kept.folder} has the same settings and seed but other results"
        runs.append(kept)
        runs += [
            replace(other, state="duplicate", error=clash)
            for other in others
            if other.state == FINISHED and not _same_results(kept, other)
        ]
    return runs


def _same_results(first: Run, second: Run) -> bool:
    assert first.log and second.log
    return all(
        np.array_equal(first.log[name], second.log[name]) for name in ("step", metric_of(first.settings.env))
    )


def _newest(settings: RunSettings, found: list[tuple[Path, RunRecord]]) -> list[tuple[Path, RunRecord]]:
    """Of one planned run's folders, the one that this release would train, or else the newest version's."""
    if len(found) == 1:
        return found
    with suppress(UserError):  # Without the game, its build and so the path are unknown.
        place = run_path(settings).parts
        if current := [entry for entry in found if entry[0].parts[-len(place) :] == place]:
            return current

    def age(record: RunRecord) -> tuple[bool, int, list[int]]:
        return record.origin == OWN_ORIGIN, record.learner_version, version_order(record.backend_version)

    newest = max(age(record) for _, record in found)
    return [entry for entry in found if age(entry[1]) == newest]


def _unbegun(settings: RunSettings, by_name: dict[str, tuple[Path, RunRecord]]) -> Run:
    """A planned run that no folder holds. If another run has taken its folder, it will never train."""
    with suppress(UserError):  # Without the game, its build and so the path are unknown.
        if taken := by_name.get(run_path(settings).name):
            return Run(settings, "misplaced", misplacement(*taken, settings) or "")
    return Run(settings)


def select_runs(runs_dir: Path, plan: Plan | None) -> tuple[list[Run], list[str], int]:
    """The runs that count, an error for each record that cannot be read, and how many the plan leaves out."""
    found, unreadable = defaultdict(list), []
    for folder in find_runs(runs_dir):
        try:
            record = read_record(folder)
        except UserError as error:
            unreadable.append(str(error))
        else:
            found[record.settings].append((folder, record))
    if plan is None:
        return [run for alike in found.values() for run in _each_once(alike)], unreadable, 0
    runs, left_out = [], sum(map(len, found.values()))
    by_name = {folder.name: (folder, record) for alike in found.values() for folder, record in alike}
    for settings in plan.runs:
        chosen = _newest(settings, found[settings]) if settings in found else []
        runs += _each_once(chosen) or [_unbegun(settings, by_name)]
        left_out -= len(chosen)
    return runs, unreadable, left_out
