"""False verdicts under the planner's choices. `python -m tests.analysis.budget.calibration` prints them."""

import itertools

import numpy as np

from aerial.analysis.budget.design import design_of
from aerial.analysis.budget.outcomes import none_ended
from aerial.analysis.budget.outlook import QUESTIONS
from aerial.analysis.budget.planner import Planner, Position
from aerial.analysis.claims import CONTRADICTED, SUPPORTED, Claim
from aerial.experiment.plan import Plan
from aerial.experiment.settings import complete
from tests.analysis.calibration import failing, split, steady

ALGORITHMS = ("aerial", "qplex", "qmix")
SEEDS = {
    "steady": (steady, 0.7),
    "failing": (failing, 0.7),
    "saturated": (steady, 0.998),
    "two-humped": (split, 0.5),
}


def three_rivals():
    """Each claims to beat each later one on three maps, so every run serves two claims."""
    runs = [
        complete({"algorithm": algorithm, "env": env, "phi": 0.15, "k": 10, "seed": seed})
        for algorithm, env, seed in itertools.product(ALGORITHMS, ["3s5z", "5m_vs_6m", "3s_vs_5z"], range(20))
    ]
    shared = {"section": "", "statement": "", "test": "superior", "experiment": "messy_smac"}
    claims = [
        Claim(id=f"{first} over {second}", algorithms=[first], rivals=[second], **shared)
        for first, second in itertools.combinations(ALGORITHMS, 2)
    ]
    return Planner(design_of(Plan("rivals", {"messy_smac": runs}), claims))


def ever_found(planner, scores):
    """(goal, verdict) at any look. In each batch the better half of the runs ends first, and gets a look."""
    position, truth, found = Position(planner, none_ended(planner.design)), none_ended(planner.design), set()
    truth["score"] = scores
    while len(runs := position.next_runs(np.inf)):
        for ended in np.array_split(runs[np.argsort(-scores[runs])], 2):
            position.record(ended, truth[ended])
            found |= {(goal, position.verdict(goal)) for goal in planner.goals}
    return found


def false_verdicts(kind, trials):
    """[question, for or against]: the share of claims that is ever settled, where all sides are alike."""
    (draw, mean), planner, rng = SEEDS[kind], three_rivals(), np.random.default_rng(0)
    found = [
        (goal[1], verdict)
        for _ in range(trials)
        for goal, verdict in ever_found(planner, draw(rng, mean, len(planner.seconds)))
    ]
    counts = [[found.count((question, way)) for way in (SUPPORTED, CONTRADICTED)] for question in QUESTIONS]
    return np.array(counts) / (trials * len(planner.design.claims))


if __name__ == "__main__":
    print("| Seeds | Usual run: for | Against | Mean: for | Against |")
    for kind in SEEDS:
        print(
            f"| {kind.capitalize()} |",
            *(f"{share:.1%} |" for share in false_verdicts(kind, 500).flat),
            flush=True,
        )
