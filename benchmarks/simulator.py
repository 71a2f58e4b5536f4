"""Steps per second of the simulator on one core: `python -m benchmarks.simulator`.

Play is uniformly random. Choosing actions, observations, states, masks and resets are all inside the timing.
"""

import time
from collections.abc import Callable

import numpy as np

from aerial.analysis.paper import MAPS
from aerial.envs import make_smac
from aerial.envs.battle import Battles
from aerial.envs.battle.uniform_policy import uniform_actions

BATCH_SIZE = 64
ROUNDS = 5
ROUND_SECONDS = 0.2


def _best_rate(step: Callable[[], None]) -> float:
    """Calls per CPU second, in the best of a few rounds."""
    step()
    rates = []
    for _ in range(ROUNDS):
        calls, start = 0, time.process_time()
        while (elapsed := time.process_time() - start) < ROUND_SECONDS:
            for _ in range(50):
                step()
            calls += 50
        rates.append(calls / elapsed)
    return max(rates)


def batch_rate(map_name: str, size: int) -> float:
    rng = np.random.default_rng(0)
    battles = Battles(map_name, size)
    seeds = np.arange(size)

    def step() -> None:
        if battles.done.any():
            seeds[:] += size
            battles.reset(seeds, battles.done.copy())
        battles.step(uniform_actions(battles.available, rng))

    return size * _best_rate(step)


def smac_rate(map_name: str) -> float:
    """Through the calls that PyMARL makes at each step."""
    rng = np.random.default_rng(0)
    env = make_smac(map_name, seed=0)
    env.reset()

    def step() -> None:
        env.get_obs()
        env.get_state()
        available = np.array([env.get_avail_actions()], np.bool_)
        if env.step(uniform_actions(available, rng)[0])[1]:
            env.reset()

    return _best_rate(step)


def main() -> None:
    print(f"| Steps per second | {BATCH_SIZE} battles | One battle | `make_smac` |\n|---|---|---|---|")
    for name in MAPS:
        rates = (batch_rate(name, BATCH_SIZE), batch_rate(name, 1), smac_rate(name))
        print(f"| {name} | " + " | ".join(f"{round(rate, -2):,.0f}" for rate in rates) + " |", flush=True)


if __name__ == "__main__":
    main()
