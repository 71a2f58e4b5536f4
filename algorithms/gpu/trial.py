"""Finds out whether a learner computes the same when it is captured.

A graph repeats the kernels of one call, on a padded batch. That is wrong for code that reads a tensor's
value, counts its calls in Python, or averages over all rows. So spare copies of the learner try both ways.
"""

import math
import random
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch

from aerial.algorithms.checkpoint import loose_state_of
from aerial.algorithms.episodes import random_episode
from aerial.algorithms.gpu.graphs import Recorder, Work
from aerial.algorithms.gpu.learning import CapturedLearning
from aerial.algorithms.learner import Learner, build_learner
from aerial.algorithms.value_learner import ValueLearner

# Few rows, so that no greedy action is likely to be tied within rounding. Every batch pads to one shape.
_BATCHES = [[0, 1, 2], [3, 4, 5], [1, 3, 5]]
_LENGTHS = [3, 1, 2, 1, 4, 2]
_PADDED_ROWS = 13
# Capturing does the work of these in its own way, or would miss a number that they set for the loss.
_REPLACED_METHODS = "learn", "store", "draw", "pack", "update", "epsilon", "copy_to_target_if_due"


@contextmanager
def _keeping_generators(device: torch.device) -> Iterator[None]:
    """Building a spare learner seeds them, and a user's code may draw from them."""
    python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002


def _without_waiting(work: Work) -> Work:
    """A wait during a capture would spoil the process's later work on the GPU. Here it only raises."""

    def strictly() -> None:
        with warnings.catch_warnings(action="ignore"):  # that the mode is a prototype
            torch.cuda.set_sync_debug_mode("error")
        try:
            work()
        finally:
            torch.cuda.set_sync_debug_mode("default")

    return strictly


def _difference(learner: Learner, recorders: list[Callable[[], Callable[[Work], Work]]]) -> str | None:
    changes = {"seed": 0, "batch_episodes": len(_BATCHES[0]), "replay_episodes": len(_LENGTHS)}
    settings, spec, rng = learner.settings.model_copy(update=changes), learner.spec, np.random.default_rng(0)
    plain, padded = (build_learner(settings, spec, str(learner.device)) for _ in range(2))
    assert isinstance(padded, ValueLearner)
    padded.episodes = [
        random_episode(spec, min(length, spec.episode_limit), plain.uses_state, rng) for length in _LENGTHS
    ]
    loose = loose_state_of(plain)
    as_built = loose.changes({})
    for make_recorder in recorders:
        captured = CapturedLearning(padded, make_recorder, lambda _: _PADDED_ROWS)
        for drawn in _BATCHES:
            padded.load_state_dict(plain.state_dict())
            expected = plain.update([padded.episodes[index] for index in drawn])
            if loose.changes({}) != as_built:
                return "an update changes more than its weights"
            captured.start(drawn)
            found = captured.finish()
            if not (
                found
                and math.isclose(found.loss, expected.loss, rel_tol=2e-5)
                and math.isclose(found.gradient_norm, expected.gradient_norm, rel_tol=2e-3)
            ):
                return "its result changes when the batch is padded or the update is repeated"
    return None


def obstacle(learner: Learner) -> str | None:
    """Why this value learner's updates cannot be captured, or None if they can."""
    for method in _REPLACED_METHODS:
        if getattr(getattr(learner, method), "__func__", None) is not getattr(ValueLearner, method):
            return f"it has its own `{method}`"
    on_gpu = learner.device.type == "cuda"
    recorders: list[Callable[[], Callable[[Work], Work]]]
    recorders = [lambda: _without_waiting, Recorder] if on_gpu else [lambda: lambda work: work]
    with _keeping_generators(learner.device):
        try:
            return _difference(learner, recorders)
        except Exception as error:  # Users' code may raise anything. If it is at fault, training will say so.
            return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"


def capture_if_possible(learner: Learner) -> CapturedLearning | None:
    if not isinstance(learner, ValueLearner):
        return None
    torch.cuda.set_device(next(learner.parameters()).device)  # Streams and graphs belong to the current GPU.
    if reason := obstacle(learner):
        name = learner.settings.algorithm
        print(f"{name} trains without CUDA graphs, which is slower ({reason})", file=sys.stderr)
        return None
    return CapturedLearning(learner)
