"""Snakemake as a child process: its events on the screen, and a stop that reaches every job."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import psutil

from ..console import progress_bar

EVENTS_PIPE = "AERIAL_EVENTS_PIPE"
"""The environment variable that gives the logger plugin its file descriptor."""

_ENGINE = (sys.executable, "-P", "-m", f"{__package__}.engine")
_JOB_MODULE = "aerial.workflow"
_POLL_SECONDS = 0.1


class SnakemakeProcess:
    """Runs Snakemake with a progress bar, and lets it and its jobs finish stopping before we return."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self.arguments = arguments
        self.interrupted = False
        self.unknown_target: str | None = None
        self.made_targets = False
        """False if it was only asked what it would do."""

    def _note_signal(self, _number: int, _frame: object) -> None:
        self.interrupted = True

    def _pass_on_signal(self, snakemake: subprocess.Popen[bytes]) -> None:
        """A signal may have reached us alone, and a job may start after it."""
        told: set[psutil.Process] = set()
        while snakemake.poll() is None:
            time.sleep(_POLL_SECONDS)
            for child in psutil.Process().children(recursive=True) if self.interrupted else []:
                with suppress(psutil.Error):
                    if child not in told and (child.pid == snakemake.pid or _JOB_MODULE in child.cmdline()):
                        child.send_signal(signal.SIGINT)
                        told.add(child)

    def _receive(self, event: dict[str, Any], show: Callable[[int, int], None]) -> None:
        self.made_targets |= event.get("made_targets", False)
        self.unknown_target = event.get("unknown_target", self.unknown_target)
        if "progress" in event:
            show(*event["progress"])
        # Snakemake takes a job that stops at its checkpoint for a failed one.
        if "text" in event and not self.interrupted:
            print(event["text"], file=sys.stdout if event["stdout"] else sys.stderr, flush=True)

    def run(self, label: str) -> int:
        usual = {kind: signal.signal(kind, self._note_signal) for kind in (signal.SIGINT, signal.SIGTERM)}
        ours, theirs = os.pipe()
        environment = os.environ | {EVENTS_PIPE: str(theirs)}
        with (
            progress_bar(label, "jobs") as show,
            subprocess.Popen([*_ENGINE, *self.arguments], env=environment, pass_fds=[theirs]) as snakemake,
            os.fdopen(ours) as events,
        ):
            os.close(theirs)
            threading.Thread(target=self._pass_on_signal, args=[snakemake], daemon=True).start()
            for line in events:
                if line.endswith("\n"):  # A killed Snakemake can leave half a line.
                    self._receive(json.loads(line), show)
        for kind, handler in usual.items():
            signal.signal(kind, handler)
        return snakemake.returncode
