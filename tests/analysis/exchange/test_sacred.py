"""Importing Sacred folders: the values, damaged files, and what is already stored."""

import json
import random
import shutil

import numpy as np
import pytest

from aerial.analysis.collection import collect_runs
from aerial.analysis.evaluations import read_evaluations
from aerial.analysis.exchange.sacred import import_sacred
from aerial.envs.errors import UserError
from aerial.experiment.run_folder import find_runs, read_record
from tests.analysis.exchange.sacred_folders import (
    LENGTHS,
    RETURNS,
    STEPS,
    WIN_RATES,
    info,
    metrics,
    sacred_folder,
)

PICKLED = {"py/reduce": [{"py/function": "builtins.float"}, {"py/tuple": ["0.5"]}]}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "runs"


def trained_until(last):
    steps = list(range(last % 1000, last + 1, 1000))
    return {"return_mean": [1.0] * len(steps), "return_mean_T": steps}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def assert_usual_values(outcome):
    assert outcome.folder, outcome
    log = read_evaluations(outcome.folder)
    columns = [list(log[name]) for name in ("step", "episodes", "win_rate", "return", "length")]
    assert columns == [STEPS, [32] * 3, WIN_RATES, RETURNS, LENGTHS]


def test_numpy_scalars_and_quoted_numbers_give_their_values(tmp_path, out):
    returns = [{"dtype": "float64", "py/object": "numpy.float64", "value": value} for value in RETURNS]
    log = info(list(map(str, STEPS)), list(map(str, WIN_RATES)), returns)
    assert_usual_values(*import_sacred(sacred_folder(tmp_path / "1", log), out))


@pytest.mark.parametrize("info_text", ["", json.dumps(info())[:50], json.dumps(info(STEPS[:2]))])
def test_metrics_stand_in_for_a_damaged_or_older_info(tmp_path, out, info_text):
    folder = sacred_folder(tmp_path / "1")
    (folder / "info.json").write_text(info_text)
    (folder / "metrics.json").write_text(json.dumps(metrics()))
    (folder / "run.json").write_text("")
    assert_usual_values(*import_sacred(folder, out))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(tmp_path, out, encoding):
    folder = sacred_folder(tmp_path / "1")
    for path in folder.iterdir():
        path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    assert_usual_values(*import_sacred(folder, out))


def test_a_pickled_return_is_left_empty(tmp_path, out):
    (outcome,) = import_sacred(sacred_folder(tmp_path / "1", info(returns=[PICKLED] * 3)), out)
    log = read_evaluations(outcome.folder)
    assert list(log["win_rate"]) == WIN_RATES
    assert np.isnan(log["return"]).all()


@pytest.mark.parametrize(
    ("file", "text", "reason"),
    [
        ("info.json", json.dumps(info(win_rates=[0, 0.5, 68.7])),
         "test_battle_won_mean in info.json at step 20,090 is 68.7"),
        ("info.json", json.dumps(info(win_rates=[0, np.nan, 1])), "step 10,060 is nan"),
        ("info.json", json.dumps(info(win_rates=[PICKLED] * 3)), "pickled object"),
        ("info.json", json.dumps(info(win_rates=[0.5])), "one step for each value"),
        ("info.json", json.dumps(info([40, 40, 90])), "not rising"),
        ("info.json", json.dumps(info())[:-9], "info.json is cut off"),
        ("info.json", "{}", "info.json has no test_battle_won_mean"),
        ("info.json", '{"a":' * 33 + "1" + "}" * 33, "limit of 32 levels"),
        ("info.json", "[" * 100_000, "limit of 32 levels"),
        ("config.json", " " * 1_000_001, "limit of 1 MB"),
        ("config.json", "[]", "does not hold a JSON object"),
    ],
    ids=lambda value: value[-30:],
)  # fmt: skip
def test_a_bad_folder_is_skipped_by_name_and_the_rest_go_on(tmp_path, out, file, text, reason):
    (sacred_folder(tmp_path / "sacred/1", seed=1) / file).write_text(text)
    sacred_folder(tmp_path / "sacred/2")
    bad, good = import_sacred(tmp_path / "sacred", out)
    assert str(bad).startswith(f"skipped {tmp_path / 'sacred/1'}: ")
    assert reason in bad.detail
    assert find_runs(out) == [good.folder]
    assert_usual_values(good)


@pytest.mark.parametrize(
    ("status", "t_max", "log", "state"),
    [
        ("RUNNING", 30_000, info(), "finished"),
        ("RUNNING", 30_090, info(), "stopped"),
        ("RUNNING", 9_000, info(STEPS[:1]), "stopped"),
        ("RUNNING", 2_000_000, info([40, 1_979_000, 1_989_000]), "finished"),
        ("INTERRUPTED", 2_000_000, info([40, 1_979_000, 1_989_000]), "stopped"),
        ("FAILED", 2_000_000, info(), "failed"),
        ("FAILED", 30_000, info(), "failed"),
        ("INTERRUPTED", 30_000, info(), "stopped"),
        ("COMPLETED", 30_000, info(), "finished"),
        ("FAILED", 30_000, info() | trained_until(29_900), "finished"),
        ("RUNNING", 30_000, info() | trained_until(29_100), "finished"),
        ("RUNNING", 30_000, info() | trained_until(21_000), "stopped"),
        ("COMPLETED", 30_000, info(loss=[0.5, np.nan, np.nan]), "failed"),
    ],
)
def test_the_log_decides_whether_a_run_finished(tmp_path, out, status, t_max, log, state):
    (outcome,) = import_sacred(sacred_folder(tmp_path / "1", log, status, t_max=t_max), out)
    assert read_record(outcome.folder).state == state


def test_a_run_that_failed_between_two_distant_tests_is_not_finished(tmp_path, out):
    log = info([50, 1_025_000, 2_050_000])
    folder = sacred_folder(tmp_path / "1", log, "FAILED", t_max=3_000_000, test_interval=1_000_000)
    record = read_record(import_sacred(folder, out)[0].folder)
    assert (record.state, record.error) == ("failed", "its log ends at step 2,050,000 of 3,000,000")


@pytest.mark.parametrize(("heartbeat", "state"), [("00:00:40", "finished"), ("00:40:00", "stopped")])
def test_a_fast_run_may_lose_more_steps_in_its_last_ten_seconds(tmp_path, out, heartbeat, state):
    folder = sacred_folder(tmp_path / "1", info() | trained_until(25_000), t_max=30_000)
    times = {"start_time": "2024-01-01T00:00:00.5", "heartbeat": f"2024-01-01T{heartbeat}.5"}
    (folder / "run.json").write_text(json.dumps({"status": "RUNNING"} | times))
    assert read_record(import_sacred(folder, out)[0].folder).state == state


def test_one_run_imported_twice_counts_once(tmp_path, out):
    folder = sacred_folder(tmp_path / "sacred/1")
    shutil.copytree(folder, tmp_path / "sacred/copy of 1")
    first, copied = import_sacred(tmp_path / "sacred", out)
    assert (first.action, copied.action) == ("imported", "already imported")
    first.folder.rename(out / "moved")
    before = contents(out)
    assert {outcome.action for outcome in import_sacred(tmp_path, out)} == {"already imported"}
    assert contents(out) == before
    assert len(collect_runs(out).runs) == 1


def test_a_log_that_grew_is_extended_and_never_shortened(tmp_path, out):
    early = sacred_folder(tmp_path / "early", info(STEPS[:2]))
    late = sacred_folder(tmp_path / "late")
    outcomes = [import_sacred(folder, out)[0] for folder in (early, late, early)]
    assert [outcome.action for outcome in outcomes] == ["imported", "updated", "already imported"]
    assert_usual_values(outcomes[-1])
    assert list(collect_runs(out).runs["state"]) == ["finished"]


def test_of_two_tries_with_one_seed_the_finished_one_counts(tmp_path, out):
    sacred_folder(tmp_path / "sacred/1", info(STEPS[:2], win_rates=[0.5, 1.0]))
    sacred_folder(tmp_path / "sacred/2")
    short, whole = import_sacred(tmp_path / "sacred", out)
    assert "same settings and seed but other results" in short.detail
    assert_usual_values(whole)


def test_a_damaged_stored_run_is_not_overwritten(tmp_path, out):
    folder = sacred_folder(tmp_path / "1")
    (import_sacred(folder, out)[0].folder / "run.json").write_text("my notes")
    before = contents(out)
    assert "already holds something else" in import_sacred(folder, out)[0].detail
    assert contents(out) == before


def test_a_stated_game_version_fills_in_and_keeps_builds_apart(tmp_path, out):
    old = sacred_folder(tmp_path / "old")
    import_sacred(old, out)
    import_sacred(old, out, game_version="4.6.2")
    import_sacred(sacred_folder(tmp_path / "new", info(win_rates=[0, 0, 1])), out, game_version="4.10")
    import_sacred(sacred_folder(tmp_path / "own", seed=1, env_args={"game_version": "5.0"}), out, "4.10")
    runs = collect_runs(out).runs
    assert sorted(runs["backend_version"]) == ["4.10", "4.6.2", "5.0"]
    assert runs["cell"].nunique() == 3


def test_foreign_names_are_no_part_of_the_path(tmp_path, out):
    folder = sacred_folder(tmp_path / "1", name="../../up", env_args={"game_version": "../../../up"})
    (outcome,) = import_sacred(folder, out)
    assert outcome.folder.parent == out / "3s5z/qmix"
    assert read_record(outcome.folder).foreign_settings == {"name": "../../up"}


def test_a_source_without_sacred_folders_is_an_error(tmp_path, out):
    with pytest.raises(UserError, match="no Sacred folder"):
        import_sacred(tmp_path, out)


def test_any_value_in_any_place_gives_a_readable_run_or_a_reason(tmp_path, out):
    rng = random.Random(0)
    oddities = [
        None,
        True,
        -1,
        0,
        0.5,
        1e30,
        10**400,
        np.inf,
        "",
        "x\n\ud800",
        [],
        [[1]],
        {},
        {"a": 1},
        PICKLED,
    ]
    for seed in range(300):
        path = sacred_folder(tmp_path / f"sacred/{seed}", seed=seed) / rng.choice(
            ["config.json", "info.json"]
        )
        place = content = json.loads(path.read_text())
        key = rng.choice(list(place))
        if isinstance(place[key], dict | list) and rng.random() < 0.7:
            place = place[key]
            key = rng.choice(list(place) if isinstance(place, dict) else range(len(place)))
        place[key] = rng.choice(oddities)
        path.write_text(json.dumps(content))
    outcomes = import_sacred(tmp_path / "sacred", out)
    assert len(outcomes) == 300
    assert all(str(outcome).isprintable() for outcome in outcomes)
    collection = collect_runs(out, partial=True)
    assert collection.unreadable == []
    assert 50 < len(collection.runs) == sum(outcome.action == "imported" for outcome in outcomes)
    assert (collection.evaluations["step"] >= 0).all()


def test_another_game_version_is_a_conflict_with_a_remedy(tmp_path, out):
    source = sacred_folder(tmp_path / "1")
    (first,) = import_sacred(source, out, "4.10")
    (second,) = import_sacred(source, out, "4.6.2")
    assert second.action == "skipped"
    assert f"4.10, not backend sc2, version 4.6.2. To change that, delete {first.folder}" in second.detail
    shutil.rmtree(first.folder)
    assert read_record(import_sacred(source, out, "4.6.2")[0].folder).backend_version == "4.6.2"
    with pytest.raises(UserError, match="not 'banana'"):
        import_sacred(source, out, "banana")
