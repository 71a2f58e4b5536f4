"""Exactly the runs that read an edit get a new identity."""

import json

import pytest

from aerial.envs.edits import RELEASED
from aerial.experiment.identity import run_path
from aerial.experiment.settings import resolve
from tests.released_code import present_hashes
from tests.source_copy import SourceCopy

PLACES = {"tiger": {"env": "dec_tiger"}, "3m": {"env": "3m"}, "2s3z": {"env": "2s3z"}}
PLACES["messy"] = {"env": "2s3z", "phi": 0.1}
RUNS = {
    f"{algorithm} {name}": {"algorithm": algorithm} | place
    for algorithm in ("qmix", "qplex", "mappo")
    for name, place in PLACES.items()
}
PRINT_PATHS = """
from aerial.experiment.identity import run_path
from aerial.experiment.settings import resolve
print(*(run_path(resolve(run)) for run in {}))
"""


def redefine(file, name):
    return lambda copy: copy.append(file, f"{name} = {name}")


def change_no_result(copy):
    copy.replace(
        "algorithms/losses.py", r"(def td_loss\(.*?:\n)", r'\1    "A docstring."\n    # A comment\n\n'
    )
    copy.append("algorithms/losses.py", "def unused(x: int) -> int:\n    return x")
    copy.append("envs/maps/units.toml", "# A comment")
    copy.append("paper_figures/table2.py", "WIDTH = 3")
    copy.append("analysis/scores.py", "LEVEL = 0.9")


EDITS = {
    "nothing that trains": (change_no_result, []),
    "the loss": (SourceCopy.zero_the_loss, ["qmix", "qplex"]),
    "one mixer": (redefine("algorithms/mixers.py", "QmixMixer"), ["qmix"]),
    "the loop": (redefine("algorithms/loop.py", "Loop"), ["qmix", "qplex", "mappo"]),
    "a patch on import": (
        lambda copy: copy.append("algorithms/mappo.py", "Critic.forward = None"),
        ["mappo"],
    ),
    "a default": (
        lambda copy: copy.replace("experiment/settings.py", r"(ppo_clip: float = _setting\()", r"\g<1>2 * "),
        ["mappo"],
    ),
    "the marine": (lambda copy: copy.strengthen("marine"), ["3m"]),
    "one map": (
        lambda copy: copy.replace("envs/maps/maps.toml", r"(\[2s3z\].*?limit = )", r"\g<1>1"),
        ["2s3z", "messy"],
    ),
    "the battle": (redefine("envs/battle/battles.py", "Battles"), ["3m", "2s3z", "messy"]),
    "the mess": (redefine("envs/messy.py", "MessyBatch"), ["messy"]),
    "the tiger": (redefine("envs/dec_tiger.py", "SPEC"), ["tiger"]),
}


def paths(copy, runs):
    return copy.python(PRINT_PATHS.format(list(runs))).split()


@pytest.mark.parametrize(("edit", "readers"), EDITS.values(), ids=EDITS)
def test_an_edit_moves_the_runs_that_read_it_and_no_other(edit, readers, tmp_path):
    edit(copy := SourceCopy(tmp_path))
    edited = dict(zip(RUNS, paths(copy, RUNS.values()), strict=True))
    moved = {name for name, run in RUNS.items() if edited[name] != str(run_path(resolve(run)))}
    assert moved == {name for name in RUNS if set(name.split()) & set(readers)}


def test_a_users_algorithm_is_followed_into_the_modules_beside_it(tmp_path):
    copy, run = SourceCopy(tmp_path), [{"algorithm": "mine", "env": "3m"}]
    copy.append(
        "experiment/registry.py", 'ALGORITHMS["mine"] = Algorithm("mine", "M", "#000000", "mine:build")'
    )
    (tmp_path / "mine.py").write_text("import parts\nraise SystemExit\ndef build(*_): return parts.WIDTH")
    found = []
    for parts in ("WIDTH = 1", "WIDTH = 1  # wide\nCOLOUR = 2", "WIDTH = 2"):
        (tmp_path / "parts.py").write_text(parts)
        found += paths(copy, run)
    assert found[0] == found[1] != found[2]


def test_an_added_setting_counts_although_no_algorithm_names_its_group(tmp_path):
    copy, runs = SourceCopy(tmp_path), [RUNS["qmix 3m"], RUNS["mappo 3m"]]
    copy.zero_the_loss()
    copy.replace(
        "experiment/settings.py", "    ppo_epochs:", r'    bonus: int = _setting(1, "", "mine")\n\g<0>'
    )
    before = paths(copy, runs)
    copy.replace("experiment/settings.py", r'1(, "", "mine")', r"2\1")
    assert [old == new for old, new in zip(before, paths(copy, runs), strict=True)] == [False, True]


@pytest.mark.slow
def test_the_checked_in_hashes_are_those_of_this_code():
    released = json.loads(RELEASED.read_bytes())
    stale = sorted({name for name, _ in released.items() ^ present_hashes().items()})
    assert not stale, "every run that reads these would train again: run `make record-code`"
