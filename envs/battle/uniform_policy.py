"""Uniformly random play, the policy under which likeness and speed are measured."""

import numpy as np
from numpy.typing import NDArray

from .records import kernel


@kernel
def _pick(available: NDArray[np.bool_], draws: NDArray[np.float64], actions: NDArray[np.int64]) -> None:
    for slot in range(available.shape[0]):
        for agent in range(available.shape[1]):
            mask = available[slot, agent]
            count = 0
            for action in range(len(mask)):
                count += mask[action]
            to_skip, chosen = int(draws[slot, agent] * count), 0
            for action in range(len(mask)):
                to_skip -= mask[action]
                chosen += to_skip >= 0
            actions[slot, agent] = chosen


def uniform_actions(available: NDArray[np.bool_], rng: np.random.Generator) -> NDArray[np.int64]:
    """One of each agent's available actions, [size, n_agents]."""
    actions = np.empty(available.shape[:2], np.int64)
    _pick(available, rng.random(actions.shape), actions)
    return actions
