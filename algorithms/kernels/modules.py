"""Gives ordinary torch modules the kernels' speed."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from aerial.algorithms.kernels.bridge import is_fast
from aerial.algorithms.kernels.dense import dense, dense_chains
from aerial.algorithms.kernels.history import History, history_linear
from aerial.algorithms.kernels.hooks import is_intercepted


class StackedLinear(nn.Module):
    """The parameters of `members` linear layers, each initialised as `nn.Linear` would be."""

    def __init__(self, members: int, inputs: int, outputs: int) -> None:
        super().__init__()
        bound = 1 / math.sqrt(inputs)
        self.weight = nn.Parameter(torch.empty(members, outputs, inputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(members, outputs).uniform_(-bound, bound))


class StackedMlp(nn.ModuleList):
    """`members` MLPs of one shape on one input: [..., widths[0]] to [members, ..., widths[-1]]."""

    def __init__(self, members: int, *widths: int) -> None:
        super().__init__(
            StackedLinear(members, *widths[first : first + 2]) for first in range(len(widths) - 1)
        )

    def forward(self, x: Tensor) -> Tensor:
        parameters = [parameter for layer in self for parameter in (layer.weight, layer.bias)]
        return dense(x, parameters, [True] * (len(self) - 1) + [False])  # type: ignore[arg-type]


def _chain(x: Tensor | History, parameters: list[Tensor], relus: list[bool]) -> Tensor:
    if isinstance(x, History):
        x = history_linear(x, *parameters[:2])
        x, parameters, relus = x.relu() if relus[0] else x, parameters[2:], relus[1:]
    return dense(x, parameters, relus) if relus else x


class _FastLinear(nn.Linear):
    def forward(self, input: Tensor | History) -> Tensor:
        return _chain(input, [self.weight, self.bias], [False])


def _layers(modules: Iterable[Any]) -> tuple[list[Tensor], list[bool]] | None:
    """What `dense` needs, if these are only untouched linear layers and ReLUs."""
    parameters: list[Any] = []
    relus: list[bool] = []
    for layer in modules:
        if type(layer) is _FastLinear and not is_intercepted(layer):
            parameters += layer._parameters["weight"], layer._parameters["bias"]
            relus.append(False)
        elif type(layer) is nn.ReLU and relus and not is_intercepted(layer):
            relus[-1] = True
        else:
            return None
    return (parameters, relus) if relus else None


class _FastSequential(nn.Sequential):
    """One kernel call while it holds only linear layers and ReLUs. A layer can be replaced at any time."""

    def forward(self, input: Tensor | History) -> Tensor:
        layers = _layers(self._modules.values())
        return _chain(input, *layers) if layers else super().forward(input)


def apply_each(x: Tensor, *modules: nn.Module) -> Sequence[Tensor]:
    """`[module(x) for module in modules]`, as one kernel call where each could be one."""
    parameters, chains = [], []
    if isinstance(x, Tensor) and is_fast(x):
        for module in modules:
            is_chain = type(module) is _FastSequential and not is_intercepted(module)
            if layers := _layers(module._modules.values() if is_chain else [module]):
                parameters += layers[0]
                chains.append(layers[1])
    if len(chains) == len(modules):
        return dense_chains(x, parameters, chains)
    return [module(x) for module in modules]


def accelerate(network: nn.Module) -> None:
    """Route the `nn.Linear` layers, and each `nn.Sequential` of them and ReLUs, through the kernels."""
    for module in network.modules():
        if type(module) is nn.Linear and module.bias is not None:
            module.__class__ = _FastLinear
        elif type(module) is nn.Sequential:
            module.__class__ = _FastSequential
