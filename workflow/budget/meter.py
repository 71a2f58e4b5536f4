"""Runs a job for only as long as the ledger pays for it: `python -m ... LEDGER COMMAND...`.

Time is paid ahead, so not even a power cut leaves any uncounted. This is a process of its own, as a thread
of the training would wait whenever a library holds Python's lock.
"""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from ..console import errors_as_one_line
from .ledger import LEDGER, Ledger

_PR_SET_PDEATHSIG = 1
_KILL_SHARE = 0.05
"""Of a lease: the time that a killed job takes to go."""


def prefix() -> list[str]:
    """What goes before a training command in a budgeted sweep."""
    ledger = os.environ.get(LEDGER)
    return [sys.executable, "-P", "-m", __name__, ledger] if ledger else []


def _die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _ends_within(job: subprocess.Popen[bytes], seconds: float) -> bool:
    try:
        job.wait(seconds)
    except subprocess.TimeoutExpired:
        return False
    return True


class Meter:
    def __init__(self, ledger: Ledger) -> None:
        account = ledger.read()
        self.ledger, self.lease = ledger, account.lease_seconds
        self.paid_until = time.monotonic() - account.overhead_seconds

    def _ahead(self) -> float:
        return self.paid_until - time.monotonic()

    def _renew(self) -> bool:
        """Whether there is time to go on, and after that to write a checkpoint."""
        self.paid_until += self.ledger.draw(self.lease - self._ahead())
        return self._ahead() > self.lease * 0.7

    def _watch(self, job: subprocess.Popen[bytes]) -> int:
        for kind in (signal.SIGINT, signal.SIGTERM):
            signal.signal(kind, lambda number, _: job.send_signal(number))
        # An alarm also ends the job while the ledger's file system does not answer.
        signal.signal(signal.SIGALRM, lambda *_: job.kill())
        going = True
        while going:
            signal.setitimer(signal.ITIMER_REAL, max(1e-3, self._ahead() - _KILL_SHARE * self.lease))
            if _ends_within(job, self.lease / 5):
                return job.returncode if job.returncode >= 0 else 128 - job.returncode
            going = self._renew()
        job.terminate()
        job.wait()
        return 0

    def run(self, command: Sequence[str]) -> int:
        """The job's exit status. To run out of budget is no failure, so that Snakemake does not try again."""
        try:
            if not self._renew():
                return 0
            with subprocess.Popen(command, preexec_fn=_die_with_parent) as job:
                try:
                    return self._watch(job)
                finally:
                    job.terminate()  # If the ledger cannot be written, for one.
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            self.ledger.draw(-self._ahead())


if __name__ == "__main__":
    with errors_as_one_line():
        sys.exit(Meter(Ledger(Path(sys.argv[1]))).run(sys.argv[2:]))
