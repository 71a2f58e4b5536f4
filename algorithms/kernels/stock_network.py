"""The stock agent network (a ReLU layer, a GRU and a linear layer) over packed episodes, in one pass.

A dead agent's input never changes. So only a *new* input, which differs from that agent's a step before,
goes through the input layer and the GRU's input weights. A *slot* is one agent of one episode.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...envs.jit import jit
from .activations import Floats, relu_backward
from .bridge import affine_arrays, affine_gradients, rows_of, run_kernel
from .choice import Masks
from .gru import Arrays, apply_gates, gate_gradients
from .layout import Sizes
from .matmul import add_affine_gradients, fetching_product, product, scratch, transposed, zeros
from .simd import LANES, columns, load, store
from .sparse import add_sparse_gradients, sparse_product

_BLOCK_ROWS = 96
_WEIGHTS = "UniTuple(f4[:, :, ::1], 8)"
_ROWS = "f4[:, ::1]"


def stock_network(inputs: Tensor, sizes: Any, parameters: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """The outputs and the detached memories, from [rows, agents, in]. Its plain version is `StockAgent`."""
    return run_kernel(_StockNetwork, inputs, sizes, *parameters)


@jit(f"void({_ROWS}, i8, {_ROWS}, i8)", forceinline=True)
def _copy_row(source: Floats, row: int, destination: Floats, to_row: int) -> None:
    for first in range(0, source.shape[1], LANES):
        at = columns(first, source.shape[1])
        store(destination, to_row, at, load(source, row, at))


@jit("boolean(f4[::1], f4[::1])", forceinline=True)
def _differ(left: Floats, right: Floats) -> bool:
    found = False
    for index in range(len(left)):
        found |= left[index] != right[index]
    return found


@jit(f"i8({_ROWS}, boolean[::1], {_ROWS})")
def _gather(x: Floats, is_new: Masks, gathered: Floats) -> int:
    count = 0
    for row in range(len(x)):
        if is_new[row]:
            _copy_row(x, row, gathered, count)
            count += 1
    return count


@jit(f"Tuple(({f'{_ROWS}, ' * 4} boolean[::1]))({_ROWS}, i8[:], {_WEIGHTS}, boolean)")
def _forward(x: Floats, sizes: Sizes, weights: Arrays, keep: bool) -> tuple[Any, ...]:
    """The outputs and memories; then, if they are to be kept, the gates and the new inputs' ReLU layer."""
    total, width = len(x), weights[0].shape[2]
    outputs, memory = scratch(total, weights[6].shape[2]), scratch(total, width)
    gates, embedded = scratch(keep * total, 4 * width), scratch(total if keep else _BLOCK_ROWS, width)
    is_new, new_x = np.ones(total, np.bool_), scratch(_BLOCK_ROWS, x.shape[1])
    by_slot, work = scratch(sizes[0], 3 * width), scratch(_BLOCK_ROWS, 3 * width)
    before, begin, seen = zeros(sizes[0], width), 0, 0
    for step, size in enumerate(sizes):
        for first in range(0, size, _BLOCK_ROWS):
            end = min(first + _BLOCK_ROWS, size)
            rows, ahead = slice(begin + first, begin + end), slice(begin + end, begin + end + _BLOCK_ROWS)
            if step:
                for row in range(rows.start, rows.stop):
                    is_new[row] = _differ(x[row], x[row - sizes[step - 1]])
            count = _gather(x[rows], is_new[rows], new_x)
            new, from_input = embedded[seen : seen + count], by_slot[first:end]
            seen += keep * count
            sparse_product(new_x[:count], weights[0][0], weights[1][0], new, True, memory[rows], x[:0])
            projected = from_input if count == end - first else work[:count]
            sparse_product(new, weights[2][0], weights[3][0], projected, False, x[ahead], outputs[rows])
            if count < end - first:
                taken = 0
                for row in range(end - first):
                    if is_new[rows.start + row]:
                        _copy_row(work, taken, from_input, row)
                        taken += 1
            # The first step's memories are zero, so one column of them gives the same sums.
            depth, from_memory = width if step else 1, work[: end - first]
            affine = weights[4][0][:depth], weights[5][0]
            fetching_product(before[first:end], *affine, from_memory, False, gates[rows], x[:0])
            apply_gates(from_input, from_memory, before[first:end], gates[rows], memory[rows])
            product(memory[rows], weights[6][0], weights[7][0], outputs[rows], False)
        before = memory[begin : begin + size]
        begin += size
    return outputs, memory, gates, embedded[:seen], is_new


@jit(f"void({_ROWS}, boolean[::1], {_ROWS})")
def _collect(d_input: Floats, is_new: Masks, owed: Floats) -> None:
    """A repeated input's gradient is `owed` to its slot's last new one. Those move to `d_input`'s top."""
    count, width = 0, d_input.shape[1]
    for row in range(len(is_new)):
        for first in range(0, width, LANES):
            at = columns(first, width)
            summed = load(d_input, row, at) + load(owed, row, at)
            if is_new[row]:
                store(d_input, count, at, summed)
                summed = summed * 0.0
            store(owed, row, at, summed)
        count += is_new[row]


@jit(f"void({_ROWS}, {_WEIGHTS}, {_ROWS}, i8[:], {_WEIGHTS}, {f'{_ROWS}, ' * 3} boolean[::1])")
def _backward(
    d_outputs: Floats,
    sums: Arrays,
    x: Floats,
    sizes: Sizes,
    weights: Arrays,
    memory: Floats,
    gates: Floats,
    embedded: Floats,
    is_new: Masks,
) -> None:
    width = memory.shape[1]
    to_embedded, to_before = transposed(weights[2][0]), transposed(weights[4][0])
    to_memory, nothing = transposed(weights[6][0]), zeros(1, width)
    input_room, memory_room = scratch(_BLOCK_ROWS, 3 * width), scratch(_BLOCK_ROWS, 3 * width)
    narrow, new_x = scratch(_BLOCK_ROWS, width), scratch(_BLOCK_ROWS, x.shape[1])
    carried, owed = zeros(sizes[0], width), zeros(sizes[0], 3 * width)
    begin, seen = len(x), len(embedded)
    for step in range(len(sizes) - 1, -1, -1):
        begin -= sizes[step]
        previous = memory[begin - sizes[step - 1] :] if step else zeros(sizes[0], width)
        for first in range((sizes[step] - 1) // _BLOCK_ROWS * _BLOCK_ROWS, -1, -_BLOCK_ROWS):
            end = min(first + _BLOCK_ROWS, sizes[step])
            rows = slice(begin + first, begin + end)
            ahead = slice(max(0, rows.start - _BLOCK_ROWS), rows.start)
            before, d_before, d_after = previous[first:end], carried[first:end], narrow[: end - first]
            d_input, d_memory = input_room[: end - first], memory_room[: end - first]
            add_affine_gradients(memory[rows], d_outputs[rows], sums[6][0], sums[7][0], before, x[:0])
            sparse_product(d_outputs[rows], to_memory, nothing, d_after, False, x[:0], x[:0])
            gate_gradients(before, gates[rows], d_after, d_before, d_input, d_memory)
            depth, their_embedded = width if step else 1, embedded[max(0, seen - _BLOCK_ROWS) : seen]
            add_affine_gradients(before, d_memory, sums[4][0][:depth], sums[5][0], x[rows], their_embedded)
            if step:
                fetching_product(
                    d_memory, to_before, d_before, d_before, False, gates[ahead], d_outputs[ahead]
                )

            _collect(d_input, is_new[rows], owed[first:end])
            count = _gather(x[rows], is_new[rows], new_x)
            new, d_new = embedded[seen - count : seen], narrow[:count]
            seen -= count
            add_sparse_gradients(new, d_input[:count], sums[2][0], sums[3][0], x[:0], x[:0])
            product(d_input[:count], to_embedded, nothing, d_new, False)
            relu_backward(new, d_new, d_new)
            add_sparse_gradients(new_x[:count], d_new, sums[0][0], sums[1][0], x[:0], x[:0])


class _StockNetwork(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, sizes: Sizes, *parameters: Tensor) -> tuple[Tensor, Tensor]:
        weights, (rows, agents, input_width) = affine_arrays(parameters), inputs.shape
        if (rows, input_width) != (expected := (sum(sizes.tolist()), weights[0].shape[1])):
            raise ValueError(f"the agent network expects rows and inputs {expected}, not {rows, input_width}")
        arrays = rows_of(inputs), sizes * agents, weights
        results = _forward(*arrays, ctx is not None)
        outputs, memory = (torch.from_numpy(each.reshape(rows, agents, -1)) for each in results[:2])
        if ctx:
            ctx.arrays, ctx.parameters = arrays + results[1:], parameters
            ctx.save_for_backward(inputs, memory)
            ctx.mark_non_differentiable(memory)
            ctx.set_materialize_grads(False)
        return outputs, memory

    @staticmethod
    def backward(ctx: Any, gradient: Tensor | None, _: None) -> tuple[Tensor | None, ...]:
        _ = ctx.saved_tensors  # Autograd checks that nothing changed them in place.
        sums, returned = affine_gradients(ctx.parameters)
        if gradient is not None:
            _backward(rows_of(gradient), sums, *ctx.arrays)
        return None, None, *returned
