"""Nonlinear functions of vectors, accurate to float32's last bits. NaN stays NaN."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aerial.algorithms.kernels.simd import LANES, columns, fma, if_less, load, scale_by_exponent, store
from aerial.envs.jit import jit

type Floats = NDArray[np.float32]

_LOG_2 = 0.6931471805599453
# Adding this rounds to an integer, and leaves that integer plus the exponent's bias in the low bits.
_ROUNDER = 1.5 * 2**23 + 127


@jit(forceinline=True)
def exp(x: Any) -> Any:
    x = if_less((x, -80.0, -80.0, if_less((80.0, x, 80.0, x))))
    biased = fma((x, 1 / _LOG_2, _ROUNDER))
    r = fma((biased - _ROUNDER, -_LOG_2, x))
    series = fma((fma((fma((r, 1 / 720, 1 / 120)), r, 1 / 24)), r, 1 / 6))
    series = fma((fma((fma((series, r, 1 / 2)), r, 1.0)), r, 1.0))
    return scale_by_exponent((series, biased))


@jit(forceinline=True)
def sigmoid(x: Any) -> Any:
    return 1.0 / (1.0 + exp(0.0 - x))


@jit(forceinline=True)
def tanh(x: Any) -> Any:
    return 1.0 - 2.0 / (1.0 + exp(x + x))


@jit("void(f4[:, ::1])")
def exponentiate(values: Floats) -> None:
    flat = values.reshape(1, -1)
    for first in range(0, flat.size, LANES):
        at = columns(first, flat.size)
        store(flat, 0, at, exp(load(flat, 0, at)))


@jit("f8(f8)")
def log(x: float | np.float32) -> float:
    """Of one positive number, to about 1e-9. The C library's depends on its version and on the processor."""
    fraction, exponent = math.frexp(x)
    if fraction < 0.7:
        fraction, exponent = 2 * fraction, exponent - 1
    ratio = (fraction - 1) / (fraction + 1)
    square = ratio * ratio
    series = 1 + square * (1 / 3 + square * (1 / 5 + square * (1 / 7 + square / 9)))
    return 2 * ratio * series + exponent * _LOG_2


@jit("void(f4[:, :], f4[:, :], f4[:, :])")
def relu_backward(output: Floats, gradient: Floats, result: Floats) -> None:
    width = output.shape[1]
    for row in range(len(output)):
        for first in range(0, width, LANES):
            at = columns(first, width)
            store(result, row, at, if_less((0.0, load(output, row, at), load(gradient, row, at), 0.0)))
