"""Stored episodes, and batches of them packed without padding."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from aerial.algorithms.kernels.activations import Floats
from aerial.algorithms.kernels.gru import Sizes
from aerial.algorithms.kernels.packing import place_episode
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


class StepFields:
    """Room for one episode's rows, with a view of each field. A learner that needs no state stores none."""

    def __init__(self, spec: EnvSpec, with_state: bool) -> None:
        rows, agents = spec.episode_limit + 1, spec.n_agents
        sizes = [agents * spec.obs_size, spec.state_size * with_state, agents * spec.n_actions, agents, 1]
        self.steps = np.zeros((rows, sum(sizes)), np.float32)
        obs, self.state, available, self.actions, rewards = np.split(
            self.steps, np.cumsum(sizes[:-1]), axis=1
        )
        self.obs, self.available = obs.reshape(rows, agents, -1), available.reshape(rows, agents, -1)
        self.rewards = rewards[:, 0]

    def episode(self, length: int, terminal: bool) -> Episode:
        self.actions[length] = self.rewards[length] = 0
        return Episode(self.steps[: length + (not terminal)].copy(), terminal)


@dataclass(frozen=True)
class Batch:
    """One row for each step of each episode: first all steps 0, then all steps 1, and so on."""

    sizes: Sizes  # [longest episode]: the rows at each step; the longest episodes come first
    inputs: Tensor  # [rows, agents, input size]
    state: Tensor  # [rows, state size], with no columns if the learner uses no state
    available: Tensor  # [rows, agents, actions]
    actions: Tensor  # [rows, agents]
    rewards: Tensor  # [rows]
    next_row: Tensor  # [rows]
    continues: Tensor  # [rows]: 1 where the episode has a next row, else 0
    shares: Tensor  # [rows]: 1 / real steps, and 0 in rows that are only bootstrapped from

    def at_next_step(self, values: Tensor) -> Tensor:
        """[rows] to [rows], with 0 after a terminal step."""
        return values[self.next_row] * self.continues

    def mean(self, values: Tensor) -> Tensor:
        """The mean of [rows] over real steps."""
        return values @ self.shares


def pack(episodes: Sequence[Episode], spec: EnvSpec, with_state: bool, device: torch.device) -> Batch:
    episodes = sorted(episodes, key=lambda episode: -len(episode.steps))
    lengths = np.array([len(episode.steps) for episode in episodes])
    step_of_row, rank_of_row = np.nonzero(np.arange(lengths[0])[:, None] < lengths)
    sizes = np.bincount(step_of_row)
    first_rows, rows, agents = sizes.cumsum() - sizes, len(step_of_row), spec.n_agents

    inputs = np.empty((rows, agents, input_size(spec)), np.float32)
    state = np.empty((rows, spec.state_size * with_state), np.float32)
    available = np.empty((rows, agents, spec.n_actions), np.bool_)
    actions, rewards = np.empty((rows, agents), np.int64), np.empty(rows, np.float32)
    destinations = first_rows, inputs, state, available.reshape(rows, -1), actions, rewards
    for rank, episode in enumerate(episodes):
        place_episode(episode.steps, rank, *destinations)

    continues = step_of_row + 1 < lengths[rank_of_row]
    next_row = np.arange(rows) + sizes[step_of_row] * continues
    real = continues | np.array([episode.terminal for episode in episodes])[rank_of_row]
    shares = (real / np.count_nonzero(real)).astype(np.float32)
    arrays = inputs, state, available, actions, rewards, next_row, continues.astype(np.float32), shares
    return Batch(sizes, *(torch.from_numpy(array).to(device) for array in arrays))
