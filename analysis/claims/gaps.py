"""Says in words what a claim's runs lack."""

from collections.abc import Iterable

import pandas as pd

from ...experiment.settings import DEC_TIGER
from .. import paper, scope
from ..cells import algorithm_label
from ..experiments import HELD, MESSY_SMAC, PAPER_SETTING, SYMBOLS, TITLES
from .claim import Claim, swept
from .comparisons import Comparison, cells_of

_CONDITIONS = {
    "env": "map",
    "phi": "φ",
    "k": "K",
    "backend": "backend",
    "steps": "budget",
    "origin": "training code",
    "learner_version": "training code",
    "training_edit": "training code",
    "backend_version": "environment version",
}


def _either(names: Iterable[str]) -> str:
    return scope.joined(map(algorithm_label, names), "or")


def _pairs(cells: pd.DataFrame) -> tuple[int, int]:
    """The pairs of algorithm and map that the cells have, and that their algorithms and maps could make."""
    held = set(zip(cells["algorithm"], cells["env"], strict=True))
    return len(held), len({name for name, _ in held}) * len({env for _, env in held})


def is_ragged(cells: pd.DataFrame) -> bool:
    pairs, possible = _pairs(cells)
    return pairs < possible


def limits(claim: Claim, cells: pd.DataFrame) -> list[str]:
    """Every way in which the cells that decide a claim are not the paper's experiment."""
    found = scope.shortfalls(cells)
    wanted = {*claim.algorithms, *claim.rivals}
    if (present := cells["algorithm"].nunique()) < len(wanted):
        found.append(f"with {present} of {len(wanted)} algorithms")
    pairs, possible = _pairs(cells)
    if pairs < possible:
        found.append(f"with {pairs} of {possible} pairs of algorithm and map")
    if claim.paper_seeds and cells["n"].min() < claim.paper_seeds:
        found.append(f"with {scope.counted(cells['n'], 'seed')} where the paper has {claim.paper_seeds}")
    if claim.along or claim.experiment == MESSY_SMAC:
        own = cells[cells["experiment"] == claim.experiment]
        expected = {name: {value} for name, value in PAPER_SETTING.items()}
        if claim.along:
            values = paper.swept(claim.along)
            expected[claim.along] = {min(values), max(values)} if claim.test == "falling" else values
        found += [
            f"at {SYMBOLS[name]} = {scope.listed(f'{value:g}' for value in sorted(own[name]))}"
            for name in HELD
            if set(own[name]) != expected[name]
        ]
    distinct = cells.drop_duplicates(["experiment", "cell"])
    if lacking := int((distinct["planned"] - distinct["n"]).sum()):
        found.append(f"with {lacking:,} planned run{'s' * (lacking > 1)} yet to count")
    return found


def not_compared(claim: Claim, cells: pd.DataFrame) -> str:
    """The algorithms that the claim names and the paper's maps, as far as its comparisons lack them."""
    names = [name for name in claim.algorithms + claim.rivals if name not in set(cells["algorithm"])]
    maps = (
        [] if claim.experiment == DEC_TIGER else [env for env in paper.MAPS if env not in set(cells["env"])]
    )
    return "; ".join(filter(None, [scope.listed(map(algorithm_label, names)), scope.listed(maps)]))


def _unlike(claim: Claim, first: pd.DataFrame, second: pd.DataFrame) -> str:
    conditions = dict(_CONDITIONS)
    if claim.test == "harder":
        del conditions["phi"], conditions["k"]
        conditions |= {"algorithm": "algorithm", "departures": "settings", "algorithm_edit": "training code"}
    apart = [word for name, word in conditions.items() if set(first[name]) != set(second[name])]
    differences = scope.joined(apart or ["their conditions on each map"])
    return f"Needs runs trained alike: its two sides differ in {differences}."


def first_runs(waiting: list[Comparison]) -> str:
    """What keeps these comparisons from their first round."""
    cells = cells_of(waiting).query("n == 0").drop_duplicates(["experiment", "cell"])
    more = f", and of {len(cells) - 1:,} more planned cell{'s' * (len(cells) > 2)}" * (len(cells) > 1)
    first = cells.iloc[0]
    setting = f" at φ = {first['phi']:g}, K = {first['k']}" if first["phi"] or first["k"] else ""
    return f"Needs the first seed of {algorithm_label(first['algorithm'])} on {first['env']}{setting}{more}."


def needs(claim: Claim, named: pd.DataFrame, waiting: list[Comparison]) -> str:
    """What is missing where the `named` cells make no comparison but those that are `waiting` for a round."""
    finished = named[named["n"] > 0]
    if claim.along:
        finished = swept(finished, claim.along)
    sides = [
        (names, place) for place in claim.experiments for names in (claim.algorithms, claim.rivals) if names
    ]
    held = [
        finished[finished["algorithm"].isin(names) & (finished["experiment"] == place)]
        for names, place in sides
    ]
    absent: dict[str, list[str]] = {}
    for (names, place), cells in zip(sides, held, strict=True):
        if cells.empty:
            where = (
                f"at two or more values of {SYMBOLS[claim.along]}" if claim.along else f"on {TITLES[place]}"
            )
            absent.setdefault(where, []).append(_either(names))
    if absent:
        runs = "; and ".join(f"of {', and of '.join(names)} {where}" for where, names in absent.items())
        early = named["mean"].notna() & (named["n"] == 0)
        order = " A run counts once those with lower seeds have ended." if early.any() else ""
        return f"Needs finished runs {runs}.{order}"
    if waiting:
        return first_runs(waiting)
    if len(held) > 1:
        return _unlike(claim, *held)
    if claim.along:
        return f"Needs runs that are trained alike at two or more values of {SYMBOLS[claim.along]}."
    return "Needs finished runs that log their episodes' length, with the settings nearest to the paper's."
