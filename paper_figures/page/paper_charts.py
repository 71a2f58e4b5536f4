"""Figures 3 to 6 for the page: each of our panels, then the paper's on the same axes."""

import numpy as np
import pandas as pd

from ...analysis import paper
from ...analysis.experiments import MESSY_SMAC
from ...analysis.robustness import GROUP
from ...analysis.scores import Scores
from ...envs.catalogue import BACKEND_LABELS
from ...envs.dec_tiger_solver import solve
from ...experiment.settings import DEC_TIGER, paper_defaults
from .. import captions, figure3, figure4, sweep_figure
from ..curve_data import curves_of
from .chart import Axis, Chart, Key, Panels, axis, legend

THE_PAPER = "the paper"
_DOTS_PER_CURVE = 5
type Results = tuple[Panels, Panels]
"""Our panels, each with the paper's; and the paper's panels that we have nothing beside."""


def _papers_curves(name: str) -> pd.DataFrame:
    names = dict(zip(paper.COLUMNS, ["mean", "band_low", "band_high"], strict=True))
    return captions.labelled(paper.curves(name).rename(columns=names).assign(variant=""))


def _curve_chart(title: str, curves: pd.DataFrame, keys: list[Key], x: Axis, y: Axis) -> Chart:
    """Dots are staggered, so that curves that coincide all show."""
    chart, by_label = Chart(title, x, y, height=520), dict(list(curves.groupby("label")))
    shown = [(place, key, by_label[key.label]) for place, key in enumerate(keys) if key.label in by_label][
        ::-1
    ]
    for _, key, rows in shown:
        chart.band(rows["step"], rows["band_low"], rows["band_high"], key.colour)
    for place, key, rows in shown:
        steps, means = rows["step"].to_numpy(), rows["mean"].to_numpy()
        chart.line(steps, means, key.colour, key.dashes)
        marked = (
            steps[0]
            + np.ptp(steps) * (np.arange(_DOTS_PER_CURVE) + (place + 0.5) / len(keys)) / _DOTS_PER_CURVE
        )
        chart.dots(marked, np.interp(marked, steps, means), key.colour)
    return chart


def _steps(*curves: pd.DataFrame) -> Axis:
    return axis("Training steps", 0, max(rows["step"].max() for rows in curves), whole=True)


def _papers_steps(env: str) -> Axis:
    """To the end of the budget, as ours: the paper's last point is drawn a little before it."""
    return axis("Training steps", 0, paper_defaults(env)["steps"], whole=True)


def _split(keys: list[Key], ours: list[Chart], others: list[Chart]) -> Results:
    return Panels(keys, ours), Panels(keys, others)


def dec_tiger(scores: Scores) -> Results:
    ours, theirs = curves_of(scores, DEC_TIGER), _papers_curves("figure3")
    both = [theirs, ours] if len(ours) else [theirs]
    keys, limits = legend(pd.concat(both)), np.array([figure3.return_limits(rows) for rows in both])
    x, y = _steps(*both), axis("Return", limits.min(), limits.max() + 1)
    drawn = _curve_chart("The paper", theirs, keys, x, y)
    drawn.rule(paper.DEC_TIGER_OPTIMUM, f"the paper's optimum, {paper.DEC_TIGER_OPTIMUM}")
    if ours.empty:
        return _split(keys, [], [drawn])
    # A much shorter run would be a sliver on the paper's axis.
    own = _curve_chart("These runs", ours, keys, _steps(ours), y)
    own.rule(solve().value, f"optimum, {solve().value:.2f}")
    own.rule(solve(classic=True).value, f"classic variant's, {solve(classic=True).value:.2f}", below=True)
    return _split(keys, [own, drawn], [])


def messy_smac(scores: Scores) -> Results:
    ours, theirs = curves_of(scores, MESSY_SMAC), _papers_curves("figure4")
    keys, y = legend(pd.concat([theirs, ours])), axis("Win rate", 0, 1)
    drawn = {
        place: _curve_chart(f"{place[0]}: {THE_PAPER}", rows, keys, _papers_steps(str(place[0])), y)
        for place, rows in theirs.groupby(["env", "phi", "k"], sort=False)
    }
    charts, beside = [], set()
    for (backend, env, phi, k), rows in list(ours.groupby(figure4.PANEL, sort=False))[: figure4.MAX_PANELS]:
        title = f"{env}, φ = {phi:g}, K = {k}: {BACKEND_LABELS[str(backend)]}"
        charts.append(_curve_chart(title, rows, keys, _steps(rows), y))
        if (place := (env, phi, k)) in drawn:
            charts.append(drawn[place])
            beside.add(place)
    return _split(keys, charts, [chart for place, chart in drawn.items() if place not in beside])


def _sweep_charts(title: str, points: pd.DataFrame, along: str, keys: list[Key]) -> list[Chart]:
    settings, meaning = np.unique(points[along]), sweep_figure.MEANINGS[along]
    ticks = {
        place: f"{value:g}"
        for place, value in enumerate(settings)
        if place % sweep_figure.stride(settings) == 0
    }
    room = 0.06 * np.ptp(settings)
    x = Axis(
        meaning,
        settings[0] - room,
        settings[-1] + room,
        {settings[int(place)]: text for place, text in ticks.items()},
    )
    rates = Chart(f"(a) {title}", x, axis("Normalised win rate", 0, 1))
    bars = Axis(meaning, -0.5, len(settings) - 0.5, dict(ticks.items()))
    best = Chart(f"(b) {title}", bars, axis("Maps best", 0, points["maps"].max(), whole=True))
    stacked = np.zeros(len(settings))
    for place, key in enumerate(keys):
        rows = points[points["label"] == key.label].sort_values(along)
        apart = rows[along] + ((place + 0.5) / len(keys) - 0.5) * 0.5 * room
        rates.spans(apart, rows["ci_low"], rows["ci_high"], key.colour)
        rates.line(apart, rows["mean"], key.colour, key.dashes)
        rates.dots(apart, rows["mean"], key.colour)
        columns, counts = settings.searchsorted(rows[along]), rows["maps_best"].fillna(0).to_numpy()
        best.spans(columns, stacked[columns], stacked[columns] + counts, key.colour, kind="bars")
        stacked[columns] += counts
    return [rates, best]


def sweep(scores: Scores, along: str) -> Results:
    ours = captions.labelled(sweep_figure.points_along(scores, along))
    theirs = paper.sweep(along).rename(columns=lambda name: name.removeprefix("paper_"))
    theirs = captions.labelled(theirs.assign(variant="", maps=len(paper.MAPS), ci_low=np.nan, ci_high=np.nan))
    keys = legend(pd.concat([theirs, ours]))
    drawn = _sweep_charts("The paper", theirs, along, keys)
    own = [
        _sweep_charts(sweep_figure.group_title(rows), rows, along, keys) for _, rows in ours.groupby(GROUP)
    ]
    if not own:
        return _split(keys, [], drawn)
    paired = [chart for pair in zip(own[0], drawn, strict=True) for chart in pair]
    return _split(keys, paired + [chart for pair in own[1:] for chart in pair], [])
