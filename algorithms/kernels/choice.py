"""Choosing among available actions."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from aerial.algorithms.kernels.activations import Floats, exponentiate
from aerial.algorithms.kernels.bridge import is_fast, rows_of
from aerial.envs.jit import jit

type Masks = NDArray[np.bool_]
type Actions = NDArray[np.int64]


def greedy_actions(utilities: Tensor, available: Tensor) -> Tensor:
    """[..., actions] to [...]: the first best available action, or 0 if there is none."""
    utilities = utilities.detach()
    if not is_fast(utilities):
        return utilities.masked_fill(~available, -math.inf).argmax(-1)
    actions = torch.empty(utilities.shape[:-1], dtype=torch.int64)
    choose_greedily(rows_of(utilities), rows_of(available), actions.numpy().reshape(-1))
    return actions


@jit("void(f4[:, ::1], boolean[:, ::1], i8[::1])")
def choose_greedily(utilities: Floats, available: Masks, actions: Actions) -> None:
    # Ranking integers (utility, then earliest action) needs no branches, and even NaN picks a legal action.
    all_bits = utilities.view(np.int32)
    for row in range(len(actions)):
        best = 0
        for action in range(available.shape[1]):
            bits = np.int64(all_bits[row, action])
            rank = (bits ^ (bits >> 32 & 0x7FFFFFFF)) + 2**31
            best = max(best, (rank << 16 | 0xFFFF - action) * available[row, action])
        actions[row] = 0xFFFF - (best & 0xFFFF) if best else 0


@jit("i8(f8[::1], f8)")
def _draw(weights: NDArray[np.float64], coin: float) -> int:
    left, action = coin * weights.sum(), 0
    for index, weight in enumerate(weights):
        if weight != 0 and not left < 0:
            left, action = left - weight, index
    return action


@jit("void(boolean[:, ::1], f8[::1], f8, i8[::1])")
def explore(available: Masks, coins: NDArray[np.float64], epsilon: float, actions: Actions) -> None:
    """With chance epsilon, replace each action by a uniform available one. `coins` are uniform in [0, 1)."""
    for row, coin in enumerate(coins):
        if coin < epsilon:
            actions[row] = _draw(available[row].astype(np.float64), coin / epsilon)


@jit("void(f4[:, ::1], boolean[:, ::1], f8[::1], i8[::1])")
def sample_softmax(logits: Floats, available: Masks, coins: NDArray[np.float64], actions: Actions) -> None:
    """Replace the greedy `actions` by draws from the softmax over available actions."""
    weights = np.empty_like(logits)
    for row in range(len(coins)):
        for action in range(weights.shape[1]):
            weights[row, action] = logits[row, action] - logits[row, actions[row]]
    exponentiate(weights)
    allowed = np.empty(weights.shape[1])
    for row, coin in enumerate(coins):
        for action in range(len(allowed)):
            allowed[action] = weights[row, action] if available[row, action] else 0
        actions[row] = _draw(allowed, coin)
