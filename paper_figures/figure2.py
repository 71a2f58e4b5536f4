"""Figure 2: how far the first observations spread, with and without MessySMAC's random start."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import NDArray
from scipy.linalg import eigh

from ..envs import make_batch
from ..envs.battle import Battles
from ..envs.battle.uniform_policy import uniform_actions
from ..envs.maps import load_map
from . import battle_picture as picture
from .style import PAGE_WIDTH, new_figure, save_figure

MAPS = ("10m_vs_11m", "3s_vs_5z")
RANDOM_STEPS = (0, 10)
EPISODES = 1000
STEPS = 5

_STEP_COLOURS = colormaps["viridis"](np.linspace(0, 0.9, STEPS))
_CAPTION = (
    "Left: two SMAC maps at the start, agents in blue and enemies in orange. Middle: principal components "
    f"of the joint observations in the first {STEPS} steps of {EPISODES:,} episodes under a random policy, "
    "in plain SMAC (K = 0). Right: the same in MessySMAC (K = 10). No observation is negated (φ = 0). Each "
    "panel has its own components, with their share of the variance on the axes. Backend: the simulator, "
    "not StarCraft II."
)


def first_observations(map_name: str, k: int, episodes: int) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Joint observations [episode, step, feature] under a random policy, and which of them were acted on."""
    rng = np.random.default_rng(0)
    batch = make_batch(map_name, episodes, k=k)
    batch.reset(np.arange(episodes))
    observations, playing = [], []
    for step in range(STEPS):
        if step:
            batch.step(uniform_actions(batch.available, rng))
        observations.append(batch.obs.reshape(episodes, -1).copy())
        playing.append(~batch.done)
    return np.stack(observations, axis=1), np.stack(playing, axis=1)


def principal_components(points: NDArray[np.float32]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The points on their first two components, and the share of the variance that each explains."""
    centred = points.compress(np.ptp(points, axis=0) > 0, axis=1)  # Many features have yet to vary.
    centred -= centred.mean(axis=0, dtype=np.float64)
    scatter = (centred.T @ centred).astype(np.float64)
    variances, directions = eigh(scatter, subset_by_index=(len(scatter) - 2, len(scatter) - 1))
    # A component's sign is arbitrary; fixing it gives the same picture on every machine.
    directions *= np.sign(directions[np.abs(directions).argmax(axis=0), [0, 1]])
    return centred @ directions[:, ::-1], variances[::-1] / scatter.trace()


def _draw_map(axes: Axes, map_name: str) -> None:
    battle = Battles(map_name, 1)
    battle.reset(np.zeros(1, np.int64))
    picture.draw_terrain(axes, load_map(map_name))
    picture.draw_units(axes, battle.snapshot(0))
    axes.set_title(f"{map_name} (simulator)")


def _draw_spread(axes: Axes, map_name: str, k: int) -> pd.DataFrame:
    observations, playing = first_observations(map_name, k, EPISODES)
    episode, step = np.nonzero(playing)
    points, shares = principal_components(observations[playing])
    # Without a random start the early steps are a few points, which later steps would hide.
    order = np.arange(len(step)) if k else np.argsort(-step, kind="stable")
    first, second = points.round(4).T
    axes.scatter(
        first[order], second[order], s=3, c=_STEP_COLOURS[step[order]], linewidths=0, rasterized=True
    )
    axes.set_title(f"{'MessySMAC' if k else 'SMAC'}, K = {k}")
    axes.set(xlabel=f"Component 1 ({shares[0]:.0%})", ylabel=f"Component 2 ({shares[1]:.0%})")
    columns = {"episode": episode, "step": step, "component_1": first, "component_2": second}
    return pd.DataFrame({"backend": "sim", "map": map_name, "k": k, **columns})


def write(out: Path) -> None:
    figure = new_figure(PAGE_WIDTH, 4.3)
    panels = []
    for map_name, (map_axes, *spread_axes) in zip(MAPS, figure.subplots(2, 3), strict=True):
        _draw_map(map_axes, map_name)
        panels += [_draw_spread(axes, map_name, k) for axes, k in zip(spread_axes, RANDOM_STEPS, strict=True)]
        # One scale for both panels, so that their spreads can be compared.
        for axis in "xy":
            limits = [getattr(axes, f"get_{axis}lim")() for axes in spread_axes]
            for axes in spread_axes:
                axes.set(**{f"{axis}lim": (np.min(limits), np.max(limits))})
    keys = [
        Line2D([], [], ls="", marker="o", color=colour, label=f"step {step}")
        for step, colour in enumerate(_STEP_COLOURS)
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=STEPS, handletextpad=0.1)
    save_figure(figure, out, "figure2", _CAPTION, pd.concat(panels))
