"""Tells whether a run's arithmetic rounds alike on every x86-64 processor with AVX2 and FMA."""

import platform
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from .kernels.simd import FEATURES
from .machine import describe_machine

# These move or compare numbers, or round each result once, as IEEE 754 prescribes.
_EXACT = """
    _local_scalar_dense _to_copy _unsafe_view abs all amax amin any argmax argmin bitwise_and bitwise_not
    bitwise_or bitwise_xor cat clamp clamp_max clamp_min clone constant_pad_nd copy diagonal_backward div
    empty empty_like empty_strided eq equal eye fill flip full full_like gather ge gt index index_copy
    index_fill index_select isinf isnan le lift_fresh_copy logical_and logical_not logical_or lt masked_fill
    max maximum min minimum mse_loss mul ne neg new_empty new_empty_strided new_full new_ones new_zeros
    nonzero ones ones_like reciprocal relu repeat roll scalar_tensor scatter select_backward sgn sign
    slice_backward squeeze stack t threshold_backward transpose tril triu unsqueeze where zero zeros
    zeros_like
"""
# The pinned torch runs the same AVX2 code for these on all such processors, without MKL, oneDNN or libm.
_ONE_KERNEL = """
    add addcdiv addcmul arange cumprod cumsum index_add index_put leaky_relu leaky_relu_backward mean
    mse_loss_backward native_layer_norm native_layer_norm_backward rsub scatter_add sub sum uniform
"""
PORTABLE = frozenset((_EXACT + _ONE_KERNEL).split())


class _Audit(TorchDispatchMode):
    def __init__(self, found: set[str]) -> None:
        super().__init__()
        self._found = found

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Importing it would take longer than a short run.

    def __torch_dispatch__(self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        name = func.overloadpacket.__name__.removesuffix("_")
        is_square = name == "pow" and isinstance(args[1], int | float) and args[1] in (1, 2)
        if not (name in PORTABLE or func.is_view or is_square):
            self._found.add(f"torch's {name.lstrip('_').partition('_backward')[0]}")
        return func(*args, **(kwargs or {}))


def is_portable_machine() -> bool:
    return (
        platform.system() == "Linux"
        and {"+avx2", "+fma"} <= FEATURES
        and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    )


def carry_over(machine_bound: dict[str, list[str]], device: str) -> None:
    """On resuming: what bound the run to the last machine binds it to this one as well."""
    causes = {cause for each in machine_bound.values() for cause in each if cause.startswith("torch")}
    _note(machine_bound, device, causes)


def _note(machine_bound: dict[str, list[str]], device: str, causes: set[str]) -> None:
    machine = describe_machine(device)
    if device != "cpu":
        machine_bound[machine["device"]] = ["a GPU"]
    if not is_portable_machine():
        causes = causes | {"a system other than Linux with AVX2 and FMA"}
    if causes:
        machine_bound[machine["processor"]] = sorted(
            causes.union(machine_bound.get(machine["processor"], []))
        )


@contextmanager
def audited(machine_bound: dict[str, list[str]], device: str) -> Iterator[None]:
    """Notes, under this processor's or GPU's name, whatever the block computes in a way of its own."""
    found: set[str] = set()
    with _Audit(found) if device == "cpu" else nullcontext():
        yield
    _note(machine_bound, device, found)
