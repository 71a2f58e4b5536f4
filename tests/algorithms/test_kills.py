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

import numpy as np
import pytest

from aerial.algorithms.run import Stopped, train
from aerial.experiment.registry import ALGORITHMS
from aerial.experiment.run_folder import CHECKPOINT, POLICY, draft_of, read_record
from aerial.experiment.settings import reads
from tests.algorithms.golden_files import WIDTHS
from tests.algorithms.runs import result_of, tiny

CASES = list(itertools.product(ALGORITHMS, ["dec_tiger", "3m"]))
KILLS = int(os.environ.get("AERIAL_TEST_KILLS", 3 * len(CASES)))
STOPPED = 3
START_UP_SECONDS = 0.05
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


def signal_after_pause(kind, number, fraction):
    """An `on_progress` that sends `kind` somewhere in the episode and checkpoint that follow that pause.

    The timer counts processor time, so the moments are as varied on a busy machine as on an idle one.
    """
    signal.signal(signal.SIGPROF, lambda *_: os.kill(os.getpid(), kind))
    pauses, started = itertools.count(1), time.process_time()

    def arm(seconds):
        signal.setitimer(signal.ITIMER_PROF, 1e-6 + fraction * seconds)

    def on_progress(env_steps):
        if next(pauses) == number:
            arm((time.process_time() - started) / number)

    if number == 0:
        arm(START_UP_SECONDS)
    return on_progress


def victim(settings, folder, rng):
    gc.disable()  # A collection would copy every page of the parent.
    kind = rng.choice(["SIGKILL", "SIGTERM", "any file", "last files"], p=[0.56, 0.1, 0.28, 0.06])
    # Without checkpoints it gets further in the same time, and its logs run ahead of the last one.
    saves_often, on_progress = kind != "last files" and rng.random() < 0.7, None
    if kind == "any file":
        die_before_file_operation(folder, "", rng.integers(30))
    elif kind == "last files":
        die_before_file_operation(folder, POLICY, rng.integers(12))
    else:
        pause = rng.integers(5 if saves_often else 15)
        on_progress = signal_after_pause(signal.Signals[kind], pause, rng.random())
    try:
        train(settings, folder, checkpoint_seconds=0 if saves_often else 600, on_progress=on_progress)
    except Stopped:
        sys.exit(STOPPED)


def attempt(settings, folder, rng):
    """Starts or resumes the run, and gives its exit code: 0 if it finished before the signal came."""
    process = FORK.Process(target=victim, args=(settings, folder, *rng.spawn(1)))
    process.start()
    process.join(600)
    exit_code = process.exitcode
    process.kill()
    return exit_code


def written_at(path):
    return path.exists() and path.stat().st_mtime_ns


@pytest.mark.slow
def test_a_run_that_is_killed_at_random_moments_ends_like_its_unbroken_twin(tmp_path):
    tally = Counter()
    for number, (algorithm, env) in enumerate(CASES, 1):
        rng, due = np.random.default_rng(number), math.ceil(KILLS * number / len(CASES))
        while tally["SIGKILLs"] < due:
            widths = {name: width for name, width in WIDTHS.items() if reads(algorithm, env, name)}
            settings = tiny(algorithm, env, seed=tally["runs"], **widths)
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
