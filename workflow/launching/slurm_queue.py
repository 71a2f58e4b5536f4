"""Asks Slurm about a sweep's jobs, and says what its answers mean."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

_PATIENCE_SECONDS = 60
_FAILURES = {"BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "TIMEOUT"}
# Unless a cluster enforces its limits at submission, a job that is past one waits in the queue for ever.
_NEVER_STARTS = re.compile(r"PartitionTimeLimit|(QOS|Assoc)Max\w+Per(Job|Node)|InvalidQOS")
_PASSES = re.compile(r"Submit\w*Limit|temporarily|Socket timed out|Unable to contact|^$")
_POLICY = "Job violates accounting/QOS policy"
_NAMED_LIMIT = re.compile(r"\b(QOS|Assoc)[A-Z]")
_OWN_LINE = re.compile(r"(slurmstepd\S*|srun): error: ")


class JobState(NamedTuple):
    state: str
    reason: str = ""
    partitions: str = ""

    def __str__(self) -> str:
        return self.state if self.reason in ("", "None") else f"{self.state}, {self.reason}"

    @property
    def failed(self) -> bool:
        return self.state in _FAILURES

    @property
    def ended(self) -> bool:
        return self.failed or self.state in ("COMPLETED", "PREEMPTED")

    @property
    def is_held_back(self) -> bool:
        """It waits for more than its turn, such as a hold, a limit or a partition that is down."""
        return self.state == "PENDING" and self.reason not in ("", "None", "Priority", "Resources")

    @property
    def never_starts(self) -> bool:
        """With several partitions, the reason is that of only one."""
        return (
            self.state == "PENDING" and "," not in self.partitions and bool(_NEVER_STARTS.match(self.reason))
        )


def _ask(*command: str) -> str | None:
    # These would hide jobs from the answer, which would then seem lost.
    plain = {
        name: value for name, value in os.environ.items() if not name.startswith(("SQUEUE_", "SCANCEL_"))
    }
    try:
        return subprocess.check_output(
            command, env=plain, stderr=subprocess.DEVNULL, errors="replace", timeout=_PATIENCE_SECONDS
        )
    except OSError, subprocess.SubprocessError:
        return None


def _parsed(answer: str) -> dict[str, JobState]:
    rows = [line.strip().split("|", 3) for line in answer.splitlines() if "|" in line]
    return {job: JobState(state.partition(" ")[0], *rest) for job, state, *rest in rows}


def job_states(name: str, options: Sequence[str]) -> dict[str, JobState] | None:
    """By job id, with those that ended in the last minutes. None if Slurm does not answer."""
    answer = _ask(
        "squeue", "--all", "--states=all", "--noheader", "--format=%i|%T|%r|%P", "--name", name, *options
    )
    return None if answer is None else _parsed(answer)


def recorded_state(job: str, options: Sequence[str]) -> JobState | None:
    """How a job that the queue no longer lists has ended, if the cluster keeps accounts."""
    answer = _ask(
        "sacct", "-X", "--parsable2", "--noheader", "--format=JobIdRaw,State", f"--jobs={job}", *options
    )
    found = _parsed(answer or "").get(job)
    return found if found and found.ended else None


def cancel(*selection: str) -> None:
    _ask("scancel", *selection)


def may_pass(refusal: str, others_queued: bool) -> bool:
    """Whether `sbatch` may take the same job later. Some clusters do not say which limit was reached."""
    unnamed = _POLICY in refusal and not _NAMED_LIMIT.search(refusal)
    return bool(_PASSES.search(refusal)) or (unnamed and others_queued)


def own_lines(output: Path) -> list[str]:
    """What Slurm wrote into a job's output. Only there does it say that a step ran out of memory."""
    lines = output.read_text(errors="replace").splitlines() if output.exists() else []
    return [line.strip() for line in lines if _OWN_LINE.search(line)][-3:]
