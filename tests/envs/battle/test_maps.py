import dataclasses

import numpy as np
import pytest

from aerial.envs.battle.placement import start_layouts
from aerial.envs.errors import UserError
from aerial.envs.maps import build_map, load_map
from aerial.envs.maps.entries import read_entries, terrain_rows, unit_kind

# From oxwhirl/smac: agents, actions, observation, state, step limit, greatest reward.
SMAC_SIZES = {
    "3s5z": (8, 14, 128, 216, 150, 1510),
    "10m_vs_11m": (10, 17, 105, 243, 150, 805),
    "2c_vs_64zg": (2, 70, 332, 342, 400, 3080),
    "3s_vs_5z": (3, 11, 48, 68, 250, 1000),
    "5m_vs_6m": (5, 12, 55, 98, 70, 530),
    "3s5z_vs_3s6z": (8, 15, 136, 230, 170, 1670),
    "3m": (3, 9, 30, 48, 60, 365),
    "8m": (8, 14, 80, 168, 120, 640),
    "25m": (25, 31, 250, 950, 150, 1575),
    "8m_vs_9m": (8, 15, 85, 179, 120, 695),
    "27m_vs_30m": (27, 36, 285, 1170, 180, 1850),
    "2s3z": (5, 11, 80, 120, 120, 1020),
    "3s_vs_3z": (3, 9, 36, 54, 150, 680),
    "3s_vs_4z": (3, 10, 42, 61, 200, 840),
    "1c3s5z": (9, 15, 162, 270, 180, 1870),
    "2m_vs_1z": (2, 7, 16, 26, 150, 360),
    "corridor": (6, 30, 156, 282, 400, 1280),
}


def test_all_maps_have_smacs_sizes():
    maps = map(load_map, SMAC_SIZES)
    assert {each.name: (*dataclasses.astuple(each.spec), each.max_reward) for each in maps} == SMAC_SIZES


def test_larger_units_are_placed_round_smaller_ones_as_in_the_game():
    """The two marauders of MMM2, after its seven marines, in replays from miruyoun/PyMARL_RL_Project."""
    marines = load_map("8m").allies[:7]
    marauder = dataclasses.replace(marines[0], kind=dataclasses.replace(marines[0].kind, radius=0.5625))
    layouts = start_layouts(dataclasses.replace(load_map("8m"), allies=(*marines, marauder, marauder)))
    ours = np.array([[at for _, at in layout[7:9]] for layout in layouts])
    for second in ((8.169, 15.033), (8.033, 15.169)):
        assert np.abs(ours - [(8.169, 16.966), second]).max(axis=(1, 2)).min() < 0.002


def test_the_last_zealots_start_in_the_gaps_between_the_first():
    """Read to about 0.2 off four armies in results/SMAC-1c3s5z.gif of ACoTAI/HIVE."""
    for layout in start_layouts(load_map("1c3s5z")):
        np.testing.assert_allclose([at for _, at in layout[-2:]], [(22.95, 17.6), (21.45, 16.1)], atol=0.2)


def test_a_map_is_found_whatever_its_letter_case():
    assert load_map("3S5Z").name == "3s5z"
    with pytest.raises(UserError, match="did you mean '5m_vs_6m'"):
        load_map("5m_vs_6")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"enemies": load_map("2c_vs_64zg").enemies * 2}, "at most 128"),
        ({"allies": ()}, "both sides"),
        ({"enemy_type_bits": ()}, "as many"),
        ({"ally_type_bits": ("stalker", "marine")}, "no type bit for zealot"),
        ({"terrain": ("." * 32,) * 32}, "edged with #"),
        ({"terrain": ("#" * 32,) * 31}, "32 by 32"),
    ],
)
def test_a_map_that_the_simulator_cannot_hold_is_refused(change, message):
    with pytest.raises(UserError, match=message):
        dataclasses.replace(load_map("2s3z"), **change)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"gaol": [9, 16]}, "map mine: unknown key 'gaol': did you mean 'goal'"),
        ({"ally_typebits": ["marine"]}, "did you mean 'ally_type_bits'"),
        ({"Episode-Limit": 5}, "given twice"),
        ({"ally_type_bits": ["marnie"]}, "did you mean 'marine'"),
        ({"terrain": "stirp"}, "did you mean 'strip'"),
        ({"goal": [9]}, r"goal\[1\]: field required"),
        ({"goal": [9, 32]}, "less than 32"),
        ({"goal": None, "goal_end": [9, 16]}, "goal_end needs a goal"),
        ({"episode_limit": 0}, "episode_limit: input should be greater than 0"),
        ({"allies": [["marine", 2.5, 9, 16]]}, r"allies\[0\]\[1\]: input should be a valid integer"),
        ({"allies": [["marine", 10**9, 9, 16]]}, "less than or equal to 128"),
    ],
)
def test_a_mistake_in_a_map_is_named(change, message):
    with pytest.raises(UserError, match=message):
        build_map("mine", read_entries("maps")["3m"] | change)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"armour": 1}, "unit mine: unknown key 'armour': did you mean 'armor'"),
        ({"attribute": "heavy"}, "'light' or 'armored'"),
        ({"speed": float("nan")}, "speed: input should be a finite number"),
        ({"hp": 0}, "greater than 0"),
        ({"bonus": 5}, "go together"),
    ],
)
def test_a_mistake_in_a_unit_is_named(change, message):
    with pytest.raises(UserError, match=message):
        unit_kind("mine", read_entries("units")["marine"] | change)


def test_an_unknown_cell_is_not_taken_for_a_wall():
    with pytest.raises(UserError, match="terrain mine: unknown cell ','"):
        terrain_rows("mine", read_entries("terrains")["strip"].replace(".", ",", 1))
