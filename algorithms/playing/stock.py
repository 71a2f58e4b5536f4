"""The stock network, for which there is a compiled step, and how to tell that an agent is that network."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from ...envs.interface import EnvSpec, input_size
from ..episodes import Batch
from ..kernels.gru import packed_gru
from ..kernels.hooks import is_intercepted
from ..kernels.modules import _FastLinear, _FastSequential

PLAIN_KINDS: dict[type, type] = {_FastLinear: nn.Linear, _FastSequential: nn.Sequential}
_LINEAR, _SEQUENTIAL = (nn.Linear, _FastLinear), (nn.Sequential, _FastSequential)
# What a class may define without changing what a call computes. `forward` is compared apart.
_HARMLESS = {
    "__init__", "__module__", "__doc__", "__annotations__", "__firstlineno__", "__static_attributes__",
    "forward",
}  # fmt: skip


class StockAgent(nn.Module):
    """What `agent_step` computes and PyMARL's `agent.th` holds. It must not change: edit `Agent`."""

    def __init__(self, spec: EnvSpec, width: int) -> None:
        super().__init__()
        self.input = nn.Sequential(nn.Linear(input_size(spec), width), nn.ReLU())
        self.gru = nn.GRUCell(width, width)
        self.output = nn.Linear(width, spec.n_actions)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        memory = packed_gru(self.gru, self.input(batch.inputs), batch.sizes)
        return self.output(memory), memory


@functools.cache
def _has_stock_code(kind: type, forward: Callable[..., Any]) -> bool:
    """Compares instructions, as results would hide a layer that starts at zero, or a rare branch."""
    code, stock = getattr(forward, "__code__", None), StockAgent.forward.__code__
    return (
        code is not None
        and (code.co_code, code.co_names) == (stock.co_code, stock.co_names)
        and forward.__globals__.get("packed_gru") is packed_gru
        and all(vars(base).keys() <= _HARMLESS for base in kind.__mro__ if base not in (nn.Module, object))
    )


def stock_parameters(agent: nn.Module, spec: EnvSpec) -> list[Tensor] | None:
    """The weights in `agent_step`'s order, if calling `agent` runs the stock network and nothing else.

    This runs once an episode, so it reads torch's own tables: attribute lookups would take ten times as long.
    """
    parts: Any = agent._modules
    kind: Any = type(agent)
    if not _has_stock_code(kind, kind.forward) or list(parts) != ["input", "gru", "output"]:
        return None
    embed, gru, last = parts.values()
    if type(embed) not in _SEQUENTIAL or list(embed._modules) != ["0", "1"]:
        return None
    first, relu = embed._modules.values()
    if not (
        type(first) in _LINEAR and type(relu) is nn.ReLU and type(gru) is nn.GRUCell and type(last) in _LINEAR
    ):
        return None
    for module in (agent, embed, first, relu, gru, last):
        if is_intercepted(module) or module._buffers:
            return None
    try:
        weights: list[Any] = [
            *(first._parameters["weight"], first._parameters["bias"]),
            *(gru._parameters["weight_ih"], gru._parameters["bias_ih"]),
            *(gru._parameters["weight_hh"], gru._parameters["bias_hh"]),
            *(last._parameters["weight"], last._parameters["bias"]),
        ]
    except KeyError:
        return None
    for each in weights:
        if type(each) is not nn.Parameter or each.dtype is not torch.float32:
            return None
    width = gru.hidden_size
    sizes = first.in_features, first.out_features, gru.input_size, last.in_features, last.out_features
    if agent._parameters or sizes != (input_size(spec), width, width, width, spec.n_actions):
        return None
    return weights
