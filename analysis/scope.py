"""Says in words what a set of cells ran on, and how that falls short of the paper's protocol."""

import json
from collections.abc import Iterable

import pandas as pd

from aerial.analysis import paper
from aerial.analysis.selection import OWN_ORIGIN
from aerial.analysis.versions import under_shown_version
from aerial.envs.catalogue import BACKEND_LABELS, UNRECORDED
from aerial.experiment.settings import DEC_TIGER, paper_defaults

REDUCED, SIMULATED = "in a reduced run", "on the simulator"


def listed(items: Iterable[object]) -> str:
    """Each once, in order."""
    return ", ".join(dict.fromkeys(map(str, items)))


def span(numbers: pd.Series) -> str:
    low, high = f"{numbers.min():,.0f}", f"{numbers.max():,.0f}"
    return low if low == high else f"{low} to {high}"


def counted(numbers: pd.Series, noun: str) -> str:
    return f"{span(numbers)} {noun}{'' if numbers.max() == 1 else 's'}"


def paper_steps(cells: pd.DataFrame) -> pd.Series:
    return cells["env"].map(lambda env: paper_defaults(env)["steps"])


def is_reduced(cells: pd.DataFrame) -> bool:
    return bool(len(cells) and (cells["steps"] < paper_steps(cells)).any())


def departing_names(cells: pd.DataFrame) -> list[str]:
    return sorted({name for text in cells["departures"].unique() for name in json.loads(text)})


def lacks_game_version(cells: pd.DataFrame) -> bool:
    """Such runs are pooled when all else agrees, so whatever shows them says that versions may be mixed."""
    return bool(((cells["backend"] == "sc2") & (cells["backend_version"] == UNRECORDED)).any())


def _source(env: str, backend: str, version: str, origin: str) -> str:
    if env == DEC_TIGER:
        place = "Dec-Tiger"
    elif version == UNRECORDED:
        place = f"{BACKEND_LABELS[backend]} (versions unrecorded, and possibly mixed)"
    else:
        game = ", not StarCraft II" if backend == "sim" else ""
        place = (
            f"{BACKEND_LABELS[backend]} version {version}{game}"
            if version
            else f"{BACKEND_LABELS[backend]}{game}"
        )
    return place if origin == OWN_ORIGIN else f"{place}, imported from {origin}"


def sources(cells: pd.DataFrame) -> str:
    cells = under_shown_version(cells)
    rows = cells[["env", "backend", "backend_version", "origin"]].itertuples(index=False)
    return "; ".join(dict.fromkeys(_source(*row) for row in rows))


def shortfalls(cells: pd.DataFrame) -> list[str]:
    """Every way in which these cells, of one backend, are not the paper's experiment."""
    found = []
    steps, usual = span(cells["steps"]), span(paper_steps(cells))
    if is_reduced(cells):
        found.append(f"{REDUCED} ({steps} of {usual} steps)")
    elif steps != usual:
        found.append(f"at {steps} steps instead of {usual}")
    if (maps := set(cells["env"])) != {DEC_TIGER}:
        if (cells["backend"] == "sim").any():
            found.append(SIMULATED)
        if others := sorted(maps - set(paper.MAPS)):
            found.append(f"on {listed(others)} (not in the paper)")
        if 0 < len(shared := maps & set(paper.MAPS)) < len(paper.MAPS):
            found.append(f"on {len(shared)} of the paper's {len(paper.MAPS)} maps")
    if names := departing_names(cells):
        found.append(f"with {names[0]} changed" if len(names) == 1 else f"with {len(names)} settings changed")
    if foreign := sorted(set(cells["origin"]) - {OWN_ORIGIN}):
        found.append(f"in runs imported from {listed(foreign)}")
    if lacks_game_version(cells):
        found.append("on game versions that are unrecorded and may differ")
    return found
