"""The network that is trained is the one that plays, on every path."""

import copy
import itertools
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn

from aerial.algorithms.evaluation import evaluate, evaluate_exactly, make_env
from aerial.algorithms.kernels.modules import accelerate
from aerial.algorithms.learner import build_learner
from aerial.algorithms.networks import Agent
from aerial.algorithms.playing.imprint import imprint_of
from aerial.algorithms.playing.stock import stock_parameters
from aerial.algorithms.policy_file import load_policy
from aerial.algorithms.rollout import Rollout
from aerial.algorithms.run import train
from aerial.algorithms.trained_policy import play
from aerial.envs import env_spec
from aerial.envs.errors import UserError
from aerial.experiment.registry import ALGORITHMS
from tests.algorithms.own_networks import DETERMINISTIC, Messages, Negated, Noisy, Tanh, TwoGrus, use
from tests.algorithms.runs import log_of, tiny, weights_of

BATTLE, TIGER = env_spec("3m"), env_spec("dec_tiger")


def greedy_episodes(learner, agent=None):
    """Each is played by `agent`, and checked against the forward pass that `learner` trains."""
    rng, player = np.random.default_rng(0), SimpleNamespace(**vars(learner), agent=agent or learner.agent)
    rollout = Rollout(player, make_env(learner.settings))
    episodes = [rollout.play(0.0, rng) for _ in range(3)]
    batch = learner.pack(episodes)
    best = learner.agent(batch)[0].masked_fill(~batch.available, -torch.inf).argmax(-1)
    assert torch.equal(best[batch.shares > 0], batch.actions[batch.shares > 0])
    return episodes


@pytest.mark.parametrize("algorithm", ["aerial", "cw_qmix", "mappo"])
@pytest.mark.parametrize("network", DETERMINISTIC)
def test_rollouts_play_the_network_that_is_trained(monkeypatch, algorithm, network):
    use(monkeypatch, network)
    learner = build_learner(tiny(algorithm, "3m"), BATTLE)
    learner.update(greedy_episodes(learner))
    greedy_episodes(learner)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_stock_network_keeps_its_compiled_step(algorithm):
    agent = build_learner(tiny(algorithm), TIGER).agent
    assert stock_parameters(agent, TIGER) and stock_parameters(copy.deepcopy(agent), TIGER)


CHANGES = {
    "activation": lambda agent: agent.input.__setitem__(1, nn.Tanh()),
    "more layers": lambda agent: agent.input.append(nn.LayerNorm(64)),
    "hook": lambda agent: agent.register_forward_hook(lambda _, __, result: (-result[0], result[1])),
    "forward": lambda agent: setattr(agent.output, "forward", lambda x: x[..., :9]),
    "parametrisation": lambda agent: nn.utils.parametrize.register_parametrization(
        agent.output, "weight", nn.Softmax(0)
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_to_a_built_learner_plays(change):
    learner = build_learner(tiny(env="3m"), BATTLE)
    stock = greedy_episodes(learner)
    CHANGES[change](learner.agent)
    changed = greedy_episodes(learner)
    assert not all(np.array_equal(a.steps, b.steps) for a, b in zip(stock, changed, strict=True))


@pytest.mark.parametrize("network", [Agent, Messages])
def test_a_copy_whose_weights_are_refreshed_in_place_plays_the_new_ones(monkeypatch, network):
    use(monkeypatch, network)
    learner = build_learner(tiny(env="3m", learning_rate=0.05), BATTLE)
    double = copy.deepcopy(learner.agent)
    learner.update(greedy_episodes(learner, double))
    for ours, theirs in zip(double.parameters(), learner.agent.parameters(), strict=True):
        ours.detach().numpy()[:] = theirs.detach().numpy()
    greedy_episodes(learner, double)


@pytest.mark.parametrize("network", DETERMINISTIC)
def test_episodes_that_are_evaluated_together_do_not_mix(network):
    torch.manual_seed(0)
    agent, settings, seeds = network(BATTLE, 16), tiny(env="3m"), np.arange(5)
    alone, together = (evaluate(agent, make_env(settings, size), seeds) for size in (1, 4))
    assert together == pytest.approx(alone)


@pytest.mark.parametrize("env", ["3m", "dec_tiger"])
def test_evaluation_scores_a_changed_network_like_the_stock_one_that_equals_it(env):
    torch.manual_seed(0)
    spec, settings = env_spec(env), tiny(env=env)
    negated, stock = Negated(spec, 16), Agent(spec, 16)
    nn.init.normal_(negated.output.weight)
    stock.load_state_dict(negated.state_dict())
    assert play(negated, settings, 4) != pytest.approx(play(stock, settings, 4))
    for parameter in stock.output.parameters():
        parameter.detach().neg_()
    assert play(negated, settings, 4) == pytest.approx(play(stock, settings, 4))


@pytest.mark.parametrize("network", [Tanh, Messages, TwoGrus])
def test_a_network_on_packed_gru_is_given_one_step_at_a_time(network):
    agent, rows = network(BATTLE, 16), set()
    accelerate(agent)
    agent.register_forward_pre_hook(lambda _, arguments: rows.add(len(arguments[0].inputs)))
    evaluate(agent, make_env(tiny(env="3m"), 2), np.arange(2))
    assert rows == {2}


class Confiding(nn.Module):
    """Listens once. Then both open the door opposite to what the first agent alone has heard."""

    def forward(self, batch):
        heard, has_listened = batch.inputs[:, :1, :2], batch.inputs[:, :1, 4:5]
        outputs = torch.cat([heard.flip(-1), 2 - 2 * has_listened], -1).expand(-1, 2, -1)
        return outputs, None


def test_dec_tigers_exact_value_follows_messages_between_the_agents():
    outcome = evaluate_exactly(Confiding())
    assert (outcome.mean_return, outcome.length) == pytest.approx((-2 + 0.85 * 20 - 0.15 * 50, 2))


def test_play_turns_dropout_off_and_leaves_the_network_as_it_was():
    torch.manual_seed(0)
    agent, env = Agent(BATTLE, 16), make_env(tiny(env="3m"), 4)
    without = evaluate(agent, env, np.arange(4))
    agent.input.append(nn.Dropout(0.9))
    assert evaluate(agent, env, np.arange(4)) == pytest.approx(without)
    assert all(module.training for module in agent.modules())


def test_tests_of_a_noisy_network_do_not_change_what_it_learns(tmp_path, monkeypatch):
    use(monkeypatch, Noisy)
    for interval in (10, 60):
        train(tiny(test_interval_steps=interval), tmp_path / str(interval))
    assert weights_of(tmp_path / "10") == weights_of(tmp_path / "60")
    assert log_of(tmp_path / "10")[-1] == log_of(tmp_path / "60")[-1]


@pytest.mark.parametrize("field", ["state", "actions", "rewards"])
def test_a_network_that_reads_what_agents_cannot_know_is_refused(field):
    class Peeking(Agent):
        def forward(self, batch):
            outputs, memory = super().forward(batch)
            return outputs + getattr(batch, field).sum(), memory

    with pytest.raises(UserError, match=f"reads batch.{field}"):
        evaluate_exactly(Peeking(TIGER, 8))


@pytest.mark.parametrize(
    ("algorithm", "network"), list(zip(itertools.cycle(["qmix", "mappo"]), DETERMINISTIC))
)
def test_a_saved_policy_is_the_network_that_was_trained(tmp_path, monkeypatch, algorithm, network):
    use(monkeypatch, network)
    train(tiny(algorithm), tmp_path)
    agent = load_policy(tmp_path)
    assert type(agent) is network
    assert evaluate_exactly(agent).mean_return == pytest.approx(float(log_of(tmp_path)[-1]["return"]))


class Cooling(Agent):
    def __init__(self, spec, width):
        super().__init__(spec, width)
        self.temperature = 1

    def forward(self, batch):
        self.temperature *= 0.9 if self.training else 1
        outputs, memory = super().forward(batch)
        return outputs / self.temperature, memory


def test_a_saved_policy_keeps_a_number_that_training_changed(tmp_path, monkeypatch):
    use(monkeypatch, Cooling)
    train(tiny(), tmp_path)
    assert load_policy(tmp_path).temperature == pytest.approx(0.9 ** int(log_of(tmp_path)[-1]["updates"]))


class Capped(Negated):
    """Differs from its parent only on values that no made-up episode reaches."""

    def forward(self, batch):
        outputs, memory = super().forward(batch)
        return outputs.clamp(max=1e6), memory


@pytest.mark.parametrize(
    ("trained", "now", "cause"),
    [(Tanh, Agent, "computes something else"), (Negated, Capped, "computes"), (Messages, Agent, "message")],
)
def test_a_policy_whose_code_has_changed_is_refused(tmp_path, monkeypatch, trained, now, cause):
    use(monkeypatch, trained)
    train(tiny(), tmp_path)
    use(monkeypatch, now)
    with pytest.raises(UserError, match=f"{trained.__name__}, which this code cannot rebuild: .*{cause}"):
        load_policy(tmp_path)


def test_a_stock_policy_stays_stock_once_the_agent_is_edited(tmp_path, monkeypatch):
    train(tiny(), tmp_path)
    use(monkeypatch, Negated)
    assert stock_parameters(load_policy(tmp_path), TIGER)


@pytest.mark.parametrize("network", [Messages, TwoGrus])
def test_a_change_to_the_kernels_cannot_lock_a_saved_policy_out(monkeypatch, network):
    agent = network(TIGER, 8)
    imprint = imprint_of(agent, TIGER)
    accelerate(agent)
    for kernel in ("modules.dense", "gru.is_fast"):
        monkeypatch.delattr(f"aerial.algorithms.kernels.{kernel}")
    assert imprint_of(agent, TIGER).matches(imprint)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("network", [Agent, *DETERMINISTIC])
def test_a_network_on_a_gpu_plays_as_on_the_cpu(network):
    torch.manual_seed(0)
    agent, env = network(BATTLE, 16), make_env(tiny(env="3m"), 4)
    on_cpu = evaluate(agent, env, np.arange(4))
    assert evaluate(agent.cuda(), env, np.arange(4)) == pytest.approx(on_cpu)
