"""MAPPO (Yu et al. 2022): the agent network as a softmax policy, and a critic that sees the state."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from aerial.algorithms.episodes import Batch, Episode
from aerial.algorithms.kernels.bridge import backward_in_place
from aerial.algorithms.kernels.modules import accelerate
from aerial.algorithms.kernels.rmsprop import RMSprop
from aerial.algorithms.kernels.sparing import only_where
from aerial.algorithms.learner import Learner, Update
from aerial.algorithms.networks import Agent, mlp
from aerial.algorithms.ppo_maths import (
    RunningMoments,
    clipped_surrogate,
    clipped_value_error,
    generalised_advantages,
    log_probability_and_entropy,
    standardised,
)
from aerial.algorithms.unroll import unroll
from aerial.envs.interface import EnvSpec, input_size
from aerial.experiment.settings import RunSettings


def acting_shares(batch: Batch) -> Tensor:
    """Weights [rows, agents] that average over real steps of living agents. The dead have only action 0."""
    weights = batch.available[..., 1:].any(-1) * batch.shares[:, None]
    return weights / weights.sum()


class Critic(nn.Module):
    """An MLP of the state joined with an agent's input. The state's part is shared by the agents."""

    def __init__(self, spec: EnvSpec, width: int) -> None:
        super().__init__()
        self.from_state, self.from_input = (
            nn.Linear(spec.state_size, width),
            nn.Linear(input_size(spec), width),
        )
        bound = 1 / math.sqrt(spec.state_size + input_size(spec))
        for parameter in self.parameters():
            nn.init.uniform_(parameter, -bound, bound)
        self.from_input.bias.requires_grad_(False).zero_()
        self.rest = mlp(width, width, 1)

    def _values(self, inputs: Tensor, from_state: Tensor) -> Tensor:
        return self.rest(self.from_input(inputs).add_(from_state).relu_()).squeeze(-1)

    def forward(self, batch: Batch, needed: Tensor) -> Tensor:
        """[rows, agents], right wherever `needed`."""
        return only_where(needed, self._values, batch.inputs, self.from_state(batch.state.unsqueeze(1)))


class Mappo(Learner):
    def __init__(self, settings: RunSettings, spec: EnvSpec) -> None:
        super().__init__(settings, spec, uses_state=True)
        self.actor = Agent(spec, settings.agent_width)
        self.critic = Critic(spec, settings.critic_width)
        self.return_moments = RunningMoments()
        accelerate(self)
        self.actor_optimiser = RMSprop(self.actor, settings)
        self.critic_optimiser = RMSprop(self.critic, settings)

    @property
    def agent(self) -> Agent:
        return self.actor

    def epsilon(self, env_steps: int) -> None:
        return None

    def learn(self, episode: Episode, number: int, rng: np.random.Generator) -> Update | None:
        self.episodes.append(episode)
        if len(self.episodes) < self.settings.ppo_episodes:
            return None
        fresh, self.episodes = self.episodes, []
        return self.update(fresh)

    def update(self, episodes: list[Episode]) -> Update:
        """Reports the last epoch's loss and gradient norm, of the actor and the critic together."""
        settings, batch = self.settings, self.pack(episodes)
        shares = acting_shares(batch)
        acting = shares > 0
        for epoch in range(settings.ppo_epochs):
            log_probability, entropy = log_probability_and_entropy(
                unroll(self.actor, self.spec, batch)[0], batch.available, batch.actions
            )
            values = self.critic(batch, acting)
            if epoch == 0:
                # The weights have not changed since these episodes were played.
                with torch.no_grad():
                    old_values = torch.where(acting, values, self.critic(batch, ~acting))
                old_log_probability = log_probability.detach()
                advantages, value_targets = self._targets(batch, old_values, shares)
            surrogate = clipped_surrogate(
                log_probability - old_log_probability, advantages, settings.ppo_clip
            )
            value_error = clipped_value_error(values, old_values, value_targets, settings.ppo_clip)
            # The two networks share no weights and are clipped apart, so one sum trains both.
            losses = value_error.sub(surrogate).sub(entropy, alpha=settings.entropy_weight)
            backward_in_place(losses, shares)
            norms = self.actor_optimiser.step(), self.critic_optimiser.step()
        return Update((losses.detach() * shares).sum().item(), math.hypot(*norms))

    def _targets(self, batch: Batch, normalised_values: Tensor, shares: Tensor) -> tuple[Tensor, Tensor]:
        values = self.return_moments.denormalise(normalised_values)
        advantages = generalised_advantages(batch, values, self.settings.gamma, self.settings.gae_lambda)
        returns = advantages + values
        self.return_moments.include(returns[shares > 0])
        return standardised(advantages, shares), self.return_moments.normalise(returns)
