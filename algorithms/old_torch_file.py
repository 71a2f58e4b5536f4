"""Weights in the format of torch before 1.6, which torch itself reads only by running the file's code.

The file is five pickles (a magic number, a version, facts of the machine, the object, the keys of its
storages) and then each storage, as its length and its bytes.
"""

import io
import pickle
from collections import OrderedDict
from typing import Any

import torch
from torch import Tensor

_MAGIC, _VERSION = 0x1950A86A20F9469CFC6C, 1001
_STORAGES = {
    "FloatStorage": torch.float32,
    "DoubleStorage": torch.float64,
    "HalfStorage": torch.float16,
    "BFloat16Storage": torch.bfloat16,
    "LongStorage": torch.int64,
}


class _WeightsOnly(pickle.Unpickler):
    """Builds containers and tensors, and imports nothing. The tensors are views of unfilled `storages`."""

    def __init__(self, file: io.BytesIO, storages: dict[str, Tensor]) -> None:
        super().__init__(file)
        self._storages, self._file_size = storages, file.getbuffer().nbytes

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch._utils", "_rebuild_tensor_v2":
                return lambda storage, offset, size, stride, *_: storage[offset:].as_strided(size, stride)
            case "torch._utils", "_rebuild_parameter":
                return lambda tensor, *_: tensor
            case "torch", _ if name in _STORAGES:
                return _STORAGES[name]
        raise pickle.UnpicklingError(f"{module}.{name} is not part of a network's weights")

    def persistent_load(self, storage: Any) -> Tensor:
        _, dtype, key, _device, length, view = storage
        if length * dtype.itemsize > self._file_size:
            raise EOFError
        whole = self._storages.setdefault(key, torch.empty(length, dtype=dtype))
        return whole[view[1] :] if view else whole


def load_old_torch_file(content: bytes) -> Any:
    file = io.BytesIO(content)
    storages: dict[str, Tensor] = {}
    magic, version, _machine, weights, keys = (_WeightsOnly(file, storages).load() for _ in range(5))
    if (magic, version, sorted(keys)) != (_MAGIC, _VERSION, sorted(storages)):
        raise ValueError("not a file of torch")
    for key in keys:
        length, data = int.from_bytes(file.read(8), "little"), storages[key].view(torch.uint8).numpy()
        if (length, file.readinto(data.data)) != (len(storages[key]), len(data)):
            raise EOFError
    return weights
