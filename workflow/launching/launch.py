"""`aerial run`: validates a config and hands it to Snakemake."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from aerial.envs.errors import UserError, known_name
from aerial.experiment.config_file import read_config
from aerial.experiment.plan import Plan, config_path, load_plan
from aerial.experiment.progress import run_status
from aerial.paper_figures.report_folder import ITEMS
from aerial.workflow import resources
from aerial.workflow.launching import arguments
from aerial.workflow.launching.endings import explain_failure, explain_stop, outputs
from aerial.workflow.launching.snakemake_process import SnakemakeProcess
from aerial.workflow.status import Status
from aerial.workflow.sweep import FIDELITY, SCRATCH, check_before_jobs

_WORKFLOW = Path(__file__).parents[1]
USAGE_ERROR = 2
_POLL_SECONDS = 2
TARGETS = ("all", "train_all", *sorted(ITEMS), FIDELITY)


class Slurm(NamedTuple):
    partition: str | None = None
    account: str | None = None

    def names(self) -> dict[str, str]:
        return {kind: name for kind, name in self._asdict().items() if name}


def _freeze(config: str, plan: Plan, out: Path) -> Path:
    """A copy for the jobs to read: those on a cluster start days later, when the file may have changed."""
    text = yaml.safe_dump({"name": plan.name} | read_config(config_path(config)), sort_keys=False)
    copy = out / SCRATCH / "configs" / f"{hashlib.sha256(text.encode()).hexdigest()[:12]}.yaml"
    if not (copy.exists() and copy.read_text() == text):
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(text)
    return copy


def _arguments(config: Path, out: Path, cores: int | None, slurm: bool) -> list[str]:
    return [
        *("--configfile", str(config.absolute())),
        *(["--jobs" if slurm else "--cores", str(cores)] if cores else []),
        *("--quiet", "rules", "host", "reason"),
        *("--snakefile", str(_WORKFLOW / "rules" / "all.smk")),
        *("--workflow-profile", str(_WORKFLOW / "profiles" / ("slurm" if slurm else "default"))),
        *("--directory", str(out.absolute())),
    ]


def _check_slurm() -> None:
    """Without a cluster, Snakemake would fail and retry each of thousands of submissions."""
    for program in ("sbatch", "sinfo"):
        if not shutil.which(program):
            raise UserError(f"--slurm needs Slurm's {program}, which is not on the PATH")
    asked = subprocess.run(["sinfo"], capture_output=True, text=True, errors="replace")
    if asked.returncode:
        cause = asked.stderr.strip().rpartition("\n")[2]
        raise UserError(
            f"no Slurm cluster answers ({cause}). Without --slurm, the runs train on this machine"
        )


def wait_for_others(status: Status) -> bool:
    """Jobs outlive a killed Snakemake, and two configs can share a run. Says whether there were any."""
    folders = [status.folders[run] for run in status.runs("running")]
    if folders:
        print(
            f"Waiting for {len(folders):,} of the runs, which another process is training.", file=sys.stderr
        )
    for folder in folders:
        while run_status(folder).state == "running":
            time.sleep(_POLL_SECONDS)
    return bool(folders)


class Prepared(NamedTuple):
    plan: Plan
    config: Path
    """The copy that the jobs read."""
    options: list[str]
    extra: list[str]

    def snakemake(self, *targets: str) -> SnakemakeProcess:
        return SnakemakeProcess([*self.options, *targets, *self.extra])


def prepare(
    config: str, out: Path, cores: int | None, slurm: Slurm | None, device: str, extra: Sequence[str]
) -> Prepared:
    """Checks everything, and sets the variables that the jobs read."""
    if config in TARGETS and not Path(config).is_file():
        raise UserError(f"{config} is a target, not a config: put it after `--`, as `aerial run -- {config}`")
    plan = load_plan(config)
    check_before_jobs(plan, out)
    if slurm:
        _check_slurm()
    ours = {"--jobs" if slurm else "--cores": str(cores)} if cores else {}
    names = slurm.names() if slurm else {}
    extra = arguments.checked(extra, ours | {f"slurm_{kind}": name for kind, name in names.items()})
    if not re.fullmatch(r"cpu|cuda(:\d+)?", device):
        raise UserError(f"--device takes cpu, cuda or cuda:N, not {device!r}")
    os.environ["AERIAL_DEVICE"] = device
    os.environ[resources.ON_SLURM] = "1" if slurm else ""
    os.environ.update({f"SBATCH_{kind.upper()}": name for kind, name in names.items()})
    frozen = _freeze(config, plan, out)
    return Prepared(plan, frozen, _arguments(frozen, out, cores, bool(slurm)), extra)


def launch(
    config: str, out: Path, cores: int | None, slurm: Slurm | None, device: str, extra: Sequence[str]
) -> int:
    """Returns the exit status."""
    prepared = prepare(config, out, cores, slurm, device, extra)
    plan, snakemake = prepared.plan, prepared.snakemake()
    failed = snakemake.run(plan.name)
    if failed and snakemake.unknown_target:
        raise UserError(
            f"did you mean the target {known_name(snakemake.unknown_target, TARGETS, 'target')!r}?"
        )
    if failed == USAGE_ERROR and not snakemake.interrupted:
        return 1
    if failed and not snakemake.interrupted and wait_for_others(Status(plan, out)):
        failed = snakemake.run(plan.name)
    if failed or snakemake.interrupted:
        status = Status(plan, out)
        said = explain_stop(status) if snakemake.interrupted else explain_failure(status, config)
        print(said, file=sys.stderr)
        return 1
    for line in outputs(plan, out, extra) if snakemake.made_targets or not extra else []:
        print(line)
    return 0
