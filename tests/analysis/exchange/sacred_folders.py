"""Small Sacred folders, as PyMARL and its forks lay them out."""

import json
from pathlib import Path

LOGS = Path(__file__).parent / "logs"

STEPS = [40, 10_060, 20_090]
WIN_RATES = [0.0, 0.125, 0.1875]
RETURNS = [2.5, 9.75, 11.0]
LENGTHS = [30.0, 41.5, 38.25]

QMIX = {
    "name": "qmix", "learner": "q_learner", "mixer": "qmix", "hypernet_layers": 2, "runner": "episode",
    "env": "sc2", "seed": 7, "t_max": 25_000, "test_interval": 10_000, "test_nepisode": 32,
    "lr": 0.0005, "gamma": 0.99, "batch_size": 32, "batch_size_run": 1, "use_cuda": True,
}  # fmt: skip
AUTHORS = {"gated": False, "training_iters": 1}


def info(steps=STEPS, win_rates=WIN_RATES, returns=RETURNS, lengths=LENGTHS, **others):
    series = {"test_battle_won_mean": win_rates, "test_return_mean": returns, "test_ep_length_mean": lengths}
    series = {key: values[: len(steps)] for key, values in (series | others).items() if values}
    return series | {f"{key}_T": steps for key in series}


def metrics(**changes):
    series = info(**changes)
    return {
        key: {"steps": series[f"{key}_T"], "values": values}
        for key, values in series.items()
        if not key.endswith("_T")
    }


def sacred_folder(folder, log=None, status="RUNNING", env_args=(), without=(), **changes):
    config = QMIX | {"env_args": {"map_name": "3s5z", "game_version": None, **dict(env_args)}} | changes
    files = {
        "config.json": {key: value for key, value in config.items() if key not in without},
        "info.json": info() if log is None else log,
        "metrics.json": {},
        "run.json": {"status": status, "experiment": {"name": "pymarl"}},
    }
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content, indent=2))
    return folder
