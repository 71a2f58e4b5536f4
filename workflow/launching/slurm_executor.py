"""The Slurm plugin's executor, mended so that each job either ends or gets Slurm's reason why not."""

import asyncio
import math
import os
import re
import shlex
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any

from snakemake_executor_plugin_slurm import Executor
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo

from ...experiment.progress import forget_slurms_words, logged_error, record_slurms_words, steps_and_seconds
from .. import resources
from . import slurm_queue
from .slurm_queue import JobState

_SBATCH_SAID = re.compile(r"The error message was '?(.*?)(?:'\.\n +sbatch call:|\Z)", re.DOTALL)
_GPU_REQUEST = re.compile(r"--gres|--gpus|-G\b")
_CLUSTER_KEYS = ("cluster", "clusters", "slurm_cluster")
_RESUBMIT_SECONDS = 60
_REFUSED_SECONDS = 3600
"""How long to keep trying while Slurm holds none of our jobs, whose ends would make room."""
_STOP_SECONDS = 120
_TICK_SECONDS = 0.2


def _complete_request(job: Any) -> None:
    asked = job.resources
    # The plugin asks for this in place of the job's memory.
    if asked.get("mem_mb_per_cpu"):
        cpus = max(1, asked.get("cpus_per_task") or job.threads)
        asked.mem_mb_per_cpu = max(asked.mem_mb_per_cpu, math.ceil(asked.mem_mb / cpus))
    chosen = any(asked.get(name) is not None for name in ("gpu", "gres"))
    if resources.on_gpu() and not (chosen or _GPU_REQUEST.search(asked.get("slurm_extra") or "")):
        asked.gpu = 1


def _request(job: Any) -> str:
    return f"{job.resources.get('mem_mb')} MB and {job.resources.get('runtime')} minutes"


def _steps_done(job: Any) -> int:
    return sum(steps_and_seconds(Path(log).parent)[0] for log in job.log)


class SlurmExecutor(Executor):
    def __init__(self, workflow: Any, logger: Any) -> None:
        # First, as the plugin starts the thread that polls.
        self._started = time.monotonic()
        self._submitting = threading.RLock()
        self._stopping = False
        self._queued: set[str] = set()
        self._steps_at_submission: dict[Any, int] = {}
        self._clusters: set[str] = set()
        self._held: deque[Any] = deque()
        """Jobs that wait for room in the queue."""
        self._tried_at = self._room_expected_at = self._started
        self._refusals: dict[str, str] = {}
        self._told: set[str] = set()
        super().__init__(workflow, logger)

    # Slurm itself checks both names. The plugin's check needs accounting, and its guess may bill another.
    def get_account_arg(self, job: Any) -> Iterator[str]:
        account = str(job.resources.get("slurm_account") or os.environ.get("SBATCH_ACCOUNT", ""))
        yield account and f" -A {shlex.quote(account.replace(',', ' ').split()[0])}"

    def get_partition_arg(self, job: Any) -> str:
        partition = job.resources.get("slurm_partition") or os.environ.get("SBATCH_PARTITION")
        return f" -p {shlex.quote(str(partition))}" if partition else super().get_partition_arg(job)

    def run_job(self, job: Any) -> None:
        with self._submitting:
            if self._held:
                self._held.append(job)
            else:
                self._submit(job)

    def _submit(self, job: Any) -> None:
        if self._stopping:
            return
        _complete_request(job)
        self._clusters.update(str(name) for key in _CLUSTER_KEYS if (name := job.resources.get(key)))
        self._tried_at = time.monotonic()
        # The other seeds of a refused run need not ask again.
        if refusal := self._refusals.get(repr(dict(job.resources.items()))):
            self._fail(SubmittedJobInfo(job), refusal, retry=False)
        else:
            self._steps_at_submission[job] = _steps_done(job)
            super().run_job(job)

    def _submit_held(self) -> None:
        with self._submitting:
            waiting, self._held = self._held, deque()
            while waiting and not self._held:
                self._submit(waiting.popleft())
            self._held += waiting

    def report_job_submission(self, job_info: SubmittedJobInfo, register_job: bool = True) -> None:
        self._queued.add(str(job_info.external_jobid))
        for log in job_info.job.log:
            forget_slurms_words(Path(log))
        super().report_job_submission(job_info, register_job)

    def report_job_error(self, job_info: SubmittedJobInfo, msg: str | None = None, **_: Any) -> None:
        """The plugin calls this when it could not submit a job."""
        job, said = job_info.job, _SBATCH_SAID.search(msg or "")
        words = " ".join((said[1] if said else msg or "").split())
        in_time = time.monotonic() - self._room_expected_at < _REFUSED_SECONDS
        if in_time and slurm_queue.may_pass(words, bool(self._queued)):
            self._tell_once(f"Slurm takes no more jobs for now, so the others wait their turn: {words}")
            self._held.append(job)
            return
        refusal = f"refused the job: {words} (it asked for {_request(job)})"
        self._refusals[repr(dict(job.resources.items()))] = refusal
        self._tell_once(f"Slurm refused a job: {words}")
        self._fail(job_info, refusal, retry=False)

    def _tell_once(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            self.logger.warning(text)

    def _fail(self, job_info: SubmittedJobInfo, words: str | None, retry: bool = True) -> None:
        """The words go into the run's log, where `aerial status` finds them."""
        job: Any = job_info.job
        for log in job.log if words else []:
            record_slurms_words(Path(log), str(words))
        if not retry:  # Each attempt asks for more than the last.
            job.attempt = job.restart_times + 1
        super().report_job_error(job_info, words and f"Slurm {words}. ")

    def _cluster_options(self) -> list[str]:
        return [f"--clusters={','.join(sorted(self._clusters))}"] if self._clusters else []

    def _settle(self, job_info: SubmittedJobInfo, found: JobState | None) -> None:
        """`found` is None for a job that has left the queue without a trace."""
        job: Any = job_info.job
        number, output = job_info.external_jobid, Path((job_info.aux or {})["slurm_logfile"])
        self._queued.discard(str(number))
        steps_before = self._steps_at_submission.pop(job)
        if (found and found.state == "COMPLETED") or all(Path(file).exists() for file in job.output):
            if not self.workflow.executor_settings.keep_successful_logs:
                output.unlink(missing_ok=True)
            self.report_job_success(job_info)
        elif found and found.never_starts:
            slurm_queue.cancel(str(number), *self._cluster_options())
            self._tell_once(f"Slurm would never start a job: {found.reason}")
            self._fail(
                job_info,
                f"would never start job {number}: {found.reason} (it asked for {_request(job)})",
                False,
            )
        elif found and found.state == "PREEMPTED":
            self.logger.warning(f"Slurm ended job {number} as PREEMPTED. It is submitted again.")
            job.attempt -= 1  # No fault of the job's, so it costs no attempt.
            self._fail(job_info, None)
        elif found and found.state == "FAILED" and any(logged_error(Path(log)) for log in job.log):
            self._fail(job_info, None)
        else:
            is_last = job.attempt > job.restart_times
            # A run may need any number of turns under a partition's time limit.
            if found and found.state == "TIMEOUT" and is_last and _steps_done(job) > steps_before:
                job.attempt -= 1
            ending = f"ended job {number} as {found}" if found else f"no longer lists job {number}"
            words = "; ".join([f"{ending} (it asked for {_request(job)})", *slurm_queue.own_lines(output)])
            self.logger.warning(f"Slurm {words}")
            self._fail(job_info, f"{words}; its output is {output}")

    async def check_active_jobs(self, active_jobs: list[SubmittedJobInfo]) -> AsyncIterator[SubmittedJobInfo]:
        """The plugin's own waits for ever for a job that is pre-empted or no longer listed."""
        options = self._cluster_options()
        states = slurm_queue.job_states(self.run_uuid, options) if active_jobs else {}
        made_room = False
        for job_info in active_jobs:
            self._room_expected_at = time.monotonic()
            found = (states or {}).get(number := str(job_info.external_jobid))
            if states is None or self._stopping or (found and not (found.ended or found.never_starts)):
                if found and found.is_held_back:
                    self._tell_once(f"Slurm keeps a job waiting: {found.reason}")
                yield job_info
            else:
                made_room = True
                self._settle(job_info, found or slurm_queue.recorded_state(number, options))
        if self._held and (
            made_room or not self._queued or time.monotonic() - self._tried_at > _RESUBMIT_SECONDS
        ):
            self._submit_held()

    async def sleep(self) -> None:
        """A tenth of the time so far: short sweeps end promptly, and long ones spare the controller."""
        longest = self.workflow.executor_settings.init_seconds_before_status_checks
        now = time.monotonic()
        until = now + min(longest, max(1, (now - self._started) / 10))
        while self.wait and time.monotonic() < until:
            await asyncio.sleep(_TICK_SECONDS)

    def cancel_jobs(self, active_jobs: list[SubmittedJobInfo]) -> None:
        """By name, which also covers a job that was just being submitted. Waits for their checkpoints."""
        self._stopping = True
        with self._submitting:
            slurm_queue.cancel("--name", self.run_uuid, *self._cluster_options())
        deadline = time.monotonic() + _STOP_SECONDS
        while time.monotonic() < deadline:
            states = slurm_queue.job_states(self.run_uuid, self._cluster_options()) or {}
            if all(state.ended for state in states.values()):
                return
            time.sleep(1)
