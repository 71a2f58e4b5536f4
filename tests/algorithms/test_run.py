import errno
import os

import numpy as np
import pytest
from filelock import FileLock
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from aerial.algorithms.evaluation import evaluate
from aerial.algorithms.policy_file import load_policy
from aerial.algorithms.run import train
from aerial.algorithms.trained_policy import play, record_battle
from aerial.envs import make_batch
from aerial.envs.errors import UserError
from aerial.envs.interface import EpisodeLost
from aerial.envs.messy import MessyBatch
from aerial.experiment.registry import ALGORITHMS
from aerial.experiment.run_folder import read_record
from tests.algorithms.runs import log_of, result_of, stop_at, tiny, weights_of


@pytest.mark.parametrize("env", ["dec_tiger", "3m"])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_stopped_and_moved_run_ends_like_an_unbroken_one(algorithm, env, tmp_path):
    settings = tiny(algorithm, env)
    train(settings, tmp_path / "whole")
    stop_at(settings.steps * 0.6, settings, tmp_path / "broken")
    assert read_record(tmp_path / "broken").state == "stopped"
    moved, seen = (tmp_path / "broken").rename(tmp_path / "moved"), []
    train(settings, moved, on_progress=seen.append)
    assert seen[0] >= settings.steps * 0.6
    assert result_of(moved) == result_of(tmp_path / "whole")
    assert read_record(moved).state == "finished"
    assert not list(moved.glob("*checkpoint*"))


def test_the_logs_follow_the_protocol(tmp_path):
    train(tiny(env="3m"), tmp_path)
    rows = log_of(tmp_path)
    assert [(row["step"], row["episodes"]) for row in rows] == [
        ("0", "2"),
        ("125", "2"),
        ("250", "2"),
        ("300", "3"),
    ]
    assert all(0 <= int(row["env_steps"]) - int(row["step"]) < 60 for row in rows)
    assert all(int(row["updates"]) == int(row["train_episodes"]) - 2 for row in rows[1:])
    board = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    losses = [float(row["loss"]) for row in log_of(tmp_path, "training.csv")]
    assert [event.value for event in board.Scalars("training/loss")] == pytest.approx(losses)


def test_weights_depend_on_the_seed_and_not_on_the_tests(tmp_path):
    changes = {"same": {}, "tests": {"test_episodes": 40, "test_interval_steps": 70}, "seed": {"seed": 1}}
    for name, change in changes.items():
        train(tiny(env="3m", **change), tmp_path / name)
    assert weights_of(tmp_path / "same") == weights_of(tmp_path / "tests") != weights_of(tmp_path / "seed")


def test_an_evaluation_does_not_depend_on_how_many_battles_run_at_once(tmp_path):
    train(tiny(env="3m"), tmp_path)
    envs = [make_batch("3m", size, phi=0.2, k=5) for size in (1, 4)]
    agent = load_policy(tmp_path)
    assert evaluate(agent, envs[0], np.arange(7)) == pytest.approx(evaluate(agent, envs[1], np.arange(7)))


def test_a_finished_policy_plays_under_other_settings(tmp_path):
    train(tiny(env="3m"), tmp_path)
    agent, plain = load_policy(tmp_path), tiny(env="3m", phi=0, k=0)
    outcome = play(agent, plain, episodes=1)
    assert outcome != play(agent, tiny(env="3m"), episodes=1)
    assert len(record_battle(agent, plain)) == outcome.length + 1


@pytest.mark.parametrize(("bootstrap_horizon", "rows_of_a_full_episode"), [(False, 4), (True, 5)])
def test_only_bootstrap_horizon_looks_past_the_last_step(bootstrap_horizon, rows_of_a_full_episode, tmp_path):
    exploring = {"epsilon_start": 1, "epsilon_end": 1, "batch_episodes": 5000, "replay_episodes": 5000}
    stop_at(
        3000,
        tiny(steps=4000, test_interval_steps=4000, bootstrap_horizon=bootstrap_horizon, **exploring),
        tmp_path,
    )
    with np.load(tmp_path / "checkpoint.npz") as checkpoint:
        rows = {len(checkpoint[name]) for name in checkpoint if name.startswith("episode/")}
    assert rows == {1, 2, 3, rows_of_a_full_episode}


def test_a_folder_refuses_other_settings_and_a_second_process(tmp_path):
    stop_at(30, tiny(), tmp_path)
    before = (tmp_path / "checkpoint.npz").read_bytes()
    with pytest.raises(UserError, match=r"learning_rate 0\.0005, not 0\.1"):
        train(tiny(learning_rate=0.1), tmp_path)
    with FileLock(tmp_path / "run.lock"), pytest.raises(UserError, match="another process"):
        train(tiny(), tmp_path)
    assert (tmp_path / "checkpoint.npz").read_bytes() == before
    assert read_record(tmp_path).state == "stopped"


def test_someone_elses_log_is_never_overwritten(tmp_path):
    (tmp_path / "evaluations.csv").write_text("mine")
    with pytest.raises(UserError, match=r"evaluations\.csv but no run\.json"):
        train(tiny(), tmp_path)
    assert (tmp_path / "evaluations.csv").read_text() == "mine"


def test_a_finished_run_is_left_as_it_is(tmp_path):
    train(tiny(), tmp_path)
    log = (tmp_path / "evaluations.csv").read_bytes()
    train(tiny(), tmp_path, on_progress=pytest.fail)
    assert (tmp_path / "evaluations.csv").read_bytes() == log


@pytest.mark.parametrize("algorithm", ["qmix", "mappo"])
def test_a_run_that_diverges_fails_by_name(algorithm, tmp_path):
    with pytest.raises(UserError, match=f"{algorithm} diverged on 3m at step"):
        train(tiny(algorithm, "3m", learning_rate=1e30), tmp_path)
    record = read_record(tmp_path)
    assert (record.state, "diverged" in record.error) == ("failed", True)
    assert not (tmp_path / "policy.npz").exists()


def test_the_last_good_checkpoint_survives_a_full_disk(tmp_path, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"half of a checkpoint")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    train(tiny(), tmp_path / "whole")
    stop_at(30, tiny(), tmp_path / "full")
    with monkeypatch.context() as patch, pytest.raises(OSError, match=r"No space left.*checkpoint\.npz"):
        patch.setattr(np, "savez", fill_the_disk)
        train(tiny(), tmp_path / "full", checkpoint_seconds=0)
    assert read_record(tmp_path / "full").state == "failed"
    seen = []
    train(tiny(), tmp_path / "full", on_progress=seen.append)
    assert seen[0] >= 30
    assert result_of(tmp_path / "full") == result_of(tmp_path / "whole")


def test_a_damaged_checkpoint_is_named_and_kept(tmp_path):
    stop_at(30, tiny(), tmp_path)
    os.truncate(tmp_path / "checkpoint.npz", 1000)
    with pytest.raises(UserError, match=r"checkpoint\.npz is damaged"):
        train(tiny(), tmp_path)
    assert (tmp_path / "checkpoint.npz").exists()


def test_a_pickle_in_a_policy_is_never_loaded(tmp_path):
    train(tiny(), tmp_path)
    np.savez(tmp_path / "policy.npz", **{name: np.array([print]) for name in weights_of(tmp_path)})
    with pytest.raises(UserError, match=r"policy\.npz is damaged"):
        load_policy(tmp_path)


def test_a_dropped_episode_is_replayed_and_counted(tmp_path, monkeypatch):
    calls, step = iter(range(10**6)), MessyBatch.step

    def flaky_step(self, actions):
        if next(calls) in (3, 100):  # in the first test, and in training
            raise EpisodeLost
        step(self, actions)

    train(tiny(env="3m"), tmp_path / "steady")
    monkeypatch.setattr(MessyBatch, "step", flaky_step)
    train(tiny(env="3m"), tmp_path / "flaky")
    assert read_record(tmp_path / "flaky").restarts == 2
    assert log_of(tmp_path / "flaky")[0] == log_of(tmp_path / "steady")[0]


def test_a_missing_gpu_is_said_before_anything_is_written(tmp_path):
    with pytest.raises(UserError, match="'cuda:99' is not available"):
        train(tiny(), tmp_path / "run", device="cuda:99")
    assert not (tmp_path / "run").exists()
