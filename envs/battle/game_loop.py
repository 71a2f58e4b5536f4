"""One sixteenth of a game second: every unit acts, then all move."""

from typing import SupportsIndex

from .beams import sweep
from .chance import uniform
from .collisions import move_units
from .damage import land_pending_hits, regenerate
from .geometry import within
from .neighbours import pack_positions
from .records import NOBODY, Arena, Battle, inlined, kernel
from .steering import walk
from .targeting import SCAN_PERIOD, best_target, pick_quarry, scan
from .weapons import continue_attack, cool_down, engage

ARRIVAL_DISTANCE = 0.05


@inlined
def _update_target(battle: Battle, index: int) -> bool:
    """Returns whether the unit has only just picked its target, and so cannot yet attack."""
    unit = battle.units[index]
    held = unit.target
    lost = unit.target != NOBODY and battle.units[unit.target].hp <= 0
    if lost:
        unit.target = NOBODY
    if unit.hunts:
        if unit.target == NOBODY:
            pick_quarry(battle, unit)
    elif not unit.is_ally and (lost or (battle.loop + unit.scan_phase) % SCAN_PERIOD == 0):
        scan(battle, index)
    return unit.target != held and unit.target != NOBODY


@inlined
def _act(battle: Battle, arena: Arena, index: int) -> None:
    unit = battle.units[index]
    regenerate(battle, unit)
    cool_down(unit)
    reacting = _update_target(battle, index)
    if continue_attack(battle, index) and not unit.turret:
        return

    target = unit.target
    if target != NOBODY:
        x, y = battle.units[target].x, battle.units[target].y
        in_range = within(unit, battle.units[target], unit.range)
        on_its_way = True
    else:
        x, y = unit.goal_x, unit.goal_y
        on_its_way = unit.has_goal and (x - unit.x) ** 2 + (y - unit.y) ** 2 > ARRIVAL_DISTANCE**2
        if unit.turret and unit.stalled and unit.cooldown <= 0 and not unit.windup_left:
            target = best_target(battle, index, unit.range)
        in_range = target != NOBODY

    unit.planted = in_range or unit.backswing_left > 0
    if in_range:
        if not reacting:
            engage(battle, index, target)
    elif on_its_way and not unit.backswing_left:
        walk(battle, arena, index, x, y)


@kernel
def run_loops(battle: Battle, arena: Arena, loops: SupportsIndex) -> None:
    for _ in range(loops):
        battle.loop += 1
        land_pending_hits(battle)
        pack_positions(battle)
        # Of any two units, either is as likely to act first.
        backwards = uniform(battle) < 0.5
        for turn in range(battle.n_units):
            index = battle.n_units - 1 - turn if backwards else turn
            if battle.units[index].hp > 0:
                _act(battle, arena, index)
                if battle.units[index].sweep_age:
                    sweep(battle, index)
        move_units(battle, arena)
