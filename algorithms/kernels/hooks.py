"""A kernel reads a module's weights and never calls it, so it may stand in only for an untouched module."""

from torch import nn
from torch.nn.modules import module as torch_modules


def is_intercepted(module: nn.Module) -> bool:
    """Whether a call runs more than its class's `forward`. Spectral norm and pruning are such hooks."""
    return bool(
        module._forward_hooks
        or module._forward_pre_hooks
        or module._backward_hooks
        or module._backward_pre_hooks
        or torch_modules._global_forward_hooks
        or torch_modules._global_forward_pre_hooks
        or "forward" in module.__dict__
    )
