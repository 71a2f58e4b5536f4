"""Dec-Tiger's model (Nair et al. 2003, with the paper's ending) and the exact value of a policy."""

import itertools

import numpy as np
from numpy.typing import NDArray

from aerial.envs.interface import EnvSpec

# Hand-raised when a change alters results, which gives every Dec-Tiger run a new identity.
DEC_TIGER_VERSION = 1

HORIZON = 4
HEARING_ACCURACY = 0.85
LEFT, RIGHT = 0, 1
OPEN_LEFT, OPEN_RIGHT, LISTEN = 0, 1, 2
ACTION_NAMES = ("open left", "open right", "listen")
SPEC = EnvSpec(n_agents=2, n_actions=3, obs_size=2, state_size=2, episode_limit=HORIZON)


def _reward(tiger: int, first: int, second: int) -> float:
    if first == second:
        return -2 if first == LISTEN else -50 if first == tiger else 20
    if LISTEN in (first, second):
        return -101 if tiger in (first, second) else 9
    return -100


REWARDS = np.fromfunction(np.vectorize(_reward, otypes=[float]), (2, 3, 3), dtype=int)
"""[tiger's side, first agent's action, second agent's action]"""

HEARING = np.where(np.eye(2, dtype=bool), HEARING_ACCURACY, 1 - HEARING_ACCURACY)
"""[tiger's side, side heard]: one agent's chances after both have listened."""

_SIDES_SEEN = np.array(list(itertools.product((LEFT, RIGHT), repeat=HORIZON)))

OBSERVATION_HISTORIES = np.eye(2, dtype=np.float32)[_SIDES_SEEN]
"""[16, 4, 2]: every sequence of observations on which one agent can come to act."""

# [tiger's side, history] while both keep listening. The first observation is a fair coin.
_HISTORY_CHANCE = 0.5 * HEARING[:, _SIDES_SEEN[:, 1:]].prod(axis=-1)


def exact_outcome(first: NDArray[np.int64], second: NDArray[np.int64]) -> tuple[float, float]:
    """The expected return and length, from each agent's actions [first's history, second's history, step].

    An agent that hears nothing from the other needs only one entry along the other's axis.
    """
    both_listen = (first == LISTEN) & (second == LISTEN)
    played = np.ones_like(both_listen)
    played[..., 1:] = np.logical_and.accumulate(both_listen[..., :-1], axis=-1)
    chance = 0.5 * _HISTORY_CHANCE[:, :, None, None] * _HISTORY_CHANCE[:, None, :, None] * played
    return float((chance * REWARDS[:, first, second]).sum()), float(chance.sum())


def last_step_values() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Q_MDP [side, action, action] and Q* [action, action] at the last of two steps (the paper's Eq. 10).

    Both agents listened in the first step, and heard opposite sides.
    """
    likelihood = HEARING[:, [LEFT, RIGHT]].prod(axis=1)
    return REWARDS, np.tensordot(likelihood / likelihood.sum(), REWARDS, 1)
