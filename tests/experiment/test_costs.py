import pytest

from aerial.algorithms.learner import build_learner
from aerial.envs import env_spec
from aerial.experiment import costs, machine_speed
from aerial.experiment.machine_speed import Probe
from aerial.experiment.network_sizes import layers, total
from aerial.experiment.registry import ALGORITHMS
from aerial.experiment.settings import RunSettings, reads, resolve

SIZES = [name for name in RunSettings.model_fields if name.endswith(("_width", "_heads", "_kernels"))]


def run(algorithm="qmix", env="3s5z", **changes):
    return resolve({"algorithm": algorithm, "env": env, **changes})


@pytest.fixture
def nothing_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    machine_speed.slowdown.cache_clear()
    yield
    machine_speed.slowdown.cache_clear()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_weights_are_those_of_the_real_networks(algorithm):
    changes = {
        name: 3 * RunSettings.model_fields[name].default // 2
        for name in SIZES
        if reads(algorithm, "3m", name)
    }
    settings = run(algorithm, "3m", **changes)
    learner = build_learner(settings, env_spec("3m"))
    weights = sum(each.numel() for each in learner.parameters() if each.requires_grad)
    assert total(layers(settings)).weights == pytest.approx(weights, rel=0.04)  # It leaves out the biases.


@pytest.mark.parametrize("name", SIZES)
def test_time_memory_and_disk_follow_every_size(name):
    for algorithm in (each for each in ALGORITHMS if reads(each, "3s5z", name)):
        usual, larger = run(algorithm), run(algorithm, **{name: 2 * RunSettings.model_fields[name].default})
        for cost in (costs.seconds, costs.memory_bytes, costs.checkpoint_bytes, costs.gpu_bytes):
            assert cost(larger) > cost(usual)


def test_wide_attention_is_not_planned_as_small():
    wide = run("aerial", "3m", attention_width=4096, attention_heads=64, steps=80_000)
    one_layer = 64 * 4096**2 * 4
    assert costs.memory_bytes(wide) > 3 * 4 * one_layer and costs.checkpoint_bytes(wide) > 3 * one_layer
    assert costs.seconds(wide) > 1000 * costs.seconds(run("aerial", "3m", steps=80_000))


def test_a_kept_measurement_scales_its_own_runs(nothing_kept, tmp_path):
    runs = [run(), run(env="8m", agent_width=32), run(env="dec_tiger"), run("qplex")]
    before = [costs.seconds_per_step(each) for each in runs]

    def scales():
        return [costs.seconds_per_step(each) / usual for each, usual in zip(runs, before, strict=True)]

    machine_speed.keep(Probe("qmix", "3s5z"), 3)
    assert scales() == pytest.approx([3, 3, 1, 1])
    (kept,) = tmp_path.glob("speed/*/*")
    kept.write_text("")
    machine_speed.slowdown.cache_clear()
    assert scales() == [1] * 4


def test_the_replay_on_3s5z_by_hand():
    # 8 agents, observations of 128, 14 actions, a state of 216 and a limit of 150.
    qmix, aerial = (costs.memory(run(name), stretch=1).replay for name in ("qmix", "aerial"))
    assert aerial == 5000 * 150 * (8 * (128 + 14 + 1) + 1) * 4
    assert qmix - aerial == 5000 * 150 * 216 * 4


def test_short_runs_and_mappo_fill_no_replay_buffer():
    assert costs.checkpoint_bytes(run(steps=1000)) < 10e6
    assert costs.checkpoint_bytes(run("mappo")) < 10e6
