"""A finished run's policy, played under any setting."""

from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from aerial.algorithms.evaluation import Outcome, evaluate, evaluate_exactly, greedy_steps, make_env
from aerial.algorithms.networks import Agent
from aerial.algorithms.policy_file import load_policy
from aerial.algorithms.rollout import draw_seeds
from aerial.envs import env_spec
from aerial.envs.errors import UserError
from aerial.experiment.run_folder import read_record
from aerial.experiment.settings import DEC_TIGER, RunSettings, resolve


def _open_run(folder: Path, **changes: Any) -> tuple[Agent, RunSettings]:
    trained = read_record(folder).settings
    agent = load_policy(folder, env_spec(trained.env), trained.agent_width)
    # Any algorithm's policy is the same network, so the run's own need not be in the registry.
    setting = trained.model_dump(include={"env", "backend", "phi", "k"}) | {"algorithm": "qmix"}
    return agent, resolve(setting | {name: value for name, value in changes.items() if value is not None})


def evaluate_run(
    folder: Path,
    phi: float | None = None,
    k: int | None = None,
    backend: str | None = None,
    episodes: int = 400,
    seed: int = 0,
) -> Outcome:
    """A finished run's policy. What is not given is as in its training."""
    agent, settings = _open_run(folder, phi=phi, k=k, backend=backend, seed=seed)
    if settings.env == DEC_TIGER:
        return evaluate_exactly(agent)
    with closing(make_env(settings, episodes)) as env:
        return evaluate(agent, env, draw_seeds(np.random.default_rng(seed), episodes))


def record_battle(folder: Path, phi: float | None = None, k: int | None = None, seed: int = 0) -> list[Any]:
    """Snapshots of the first episode that `evaluate_run` plays in the simulator."""
    agent, settings = _open_run(folder, phi=phi, k=k, backend="sim", seed=seed)
    if settings.env == DEC_TIGER:
        raise UserError("Dec-Tiger has no battle to show")
    env: Any = make_env(settings)
    seeds = draw_seeds(np.random.default_rng(seed), 1)
    return [env.unwrapped.snapshot(0) for _ in greedy_steps(agent, env, seeds)]
