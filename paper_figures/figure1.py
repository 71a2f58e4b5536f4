"""Figure 1: the agent network, and how AERIAL mixes the agents' utilities."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path as Polyline

from .style import INK, MUTED, PAGE_WIDTH, new_figure, save_figure

_AGENT, _ATTENTION, _MIXER = "#D3E7F5", "#FBE9C4", "#CFEBE0"
_WIDTH, _HEIGHT = 135, 62
_CAPTION = (
    "The AERIAL setup. (a) The recurrent network that all agents share turns agent i's observation z, "
    "previous action a and identity into its memory h and its utilities Q. (b) The mixer is conditioned on "
    "an embedding of all agents' memories instead of the true state. The memories are detached (dashed), so "
    "no gradient reaches the agents through that path. Without attention, the mixer takes the joined "
    "memories directly."
)

type Point = tuple[float, float]


@dataclass(frozen=True)
class _Box:
    x: float
    y: float
    width: float
    height: float = 6

    def side(self, right: float, up: float) -> Point:
        """A point of the box, from -1 to 1 along each axis."""
        return self.x + right * self.width / 2, self.y + up * self.height / 2


def _label(axes: Axes, x: float, y: float, text: str, **style: Any) -> None:
    axes.annotate(text, (x, y), **{"ha": "center", "va": "center", **style})


def _draw_box(axes: Axes, box: _Box, text: str, fill: str) -> _Box:
    shape = "round,pad=0,rounding_size=1"
    axes.add_patch(FancyBboxPatch(box.side(-1, -1), box.width, box.height, shape, fc=fill, ec=MUTED, lw=0.6))
    _label(axes, box.x, box.y, text)
    return box


def _arrow(axes: Axes, *points: Point, detached: bool = False) -> None:
    colour = MUTED if detached else INK
    line_style = "--" if detached else "-"
    axes.plot(*zip(*points, strict=True), color=colour, lw=0.8, ls=line_style, solid_capstyle="butt")
    head = Polyline(points[-2:])
    axes.add_patch(FancyArrowPatch(path=head, arrowstyle="-|>", mutation_scale=8, color=colour, lw=0))


def _draw_stack(axes: Axes, boxes: dict[str, _Box], fill: str) -> list[_Box]:
    """Boxes from bottom to top, each feeding the next."""
    drawn = [_draw_box(axes, box, text, fill) for text, box in boxes.items()]
    for lower, upper in itertools.pairwise(drawn):
        _arrow(axes, lower.side(0, 1), upper.side(0, -1))
    return drawn


def _draw_agent(axes: Axes) -> None:
    x = 22
    _label(axes, x, 60, "(a) Agent network", size=8.5)
    layers = {"Linear, ReLU": _Box(x, 15, 20), "GRU": _Box(x, 28, 20), "Linear": _Box(x, 41, 20)}
    first, gru, last = _draw_stack(axes, layers, _AGENT)
    _label(axes, x, 3, r"$z_{t,i},\ a_{t-1,i},\ i$")
    _arrow(axes, (x, 5.5), first.side(0, -1))
    _label(axes, 3.3, gru.y, r"$h_{t-1,i}$")
    _arrow(axes, (7.3, gru.y), gru.side(-1, 0))
    _arrow(axes, gru.side(1, 0), (37, gru.y))
    _label(axes, 39.5, gru.y, r"$h_{t,i}$")
    _arrow(axes, last.side(0, 1), (x, 50.5))
    _label(axes, x, 53, r"$Q_i(\tau_{t,i}, \cdot)$")


def _draw_mixing(axes: Axes) -> None:
    _label(axes, 93, 60, "(b) Value factorisation", size=8.5)
    mixer = _draw_box(axes, _Box(73, 41, 40, 7), "Mixer Ψ (QMIX or QPLEX)", _MIXER)
    _arrow(axes, mixer.side(0, 1), (mixer.x, 50.5))
    _label(axes, mixer.x, 53, r"$Q_{tot}(\tau_t, \mathbf{a}_t)$")
    layers = {
        "LayerNorm": _Box(120, 19, 28),
        "Multi-head attention": _Box(120, 30, 28),
        "MLP, mean over\nagents, MLP": _Box(120, 41, 28, 7),
    }
    norm, _, embedding = _draw_stack(axes, layers, _ATTENTION)
    _arrow(axes, embedding.side(-1, 0), mixer.side(1, 0))
    _label(axes, 99.7, 43.5, r"$rec_t$")
    _label(axes, mixer.x, 19, "· · ·")
    for x, index, lane, entry in ((60, "1", 8.5, 0.3), (86, "N", 12, -0.3)):
        agent = _draw_box(axes, _Box(x, 19, 16), f"Agent ${index}$", _AGENT)
        _label(axes, x - 3, 3, rf"$\tau_{{t,{index}}}$")
        _arrow(axes, (x - 3, 5.5), (x - 3, agent.side(0, -1)[1]))
        _arrow(axes, agent.side(0, 1), (x, mixer.side(0, -1)[1]))
        _label(axes, x + 1, 30, rf"$Q_{index}(\tau_{{t,{index}}}, a_{{t,{index}}})$", ha="left")
        start, end = agent.side(0.5, -1), norm.side(entry, -1)
        _arrow(axes, start, (start[0], lane), (end[0], lane), end, detached=True)
        _label(axes, 103, lane + (2 if index == "N" else -2.2), rf"$h_{{t,{index}}}$", color=MUTED)
    _label(axes, 116, 6.3, "detached", color=MUTED, size=7)


def write(out: Path) -> None:
    figure = new_figure(PAGE_WIDTH, PAGE_WIDTH * _HEIGHT / _WIDTH)
    figure.set_layout_engine(None)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, _WIDTH), ylim=(0, _HEIGHT), aspect="equal")
    axes.set_axis_off()
    _draw_agent(axes)
    _draw_mixing(axes)
    save_figure(figure, out, "figure1", _CAPTION)
