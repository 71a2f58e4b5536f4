"""Runs that share a GPU, through the real Snakemake. Scripts stand in for the GPU and for training."""

import os
import re

import pytest

from aerial.experiment import costs
from aerial.experiment.plan import load_plan
from aerial.experiment.settings import resolve
from aerial.workflow import resources
from aerial.workflow.machine import MB
from tests.workflow.support import TIGER, aerial, stand_ins

FREE_MEMORY = """
if sys.argv[0] == "-c":
    print({free}, flush=True)
    os._exit(0)
"""
TRAINING = """
if "train" in sys.orig_argv:
    print(time.time(), flush=True)
    time.sleep(1.5)
    print(time.time(), flush=True)
    os._exit(0)
"""


@pytest.mark.parametrize(("room_for", "cores", "expected"), [(2.5, 4, 2), (9, 3, 3)])
def test_as_many_runs_at_a_time_as_cores_and_gpu_memory_allow(tmp_path, room_for, cores, expected):
    (tmp_path / "mine.yaml").write_text(f"{TIGER}seeds: 4")
    free = int(room_for * costs.gpu_bytes(load_plan(tmp_path / "mine.yaml").runs[0]))
    environment = stand_ins(tmp_path, FREE_MEMORY.format(free=free) + TRAINING)
    extra = ["train_all", "--resources", "mem_mb=100000"]
    aerial(tmp_path, "run", "mine.yaml", "--device=cuda", f"--cores={cores}", "--", *extra, env=environment)
    spans = [list(map(float, log.read_text().split())) for log in tmp_path.rglob("train.log")]
    assert len(spans) == 4
    assert max(sum(start <= moment < end for start, end in spans) for moment, _ in spans) == expected


def test_the_replay_counts_against_the_gpu(monkeypatch):
    run = resolve({"algorithm": "qmix", "env": "3s5z"})
    assert resources.gpu_memory_mb(run, 1) == 0
    monkeypatch.setenv("AERIAL_DEVICE", "cuda")
    replay = 5000 * 64 * (8 * (128 + 14 + 1) + 216 + 1) * 4
    assert 1.5e9 + replay < resources.gpu_memory_mb(run, 1) * MB < 1.5e9 + 2 * replay


def test_a_missing_gpu_is_named_once_before_any_job(tmp_path):
    no_gpu = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    said = aerial(tmp_path, "run", "--device=cuda", succeeds=False, env=no_gpu)
    assert re.fullmatch(r"error: device 'cuda' is not available: torch \S+ finds cpu\n", said)
    assert not (tmp_path / "results/runs").exists()
