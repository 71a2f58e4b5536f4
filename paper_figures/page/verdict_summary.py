"""The page's first screen: the findings in plain words, their limits, and the claims."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from ...analysis import scope
from ...analysis.budget.needs import Need, claim_config, hours_to_settle
from ...analysis.cells import algorithm_label
from ...analysis.claims import CONTRADICTED, NOT_RUN, SUPPORTED, VERDICTS, Claim, paper_claims
from ...analysis.claims.exact import EXACT
from ...analysis.collection import Collection
from ...analysis.experiments import MESSY_SMAC, SMAC, TITLES
from ...analysis.likeness import missed_figures
from ...analysis.scores import Scores
from ...analysis.selection import FINISHED, OWN_ORIGIN
from ...analysis.versions import superseded
from ...envs.catalogue import UNRECORDED
from ...envs.maps import SIMULATOR_VERSION
from ...experiment.settings import DEC_TIGER
from ..report_folder import CLAIM_CONFIGS
from ..tables import number
from . import claim_evidence

type Row = dict[str, Any]
_DECIDED = (SUPPORTED, CONTRADICTED)
_NAMED_SCORES = 3
_PLACES = {
    "": "On Dec-Tiger",
    "sc2": "On StarCraft II",
    "sim": "On the simulator, which is not StarCraft II",
    UNRECORDED: "On an unrecorded backend",
}
_ITEMS = {
    DEC_TIGER: "figure3", SMAC: "table1", MESSY_SMAC: "figure4", "phi": "figure5", "k": "figure6",
    "optimum": "figure3", "table2": "table2",
}  # fmt: skip


def _config_file(claim: Claim) -> str:
    return f"{CLAIM_CONFIGS}/{claim.id}.yaml"


def write_claim_configs(report: Path) -> None:
    (report / CLAIM_CONFIGS).mkdir(exist_ok=True)
    for claim in paper_claims():
        if claim.test not in EXACT:
            config = yaml.safe_dump(claim_config(claim), sort_keys=False, default_flow_style=None, width=110)
            (report / _config_file(claim)).write_text(f"# {claim.statement}\n{config}", encoding="utf-8")


def _hours(value: float) -> str:
    return f"{float(f'{value:.2g}'):,g}"


def _cost(claim: Claim, need: Need) -> Row:
    seeds = claim_config(claim)["seeds"]

    def text(hours: float | None) -> str:
        if hours is None:
            return f"may need more than {seeds} seeds"
        return f"needs about {_hours(hours)} more core-hours" if hours else "needs no more runs"

    return {
        "usual_run": text(need.usual_run),
        "mean": text(need.mean),
        "hours": need.mean,
        "all": _hours(need.mean) if need.mean else f"over {_hours(need.whole)}" if need.budget else "",
        "budget": f"{need.budget:g}" if need.budget else "",
        "config": _config_file(claim),
    }


def _chief_limit(limits: str, in_part: bool) -> str:
    """The few words that stay with a decided verdict in its badge and in the tally."""
    if scope.REDUCED in limits:
        return scope.REDUCED
    words = ["in part"] * in_part + [scope.SIMULATED] * (scope.SIMULATED in limits)
    return ", ".join(words) or (limits and "within limits")


def claim_rows(scores: Scores, outdated: Iterable[int] = ()) -> list[Row]:
    """Decided claims first. `outdated` cells would be trained again, so they save no core-hours."""
    claims, evidence = {claim.id: claim for claim in paper_claims()}, list(claim_evidence.comparisons(scores))
    rows, needs = [], hours_to_settle(scores.seeds, scores.cells[~scores.cells["cell"].isin(outdated)])
    for row in scores.claims.to_dict("records"):
        claim, limits = claims[row["claim"]], row["wording"].removeprefix(row["verdict"]).strip()
        own = [one for one in evidence if (one["claim"], one["backend"]) == (claim.id, row["backend"])]
        extra = {
            "anchor": "-".join(filter(None, ["claim", claim.id, row["backend"]])),
            "limits": limits,
            "chief_limit": _chief_limit(limits, row["in_part"]),
            "on_dec_tiger": claim.experiment == DEC_TIGER,
            "exact": claim.test in EXACT,
            "mean": claim_evidence.mean_text(row) if row["n"] > 0 else "",
            "comparisons": own,
            "items": [
                _ITEMS[name] for name in ([claim.along] if claim.along else filter(None, claim.experiments))
            ]
            or [_ITEMS[claim.test]],
            "cost": None if row["verdict"] in _DECIDED else _cost(claim, needs[claim.id]),
        }
        rows.append({str(name): value for name, value in row.items()} | extra)
    return sorted(rows, key=lambda row: min(VERDICTS.index(row[name]) for name in ("verdict", "usual_run")))


def tally(claims: list[Row]) -> str:
    counts = Counter(
        f"{claim['verdict']} {claim['chief_limit'] * (claim['verdict'] in _DECIDED)}".strip()
        for claim in claims
    )
    return "; ".join(f"{count} {verdict}" for verdict, count in counts.items())


def _settled(trained: list[Row], question: str) -> list[Row]:
    return [
        claim for claim in trained if claim[question] in _DECIDED and claim["chief_limit"] != scope.REDUCED
    ]


def _counts(trained: list[Row], question: str) -> Iterator[str]:
    """Each place has its own sentence, so that the simulator's verdicts never pass for the game's."""
    for backend, place in _PLACES.items():
        if own := [claim for claim in _settled(trained, question) if claim["backend"] == backend]:
            supported = sum(claim[question] == SUPPORTED for claim in own)
            tested_here = len({claim["claim"] for claim in trained if claim["on_dec_tiger"] == (not backend)})
            limited = ", within the limits beside each" if any(claim["limits"] for claim in own) else ""
            if in_part := sum(claim["in_part"] for claim in own):
                limited += f"; {in_part} of these ran only in part"
            yield (
                f"{place}, these runs support {supported or 'none'} and contradict "
                f"{len(own) - supported or 'none'} of {tested_here} training claims{limited}."
            )


def answer(scores: Scores, trained: list[Row]) -> str:
    if sentences := list(_counts(trained, "verdict")):
        return " ".join(sentences)
    if scope.is_reduced(scores.cells):
        return "This is a reduced run. It can neither confirm nor refute the paper's experiments."
    return "These runs settle none of the claims that need training."


def _paper_numbers(numbers: pd.DataFrame) -> Iterator[str]:
    alike = scope.as_in_paper(numbers)
    backends = alike["backend"].where(alike["env"] != DEC_TIGER, "")
    for backend, place in _PLACES.items():
        if len(own := alike[backends == backend]):
            names = [_score_name(cell) for cell in own.to_dict("records") if not cell["compatible"]]
            named = f" ({'; '.join(names)})" if 0 < len(names) <= _NAMED_SCORES else ""
            yield f"{place}, these runs test {len(own)} and rule out {len(names) or 'none'}{named}."


def _score_name(cell: dict[Any, Any]) -> str:
    where = "" if cell["env"] == DEC_TIGER else f" on {TITLES[cell['experiment']]} {cell['env']}"
    values = f"{number(cell['mean'])} here, {number(cell['paper_mean'])} in the paper"
    return f"{algorithm_label(cell['algorithm'])}{where}: {values}"


def _still_open(trained: list[Row]) -> str:
    settled = {claim["claim"] for claim in _settled(trained, "verdict")}
    left = {claim["claim"]: claim for claim in trained if claim["claim"] not in settled}
    if not left:
        return ""
    unrun = sum(claim["verdict"] == NOT_RUN for claim in left.values())
    text = f"{len(left)} of {len(left) + len(settled)} training claims" + (
        f", of which {unrun} did not run." if unrun else "."
    )
    if costs := sorted(filter(None, (claim["cost"]["hours"] for claim in left.values() if claim["cost"]))):
        hours = scope.joined([_hours(costs[0]), _hours(costs[-1])], "to")
        text += f" If further runs go as expected, {len(costs)} can be settled, for {hours} core-hours each."
    if any(claim["cost"] for claim in left.values()):
        text += " Each has its command below."
    return text


def findings(scores: Scores, trained: list[Row]) -> dict[str, str]:
    """What the runs show besides the `answer`."""
    found = {
        "The usual run": " ".join(_counts(trained, "usual_run")),
        "The paper's final scores": " ".join(_paper_numbers(scores.paper_numbers)),
        "Still open": _still_open(trained),
    }
    return {name: text for name, text in found.items() if text}


def limits(collection: Collection, scores: Scores) -> dict[str, str]:
    cells, runs = scores.cells, collection.runs
    battles = cells[cells["env"] != DEC_TIGER]
    short = cells[cells["steps"] < scope.paper_steps(cells)]
    whole = (runs["state"] == FINISHED).all() and not collection.unreadable
    found = {
        "Runs" if whole else "Partial": f"{collection.progress}.",
        "Share of the paper": "{:,} of its {:,} runs, with its settings.".format(
            *scope.share_of_paper(cells)
        ),
    }
    if len(short):
        found["Reduced"] = (
            f"{scope.span(short['steps'])} steps a run; the paper has {scope.span(scope.paper_steps(short))}."
        )
    if (battles["backend"] == "sim").any():
        mixed = "Some battles" if battles["backend"].nunique() > 1 else "Battles"
        found["Simulator"] = f"{mixed} ran on this suite's simulator, not on StarCraft II."
    if earlier := superseded(battles[battles["n"] > 0]):
        found["Earlier simulator"] = (
            f"Some ran on version {scope.joined(earlier, 'or')}; this release plays them by version "
            f"{SIMULATOR_VERSION}'s rules."
        )
    if missed := missed_figures(battles[battles["n"] > 0]):
        found["Likeness"] = missed
    if edits := scope.edits(cells):
        found["Edited"] = f"Some runs were trained with {scope.joined(edits)}."
    if foreign := sorted(set(runs["origin"]) - {OWN_ORIGIN}):
        found["Imported"] = f"Runs from {scope.listed(foreign)}."
    if scope.lacks_game_version(cells):
        found["Game version"] = "Not recorded, so a mean may mix versions; import with --game-version."
    return found
