"""Chooses actions with an agent network, a step at a time."""

import numpy as np
from numpy.typing import NDArray
from torch import nn

from ..envs.interface import EnvSpec
from .kernels.activations import Floats
from .kernels.choice import Actions, Masks, choose_greedily, explore, sample_softmax
from .playing.players import CompiledPlayer, TorchPlayer
from .playing.stock import stock_parameters


class Actor:
    """The agents of `size` episodes, with their memories and last actions."""

    _player: CompiledPlayer | TorchPlayer

    def __init__(self, agent: nn.Module, spec: EnvSpec, size: int) -> None:
        rows = size * spec.n_agents
        self._agent, self._spec, self._size = agent, spec, size
        self._outputs = np.zeros((rows, spec.n_actions), np.float32)
        self._actions = np.zeros(rows, np.int64)
        self._joint_actions = self._actions.reshape(size, spec.n_agents)

    def reset(self) -> None:
        """Forget the last episodes, and take up the network as it now is."""
        if parameters := stock_parameters(self._agent, self._spec):
            self._player = CompiledPlayer(parameters, self._spec, self._size)
        else:
            self._player = TorchPlayer(self._agent, self._spec, self._size)
        self._actions[:] = -1

    def act(
        self,
        obs: Floats,
        available: Masks,
        coins: NDArray[np.float64] | None = None,
        epsilon: float | None = None,
    ) -> Actions:
        """Actions [size, agents]: greedy, unless there is a uniform coin for each agent to explore with."""
        rows = len(self._actions)
        available = available.reshape(rows, -1)
        self._player.step(obs.reshape(rows, -1), available, self._actions, self._outputs)
        choose_greedily(self._outputs, available, self._actions)
        if coins is not None and epsilon is None:
            sample_softmax(self._outputs, available, coins, self._actions)
        elif coins is not None and epsilon:
            explore(available, coins, epsilon, self._actions)
        return self._joint_actions
