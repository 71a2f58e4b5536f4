"""Commands for other tools' files."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from .options import RunsDir


def import_runs(
    sacred_dir: Annotated[Path, Argument(metavar="SACRED_DIR", help="Any folder with Sacred runs below it.")],
    out: Annotated[Path, Option(metavar="RUNS_DIR", help="Where the run folders go.")],
    game_version: Annotated[
        str | None,
        Option(metavar="V", help="StarCraft II's version, as 4.10, for logs that do not record it."),
    ] = None,
    backend: Annotated[
        str | None,
        Option(metavar="sim|sc2", help="The simulator or the game, for logs that do not say which ran."),
    ] = None,
    ignore_key: Annotated[
        list[str] | None,
        Option(metavar="KEY", help="A key of the configs that does not affect results. May be repeated."),
    ] = None,
) -> None:
    """Turn PyMARL's Sacred logs into run folders.

    It reads PyMARL, PyMARL2, EPyMARL and the paper's own code, and says what it took and what it skipped.
    """
    from ...analysis.exchange.sacred import import_sacred, open_questions

    outcomes = import_sacred(sacred_dir, out, game_version, backend, ignore_key or ())
    print(*outcomes, *open_questions(outcomes, out), sep="\n")
    raise typer.Exit(0 if any(outcome.folder for outcome in outcomes) else 1)


def export(runs_dir: RunsDir, out: Annotated[Path, Option(metavar="FILE", help="The JSON file.")]) -> None:
    """Write finished runs as JSON for marl-eval."""
    from ...analysis.exchange.marl_eval import export_marl_eval

    print(*export_marl_eval(runs_dir, out), sep="\n")
