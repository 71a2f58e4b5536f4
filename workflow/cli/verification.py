"""The command that checks stored runs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ...envs.errors import UserError


def _step_count(typed: str) -> int | None:
    from ...experiment.settings import parse_value

    if typed.lower() == "all":
        return None
    try:
        return 0 if typed == "0" else int(parse_value("steps", typed))
    except UserError:
        raise UserError(f"--steps takes `all` or a whole number, such as 50000, not {typed!r}") from None


def verify(
    runs: Annotated[Path, Argument(metavar="RUNS_DIR", help="A run's folder, or any folder above runs.")],
    steps: Annotated[
        str, Option(metavar="N|all", help="Steps to train again, rounded up to the next evaluation.")
    ] = "10000",
    sample: Annotated[
        int | None, Option(min=1, metavar="N", help="Check only so many runs, chosen at random.")
    ] = None,
) -> None:
    """Check that this code computes the numbers that runs hold.

    Replays each final evaluation from the saved policy, and trains the first steps again. The runs are not
    changed. The exit status is 1 if a number differs.
    """
    count = _step_count(steps)
    from ..verifying import verify_runs

    if not verify_runs(runs, count, sample):
        raise Exit(1)
