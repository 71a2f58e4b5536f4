"""The runs that would test a claim as the paper does, and what they cost."""

import itertools
from typing import Any

from ...experiment import costs
from ...experiment.settings import DEC_TIGER, RunSettings, paper_defaults
from .. import paper
from ..experiments import PAPER_SETTING, SMAC
from .claim import Claim


def _experiment(claim: Claim, name: str) -> dict[str, Any]:
    block: dict[str, Any] = {"algorithms": list(dict.fromkeys(claim.algorithms + claim.rivals))}
    if name == DEC_TIGER:
        return block | {"env": DEC_TIGER}
    block |= {"maps": list(paper.MAPS)} | {
        key: [0 if name == SMAC else value] for key, value in PAPER_SETTING.items()
    }
    if claim.along:
        values = sorted(paper.swept(claim.along))
        block[claim.along] = [values[0], values[-1]] if claim.test == "falling" else values
    return block


def claim_config(claim: Claim) -> dict[str, Any]:
    """A config with the runs that the claim names, and no other."""
    experiments = {name: _experiment(claim, name) for name in claim.experiments}
    return {"seeds": claim.paper_seeds or paper.SEEDS, "experiments": experiments}


def hours_per_seed(claim: Claim) -> float:
    """The core-hours of one seed of each of the config's cells, on the simulator."""
    seconds = 0.0
    for block in claim_config(claim)["experiments"].values():
        settings = len(block.get("phi", [0])) * len(block.get("k", [0]))
        for algorithm, env in itertools.product(block["algorithms"], block.get("maps", [DEC_TIGER])):
            run = RunSettings(**{**paper_defaults(env), "algorithm": algorithm, "env": env})
            seconds += settings * costs.seconds(run)
    return seconds / 3600
