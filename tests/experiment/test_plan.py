import re
import tracemalloc
from pathlib import Path

import pytest

from aerial.analysis.paper import paper_values
from aerial.envs.errors import UserError
from aerial.experiment.plan import load_plan
from aerial.experiment.settings import departures

CLEAN = (
    "extends: paper\nalgorithms: [aerial, cw_qmix]\nmaps: [3s5z]\nseeds: [0, 10]\nphi: 0.1\nsteps: 500000\n"
)


@pytest.fixture
def plan_of(tmp_path):
    def load(content, name="mine.yaml"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_plan(tmp_path / name)

    return load


def messiness(runs):
    return {(run.phi, run.k) for run in runs}


def test_the_papers_grid():
    plan = load_plan("paper")
    sizes = {name: len(runs) for name, runs in plan.experiments.items()}
    assert sizes == {"dec_tiger": 400, "smac": 960, "messy_smac": 960, "robustness": 3360 + 480}
    assert len(plan.runs) == 5680
    assert sum(run.steps for run in plan.runs) == 10_640_000_000
    assert not any(departures(run) for run in plan.runs)
    assert messiness(plan.experiments["robustness"]) == {
        *((phi, 10) for phi in (0, 0.05, 0.1, 0.15, 0.2)),
        *((0.15, k) for k in (0, 5, 10, 15)),
    }


def test_quick_has_every_experiment_and_algorithm():
    plan = load_plan("quick")
    assert list(plan.experiments) == ["dec_tiger", "smac", "messy_smac", "robustness"]
    for name in ("dec_tiger", "smac", "messy_smac"):
        assert {run.algorithm for run in plan.experiments[name]} == set(paper_values("table1")["algorithm"])
    assert set(plan.experiments["robustness"]) & set(plan.experiments["messy_smac"])


def test_top_level_keys_reach_every_experiment_that_can_take_them(plan_of):
    plan = plan_of(CLEAN)
    assert plan.name == "mine"
    assert {(run.algorithm, run.seed, run.steps) for run in plan.runs} == {
        (algorithm, seed, 500_000) for algorithm in ("aerial", "cw_qmix") for seed in (0, 10)
    }
    assert {run.env for run in plan.experiments["dec_tiger"]} == {"dec_tiger"}
    assert messiness(plan.experiments["smac"]) == {(0, 0)}
    assert messiness(plan.experiments["messy_smac"]) == {(0.1, 10)}
    assert {(0.1, 15), (0.2, 10)} < messiness(plan.experiments["robustness"])


def test_an_experiments_own_block_wins(plan_of):
    plan = plan_of("extends: quick\nseeds: 1\nexperiments:\n  Dec-Tiger: {seeds: 3}\nonly: dec_tiger, smac")
    assert {name: {run.seed for run in runs} for name, runs in plan.experiments.items()} == {
        "dec_tiger": {0, 1, 2},
        "smac": {0},
    }


def test_a_setting_splits_only_the_runs_that_read_it(plan_of):
    start = "extends: paper\nseeds: 1\nonly: smac\n"
    changed = set(plan_of(f"{start}ppo_clip: 0.2").runs) - set(plan_of(start).runs)
    assert {run.algorithm for run in changed} == {"mappo"}


@pytest.mark.parametrize("line", ["only: [qplex_mixer]", "experiments:\n  qplex_mixer:"])
def test_an_optional_experiment_runs_once_named(plan_of, line):
    runs = plan_of(f"extends: paper\nseeds: 1\n{line}").experiments["qplex_mixer"]
    assert {run.algorithm for run in runs} == {"aerial", "aerial_qplex"}


def test_own_experiments_with_parts(plan_of):
    plan = plan_of("""
name: Own runs
experiments:
  dec_tiger:
    env: dec_tiger
    parts:
      - {algorithms: [aerial, qmix], seeds: 5}
      - {algorithms: [aerial], seeds: 10}
  bootstrap: {env: dec_tiger, algorithms: aerial, seeds: 10, bootstrap_horizon: yes}
""")
    assert plan.name == "Own_runs"
    assert [len(runs) for runs in plan.experiments.values()] == [15, 10]
    assert sum(run.bootstrap_horizon for run in plan.runs) == 10


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.upper(),
        CLEAN.replace("\n", "  # φ\n\n"),
        f"---\n{CLEAN}...\n",
        CLEAN.replace("[aerial, cw_qmix]", "AERIAL, CW-QMIX").replace("[3s5z]", "3S5Z"),
        CLEAN.replace("[0, 10]", "\n  - 0\n  - 010"),
        CLEAN.replace("0.1", "'1e-1'").replace("500000", "5e5"),
        '{"extends": "paper", "algorithms": ["aerial", "cw_qmix"], "maps": ["3s5z"], "seeds": [0, 10],'
        ' "phi": 0.1, "steps": 500000}',
    ],
    ids=range(11),
)
def test_files_as_people_save_them_give_the_same_plan(plan_of, saved):
    assert plan_of(saved) == plan_of(CLEAN)


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 30}]\n" for n in range(1, 9))
REFUSED = {
    "phi: 15": "phi must be a number, at least 0 and below 1, not '15'",
    "phi: 15%": "phi must be",
    "phi: 0,15": "phi must be",
    "phi: [0.1, 0.10]": "phi lists 0.1 more than once",
    "seeds: [1, 1, 2]": "seeds lists 1 more than once",
    "steps: 500.000": "without dots or commas",
    "name:\N{NO-BREAK SPACE}mine\nseeds: 2": "no-break spaces",
    "seeds: 0": "seeds must be a count from 1",
    "seeds: 1, 2": "or a list like",
    "seed: 3": "did you mean 'seeds'",
    "seeds:": "seeds has no value",
    "maps: []": "maps has no value",
    "maps: [3s5x]": "did you mean '3s5z'",
    "maps: [dec_tiger]": r"only: \[dec_tiger\]",
    "algorithms: [qmx]": "did you mean 'qmix'",
    "algorithms: [[qmix]]": "each entry of algorithms takes one value",
    "learning_rate: [0.1, 0.2]": "learning_rate takes one value",
    "lerning_rate: 0.1": "did you mean 'learning_rate'",
    "k: 70": "experiment 'messy_smac': k must be a whole number from 0 to 69 on 5m_vs_6m",
    "steps: 1\nsteps: 2": "line 3: 'steps' is given twice",
    "steps: 1\nSteps: 2": "'steps' is given twice",
    "only: [smac]\nexperiments: {mine: {algorithms: qmix, maps: 3m, seeds: 1}}": "leaves out your.*'mine'",
    "only: [messy_smac]\nexperiments: {smac: {steps: 6}}": "leaves out your experiment 'smac', so its block",
    "only: [dec_tiger]\nmaps: [3m]": "maps has no effect",
    f"name: &a '{' ' * 100_000}'\nonly: [{'*a, ' * 30_000}]": "more than 100,000 values",
    "learning_rate: [1e-3, 1e-4]": "parts: ",
    "only: [messy]": "did you mean 'messy_smac'",
    "only: [dec_tiger]\nphi: 0.2": "phi has no effect on any of its runs",
    "only: [dec_tiger]\nalgorithms: [qmix]\nppo_clip: 0.2": "ppo_clip has no effect",
    "experiments: {dec_tiger: {backend: sc2}}": "experiment 'dec_tiger': backend has no effect",
    "experiments: {smac: {phi: 0.1}}": "smac is plain SMAC",
    "experiments: {messy_smak: {seeds: 2}}": "did you mean 'messy_smac'",
    "experiments: {smac: {}, SMAC: {}}": "given twice",
    "experiments: [smac]": "use only",
    "device: cuda": "unknown key 'device'",
    "name: runs": "cannot name a folder",
    "seeds: 1000": "list 320,000 runs; a config takes 1 to 100,000",
    "experiments:\n\tsmac: {}": "line 3 is not valid YAML.*not tabs",
    "seeds: !!python/name:os.getcwd": "seeds has no value",
    "seeds: 1\n---\nseeds: 2": "line 3 is not valid YAML",
    "seeds: " + "[" * 5000: "nested more than 12",
    "seeds: &a [*a]": "nested more than 12",
    ALIASES: "more than 100,000 values",
    "#" * 300_000: "larger than the limit of 256 KiB",
}


@pytest.mark.parametrize("lines", REFUSED, ids=lambda lines: lines[:40])
def test_a_bad_config_gets_one_line_that_names_the_cause(plan_of, lines):
    with pytest.raises(UserError, match=f"mine.yaml: .*{REFUSED[lines]}") as caught:
        plan_of(f"extends: paper\n{lines}")
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# nothing\n", "it is empty"),
        ("extends:paper", "a space after each colon"),
        ("seeds: 3", "add `extends: paper` or `extends: quick`"),
        ("extends: papr", "did you mean 'paper'"),
        ("experiments: {smac: {seeds: 2}}", "it names no algorithms"),
        ("extends: paper # Kölle".encode("cp1252"), "save the file as UTF-8"),
    ],
)
def test_a_file_that_is_no_config(plan_of, content, message):
    with pytest.raises(UserError, match=message):
        plan_of(content)


def test_many_parts_of_many_seeds_are_refused_before_they_are_listed(plan_of):
    parts = f"[&a {{seeds: 100000}}{', *a' * 2000}]"
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match="a config takes 1 to 100,000"):
            plan_of(f"extends: paper\nexperiments: {{messy_smac: {{parts: {parts}}}}}")
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def test_a_block_can_be_kept_for_later(plan_of):
    plan = plan_of("extends: quick\nonly: dec_tiger\nexperiments: {smac: {steps: 6, optional: true}}")
    assert list(plan.experiments) == ["dec_tiger"]


def test_a_missing_file_is_not_taken_for_a_built_in_config():
    with pytest.raises(UserError, match=r"there is no config file paper\.yml"):
        load_plan("paper.yml")


def test_the_manuals_examples(plan_of):
    manual = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text()
    examples = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    assert [len(plan_of(example).runs) for example in examples] == [20, 8 * 5 + 5 + 10]


def test_a_file_named_without_its_suffix_is_suggested(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("small.yaml", "quick.yaml"):
        (tmp_path / name).touch()
    with pytest.raises(UserError, match=r"did you mean 'small\.yaml'"):
        load_plan("small")
    assert load_plan("quick").runs
