"""Which runs belong to which of the paper's four experiments."""

import pandas as pd

from ..experiment.settings import DEC_TIGER
from . import paper
from .collection import Collection

SMAC, MESSY_SMAC, ROBUSTNESS = "smac", "messy_smac", "robustness"
TITLES = {DEC_TIGER: "Dec-Tiger", SMAC: "SMAC", MESSY_SMAC: "MessySMAC", ROBUSTNESS: "Robustness"}
HELD = {"phi": "k", "k": "phi"}
"""The parameter that stays fixed while the other varies."""
SYMBOLS = {"phi": "φ", "k": "K"}
PAPER_SETTING = {"phi": paper.PHI, "k": paper.K}


def held_value(rows: pd.DataFrame, along: str) -> float:
    """Of the other parameter's values at which `along` varies, the nearest to the paper's."""
    counts = rows.groupby(HELD[along])[along].nunique()
    return min(counts.index, key=lambda value: (counts[value] < 2, abs(value - PAPER_SETTING[HELD[along]])))


def on_axis(rows: pd.DataFrame, along: str) -> pd.DataFrame:
    """The rows of Figure 5 (along phi) or 6 (along K): those at a value at which some algorithm is swept."""
    held = []
    for _, own in rows.groupby("algorithm"):
        value = held_value(own, along)
        held += [value] * (own.loc[own[HELD[along]] == value, along].nunique() > 1)
    return rows[rows[HELD[along]].isin(held)]


def _sweep(runs: pd.DataFrame) -> tuple[pd.Index, pd.Index]:
    """Of one algorithm's battles, those that vary phi or K, and those at the centre of that sweep."""
    settings = runs[(runs["phi"] > 0) | (runs["k"] > 0)].drop_duplicates(["env", "phi", "k"])
    varied = settings[settings.duplicated("env", keep=False)]
    if varied.empty:
        return runs.index[:0], runs.index[:0]
    on_phi, on_k = (runs[HELD[along]] == held_value(varied, along) for along in HELD)
    as_in_paper = (runs["phi"] == paper.PHI) & (runs["k"] == paper.K)
    return runs.index[runs["env"].isin(varied["env"]) & (on_phi | on_k)], runs.index[
        on_phi & on_k | as_in_paper
    ]


def members(collection: Collection) -> dict[str, pd.Index]:
    """By coordinates, so that a config may name its experiments freely. Only `robustness` is special.

    Each algorithm is placed by its own runs, so that a newcomer moves no other.
    """
    runs = collection.distinct
    battles = runs[runs["env"] != DEC_TIGER]
    plain = (battles["phi"] == 0) & (battles["k"] == 0)
    named = dict(collection.experiments)
    named_sweep = battles.index.intersection(named.pop(ROBUSTNESS, []))
    swept: list[int] = []
    off_centre: list[int] = []
    for _, own in battles.groupby(["algorithm", "backend"]):
        sweep, centre = _sweep(own)
        swept += list(own.index.intersection(named_sweep)) or list(sweep)
        off_centre += list(sweep.difference(centre))
    if collection.config:
        is_messy = battles.index.isin([run for rows in named.values() for run in rows])
    else:
        is_messy = ~battles.index.isin(off_centre)
    return {
        DEC_TIGER: runs.index[runs["env"] == DEC_TIGER],
        SMAC: battles.index[plain],
        MESSY_SMAC: battles.index[is_messy & ~plain],
        ROBUSTNESS: battles.index[battles.index.isin(swept)],
    }
