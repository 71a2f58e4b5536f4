import numpy as np
import pytest

from aerial.envs import make_batch
from aerial.envs.errors import UserError
from aerial.envs.interface import EnvBatch, EnvSpec
from aerial.envs.messy import MessyBatch
from tests.envs.play import arrays, random_actions, record_episode


class Clock(EnvBatch):
    """Shows the steps since its reset, pays 1 a step, and ends at `limit`. Actions 0 and 2 are barred."""

    def __init__(self, size, limit):
        super().__init__(EnvSpec(2, 5, 3, 1, limit), size)
        self.available[..., [1, 3, 4]] = True
        self.actions, self.seeds = [], []

    def reset(self, seeds, which=None):
        self.seeds += seeds[which].tolist()
        self.state[which], self.obs[which], self.reward[which], self.done[which] = 0, 1, 0, False

    def step(self, actions):
        self.actions.append(actions[~self.done])
        self.reward[:] = ~self.done
        self.state[~self.done] += 1
        self.done |= self.state[:, 0] == self.spec.episode_limit


def started(size=1, limit=100, phi=0.0, k=0):
    batch = MessyBatch(Clock(size, limit), phi, k)
    batch.reset(np.arange(size))
    return batch


def test_each_agent_has_its_own_coin_at_each_step():
    batch = started(40_000, phi=0.15)
    first = batch.obs.copy()
    batch.step(np.ones((batch.size, 2), int))
    assert set(np.unique(first.sum(axis=-1))) == {-3, 3}
    coins = np.concatenate([first[..., 0], batch.obs[..., 0]], axis=1) < 0
    together = coins.T @ coins.astype(float) / batch.size
    np.testing.assert_allclose(together, np.where(np.eye(4), 0.15, 0.15**2), atol=0.006)


def test_phi_changes_only_the_sign_of_observations():
    clean, messy = (record_episode(make_batch("3m", 1, phi=phi, k=4), 0, [3]) for phi in (0, 0.5))
    assert [step[1:] for step in messy] == [step[1:] for step in clean]
    clean_obs, messy_obs = (np.array([step[0] for step in trace]) for trace in (clean, messy))
    kept, negated = ((messy_obs == sign * clean_obs).all(axis=-1) for sign in (1, -1))
    assert (kept | negated).all() and not kept.all() and not negated.all()


def test_the_random_steps_are_uniform_over_available_actions_and_unpaid():
    batch = started(3000, k=10)
    shares = np.bincount(np.ravel(batch.unwrapped.actions)) / (3000 * 10 * 2)
    assert shares == pytest.approx([0, 1 / 3, 0, 1 / 3, 1 / 3], abs=0.01)
    assert (batch.state == 10).all() and not batch.reward.any() and not batch.done.any()


@pytest.mark.parametrize(("k", "steps_into_battle", "battles"), [(3, 3, 1), (4, 0, 2), (5, 1, 2), (11, 3, 3)])
def test_a_battle_that_ends_restarts_and_the_count_goes_on(k, steps_into_battle, battles):
    batch = started(limit=4, k=k)
    assert len(batch.unwrapped.actions) == k
    assert (batch.state[0, 0], batch.done[0]) == (steps_into_battle, False)
    assert len(set(batch.unwrapped.seeds)) == battles


def test_the_largest_k_still_gives_an_episode_to_play():
    batch = make_batch("3m", 200, k=59)
    batch.reset(np.arange(200))
    assert not batch.done.any() and batch.available[..., 1].any(axis=1).all()


def test_a_finished_episode_keeps_its_last_observation():
    batch = started(100, limit=1, phi=0.5)
    batch.step(np.ones((100, 2), int))
    last = batch.obs.copy()
    batch.step(np.ones((100, 2), int))
    assert (batch.obs == last).all()


@pytest.mark.parametrize("k", [0, 10, 45])
def test_an_episode_depends_only_on_its_seed_and_actions(k):
    alone, among_others = (make_batch("3m", size, phi=0.15, k=k) for size in (1, 3))
    traces = [record_episode(alone, 0, [seed]) for seed in (0, 2**63 - 1)]
    assert traces == [record_episode(among_others, 1, [9, seed, 4]) for seed in (0, 2**63 - 1)]
    assert traces[0] != traces[1]


def test_restarting_finished_slots_leaves_the_others_alone():
    batch, rng = make_batch("3m", 4, phi=0.15, k=10), np.random.default_rng(0)
    batch.reset(np.arange(4))
    while not batch.done.any():
        batch.step(random_actions(batch.available, rng))
    playing = np.flatnonzero(~batch.done)
    before = [arrays(batch, slot) for slot in playing]
    batch.reset(np.full(4, 77), batch.done)
    assert before and [arrays(batch, slot) for slot in playing] == before
    fresh = record_episode(make_batch("3m", 1, phi=0.15, k=10), 0, [77])[0]
    assert all(arrays(batch, slot) == fresh for slot in set(range(4)) - set(playing))


@pytest.mark.parametrize(("name", "k"), [("3m", 1), ("3m", 0), ("dec_tiger", 0)])
def test_arguments_that_numpy_would_read_as_something_else_are_refused(name, k):
    batch, seeds = make_batch(name, 4, k=k), np.arange(4)
    with pytest.raises(UserError, match="boolean flag"):
        batch.reset(seeds, np.ones(4, int))
    with pytest.raises(UserError, match="seeds are whole numbers"):
        batch.reset(seeds + 0.5)
    batch.reset(seeds)
    with pytest.raises(UserError, match="actions are whole numbers"):
        batch.step(np.full((4, batch.spec.n_agents), 1.5))
