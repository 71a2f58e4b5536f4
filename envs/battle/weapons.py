"""An attack, from facing the target to the hit or the launch."""

import math

from .beams import start_sweep
from .chance import uniform
from .damage import hit, hit_later
from .geometry import TINY, direction, squared_distance, turn_towards, within
from .records import Battle, Unit, inlined, kernel

MIN_RANDOM_DELAY, MAX_RANDOM_DELAY = -1.0, 2.0


@inlined
def cool_down(unit: Unit) -> None:
    unit.cooldown = unit.cooldown - 1 if unit.cooldown > 0 or unit.windup_left else 0.0
    unit.backswing_left = max(unit.backswing_left - 1, 0)


@kernel
def _fire(battle: Battle, shooter: int) -> None:
    unit = battle.units[shooter]
    target = unit.last_target
    other = battle.units[target]
    unit.cooldown += unit.period + MIN_RANDOM_DELAY + (MAX_RANDOM_DELAY - MIN_RANDOM_DELAY) * uniform(battle)
    unit.backswing_left = unit.backswing
    unit.second_hit_left = unit.second_hit_delay
    unit.shot_at = target
    if unit.beams:
        start_sweep(unit, other)
    elif unit.projectile_speed:
        flight = (math.sqrt(squared_distance(unit, other)) - other.radius) / unit.projectile_speed
        hit_later(battle, shooter, target, max(math.ceil(flight), 1), 0)
    else:
        hit(battle, shooter, target)


@inlined
def continue_attack(battle: Battle, shooter: int) -> bool:
    """Go on with a windup or a second blow. False if there is none, or the target has died or escaped."""
    unit = battle.units[shooter]
    if not (unit.windup_left or unit.second_hit_left):
        return False
    other = battle.units[unit.last_target]
    if other.hp <= 0 or not within(unit, other, unit.range + unit.range_slop):
        unit.windup_left = unit.second_hit_left = 0
        return False
    if unit.windup_left:
        unit.windup_left -= 1
        if not unit.windup_left:
            _fire(battle, shooter)
    else:
        unit.second_hit_left -= 1
        if not unit.second_hit_left:
            hit(battle, shooter, unit.last_target)
    return True


@inlined
def engage(battle: Battle, shooter: int, target: int) -> None:
    """Face a target that is in range, and begin an attack once the weapon is ready."""
    unit, other = battle.units[shooter], battle.units[target]
    if unit.windup_left:
        return
    dx, dy = other.x - unit.x, other.y - unit.y
    facing = abs(unit.facing_x * dy - unit.facing_y * dx) < TINY < unit.facing_x * dx + unit.facing_y * dy
    if not facing:
        dx, dy = direction(dx, dy)
        facing = turn_towards(unit, dx, dy) >= unit.arc_cos
    if facing and unit.cooldown <= 0:
        unit.last_target = target
        unit.windup_left = unit.damage_point
        if not unit.damage_point:
            _fire(battle, shooter)
