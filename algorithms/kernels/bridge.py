"""Between torch's tensors and the kernels' arrays."""

import functools
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any

import numpy as np
import torch
from torch import Tensor

from aerial.algorithms.kernels.activations import Floats
from aerial.algorithms.kernels.matmul import zeros

_plain_only = ContextVar("plain_only", default=False)
_in_place = ContextVar("in_place", default=False)


@contextmanager
def plain_torch() -> Iterator[None]:
    """Run every kernel's plain version."""
    token = _plain_only.set(True)
    try:
        yield
    finally:
        _plain_only.reset(token)


def is_fast(tensor: Tensor) -> bool:
    return tensor.is_cpu and tensor.dtype is torch.float32 and not _plain_only.get()


@functools.cache
def _has_triton() -> bool:
    try:
        from triton.runtime import driver

        driver.active.get_current_target()  # It compiles a C module, which not every cluster's nodes can.
    except Exception as error:
        print(
            f"The GRU runs step by step, which is slower, as Triton does not start: {error}", file=sys.stderr
        )
        return False
    return True


def is_fused(tensor: Tensor) -> bool:
    return tensor.is_cuda and tensor.dtype is torch.float32 and not _plain_only.get() and _has_triton()


def backward_in_place(loss: Tensor, weights: Tensor | None = None) -> None:
    """`loss.backward(weights)`, with kernels adding straight into each parameter's `.grad`."""
    context = copy_context()
    context.run(_in_place.set, True)
    context.run(loss.backward, weights)


def rows_of(tensor: Tensor) -> np.ndarray:
    """[..., width] as [rows, width]."""
    return tensor.contiguous().numpy().reshape(-1, tensor.shape[-1])


def _view(tensor: Tensor, is_bias: bool) -> Floats:
    """Weights [(members,) out, in] as [members, in, out], or biases [(members,) out] as [members, 1, out].

    The view is kept on the tensor: making it anew would be a fifth of a Dec-Tiger update.
    """
    address, view = tensor.__dict__.get("_kernel_view", (None, None))
    if address != tensor.data_ptr():
        array = tensor.detach().numpy()
        view = array[..., None, :] if is_bias else array.swapaxes(-1, -2)
        view = view if view.ndim == 3 else view[None]
        tensor.__dict__["_kernel_view"] = tensor.data_ptr(), view
    return view


def affine_arrays(parameters: Sequence[Tensor]) -> tuple[Floats, ...]:
    """Weight, bias, weight, bias and so on, as the kernels read them. No copy after `flatten_parameters`."""
    return tuple([np.ascontiguousarray(_view(each, index % 2 == 1)) for index, each in enumerate(parameters)])


def refuse_second_derivatives() -> None:
    if torch.is_grad_enabled():
        raise NotImplementedError("second derivatives need the forward pass to run under `plain_torch()`")


def affine_gradients(parameters: Sequence[Tensor]) -> tuple[tuple[Floats, ...], list[Tensor | None]]:
    """Arrays that a kernel adds the gradients of `affine_arrays` to, and what `backward` then returns."""
    refuse_second_derivatives()
    sums: list[Floats] = []
    returned: list[Tensor | None] = []
    in_place = _in_place.get()
    for index, parameter in enumerate(parameters):
        # A hook on a parameter sees only a gradient that goes through autograd.
        is_direct = in_place and parameter.requires_grad and not parameter._backward_hooks
        gradient = parameter.grad if is_direct and parameter.is_leaf else None
        # Rows that a copy would have to rearrange cannot be added to in place.
        if gradient is not None and (view := _view(gradient, index % 2 == 1)).flags.c_contiguous:
            returned.append(None)
        else:
            members, rows, width = _view(parameter, index % 2 == 1).shape
            view = zeros(members * rows, width).reshape(members, rows, width)
            returned.append(torch.from_numpy(view.swapaxes(1, 2).reshape(parameter.shape)))
        sums.append(view)
    return tuple(sums), returned


def run_kernel(kernel: Any, *arguments: Any) -> Any:
    """Apply an autograd function, without autograd's bookkeeping when no gradient is wanted."""
    if not torch.is_grad_enabled():
        return kernel.forward(None, *arguments)
    # `Function.apply` only adds support for `torch.func`, which takes as long as a small kernel.
    return super(torch.autograd.Function, kernel).apply(*arguments)
