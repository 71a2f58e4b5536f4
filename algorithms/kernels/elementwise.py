"""Nonlinear functions of tensors that round alike on every processor, as torch's own do not."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...envs.jit import jit
from . import activations
from .activations import Floats
from .bridge import is_fast, refuse_second_derivatives, run_kernel
from .simd import LANES, columns, if_less, load, store

_EXP, _SIGMOID, _ELU = range(3)


def exp(x: Tensor) -> Tensor:
    """On the CPU, `x` is first clamped to between -80 and 80."""
    return run_kernel(_Elementwise, x, _EXP) if is_fast(x) else x.exp()


def sigmoid(x: Tensor) -> Tensor:
    return run_kernel(_Elementwise, x, _SIGMOID) if is_fast(x) else x.sigmoid()


def elu(x: Tensor) -> Tensor:
    return run_kernel(_Elementwise, x, _ELU) if is_fast(x) else torch.nn.functional.elu(x)


@jit("f4[:, ::1](f4[:, ::1], i8)")
def _forward(inputs: Floats, kind: int) -> Floats:
    outputs = np.empty_like(inputs)
    for first in range(0, inputs.size, LANES):
        at = columns(first, inputs.size)
        x = load(inputs, 0, at)
        if kind == _EXP:
            y = activations.exp(x)
        elif kind == _SIGMOID:
            y = activations.sigmoid(x)
        else:
            y = if_less((0.0, x, x, activations.exp(x) - 1.0))
        store(outputs, 0, at, y)
    return outputs


@jit("f4[:, ::1](f4[:, ::1], f4[:, ::1], i8)")
def _backward(outputs: Floats, d_outputs: Floats, kind: int) -> Floats:
    d_inputs = np.empty_like(outputs)
    for first in range(0, outputs.size, LANES):
        at = columns(first, outputs.size)
        y = load(outputs, 0, at)
        slope = y if kind == _EXP else y * (1.0 - y) if kind == _SIGMOID else if_less((0.0, y, 1.0, y + 1.0))
        store(d_inputs, 0, at, slope * load(d_outputs, 0, at))
    return d_inputs


def _one_row(tensor: Tensor) -> Floats:
    return tensor.contiguous().numpy().reshape(1, -1)


class _Elementwise(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, kind: int) -> Tensor:
        y = torch.from_numpy(_forward(_one_row(x), kind).reshape(x.shape))
        if ctx:
            ctx.kind = kind
            ctx.save_for_backward(y)
        return y

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        refuse_second_derivatives()
        d_x = _backward(_one_row(*ctx.saved_tensors), _one_row(gradient), ctx.kind)
        return torch.from_numpy(d_x.reshape(gradient.shape)), None
