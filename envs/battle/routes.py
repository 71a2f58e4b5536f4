"""Shortest routes round walls, worked out once for every pair of cells."""

import numpy as np
from numpy.typing import NDArray

from ..maps import MAP_SIZE
from .records import GROUND, N_CELLS, Arena, Unit, inlined
from .walls import CORNERS, Ground, cell_at, is_open, whole_cells

PIXELS_PER_CELL = 8
CLEARANCE_PIXELS = 2
SIGHT_LINE_SAMPLES = 64
NEARER_BEND_FIRST = 1 + 1e-6  # decides between routes of one length, so that neither side is favoured


def bend_cells(triangles: Ground) -> NDArray[np.bool_]:
    """The whole cells that touch a jutting corner. Shortest routes bend only there."""
    eighths = np.zeros((MAP_SIZE, MAP_SIZE), np.int8)  # of the turn round each cell's south-west corner
    for corner, (right, up) in enumerate(CORNERS):
        eighths += np.roll(triangles[..., [corner - 1, corner]].sum(axis=2), (up, right), axis=(0, 1))
    jutting = (eighths > 4) & (eighths < 8)
    touching = [np.roll(jutting, (-up, -right), axis=(0, 1)) for right, up in CORNERS]
    return (np.any(touching, axis=0) & whole_cells(triangles)).ravel()


def _straight_walks(triangles: Ground, cells: NDArray[np.intp]) -> NDArray[np.float64]:
    """[cell, cell]: the distance between the centres, infinite where a wall is in the way."""
    pixels = (np.arange(MAP_SIZE * PIXELS_PER_CELL) + 0.5) / PIXELS_PER_CELL
    open_pixels = is_open(triangles, *np.meshgrid(pixels, pixels))
    margins = [np.roll(open_pixels, sign * CLEARANCE_PIXELS, axis) for sign in (-1, 1) for axis in (0, 1)]
    clear = np.all(margins, axis=0).ravel()
    y, x = (PIXELS_PER_CELL * at + PIXELS_PER_CELL // 2 for at in np.divmod(cells.astype(np.int32), MAP_SIZE))
    dy, dx = y - y[:, None], x - x[:, None]
    visible = np.ones(dx.shape, np.bool_)
    for sample in range(SIGHT_LINE_SAMPLES // 2 + 1):  # the other half is the transpose
        row, column = (at[:, None] + gap * sample // SIGHT_LINE_SAMPLES for at, gap in ((y, dy), (x, dx)))
        visible &= clear[row * len(pixels) + column]
    return np.where(visible & visible.T, np.sqrt(dx * dx + dy * dy) / PIXELS_PER_CELL, np.inf)


def route_table(triangles: Ground) -> NDArray[np.int16]:
    """[to, from]: the first bend of the shortest route, or `to` itself where the way is straight."""
    cells = np.flatnonzero(whole_cells(triangles))
    bends = np.flatnonzero(bend_cells(triangles)[cells])
    straight = _straight_walks(triangles, cells)
    onward = straight[bends]
    for row, bend in enumerate(bends):  # Floyd-Warshall
        onward = np.minimum(onward, onward[:, bend, None] + onward[row])
    best, hidden = straight.copy(), np.isinf(straight)
    np.fill_diagonal(straight, np.inf)  # a unit at a bend heads for the next one
    first = np.full(straight.shape, -1)
    for row, bend in enumerate(bends):
        through = onward[row, :, None] + straight[bend] * NEARER_BEND_FIRST
        shorter = hidden & (through < best)
        first[shorter], best[shorter] = cells[bend], through[shorter]

    # Any other cell counts as the nearest whole one.
    every = np.arange(N_CELLS)[:, None]
    gaps = (cells % MAP_SIZE - every % MAP_SIZE) ** 2 + (cells // MAP_SIZE - every // MAP_SIZE) ** 2
    nearest = gaps.argmin(axis=1)
    table = first[np.ix_(nearest, nearest)]
    return np.where(table < 0, every, table).astype(np.int16)


@inlined
def _goal_cell(arena: Arena, x: float, y: float) -> int:
    """A colossus that stands on a cliff is approached from the side to which it is nearer."""
    cell = cell_at(x, y)
    if not arena.walkable[cell]:
        for reach in (0.5, -0.5):
            for beside in (cell_at(x, y + reach), cell_at(x + reach, y)):
                if arena.walkable[beside]:
                    return beside
    return cell


@inlined
def waypoint(arena: Arena, unit: Unit, x: float, y: float) -> tuple[float, float]:
    """Where the unit heads next on its way to (x, y)."""
    if arena.has_bends and unit.layer == GROUND:
        goal = _goal_cell(arena, x, y)
        cell = arena.next_cell[goal, cell_at(unit.x, unit.y)]
        if cell != goal:
            return cell % MAP_SIZE + 0.5, cell // MAP_SIZE + 0.5
    return x, y
