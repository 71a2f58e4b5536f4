"""MessySMAC: negated observations (phi) and a random start (K), over any backend."""

import numpy as np
from numpy.typing import NDArray

from aerial.envs.interface import EnvBatch
from aerial.envs.jit import jit
from aerial.envs.random_streams import next_bits, start_stream, uniform

_SALT = 0x6D65737379


@jit()
def _start_streams(streams: NDArray, seeds: NDArray, which: NDArray) -> None:
    for slot in range(len(which)):
        if which[slot]:
            start_stream(streams, slot, seeds[slot], _SALT)


@jit()
def _draw_actions(streams: NDArray, which: NDArray, available: NDArray, actions: NDArray) -> None:
    for slot in range(len(which)):
        if which[slot]:
            for agent in range(actions.shape[1]):
                mask = available[slot, agent]
                to_skip = int(uniform(streams, slot) * mask.sum())
                for action in range(len(mask)):
                    to_skip -= mask[action]
                    if to_skip < 0:
                        actions[slot, agent] = action
                        break


@jit()
def _draw_restarts(streams: NDArray, which: NDArray, done: NDArray, ended: NDArray, seeds: NDArray) -> bool:
    for slot in range(len(which)):
        ended[slot] = which[slot] and done[slot]
        if ended[slot]:
            seeds[slot] = next_bits(streams, slot) >> np.uint64(1)
    return bool(ended.any())


@jit()
def _observe(streams: NDArray, which: NDArray, phi: float, clean: NDArray, obs: NDArray) -> None:
    for slot in range(len(which)):
        if which[slot]:
            for agent in range(obs.shape[1]):
                sign = np.float32(-1 if uniform(streams, slot) < phi else 1)
                for feature in range(obs.shape[2]):
                    obs[slot, agent, feature] = sign * clean[slot, agent, feature]


class MessyBatch(EnvBatch):
    """`inner`, with each agent's observation negated with chance `phi` and `k` random steps at reset."""

    def __init__(self, inner: EnvBatch, phi: float, k: int) -> None:
        super().__init__(inner.spec, inner.size)
        self._inner, self._phi, self._k = inner, float(phi), k
        self.state, self.available = inner.state, inner.available
        self.reward, self.done, self.won = inner.reward, inner.done, inner.won
        self._streams = np.zeros(self.size, np.uint64)
        self._playing = np.zeros(self.size, np.bool_)

    @property
    def unwrapped(self) -> EnvBatch:
        return self._inner.unwrapped

    def reset(self, seeds: NDArray[np.int64], which: NDArray[np.bool_] | None = None) -> None:
        which = self.slots_to_reset(seeds, which).copy()  # The caller may pass `done` itself.
        self._inner.reset(seeds, which)
        _start_streams(self._streams, seeds, which)
        if self._k:
            self._play_random_steps(which)
        _observe(self._streams, which, self._phi, self._inner.obs, self.obs)

    def step(self, actions: NDArray[np.int64]) -> None:
        np.logical_not(self.done, self._playing)
        self._inner.step(actions)
        _observe(self._streams, self._playing, self._phi, self._inner.obs, self.obs)

    def close(self) -> None:
        self._inner.close()

    def _play_random_steps(self, which: NDArray[np.bool_]) -> None:
        """A battle that ends meanwhile starts anew and the count goes on, so this is always K steps."""
        reward, done = np.where(which, 0.0, self.reward), self.done & ~which
        self.done[:] = ~which  # A slot that is done stands still, which pauses the other episodes.
        actions = np.zeros((self.size, self.spec.n_agents), np.int64)
        ended, seeds = np.zeros(self.size, np.bool_), np.zeros(self.size, np.int64)
        for _ in range(self._k):
            _draw_actions(self._streams, which, self.available, actions)
            self._inner.step(actions)
            if _draw_restarts(self._streams, which, self.done, ended, seeds):
                self._inner.reset(seeds, ended)
        self.reward[:], self.done[:] = reward, done
