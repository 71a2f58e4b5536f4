"""What a training job asks its scheduler for."""

import math
import os

from aerial.experiment import costs
from aerial.experiment.settings import RunSettings
from aerial.workflow.machine import MB

_ATTEMPTS_TO_WORST_CASE = 3
_MOST_MARGIN = 2.2

# Allowances, not measurements, for the real game and for CUDA's libraries in the host's memory.
_SECONDS_PER_GAME_STEP = 0.05
_GAME_BYTES = 2e9
_CUDA_BYTES = 3e9


def device() -> str:
    return os.environ.get("AERIAL_DEVICE", "cpu")


def on_gpu() -> bool:
    return device() != "cpu"


def _stretch(attempt: int) -> float:
    return min(1, (attempt - 1) / _ATTEMPTS_TO_WORST_CASE)


def memory_mb(run: RunSettings, attempt: int) -> int:
    """Usual episodes at first; each retry allows for longer ones and adds to the margin."""
    needed = costs.memory_bytes(run, _stretch(attempt)) + (_GAME_BYTES if run.backend == "sc2" else 0)
    margin = min(1.2 + 0.2 * attempt, _MOST_MARGIN)
    return math.ceil((needed * margin + (_CUDA_BYTES if on_gpu() else 0)) / MB)


def gpu_memory_mb(run: RunSettings, attempt: int) -> int:
    return math.ceil(costs.gpu_bytes(run, _stretch(attempt)) / MB) if on_gpu() else 0


def minutes(run: RunSettings, attempt: int) -> int:
    """Twice the estimate for a slower node, and time to compile. A job that runs out resumes."""
    game_seconds = run.steps * _SECONDS_PER_GAME_STEP if run.backend == "sc2" else 0
    return math.ceil(((2 * costs.seconds(run) + game_seconds) / 60 + 10) * (1 + attempt) / 2)
