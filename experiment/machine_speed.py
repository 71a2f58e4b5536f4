"""How much slower than the reference core this machine trains, as `aerial plan` has measured it."""

import functools
import hashlib
import math
import platform
import re
from importlib import metadata
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from ..envs.cache import cache_folder, writing_to_cache
from .settings import DEC_TIGER, RunSettings

_SOURCE = Path(__file__).parents[1]
_TIMED_CODE = ("algorithms/**/*.py", "envs/**/*.py", "experiment/costs.py", "experiment/network_sizes.py")
_PROCESSORS = Path("/proc/cpuinfo")


class Probe(NamedTuple):
    """A short run that is timed in place of others."""

    algorithm: str
    env: str


def probe_of(run: RunSettings) -> Probe:
    """Dec-Tiger's time is nearly all overhead, and a battle's arithmetic."""
    return Probe(run.algorithm, DEC_TIGER if run.env == DEC_TIGER else "3s5z")


@functools.cache
def _conditions() -> str:
    """Several kinds of machine can share a home folder, and another release has another speed."""
    described = _PROCESSORS.read_text() if _PROCESSORS.exists() else ""
    processor = re.findall(r"^(?:model name|model|CPU part)\s*:.*", described, re.MULTILINE)[:2]
    digest = hashlib.sha256(repr([platform.machine(), processor, metadata.version("torch")]).encode())
    for pattern in _TIMED_CODE:
        for file in sorted(_SOURCE.glob(pattern)):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def _file(probe: Probe) -> Path:
    return cache_folder() / "speed" / _conditions() / quote(" on ".join(probe), safe=" ")


@functools.cache
def slowdown(probe: Probe) -> float | None:
    try:
        kept = float(_file(probe).read_text())
    except OSError, ValueError:
        return None
    return kept if 0 < kept < math.inf else None


def keep(probe: Probe, measured: float) -> None:
    with writing_to_cache():
        _file(probe).parent.mkdir(parents=True, exist_ok=True)
        _file(probe).write_text(f"{measured}\n")
    slowdown.cache_clear()
