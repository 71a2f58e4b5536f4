"""A run is credited to the game, or to the simulator, only on evidence."""

import json
from collections import Counter

import numpy as np
import pytest

from aerial.analysis.collection import collect_runs
from aerial.analysis.exchange.sacred import import_sacred, open_questions
from aerial.analysis.scope import sources
from aerial.envs import backend_version, make_smac
from aerial.envs.errors import UserError
from aerial.experiment.run_folder import read_record
from tests.analysis.exchange.sacred_folders import LOGS, STEPS, info, sacred_folder

MIXED = LOGS / "simulator-run-called-starcraft"


def played_on(outcome):
    record = read_record(outcome.folder)
    return record.settings.backend, record.backend_version, record.settings.phi, record.settings.k


def statistics_of_an_episode(env):
    """The series that PyMARL's runner makes of each episode's last `info`."""
    env.reset()
    done = False
    while not done:
        _, done, last = env.step([np.argmax(mask) for mask in env.get_avail_actions()])
    return {f"{key}_mean": [float(value)] * len(STEPS) for key, value in last.items()}


def test_the_environment_names_itself_whatever_the_config_or_the_user_says(tmp_path):
    log = info(**statistics_of_an_episode(make_smac("3m", phi=0.2, k=3)))
    folder = sacred_folder(tmp_path / "1", log, env_args={"map_name": "3m"})
    (outcome,) = import_sacred(folder, tmp_path / "runs", backend="sc2")
    assert played_on(outcome) == ("sim", backend_version("3m", "sim"), 0.2, 3)
    assert "simulator" in sources(collect_runs(tmp_path / "runs").runs)


def test_a_log_of_two_environments_is_skipped(tmp_path):
    series = statistics_of_an_episode(make_smac("3m")) | statistics_of_an_episode(make_smac("3m", k=1))
    (outcome,) = import_sacred(sacred_folder(tmp_path / "1", info(**series)), tmp_path / "runs")
    assert (outcome.folder, "more than one environment" in outcome.detail) == (None, True)


def test_where_nothing_says_the_game_is_not_claimed(tmp_path):
    outcomes = import_sacred(MIXED, tmp_path)
    assert {outcome.source.name: played_on(outcome) for outcome in outcomes} == {
        "real_game": ("unrecorded", "unrecorded", 0, 0),
        "simulator": ("unrecorded", "unrecorded", 0, 0),
        "simulator_messy": ("sim", "unrecorded", 0.15, 10),
        "simulator_stated": ("sim", "unrecorded", 0, 0),
    }
    runs = collect_runs(tmp_path).runs
    assert "StarCraft" not in sources(runs[runs["backend"] != "sim"])
    (question,) = open_questions(outcomes, tmp_path)
    assert "2 of these runs" in question
    assert "--backend" in question


def test_the_backend_can_be_stated_afterwards_and_never_overrules_a_log(tmp_path):
    import_sacred(MIXED, tmp_path)
    import_sacred(MIXED / "simulator", tmp_path, backend="sim")
    outcomes = import_sacred(MIXED, tmp_path, backend="sc2")
    assert Counter(outcome.action for outcome in outcomes) == {
        "updated": 1,
        "skipped": 1,
        "already imported": 2,
    }
    means = collect_runs(tmp_path).runs.groupby(["backend", "k", "cell"])["win_rate"].mean()
    assert means.droplevel("cell").to_dict() == {("sc2", 0): 0.25, ("sim", 0): 0.875, ("sim", 10): 0.125}


@pytest.mark.parametrize(
    ("printed", "version"),
    [
        (b"Version: B75689 (SC2.4.10)\n", "4.10"),
        (b"\xff\r\nLaunching SC2: /opt/StarCraftII/Versions/Base69232/SC2_x64 -listen", "4.6.2"),
        (rb"Launching SC2: C:\StarCraft II\Versions\Base75689\SC2_x64.exe", "4.10"),
        (b"Version: B99999\n", "build 99999"),
    ],
)
def test_the_games_build_is_read_from_what_the_run_printed(tmp_path, printed, version):
    folder = sacred_folder(tmp_path / "1")
    (folder / "cout.txt").write_bytes(printed)
    (outcome,) = import_sacred(folder, tmp_path / "runs", game_version="5.0")
    assert played_on(outcome) == ("sc2", version, 0, 0)


def test_builds_are_pooled_by_what_they_are_and_not_by_their_spelling(tmp_path):
    for seed, spelt in enumerate([None, None, "4.10", "4.10.0"]):
        sacred_folder(tmp_path / f"sacred/{seed}", seed=seed, env_args={"game_version": spelt})
    (tmp_path / "sacred/0/cout.txt").write_text("Version: B69232")
    (tmp_path / "sacred/1/cout.txt").write_text("Version: B75689")
    import_sacred(tmp_path / "sacred", tmp_path / "runs")
    runs = collect_runs(tmp_path / "runs").runs
    assert sorted(runs.groupby("cell")["seed"].agg(sorted)) == [[0], [1, 2, 3]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"backend": "starcraft"}, "backend"), ({"backend": "sim", "game_version": "4.10"}, "does not go with")],
)
def test_options_that_cannot_hold_are_refused(tmp_path, options, cause):
    with pytest.raises(UserError, match=cause):
        import_sacred(MIXED, tmp_path, **options)


def test_a_stamp_in_metrics_json_counts_too(tmp_path):
    folder = sacred_folder(tmp_path / "1")
    log = info(**statistics_of_an_episode(make_smac("3m")))
    series = {key: {"steps": STEPS, "values": values} for key, values in log.items() if key[-2:] != "_T"}
    (folder / "metrics.json").write_text(json.dumps(series))
    assert played_on(import_sacred(folder, tmp_path / "runs")[0])[0] == "sim"
