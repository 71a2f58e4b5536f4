"""A run's identity: its settings, and the code and data that they drive."""

import functools
import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any

from ..envs.catalogue import ENV_NAMES
from ..envs.edits import edit_hash
from ..envs.errors import UserError
from ..envs.versions import backend_edits, backend_version, split_version
from .registry import ALGORITHMS, LEARNER_VERSION
from .run_folder import OWN_ORIGIN, RunRecord, code_version
from .settings import COORDINATES, RunSettings, departures, unsettled_values
from .training_code import training_edits

_VERSIONS = ("origin", "backend_version", "learner_version")
_EDITS = ("training_edit", "algorithm_edit")
_PLANNED_NAME = re.compile(r"(?:.*-)?seed\d+-[0-9a-f]{12}")
_NAMED_EDITS = 4


def version_order(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]{1,18}", split_version(version)[0])]


@functools.cache
def _backend_version(env: str, backend: str, messy: bool) -> str:
    return backend_version(env, backend, messy)


def _source(settings: RunSettings, device: str | None) -> dict[str, Any]:
    """The record's fields on what would train this run now. A sweep names its device in `AERIAL_DEVICE`."""
    on_gpu = (device or os.environ.get("AERIAL_DEVICE") or "cpu") != "cpu"
    shared, own = training_edits(settings.algorithm, on_gpu)
    played = settings.env, settings.backend, bool(settings.phi or settings.k)
    return {
        "origin": OWN_ORIGIN,
        "backend_version": _backend_version(*played),
        "learner_version": LEARNER_VERSION,
        "training_edit": edit_hash(shared),
        "algorithm_edit": edit_hash(own),
        "edits": backend_edits(*played) | shared | own,
    }


def new_record(settings: RunSettings, device: str | None = None, **fields: Any) -> RunRecord:
    """The record of a run that the present code starts."""
    usual: dict[str, Any] = {"state": "running", "code_version": code_version()} | _source(settings, device)
    return RunRecord(settings=settings, **usual | fields)


def run_path(settings: RunSettings, device: str | None = None) -> Path:
    """Where the run lives below a runs folder, such as `3s5z/qmix/phi0.15-k10-seed3-0123456789ab`."""
    source = _source(settings, device)
    # Only departures are hashed, so a setting added in a later release moves no stored run.
    identity = {name: getattr(settings, name) for name in COORDINATES} | departures(settings)
    # A default that may yet be edited must move its runs when it is.
    identity |= unsettled_values(settings)
    identity |= {name: source[name] for name in ("learner_version", "backend_version")}
    identity |= {name: source[name] for name in _EDITS if source[name]}
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:12]
    backend = "" if settings.backend == "sim" else f"{settings.backend}-"
    mess = f"phi{settings.phi:g}-k{settings.k}-" if settings.phi or settings.k else ""
    return Path(f"{settings.env}/{settings.algorithm}/{backend}{mess}seed{settings.seed}-{digest}")


def check_folder_name(folder: Path, settings: RunSettings, device: str) -> None:
    """A job may start long after its sweep chose the folder, and must not leave another run there."""
    if _PLANNED_NAME.fullmatch(folder.name) and folder.name != run_path(settings, device).name:
        raise UserError(
            f"{folder} is named for other settings, code or data than this run has. "
            "If they were edited during a sweep, start the sweep again"
        )


def misplacement(folder: Path, found: RunRecord, planned: RunSettings) -> str | None:
    """What is wrong, if the `planned` run's folder holds another run."""
    if changed := differences(found, new_record(planned)):
        return f"{folder} holds another run than it is named for, with {changed}: move it away"
    return None


def is_current(record: RunRecord) -> bool:
    """Whether the present code would train the run the same. The game's build is the user's choice."""
    run = record.settings
    if record.origin != OWN_ORIGIN:
        return True
    if run.algorithm not in ALGORITHMS or run.env not in ENV_NAMES:
        return False
    compared = ["learner_version", *_EDITS]
    if run.backend == "sim":
        compared.append("backend_version")
    try:
        present = _source(run.model_copy(update={"backend": "sim"}), record.machine.get("device", "cpu"))
    except UserError:  # A file with a syntax error trains nothing.
        return False
    return all(getattr(record, name) == present[name] for name in compared)


def differences(found: RunRecord, wanted: RunRecord) -> str:
    """What sets the run that was `found` apart from the `wanted` one. Empty if they are the same run."""
    old, new = (
        vars(record.settings) | {name: getattr(record, name) for name in _VERSIONS}
        for record in (found, wanted)
    )
    changed = [f"{name} {old[name]}, not {new[name]}" for name in new if old[name] != new[name]]
    edited = sorted({name for name, _ in found.edits.items() ^ wanted.edits.items()})
    if edited or any(getattr(found, name) != getattr(wanted, name) for name in _EDITS):
        more = f" and {len(edited) - _NAMED_EDITS} more" if len(edited) > _NAMED_EDITS else ""
        changed.append(f"another version of {', '.join(edited[:_NAMED_EDITS]) or 'the code'}{more}")
    return "; ".join(changed)
