"""Finds a slip in an algorithm's registry line before any job, and without loading its learner."""

import re
from collections.abc import Collection
from importlib import util

from aerial.envs.errors import UserError
from aerial.experiment.registry import Algorithm


def _exists(module: str) -> bool:
    try:
        return util.find_spec(module) is not None
    except ModuleNotFoundError:
        return False


def entry_error(algorithm: str, fault: str) -> UserError:
    return UserError(f"algorithm {algorithm!r} in experiment/registry.py: {fault}")


def check_entry(entry: Algorithm, known_groups: Collection[str]) -> None:
    builder = re.fullmatch(r"(\w[\w.]*):\w+", entry.builder)
    if not re.fullmatch(r"#[0-9a-fA-F]{6}", entry.colour):
        fault = f"its colour must be # and six hex digits, as '#117733', not {entry.colour!r}"
    elif not builder:
        fault = f"its builder must be `module:function`, not {entry.builder!r}"
    elif not _exists(builder[1]):
        fault = f"there is no module {builder[1]}"
    elif unknown := [group for group in entry.groups.split() if group not in known_groups]:
        fault = f"no setting has the group {unknown[0]!r}: choose from {', '.join(sorted(known_groups))}"
    else:
        return
    raise entry_error(entry.name, fault)
