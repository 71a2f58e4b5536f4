"""Training beside another release: `python -m benchmarks.releases OTHER/.venv/bin/python`.

The two take turns on the same episodes, so that other jobs on the machine disturb both alike.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from aerial.experiment.costs import EPISODE_STEPS
from aerial.experiment.registry import ALGORITHMS
from aerial.experiment.settings import DEC_TIGER
from benchmarks.fights import MESSY, fights

FIGURE_4 = list(ALGORITHMS)[:8]
# A twentieth of the paper's replay and target interval: still more than the caches hold, and quick to fill.
_SCALED = {"replay_episodes": 250, "target_interval_episodes": 10}

type Worker = subprocess.Popen[str]


@contextmanager
def workers(pythons: list[str]) -> Iterator[list[Worker]]:
    script, pipe = str(Path(__file__).with_name("training_worker.py")), subprocess.PIPE
    with ExitStack() as stack:
        yield [
            stack.enter_context(subprocess.Popen([python, "-P", script], stdin=pipe, stdout=pipe, text=True))
            for python in pythons
        ]


def take_turns(pair: list[Worker], request: list[Any], rounds: int) -> np.ndarray:
    """[rounds, workers, (seconds per step, peak bytes)]"""

    def ask(worker: Any) -> list[float]:
        print(json.dumps(request), file=worker.stdin, flush=True)
        return [float(each) for each in worker.stdout.readline().split()] or sys.exit("a release failed")

    return np.array([[ask(worker) for worker in pair] for _ in range(rounds)])


def speeds(pair: list[Worker], algorithm: str, env: str, file: str | None, cycles: int) -> np.ndarray:
    """Each release's seconds per step, over whole intervals between copies to the target."""
    settings: dict[str, Any] = {"algorithm": algorithm, "env": env}
    if env == DEC_TIGER:
        episodes, rounds = 40, 10
    elif algorithm == "mappo":
        settings, episodes, rounds = settings | MESSY, 8, 4
    else:
        settings, episodes, rounds = settings | MESSY | _SCALED, 2, 5
    return take_turns(pair, [settings, file, episodes], rounds * cycles)[..., 0].mean(0)


def print_speeds(
    pythons: list[str], files: dict[str, str | None], algorithms: list[str], cycles: int
) -> None:
    print("\nTimes as fast as the other release (this one's seconds per million steps)\n")
    print(f"| Algorithm | {' | '.join(files)} |\n|{'---|' * (len(files) + 1)}")
    ratios: dict[str, list[float]] = {"The maps": [], "Dec-Tiger": []}
    with workers(pythons) as pair:
        for algorithm in algorithms:
            print(f"| `{algorithm}` |", end="")
            for env, file in files.items():
                other, this = speeds(pair, algorithm, env, file, cycles)
                ratios["Dec-Tiger" if env == DEC_TIGER else "The maps"].append(other / this)
                print(f" {other / this:.2f} ({1e6 * this:.0f}) |", end="", flush=True)
            print()
    for name, each in ratios.items():
        if each:
            print(f"\n{name}: geometric mean {statistics.geometric_mean(each):.2f}, lowest {min(each):.2f}")


def print_memory(
    pythons: list[str], files: dict[str, str | None], algorithms: list[str], cycles: int
) -> None:
    print("\n| Peak MB, with a full replay | The other release | This one |\n|---|---:|---:|")
    for algorithm in algorithms:
        for env, file in files.items():
            request = [{"algorithm": algorithm, "env": env} | (MESSY if file else {}), file, 8]
            peaks = []
            for python in pythons:
                with workers([python]) as alone:
                    peaks.append(take_turns(alone, request, cycles).max(0)[0, 1] / 1e6)
            print(f"| `{algorithm}` on {env} | {peaks[0]:.0f} | {peaks[1]:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.releases", description=__doc__)
    parser.add_argument("python", help="of an environment that has the other release")
    parser.add_argument("--algorithms", nargs="+", default=FIGURE_4, choices=ALGORITHMS)
    parser.add_argument("--envs", nargs="+", default=list(EPISODE_STEPS), choices=EPISODE_STEPS)
    parser.add_argument("--cycles", type=int, default=1, help="more take longer, and vary less")
    parser.add_argument("--memory", action="store_true", help="compare peak memory instead")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        files = {env: None if env == DEC_TIGER else f"{folder}/{env}.npz" for env in options.envs}
        for env, file in files.items():
            if file:
                np.savez(file, *fights(env))
        table = print_memory if options.memory else print_speeds
        table([options.python, sys.executable], files, options.algorithms, options.cycles)


if __name__ == "__main__":
    main()
