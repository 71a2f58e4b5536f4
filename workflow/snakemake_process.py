"""Snakemake as a child process, with its output cut down to what users need."""

import re
import signal
import subprocess
import sys
from contextlib import suppress

import psutil

from aerial.workflow.console import progress_bar

_PROGRESS_LINE = re.compile(r"(\d+) of (\d+) steps \(.*\) done")
_ROUTINE_LINE = re.compile(
    r"Using (workflow specific profile|shell)|Assuming unrestricted|Rules claiming|Provided resources"
    r"|Conda environments: ignored|Select jobs|Execute \d+ jobs|Finished jobid|Touching output|\[.*\d{4}\]$|$"
)
_NO_RULE_LINE = re.compile(r"MissingRuleException|No rule to produce (.+?)(?: \(if you use|$)")
_WORK_LINE = re.compile(r"Execute \d+ jobs|Nothing to be done")


class SnakemakeProcess:
    """Runs Snakemake with a progress bar, and lets it and its jobs finish stopping before we return."""

    def __init__(self, command: list[str]) -> None:
        self.command = command
        self.interrupted = False
        self.unknown_target: str | None = None
        self.made_targets = False
        """False if it was only asked what it would do."""

    def _stop(self, number: int, _frame: object) -> None:
        self.interrupted = True
        # Ctrl-C has already reached every job. SIGTERM reached only us, and must stop them likewise.
        for child in psutil.Process().children(recursive=True) if number == signal.SIGTERM else []:
            with suppress(psutil.NoSuchProcess):
                child.send_signal(signal.SIGINT)

    def run(self, label: str) -> int:
        usual = {number: signal.signal(number, self._stop) for number in (signal.SIGINT, signal.SIGTERM)}
        with (
            progress_bar(label, "jobs") as show,
            subprocess.Popen(self.command, stderr=subprocess.PIPE, text=True, errors="replace") as process,
        ):
            for line in process.stderr or ():
                self.made_targets |= bool(_WORK_LINE.match(line))
                if match := _PROGRESS_LINE.match(line):
                    show(int(match[1]), int(match[2]))
                elif match := _NO_RULE_LINE.match(line):
                    self.unknown_target = match[1]
                # Snakemake takes a job that stops at its checkpoint for a failed one.
                elif not (self.interrupted or _ROUTINE_LINE.match(line)):
                    print(line, end="", file=sys.stderr)
        for number, handler in usual.items():
            signal.signal(number, handler)
        return process.returncode
