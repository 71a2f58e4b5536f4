"""What a training job asks its scheduler for."""

import math
import os

from aerial.experiment import costs
from aerial.experiment.settings import RunSettings
from aerial.workflow.machine import MB

ON_SLURM = "AERIAL_ON_SLURM"
"""The environment variable through which the rules know, also inside a job."""

_SNAKEMAKE_MB = 2 * 160
"""A Slurm job starts Snakemake, which starts another through `srun`, which starts the run."""

_ATTEMPTS_TO_WORST_CASE = 3
_MOST_MARGIN = 2.2

# Allowances, not measurements, for the real game.
_SECONDS_PER_GAME_STEP = 0.05
_GAME_BYTES = 2e9

_CUDA_BYTES = 1.5e9
"""CUDA's libraries in the host's memory, which took 1.2 GB beside an H200."""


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
    return math.ceil((needed * margin + (_CUDA_BYTES if on_gpu() else 0)) / MB) + _overhead_mb()


def _overhead_mb() -> int:
    return _SNAKEMAKE_MB if os.environ.get(ON_SLURM) else 0


def left_for_run_mb(job_mb: int) -> int:
    return max(1, job_mb - _overhead_mb())


def gpu_memory_mb(run: RunSettings, attempt: int) -> int:
    return math.ceil(costs.gpu_bytes(run, _stretch(attempt)) / MB) if on_gpu() else 0


def minutes(run: RunSettings, attempt: int) -> int:
    """Twice the estimate for a slower node, and time to compile. A job that runs out resumes."""
    game_seconds = run.steps * _SECONDS_PER_GAME_STEP if run.backend == "sc2" else 0
    return math.ceil(((2 * costs.seconds(run) + game_seconds) / 60 + 10) * (1 + attempt) / 2)
