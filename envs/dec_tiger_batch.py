"""Dec-Tiger episodes for the training loop."""

import numpy as np
from numpy.typing import NDArray

from aerial.envs.dec_tiger import HEARING_ACCURACY, HORIZON, LEFT, LISTEN, REWARDS, RIGHT, SPEC
from aerial.envs.errors import UserError
from aerial.envs.interface import EnvBatch
from aerial.envs.jit import jit
from aerial.envs.random_streams import start_stream, uniform

_SALT = 0x7469676572


@jit()
def _observe(obs: NDArray, streams: NDArray, slot: int, tiger: int, accuracy: float) -> None:
    for agent in range(2):
        side = tiger if uniform(streams, slot) < accuracy else 1 - tiger
        obs[slot, agent, side] = 1
        obs[slot, agent, 1 - side] = 0


@jit()
def _reset(
    seeds: NDArray, which: NDArray, streams: NDArray, steps: NDArray,
    obs: NDArray, state: NDArray, reward: NDArray, done: NDArray,
) -> None:  # fmt: skip
    for slot in range(len(done)):
        if which[slot]:
            start_stream(streams, slot, seeds[slot], _SALT)
            tiger = LEFT if uniform(streams, slot) < 0.5 else RIGHT
            state[slot, tiger] = 1
            state[slot, 1 - tiger] = 0
            _observe(obs, streams, slot, tiger, 0.5)
            steps[slot], reward[slot], done[slot] = 0, 0, False


@jit()
def _step(
    actions: NDArray, streams: NDArray, steps: NDArray,
    obs: NDArray, state: NDArray, reward: NDArray, done: NDArray,
) -> bool:  # fmt: skip
    """False, with nothing changed, if an action does not exist."""
    for slot in range(len(done)):
        if not (done[slot] or (0 <= actions[slot, 0] <= LISTEN and 0 <= actions[slot, 1] <= LISTEN)):
            return False
    for slot in range(len(done)):
        if done[slot]:
            reward[slot] = 0
            continue
        tiger = LEFT if state[slot, LEFT] else RIGHT
        first, second = actions[slot, 0], actions[slot, 1]
        both_listen = first == LISTEN and second == LISTEN
        reward[slot] = REWARDS[tiger, first, second]
        _observe(obs, streams, slot, tiger, HEARING_ACCURACY if both_listen else 0.5)
        steps[slot] += 1
        done[slot] = not both_listen or steps[slot] == HORIZON
    return True


class DecTigerBatch(EnvBatch):
    """Opening a door ends the episode. Nothing counts as a win."""

    def __init__(self, size: int) -> None:
        super().__init__(SPEC, size)
        self.available[:] = True
        streams, steps = np.zeros(size, np.uint64), np.zeros(size, np.int64)
        self._arrays = (streams, steps, self.obs, self.state, self.reward, self.done)

    def reset(self, seeds: NDArray[np.int64], which: NDArray[np.bool_] | None = None) -> None:
        _reset(seeds, self.slots_to_reset(seeds, which), *self._arrays)

    def step(self, actions: NDArray[np.int64]) -> None:
        actions = self.checked_actions(actions)
        if not _step(actions, *self._arrays):
            raise UserError(
                f"Dec-Tiger takes two actions from 0 to 2 for each episode, not {actions.tolist()}"
            )
