"""A soak of real signals at seeded moments. Checkpoints follow each episode, so many land inside one."""

import itertools
import multiprocessing
import os
import signal
import time
from contextlib import suppress

import numpy as np
import pytest

from aerial.algorithms.run import Stopped, train
from aerial.experiment.registry import ALGORITHMS
from tests.algorithms.runs import result_of, tiny

KILLS_PER_RUN = 6


def victim(settings, folder, from_step, started):
    """Says when it has reached `from_step`, and never finishes before it is killed."""

    def on_progress(env_steps):
        if env_steps >= from_step and not started.poll():
            started.send(True)
            started.poll(None)
        if env_steps >= settings.steps:
            time.sleep(0.2)

    with suppress(Stopped):
        train(settings, folder, checkpoint_seconds=0, on_progress=on_progress)


@pytest.mark.slow
def test_over_a_hundred_kills_lose_nothing(tmp_path):
    context, rng = multiprocessing.get_context("forkserver"), np.random.default_rng(0)
    context.set_forkserver_preload(
        [
            "pytest",
            "aerial.algorithms.run",
            "aerial.algorithms.value_algorithms",
            "aerial.envs.battle",
            "torch.utils.tensorboard",
        ]
    )
    inside_a_checkpoint = 0
    for algorithm, env in itertools.product(ALGORITHMS, ["dec_tiger", "3m"]):
        settings = tiny(algorithm, env, steps=150 if env == "dec_tiger" else 1500)
        whole, killed = tmp_path / f"{algorithm}-{env}", tmp_path / f"{algorithm}-{env}-killed"
        train(settings, whole)
        for from_step in np.sort(rng.integers(settings.steps // 2, size=KILLS_PER_RUN)):
            ours, theirs = context.Pipe()
            process = context.Process(target=victim, args=(settings, killed, from_step, theirs))
            process.start()
            assert ours.poll(120)
            ours.send(True)
            time.sleep(rng.uniform(0, 0.02))
            kind = [signal.SIGKILL, signal.SIGTERM][rng.integers(2)]
            os.kill(process.pid, kind)
            process.join()
            assert process.exitcode == (0 if kind == signal.SIGTERM else -signal.SIGKILL)
            inside_a_checkpoint += any(killed.glob(".checkpoint*"))
        train(settings, killed)
        assert result_of(killed) == result_of(whole)
        assert not list(killed.glob("*checkpoint*"))
    assert inside_a_checkpoint > 0
