"""The `aerial` command. Each command imports what it needs when it runs, so that all start fast."""

import os
import sys
from typing import Annotated

import typer
from typer import Option

# Before the imports below load NumPy. Runs go side by side, one to a core, whatever the shell has set.
os.environ.update({f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS", "NUMBA")})

from aerial.workflow.cli import exchange, policies, reports, sweeps, training, verification
from aerial.workflow.cli.repeats import Commands

app = typer.Typer(
    cls=Commands,
    help="Reproduce the AERIAL paper (Phan et al., 2023): train its agents, then write its tables, its "
    "figures and a verdict on each claim. Start with `aerial run quick`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

app.command()(sweeps.run)
app.command()(sweeps.plan)
app.command()(sweeps.status)
app.command()(training.train)
app.command()(policies.evaluate)
app.command()(verification.verify)
app.command()(reports.report)
app.command("import")(exchange.import_runs)
app.command()(exchange.export)
app.command()(policies.solve)
app.command()(training.settings)
app.command(hidden=True)(reports.step)


def _print_version(asked: bool) -> None:
    if asked:
        from aerial.experiment.run_folder import code_version

        print(f"aerial-suite {code_version()}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    from aerial.workflow.console import errors_as_one_line

    # Split here: the parser would take `aerial run -- -n` as the config `-n`.
    arguments = sys.argv[1:]
    split = arguments.index("--") if arguments[:1] == ["run"] and "--" in arguments else len(arguments)
    with errors_as_one_line():
        app(arguments[:split], prog_name="aerial", obj=arguments[split + 1 :])
