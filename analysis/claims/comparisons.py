"""The comparisons that each kind of test makes for a claim."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .. import paper
from ..cells import algorithm_label, complete_maps
from ..experiments import SMAC, SYMBOLS
from ..footing import FOOTING
from .claim import Claim
from .counting import Counted

type Sides = tuple[pd.DataFrame, ...]


@dataclass(frozen=True)
class Comparison:
    """That the first side's score minus the second's lies above, or below, a bound. A share has one side."""

    label: str
    sides: Sides
    """Cells, with their runs under `counted`. Those in the same row of each side are paired."""
    bound: float = 0
    above: bool = True

    @property
    def rounds(self) -> int:
        """The seeds that every cell has completed."""
        return min(side["n"].min() for side in self.sides)

    @property
    def needs(self) -> str:
        return f"{'above' if self.above else 'below'} {self.bound:zg}".replace("-", "−")


def cells_of(comparisons: list[Comparison]) -> pd.DataFrame:
    return pd.concat([side for comparison in comparisons for side in comparison.sides])


def _matched(first: pd.DataFrame, second: pd.DataFrame, alike: list[str]) -> Sides:
    """The cells that have a counterpart on the same footing and the same in `alike`, row for row."""
    own, other = (
        {key: row for row, key in enumerate(zip(*(side[name] for name in FOOTING + alike), strict=True))}
        for side in (first, second)
    )
    shared = [key for key in own if key in other]
    return first.iloc[[own[key] for key in shared]], second.iloc[[other[key] for key in shared]]


def _rivalries(claim: Claim, cells: pd.DataFrame) -> Iterator[Comparison]:
    """Each algorithm against each rival, at the maps and settings that both have."""
    for value, part in cells.groupby(claim.at_each or "experiment", sort=False):
        where = f" on {value}" if claim.at_each == "env" else ""
        if claim.at_each in SYMBOLS:
            where = f" at {SYMBOLS[claim.at_each]} = {value:g}"
        own = dict(list(part.groupby("algorithm")))
        for first, second in itertools.product(claim.algorithms, claim.rivals):
            if first != second and first in own and second in own:
                label = f"{algorithm_label(first)} − {algorithm_label(second)}{where}"
                yield Comparison(label, _matched(own[first], own[second], ["phi", "k"]), -claim.margin)


def _both_ways(claim: Claim, cells: pd.DataFrame) -> Iterator[Comparison]:
    for comparison in _rivalries(claim, cells):
        yield comparison
        yield replace(comparison, bound=claim.margin, above=False)


def _ends(claim: Claim, cells: pd.DataFrame) -> Iterator[Comparison]:
    assert claim.along
    for name, rows in cells.groupby("algorithm", sort=False):
        values = complete_maps(rows, [claim.along])[claim.along]
        low, high = (rows[rows[claim.along] == end] for end in (values.min(), values.max()))
        label = f"{algorithm_label(str(name))}: change from {SYMBOLS[claim.along]} = "
        yield Comparison(
            f"{label}{values.min():g} to {values.max():g}",
            _matched(high, low, ["departures", "algorithm_edit"]),
            above=False,
        )


def _messy_against_plain(claim: Claim, cells: pd.DataFrame) -> Iterator[Comparison]:
    plain = cells["experiment"] == SMAC
    sides = _matched(cells[~plain], cells[plain], ["algorithm", "departures", "algorithm_edit"])
    yield Comparison("MessySMAC − SMAC", sides, above=False)


def _shares(claim: Claim, cells: pd.DataFrame) -> Iterator[Comparison]:
    for name, cell in cells.groupby("algorithm", sort=False):
        runs = cell["counted"].item()
        known = np.logical_and.accumulate(runs.policies != "")
        if known.any() or not len(known):
            policies = runs.policies[known]
            hits = Counted(runs.seeds[known], (policies == claim.policy).astype(float), policies, (0, 1))
            side = cell.assign(counted=pd.Series([hits], cell.index, object), n=len(policies))
            yield Comparison(f"share of seeds, {algorithm_label(str(name))}", (side,), bound=0.5)


type _Test = Callable[[Claim, pd.DataFrame], Iterator[Comparison]]
_TESTS: dict[str, tuple[_Test, str]] = {
    "superior": (_rivalries, "every difference in final {score} is above {floor}"),
    "competitive": (_rivalries, "every difference in final {score} is above {floor}"),
    "equivalent": (_both_ways, "the difference in final {score} is within ±{margin:g}"),
    "falling": (_ends, "each algorithm's final {score} is lower at the top of the range than at its bottom"),
    "harder": (
        _messy_against_plain,
        "the final {score} is lower on MessySMAC, for the algorithms trained alike on both",
    ),
    "earns_more": (_rivalries, "every difference in final return is above {floor}"),
    "learns": (_shares, "more than half of each algorithm's seeds end with a policy that {policy}"),
}


def compare(claim: Claim, cells: pd.DataFrame) -> list[Comparison]:
    """The comparisons that one of a claim's `candidates` makes, or will make once each has a round."""
    return [one for one in _TESTS[claim.test][0](claim, cells) if len(one.sides[0])]


def full_count(claim: Claim) -> int:
    """The comparisons that a claim makes on the paper's whole grid."""
    if claim.test == "harder":
        return 1
    places = len(paper.MAPS if claim.at_each == "env" else paper.swept(claim.at_each)) if claim.at_each else 1
    return len(claim.algorithms) * max(len(claim.rivals), 1) * places * (1 + (claim.test == "equivalent"))


def describe_test(claim: Claim) -> str:
    score = "win rate" if claim.at_each == "env" else "win rate, averaged over maps,"
    floor = f"−{claim.margin:g}" if claim.margin else "0"
    return "Holds if " + _TESTS[claim.test][1].format(score=score, floor=floor, **claim.model_dump())
