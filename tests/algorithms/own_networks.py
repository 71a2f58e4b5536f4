"""Agent networks as a researcher would change them, and algorithms that train them."""

import torch
from torch import nn

from aerial.algorithms import mappo, team_value
from aerial.algorithms.kernels.gru import packed_gru
from aerial.algorithms.networks import Agent


class Tanh(Agent):
    def __init__(self, spec, width):
        super().__init__(spec, width)
        self.input[1] = nn.Tanh()


class Messages(Agent):
    def __init__(self, spec, width):
        super().__init__(spec, width)
        self.message = nn.Linear(width, width)

    def forward(self, batch):
        memory = packed_gru(self.gru, self.input(batch.inputs), batch.sizes)
        return self.output(memory + 5 * self.message(memory.roll(1, dims=1))), memory


class Negated(Agent):
    """The stock network's parts, with another `forward`."""

    def forward(self, batch):
        outputs, memory = super().forward(batch)
        return -outputs, memory


class Hooked(Agent):
    def __init__(self, spec, width):
        super().__init__(spec, width)
        self.gru.register_forward_hook(lambda cell, inputs, memory: -memory)


class TwoGrus(Agent):
    def __init__(self, spec, width):
        super().__init__(spec, width)
        self.second = nn.GRUCell(width, width, bias=False)

    def forward(self, batch):
        memory = packed_gru(self.gru, self.input(batch.inputs), batch.sizes)
        return self.output(packed_gru(self.second, 5 * memory, batch.sizes)), memory


class OwnRecurrence(Agent):
    """Reads `batch.sizes` itself, as a transformer over the history would."""

    def forward(self, batch):
        sums = []
        for step in self.input(batch.inputs).split(batch.sizes.tolist()):
            sums.append(step + sums[-1][: len(step)] if sums else step)
        memory = torch.cat(sums).sin()
        return self.output(memory), memory


class Noisy(Agent):
    def forward(self, batch):
        outputs, memory = super().forward(batch)
        return outputs + torch.randn_like(outputs), memory


DETERMINISTIC = [Tanh, Messages, Negated, Hooked, TwoGrus, OwnRecurrence]


def use(monkeypatch, network):
    """As if `Agent` had been edited."""
    for module in (team_value, mappo):
        monkeypatch.setattr(module, "Agent", network)
