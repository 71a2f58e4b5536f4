"""Self-attention over the agents of each step, with a hidden layer under queries, keys and values."""

from typing import Any

import torch
from torch import Tensor

from aerial.algorithms.kernels.activations import Floats, relu_backward
from aerial.algorithms.kernels.among_agents import mix, pairwise_dots, softmax, softmax_backward
from aerial.algorithms.kernels.bridge import affine_arrays, affine_gradients, is_fast, rows_of, run_kernel
from aerial.algorithms.kernels.dense import dense
from aerial.algorithms.kernels.gru import Arrays
from aerial.algorithms.kernels.matmul import (
    CACHE_LINE,
    add_affine_gradients,
    add_rows,
    fetching_product,
    padded,
    product,
    scratch,
    transpose_into,
    transposed,
    zeros,
)
from aerial.algorithms.kernels.sparse import add_sparse_gradients, sparse_product
from aerial.envs.jit import jit

type Affine = tuple[Tensor, Tensor]

_BLOCK_ROWS = 128
_WEIGHTS = "UniTuple(f4[:, :, ::1], 6)"


def summed_attention(x: Tensor, hidden: Affine, query: Affine, output: Affine) -> Tensor:
    """The sum over heads of output(softmax(query(a) b') c), where a, b, c are the thirds of ReLU(hidden(x)).

    `x` is [steps, agents, in], detached. Each map is a weight and a bias, stacked over heads.
    """
    if x.requires_grad:
        raise NotImplementedError("the attention kernel passes no gradient to its input")
    if is_fast(x):
        return run_kernel(_Attention, x, *hidden, *query, *output)
    # Head by head, as a GPU is slow at a batch of a few products that are each summed over all rows.
    heads = []
    for parameters in zip(*hidden, *query, *output, strict=True):
        before_query, keys, values = dense(x, parameters[:2], [True]).chunk(3, dim=-1)
        queries = dense(before_query, parameters[2:4], [False])
        heads.append(dense((queries @ keys.mT).softmax(-1) @ values, parameters[4:], [False]))
    return sum(heads[1:], heads[0])


@jit("UniTuple(f4[:, ::1], 4)(f4[:, ::1], i8, i8)", forceinline=True)
def _parts(kept: Floats, agents: int, width: int) -> tuple[Floats, Floats, Floats, Floats]:
    """Divides a block's room into its hidden layer, queries, mixed values and attention shares."""
    count, flat, size = len(kept), kept.reshape(-1), len(kept) * width
    return (
        flat[: 3 * size].reshape(count, 3 * width),
        flat[3 * size : 4 * size].reshape(count, width),
        flat[4 * size : 5 * size].reshape(count, width),
        flat[5 * size : 5 * size + count * agents].reshape(count, agents),
    )


@jit("UniTuple(f4[:, ::1], 2)(f4[:, ::1])", forceinline=True)
def _halves(block: Floats) -> tuple[Floats, Floats]:
    """One product is too short to fetch a whole block in a single stream."""
    return block[: len(block) // 2], block[len(block) // 2 :]


@jit(f"void(f4[:, :], i8, {_WEIGHTS}, f4[:, :, ::1], f4[:, :])")
def _forward(x: Floats, agents: int, weights: Arrays, kept: Floats, y: Floats) -> None:
    """`kept` [heads, rows, room] takes the activations, unless it is empty."""
    block, bias = max(1, _BLOCK_ROWS // agents) * agents, weights[5].sum(axis=0)
    width, work = weights[2].shape[2], scratch(block, kept.shape[2])
    for first in range(0, len(x), block):
        rows, ahead = slice(first, first + block), slice(first + block, first + 2 * block)
        for head in range(len(weights[0])):
            room, next_room = work[: len(x[rows])], work[:0]
            if len(kept):
                room = kept[head, rows]
                next_room = kept[head + 1, rows] if head + 1 < len(kept) else kept[0, ahead]
            hidden, queries, mixed, shares = _parts(room, agents, width)
            fetching_product(x[rows], weights[0][head], weights[1][head], hidden, True, *_halves(next_room))
            sparse_product(
                hidden[:, :width], weights[2][head], weights[3][head], queries, False, x[:0], x[:0]
            )
            pairwise_dots(queries, hidden[:, width : 2 * width], shares)
            softmax(shares)
            mix(shares, False, hidden[:, 2 * width :], mixed)
            fetching_product(
                mixed, weights[4][head], y[rows] if head else bias, y[rows], False, x[ahead], y[ahead]
            )


@jit(f"void(f4[:, :], i8, {_WEIGHTS}, f4[:, :, ::1], f4[:, :], {_WEIGHTS})")
def _backward(x: Floats, agents: int, weights: Arrays, kept: Floats, d_y: Floats, sums: Arrays) -> None:
    block, width = max(1, _BLOCK_ROWS // agents) * agents, weights[2].shape[2]
    nothing = zeros(1, width)
    for head in range(len(weights[0])):
        from_query, from_output = transposed(weights[2][head]), transposed(weights[4][head])
        d_first = transposed(sums[0][head])  # This way round, the ReLU's zeros are in the left factor.
        for first in range(0, len(x), block):
            rows, ahead = slice(first, first + block), slice(first + block, first + 2 * block)
            hidden, queries, mixed, shares = _parts(kept[head, rows], agents, width)
            count, keys, values = len(hidden), hidden[:, width : 2 * width], hidden[:, 2 * width :]
            d_hidden, d_queries = scratch(count, 3 * width), scratch(count, width)
            d_scores, d_mixed = scratch(count, agents), scratch(count, width)

            add_affine_gradients(mixed, d_y[rows], sums[4][head], sums[5][head], x[ahead], d_y[ahead])
            product(d_y[rows], from_output, nothing, d_mixed, False)
            mix(shares, True, d_mixed, d_hidden[:, 2 * width :])
            pairwise_dots(d_mixed, values, d_scores)
            softmax_backward(shares, d_scores)
            mix(d_scores, True, queries, d_hidden[:, width : 2 * width])
            mix(d_scores, False, keys, d_queries)
            add_sparse_gradients(hidden[:, :width], d_queries, sums[2][head], sums[3][head], x[:0], x[:0])
            product(d_queries, from_query, nothing, d_hidden[:, :width], False)
            relu_backward(hidden, d_hidden, d_hidden)
            sparse_product(d_hidden.T, x[rows], d_first, d_first, False, *_halves(kept[head, ahead]))
            add_rows(d_hidden, sums[1][head])
        transpose_into(d_first, sums[0][head])


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, *parameters: Tensor) -> Tensor:
        weights, (steps, agents, _) = affine_arrays(parameters), x.shape
        heads, rows = len(weights[0]) if ctx else 0, steps * agents
        room = 5 * weights[2].shape[2] + padded(agents, CACHE_LINE)
        kept = scratch(heads * rows, room).reshape(heads, rows, room)
        y = torch.empty(steps, agents, parameters[-1].shape[-1])
        _forward(rows_of(x), agents, weights, kept, rows_of(y))
        if ctx:
            ctx.weights, ctx.kept = weights, kept
            ctx.save_for_backward(x, *parameters)
        return y

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, *parameters = ctx.saved_tensors
        sums, returned = affine_gradients(parameters)
        _backward(rows_of(x), x.shape[1], ctx.weights, ctx.kept, rows_of(gradient), sums)
        return None, *returned
