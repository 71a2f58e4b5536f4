"""The examples of docs/extending.md, followed to the letter in a copy of the source."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from aerial.algorithms.evaluation import make_env
from aerial.algorithms.rollout import Rollout
from aerial.envs import env_spec
from tests.algorithms.runs import tiny

CHECKOUT = Path(__file__).parents[1]
EXAMPLES = re.findall(r"```\w+\n(.*?)```", (CHECKOUT / "docs" / "extending.md").read_text(), re.DOTALL)


def test_the_agent_that_talks_learns_its_messages_and_plays_them():
    names, settings = {}, tiny(env="3m")
    exec(EXAMPLES[0] + EXAMPLES[3], names)
    torch.manual_seed(0)
    learner = names["talking_vdn"](settings, env_spec("3m"))
    rollout, message = Rollout(learner, make_env(settings)), learner.agent.message
    first, untrained = rollout.play(0.0, np.random.default_rng(0)), message.weight.detach().clone()
    message.bias.detach().normal_(std=100)
    assert not np.array_equal(rollout.play(0.0, np.random.default_rng(0)).steps, first.steps)
    learner.update([first])
    assert not message.weight.equal(untrained)


@pytest.mark.slow
def test_a_new_algorithm_on_a_new_map_reaches_the_report(tmp_path):
    module, registry_line, config, _, new_map = EXAMPLES
    source = tmp_path / "aerial"
    for package in ("algorithms", "analysis", "config", "envs", "experiment", "paper_figures", "workflow"):
        shutil.copytree(CHECKOUT / package, source / package)
    (source / "algorithms" / "vdn.py").write_text(module)
    registry = source / "experiment" / "registry.py"
    before, end, after = registry.read_text().rpartition("    )\n}")
    registry.write_text(before + registry_line + end + after)
    with (source / "envs" / "maps" / "maps.toml").open("a") as maps:
        maps.write(new_map)
    (tmp_path / "vdn.yaml").write_text(config + "maps: [4m_vs_2z]\nsteps: 2000\nseeds: 1\n")

    command = [sys.executable, "-m", "aerial.workflow", "run", "vdn.yaml", "--cores", "1"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)}, check=True)

    report = tmp_path / "results" / "vdn" / "report"
    table = pd.read_csv(report / "table1.csv")
    assert sorted(zip(table["algorithm"], table["map"], strict=True)) == [
        ("qmix", "4m_vs_2z"),
        ("vdn", "4m_vs_2z"),
    ]
    assert "VDN" in (report / "index.html").read_text()
