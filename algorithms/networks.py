"""The agent network, which every algorithm shares."""

from itertools import pairwise

from torch import Tensor, nn

from ..envs.interface import EnvSpec, input_size
from .episodes import Batch
from .kernels.gru import packed_gru


def mlp(*widths: int) -> nn.Sequential:
    """Linear layers with a ReLU between them and none after the last."""
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


class Agent(nn.Module):
    """One recurrent network for all agents. However it is changed, `Actor` plays what `forward` computes."""

    def __init__(self, spec: EnvSpec, width: int) -> None:
        super().__init__()
        self.input = nn.Sequential(nn.Linear(input_size(spec), width), nn.ReLU())
        self.gru = nn.GRUCell(width, width)
        self.output = nn.Linear(width, spec.n_actions)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The outputs [rows, agents, actions] and the memories [rows, agents, width]."""
        memory = packed_gru(self.gru, self.input(batch.inputs), batch.sizes)
        return self.output(memory), memory
