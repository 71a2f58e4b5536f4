"""Plays and records training episodes."""

from collections.abc import Callable

import numpy as np

from aerial.algorithms.actor import Actor
from aerial.algorithms.episodes import Episode, StepFields
from aerial.algorithms.learner import Learner
from aerial.algorithms.networks import Agent
from aerial.envs.interface import EnvBatch


def draw_seeds(rng: np.random.Generator, count: int) -> np.ndarray:
    return (rng.bit_generator.random_raw(count) >> 1).astype(np.int64)


class Rollout:
    def __init__(self, learner: Learner, env: EnvBatch, agent: Agent | None = None) -> None:
        """`agent` is a copy of the learner's, if that is to play in its place."""
        self._env = env
        self._actor = Actor(agent or learner.agent, env.spec, size=1)
        self._fields = StepFields(env.spec, learner.uses_state)
        self._bootstrap_horizon = learner.settings.bootstrap_horizon

    def play(
        self, epsilon: float | None, rng: np.random.Generator, meanwhile: Callable[[], None] = lambda: None
    ) -> Episode:
        """`meanwhile` is called once the episode has drawn its random numbers, before its first step."""
        env, actor, fields, limit = self._env, self._actor, self._fields, self._env.spec.episode_limit
        obs, state, available = env.obs[0], env.state[0, : fields.state.shape[1]], env.available[0]
        env.reset(draw_seeds(rng, 1))
        actor.reset()
        coins = rng.random((limit, env.spec.n_agents))
        meanwhile()
        step = 0
        while True:
            fields.obs[step], fields.state[step], fields.available[step] = obs, state, available
            if env.done[0]:
                return fields.episode(step, terminal=not (self._bootstrap_horizon and step == limit))
            fields.actions[step] = actions = actor.act(obs, available, coins[step], epsilon)
            env.step(actions)
            fields.rewards[step] = env.reward[0]
            step += 1
