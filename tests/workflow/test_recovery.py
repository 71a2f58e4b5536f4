"""Jobs that fail, are killed or start twice, and files that are damaged."""

import os
import resource
import signal

import pytest
from filelock import FileLock

from aerial.experiment.plan import load_plan
from aerial.experiment.run_folder import find_runs, read_record
from tests.workflow.support import (
    PATIENCE_SECONDS,
    TIGER,
    aerial,
    descendant,
    first_step_of_last_attempt,
    plant,
    started,
    wait_for,
)

RUN = ("run", "mine.yaml", "--", "train_all")
TRAIN = ("train", "--algorithm=qmix", "--env=dec_tiger", "--steps=2000", "--out=run")
OFTEN = {"AERIAL_CHECKPOINT_SECONDS": "0.1"}


def checkpointed(folder, process):
    """Waits for a second checkpoint, as the first may be of step 0, and returns its run's folder."""
    (checkpoint,) = wait_for(lambda: list(folder.rglob("checkpoint.npz")), process)
    first = checkpoint.stat().st_mtime_ns
    wait_for(lambda: checkpoint.stat().st_mtime_ns > first, process)
    return checkpoint.parent


@pytest.fixture
def one_run(tmp_path):
    (tmp_path / "mine.yaml").write_text(f"{TIGER}seeds: 1\nsteps: 2000")
    return tmp_path


def test_a_job_that_fails_after_a_checkpoint_is_retried_from_it(one_run):
    with started(one_run, *RUN, **OFTEN) as workflow:
        run = checkpointed(one_run, workflow)
        (one_run / "mine.yaml").write_text("edited: [while it runs")
        descendant(workflow, "train").kill()
        assert workflow.wait(PATIENCE_SECONDS) == 0
    assert read_record(run).state == "finished"
    assert first_step_of_last_attempt(run) > 0


def test_after_snakemake_and_its_jobs_are_killed_the_same_command_resumes(one_run):
    with started(one_run, *RUN, **OFTEN) as workflow:
        run = checkpointed(one_run, workflow)
    aerial(one_run, *RUN)
    assert read_record(run).state == "finished"
    assert first_step_of_last_attempt(run) > 0


@pytest.mark.slow
def test_a_job_that_outlives_snakemake_is_waited_for(one_run):
    with started(one_run, *RUN, **OFTEN) as killed:
        run = checkpointed(one_run, killed)
        job = descendant(killed, "train")
        job.suspend()
        descendant(killed, "aerial.workflow.launching.engine").kill()
        killed.kill()
        with started(one_run, *RUN, "--retries=0") as workflow:
            wait_for(lambda: "Waiting for 1 of the runs" in (one_run / "output.txt").read_text(), workflow)
            job.resume()
            assert workflow.wait(PATIENCE_SECONDS) == 0
    assert read_record(run).state == "finished"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("send", "number"), [(os.kill, signal.SIGTERM), (os.kill, signal.SIGINT), (os.killpg, signal.SIGINT)]
)
def test_sigterm_or_ctrl_c_stops_every_job_at_a_checkpoint(one_run, send, number):
    (one_run / "mine.yaml").write_text(f"{TIGER}seeds: 1")
    with started(one_run, *RUN) as workflow:
        (log,) = wait_for(lambda: list(one_run.rglob("evaluations.csv")), workflow)
        send(workflow.pid, number)
        assert workflow.wait(PATIENCE_SECONDS) != 0
        assert read_record(log.parent).state == "stopped"
    assert (log.parent / "checkpoint.npz").exists()
    said = (one_run / "output.txt").read_text()
    assert "Stopped: 0 of 1 runs are done, and 1 will resume from a checkpoint" in said
    assert "Error" not in said and "Exception" not in said


def test_the_second_start_of_a_run_refuses(tmp_path):
    with FileLock(tmp_path / "run/run.lock"):
        assert aerial(tmp_path, *TRAIN, succeeds=False) == "error: run is being trained by another process\n"
    assert not (tmp_path / "run/run.json").exists()


def test_a_full_disk_is_named_and_the_last_checkpoint_survives(tmp_path):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    with started(tmp_path, *TRAIN, **OFTEN) as job:
        checkpoint = checkpointed(tmp_path, job) / "checkpoint.npz"
    good = checkpoint.read_bytes()
    said = aerial(tmp_path, *TRAIN, "--checkpoint-seconds=0", succeeds=False, preexec_fn=fill_the_disk)
    assert said.splitlines()[-1] == "error: run/checkpoint.npz: File too large"
    assert checkpoint.read_bytes() == good


def test_a_result_cut_in_mid_line_is_rejected_by_path(one_run):
    log = plant(one_run / "results", load_plan(one_run / "mine.yaml").runs[0]) / "evaluations.csv"
    aerial(one_run, "run", "mine.yaml", "--", "collect")
    log.write_text(log.read_text()[:-4])
    said = aerial(one_run, "run", "mine.yaml", "--", "collect", "--retries=0", succeeds=False)
    assert str(log.relative_to(one_run / "results")) in said


@pytest.mark.slow
def test_one_of_six_runs_always_fails(tmp_path):
    parts = "[{seeds: [5], learning_rate: 1e30}, {seeds: 5}]"
    (tmp_path / "mine.yaml").write_text(f"{TIGER}steps: 100\nexperiments: {{dec_tiger: {{parts: {parts}}}}}")
    said = aerial(tmp_path, "run", "mine.yaml", "--cores=1", "--", "--retries=0", succeeds=False)

    states = [read_record(run).state for run in find_runs(tmp_path / "results")]
    assert states == ["finished"] * 5 + ["failed"]
    assert "diverged" in said and "5 of 6 runs are done" in said
    assert "would diverge again" in said and "same command" not in said
    partial = said.splitlines()[-1].split(": aerial ")[1].split()
    assert "5 of 6" in aerial(tmp_path, *partial)
    assert "5 of 6" in (tmp_path / "results/mine/partial/index.html").read_text()
