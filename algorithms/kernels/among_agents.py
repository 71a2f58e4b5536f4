"""Attention's small operations within each step. `shares` has a row for each agent and a column for each."""

from typing import Any

import numpy as np

from aerial.algorithms.kernels.activations import Floats, exponentiate
from aerial.algorithms.kernels.simd import (
    LANES,
    columns,
    columns_by_16,
    columns_by_64,
    fma,
    load,
    store,
    total,
)
from aerial.envs.jit import jit


@jit(forceinline=True)
def _add_dots(left: Floats, right: Floats, out: Floats, at: Any) -> None:
    agents = out.shape[1]
    for step in range(0, len(left), agents):
        for row in range(step, step + agents):
            vector = load(left, row, at)
            for other in range(agents):
                out[np.uint64(row), other] += total(vector * load(right, step + other, at))


@jit("void(f4[:, :], f4[:, :], f4[:, ::1])")
def pairwise_dots(left: Floats, right: Floats, out: Floats) -> None:
    """Within each step, out = left @ right'."""
    width = left.shape[1]
    wide_end = width - width % 64
    out.reshape(-1)[:] = 0
    for first in range(0, wide_end, 64):
        _add_dots(left, right, out, columns_by_64(first, width))
    for first in range(wide_end, width, 16):
        _add_dots(left, right, out, columns_by_16(first, width))


@jit(forceinline=True)
def _mix_columns(shares: Floats, values: Floats, out: Floats, at: Any) -> None:
    steps, agents, _ = shares.shape
    for step in range(steps):
        first = step * agents
        for agent in range(agents):
            mixed = shares[step, agent, 0] * load(values, first, at)
            for other in range(1, agents):
                mixed = fma((shares[step, agent, other], load(values, first + other, at), mixed))
            store(out, first + agent, at, mixed)


@jit("void(f4[:, ::1], boolean, f4[:, :], f4[:, :])")
def mix(shares: Floats, transpose: bool, values: Floats, out: Floats) -> None:
    """Within each step, out = shares @ values, or shares' @ values."""
    agents, width = shares.shape[1], out.shape[1]
    by_step = shares.reshape(-1, agents, agents).transpose((0, 2, 1) if transpose else (0, 1, 2))
    wide_end = width - width % 64
    for first in range(0, wide_end, 64):
        _mix_columns(by_step, values, out, columns_by_64(first, width))
    for first in range(wide_end, width, LANES):
        _mix_columns(by_step, values, out, columns(first, width))


@jit("void(f4[:, ::1])")
def softmax(scores: Floats) -> None:
    count, agents = scores.shape
    for row in range(count):
        largest = scores[row, 0]
        for other in range(1, agents):
            largest = max(largest, scores[row, other])
        for other in range(agents):
            scores[row, other] -= largest
    exponentiate(scores)
    for row in range(count):
        row_sum = np.float32(0)
        for other in range(agents):
            row_sum += scores[row, other]
        scale = np.float32(1) / row_sum
        for other in range(agents):
            scores[row, other] *= scale


@jit("void(f4[:, ::1], f4[:, ::1])")
def softmax_backward(shares: Floats, gradient: Floats) -> None:
    for row in range(len(shares)):
        mean = np.float32(0)
        for other in range(shares.shape[1]):
            mean += shares[row, other] * gradient[row, other]
        for other in range(shares.shape[1]):
            gradient[row, other] = shares[row, other] * (gradient[row, other] - mean)
