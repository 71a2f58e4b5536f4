"""Steps per second of the simulator on one core: `python -m benchmarks.simulator`.

Play is uniformly random. Choosing actions, observations, states, masks and resets are all inside the timing.
"""

from aerial.analysis.paper import MAPS
from benchmarks.environments import LARGE_BATCH, batch_loop, seconds_per_call, smac_loop


def main() -> None:
    print(f"| Steps per second | {LARGE_BATCH} battles | One battle | `make_smac` |\n|---|---|---|---|")
    for name in MAPS:
        large, one, smac = seconds_per_call(
            batch_loop(name, LARGE_BATCH), batch_loop(name, 1), smac_loop(name)
        )
        rates = (LARGE_BATCH / large, 1 / one, 1 / smac)
        print(f"| {name} | " + " | ".join(f"{round(rate, -2):,.0f}" for rate in rates) + " |", flush=True)


if __name__ == "__main__":
    main()
