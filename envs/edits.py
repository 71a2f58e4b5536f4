"""Which code a function can run, and how that differs from the release. The code is read, never imported."""

import functools
import json
import os
import sys
from collections.abc import Callable, Iterable
from importlib import machinery, util
from pathlib import Path

from .errors import UserError
from .syntax import ON_IMPORT, Definition, definitions, short_hash

type Hashes = dict[str, str]
"""A hash for each piece of code or data, by its name, such as `aerial.algorithms.losses.td_loss`."""

RELEASED = Path(__file__).with_name("released.json")

_NOTHING = short_hash("")


@functools.cache
def find_module(module: str) -> machinery.ModuleSpec | None:
    package, _, name = module.rpartition(".")
    if module == "__main__":  # A script that Python was started with has no spec.
        script = getattr(sys.modules[module], "__file__", None)
        return util.spec_from_file_location(module, script) if script else None
    if package in ("", "aerial"):  # Any deeper, `find_spec` would import the package.
        return util.find_spec(module)
    parent = find_module(package)
    folders = list(parent.submodule_search_locations or ()) if parent else []
    return machinery.PathFinder.find_spec(name, folders) if folders else None


@functools.cache
def _definitions(module: str) -> dict[str, Definition]:
    spec = find_module(module)
    if not (spec and spec.origin and spec.has_location):
        return {}
    source = Path(spec.origin).read_bytes()
    if not spec.origin.endswith(".py"):
        return {ON_IMPORT: Definition(short_hash(source.hex()), frozenset())}
    package = module if spec.submodule_search_locations else module.rpartition(".")[0]
    try:
        return definitions(source, spec.origin, module, package)
    except SyntaxError as error:
        raise UserError(f"{spec.origin}, line {error.lineno}: {error.msg}") from None


def is_within(module: str, *packages: str) -> bool:
    return f"{module}.".startswith(tuple(f"{package}." for package in packages))


def reachable(roots: Iterable[str], follows: Callable[[str], bool]) -> Hashes:
    """The definitions that `roots` name, those that they name, and so on, in the modules that it `follows`.

    A root is the dotted path of a definition, or of a whole module.
    """
    found: Hashes = {}
    waiting = list(roots)
    seen = set(waiting)

    def visit(module: str, name: str, rest: list[str]) -> None:
        if definition := _definitions(module).get(name):
            found[f"{module}.{name}"] = definition.hash
            uses = {".".join([path, *rest]) if definition.alias else path for path in definition.uses}
            waiting.extend(uses - seen)
            seen.update(uses)

    while waiting:
        module, *parts = waiting.pop().split(".")
        while follows(module) and find_module(module):
            visit(module, ON_IMPORT, [])
            if not parts:
                for name in _definitions(module):
                    visit(module, name, [])
                break
            name, *parts = parts
            inner = f"{module}.{name}"
            if parts != [ON_IMPORT] and not (find_module(inner) and _is_alias(module, name, inner)):
                visit(module, name, parts)
            module = inner
    return found


def _is_alias(module: str, name: str, path: str) -> bool:
    definition = _definitions(module).get(name)
    return bool(definition and definition.alias and path in definition.uses)


@functools.cache
def _released() -> Hashes:
    # The tests name a file of their own, so that they hold for code that is being edited.
    return json.loads(Path(os.environ.get("AERIAL_RELEASED_HASHES", RELEASED)).read_bytes())


def edits(present: Hashes) -> Hashes:
    """Only these enter a run's identity, so a release that merely rearranges the rest moves no run."""
    released = _released()
    return {name: value for name, value in sorted(present.items()) if value != released.get(name, _NOTHING)}


def edit_hash(edited: Hashes) -> str:
    """Empty if nothing is edited."""
    return short_hash(json.dumps(edited)) if edited else ""
