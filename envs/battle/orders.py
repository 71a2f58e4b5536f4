"""The orders that a player gives. Each replaces the last; repeating an attack order changes nothing."""

from .records import NOBODY, Unit, kernel


@kernel
def stop(unit: Unit) -> None:
    unit.target = NOBODY
    unit.has_goal = False
    unit.backswing_left = unit.second_hit_left = unit.detour = 0
    if not unit.turret:
        unit.windup_left = 0


@kernel
def move(unit: Unit, x: float, y: float) -> None:
    stop(unit)
    unit.goal_x, unit.goal_y, unit.has_goal = x, y, True
    unit.stalled = False  # so that a turret sets off before it thinks of firing


@kernel
def attack(unit: Unit, target: int) -> None:
    if target != unit.target:
        stop(unit)
        unit.target = target
        if target != unit.last_target:  # even a turret lets go of its shot
            unit.windup_left = 0
