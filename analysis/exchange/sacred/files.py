"""Sacred's files, read within limits. Objects that jsonpickle wrote are never rebuilt."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from ....envs.errors import UserError

CONFIG = "config.json"
RUN = "run.json"
INFO = "info.json"
METRICS = "metrics.json"
CONSOLE = "cout.txt"

# A config is about 2 kB, and a log of 10 million steps a few MB.
MAX_MEGABYTES = {CONFIG: 1, RUN: 10, INFO: 100, METRICS: 100}
MAX_DEPTH = 32


def read_object(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise UserError(f"{path.name} is missing")
    size, limit = path.stat().st_size, MAX_MEGABYTES[path.name]
    if size == 0:
        raise UserError(f"{path.name} is empty")
    if size > limit * 10**6:
        raise UserError(f"{path.name} is larger than the limit of {limit} MB")
    too_deep = UserError(f"{path.name} is nested deeper than the limit of {MAX_DEPTH} levels")
    try:
        content = json.loads(path.read_bytes())
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise UserError(f"{path.name} is cut off or is not JSON ({error})") from None
    if not isinstance(content, dict):
        raise UserError(f"{path.name} does not hold a JSON object")
    if _nested_beyond(content, MAX_DEPTH):
        raise too_deep
    return content


def console_start(path: Path) -> bytes:
    """The first megabyte of what the run printed. The game starts first, and the rest can be gigabytes."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(10**6)


def _nested_beyond(content: dict[str, Any], depth: int) -> bool:
    level: list[Any] = [content]
    for _ in range(depth):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
    return bool(level)


def unwrap(value: Any) -> Any:
    """The plain value in jsonpickle's form of a NumPy scalar; anything else as it is."""
    return value.get("value", value) if isinstance(value, dict) and "py/object" in value else value


def as_number(logged: Any) -> Any:
    """The number that was logged, plain, wrapped or as text; anything else as it is."""
    value = unwrap(logged)
    if isinstance(value, str):
        with suppress(ValueError):
            return float(value)
    return value


def as_text(value: Any) -> str:
    """Text that is safe to print as it is, and anything else as JSON."""
    return value if isinstance(value, str) and value.isprintable() else json.dumps(value, sort_keys=True)
