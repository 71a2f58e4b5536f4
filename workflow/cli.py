"""The `aerial` command. Each command imports what it needs when it runs, so that all start fast."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from aerial.experiment.registry import ALGORITHMS

app = typer.Typer(
    help="Reproduce the AERIAL paper (Phan et al., 2023): train its agents, then write its tables, its "
    "figures and a verdict on each claim. Start with `aerial run quick`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

Config = Annotated[str, Argument(metavar="CONFIG", help="quick, paper, or a YAML file that extends one.")]
Results = Annotated[
    Path, Option(metavar="DIR", help="The results folder, which holds runs/ and the reports.")
]
RunsDir = Annotated[Path, Argument(metavar="RUNS_DIR", help="Any folder with run folders below it.")]
Device = Annotated[
    str,
    Option(
        "--device",
        metavar="DEVICE",
        envvar="AERIAL_DEVICE",
        help="Where the networks train: cpu, cuda or cuda:N. A run can resume on another device.",
    ),
]
Phi = Annotated[
    str | None, Option(metavar="P", help="Chance that an agent's observation is negated, as 0.15.")
]
K = Annotated[str | None, Option("--k", metavar="K", help="Random steps before each episode starts.")]
Backend = Annotated[str | None, Option(metavar="sim|sc2", help="The built-in simulator, or StarCraft II.")]


def _print_version(asked: bool) -> None:
    if asked:
        from aerial.experiment.run_folder import code_version

        print(f"aerial-suite {code_version()}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def run(
    context: typer.Context,
    config: Config = "quick",
    out: Results = Path("results"),
    cores: Annotated[
        int | None, Option(min=1, metavar="N", help="Jobs at a time.  [default: all cores; 500 on Slurm]")
    ] = None,
    slurm: Annotated[bool, Option("--slurm", help="Submit each run as a Slurm job.")] = False,
    device: Device = "cpu",
) -> None:
    """Train a config's missing runs and write its report.

    Runs go to DIR/runs/ and the report to DIR/<config name>/report/. Stop it at any time: the same
    command goes on from the checkpoints.

    Arguments after a final `--` go to Snakemake. `-- -n` is a dry run. The targets are table1, table2,
    figure1 to figure6, train_all (no report) and fidelity (the simulator beside the real game), as in
    `aerial run -- table2`.
    """
    from aerial.workflow.launch import launch

    raise typer.Exit(launch(config, out, cores, slurm, device, context.obj))


@app.command()
def plan(
    config: Config = "quick",
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False,
) -> None:
    """Check a config and estimate its core-hours, memory and disk."""
    from aerial.experiment.plan import load_plan
    from aerial.workflow.estimate import describe, estimate

    estimated = estimate(load_plan(config))
    print(json.dumps(estimated, indent=2) if as_json else describe(estimated))


@app.command()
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


@app.command()
def train(
    algorithm: Annotated[str, Option(metavar="A", help=f"One of {', '.join(ALGORITHMS)}.")],
    env: Annotated[str, Option(metavar="E", help="dec_tiger, or a SMAC map such as 3m or 3s5z.")],
    out: Annotated[Path, Option(metavar="RUN_DIR", help="The run's folder.")],
    backend: Backend = "sim",
    phi: Phi = "0",
    k: K = "0",
    seed: Annotated[str, Option(metavar="S", help="The same seed gives the same run.")] = "0",
    steps: Annotated[
        str | None, Option(metavar="N", help="Environment steps.  [default: 2e6; 2e5 on dec_tiger]")
    ] = None,
    assignments: Annotated[
        list[str] | None,
        Option(
            "--set", metavar="KEY=VALUE", help="Any setting that `aerial settings` lists. Can be repeated."
        ),
    ] = None,
    device: Device = "cpu",
    checkpoint_seconds: Annotated[
        float,
        Option(min=0, metavar="T", envvar="AERIAL_CHECKPOINT_SECONDS", help="Time between checkpoints."),
    ] = 600,
    memory_mb: Annotated[
        int | None,
        Option(min=1, metavar="MB", help="Memory that the run must fit.  [default: what the job has]"),
    ] = None,
) -> None:
    """Train one run, with the paper's settings unless overridden.

    Ctrl-C or SIGTERM writes a checkpoint, and the same command resumes from it.
    """
    from aerial.workflow.one_run import settings_from_options, train_run

    options = {"algorithm": algorithm, "env": env, "backend": backend, "phi": phi, "k": k, "seed": seed}
    settings = settings_from_options(options | {"steps": steps}, assignments or [])
    train_run(settings, out, device, checkpoint_seconds, memory_mb)


@app.command()
def evaluate(
    run_dir: Annotated[Path, Argument(metavar="RUN_DIR", help="A finished run's folder.")],
    phi: Phi = None,
    k: K = None,
    backend: Backend = None,
    episodes: Annotated[
        int, Option(min=1, max=1_000_000, metavar="N", help="Greedy episodes to play.")
    ] = 400,
    seed: Annotated[str, Option(metavar="S", help="Seeds those episodes.")] = "0",
    gif: Annotated[Path | None, Option(metavar="FILE", help="Also draw one simulated battle.")] = None,
) -> None:
    """Play a trained policy under any phi, K or backend.

    Each defaults to what the run was trained with.
    """
    from aerial.workflow.one_run import evaluate_policy

    evaluate_policy(run_dir, {"phi": phi, "k": k, "backend": backend, "seed": seed}, episodes, gif)


@app.command()
def report(
    runs_dir: RunsDir,
    out: Annotated[
        Path, Option(metavar="DIR", help="The folder for index.html, the tables and the figures.")
    ],
    config: Annotated[
        str | None,
        Option(
            "--config",
            metavar="CONFIG",
            help="Selects the runs and tells which are missing.  "
            "[default: RUNS_DIR/config.yaml; without one, all runs count]",
        ),
    ] = None,
    partial: Annotated[
        bool, Option("--partial", help="Report the finished runs even if others are not.")
    ] = False,
) -> None:
    """Write the tables, figures and report from run folders. Never trains."""
    from aerial.paper_figures.report import write_report

    print(write_report(runs_dir, out, config, partial).progress)
    print(f"Report: {out / 'index.html'}")


@app.command("import")
def import_runs(
    sacred_dir: Annotated[Path, Argument(metavar="SACRED_DIR", help="Any folder with Sacred runs below it.")],
    out: Annotated[Path, Option(metavar="RUNS_DIR", help="Where the run folders go.")],
    game_version: Annotated[
        str | None,
        Option(metavar="V", help="StarCraft II's version, as 4.10, for logs that do not record it."),
    ] = None,
) -> None:
    """Turn PyMARL's Sacred logs into run folders.

    It reads PyMARL, PyMARL2, EPyMARL and the paper's own code, and says what it took and what it skipped.
    """
    from aerial.analysis.sacred import import_sacred

    outcomes = import_sacred(sacred_dir, out, game_version)
    print(*outcomes, sep="\n")
    raise typer.Exit(0 if any(outcome.folder for outcome in outcomes) else 1)


@app.command()
def export(runs_dir: RunsDir, out: Annotated[Path, Option(metavar="FILE", help="The JSON file.")]) -> None:
    """Write finished runs as JSON for marl-eval."""
    from aerial.analysis.marl_eval import export_marl_eval

    print(*export_marl_eval(runs_dir, out), sep="\n")


@app.command()
def solve(
    horizon: Annotated[int, Option(metavar="T", help="Steps in an episode.")] = 4,
    classic: Annotated[
        bool, Option("--classic", help="Opening a door resets the tiger and play goes on, instead of ending.")
    ] = False,
) -> None:
    """Print Dec-Tiger's optimal policy and its exact value."""
    from aerial.envs import dec_tiger_solver

    print(dec_tiger_solver.solve(horizon, classic).describe())


@app.command()
def settings() -> None:
    """List every setting with its default and its valid range."""
    from aerial.experiment.settings import describe_settings

    print(describe_settings())


@app.command(hidden=True)
def step(
    name: str,
    config: Annotated[Path, Option()],
    tables: Annotated[Path, Option()],
    out: Annotated[Path, Option()],
) -> None:
    """One of the workflow's jobs after training."""
    from aerial.experiment.plan import RUNS_FOLDER
    from aerial.paper_figures import steps

    if name == "collect":
        steps.collect(RUNS_FOLDER, config, tables)
    elif name == "scores":
        steps.score(tables)
    elif name == "page":
        steps.write_page(tables, out)
    elif name == "fidelity":
        from aerial.paper_figures.fidelity import write_fidelity

        write_fidelity(out)
    else:
        steps.write_item(name, tables, out)


def main() -> None:
    # Before NumPy or torch loads. Runs go side by side, one to a core, whatever the shell has set.
    for library in ("OMP", "MKL", "OPENBLAS", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    from aerial.workflow.console import errors_as_one_line

    # Split here: the parser would take `aerial run -- -n` as the config `-n`.
    arguments = sys.argv[1:]
    split = arguments.index("--") if arguments[:1] == ["run"] and "--" in arguments else len(arguments)
    with errors_as_one_line():
        app(arguments[:split], prog_name="aerial", obj=arguments[split + 1 :])
