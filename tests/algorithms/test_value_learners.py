import dataclasses
import itertools

import numpy as np
import pytest
import torch

from aerial.algorithms.actor import Actor
from aerial.algorithms.episodes import Episode, pack
from aerial.algorithms.mixers import Choice
from aerial.envs.errors import UserError
from aerial.experiment.registry import ALGORITHMS
from tests.algorithms.golden_files import SPEC, episodes_of, load, small_learner

WITHOUT_STATE = ["aerial", "aerial_no_attention", "aerial_qplex"]


@pytest.fixture
def batch():
    return pack(episodes_of(load("qmix"), with_state=True), SPEC, True, torch.device("cpu"))


@pytest.mark.parametrize("algorithm", [*WITHOUT_STATE, "qmix", "aerial_raw_history"])
def test_only_state_based_losses_depend_on_the_state(algorithm, batch):
    learner = small_learner(algorithm)
    before = learner.loss(batch).item()
    batch.state.normal_()
    assert (learner.loss(batch).item() == before) == (algorithm in WITHOUT_STATE)
    assert learner.uses_state == (algorithm not in WITHOUT_STATE)


@pytest.mark.usefixtures("both_kernel_versions")
@pytest.mark.parametrize("algorithm", WITHOUT_STATE)
def test_no_gradient_reaches_the_agent_through_its_context(algorithm, batch):
    team = small_learner(algorithm).team
    team.agent.register_forward_hook(lambda _, __, outputs: (outputs[0].detach(), outputs[1]))
    team(batch, batch.actions)[0].sum().backward()
    assert not any(parameter.grad.any() for parameter in team.agent.parameters())
    assert any(parameter.grad.any() for parameter in team.mixer.parameters())


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("algorithm", ["qmix", "qplex", "aerial_raw_history", *WITHOUT_STATE])
def test_no_joint_action_beats_the_agents_own_greedy_ones(algorithm, seed, batch):
    team = small_learner(algorithm, seed=seed).team
    utilities = 3 * torch.randn(batch.available.shape)
    with torch.no_grad():
        context = team.context(batch, team.agent(batch)[1])
        greedy = Choice(utilities, batch.available, batch.actions).greedy
        best = team.mixer(Choice(utilities, batch.available, greedy), context)
        for joint in itertools.product(range(SPEC.n_actions), repeat=SPEC.n_agents):
            actions = torch.tensor(joint).expand_as(greedy)
            legal = batch.available.gather(2, actions[..., None]).all(1)[:, 0]
            value = team.mixer(Choice(utilities, batch.available, actions), context)
            assert (value <= best + 1e-5)[legal].all()


def test_one_step_episodes_are_fitted_to_their_rewards_without_the_target_network():
    learner = small_learner("qmix")
    learner.target.register_forward_hook(lambda *_: pytest.fail("the target network ran"))
    first_steps = [Episode(episode.steps[:1], terminal=True) for episode in episodes_of(load("qmix"), True)]
    batch = learner.pack(first_steps)
    errors = learner.team(batch, batch.actions)[0].detach().numpy() - [e.total_reward for e in first_steps]
    assert learner.loss(batch).item() == pytest.approx(np.mean(errors**2))


@pytest.mark.parametrize("name", ["agent.gru.weight_hh", "agent.output.bias", "mixer.b1.weight"])
def test_a_gradient_hook_can_freeze_a_weight(name):
    learner = small_learner("qmix")
    learner.team.get_parameter(name).register_hook(lambda gradient: 0 * gradient)
    before = {name: each.clone() for name, each in learner.team.named_parameters()}
    learner.update(episodes_of(load("qmix"), with_state=True))
    assert [key for key, each in learner.team.named_parameters() if torch.equal(each, before[key])] == [name]


def test_the_actor_plays_the_network_that_is_trained():
    golden, learner = load("qmix"), small_learner("qmix")
    actor = Actor(learner.agent, SPEC, size=5)
    learner.update(episodes_of(golden, with_state=True))
    actor.reset()
    steps = [[golden[f"batch/{name}"][:, step].copy() for name in ("obs", "available")] for step in range(6)]
    golden["batch/actions"] = np.stack([actor.act(*step).copy() for step in steps], axis=1)
    batch = learner.pack([episode for episode in episodes_of(golden, True) if episode.terminal])
    assert torch.equal(learner.team(batch, batch.actions)[1].greedy, batch.actions)


def test_the_schedule_of_updates_replay_and_target_copies():
    learner = small_learner("qmix", batch_episodes=3, replay_episodes=4, target_interval_episodes=5)
    episodes, rng = episodes_of(load("qmix"), with_state=True) * 2, np.random.default_rng(0)
    updated, in_step = [], []
    for number, episode in enumerate(episodes, 1):
        updated.append(learner.learn(episode, number, rng) is not None)
        in_step.append(torch.equal(learner.target.agent.output.bias, learner.agent.output.bias))
    assert updated == [False] * 2 + [True] * 8
    assert [number for number, same in enumerate(in_step, 1) if same] == [1, 2, 5, 10]
    assert list(map(id, learner.episodes)) == list(map(id, episodes[-4:]))
    assert [learner.epsilon(step) for step in (0, 25_000, 50_000, 10**6)] == pytest.approx(
        [1, 0.525, 0.05, 0.05]
    )


def test_a_value_learner_that_would_ignore_its_schedule_is_refused(monkeypatch):
    monkeypatch.setitem(ALGORITHMS, "qmix", dataclasses.replace(ALGORITHMS["qmix"], groups="qmix"))
    with pytest.raises(UserError, match="add `value` to its groups"):
        small_learner("qmix")
