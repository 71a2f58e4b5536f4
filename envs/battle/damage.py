"""Hits, delayed hits and regeneration."""

from .records import DEAD, LOOPS_PER_SECOND, MAX_PENDING_HITS, Battle, Unit, inlined, kernel
from .targeting import call_for_help

MINIMUM_DAMAGE = 0.5
SHIELD_REGEN_DELAY = 10 * LOOPS_PER_SECOND
SHIELD_REGEN = 2 / LOOPS_PER_SECOND


@kernel
def hit(battle: Battle, shooter: int, target: int) -> None:
    attacker, victim = battle.units[shooter], battle.units[target]
    if victim.hp <= 0:
        return
    damage = attacker.damage + (attacker.bonus if attacker.bonus_against == victim.attribute else 0.0)
    absorbed = min(damage, victim.shield)
    victim.shield -= absorbed
    if damage > absorbed:
        victim.hp = max(victim.hp - max(damage - absorbed - victim.armor, MINIMUM_DAMAGE), 0.0)
    if victim.hp <= 0:
        victim.layer = DEAD
    victim.hurt_at = battle.loop
    call_for_help(battle, target, shooter)


@inlined
def hit_later(battle: Battle, shooter: int, target: int, delay: int, beam: int) -> None:
    if battle.n_pending < MAX_PENDING_HITS:
        pending = battle.pending[battle.n_pending]
        pending.due, pending.shooter, pending.target, pending.beam = (
            battle.loop + delay,
            shooter,
            target,
            beam,
        )
        battle.n_pending += 1


@inlined
def land_pending_hits(battle: Battle) -> None:
    kept = 0
    for index in range(battle.n_pending):
        pending = battle.pending[index]
        if pending.due <= battle.loop:
            hit(battle, pending.shooter, pending.target)
        else:
            battle.pending[kept] = pending
            kept += 1
    battle.n_pending = kept


@inlined
def regenerate(battle: Battle, unit: Unit) -> None:
    unit.hp = min(unit.hp + unit.hp_regen, unit.max_hp)
    if battle.loop - unit.hurt_at > SHIELD_REGEN_DELAY:
        unit.shield = min(unit.shield + SHIELD_REGEN, unit.max_shield)
