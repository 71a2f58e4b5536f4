"""One GPU against one core of the same machine, through the commands that users call."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import yaml

from aerial.experiment.run_folder import EVALUATIONS

MAP = "3s5z"
CORE_STEPS = 40_000
ONE_RUN_STEPS = 200_000


def _aerial(*arguments: object) -> None:
    command = [sys.executable, "-m", "aerial.workflow", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=sys.stderr)


def one_run(algorithm: str, device: str, steps: int) -> float:
    """Steps per second from a run's second evaluation to its last but one, by its own clock.

    Before that stretch the replay is too small for updates, and the last evaluation is a longer one.
    """
    with tempfile.TemporaryDirectory() as folder:
        run = ["--algorithm", algorithm, "--env", MAP, "--steps", steps]
        _aerial("train", *run, "--device", device, "--out", folder)
        log = pd.read_csv(Path(folder) / EVALUATIONS)
    stretch = log.iloc[-2] - log.iloc[1]
    return stretch["env_steps"] / stretch["seconds"]


def many_runs(algorithm: str, runs: int, steps: int, out: Path) -> float:
    """Steps per second of a whole `aerial run`, with the start of Snakemake and of each job."""
    config = out / f"{algorithm}.yaml"
    grid = {"algorithms": [algorithm], "maps": [MAP], "seeds": runs, "steps": steps}
    config.write_text(yaml.safe_dump({"extends": "paper", "only": ["smac"]} | grid))
    (out / algorithm).mkdir()  # Runs that exist would not be trained.
    started = time.monotonic()
    _aerial("run", config, "--device", "cuda", "--out", out / algorithm, "--", "train_all")
    return runs * steps / (time.monotonic() - started)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("--algorithms", nargs="+", default=["qmix", "aerial"])
    parser.add_argument("--runs", type=int, default=len(os.sched_getaffinity(0)), help="that share the GPU")
    parser.add_argument("--steps", type=int, default=2_000_000, help="of each of those runs")
    parser.add_argument("--out", type=Path, help="an empty folder in which to keep them")
    options = parser.parse_args()
    print(f"Steps per second on {MAP} (times one core)\n")
    print(f"| Algorithm | One core | One run on the GPU | {options.runs} runs on the GPU |")
    print("|---|---:|---:|---:|")
    for algorithm in options.algorithms:
        core, alone = one_run(algorithm, "cpu", CORE_STEPS), one_run(algorithm, "cuda", ONE_RUN_STEPS)
        with tempfile.TemporaryDirectory() as scratch:
            shared = many_runs(algorithm, options.runs, options.steps, options.out or Path(scratch))
        cells = [f"{rate:,.0f} ({rate / core:.1f})" for rate in (alone, shared)]
        print(f"| `{algorithm}` | {core:,.0f} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
