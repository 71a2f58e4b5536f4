import itertools
import shutil

import pandas as pd
import pytest

from aerial.analysis import scope
from aerial.analysis.collection import Collection, collect_runs, load_evaluations
from aerial.analysis.scores import Scores, score_runs
from aerial.analysis.store import load, save
from aerial.envs import backend_version
from aerial.envs.errors import UserError
from aerial.experiment.identity import run_path
from aerial.experiment.settings import RunSettings
from aerial.paper_figures.page import provenance
from tests.analysis.synthetic import scores_of, write_run, write_seeds

CONFIG = "experiments:\n  smac: {algorithms: [qmix], maps: [3s5z], seeds: 3}\n"


def test_a_run_that_died_is_named_and_never_averaged_in(tmp_path):
    write_seeds(tmp_path, [0.8, 0.6])
    write_run(
        tmp_path, seed=2, state="failed", error="loss is NaN", curve=[(0, 0), (10**6, 0.1)], place="dead"
    )
    with pytest.raises(UserError, match=r"2 of 3.*dead \(failed: loss is NaN\).*--partial.*partial=True"):
        collect_runs(tmp_path)
    (cell,) = scores_of(tmp_path).cells.itertuples()
    assert (cell.mean, cell.n, cell.planned) == (pytest.approx(0.7), 2, 3)


def test_a_config_selects_runs_and_counts_the_missing(tmp_path):
    write_seeds(tmp_path, [0.8, 0.6])
    write_run(tmp_path, 0.1, seed=2, learning_rate=0.1)
    write_run(tmp_path, 0.1, env="3m", state="failed")
    (tmp_path / "config.yaml").write_text(CONFIG)
    with pytest.raises(UserError, match=r"2 of 3 planned.*qmix on 3s5z, seed 2 \(missing\)"):
        collect_runs(tmp_path)
    assert scores_of(tmp_path).cells[["n", "planned"]].to_numpy().tolist() == [[2, 3]]
    assert collect_runs(tmp_path, partial=True).progress.endswith("; the config leaves out 2 other runs")


def test_a_plan_prefers_this_release_and_still_opens_an_older_one(tmp_path):
    (tmp_path / "config.yaml").write_text(CONFIG.replace("3}", "1}"))
    write_run(tmp_path, 0.1, backend_version="0.9")
    write_run(tmp_path, 0.2, backend_version="0.10")
    assert collect_runs(tmp_path).runs["win_rate"].tolist() == [0.2]
    write_run(tmp_path, 0.3, backend_version="999")
    write_run(tmp_path, 0.4, place=run_path(RunSettings(algorithm="qmix", env="3s5z")))
    assert collect_runs(tmp_path).runs["win_rate"].tolist() == [0.4]


def test_captions_name_the_version_that_the_data_record(tmp_path):
    write_run(tmp_path, env="5m_vs_6m", backend_version="1")
    assert scope.sources(scores_of(tmp_path).cells) == "simulator version 1, not StarCraft II"


def test_an_older_run_counts_with_newer_ones_only_where_its_map_is_unchanged(tmp_path):
    def main_versions(experiment):
        cells = scores_of(tmp_path).cells_of(experiment)
        main = cells[cells["main"]]
        return dict(zip(main["env"], main["backend_version"], strict=True)), scope.sources(main)

    for env, k in itertools.product(("3s5z", "5m_vs_6m"), (0, 10)):
        write_run(tmp_path, env=env, k=k, backend_version="1")
    old = {"3s5z": "1", "5m_vs_6m": "1"}, "simulator version 1, not StarCraft II"
    write_run(tmp_path, env="3s5z", backend_version="2", state="running")
    assert main_versions("smac") == old
    write_run(tmp_path, env="3s5z", backend_version="2", seed=1)
    mixed = "simulator version 1 (5m_vs_6m) and 2 (3s5z), not StarCraft II"
    assert main_versions("smac") == ({"3s5z": "2", "5m_vs_6m": "1"}, mixed)
    assert main_versions("messy_smac") == old


def test_the_page_says_which_runs_this_release_would_train_differently(tmp_path):
    write_run(tmp_path, backend_version="1")
    write_seeds(tmp_path, [0.5, 0.5])
    shown = provenance.versions(collect_runs(tmp_path)).rows
    assert [(row[0], "differently" in row[1], row[4]) for row in shown] == [
        ("simulator 1", True, "1"),
        (f"simulator {backend_version('3s5z', 'sim')}", False, "2"),
    ]


def test_a_map_without_runs_is_planned_for_this_release(tmp_path):
    (tmp_path / "config.yaml").write_text(CONFIG.replace("[3s5z]", "[3s5z, 3m]"))
    write_run(tmp_path, env="3m")
    cells = scores_of(tmp_path).cells
    assert cells[["env", "backend_version", "variant"]].to_numpy().tolist() == [
        [env, backend_version(env, "sim"), ""] for env in ("3s5z", "3m")
    ]


def test_a_copy_of_a_run_counts_once(tmp_path):
    first, _ = write_seeds(tmp_path, [0.8, 0.6])
    shutil.copytree(first, tmp_path / "again")
    assert len(collect_runs(tmp_path).runs) == 2


def test_one_seed_with_two_outcomes_is_refused_with_both_named(tmp_path):
    write_run(tmp_path, 0.8, place="first")
    write_run(tmp_path, 0.6, place="second")
    with pytest.raises(UserError, match=r"second \(duplicate: .*first has the same settings and seed"):
        collect_runs(tmp_path)
    assert scores_of(tmp_path).cells["n"].tolist() == [1]


@pytest.mark.parametrize(
    ("other", "variant"),
    [
        ({"steps": 1000}, "1,000 steps"),
        ({"learning_rate": 0.001}, "learning_rate=0.001"),
        ({"backend_version": "0"}, "version 0"),
        ({"learner_version": 0}, "learner 0"),
        ({"training_edit": "0123abcd"}, "edited training code 0123abcd"),
        ({"algorithm_edit": "0123abcd"}, "code 0123abcd"),
        ({"origin": "pymarl"}, "from pymarl"),
        ({"foreign_settings": {"optimizer": "adam"}}, "optimizer=adam"),
        ({"backend": "sc2"}, ""),
    ],
)
def test_unlike_runs_are_never_pooled(tmp_path, other, variant):
    write_run(tmp_path, 0.8)
    write_run(tmp_path, 0.2, seed=1, **other)
    cells = scores_of(tmp_path).cells.set_index("mean")
    assert cells["variant"].to_dict() == {0.8: "", 0.2: variant}
    assert cells.loc[0.8, "main"]


def test_a_setting_that_an_algorithm_ignores_does_not_set_it_apart(tmp_path):
    write_run(tmp_path, epsilon_anneal_steps=100)
    write_run(tmp_path, algorithm="mappo")
    assert scores_of(tmp_path).cells["variant"].tolist() == ["", ""]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text.replace("0.687", "68.7"), "win_rate must be a fraction from 0 to 1, not 68.7"),
        (lambda text: text[:-2], "cut off"),
        (lambda text: text[:-12] + "\n", "of 9 columns"),
        (lambda text: "".join(text.splitlines(keepends=True)[:2]), "ends at step 0 of 2,000,000"),
        (lambda text: text.replace("0.687", "nan"), "every evaluation needs a win_rate"),
        (lambda text: text.replace("0.687", "high"), "'high'"),
        (lambda text: text + text.splitlines(keepends=True)[-1], "steps must rise"),
        (lambda text: text.replace(",", ";"), "between commas"),
        (lambda text: "", "first line"),
    ],
)
def test_a_damaged_log_is_rejected_by_path(tmp_path, damage, cause):
    log = write_run(tmp_path, 0.687) / "evaluations.csv"
    log.write_text(damage(log.read_text()))
    with pytest.raises(UserError) as refusal:
        collect_runs(tmp_path)
    assert str(log) in str(refusal.value) and cause in str(refusal.value)
    assert scores_of(tmp_path).cells["n"].tolist() == [0]


def test_a_log_as_a_spreadsheet_saves_it_reads_the_same(tmp_path):
    log = write_run(tmp_path, 0.687) / "evaluations.csv"
    clean = load_evaluations(tmp_path)
    log.write_bytes(("\ufeff" + log.read_text().upper() + ",,,,,,,,\n\n").replace("\n", "\r\n").encode())
    pd.testing.assert_frame_equal(load_evaluations(tmp_path), clean)


def test_an_unreadable_record_is_named(tmp_path):
    write_run(tmp_path)
    (write_run(tmp_path, seed=1, place="torn") / "run.json").write_text('{"format')
    with pytest.raises(UserError, match=r"torn.run\.json is damaged"):
        collect_runs(tmp_path)
    assert len(collect_runs(tmp_path, partial=True).unreadable) == 1


def test_an_empty_folder_is_an_error_unless_runs_are_planned(tmp_path):
    with pytest.raises(UserError, match="no usable run"):
        collect_runs(tmp_path, partial=True)
    assert collect_runs(tmp_path, "quick", partial=True).progress.startswith("0 of ")


def test_the_tidy_table_has_each_evaluation_of_finished_runs(tmp_path):
    write_run(tmp_path, steps=20, seed=7, curve=[(10, 4 / 32), (20, 6 / 32)])
    write_run(tmp_path, state="running")
    table = load_evaluations(tmp_path, partial=True)
    assert table[["algorithm", "seed", "step", "win_rate"]].to_numpy().tolist() == [
        ["qmix", 7, 10, 0.125],
        ["qmix", 7, 20, 0.1875],
    ]


def test_tables_survive_the_hand_over_between_jobs(tmp_path):
    write_seeds(tmp_path, [0.8, 0.6], algorithm="NA", phi=0.15, k=10)
    collection = collect_runs(tmp_path)
    for kind, value in ((Collection, collection), (Scores, score_runs(collection))):
        save(value, tmp_path / "stored.npz")
        for name, content in vars(load(kind, tmp_path / "stored.npz")).items():
            if isinstance(content, pd.DataFrame):
                pd.testing.assert_frame_equal(content, getattr(value, name), check_dtype=False)
            else:
                assert content == getattr(value, name)
