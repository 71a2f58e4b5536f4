"""`aerial status`: where a plan's runs stand, from their folders alone."""

from collections import Counter
from pathlib import Path
from typing import get_args

from aerial.analysis.selection import DAMAGE_REMEDY, damage
from aerial.envs.errors import UserError
from aerial.experiment import costs, machine_speed
from aerial.experiment.identity import misplacement, run_path
from aerial.experiment.plan import RUNS_FOLDER, Plan
from aerial.experiment.progress import RunStatus, State, run_status, steps_and_seconds
from aerial.experiment.run_folder import LOG, read_record
from aerial.experiment.settings import RunSettings
from aerial.workflow.console import duration, table

_SPEED_SAMPLE = 200
_FAILURES_SHOWN = 20


def checked_status(folder: Path, planned: RunSettings) -> RunStatus:
    """A run is done only if its folder holds this very run, and whole."""
    status = run_status(folder)
    if status.state in ("done", "interrupted") and (
        cause := misplacement(folder, read_record(folder), planned)
    ):
        return RunStatus("failed", cause)
    if status.state == "done" and (cause := damage(folder)):
        return RunStatus("failed", f"{cause}. {DAMAGE_REMEDY}")
    return status


class Status:
    def __init__(self, plan: Plan, out: Path) -> None:
        self.plan = plan
        self.out = out
        try:
            self.folders = {run: out / RUNS_FOLDER / run_path(run) for run in plan.runs}
        except UserError as error:
            raise UserError(
                f"status needs the game, whose build is part of each run's folder name, but {error}"
            ) from None
        self.statuses = {run: checked_status(folder, run) for run, folder in self.folders.items()}

    def runs(self, *states: State) -> list[RunSettings]:
        return [run for run, status in self.statuses.items() if status.state in states]

    def _is_timed(self) -> bool:
        """Whether anything tells this machine's speed."""
        begun = (self.folders[run] for run in self.runs("done", "running", "interrupted", "failed"))
        probes = set(map(machine_speed.probe_of, self.plan.runs))
        return any(steps_and_seconds(folder)[0] for folder in begun) or all(
            map(machine_speed.slowdown, probes)
        )

    def seconds_left(self) -> dict[RunSettings, float]:
        """Each unfinished run's estimate, scaled by how fast the runs so far have been on this machine."""
        done = self.runs("done")
        begun = self.runs("running", "interrupted", "failed")
        sample = begun + done[:: len(done) // _SPEED_SAMPLE + 1]
        progress = {run: steps_and_seconds(self.folders[run]) for run in sample}
        expected = sum(steps * costs.seconds_per_step(run) for run, (steps, _) in progress.items())
        slowdown = sum(seconds for steps, seconds in progress.values() if steps) / expected if expected else 1
        left = {run: max(0, run.steps - progress[run][0]) for run in begun}
        left |= {run: run.steps for run in self.runs("missing")}
        return {
            run: costs.START_SECONDS + steps * costs.seconds_per_step(run) * slowdown
            for run, steps in left.items()
        }

    def _time_left(self) -> str:
        left = self.seconds_left().values()
        if not left:
            return "Every run is done."
        if not self._is_timed():
            return "Time left: unknown until a run is under way, or `aerial plan` has timed this machine."
        line = f"Time left: about {duration(sum(left))} on one core"
        if (running := len(self.runs("running"))) > 1:
            line += f", or {duration(max(sum(left) / running, max(left)))} with {running:,} at a time as now"
        return f"{line}."

    def failures(self, every: bool = False) -> list[str]:
        failed = self.runs("failed")
        shown = failed if every else failed[:_FAILURES_SHOWN]
        lines = []
        for run in shown:
            log = self.folders[run] / LOG
            lines += [f"Failed: {self.folders[run]}", f"  cause: {self.statuses[run].cause}"]
            lines += [f"  log: {log}"] if log.exists() else []
        if len(failed) > len(shown):
            lines.append(f"{len(failed) - len(shown):,} more failed; `aerial status --all` lists them.")
        return lines

    def _folder_hint(self) -> list[str]:
        if (self.out / RUNS_FOLDER).is_dir():
            return []
        if self.out.name == RUNS_FOLDER:
            return [
                f"--out takes the folder that holds {RUNS_FOLDER}/: did you mean --out {self.out.parent}?"
            ]
        return [
            f"There is no {self.out / RUNS_FOLDER}: no run has started, or `aerial run` had another --out."
        ]

    def describe(self, every_failure: bool) -> str:
        states = get_args(State)
        rows = [["Experiment", *(state.capitalize() for state in states), "Planned"]]
        for name, runs in [*self.plan.experiments.items(), ("All, each run once", self.plan.runs)]:
            counts = Counter(self.statuses[run].state for run in runs)
            rows.append([name, *(f"{counts[state]:,}" for state in states), f"{len(runs):,}"])
        heading = f"Config {self.plan.name}: {len(self.runs('done')):,} of {len(self.plan.runs):,} runs done"
        notes = [self._time_left(), *self.failures(every_failure), *self._folder_hint()]
        return "\n".join([heading, "", table(rows), "", *notes])
