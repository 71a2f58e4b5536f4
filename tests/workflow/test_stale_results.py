"""No result outlives what it was made from, or stands in for another."""

import os
import shutil
from contextlib import contextmanager

import pandas as pd
import pytest

from aerial.algorithms.run import train
from aerial.analysis.collection import collect_runs
from aerial.envs import edits
from aerial.envs.errors import UserError
from aerial.experiment.identity import run_path
from aerial.experiment.plan import load_plan
from aerial.experiment.run_folder import find_runs, read_record
from aerial.experiment.training_code import training_edits
from aerial.workflow.one_run import train_run
from aerial.workflow.report_inputs import code_digest
from aerial.workflow.status import Status
from aerial.workflow.sweep import TRAINED, Sweep
from tests.algorithms.runs import log_of, stop_at, tiny
from tests.analysis.synthetic import scores_of, write_run, write_seeds
from tests.source_copy import CHECKOUT, SourceCopy
from tests.workflow.support import TIGER, aerial, plant


@contextmanager
def edited_loss():
    """The present loss stands for an edit, by giving the release another."""
    other = edits._released() | {"aerial.algorithms.losses.td_loss": "other"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(edits, "_released", lambda: other)
        training_edits.cache_clear()
        try:
            yield
        finally:
            training_edits.cache_clear()


@pytest.mark.slow
def test_after_an_edit_a_sweep_trains_again_and_reports_only_the_new_runs(tmp_path):
    copy, config, runs = SourceCopy(tmp_path), tmp_path / "mine.yaml", tmp_path / "results/runs"

    def sweep(seeds):
        config.write_text(f"{TIGER}steps: 60\nbatch_episodes: 2\nseeds: {seeds}")
        aerial(tmp_path, "run", config, "--cores", 1, "--", "train_all", env=copy.environment)
        return set(find_runs(runs))

    (old,) = sweep(1)
    copy.append("algorithms/losses.py", "# A comment")
    assert sweep(1) == {old}
    copy.zero_the_loss()
    new = sweep(2) - {old}
    assert [log_of(run, "training.csv")[-1]["loss"] for run in new] == ["0", "0"]
    reported = "from aerial.analysis.collection import collect_runs as c\n"
    reported += "print(*c('results/runs', 'mine.yaml').runs.path)"
    assert {runs / path for path in copy.python(reported).split()} == new
    assert sorted(scores_of(runs).cells["n"]) == [1, 2]


def test_runs_on_an_edited_map_are_never_pooled_or_compared_with_the_others(tmp_path):
    copy, runs = SourceCopy(tmp_path), tmp_path / "runs"
    copy.replace("envs/maps/maps.toml", r'(\[3m\].*?enemies = \[\["marine", )3', r"\g<1>1")
    easier = copy.python("from aerial import envs; print(envs.backend_version('3m', 'sim'))").strip()
    write_seeds(runs, [0.1, 0.2], env="3m")
    write_seeds(runs, [0.9, 1.0], env="3m", algorithm="aerial", backend_version=easier)
    write_run(runs, 1.0, env="3m", seed=2, backend_version=easier)
    cells = scores_of(runs).cells
    assert cells[["algorithm", "n"]].to_numpy().tolist().count(["qmix", 2]) == 1
    assert cells.loc[cells["main"], "backend_version"].nunique() == 1


def test_a_users_own_map_and_an_edited_mess_stand_beside_the_rest(tmp_path):
    write_run(tmp_path, env="3m", backend_version="1")
    write_run(tmp_path, env="4m_vs_2z", backend_version="1+map.0a1b2c3d")
    assert scores_of(tmp_path).cells["main"].tolist() == [True, True]
    write_run(tmp_path, env="3m", phi=0.1, backend_version="1+messy.4e5f6a7b")
    runs = collect_runs(tmp_path).runs
    assert runs.loc[runs["env"] == "3m", "backend_version"].tolist() == ["1+messy.4e5f6a7b"] * 2


def test_a_run_does_not_resume_under_other_code(tmp_path):
    with edited_loss():
        stop_at(40, tiny(), tmp_path / "edited")
    with pytest.raises(
        UserError, match=r"holds a run with another version of aerial.algorithms.losses.td_loss:"
    ):
        train(tiny(), tmp_path / "edited")
    assert read_record(tmp_path / "edited").state == "stopped"

    stop_at(20, tiny(), tmp_path / "clean")
    shutil.copy(tmp_path / "edited/checkpoint.npz", tmp_path / "clean")
    with pytest.raises(UserError, match=r"checkpoint.npz is of a run with another version of .*td_loss"):
        train(tiny(), tmp_path / "clean")


def test_a_job_that_starts_after_an_edit_leaves_its_planned_folder_empty(tmp_path):
    folder = tmp_path / run_path(tiny())
    with edited_loss(), pytest.raises(UserError, match="start the sweep again"):
        train(tiny(), folder)
    assert not folder.exists()


@pytest.mark.slow
def test_a_report_follows_the_contents_of_runs_and_code(tmp_path):
    copy, config = SourceCopy(tmp_path), tmp_path / "mine.yaml"
    config.write_text("extends: paper\nonly: [smac]\nalgorithms: [qmix]\nmaps: [3m]\nseeds: 1")
    (run,) = load_plan(config).runs
    log = write_run(tmp_path / "results/runs", 0.135, place=run_path(run), **vars(run)) / "evaluations.csv"

    def table1(*options):
        return aerial(tmp_path, "run", config, "--", "table1", *options, env=copy.environment)

    def mean():
        table1()
        return pd.read_csv(tmp_path / "results/mine/report/table1.csv")["mean"].item()

    assert mean() == 0.135
    log.write_text(log.read_text().replace("0.135", "0.545"))
    os.utime(log, (1, 1))
    assert mean() == 0.545
    log.touch()
    assert "Nothing to be done" in table1("-n")
    copy.append("analysis/paper/claims.yaml", "# Edited")
    assert "Nothing to be done" not in table1("-n")


def test_each_edit_to_what_draws_the_report_counts_and_one_to_training_does_not(tmp_path):
    copy, digests = SourceCopy(tmp_path), [code_digest() + "\n"]
    for file in (
        "algorithms/losses.py",
        "workflow/status.py",
        "analysis/paper/claims.yaml",
        "paper_figures/report.py",
    ):
        copy.append(file, "# Edited")
        os.utime(copy.source / file, (1, 1))
        digests.append(copy.python("import aerial.workflow.report_inputs as r; print(r.code_digest())"))
    assert digests[0] == digests[1] and len(set(digests)) == 3


def test_a_folder_that_holds_another_seed_is_named(tmp_path, monkeypatch):
    (config := tmp_path / "config.yaml").write_text(f"{TIGER}seeds: 2")
    first, second = (plan := load_plan(config)).runs
    taken = shutil.copytree(plant(tmp_path, first), tmp_path / "runs" / run_path(second))
    cause = f"{taken} holds another run than it is named for, with seed 0, not 1"
    said = Status(plan, tmp_path).describe(False)
    assert "1 of 2 runs done" in said and cause in said
    with pytest.raises(UserError, match=cause):
        collect_runs(tmp_path)
    with pytest.raises(UserError, match=f"{taken} holds a run with seed 0, not 1"):
        train(second, taken)
    monkeypatch.chdir(tmp_path)
    assert Sweep(config).untrained == [TRAINED.format(run=run_path(second))]


@pytest.mark.parametrize("lines", [0, 1, 2])
def test_training_again_calls_a_cut_log_damaged(lines, tmp_path):
    log = plant(tmp_path, tiny()) / "evaluations.csv"
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:lines]))
    with pytest.raises(UserError, match=r"evaluations\.csv is damaged.*Restore it"):
        train_run(tiny(), log.parent, "cpu", 600, None)


def test_a_run_added_to_the_published_ones_is_counted_as_left_out(tmp_path):
    published = shutil.copytree(CHECKOUT / "published", tmp_path / "published")
    write_run(published / "runs", seed=999)
    assert collect_runs(published).progress.endswith("finished; the config leaves out 1 other run")
