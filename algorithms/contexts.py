"""What a mixer is conditioned on: the one thing in which AERIAL and its ablations differ from QMIX."""

import math

import torch
from torch import Tensor, nn

from aerial.algorithms.episodes import Batch
from aerial.algorithms.kernels.attention import summed_attention
from aerial.algorithms.kernels.history import History
from aerial.algorithms.kernels.modules import StackedLinear
from aerial.algorithms.kernels.products import matmul
from aerial.algorithms.networks import mlp
from aerial.envs.interface import EnvSpec, input_size
from aerial.experiment.settings import RunSettings


class Context(nn.Module):
    """Maps a batch and the agents' detached memories [rows, agents, width] to [rows, size]."""

    def __init__(self, size: int, uses_state: bool) -> None:
        super().__init__()
        self.size = size
        self.uses_state = uses_state


class State(Context):
    def __init__(self, spec: EnvSpec) -> None:
        super().__init__(spec.state_size, uses_state=True)

    def forward(self, batch: Batch, memory: Tensor) -> Tensor:
        return batch.state


class JointMemory(Context):
    def __init__(self, settings: RunSettings, spec: EnvSpec) -> None:
        super().__init__(spec.n_agents * settings.agent_width, uses_state=False)

    def forward(self, batch: Batch, memory: Tensor) -> Tensor:
        return memory.flatten(1)


class RawHistory(Context):
    """The state, then all agents' inputs so far, zero-padded. Only `nn.Linear` layers can take it."""

    def __init__(self, spec: EnvSpec) -> None:
        history_size = (spec.episode_limit + 1) * spec.n_agents * input_size(spec)
        super().__init__(spec.state_size + history_size, uses_state=True)

    def forward(self, batch: Batch, memory: Tensor) -> History:
        return History(batch.state, batch.inputs.flatten(1), batch.sizes)


class Recurrence(Context):
    """AERIAL's embedding of the memories: self-attention (the paper's Eq. 9), then a mean over agents.

    Neighbouring linear maps are multiplied together first. The function and its gradients stay the same.
    """

    def __init__(self, settings: RunSettings) -> None:
        heads, width = settings.attention_heads, settings.attention_width
        super().__init__(width, uses_state=False)
        self.norm = nn.LayerNorm(settings.agent_width)
        # The first layers of each head's query, key and value MLPs, side by side; then their second layers.
        self.hidden = StackedLinear(heads, settings.agent_width, 3 * width)
        self.query, self.key, self.value = (StackedLinear(heads, width, width) for _ in range(3))
        self.per_agent = nn.Linear(width, width)
        # The per-agent MLP's second layer is linear, so it can follow the mean.
        self.after_mean = nn.Linear(width, width)
        self.pooled = mlp(width, width, width).append(nn.ReLU())

    def forward(self, batch: Batch, memory: Tensor) -> Tensor:
        norm, per_agent, heads = self.norm, self.per_agent, len(self.key.weight)
        normalised = torch.layer_norm(memory, norm.normalized_shape, eps=norm.eps)
        # Weights are stored as [in, out], and are much quicker to work on that way round.
        hidden = self.hidden.weight.mT
        shift = self.hidden.bias + matmul(norm.bias.expand(heads, 1, -1), hidden).squeeze(1)
        from_normalised = (hidden * norm.weight[:, None]).mT, shift
        # A key's bias shifts all of a query's scores alike, which the softmax ignores.
        key = self.key.weight * (1 / math.sqrt(self.size))
        to_score = matmul(self.query.weight.mT, key).mT, matmul(self.query.bias[:, None], key).squeeze(1)
        after_value = per_agent.weight.T
        to_agent = (
            matmul(self.value.weight.mT, after_value).mT,
            matmul(self.value.bias, after_value).add(per_agent.bias, alpha=1 / heads),
        )
        attended = summed_attention(normalised, from_normalised, to_score, to_agent)
        return self.pooled(self.after_mean(attended.relu_().mean(1)))
