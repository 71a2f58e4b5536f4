"""What a learner changes outside its `state_dict`: torch optimisers, schedules, generators and attributes.

It is described in JSON and arrays, so that loading runs no code, and is put back into a newly built learner.
"""

import hashlib
import random
import sys
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from types import CellType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..envs.edits import is_within
from ..envs.errors import UserError
from .episodes import Episode

# These hold scratch space and addresses. What they learn is in their parameters and buffers.
_MACHINERY = ("aerial.algorithms.gpu", "aerial.algorithms.kernels", "aerial.algorithms.playing")
_CONSTANT = ("aerial.envs", "aerial.experiment")
_MODULE_INTERNALS = vars(nn.Module()).keys() - {"training"}
_CONTAINERS: dict[str, Any] = {
    kind.__name__: kind for kind in (Counter, OrderedDict, dict, deque, list, set, frozenset, Episode, tuple)
}
_OTHER = {"kind": "other"}
_ABSENT = object()

type Access = tuple[Callable[[], Any], Callable[[Any], Any]]


def _optimiser_access(optimiser: torch.optim.Optimizer) -> Access:
    """With the gradients, which may be gathered over several updates."""
    parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]

    def put(state: list[Any]) -> None:
        optimiser.load_state_dict(state[0])
        for parameter, gradient in zip(parameters, state[1], strict=True):
            parameter.grad = gradient

    return lambda: [optimiser.state_dict(), [parameter.grad for parameter in parameters]], put


def _access(value: Any) -> Access | None:
    """How to get and set the state of an object that has its own way."""
    match value:
        case torch.optim.Optimizer():
            return _optimiser_access(value)
        case torch.Generator() | np.random.RandomState():
            return value.get_state, value.set_state
        case np.random.Generator():
            return lambda: value.bit_generator.state, lambda state: setattr(
                value.bit_generator, "state", state
            )
        case random.Random():
            return value.getstate, value.setstate
    if hasattr(type(value), "load_state_dict") and not isinstance(value, nn.Module):
        return value.state_dict, value.load_state_dict
    return None


class _ExtraState:
    """State that is no attribute, but is got and set through two functions."""

    def __init__(self, get: Callable[[], Any], put: Callable[[Any], Any]) -> None:
        self.state_dict, self._put = get, put

    def load_state_dict(self, state: Any) -> None:
        self._put(state)


def _attributes(value: Any) -> dict[str, Any]:
    slots = {name: getattr(value, name) for name in getattr(value, "__slots__", ()) if hasattr(value, name)}
    return {
        name: member
        for name, member in (getattr(value, "__dict__", {}) | slots).items()
        if not isinstance(getattr(type(value), name, None), cached_property)
    }


def _module_members(module: nn.Module) -> dict[str, Any]:
    members: dict[str, Any] = {**module._modules, **module._parameters, "training": module.training}
    if type(module).get_extra_state is not nn.Module.get_extra_state:
        members["<extra state>"] = _ExtraState(module.get_extra_state, module.set_extra_state)
    if is_within(type(module).__module__, *_MACHINERY):
        return members
    own = {name: member for name, member in _attributes(module).items() if name not in _MODULE_INTERNALS}
    return members | module._buffers | own


def _bound_members(function: FunctionType | MethodType | partial[Any]) -> dict[str, Any]:
    if isinstance(function, MethodType):
        return {"__self__": function.__self__}
    if isinstance(function, partial):
        arguments = {f"<argument {index}>": each for index, each in enumerate(function.args)}
        return arguments | {"func": function.func, "keywords": function.keywords}
    return vars(function) | dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def _by_module(dotted_names: Iterable[str]) -> dict[ModuleType, list[str]]:
    found: dict[ModuleType, list[str]] = {}
    for module, _, name in (each.rpartition(".") for each in dotted_names):
        if module in sys.modules and not is_within(module, *_MACHINERY, *_CONSTANT):
            found.setdefault(sys.modules[module], []).append(name)
    return found


def _pruned(node: Any, initial: Any) -> Any:
    """`node` without the members that are as they were built, which a later release is free to rearrange."""
    if not all(isinstance(each, dict) and each["kind"] == "object" for each in (node, initial)):
        return node
    before = initial["members"]
    changed = {name: each for name, each in node["members"].items() if each != before.get(name, _OTHER)}
    return node | {"members": {name: _pruned(each, before.get(name)) for name, each in changed.items()}}


class LooseState:
    def __init__(
        self, learner: nn.Module, is_own: Callable[[str], bool], global_names: Iterable[str]
    ) -> None:
        """`learner` is as its builder left it. `is_own` tells the modules of its code from libraries."""
        self._learner, self._is_own, self._globals = learner, is_own, _by_module(global_names)
        self._built: dict[int, Any] = {}
        self._at_start = True
        self._initial = self._describe_learner({})
        self._at_start = False

    def changes(self, arrays: dict[str, Any]) -> Any:
        """A description in JSON, whose arrays it adds to `arrays`."""
        every: dict[str, Any] = {}
        changed = _pruned(self._describe_learner(every), self._initial)
        text = str(changed)
        arrays |= {name: array for name, array in every.items() if name in text}
        return changed

    def restore(self, changes: Any, arrays: Mapping[str, np.ndarray]) -> None:
        self._note_state_dict()
        with torch.no_grad():
            self._restored(self._learner, changes, arrays, "learner")

    def _note_state_dict(self) -> None:
        """A network in a list, a closure or a plain object is not among these."""
        self._in_state_dict = {id(each) for each in (*self._learner.modules(), *self._learner.parameters())}

    def _describe_learner(self, arrays: dict[str, Any]) -> Any:
        self._note_state_dict()
        return self._describe(self._learner, arrays, set())

    def _members(self, value: Any) -> dict[str, Any] | None:
        is_saved = id(value) in self._in_state_dict
        if isinstance(value, nn.Parameter):
            weights = {} if is_saved else {"<weights>": _ExtraState(value.detach, value.detach().copy_)}
            return {"requires_grad": value.requires_grad} | weights
        if value is self._learner:
            own = {name: each for name, each in _module_members(value).items() if name != "episodes"}
            return own | {f"<{module.__name__}>": module for module in self._globals}
        if isinstance(value, nn.Module):
            return _module_members(value) | ({} if is_saved else value._buffers)
        if isinstance(value, ModuleType) and value in self._globals:
            return {name: vars(value)[name] for name in self._globals[value] if name in vars(value)}
        if isinstance(value, FunctionType | MethodType | partial):
            return self._function_members(value)
        if isinstance(value, CellType):
            with suppress(ValueError):  # The variable has no value yet.
                return {"cell_contents": value.cell_contents}
            return {}
        if isinstance(value, SimpleNamespace) or (
            self._is_plain(type(value).__module__) and not isinstance(value, (*_CONTAINERS.values(),))
        ):
            return _attributes(value)
        return None

    def _is_plain(self, module: str) -> bool:
        return self._is_own(module) and not is_within(module, *_MACHINERY, *_CONSTANT)

    def _function_members(self, function: FunctionType | MethodType | partial[Any]) -> dict[str, Any] | None:
        """A loss may keep a counter, a network or an optimiser in its closure."""
        is_foreign = isinstance(function, FunctionType) and not self._is_plain(function.__module__ or "")
        if self._at_start and not is_foreign:
            self._built[id(function)] = function
        return _bound_members(function) if id(function) in self._built else None

    def _describe(self, value: Any, arrays: dict[str, Any], seen: set[int]) -> Any:
        if isinstance(value, Tensor | np.ndarray | np.generic) and not isinstance(value, nn.Parameter):
            return self._describe_array(value, arrays)
        if value is None or isinstance(value, int | float | str):
            return value
        if id(value) in seen:
            return _OTHER
        name = type(value).__qualname__
        if access := _access(value):
            return {"kind": "state", "type": name, "state": self._describe(access[0](), arrays, seen)}
        if (members := self._members(value)) is not None:
            seen.add(id(value))
            described = {key: self._describe(member, arrays, seen) for key, member in members.items()}
            return {"kind": "object", "type": name, "members": described}
        for kind, container in _CONTAINERS.items():
            if isinstance(value, container):
                items = value.items() if isinstance(value, dict) else value
                node: dict[str, Any] = {
                    "kind": kind,
                    "items": [self._describe(item, arrays, seen) for item in items],
                }
                if isinstance(value, deque):
                    node["maxlen"] = value.maxlen
                return node | ({"type": name} if kind == "tuple" and hasattr(value, "_fields") else {})
        return _OTHER

    def _describe_array(self, value: Any, arrays: dict[str, Any]) -> Any:
        if self._at_start:
            self._built[id(value)] = value
        # One that was built with the learner may have views, and is filled. Any other is made anew.
        node: dict[str, Any] = {"built": id(value) in self._built}
        if isinstance(value, Tensor):
            if value.layout != torch.strided:
                return _OTHER
            # The order in memory decides which loop torch takes, and so its rounding.
            order = value.dim_order()
            laid_out = value.detach().permute(order).cpu()
            content = (
                laid_out.flatten().clone(memory_format=torch.contiguous_format).view(torch.uint8).numpy()
            )
            node |= {"kind": "tensor", "dtype": str(value.dtype).removeprefix("torch."), "order": order}
            node |= {"shape": list(laid_out.shape), "on_cpu": value.is_cpu}
        elif value.dtype.hasobject:
            return _OTHER
        else:
            content = np.asarray(value)
            node |= {"kind": "array" if isinstance(value, np.ndarray) else "scalar"}
        digest = hashlib.sha256(f"{content.dtype}{content.shape}".encode() + content.tobytes())
        name = f"loose/{digest.hexdigest()}"
        arrays[name] = content
        return node | {"array": name}

    def _restored(self, old: Any, node: Any, arrays: Mapping[str, np.ndarray], path: str) -> Any:
        """What belongs in the place of `old`, which is `old` itself wherever it can be changed."""
        if not isinstance(node, dict):
            return old if isinstance(old, type(node)) and old == node else node
        kind = node["kind"]
        if kind == "other":
            return old
        if "array" in node:
            return self._restored_array(old, node, arrays[node["array"]])
        if node.get("type", type(old).__qualname__) != type(old).__qualname__:
            raise _unbuilt(path, node["type"])
        if kind == "state" and (access := _access(old)):
            access[1](self._restored(access[0](), node["state"], arrays, path))
            return old
        if kind != "object":
            return self._restored_container(old, node, arrays, path)
        members = self._members(old) or {}
        for name, member in node["members"].items():
            before = members.get(name, _ABSENT)
            if (after := self._restored(before, member, arrays, f"{path}.{name}")) is not before:
                (setattr if isinstance(old, nn.Module | Tensor) else object.__setattr__)(old, name, after)
        return old

    def _restored_container(self, old: Any, node: Any, arrays: Mapping[str, np.ndarray], path: str) -> Any:
        container = _CONTAINERS[node["kind"]]
        is_alike = isinstance(old, container)
        before = list(old.items() if isinstance(old, dict) else old) if is_alike else []
        items = [
            self._restored(
                before[index] if index < len(before) else _ABSENT, item, arrays, f"{path}[{index}]"
            )
            for index, item in enumerate(node["items"])
        ]
        if any(item is _ABSENT for item in items):
            raise _unbuilt(path, "object")
        if container is Episode or "type" in node:
            return (container if container is Episode else type(old))(*items)
        if container in (tuple, frozenset):
            return container(items)
        new = old if is_alike else deque(maxlen=node["maxlen"]) if container is deque else container()
        new.clear()
        if isinstance(new, list | deque):
            new.extend(items)
        else:
            new.update(dict(items) if isinstance(new, dict) else items)
        return new

    def _restored_array(self, old: Any, node: Any, content: np.ndarray) -> Any:
        if node["kind"] == "scalar":
            return content[()]
        new: Any = content
        if node["kind"] == "tensor":
            laid_out = torch.from_numpy(content).view(getattr(torch, node["dtype"])).view(node["shape"])
            new = laid_out.permute(np.argsort(node["order"]).tolist())
            new = new.clone() if node["on_cpu"] else new.to(self._learner.device)
        if not (
            node["built"] and id(old) in self._built and (old.shape, old.dtype) == (new.shape, new.dtype)
        ):
            return new
        if not (old == new).all():  # A constant may be read-only.
            old[...] = new
        return old


def _unbuilt(path: str, kind: str) -> UserError:
    return UserError(
        f"the run cannot resume exactly, as {path} gained its {kind} during training: "
        "create that when the learner is built"
    )
