"""Matrix products for the other kernels.

The networks' matrices are so small that a BLAS spends much of each call on copying operands, and torch's
reaches under half of the peak on AMD processors. This product copies nothing and fuses bias and ReLU. Each
output is summed in order, so a row's result does not depend on which rows come with it.
"""

from typing import Any

import numpy as np

from aerial.algorithms.kernels.activations import Floats
from aerial.algorithms.kernels.simd import (
    LANES,
    WIDE_LANES,
    columns,
    columns_by_64,
    double_columns,
    fma,
    if_less,
    load,
    request,
    store,
    transpose_8_by_8,
    wide_columns,
)
from aerial.envs.jit import jit

# Rows that a kernel takes through all of its stages at once, so that they stay in the cache.
BLOCK_ROWS = 192
_BLOCK_DEPTH = 192
CACHE_LINE = 16  # floats

# Among the few multiply-adds of a narrow tile, requests to memory would cost a fifth of the time.
_REQUESTS_FIRST = LANES <= 8

type Streams = tuple[int, int, int, int]


@jit("i8(i8, i8)", forceinline=True)
def request_span(address: int, size: int) -> int:
    """Asks memory for so many bytes, and returns the address after them."""
    for offset in range(0, size, 64):
        request(address + offset)
    return address + size


@jit(forceinline=True)
def _tile(
    a: Floats,
    b: Floats,
    start: Floats,
    out: Floats,
    row: int,
    at: Any,
    depths: range,
    floor: np.float32,
    streams: Streams,
) -> Streams:
    # Rows past the end repeat the last one, and a start of one row serves all rows.
    last, last_start = len(out) - 1, len(start) - 1
    r0, r1, r2 = row, min(row + 1, last), min(row + 2, last)
    r3, r4, r5 = min(row + 3, last), min(row + 4, last), min(row + 5, last)
    c0, c1 = load(start, min(r0, last_start), at), load(start, min(r1, last_start), at)
    c2, c3 = load(start, min(r2, last_start), at), load(start, min(r3, last_start), at)
    c4, c5 = load(start, min(r4, last_start), at), load(start, min(r5, last_start), at)
    address, stride, other_address, other_stride = streams
    if _REQUESTS_FIRST:
        address = request_span(address, stride * len(depths))
        other_address = request_span(other_address, other_stride * len(depths))
    for signed_depth in depths:
        if not _REQUESTS_FIRST:
            request(address)
            request(other_address)
            address, other_address = address + stride, other_address + other_stride
        depth = np.uint64(signed_depth)  # spares Numba's test for a negative index
        factor = load(b, signed_depth, at)
        c0 = fma((a[r0, depth], factor, c0))
        c1 = fma((a[r1, depth], factor, c1))
        c2 = fma((a[r2, depth], factor, c2))
        c3 = fma((a[r3, depth], factor, c3))
        c4 = fma((a[r4, depth], factor, c4))
        c5 = fma((a[r5, depth], factor, c5))
    store(out, r0, at, if_less((c0, floor, floor, c0)))
    store(out, r1, at, if_less((c1, floor, floor, c1)))
    store(out, r2, at, if_less((c2, floor, floor, c2)))
    store(out, r3, at, if_less((c3, floor, floor, c3)))
    store(out, r4, at, if_less((c4, floor, floor, c4)))
    store(out, r5, at, if_less((c5, floor, floor, c5)))
    return address, stride, other_address, other_stride


@jit("UniTuple(i8, 2)(f4[:, :], i8)", forceinline=True)
def _stream(block: Floats, requests: int) -> tuple[int, int]:
    """The first address, and the stride in bytes that covers the block in so many requests, if any can."""
    return block.ctypes.data, min(64, -(-4 * block.size // max(1, requests)))


@jit("void(f4[:, :], f4[:, :], f4[:, :], f4[:, :], boolean, f4[:, :], f4[:, :])")
def fetching_product(
    a: Floats, b: Floats, start: Floats, out: Floats, relu: bool, needed_next: Floats, also_needed: Floats
) -> None:
    """`product`, while memory delivers two blocks of adjacent rows that the caller will need next."""
    depth, width = b.shape
    wide_end = width - width % WIDE_LANES
    double_end = width - width % (2 * LANES)
    requests = depth * -(-len(out) // 6) * -(-width // WIDE_LANES)
    streams = _stream(needed_next, requests) + _stream(also_needed, requests)
    for first_depth in range(0, depth, _BLOCK_DEPTH):
        end_depth = min(first_depth + _BLOCK_DEPTH, depth)
        depths = range(first_depth, end_depth)
        floor = np.float32(0.0 if relu and end_depth == depth else -np.inf)
        for row in range(0, len(out), 6):
            for first in range(0, wide_end, WIDE_LANES):
                streams = _tile(a, b, start, out, row, wide_columns(first, width), depths, floor, streams)
            if wide_end < double_end:
                streams = _tile(
                    a, b, start, out, row, double_columns(wide_end, width), depths, floor, streams
                )
            for first in range(double_end, width, LANES):
                streams = _tile(a, b, start, out, row, columns(first, width), depths, floor, streams)
        start = out


@jit("void(f4[:, :], f4[:, :], f4[:, :], f4[:, :], boolean)")
def product(a: Floats, b: Floats, start: Floats, out: Floats, relu: bool) -> None:
    """out = start + a @ b, through a ReLU if asked. `start` is one row or as many as `out`, which it may be.

    `a` may have any strides. The others need adjacent columns.
    """
    fetching_product(a, b, start, out, relu, out[:0], out[:0])


@jit(forceinline=True)
def _add_rows_at(block: Floats, sums: Floats, at: Any) -> None:
    column_sums = load(sums, 0, at)
    for row in range(len(block)):
        column_sums += load(block, row, at)
    store(sums, 0, at, column_sums)


@jit("void(f4[:, :], f4[:, :])")
def add_rows(block: Floats, sums: Floats) -> None:
    """Adds each row of `block`, in order, to the one row of `sums`."""
    width = block.shape[1]
    wide_end = width - width % 64
    for first in range(0, wide_end, 64):
        _add_rows_at(block, sums, columns_by_64(first, width))
    for first in range(wide_end, width, LANES):
        _add_rows_at(block, sums, columns(first, width))


@jit("void(f4[:, :], f4[:, :], f4[:, :], f4[:, :], f4[:, :], f4[:, :])")
def add_affine_gradients(
    x: Floats, d_out: Floats, d_weight: Floats, d_bias: Floats, needed_next: Floats, also_needed: Floats
) -> None:
    """For out = x @ weight + bias, with a bias of one row."""
    fetching_product(x.T, d_out, d_weight, d_weight, False, needed_next, also_needed)
    add_rows(d_out, d_bias)


@jit("void(f4[:, :])")
def prefetch(block: Floats) -> None:
    """Memory is several times faster asked for all at once than when a product runs into each line."""
    request_span(block.ctypes.data, 4 * block.size)


def padded(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


@jit("f4[:, ::1](i8, i8)")
def scratch(rows: int, width: int) -> Floats:
    """Uninitialised, and starting on a cache line: a vector that straddles two loads at half the rate."""
    memory = np.empty(rows * width + CACHE_LINE, np.float32)
    skipped = -np.int64(memory.ctypes.data) % 64 // 4
    return memory[skipped : skipped + rows * width].reshape(rows, width)


@jit("void(f4[:, :], f4[:, ::1])")
def transpose_into(matrix: Floats, result: Floats) -> None:
    rows, width = matrix.shape
    if min(rows, width) < 8 or matrix.strides[1] != 4:
        for column in range(width):
            for row in range(rows):
                result[column, row] = matrix[row, column]
    else:
        for row in range(0, rows, 8):
            for column in range(0, width, 8):
                transpose_8_by_8(matrix, min(row, rows - 8), min(column, width - 8), result)


@jit("f4[:, ::1](f4[:, :])")
def transposed(matrix: Floats) -> Floats:
    result = scratch(matrix.shape[1], len(matrix))
    transpose_into(matrix, result)
    return result


@jit("f4[:, ::1](i8, i8)")
def zeros(rows: int, width: int) -> Floats:
    result = scratch(rows, width)
    result[:] = 0
    return result
