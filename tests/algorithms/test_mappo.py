"""MAPPO against numbers worked by hand."""

import math

import numpy as np
import pytest
import torch

from aerial.algorithms.episodes import StepFields, pack
from aerial.algorithms.mappo import Mappo, acting_shares
from aerial.algorithms.ppo_maths import (
    RunningMoments,
    clipped_surrogate,
    clipped_value_error,
    generalised_advantages,
    log_probability_and_entropy,
)
from aerial.envs.interface import EnvSpec
from aerial.experiment.settings import RunSettings

SPEC = EnvSpec(n_agents=2, n_actions=3, obs_size=1, state_size=1, episode_limit=3)


def episode(rewards, terminal=True, second_agent_dies_at=9):
    fields = StepFields(SPEC, with_state=True)
    fields.available[:, :, 1:], fields.actions[:] = 1, 1
    fields.available[second_agent_dies_at:, 1], fields.actions[second_agent_dies_at:, 1] = [1, 0, 0], 0
    fields.rewards[: len(rewards)] = rewards
    return fields.episode(len(rewards), terminal)


def batch_of(*episodes):
    return pack(episodes, SPEC, True, torch.device("cpu"))


@pytest.mark.parametrize(
    ("gae_lambda", "expected"),
    [
        # Returns 1 + 2/2 + 4/4 = 3, then 4 and 4; and 8 + 6/2 = 11 with the bootstrap. Less the values.
        (1.0, [2, 9, 1, 0, -1]),
        # TD errors 1.5, 1.5 and -1, summed with weights 1, 1/4 and 1/16.
        (0.5, [1.8125, 9, 1.25, 0, -1]),
    ],
)
def test_advantages(gae_lambda, expected):
    batch = batch_of(episode([1, 2, 4]), episode([8], terminal=False))
    values = torch.tensor([1.0, 2, 3, 6, 5])[:, None]
    assert generalised_advantages(batch, values, 0.5, gae_lambda)[:, 0].tolist() == expected


def test_dead_agents_and_bootstrap_rows_have_no_share():
    shares = acting_shares(batch_of(episode([0, 0], terminal=False, second_agent_dies_at=1)))
    torch.testing.assert_close(shares, torch.tensor([[1, 1], [1, 0], [0, 0]]) / 3)


def test_the_surrogate_clips_only_what_would_gain():
    log_ratio = torch.tensor([1.5, 0.5, 1.5, 0.5, 1.05]).log().requires_grad_()
    surrogate = clipped_surrogate(log_ratio, torch.tensor([2.0, 2, -2, -2, 2]), 0.1)
    assert surrogate.tolist() == pytest.approx([2.2, 1, -3, -1.8, 2.1])
    assert torch.autograd.grad(surrogate.sum(), log_ratio)[0].tolist() == pytest.approx([0, 1, -3, 0, 2.1])


def test_the_value_loss_takes_the_worse_error():
    values = torch.tensor([0.5, -0.5, 0.05], requires_grad=True)
    error = clipped_value_error(values, torch.zeros(3), torch.ones(3), 0.1)
    assert error.tolist() == pytest.approx([0.81, 2.25, 0.9025])
    assert torch.autograd.grad(error.sum(), values)[0].tolist() == pytest.approx([0, -3, -1.9])


def test_the_policy_ignores_unavailable_actions():
    logits, available = torch.tensor([[1.0, 50, 3]]).log(), torch.tensor([[True, False, True]])
    log_probability, entropy = log_probability_and_entropy(logits, available, torch.tensor([2]))
    assert log_probability.exp().item() == pytest.approx(0.75)
    assert entropy.item() == pytest.approx(0.5623351)


def test_running_moments_cover_all_returns_so_far():
    moments = RunningMoments()
    moments.include(torch.tensor([2.0, 4, 4, 4]))
    moments.include(torch.tensor([5.0, 5, 7, 9]))
    assert moments.normalise(torch.tensor(9.0)) == 2
    assert moments.denormalise(torch.tensor(-1.0)) == 3


@pytest.mark.usefixtures("both_kernel_versions")
def test_a_whole_first_loss():
    learner = Mappo(RunSettings(algorithm="mappo", env="3m", gamma=1, ppo_epochs=1, ppo_episodes=2), SPEC)
    with torch.no_grad():
        for parameter in learner.parameters():
            parameter.zero_()
        learner.critic.rest[-1].bias.fill_(0.5)
    rng = np.random.default_rng(0)
    assert learner.learn(episode([1, 2], second_agent_dies_at=1), 1, rng) is None
    update = learner.learn(episode([7]), 2, rng)
    # Living agents' returns are 3, 3, 2, 7, 7. Standardised, their squared error from 0.5 is 1 + 0.25.
    # Standardised advantages average 0, and two equally likely actions have an entropy of log 2.
    assert update.loss == pytest.approx(1.25 - 0.01 * math.log(2))
    assert learner.return_moments.sums.tolist() == [5, 22, 120]
    assert learner.episodes == []
