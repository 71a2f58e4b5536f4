"""A plan as Snakemake's jobs. Paths are relative to the results folder, in which Snakemake works."""

import hashlib
import shlex
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from aerial.envs.errors import UserError
from aerial.experiment.identity import run_path
from aerial.experiment.plan import RUNS_FOLDER, Plan, config_path, load_plan
from aerial.experiment.progress import run_status
from aerial.experiment.run_folder import EVALUATIONS, RECORD, code_version
from aerial.experiment.settings import COORDINATES, departures
from aerial.paper_figures.report_folder import check_destination
from aerial.workflow import resources
from aerial.workflow.console import errors_as_one_line

SCRATCH = ".workflow"
"""The workflow's own bookkeeping, which is safe to delete between runs."""

FIDELITY = "fidelity"

TRAINED = f"{SCRATCH}/trained/{{run}}"
"""A training job's only output. Snakemake deletes a failed job's outputs, so none is a run's own file."""

# Through this interpreter, so that jobs need no activated environment.
_AERIAL = (sys.executable, "-P", "-m", "aerial.workflow")


def report_of(plan: Plan) -> str:
    return f"{plan.name}/report"


def check_before_jobs(plan: Plan, out: Path) -> None:
    # Snakemake deletes a job's outputs before it starts the job.
    check_destination(out / report_of(plan))
    # A missing part of StarCraft II is named once, not in each of thousands of jobs.
    if maps := sorted({run.env for run in plan.runs if run.backend == "sc2"}):
        from aerial.envs.sc2.installation import check_installation

        check_installation(maps)


class Sweep:
    def __init__(self, config: str | Path) -> None:
        self.config = config_path(config).absolute()
        self.plan = load_plan(self.config)
        self.runs = {str(run_path(run)): run for run in self.plan.runs}
        self.report = report_of(self.plan)
        self.tables = f"{self.plan.name}/tables"
        self.logs = f"{self.plan.name}/logs"

    @classmethod
    def from_snakemake(cls, config_files: Sequence[Path], config_values: Mapping[str, Any]) -> "Sweep":
        with errors_as_one_line():
            if config_values or len(config_files) > 1:
                raise UserError("give the whole config in one file, as `--configfile FILE`")
            return cls(config_files[0] if config_files else "quick")

    def check_or_exit(self) -> None:
        with errors_as_one_line():
            check_before_jobs(self.plan, Path())

    def step(self, name: str) -> Callable[[Any], str]:
        """The command of a stage after training; a function, as Snakemake reads a string's braces."""
        out = FIDELITY if name == FIDELITY else self.report
        options = [f"--config={self.config}", f"--tables={self.tables}", f"--out={out}"]
        return lambda _wildcards: shlex.join([*_AERIAL, "step", name, *options])

    @cached_property
    def stamp(self) -> str:
        """A file that is rewritten when the plan or the code has changed, or a run is still to train.

        Snakemake goes by file times, and would otherwise keep a report whose runs were dropped or deleted.
        """
        planned = [[name, *map(repr, runs)] for name, runs in self.plan.experiments.items()]
        digest = hashlib.sha256(repr([code_version(), planned, list(self.runs)]).encode()).hexdigest()
        stamp = Path(SCRATCH, "stamps", self.plan.name)
        finished = all(file.endswith((RECORD, EVALUATIONS)) for file in self.results)
        if not (finished and stamp.exists() and stamp.read_text().startswith(digest)):
            stamp.parent.mkdir(parents=True, exist_ok=True)
            stamp.write_text(f"{digest} {time.time()}")  # Snakemake ignores a rewrite with equal content.
        return str(stamp)

    @cached_property
    def results(self) -> list[str]:
        """The files to wait for. A run's own say what is finished, so a copied run is not trained again."""
        files = []
        for name in self.runs:
            folder = Path(RUNS_FOLDER, name)
            if run_status(folder).state == "done" and (folder / EVALUATIONS).exists():
                files += [str(folder / RECORD), str(folder / EVALUATIONS)]
            else:
                files.append(TRAINED.format(run=name))
                Path(files[-1]).unlink(missing_ok=True)  # Left over if the run's folder was deleted.
        return files

    def train(self, wildcards: Any) -> str:
        run = self.runs[wildcards.run]
        options = [f"--{name}={getattr(run, name)}" for name in COORDINATES]
        options += [f"--set={name}={value}" for name, value in departures(run).items()]
        return shlex.join([*_AERIAL, "train", *options, f"--out={RUNS_FOLDER}/{wildcards.run}"])

    def memory_mb(self, wildcards: Any, attempt: int) -> int:
        return resources.memory_mb(self.runs[wildcards.run], attempt)

    def minutes(self, wildcards: Any, attempt: int) -> int:
        return resources.minutes(self.runs[wildcards.run], attempt)
