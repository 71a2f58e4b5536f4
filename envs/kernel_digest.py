"""A digest of all that Numba builds into a kernel: its code, and each function and constant that it reaches.

Numba's own cache notices edits only in the kernel's own file.
"""

import dis
import functools
import hashlib
import inspect
import re
import sys
import weakref
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core import types
from numba.core.dispatcher import Dispatcher

# Their versions stand for their code.
_LIBRARIES = sys.stdlib_module_names | {"llvmlite", "numba", "numpy"}
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")


def _is_library(module: str | None) -> bool:
    return (module or "builtins").partition(".")[0] in _LIBRARIES


@functools.cache
def _source(module: str) -> bytes:
    file = getattr(sys.modules.get(module), "__file__", None)
    return Path(file).read_bytes() if file else b""


@functools.cache
def _names(code: CodeType) -> tuple[frozenset[str], frozenset[str]]:
    """The global names and the attributes that `code` and the functions nested in it read."""
    read = {each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL"}
    attributes = set(code.co_names)
    for nested in filter(inspect.iscode, code.co_consts):
        read |= _names(nested)[0]
        attributes |= _names(nested)[1]
    return frozenset(read), frozenset(attributes)


def _named(namespace: dict[str, Any], names: frozenset[str], attributes: frozenset[str]) -> Iterator[Any]:
    """The values of `names`, and of the `attributes` of the modules among them."""
    pending, opened = [(namespace, names)], set()
    while pending:
        namespace, names = pending.pop()
        for name in sorted(names & namespace.keys()):
            yield (value := namespace[name])
            if isinstance(value, ModuleType) and not _is_library(value.__name__) and value not in opened:
                opened.add(value)
                pending.append((vars(value), attributes))


def _function_parts(function: FunctionType) -> list[Any]:
    code = function.__code__
    closure = [cell.cell_contents for cell in function.__closure__ or ()]
    own = [function.__module__, function.__qualname__, code, function.__defaults__, function.__kwdefaults__]
    return [*own, closure, *_named(function.__globals__, *_names(code))]


def _parts(value: Any) -> list[Any] | bytes:
    """What `value` consists of, or its bytes if it has no parts."""
    if isinstance(value, Dispatcher):
        return [value.targetoptions, value.locals, *_function_parts(value.py_func)]
    if isinstance(value, CodeType):  # without its lines, so that a comment changes nothing
        arguments = [value.co_argcount, value.co_kwonlyargcount, value.co_flags, value.co_varnames]
        return [*arguments, value.co_code, value.co_exceptiontable, value.co_consts, value.co_names]
    if isinstance(value, FunctionType | type) and not _is_library(value.__module__):
        # These extend Numba, and their file can register more than they name, such as operators.
        if isinstance(value, FunctionType):
            return [_source(value.__module__), *_function_parts(value)]
        members = [getattr(value, name, None) for name in ("_fields", "_field_defaults", "_member_map_")]
        return [
            value.__qualname__,
            _source(value.__module__) if issubclass(value, types.Type) else b"",
            members,
        ]
    if isinstance(value, ModuleType):
        return value.__name__.encode()
    if isinstance(value, types.Type):
        return [type(value), value.key]
    if isinstance(value, weakref.ref):  # the type of a kernel that is passed as an argument
        return [value()]
    if isinstance(value, np.ndarray | np.generic):
        return [repr(value.dtype), value.shape, value.flags.f_contiguous, value.tobytes()]
    if isinstance(value, tuple | list):
        return [type(value), *value]
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if not isinstance(value, FunctionType | type) and hasattr(value, "__wrapped__"):  # an intrinsic
        return [value.__wrapped__]
    return value if isinstance(value, bytes) else _ADDRESS.sub("", repr(value)).encode()


def kernel_digest(*values: Any) -> str:
    """The same for the same code and constants, wherever they are installed."""
    digest = hashlib.sha256()
    visited: dict[Any, int] = {}
    pending: list[Any] = [values]
    while pending:
        value = pending.pop()
        if isinstance(value, Dispatcher | FunctionType | type):
            if value in visited:
                digest.update(b"again %d;" % visited[value])
                continue
            visited[value] = len(visited)
        parts = _parts(value)
        digest.update(f"{type(value).__name__} {len(parts)};".encode())
        if isinstance(parts, bytes):
            digest.update(parts)
        else:
            pending += parts
    return digest.hexdigest()
