"""Networks in NumPy archives, which hold no pickled objects."""

import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from aerial.envs.errors import UserError


def arrays_of(network: nn.Module) -> dict[str, Any]:
    return {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}


def load_into(network: nn.Module, arrays: Mapping[str, np.ndarray]) -> None:
    network.load_state_dict({name: torch.from_numpy(arrays[name]) for name in network.state_dict()})


@contextmanager
def archive(path: Path, remedy: str) -> Iterator[Mapping[str, np.ndarray]]:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            yield arrays
    except (zipfile.BadZipFile, EOFError, KeyError, ValueError, RuntimeError) as error:
        raise UserError(f"{path} is damaged ({' '.join(str(error).split())[:120]}): {remedy}") from None
