"""Chains of linear maps and ReLUs, for one network or a stack of networks of one shape."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from aerial.algorithms.kernels.activations import Floats, relu_backward
from aerial.algorithms.kernels.bridge import affine_arrays, affine_gradients, is_fast, rows_of, run_kernel
from aerial.algorithms.kernels.matmul import BLOCK_ROWS, prefetch, scratch, transposed, zeros
from aerial.algorithms.kernels.sparse import add_sparse_gradients, sparse_product
from aerial.envs.jit import jit

_STACK = "f4[:, :, ::1]"


def dense(x: Tensor, parameters: Sequence[Tensor], relus: Sequence[bool]) -> Tensor:
    """[..., in] through layers whose `parameters` are weight, bias, weight, bias and so on.

    Weights [out, in] give [..., out]. Stacked weights [members, out, in] give [members, ..., out].
    """
    if is_fast(x):
        return dense_chains(x, parameters, [relus])[0]
    y = x.reshape(-1, x.shape[-1])
    for weight, bias, relu in zip(parameters[::2], parameters[1::2], relus, strict=True):
        y = y @ weight.mT + bias.unsqueeze(1) if weight.ndim == 3 else torch.addmm(bias, y, weight.T)
        y = y.relu() if relu else y
    return y.reshape(*y.shape[:-2], *x.shape[:-1], -1)


def dense_chains(
    x: Tensor, parameters: Sequence[Tensor], chains: Sequence[Sequence[bool]]
) -> tuple[Tensor, ...]:
    """The fast `dense` of one input for several chains, each given by its `relus`, in a single call."""
    return run_kernel(_Dense, x, chains, *parameters)


@jit(f"{_STACK}({_STACK}, {_STACK}, {_STACK}, boolean)")
def _forward(x: Floats, weight: Floats, bias: Floats, relu: bool) -> Floats:
    members, count, width = len(weight), x.shape[1], weight.shape[2]
    y = scratch(members * count, width).reshape(members, count, width)
    for member in range(len(weight)):
        inputs, outputs = x[member % len(x)], y[member]
        for first in range(0, len(outputs), BLOCK_ROWS):
            rows, ahead = slice(first, first + BLOCK_ROWS), slice(first + BLOCK_ROWS, first + 2 * BLOCK_ROWS)
            affine = weight[member], bias[member]
            sparse_product(inputs[rows], *affine, outputs[rows], relu, inputs[ahead], outputs[ahead])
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
            add_sparse_gradients(x[source, rows], d_out, d_weight[member], d_bias[member], next_x, next_d_out)
            if wanted:
                start = nothing if source == member else d_x[source, rows]
                sparse_product(d_out, back, start, d_x[source, rows], False, d_x[source, ahead], next_x)
    return d_x


class _Dense(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, chains: Sequence[Sequence[bool]], *parameters: Tensor
    ) -> tuple[Tensor, ...]:
        arrays, rows, leading = affine_arrays(parameters), rows_of(x)[None], x.shape[:-1]
        outputs, kept, at = [], [], 0
        for relus in chains:
            before, layers = rows, []
            for relu in relus:
                weight = arrays[at]
                if weight.shape[1] != before.shape[2]:
                    raise ValueError(f"a layer of {weight.shape[1]} inputs was given {before.shape[2]}")
                after = _forward(before, weight, arrays[at + 1], relu)
                layers.append((at, before, after, weight, relu))
                before, at = after, at + 2
            outputs.append(torch.from_numpy(after.reshape(*parameters[at - 2].shape[:-2], *leading, -1)))
            kept.append(layers)
        if ctx:
            ctx.kept, ctx.parameters = kept, parameters
            # Saving lets autograd notice a change in place. An output that no ReLU needs may be changed.
            ctx.save_for_backward(x, *(y for y, relus in zip(outputs, chains, strict=True) if relus[-1]))
        return tuple(outputs)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        x, (sums, returned), d_x = ctx.saved_tensors[0], affine_gradients(ctx.parameters), None
        for layers, gradient in zip(ctx.kept, gradients, strict=True):
            d_out = gradient.contiguous().numpy().reshape(layers[-1][2].shape)
            for at, before, after, weight, relu in reversed(layers):
                wanted = at > layers[0][0] or ctx.needs_input_grad[0]
                d_out = _backward(before, after, weight, d_out, sums[at], sums[at + 1], relu, wanted)
            if wanted:
                d_x = d_out if d_x is None else np.add(d_x, d_out, out=d_x)
        return None if d_x is None else torch.from_numpy(d_x.reshape(x.shape)), None, *returned
