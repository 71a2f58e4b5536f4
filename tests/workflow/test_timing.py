"""`aerial plan`'s measurement, on a clock that the test moves."""

import itertools

import pytest

from aerial.algorithms import run as training
from aerial.experiment import costs, machine_speed
from aerial.experiment.machine_speed import Probe
from aerial.experiment.plan import load_plan
from aerial.experiment.settings import resolve
from aerial.workflow import timing
from aerial.workflow.estimate import describe, estimate


@pytest.mark.parametrize(("algorithm", "first", "every"), [("qmix", 32, 1), ("mappo", 8, 8)])
def test_the_estimate_is_the_pace_after_the_updates_begin(monkeypatch, algorithm, first, every):
    now = [0.0]

    def train(settings, folder, on_progress):
        for episode in itertools.count(1):
            on_progress(50 * (episode - 1))
            now[0] += 0.001 + 0.04 * (episode >= first and episode % every == 0) + 9 * (episode == 40)

    monkeypatch.setattr(training, "train", train)
    monkeypatch.setattr(timing.time, "process_time", lambda: now[0])
    reference = costs.reference_seconds_per_step(
        resolve({"algorithm": algorithm, "env": "3s5z", "test_episodes": 1}), 50
    )
    pace = (0.001 + 0.04 / every) / 50
    assert timing.measure(Probe(algorithm, "3s5z"), 1) * reference == pytest.approx(pace, rel=0.01)


def test_only_what_is_not_kept_is_measured(tmp_path, monkeypatch):
    measured = []
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(timing, "measure", lambda probe, seconds: measured.append(probe) or 2.0)
    machine_speed.slowdown.cache_clear()
    runs = load_plan("quick").runs
    for again, total in [(False, 16), (False, 16), (True, 32)]:
        timing.measure_machine(runs, again)
        assert len(measured) == total
    machine_speed.slowdown.cache_clear()


def test_a_run_that_cannot_fit_is_named_with_its_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "8000")
    (tmp_path / "wide.yaml").write_text("extends: quick\nattention_width: 4096\nattention_heads: 64")
    said = describe(estimate(load_plan(tmp_path / "wide.yaml")))
    assert "for its networks" in said and "lower attention_heads or attention_width" in said
