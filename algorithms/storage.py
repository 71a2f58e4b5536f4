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
    tensors = {name: each for name, each in network.state_dict().items() if isinstance(each, torch.Tensor)}
    # NumPy has no bfloat16, and float32 holds each of its values.
    return {
        name: (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).cpu().numpy()
        for name, tensor in tensors.items()
    }


def load_into(network: nn.Module, arrays: Mapping[str, np.ndarray]) -> None:
    state = network.state_dict()
    tensors = [name for name, each in state.items() if isinstance(each, torch.Tensor)]
    network.load_state_dict(state | {name: torch.from_numpy(arrays[name]) for name in tensors})


@contextmanager
def archive(path: Path, remedy: str) -> Iterator[Mapping[str, np.ndarray]]:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            yield arrays
    except UserError:
        raise
    except (zipfile.BadZipFile, EOFError, KeyError, ValueError, RuntimeError) as error:
        raise UserError(f"{path} is damaged ({' '.join(str(error).split())[:120]}): {remedy}") from None
