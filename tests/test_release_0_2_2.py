"""Run folders that release 0.2.2 wrote. Seed 0 finished, and seed 1 stopped at a checkpoint."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from aerial.algorithms.policy_file import load_policy
from aerial.algorithms.run import train
from aerial.algorithms.trained_policy import play
from aerial.analysis.collection import collect_runs
from aerial.analysis.scores import score_runs
from aerial.envs import backend_version
from aerial.envs.errors import UserError
from aerial.experiment.identity import run_path
from aerial.experiment.plan import load_plan
from aerial.experiment.run_folder import find_runs, read_record
from aerial.workflow.status import Status
from tests.algorithms.runs import log_of

STORED = Path(__file__).parent / "fixtures" / "0.2.2"
STOPPED = sorted(folder.relative_to(STORED) for folder in STORED.glob("runs/*/*/seed1-*"))


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(STORED, tmp_path / "stored")


def is_unchanged(record):
    return record.backend_version == backend_version(record.settings.env, "sim")


def test_they_open_whole_and_give_the_means_that_their_release_gave():
    collections = [collect_runs(STORED / folder, partial=True) for folder in ("runs", "imported")]
    runs = pd.concat(collection.runs for collection in collections)
    assert runs["state"].value_counts().to_dict() == {"finished": 6, "stopped": 4}
    logged = sum(len(log_of(folder)) for folder in find_runs(STORED))
    assert sum(len(collection.evaluations) for collection in collections) == logged
    expected = pd.read_csv(STORED / "means.csv")
    cells = pd.concat(score_runs(collection).cells for collection in collections)
    assert sorted(cells[expected.columns].to_numpy().tolist()) == sorted(expected.to_numpy().tolist())


def test_a_sweep_reuses_them_where_their_environment_is_unchanged():
    status = Status(load_plan(STORED / "config.yaml"), STORED)
    for record in map(read_record, find_runs(STORED / "runs")):
        reused = {"finished": "done", "stopped": "interrupted"}[record.state]
        assert is_unchanged(record) or record.settings.env != "dec_tiger"
        assert status.statuses[record.settings].state == (reused if is_unchanged(record) else "missing")


def test_a_finished_one_is_left_as_it_is_and_its_policy_scores_the_same(stored):
    (folder,) = stored.glob("runs/dec_tiger/aerial/seed0-*")
    before = {file: file.read_bytes() for file in folder.iterdir()}
    train(read_record(folder).settings, folder, on_progress=pytest.fail)
    assert {file: file.read_bytes() for file in before} == before
    settings = read_record(folder).settings
    assert play(load_policy(folder), settings, 1)[1] == pytest.approx(float(log_of(folder)[-1]["return"]))


@pytest.mark.parametrize("place", STOPPED, ids=lambda place: "-".join(place.parts[1:3]))
def test_a_stopped_one_completes_unless_its_environment_has_changed(place, stored):
    folder, seen = (stored / place).rename(stored / "moved"), []
    record, begun = read_record(folder), log_of(folder)
    if not is_unchanged(record):
        with pytest.raises(UserError, match="holds a run with backend_version 1, not"):
            train(record.settings, folder)
        return
    assert place == "runs" / run_path(record.settings)
    train(record.settings, folder, on_progress=seen.append)
    assert seen[0] >= 70 and read_record(folder).state == "finished"
    assert log_of(folder)[: len(begun)] == begun
    assert [row["step"] for row in log_of(folder)] == ["0", "40", "80", "120"]


def test_another_seeds_checkpoint_is_refused_although_it_has_no_record(stored):
    (stopped,) = stored.glob("runs/dec_tiger/aerial/seed1-*")
    record = (stopped / "run.json").read_text()
    (stopped / "run.json").write_text(record.replace('"seed": 1', '"seed": 2'))
    folder = stopped.rename(stored / "seed 2")
    with pytest.raises(UserError, match="is of a run with another seed"):
        train(read_record(folder).settings, folder)
