"""What a network does on one made-up episode: enough to tell, later, whether some code rebuilds it."""

import copy
import dataclasses
import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode, resolve_name
from torch.utils._pytree import tree_leaves

from ...envs.interface import EnvSpec, input_size
from ..episodes import Batch
from ..kernels.activations import Floats
from ..kernels.bridge import plain_torch
from .players import batch_so_far, device_of, outputs_of, own_random_numbers, playing
from .stock import PLAIN_KINDS

# Of the largest output. Processors round differently.
_TOLERANCE = 1e-3


class Imprint(NamedTuple):
    operations: str
    """A hash of each torch call and its arguments. It shows a change that these weights happen to hide."""
    outputs: Floats
    """They show a change in a constant tensor, or in work done outside torch."""

    def matches(self, other: Imprint) -> bool:
        slack = _TOLERANCE * np.abs(np.nan_to_num(self.outputs, posinf=0, neginf=0)).max()
        alike = (self.operations, self.outputs.shape) == (other.operations, other.outputs.shape)
        return alike and np.allclose(self.outputs, other.outputs, rtol=0, atol=slack, equal_nan=True)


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


class _PlainSizes(np.ndarray):
    """As `batch.sizes` of one episode, it takes over from `packed_gru`."""

    def advance(self, cell: nn.GRUCell, x: Tensor) -> Tensor:
        memories = [x.new_zeros(x.shape[1], cell.hidden_size)]
        for step in x:
            memories.append(cell(step, memories[-1]))
        return torch.stack(memories[1:])


@contextmanager
def _without_kernels(modules: Sequence[nn.Module]) -> Iterator[None]:
    """The kernels' own torch calls change from release to release, and a saved policy must outlast that."""
    kinds = [(module, type(module)) for module in modules if type(module) in PLAIN_KINDS]
    try:
        for module, kind in kinds:
            module.__class__ = PLAIN_KINDS[kind]
        with plain_torch():
            yield
    finally:
        for module, kind in kinds:
            module.__class__ = kind


def imprint_of(agent: nn.Module, spec: EnvSpec) -> Imprint:
    if device_of(agent).type != "cpu":
        agent = copy.deepcopy(agent).cpu()
    steps, modules = (spec.episode_limit, 1, spec.n_agents), list(agent.modules())

    def episode() -> Batch:
        inputs = torch.from_numpy(np.random.default_rng(0).random((*steps, input_size(spec)), np.float32))
        batch = batch_so_far(inputs, torch.ones((*steps, spec.n_actions), dtype=torch.bool))
        return dataclasses.replace(batch, sizes=np.asarray(batch.sizes).view(_PlainSizes))

    with own_random_numbers(0), playing(modules), _without_kernels(modules):
        outputs_of(agent, episode())  # It may fill a cache.
        torch.default_generator.manual_seed(0)
        batch = episode()
        with _Operations(agent.state_dict(keep_vars=True)) as operations:
            outputs = outputs_of(agent, batch)
    operations.note(outputs)
    return Imprint(operations.hash.hexdigest(), outputs.float().numpy())
