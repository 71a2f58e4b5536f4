"""Commands on one run's training."""

from pathlib import Path
from typing import Annotated

from typer import Option

from aerial.experiment.registry import ALGORITHMS
from aerial.workflow.cli.options import Backend, Device, K, Phi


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


def settings() -> None:
    """List every setting with its default and its valid range."""
    from aerial.experiment.settings import describe_settings

    print(describe_settings())
