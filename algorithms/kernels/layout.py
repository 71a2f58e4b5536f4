"""Where each step of each packed episode lies, in a form that a GPU reads without asking the host."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

type Sizes = NDArray[np.int64]
"""The rows at each step. Rows are in time order, and within a step the longest episodes come first."""


@dataclass(frozen=True)
class Layout:
    """Stands in for `Sizes`. A captured update would take numbers on the host for constants."""

    first_rows: Tensor  # [steps]
    lengths: Tensor  # [episodes]
    places: Tensor  # [rows]: the row's step x episodes + its episode

    def spread(self, rows: Tensor) -> Tensor:
        """[rows, ...] to [steps, episodes, ...], with zeros after an episode's end."""
        grid = rows.new_zeros(len(self.first_rows) * len(self.lengths), *rows.shape[1:])
        return grid.index_copy_(0, self.places, rows).unflatten(0, (-1, len(self.lengths)))

    def collect(self, grid: Tensor) -> Tensor:
        """[steps, episodes, ...] to [rows, ...]."""
        return grid.flatten(0, 1).index_select(0, self.places)


def layout_arrays(sizes: Sizes) -> tuple[Sizes, Sizes, Sizes]:
    filled = np.arange(sizes[0]) < sizes[:, None]
    return sizes.cumsum() - sizes, filled.sum(0), np.flatnonzero(filled)


def layout_of(sizes: Sizes | Layout, device: torch.device) -> Layout:
    if isinstance(sizes, Layout):
        return sizes
    return Layout(*(torch.from_numpy(array).to(device) for array in layout_arrays(sizes)))
