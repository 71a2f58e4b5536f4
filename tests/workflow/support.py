"""Drives the `aerial` command as users do."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil

from aerial.envs import backend_version
from aerial.experiment.identity import run_path
from aerial.experiment.registry import LEARNER_VERSION
from aerial.experiment.run_folder import RunRecord, write_record

AERIAL = [sys.executable, "-m", "aerial.workflow"]
TIGER = "extends: paper\nonly: [dec_tiger]\nalgorithms: [qmix]\n"
# Generous, because it only keeps a broken test from hanging.
PATIENCE_SECONDS = 1200


def aerial(folder, *arguments, succeeds=True, **options):
    """Everything that the command printed."""
    done = subprocess.run(
        [*AERIAL, *map(str, arguments)],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=PATIENCE_SECONDS,
        **options,
    )
    assert (done.returncode == 0) == succeeds, done.stdout
    return done.stdout


@contextmanager
def started(folder, *arguments, **environment):
    """The command in the background, printing to `output.txt`. Nothing that it starts outlives the block."""
    with (folder / "output.txt").open("w") as output:
        process = subprocess.Popen(
            [*AERIAL, *arguments],
            cwd=folder,
            env=os.environ | environment,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, 9)
        process.wait()


def wait_for(condition, process):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.05)
    return found


def descendant(process, word):
    """The process below `process` that has `word` among its arguments."""
    (found,) = (
        child for child in psutil.Process(process.pid).children(recursive=True) if word in child.cmdline()
    )
    return found


def first_step_of_last_attempt(run):
    """The log's first line reads `qmix on dec_tiger: 1,234 of 5,000 steps`."""
    return int((run / "train.log").read_text().split()[3].replace(",", ""))


def plant(out, settings, state="finished", error=None, steps=None, seconds=1.0):
    """A run folder as training would have left it, without the training."""
    folder = out / "runs" / run_path(settings)
    record = RunRecord(
        settings=settings,
        state=state,
        error=error,
        backend_version=backend_version(settings.env, settings.backend),
        learner_version=LEARNER_VERSION,
        code_version="planted",
    )
    write_record(folder, record)
    steps = steps or settings.steps
    (folder / "evaluations.csv").write_text(
        "step,env_steps,train_episodes,updates,seconds,episodes,win_rate,return,length\n"
        f"0,0,0,0,0,0,,-15,1\n{steps},{steps},90,58,{seconds},0,,-8,4\n"
    )
    return folder


def stand_ins(folder, program):
    """An environment in which every Python process runs `program` first, which may end it."""
    (folder / "site").mkdir()
    (folder / "site/sitecustomize.py").write_text(f"import os, sys, time\n{program}")
    return os.environ | {"PYTHONPATH": str(folder / "site")}
