"""SplitMix64 (Steele et al. 2014): random numbers from one word of state, the same on every machine."""

import numpy as np

from aerial.envs.jit import jit

STRIDE = np.uint64(0x9E3779B97F4A7C15)
"""Added to the state before each draw."""


@jit(_nrt=False, forceinline=True)
def bits_of(state: np.uint64) -> np.uint64:
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@jit(_nrt=False, forceinline=True)
def fraction_of(state: np.uint64) -> float:
    """Uniform in [0, 1)."""
    return float(np.int64(bits_of(state) >> np.uint64(11))) * 2.0**-53
