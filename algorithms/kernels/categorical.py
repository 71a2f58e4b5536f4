"""The softmax over available actions, as a policy gradient needs it."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...envs.jit import jit
from .activations import Floats, exponentiate, log
from .bridge import refuse_second_derivatives, rows_of, run_kernel
from .choice import Actions, Masks

UNAVAILABLE = -1e10


def fast_categorical(logits: Tensor, available: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
    """Its plain version is in `ppo_maths.log_probability_and_entropy`."""
    return run_kernel(_Categorical, logits, available, actions)


@jit("Tuple((f4[::1], f4[::1], f4[:, ::1], f4[:, ::1]))(f4[:, ::1], boolean[:, ::1], i8[::1])")
def _forward(logits: Floats, available: Masks, actions: Actions) -> tuple[Floats, ...]:
    """The two results, then the policy and its logarithm."""
    rows, count = logits.shape
    log_policy = np.empty_like(logits)
    for row in range(rows):
        if not 0 <= actions[row] < count:
            raise ValueError("an action does not exist")
        largest = np.float32(-np.inf)
        for action in range(count):
            penalty = np.float32(0 if available[row, action] else UNAVAILABLE)
            log_policy[row, action] = logits[row, action] + penalty
            largest = max(largest, log_policy[row, action])
        for action in range(count):
            log_policy[row, action] -= largest
    policy = log_policy.copy()
    exponentiate(policy)
    log_probability, entropy = np.empty(rows, np.float32), np.empty(rows, np.float32)
    for row in range(rows):
        weight_sum, mean_log = np.float32(0), np.float32(0)
        for action in range(count):
            weight_sum += policy[row, action]
        log_sum, scale = np.float32(log(weight_sum)), np.float32(1) / weight_sum
        for action in range(count):
            policy[row, action] *= scale * np.float32(available[row, action])
            log_policy[row, action] -= log_sum
            mean_log += policy[row, action] * log_policy[row, action]
        log_probability[row], entropy[row] = log_policy[row, actions[row]], -mean_log
    return log_probability, entropy, policy, log_policy


@jit("f4[:, ::1](f4[:], f4[:], i8[::1], f4[::1], f4[:, ::1], f4[:, ::1])")
def _backward(
    d_log: Floats, d_entropy: Floats, actions: Actions, entropy: Floats, policy: Floats, log_policy: Floats
) -> Floats:
    d_logits = np.empty_like(policy)
    for row in range(len(policy)):
        for action in range(policy.shape[1]):
            slope = d_log[row] + d_entropy[row] * (log_policy[row, action] + entropy[row])
            d_logits[row, action] = -policy[row, action] * slope
        d_logits[row, actions[row]] += d_log[row]
    return d_logits


class _Categorical(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, available: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        if available.shape != logits.shape or actions.shape != logits.shape[:-1]:
            raise ValueError(f"the masks or the actions do not fit logits {list(logits.shape)}")
        taken = actions.numpy().flatten()
        log_probability, entropy, *policies = _forward(rows_of(logits), rows_of(available), taken)
        if ctx:
            ctx.arrays = taken, entropy.copy(), *policies
        shape = actions.shape
        return torch.from_numpy(log_probability.reshape(shape)), torch.from_numpy(entropy.reshape(shape))

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        refuse_second_derivatives()
        d_logits = _backward(*(each.numpy().reshape(-1) for each in gradients), *ctx.arrays)
        return torch.from_numpy(d_logits.reshape(*gradients[0].shape, -1)), None, None
