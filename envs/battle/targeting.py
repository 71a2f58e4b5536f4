"""Whom a unit attacks when nobody tells it."""

import numpy as np

from .chance import uniform
from .geometry import length, squared_distance, within
from .records import LOOPS_PER_SECOND, NOBODY, Battle, Unit, inlined

SCAN_PERIOD = 8
CALL_FOR_HELP_RADIUS = 4.0
CALL_FOR_HELP_PERIOD = 2 * LOOPS_PER_SECOND
THREAT_FIRST = 1000.0  # more than any distance


@inlined
def opponents(battle: Battle, unit: Unit) -> tuple[int, int]:
    """The range of their indices."""
    return (battle.n_allies, battle.n_units) if unit.is_ally else (0, battle.n_allies)


@inlined
def _engaged(battle: Battle, unit: Unit) -> bool:
    return unit.target != NOBODY and within(unit, battle.units[unit.target], unit.range)


@inlined
def _threatens(battle: Battle, ally: Unit, enemy: int) -> bool:
    """A turret needs no order to fire. Others do, and must be in range to distract an enemy that fights."""
    unit = battle.units[enemy]
    ordered = ally.target == enemy and (within(ally, unit, ally.range) or not _engaged(battle, unit))
    return ordered or ally.turret


@inlined
def best_target(battle: Battle, index: int, max_gap: float) -> int:
    """The nearest opponent within `max_gap`, or a turret's nearest to its last target. Threats come first."""
    unit = battle.units[index]
    centre = battle.units[unit.last_target] if unit.turret and unit.last_target != NOBODY else unit
    best, least = NOBODY, np.inf
    first, end = opponents(battle, unit)
    for candidate in range(first, end):
        other = battle.units[candidate]
        if (other.hp > 0) & within(unit, other, max_gap):
            rank = length(other.x - centre.x, other.y - centre.y) - other.radius
            rank -= THREAT_FIRST * (other.is_ally and _threatens(battle, other, index))
            if rank < least:
                best, least = candidate, rank
    return best


@inlined
def _consider(battle: Battle, index: int, candidate: int) -> None:
    """An enemy prefers a threat. Among equals it keeps a target that is in range, or else the nearer."""
    unit = battle.units[index]
    if unit.target != NOBODY:
        held, other = battle.units[unit.target], battle.units[candidate]
        gain = int(_threatens(battle, other, index)) - int(_threatens(battle, held, index))
        farther = squared_distance(unit, other) > squared_distance(unit, held)
        if gain < 0 or (gain == 0 and (farther or _engaged(battle, unit))):
            return
    unit.target = candidate


@inlined
def scan(battle: Battle, index: int) -> None:
    """An enemy looks about for a better target."""
    unit = battle.units[index]
    if _engaged(battle, unit) and _threatens(battle, battle.units[unit.target], index):
        return  # none is better
    found = best_target(battle, index, unit.scan_range)
    if found != NOBODY:
        _consider(battle, index, found)


@inlined
def pick_quarry(battle: Battle, unit: Unit) -> None:
    """A hunter draws one of the living allies, each as likely as another."""
    least = np.inf
    for index in range(battle.n_allies):
        draw = uniform(battle)
        if battle.units[index].hp > 0 and draw < least:
            unit.target, least = index, draw


@inlined
def call_for_help(battle: Battle, hurt: int, attacker: int) -> None:
    """An enemy that is hit sees its attacker, however far away, and points it out to those near it."""
    victim = battle.units[hurt]
    if victim.is_ally or victim.hunts or battle.units[attacker].hp <= 0:
        return
    _consider(battle, hurt, attacker)
    if battle.loop - victim.called_at >= CALL_FOR_HELP_PERIOD:
        victim.called_at = battle.loop
        for index in range(battle.n_allies, battle.n_units):
            if within(victim, battle.units[index], CALL_FOR_HELP_RADIUS):
                _consider(battle, index, attacker)
