"""Commands that play or compute a policy."""

from pathlib import Path
from typing import Annotated, TypeVar

from typer import Argument, Option

from ...envs.errors import UserError

Value = TypeVar("Value")

_EPISODES = 400


def _once[Value](option: str, values: list[Value] | None) -> Value | None:
    """The parser keeps only the last of a repeated option, unless it is declared as a list."""
    if values and len(values) > 1:
        raise UserError(f"--{option} is given {len(values)} times: only --phi and --k may be repeated")
    return values[0] if values else None


def evaluate(
    policy: Annotated[
        Path, Argument(metavar="POLICY", help="A finished run's folder, or a PyMARL network's agent.th.")
    ],
    env: Annotated[list[str] | None, Option(metavar="MAP", help="The map that an agent.th plays.")] = None,
    phi: Annotated[
        list[str] | None,
        Option(metavar="P", help="Chance that an agent's observation is negated, as 0.15. May be repeated."),
    ] = None,
    k: Annotated[
        list[str] | None,
        Option("--k", metavar="K", help="Random steps before each episode starts. May be repeated."),
    ] = None,
    backend: Annotated[
        list[str] | None, Option(metavar="sim|sc2", help="The built-in simulator, or StarCraft II.")
    ] = None,
    episodes: Annotated[
        list[int] | None,
        Option(min=1, max=1_000_000, metavar="N", help=f"Greedy episodes to play.  [default: {_EPISODES}]"),
    ] = None,
    seed: Annotated[list[str] | None, Option(metavar="S", help="Seeds those episodes.  [default: 0]")] = None,
    gif: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Also draw one simulated battle for each phi and K.")
    ] = None,
    heat_map: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Also draw the phi by K grid, as .png, .pdf or .svg.")
    ] = None,
    save_agent: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Also write the network as PyMARL's agent.th.")
    ] = None,
) -> None:
    """Play a trained policy under any phi, K or backend.

    Each defaults to what the run was trained with; for an agent.th, to plain SMAC in the simulator. Every phi
    is played with every K.
    """
    from ..evaluating import evaluate_policy

    options = {"phi": phi or [], "k": k or []}
    for name, values in {"env": env, "backend": backend, "seed": seed}.items():
        if (value := _once(name, values)) is not None:
            options[name] = [value]
    count = _once("episodes", episodes) or _EPISODES
    outputs = _once("gif", gif), _once("save-agent", save_agent), _once("heat-map", heat_map)
    evaluate_policy(policy, options, count, *outputs)


def solve(
    horizon: Annotated[int, Option(metavar="T", help="Steps in an episode.")] = 4,
    classic: Annotated[
        bool, Option("--classic", help="Opening a door resets the tiger and play goes on, instead of ending.")
    ] = False,
) -> None:
    """Print Dec-Tiger's optimal policy and its exact value."""
    from ...envs import dec_tiger_solver

    print(dec_tiger_solver.solve(horizon, classic).describe())
