"""Stored episodes, and batches of them packed without padding."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from aerial.algorithms.kernels.activations import Floats
from aerial.algorithms.kernels.layout import Layout, Sizes
from aerial.algorithms.kernels.packing import place_episode, row_order
from aerial.envs.interface import EnvSpec, input_size


class Episode(NamedTuple):
    steps: Floats
    """One row a step (see `StepFields`). If not terminal, a last row holds the view to bootstrap from."""
    terminal: bool

    @property
    def length(self) -> int:
        return len(self.steps) - (not self.terminal)

    @property
    def total_reward(self) -> float:
        return float(self.steps[:, -1].sum(dtype=np.float64))


def field_sizes(spec: EnvSpec, with_state: bool) -> list[int]:
    """A stored row's observations, state, masks, actions and reward."""
    agents = spec.n_agents
    return [agents * spec.obs_size, spec.state_size * with_state, agents * spec.n_actions, agents, 1]


class StepFields:
    """Room for one episode's rows, with a view of each field. A learner that needs no state stores none."""

    def __init__(self, spec: EnvSpec, with_state: bool) -> None:
        rows, agents = spec.episode_limit + 1, spec.n_agents
        sizes = field_sizes(spec, with_state)
        self.steps = np.zeros((rows, sum(sizes)), np.float32)
        obs, self.state, available, self.actions, rewards = np.split(
            self.steps, np.cumsum(sizes[:-1]), axis=1
        )
        self.obs, self.available = obs.reshape(rows, agents, -1), available.reshape(rows, agents, -1)
        self.rewards = rewards[:, 0]

    def episode(self, length: int, terminal: bool) -> Episode:
        self.actions[length] = self.rewards[length] = 0
        return Episode(self.steps[: length + (not terminal)].copy(), terminal)


def random_episode(spec: EnvSpec, length: int, with_state: bool, rng: np.random.Generator) -> Episode:
    """Noise with legal actions, for trials and timings."""
    fields = StepFields(spec, with_state)
    fields.steps[: length + 1] = rng.random((length + 1, fields.steps.shape[1]), np.float32)
    fields.actions[:] = rng.integers(spec.n_actions, size=fields.actions.shape)
    fields.available[:] = fields.available < 0.6
    np.put_along_axis(fields.available, fields.actions[..., None].astype(int), 1, axis=2)
    return fields.episode(length, terminal=True)


@dataclass(frozen=True)
class Batch:
    """One row for each step of each episode: first all steps 0, then all steps 1, and so on."""

    sizes: Sizes | Layout  # the rows at each step, or in a captured update their layout
    inputs: Tensor  # [rows, agents, input size]
    state: Tensor  # [rows, state size], with no columns if the learner uses no state
    available: Tensor  # [rows, agents, actions]
    actions: Tensor  # [rows, agents]
    rewards: Tensor  # [rows]
    next_row: Tensor  # [rows]
    continues: Tensor  # [rows]: 1 where the episode has a next row, else 0
    shares: Tensor  # [rows]: 1 / real steps, and 0 in rows that are only bootstrapped from

    @property
    def is_one_step(self) -> bool:
        return not isinstance(self.sizes, Layout) and len(self.sizes) == 1

    def at_next_step(self, values: Tensor) -> Tensor:
        """[rows] to [rows], with 0 after a terminal step."""
        return values[self.next_row] * self.continues

    def mean(self, values: Tensor) -> Tensor:
        """The mean of [rows] over real steps."""
        return (values * self.shares).sum()


class RowOrder(NamedTuple):
    """For each row of a batch: its step, its episode, and the fields of `Batch` that follow from those."""

    step: Sizes
    rank: Sizes
    next_row: Sizes
    continues: Floats
    shares: Floats


def order_rows(episodes: Sequence[Episode], rows: Sizes) -> RowOrder:
    """`episodes` come longest first, and get these numbers of `rows`. Any beyond their own are padding."""
    stored = np.array([len(episode.steps) for episode in episodes])
    lengths = stored - np.array([not episode.terminal for episode in episodes])
    return RowOrder(*row_order(rows, stored, lengths))


def pack(episodes: Sequence[Episode], spec: EnvSpec, with_state: bool, device: torch.device) -> Batch:
    episodes = sorted(episodes, key=lambda episode: -len(episode.steps))
    order = order_rows(episodes, np.array([len(episode.steps) for episode in episodes]))
    sizes = np.bincount(order.step)
    first_rows, rows, agents = sizes.cumsum() - sizes, len(order.step), spec.n_agents

    inputs = np.empty((rows, agents, input_size(spec)), np.float32)
    state = np.empty((rows, spec.state_size * with_state), np.float32)
    available = np.empty((rows, agents, spec.n_actions), np.bool_)
    actions, rewards = np.empty((rows, agents), np.int64), np.empty(rows, np.float32)
    destinations = first_rows, inputs, state, available.reshape(rows, -1), actions, rewards
    for rank, episode in enumerate(episodes):
        place_episode(episode.steps, rank, *destinations)

    arrays = inputs, state, available, actions, rewards, order.next_row, order.continues, order.shares
    tensors = map(torch.from_numpy, arrays)
    return Batch(sizes, *(tensors if device.type == "cpu" else (tensor.to(device) for tensor in tensors)))
