import pytest
from filelock import FileLock

from aerial.envs.errors import UserError
from aerial.experiment import costs, machine_speed
from aerial.experiment.identity import run_path
from aerial.experiment.plan import load_plan
from aerial.workflow.status import Status
from tests.workflow.support import TIGER, aerial, plant


@pytest.fixture
def plan(tmp_path):
    (tmp_path / "mine.yaml").write_text(f"{TIGER}seeds: 8\nsteps: 1000")
    return load_plan(tmp_path / "mine.yaml")


def test_every_state_is_counted_and_every_failure_explained(tmp_path, plan):
    out = tmp_path / "results"
    done, running, killed, stopped, diverged, damaged, refused, _missing = plan.runs
    plant(out, done)
    plant(out, killed, "running")
    plant(out, stopped, "stopped")
    (plant(out, diverged, "failed", "the loss is NaN") / "train.log").touch()
    (plant(out, damaged) / "run.json").write_text("{")
    (out / "runs" / run_path(refused)).mkdir()
    (out / "runs" / run_path(refused) / "train.log").write_text("error: it needs more memory\n")
    with FileLock(plant(out, running, "running") / "run.lock"):
        said = aerial(tmp_path, "status", "mine.yaml")

    header, row = (line.split() for line in said.splitlines()[2:4])
    counts = dict(zip(header[1:], map(int, row[1:]), strict=True))
    assert counts == {"Done": 1, "Running": 1, "Interrupted": 2, "Failed": 3, "Missing": 1, "Planned": 8}
    assert f"cause: the loss is NaN\n  log: results/runs/{run_path(diverged)}/train.log" in said
    assert f"cause: results/runs/{run_path(damaged)}/run.json is damaged" in said
    assert "cause: it needs more memory" in said


def test_time_left_follows_the_speed_so_far(tmp_path, plan):
    plant(tmp_path, plan.runs[0], seconds=100)
    log = plant(tmp_path, plan.runs[1], "stopped", steps=400, seconds=40) / "evaluations.csv"
    log.write_text(log.read_text() + "500,500,90,58,5")  # A row that is still being written.
    left = Status(plan, tmp_path).seconds_left().values()
    assert [seconds - costs.START_SECONDS for seconds in left] == pytest.approx([60] + [100] * 6)


def test_time_left_is_never_that_of_another_machine(tmp_path, plan, monkeypatch):
    monkeypatch.setattr(machine_speed, "slowdown", lambda _: None)
    assert "Time left: unknown" in Status(plan, tmp_path).describe(False)
    plant(tmp_path, plan.runs[0], seconds=100)
    assert "Time left: about 12 min" in Status(plan, tmp_path).describe(False)


def test_a_finished_run_with_damaged_evaluations_is_named(tmp_path, plan):
    cut, short, gone, *_ = (plant(tmp_path, run) / "evaluations.csv" for run in plan.runs)
    cut.write_text(cut.read_text()[:-4])
    short.write_text("".join(short.read_text().splitlines(keepends=True)[:-1]))
    gone.unlink()
    said = Status(plan, tmp_path).describe(False)
    assert "5 of 8 runs done" in said and "Every run is done" not in said
    assert all(f"cause: {log} is " in said for log in (cut, short, gone))


def test_a_wrong_folder_gets_a_hint(tmp_path, plan):
    plant(tmp_path, plan.runs[0])
    assert "--out" not in Status(plan, tmp_path).describe(False)
    assert f"did you mean --out {tmp_path}?" in Status(plan, tmp_path / "runs").describe(False)
    assert f"There is no {tmp_path}/typo/runs" in Status(plan, tmp_path / "typo").describe(False)


def test_status_says_why_it_needs_the_game(tmp_path, monkeypatch):
    monkeypatch.setenv("SC2PATH", str(tmp_path))
    (tmp_path / "game.yaml").write_text("extends: quick\nbackend: sc2")
    with pytest.raises(UserError, match=r"part of each run's folder name.*SC2PATH"):
        Status(load_plan(tmp_path / "game.yaml"), tmp_path)
