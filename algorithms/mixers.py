"""Mixers: from the agents' utilities and a context [rows, size] to the team's value [rows]."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor, nn

from aerial.algorithms.kernels.choice import greedy_actions
from aerial.algorithms.kernels.elementwise import elu, sigmoid
from aerial.algorithms.kernels.modules import StackedMlp, apply_each
from aerial.algorithms.kernels.products import monotonic_layer
from aerial.algorithms.kernels.sparing import only_where
from aerial.algorithms.networks import mlp
from aerial.envs.interface import EnvSpec
from aerial.experiment.settings import RunSettings


@dataclass
class Choice:
    """A joint action in each row, with the utilities that it was chosen among."""

    utilities: Tensor  # [rows, agents, actions]
    available: Tensor  # [rows, agents, actions]
    actions: Tensor  # [rows, agents]

    def _utility_of(self, actions: Tensor) -> Tensor:
        return self.utilities.gather(2, actions.unsqueeze(2)).squeeze(2)

    @cached_property
    def chosen(self) -> Tensor:
        """Each agent's utility for its action: [rows, agents]."""
        return self._utility_of(self.actions)

    @cached_property
    def greedy(self) -> Tensor:
        """Each agent's best available action: [rows, agents]."""
        return greedy_actions(self.utilities, self.available)

    @property
    def best(self) -> Tensor:
        """Each agent's utility for its best available action: [rows, agents]."""
        return self._utility_of(self.greedy)

    @property
    def one_hot(self) -> Tensor:
        """The joint action: [rows, agents x actions]."""
        return torch.zeros_like(self.utilities).scatter_(2, self.actions.unsqueeze(2), 1).flatten(1)


class QmixMixer(nn.Module):
    """A two-layer network of the utilities whose weights are never negative (Rashid et al. 2018)."""

    def __init__(self, settings: RunSettings, spec: EnvSpec, context_size: int) -> None:
        super().__init__()
        hyper, width = settings.hypernet_width, settings.mixing_width
        self.w1 = mlp(context_size, hyper, spec.n_agents * width)
        self.w2 = mlp(context_size, hyper, width)
        self.b1 = nn.Linear(context_size, width)
        self.v = mlp(context_size, width, 1)

    def forward(self, choice: Choice, context: Tensor) -> Tensor:
        w1, b1, w2, v = apply_each(context, self.w1, self.b1, self.w2, self.v)
        hidden = elu(monotonic_layer(choice.chosen, w1, b1))
        return monotonic_layer(hidden, w2, v).squeeze(1)


class QplexMixer(nn.Module):
    """A weighted sum of the utilities, with positively rescaled advantages (Wang et al. 2021)."""

    def __init__(self, settings: RunSettings, spec: EnvSpec, context_size: int) -> None:
        super().__init__()
        hyper, kernels, agents = settings.hypernet_width, settings.qplex_kernels, spec.n_agents
        self.w = mlp(context_size, hyper, agents)
        self.v = mlp(context_size, hyper, agents)
        self.scale = StackedMlp(kernels, context_size, hyper, hyper, 1)
        self.agent_gate = StackedMlp(kernels, context_size, hyper, hyper, agents)
        self.action_gate = StackedMlp(kernels, context_size + agents * spec.n_actions, hyper, hyper, agents)

    def _lambdas(self, context: Tensor, joint_action: Tensor) -> Tensor:
        with_action = torch.cat([context, joint_action], 1)
        gates = sigmoid(self.agent_gate(context)) * sigmoid(self.action_gate(with_action))
        return ((self.scale(context).abs() + 1e-10) * gates).sum(0)

    def forward(self, choice: Choice, context: Tensor) -> Tensor:
        signed_w, v = apply_each(context, self.w, self.v)
        w = signed_w.abs() + 1e-10
        with torch.no_grad():
            best = choice.best
        advantages = (w * (choice.chosen - best)).detach()
        # Where every agent took its best action, lambda is multiplied by zero.
        lambdas = only_where(advantages.any(1), self._lambdas, context, choice.one_hot)
        return (w * choice.chosen + v + advantages * (lambdas - 1)).sum(1)


class CentralMixer(nn.Module):
    """Weighted QMIX's unrestricted function of the state and the utilities (Rashid et al. 2020)."""

    def __init__(self, settings: RunSettings, spec: EnvSpec, context_size: int) -> None:
        super().__init__()
        width = settings.central_width
        self.advantage = mlp(context_size + spec.n_agents, width, width, width, 1)
        self.v = mlp(context_size, width, 1)

    def forward(self, choice: Choice, context: Tensor) -> Tensor:
        return (self.advantage(torch.cat([context, choice.chosen], 1)) + self.v(context)).squeeze(1)
