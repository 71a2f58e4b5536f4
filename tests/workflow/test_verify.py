"""`aerial verify` on real runs, as trained and after they were tampered with."""

import json
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from aerial.algorithms.fingerprints import fingerprints
from aerial.algorithms.machine import describe_machine
from aerial.algorithms.portability import is_portable_machine
from aerial.algorithms.run import train
from aerial.envs.errors import UserError
from aerial.workflow.cli import app
from tests.algorithms.runs import tiny

pytestmark = pytest.mark.skipif(not is_portable_machine(), reason="needs Linux with AVX2 and FMA")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    train(tiny("qmix", "3m"), root / "battle")
    train(tiny("qmix", "3m", seed=1), root / "other")
    train(tiny("mappo"), root / "tiger")
    return root


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained / "battle", tmp_path / "run")


def verify(*arguments):
    result = CliRunner().invoke(app, ["verify", *map(str, arguments)], catch_exceptions=False)
    return result.exit_code, result.output


def edit_record(run, **fields):
    path = run / "run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def cover_up(run):
    """As a careful forger would, so that only computing again can tell."""
    edit_record(run, fingerprints=fingerprints(run))


def edit_cell(path, line, column, value):
    rows = [row.split(",") for row in path.read_text().splitlines()]
    rows[line - 1][rows[0].index(column)] = value
    path.write_text("".join(",".join(row) + "\n" for row in rows))


def test_fresh_runs_agree_and_are_left_as_they_are(trained):
    before = {path: path.read_bytes() for path in trained.rglob("*") if path.is_file()}
    status, output = verify(trained, "--steps", "all")
    assert (status, output.count("the final evaluation and all of its training")) == (0, 3)
    assert output.endswith("Of 3 runs: 3 agree, 0 differ, 0 cannot be checked.\n")
    assert before == {path: path.read_bytes() for path in trained.rglob("*") if path.is_file()}


def test_a_sample_and_steps_rounded_up_to_an_evaluation(trained):
    status, output = verify(trained, "--sample", 1, "--steps", 0)
    assert (status, "1 agree, 0 differ, 0 cannot be checked, 2 were not sampled" in output) == (0, True)
    assert "its first 125 steps" in verify(trained / "battle", "--steps", 1)[1]


def test_an_edited_score(run):
    edit_cell(run / "evaluations.csv", 5, "win_rate", "1")
    cover_up(run)
    status, output = verify(run, "--steps", 0)
    assert (status, "is not the policy's: win_rate 1, not 0" in output) == (1, True)


def test_a_swapped_policy(run, trained):
    shutil.copy(trained / "other" / "policy.npz", run)
    assert "policy.npz does not hold the numbers" in verify(run, "--steps", 0)[1]
    cover_up(run)
    status, output = verify(run, "--steps", 0)
    assert (status, "is not the policy's" in output) == (1, True)


def test_other_weights_that_score_the_same(run):
    with np.load(run / "policy.npz") as stored:
        arrays = dict(stored)
    arrays["output.bias"][0] += 1  # Only the dead take this action, and they have no other.
    np.savez(run / "policy.npz", **arrays)
    cover_up(run)
    assert verify(run, "--steps", 125)[0] == 0
    status, output = verify(run, "--steps", "all")
    assert (status, "training ends with other weights" in output) == (1, True)


@pytest.mark.parametrize(
    ("name", "line", "column"), [("evaluations.csv", 4, "return"), ("training.csv", 3, "loss")]
)
def test_an_edited_row_of_the_curve(run, name, line, column):
    edit_cell(run / name, line, column, "19.5")
    assert verify(run, "--steps", 0)[0] == 1
    cover_up(run)
    status, output = verify(run, "--steps", 250)
    assert (status, f"{name}, line {line} (step 250), has {column} 19.5, not " in output) == (1, True)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda lines: lines[:-1], "lacks the row of step 300"),
        (lambda lines: lines + lines[-1:], "goes on to line 5"),
    ],
)
def test_a_row_removed_or_added(run, change, said):
    path = run / "training.csv"
    path.write_text("".join(change(path.read_text().splitlines(keepends=True))))
    cover_up(run)
    status, output = verify(run)
    assert (status, said in output) == (1, True)


@pytest.mark.parametrize("name", ["evaluations.csv", "training.csv", "policy.npz"])
def test_a_damaged_file_differs(run, name):
    (run / name).write_bytes(b"step\nnonsense\xff")
    status, output = verify(run)
    assert (status, name in output) == (1, True)


def test_timings_and_a_spreadsheets_line_ends_do_not_count(run):
    path = run / "evaluations.csv"
    edit_cell(path, 3, "seconds", "1e9")
    path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert verify(run)[0] == 0


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"rounding": 0}, "0.2.2"),
        ({"rounding": 99}, "it has rounding 99"),
        ({"origin": "pymarl"}, "imported from pymarl"),
        ({"state": "stopped"}, "not finished"),
        ({"learner_version": 99}, "learner_version 99"),
        ({"machine_bound": {"aarch64 neoverse": ["torch's tanh"]}}, "only on aarch64 neoverse"),
        ({"settings": 3}, "is damaged"),
    ],
)
def test_a_run_that_cannot_be_checked_says_why(run, fields, reason):
    edit_record(run, **fields)
    status, output = verify(run)
    assert (status, reason in output, "0 agree, 0 differ, 1 cannot be checked" in output) == (0, True, True)


def test_what_can_be_checked_is(run):
    edit_record(run, machine_bound={describe_machine("cpu")["processor"]: ["torch's tanh"]})
    assert "all of its training" in verify(run)[1]
    edit_record(run, machine_bound={"cuda (H100)": ["a GPU"]})
    assert "repeated: the final evaluation\n            not repeated: its training" in verify(run)[1]
    edit_record(run, machine_bound={})
    (run / "policy.npz").unlink()
    assert "repeated: all of its training\n            not repeated: the final" in verify(run)[1]


def test_bad_input_is_named(run, tmp_path):
    with pytest.raises(UserError, match="`all` or a whole number"):
        verify(run, "--steps", "-5")
    (tmp_path / "empty").mkdir()
    with pytest.raises(UserError, match="holds no runs"):
        verify(tmp_path / "empty")
