"""The paper's claims, and a verdict on each from the runs that it names."""

from .claim import Claim, paper_claims
from .evidence import CONTRADICTED, INCONCLUSIVE, NOT_RUN, SUPPORTED, VERDICTS
from .exact import check_table2
from .numbers import check_paper_numbers
from .verdicts import judge_claims

__all__ = [
    "CONTRADICTED",
    "INCONCLUSIVE",
    "NOT_RUN",
    "SUPPORTED",
    "VERDICTS",
    "Claim",
    "check_paper_numbers",
    "check_table2",
    "judge_claims",
    "paper_claims",
]
