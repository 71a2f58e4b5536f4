"""Spreads torch's operations over CUDA streams, so that a captured graph keeps only true dependencies.

An update is a few hundred kernels, most too small to fill the GPU. The target network, the mixer's
hypernetworks and each layer's weight gradients can all run beside the main chain.
"""

import functools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

STREAMS = 8


@dataclass(frozen=True)
class _Access:
    begin: int
    end: int
    writes: bool
    operation: int


def _tensors(values: Any) -> list[Tensor]:
    return [value for value in tree_leaves(values) if isinstance(value, Tensor) and value.numel()]


def _span(tensor: Tensor) -> tuple[int, int]:
    """The bytes that it may touch. All gradients share one storage, and must not wait for each other."""
    last = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return tensor.data_ptr(), tensor.data_ptr() + (last + 1) * tensor.element_size()


def _uses(operation: Any, arguments: tuple, keywords: dict[str, Any]) -> Iterator[tuple[Tensor, bool]]:
    for index, declared in enumerate(operation._schema.arguments):
        for tensor in _tensors(arguments[index] if index < len(arguments) else keywords.get(declared.name)):
            yield tensor, bool(declared.alias_info and declared.alias_info.is_write)


class Schedule:
    """Gives each operation a lane, and the operations of other lanes that it must wait for."""

    def __init__(self, lanes: int) -> None:
        self.lane_of: list[int] = []
        self._last_in = [-1] * lanes
        self._ancestors: list[set[int]] = []
        self._accesses: dict[int, list[_Access]] = defaultdict(list)
        self._storages: list[torch.UntypedStorage] = []

    def place(self, uses: list[tuple[Tensor, bool]]) -> set[int]:
        """Adds an operation that reads these tensors, and writes those marked True."""
        needed = set()
        for tensor, writes in uses:
            begin, end = _span(tensor)
            for earlier in self._accesses[tensor.untyped_storage().data_ptr()]:
                if (writes or earlier.writes) and earlier.begin < end and begin < earlier.end:
                    needed.add(earlier.operation)
        implied = set().union(*(self._ancestors[each] for each in needed))
        ancestors = needed | implied

        def harm(lane: int) -> tuple[int, int]:
            """Best is to follow an operation that it waits for anyway; then a free lane; then the oldest."""
            last = self._last_in[lane]
            return (0, -last) if last in ancestors else (1, last)

        lane = min(range(len(self._last_in)), key=harm)
        self._last_in[lane] = len(self.lane_of)
        self.lane_of.append(lane)
        self._ancestors.append(ancestors)
        self.note(uses)
        return {each for each in needed - implied if self.lane_of[each] != lane}

    def note(self, uses: list[tuple[Tensor, bool]]) -> None:
        """More tensors that the latest operation uses."""
        for tensor, writes in uses:
            storage = tensor.untyped_storage()
            self._accesses[storage.data_ptr()].append(_Access(*_span(tensor), writes, len(self.lane_of) - 1))
            self._storages.append(storage)  # Once freed, it could be reused while another lane reads it.


@functools.cache
def _streams(device: int, count: int) -> list[torch.cuda.Stream]:
    """Always the same ones, as cuBLAS keeps a workspace for each."""
    return [torch.cuda.Stream(device) for _ in range(count)]


class SideBySide(TorchDispatchMode):
    """Its work starts after that of the current stream, which waits for it at the end."""

    def __enter__(self) -> SideBySide:
        self._origin = torch.cuda.current_stream()
        self._streams, self._schedule = _streams(self._origin.device_index, STREAMS), Schedule(STREAMS)
        self._finished: list[torch.cuda.Event] = []
        for stream in self._streams:
            stream.wait_stream(self._origin)
        return super().__enter__()

    def __exit__(self, *exception: Any) -> None:
        super().__exit__(*exception)
        for stream in self._streams:
            self._origin.wait_stream(stream)
        del self._schedule

    def __torch_dispatch__(self, func: Any, types: Any, args: tuple = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func.is_view or func is torch.ops.aten._unsafe_view.default:
            return func(*args, **kwargs)
        awaited = self._schedule.place(list(_uses(func, args, kwargs)))
        stream = self._streams[self._schedule.lane_of[-1]]
        for earlier in awaited:
            stream.wait_event(self._finished[earlier])
        with torch.cuda.stream(stream):
            result = func(*args, **kwargs)
        self._finished.append(stream.record_event())
        self._schedule.note([(tensor, True) for tensor in _tensors(result)])
        return result
