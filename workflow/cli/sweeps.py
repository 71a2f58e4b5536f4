"""Commands on a whole config."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from aerial.envs.errors import UserError
from aerial.workflow.cli.options import Config, Device, Results


def run(
    context: typer.Context,
    config: Config = "quick",
    out: Results = Path("results"),
    cores: Annotated[
        int | None, Option(min=1, metavar="N", help="Jobs at a time.  [default: all cores; 500 on Slurm]")
    ] = None,
    slurm: Annotated[bool, Option("--slurm", help="Submit each run as a Slurm job.")] = False,
    partition: Annotated[str | None, Option(metavar="NAME", help="The Slurm partition.")] = None,
    account: Annotated[str | None, Option(metavar="NAME", help="The Slurm account.")] = None,
    device: Device = "cpu",
) -> None:
    """Train a config's missing runs and write its report.

    Runs go to DIR/runs/ and the report to DIR/<config name>/report/. Stop it at any time: the same
    command goes on from the checkpoints.

    Arguments after a final `--` go to Snakemake. `-- -n` is a dry run. The targets are table1, table2,
    figure1 to figure6, train_all (no report) and fidelity (the simulator beside the real game), as in
    `aerial run -- table2`.
    """
    from aerial.workflow.launching.launch import Slurm, launch

    if not slurm and (partition or account):
        raise UserError("--partition and --account are for Slurm: add --slurm")
    cluster = Slurm(partition, account) if slurm else None
    raise typer.Exit(launch(config, out, cores, cluster, device, context.obj))


def plan(
    config: Config = "quick",
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False,
    measure: Annotated[bool, Option("--measure", help="Time this machine again.")] = False,
) -> None:
    """Check a config and estimate its core-hours, memory and disk.

    The first call times a few seconds of training on this machine, and keeps the result.
    """
    from aerial.experiment.plan import load_plan
    from aerial.workflow.estimate import describe, estimate
    from aerial.workflow.timing import measure_machine

    planned = load_plan(config)
    measure_machine(planned.runs, again=measure)
    estimated = estimate(planned)
    print(json.dumps(estimated, indent=2) if as_json else describe(estimated))


def status(
    config: Config = "quick",
    out: Results = Path("results"),
    every: Annotated[bool, Option("--all", help="List every failed run, not only the first 20.")] = False,
) -> None:
    """Count done, running, failed and missing runs.

    Also gives the time left, and each failure's cause and log. It only reads, so it is safe while a
    sweep runs. An interrupted run waits for `aerial run` to resume it.
    """
    from aerial.experiment.plan import load_plan
    from aerial.workflow.status import Status

    print(Status(load_plan(config), out).describe(every))
