"""One run in its folder: locking, resuming, checkpoints and the record of its state."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from aerial.algorithms.checkpoint import Checkpoint
from aerial.algorithms.evaluation import make_env
from aerial.algorithms.fingerprints import fingerprints
from aerial.algorithms.learner import build_learner
from aerial.algorithms.logbook import Logbook
from aerial.algorithms.loop import Loop, Progress
from aerial.algorithms.machine import check_device, describe_machine, tune_process
from aerial.algorithms.policy_file import save_policy
from aerial.algorithms.portability import audited, carry_over
from aerial.envs import env_spec
from aerial.envs.errors import UserError
from aerial.experiment import run_folder as files
from aerial.experiment.identity import check_folder_name, differences, new_record
from aerial.experiment.registry import ROUNDING_VERSION
from aerial.experiment.run_folder import RunRecord
from aerial.experiment.settings import RunSettings


class Stopped(Exception):
    """A signal ended the run, after a checkpoint."""


def train(
    settings: RunSettings,
    folder: Path,
    device: str = "cpu",
    checkpoint_seconds: float = 600,
    on_progress: Callable[[int], None] | None = None,
) -> None:
    """Train to the end of the budget, going on from the folder's checkpoint if it has one."""
    check_device(device)
    folder = Path(folder)
    record = new_record(settings, device, machine=describe_machine(device))
    check_folder_name(folder, settings, device)
    with _locked(folder):
        if not _is_finished(folder, record):
            with _noting_signals() as signals, _keeping_record(folder, record):
                _train(folder, record, device, checkpoint_seconds, signals, on_progress)
        (folder / files.CHECKPOINT).unlink(missing_ok=True)
        files.draft_of(folder / files.CHECKPOINT).unlink(missing_ok=True)


def _train(
    folder: Path,
    record: RunRecord,
    device: str,
    checkpoint_seconds: float,
    signals: list[str],
    on_progress: Callable[[int], None] | None,
) -> None:
    tune_process()
    settings = record.settings
    with audited(record.machine_bound, device):
        learner = build_learner(settings, env_spec(settings.env), device)
    checkpoint = Checkpoint(folder, record, learner)
    if checkpoint.path.exists():
        progress = Progress(**checkpoint.load())
        if progress.rounding != ROUNDING_VERSION:
            progress.rounding = 0
        carry_over(progress.machine_bound, device)
    else:
        generator = dict(np.random.default_rng(settings.seed).bit_generator.state)
        progress = Progress(generator, rounding=ROUNDING_VERSION, machine_bound=record.machine_bound)
    record.rounding, record.machine_bound = progress.rounding, progress.machine_bound
    saved_at = time.monotonic()

    def pause() -> None:
        nonlocal saved_at
        record.restarts = progress.restarts
        if on_progress:
            on_progress(progress.env_steps)
        # Read once: a signal that arrives during a timed checkpoint is served at the next pause.
        stopping = bool(signals)
        if stopping or time.monotonic() - saved_at >= checkpoint_seconds:
            checkpoint.save(vars(loop.current_progress()))
            saved_at = time.monotonic()
        if stopping:
            raise Stopped(f"stopped by {signals[0]} at step {progress.env_steps}: the same command resumes")

    with ExitStack() as stack:
        env = test_env = stack.enter_context(closing(make_env(settings)))
        if settings.backend == "sim":
            test_env = make_env(settings, settings.test_episodes)
        log = Logbook(folder, progress.log_lines, progress.next_test_step)
        loop = Loop(learner, progress, (env, test_env), log, pause)
        loop.run()
        log.write_whole()  # Appended lines may not have reached the disk, and the checkpoint is about to go.
    save_policy(folder, learner.agent, learner.spec)
    record.fingerprints = fingerprints(folder)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / files.LOCK).acquire(timeout=1)  # `aerial status` holds it for an instant
    except Timeout:
        raise UserError(f"{folder} is being trained by another process") from None
    with lock:
        yield


def _is_finished(folder: Path, wanted: RunRecord) -> bool:
    """Refuses a folder that holds anything but this very run."""
    if not (folder / files.RECORD).exists():
        for name in (files.EVALUATIONS, files.TRAINING_METRICS, files.POLICY, files.CHECKPOINT):
            if (folder / name).exists():
                raise UserError(f"{folder} has {name} but no {files.RECORD}: choose another folder")
        return False
    found = files.read_record(folder)
    if changed := differences(found, wanted):
        raise UserError(f"{folder} holds a run with {changed}: move it away, or choose another folder")
    return found.state == "finished"


@contextmanager
def _noting_signals() -> Iterator[list[str]]:
    received: list[str] = []
    usual = {
        kind: signal.signal(kind, lambda number, _: received.append(signal.Signals(number).name))
        for kind in (signal.SIGTERM, signal.SIGINT)
    }
    try:
        yield received
    finally:
        for kind, handler in usual.items():
            signal.signal(kind, handler)


@contextmanager
def _keeping_record(folder: Path, record: RunRecord) -> Iterator[None]:
    files.write_record(folder, record)
    try:
        yield
    except Exception as error:
        if isinstance(error, Stopped):
            record.state = "stopped"
        else:
            record.state = "failed"
            record.error = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
        with suppress(OSError):  # On a full disk, the first error is the one to show.
            files.write_record(folder, record)
        raise
    record.state = "finished"
    files.write_record(folder, record)
