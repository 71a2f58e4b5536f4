"""Distances and turns. There is no trigonometry, whose last bit differs between machines."""

import math

from .records import NOBODY, OVERLAP, Unit, inlined

TINY = 1e-9


@inlined
def length(dx: float, dy: float) -> float:
    return math.sqrt(dx * dx + dy * dy)


@inlined
def direction(dx: float, dy: float) -> tuple[float, float]:
    """The unit vector along (dx, dy); east for a zero vector."""
    size = length(dx, dy)
    if size < TINY:
        return 1.0, 0.0
    scale = 1 / size
    return dx * scale, dy * scale


@inlined
def squared_distance(unit: Unit, other: Unit) -> float:
    dx, dy = other.x - unit.x, other.y - unit.y
    return dx * dx + dy * dy


@inlined
def within(unit: Unit, other: Unit, gap: float) -> bool:
    """Whether the two units' edges are at most `gap` apart."""
    reach = gap + unit.radius + other.radius
    return squared_distance(unit, other) <= reach * reach


@inlined
def takes_up_goal(unit: Unit, other: Unit) -> bool:
    """Whether the other's body is in the place to which the unit is walking."""
    dx, dy, contact = other.x - unit.goal_x, other.y - unit.goal_y, unit.radius + other.radius - OVERLAP
    return (unit.target == NOBODY) & (dx * dx + dy * dy < contact * contact)


@inlined
def turn_towards(unit: Unit, dx: float, dy: float) -> float:
    """Turn for one loop towards the unit vector (dx, dy). Returns the cosine of the angle that remains."""
    x, y = unit.facing_x, unit.facing_y
    if x * dx + y * dy >= unit.turn_cos:
        unit.facing_x, unit.facing_y = dx, dy
        return 1.0
    sin = unit.turn_sin if x * dy >= y * dx else -unit.turn_sin
    unit.facing_x, unit.facing_y = x * unit.turn_cos - y * sin, x * sin + y * unit.turn_cos
    return unit.facing_x * dx + unit.facing_y * dy
