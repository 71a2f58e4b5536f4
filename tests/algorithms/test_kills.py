"""Real signals at random moments. `make test-kills` sends 1,000 SIGKILLs; CI sends a few.

Each attempt is a fork of this process, which has trained the unbroken twin and so has its kernels loaded.
"""

import gc
import itertools
import math
import multiprocessing
import os
import shutil
import signal
import sys
import time
from collections import Counter
from contextlib import suppress

import numpy as np
import pytest

from aerial.algorithms.run import Stopped, train
from aerial.experiment.registry import ALGORITHMS
from aerial.experiment.run_folder import CHECKPOINT, POLICY, draft_of, read_record
from tests.algorithms.runs import result_of, tiny

CASES = list(itertools.product(ALGORITHMS, ["dec_tiger", "3m"]))
KILLS = int(os.environ.get("AERIAL_TEST_KILLS", 3 * len(CASES)))
STOPPED = 3
FORK = multiprocessing.get_context("fork")


def die_before_file_operation(folder, first_file, number):
    """Counts from the first operation on `first_file`. A timed signal would rarely find these short gaps."""
    counted = []

    def audit(event, arguments):
        if event in ("open", "os.rename", "os.remove", "os.mkdir") and str(folder) in str(arguments[0]):
            if counted or first_file in str(arguments[0]):
                counted.append(event)
            if len(counted) > number:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(audit)


def victim(settings, folder, checkpoint_seconds, pauses, fatal_operation):
    gc.disable()  # A collection would copy every page of the parent.
    if fatal_operation:
        die_before_file_operation(folder, *fatal_operation)
    try:
        train(settings, folder, checkpoint_seconds=checkpoint_seconds, on_progress=pauses.send)
    except Stopped:
        sys.exit(STOPPED)


def attempt(settings, folder, rng):
    """Starts or resumes the run, and gives its exit code: 0 if it finished before the signal came."""
    # With rare checkpoints, the logs run ahead of the last one.
    checkpoint_seconds = rng.choice([0, 0, 0.01, 600])
    kind = rng.choice(["timed", "any file", "last files", "SIGTERM"], p=[0.55, 0.28, 0.07, 0.1])
    fatal_operation = {"any file": ("", rng.integers(40)), "last files": (POLICY, rng.integers(12))}.get(kind)
    pauses, theirs = FORK.Pipe(duplex=False)
    arguments = settings, folder, checkpoint_seconds, theirs, fatal_operation
    process = FORK.Process(target=victim, args=arguments)
    wait, fraction = rng.integers(10), rng.random()
    started = time.monotonic()
    process.start()
    theirs.close()
    try:
        if fatal_operation is None:
            with suppress(EOFError):
                for _ in range(wait):
                    assert pauses.poll(300)
                    pauses.recv()
                # Anywhere in the next episode and its checkpoint, or in the start-up.
                time.sleep(fraction * ((time.monotonic() - started) / wait if wait else 0.1))
                os.kill(process.pid, signal.SIGTERM if kind == "SIGTERM" else signal.SIGKILL)
        process.join(300)
        return process.exitcode
    finally:
        process.kill()
        pauses.close()


def written_at(path):
    return path.exists() and path.stat().st_mtime_ns


@pytest.mark.slow
def test_a_run_that_is_killed_at_random_moments_ends_like_its_unbroken_twin(tmp_path):
    tally = Counter()
    for number, (algorithm, env) in enumerate(CASES, 1):
        rng, due = np.random.default_rng(number), math.ceil(KILLS * number / len(CASES))
        while tally["SIGKILLs"] < due:
            settings = tiny(algorithm, env, seed=tally["runs"])
            twin, folder = tmp_path / "twin", tmp_path / "killed"
            draft = draft_of(folder / CHECKPOINT)
            train(settings, twin)
            while tally["SIGKILLs"] < due:
                before = written_at(draft)
                exit_code = attempt(settings, folder, rng)
                assert exit_code in (0, STOPPED, -signal.SIGTERM, -signal.SIGKILL), settings
                if exit_code == 0:
                    break
                tally["SIGKILLs" if exit_code == -signal.SIGKILL else "SIGTERMs"] += 1
                tally["inside a checkpoint's write"] += written_at(draft) not in (before, False)
                tally["after the policy was saved"] += (folder / POLICY).exists()
            else:
                train(settings, folder)
            assert result_of(folder) == result_of(twin), settings
            assert read_record(folder) == read_record(twin)
            assert {path.name for path in folder.iterdir()} == {path.name for path in twin.iterdir()}
            tally["runs"] += 1
            for each in (twin, folder):
                shutil.rmtree(each)
        print(f"Up to {algorithm} on {env}: {dict(tally)}", flush=True)
    assert tally["inside a checkpoint's write"] > 0
