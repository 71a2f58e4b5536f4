"""The budget's loop, with a stand-in for Snakemake that plants runs and draws on the ledger."""

import json
import os
import re
import shutil
import zlib
from pathlib import Path
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from aerial.envs.errors import UserError
from aerial.experiment import costs, machine_speed
from aerial.experiment.identity import run_path
from aerial.experiment.plan import load_plan
from aerial.workflow.budget import standing
from aerial.workflow.budget.ledger import LEDGER, Ledger
from aerial.workflow.cli import app
from aerial.workflow.launching.launch import Prepared
from aerial.workflow.sweep import TRAINED
from tests.analysis.synthetic import write_run
from tests.workflow.budget.tiny import killed_and_started_again

CONFIG = """
extends: paper
only: [messy_smac]
maps: [3s5z, 3s_vs_5z]
algorithms: [aerial, aerial_no_attention, qmix]
seeds: 7
"""
BOTH = "--claim=attention_helps", "--claim=messy_beats_baselines"


class Killed(BaseException):
    pass


class Cluster:
    def __init__(self):
        self.runs = {TRAINED.format(run=run_path(run)): run for run in load_plan("mine.yaml").runs}
        self.jobs, self.killed_after, self.slowdown, self.error = [], (), 1, lambda run: None

    def job(self, marker):
        run, ledger = self.runs[marker], Ledger(Path(os.environ[LEDGER]))
        out, seconds = ledger.path.parents[2], self.slowdown * costs.seconds(run)
        self.jobs.append(run)
        error, place = self.error(run), run_path(run)
        if ledger.draw(seconds) == seconds and not (out / "runs" / place).exists():
            luck = zlib.crc32(repr(run).encode()) % 100 / 1000
            fate = {"state": "failed", "error": error} if error else {}
            score = (0.9 if run.algorithm == "aerial" else 0.1) + luck
            log = write_run(out / "runs", score, place=place, **vars(run) | fate) / "evaluations.csv"
            log.write_text(log.read_text().replace(",2000.0,", f",{seconds},"))
        if not error:
            (out / marker).parent.mkdir(parents=True, exist_ok=True)
            (out / marker).touch()
        if len(self.jobs) in self.killed_after:
            raise Killed
        return bool(error)

    def snakemake(self, *markers):
        def run(_label):
            return max([self.job(marker) for marker in reversed(markers)])

        return SimpleNamespace(run=run, interrupted=False, unknown_target=None, made_targets=True)


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    Path("mine.yaml").write_text(CONFIG)
    monkeypatch.setattr(machine_speed, "slowdown", lambda _: 1)
    monkeypatch.setattr(standing, "measure_machine", lambda *_, **__: None)
    monkeypatch.setattr(Prepared, "snakemake", (cluster := Cluster()).snakemake)
    return cluster


def command(*arguments, extra=("train_all",)):
    return CliRunner().invoke(app, arguments, obj=extra, catch_exceptions=False)


def run(hours, *options):
    return command("run", "mine.yaml", f"--budget={hours}", "--cores=2", *BOTH, *options)


def spent_hours(out="results"):
    return Ledger(Path(out, "mine/budget/spent.json")).read().spent_seconds / 3600


def test_kills_change_neither_the_runs_nor_the_verdicts_nor_the_bill(cluster):
    whole, jobs = run(100, "--out=whole"), cluster.jobs
    assert whole.exit_code == 0 and whole.stdout.count("supported") == 4 and len(jobs) < 42
    cluster.jobs, cluster.killed_after = [], (3, 17, 19)
    for _ in cluster.killed_after:
        with pytest.raises(Killed):
            run(100)
    assert run(100).stdout == whole.stdout and cluster.jobs == jobs
    assert spent_hours() == pytest.approx(sum(map(costs.seconds, jobs)) / 3600)


def test_slow_runs_end_at_the_budget_and_only_a_higher_one_goes_on(cluster):
    cluster.slowdown = 10
    assert "a higher --budget goes on" in run(12).stdout and spent_hours() == pytest.approx(12)
    cluster.jobs = []
    assert run(12).exit_code == 0 and not cluster.jobs
    assert "Every claim is settled" in run(1000).stdout


def test_a_budget_that_buys_nothing_says_which_would(cluster):
    least = float(re.search(r"need about ([\d.]+) h", run(0.01).stdout)[1])
    run(0.98 * least)
    assert not cluster.jobs
    run(1.02 * least)
    assert cluster.jobs


def test_a_failed_run_is_named_and_tried_again_but_one_that_diverged_counts(cluster):
    def error(run):
        causes = {("qmix", 1): "the disk is full", ("aerial_no_attention", 0): "it diverged"}
        return causes.get((run.algorithm, run.seed))

    cluster.error = error
    done = run(100)
    assert done.exit_code == 1 and "cause: the disk is full" in done.stderr
    assert [line.count("supported") for line in done.stdout.splitlines()[1:3]] == [0, 2]
    assert len(set(cluster.jobs)) == len(cluster.jobs)
    cluster.jobs = []
    run(100)
    assert {(job.algorithm, job.seed) for job in cluster.jobs} == {("qmix", 1)}


def test_a_second_command_cannot_change_the_budget_of_the_first(cluster):
    cluster.error = lambda _: run(500)
    with pytest.raises(UserError, match="another `aerial run` is spending"):
        run(100)
    assert Ledger(Path("results/mine/budget/spent.json")).read().budget_seconds == 100 * 3600


@pytest.mark.parametrize("second_name", [shutil.copytree, os.symlink])
def test_a_run_with_a_copy_or_a_link_is_not_paid_for_again(cluster, second_name):
    cluster.killed_after = [1]
    with pytest.raises(Killed):
        run(100)
    runs = Path("results/runs").absolute()
    (runs / "0_backup").mkdir()
    second_name(runs / cluster.jobs[0].env, runs / "0_backup" / cluster.jobs[0].env)
    found = json.loads(command("plan", "mine.yaml", "--budget=0.01", "--json", *BOTH).stdout)
    assert found["runs_ended"] == 1


def test_a_finished_run_that_does_not_count_is_named_and_not_paid_for_for_ever(cluster, monkeypatch):
    monkeypatch.setattr(standing, "known_outcomes", lambda design, *_: standing.none_ended(design))
    with pytest.raises(UserError, match=r"seed0-\w+ is finished, but no verdict counts it"):
        run(100)
    assert len(set(cluster.jobs)) == len(cluster.jobs)


def test_a_run_of_older_code_does_not_count(cluster):
    old = next(iter(cluster.runs.values()))
    write_run(Path("results/runs"), **vars(old), backend_version="0")
    assert (
        json.loads(command("plan", "mine.yaml", "--budget=0.01", "--json", *BOTH).stdout)["runs_ended"] == 0
    )


def test_a_lower_budget_also_binds_the_jobs_that_a_killed_command_left_in_the_queue(cluster):
    cluster.killed_after = [3]
    with pytest.raises(Killed):
        run(100)
    assert run(spent_hours() / 2).exit_code == 0
    assert Ledger(Path("results/mine/budget/spent.json")).draw(60) == 0


def test_plan_trains_nothing_and_counts_what_exists(cluster):
    def plan(hours):
        return json.loads(command("plan", "mine.yaml", f"--budget={hours}", "--json", *BOTH).stdout)

    assert {own["usual_run"]["chance"] for own in plan(0.01)["claims"].values()} == {0}
    assert plan(100)["claims"]["messy_beats_baselines"]["usual_run"]["chance"] > 0.2
    assert not Path("results").exists()
    run(100)
    found = plan(100)
    assert (found["runs_ended"], found["likely_core_hours"]) == (len(cluster.jobs), 0)
    assert found["spent_core_hours"] == pytest.approx(spent_hours())
    assert command("plan", "mine.yaml", "--budget=100", *BOTH).stdout.count("supported") == 4


@pytest.mark.parametrize(
    ("options", "extra", "words"),
    [
        *((f"--budget={hours}", [], "above 0") for hours in ("0", "-1", "nan", "inf")),
        ("--claim=attention_helps", [], "add --budget"),
        ("--budget=1 --claim=attention_help", [], "did you mean 'attention_helps'"),
        ("--budget=1 --claim=falls_with_k", [], "lacks the runs that would test falls_with_k"),
        ("--budget=1", ["table1"], "leave out 'table1'"),
        ("--budget=1", ["-n"], "aerial plan --budget"),
    ],
)
def test_bad_input_is_named_before_any_job(cluster, options, extra, words):
    with pytest.raises(UserError, match=words):
        command("run", "mine.yaml", *options.split(), extra=extra)
    assert not cluster.jobs


@pytest.mark.slow
def test_a_real_run_that_is_killed_and_started_again(tmp_path):
    before, after = killed_and_started_again(tmp_path, "--cores=1")
    assert after > before
