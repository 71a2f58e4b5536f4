"""Commands that play or compute a policy."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def evaluate(
    policy: Annotated[
        Path, Argument(metavar="POLICY", help="A finished run's folder, or a PyMARL network's agent.th.")
    ],
    env: Annotated[str | None, Option(metavar="MAP", help="The map that an agent.th plays.")] = None,
    phi: Annotated[
        list[str] | None,
        Option(metavar="P", help="Chance that an agent's observation is negated, as 0.15. May be repeated."),
    ] = None,
    k: Annotated[
        list[str] | None,
        Option("--k", metavar="K", help="Random steps before each episode starts. May be repeated."),
    ] = None,
    backend: Annotated[
        str | None, Option(metavar="sim|sc2", help="The built-in simulator, or StarCraft II.")
    ] = None,
    episodes: Annotated[
        int, Option(min=1, max=1_000_000, metavar="N", help="Greedy episodes to play.")
    ] = 400,
    seed: Annotated[str | None, Option(metavar="S", help="Seeds those episodes.  [default: 0]")] = None,
    gif: Annotated[
        Path | None, Option(metavar="FILE", help="Also draw one simulated battle for each phi and K.")
    ] = None,
    heat_map: Annotated[
        Path | None, Option(metavar="FILE", help="Also draw the phi by K grid, as .png, .pdf or .svg.")
    ] = None,
    save_agent: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the network as PyMARL's agent.th.")
    ] = None,
) -> None:
    """Play a trained policy under any phi, K or backend.

    Each defaults to what the run was trained with; for an agent.th, to plain SMAC in the simulator. Every phi
    is played with every K.
    """
    from ..evaluating import evaluate_policy

    single = {"env": env, "backend": backend, "seed": seed}
    options = {name: [value] for name, value in single.items() if value is not None}
    evaluate_policy(policy, options | {"phi": phi or [], "k": k or []}, episodes, gif, save_agent, heat_map)


def solve(
    horizon: Annotated[int, Option(metavar="T", help="Steps in an episode.")] = 4,
    classic: Annotated[
        bool, Option("--classic", help="Opening a door resets the tiger and play goes on, instead of ending.")
    ] = False,
) -> None:
    """Print Dec-Tiger's optimal policy and its exact value."""
    from ...envs import dec_tiger_solver

    print(dec_tiger_solver.solve(horizon, classic).describe())
