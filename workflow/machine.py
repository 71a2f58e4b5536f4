"""What this machine, or this job's share of it, has to offer."""

import os
import subprocess
import sys
from pathlib import Path

from aerial.envs.errors import UserError
from aerial.experiment import costs
from aerial.experiment.progress import ERROR_PREFIX
from aerial.experiment.settings import RunSettings, departures, reads

MB = 2**20
"""Slurm's megabyte."""

_SIZES = ("_width", "_heads", "_kernels", "batch_episodes", "ppo_episodes")
_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")
_ASK_GPU = """
import sys, torch
from aerial.algorithms.machine import check_device
from aerial.workflow.console import errors_as_one_line
with errors_as_one_line():
    check_device(sys.argv[1])
print(torch.cuda.mem_get_info(sys.argv[1])[0])
"""


def _cgroup_limits() -> list[int]:
    """Containers and batch systems limit memory through a control group or one of its ancestors."""
    files = []
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else []:
        _, controllers, group = line.split(":", 2)
        for folder in (Path(group), *Path(group).parents):
            inside = folder.relative_to("/")
            if not controllers:
                files.append(_CGROUPS / inside / "memory.max")
            elif "memory" in controllers.split(","):
                files.append(_CGROUPS / "memory" / inside / "memory.limit_in_bytes")
    values = [file.read_text().strip() for file in files if os.access(file, os.R_OK)]
    return [int(value) for value in values if value.isdecimal()]


def memory_mb() -> int:
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    # Slurm's 0 stands for the whole node.
    allocated = int(os.environ.get("SLURM_MEM_PER_NODE", 0)) * MB or physical
    return min(physical, allocated, *_cgroup_limits()) // MB


def free_gpu_memory_mb(device: str) -> int:
    """Asked of torch, which knows CUDA_VISIBLE_DEVICES and MIG, in a process that then frees its share."""
    asked = subprocess.run([sys.executable, "-P", "-c", _ASK_GPU, device], capture_output=True, text=True)
    if asked.returncode:
        raise UserError(asked.stderr.strip().rpartition("\n")[2].removeprefix(ERROR_PREFIX))
    return int(asked.stdout.split()[-1]) // MB


def lack_of_memory(run: RunSettings, available_mb: int, holder: str) -> str | None:
    """Why the run does not fit, and the settings that size its largest part."""
    needed_mb, parts = costs.memory_bytes(run) / MB, costs.memory(run)
    if needed_mb <= available_mb:
        return None
    if parts.replay == max(parts):
        purpose, settings = "once its replay buffer is full", ["replay_episodes", "ppo_episodes"]
    else:
        purpose = "for its networks and an update"
        settings = [name for name in departures(run) if name.endswith(_SIZES)] or [
            "batch_episodes",
            "ppo_episodes",
        ]
    lower = " or ".join(name for name in settings if reads(run.algorithm, run.env, name))
    return (
        f"{run.algorithm} on {run.env} needs about {needed_mb:,.0f} MB {purpose}, "
        f"but {holder} has {available_mb:,} MB: give it more memory or lower {lower}"
    )


def check_memory(run: RunSettings, available_mb: int) -> None:
    if lacking := lack_of_memory(run, available_mb, "the job"):
        raise UserError(lacking)
