"""The export has marl-eval's layout, with every environment a full array."""

import json
import shutil

import numpy as np
import pytest

from aerial.analysis.exchange.marl_eval import export_marl_eval
from aerial.analysis.exchange.sacred import import_sacred
from aerial.envs.errors import UserError
from tests.analysis.exchange.sacred_folders import info, sacred_folder
from tests.analysis.synthetic import write_run

QPLEX = {"name": "qplex", "learner": "dmaq_qatten_learner", "mixer": "dmaq"}
SMAC = "smac_sc2_25000_steps"


@pytest.fixture
def export(tmp_path):
    def exported(*runs):
        for number, changes in enumerate(runs):
            sacred_folder(tmp_path / f"sacred/{number}", **{"seed": number} | changes)
        import_sacred(tmp_path / "sacred", tmp_path / "runs", backend="sc2")
        notes = export_marl_eval(tmp_path / "runs", tmp_path / "export.json")
        return json.loads((tmp_path / "export.json").read_text(), parse_constant=pytest.fail), "\n".join(
            notes
        )

    return exported


def test_one_run(export):
    run = {
        "step_1": {"win_rate": [0.0], "return": [2.5]},
        "step_2": {"step_count": 10_045, "win_rate": [0.125], "return": [9.75]},
        "step_3": {"step_count": 20_090, "win_rate": [0.1875], "return": [11.0]},
        "absolute_metrics": {"win_rate": [0.1875], "return": [11.0]},
    }
    data, notes = export({"log": info([40, 10_045, 20_090])})
    assert data == {SMAC: {"3s5z": {"qmix": {"run_1": run}}}}
    assert "first evaluations, made by step 40, are drawn at 0" in notes


@pytest.mark.parametrize(
    ("logged", "drawn"),
    [
        (range(0, 200_001, 10_000), range(0, 200_001, 10_000)),
        ([0, 10_000, 20_000, 25_000], range(0, 25_001, 6_250)),
        ([40, 10_060, 20_090], [0, 10_045, 20_090]),
        ([15_000, 20_000, 25_000, 30_000], [0, 15_000, 30_000]),
    ],
)
def test_marl_eval_draws_each_value_at_its_true_step(export, logged, drawn):
    logged = list(logged)
    data, _ = export({"t_max": logged[-1], "log": info(logged, [0] * len(logged), logged, None)})
    (tasks,) = data.values()
    *entries, _ = tasks["3s5z"]["qmix"]["run_1"].values()
    # The axis of id-marl-eval 0.0.4: an entry's number times the mean rise of the step counts, from 0.
    counts = [entry["step_count"] for entry in entries if "step_count" in entry]
    axis = np.arange(len(entries)) * round(np.diff(counts, prepend=0).mean())
    assert axis.tolist() == list(drawn)
    assert [entry["return"][0] for entry in entries] == pytest.approx([logged[0], *axis[1:]])


def test_runs_logged_at_different_steps_are_interpolated_and_keep_their_finals(export):
    data, _ = export({"log": info([0, 10_000, 20_000], [0, 1, 1])}, {"log": info([0, 25_000], [0, 1])})
    first, second = data[SMAC]["3s5z"]["qmix"].values()
    assert [entry.get("step_count") for entry in second.values()] == [None, 10_000, 20_000, None]
    assert [entry["win_rate"][0] for entry in first.values()] == [0, 1, 1, 1]
    assert [entry["win_rate"][0] for entry in second.values()] == pytest.approx([0, 0.4, 0.8, 1])


def test_unlike_runs_are_never_runs_of_one_algorithm(export):
    tiger = {"env": "dec_tiger", "log": info(win_rates=None)}
    data, _ = export({}, {"lr": 0.001}, {"layers": [1, 2]}, {"t_max": 26_000}, {"env": "messy_sc2"}, tiger)
    assert {name: [list(task) for task in tasks.values()] for name, tasks in data.items()} == {
        SMAC: [["qmix", "qmix (layers=[1; 2])", "qmix (learning_rate=0.001)"]],
        "smac_sc2_26000_steps": [["qmix"]],
        "messy_smac_sc2_phi0.15_k10_25000_steps": [["qmix"]],
        "dec_tiger_25000_steps": [["qmix"]],
    }
    assert data["dec_tiger_25000_steps"]["dec_tiger"]["qmix"]["run_1"]["absolute_metrics"] == {"return": [11]}


def test_game_versions_are_named(export):
    data, _ = export({"env_args": {"game_version": "4.6.2"}}, {"env_args": {"game_version": "4.10"}})
    assert list(data[SMAC]["3s5z"]) == ["qmix (backend_version=4.10)", "qmix (backend_version=4.6.2)"]


def test_uneven_seeds_keep_the_lowest_and_say_so(export):
    data, notes = export({"seed": 10, "log": info(win_rates=[1, 1, 1])}, {"seed": 9}, QPLEX)
    task = data[SMAC]["3s5z"]
    assert list(task["qmix"]) == list(task["qplex"]) == ["run_1"]
    assert task["qmix"]["run_1"]["absolute_metrics"]["win_rate"] == [0.1875]
    assert "1 with higher seeds are left out" in notes


def test_maps_with_other_algorithms_become_another_environment(export):
    data, _ = export({}, QPLEX, {"env_args": {"map_name": "3m"}}, {"env_args": {"map_name": "8m"}})
    assert {name: list(tasks) for name, tasks in data.items()} == {
        f"{SMAC}_3s5z": ["3s5z"],
        f"{SMAC}_3m_8m": ["3m", "8m"],
    }


def test_unfinished_runs_are_left_out_and_counted(export):
    data, notes = export({"log": info([40], [1.0])}, {})
    assert [run["absolute_metrics"]["win_rate"] for run in data[SMAC]["3s5z"]["qmix"].values()] == [[0.1875]]
    assert "1 of 2 runs finished" in notes


def test_nothing_finished_is_an_error_and_keeps_the_old_file(export, tmp_path):
    export({})
    old = (tmp_path / "export.json").read_text()
    for folder in ("sacred", "runs"):
        shutil.rmtree(tmp_path / folder)
    with pytest.raises(UserError, match="no finished run"):
        export({"log": info([40], [1.0])})
    assert (tmp_path / "export.json").read_text() == old


def test_simulator_versions_that_play_a_map_alike_share_an_environment(tmp_path):
    write_run(tmp_path / "runs", env="3s5z", backend_version="2")
    write_run(tmp_path / "runs", env="3m", backend_version="1")
    export_marl_eval(tmp_path / "runs", tmp_path / "out.json")
    tasks = json.loads((tmp_path / "out.json").read_text())["smac_sim"]
    assert {name: list(task) for name, task in tasks.items()} == {"3m": ["qmix"], "3s5z": ["qmix"]}


def test_runs_from_before_and_after_an_edit_to_the_loss_are_two_algorithms(tmp_path):
    write_run(tmp_path / "runs", 0.5)
    write_run(tmp_path / "runs", 0.0, algorithm_edit="0a1b2c3d")
    export_marl_eval(tmp_path / "runs", tmp_path / "out.json")
    task = json.loads((tmp_path / "out.json").read_text())["smac_sim"]["3s5z"]
    finals = {name: [run["absolute_metrics"]["win_rate"] for run in task[name].values()] for name in task}
    assert finals == {"qmix": [[0.5]], "qmix (algorithm_edit=0a1b2c3d)": [[0.0]]}
