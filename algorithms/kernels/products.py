"""Products of tensors that round alike on every processor, as torch's `@` does not."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...envs.jit import jit
from .activations import Floats
from .bridge import is_fast, refuse_second_derivatives, rows_of, run_kernel
from .matmul import product, scratch, transposed, zeros
from .simd import LANES, columns, columns_by_16, fma, if_less, load, magnitude, store, total


def matmul(a: Tensor, b: Tensor) -> Tensor:
    """`a @ b`, for [..., k] with [k, m], or for [members, n, k] with [members, k, m]."""
    if not is_fast(a):
        return a @ b
    stacked = a.ndim == b.ndim == 3 and len(a) == len(b)
    if not (stacked or b.ndim == 2) or a.shape[-1] != b.shape[-2]:
        raise ValueError(f"matmul cannot multiply {list(a.shape)} by {list(b.shape)}")
    return run_kernel(_Matmul, a, b)


def monotonic_layer(x: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
    """x @ |weights| + bias in each row: [rows, in], [rows, in x out] and [rows, out] to [rows, out]."""
    if weights.shape != (len(x), x.shape[1] * bias.shape[1]) or len(bias) != len(x):
        raise ValueError(f"weights {list(weights.shape)} do not map {list(x.shape)} to {list(bias.shape)}")
    if is_fast(x):
        return run_kernel(_MonotonicLayer, x, weights, bias)
    return (x.unsqueeze(2) * weights.abs().view(*x.shape, -1)).sum(1) + bias


@jit("f4[:, :, ::1](f4[:, :, :], f4[:, :, :])")
def _products(a: Floats, b: Floats) -> Floats:
    members, rows, width = len(a), a.shape[1], b.shape[2]
    out, nothing = scratch(members * rows, width).reshape(members, rows, width), zeros(1, width)
    for member in range(members):
        factor = b[member] if b.strides[2] == 4 else transposed(b[member].T)
        product(a[member], factor, nothing, out[member], False)
    return out


def _stacks(b: Tensor, *tensors: Tensor) -> list[Floats]:
    arrays = [each.numpy() for each in (b, *tensors)]
    return arrays if b.ndim == 3 else [each.reshape(1, -1, each.shape[-1]) for each in arrays]


class _Matmul(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor) -> Tensor:
        if ctx:
            ctx.save_for_backward(b, a)
        right, left = _stacks(b, a)
        return torch.from_numpy(_products(left, right).reshape(*a.shape[:-1], -1))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        refuse_second_derivatives()
        b, a = ctx.saved_tensors
        right, left, d_out = _stacks(b, a, gradient)
        d_a, d_b = _products(d_out, right.swapaxes(1, 2)), _products(left.swapaxes(1, 2), d_out)
        return torch.from_numpy(d_a.reshape(a.shape)), torch.from_numpy(d_b.reshape(b.shape))


@jit("f4[:, ::1](f4[:, ::1], f4[:, ::1], f4[:, ::1])")
def _monotonic_forward(x: Floats, weights: Floats, bias: Floats) -> Floats:
    (rows, inputs), width = x.shape, bias.shape[1]
    y, by_input = bias.copy(), weights.reshape(-1, width)
    for row in range(rows):
        if width == 1:  # The vectors then run along the inputs.
            for first in range(0, inputs, 16):
                along = columns_by_16(first, inputs)
                y[row, 0] += total(load(x, row, along) * magnitude((load(weights, row, along),)))
            continue
        for first in range(0, width, LANES):
            at = columns(first, width)
            sums = load(bias, row, at)
            for index in range(inputs):
                sums = fma((x[row, index], magnitude((load(by_input, row * inputs + index, at),)), sums))
            store(y, row, at, sums)
    return y


@jit(forceinline=True)
def _times_sign(x: Any, sign: Any) -> Any:
    return if_less((0.0, sign, x, if_less((sign, 0.0, 0.0 - x, 0.0))))


@jit("UniTuple(f4[:, ::1], 2)(f4[:, ::1], f4[:, ::1], f4[:, ::1])")
def _monotonic_backward(x: Floats, weights: Floats, d_y: Floats) -> tuple[Floats, Floats]:
    (rows, inputs), width = x.shape, d_y.shape[1]
    d_x, d_weights = np.zeros_like(x), scratch(rows, inputs * width)
    by_input, d_by_input = weights.reshape(-1, width), d_weights.reshape(-1, width)
    for row in range(rows):
        if width == 1:
            for first in range(0, inputs, 16):
                at = columns_by_16(first, inputs)
                weight = load(weights, row, at)
                store(d_x, row, at, magnitude((weight,)) * d_y[row, 0])
                store(d_weights, row, at, _times_sign(load(x, row, at) * d_y[row, 0], weight))
            continue
        for first in range(0, width, 16):
            at = columns_by_16(first, width)
            d_out = load(d_y, row, at)
            for index in range(inputs):
                weight = load(by_input, row * inputs + index, at)
                d_x[row, index] += total(magnitude((weight,)) * d_out)
                store(d_by_input, row * inputs + index, at, _times_sign(x[row, index] * d_out, weight))
    return d_x, d_weights


class _MonotonicLayer(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
        if ctx:
            ctx.save_for_backward(x, weights)
        return torch.from_numpy(_monotonic_forward(rows_of(x), rows_of(weights), rows_of(bias)))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, ...]:
        refuse_second_derivatives()
        x, weights = map(rows_of, ctx.saved_tensors)
        d_x, d_weights = _monotonic_backward(x, weights, rows_of(gradient))
        return torch.from_numpy(d_x), torch.from_numpy(d_weights), gradient
