"""What the training loop asks of an algorithm."""

import importlib
import random
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from aerial.algorithms.episodes import Batch, Episode, pack
from aerial.algorithms.networks import Agent
from aerial.envs.interface import EnvSpec
from aerial.experiment.registry import ALGORITHMS
from aerial.experiment.registry_check import entry_error
from aerial.experiment.settings import RunSettings


class Update(NamedTuple):
    loss: float
    gradient_norm: float


class Learner(nn.Module, ABC):
    """A checkpoint saves its `state_dict`, its `episodes`, and its optimisers, generators and attributes."""

    def __init__(self, settings: RunSettings, spec: EnvSpec, uses_state: bool) -> None:
        super().__init__()
        self.settings, self.spec, self.uses_state = settings, spec, uses_state
        self.device = torch.device(torch.get_default_device())
        self.episodes: list[Episode] = []

    @property
    @abstractmethod
    def agent(self) -> Agent:
        """The network that plays."""

    @abstractmethod
    def epsilon(self, env_steps: int) -> float | None:
        """The chance of a random action in training, or None to sample from the outputs' softmax."""

    @abstractmethod
    def learn(self, episode: Episode, number: int, rng: np.random.Generator) -> Update | None:
        """Take in the `number`-th episode played (from 1), and update if it is time."""

    @abstractmethod
    def update(self, episodes: list[Episode]) -> Update:
        """Learn from one batch."""

    def pack(self, episodes: list[Episode]) -> Batch:
        return pack(episodes, self.spec, self.uses_state, self.device)


def build_learner(settings: RunSettings, spec: EnvSpec, device: str = "cpu") -> Learner:
    module, function = ALGORITHMS[settings.algorithm].builder.split(":")
    builder = getattr(importlib.import_module(module), function, None)
    if builder is None:
        raise entry_error(settings.algorithm, f"{module} has no {function}")
    random.seed(settings.seed)
    np.random.seed(settings.seed)  # noqa: NPY002
    torch.manual_seed(settings.seed)
    learner = builder(settings, spec)
    if device == "cpu":
        return learner
    # A GPU has another generator, and a seed should start from the same weights on both.
    with torch.device(device):
        on_device = builder(settings, spec)
    on_device.load_state_dict(learner.state_dict())
    return on_device
