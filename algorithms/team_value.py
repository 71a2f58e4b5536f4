"""An agent network, a context and a mixer: the value of a joint action."""

from collections.abc import Callable

from torch import Tensor, nn

from aerial.algorithms.contexts import Context
from aerial.algorithms.episodes import Batch
from aerial.algorithms.mixers import Choice
from aerial.algorithms.networks import Agent
from aerial.algorithms.unroll import unroll
from aerial.envs.interface import EnvSpec
from aerial.experiment.settings import RunSettings

type MakeMixer = Callable[[RunSettings, EnvSpec, int], nn.Module]


class TeamValue(nn.Module):
    def __init__(self, settings: RunSettings, spec: EnvSpec, context: Context, make_mixer: MakeMixer) -> None:
        super().__init__()
        self.spec = spec
        self.agent = Agent(spec, settings.agent_width)
        self.context = context
        self.mixer = make_mixer(settings, spec, context.size)

    def forward(self, batch: Batch, actions: Tensor) -> tuple[Tensor, Choice]:
        """The value [rows] of the joint `actions` [rows, agents], and the utilities behind it."""
        utilities, memory = unroll(self.agent, self.spec, batch)
        choice = Choice(utilities, batch.available, actions)
        return self.mixer(choice, self.context(batch, memory)), choice
