"""Tells apart the cells that share a panel but differ in budget, hyperparameters or source."""

import json
import math
from typing import Any

import pandas as pd

from aerial.analysis.collection import SOURCE
from aerial.analysis.selection import OWN_ORIGIN
from aerial.analysis.versions import under_newest_version
from aerial.experiment.identity import version_order
from aerial.experiment.registry import ALGORITHMS
from aerial.experiment.settings import RunSettings, paper_defaults, reads

_LIKE_FOR_LIKE = {*SOURCE, "steps"}
_WORDS = {
    "origin": "from {}",
    "backend_version": "version {}",
    "learner_version": "learner {}",
    "training_edit": "training code {}",
    "steps": "{:,} steps",
}


def value_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:,}" if isinstance(value, int) else str(value)


def _conditions(cell: Any, departing: list[str]) -> dict[str, Any]:
    """What a cell ran under. Settings that its algorithm ignores cannot set it apart."""
    own, defaults = json.loads(cell.departures), paper_defaults(cell.env)
    known = RunSettings.model_fields if cell.algorithm in ALGORITHMS else ()
    return {name: getattr(cell, name) for name in _WORDS} | {
        name: own.get(name, defaults.get(name, "default"))
        for name in departing
        if name in own or name not in known or reads(cell.algorithm, cell.env, name)
    }


def _leading_source(cells: pd.DataFrame) -> dict[str, Any]:
    """The newest of our own that has finished a run, or else the imported one with most finished runs."""
    finished = cells.groupby(SOURCE)["n"].sum().reset_index()

    def rank(row: Any) -> tuple[Any, ...]:
        own = row.origin == OWN_ORIGIN
        return row.n > 0, own, row.learner_version, version_order(row.backend_version) if own else [], row.n

    leader = max(finished.itertuples(), key=rank)
    return {name: getattr(leader, name) for name in SOURCE}


def _differences(panel: pd.DataFrame, source: dict[str, Any]) -> dict[Any, dict[str, Any]]:
    """How each cell differs from the conditions nearest to the paper's, nearest first."""

    finished = panel[panel["n"] > 0].groupby("steps")["algorithm"].nunique().to_dict()

    def distance(cell: Any) -> tuple[Any, ...]:
        foreign = [getattr(cell, name) != source[name] for name in SOURCE]
        share, algorithms = cell.steps / paper_defaults(cell.env)["steps"], finished.get(cell.steps, 0)
        budget = (not algorithms, share < 1, -algorithms, abs(math.log(share)))
        return foreign, budget, len(json.loads(cell.departures)), -cell.planned

    departing = sorted({name for text in panel["departures"] for name in json.loads(text)})
    reference, differences = dict(source), {}
    for cell in sorted(panel.itertuples(), key=distance):
        own = _conditions(cell, departing)
        differences[cell.Index] = {
            name: value for name, value in own.items() if reference.get(name, value) != value
        }
        if differences[cell.Index].keys() <= set(SOURCE):
            reference = own | reference
    return differences


def _text(differences: dict[str, Any]) -> str:
    if "origin" in differences:  # Only our own learner has a version.
        differences = {name: value for name, value in differences.items() if name != "learner_version"}
    return ", ".join(
        _WORDS[name].format("as released" if value == "" else value)
        if name in _WORDS
        else f"{name}={value_text(value)}"
        for name, value in differences.items()
    )


def mark_variants(cells: pd.DataFrame, panel_by: list[str]) -> pd.DataFrame:
    """Adds two columns to the cells of one experiment and backend.

    `variant` says how a cell differs from its panel's leading conditions; it is empty if it does not.
    `main` marks the one cell that stands for its algorithm in comparisons. That cell has the leading
    source and budget, and of the hyperparameters tried, those nearest to the paper's.
    """
    aligned = under_newest_version(cells, cells[cells["n"] > 0])
    source = _leading_source(aligned)
    differences: dict[Any, dict[str, Any]] = {}
    for _, panel in aligned.groupby(panel_by):
        differences |= _differences(panel, source)
    ranked = sorted(differences, key=lambda row: bool(differences[row]))
    comparable = cells.loc[[row for row in ranked if not differences[row].keys() & _LIKE_FOR_LIKE]]
    main = comparable.drop_duplicates(["algorithm", "env", "phi", "k"]).index
    return cells.assign(variant=[_text(differences[row]) for row in cells.index], main=cells.index.isin(main))
