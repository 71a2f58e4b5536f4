"""One random stream per slot of a batch, so that an episode depends on its seed alone."""

import numpy as np
from numpy.typing import NDArray

from aerial.envs.jit import jit
from aerial.envs.splitmix import STRIDE, bits_of, fraction_of


@jit()
def next_bits(streams: NDArray[np.uint64], slot: int) -> np.uint64:
    streams[slot] += STRIDE
    return bits_of(streams[slot])


@jit()
def start_stream(streams: NDArray[np.uint64], slot: int, seed: int, salt: int) -> None:
    """Layers that share a seed pass different salts, which keeps their draws unrelated."""
    streams[slot] = np.uint64(seed)
    streams[slot] = next_bits(streams, slot) ^ np.uint64(salt)


@jit()
def uniform(streams: NDArray[np.uint64], slot: int) -> float:
    streams[slot] += STRIDE
    return fraction_of(streams[slot])
