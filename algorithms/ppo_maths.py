"""PPO's targets and losses (Schulman et al. 2017), as functions of packed rows."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from aerial.algorithms.episodes import Batch
from aerial.algorithms.kernels.bridge import is_fast
from aerial.algorithms.kernels.categorical import UNAVAILABLE, fast_categorical
from aerial.algorithms.kernels.elementwise import exp

_SMALLEST_VARIANCE = 1e-2


def log_probability_and_entropy(logits: Tensor, available: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
    """[..., actions] to two of [...]."""
    if is_fast(logits):
        return fast_categorical(logits, available, actions)
    masked = torch.add(logits, ~available, alpha=UNAVAILABLE)
    log_policy = masked.log_softmax(-1)
    entropy = -(masked.softmax(-1) * log_policy).sum(-1)
    return log_policy.gather(-1, actions.unsqueeze(-1)).squeeze(-1), entropy


def generalised_advantages(batch: Batch, values: Tensor, gamma: float, gae_lambda: float) -> Tensor:
    """[rows, agents] to [rows, agents]: the sum over l of (gamma lambda)^l times the TD error l steps on."""
    next_values = values[batch.next_row] * batch.continues[:, None]
    errors = (batch.rewards[:, None] + gamma * next_values - values) * (batch.shares > 0)[:, None]
    assert isinstance(batch.sizes, np.ndarray)
    steps = errors.split(batch.sizes.tolist())
    for step, following in zip(steps[-2::-1], steps[:0:-1], strict=True):
        step[: len(following)].add_(following, alpha=gamma * gae_lambda)
    return errors


def standardised(values: Tensor, shares: Tensor) -> Tensor:
    centred = values - (shares * values).sum()
    return centred / (math.sqrt((shares * centred.square()).sum().item()) + 1e-5)


def clipped_surrogate(log_ratio: Tensor, advantages: Tensor, clip: float) -> Tensor:
    """min(ratio A, clipped ratio A). Where clipping binds it is a constant, which spares autograd's work."""
    ratio = exp(log_ratio)
    surrogate, clipped = ratio * advantages, ratio.detach().clamp(1 - clip, 1 + clip) * advantages
    return torch.where(clipped < surrogate, clipped, surrogate)


def clipped_value_error(values: Tensor, old_values: Tensor, targets: Tensor, clip: float) -> Tensor:
    """The larger squared error, of the values or of the values kept within `clip` of the old ones."""
    error = nn.functional.mse_loss(values, targets, reduction="none")
    clipped = (values.detach().clamp(old_values - clip, old_values + clip) - targets).square_()
    return torch.where(clipped > error, clipped, error)


class RunningMoments(nn.Module):
    """The mean and variance of all returns so far. The critic predicts returns standardised by them."""

    sums: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("sums", torch.zeros(3, dtype=torch.float64))  # of powers 0, 1 and 2

    def include(self, returns: Tensor) -> None:
        self.sums += torch.linalg.vander(returns.double(), N=3).sum(0)

    def _mean_and_deviation(self) -> tuple[float, float]:
        count, total, square_total = self.sums.tolist()
        if not count:
            return 0.0, 1.0
        mean = total / count
        return mean, math.sqrt(max(square_total / count - mean * mean, _SMALLEST_VARIANCE))

    def normalise(self, returns: Tensor) -> Tensor:
        mean, deviation = self._mean_and_deviation()
        return (returns - mean) / deviation

    def denormalise(self, values: Tensor) -> Tensor:
        mean, deviation = self._mean_and_deviation()
        return values * deviation + mean
