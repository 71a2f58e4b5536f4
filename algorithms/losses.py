"""The value-based losses."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from aerial.algorithms.episodes import Batch
from aerial.algorithms.team_value import TeamValue
from aerial.experiment.settings import RunSettings


@dataclass
class Estimates:
    """Values are [rows]."""

    team: Tensor  # Q_tot of the joint action taken
    central: Tensor | None  # the central network's value of it, if there is one
    greedy: Tensor  # [rows, agents]: the online network's best available actions
    _target_network: TeamValue
    _batch: Batch
    _gamma: float

    @cached_property
    def greedy_value(self) -> Tensor:
        """The target copy's value of the greedy actions (double Q-learning)."""
        with torch.no_grad():
            return self._target_network(self._batch, self.greedy)[0]

    @cached_property
    def target(self) -> Tensor:
        """y: the reward plus the discounted `greedy_value` of the next step."""
        batch = self._batch
        if batch.is_one_step:  # No next step: most batches of a Dec-Tiger team that opens a door at once.
            return batch.rewards
        return batch.rewards.add(batch.at_next_step(self.greedy_value), alpha=self._gamma)


type Loss = Callable[[Estimates, Batch, RunSettings], Tensor]


def _squared_error(values: Tensor, estimates: Estimates) -> Tensor:
    return torch.nn.functional.mse_loss(values, estimates.target, reduction="none")


def td_loss(estimates: Estimates, batch: Batch, settings: RunSettings) -> Tensor:
    return batch.mean(_squared_error(estimates.team, estimates))


def _weighted_loss(full_weight: Tensor, estimates: Estimates, batch: Batch, settings: RunSettings) -> Tensor:
    assert estimates.central is not None
    weight = torch.where(full_weight, 1.0, settings.low_weight)
    return batch.mean(
        weight * _squared_error(estimates.team, estimates) + _squared_error(estimates.central, estimates)
    )


def optimistically_weighted_loss(estimates: Estimates, batch: Batch, settings: RunSettings) -> Tensor:
    """OW-QMIX: full weight on underestimates."""
    return _weighted_loss(estimates.team < estimates.target, estimates, batch, settings)


def centrally_weighted_loss(estimates: Estimates, batch: Batch, settings: RunSettings) -> Tensor:
    """CW-QMIX: full weight on the greedy action, and on any that turned out better."""
    full_weight = (batch.actions == estimates.greedy).all(1) | (estimates.target > estimates.greedy_value)
    return _weighted_loss(full_weight, estimates, batch, settings)
