"""How each planned run has ended, or may be expected to."""

import functools
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ...experiment.settings import DEC_TIGER
from .. import paper
from ..cells import POLICIES
from ..experiments import PAPER_SETTING
from .design import SETTINGS, Design

type Row = dict[Any, Any]
OUTCOME = np.dtype([("score", float), ("policy", f"U{max(map(len, POLICIES))}")])
"""The score of a run that has not ended is NaN."""
PAPER_WEIGHT = 3
"""The paper's figure for a cell counts as this many of our own runs, in expectations but in no verdict."""

_OPENS, _LISTENS, _OTHER = POLICIES
_TIGER = np.array([(-46, _OTHER), (-15, _OPENS), (-8, _LISTENS), (paper.DEC_TIGER_OPTIMUM, _OTHER)], OUTCOME)
"""How runs on Dec-Tiger end. The worst opens a door at random."""
_TEST_EPISODES = 400
_EDGE = 0.002
"""Keeps a beta distribution's mean inside its range."""
_CONCENTRATIONS = 0.1, 1000


def none_ended(design: Design) -> np.ndarray:
    return np.array([(np.nan, "")] * len(design.runs), OUTCOME)


def known_outcomes(design: Design, seeds: pd.DataFrame, cells: pd.DataFrame) -> np.ndarray:
    """Of the report's `seeds`, those that the design plans. One that diverged has the worst score."""
    ended = seeds[seeds["score"].notna() | seeds["diverged"]].merge(
        cells[["cell", *SETTINGS]].drop_duplicates()
    )
    key = [*SETTINGS, "seed"]
    ended = ended.drop_duplicates(key)[[*key, "score", "diverged", "policy"]]
    found = design.runs.reset_index(names="place").merge(ended, on=key)
    outcomes = none_ended(design)
    scores = found["score"].mask(found["diverged"], found["lowest"])
    outcomes["score"][found["place"]] = scores.clip(found["lowest"], found["highest"])
    outcomes["policy"][found["place"]] = found["policy"].mask(found["diverged"], "")
    return outcomes


def _nearest(rows: list[Row], **wanted: str) -> list[Row]:
    """An algorithm or a map that the paper lacks is taken for the average of those that it has."""
    for name, value in wanted.items():
        rows = [row for row in rows if row[name] == value] or rows
    return rows


@functools.cache
def _final_scores(tiger: bool, messy: bool) -> list[Row]:
    rows = paper.final_scores()
    return rows[((rows["env"] == DEC_TIGER) == tiger) & ((rows["phi"] > 0) == messy)].to_dict("records")


@functools.cache
def _reported(algorithm: str, env: str, messy: bool) -> tuple[float, float]:
    """The mean, and the seeds' standard deviation that its interval implies."""
    rows = _nearest(_final_scores(env == DEC_TIGER, messy), algorithm=algorithm, env=env)
    mean, low, high = (fmean(row[name] for row in rows) for name in paper.COLUMNS)
    seeds = paper.DEC_TIGER_SEEDS if env == DEC_TIGER else paper.SEEDS
    return mean, (high - low) / 2 * np.sqrt(seeds) / stdtrit(seeds - 1, 0.975)


@functools.cache
def _sweep(along: str) -> list[Row]:
    return paper.sweep(along).to_dict("records")


@functools.cache
def _scale(algorithm: str, along: str, value: float) -> float:
    """The win rate at this phi or K, over that at the paper's own, as in Figure 5 or 6."""
    rows = _nearest(_sweep(along), algorithm=algorithm)
    points = sorted({row[along] for row in rows})
    curve = [fmean(row["paper_mean"] for row in rows if row[along] == point) for point in points]
    here, usual = np.interp([value, PAPER_SETTING[along]], points, curve)
    return here / usual


def _battle_shape(cell: Row) -> tuple[float, float]:
    """The two parameters of a beta distribution."""
    messy = bool(cell["phi"] or cell["k"])
    mean, deviation = _reported(cell["algorithm"], cell["env"], messy)
    share = np.clip(mean, _EDGE, 1 - _EDGE)
    concentration = np.clip(share * (1 - share) / max(deviation, _EDGE) ** 2 - 1, *_CONCENTRATIONS)
    for along in PAPER_SETTING if messy else ():
        share = np.clip(share * _scale(cell["algorithm"], along, cell[along]), _EDGE, 1 - _EDGE)
    return share * concentration, (1 - share) * concentration


def _tiger_shape(cell: Row) -> tuple[float, float, float]:
    """The simple policy nearest the mean; and the chances of a worse and a better one that fit the spread."""
    mean, deviation = _reported(cell["algorithm"], DEC_TIGER, False)
    usual = 1 + abs(_TIGER["score"][1:3] - mean).argmin()
    down, up, shift = np.array([_TIGER["score"][0], _TIGER["score"][-1], mean]) - _TIGER["score"][usual]
    worse = max(0, (deviation**2 + shift**2 - up * shift) / (down * (down - up)))
    return usual, worse, (shift - worse * down) / up


class PaperRuns:
    """Draws runs with the means and spreads that the paper reports."""

    def __init__(self, design: Design) -> None:
        cells = design.runs.drop_duplicates("cell").to_dict("records")
        self._tiger = np.array([cell["env"] == DEC_TIGER for cell in cells])
        self._shapes = np.array(
            [_tiger_shape(cell) if cell["env"] == DEC_TIGER else (*_battle_shape(cell), 0) for cell in cells]
        ).T

    def draw(self, cells: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """An outcome for each entry of `cells`."""
        outcomes, tiger = np.zeros(cells.shape, OUTCOME), self._tiger[cells]
        win_rates = rng.beta(*self._shapes[:2, cells[~tiger]])
        outcomes["score"][~tiger] = rng.binomial(_TEST_EPISODES, win_rates) / _TEST_EPISODES
        (usual, worse, better), luck = self._shapes[:, cells[tiger]], rng.random(tiger.sum())
        outcomes[tiger] = _TIGER[np.select([luck < worse, luck > 1 - better], [0, -1], usual.astype(int))]
        return outcomes


def imagined(design: Design, known: np.ndarray, model: PaperRuns, rng: np.random.Generator) -> np.ndarray:
    """`known`, with each other run drawn from the paper's figures or from its cell's runs so far."""
    cells, ended = design.runs["cell"].to_numpy(), ~np.isnan(known["score"])
    outcomes = model.draw(cells, rng)
    for cell in np.unique(cells[ended]):
        seen, others = known[(cells == cell) & ended], np.flatnonzero(cells == cell)
        copies = others[rng.random(len(others)) < len(seen) / (len(seen) + PAPER_WEIGHT)]
        outcomes[copies] = rng.choice(seen, len(copies))
    return np.where(ended, known, outcomes)
