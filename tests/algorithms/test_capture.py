"""The GPU's way of training. Without a GPU, all but the graphs and the fused GRU runs on the CPU."""

import copy
import dataclasses
import random
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from torch import nn

from aerial.algorithms import value_algorithms
from aerial.algorithms.contexts import State
from aerial.algorithms.episodes import Episode, random_episode
from aerial.algorithms.gpu.graphs import Recorder
from aerial.algorithms.gpu.learning import CapturedLearning
from aerial.algorithms.gpu.replay import DeviceReplay, PaddedBatches, padded_lengths, padded_rows
from aerial.algorithms.gpu.streams import Schedule
from aerial.algorithms.gpu.trial import obstacle
from aerial.algorithms.kernels.bridge import plain_torch
from aerial.algorithms.learner import build_learner
from aerial.algorithms.mixers import QmixMixer
from aerial.algorithms.team_value import TeamValue
from aerial.algorithms.value_learner import ValueLearner
from aerial.experiment.settings import RunSettings
from tests.algorithms.golden_files import NAMES, SPEC, WIDTHS, golden_learner, golden_value, online_parameters

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
RECORDER = Recorder if DEVICE == "cuda" else lambda: lambda work: work


@pytest.fixture(autouse=True)
def kernels_of_a_gpu():
    with plain_torch() if DEVICE == "cpu" else nullcontext():
        yield


def learner_on(device, algorithm="qmix", **settings):
    return build_learner(RunSettings(algorithm=algorithm, env="3m", **WIDTHS, **settings), SPEC, device)


def any_episode(rng, longest=SPEC.episode_limit, with_state=True):
    steps = random_episode(SPEC, int(rng.integers(1, longest + 1)), with_state, rng).steps
    return Episode(steps, terminal=len(steps) == 1 or rng.random() < 0.7)


@pytest.mark.parametrize("algorithm", NAMES)
def test_three_padded_updates_match_the_authors(algorithm):
    golden, source, episodes = golden_learner(algorithm)
    learner = learner_on(DEVICE, algorithm)
    learner.load_state_dict(source.state_dict())
    learner.episodes = episodes
    captured = CapturedLearning(learner, RECORDER, pad=lambda rows: rows + 6)
    for loss, norm in zip(golden["loss"], golden["gradient_norm"], strict=True):
        captured.start(range(len(episodes)))
        assert captured.finish() == pytest.approx((loss, norm), rel=1e-5)
    for name, parameter in online_parameters(learner).items():
        expected = golden_value(golden, "after", name)
        np.testing.assert_allclose(parameter.detach().cpu(), expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize("looks_ahead", [True, False])
def test_updating_during_an_episode_keeps_the_protocol(looks_ahead):
    schedule = {"batch_episodes": 3, "replay_episodes": 9, "target_interval_episodes": 4}
    usual, learner = learner_on("cpu", **schedule), learner_on(DEVICE, **schedule)
    captured, source = CapturedLearning(learner, RECORDER), np.random.default_rng(0)
    usual_rng, rng = np.random.default_rng(1), np.random.default_rng(1)
    for number in range(1, 41):
        if looks_ahead:
            captured.foresee(rng)
        # The episode is played with the weights from before its own update.
        torch.testing.assert_close(captured.agent.state_dict(), usual.agent.state_dict(), rtol=0, atol=2e-5)
        episode = any_episode(source, longest=1 if number < 8 else SPEC.episode_limit)
        expected = usual.learn(episode, number, usual_rng)
        assert captured.learn(episode, number, rng) == (expected and pytest.approx(expected, rel=1e-3))
    assert rng.random() == usual_rng.random()


@pytest.mark.parametrize("seed", range(3))
def test_the_ring_gives_the_batches_that_packing_does(seed):
    learner, rng = learner_on(DEVICE, batch_episodes=4, replay_episodes=30), np.random.default_rng(seed)
    replay, moves = DeviceReplay(learner), 0
    for number in range(200):
        learner.store(any_episode(rng, longest=min(1 + number // 25, SPEC.episode_limit)))
        moves += replay.add_newest()
        drawn = rng.permutation(len(learner.episodes))[:4].tolist()
        expected = learner.pack([learner.episodes[index] for index in drawn])
        batches = PaddedBatches(replay, len(drawn), len(expected.rewards))
        batches.select(*replay.locate(drawn))
        found = batches.gather()
        for field in dataclasses.fields(expected)[1:]:
            assert torch.equal(getattr(found, field.name), getattr(expected, field.name)), field.name
    assert 1 < moves < 10


def test_padding_is_small_and_keeps_the_order():
    assert [padded_rows(rows) for rows in (1, 16, 17, 1664, 1665)] == [1, 16, 18, 1664, 1792]
    assert padded_lengths(np.array([9, 5, 4, 1]), 25).tolist() == [9, 9, 6, 1]
    assert padded_lengths(np.array([2, 2, 2]), 8).tolist() == [3, 3, 2]


@pytest.mark.parametrize("seed", range(5))
def test_lanes_keep_every_write_in_order_with_its_reads_and_writes(seed):
    rng, memory, schedule = np.random.default_rng(seed), torch.zeros(40), Schedule(lanes=4)
    uses, before = [], []
    for now in range(60):
        read, written = (set(range(begin, begin + 3)) for begin in rng.integers(38, size=2))
        waits = schedule.place([(memory[min(read) :][:3], False), (memory[min(written) :][:3], True)])
        waits |= {earlier for earlier in range(now) if schedule.lane_of[earlier] == schedule.lane_of[now]}
        before.append(waits.union(*(before[earlier] for earlier in waits)))
        for earlier, (was_read, was_written) in enumerate(uses):
            assert earlier in before[now] or not (was_written & (read | written) or was_read & written)
        uses.append((read, written))
    assert sum(map(len, before)) < 60 * 59 / 2  # Some do run side by side.


class Counting(QmixMixer):
    calls = 0

    def forward(self, choice, context):
        self.calls += 1
        return super().forward(choice, context) * (self.calls < 1000)


class WarmingUp(QmixMixer):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.calls = [0]

    def forward(self, choice, context):
        self.calls[0] += 1
        return super().forward(choice, context) * (self.calls[0] < 1000)


class Centring(QmixMixer):
    def forward(self, choice, context):
        return super().forward(choice, context - context.mean(0))


class Dropping(QmixMixer):
    def forward(self, choice, context):
        return super().forward(choice, nn.functional.dropout(context))


class Tracking(QmixMixer):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.register_buffer("seen", torch.zeros(()))

    def forward(self, choice, context):
        self.seen += context.sum()
        return super().forward(choice, context)


class Branching(QmixMixer):
    def forward(self, choice, context):
        return super().forward(choice, context) * (2 if context.max() > 100 else 1)


class Summing(nn.Module):
    def __init__(self, *_):
        super().__init__()

    def forward(self, choice, context):
        return choice.chosen.sum(1)


def with_mixer(monkeypatch, mixer, kind=ValueLearner):
    def build(settings, spec):
        return kind(settings, spec, TeamValue(settings, spec, State(spec), mixer))

    monkeypatch.setattr(value_algorithms, "qmix", build)
    return learner_on(DEVICE)


@pytest.mark.parametrize("algorithm", [*NAMES, "aerial_qplex"])
def test_every_built_in_value_learner_can_be_captured(algorithm):
    learner = learner_on(DEVICE, algorithm)
    before, generator = copy.deepcopy(learner.state_dict()), torch.get_rng_state()
    assert obstacle(learner) is None
    torch.testing.assert_close(learner.state_dict(), before, rtol=0, atol=0)
    assert torch.equal(torch.get_rng_state(), generator)


@pytest.mark.parametrize(
    ("mixer", "reason"),
    [
        (Counting, "more than its weights"),
        (WarmingUp, "more than its weights"),
        (Centring, "padded"),
        (Dropping, "padded"),
        (Tracking, "more than its weights"),
        pytest.param(
            Branching, "synchroniz", marks=pytest.mark.skipif(DEVICE == "cpu", reason="needs a GPU")
        ),
    ],
)
def test_a_mixer_that_a_graph_would_change_is_not_captured(mixer, reason, monkeypatch):
    assert reason in obstacle(with_mixer(monkeypatch, mixer))
    assert obstacle(with_mixer(monkeypatch, Summing)) is None


@pytest.mark.parametrize("method", ["learn", "store", "draw", "update", "epsilon"])
def test_a_learner_with_its_own_method_is_not_captured(method, monkeypatch):
    own = type("Own", (ValueLearner,), {method: lambda *arguments: None})
    assert obstacle(with_mixer(monkeypatch, QmixMixer, own)) == f"it has its own `{method}`"


def test_the_trial_leaves_the_global_generators_alone():
    def draws(meanwhile):
        learner = learner_on(DEVICE)
        random.seed(5)
        np.random.seed(5)  # noqa: NPY002
        meanwhile(learner)
        return random.random(), np.random.rand()  # noqa: NPY002

    assert draws(obstacle) == draws(lambda _: None)
