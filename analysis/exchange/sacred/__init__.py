"""`aerial import`: Sacred folders of the PyMARL family become run folders."""

import csv
import io
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ....envs.catalogue import UNRECORDED
from ....envs.errors import UserError, known_name
from ....experiment.run_folder import EVALUATION_COLUMNS, EVALUATIONS, RunRecord, find_runs
from . import keys
from .backend import Backend, console_backend, stamped_backend, stated_backend
from .config import flatten, translate, with_messiness
from .files import CONFIG, INFO, METRICS, RUN, read_object
from .log import ending, evaluation_rows, read_log, read_run, read_stamp
from .store import (
    ImportedRun,
    ImportOutcome,
    ignoring,
    imported_records,
    on_backend,
    store_all,
)


def import_sacred(
    source: Path,
    out: Path,
    game_version: str | None = None,
    backend: str | None = None,
    ignore_keys: Collection[str] = (),
) -> list[ImportOutcome]:
    """Import every Sacred folder at or below `source`, and say what became of each.

    `game_version` and `backend` hold for the runs whose files do not state them. `ignore_keys` are keys of
    their configs that do not affect results.
    """
    stated = stated_backend(backend, game_version)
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
    ignored = _checked_keys(ignore_keys, folders) if ignore_keys else set()
    runs, outcomes = [], []
    for folder in folders:
        try:
            runs.append(_read(folder, stated, ignored))
        except (UserError, OSError) as error:
            outcomes.append(ImportOutcome(folder, "skipped", str(error)))
    if runs:
        outcomes += store_all(runs, out)
    return sorted(outcomes, key=lambda outcome: outcome.source)


def _checked_keys(typed: Collection[str], folders: list[Path]) -> set[str]:
    present: set[str] = set()
    for folder in folders:
        with suppress(UserError, OSError):
            present.update(flatten(read_object(folder / CONFIG)))
    names = {key if key in present else known_name(key, sorted(present), "key") for key in typed}
    if deciding := sorted(names & keys.KNOWN):
        raise UserError(f"{deciding[0]} affects results, so --ignore-key cannot set it aside")
    return names


def _read(folder: Path, stated: Backend, ignored: set[str]) -> ImportedRun:
    nested, run = read_object(folder / CONFIG), read_run(folder)
    config = translate(nested, run)
    settings = config.settings
    log = read_log(folder, settings.env)
    rows = evaluation_rows(log, settings.env)
    state, error = ending(log, run, settings)
    # What the environment and the game said of themselves counts for more than what they were asked to be.
    if stamp := read_stamp(log):
        settings, backend = with_messiness(settings, stamp["phi"], stamp["k"]), stamped_backend(stamp)
    else:
        backend = console_backend(folder).filled_from(config.backend).filled_from(stated)
    record = RunRecord(
        settings=settings,
        state=state,
        error=error,
        origin=config.origin,
        backend_version=UNRECORDED,
        learner_version=0,
        code_version=_commit(run),
        foreign_settings=config.foreign_settings,
    )
    text = io.StringIO()
    writer = csv.DictWriter(text, EVALUATION_COLUMNS, lineterminator="\n")
    writer.writeheader()
    writer.writerows(row | {"episodes": config.test_episodes} for row in rows)
    return ImportedRun(folder, ignoring(on_backend(record, backend), ignored), text.getvalue().encode())


def _commit(run: dict[str, Any]) -> str:
    match run:
        case {"experiment": {"repositories": [{"commit": str(commit)}, *_]}} if commit.isalnum():
            return commit
    return UNRECORDED


def open_questions(outcomes: list[ImportOutcome], out: Path) -> Iterator[str]:
    """What only the user can settle about these runs, each with the option that settles it."""
    folders = {outcome.folder for outcome in outcomes if outcome.folder}
    records = imported_records(out) if folders else {}
    if count := sum(records[folder].settings.backend == UNRECORDED for folder in folders):
        yield (
            f"Nothing says whether the game or the simulator played {count:,} of these runs. To state it, "
            "import again with --backend sc2 or --backend sim."
        )
    for key, places in _splitting_keys(records, folders).items():
        yield (
            f"The key {key} keeps seeds apart in {', '.join(sorted(places))}. If it does not affect "
            f"results, import again with --ignore-key {shlex.quote(key)}"
        )


def _splitting_keys(records: dict[Path, RunRecord], new: set[Path]) -> dict[str, set[str]]:
    """Each unknown key that differs among runs that agree in all that is known, and where it does."""
    groups = defaultdict(list)
    for folder, record in records.items():
        known = frozenset(item for item in record.foreign_settings.items() if item[0] in keys.KNOWN)
        settings = record.settings.model_copy(update={"seed": 0})
        groups[record.origin, record.backend_version, settings, known].append(folder)
    places = defaultdict(set)
    for (_, _, settings, _), folders in groups.items():
        if new.isdisjoint(folders):
            continue
        foreign = [records[folder].foreign_settings for folder in folders]
        for key in sorted(set().union(*foreign)):
            if len({own.get(key) for own in foreign}) > 1:
                places[key].add(f"{settings.algorithm} on {settings.env}")
    return places
