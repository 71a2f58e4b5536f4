"""The product of a matrix that is mostly zeros: an observation, a state, or what leaves a ReLU.

A term with a zero adds nothing, and the others are summed in `product`'s order. So for finite numbers the two
give equal results, and the choice between them may follow the data and the processor.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from ...envs.jit import jit
from .activations import Floats
from .matmul import add_rows, fetching_product, request_span, scratch, transposed
from .simd import (
    LANES,
    columns_by_64,
    columns_up_to_64,
    count_ones,
    fma,
    if_less,
    load,
    nonzero_bits,
    store,
)

# A panel of the dense matrix has as many rows as a mask has bits, and fills half of the first-level cache.
_PANEL = 64
_FEWEST_ROWS = 16
# What a nonzero term and the start of a row cost, in the dense product's terms. With wider vectors, a
# panel's row makes too few independent sums to keep the processor busy.
_TERM_COST = 1.2 if LANES <= 8 else 2.4
_ROW_COST = 10


@jit("u8[:, ::1](f4[:, :])")
def _masks(a: Floats) -> NDArray[np.uint64]:
    """A bit for each nonzero entry, as [panels, rows]."""
    rows, depth = a.shape
    masks = np.empty((-(-depth // _PANEL), rows), np.uint64)
    for row in range(rows):
        for first in range(0, depth, _PANEL):
            if first + _PANEL <= depth:
                bits = nonzero_bits(load(a, row, columns_by_64(first, depth)))
            else:
                bits = nonzero_bits(load(a, row, columns_up_to_64(first, depth)))
            masks[first // _PANEL, row] = bits
    return masks


@jit("boolean(f4[:, :])")
def _is_sparse(a: Floats) -> bool:
    """Whether leaving out its zeros pays, judged by a sample."""
    if 4 not in a.strides:
        return False
    sample, count = (a if a.strides[1] == 4 else a.T)[::11], 0
    for bits in _masks(sample).flat:
        count += count_ones(bits)
    depth = a.shape[1]
    return _TERM_COST * (count / sample.size + _ROW_COST * -(-depth // _PANEL) / depth) < 1


@jit("UniTuple(i8, 2)(f4[:, :], i8)", forceinline=True)
def _spans(block: Floats, parts: int) -> tuple[int, int]:
    """The first address, and the bytes of each of so many parts."""
    return block.ctypes.data, -(-4 * block.size // parts)


@jit("void(f4[:, :], f4[:, :], f4[:, :], f4[:, :], boolean, f4[:, :], f4[:, :])")
def sparse_product(
    a: Floats, b: Floats, start: Floats, out: Floats, relu: bool, needed_next: Floats, also_needed: Floats
) -> None:
    """`fetching_product`, which leaves out the zeros of `a` where that is quicker."""
    (depth, width), rows = b.shape, len(out)
    a, covered = a[:rows, :depth], width - width % _PANEL
    if not covered or min(rows, depth) < _FEWEST_ROWS or not _is_sparse(a):
        return fetching_product(a, b, start, out, relu, needed_next, also_needed)
    by_row = a if a.strides[1] == 4 else transposed(a.T)
    masks = _masks(by_row)
    if covered < width:
        fetching_product(a, b[:, covered:], start[:, covered:], out[:, covered:], relu, a[:0], a[:0])

    panel = scratch(1, _PANEL * _PANEL)
    parts = masks.size * (covered // _PANEL)
    (address, span), (other_address, other_span) = _spans(needed_next, parts), _spans(also_needed, parts)
    for first_depth in range(0, depth, _PANEL):
        factors, their_masks = by_row[:, first_depth:], masks[first_depth // _PANEL]
        floor = np.float32(0.0 if relu and first_depth + _PANEL >= depth else -np.inf)
        for first in range(0, covered, _PANEL):
            at = columns_by_64(first, width)
            # Rows that lie far apart would compete for a few places in the cache.
            for index in range(min(_PANEL, depth - first_depth)):
                store(panel, 0, columns_by_64(_PANEL * index, 0), load(b, first_depth + index, at))
            for row in range(rows):
                address, other_address = request_span(address, span), request_span(other_address, other_span)
                sums, bits = load(start, min(row, len(start) - 1), at), their_masks[row]
                while bits:
                    found = trailing_zeros(bits)
                    bits &= bits - np.uint64(1)
                    term = load(panel, 0, columns_by_64(_PANEL * np.int64(found), 0))
                    sums = fma((factors[np.uint64(row), found], term, sums))
                store(out, row, at, if_less((sums, floor, floor, sums)))
        start = out


@jit("void(f4[:, :], f4[:, :], f4[:, :], f4[:, :], f4[:, :], f4[:, :])")
def add_sparse_gradients(
    x: Floats, d_out: Floats, d_weight: Floats, d_bias: Floats, needed_next: Floats, also_needed: Floats
) -> None:
    """`add_affine_gradients` for an `x` that may be mostly zeros."""
    sparse_product(x.T, d_out, d_weight, d_weight, False, needed_next, also_needed)
    add_rows(d_out, d_bias)
