"""Slurm's refusals and mishaps, through the real Snakemake and plugin over scripted commands."""

import json
import os
import sys
from pathlib import Path

import pytest

from aerial.experiment import costs
from aerial.experiment.plan import load_plan
from aerial.workflow.launching.slurm_queue import JobState
from aerial.workflow.machine import MB
from aerial.workflow.status import Status
from tests.workflow.support import TIGER, aerial

PROMPTLY = "--slurm-init-seconds-before-status-checks=1"
POLICY = (
    "sbatch: error: Batch job submission failed: Job violates accounting/QOS policy "
    "(job submit limit, user's size and/or time limits)"
)


class Cluster:
    def __init__(self, folder):
        self.folder, self.commands = folder, folder / "bin"
        self.commands.mkdir()
        script = Path(__file__).with_name("scripted_slurm.py").read_text()
        programs = dict.fromkeys(["sbatch", "squeue", "scancel"], f"#!{sys.executable} -IS\n{script}")
        programs |= dict.fromkeys(["sacct", "scontrol", "sacctmgr", "sshare"], "#!/bin/sh\nexit 1")
        programs["sinfo"] = "#!/bin/sh\necho 'main*'"
        for name, program in programs.items():
            (self.commands / name).write_text(program)
            (self.commands / name).chmod(0o755)

    def run(self, options="", extra="", seeds=1, succeeds=True, **behaviour):
        (self.folder / "mine.yaml").write_text(f"{TIGER}seeds: {seeds}")
        (self.commands / "cluster.json").write_text(json.dumps(behaviour))
        environment = os.environ | {"PATH": f"{self.commands}:{os.environ['PATH']}"}
        command = f"run mine.yaml --slurm {options} -- train_all {PROMPTLY} {extra}"
        return aerial(self.folder, *command.split(), succeeds=succeeds, env=environment)

    def __getitem__(self, key):
        return json.loads((self.commands / "cluster.json").read_text())[key]

    def asked(self, option):
        return [call[call.index(option) + 1] for call in self["calls"]]

    def plan(self):
        return load_plan(self.folder / "mine.yaml")

    def status(self):
        return Status(self.plan(), self.folder / "results").describe(True)


@pytest.fixture
def cluster(tmp_path):
    return Cluster(tmp_path)


@pytest.mark.parametrize(
    "refusal",
    [
        "sbatch: error: invalid partition specified: gpu",
        f"sbatch: error: QOSMaxWallDurationPerJobLimit\n{POLICY}",
    ],
    ids=["partition", "qos"],
)
def test_a_refusal_is_given_in_slurms_words_and_not_repeated(cluster, refusal):
    said, words = cluster.run(seeds=3, succeeds=False, refusal=refusal), " ".join(refusal.split())
    assert said.count(f"Slurm refused a job: {words}") == 1 and "Traceback" not in said
    assert cluster.status().count(f"cause: Slurm refused the job: {words}") == 3
    assert len(cluster["calls"]) == 1


def test_a_refusal_is_forgotten_once_the_job_is_taken(cluster):
    cluster.run(succeeds=False, refusal="sbatch: error: Memory specification can not be satisfied")
    assert "Memory specification" in cluster.status()
    cluster.run()
    assert "Memory specification" not in cluster.status()


def test_how_a_job_ended_is_on_the_screen_and_in_status(cluster):
    killed = "slurmstepd: error: Detected 1 oom-kill event(s) in StepId=3.0"
    endings = ["TIMEOUT", "OUT_OF_MEMORY", "PENDING|PartitionTimeLimit", "FAILED"]
    said = cluster.run("", "--retries=0", 4, False, endings=endings, output=f"Building DAG\n{killed}\n")
    for words in ("job 1 as TIMEOUT", "job 2 as OUT_OF_MEMORY", "job 3: PartitionTimeLimit", killed):
        assert words in said and words in cluster.status()
    assert cluster["cancelled"] == [["3"]]


@pytest.mark.parametrize(
    ("seeds", "refusal"),
    [
        pytest.param(20, f"sbatch: error: QOSMaxSubmitJobPerUserLimit\n{POLICY}", marks=pytest.mark.slow),
        (5, POLICY),
    ],
    ids=["named", "unnamed"],
)
def test_runs_wait_their_turn_under_a_submit_limit(cluster, seeds, refusal):
    said = cluster.run("", "--retries=0", seeds, limit=3, refusal=refusal)
    assert len({job["run"] for job in cluster["jobs"]}) == len(cluster["jobs"]) == seeds
    assert len(cluster["calls"]) <= seeds + seeds // 3 + 1
    assert said.count("wait their turn") == 1 and len(set(cluster.asked("--mem"))) == 1


def test_a_job_that_is_preempted_or_drops_out_is_submitted_again(cluster):
    said = cluster.run("", "--retries=1", endings=["PREEMPTED", None, "FORGOTTEN"], outages=1)
    assert "job 1 as PREEMPTED" in said and "no longer lists job 2" in said
    first, second, third = map(int, cluster.asked("--mem"))
    assert first == second < third


def test_a_run_that_is_out_of_time_goes_on_for_as_long_as_it_advances(cluster):
    cluster.run("", "--retries=0", succeeds=False, endings=["TIMEOUT"] * 4, steps=[10, 20, 20, 30])
    assert len(cluster["jobs"]) == 3


@pytest.mark.parametrize(
    ("options", "extra"),
    [
        ("--partition all --account 0123", ""),
        ("", "--default-resources slurm_partition=all slurm_account=0123"),
    ],
)
def test_partition_and_account_are_text(cluster, options, extra):
    cluster.run(options, extra)
    assert (cluster.asked("-p"), cluster.asked("-A")) == (["all"], ["0123"])


def test_a_job_asks_for_its_run_its_two_snakemakes_and_its_gpu(cluster):
    cluster.run("", "--default-resources mem_mb_per_cpu=500")
    (run,), (asked,) = cluster.plan().runs, cluster.asked("--mem-per-cpu")
    assert int(asked) >= 1.4 * costs.memory_bytes(run) / MB + 2 * 145
    assert "--gpus=1" not in cluster["calls"][0]
    cluster.run("--device=cuda")
    assert "--gpus=1" in cluster["calls"][0]


def test_a_job_that_may_yet_start_is_left_to_wait(cluster):
    said = cluster.run(seeds=2, endings=["PENDING|JobHeldAdmin"] * 2)
    assert said.count("Slurm keeps a job waiting: JobHeldAdmin") == 1 and len(cluster["jobs"]) == 2
    for reason in ("Priority", "QOSMaxJobsPerUserLimit", "AssocGrpCpuLimit", "PartitionDown"):
        assert not JobState("PENDING", reason, "short").never_starts
    assert not JobState("PENDING", "PartitionTimeLimit", "short,long").never_starts
    assert JobState("PENDING", "QOSMaxWallDurationPerJobLimit", "short").never_starts
