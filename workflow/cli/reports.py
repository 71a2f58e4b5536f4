"""Commands that write reports."""

import atexit
import gc
from pathlib import Path
from typing import Annotated

from typer import Option

from aerial.workflow.cli.options import RunsDir


def report(
    runs_dir: RunsDir,
    out: Annotated[
        Path, Option(metavar="DIR", help="The folder for index.html, the tables and the figures.")
    ],
    config: Annotated[
        str | None,
        Option(
            "--config",
            metavar="CONFIG",
            help="Selects the runs and tells which are missing.  "
            "[default: RUNS_DIR/config.yaml; without one, all runs count]",
        ),
    ] = None,
    partial: Annotated[
        bool, Option("--partial", help="Report the finished runs even if others are not.")
    ] = False,
) -> None:
    """Write the tables, figures and report from run folders. Never trains."""
    # Nearly all that this makes lives to the end, so collecting often, or at exit, would only cost time.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    from aerial.paper_figures.report import write_report

    print(write_report(runs_dir, out, config, partial).progress)
    print(f"Report: {out / 'index.html'}")


def step(
    name: str,
    config: Annotated[Path, Option()],
    tables: Annotated[Path, Option()],
    out: Annotated[Path, Option()],
) -> None:
    """One of the workflow's jobs after training."""
    from aerial.experiment.plan import RUNS_FOLDER
    from aerial.paper_figures import steps

    if name == "collect":
        steps.collect(RUNS_FOLDER, config, tables)
    elif name == "scores":
        steps.score(tables)
    elif name == "page":
        steps.write_page(tables, out)
    elif name == "fidelity":
        from aerial.paper_figures.fidelity import write_fidelity

        write_fidelity(out)
    else:
        steps.write_item(name, tables, out)
