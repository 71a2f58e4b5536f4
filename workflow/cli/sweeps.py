"""Commands on a whole config."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from aerial.envs.errors import UserError
from aerial.workflow.cli.options import Config, Device, Results

Hours = Annotated[
    float | None,
    Option(
        "--budget",
        metavar="HOURS",
        help="Core-hours to spend on the config's open claims, in all its calls together.",
    ),
]
Claims = Annotated[
    list[str] | None,
    Option("--claim", metavar="ID", help="Spend the budget on this claim only. Can be repeated."),
]


def _check_claims(hours: float | None, claims: list[str] | None) -> None:
    if claims and hours is None:
        raise UserError("--claim says what a budget is for: add --budget HOURS")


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
    hours: Hours = None,
    claims: Claims = None,
) -> None:
    """Train a config's missing runs and write its report.

    Runs go to DIR/runs/ and the report to DIR/<config name>/report/. Stop it at any time: the same
    command goes on from the checkpoints.

    With --budget, it trains only what the open claims need, the cheapest evidence first, and stops
    each comparison once it is settled.

    Arguments after a final `--` go to Snakemake. `-- -n` is a dry run. The targets are table1, table2,
    figure1 to figure6, train_all (no report) and fidelity (the simulator beside the real game), as in
    `aerial run -- table2`.
    """
    from aerial.workflow.launching.launch import Slurm, launch

    if not slurm and (partition or account):
        raise UserError("--partition and --account are for Slurm: add --slurm")
    cluster = Slurm(partition, account) if slurm else None
    _check_claims(hours, claims)
    if hours is None:
        raise typer.Exit(launch(config, out, cores, cluster, device, context.obj))
    from aerial.workflow.budget.spending import spend
    from aerial.workflow.budget.standing import Budget

    raise typer.Exit(spend(config, Budget(hours, claims or ()), out, cores, cluster, device, context.obj))


def plan(
    config: Config = "quick",
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False,
    measure: Annotated[bool, Option("--measure", help="Time this machine again.")] = False,
    hours: Hours = None,
    claims: Claims = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="With --budget: the folder whose runs and spending count.  [default: results]"
        ),
    ] = None,
) -> None:
    """Check a config and estimate its core-hours, memory and disk.

    With --budget, it says instead which claims that budget is likely to settle.

    The first call times a few seconds of training on this machine, and keeps the result.
    """
    from aerial.experiment.plan import config_path, load_plan
    from aerial.workflow.estimate import describe, estimate
    from aerial.workflow.timing import measure_machine

    _check_claims(hours, claims)
    if out and hours is None:
        raise UserError("--out is for --budget here. `aerial status` gives the time left in a results folder")
    planned = load_plan(config)
    if hours is not None:
        from aerial.workflow.budget import overview
        from aerial.workflow.budget.standing import Budget, Standing

        budget = Budget(hours, claims or ())
        standing = Standing(planned, config_path(config), out or Path("results"), budget, measure)
        found = overview.prospects(standing)
        print(json.dumps(found, indent=2) if as_json else overview.describe(standing, found))
        return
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
