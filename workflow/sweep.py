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
from aerial.experiment.run_folder import code_version
from aerial.experiment.settings import COORDINATES, RunSettings, departures
from aerial.paper_figures.report_folder import check_destination
from aerial.workflow import report_inputs, resources
from aerial.workflow.budget import meter
from aerial.workflow.console import errors_as_one_line
from aerial.workflow.status import checked_status

SCRATCH = ".workflow"
"""The workflow's own bookkeeping, which is safe to delete between runs."""

FIDELITY = "fidelity"

TRAINED = f"{SCRATCH}/trained/{{run}}"
"""A training job's only output. Snakemake deletes a failed job's outputs, so none is a run's own file."""

# Through this interpreter, so that jobs need no activated environment.
_PYTHON = (sys.executable, "-P", "-m")
_AERIAL = (*_PYTHON, "aerial.workflow")


def report_of(plan: Plan) -> str:
    return f"{plan.name}/report"


def check_before_jobs(plan: Plan, out: Path) -> None:
    # Snakemake deletes a job's outputs before it starts the job.
    check_destination(out / report_of(plan))
    # A missing part of StarCraft II is named once, not in each of thousands of jobs.
    if maps := sorted({run.env for run in plan.runs if run.backend == "sc2"}):
        from aerial.envs.sc2.installation import check_installation

        check_installation(maps)


def _starts_with(file: Path, text: str) -> bool:
    return file.exists() and file.read_text().startswith(text)


class Sweep:
    def __init__(self, config: str | Path) -> None:
        self.config = config_path(config).absolute()
        self.plan = load_plan(self.config)
        self.runs = {str(run_path(run)): run for run in self.plan.runs}
        self.report = report_of(self.plan)
        self.tables = f"{self.plan.name}/tables"
        self.noted_runs = f"{self.tables}/runs.sha256"
        self.logs = f"{self.plan.name}/logs"

    @classmethod
    def from_snakemake(cls, config_files: Sequence[Path], config_values: Mapping[str, Any]) -> Sweep:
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

    def note_runs(self, _wildcards: Any) -> str:
        """The command that prints the digest of the runs that a report is about to read."""
        return shlex.join([*_PYTHON, report_inputs.__name__, RUNS_FOLDER])

    def stamp(self, _wildcards: Any) -> str:
        """A file that is rewritten when the plan, the code or a run differs from what the report was made of.

        Snakemake goes by file times, so every job after training depends on this file.
        """
        return self._stamp

    @cached_property
    def _stamp(self) -> str:
        planned = [[name, *map(repr, runs)] for name, runs in self.plan.experiments.items()]
        made_of = [code_version(), report_inputs.code_digest(), planned, list(self.runs)]
        digest = hashlib.sha256(repr(made_of).encode()).hexdigest()
        stamp, noted = Path(SCRATCH, "stamps", self.plan.name), Path(self.noted_runs)
        if (
            self.untrained
            or not _starts_with(stamp, digest)
            or not _starts_with(noted, report_inputs.runs_digest(Path(RUNS_FOLDER)))
        ):
            stamp.parent.mkdir(parents=True, exist_ok=True)
            stamp.write_text(f"{digest} {time.time()}")  # Snakemake ignores a rewrite with equal content.
        return str(stamp)

    @cached_property
    def untrained(self) -> list[str]:
        """The jobs to wait for. A run's own files say whether it is done, so a copy is not trained again."""
        markers = [
            TRAINED.format(run=name)
            for name, run in self.runs.items()
            if checked_status(Path(RUNS_FOLDER, name), run).state != "done"
        ]
        for marker in markers:
            Path(marker).unlink(missing_ok=True)  # Left over if the run's folder was deleted.
        return markers

    def _run(self, wildcards: Any) -> RunSettings:
        # A cluster's job plans the sweep anew, from the files as they are by then.
        with errors_as_one_line():
            if wildcards.run not in self.runs:
                raise UserError(
                    f"{wildcards.run} is not a run of this config, code and data. "
                    "If they were edited during a sweep, start the sweep again"
                )
        return self.runs[wildcards.run]

    def train(self, wildcards: Any) -> str:
        run = self._run(wildcards)
        options = [f"--{name}={getattr(run, name)}" for name in COORDINATES]
        options += [f"--set={name}={value}" for name, value in departures(run).items()]
        return shlex.join(
            [*meter.prefix(), *_AERIAL, "train", *options, f"--out={RUNS_FOLDER}/{wildcards.run}"]
        )

    def memory_mb(self, wildcards: Any, attempt: int) -> int:
        return resources.memory_mb(self._run(wildcards), attempt)

    def gpu_memory_mb(self, wildcards: Any, attempt: int) -> int:
        return resources.gpu_memory_mb(self._run(wildcards), attempt)

    def minutes(self, wildcards: Any, attempt: int) -> int:
        return resources.minutes(self._run(wildcards), attempt)
