"""Each cell's final score over its seeds."""

import numpy as np
import pandas as pd

from ..envs.dec_tiger import HORIZON, LISTEN, OPEN_LEFT, REWARDS
from ..envs.dec_tiger_solver import solve
from ..experiment.registry import ALGORITHMS
from ..experiment.settings import DEC_TIGER
from . import paper
from .collection import CELL, Collection
from .evaluations import Floats
from .experiments import ROBUSTNESS, TITLES, members
from .footing import main_cells
from .intervals import band, t_half_width
from .variants import variants

POLICIES = ("opens at once", "only listens", "other")
_LISTENING = REWARDS[0, LISTEN, LISTEN]
OPENING_AT_ONCE = float(REWARDS[:, OPEN_LEFT, OPEN_LEFT].mean())
"""The expected return when both agents open the same door in the first step."""


def algorithm_label(name: str) -> str:
    return ALGORITHMS[name].label if name in ALGORITHMS else name


def in_paper_order(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Sorted, with experiments, maps and algorithms as the paper has them and any others after."""
    orders = {"experiment": list(TITLES), "env": list(paper.MAPS), "algorithm": list(ALGORITHMS)}

    def key(column: pd.Series) -> pd.Series:
        if (order := orders.get(str(column.name))) is None:
            return column
        return column.map(
            {name: place for place, name in enumerate(order + sorted(set(column) - set(order)))}
        )

    return rows.sort_values(by, key=key, kind="stable")


def _policies(runs: pd.DataFrame) -> np.ndarray:
    """Both of Dec-Tiger's simple policies show in the final evaluation."""
    # An untrained team ends as soon, at different doors. Only an exact return tells the two apart.
    same_door = np.isclose(runs["return"], OPENING_AT_ONCE) | (runs["episodes"] > 0)
    kinds = [
        (runs["env"] != DEC_TIGER) | runs["length"].isna(),
        np.isclose(runs["length"], 1) & same_door,
        np.isclose(runs["length"], HORIZON) & np.isclose(runs["return"], HORIZON * _LISTENING),
    ]
    return np.select(kinds, ["", *POLICIES[:2]], POLICIES[2])


def seed_scores(collection: Collection) -> pd.DataFrame:
    """A row for each run of each experiment, with its final `score`: NaN unless it is finished."""
    runs = collection.runs
    runs = runs.assign(
        score=runs["return"].where(runs["env"] == DEC_TIGER, runs["win_rate"]),
        policy=_policies(runs),
        diverged=(runs["state"] == "failed") & runs["error"].str.contains(r"\bdiverged\b"),
    )
    parts = [
        runs.loc[rows].rename_axis("run").assign(experiment=name)
        for name, rows in members(collection).items()
    ]
    return pd.concat(parts).reset_index()[
        ["experiment", "cell", "run", "seed", "state", "score", "diverged", "policy", "episodes"]
    ]


def possible_range(cells: pd.DataFrame) -> tuple[Floats, Floats]:
    """The lowest and highest true score. Nothing beats Dec-Tiger's optimum but a lucky sample of episodes."""
    tiger = cells["env"] == DEC_TIGER
    best = np.where(cells["episodes"] == 0, solve().value + 1e-4, REWARDS.max())
    return np.where(tiger, (HORIZON - 1) * _LISTENING + REWARDS.min(), 0), np.where(tiger, best, 1)


def _marked(cells: pd.DataFrame) -> pd.DataFrame:
    """Adds three columns to the cells of one experiment and backend.

    `main` cells may all be compared with each other, and `variant` says how a cell differs from them.
    A `representative` cell is the one that would be main if its algorithm had run alone.
    """
    # A sweep's points are compared along phi and K, so they are chosen together.
    settings = [] if cells["experiment"].iloc[0] == ROBUSTNESS else ["phi", "k"]
    alone = [row for _, own in cells.groupby(["algorithm", *settings]) for row in main_cells(own).index]
    cells = cells.assign(main=cells.index.isin(main_cells(cells).index))
    return cells.assign(variant=variants(cells), representative=cells.index.isin(alone))


def score_cells(collection: Collection, seeds: pd.DataFrame) -> pd.DataFrame:
    """A row for each cell of each experiment. `n` of its `planned` seeds are finished."""
    cells = seeds.groupby(["experiment", "cell"], as_index=False).agg(
        n=("score", "count"),
        planned=("run", "size"),
        mean=("score", "mean"),
        deviation=("score", "std"),
        lowest=("score", "min"),
        highest=("score", "max"),
        diverged=("diverged", "sum"),
        episodes=("episodes", "min"),
    )
    cells = collection.runs.drop_duplicates("cell")[["cell", *CELL]].merge(cells, on="cell")
    cells["half_width"] = t_half_width(cells["deviation"], cells["n"])
    cells = cells.assign(**band(cells["mean"], cells["half_width"], *possible_range(cells)))
    marked = [_marked(group) for _, group in cells.groupby(["experiment", "backend"])]
    order = ["experiment", "backend", "env", "phi", "k", "algorithm", "variant"]
    return in_paper_order(pd.concat(marked), order).reset_index(drop=True)


def samples(seeds: pd.DataFrame, experiment: str) -> dict[int, Floats]:
    """The finished seeds' scores in each cell of an experiment."""
    scored = seeds[(seeds["experiment"] == experiment) & seeds["score"].notna()]
    return {int(str(cell)): scores.to_numpy() for cell, scores in scored.groupby("cell")["score"]}


def complete_maps(cells: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The cells of the fullest map and of all maps with the same `by` values: averages need equal footing."""
    held = {
        env: frozenset(rows[by].itertuples(index=False)) for env, rows in cells.groupby("env", sort=False)
    }
    kinds = list(held.values())
    fullest = max(kinds, key=lambda kind: (len(kind), kinds.count(kind)), default=None)
    return cells[cells["env"].isin([env for env, kind in held.items() if kind == fullest])]
