"""A tiny config through every rule, then what happens as the user edits it."""

import csv
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from aerial.experiment import costs
from aerial.experiment.plan import load_plan
from aerial.experiment.run_folder import find_runs, read_record
from tests.workflow.support import TIGER, aerial, plant, started

CHECKOUT = Path(__file__).parents[2]
TINY = Path(__file__).with_name("tiny.yaml")


def written(out):
    """When each run's files were last written."""
    return {run: [file.stat().st_mtime_ns for file in sorted(run.glob("*.*"))] for run in find_runs(out)}


def jobs(dry_run_output):
    return {name: int(count) for name, count in re.findall(r"^(\w+) +(\d+)$", dry_run_output, re.MULTILINE)}


def test_a_tiny_config_gives_the_whole_report_and_a_policy(tmp_path):
    out = tmp_path / "it's {my} results"
    assert f"Report: {out}/tiny/report/index.html" in aerial(
        tmp_path, "run", TINY, "--out", out, "--cores", 2
    )

    report = out / "tiny" / "report"
    expected = {"index.html", "claims.csv"}
    expected |= {f"table{n}.{kind}" for n in (1, 2) for kind in ("csv", "md", "tex")}
    expected |= {f"figure{n}.{kind}" for n in range(1, 7) for kind in ("pdf", "png")}
    expected |= {f"figure{n}.csv" for n in range(2, 7)}
    assert expected <= {file.name for file in report.iterdir() if file.stat().st_size}
    rows = csv.DictReader((report / "table1.csv").read_text().splitlines())
    assert [(row["backend"], row["map"], row["algorithm"], row["n"]) for row in rows] == [
        ("sim", "3m", "qmix", "1")
    ]
    assert {read_record(run).settings for run in find_runs(out)} == set(load_plan(TINY).runs)

    assert "Nothing to be done" in aerial(tmp_path, "run", TINY, "--out", out, "--", "-n")
    (report / "figure3.png").unlink()
    assert "figure3" in jobs(aerial(tmp_path, "run", TINY, "--out", out, "--", "-n"))
    fewer = tmp_path / "tiny.yaml"
    fewer.write_text(TINY.read_text() + "    optional: true\nonly: [dec_tiger, smac]\n")
    again = jobs(aerial(tmp_path, "run", fewer, "--out", out, "--", "-n"))
    assert "page" in again and "train" not in again

    (plain,) = (out / "runs/3m/qmix").glob("seed0-*")
    played = aerial(tmp_path, "evaluate", plain, "--phi", "0.2", "--episodes", 3, "--gif", "battle.gif")
    assert "qmix on 3m (simulator), phi 0.2, K 0, 3 episodes\nwin rate" in played
    assert (tmp_path / "battle.gif").read_bytes().startswith(b"GIF89a")

    shutil.rmtree(plain)
    assert jobs(aerial(tmp_path, "run", TINY, "--out", out, "--", "table1", "-n"))["train"] == 1


def test_only_new_work_trains(tmp_path):
    config, out = tmp_path / "mine.yaml", tmp_path / "results"

    def train(lines):
        config.write_text(f"{TIGER}steps: 60\n{lines}")
        aerial(tmp_path, "run", config, "--", "train_all")
        return written(out)

    first = train("seeds: 1")
    for bookkeeping in (".snakemake", ".workflow"):
        shutil.rmtree(out / bookkeeping)
    more_seeds = train("# One more seed.\nseeds: 2")
    assert len(more_seeds) == 2 and first.items() < more_seeds.items()

    other_rate = train("seeds: 1\nlearning_rate: 1e-3")
    assert more_seeds.items() < other_rate.items()
    (new,) = other_rate.keys() - more_seeds.keys()
    assert read_record(new).settings.learning_rate == 0.001


def test_a_clone_with_only_records_and_logs_trains_what_is_missing(tmp_path):
    (tmp_path / "config.yaml").write_text(f"{TIGER}seeds: 5")
    for settings in load_plan(tmp_path / "config.yaml").runs[:3]:
        plant(tmp_path, settings)
    assert jobs(aerial(tmp_path, "run", "config.yaml", "--out", ".", "--", "-n"))["train"] == 2


def test_plain_snakemake_in_the_root(tmp_path):
    # A copy, so that the checkout's own results are neither read nor touched.
    shutil.copy(CHECKOUT / "Snakefile", tmp_path)
    shutil.copytree(CHECKOUT / "workflow", tmp_path / "workflow")
    shutil.copy(CHECKOUT / "profiles", tmp_path, follow_symlinks=False)
    command = [sys.executable, "-m", "snakemake", "--dry-run", "--quiet", "rules"]
    planned = jobs(subprocess.check_output(command, cwd=tmp_path, text=True))
    assert planned["train"] == len(load_plan("quick").runs)
    assert {"collect", "scores", "table1", "table2", *(f"figure{n}" for n in range(1, 7))} < planned.keys()

    make_table2, table = (
        [*command[:3], "table2", "--configfile", TINY],
        tmp_path / "results/tiny/report/table2.csv",
    )
    table.parent.mkdir(parents=True)
    table.write_text("mine")
    assert subprocess.run(make_table2, cwd=tmp_path).returncode and table.read_text() == "mine"
    table.unlink()
    subprocess.run(make_table2, cwd=tmp_path, check=True)
    assert table.exists()


@pytest.mark.slow
def test_jobs_share_memory_as_well_as_cores(tmp_path):
    (tmp_path / "mine.yaml").write_text(f"{TIGER}seeds: 2\nsteps: 300")
    # Less than a job asks for with its margin, but more than it needs.
    memory = f"--resources=mem_mb={costs.memory_bytes(load_plan(tmp_path / 'mine.yaml').runs[0]) / 1e6:.0f}"
    at_once = set()
    with started(tmp_path, "run", "mine.yaml", "--cores=2", "--", "train_all", memory) as workflow:
        while workflow.poll() is None:
            at_once.add(len(list(tmp_path.rglob("train.log"))) - len(list(tmp_path.rglob("policy.npz"))))
            time.sleep(0.05)
    assert workflow.returncode == 0 and max(at_once) == 1


@pytest.mark.slow
def test_a_dry_run_of_the_paper(tmp_path):
    assert jobs(aerial(tmp_path, "run", "paper", "--", "-n"))["train"] == 5680


@pytest.mark.slow
def test_the_fidelity_target(tmp_path):
    aerial(tmp_path, "run", "--", "fidelity")
    rows = csv.DictReader((tmp_path / "results/fidelity/fidelity.csv").read_text().splitlines())
    assert [row["within"] for row in rows] == ["True"] * 30
    assert not (tmp_path / "results/runs").exists()
