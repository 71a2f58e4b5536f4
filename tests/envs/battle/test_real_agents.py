"""Agents trained in StarCraft II 4.10, and a large army. `pytest -s` prints the figures of docs/simulator.md.

A figure outside its tolerance must be in likeness_misses.csv, which reports quote, and no other may be.
"""

import functools
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
import torch

from aerial.algorithms.evaluation import totals
from aerial.algorithms.pymarl_agent import agent_from_weights
from aerial.envs.battle import Battles
from aerial.envs.maps import SIMULATOR_VERSION
from aerial.paper_figures.fidelity_samples import uniform
from tests.envs.battle.recordings import SMAC, needs_recordings

EPISODES = 128
MAPS = ["3s_vs_4z", "8m", "2s3z", "corridor", "5m_vs_6m", "2c_vs_64zg", "1c3s5z"]
MEASURES = {"win_rate": "win rate", "return": "return", "length": "episode length"}
MISSED_BY_THOSE_SET_ASIDE = {
    "3s_vs_4z": [],
    "8m": [],
    "2s3z": ["win_rate", "length"],
    "5m_vs_6m": ["win_rate", "return"],
    "2c_vs_64zg": ["win_rate", "length"],
}


def admitted_misses(name):
    table = pd.read_csv(files("aerial.analysis") / "likeness_misses.csv", comment="#")
    rows = table[(table["version"] == SIMULATOR_VERSION) & (table["map"] == name)]
    return {row.measure: pytest.approx((row.simulator, row.real), rel=0.03) for row in rows.itertuples()}


def play(file, name):
    path = SMAC / "networks" / file
    with np.load(path) as arrays:
        agent, _ = agent_from_weights({key: torch.from_numpy(arrays[key]) for key in arrays}, name, path)
    return totals(agent, Battles(name, EPISODES), np.arange(EPISODES)) / EPISODES


@functools.cache
def networks(name):
    rows = pd.read_csv(SMAC / "networks" / "networks.csv").query("map == @name").sort_values("file")
    rows[list(MEASURES)] = [play(file, name) for file in rows["file"]]
    return rows.assign(set_aside=np.arange(len(rows)) % 3 == 2)


def misses(rows):
    found = {}
    for measure in MEASURES:
        ours, real = rows[measure].mean(), rows[f"real_{measure}"].mean()
        print(f"{measure} {ours:.3f} / {real:.3f} (version 2: {rows[f'sim2_{measure}'].mean():.3f})")
        if abs(ours - real) > (0.12 if measure == "win_rate" else 0.08 * real):
            found[measure] = (ours, real)
    return found


@needs_recordings
@pytest.mark.slow
@pytest.mark.parametrize("name", MAPS)
def test_agents_score_as_in_the_game_but_for_the_admitted_misses(name):
    print(name, networks(name)["win_rate"].round(2).tolist())
    missed = misses(networks(name)).items()
    worded = {f"{MEASURES[measure]} of agents trained in the game": pair for measure, pair in missed}
    assert worded == admitted_misses(name)


@needs_recordings
@pytest.mark.slow
@pytest.mark.parametrize("name", MISSED_BY_THOSE_SET_ASIDE)
def test_the_agents_set_aside_miss_what_the_docs_say(name):
    print(name, "set aside")
    assert list(misses(networks(name).query("set_aside"))) == MISSED_BY_THOSE_SET_ASIDE[name]


@pytest.mark.slow
def test_uniform_play_on_25m_lasts_as_in_the_game_or_the_miss_is_admitted():
    ours, real = uniform("25m")["length"].mean(), 36.8
    print(f"25m {ours:.1f} / {real}")
    missed = {"length of uniform play": (ours, real)} if abs(ours / real - 1) > 0.08 else {}
    assert missed == admitted_misses("25m")
