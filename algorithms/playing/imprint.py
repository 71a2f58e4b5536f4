"""What a network does on one made-up episode: enough to tell, later, whether some code rebuilds it."""

import copy
import hashlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode, resolve_name
from torch.utils._pytree import tree_leaves

from ...envs.interface import EnvSpec, input_size
from ..kernels.activations import Floats
from ..kernels.bridge import plain_torch
from .players import batch_so_far, device_of, outputs_of, playing

# Of the largest output. Processors round differently.
_TOLERANCE = 1e-3


class Imprint(NamedTuple):
    operations: str
    """A hash of each torch call and its arguments. It shows a change that these weights happen to hide."""
    outputs: Floats
    """They show a change in a constant tensor, or in work done outside torch."""

    def matches(self, other: "Imprint") -> bool:
        slack = _TOLERANCE * np.abs(np.nan_to_num(self.outputs, posinf=0, neginf=0)).max()
        return self.operations == other.operations and np.allclose(
            self.outputs, other.outputs, rtol=0, atol=slack, equal_nan=True
        )


class _Operations(TorchFunctionMode):
    """Hashes the calls made under it. A tensor counts by its name, or by the call that made it."""

    def __init__(self, named: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.hash = hashlib.sha256()
        # Holding each tensor keeps its id from being used again.
        self._seen = {id(tensor): (name, tensor) for name, tensor in named.items()}

    def note(self, *values: Any) -> None:
        self.hash.update(repr([self._label(value) for value in tree_leaves(values)]).encode())

    def _label(self, value: Any) -> Any:
        if isinstance(value, Tensor):
            return self._seen.setdefault(id(value), (str(len(self._seen)), value))[0]
        if isinstance(value, slice):
            return [self._label(bound) for bound in (value.start, value.stop, value.step)]
        if isinstance(value, float | np.floating):
            return f"{value:.4g}"  # It may have been computed, and so rounded, by this processor.
        return str(value) if isinstance(value, int | np.integer | str | torch.dtype) else type(value).__name__

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        made = [value for value in tree_leaves(result) if isinstance(value, Tensor)]
        if made or result is None:  # Asking for a shape or a device computes nothing.
            self.note(resolve_name(func) or func.__name__, args, list((kwargs or {}).items()), made)
        return result


def imprint_of(agent: nn.Module, spec: EnvSpec) -> Imprint:
    if device_of(agent).type != "cpu":
        agent = copy.deepcopy(agent).cpu()
    steps = spec.episode_limit, 1, spec.n_agents
    inputs = torch.from_numpy(np.random.default_rng(0).random((*steps, input_size(spec)), np.float32))
    available = torch.ones((*steps, spec.n_actions), dtype=torch.bool)
    with torch.random.fork_rng(devices=[]), playing(list(agent.modules())), plain_torch():
        outputs_of(agent, batch_so_far(inputs.clone(), available.clone()))  # It may fill a cache.
        torch.default_generator.manual_seed(0)
        batch = batch_so_far(inputs, available)
        with _Operations(agent.state_dict(keep_vars=True)) as operations:
            outputs = outputs_of(agent, batch)
    operations.note(outputs)
    return Imprint(operations.hash.hexdigest(), outputs.float().numpy())
