"""The outline of the ground, and how it stops a unit. Cell (x, y) has the number 32 y + x."""

import numpy as np
from numpy.typing import NDArray

from ..maps import CLIFF_CELL, MAP_SIZE, WALKABLE_CELLS
from .geometry import TINY, length
from .records import MAX_WALLS_NEAR_CELL, N_CELLS, Arena, Unit, inlined

# A cell's diagonals cut it into four triangles. Triangle k lies on the side from corner k to corner k + 1.
SOUTH, EAST, NORTH, WEST = range(4)
CORNERS = ((0, 0), (1, 0), (1, 1), (0, 1))
ACROSS = ((0, -1), (1, 0), (0, 1), (-1, 0))
HALVES = {"/": ([NORTH, WEST], [SOUTH, EAST]), "\\": ([SOUTH, WEST], [NORTH, EAST])}

type Ground = NDArray[np.bool_]  # [y, x, triangle]: where a unit may be


def ground(rows: tuple[str, ...], strides: bool) -> Ground:
    cells = np.array([list(row) for row in reversed(rows)])
    whole = np.isin(cells, list(WALKABLE_CELLS + CLIFF_CELL * strides))
    triangles = whole[..., None].repeat(4, axis=2)
    for y, x in np.argwhere(np.isin(cells, list(HALVES))):
        beside = np.array([whole[y + dy, x + dx] for dx, dy in ACROSS])
        triangles[y, x, max(HALVES[cells[y, x]], key=lambda half: beside[half].sum())] = True
    return triangles


def whole_cells(triangles: Ground) -> NDArray[np.bool_]:
    """[y, x]: the cells that are open all over."""
    return np.logical_and.reduce(triangles, axis=2)


def is_open(triangles: Ground, x: NDArray[np.float64], y: NDArray[np.float64]) -> NDArray[np.bool_]:
    x, y = np.clip(x, 0, MAP_SIZE - 0.5), np.clip(y, 0, MAP_SIZE - 0.5)
    below, left = y % 1 < x % 1, y % 1 + x % 1 < 1
    triangle = np.where(below, np.where(left, SOUTH, EAST), np.where(left, WEST, NORTH))
    return triangles[y.astype(int), x.astype(int), triangle]


def outline(triangles: Ground) -> NDArray[np.float64]:
    """[wall, 4]: x, y, dx, dy of each piece of wall."""
    pieces = []
    for side, (dx, dy) in enumerate(ACROSS):
        here = triangles[..., side]
        start, end, opposite = (np.array(CORNERS[(side + turns) % 4]) for turns in range(3))
        across = np.roll(triangles[..., (side + 2) % 4], (-dy, -dx), axis=(0, 1))
        pieces += [(*(cell[::-1] + start), *(end - start)) for cell in np.argwhere(here & ~across)]
        diagonal = np.argwhere(here & ~triangles[..., side - 1])
        pieces += [(*(cell[::-1] + start), *(opposite - start)) for cell in diagonal]
    return np.array(pieces, np.float64)


def walls_by_cell(triangles: Ground) -> tuple[NDArray[np.uint8], NDArray[np.int8]]:
    """For each cell, the number of pieces of wall that touch it, and those pieces."""
    counts, walls = np.zeros(N_CELLS, np.uint8), np.zeros((N_CELLS, MAX_WALLS_NEAR_CELL, 4), np.int8)
    for x, y, dx, dy in outline(triangles).astype(int).tolist():
        ends = ((x, y), (x + dx, y + dy))
        for cell in {(y - up) * MAP_SIZE + x - right for x, y in ends for right, up in CORNERS}:
            walls[cell, counts[cell]] = x, y, dx, dy
            counts[cell] += 1
    return counts, walls


@inlined
def cell_at(x: float, y: float) -> int:
    return min(max(int(y), 0), MAP_SIZE - 1) * MAP_SIZE + min(max(int(x), 0), MAP_SIZE - 1)


@inlined
def keep_off_walls(arena: Arena, unit: Unit) -> None:
    """Push a unit that has sunk into a wall straight out of it, so that it slides along."""
    x, y = unit.x, unit.y
    layer, cell = unit.layer, int(y) * MAP_SIZE + int(x)
    for index in range(arena.n_walls[layer, cell]):
        wall = arena.walls[layer, cell, index]
        x0, y0, run, rise = float(wall[0]), float(wall[1]), float(wall[2]), float(wall[3])
        along = min(max(((x - x0) * run + (y - y0) * rise) * (0.5 if run and rise else 1.0), 0.0), 1.0)
        away_x, away_y = x - x0 - along * run, y - y0 - along * rise
        if away_x * away_x + away_y * away_y < unit.wall_radius * unit.wall_radius:
            scale = unit.wall_radius / (length(away_x, away_y) + TINY) - 1
            x, y = x + away_x * scale, y + away_y * scale
    unit.x, unit.y = x, y
