"""`aerial plan`: what a config will cost."""

from typing import Any

from aerial.experiment import costs
from aerial.experiment.plan import Plan
from aerial.experiment.settings import RunSettings
from aerial.workflow import machine
from aerial.workflow.console import table

GB = 1e9


def _totals(runs: list[RunSettings]) -> dict[str, Any]:
    return {
        "runs": len(runs),
        "steps": sum(run.steps for run in runs),
        "core_hours": round(sum(map(costs.seconds, runs)) / 3600, 3),
        "memory_gb": round(max(map(costs.memory_bytes, runs)) / GB, 3),
    }


def _notes(runs: list[RunSettings]) -> list[str]:
    notes = []
    if lacking := machine.lack_of_memory(
        max(runs, key=costs.memory_bytes), machine.memory_mb(), "this machine"
    ):
        notes.append(f"{lacking}.")
    if any(run.backend == "sc2" for run in runs):
        notes.append(
            "Times leave out StarCraft II itself, and memory its process. Neither has been measured."
        )
    return notes


def estimate(plan: Plan) -> dict[str, Any]:
    return {
        "name": plan.name,
        **_totals(plan.runs),
        "longest_run_hours": round(max(map(costs.seconds, plan.runs)) / 3600, 3),
        "disk_gb": round(sum(map(costs.finished_bytes, plan.runs)) / GB, 3),
        "checkpoint_gb": round(max(map(costs.checkpoint_bytes, plan.runs)) / GB, 3),
        "experiments": {name: _totals(runs) for name, runs in plan.experiments.items()},
        "notes": _notes(plan.runs),
    }


def _size(gigabytes: float) -> str:
    return f"{gigabytes:,.2f} GB" if gigabytes >= 1 else f"{max(1, gigabytes * 1000):.0f} MB"


def describe(estimated: dict[str, Any]) -> str:
    rows = [["Experiment", "Runs", "Steps", "Core-hours", "Peak GB a run"]]
    for name, part in [*estimated["experiments"].items(), ("All, each run once", estimated)]:
        counts = [f"{part['runs']:,}", f"{part['steps']:,}"]
        rows.append([name, *counts, f"{part['core_hours']:,.2f}", f"{part['memory_gb']:.1f}"])
    lines = [
        f"Config {estimated['name']}: {estimated['runs']:,} runs\n",
        table(rows),
        f"\nThe longest run takes {estimated['longest_run_hours']:,.2f} hours on one core.",
        f"Disk: {_size(estimated['disk_gb'])} once finished. Each unfinished run also keeps a checkpoint of "
        f"up to {_size(estimated['checkpoint_gb'])}, and two while it writes one.",
        "Times are for this machine's processor, from a moment of training that was timed here.",
        *estimated["notes"],
    ]
    return "\n".join(lines)
