"""What a claim is, and which runs it names."""

from collections.abc import Iterator
from typing import Literal

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from .. import paper
from ..experiments import HELD, MESSY_SMAC, PAPER_SETTING, SMAC
from ..footing import main_cells_by_source


class Claim(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    id: str
    section: str
    statement: str
    test: Literal[
        "superior", "competitive", "equivalent", "falling", "harder", "earns_more", "learns",
        "optimum", "table2",
    ]  # fmt: skip
    experiment: str = ""
    paper_seeds: int | None = None
    """The paper's seeds for each algorithm, map and setting, if it says."""
    algorithms: tuple[str, ...] = ()
    rivals: tuple[str, ...] = ()
    margin: float = Field(0, ge=0, lt=1)
    along: Literal["phi", "k"] | None = None
    """The axis of the robustness experiment."""
    at_each: Literal["env", "phi", "k"] | None = None
    """Compare at each value of this. Otherwise, and within each phi or K, maps are averaged."""
    policy: str = ""
    note: str = ""

    @property
    def experiments(self) -> tuple[str, ...]:
        return (self.experiment, SMAC) if self.test == "harder" else (self.experiment,)

    def named(self, cells: pd.DataFrame) -> pd.DataFrame:
        """The cells of its algorithms in its experiments. Nothing else reaches its verdict."""
        own = cells["algorithm"].isin(self.algorithms + self.rivals) & cells["experiment"].isin(
            self.experiments
        )
        # These three were marked among other cells too.
        return cells[own].drop(columns=["main", "variant", "representative"])


def paper_claims() -> list[Claim]:
    return [Claim.model_validate(entry) for entry in paper.paper_notes("claims")]


def _by_setting(claim: Claim, cells: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The cells at each value of the parameters that the claim holds fixed, nearest to the paper's first."""
    if not claim.along and claim.experiment != MESSY_SMAC:
        yield cells
        return
    held = [HELD[claim.along]] if claim.along else list(HELD)
    own = cells["experiment"] == claim.experiment

    def distance(values: tuple[float, ...]) -> tuple[float, ...]:
        return sum(
            abs(value / PAPER_SETTING[name] - 1) for name, value in zip(held, values, strict=True)
        ), *values

    for values in sorted(set(cells.loc[own, held].itertuples(index=False)), key=distance):
        yield cells[~own | (cells[held] == list(values)).all(axis=1)]


def swept(cells: pd.DataFrame, along: str) -> pd.DataFrame:
    """The cells of each algorithm and map that has two or more values of `along`."""
    return cells[cells.groupby(["algorithm", "env", HELD[along]])[along].transform("nunique") > 1]


def candidates(claim: Claim, named: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Sets of one backend's cells that could decide the claim, the best first.

    Scores play no part in their order. Unfinished cells stay in, as how soon one ends depends on how it goes.
    """
    for cells in _by_setting(claim, named):
        for main in main_cells_by_source(cells):
            yield swept(main, claim.along) if claim.along else main
