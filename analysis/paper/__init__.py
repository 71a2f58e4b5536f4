"""What the paper reports and claims: Phan et al., "Attention-Based Recurrence for Multi-Agent
Reinforcement Learning under State Uncertainty", arXiv:2301.01649.

The tables hold its printed values, with MAPPO's percentages as fractions. The figures' values were read
off its vector drawings. `dec_tiger_seeds.csv` is not the paper's: it holds AERIAL's exact returns as measured
with the authors' code (thomyphan/messy_smac, bf12c8a) and with this suite.
"""

import functools
import itertools
from importlib import resources
from typing import Any

import pandas as pd
import yaml

from ...experiment.settings import DEC_TIGER

MAPS = ("3s5z", "10m_vs_11m", "2c_vs_64zg", "3s_vs_5z", "5m_vs_6m", "3s5z_vs_3s6z")
PHI, K = 0.15, 10
SEEDS, DEC_TIGER_SEEDS = 20, 50
DEC_TIGER_OPTIMUM = 4.8
COLUMNS = ["paper_mean", "paper_ci_low", "paper_ci_high"]


def paper_values(name: str) -> pd.DataFrame:
    """`table1`, `table2`, `figure3`, `figure4` or `figure5_6`; or `dec_tiger_seeds`."""
    with (resources.files(__name__) / f"{name}.csv").open("rb") as file:
        return pd.read_csv(file)


@functools.cache
def curves(name: str) -> pd.DataFrame:
    """`figure3` or `figure4`: a row for each algorithm, env, phi, k and step, with `COLUMNS`."""
    drawn = paper_values(name)
    drawn = drawn.rename(columns={"map": "env", **dict(zip(drawn.columns[-3:], COLUMNS, strict=True))})
    return drawn.assign(phi=PHI, k=K) if "env" in drawn else drawn.assign(env=DEC_TIGER, phi=0.0, k=0)


@functools.cache
def final_scores() -> pd.DataFrame:
    """Table 1 and the ends of Figures 3 and 4: a row for each algorithm, env, phi and k, with `COLUMNS`."""
    table = paper_values("table1").rename(columns={"map": "env", "mean": "paper_mean"})
    mean, half_width = table["paper_mean"], table.pop("half_width")
    table = table.assign(phi=0.0, k=0, paper_ci_low=mean - half_width, paper_ci_high=mean + half_width)
    ends = [
        curves(name).drop_duplicates(["env", "algorithm"], keep="last") for name in ("figure3", "figure4")
    ]
    return pd.concat([table, *ends], ignore_index=True).drop(columns="step")


@functools.cache
def sweep(parameter: str) -> pd.DataFrame:
    """Figure 5 (`phi`) or 6 (`k`): a row for each algorithm, phi and k, with both panels' values."""
    drawn = paper_values("figure5_6")
    drawn = drawn[drawn["parameter"].str.lower() == parameter]
    drawn["panel"] = drawn["figure"].str[-1].map({"a": "paper_mean", "b": "paper_maps_best"})
    points = drawn.pivot_table("value", ["algorithm", "setting"], "panel", sort=False).reset_index()
    settings = points.pop("setting")
    return points.assign(phi=PHI, k=K).assign(**{parameter: settings}).astype({"k": int})


@functools.cache
def swept(parameter: str) -> set[float]:
    """The values of `phi` or `k` in Figure 5 or 6."""
    return set(sweep(parameter)[parameter])


@functools.cache
def grid() -> dict[tuple[str, str, float, float], int]:
    """The seeds that the paper trains for each algorithm, environment, phi and K."""
    algorithms, robust = (paper_values(name)["algorithm"].unique() for name in ("table1", "figure5_6"))
    sweep = [(phi, K) for phi in swept("phi")] + [(PHI, k) for k in swept("k")]
    battles = [*itertools.product(algorithms, [(0, 0), (PHI, K)]), *itertools.product(robust, sweep)]
    return {(name, DEC_TIGER, 0.0, 0.0): DEC_TIGER_SEEDS for name in algorithms} | {
        (name, env, phi, k): SEEDS for name, (phi, k) in battles for env in MAPS
    }


@functools.cache
def paper_notes(name: str) -> list[dict[str, Any]]:
    """`claims`, or `findings`: where the paper and its code part."""
    return yaml.safe_load((resources.files(__name__) / f"{name}.yaml").read_bytes())
