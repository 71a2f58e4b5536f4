"""Where the simulator that played some runs is known to differ from StarCraft II."""

import functools
from collections import defaultdict
from pathlib import Path

import pandas as pd

from ..envs.maps import first_alike
from ..envs.versions import split_version
from .scope import joined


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
    missed = defaultdict(list)
    for row in _misses():
        if (row["map"], first_alike(row["map"], row["version"])) in played:
            missed[row["measure"]].append("{simulator} against {real} on {map}".format_map(row))
    figures = "; ".join(f"the {measure} is {joined(values)}" for measure, values in missed.items())
    return figures and f"Simulator against StarCraft II: {figures}."
