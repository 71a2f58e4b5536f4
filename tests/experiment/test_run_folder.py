import errno
import json

import pytest

from aerial.envs.errors import UserError
from aerial.experiment.run_folder import find_runs, read_record, write_atomically, write_record

# The least that a record of the first format holds, for an algorithm and a map that are not ours.
FIRST_FORMAT = {
    "format_version": 1,
    "settings": {"algorithm": "iql", "env": "MMM2", "backend": "sc2"},
    "state": "finished",
    "origin": "pymarl",
    "backend_version": "4.6.2",
    "learner_version": 0,
    "code_version": "unknown",
}


def test_a_foreign_record_opens_and_survives_rewriting(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps(FIRST_FORMAT), encoding="utf-8-sig")
    record = read_record(tmp_path)
    assert (record.settings.algorithm, record.settings.gamma) == ("iql", 0.99)
    write_record(tmp_path / "copy", record)
    assert read_record(tmp_path / "copy") == record


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(FIRST_FORMAT)[:60], "is damaged"),
        ("[]", "is damaged"),
        ("[" * 100_000, "is damaged"),
        (json.dumps(FIRST_FORMAT | {"state": "done"}), "is damaged: state"),
        (json.dumps({"format_version": 3}), "has format 3; .* upgrade"),
        (json.dumps(FIRST_FORMAT).replace('"backend"', '"td_lambda"'), "td_lambda, which this release lacks"),
    ],
    ids=["cut", "list", "nested", "state", "newer", "newer setting"],
)
def test_an_unreadable_record_is_refused_by_path(tmp_path, text, message):
    (tmp_path / "run.json").write_text(text)
    with pytest.raises(UserError, match=message) as caught:
        read_record(tmp_path)
    assert str(tmp_path / "run.json") in str(caught.value)


def test_a_failed_write_keeps_the_old_file_and_frees_its_space(tmp_path):
    path = tmp_path / "checkpoint"
    path.write_bytes(b"good")
    with pytest.raises(OSError, match=str(path)), write_atomically(path) as file:
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("checkpoint", b"good")]


def test_each_run_is_found_once_through_links_and_loops(tmp_path):
    for name in ("runs/b", "runs/a/deep", "runs/.hidden", "elsewhere"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "run.json").touch()
    runs = tmp_path / "runs"
    (runs / "c").symlink_to(tmp_path / "elsewhere")
    (runs / "d").symlink_to(runs / "b")
    (runs / "loop").symlink_to(runs)
    assert find_runs(runs) == [runs / "a/deep", runs / "b", runs / "c"]
