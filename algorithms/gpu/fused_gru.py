"""The GRU's whole pass over time as one Triton kernel, and its backward pass as another.

Each program follows one agent through one episode, with the recurrent weights in its registers. It loads
a step's inputs during the step before, as a step is shorter than the wait for memory.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor, nn

from aerial.algorithms.kernels.layout import Layout

WARPS = 2


@triton.jit
def _load_three(address: tl.tensor, apart: tl.tensor, mask: tl.tensor) -> Any:
    return (
        tl.load(address, mask, 0.0),
        tl.load(address + apart, mask, 0.0),
        tl.load(address + 2 * apart, mask, 0.0),
    )


@triton.jit
def _store_three(
    address: tl.tensor, apart: tl.tensor, mask: tl.tensor, a: tl.tensor, b: tl.tensor, c: tl.tensor
) -> None:
    tl.store(address, a, mask)
    tl.store(address + apart, b, mask)
    tl.store(address + 2 * apart, c, mask)


@triton.jit
def _row(first_rows: tl.tensor, step: tl.tensor, length: tl.tensor, agents: tl.tensor) -> Any:
    """This program's row at `step`, or at the nearest step of its episode."""
    return tl.load(first_rows + tl.minimum(tl.maximum(step, 0), length - 1)) * agents + tl.program_id(0)


@triton.jit(do_not_specialize=["first_rows", "lengths", "agents"])
def _forward(
    from_input: tl.tensor,
    weight: tl.tensor,
    bias: tl.tensor,
    hidden: tl.tensor,
    kept: tl.tensor,
    first_rows: tl.tensor,
    lengths: tl.tensor,
    agents: tl.tensor,
    keep: tl.constexpr,
    width: tl.constexpr,
    lanes: tl.constexpr,
) -> None:
    length, unit = tl.load(lengths + tl.program_id(0) // agents).to(tl.int32), tl.arange(0, lanes)
    used = unit < width
    w_r, w_z, w_m = _load_three(weight + unit[:, None] * 3 * width + unit, width, used[:, None] & used)
    b_r, b_z, b_m = _load_three(bias + unit, width, used)
    row, next_row = _row(first_rows, 0, length, agents), _row(first_rows, 1, length, agents)
    x_r, x_z, x_n = _load_three(from_input + row * 3 * width + unit, width, used)
    before = tl.zeros([lanes], tl.float32)
    for step in range(length):
        row_after_next = _row(first_rows, step + 2, length, agents)
        next_r, next_z, next_n = _load_three(from_input + next_row * 3 * width + unit, width, used)
        reset = tl.sigmoid(x_r + b_r + tl.sum(before[:, None] * w_r, 0))
        update = tl.sigmoid(x_z + b_z + tl.sum(before[:, None] * w_z, 0))
        remembered = b_m + tl.sum(before[:, None] * w_m, 0)
        candidate = 2 * tl.sigmoid(2 * (x_n + reset * remembered)) - 1
        if keep:
            _store_three(kept + row * 5 * width + unit, width, used, reset, update, candidate)
            tl.store(kept + (row * 5 + 3) * width + unit, remembered, used)
            tl.store(kept + (row * 5 + 4) * width + unit, before, used)
        before = candidate + update * (before - candidate)
        tl.store(hidden + row * width + unit, before, used)
        row, next_row, x_r, x_z, x_n = next_row, row_after_next, next_r, next_z, next_n


@triton.jit
def _load_step(
    kept: tl.tensor, d_hidden: tl.tensor, row: tl.tensor, unit: tl.tensor, width: tl.tensor
) -> Any:
    reset, update, candidate = _load_three(kept + row * 5 * width + unit, width, unit < width)
    remembered = tl.load(kept + (row * 5 + 3) * width + unit, unit < width, 0.0)
    before = tl.load(kept + (row * 5 + 4) * width + unit, unit < width, 0.0)
    d_after = tl.load(d_hidden + row * width + unit, unit < width, 0.0)
    return reset, update, candidate, remembered, before, d_after


@triton.jit(do_not_specialize=["first_rows", "lengths", "agents"])
def _backward(
    d_hidden: tl.tensor,
    weight: tl.tensor,
    kept: tl.tensor,
    d_input: tl.tensor,
    d_memory: tl.tensor,
    first_rows: tl.tensor,
    lengths: tl.tensor,
    agents: tl.tensor,
    width: tl.constexpr,
    lanes: tl.constexpr,
) -> None:
    length, unit = tl.load(lengths + tl.program_id(0) // agents).to(tl.int32), tl.arange(0, lanes)
    used = unit < width
    w_r, w_z, w_m = _load_three(weight + unit[:, None] * width + unit, width * width, used[:, None] & used)
    row, next_row = _row(first_rows, length - 1, length, agents), _row(first_rows, length - 2, length, agents)
    loaded = _load_step(kept, d_hidden, row, unit, width)
    carried = tl.zeros([lanes], tl.float32)
    for done in range(length):
        reset, update, candidate, remembered, before, d_after = loaded
        row_after_next = _row(first_rows, length - 3 - done, length, agents)
        loaded = _load_step(kept, d_hidden, next_row, unit, width)
        d_out = d_after + carried
        d_n = d_out * (1 - update) * (1 - candidate * candidate)
        d_z = d_out * (before - candidate) * update * (1 - update)
        d_m = d_n * reset
        d_r = d_m * remembered * (1 - reset)
        _store_three(d_input + row * 3 * width + unit, width, used, d_r, d_z, d_n)
        _store_three(d_memory + row * 3 * width + unit, width, used, d_r, d_z, d_m)
        carried = d_out * update + tl.sum(d_r[:, None] * w_r + d_z[:, None] * w_z + d_m[:, None] * w_m, 0)
        row, next_row = next_row, row_after_next


def _launch(kernel: Any, tensors: list[Tensor], agents: int, width: int, **constants: bool) -> None:
    """`tensors` end with the episodes' lengths."""
    lanes = triton.next_power_of_2(width)
    warps = max(1, WARPS * lanes**2 // 64**2)
    with torch.cuda.device_of(tensors[0]):
        kernel[(len(tensors[-1]) * agents,)](
            *tensors, agents, width=width, lanes=lanes, num_warps=warps, num_stages=1, **constants
        )


# Operators, not plain autograd functions, so that `streams` sees what they read and write.
@torch.library.custom_op("aerial::gru", mutates_args=())
def _recur(
    from_input: Tensor, weight: Tensor, bias: Tensor, first_rows: Tensor, lengths: Tensor, keep: bool
) -> tuple[Tensor, Tensor]:
    rows, agents, width = *from_input.shape[:2], weight.shape[1]
    hidden = from_input.new_empty(rows, agents, width)
    kept = from_input.new_empty(rows * agents if keep else 1, 5 * width)
    tensors = [from_input.contiguous(), weight.T.contiguous(), bias, hidden, kept, first_rows, lengths]
    _launch(_forward, tensors, agents, width, keep=keep)
    return hidden, kept


@torch.library.custom_op("aerial::gru_backward", mutates_args=())
def _recur_backward(
    d_hidden: Tensor, weight: Tensor, kept: Tensor, first_rows: Tensor, lengths: Tensor
) -> tuple[Tensor, Tensor]:
    rows, agents, width = d_hidden.shape
    d_input, d_memory = kept.new_empty(rows, agents, 3 * width), kept.new_empty(rows * agents, 3 * width)
    _launch(_backward, [d_hidden, weight, kept, d_input, d_memory, first_rows, lengths], agents, width)
    return d_input, d_memory


def _remember(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    _, weight, _, first_rows, lengths, _ = inputs
    ctx.set_materialize_grads(False)
    ctx.save_for_backward(weight, output[1], first_rows, lengths)


def _gradients(ctx: Any, d_hidden: Tensor, _: None) -> tuple[Tensor | None, ...]:
    weight, kept, *layout = ctx.saved_tensors
    d_input, d_memory = _recur_backward(d_hidden.contiguous(), weight.contiguous(), kept, *layout)
    before = kept[:, -weight.shape[1] :]
    return d_input, (before.T @ d_memory).T, d_memory.sum(0), None, None, None


_recur.register_autograd(_gradients, setup_context=_remember)


def fused_gru(cell: nn.GRUCell, x: Tensor, layout: Layout) -> Tensor:
    from_input = nn.functional.linear(x, cell.weight_ih, cell.bias_ih)
    recurrent = cell.weight_hh, cell.bias_hh
    return _recur(from_input, *recurrent, layout.first_rows, layout.lengths, torch.is_grad_enabled())[0]
