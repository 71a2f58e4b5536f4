"""One module's source as hashed definitions. Comments, docstrings, layout and type hints do not count."""

import ast
import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import resolve_name
from typing import Any

ON_IMPORT = "<import>"
"""The definition that holds whatever a module does by being imported."""

# Any other decorator may register its function somewhere, which then runs without being named.
_PLAIN_DECORATORS = {"cache", "contextmanager", "dataclass", "inlined", "intrinsic", "jit", "kernel"}
_IGNORED_FIELDS = {"ctx", "kind", "returns", "type_comment", "type_params"}

type Imports = dict[str, set[str]]
"""The dotted paths that each imported name stands for. `*` has the modules that are imported whole."""


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


@dataclass(frozen=True)
class Definition:
    hash: str
    uses: frozenset[str]
    """Dotted paths, such as `torch.nn.ReLU`."""
    alias: bool = False
    """Only another module's name, imported into this one."""


def _dotted(node: Any) -> str | None:
    if isinstance(node, ast.Attribute) and (owner := _dotted(node.value)):
        return f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


def _is_inert(node: Any) -> bool:
    match node:
        case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]), _, []):
            return True
        case ast.If(test, _, []):
            return _dotted(test) in ("TYPE_CHECKING", "typing.TYPE_CHECKING")
    return False


def _text(
    node: Any, names: set[str], imports: list[ast.Import | ast.ImportFrom], in_class: bool = False
) -> str:
    """Like `ast.dump`, without what has no effect. Adds what it meets to `names` and `imports`."""
    if isinstance(node, list):
        return ",".join(filter(None, (_text(item, names, imports, in_class) for item in node)))
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if not isinstance(node, ast.AST):
        return ascii(node)
    if isinstance(node, ast.Import | ast.ImportFrom):
        imports.append(node)
    if _is_inert(node):
        return ""
    if name := _dotted(node):
        names.add(name)
        return ascii(name)
    if isinstance(node, ast.arg):
        return ascii(node.arg)
    if isinstance(node, ast.AnnAssign) and not in_class:  # In a class, a hint makes a field.
        return _text(ast.Assign([node.target], node.value), names, imports) if node.value else ""
    if isinstance(node, ast.ClassDef | ast.FunctionDef):
        in_class = isinstance(node, ast.ClassDef)
    texts = (
        (name, _text(value, names, imports, in_class))
        for name, value in sorted(ast.iter_fields(node))
        if name not in _IGNORED_FIELDS and value is not None
    )
    return f"{type(node).__name__}({';'.join(f'{name}={text}' for name, text in texts if text)})"


def _defined_names(statement: ast.stmt) -> Iterator[str]:
    match statement:
        case ast.FunctionDef() | ast.ClassDef():
            yield statement.name
            decorators = (_dotted(getattr(each, "func", each)) or "" for each in statement.decorator_list)
            if not {name.rpartition(".")[2] for name in decorators} <= _PLAIN_DECORATORS:
                yield ON_IMPORT
        case ast.Assign(targets) if all(isinstance(target, ast.Name) for target in targets):
            yield from map(ast.unparse, targets)
        case ast.AnnAssign(ast.Name(name)) | ast.TypeAlias(ast.Name(name)):
            yield name
        case _:
            yield ON_IMPORT


def _bindings(statements: list[ast.Import | ast.ImportFrom], package: str) -> tuple[Imports, set[str]]:
    """What import statements bind, and the dotted paths that they load."""
    bound, loaded = defaultdict(set), set()
    for statement in statements:
        for alias in statement.names:
            if isinstance(statement, ast.ImportFrom):
                module = resolve_name("." * statement.level + (statement.module or ""), package)
                path = module if alias.name == "*" else f"{module}.{alias.name}"
                bound[alias.asname or alias.name].add(path)
            else:
                path, top = alias.name, alias.name.partition(".")[0]
                bound[alias.asname or top].add(path if alias.asname else top)
            loaded.add(f"{path}.{ON_IMPORT}")
    return dict(bound), loaded


def definitions(source: bytes, file: str, module: str, package: str) -> dict[str, Definition]:
    """Each top-level name of a module, and `ON_IMPORT`."""
    statements: dict[str, list[ast.stmt]] = {ON_IMPORT: []}
    for statement in ast.parse(source, file).body:
        for name in _defined_names(statement):
            statements.setdefault(name, []).append(statement)
    found, shared = {}, {}
    for name, own in statements.items():
        names: set[str] = set()
        imports: list[ast.Import | ast.ImportFrom] = []
        text = _text(own, names, imports)
        bound, uses = _bindings(imports, package)
        if name == ON_IMPORT:
            shared = bound
        imported = set(bound.get("*", ()))
        for first, dot, rest in (used.partition(".") for used in names):
            imported |= {path + dot + rest for path in bound.get(first, set()) | shared.get(first, set())}
            if first in statements:
                uses.add(f"{module}.{first}")
            if first == "globals":
                uses.add(module)
        found[name] = Definition(short_hash(text + ",".join(sorted(imported))), frozenset(uses | imported))
    aliases = {
        name: Definition(short_hash(",".join(sorted(paths))), frozenset(paths), alias=True)
        for name, paths in shared.items()
    }
    return aliases | found
