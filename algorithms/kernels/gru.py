"""A GRU over packed episodes: rows in time order, `sizes[t]` of them at step t, longest episodes first."""

from typing import Any

import torch
from torch import Tensor, nn

from aerial.algorithms.kernels.activations import Floats, sigmoid, tanh
from aerial.algorithms.kernels.bridge import (
    affine_arrays,
    affine_gradients,
    is_fast,
    is_fused,
    rows_of,
    run_kernel,
)
from aerial.algorithms.kernels.hooks import is_intercepted
from aerial.algorithms.kernels.layout import Layout, Sizes, layout_of
from aerial.algorithms.kernels.matmul import (
    add_affine_gradients,
    fetching_product,
    product,
    scratch,
    transposed,
    zeros,
)
from aerial.algorithms.kernels.simd import LANES, columns, fma, load, store
from aerial.envs.jit import jit

type Arrays = tuple[Floats, ...]

_BLOCK_ROWS = 96
_WIDEST_FUSED = 128  # Wider weights do not fit a GPU's registers.
_WEIGHTS = "UniTuple(f4[:, :, ::1], 4)"


def gru_parameters(cell: nn.GRUCell) -> tuple[Tensor, ...]:
    return cell.weight_ih, cell.bias_ih, cell.weight_hh, cell.bias_hh


def _is_plain(cell: nn.GRUCell) -> bool:
    return type(cell) is nn.GRUCell and cell.bias and not is_intercepted(cell)


def packed_gru(cell: nn.GRUCell, x: Tensor, sizes: Sizes | Layout) -> Tensor:
    """[rows, agents, in] to [rows, agents, width], from a zero start."""
    if hasattr(sizes, "advance"):  # In play, `x` is one step, and this holds the memories before it.
        return sizes.advance(cell, x)
    if is_fast(x) and _is_plain(cell):
        return run_kernel(_PackedGru, x, sizes, *gru_parameters(cell))
    layout = layout_of(sizes, x.device)
    if cell.hidden_size <= _WIDEST_FUSED and is_fused(x) and _is_plain(cell):
        from aerial.algorithms.gpu.fused_gru import fused_gru

        return fused_gru(cell, x, layout)
    hidden, outputs = None, []
    for step in layout.spread(x).flatten(1, 2):
        hidden = cell(step, hidden)
        outputs.append(hidden)
    return layout.collect(torch.stack(outputs).unflatten(1, (-1, x.shape[1])))


@jit(f"void({'f4[:, :], ' * 4} f4[:, :])")
def apply_gates(
    from_input: Floats, from_memory: Floats, before: Floats, gates: Floats, after: Floats
) -> None:
    """Spoils `from_memory`. `gates` [rows, 4 widths] is kept unless empty."""
    count, width = after.shape
    for first in range(0, width, LANES):
        at_r, at_z = columns(first, width), columns(width + first, 2 * width)
        at_n, at_m = columns(2 * width + first, 3 * width), columns(3 * width + first, 4 * width)
        for row in range(count):
            store(from_memory, row, at_r, sigmoid(load(from_input, row, at_r) + load(from_memory, row, at_r)))
            store(from_memory, row, at_z, sigmoid(load(from_input, row, at_z) + load(from_memory, row, at_z)))
        # Two short loops overlap more of their rows in the processor than one long one.
        for row in range(count):
            reset, update = load(from_memory, row, at_r), load(from_memory, row, at_z)
            remembered = load(from_memory, row, at_n)
            candidate = tanh(fma((reset, remembered, load(from_input, row, at_n))))
            store(after, row, at_r, fma((update, load(before, row, at_r) - candidate, candidate)))
            if len(gates):
                store(gates, row, at_r, reset)
                store(gates, row, at_z, update)
                store(gates, row, at_n, candidate)
                store(gates, row, at_m, remembered)


@jit(f"void(f4[:, :], f4[:, :], {_WEIGHTS}, f4[:, :], f4[:, :], f4[:, :], f4[:, :])")
def gru_step(
    x: Floats, before: Floats, weights: Arrays, work: Floats, gates: Floats, after: Floats, next_x: Floats
) -> None:
    """`work` has two rows of 3 widths for each row of `x`."""
    from_input, from_memory = work[: len(x)], work[len(x) : 2 * len(x)]
    fetching_product(x, weights[0][0], weights[1][0], from_input, False, gates, after)
    fetching_product(before, weights[2][0], weights[3][0], from_memory, False, next_x, before[:0])
    apply_gates(from_input, from_memory, before, gates, after)


@jit(f"void(f4[:, :], i8[:], {_WEIGHTS}, f4[:, :], f4[:, :])")
def _forward(x: Floats, sizes: Sizes, weights: Arrays, gates: Floats, hidden: Floats) -> None:
    width = hidden.shape[1]
    work, before, begin = scratch(2 * _BLOCK_ROWS, 3 * width), zeros(sizes[0], width)[:, :], 0
    for size in sizes:
        for first in range(0, size, _BLOCK_ROWS):
            end = min(first + _BLOCK_ROWS, size)
            rows = slice(begin + first, begin + end)
            next_x = x[begin + end : begin + end + _BLOCK_ROWS]
            gru_step(x[rows], before[first:end], weights, work, gates[rows], hidden[rows], next_x)
        before = hidden[begin : begin + size]
        begin += size


@jit(f"void({'f4[:, :], ' * 5} f4[:, :])")
def gate_gradients(
    before: Floats, gates: Floats, d_after: Floats, carried: Floats, d_input: Floats, d_memory: Floats
) -> None:
    """`carried` comes in as the gradient from later steps, and leaves as the part that skips the gates."""
    count, width = d_after.shape
    for row in range(count):
        for first in range(0, width, LANES):
            at_r, at_z = columns(first, width), columns(width + first, 2 * width)
            at_n, at_m = columns(2 * width + first, 3 * width), columns(3 * width + first, 4 * width)
            reset, update, candidate = load(gates, row, at_r), load(gates, row, at_z), load(gates, row, at_n)
            d_out = load(d_after, row, at_r) + load(carried, row, at_r)
            d_candidate = d_out * (1.0 - update) * (1.0 - candidate * candidate)
            d_update = d_out * (load(before, row, at_r) - candidate) * update * (1.0 - update)
            d_reset = d_candidate * load(gates, row, at_m) * reset * (1.0 - reset)
            store(carried, row, at_r, d_out * update)
            store(d_input, row, at_r, d_reset)
            store(d_input, row, at_z, d_update)
            store(d_input, row, at_n, d_candidate)
            store(d_memory, row, at_r, d_reset)
            store(d_memory, row, at_z, d_update)
            store(d_memory, row, at_n, d_candidate * reset)


@jit(f"void(f4[:, :], {_WEIGHTS}, f4[:, :], f4[:, :], i8[:], {_WEIGHTS}, f4[:, :], f4[:, :])")
def _backward(
    d_hidden: Floats,
    sums: Arrays,
    d_x: Floats,
    x: Floats,
    sizes: Sizes,
    weights: Arrays,
    gates: Floats,
    hidden: Floats,
) -> None:
    width = hidden.shape[1]
    to_input, to_memory = transposed(weights[0][0]), transposed(weights[2][0])
    work, nothing = scratch(2 * _BLOCK_ROWS, 3 * width), zeros(1, x.shape[1])
    carried, begin = zeros(sizes[0], width), len(x)
    for step in range(len(sizes) - 1, -1, -1):
        begin -= sizes[step]
        previous = hidden[begin - sizes[step - 1] :] if step else zeros(sizes[0], width)
        for end in range(sizes[step], 0, -_BLOCK_ROWS):
            first = max(0, end - _BLOCK_ROWS)
            ahead = slice(max(0, begin + first - _BLOCK_ROWS), begin + first)
            ahead_before = slice(max(0, ahead.start - sizes[step]), max(0, ahead.stop - sizes[step]))
            rows, before, d_before = (
                slice(begin + first, begin + end),
                previous[first:end],
                carried[first:end],
            )
            d_input, d_memory = work[: end - first], work[_BLOCK_ROWS : _BLOCK_ROWS + end - first]
            gate_gradients(before, gates[rows], d_hidden[rows], d_before, d_input, d_memory)
            add_affine_gradients(before, d_memory, sums[2][0], sums[3][0], x[rows], d_x[rows])
            add_affine_gradients(x[rows], d_input, sums[0][0], sums[1][0], gates[ahead], d_hidden[ahead])
            fetching_product(d_input, to_input, nothing, d_x[rows], False, hidden[ahead_before], nothing)
            if step:
                product(d_memory, to_memory, d_before, d_before, False)


class _PackedGru(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, sizes: Sizes, *parameters: Tensor) -> Tensor:
        weights, (rows, agents, input_width) = affine_arrays(parameters), x.shape
        if (rows, input_width) != (expected := (sum(sizes.tolist()), weights[0].shape[1])):
            raise ValueError(f"the GRU expects rows and inputs {expected}, not {rows, input_width}")
        width = weights[2].shape[1]
        gates = scratch(rows * agents if ctx else 0, 4 * width)
        arrays = rows_of(x), sizes * agents, weights, gates, scratch(rows * agents, width)
        _forward(*arrays)
        hidden = torch.from_numpy(arrays[-1].reshape(rows, agents, width))
        if ctx:
            ctx.arrays, ctx.parameters = arrays, parameters
            ctx.save_for_backward(x, hidden)
        return hidden

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        sums, returned = affine_gradients(ctx.parameters)
        d_x = torch.empty(ctx.saved_tensors[0].shape)
        _backward(rows_of(gradient), sums, rows_of(d_x), *ctx.arrays)
        return d_x, None, *returned
