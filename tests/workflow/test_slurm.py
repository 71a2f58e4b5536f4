"""A small grid on a real Slurm. `.ci/run` starts one; this never submits to a cluster unasked."""

import os
import signal
import subprocess

import pytest

from aerial.experiment.run_folder import find_runs, read_record
from tests.workflow.budget.tiny import killed_and_started_again
from tests.workflow.support import (
    PATIENCE_SECONDS,
    TIGER,
    aerial,
    first_step_of_last_attempt,
    started,
    wait_for,
)

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not os.environ.get("AERIAL_TEST_SLURM"), reason="AERIAL_TEST_SLURM is not set"),
]


def jobs_of(run):
    """(id, megabytes, minutes) of each attempt at `run`, oldest first."""
    command = ["squeue", "--noheader", "--states=all", "--format=%i|%m|%l|%Z|%k"]
    rows = [line.split("|") for line in subprocess.check_output(command, text=True).splitlines()]
    return sorted(
        (int(job), int(memory.removesuffix("M")), int(limit.split(":")[0]))
        for job, memory, limit, folder, comment in rows
        if run.is_relative_to(folder) and run.name in comment
    )


def test_a_grid_with_one_job_cancelled_and_resumed(tmp_path):
    parts = "[{seeds: [0], steps: 20000}, {seeds: [1, 2], steps: 200}]"
    (tmp_path / "mine.yaml").write_text(f"{TIGER}experiments: {{dec_tiger: {{parts: {parts}}}}}")
    extra = [
        "--default-resources",
        "slurm_partition=all",
        "slurm_account=0123",
        "--slurm-init-seconds-before-status-checks=2",
    ]

    def long_run_under_way():
        return [
            log.parent for log in tmp_path.rglob("seed0-*/train.log") if len(log.read_text().splitlines()) > 1
        ]

    with started(tmp_path, "run", "mine.yaml", "--slurm", "--", *extra) as workflow:
        (run,) = wait_for(long_run_under_way, workflow)
        (tmp_path / "mine.yaml").write_text("edited: [while it runs")
        subprocess.run(["scancel", str(jobs_of(run)[0][0])], check=True)
        assert workflow.wait(PATIENCE_SECONDS) == 0, (tmp_path / "output.txt").read_text()

    # No timed checkpoint was due, so this one was written on SIGTERM.
    assert first_step_of_last_attempt(run) >= 2000
    cancelled, retried = jobs_of(run)
    assert retried[1] > cancelled[1] and retried[2] > cancelled[2]
    assert [read_record(folder).state for folder in find_runs(tmp_path / "results")] == ["finished"] * 3
    assert (tmp_path / "output.txt").read_text().count("has been submitted") == 4
    assert (tmp_path / "results/mine/report/index.html").exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--partition=nowhere", "invalid partition specified: nowhere"),
        ("--partition=short", "PartitionTimeLimit"),
        ("-- --set-resources train:mem_mb=99000", "Memory specification can not be satisfied"),
    ],
)
def test_a_job_that_cannot_run_gets_slurms_words(tmp_path, options, words):
    (tmp_path / "mine.yaml").write_text(f"{TIGER}seeds: 1")
    assert words in aerial(tmp_path, "run", "mine.yaml", "--slurm", *options.split(), succeeds=False)
    assert words in aerial(tmp_path, "status", "mine.yaml")


def test_sigint_to_the_controller_alone_stops_the_jobs_at_checkpoints(tmp_path):
    (tmp_path / "mine.yaml").write_text(f"{TIGER}seeds: 1")
    with started(tmp_path, "run", "mine.yaml", "--slurm") as workflow:
        (log,) = wait_for(lambda: list(tmp_path.rglob("evaluations.csv")), workflow)
        workflow.send_signal(signal.SIGINT)
        assert workflow.wait(PATIENCE_SECONDS) != 0
    assert read_record(log.parent).state == "stopped"
    assert "1 will resume from a checkpoint" in (tmp_path / "output.txt").read_text()


def test_a_budgeted_run_whose_controller_is_killed_and_started_again(tmp_path):
    _, spent = killed_and_started_again(tmp_path, "--slurm", "--cores=1")
    assert spent > 2 * 15  # Each job also pays for Snakemake's start.
