"""Scores across maps after Agarwal et al. 2021, with seeds resampled within each map."""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from .cells import samples
from .evaluations import Floats
from .experiments import MESSY_SMAC, SMAC
from .footing import footings
from .intervals import bootstrap_estimate, resample
from .scope import listed

THRESHOLDS = np.arange(51) / 50
FOCUS = "aerial"
PANEL = ["experiment", "backend", "phi", "k"]
_COLUMNS = [
    *PANEL, "statistic", "algorithm", "rival", "threshold", "mean", "ci_low", "ci_high", "n", "maps",
    "map_names", "group", "variant",
]  # fmt: skip


def interquartile_mean(draws: list[Floats]) -> Floats:
    """The mean of the middle half of all runs. `draws[map]` is [draws, seeds]; maps weigh the same."""
    scores = np.hstack(draws)
    weights = np.concatenate([np.full(own.shape[1], 1 / (own.shape[1] * len(draws))) for own in draws])
    order = scores.argsort(axis=1)
    middle = np.diff(weights[order].cumsum(axis=1).clip(0.25, 0.75), axis=1, prepend=0.25)
    return 2 * (middle * np.take_along_axis(scores, order, axis=1)).sum(axis=1)


def _share_below(draws: Floats, levels: Floats, or_equal: bool) -> Floats:
    """[draws, levels]: the share of a draw's seeds below each level, and if asked, at it."""
    bins = len(levels) + 1
    first_above = levels.searchsorted(draws, side="left" if or_equal else "right")
    counts = np.bincount(
        (first_above + bins * np.arange(len(draws))[:, None]).ravel(), minlength=bins * len(draws)
    )
    return counts.reshape(-1, bins).cumsum(axis=1)[:, :-1] / draws.shape[1]


def performance_profile(draws: list[Floats]) -> Floats:
    """[draws, thresholds]: the share of runs above each of `THRESHOLDS`."""
    return 1 - np.mean([_share_below(own, THRESHOLDS, or_equal=True) for own in draws], axis=0)


def probability_of_improvement(draws: list[Floats], rival_draws: list[Floats]) -> Floats:
    """The chance that a run beats one of the rival's on the same map. A tie counts half."""
    chances = []
    for own, rival in zip(draws, rival_draws, strict=True):
        levels = np.unique(own)
        beaten = (
            _share_below(rival, levels, or_equal=False) + _share_below(rival, levels, or_equal=True)
        ) / 2
        chances.append(np.take_along_axis(beaten, levels.searchsorted(own), axis=1).mean(axis=1))
    return np.mean(chances, axis=0)


def _basis(cells: pd.DataFrame) -> dict[str, Any]:
    maps = cells["env"].unique()
    return {"n": cells["n"].min(), "maps": len(maps), "map_names": ", ".join(maps)}


def _own_rows(cells: pd.DataFrame, draws: dict[int, Floats]) -> Iterator[dict[str, Any]]:
    own, basis = [draws[cell] for cell in cells["cell"]], _basis(cells)
    size = basis["n"], basis["maps"]
    yield basis | {"statistic": "iqm", **bootstrap_estimate(interquartile_mean(own), *size)}
    profile = pd.DataFrame(bootstrap_estimate(performance_profile(own), *size, counts_runs=True))
    yield from profile.assign(statistic="profile", threshold=THRESHOLDS, **basis).to_dict("records")  # type: ignore[misc]


def _improvement(focus: pd.DataFrame, rival: pd.DataFrame, draws: dict[int, Floats]) -> dict[str, Any]:
    basis = _basis(pd.concat([focus, rival]))
    chance = probability_of_improvement(*([draws[cell] for cell in side["cell"]] for side in (focus, rival)))
    estimate = bootstrap_estimate(chance, basis["n"], basis["maps"], counts_runs=True)
    return basis | {"statistic": "improvement", **estimate}


def _panel_rows(cells: pd.DataFrame, scores: dict[int, Floats]) -> Iterator[dict[str, Any]]:
    """An algorithm's scores are over its own maps, and its draws are seeded by its own name."""
    draws = {
        cell: resample(scores[cell], np.random.default_rng(zlib.crc32(f"{name} {env}".encode())))
        for cell, name, env in zip(cells["cell"], cells["algorithm"], cells["env"], strict=True)
    }
    cells = cells.assign(footing=footings(cells))
    by_algorithm = {str(name): own for name, own in cells.groupby("algorithm", sort=False)}
    focus_name = FOCUS if FOCUS in by_algorithm else next(iter(by_algorithm))
    focus = by_algorithm[focus_name]
    groups: dict[frozenset[Any], int] = {}
    for name, own in by_algorithm.items():
        key = {
            "algorithm": name,
            "rival": "",
            "group": groups.setdefault(frozenset(own["footing"]), len(groups)),
        }
        key["variant"] = listed(filter(None, own["variant"]))
        yield from (key | row for row in _own_rows(own, draws))
        if name != focus_name and (shared := set(own["footing"]) & set(focus["footing"])):
            ours, theirs = (side[side["footing"].map(shared.__contains__)] for side in (focus, own))
            yield key | {"algorithm": focus_name, "rival": name} | _improvement(ours, theirs, draws)


def score_aggregates(seeds: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """Each statistic for each algorithm on SMAC and on MessySMAC.

    The algorithms of one `group` of a panel have the same maps, each on the same footing. Only their scores
    can be set side by side. The `group` and `variant` of an improvement are its rival's.
    """
    scores = {experiment: samples(seeds, experiment) for experiment in (SMAC, MESSY_SMAC)}
    usable = cells[cells["experiment"].isin(list(scores)) & cells["representative"] & (cells["n"] > 0)]
    rows = [
        dict(zip(PANEL, panel, strict=True)) | row
        for panel, own in usable.groupby(PANEL, sort=False)
        for row in _panel_rows(own, scores[str(panel[0])])
    ]
    return pd.DataFrame(rows, columns=_COLUMNS).astype(
        dict.fromkeys(["threshold", "mean", "ci_low", "ci_high"], float)
    )
