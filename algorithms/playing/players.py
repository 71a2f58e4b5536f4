"""Two ways to get an agent network's outputs for the next step of `size` episodes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import numpy as np
import torch
from torch import Tensor, nn

from ...envs.errors import UserError
from ...envs.interface import EnvSpec, input_size
from ..episodes import Batch
from ..kernels.activations import Floats
from ..kernels.agent_step import agent_step, write_inputs
from ..kernels.bridge import affine_arrays
from ..kernels.choice import Actions, Masks


class CompiledPlayer:
    """The stock network, without torch and always on the CPU."""

    def __init__(self, parameters: list[Tensor], spec: EnvSpec, size: int) -> None:
        self._agents = spec.n_agents
        self._weights = affine_arrays([each if each.is_cpu else each.cpu() for each in parameters])
        self._memory = np.zeros((size * spec.n_agents, self._weights[0].shape[2]), np.float32)

    def step(self, obs: Floats, available: Masks, last_actions: Actions, outputs: Floats) -> None:
        """Each array has a row for each agent of each episode."""
        agent_step(obs, last_actions, self._agents, self._weights, self._memory, outputs)


class TorchPlayer:
    """Any network, through its own `forward`.

    `batch.sizes` is what tells the episodes' rows apart. A network that only hands it to `packed_gru` is
    therefore given one step at a time. One that reads it is given the episodes so far at every step.
    """

    def __init__(self, agent: nn.Module, spec: EnvSpec, size: int) -> None:
        self._agent, self._spec, self._size = agent, spec, size
        self._modules, self._device = list(agent.modules()), device_of(agent)
        self._inputs: list[Tensor] = []
        self._available: list[Tensor] = []
        self._memories: list[Tensor] | None = []

    def step(self, obs: Floats, available: Masks, last_actions: Actions, outputs: Floats) -> None:
        spec, size = self._spec, self._size
        inputs = np.empty((len(obs), input_size(spec)), np.float32)
        write_inputs(obs, last_actions, spec.n_agents, inputs)
        for steps, array in (self._inputs, inputs), (self._available, available.copy()):
            steps.append(torch.from_numpy(array.reshape(size, spec.n_agents, -1)).to(self._device))
        with playing(self._modules):
            values = self._from_last_step()
            if values is None:
                batch = batch_so_far(torch.stack(self._inputs), torch.stack(self._available))
                values = outputs_of(self._agent, batch)[-size:]
        outputs[:] = values.float().cpu().numpy().reshape(outputs.shape)

    def _from_last_step(self) -> Tensor | None:
        if self._memories is None:
            return None
        carry: Any = _Carry(self._memories)
        batch = Batch(
            sizes=carry,
            inputs=self._inputs[-1].clone(),
            available=self._available[-1].clone(),
            **dict.fromkeys(("next_row", "continues", "shares"), _HIDDEN_LAYOUT),
            **_UNKNOWN_IN_PLAY,
        )
        try:
            values = outputs_of(self._agent, batch)
        except Exception:  # A fault of the network's own comes up again on the whole episodes.
            values = None
        # A GRU that is skipped at some steps would hand its memory to the next one.
        if values is None or (len(self._inputs) > 1 and len(carry.after) != len(self._memories)):
            self._memories = None
            return None
        self._memories = carry.after
        return values


def device_of(agent: nn.Module) -> torch.device:
    return next(agent.parameters(), torch.empty(0)).device


@contextmanager
def playing(modules: list[nn.Module]) -> Iterator[None]:
    """Evaluation mode, so that dropout is off and play changes no running statistic."""
    training = [module for module in modules if module.training]
    for module in training:
        vars(module)["training"] = False  # `eval()` and back would take as long as a small network's step.
    try:
        with torch.no_grad():
            yield
    finally:
        for module in training:
            vars(module)["training"] = True


@contextmanager
def own_random_numbers(seed: int) -> Iterator[None]:
    """A network may draw some as it plays. A test must repeat, and leave training's numbers as they are."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def outputs_of(agent: nn.Module, batch: Batch) -> Tensor:
    outputs = agent(batch)[0]
    if outputs.shape != batch.available.shape:
        raise UserError(
            f"{type(agent).__name__} must return (outputs, memories), with outputs [rows, agents, actions]: "
            f"{list(batch.available.shape)} here, not {list(outputs.shape)}"
        )
    return outputs


def batch_so_far(inputs: Tensor, available: Tensor) -> Batch:
    """Episodes under way, from tensors [steps, episodes, agents, ...]."""
    steps, size = inputs.shape[:2]
    rows = torch.arange(steps * size, device=inputs.device)
    continues = rows < (steps - 1) * size
    return Batch(
        sizes=np.full(steps, size),
        inputs=inputs.flatten(0, 1),
        available=available.flatten(0, 1),
        next_row=rows + size * continues,
        continues=continues.float(),
        shares=inputs.new_full(rows.shape, 1 / len(rows)),
        **_UNKNOWN_IN_PLAY,
    )


class _Carry:
    """Stands in for `batch.sizes`, and takes each GRU on from its last step. Any other use of it fails."""

    def __init__(self, before: list[Tensor]) -> None:
        self._before = before
        self.after: list[Tensor] = []

    def advance(self, cell: nn.GRUCell, x: Tensor) -> Tensor:
        rows = x.flatten(0, 1)
        memory = self._before[len(self.after)] if self._before else x.new_zeros(len(rows), cell.hidden_size)
        self.after.append(cell(rows, memory))
        return self.after[-1].view(*x.shape[:2], -1).clone()  # The network may change its copy in place.

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("the network reads the episodes' lengths")

    # Python and NumPy would answer these for any object.
    __array__ = __bool__ = __eq__ = __ne__ = _refuse


def _unreadable(reason: str) -> Tensor:
    class Unreadable(Tensor):
        @classmethod
        def __torch_function__(cls, *_: Any, **__: Any) -> NoReturn:
            raise UserError(reason)

    return torch.empty(0).as_subclass(Unreadable)


_HIDDEN_LAYOUT = _unreadable("the network reads how the rows follow one another")
_UNKNOWN_IN_PLAY = {
    name: _unreadable(f"the agent network reads batch.{name}, which agents do not have when they play")
    for name in ("state", "actions", "rewards")
}
