"""A verdict on each of the paper's claims."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from aerial.analysis import paper, scope
from aerial.analysis.claim_tests import TESTS, Claim, Comparison, describe_test
from aerial.analysis.contrasts import ALPHA, combine, holm
from aerial.analysis.experiments import HELD, MESSY_SMAC, PAPER_SETTING, SYMBOLS
from aerial.analysis.intervals import ENOUGH_SEEDS
from aerial.envs import dec_tiger
from aerial.envs.dec_tiger_solver import solve
from aerial.experiment.settings import DEC_TIGER

SUPPORTED, CONTRADICTED, INCONCLUSIVE, NOT_RUN = VERDICTS = (
    "supported",
    "contradicted",
    "inconclusive",
    "not run",
)

_TEXT = [
    "claim", "section", "statement", "verdict", "wording", "scope", "reason", "note", "backend", "comparison",
    "test",
]  # fmt: skip
_NUMBERS = ["effect", "ci_low", "ci_high", "n", "p_value", "p_adjusted"]
_COMPARISON_COLUMNS = [
    "claim",
    "backend",
    "comparison",
    "effect",
    "ci_low",
    "ci_high",
    "n",
    "p_for",
    "p_against",
]


def _optimum() -> dict[str, Any]:
    value, classic = solve().value, solve(classic=True).value
    return {
        "holds": round(value, 1) == paper.DEC_TIGER_OPTIMUM,
        "effect": value - paper.DEC_TIGER_OPTIMUM,
        "comparison": f"optimum {value:.2f} − the paper's (classic: {classic:.2f})",
        "reason": f"The optimum is {value:.2f} when opening a door ends the episode, as in the paper's "
        f"experiments, and {classic:.2f} in the classic problem, where play goes on.",
        "test": "The exact solver's value, rounded to one decimal, equals the paper's",
    }


def check_table2() -> dict[str, Any]:
    q_mdp, q_star = dec_tiger.last_step_values()
    printed = paper.paper_values("table2")
    first, second = (
        printed.pop(name).map(dec_tiger.ACTION_NAMES.index).to_numpy() for name in ("action_1", "action_2")
    )
    gap = abs(np.stack([*q_mdp, q_star])[:, first, second].T - printed.to_numpy()).max()
    return {
        "holds": gap < 1e-9,
        "effect": round(gap, 9),
        "comparison": f"largest difference in {printed.size} values",
        "test": "Every value computed from the model equals the printed one",
    }


_EXACT = {"optimum": _optimum, "table2": check_table2}


def _shortfalls(claim: Claim, cells: pd.DataFrame) -> list[str]:
    found = scope.shortfalls(cells)
    wanted = {*claim.algorithms, *claim.rivals}
    if (present := cells["algorithm"].nunique()) < len(wanted):
        found.append(f"with {present} of {len(wanted)} algorithms")
    pairs, possible = len(cells.drop_duplicates(["algorithm", "env"])), present * cells["env"].nunique()
    if pairs < possible:
        found.append(f"with {pairs} of {possible} pairs of algorithm and map")
    if claim.along or claim.experiment == MESSY_SMAC:
        own = cells[cells["experiment"] == claim.experiment]
        expected = {name: {value} for name, value in PAPER_SETTING.items()}
        if claim.along:
            expected[claim.along] = paper.swept(claim.along)
        found += [
            f"at {SYMBOLS[name]} = {scope.listed(f'{value:g}' for value in sorted(own[name]))}"
            for name in HELD
            if set(own[name]) != expected[name]
        ]
    distinct = cells.drop_duplicates(["experiment", "cell"])
    if lacking := int((distinct["planned"] - distinct["n"]).sum()):
        found.append(f"with {lacking:,} run{'s' * (lacking > 1)} unfinished")
    return found


def _weigh(claim: Claim, comparisons: list[Comparison]) -> dict[str, Any]:
    """The comparison shown is the weakest: the one that the verdict turns on."""
    cells = pd.concat([comparison.cells for comparison in comparisons])
    testable = cells["n"].min() >= ENOUGH_SEEDS
    holds, p_value = combine([comparison.evidence for comparison in comparisons])
    sign = -1 if claim.test in ("falling", "harder") else 1
    weakest = min(
        comparisons, key=lambda one: (one.evidence.p_against, -one.evidence.p_for, sign * one.evidence.effect)
    )
    return asdict(weakest.evidence) | {
        "comparison": weakest.label,
        "n": cells["n"].min(),
        "holds": holds,
        "p_value": p_value if testable else np.nan,
        "limits": ", ".join(_shortfalls(claim, cells)),
        "scope": f"the paper's settings, on {scope.sources(cells)}",
        "reason": "" if testable else f"Too few seeds: a verdict needs {ENOUGH_SEEDS} in every cell.",
    }


def _decide(row: dict[str, Any]) -> dict[str, Any]:
    if "holds" not in row:
        return row | {"verdict": NOT_RUN, "wording": NOT_RUN}
    exact = "p_value" not in row
    if exact or row["p_adjusted"] <= ALPHA:
        verdict = SUPPORTED if row["holds"] else CONTRADICTED
    else:
        verdict = INCONCLUSIVE
        row["reason"] = row["reason"] or "The seeds leave room for either answer."
    # The limits are part of the verdict, so that it cannot be quoted without them.
    limits = row.get("limits", "")
    return row | {
        "verdict": verdict,
        "wording": f"{verdict} {limits}".strip(),
        "scope": limits or row["scope"],
    }


def judge_claims(seeds: pd.DataFrame, cells: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each claim and backend that tests it; and a row for each comparison behind those."""
    usable = cells[cells["main"] & (cells["n"] > 0)]
    rows, details = [], []
    for claim in map(Claim.model_validate, paper.paper_notes("claims")):
        row = {"claim": claim.id, "section": claim.section, "statement": claim.statement, "note": claim.note}
        if claim.test in _EXACT:
            rows.append(row | _EXACT[claim.test]() | {"scope": "exact, with no training"})
            continue
        row["test"] = describe_test(claim)
        tested = []
        for backend, own in usable.groupby("backend"):
            if comparisons := list(TESTS[claim.test][0](claim, own, seeds)):
                key = {"claim": claim.id, "backend": "" if claim.experiment == DEC_TIGER else backend}
                tested.append(row | key | _weigh(claim, comparisons))
                details += [
                    key | {"comparison": one.label, "n": one.cells["n"].min(), **asdict(one.evidence)}
                    for one in comparisons
                ]
        rows += tested or [row | {"reason": "No finished runs with one budget and source compare these."}]
    family = [row for row in rows if not np.isnan(row.get("p_value", np.nan))]
    for row, adjusted in zip(family, holm(np.array([row["p_value"] for row in family])), strict=True):
        row["p_adjusted"] = adjusted
    blank = dict.fromkeys(_TEXT, "") | {"p_adjusted": np.nan}
    claims = pd.DataFrame([_decide(blank | row) for row in rows], columns=_TEXT + _NUMBERS)
    return claims, pd.DataFrame(details, columns=_COMPARISON_COLUMNS)
