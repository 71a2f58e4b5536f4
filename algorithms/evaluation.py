"""Greedy play, and its mean outcome."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from torch import nn

from ..envs import dec_tiger, make_batch
from ..envs.interface import EnvBatch, EpisodeLost
from ..experiment.settings import RunSettings
from .actor import Actor
from .playing.players import own_random_numbers
from .playing.stock import stock_parameters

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


def replaying_if_lost[Result](
    play: Callable[[], Result], on_restart: Callable[[], None] = lambda: None
) -> Result:
    """An episode that the game dropped is played again. The adapter gives up if it keeps dropping."""
    while True:
        try:
            return play()
        except EpisodeLost:
            on_restart()


def _dec_tiger_actions(agent: nn.Module, histories: np.ndarray) -> np.ndarray:
    """[cases, steps, agents], from the number of the history that each agent sees in each case."""
    actor = Actor(agent, dec_tiger.SPEC, len(histories))
    actor.reset()
    available = np.ones((*histories.shape, dec_tiger.SPEC.n_actions), np.bool_)
    seen = np.ascontiguousarray(np.moveaxis(dec_tiger.OBSERVATION_HISTORIES[histories], 2, 0))
    return np.stack([actor.act(obs, available).copy() for obs in seen], axis=1)


def evaluate_exactly(agent: nn.Module) -> Outcome:
    """Dec-Tiger's expected outcome, from what the agents do in every history that they can see."""
    count = len(dec_tiger.OBSERVATION_HISTORIES)
    if stock_parameters(agent, dec_tiger.SPEC):
        actions = _dec_tiger_actions(agent, np.arange(count)[:, None].repeat(2, axis=1))
        first, second = actions[:, None, :, 0], actions[None, :, :, 1]
    else:
        # Another network may pass messages, so that what one agent does depends on what both have heard.
        with own_random_numbers(0):
            actions = _dec_tiger_actions(agent, np.array(list(np.ndindex(count, count))))
        first, second = np.moveaxis(actions.reshape(count, count, -1, 2), -1, 0)
    return Outcome(None, *dec_tiger.exact_outcome(first, second), 0)


def greedy_steps(agent: nn.Module, env: EnvBatch, seeds: np.ndarray) -> Iterator[None]:
    """Plays one episode for each seed in the first slots, pausing after the reset and after each step."""
    actor = Actor(agent, env.spec, env.size)
    actor.reset()
    env.reset(np.resize(seeds, env.size), np.arange(env.size) < len(seeds))
    yield
    with own_random_numbers(int(seeds[0])):
        while not env.done.all():
            env.step(actor.act(env.obs, env.available))
            yield


def totals(agent: nn.Module, env: EnvBatch, seeds: np.ndarray) -> np.ndarray:
    """The wins, return and steps of up to `env.size` greedy episodes, summed."""
    played = slice(len(seeds))
    rewards, steps = 0.0, 0
    for _ in greedy_steps(agent, env, seeds):
        rewards += env.reward[played].sum()
        steps += int(np.count_nonzero(~env.done[played]))
    return np.array([env.won[played].sum(), rewards, steps])


def evaluate(
    agent: nn.Module,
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
