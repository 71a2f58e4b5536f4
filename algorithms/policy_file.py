"""A finished run's policy file. It holds numbers only, so the network around them is built from our code."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from ..envs import backend_version, env_spec
from ..envs.errors import UserError
from ..envs.interface import EnvSpec
from ..experiment.registry import ALGORITHMS
from ..experiment.run_folder import POLICY, RunRecord, read_record, write_atomically
from .learner import build_learner
from .playing.imprint import Imprint, imprint_of
from .playing.stock import StockAgent, stock_parameters
from .storage import archive, arrays_of, load_into

# Only a network other than the stock one has these.
_NAME, _OPERATIONS, _OUTPUTS = "network/name", "network/operations", "network/outputs"
_ATTRIBUTE = "network/attribute/"


def _attributes(agent: nn.Module) -> dict[str, Any]:
    """Numbers outside the `state_dict`, such as a temperature that training has lowered."""
    return {
        f"{_ATTRIBUTE}{path}.{name}": value
        for path, module in agent.named_modules()
        for name, value in vars(module).items()
        if isinstance(value, int | float) and name != "training"
    }


def _set_attributes(agent: nn.Module, arrays: Mapping[str, np.ndarray]) -> None:
    for key in arrays.keys() & _attributes(agent).keys():
        path, _, name = key.removeprefix(_ATTRIBUTE).rpartition(".")
        setattr(agent.get_submodule(path), name, arrays[key].item())


def save_policy(folder: Path, agent: nn.Module, spec: EnvSpec) -> None:
    arrays = arrays_of(agent)
    if not stock_parameters(agent, spec):
        operations, outputs = imprint_of(agent, spec)
        arrays |= {_NAME: type(agent).__name__, _OPERATIONS: operations, _OUTPUTS: outputs}
        arrays |= _attributes(agent)
    with write_atomically(folder / POLICY) as file:
        np.savez(file, **arrays)


def load_policy(folder: Path) -> nn.Module:
    """The network that was trained, or a refusal."""
    record, path = read_record(folder), Path(folder) / POLICY
    if not path.exists():
        raise UserError(f"{folder} has no {POLICY}: only a run that finished training here has a policy")
    with archive(path, "restore it, or train the run again") as stored:
        arrays = dict(stored)
        if _NAME in arrays:
            imprint = Imprint(str(arrays.pop(_OPERATIONS)), arrays.pop(_OUTPUTS))
        else:
            agent = StockAgent(env_spec(record.settings.env), arrays["input.0.bias"].size)
            _check_sizes(path, record, agent, arrays)
            load_into(agent, arrays)
    if _NAME in arrays:
        return _rebuild(path, record, str(arrays.pop(_NAME)), arrays, imprint)
    if extra := sorted(arrays.keys() - agent.state_dict().keys()):
        raise UserError(
            f"{path} has {extra[0]}, which the stock network lacks, and does not record its own network: "
            "train the run again"
        )
    return agent


def _check_sizes(path: Path, record: RunRecord, agent: nn.Module, arrays: Mapping[str, np.ndarray]) -> None:
    env, present = record.settings.env, backend_version(record.settings.env, "sim")
    fits = all(arrays[name].shape == each.shape for name, each in agent.state_dict().items())
    if not fits and present != record.backend_version:
        raise UserError(
            f"{path} does not fit {env} as it is now (version {present}): it was trained on version "
            f"{record.backend_version}, whose observations or actions had other sizes"
        )


def _rebuild(
    path: Path, record: RunRecord, name: str, arrays: Mapping[str, np.ndarray], imprint: Imprint
) -> nn.Module:
    algorithm, spec = record.settings.algorithm, env_spec(record.settings.env)

    def refusal(cause: str) -> UserError:
        return UserError(
            f"{path} holds the agent network {name}, which this code cannot rebuild: {cause}. "
            f"Evaluate it with the code that trained it ({record.code_version})"
        )

    if algorithm not in ALGORITHMS:
        raise refusal(f"the registry has no algorithm {algorithm}")
    with torch.random.fork_rng(devices=[]):
        agent = build_learner(record.settings, spec).agent
    stored = {(key, each.shape) for key, each in arrays.items() if not key.startswith(_ATTRIBUTE)}
    built = {(key, each.shape) for key, each in arrays_of(agent).items()}
    if stored != built:
        raise refusal(f"the agent of {algorithm} now differs in {min(stored ^ built)[0]}")
    load_into(agent, arrays)
    _set_attributes(agent, arrays)
    if not imprint_of(agent, spec).matches(imprint):
        raise refusal(f"with the same weights, the agent of {algorithm} now computes something else")
    return agent
