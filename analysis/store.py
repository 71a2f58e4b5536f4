"""Hands a dataclass of tables and plain values from one job to the next, without pickle."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..experiment.run_folder import write_atomically


def save(value: Any, path: Path) -> None:
    """A table's numbers go into arrays; its text, and every other field, into one JSON document."""
    arrays: dict[str, Any] = {}
    plain, tables = {}, {}
    for field, content in vars(value).items():
        if not isinstance(content, pd.DataFrame):
            plain[field] = content
            continue
        numeric = [name for name in content if pd.api.types.is_numeric_dtype(content[name])]
        arrays |= {f"{field}/{name}": content[name].to_numpy() for name in numeric}
        columns = {name: None if name in numeric else content[name].tolist() for name in content}
        tables[field] = (content.index.name, columns)
    with write_atomically(path) as file:
        np.savez(file, document=np.frombuffer(json.dumps([plain, tables]).encode(), np.uint8), **arrays)


def load[Stored](kind: type[Stored], path: Path) -> Stored:
    """Rows come back numbered from 0."""
    with np.load(path) as arrays:
        fields, tables = json.loads(arrays["document"].tobytes())
        for field, (index, columns) in tables.items():
            content = {
                name: arrays[f"{field}/{name}"] if text is None else pd.Series(text, dtype=str)
                for name, text in columns.items()
            }
            fields[field] = pd.DataFrame(content, copy=False).rename_axis(index)
    return kind(**fields)
