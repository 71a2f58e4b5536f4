"""Names all that sets a cell apart from the others of its experiment."""

import json
from typing import Any

import pandas as pd

from ..experiment.registry import ALGORITHMS
from ..experiment.settings import RunSettings, paper_defaults, reads
from .collection import SOURCE
from .footing import aligned_sources, leading_source

_WORDS = {
    "origin": "from {}",
    "backend_version": "version {}",
    "learner_version": "learner {}",
    "training_edit": "edited training code {}",
    "steps": "{:,} steps",
}


def value_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:,}" if isinstance(value, int) else str(value)


def setting_text(name: str, value: object) -> str:
    return f"{name}={value_text(value)}"


def _usual(cell: Any, name: str) -> Any:
    return paper_defaults(cell.env).get(name, "default")


def _settings(cell: Any, departing: list[str]) -> dict[str, Any]:
    """Settings that a cell's algorithm ignores cannot set it apart."""
    own = json.loads(cell.departures)
    known = RunSettings.model_fields if cell.algorithm in ALGORITHMS else ()
    return {
        name: own.get(name, _usual(cell, name))
        for name in departing
        if name in own or name not in known or reads(cell.algorithm, cell.env, name)
    }


def _shared(settings: list[dict[str, Any]]) -> dict[str, Any]:
    """The settings that have one value wherever they are read."""
    some = {name: value for own in settings for name, value in own.items()}
    return {
        name: value for name, value in some.items() if all(own.get(name, value) == value for own in settings)
    }


def _text(differences: dict[str, Any]) -> str:
    if "origin" in differences:  # Only our own learner has a version.
        differences = {name: value for name, value in differences.items() if name != "learner_version"}
    words = _WORDS | {"algorithm_edit": "code {}"}
    if not differences.get("training_edit"):
        words["training_edit"] = "released training code"
    return ", ".join(
        words[name].format(value) if name in words else setting_text(name, value)
        for name, value in differences.items()
    )


def variants(cells: pd.DataFrame) -> list[str]:
    """For each cell of one experiment and backend, how it differs from the `main` cells.

    A setting goes unnamed only if all main cells share its value or, where they do not, if it has the
    paper's. So no two cells of an algorithm on one map and setting have the same variant.
    """
    aligned = aligned_sources(cells)
    source, main = leading_source(aligned), {cell.env: cell for cell in cells[cells["main"]].itertuples()}
    departing = sorted({name for text in cells["departures"].unique() for name in json.loads(text)})
    settings = {cell.Index: _settings(cell, departing) for cell in cells.itertuples()}
    shared = _shared([settings[row] for row in cells.index[cells["main"]]])
    codes = cells.groupby("algorithm")["algorithm_edit"].nunique().to_dict()
    texts = []
    for cell, across_maps in zip(cells.itertuples(), aligned.itertuples(), strict=True):
        if cell.env in main:
            apart = [name for name in _WORDS if getattr(cell, name) != getattr(main[cell.env], name)]
        else:
            apart = [name for name in SOURCE if getattr(across_maps, name) != source[name]]
            apart += ["steps"] * (cell.steps != _usual(cell, "steps"))
        differences = {name: getattr(cell, name) for name in apart} | {
            name: value
            for name, value in settings[cell.Index].items()
            if value != shared.get(name, _usual(cell, name))
        }
        # A user's own algorithm is all edit, so its hash is named only to tell two of its forms apart.
        if cell.algorithm_edit and (cell.algorithm in ALGORITHMS or codes[cell.algorithm] > 1):
            differences["algorithm_edit"] = cell.algorithm_edit
        texts.append(_text(differences))
    return texts
