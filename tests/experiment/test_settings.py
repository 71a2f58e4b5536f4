import hashlib
import json
import subprocess
import sys
from pathlib import Path

import pytest

from aerial.envs.errors import UserError
from aerial.experiment import identity
from aerial.experiment.identity import run_path
from aerial.experiment.registry import ALGORITHMS
from aerial.experiment.settings import (
    RunSettings,
    departures,
    describe_settings,
    paper_defaults,
    reads,
    resolve,
)


def run(**changes):
    return resolve({"algorithm": "qmix", "env": "3s5z"} | changes)


def test_defaults_are_the_papers():
    # Identities hash only departures from these. Changing one would mix stored runs with unlike new ones.
    papers = {
        "backend": "sim", "phi": 0, "k": 0, "seed": 0, "steps": 2_000_000, "test_interval_steps": 10_000,
        "test_episodes": 32, "final_test_episodes": 400, "gamma": 0.99, "bootstrap_horizon": False,
        "learning_rate": 5e-4, "rmsprop_alpha": 0.99, "rmsprop_eps": 1e-5, "max_gradient_norm": 10,
        "agent_width": 64, "batch_episodes": 32, "replay_episodes": 5000, "target_interval_episodes": 200,
        "epsilon_start": 1, "epsilon_end": 0.05, "epsilon_anneal_steps": 50_000, "hypernet_width": 64,
        "mixing_width": 32, "qplex_kernels": 10, "attention_heads": 4, "attention_width": 64,
        "central_width": 256, "low_weight": 0.75, "ppo_episodes": 8, "ppo_epochs": 5, "ppo_clip": 0.1,
        "gae_lambda": 1, "entropy_weight": 0.01, "critic_width": 128,
    }  # fmt: skip
    assert papers.items() <= paper_defaults("3s5z").items()
    assert (papers | {"steps": 200_000, "gamma": 1}).items() <= paper_defaults("dec_tiger").items()


def test_departures_are_relative_to_the_environment():
    assert departures(run(phi=0.15, k=10, seed=3)) == {}
    assert departures(run(env="dec_tiger")) == {}
    assert departures(run(env="dec_tiger", gamma=0.99)) == {"gamma": 0.99}
    assert departures(run(steps=200_000)) == {"steps": 200_000}


@pytest.mark.parametrize(
    ("key", "spellings"),
    [
        ("phi", [0.1, "0.1", "0.10", "1e-1", ".1"]),
        ("phi", [0, "0", "0.0", "-0.0"]),
        ("env", ["3s5z", "3S5Z", " 3s5z "]),
        ("env", ["dec_tiger", "Dec-Tiger"]),
        ("algorithm", ["cw_qmix", "CW-QMIX", "cw qmix"]),
        ("algorithm", ["aerial_no_attention", "AERIAL (no attention)"]),
        ("steps", [500_000, "5e5", "500_000", "500000.0"]),
        ("k", [10, "010", "10.0"]),
    ],
)
def test_spellings_share_one_identity(key, spellings):
    assert len({run_path(run(**{key: spelling})) for spelling in spellings}) == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"phi": 15}, "phi must be a number, at least 0 and below 1, not 15"),
        ({"phi": "nan"}, "phi must be"),
        ({"learning_rate": "inf"}, "learning_rate must be a number, above 0"),
        ({"k": 2.5}, "k must be a whole number"),
        ({"k": True}, "k must be a whole number"),
        ({"k": 150}, "from 0 to 149 on 3s5z"),
        ({"learning_rat": 1}, "did you mean 'learning_rate'"),
        ({"env": "3s5x"}, "did you mean '3s5z'"),
        ({"algorithm": "qmx"}, "did you mean 'qmix'"),
        ({"backend": "real"}, "choose from sim, sc2"),
        ({"replay_episodes": 8}, r"replay_episodes \(8\) must be at least batch_episodes \(32\)"),
        ({"env": "dec_tiger", "phi": 0.1}, "phi has no effect on qmix on dec_tiger"),
        ({"ppo_clip": 0.2}, "ppo_clip has no effect on qmix"),
        ({"seed": 1, "SEED": 2}, "seed is given twice"),
    ],
)
def test_bad_settings_get_one_line(changes, message):
    with pytest.raises(UserError, match=message) as caught:
        run(**changes)
    assert "\n" not in str(caught.value)


def test_every_setting_that_a_run_reads_changes_its_identity():
    other = {
        bool: lambda value: not value,
        int: lambda value: value + 1,
        float: lambda value: value / 2 or 0.1,
    }
    changed = set()
    for algorithm in ALGORITHMS:
        for env in ("3m", "dec_tiger"):
            paths = [run_path(run(algorithm=algorithm, env=env))]
            for name, value in paper_defaults(env).items():
                if name != "backend" and reads(algorithm, env, name):
                    paths.append(
                        run_path(run(algorithm=algorithm, env=env, **{name: other[type(value)](value)}))
                    )
                    changed.add(name)
            assert len(set(paths)) == len(paths)
    assert changed == RunSettings.model_fields.keys() - {"algorithm", "env", "backend"}


def test_stored_runs_keep_their_path(monkeypatch):
    monkeypatch.setattr(identity, "LEARNER_VERSION", 7)
    monkeypatch.setattr(identity, "_backend_version", lambda *_: "4.10")
    hashed = (
        '{"algorithm": "qmix", "backend": "sc2", "backend_version": "4.10", "env": "3s5z", "k": 10, '
        '"learner_version": 7, "learning_rate": 0.001, "phi": 0.15, "seed": 3}'
    )
    digest = hashlib.sha256(hashed.encode()).hexdigest()[:12]
    path = run_path(run(backend="sc2", phi=0.15, k=10, seed=3, learning_rate=1e-3))
    assert str(path) == f"3s5z/qmix/sc2-phi0.15-k10-seed3-{digest}"


def test_the_listing_gives_every_default():
    listed = dict(line.split(": ") for line in describe_settings().splitlines() if not line.startswith(" "))
    assert {name: json.loads(value) for name, value in listed.items()} == paper_defaults("3m")


def test_a_researchers_new_setting_can_change_its_default(tmp_path):
    """Each step loads its own copy of the package, edited as a researcher would."""
    source = Path(__file__).parents[2] / "experiment"
    program = """
import json, sys
import aerial.experiment
aerial.experiment.__path__.insert(0, sys.argv[1])
from aerial.experiment.identity import run_path
from aerial.experiment.run_folder import RunRecord, read_record, write_record
from aerial.experiment.settings import resolve
paths = {}
for algorithm in ("qmix", "mappo"):
    run = resolve({"algorithm": algorithm, "env": "3m"})
    path = paths[algorithm] = run_path(run)
    if not path.exists():
        versions = {"backend_version": "1", "learner_version": 1, "code_version": "1"}
        write_record(path, RunRecord(settings=run, state="finished", **versions))
    assert read_record(path).settings == run
print(json.dumps(paths, default=str))
"""

    def paths(version, line):
        (tmp_path / version).mkdir()
        text = (source / "settings.py").read_text().replace("    ppo_epochs:", f"{line}\n    ppo_epochs:")
        (tmp_path / version / "settings.py").write_text(text)
        return json.loads(subprocess.check_output([sys.executable, "-c", program, version], cwd=tmp_path))

    added = paths("added", '    bonus: float = _setting(0.1, "New", "ppo")')
    edited = paths("edited", '    bonus: float = _setting(0.2, "New", "ppo")')
    removed = paths("removed", "")
    assert added["qmix"] == edited["qmix"] == removed["qmix"]
    assert len({added["mappo"], edited["mappo"], removed["mappo"]}) == 3
