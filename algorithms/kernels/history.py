"""A linear map of the state and the whole zero-padded history, which never builds that vector.

The history's share of the result at step t is its share at step t - 1 plus one product.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from aerial.algorithms.kernels.activations import Floats
from aerial.algorithms.kernels.bridge import affine_arrays, affine_gradients, is_fast, rows_of, run_kernel
from aerial.algorithms.kernels.layout import Layout, Sizes, layout_of
from aerial.algorithms.kernels.matmul import BLOCK_ROWS, zeros
from aerial.algorithms.kernels.sparse import add_sparse_gradients, sparse_product
from aerial.envs.jit import jit


class History(NamedTuple):
    """Stands for the rows (state at t, inputs at 0, ..., inputs at t, zeros) of packed episodes."""

    state: Tensor  # [rows, state size]
    inputs: Tensor  # [rows, size of one step]
    sizes: Sizes | Layout


def history_linear(history: History, weight: Tensor, bias: Tensor) -> Tensor:
    state, inputs, sizes = history
    state_end = state.shape[1]
    steps = len(sizes.first_rows if isinstance(sizes, Layout) else sizes)
    used_end = state_end + steps * inputs.shape[1]
    if used_end > weight.shape[1]:
        raise ValueError(f"a layer of {weight.shape[1]} inputs was given a history of {used_end}")
    if is_fast(inputs):
        return run_kernel(_HistoryLinear, history, weight, bias)
    layout = layout_of(sizes, inputs.device)
    by_step = layout.spread(inputs) @ weight[:, state_end:used_end].T.reshape(steps, inputs.shape[1], -1)
    return layout.collect(by_step.cumsum(0)) + torch.addmm(bias, state, weight[:, :state_end].T)


@jit("void(f4[:, :], f4[:, :], i8[:], f4[:, :], f4[:, :], f4[:, :])")
def _forward(state: Floats, inputs: Floats, sizes: Sizes, weight: Floats, bias: Floats, y: Floats) -> None:
    state_end, step_size = state.shape[1], inputs.shape[1]
    before, begin = bias, 0
    for step, size in enumerate(sizes):
        rows, first = slice(begin, begin + size), state_end + step * step_size
        block, next_block = weight[first : first + step_size], weight[first + step_size :][:step_size]
        next_inputs = inputs[begin + size :][:size]
        sparse_product(inputs[rows], block, before[:size], y[rows], False, next_block, next_inputs)
        before = y[rows]
        begin += size
    for first in range(0, len(y), BLOCK_ROWS):
        rows, ahead = slice(first, first + BLOCK_ROWS), slice(first + BLOCK_ROWS, first + 2 * BLOCK_ROWS)
        sparse_product(state[rows], weight[:state_end], y[rows], y[rows], False, state[ahead], y[ahead])


@jit("void(f4[:, :], f4[:, :], i8[:], f4[:, ::1], f4[:, :], f4[:, :])")
def _backward(
    state: Floats, inputs: Floats, sizes: Sizes, d_y: Floats, d_weight: Floats, d_bias: Floats
) -> None:
    state_end, step_size = state.shape[1], inputs.shape[1]
    for first in range(0, len(d_y), BLOCK_ROWS):
        rows, next_rows = slice(first, first + BLOCK_ROWS), slice(first + BLOCK_ROWS, first + 2 * BLOCK_ROWS)
        add_sparse_gradients(
            state[rows], d_y[rows], d_weight[:state_end], d_bias, state[next_rows], d_y[next_rows]
        )
    later, end = zeros(sizes[0], d_y.shape[1]), len(d_y)
    for step in range(len(sizes) - 1, -1, -1):
        size, first = sizes[step], state_end + step * step_size
        for row in range(size):
            for column in range(d_y.shape[1]):
                later[row, column] += d_y[end - size + row, column]
        d_block = d_weight[first : first + step_size]
        ahead = d_weight[:first][-step_size:], inputs[: end - size][-sizes[step - 1] :]
        sparse_product(inputs[end - size : end].T, later[:size], d_block, d_block, False, *ahead)
        end -= size


class _HistoryLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, history: History, *parameters: Tensor) -> Tensor:
        weight, bias = affine_arrays(parameters)
        y = torch.empty(len(history.inputs), weight.shape[2])
        state, inputs, sizes = rows_of(history.state), rows_of(history.inputs), history.sizes
        assert not isinstance(sizes, Layout)
        _forward(state, inputs, sizes, weight[0], bias[0], y.numpy())
        if ctx:
            ctx.history = state, inputs, sizes
            ctx.save_for_backward(*parameters)
        return y

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (d_weight, d_bias), returned = affine_gradients(ctx.saved_tensors)
        state, inputs, sizes = ctx.history
        _backward(state, inputs, sizes, rows_of(gradient), d_weight[0], d_bias[0])
        return None, *returned
