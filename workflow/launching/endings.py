"""What `aerial run` says when it ends: where the results are, or what went wrong and how to go on."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from aerial.experiment.plan import RUNS_FOLDER, Plan
from aerial.experiment.progress import logged_error
from aerial.paper_figures.report_folder import ITEMS
from aerial.workflow.status import Status
from aerial.workflow.sweep import FIDELITY, report_of


def _ways_on(status: Status) -> list[str]:
    diverged = [" diverged on " in (status.statuses[run].cause or "") for run in status.runs("failed")]
    lines = []
    if any(diverged):
        lines.append("A run that diverged would diverge again: change its settings, such as learning_rate.")
    if not all(diverged):
        lines.append("Mend the cause, then repeat the command.")
    elif status.runs("interrupted", "missing", "running"):
        lines.append(f"The same command goes on {'with the other runs' if diverged else 'from here'}.")
    return lines


def explain_stop(status: Status) -> str:
    done = f"{len(status.runs('done')):,} of {len(status.plan.runs):,} runs are done"
    waiting = len(status.runs("interrupted"))
    paused = f", and {waiting:,} will resume from a checkpoint" if waiting else ""
    return f"Stopped: {done}{paused}.\nThe same command goes on from here."


def explain_failure(status: Status, config: str) -> str:
    plan, out, done = status.plan, status.out, len(status.runs("done"))
    if done == len(plan.runs):
        causes = {log: logged_error(log) for log in sorted((out / plan.name / "logs").glob("*.log"))}
        failures = [
            f"Failed: {log.stem}\n  cause: {cause}\n  log: {log}" for log, cause in causes.items() if cause
        ]
        return "\n".join([*failures, "Every run is done, but the report is not."])
    partial = [
        "aerial",
        "report",
        out / RUNS_FOLDER,
        "--config",
        config,
        "--out",
        out / plan.name / "partial",
    ]
    lines = [*status.failures(), f"{done:,} of {len(plan.runs):,} runs are done.", *_ways_on(status)]
    if done:
        lines.append(f"For a report of the finished runs: {shlex.join(map(str, partial))} --partial")
    return "\n".join(lines)


def outputs(plan: Plan, out: Path, extra: Sequence[str]) -> list[str]:
    """Where the named targets are."""
    report = out / report_of(plan)
    places = {item: f"{item}: {report / item}.*" for item in ITEMS}
    places["all"] = f"Report: {report / 'index.html'}"
    places["train_all"] = f"Runs: {out / RUNS_FOLDER}"
    places[FIDELITY] = f"{FIDELITY}: {out / FIDELITY / FIDELITY}.*"
    return [places[target] for target in extra or ["all"] if target in places]
