"""The page's first screen: the answer in a sentence, its limits, and the claims."""

from collections import Counter
from typing import Any

import pandas as pd

from aerial.analysis import scope
from aerial.analysis.claims import CONTRADICTED, NOT_RUN, SUPPORTED, VERDICTS
from aerial.analysis.collection import Collection
from aerial.analysis.intervals import ENOUGH_SEEDS
from aerial.analysis.paper import paper_notes
from aerial.analysis.scores import Scores
from aerial.analysis.selection import FINISHED, OWN_ORIGIN
from aerial.experiment.settings import DEC_TIGER
from aerial.paper_figures.tables import Table, number

_DECIDED = (SUPPORTED, CONTRADICTED)
_PLACES = {"": "On Dec-Tiger", "sc2": "On StarCraft II", "sim": "On the simulator, which is not StarCraft II"}


def _effect(row: Any) -> dict[str, str]:
    digits = 3 if row["backend"] else 2  # Battles have a backend, and win rates that differ by little.
    ends = f"{number(row['ci_low'], digits)} to {number(row['ci_high'], digits)}"
    return {
        "effect": "" if pd.isna(row["effect"]) else number(row["effect"], digits),
        "interval": "" if pd.isna(row["ci_low"]) else ends,
        "n": "" if pd.isna(row["n"]) else f"{row['n']:.0f}",
    }


def _p_text(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


def _chief_limit(verdict: str, limits: str) -> str:
    """The few words that stay with a decided verdict in its badge and in the tally."""
    if verdict not in _DECIDED or not limits:
        return ""
    return next((limit for limit in (scope.REDUCED, scope.SIMULATED) if limit in limits), "within limits")


def claim_rows(scores: Scores) -> list[dict[str, Any]]:
    """Decided claims first."""
    rows = []
    on_dec_tiger = {claim["id"] for claim in paper_notes("claims") if claim.get("experiment") == DEC_TIGER}
    for claim in sorted(scores.claims.to_dict("records"), key=lambda claim: VERDICTS.index(claim["verdict"])):
        own = scores.comparisons
        own = own[(own["claim"] == claim["claim"]) & (own["backend"] == claim["backend"])]
        details = [[one["comparison"], *_effect(one).values()] for one in own.to_dict("records")]
        limits = claim["wording"].removeprefix(claim["verdict"]).strip()
        rows.append(
            {str(name): value for name, value in claim.items()}
            | _effect(claim)
            | {
                "limits": limits,
                "chief_limit": _chief_limit(claim["verdict"], limits),
                "on_dec_tiger": claim["claim"] in on_dec_tiger,
                "exact": claim["verdict"] != NOT_RUN and own.empty,
                "p": "" if pd.isna(claim["p_adjusted"]) else _p_text(claim["p_adjusted"]),
                "comparisons": Table(["Comparison", "Effect", "95% interval", "Seeds"], details),
            }
        )
    return rows


def tally(claims: list[dict[str, Any]]) -> str:
    counts = Counter(f"{claim['verdict']} {claim['chief_limit']}".strip() for claim in claims)
    return ", ".join(f"{count} {verdict}" for verdict, count in counts.items())


def answer(scores: Scores, trained: list[dict[str, Any]]) -> str:
    """Each place has its own sentence, so that the simulator's verdicts never pass for the game's."""
    decided = [claim for claim in trained if claim["verdict"] in _DECIDED]
    full_length = [claim for claim in decided if claim["chief_limit"] != scope.REDUCED]
    if not full_length:
        if scope.is_reduced(scores.cells):
            return "This is a reduced run. It can neither confirm nor refute the paper's experiments."
        return "These runs settle none of the claims that need training."
    sentences = []
    for backend, place in _PLACES.items():
        if own := [claim for claim in full_length if claim["backend"] == backend]:
            supported = sum(claim["verdict"] == SUPPORTED for claim in own)
            tested_here = len({claim["claim"] for claim in trained if claim["on_dec_tiger"] == (not backend)})
            limited = ", within the limits beside each" if any(claim["limits"] for claim in own) else ""
            sentences.append(
                f"{place}, these runs support {supported or 'none'} and contradict "
                f"{len(own) - supported or 'none'} of {tested_here} training claims{limited}."
            )
    settled = {claim["claim"] for claim in full_length} == {claim["claim"] for claim in trained}
    return " ".join(sentences) + ("" if settled else " The rest stay open.")


def limits(collection: Collection, scores: Scores) -> dict[str, str]:
    cells, runs = scores.cells, collection.runs
    battles = cells[cells["env"] != DEC_TIGER]
    short = cells[cells["steps"] < scope.paper_steps(cells)]
    done = cells[cells["n"] > 0]
    found = {
        "Runs"
        if (runs["state"] == FINISHED).all() and not collection.unreadable
        else "Partial": f"{collection.progress}."
    }
    if len(short):
        found["Reduced"] = (
            f"{scope.span(short['steps'])} steps a run; the paper has {scope.span(scope.paper_steps(short))}."
        )
    if len(done) and done["n"].min() < ENOUGH_SEEDS:
        found["Few seeds"] = (
            f"{scope.span(done['n'])} for each algorithm and setting; under {ENOUGH_SEEDS} settle no claim."
        )
    if (battles["backend"] == "sim").any():
        mixed = "Some battles" if battles["backend"].nunique() > 1 else "Battles"
        found["Simulator"] = f"{mixed} ran on this suite's simulator, not on StarCraft II."
    if foreign := sorted(set(runs["origin"]) - {OWN_ORIGIN}):
        found["Imported"] = f"Runs from {scope.listed(foreign)}."
    if scope.lacks_game_version(cells):
        found["Game version"] = "Not recorded, so a mean may mix versions; import with --game-version."
    return found
