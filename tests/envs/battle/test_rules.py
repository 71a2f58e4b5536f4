"""Single rules, on scenes small enough to work by hand."""

import numpy as np
import pytest

from aerial.envs.battle import Battles
from aerial.envs.battle.arena import build_arena
from aerial.envs.maps import load_map


def scene(name, places):
    """A battle in which only the units in `places` live, standing idle there."""
    battles = Battles(name, 1)
    battles.reset(np.array([0]))
    units = battles.units[0]
    units[battles.spec.n_agents :].sort(order="kind")
    for index, unit in enumerate(units):
        battles.order_stop(0, index)
        if index in places:
            unit["x"], unit["y"] = places[index]
        else:
            unit["hp"], unit["x"], unit["y"] = 0, 3, 8
    return battles, units


def health_by_loop(battles, unit, loops):
    health = []
    for _ in range(loops):
        battles.advance(0, 1)
        health.append(unit["hp"] + unit["shield"])
    return np.array(health)


@pytest.mark.parametrize(
    ("enemy", "shield", "after"),
    [
        pytest.param(5, 80, (80, 62), id="bonus against armoured, no armour on shields"),
        pytest.param(5, 0, (63, 0), id="armour on hp"),
        pytest.param(7, 0, (88, 0), id="no bonus against light"),
        pytest.param(7, 5, (93, 0), id="through the last of the shield"),
        pytest.param(7, 12.5, (99.5, 0), id="minimum damage"),
    ],
)
def test_a_stalker_shot(enemy, shield, after):
    battles, units = scene("2s3z", {0: (10, 16), enemy: (15, 16)})
    units[enemy]["shield"], units[enemy]["hurt_at"] = shield, 0
    battles.order_attack(0, 0, enemy)
    battles.advance(0, 16)
    assert (units[enemy]["hp"], units[enemy]["shield"]) == after


def test_a_projectile_lands_after_its_shooter_has_died():
    battles, units = scene("2s3z", {0: (10, 16), 5: (10, 10)})
    battles.order_attack(0, 0, 5)
    battles.advance(0, 5)
    assert battles.snapshot(0).shots[0] == (0, 5) and units[5]["shield"] == 80
    units[0]["hp"] = 0
    battles.advance(0, 5)
    assert units[5]["shield"] == 62


@pytest.mark.parametrize(("loops", "shield"), [(3, 80), (4, 62)])
def test_moving_cancels_an_attack_only_before_its_damage_point(loops, shield):
    battles, units = scene("2s3z", {0: (10, 16), 5: (10, 11)})
    battles.order_attack(0, 0, 5)
    battles.advance(0, loops)
    battles.order_move(0, 0, 10, 18)
    battles.advance(0, 8)
    assert units[5]["shield"] == shield
    assert units[0]["y"] == pytest.approx(16 + 2.9531 / 2)


def test_a_zealot_strikes_twice():
    battles, units = scene("2s3z", {2: (10, 16), 5: (10, 14.8)})
    battles.order_attack(0, 2, 5)
    assert health_by_loop(battles, units[5], 7).tolist() == [152] * 5 + [144] * 2


def test_shields_return_after_ten_quiet_seconds_and_that_is_rewarded():
    battles, units = scene("3s_vs_3z", {0: (4, 4), 3: (28, 28)})
    units[3]["shield"], units[3]["hurt_at"] = 10, 1
    battles.close_step(0)
    rewards = []
    for _ in range(22):
        battles.step(np.array([[1, 0, 0]]))
        rewards.append(battles.reward[0])
    assert rewards == pytest.approx([0] * 20 + [20 / 680] * 2)


def test_beams_burn_a_line_across_the_target():
    across, beyond, behind = (17.2, 19), (18.2, 19), (16, 20)
    battles, units = scene("2c_vs_64zg", {0: (16, 14), 2: (16, 19), 3: across, 4: beyond, 5: behind})
    units["speed"][2:] = 0
    battles.order_attack(0, 0, 2)
    battles.advance(0, 16)
    assert units["hp"][2:6].round().tolist() == [5, 5, 35, 35]


@pytest.mark.parametrize(("walks", "hp"), [(False, 5), (True, 35)])
def test_a_colossus_fires_unbidden_only_while_it_stands(walks, hp):
    battles, units = scene("2c_vs_64zg", {0: (12, 16), 2: (16, 10)})
    units["speed"][2:], units["stalled"] = 0, False
    if walks:
        battles.order_move(0, 0, 20, 16)
    battles.advance(0, 16)
    assert units[2]["hp"].round() == hp


def test_a_colossus_crosses_the_cliff_and_a_zergling_goes_round():
    battles, units = scene("2c_vs_64zg", {0: (20, 14), 2: (20, 16)})
    units["damage"] = units["bonus"] = 0
    battles.order_move(0, 0, 20, 8)
    path = []
    for _ in range(30):
        battles.advance(0, 8)
        path.append(units[2]["x"])
    assert (units[0]["x"], units[0]["y"]) == pytest.approx((20, 8))
    assert max(path) > 28 and np.hypot(units[2]["x"] - 20, units[2]["y"] - 8) < 1.5


def test_an_enemy_turns_from_the_nearest_ally_to_the_one_that_attacks_it():
    battles, units = scene("3m", {0: (12, 16), 1: (10, 17), 3: (15, 16)})
    battles.advance(0, 12)
    assert units["hp"][:2].tolist() == [39, 45]
    battles.order_attack(0, 1, 3)
    battles.advance(0, 24)
    assert units["hp"][1] < 45


@pytest.mark.parametrize("alternating", [True, False])
def test_two_marines_beat_a_zealot_only_by_alternating_fire(alternating):
    """The trick that SMAC's authors give for 2m_vs_1z: the zealot turns to whichever marine shoots."""
    battles = Battles("2m_vs_1z", 1)
    battles.reset(np.array([0]))
    units, shooter = battles.units[0], 0
    while not battles.done[0]:
        gaps = np.hypot(units["x"][:2] - units["x"][2], units["y"][:2] - units["y"][2])
        if gaps[shooter] < 3:
            shooter = gaps.argmax()
        fires = battles.available[0, :, 6] & ((np.arange(2) == shooter) | (not alternating))
        battles.step(np.where(fires, 6, battles.available[0, :, 1])[None])
    assert battles.won[0] == alternating


def test_a_unit_walks_round_a_row_of_friends_to_reach_its_target():
    battles, units = scene("5m_vs_6m", {0: (8, 16), 1: (10, 15.3), 2: (10, 16), 3: (10, 16.7), 5: (15.5, 16)})
    units["hp"][5] = units["max_hp"][5] = 1000
    for ally in range(4):
        battles.order_attack(0, ally, 5)
    battles.advance(0, 48)
    assert np.hypot(units[0]["x"] - 15.5, units[0]["y"] - 16) <= 5.75
    assert (units["x"][2], units["y"][2]) == (10, 16)


def test_two_marines_that_meet_head_on_end_near_where_the_game_puts_them():
    battles = Battles("3m", 1)
    battles.reset(np.array([0]))
    battles.step(np.array([[4, 4, 5]]))
    ends = [(unit.x, unit.y) for unit in battles.snapshot(0).units[1:3]]
    np.testing.assert_allclose(ends, [(9.485, 15.710), (8.759, 16.343)], atol=0.1)


def test_a_stalker_stops_where_the_game_stops_it_at_the_west_edge():
    battles, units = scene("3s_vs_3z", {0: (4, 16), 3: (28, 28)})
    battles.order_move(0, 0, 1, 16)
    battles.advance(0, 16)
    assert units[0]["x"] == pytest.approx(2.438, abs=1e-3)


def test_a_winning_step_pays_for_the_last_hp_the_kill_and_the_win():
    battles, units = scene("3m", {0: (10, 16), 3: (15, 16)})
    units[3]["hp"] = 3
    battles.close_step(0)
    battles.step(np.array([[6, 0, 0]]))
    assert battles.won[0] and battles.reward[0] == pytest.approx(11.671233)


def test_the_step_limit_ends_an_episode_without_a_win():
    battles, _ = scene("3m", {0: (4, 16), 3: (28, 16)})
    battles.close_step(0)
    for _ in range(59):
        assert not battles.done[0]
        battles.step(np.array([[1, 0, 0]]))
    assert battles.done[0] and battles.timed_out[0] and not battles.won[0]


def test_each_zergling_keeps_to_a_colossus_of_its_own_until_that_one_dies():
    battles = Battles("2c_vs_64zg", 8)
    battles.reset(np.arange(8))
    battles.units["damage"] = battles.units["bonus"] = 0
    chosen = battles.units["target"][:, 2:].copy()
    assert chosen.mean() == pytest.approx(0.5, abs=0.07) and set(chosen.ravel()) == {0, 1}
    battles.advance(0, 160)
    np.testing.assert_equal(battles.units["target"][0, 2:], chosen[0])
    battles.units["hp"][0, 0] = 0
    battles.advance(0, 1)
    assert (battles.units["target"][0, 2:] == 1).all()


def test_a_colossus_that_could_fire_sets_off_at_once_when_told_to_move():
    battles, units = scene("2c_vs_64zg", {0: (12, 16), 2: (16, 10)})
    battles.order_move(0, 0, 14, 16)
    battles.advance(0, 8)
    assert units[0]["x"] == pytest.approx(13.125)


@pytest.mark.parametrize(("friend", "end"), [((2.34, 0), (0.4, 0)), ((1.94, 1.12), (0.38, -0.03))])
def test_a_walk_ends_at_a_friend_who_stands_in_its_goal(friend, end):
    """The places are those of two recorded steps."""
    battles, units = scene("2c_vs_64zg", {0: (12, 16), 1: np.add((12, 16), friend), 2: (16, 11)})
    units["speed"][2:] = 0
    battles.order_attack(0, 1, 2)
    battles.order_move(0, 0, 14, 16)
    battles.advance(0, 8)
    assert (units[0]["x"] - 12, units[0]["y"] - 16) == pytest.approx(end, abs=0.03)


def test_zealots_leave_a_passive_target_for_the_colossus_that_burns_one_of_them():
    colossus, stalker, burnt, friend = 0, 1, 12, 13
    battles, units = scene(
        "1c3s5z", {colossus: (8, 16), stalker: (16, 19), burnt: (16, 16), friend: (17, 20)}
    )
    units["speed"] = 0
    battles.advance(0, 7)
    assert units[friend]["target"] == stalker
    battles.advance(0, 24)
    assert units["target"][[burnt, friend]].tolist() == [colossus, colossus]


def test_a_sweep_goes_on_when_the_colossus_is_given_another_target():
    battles, units = scene("2c_vs_64zg", {0: (16, 14), 2: (16, 19), 3: (10, 14)})
    units["speed"][2:] = 0
    battles.order_attack(0, 0, 2)
    while not units[0]["sweep_age"]:
        battles.advance(0, 1)
    battles.order_attack(0, 0, 3)
    battles.advance(0, 12)
    assert units["hp"][2:4].round().tolist() == [5, 35]


@pytest.mark.parametrize(("attacker", "turns"), [(0, True), (3, False)])
def test_a_zealot_in_a_fight_turns_to_an_attacker_only_once_that_is_in_range(attacker, turns):
    passive, enemy = 2, 7
    battles, units = scene("2s3z", {passive: (15, 16), attacker: (16, 20), enemy: (16, 16)})
    units["speed"] = 0
    battles.advance(0, 8)
    battles.order_attack(0, attacker, enemy)
    battles.advance(0, 8)
    assert units[enemy]["target"] == (attacker if turns else passive)


def test_routes_round_the_plateau_favour_neither_side():
    arena = build_arena(load_map("2c_vs_64zg"))[0]
    cells, mirror = np.flatnonzero(arena["walkable"]), np.arange(32 * 32).reshape(32, 32)[:, ::-1].ravel()
    routes, opposite = (arena["next_cell"][np.ix_(each, each)] for each in (cells, mirror[cells]))
    assert (mirror[routes] == opposite).mean() > 0.99  # lines of sight are sampled, so a few differ
