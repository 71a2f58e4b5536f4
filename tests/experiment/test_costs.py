import pytest

from aerial.experiment import costs
from aerial.experiment.settings import resolve


def run(algorithm="qmix", env="3s5z", **changes):
    return resolve({"algorithm": algorithm, "env": env, **changes})


@pytest.fixture
def measured(monkeypatch):
    table = {"3s5z": {"qmix": 1000, "aerial": 4000, "qplex": 2000}, "3m": {"qmix": 100}}
    monkeypatch.setattr(costs, "_measured", lambda: table)
    costs._seconds_per_step.cache_clear()
    yield
    costs._seconds_per_step.cache_clear()


def test_time_is_the_measured_rate_times_the_budget(measured):
    assert costs.seconds(run()) == pytest.approx(2000 + costs.START_SECONDS)
    assert costs.seconds(run(steps=10**6, batch_episodes=64)) == costs.seconds(run())


def test_what_was_not_measured_is_scaled_from_what_was(measured):
    assert costs.seconds_per_step(run("mappo")) == pytest.approx(2000e-6)
    # 8m and 3s5z both have 8 agents and 14 actions, and observations of 80 and 128.
    ratio = (80 + 14 + 8 + 6 * 64 + 14) / (128 + 14 + 8 + 6 * 64 + 14)
    assert costs.seconds_per_step(run(env="8m")) == pytest.approx(1000e-6 * ratio)


def test_memory_on_3s5z_by_hand():
    # 8 agents, observations of 128, 14 actions, a state of 216 and a limit of 150.
    qmix, aerial, history = (
        costs.memory_bytes(run(name), stretch=1) for name in ("qmix", "aerial", "aerial_raw_history")
    )
    replay, update = 5000 * 150 * (8 * (128 + 14 + 1) + 1) * 4, 32 * 150 * 8 * 3000
    attention = 32 * 150 * 8 * 4 * (5 * 64 + 8) * 4  # four heads keep five layers and the shares
    assert aerial == pytest.approx(650e6 + replay + update + attention, rel=1e-3)
    assert qmix - (aerial - attention) == 5000 * 150 * 216 * 4
    assert costs.memory_bytes(run("qplex"), stretch=1) - qmix == 2 * update
    assert history - qmix == 4 * 4 * 192 * 151 * 8 * (128 + 14 + 8)


def test_short_runs_and_mappo_fill_no_replay_buffer():
    assert costs.checkpoint_bytes(run(steps=1000)) < 10e6
    assert costs.checkpoint_bytes(run("mappo")) < 10e6
