"""Plays the simulator in the ways for which figures from the real game exist. One row is one sample."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from aerial.algorithms.learner import build_learner
from aerial.algorithms.machine import tune_process
from aerial.algorithms.rollout import Rollout
from aerial.envs.battle import Battles
from aerial.envs.battle.uniform_policy import uniform_actions
from aerial.experiment.settings import resolve

UNIFORM_EPISODES = 1000
ATTACK_NEAREST_EPISODES = 1000
QMIX_RUNS = 4
# Here a few very long episodes sway a run's mean length, so four runs cannot resolve its tolerance.
MORE_QMIX_RUNS = {"3s_vs_5z": 16}
QMIX_STEPS = 10_000
# The real runs on this map lowered epsilon half as fast.
SETTINGS_OF_REAL_RUNS = {"3s5z_vs_3s6z": {"epsilon_anneal_steps": 100_000}}


def _episodes(map_name: str, count: int, step: Callable[[Battles], None]) -> pd.DataFrame:
    battles = Battles(map_name, count)
    battles.reset(np.arange(count))
    lengths, returns = np.zeros(count), np.zeros(count)
    while not battles.done.all():
        lengths += ~battles.done
        step(battles)
        returns += battles.reward
    return pd.DataFrame({"length": lengths, "return": returns, "win_rate": battles.won.astype(float)})


def uniform(map_name: str) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    return _episodes(map_name, UNIFORM_EPISODES, lambda env: env.step(uniform_actions(env.available, rng)))


def attack_nearest(map_name: str) -> pd.DataFrame:
    return _episodes(map_name, ATTACK_NEAREST_EPISODES, Battles.nearest_enemy_step)


def _training_means(map_name: str, seed: int) -> pd.Series:
    coordinates = {"algorithm": "qmix", "env": map_name, "seed": seed}
    env, rng = Battles(map_name, 1), np.random.default_rng(seed)
    learner = build_learner(resolve(coordinates | SETTINGS_OF_REAL_RUNS.get(map_name, {})), env.spec)
    rollout, steps, rows = Rollout(learner, env), 0, []
    while steps < QMIX_STEPS:
        episode = rollout.play(learner.epsilon(steps), rng)
        steps += episode.length
        rows.append((episode.length, episode.total_reward, env.dead_enemies[0]))
        learner.learn(episode, len(rows), rng)
    return pd.DataFrame(rows, columns=["length", "return", "dead_enemies"]).mean()


def early_qmix(map_name: str) -> pd.DataFrame:
    tune_process()
    runs = MORE_QMIX_RUNS.get(map_name, QMIX_RUNS)
    return pd.DataFrame([_training_means(map_name, seed) for seed in range(runs)])
