"""What `aerial run` says at its end. A script that sends Snakemake's events stands in for it."""

import json
import os
import sys

import pytest

from aerial.envs.errors import UserError
from aerial.experiment.plan import load_plan
from aerial.workflow.launching import launch, snakemake_process
from tests.workflow.support import TIGER, aerial, plant


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    (tmp_path / "mine.yaml").write_text(f"{TIGER}seeds: 1")
    monkeypatch.setenv("AERIAL_DEVICE", "cpu")

    def said(event, status, *extra):
        line = f"{json.dumps(event)}\n".encode()
        script = (
            f"import os; os.write(int(os.environ['{snakemake_process.EVENTS_PIPE}']), {line}); exit({status})"
        )
        monkeypatch.setattr(snakemake_process, "_ENGINE", [sys.executable, "-c", script])
        launch.launch(str(tmp_path / "mine.yaml"), tmp_path, 1, None, "cpu", extra)
        return "".join(capsys.readouterr())

    return said


def test_a_target_ends_with_its_place_unless_nothing_was_made(run, tmp_path):
    assert run({"made_targets": True}, 0, "table2") == f"table2: {tmp_path}/mine/report/table2.*\n"
    assert run({"text": "This was a dry-run", "stdout": True}, 0, "table2", "-n") == "This was a dry-run\n"


def test_slurm_without_a_cluster_gets_one_line_before_anything_starts(tmp_path):
    for program in (tmp_path / "sbatch", tmp_path / "sinfo"):
        program.write_text("#!/bin/sh\necho looking >&2; echo no controller >&2; exit 1")
        program.chmod(0o755)
    said = aerial(tmp_path, "run", "--slurm", succeeds=False, env=os.environ | {"PATH": str(tmp_path)})
    (line,) = said.splitlines()
    assert line.startswith("error: no Slurm cluster answers (no controller)")
    assert not (tmp_path / "results").exists()


def test_repeating_is_not_advised_where_it_cannot_help(run, tmp_path):
    assert "same command" in run({}, 1)
    assert "same command" not in run({}, 2, "--bogus")
    plant(
        tmp_path, load_plan(tmp_path / "mine.yaml").runs[0], "failed", "qmix diverged on dec_tiger at step 9"
    )
    said = run({}, 1)
    assert "would diverge again" in said and "same command" not in said


def test_a_users_file_in_the_reports_place_is_refused(run, tmp_path):
    theirs = tmp_path / "mine" / "report" / "figure1.pdf"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("mine")
    with pytest.raises(UserError, match=r"would replace figure1\.pdf"):
        run({}, 0)


def test_a_target_in_the_place_of_a_config(tmp_path):
    with pytest.raises(UserError, match="aerial run -- table2"):
        launch.launch("table2", tmp_path, 1, None, "cpu", [])


def test_snakemakes_missing_rule_becomes_the_nearest_target(tmp_path):
    said = aerial(tmp_path, "run", "--", "tabel2", succeeds=False)
    assert (
        said.endswith("error: unknown target 'tabel2': did you mean 'table2'?\n") and "Exception" not in said
    )


def test_a_home_that_cannot_be_written_names_the_way_out(tmp_path):
    (tmp_path / "home").write_text("A file: root can write to any folder, whatever its permissions.")
    (tmp_path / "mine.yaml").write_text(f"{TIGER}seeds: 1")
    kept = {name: value for name, value in os.environ.items() if "CACHE" not in name}
    command = ("run", "mine.yaml", "--", "train_all", "--retries=0")
    said = aerial(tmp_path, *command, succeeds=False, env=kept | {"HOME": str(tmp_path / "home")})
    assert "set NUMBA_CACHE_DIR" in said and "Traceback" not in said
