"""Snakemake's own command line, with the suite's plugins. `aerial run` starts it as a child process."""

import io
import signal
import sys
from contextlib import redirect_stderr

from snakemake import cli
from snakemake.exceptions import print_exception
from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

from ..console import errors_as_one_line
from . import events, limits
from .slurm_executor import SlurmExecutor

_USAGE_ERROR = 2


def _interrupt_once(_number: int, _frame: object) -> None:
    """Ctrl-C comes from the terminal and again from `aerial run`, and a second would cut the stop short."""
    signal.signal(signal.SIGINT, lambda *_: None)
    raise KeyboardInterrupt


def main() -> bool:
    signal.signal(signal.SIGINT, _interrupt_once)
    LoggerPluginRegistry().register_plugin("snakemake_logger_plugin_aerial", events)
    ExecutorPluginRegistry().get_plugin("slurm").executor = SlurmExecutor
    try:
        with redirect_stderr(
            io.StringIO()
        ) as said:  # It names the profile, and a mistake after a long usage.
            parser, arguments = cli.parse_args(sys.argv[1:])
    except SystemExit:
        print(*said.getvalue().splitlines()[-1:], file=sys.stderr)
        raise
    arguments.logger = [*arguments.logger, "aerial"]
    with errors_as_one_line(status=_USAGE_ERROR):
        limits.add_machine_limits(arguments)
    return cli.args_to_api(arguments, parser)


if __name__ == "__main__":
    try:
        sys.exit(0 if main() else 1)
    except KeyboardInterrupt:
        sys.exit(1)
    except Exception as error:
        print_exception(error)
        sys.exit(1)
