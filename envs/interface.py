"""What the training loop asks of every environment."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aerial.envs.errors import UserError


@dataclass(frozen=True)
class EnvSpec:
    n_agents: int
    n_actions: int
    obs_size: int
    state_size: int
    episode_limit: int


def input_size(spec: EnvSpec) -> int:
    """What an agent's network takes: its observation, its last action and its id."""
    return spec.obs_size + spec.n_actions + spec.n_agents


class EpisodeLost(Exception):
    """The game dropped out in mid-episode. Reset and play the episode again."""


class EnvBatch(ABC):
    """`size` independent episodes, stepped together.

    The arrays are overwritten in place and never replaced. An episode depends only on its seed and its
    actions, not on its slot, the batch's size or earlier episodes, so a checkpoint holds no environment.
    """

    def __init__(self, spec: EnvSpec, size: int) -> None:
        self.spec = spec
        self.size = size
        self.obs = np.zeros((size, spec.n_agents, spec.obs_size), np.float32)
        self.state = np.zeros((size, spec.state_size), np.float32)
        self.available = np.zeros((size, spec.n_agents, spec.n_actions), np.bool_)
        self.reward = np.zeros(size, np.float64)
        self.done = np.ones(size, np.bool_)
        self.won = np.zeros(size, np.bool_)
        self.every_slot = np.ones(size, np.bool_)

    @property
    def unwrapped(self) -> EnvBatch:
        """The backend beneath any wrapper."""
        return self

    def slots_to_reset(self, seeds: NDArray[np.int64], which: NDArray[np.bool_] | None) -> NDArray[np.bool_]:
        """Checks `reset`'s arguments, as compiled code checks no bounds."""
        which = self.every_slot if which is None else which
        are_arrays = isinstance(seeds, np.ndarray) and isinstance(which, np.ndarray)
        if not (are_arrays and seeds.shape == which.shape == (self.size,)):
            raise UserError(f"expected NumPy arrays with a seed and a flag for each of {self.size} episodes")
        if seeds.dtype.kind not in "iu":
            raise UserError(f"seeds are whole numbers, not {seeds.dtype}")
        if which.dtype.kind != "b":
            # To NumPy, whole numbers would be the slots' indices.
            raise UserError(f"`which` is a boolean flag for each episode, not {which.dtype}")
        return which

    def checked_actions(self, actions: NDArray[np.int64]) -> NDArray[np.int64]:
        """`step`'s argument in the one layout that compiled code takes, or it would be compiled afresh."""
        actions, shape = np.asarray(actions), (self.size, self.spec.n_agents)
        if actions.shape != shape:
            raise UserError(f"expected actions of shape {shape}, got {actions.shape}")
        if actions.dtype.kind not in "iu":
            raise UserError(f"actions are whole numbers, not {actions.dtype}")
        return np.ascontiguousarray(actions, np.int64)

    @abstractmethod
    def reset(self, seeds: NDArray[np.int64], which: NDArray[np.bool_] | None = None) -> None:
        """Start an episode from `seeds[i]` (0 to 2**63 - 1) in each slot i, or only where `which[i]`."""

    @abstractmethod
    def step(self, actions: NDArray[np.int64]) -> None:
        """Play `actions` [size, n_agents].

        A slot whose `done` is set ignores its actions and keeps its arrays, with reward 0. A wrapper may
        set and clear `done` to pause an episode.
        """

    def close(self) -> None:  # noqa: B027
        """Release the game, where there is one."""


class BattleBatch(EnvBatch):
    """A SMAC backend, which also gives what SMAC's `info` reports."""

    def __init__(self, spec: EnvSpec, size: int) -> None:
        super().__init__(spec, size)
        self.dead_allies = np.zeros(size, np.int64)
        self.dead_enemies = np.zeros(size, np.int64)
        self.timed_out = np.zeros(size, np.bool_)

    def refusal(self, slot: int, agent: int, action: int) -> UserError:
        choices = np.flatnonzero(self.available[slot, agent]).tolist()
        return UserError(f"agent {agent} cannot take action {action}: it has {choices}")
