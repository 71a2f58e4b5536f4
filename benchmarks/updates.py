"""One learner update against its floor."""

import statistics

import numpy as np

from aerial.algorithms.episodes import random_episode
from aerial.algorithms.learner import build_learner
from aerial.envs import env_spec
from aerial.experiment.costs import EPISODE_STEPS
from aerial.experiment.settings import resolve
from benchmarks.core import Core, times
from benchmarks.floor import floor_seconds


def time_update(algorithm: str, env: str, core: Core, repeats: int = 9) -> tuple[float, float]:
    """The median seconds of an update, with the packing of its batch, and its floor."""
    settings, spec = resolve({"algorithm": algorithm, "env": env}), env_spec(env)
    learner, rng = build_learner(settings, spec), np.random.default_rng(0)
    count = settings.ppo_episodes if algorithm == "mappo" else settings.batch_episodes
    lengths = np.linspace(*EPISODE_STEPS[env], count).round().astype(int).tolist()
    episodes = [random_episode(spec, length, learner.uses_state, rng) for length in lengths]
    seconds = times(lambda: learner.update(episodes), 2 + repeats)[2:]
    return statistics.median(seconds), floor_seconds(settings, lengths, core)
