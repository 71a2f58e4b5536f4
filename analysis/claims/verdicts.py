"""A verdict on each claim, with the evidence behind it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...experiment.settings import DEC_TIGER
from .. import scope
from ..likeness import missed_figures
from . import gaps
from .claim import Claim, candidates, paper_claims
from .comparisons import Comparison, cells_of, compare, describe_test, full_count
from .counting import counted_runs
from .evidence import (
    CONTRADICTED,
    INCONCLUSIVE,
    NOT_RUN,
    SUPPORTED,
    Evidence,
    deciding,
    weigh,
    weigh_usual_run,
)
from .exact import EXACT

type Row = dict[str, Any]

_TEXT = [
    "claim", "section", "statement", "verdict", "usual_run", "wording", "usual_wording", "scope", "reason",
    "note", "backend", "comparison", "usual_comparison", "test", "seeds", "source", "missing", "likeness",
]  # fmt: skip
_MEAN, _USUAL = ["effect", "ci_low", "ci_high"], ["usual_share", "usual_ci_low", "usual_ci_high"]
_KEY = ["claim", "backend", "number", "comparison"]
_CELL = ["experiment", "algorithm", "env", "phi", "k"]
_COLUMNS = {
    "claims": [*_TEXT, *_MEAN, *_USUAL, "n", "pairs", "p_value", "p_adjusted", "paper_seeds", "in_part"],
    "comparisons": [
        *_KEY, "needs", "bound", "verdict", *_MEAN, "usual_run", *_USUAL, "n", "pairs", "seeds", "p_for",
        "p_against",
    ],
    "claim_looks": [*_KEY, "n", *_MEAN, *_USUAL],
    "claim_seeds": [*_KEY, "side", *_CELL, "round", "seed", "score", "paired"],
}  # fmt: skip


class Judgement(NamedTuple):
    claims: pd.DataFrame
    """A row for each claim and backend that tests it."""
    comparisons: pd.DataFrame
    claim_looks: pd.DataFrame
    """Each comparison's intervals as seeds were added."""
    claim_seeds: pd.DataFrame
    """Each run of each comparison. It is `paired` once every cell there has a run in its round."""


def _evidence(comparison: Comparison, among: int) -> tuple[Evidence, Evidence]:
    """On the mean and on the usual run, from the rounds that every cell has completed."""
    count = comparison.rounds
    first, *second = (
        np.column_stack([runs.scores[:count] for runs in side["counted"]]) for side in comparison.sides
    )
    ends = [runs.possible for side in comparison.sides for runs in side["counted"]]
    width = float(np.ptp(ends))
    rounds, possible = (first - second[0], (-width, width)) if second else (first, ends[0])
    claimed = comparison.bound, comparison.above, among
    return weigh(rounds, possible, *claimed), weigh_usual_run(rounds, *claimed)


def _look(mean: Evidence, usual: Evidence, place: int) -> Row:
    values = [column[place] for one in (mean, usual) for column in (one.effect, one.ci_low, one.ci_high)]
    return dict(zip(_MEAN + _USUAL, values, strict=True)) | {"n": mean.looks[place]}


def _seed_counts(comparison: Comparison) -> str:
    return " against ".join(scope.span(side["n"]) for side in comparison.sides)


def score_digits(backend: str) -> int:
    """Battles have a backend, and win rates that differ by little."""
    return 3 if backend else 2


def _described(comparison: Comparison, mean: Evidence, usual: Evidence) -> Row:
    return _look(mean, usual, -1) | {
        "comparison": comparison.label,
        "needs": comparison.needs,
        "bound": comparison.bound + 0.0,
        "verdict": mean.verdict,
        "usual_run": usual.verdict,
        "pairs": mean.looks[-1] * len(comparison.sides[0]),
        "seeds": _seed_counts(comparison),
        "p_for": mean.p_for,
        "p_against": mean.p_against,
    }


def _runs(comparison: Comparison, rounds: int) -> Iterator[Row]:
    for number, side in enumerate(comparison.sides, 1):
        for runs, *values in zip(*(side[name] for name in ["counted", *_CELL]), strict=True):
            cell = dict(zip(_CELL, values, strict=True), side=number)
            for place, (seed, score) in enumerate(zip(runs.seeds, runs.scores, strict=True), 1):
                yield cell | {"round": place, "seed": seed, "score": score, "paired": place <= rounds}


def _reason(row: Row, digits: int) -> str:
    ends = f"{row['ci_low']:z.{digits}f} to {row['ci_high']:z.{digits}f}"
    finding = f"is {row['effect']:z.{digits}f}, and the runs leave room for {ends}".replace("-", "−")
    return f"{row['comparison'][0].upper()}{row['comparison'][1:]} {finding}."


def _without_evidence(comparison: Comparison) -> Row:
    """Stands for a claim whose other comparisons all support it."""
    return dict.fromkeys(_MEAN + _USUAL, np.nan) | {
        "comparison": comparison.label,
        "verdict": INCONCLUSIVE,
        "usual_run": INCONCLUSIVE,
        "n": 0,
        "pairs": 0,
        "seeds": _seed_counts(comparison),
    }


def _trained(claim: Claim, key: Row, planned: list[Comparison], tables: dict[str, list[Row]]) -> Row:
    """The claim's row. Adds those of its evidence to `tables`."""
    among = max(len(planned), full_count(claim))
    comparisons, waiting = ([one for one in planned if bool(one.rounds) == ready] for ready in (True, False))
    means, usuals = zip(*(_evidence(comparison, among) for comparison in comparisons), strict=True)
    rows = list(map(_described, comparisons, means, usuals, strict=True))
    for number, (comparison, mean, usual, row) in enumerate(
        zip(comparisons, means, usuals, rows, strict=True), 1
    ):
        own = key | {"number": number, "comparison": comparison.label}
        tables["comparisons"].append(own | row)
        tables["claim_looks"] += [own | _look(mean, usual, place) for place in range(len(mean.looks))]
        tables["claim_seeds"] += [own | run for run in _runs(comparison, row["n"])]
    row, usual_row = (
        _without_evidence(waiting[0])
        if waiting and all(part.verdict == SUPPORTED for part in parts)
        else rows[deciding(parts)]
        for parts in (means, usuals)
    )
    cells = cells_of(comparisons)
    unmade = [f"with {len(comparisons)} of {len(planned)} planned comparisons"] * bool(waiting)
    limits, source = ", ".join(gaps.limits(claim, cells) + unmade), scope.sources(cells)
    p_for = 1 if waiting else max(mean.p_for for mean in means)
    p_against = min(mean.p_against for mean in means)
    found = _reason(row, score_digits(key["backend"])) if row["n"] else "The comparisons so far support it."
    missing = gaps.not_compared(claim, cells)
    return row | {name: usual_row[name] for name in ["usual_run", *_USUAL]} | {
        "usual_comparison": usual_row["comparison"],
        # The limits are part of the verdict, so that it cannot be quoted without them.
        "wording": f"{row['verdict']} {limits}".strip(),
        "usual_wording": f"{usual_row['usual_run']} {limits}".strip(),
        "scope": limits or f"the paper's settings, on {source}",
        "reason": f"{found} {gaps.first_runs(waiting)}" if waiting else found,
        "source": source,
        "missing": missing,
        "in_part": bool(missing) or len(comparisons) < among or gaps.is_ragged(cells),
        "likeness": missed_figures(cells),
        "p_value": min(2 * p_for, 2 * p_against, 1),
        "p_adjusted": min(2 * p_for, 2 * among * p_against, 1),
    }  # fmt: skip


def _one_answer(verdict: str) -> Row:
    return dict.fromkeys(["verdict", "usual_run", "wording", "usual_wording"], verdict)


def _judge(claim: Claim, named: pd.DataFrame, tables: dict[str, list[Row]]) -> Iterator[Row]:
    """A row for each backend that tests the claim."""
    if claim.test in EXACT:
        found = EXACT[claim.test]()
        yield (
            found
            | _one_answer(SUPPORTED if found["holds"] else CONTRADICTED)
            | {"scope": "exact, with no training"}
        )
        return
    row = {"test": describe_test(claim), "paper_seeds": claim.paper_seeds or np.nan}
    compared, waiting = {}, list[Comparison]()
    for backend, cells in named.groupby("backend"):
        for comparisons in (compare(claim, chosen) for chosen in candidates(claim, cells)):
            if any(one.rounds for one in comparisons):
                compared[backend] = comparisons
                break
            waiting = waiting or comparisons
    if not compared:
        yield row | _one_answer(NOT_RUN) | {"reason": gaps.needs(claim, named, waiting)}
    for backend, comparisons in compared.items():
        key = {"claim": claim.id, "backend": "" if claim.experiment == DEC_TIGER else backend}
        yield row | key | _trained(claim, key, comparisons, tables)


def judge_claims(
    seeds: pd.DataFrame, cells: pd.DataFrame, claims: Sequence[Claim] | None = None
) -> Judgement:
    """On the paper's claims, unless others are given. Each sees only the cells that it names."""
    counted = list(counted_runs(seeds, cells).values())
    cells = cells.assign(
        counted=pd.Series(counted, cells.index, object), n=[len(runs.scores) for runs in counted]
    )
    tables: dict[str, list[Row]] = defaultdict(list)
    blank = dict.fromkeys(_TEXT, "") | {"in_part": False}
    for claim in paper_claims() if claims is None else claims:
        head = {"claim": claim.id, "section": claim.section, "statement": claim.statement, "note": claim.note}
        tables["claims"] += [blank | head | row for row in _judge(claim, claim.named(cells), tables)]
    return Judgement(
        **{name: pd.DataFrame(tables[name], columns=columns) for name, columns in _COLUMNS.items()}
    )
