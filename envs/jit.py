"""Numba compilation with a disk cache that many jobs, installs and processor types can share."""

import functools
import itertools
import os
import pickle
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import llvmlite
import numba
import numpy as np
from filelock import FileLock
from llvmlite.binding import parse_bitcode
from numba.core import bytecode, sigutils
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.serialize import dumps

from aerial.envs.cache import cache_folder, writing_to_cache
from aerial.envs.kernel_digest import kernel_digest

_BUILD_OPTIONS = ("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE", "USING_SVML")


@functools.cache
def _lock(folder: Path, process_id: int) -> FileLock:
    """One for each process, as a forked child cannot use its parent's."""
    return FileLock(folder / "compile.lock")


class _KernelCache(NullCache):
    """One file for each compiled version of a kernel, named by all that went into it.

    Its compression has a checksum, so a file that is damaged or half written counts as missing.
    """

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher
        self._compile = dispatcher.compile
        self._file = Path()
        self._stored: bytes | None = None

    def compile(self, signature: Any) -> Any:
        # Numba's lock comes first, or two threads could each hold one of the two.
        with global_compiler_lock:
            arguments, result = sigutils.normalize_signature(signature)
            if tuple(arguments) in self._dispatcher.overloads:
                return self._compile(signature)
            function = self._dispatcher.py_func
            digest = kernel_digest(self._dispatcher, tuple(arguments), result, self._build())
            file = cache_folder() / function.__module__ / f"{function.__name__}-{digest[:32]}"
            with self._using(file):
                if self._stored:  # Jobs that only load need not queue.
                    return self._compile(signature)
            with writing_to_cache():
                file.parent.mkdir(parents=True, exist_ok=True)
                held = _lock(file.parent, os.getpid()).acquire()
            with held, self._using(file):
                # Numba numbers its symbols from 1 in each process, and code from several is linked together.
                bytecode.FunctionIdentity._unique_ids = itertools.count(int.from_bytes(os.urandom(6)))
                return self._compile(signature)

    def _build(self) -> list[Any]:
        versions = [sys.version_info[:2], numba.__version__, llvmlite.__version__, np.__version__]
        options = [getattr(numba.config, name, None) for name in _BUILD_OPTIONS]
        return [versions, options, self._dispatcher.targetctx.codegen().magic_tuple()]

    @contextmanager
    def _using(self, file: Path) -> Iterator[None]:
        outer = self._file, self._stored  # A recursive kernel compiles inside its own compilation.
        try:
            self._file, self._stored = file, zlib.decompress(file.read_bytes())
        except OSError, zlib.error:
            self._file, self._stored = file, None
        try:
            yield
        finally:
            self._file, self._stored = outer

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        if not self._stored:
            return None
        parts = pickle.loads(self._stored)
        compiled, (_, _, (_, bitcode)) = CompileResult._rebuild(context, *parts), parts[0]
        # Parsed, the IR takes most of a kernel's memory, and only the compilation of a caller reads it.
        compiled.library._shared_module = None
        compiled.library._get_module_for_linking = functools.partial(parse_bitcode, bitcode)
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # Addresses hold only in this process.
            with writing_to_cache():
                self._file.write_bytes(zlib.compress(dumps(compiled._reduce()), level=1))


def jit[Function: Callable[..., Any]](
    signature: str | None = None, **options: Any
) -> Callable[[Function], Function]:
    """`numba.njit`, cached. An edit compiles again just the kernels that reach what was edited."""

    def decorate(function: Function) -> Function:
        dispatcher = numba.njit(error_model="numpy", **options)(function)
        dispatcher._cache = _KernelCache(dispatcher)
        dispatcher.compile = dispatcher._cache.compile
        if signature:
            dispatcher.compile(signature)
            dispatcher.disable_compile()
        return cast(Function, dispatcher)

    return decorate
