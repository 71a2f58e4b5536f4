import copy

import numpy as np
import pytest

from aerial.envs.battle import Battles
from aerial.envs.battle.uniform_policy import uniform_actions
from aerial.envs.battle.walls import ground, is_open
from aerial.envs.errors import UserError
from aerial.envs.maps import MAP_NAMES

OUTPUTS = ("obs", "state", "available", "reward", "done", "won", "timed_out", "dead_allies", "dead_enemies")


def started(name, seeds):
    battles = Battles(name, len(seeds))
    battles.reset(np.array(seeds))
    return battles


def wandering_actions(available, rng):
    """Odd slots never attack, so they reach the walls and the step limit."""
    available = available.copy()
    available[1::2, :, 6:] = False
    return uniform_actions(available, rng)


def outputs(battles, slot):
    return [getattr(battles, name)[slot].copy() for name in OUTPUTS]


@pytest.mark.parametrize("name", MAP_NAMES)
def test_every_episode_is_sound_and_ends(name):
    battles, rng = started(name, range(8)), np.random.default_rng(0)
    units = battles.units
    strides = np.array(
        [[unit.kind == "colossus" for unit in battles.snapshot(slot).units] for slot in range(8)]
    )
    grounds = [ground(battles.map.terrain, flag) for flag in (False, True)]
    for _ in range(battles.spec.episode_limit):
        before = units.copy()
        battles.step(wandering_actions(battles.available, rng))
        assert np.abs(battles.obs).max() <= 1 and np.abs(battles.state).max() < 1.2  # false for NaN
        assert (battles.reward >= 0).all() and battles.available.any(axis=2).all()
        assert (units["hp"] >= 0).all() and (units["hp"] <= units["max_hp"]).all()
        assert (units["hp"][before["hp"] == 0] == 0).all()
        assert (np.hypot(units["x"] - before["x"], units["y"] - before["y"]) < 8.5 * units["speed"]).all()
        for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            x, y = (units[axis] + 0.9 * sign * units["wall_radius"] for axis, sign in (("x", dx), ("y", dy)))
            assert np.where(strides, is_open(grounds[1], x, y), is_open(grounds[0], x, y)).all()
        if battles.done.all():
            break
    assert battles.done.all()
    wiped_out = (battles.dead_allies == battles.spec.n_agents) | battles.won
    assert (battles.timed_out != wiped_out).all()


@pytest.mark.parametrize("name", MAP_NAMES)
def test_a_battle_depends_only_on_its_seed_and_actions(name):
    rng = np.random.default_rng(1)
    crowd, alone = started(name, [1, 2, 3]), started(name, [7])
    for _ in range(15):
        crowd.step(uniform_actions(crowd.available, rng))
    crowd.reset(np.array([0, 0, 7]), np.array([False, False, True]))
    while not alone.done[0]:
        actions = uniform_actions(crowd.available, rng)
        crowd.step(actions)
        alone.step(actions[2:])
        np.testing.assert_equal(outputs(crowd, 2), outputs(alone, 0))


def test_other_seeds_give_other_battles():
    battles = started("3m", range(20))
    for _ in range(12):
        battles.nearest_enemy_step()
    assert len(np.unique(battles.state, axis=0)) == 20


@pytest.mark.parametrize("action", [0, 6, -1, 9])
def test_an_unavailable_action_is_refused_before_anything_changes(action):
    battles = started("3m", [0, 1])
    before = battles.snapshot(0), outputs(battles, 0)
    with pytest.raises(UserError, match=rf"agent 2 cannot take action {action}: it has \[1, 2, 3, 4, 5\]"):
        battles.step(np.array([[4, 4, 4], [4, 4, action]]))
    np.testing.assert_equal((battles.snapshot(0), outputs(battles, 0)), before)


def test_arrays_of_the_wrong_shape_or_type_are_refused():
    battles = started("3m", [0, 1])
    with pytest.raises(UserError, match="shape"):
        battles.step(np.ones((2, 4), np.int64))
    with pytest.raises(UserError, match="whole numbers"):
        battles.step(np.ones((2, 3)))
    with pytest.raises(UserError, match="each of 2 episodes"):
        battles.reset(np.array([0]))


def test_a_finished_slot_keeps_its_arrays():
    battles = started("3m", [0, 1])
    battles.done[0] = True
    before = outputs(battles, 0)
    battles.step(np.array([[99, 99, 99], [4, 4, 4]]))
    np.testing.assert_equal(outputs(battles, 0), before)


def test_a_copy_plays_on_by_itself():
    battles = started("3m", [0])
    twin, start = copy.deepcopy(battles), battles.snapshot(0)
    while not twin.done[0]:
        twin.nearest_enemy_step()
    assert twin.dead_allies[0] + twin.dead_enemies[0] >= 3
    assert battles.snapshot(0) == start
