"""Prints the tables of docs/performance.md."""

import argparse
from collections.abc import Callable, Iterable

from aerial.algorithms.machine import tune_process
from aerial.experiment.costs import EPISODE_STEPS
from aerial.experiment.registry import ALGORITHMS
from benchmarks import commands, environments, simulator
from benchmarks.core import Core, measure_core
from benchmarks.runs import time_run
from benchmarks.updates import time_update

TIMED = list(ALGORITHMS)[:9]  # a floor is worked out for these


def print_table(title: str, envs: Iterable[str], cell: Callable[[str, str], str]) -> None:
    envs = list(envs)
    print(f"\n{title}\n\n| Algorithm | {' | '.join(envs)} |\n|{'---|' * (len(envs) + 1)}")
    for algorithm in TIMED:
        print(f"| `{algorithm}` | {' | '.join(cell(algorithm, env) for env in envs)} |", flush=True)


def updates(core: Core) -> None:
    def cell(algorithm: str, env: str) -> str:
        seconds, floor = time_update(algorithm, env, core)
        return f"{seconds / floor:.2f} ({1000 * seconds:.1f})"

    print_table("One update: times its floor (ms)", EPISODE_STEPS, cell)


def runs(core: Core, envs: list[str]) -> None:
    def cell(algorithm: str, env: str) -> str:
        run = time_run(algorithm, env, core)
        return f"{run.times_floor:.2f} ({run.seconds_per_million_steps:.0f})"

    print_table("A whole run: times the floor of its updates (seconds per million steps)", envs, cell)


def main() -> None:
    parser = argparse.ArgumentParser(prog="make benchmark", description=__doc__)
    tables = ["updates", "runs", "simulator", "environments", "commands"]
    parser.add_argument("--only", choices=tables, help="one table")
    parser.add_argument("--maps", nargs="+", help="time whole runs on these maps instead")
    options = parser.parse_args()
    tune_process()
    core = measure_core()
    gflops, gigabytes = core.multiply_adds_per_second * 2e-9, core.bytes_per_second / 1e9
    print(f"This core: {gflops:.0f} GFLOP/s, {gigabytes:.0f} GB/s")
    if options.only in (None, "updates"):
        updates(core)
    if options.only in (None, "runs"):
        runs(core, options.maps or [*EPISODE_STEPS, "3m"])
    if options.only in (None, "simulator"):
        simulator.main()
    if options.only in (None, "environments"):
        environments.main()
    if options.only in (None, "commands"):
        commands.main()


main()
