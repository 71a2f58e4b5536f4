"""What the planner settles of the paper's claims, on seeds drawn from the paper's means and spreads.

`python -m benchmarks.budget` prints the tables of docs/budget.md. Costs are those measured for release 0.2.2,
so the figures change only when the planner does.
"""

import argparse
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from aerial.analysis.budget.design import Design, design_of
from aerial.analysis.budget.forecast import Moment, rehearse
from aerial.analysis.budget.outcomes import none_ended
from aerial.analysis.budget.outlook import QUESTIONS
from aerial.analysis.budget.planner import Planner, Position
from aerial.analysis.claims import INCONCLUSIVE, paper_claims
from aerial.experiment.costs import START_SECONDS
from aerial.experiment.plan import load_plan

BATTLE_CLAIMS = (
    "attention_helps", "messy_beats_baselines", "messy_harder", "smac_competitive", "falls_with_k",
    "falls_with_phi", "on_top_over_phi", "on_top_over_k", "raw_history_worst",
)  # fmt: skip
BUDGETS = (250, 600, 900)


def with_old_costs(design: Design) -> Design:
    runs = design.runs.merge(pd.read_csv(Path(__file__).with_name("costs_0.2.2.csv")), how="left")
    seconds = START_SECONDS + runs["steps"] * runs["seconds_per_million_steps"] / 1e6
    return replace(design, runs=runs.assign(seconds=seconds))


def endings(planner: Planner, hours: float, at_once: int, trials: int) -> Iterator[Moment]:
    for trial in range(1, trials + 1):
        truth = planner.model.draw(planner.design.runs["cell"].to_numpy(), np.random.default_rng(trial))
        *_, end = rehearse(Position(planner, none_ended(planner.design)), truth, hours * 3600, at_once)
        yield end


def settled_counts(end: Moment) -> list[int]:
    settled = [
        question
        for (planned, question), verdict in end.verdicts.items()
        if planned.claim.id in BATTLE_CLAIMS and verdict != INCONCLUSIVE
    ]
    return [settled.count(question) for question in QUESTIONS]


def alone(design: Design, trials: int) -> Iterator[str]:
    """For each question on the design's one claim: the median hours, and how often it is settled at all."""
    planner = Planner(design)
    for goal in list(planner.goals):
        planner.goals = [goal]
        ends = list(endings(planner, math.inf, 1, trials))
        share = np.mean([end.verdicts[goal] != INCONCLUSIVE for end in ends])
        yield f"{np.median([end.seconds for end in ends]) / 3600:.0f} | {share:.0%} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=41)
    parser.add_argument("--cores", type=int, default=8, help="runs at a time")
    options = parser.parse_args()
    plan, every = load_plan("paper"), paper_claims()
    nine = [claim for claim in every if claim.id in BATTLE_CLAIMS]
    print("Of the nine battle claims: the median trial (and the 10th to 90th percentile)\n")
    print("| Spent on | Core-hours | Settled for the usual run | Settled on the mean |\n|---|---:|---|---|")
    for name, claims in (("The nine", nine), ("All of `paper`", every)):
        planner = Planner(with_old_costs(design_of(plan, claims)))
        for hours in BUDGETS:
            counts = list(map(settled_counts, endings(planner, hours, options.cores, options.trials)))
            ranks = np.quantile(counts, [0.5, 0.1, 0.9], axis=0, method="lower").T
            print(f"| {name} | {hours} |", *("{} ({} to {}) |".format(*own) for own in ranks), flush=True)
    print("\n| Alone | Usual run: core-hours | Settled | Mean: core-hours | Settled |\n|---|" + "---:|" * 4)
    for claim in nine:
        design = with_old_costs(design_of(plan, [claim]))
        print(f"| `{claim.id}` |", *alone(design, options.trials), flush=True)


if __name__ == "__main__":
    main()
