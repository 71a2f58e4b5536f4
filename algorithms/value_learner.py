"""Q-learning from replayed episodes, shared by every value-based algorithm."""

import copy

import numpy as np
from torch import Tensor, nn

from aerial.algorithms.episodes import Batch, Episode
from aerial.algorithms.kernels.bridge import backward_in_place
from aerial.algorithms.kernels.modules import accelerate
from aerial.algorithms.kernels.rmsprop import RMSprop, flatten_parameters
from aerial.algorithms.learner import Learner, Update
from aerial.algorithms.losses import Estimates, Loss, td_loss
from aerial.algorithms.networks import Agent
from aerial.algorithms.team_value import TeamValue
from aerial.envs.errors import UserError
from aerial.envs.interface import EnvSpec
from aerial.experiment.settings import RunSettings, reads


class ValueLearner(Learner):
    """`team` chooses the actions. Targets come from a copy of `central` if there is one, else of `team`."""

    def __init__(
        self,
        settings: RunSettings,
        spec: EnvSpec,
        team: TeamValue,
        loss: Loss = td_loss,
        central: TeamValue | None = None,
    ) -> None:
        if not reads(settings.algorithm, settings.env, "batch_episodes"):
            # Its runs would ignore the config's schedule, and be compared with runs that follow it.
            raise UserError(f"{settings.algorithm} is value-based: add `value` to its groups in the registry")
        online = [team] if central is None else [team, central]
        super().__init__(settings, spec, uses_state=any(network.context.uses_state for network in online))
        self.team, self.central, self.loss_rule = team, central, loss
        accelerate(self)
        self.target = copy.deepcopy(online[-1]).requires_grad_(False)
        flatten_parameters(dict(self.target.named_parameters()))
        self.optimiser = RMSprop(nn.ModuleList(online), settings)

    @property
    def agent(self) -> Agent:
        return self.team.agent

    def epsilon(self, env_steps: int) -> float:
        settings = self.settings
        progress = min(1.0, env_steps / settings.epsilon_anneal_steps)
        return settings.epsilon_start + progress * (settings.epsilon_end - settings.epsilon_start)

    def learn(self, episode: Episode, number: int, rng: np.random.Generator) -> Update | None:
        self.store(episode)
        drawn = self.draw(len(self.episodes), rng)
        if not drawn:
            return None
        update = self.update([self.episodes[index] for index in drawn])
        self.copy_to_target_if_due(number)
        return update

    def store(self, episode: Episode) -> None:
        self.episodes.append(episode)
        del self.episodes[: -self.settings.replay_episodes]

    def draw(self, stored: int, rng: np.random.Generator) -> list[int]:
        """A batch's indices among so many episodes, or none if they are too few."""
        wanted = self.settings.batch_episodes
        return rng.choice(stored, wanted, replace=False).tolist() if stored >= wanted else []

    def copy_to_target_if_due(self, number: int) -> None:
        if number % self.settings.target_interval_episodes == 0:
            self.target.load_state_dict((self.central or self.team).state_dict())

    def update(self, episodes: list[Episode]) -> Update:
        loss = self.backpropagate(self.pack(episodes))
        return Update(loss.item(), self.optimiser.step())

    def backpropagate(self, batch: Batch) -> Tensor:
        loss = self.loss(batch)
        backward_in_place(loss)
        return loss

    def loss(self, batch: Batch) -> Tensor:
        team, choice = self.team(batch, batch.actions)
        central = None if self.central is None else self.central(batch, batch.actions)[0]
        estimates = Estimates(team, central, choice.greedy, self.target, batch, self.settings.gamma)
        return self.loss_rule(estimates, batch, self.settings)
