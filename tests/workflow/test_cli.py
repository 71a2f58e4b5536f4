import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from aerial.algorithms.networks import Agent
from aerial.algorithms.policy_file import save_policy
from aerial.envs import env_spec
from aerial.experiment import costs
from aerial.experiment.run_folder import code_version
from aerial.workflow import cli, machine
from aerial.workflow.evaluating import evaluate_policy
from aerial.workflow.sweep import Sweep
from tests.analysis.synthetic import write_run
from tests.workflow.support import TIGER, aerial

TRAIN = "train --algorithm qmix --env 3s5z --out run"


def after_command(folder, command, expression, **environment):
    """The value of `expression` in the process that has just run `command`."""
    program = f"""
import json, sys
from aerial.workflow.cli import main
try:
    main()
except SystemExit as exit:
    assert not exit.code
print(json.dumps({expression}))
"""
    arguments = [sys.executable, "-c", program, *command.split()]
    printed = subprocess.check_output(arguments, cwd=folder, env=os.environ | environment, text=True)
    return json.loads(printed.splitlines()[-1])


@pytest.mark.slow
def test_plan_counts_the_papers_runs(tmp_path):
    estimated = json.loads(aerial(tmp_path, "plan", "paper", "--json"))
    assert (estimated["runs"], estimated["steps"]) == (5680, 10_640_000_000)
    by_experiment = [part["core_hours"] for part in estimated["experiments"].values()]
    assert max(by_experiment) < estimated["core_hours"] < sum(by_experiment)


def test_plan_says_what_it_could_not_measure(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: quick\nmaps: [25m]\nalgorithms: [qmix]\nbackend: sc2")
    said = aerial(tmp_path, "plan", "mine.yaml")
    assert "leave out StarCraft II" in said


def test_train_ends_with_the_score_that_evaluate_gives(tmp_path):
    trained = aerial(tmp_path, "train", "--algorithm=qmix", "--env=dec_tiger", "--steps=60", "--out=run")
    exact = aerial(tmp_path, "evaluate", "run").split()[-3]
    assert trained.endswith(f"Last evaluation: return {exact}\n")


def test_solve_ends_with_the_value(tmp_path):
    assert float(aerial(tmp_path, "solve", "--classic").split()[-1]) == pytest.approx(4.802755, abs=1e-6)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("run phi.yaml", "phi must be a number, at least 0 and below 1, not '15'"),
        ("run papr", "did you mean 'paper'"),
        ("run game.yaml", "SC2PATH"),
        ("run -- --configfile phi.yaml", "give the config as CONFIG"),
        ("run --device gpu", "--device takes cpu, cuda or cuda:N"),
        (f"{TRAIN} --set lerning_rate=1", "did you mean 'learning_rate'"),
        (f"{TRAIN} --set gamma", "KEY=VALUE"),
        (f"{TRAIN} --steps 5 --set steps=6", "steps is given twice"),
        ("train --algorithm qmix --env dec_tiger --phi 0.1 --out run", "phi has no effect"),
        (f"{TRAIN} --memory-mb 1000", "once its replay buffer is full, but the job has 1,000 MB"),
        ("evaluate run", "run is not a run folder: it does not exist"),
        ("evaluate .", "is not a run folder: it has no run.json"),
    ],
)
def test_bad_input_gets_one_line_before_anything_starts(tmp_path, command, cause):
    (tmp_path / "phi.yaml").write_text("extends: quick\nphi: 15")
    (tmp_path / "game.yaml").write_text("extends: quick\nbackend: sc2")
    no_game = os.environ | {"SC2PATH": str(tmp_path / "no game")}
    (line,) = aerial(tmp_path, *command.split(), succeeds=False, env=no_game).splitlines()
    assert line.startswith("error: ") and cause in line
    assert sorted(file.name for file in tmp_path.iterdir()) == ["game.yaml", "phi.yaml"]


def test_a_job_knows_its_share_of_memory(tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "300")
    assert machine.memory_mb() == 300
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "0")
    assert machine.memory_mb() > 300
    (tmp_path / "cgroup").write_text("0::/job/step\n")
    (tmp_path / "job/step").mkdir(parents=True)
    (tmp_path / "job/step/memory.max").write_text("max\n")
    (tmp_path / "job/memory.max").write_text(f"{200 * 2**20}\n")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "cgroup")
    assert machine.memory_mb() == 200


def test_each_retry_asks_for_more_until_the_longest_episodes_fit(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: paper\nseeds: 1\nonly: smac")
    sweep = Sweep(tmp_path / "mine.yaml")
    for name, run in sweep.runs.items():
        memory, minutes = (
            [resource(SimpleNamespace(run=name), attempt) for attempt in range(1, 6)]
            for resource in (sweep.memory_mb, sweep.minutes)
        )
        assert memory == sorted(set(memory)) and minutes == sorted(set(minutes))
        assert memory[0] * machine.MB > costs.memory_bytes(run) and minutes[0] * 60 > costs.seconds(run)
        assert memory[3] * machine.MB > costs.memory_bytes(run, stretch=1)


def test_training_takes_one_thread_and_loads_only_what_it_needs(tmp_path):
    many = {f"{library}_NUM_THREADS": "64" for library in ("OMP", "MKL", "OPENBLAS", "NUMBA")}
    probe = (
        "[sys.modules['torch'].get_num_threads(), sys.modules['numba'].config.NUMBA_NUM_THREADS,"
        " __import__('psutil').Process().num_threads() - __import__('threading').active_count(),"
        " list(sys.modules)]"
    )
    command = "train --algorithm qmix --env dec_tiger --steps 60 --out run"
    torch_threads, numba_threads, pooled_threads, modules = after_command(tmp_path, command, probe, **many)
    assert (torch_threads, numba_threads, pooled_threads) == (1, 1, 0)
    assert not {"snakemake", "pandas", "matplotlib"} & set(modules)


def test_status_loads_no_learner(tmp_path):
    assert not {"torch", "numba", "pandas", "snakemake"} & set(
        after_command(tmp_path, "status", "list(sys.modules)")
    )


def test_version():
    assert CliRunner().invoke(cli.app, ["--version"]).output == f"aerial-suite {code_version()}\n"


def test_a_small_plan_gives_its_disk_in_megabytes(tmp_path):
    (tmp_path / "mine.yaml").write_text(f"{TIGER}seeds: 1")
    assert "Disk: 1 MB" in aerial(tmp_path, "plan", "mine.yaml")


def test_evaluate_says_when_the_simulator_has_changed(tmp_path, capsys):
    folder = write_run(tmp_path, env="3s5z", backend_version="1")
    save_policy(folder, Agent(env_spec("3s5z"), 64), env_spec("3s5z"))
    evaluate_policy(folder, {}, 1, None)
    said = capsys.readouterr().out
    assert "1 episode\n" in said and "trained on version 1 of its backend" in said
