"""The folder that keeps what is slow to make again: compiled kernels and this machine's speed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from .errors import UserError


def cache_folder() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("aerial-suite"))


@contextmanager
def writing_to_cache() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(
            f"cannot keep compiled code in {cache_folder()} ({error.strerror}): "
            "set NUMBA_CACHE_DIR to a folder that you can write to"
        ) from None
