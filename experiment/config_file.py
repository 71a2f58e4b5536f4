"""Reads a config's YAML into plain dicts, lists and strings. The settings give the strings their types."""

from pathlib import Path
from typing import Any

import yaml

from aerial.envs.errors import UserError

MAX_BYTES = 256 * 1024
MAX_DEPTH = 12
MAX_VALUES = 100_000
"""Counted with every alias written out."""
_CHARACTERS_PER_VALUE = 100
"""A long text counts as many values."""


class _Loader(yaml.BaseLoader):
    """Leaves scalars as text: YAML's own rules read `010` as 8 and `1e-1` as a string."""

    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        _check_depth(self.depth)
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise UserError(f"it is nested more than {MAX_DEPTH} levels deep")


class _Builder:
    values = 0

    def build(self, node: yaml.Node, depth: int = 1) -> Any:
        self.values += 1 + isinstance(node, yaml.ScalarNode) * len(node.value) // _CHARACTERS_PER_VALUE
        if self.values > MAX_VALUES:
            raise UserError(f"with its aliases written out it has more than {MAX_VALUES:,} values")
        _check_depth(depth)
        if isinstance(node, yaml.ScalarNode):
            return node.value.strip()
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, depth + 1) for item in node.value]
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key, value = self.build(key_node, depth + 1), self.build(value_node, depth + 1)
            line = f"line {key_node.start_mark.line + 1}"
            if not isinstance(key, str):
                raise UserError(f"{line}: a key must be a name")
            if key in own:
                raise UserError(f"{line}: {key!r} is given twice")
            if key != "<<":
                own[key] = value
                continue
            for source in reversed(value) if isinstance(value, list) else [value]:
                if not isinstance(source, dict):
                    raise UserError(f"{line}: `<<` merges only `key: value` lines")
                merged |= source
        return merged | own


def read_config(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise UserError(f"it is larger than the limit of {MAX_BYTES // 1024} KiB")
    try:
        root = yaml.compose(content, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = ", ".join(filter(None, [error.context, error.problem]))
        hint = " (indent with spaces, not tabs)" if "'\\t'" in cause else ""
        if "\N{NO-BREAK SPACE}".encode() in content:
            hint += " (the file has no-break spaces: retype them as plain ones)"
        raise UserError(f"line {line} is not valid YAML: {cause}{hint}") from None
    except yaml.reader.ReaderError as error:
        raise UserError(f"byte {error.position} is not UTF-8 text: save the file as UTF-8") from None
    if root is None:
        raise UserError("it is empty")
    config = _Builder().build(root)
    if not isinstance(config, dict):
        raise UserError("it must hold `key: value` lines, with a space after each colon")
    return config
