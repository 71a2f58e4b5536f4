"""oxwhirl's smac and pysc2, playing against the stand-in game."""

import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from aerial.algorithms.run import train
from aerial.analysis.paper import MAPS
from aerial.envs import make_batch, make_smac
from aerial.envs.errors import UserError
from aerial.envs.interface import EpisodeLost
from aerial.experiment.run_folder import EVALUATIONS, read_record
from aerial.experiment.settings import resolve
from tests.envs.play import aggressive_actions, random_actions

smac_env = pytest.importorskip("smac.env")

pytestmark = pytest.mark.slow


def started_games(game_folder):
    return (game_folder / "pids").read_text().split()


def is_running(pid):
    try:
        return "zombie" not in Path("/proc", pid, "status").read_text()
    except FileNotFoundError, ProcessLookupError:
        return False


def assert_same_view(theirs, ours):
    assert theirs.get_avail_actions() == ours.available[0].tolist()
    np.testing.assert_allclose(theirs.get_obs(), ours.obs[0], rtol=0, atol=1e-6)
    np.testing.assert_allclose(theirs.get_state(), ours.state[0], rtol=0, atol=1e-6)


@pytest.mark.parametrize("map_name", [*MAPS, "3m"])
def test_unmodified_smac_sees_what_the_simulator_shows(game_folder, map_name):
    theirs, ours = smac_env.StarCraft2Env(map_name, seed=7), make_batch(map_name, 1)
    rng = np.random.default_rng(0)
    wins = 0
    for episode, policy in enumerate([random_actions, aggressive_actions] * 5):
        theirs.reset()
        ours.reset(np.array([7 + episode]))
        assert_same_view(theirs, ours)
        while not ours.done[0]:
            actions = policy(ours.available, rng)
            reward, done, info = theirs.step(actions[0])
            ours.step(actions)
            assert_same_view(theirs, ours)
            assert (reward, done) == (pytest.approx(ours.reward[0], abs=1e-5), ours.done[0])
            assert info == {
                "battle_won": ours.won[0],
                "dead_allies": ours.dead_allies[0],
                "dead_enemies": ours.dead_enemies[0],
            }
        wins += ours.won[0]
    assert theirs.get_env_info() == make_smac(map_name).get_env_info()
    theirs.close()
    assert wins or map_name != "3m", "no battle was won, so the winning reward went unchecked"


def test_early_resets_start_one_game_and_keep_the_reward_scale(game_folder):
    real, simulated = make_batch("3m", 1, "sc2"), make_batch("3m", 1)
    for _ in range(3):
        real.reset(np.array([5]))
    simulated.reset(np.array([5 + 2]))
    rng, total = np.random.default_rng(0), 0
    while not real.done[0]:
        actions = aggressive_actions(real.available, rng)
        real.step(actions)
        simulated.step(actions)
        assert real.reward[0] == pytest.approx(simulated.reward[0])
        total += real.reward[0]
    real.close()
    assert total > 0
    (pid,) = started_games(game_folder)
    assert not is_running(pid)


@pytest.mark.parametrize("k", [0, 5])
def test_a_crash_loses_the_episode_and_the_next_reset_starts_a_new_game(game_folder, k):
    (game_folder / "drop_after_steps").write_text("2")
    real, seeds, stop = make_batch("3m", 1, "sc2", k=k), np.array([0]), np.ones((1, 3), int)
    with pytest.raises(EpisodeLost):
        real.reset(seeds)
        for _ in range(3):
            real.step(stop)
    real.reset(seeds)
    assert not real.done[0]
    assert list(map(is_running, started_games(game_folder))) == [False, True]
    real.close()


def test_a_game_that_never_starts_ends_in_one_clear_error(game_folder):
    (game_folder / "Versions" / "Base75689" / "SC2_x64").write_text("not a program")
    with pytest.raises(
        UserError, match="failed 5 times without finishing an episode: the game did not start"
    ):
        make_smac("3m", backend="sc2").reset()


@pytest.mark.parametrize("variable", ["http_proxy", "HTTP_PROXY"])
def test_the_game_is_reached_directly_when_a_proxy_is_set(game_folder, monkeypatch, variable):
    asked = []

    class RefusingProxy(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            asked.append(self.path)
            self.send_error(403)

    for name in ("http_proxy", "HTTP_PROXY", "no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with HTTPServer(("127.0.0.1", 0), RefusingProxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        monkeypatch.setenv(variable, f"http://127.0.0.1:{proxy.server_port}")
        env = make_smac("3m", backend="sc2")
        try:
            env.reset()
            assert not env.step([1, 1, 1])[1]
        finally:
            env.close()
            proxy.shutdown()
    assert (asked, env.get_stats()["restarts"], os.environ.get("no_proxy")) == ([], 0, None)


def test_the_game_dies_with_a_killed_job(game_folder):
    script = "import aerial.envs as e; e.make_smac('3m', backend='sc2').reset(); input('ready\\n')"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as job:
        job.stdout.readline()
        (pid,) = started_games(game_folder)
        assert is_running(pid)
        job.kill()
    for _ in range(600):
        if is_running(pid):
            time.sleep(0.1)
    assert not is_running(pid)


@pytest.mark.parametrize("algorithm", ["aerial", "mappo"])
def test_training_replays_and_counts_a_dropped_episode(game_folder, tmp_path, algorithm):
    (game_folder / "drop_after_steps").write_text("150")
    where = {"algorithm": algorithm, "env": "3m", "backend": "sc2", "phi": 0.15, "k": 3}
    budget = {"steps": 900, "test_interval_steps": 450, "test_episodes": 2, "final_test_episodes": 2}
    train(resolve(where | budget), tmp_path / "run")
    record, evaluations = read_record(tmp_path / "run"), pd.read_csv(tmp_path / "run" / EVALUATIONS)
    assert (record.state, record.restarts, record.backend_version) == ("finished", 1, "4.10 (build 75689)")
    assert evaluations["step"].tolist() == [0, 450, 900]
    assert evaluations["updates"].iloc[-1] > 0
    assert not any(map(is_running, started_games(game_folder)))
