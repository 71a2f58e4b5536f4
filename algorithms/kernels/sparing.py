"""Spares the CPU the rows whose result nothing reads."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from .bridge import is_fast


def only_where(needed: Tensor, function: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
    """`function(*inputs)` where `needed`, and that or zero elsewhere. It must treat each row alone.

    `needed` is [rows] or [rows, agents]. So are the inputs' leading axes, or [rows, 1] if agents share one.
    """
    if not is_fast(inputs[0]):
        return function(*inputs)
    places, size = np.flatnonzero(needed.numpy()), needed.numel()
    if len(places) == size:
        return function(*inputs)
    if not len(places):
        return inputs[0].new_zeros(())
    flat = [each.flatten(0, needed.ndim - 1) for each in inputs]
    result = function(*(each.index_select(0, torch.from_numpy(places * len(each) // size)) for each in flat))
    spread = result.new_zeros(size, *result.shape[1:]).index_copy_(0, torch.from_numpy(places), result)
    return spread.unflatten(0, needed.shape)
