"""Chains of linear maps and ReLUs, for one network or a stack of networks of one shape."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from aerial.algorithms.kernels.activations import Floats, relu_backward
from aerial.algorithms.kernels.bridge import affine_arrays, affine_gradients, is_fast, rows_of, run_kernel
from aerial.algorithms.kernels.matmul import (
    BLOCK_ROWS,
    add_affine_gradients,
    fetching_product,
    prefetch,
    scratch,
    transposed,
    zeros,
)
from aerial.envs.jit import jit

_STACK = "f4[:, :, ::1]"


def dense(x: Tensor, parameters: Sequence[Tensor], relus: Sequence[bool]) -> Tensor:
    """[..., in] through layers whose `parameters` are weight, bias, weight, bias and so on.

    Weights [out, in] give [..., out]. Stacked weights [members, out, in] give [members, ..., out].
    """
    if is_fast(x):
        return run_kernel(_Dense, x, relus, *parameters)
    y = x.reshape(-1, x.shape[-1])
    for weight, bias, relu in zip(parameters[::2], parameters[1::2], relus, strict=True):
        y = y @ weight.mT + bias.unsqueeze(1) if weight.ndim == 3 else torch.addmm(bias, y, weight.T)
        y = y.relu() if relu else y
    return y.reshape(*y.shape[:-2], *x.shape[:-1], -1)


@jit(f"{_STACK}({_STACK}, {_STACK}, {_STACK}, boolean)")
def _forward(x: Floats, weight: Floats, bias: Floats, relu: bool) -> Floats:
    members, count, width = len(weight), x.shape[1], weight.shape[2]
    y = scratch(members * count, width).reshape(members, count, width)
    for member in range(len(weight)):
        inputs, outputs = x[member % len(x)], y[member]
        for first in range(0, len(outputs), BLOCK_ROWS):
            rows, ahead = slice(first, first + BLOCK_ROWS), slice(first + BLOCK_ROWS, first + 2 * BLOCK_ROWS)
            affine = weight[member], bias[member]
            fetching_product(inputs[rows], *affine, outputs[rows], relu, inputs[ahead], outputs[ahead])
    return y


@jit(f"{_STACK}({f'{_STACK}, ' * 6} boolean, boolean)")
def _backward(
    x: Floats,
    y: Floats,
    weight: Floats,
    d_y: Floats,
    d_weight: Floats,
    d_bias: Floats,
    relu: bool,
    wanted: bool,
) -> Floats:
    """Returns the gradient for `x`, empty if not `wanted`. Members that share one `x` add theirs up."""
    sources, count, width = x.shape
    d_x = scratch(wanted * sources * count, width).reshape(wanted * sources, count, width)
    masked, nothing = scratch(BLOCK_ROWS, y.shape[2]), zeros(1, x.shape[2])
    for member in range(len(weight)):
        source = member % len(x)
        back = transposed(weight[member]) if wanted else nothing
        for first in range(0, y.shape[1], BLOCK_ROWS):
            rows, ahead = slice(first, first + BLOCK_ROWS), slice(first + BLOCK_ROWS, first + 2 * BLOCK_ROWS)
            d_out, next_x, next_d_out = d_y[member, rows], x[source, ahead], d_y[member, ahead]
            if relu:
                prefetch(y[member, rows])
                relu_backward(y[member, rows], d_out, masked)
                d_out = masked[: len(d_out)]
            add_affine_gradients(x[source, rows], d_out, d_weight[member], d_bias[member], next_x, next_d_out)
            if wanted:
                start = nothing if source == member else d_x[source, rows]
                fetching_product(d_out, back, start, d_x[source, rows], False, d_x[source, ahead], next_x)
    return d_x


class _Dense(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, relus: Sequence[bool], *parameters: Tensor) -> Tensor:
        arrays = affine_arrays(parameters)
        weights, values = arrays[::2], [rows_of(x)[None]]
        for weight, bias, relu in zip(weights, arrays[1::2], relus, strict=True):
            if weight.shape[1] != values[-1].shape[2]:
                raise ValueError(f"a layer of {weight.shape[1]} inputs was given {values[-1].shape[2]}")
            values.append(_forward(values[-1], weight, bias, relu))
        y = torch.from_numpy(values[-1].reshape(*parameters[0].shape[:-2], *x.shape[:-1], -1))
        if ctx:
            ctx.layers = relus, weights, values, parameters
            # Saving lets autograd notice a change in place. An output that no ReLU needs may be changed.
            ctx.save_for_backward(x, y if relus[-1] else None)
        return y

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (x, _), (relus, weights, values, parameters) = ctx.saved_tensors, ctx.layers
        sums, returned = affine_gradients(parameters)
        d_out = rows_of(gradient).reshape(values[-1].shape)
        for layer in reversed(range(len(weights))):
            wanted = layer > 0 or ctx.needs_input_grad[0]
            (d_weight, d_bias), (before, after) = sums[2 * layer : 2 * layer + 2], values[layer : layer + 2]
            d_out = _backward(before, after, weights[layer], d_out, d_weight, d_bias, relus[layer], wanted)
        return torch.from_numpy(d_out.reshape(x.shape)) if wanted else None, None, *returned
