"""The adapter, over a fake client that has the real one's traps. These tests need no smac."""

import numpy as np
import pytest

from aerial.envs import make_batch, make_smac
from aerial.envs.errors import UserError
from aerial.envs.interface import EpisodeLost
from aerial.envs.log_stamp import stamps_among
from aerial.envs.sc2 import game, installation

SEEDS = np.array([2**63 - 1])
STOP = np.ones((1, 3), int)


class FakeClient:
    """3m. Each step pays for 73 points, and the third times out. `drop_at` counts resets and steps."""

    def __init__(self, seed, drop_at):
        self.seed, self.calls_left = seed, drop_at
        self.games_started = self._episode_count = 0
        self.max_reward, self.closed = 230, False

    def _call_game(self):
        self.calls_left -= 1
        if self.calls_left == 0:
            raise EpisodeLost("the connection to the game was lost")

    def reset(self):
        self._call_game()
        if self._episode_count == 0:
            self.games_started += 1
            self.max_reward += 2 * 135  # It looked twice before the armies were complete.
        self.steps = 0
        return self.get_obs(), self.get_state()

    def step(self, actions):
        self._call_game()
        self.steps += 1
        done = self.steps == 3
        self._episode_count += done
        info = {"battle_won": False, "dead_allies": 1, "dead_enemies": 2}
        return 73 * 20 / self.max_reward, done, info | ({"episode_limit": True} if done else {})

    def get_obs(self):
        return [np.full(30, self.steps + 1.0)] * 3

    def get_state(self):
        return np.full(48, self.steps)

    def get_avail_actions(self):
        return [[0, 1, 1, 0, 0, 0, 0, 0, 0]] * 3

    def close(self):
        self.closed = True


@pytest.fixture
def fake_clients(monkeypatch):
    """Call it with the `drop_at` of the first clients. Returns the list that all clients will join."""

    def install(*drops):
        clients, drops = [], iter(drops)

        def new_client(map_name, seed):
            clients.append(FakeClient(seed, next(drops, np.inf)))
            return clients[-1]

        monkeypatch.setattr(game, "check_installation", lambda maps: None)
        monkeypatch.setattr(installation, "game_build", lambda: "4.10 (build 75689)")
        monkeypatch.setattr(game, "_new_client", new_client)
        return clients

    return install


def test_early_resets_start_one_game_and_keep_the_reward_scale(fake_clients):
    clients, batch = fake_clients(), make_batch("3m", 1, "sc2")
    for _ in range(3):
        batch.reset(SEEDS)
    batch.step(STOP)
    assert batch.reward[0] == pytest.approx(73 * 20 / 365)
    assert [(client.games_started, client.seed) for client in clients] == [(1, 2**32 - 1)]


def test_an_episode_fills_the_arrays_and_then_stands_still(fake_clients):
    clients, batch = fake_clients(), make_batch("3m", 1, "sc2")
    batch.reset(SEEDS)
    for _ in range(4):
        batch.step(STOP)
    batch.reset(SEEDS, np.array([False]))
    assert (batch.obs == 4).all() and (batch.state == 3).all()
    assert (batch.reward[0], batch.done[0], batch.timed_out[0], batch.won[0]) == (0, True, True, False)
    assert (batch.dead_allies[0], batch.dead_enemies[0]) == (1, 2)
    batch.close()
    assert clients[0].closed


@pytest.mark.parametrize("action", [0, 9, -8])
def test_an_unavailable_action_never_reaches_the_game(fake_clients, action):
    clients, batch = fake_clients(), make_batch("3m", 1, "sc2")
    batch.reset(SEEDS)
    with pytest.raises(UserError, match=f"agent 2 cannot take action {action}"):
        batch.step(np.array([[1, 1, action]]))
    assert clients[0].steps == 0


@pytest.mark.parametrize("drop_at", [1, 2, 4], ids=["in reset", "in the random steps", "in play"])
def test_a_lost_game_is_closed_and_replaced(fake_clients, drop_at):
    clients, batch = fake_clients(drop_at), make_batch("3m", 1, "sc2", phi=0.15, k=2)
    with pytest.raises(EpisodeLost):
        batch.reset(SEEDS)
        batch.step(STOP)
    batch.reset(SEEDS)
    assert [client.closed for client in clients] == [True, False]
    assert (batch.state == 2).all() and not batch.done[0]


def test_make_smac_reports_a_lost_episode_as_cut_short_and_not_as_a_defeat(fake_clients):
    fake_clients(1, 2)
    env = make_smac("3m", backend="sc2")
    env.reset()
    reward, done, info = env.step([1, 1, 1])
    assert (reward, done, info["episode_limit"]) == (0, True, True)
    assert stamps_among(f"{key}_mean" for key in info) == [
        {"backend": "sc2", "version": "4.10 (build 75689)", "phi": "0.0", "k": "0"}
    ]
    assert (env.get_stats()["restarts"], env.get_stats()["battles_game"]) == (2, 0)
    env.reset()
    assert env.step([1, 1, 1])[:2] == (pytest.approx(4), False)


def test_only_losses_in_a_row_end_the_job(fake_clients):
    fake_clients(*[1] * 4, 5, *[1] * 4)
    env = make_smac("3m", backend="sc2")
    env.reset()
    for _ in range(3):
        env.step([1, 1, 1])
    with pytest.raises(UserError, match="failed 5 times without finishing an episode: the connection"):
        env.reset()
    assert env.get_stats()["restarts"] == 8
