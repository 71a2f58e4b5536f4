"""Microseconds per step through each of the environments' interfaces: `python -m benchmarks.environments`.

Play is uniformly random. Choosing actions, observations, states, masks and resets are all inside the timing.
"""

import time
from collections.abc import Callable

import numpy as np

from aerial.envs import make_batch, make_pettingzoo, make_smac
from aerial.envs.battle.uniform_policy import uniform_actions

type Step = Callable[[], None]

CASES = [("3m", 0.0, 0), ("3s5z", 0.0, 0), ("3s5z", 0.15, 10), ("2c_vs_64zg", 0.0, 0), ("27m_vs_30m", 0.0, 0)]
LARGE_BATCH = 64
ROUNDS = 7
ROUND_SECONDS = 0.1


def batch_loop(map_name: str, size: int, phi: float = 0.0, k: int = 0) -> Step:
    rng, seeds = np.random.default_rng(0), np.arange(size)
    batch = make_batch(map_name, size, phi=phi, k=k)

    def step() -> None:
        if batch.done.any():
            seeds[:] += size
            batch.reset(seeds, batch.done.copy())
        batch.step(uniform_actions(batch.available, rng))

    return step


def smac_loop(map_name: str, phi: float = 0.0, k: int = 0) -> Step:
    """The calls that PyMARL makes at each step."""
    rng = np.random.default_rng(0)
    env = make_smac(map_name, phi, k, seed=0)
    env.reset()

    def step() -> None:
        env.get_obs()
        env.get_state()
        available = np.array([env.get_avail_actions()], np.bool_)
        if env.step(uniform_actions(available, rng)[0])[1]:
            env.reset()

    return step


def pettingzoo_loop(map_name: str, phi: float = 0.0, k: int = 0) -> Step:
    """The loop of docs/environments.md, and the state."""
    env = make_pettingzoo(map_name, phi, k, seed=0)

    def step() -> None:
        if not env.agents:
            env.reset()
        env.state()
        env.step({agent: env.action_space(agent).sample() for agent in env.agents})

    return step


def _round(step: Step) -> float:
    calls, start = 0, time.process_time()
    while (elapsed := time.process_time() - start) < ROUND_SECONDS:
        for _ in range(50):
            step()
        calls += 50
    return elapsed / calls


def seconds_per_call(*steps: Step) -> list[float]:
    """Processor time in each one's best round. They take turns, so that other jobs disturb all alike."""
    return np.min([[_round(step) for step in steps] for _ in range(ROUNDS)], axis=0).tolist()


def main() -> None:
    print(f"\n| µs per step | `make_batch`, each of {LARGE_BATCH} | `make_batch`, one | `make_smac` ", end="")
    print("| PettingZoo | PettingZoo ÷ `make_smac` |\n|---|---:|---:|---:|---:|---:|")
    for name, phi, k in CASES:
        large, one, smac, zoo = seconds_per_call(
            batch_loop(name, LARGE_BATCH, phi, k),
            batch_loop(name, 1, phi, k),
            smac_loop(name, phi, k),
            pettingzoo_loop(name, phi, k),
        )
        times = " | ".join(f"{1e6 * seconds:.1f}" for seconds in (large / LARGE_BATCH, one, smac, zoo))
        print(f"| {name}{f', φ {phi}, K {k}' if k else ''} | {times} | {zoo / smac:.1f} |", flush=True)


if __name__ == "__main__":
    main()
