import os
import random
import shutil
import sys
from collections import defaultdict, deque
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
import torch
from torch import nn

from aerial.algorithms.learner import Learner, Update
from aerial.algorithms.losses import td_loss
from aerial.algorithms.networks import Agent
from aerial.algorithms.run import train
from aerial.algorithms.value_algorithms import qmix
from aerial.envs.errors import UserError
from aerial.experiment.registry import ALGORITHMS, Algorithm
from tests.algorithms.runs import result_of, stop_at, tiny

OPTIMISERS = {
    "adam": torch.optim.Adam,
    "sgd": lambda parameters: torch.optim.SGD(parameters, 1e-3, momentum=0.9),
    "adagrad": torch.optim.Adagrad,
    "nadam": torch.optim.NAdam,
    "rprop": torch.optim.Rprop,
    "lbfgs": lambda parameters: torch.optim.LBFGS(parameters, 1e-2, max_iter=2),
}


@dataclass
class Average:
    value: float = 0.0


class Counting(nn.Module):
    def __init__(self):
        super().__init__()
        self._next = iter(range(10**6))
        self.register_buffer("unsaved", torch.zeros(2, dtype=torch.bfloat16), persistent=False)
        self.register_buffer("late", None)

    def get_extra_state(self):
        count = next(self._next)
        self.set_extra_state({"count": count})
        return {"count": count}

    def set_extra_state(self, state):
        self._next = iter(range(state["count"], 10**6))

    def forward(self):
        self.unsaved += 1
        self.late = torch.ones(3) if self.late is None else self.late * 0.9
        return next(self._next) + self.unsaved.sum().item() + self.late.sum().item()


class Restless(Learner):
    """Its loss depends on every kind of state that a researcher's learner is likely to keep."""

    def __init__(self, settings, spec):
        super().__init__(settings, spec, uses_state=False)
        self.network, self.dropout, self.counting = Agent(spec, 8), nn.Dropout(0.5), Counting()
        self.temperature = torch.zeros(1, requires_grad=True)
        self.optimisers = {"main": self.make_optimiser()}
        self.schedule = torch.optim.lr_scheduler.ExponentialLR(self.optimisers["main"], 0.9)
        self.updates, self.average, self.recent, self.best = 0, Average(), deque(maxlen=3), []
        self.visits, self.table = defaultdict(int), np.zeros((2, 2))
        self.row = self.table[1]
        self.generators = torch.Generator("cpu").manual_seed(1), np.random.default_rng(1), random.Random(1)

    def make_optimiser(self):
        return OPTIMISERS[os.environ["OPTIMISER"]]([*self.network.parameters(), self.temperature])

    @property
    def agent(self):
        return self.network

    def epsilon(self, env_steps):
        return 0.5

    def learn(self, episode, number, rng):
        self.best = sorted([*self.best, episode], key=lambda each: -each.total_reward)[:2]
        self.visits[episode.length, "steps"] += 1
        return self.update(self.best)

    def _noise(self):
        own = (
            torch.rand(1, generator=self.generators[0]).item(),
            *(each.random() for each in self.generators[1:]),
        )
        return sum(own) + random.random() + np.random.rand() + torch.rand(1).item()  # noqa: NPY002

    def update(self, episodes):
        self.updates += 1
        self.dropout.p *= 0.95
        self.table += 1
        self.recent.append(np.float32(self._noise()))
        self.average.value += 0.1 * (self.counting() - self.average.value)
        target = self.average.value + sum(self.recent) + self.row.sum() + max(self.visits.values())
        batch, optimiser = self.pack(episodes), self.optimisers["main"]

        def loss():
            value = (self.dropout(self.network(batch)[0]) + self.temperature - float(target)).square().mean()
            value.backward()
            return value

        value = optimiser.step(loss)
        self.schedule.step()
        if self.updates % 7 == 0:  # Gradients gather in between.
            optimiser.zero_grad()
        return Update(value.item(), 0.0)


class Late(Restless):
    def update(self, episodes):
        self.second = getattr(self, "second", None) or self.make_optimiser()
        return super().update(episodes)


class Predictor:
    """No torch module, so its network is outside the learner's `state_dict`."""

    def __init__(self):
        self.network = nn.Sequential(nn.BatchNorm1d(1), nn.Linear(1, 1))
        self.optimiser = torch.optim.Adam(self.network.parameters(), 0.1)

    def loss(self, *given):
        self.optimiser.zero_grad()
        self.network(torch.rand(4, 1)).square().mean().backward()
        self.optimiser.step()
        return td_loss(*given) * (self.network[1].bias.item() ** 2 + self.network[0].running_mean.item())


CALLS = 0


def counting_globally(*given):
    global CALLS
    CALLS += 1
    return td_loss(*given) / CALLS


def annealing():
    weight = 1.0

    def loss(*given):
        nonlocal weight
        weight *= 0.9
        return weight * td_loss(*given)

    return loss


LOSSES = {
    "helper": lambda: Predictor().loss,
    "partial": lambda: partial(Predictor.loss, Predictor()),
    "closure": annealing,
    "global": lambda: counting_globally,
}


def Stateful(settings, spec):
    learner = qmix(settings, spec)
    learner.loss_rule = LOSSES[os.environ["LOSS"]]()
    return learner


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setenv("OPTIMISER", "adam")
    for name in ("Restless", "Late", "Stateful"):
        monkeypatch.setitem(
            ALGORITHMS, name.lower(), Algorithm(name.lower(), name, "#000000", f"{__name__}:{name}")
        )


@pytest.mark.parametrize("optimiser", OPTIMISERS)
def test_any_optimiser_and_state_resume_exactly(optimiser, tmp_path, monkeypatch):
    monkeypatch.setenv("OPTIMISER", optimiser)
    settings = tiny("restless", steps=30)
    train(settings, tmp_path / "whole")
    for step in (6, 15):
        stop_at(step, settings, tmp_path / "broken")
    train(settings, tmp_path / "broken")
    assert result_of(tmp_path / "broken") == result_of(tmp_path / "whole")


@pytest.mark.parametrize("loss", LOSSES)
def test_a_loss_that_keeps_state_resumes_exactly(loss, tmp_path, monkeypatch):
    monkeypatch.setenv("LOSS", loss)
    settings = tiny("stateful", steps=30)
    for folder, stop in [("whole", 0), ("broken", 15), ("broken", 0)]:
        monkeypatch.setattr(sys.modules[__name__], "CALLS", 0)  # As in a new process.
        stop_at(stop, settings, tmp_path / folder) if stop else train(settings, tmp_path / folder)
    assert result_of(tmp_path / "broken") == result_of(tmp_path / "whole")


def test_state_that_cannot_be_put_back_is_named(tmp_path):
    stop_at(6, tiny("late"), tmp_path)
    with pytest.raises(
        UserError, match=r"^the run cannot resume exactly, as learner\.second gained its Adam during training"
    ):
        train(tiny("late"), tmp_path)


@pytest.mark.parametrize(
    ("other", "named"), [({"seed": 1}, "seed 1, not 0"), ({"learning_rate": 0.1}, "learning_rate 0.1, not")]
)
def test_another_runs_checkpoint_is_refused_and_kept(other, named, tmp_path):
    stop_at(30, tiny(), tmp_path / "own")
    stop_at(30, tiny(**other), tmp_path / "other")
    shutil.copy(tmp_path / "other/checkpoint.npz", tmp_path / "own")
    with pytest.raises(UserError, match=f"^[^(]*checkpoint.npz is of a run with {named}"):
        train(tiny(), tmp_path / "own")
    assert (tmp_path / "own/checkpoint.npz").read_bytes() == (tmp_path / "other/checkpoint.npz").read_bytes()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpus_generator_and_optimiser_resume_exactly(tmp_path):
    settings = tiny("restless", steps=30)
    train(settings, tmp_path / "whole", "cuda")
    stop_at(15, settings, tmp_path / "broken", device="cuda")
    train(settings, tmp_path / "broken", "cuda")
    assert result_of(tmp_path / "broken") == result_of(tmp_path / "whole")
