"""Gradient clipping and RMSprop in two passes over one flat vector of parameters."""

import math
import mmap
from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from aerial.algorithms.kernels.activations import Floats
from aerial.algorithms.kernels.bridge import is_fast
from aerial.algorithms.kernels.matmul import CACHE_LINE, padded
from aerial.algorithms.kernels.simd import columns_by_64, fma, load, total
from aerial.envs.jit import jit
from aerial.experiment.settings import RunSettings

_BLOCK = 4096


def _views(flat: Tensor, parameters: Mapping[str, nn.Parameter]) -> Iterator[tuple[nn.Parameter, Tensor]]:
    begin = 0
    for name, parameter in parameters.items():
        part = flat[begin : begin + parameter.numel()]
        is_matrix = parameter.ndim > 1 and not name.endswith("bias")
        yield parameter, part.view(parameter.mT.shape).mT if is_matrix else part.view(parameter.shape)
        begin += padded(parameter.numel(), CACHE_LINE)


def flatten_parameters(parameters: Mapping[str, nn.Parameter]) -> Tensor:
    """Move the parameters into one vector, matrices input-major, which is how the kernels read them."""
    size = sum(padded(parameter.numel(), CACHE_LINE) for parameter in parameters.values())
    flat = next(iter(parameters.values())).new_zeros(padded(size, _BLOCK))
    for parameter, view in _views(flat, parameters):
        parameter.data = view.copy_(parameter.data)
    return flat


@jit("f8(f4[:, ::1], boolean[::1])")
def _norm(gradient: Floats, touched: NDArray[np.bool_]) -> float:
    square_sum = 0.0
    for block in range(len(gradient)):
        part = load(gradient, block, columns_by_64(0, _BLOCK))
        squares = part * part
        for first in range(64, _BLOCK, 64):
            part = load(gradient, block, columns_by_64(first, _BLOCK))
            squares = fma((part, part, squares))
        block_sum = total(squares)
        touched[block] = block_sum != 0
        square_sum += float(block_sum)
    return math.sqrt(square_sum)


@jit("void(f4[:, ::1], f4[:, ::1], f4[:, ::1], boolean[::1], i8[::1], f4, f4, f8, f4)")
def _step(
    values: Floats,
    gradient: Floats,
    mean_square: Floats,
    touched: NDArray[np.bool_],
    idle_steps: NDArray[np.int64],
    scale: float,
    rate: float,
    alpha: float,
    eps: float,
) -> None:
    """A block without gradient only decays, so that waits until it next has one.

    This spares raw history a pass over the weights of steps that no episode in the batch reached.
    """
    share = np.float32(1 - alpha)
    for block in range(len(values)):
        if not touched[block]:
            idle_steps[block] += 1
            continue
        decay = np.float32(alpha ** (idle_steps[block] + 1))
        idle_steps[block] = 0
        for index in range(_BLOCK):
            clipped = gradient[block, index] * scale
            square = mean_square[block, index] * decay + share * clipped * clipped
            mean_square[block, index] = square
            values[block, index] -= rate * clipped / (np.sqrt(square) + eps)
            gradient[block, index] = 0


class RMSprop(nn.Module):
    """`clip_grad_norm_` followed by `torch.optim.RMSprop`. Its state is its `state_dict`."""

    mean_square: Tensor
    idle_steps: Tensor

    def __init__(self, network: nn.Module, settings: RunSettings) -> None:
        super().__init__()
        parameters = {name: each for name, each in network.named_parameters() if each.requires_grad}
        self.settings = settings
        self.values = flatten_parameters(parameters).view(-1, _BLOCK)
        # Fresh pages that no gradient reaches take no memory, and are read from the cache.
        pages = torch.frombuffer(
            mmap.mmap(-1, self.values.nbytes, access=mmap.ACCESS_COPY), dtype=torch.float32
        )
        self.gradient = pages.view_as(self.values).to(self.values.device)
        self._slots = [
            (parameter, parameter.data, parameter.data_ptr(), gradient)
            for parameter, gradient in _views(self.gradient.view(-1), parameters)
        ]
        for parameter, _, _, gradient in self._slots:
            parameter.grad = gradient
        self.register_buffer("mean_square", torch.zeros_like(self.values))
        self.register_buffer("idle_steps", self.values.new_zeros(len(self.values), dtype=torch.int64))

    def step(self) -> float:
        """Apply the gradient and zero it. Returns its norm before clipping."""
        self._reattach()
        return self._fast_step() if is_fast(self.values) else self.step_on_device().item()

    def step_on_device(self) -> Tensor:
        """`step` in plain torch, which never waits for a GPU."""
        self._reattach()
        settings, alpha = self.settings, self.settings.rmsprop_alpha
        norm = torch.linalg.vector_norm(self.gradient)
        clipped = self.gradient * (settings.max_gradient_norm / (norm + 1e-6)).clamp_(max=1)
        self.mean_square *= alpha ** (self.idle_steps[:, None] + 1)
        self.mean_square.addcmul_(clipped, clipped, value=1 - alpha)
        denominator = self.mean_square.sqrt().add_(settings.rmsprop_eps)
        self.values.addcdiv_(clipped, denominator, value=-settings.learning_rate)
        self.gradient.zero_()
        self.idle_steps.zero_()
        return norm

    def _reattach(self) -> None:
        """`zero_grad()` and `weight.data = ...` point a parameter away from the flat vectors."""
        for parameter, values, address, gradient in self._slots:
            if parameter.data_ptr() != address:
                parameter.data = values.copy_(parameter.data)
            if parameter.grad is not gradient:
                parameter.grad = (
                    gradient.zero_() if parameter.grad is None else gradient.copy_(parameter.grad)
                )

    @cached_property
    def _arrays(self) -> list[np.ndarray]:
        return [tensor.numpy() for tensor in (self.values, self.gradient, self.mean_square, self.idle_steps)]

    def _fast_step(self) -> float:
        settings, (values, gradient, mean_square, idle_steps) = self.settings, self._arrays
        touched = np.empty(len(gradient), np.bool_)
        norm = _norm(gradient, touched)
        rule = settings.learning_rate, settings.rmsprop_alpha, settings.rmsprop_eps
        scale = min(1.0, settings.max_gradient_norm / (norm + 1e-6))
        _step(values, gradient, mean_square, touched, idle_steps, scale, *rule)
        return norm
