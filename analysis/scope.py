"""Says in words what a set of cells ran on, and how that falls short of the paper's protocol."""

import json
from collections.abc import Iterable

import pandas as pd

from ..envs.catalogue import BACKEND_LABELS, UNRECORDED
from ..experiment.registry import ALGORITHMS
from ..experiment.settings import DEC_TIGER, paper_defaults
from . import paper
from .selection import OWN_ORIGIN

REDUCED, SIMULATED = "in a reduced run", "on the simulator"


def listed(items: Iterable[object]) -> str:
    """Each once, in order."""
    return ", ".join(dict.fromkeys(map(str, items)))


def joined(items: Iterable[object], word: str = "and") -> str:
    """Each once, with `word` before the last."""
    *most, last = dict.fromkeys(map(str, items))
    return f"{', '.join(most)} {word} {last}" if most else last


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


def edits(cells: pd.DataFrame) -> list[str]:
    """What of the release was edited for these cells. Else an edited QMIX would pass for QMIX."""
    shipped = cells.loc[(cells["algorithm_edit"] != "") & cells["algorithm"].isin(ALGORITHMS), "algorithm"]
    found = [f"{ALGORITHMS[name].label}'s code edited" for name in shipped.unique()]
    found += ["the training code edited"] * bool((cells["training_edit"] != "").any())
    changed = cells.loc[cells["backend_version"].str.contains("+", regex=False), "env"]
    return found + ([f"an environment that is not the release's ({listed(changed)})"] if len(changed) else [])


def _source(backend: str, origin: str, maps: dict[str, list[str]]) -> str:
    """`maps` are by the version that their runs record."""
    if not backend:
        place = "Dec-Tiger"
    elif set(maps) == {UNRECORDED}:
        place = f"{BACKEND_LABELS[backend]} (versions unrecorded, and possibly mixed)"
    else:
        named = [
            f"{version} ({listed(maps[version])})" if len(maps) > 1 else version for version in sorted(maps)
        ]
        versions = f" version {joined(named)}" if any(maps) else ""
        place = f"{BACKEND_LABELS[backend]}{versions}{', not StarCraft II' * (backend == 'sim')}"
    return place if origin == OWN_ORIGIN else f"{place}, imported from {origin}"


def sources(cells: pd.DataFrame) -> str:
    found: dict[tuple[str, str], dict[str, list[str]]] = {}
    for env, backend, version, origin in zip(
        *(cells[name] for name in ("env", "backend", "backend_version", "origin")), strict=True
    ):
        maps = found.setdefault(("" if env == DEC_TIGER else backend, origin), {})
        maps.setdefault(version, []).append(env)
    return "; ".join(_source(*key, maps) for key, maps in found.items())


def as_in_paper(cells: pd.DataFrame) -> pd.DataFrame:
    """Those with the paper's budget and settings, on code and maps that are not edited."""
    unedited = (cells["training_edit"] == "") & (cells["algorithm_edit"] == "")
    unedited &= ~cells["backend_version"].astype(str).str.contains("+", regex=False)
    return cells[unedited & (cells["steps"] == paper_steps(cells)) & (cells["departures"] == "{}")]


def share_of_paper(cells: pd.DataFrame) -> tuple[int, int]:
    """How many runs of the paper's grid are finished with its settings, and how many it has."""
    grid = paper.grid()
    finished = as_in_paper(cells).groupby(["algorithm", "env", "phi", "k"])["n"].max().to_dict()
    return sum(min(finished.get(place, 0), seeds) for place, seeds in grid.items()), sum(grid.values())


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
        if (cells["backend"] == UNRECORDED).any():
            found.append("on a backend that is unrecorded")
        if others := sorted(maps - set(paper.MAPS)):
            found.append(f"on {listed(others)} (not in the paper)")
        if 0 < len(shared := maps & set(paper.MAPS)) < len(paper.MAPS):
            found.append(f"on {len(shared)} of the paper's {len(paper.MAPS)} maps")
    if names := departing_names(cells):
        found.append(f"with {names[0]} changed" if len(names) == 1 else f"with {len(names)} settings changed")
    found += [f"with {edit}" for edit in edits(cells)]
    if foreign := sorted(set(cells["origin"]) - {OWN_ORIGIN}):
        found.append(f"in runs imported from {listed(foreign)}")
    if lacks_game_version(cells):
        found.append("on game versions that are unrecorded and may differ")
    return found
