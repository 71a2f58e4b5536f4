"""Greedy play, and its mean outcome."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from aerial.algorithms.actor import Actor
from aerial.algorithms.networks import Agent
from aerial.envs import dec_tiger, env_spec, make_batch
from aerial.envs.interface import EnvBatch, EpisodeLost
from aerial.experiment.settings import DEC_TIGER, RunSettings

Result = TypeVar("Result")

_SIMULATED_AT_ONCE = 32


class Outcome(NamedTuple):
    """Means over episodes. On Dec-Tiger they are exact expectations: no win rate, and 0 episodes."""

    win_rate: float | None
    mean_return: float
    length: float
    episodes: int


def make_env(settings: RunSettings, most_episodes: int = 1) -> EnvBatch:
    size = min(most_episodes, _SIMULATED_AT_ONCE) if settings.backend == "sim" else 1
    return make_batch(settings.env, size, settings.backend, settings.phi, settings.k)


def replaying_if_lost(play: Callable[[], Result], on_restart: Callable[[], None] = lambda: None) -> Result:
    """An episode that the game dropped is played again. The adapter gives up if it keeps dropping."""
    while True:
        try:
            return play()
        except EpisodeLost:
            on_restart()


def evaluate_exactly(agent: Agent) -> Outcome:
    """Dec-Tiger's expected outcome, from what each agent does in every history that it can see."""
    spec, histories = env_spec(DEC_TIGER), dec_tiger.OBSERVATION_HISTORIES
    actor = Actor(agent, spec, len(histories))
    actor.reset()
    available = np.ones((len(histories), spec.n_agents, spec.n_actions), np.bool_)
    seen = histories.swapaxes(0, 1)[:, :, None].repeat(spec.n_agents, axis=2)
    actions = np.stack([actor.act(obs, available).copy() for obs in seen], axis=1)
    return Outcome(None, *dec_tiger.exact_outcome(actions), 0)


def greedy_steps(agent: Agent, env: EnvBatch, seeds: np.ndarray) -> Iterator[None]:
    """Plays one episode for each seed in the first slots, pausing after the reset and after each step."""
    actor = Actor(agent, env.spec, env.size)
    actor.reset()
    env.reset(np.resize(seeds, env.size), np.arange(env.size) < len(seeds))
    yield
    while not env.done.all():
        env.step(actor.act(env.obs, env.available))
        yield


def totals(agent: Agent, env: EnvBatch, seeds: np.ndarray) -> np.ndarray:
    """The wins, return and steps of up to `env.size` greedy episodes, summed."""
    played = slice(len(seeds))
    rewards, steps = 0.0, 0
    for _ in greedy_steps(agent, env, seeds):
        rewards += env.reward[played].sum()
        steps += int(np.count_nonzero(~env.done[played]))
    return np.array([env.won[played].sum(), rewards, steps])


def evaluate(
    agent: Agent,
    env: EnvBatch,
    seeds: np.ndarray,
    guard: Callable[[Callable[[], np.ndarray]], np.ndarray] = replaying_if_lost,
) -> Outcome:
    """`guard` runs each group of episodes."""
    sums = np.zeros(3)
    for group in np.split(seeds, range(env.size, len(seeds), env.size)):
        sums += guard(lambda: totals(agent, env, group))  # noqa: B023
    win_rate, mean_return, length = (sums / len(seeds)).tolist()
    return Outcome(win_rate, mean_return, length, len(seeds))
