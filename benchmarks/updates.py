"""One learner update against its floor."""

import statistics

import numpy as np

from aerial.algorithms.episodes import Episode, StepFields
from aerial.algorithms.learner import build_learner
from aerial.envs import env_spec
from aerial.envs.interface import EnvSpec
from aerial.experiment.costs import EPISODE_STEPS
from aerial.experiment.settings import resolve
from benchmarks.core import Core, times
from benchmarks.floor import floor_seconds


def random_episode(spec: EnvSpec, length: int, with_state: bool, rng: np.random.Generator) -> Episode:
    fields = StepFields(spec, with_state)
    fields.steps[: length + 1] = rng.random((length + 1, fields.steps.shape[1]), np.float32)
    fields.actions[:] = rng.integers(spec.n_actions, size=fields.actions.shape)
    fields.available[:] = fields.available < 0.6
    np.put_along_axis(fields.available, fields.actions[..., None].astype(int), 1, axis=2)
    return fields.episode(length, terminal=True)


def time_update(algorithm: str, env: str, core: Core, repeats: int = 9) -> tuple[float, float]:
    """The median seconds of an update, with the packing of its batch, and its floor."""
    settings, spec = resolve({"algorithm": algorithm, "env": env}), env_spec(env)
    learner, rng = build_learner(settings, spec), np.random.default_rng(0)
    count = settings.ppo_episodes if algorithm == "mappo" else settings.batch_episodes
    lengths = np.linspace(*EPISODE_STEPS[env], count).round().astype(int).tolist()
    episodes = [random_episode(spec, length, learner.uses_state, rng) for length in lengths]
    seconds = times(lambda: learner.update(episodes), 2 + repeats)[2:]
    return statistics.median(seconds), floor_seconds(settings, lengths, core)
