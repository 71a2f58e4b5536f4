"""Everyone takes their stride at once, and then bodies that overlap are parted."""

import math

from .geometry import TINY, squared_distance, takes_up_goal
from .neighbours import find_neighbours
from .records import OVERLAP, Arena, Battle, Unit, inlined
from .steering import GRAZE
from .walls import keep_off_walls

# Fitted to recorded games.
WALKERS_SHARE = 0.3  # of an overlap with a friend that is idle, or between blows in melee
CROWD_PRESSURE = 0.3  # with which walking friends push each other, whichever way they go
HEAD_ON_COS = -0.5
STALLED_BELOW = 0.3  # of full speed


@inlined
def _between_blows(unit: Unit) -> bool:
    return unit.melee & ((unit.windup_left | unit.second_hit_left | unit.backswing_left) == 0)


@inlined
def _share(unit: Unit, other: Unit, listed_first: bool, dx: float, dy: float) -> float:
    """How much of the overlap `unit` gives up, where (dx, dy) points from it to `other`."""
    friends = unit.is_ally == other.is_ally
    if unit.planted != other.planted:
        yielded = (1 - WALKERS_SHARE) * (friends & _between_blows(unit if unit.planted else other))
        return yielded if unit.planted else 1 - yielded
    if friends and unit.walking != other.walking:
        return WALKERS_SHARE if unit.walking else 1 - WALKERS_SHARE
    if friends and unit.vx * other.vx + unit.vy * other.vy < HEAD_ON_COS * unit.speed * other.speed:
        return 1.0 if listed_first else 0.0
    # Whoever walks into the other is held back.
    pressure = CROWD_PRESSURE * friends + TINY
    push = max(unit.vx * dx + unit.vy * dy, 0.0) + pressure
    counter_push = max(-other.vx * dx - other.vy * dy, 0.0) + pressure
    return push / (push + counter_push)


@inlined
def _part(unit: Unit, other: Unit, listed_first: bool) -> None:
    contact = unit.radius + other.radius - OVERLAP
    squared = squared_distance(unit, other)
    if (squared < contact * contact - GRAZE) & (other.hp > 0):
        distance = math.sqrt(squared) + TINY
        scale = 1 / distance
        dx, dy = (other.x - unit.x + TINY) * scale, (other.y - unit.y) * scale
        share = _share(unit, other, listed_first, dx, dy)
        back, on = (contact - distance) * share, (contact - distance) * (1 - share)
        unit.x, unit.y = unit.x - dx * back, unit.y - dy * back
        other.x, other.y = other.x + dx * on, other.y + dy * on
        unit.jostled = True
        other.jostled |= share < 1
        leaving = other.vx * dx + other.vy * dy > 0
        unit.has_goal &= leaving | (unit.is_ally != other.is_ally) | (not takes_up_goal(unit, other))


@inlined
def _settle(arena: Arena, unit: Unit) -> None:
    """However it is pushed, no unit goes faster than it can walk, which is too slow to cross a wall."""
    dx, dy = unit.x - unit.last_x, unit.y - unit.last_y
    squared = dx * dx + dy * dy
    if squared > unit.speed * unit.speed + GRAZE:
        scale = unit.speed / math.sqrt(squared)
        unit.x, unit.y = unit.last_x + dx * scale, unit.last_y + dy * scale
    keep_off_walls(arena, unit)
    dx, dy = unit.x - unit.last_x, unit.y - unit.last_y
    unit.stalled = dx * dx + dy * dy <= (STALLED_BELOW * unit.speed) ** 2


@inlined
def move_units(battle: Battle, arena: Arena) -> None:
    n_moved = 0
    for index in range(battle.n_units):
        unit = battle.units[index]
        unit.vx, unit.vy, unit.planned_x, unit.planned_y = unit.planned_x, unit.planned_y, 0.0, 0.0
        unit.last_x, unit.last_y = unit.x, unit.y
        alive = unit.hp > 0
        unit.walking = ((unit.vx != 0) | (unit.vy != 0)) & alive
        unit.x, unit.y = unit.x + unit.vx * alive, unit.y + unit.vy * alive
        shoved = unit.jostled & alive & (not unit.walking)
        if shoved:
            find_neighbours(battle, index)
        battle.moved[n_moved] = index
        n_moved += unit.walking | shoved
        unit.jostled, unit.stalled = False, True
    for slot in range(n_moved):
        unit = battle.units[battle.moved[slot]]
        for place in range(unit.n_neighbours):
            neighbour = unit.neighbours[place]
            _part(unit, battle.units[neighbour], battle.moved[slot] < neighbour)
    n_moved = 0  # Listing them is faster than a branch that the processor cannot predict.
    for index in range(battle.n_units):
        battle.moved[n_moved] = index
        n_moved += battle.units[index].walking | battle.units[index].jostled
    for slot in range(n_moved):
        _settle(arena, battle.units[battle.moved[slot]])
