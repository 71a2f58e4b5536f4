"""A run's identity: its result-affecting settings and the versions of the code that they drive."""

import functools
import hashlib
import json
import re
from pathlib import Path

from aerial import envs
from aerial.experiment.registry import LEARNER_VERSION
from aerial.experiment.settings import COORDINATES, RunSettings, departures, unsettled_values


@functools.cache
def _backend_version(env: str, backend: str) -> str:
    return envs.backend_version(env, backend)


def version_order(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]{1,18}", version)]


def run_path(settings: RunSettings) -> Path:
    """Where the run lives below a runs folder, such as `3s5z/qmix/phi0.15-k10-seed3-0123456789ab`."""
    # Only departures are hashed, so a setting added in a later release moves no stored run.
    identity = {name: getattr(settings, name) for name in COORDINATES} | departures(settings)
    # A default that may yet be edited must move its runs when it is.
    identity |= unsettled_values(settings)
    identity["learner_version"] = LEARNER_VERSION
    identity["backend_version"] = _backend_version(settings.env, settings.backend)
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:12]
    backend = "" if settings.backend == "sim" else f"{settings.backend}-"
    mess = f"phi{settings.phi:g}-k{settings.k}-" if settings.phi or settings.k else ""
    return Path(f"{settings.env}/{settings.algorithm}/{backend}{mess}seed{settings.seed}-{digest}")
