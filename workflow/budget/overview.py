"""Each claim's verdicts or prospects, as `aerial plan --budget` and `aerial run --budget` print them."""

import os
from typing import Any

from ...analysis.budget.forecast import forecast
from ...analysis.budget.outlook import QUESTIONS
from ...analysis.budget.planner import Position
from ...analysis.claims import INCONCLUSIVE
from ..console import table
from ..status import Status
from .standing import Standing, hours_text

_TRIALS = 20
type Entries = dict[str, dict[str, dict[str, Any]]]
"""By claim and question."""


def entries(standing: Standing, position: Position, pace: float) -> Entries:
    routes = {route.goal: route for route in position.routes()}
    found: Entries = {}
    for goal in standing.planner.goals:
        route = routes.get(goal)
        found.setdefault(standing.label(goal), {})[goal[1]] = {
            "verdict": position.verdict(goal),
            "within_reach": bool(route),
            "core_hours_alone": round(route.seconds * pace / 3600, 6) if route and route.likely else None,
        }
    return found


def _cell(entry: dict[str, Any]) -> str:
    if entry["verdict"] != INCONCLUSIVE:
        return entry["verdict"]
    if not entry["within_reach"]:
        return "too few seeds"
    hours = entry["core_hours_alone"]
    need = "may need more seeds" if hours is None else f"needs {hours_text(hours * 3600)} h"
    return need + (f" {entry['chance']:>5.0%}" if "chance" in entry else "")


def claims_table(claims: Entries) -> str:
    rows = [[name, *(_cell(own[question]) for question in QUESTIONS)] for name, own in claims.items()]
    return table([["Claim", "The usual run", "The mean"], *rows])


def prospects(standing: Standing) -> dict[str, Any]:
    position, left = standing.position(), standing.seconds_left()
    pace = standing.pace(Status(standing.plan, standing.out))
    claims = entries(standing, position, pace)
    likely = forecast(standing.planner, position.outcomes, left / pace, os.process_cpu_count() or 1, _TRIALS)
    for goal, chance in likely.chances.items():
        claims[standing.label(goal)][goal[1]]["chance"] = chance
    return {
        "name": standing.plan.name,
        "budget_core_hours": standing.budget.hours,
        "spent_core_hours": round(standing.ledger.read().spent_seconds / 3600, 6),
        "likely_core_hours": round(likely.seconds * pace / 3600, 6),
        "runs_ended": int((~position.unended).sum()),
        "claims": claims,
    }


def describe(standing: Standing, found: dict[str, Any]) -> str:
    claims = found["claims"]
    usual, mean = (sum(own[question]["chance"] for own in claims.values()) for question in QUESTIONS)
    lines = [
        f"Config {found['name']}: {standing.spent_text()}, and {found['runs_ended']:,} runs exist.\n",
        claims_table(claims),
        f"\nExpect about {usual:.0f} of {len(claims)} settled for the usual run and {mean:.0f} on the mean, "
        f"for {hours_text(found['likely_core_hours'] * 3600)} further core-hours of this machine.",
        "Hours are for a claim alone; claims share runs. A percentage is the share of "
        f"{_TRIALS} rehearsals that settled it, either way.",
        "Rehearsals assume that runs go as the paper reports, or as yours have so far. They may not.",
    ]
    if any(run.backend == "sc2" for run in standing.plan.runs):
        lines.append("Until a run has begun, times leave out StarCraft II itself. The budget counts it.")
    return "\n".join(lines)
