"""Where the game puts units that are created at one point."""

import functools
import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..maps import MAP_SIZE, BattleMap, Point, Spawn
from .records import MAX_LAYOUTS, OVERLAP
from .walls import ground, whole_cells

GRID = 4096  # the game's coordinates are multiples of 1 / GRID
CONTACT_MARGIN = 4 / GRID

type Placed = tuple[Spawn, Point]
type Layout = tuple[Placed, ...]


@functools.cache
def _lattice() -> list[tuple[int, int]]:
    """Lattice points by distance from the origin, each with its quarter turns: south, east, north, west."""
    quarter = [(x, y) for y in range(-1, -2 * MAP_SIZE, -1) for x in range(2 * MAP_SIZE)]
    quarter.sort(key=lambda point: (point[0] ** 2 + point[1] ** 2, point[0]))
    return [(0, 0)] + [turn for x, y in quarter for turn in ((x, y), (-y, x), (-x, -y), (y, -x))]


def _contact(spawn: Spawn, other: Spawn) -> float:
    return spawn.kind.radius + other.kind.radius - OVERLAP


def _overlapped(spawn: Spawn, point: Point, others: Sequence[Placed]) -> Iterator[Placed]:
    return ((other, at) for other, at in others if math.dist(point, at) < _contact(spawn, other))


def _on_ground(spawn: Spawn, point: Point, is_open: NDArray[np.bool_]) -> bool:
    radius = spawn.kind.inner_radius - OVERLAP
    corners = [(point[0] + dx, point[1] + dy) for dx in (-radius, radius) for dy in (-radius, radius)]
    return all(0 <= x < MAP_SIZE and 0 <= y < MAP_SIZE and is_open[int(y), int(x)] for x, y in corners)


def _free_spots(spawn: Spawn, point: Point, others: Sequence[Placed], nudges: int) -> Iterator[Point]:
    """Where a unit can end up that is nudged out of those it overlaps, one at a time and in any order."""
    if not any(_overlapped(spawn, point, others)):
        yield point
    elif nudges:
        for other, (x, y) in _overlapped(spawn, point, others):
            if distance := math.dist(point, (x, y)):
                steps = GRID * (_contact(spawn, other) + CONTACT_MARGIN) / distance
                nudged = (x + round((point[0] - x) * steps) / GRID, y + round((point[1] - y) * steps) / GRID)
                yield from _free_spots(spawn, nudged, others, nudges - 1)


def _leeway(column: int, row: int) -> tuple[int, float]:
    """How often a unit may be nudged off a lattice point, and by how many radii. Fitted to recordings."""
    if max(abs(column), abs(row)) == 1:
        return 2, 1.0
    return (0, 0.0) if column and row else (1, 0.5)


def _places(spawn: Spawn, layout: Layout, is_open: NDArray[np.bool_]) -> list[Point]:
    """The first point with room, of a lattice of the unit's radius."""
    radius = spawn.kind.radius
    others = [placed for placed in layout if placed[0].kind.strides == spawn.kind.strides]
    for column, row in _lattice():
        point = (spawn.point[0] + column * radius, spawn.point[1] + row * radius)
        nudges, radii = _leeway(column, row)
        spots = (at for at in _free_spots(spawn, point, others, nudges) if _on_ground(spawn, at, is_open))
        if near := {at for at in spots if math.dist(at, point) <= radii * radius}:
            return sorted(near)
    raise UserError(f"no room for a {spawn.kind.name} near {spawn.point}")


def start_layouts(battle_map: BattleMap) -> list[Layout]:
    """The ways in which a battle can start. Each has the allies, then the enemies, in order of creation."""
    is_open = whole_cells(ground(battle_map.terrain, strides=False))
    layouts: list[Layout] = [()]
    for spawn in battle_map.allies + battle_map.enemies:
        layouts = [(*layout, (spawn, at)) for layout in layouts for at in _places(spawn, layout, is_open)]
        del layouts[MAX_LAYOUTS:]
    return layouts
