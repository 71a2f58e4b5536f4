"""The real game as a batch of one episode."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..interface import BattleBatch, EpisodeLost
from ..maps import load_map
from .installation import check_installation

MAX_LOSSES_IN_A_ROW = 5


def _new_client(map_name: str, seed: int) -> Any:
    from .client import Client  # Importable only where the installation is whole.

    # With `continuing_episode`, SMAC's only change is that `info` tells a timeout from other endings.
    return Client(map_name=map_name, seed=seed, continuing_episode=True)


class RealGame(BattleBatch):
    """The game takes a seed only when it starts, so here a seed does not fix an episode."""

    def __init__(self, map_name: str) -> None:
        self._map = load_map(map_name)
        check_installation([self._map.name])
        super().__init__(self._map.spec, 1)
        self._client: Any = None
        self._losses_in_a_row = 0

    def reset(self, seeds: NDArray[np.int64], which: NDArray[np.bool_] | None = None) -> None:
        if not self.slots_to_reset(seeds, which)[0]:
            return
        if self._client is None:
            self._client = _new_client(self._map.name, int(seeds[0]) % 2**32)
        with self._closing_a_lost_game():
            obs, state = self._client.reset()
        # Until an episode has ended, each of SMAC's resets would start another game, and each look at the
        # spawning armies adds their health to the reward's divisor.
        self._client._episode_count = max(self._client._episode_count, 1)
        self._client.max_reward = self._map.max_reward
        self._store(obs, state, 0.0, False, {})

    def step(self, actions: NDArray[np.int64]) -> None:
        if self.done[0]:
            self.reward[0] = 0
            return
        chosen = self.checked_actions(actions)[0].tolist()
        for agent, action in enumerate(chosen):
            if not (0 <= action < self.spec.n_actions and self.available[0, agent, action]):
                raise self.refusal(0, agent, action)
        with self._closing_a_lost_game():
            reward, done, info = self._client.step(chosen)
        self._store(self._client.get_obs(), self._client.get_state(), reward, done, info)
        if done:
            self._losses_in_a_row = 0

    def close(self) -> None:
        client, self._client = self._client, None
        self.done[0] = True
        if client is not None:
            client.close()

    def _store(self, obs: Any, state: Any, reward: float, done: bool, info: dict[str, Any]) -> None:
        self.obs[0], self.state[0], self.available[0] = obs, state, self._client.get_avail_actions()
        self.reward[0], self.done[0], self.won[0] = reward, done, info.get("battle_won", False)
        self.dead_allies[0], self.dead_enemies[0] = info.get("dead_allies", 0), info.get("dead_enemies", 0)
        self.timed_out[0] = info.get("episode_limit", False)

    @contextlib.contextmanager
    def _closing_a_lost_game(self) -> Iterator[None]:
        """The next reset then starts a new game, with a new client."""
        try:
            yield
        except EpisodeLost as loss:
            self.close()
            self._losses_in_a_row += 1
            if self._losses_in_a_row >= MAX_LOSSES_IN_A_ROW:
                raise UserError(
                    f"StarCraft II failed {self._losses_in_a_row} times without finishing an episode: {loss}"
                ) from loss
            raise
