"""PyMARL's `agent.th`: the stock network's weights under PyMARL's names."""

import io
import pickle
from collections import OrderedDict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..envs import ENV_NAMES, env_spec
from ..envs.errors import UserError
from ..envs.interface import EnvSpec, input_size
from ..experiment.outputs import check_replaceable
from ..experiment.run_folder import write_atomically
from .old_torch_file import load_old_torch_file
from .playing.stock import StockAgent, stock_parameters

# In the order of `stock_parameters`.
_NAMES = (
    "fc1.weight", "fc1.bias", "rnn.weight_ih", "rnn.bias_ih", "rnn.weight_hh", "rnn.bias_hh",
    "fc2.weight", "fc2.bias",
)  # fmt: skip
_WRITER = "aerial-suite"
_MOST_UNITS = 4096


def _read_weights(path: Path) -> dict[str, Tensor]:
    content = path.read_bytes()
    try:
        if content.startswith(pickle.PROTO):
            weights = load_old_torch_file(content)
        else:
            weights = torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise UserError(
            f"{path} is damaged, or holds more than weights, and loading that could run code: "
            "give a file written by torch.save(agent.state_dict(), ...)"
        ) from None
    except Exception:  # There is no one error for a file that is cut short or of another kind.
        raise UserError(f"{path} is damaged, or is not a file of torch weights like agent.th") from None
    if not isinstance(weights, Mapping):
        raise UserError(f"{path} holds a {type(weights).__name__}, not a network's state_dict")
    extra, missing = [key for key in weights if key not in _NAMES], [k for k in _NAMES if k not in weights]
    if extra or missing:
        cause = f"has {extra[0]}" if extra else f"lacks {missing[0]}"
        raise UserError(f"{path} {cause}: only PyMARL's RNN agent (fc1, a GRU cell rnn, fc2) can be played")
    for name, each in weights.items():
        is_dense = isinstance(each, Tensor) and each.layout is torch.strided and each.is_cpu
        if not (is_dense and each.is_floating_point() and each.ndim == (1 if "bias" in name else 2)):
            raise UserError(f"{path} is damaged: {name} is not a layer's weights")
    return dict(weights)


def _inputs_read(spec: EnvSpec, weights: Mapping[str, Tensor]) -> list[tuple[str, np.ndarray]]:
    """Each way in which the network fits: what it does not read, and the input columns that it does.

    PyMARL's `obs_last_action` and `obs_agent_id` each leave a part out.
    """
    part_of_column = np.repeat(range(3), (spec.obs_size, spec.n_actions, spec.n_agents))
    layouts = {"": [0, 1, 2], "last action": [0, 2], "id": [0, 1], "last action and id": [0]}
    columns = {unread: np.flatnonzero(np.isin(part_of_column, parts)) for unread, parts in layouts.items()}
    sizes = weights["fc1.weight"].shape[1], len(weights["fc2.weight"])
    return [(unread, read) for unread, read in columns.items() if (len(read), spec.n_actions) == sizes]


def load_pymarl_agent(path: Path, env: str) -> tuple[StockAgent, str]:
    """The network, and what it does not read of an agent's last action and id, in words."""
    return agent_from_weights(_read_weights(path), env, path)


def agent_from_weights(weights: Mapping[str, Tensor], env: str, path: Path) -> tuple[StockAgent, str]:
    """`path` is only for messages."""
    spec = env_spec(env)
    (width, inputs), actions = weights["fc1.weight"].shape, len(weights["fc2.weight"])
    fits = _inputs_read(spec, weights)
    if not fits:
        others = [name for name in ENV_NAMES if _inputs_read(env_spec(name), weights)]
        raise UserError(
            f"{path} has {inputs} inputs and {actions} actions, where {env} has {input_size(spec)} and "
            f"{spec.n_actions}: it fits {', '.join(others) or 'no map here under the default observations'}"
        )
    if len(fits) > 1:
        raise UserError(f"{path} lacks either the last action or the id: on {env} both have {actions} inputs")
    if not 1 <= width <= _MOST_UNITS:
        raise UserError(f"{path} has {width:,} units in fc1: it may have 1 to {_MOST_UNITS:,}")
    ((unread, columns),) = fits
    agent = StockAgent(spec, width).requires_grad_(False)
    for name, parameter in zip(_NAMES, stock_parameters(agent, spec) or (), strict=True):
        place = (slice(None), columns) if name == "fc1.weight" else ...
        found, needed = list(weights[name].shape), list(parameter[place].shape)
        if found != needed:
            raise UserError(f"{path} has {name} of shape {found}, where its other layers need {needed}")
        parameter.zero_()[place] = weights[name].detach().float()
        if not parameter.isfinite().all():
            raise UserError(f"{path} has values in {name} that are not finite: its training diverged")
    return agent, unread


def save_pymarl_agent(path: Path, agent: nn.Module, spec: EnvSpec) -> None:
    parameters = stock_parameters(agent, spec)
    if not parameters:
        raise UserError(
            f"this policy's {type(agent).__name__} is not the stock network, so PyMARL's agent cannot play it"
        )
    check_replaceable(path, b"\x80.*" + _WRITER.encode(), "an agent file")
    weights: Any = OrderedDict(
        (name, each.detach().clone(memory_format=torch.contiguous_format))
        for name, each in zip(_NAMES, parameters, strict=True)
    )
    weights._metadata = {"": {"written_by": _WRITER}}  # A state_dict's own notes, which loading ignores.
    with write_atomically(path) as file:
        # PyMARL is often run on a torch from before 1.6, which cannot read the newer format.
        torch.save(weights, file, _use_new_zipfile_serialization=False)
