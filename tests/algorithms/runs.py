"""Tiny real runs, and what must be equal between two of them."""

import csv
import signal

import numpy as np
import pytest

from aerial.algorithms.run import Stopped, train
from aerial.experiment.settings import resolve

TIMINGS = ("seconds", "steps_per_second")


def tiny(algorithm="qmix", env="dec_tiger", **changes):
    """Short enough to be quick, yet the replay wraps and the targets are copied."""
    budget = {"steps": 60, "test_interval_steps": 25}
    if env != "dec_tiger":
        budget = {"steps": 300, "test_interval_steps": 125, "test_episodes": 2, "final_test_episodes": 3}
        budget |= {"phi": 0.15, "k": 3}
    learning = {"batch_episodes": 3, "replay_episodes": 6, "target_interval_episodes": 4}
    learning = {"ppo_episodes": 3} if algorithm == "mappo" else learning | {"epsilon_anneal_steps": 100}
    return resolve({"algorithm": algorithm, "env": env} | budget | learning | changes)


def stop_at(step, settings, folder, **options):
    def on_progress(env_steps):
        if env_steps >= step:
            signal.raise_signal(signal.SIGTERM)

    with pytest.raises(Stopped, match="SIGTERM"):
        train(settings, folder, on_progress=on_progress, **options)


def log_of(folder, name="evaluations.csv"):
    rows = csv.DictReader((folder / name).read_text().splitlines())
    return [{column: value for column, value in row.items() if column not in TIMINGS} for row in rows]


def weights_of(folder):
    with np.load(folder / "policy.npz") as policy:
        return {name: array.tobytes() for name, array in policy.items()}


def result_of(folder):
    return weights_of(folder), log_of(folder), log_of(folder, "training.csv")
