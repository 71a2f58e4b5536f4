"""Times a moment of real training, from which `aerial plan` scales its estimates to this machine."""

import statistics
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from ..experiment import costs, machine_speed
from ..experiment.machine_speed import Probe
from ..experiment.settings import RunSettings, complete, reads

_LEAST_UPDATES = 5
_SECONDS_IN_ALL = 4
"""Shared among the probes. A shared core changes its pace from one second to the next."""


class _Enough(Exception):
    pass


def measure(probe: Probe, seconds: float) -> float:
    """The processor time of an update and its episodes, over the reference core's."""
    from ..algorithms.run import Stopped, train

    run = complete(probe._asdict() | {"test_episodes": 1, "test_interval_steps": 10**9})
    replays = reads(*probe, "batch_episodes")
    per_update = 1 if replays else run.ppo_episodes
    warm_up = run.batch_episodes + 1 if replays else per_update
    clock_at: dict[int, float] = {}  # by the steps played before each episode

    def updates() -> list[float]:
        return [after - before for before, after in pairwise(list(clock_at.values())[warm_up::per_update])]

    def before_episode(steps: int) -> None:
        clock_at[steps] = time.process_time()
        if len(taken := updates()) >= _LEAST_UPDATES and sum(taken) >= seconds:
            raise _Enough

    with tempfile.TemporaryDirectory() as folder, suppress(_Enough):
        try:
            train(run, Path(folder), on_progress=before_episode)
        except Stopped:
            raise KeyboardInterrupt from None
    length = max(clock_at) / (len(clock_at) - 1)
    # Without the slowest, in which a kernel may have been loaded or compiled.
    usual = statistics.mean(sorted(updates())[:-1])
    return usual / (per_update * length * costs.reference_seconds_per_step(run, length))


def measure_machine(runs: Iterable[RunSettings], again: bool) -> None:
    probes = dict.fromkeys(map(machine_speed.probe_of, runs))
    missing = [probe for probe in probes if again or not machine_speed.slowdown(probe)]
    if missing and sys.stderr.isatty():
        print("Timing this machine. Its first use also compiles the kernels.", file=sys.stderr)
    for probe in missing:
        machine_speed.keep(probe, measure(probe, _SECONDS_IN_ALL / len(missing)))
