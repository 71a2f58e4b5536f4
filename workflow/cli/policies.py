"""Commands that play or compute a policy."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from aerial.workflow.cli.options import Backend, K, Phi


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
    from aerial.workflow.evaluating import evaluate_policy

    evaluate_policy(run_dir, {"phi": phi, "k": k, "backend": backend, "seed": seed}, episodes, gif)


def solve(
    horizon: Annotated[int, Option(metavar="T", help="Steps in an episode.")] = 4,
    classic: Annotated[
        bool, Option("--classic", help="Opening a door resets the tiger and play goes on, instead of ending.")
    ] = False,
) -> None:
    """Print Dec-Tiger's optimal policy and its exact value."""
    from aerial.envs import dec_tiger_solver

    print(dec_tiger_solver.solve(horizon, classic).describe())
