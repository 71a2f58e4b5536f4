"""Where the simulator that played some runs is known to differ from StarCraft II."""

import functools
from pathlib import Path

import pandas as pd

from ..envs.maps import first_alike
from ..envs.versions import split_version


@functools.cache
def _misses() -> list[dict[str, str]]:
    table = pd.read_csv(Path(__file__).with_name("likeness_misses.csv"), comment="#", dtype=str)
    return table.to_dict("records")  # type: ignore[return-value]


def missed_figures(cells: pd.DataFrame) -> str:
    """A sentence with each figure that these cells' versions miss on their maps. Empty if there is none."""
    simulated = cells[cells["backend"] == "sim"]
    played = {
        (env, first_alike(env, split_version(version)[0]))
        for env, version in zip(simulated["env"], simulated["backend_version"], strict=True)
    }
    missed = [
        "on {map}, the {measure} is {simulator} here and {real} in the game".format_map(row)
        for row in _misses()
        if (row["map"], first_alike(row["map"], row["version"])) in played
    ]
    return f"The simulator is known to differ: {'; '.join(missed)}." if missed else ""
