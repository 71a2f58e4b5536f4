"""A trained policy, played under any setting."""

from contextlib import closing
from typing import Any

import numpy as np
from torch import nn

from ..experiment.settings import DEC_TIGER, RunSettings
from .evaluation import Outcome, evaluate, evaluate_exactly, greedy_steps, make_env
from .rollout import draw_seeds


def play(agent: nn.Module, settings: RunSettings, episodes: int) -> Outcome:
    """Of `settings`, only the environment, backend, phi, K and seed count."""
    if settings.env == DEC_TIGER:
        return evaluate_exactly(agent)
    with closing(make_env(settings, episodes)) as env:
        return evaluate(agent, env, draw_seeds(np.random.default_rng(settings.seed), episodes))


def record_battle(agent: nn.Module, settings: RunSettings) -> list[Any]:
    """Snapshots of the first episode that `play` plays in the simulator."""
    env: Any = make_env(settings)
    seeds = draw_seeds(np.random.default_rng(settings.seed), 1)
    return [env.unwrapped.snapshot(0) for _ in greedy_steps(agent, env, seeds)]
