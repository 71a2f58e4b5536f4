"""Numba compilation with a disk cache that many jobs can share."""

import functools
import hashlib
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from filelock import FileLock
from llvmlite import binding

Function = TypeVar("Function", bound=Callable[..., Any])

# Functions and constants that kernels of any folder may use.
_SHARED_SOURCES = [
    Path(__file__).parent / name for name in ("splitmix.py", "maps/__init__.py", "maps/entries.py")
]


@functools.cache
def _cache_folder(source_folder: Path) -> Path:
    # Numba notices edits only in a function's own file, so the key covers every file that it may use.
    build = numba.__version__, binding.get_host_cpu_features().flatten(), numba.config.BOUNDSCHECK
    key = hashlib.sha256(repr(build).encode())
    for source in _SHARED_SOURCES + sorted(source_folder.glob("*.py")):
        key.update(source.read_bytes())
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("aerial-suite"))
    folder = root / f"{source_folder.name}-{key.hexdigest()[:16]}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@functools.cache
def _lock(folder: Path, process_id: int) -> FileLock:
    """One for each process, as a forked child cannot use its parent's."""
    return FileLock(folder / "compile.lock")


def jit(signature: str | None = None, **options: Any) -> Callable[[Function], Function]:
    """`numba.njit`, cached. A compiled function may use only its own folder and `_SHARED_SOURCES`."""

    def decorate(function: Function) -> Function:
        folder = _cache_folder(Path(inspect.getfile(function)).parent)
        usual_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            dispatcher = numba.njit(cache=True, error_model="numpy", **options)(function)
        finally:
            numba.config.CACHE_DIR = usual_folder
        compile_unlocked = dispatcher.compile

        def compile_locked(types: Any) -> Any:
            key = hashlib.sha256(f"{function.__module__}.{function.__qualname__}{types}".encode())
            cached = folder / f"{key.hexdigest()[:16]}.done"
            if cached.exists():  # Jobs that only load need not queue.
                return compile_unlocked(types)
            # Two jobs that write Numba's index at once can pair one signature with another's code.
            with _lock(folder, os.getpid()):
                compiled = compile_unlocked(types)
                cached.touch()
            return compiled

        dispatcher.compile = compile_locked
        if signature:
            dispatcher.compile(signature)
            dispatcher.disable_compile()
        return cast(Function, dispatcher)

    return decorate
