"""Turns a map's data into the record that the kernels read."""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from ..maps import UNIT_KINDS, BattleMap, UnitKind
from . import routes, walls
from .placement import start_layouts
from .records import ARENA, GROUND, LOOPS_PER_SECOND, NOBODY, OVERLAP, STRIDING, Arena, Unit

MAX_RETURN = 20
ARC_SLOP_DEGREES = 11.25
MELEE_BELOW = 1.0  # weapon range
LONG_AGO = -10_000
ATTRIBUTES = ("", "light", "armored")


def _whole_loops(seconds: float) -> int:
    return math.ceil(seconds * LOOPS_PER_SECOND)


def _describe(unit: Unit, kind: UnitKind, type_bits: tuple[str, ...]) -> None:
    turn = math.radians(kind.turn_rate / LOOPS_PER_SECOND)
    same_name = (
        "hp shield armor radius damage bonus range range_slop scan_range cooldown_divisor beams turret"
    )
    fields = {name: getattr(kind, name) for name in same_name.split()} | {
        "facing_y": -1,
        "max_hp": kind.hp,
        "max_shield": kind.shield,
        "wall_radius": kind.inner_radius - OVERLAP,
        "speed": kind.speed / LOOPS_PER_SECOND,
        "melee": kind.range < MELEE_BELOW,
        "layer": STRIDING if kind.strides else GROUND,
        "turn_cos": round(math.cos(turn), 9),
        "turn_sin": round(math.sin(turn), 9),
        "arc_cos": round(math.cos(math.radians(kind.arc / 2 + ARC_SLOP_DEGREES)), 9),
        "hp_regen": kind.hp_regen_rate / LOOPS_PER_SECOND,
        "period": kind.period * LOOPS_PER_SECOND,
        "projectile_speed": kind.projectile_speed / LOOPS_PER_SECOND,
        "damage_point": _whole_loops(kind.damage_point),
        "backswing": 0 if kind.turret else _whole_loops(kind.backswing),
        "second_hit_delay": _whole_loops(kind.second_hit_delay),
        "attribute": ATTRIBUTES.index(kind.attribute),
        "bonus_against": ATTRIBUTES.index(kind.bonus_against),
        "type_bit": type_bits.index(kind.name) if type_bits else 0,
        "kind": list(UNIT_KINDS).index(kind.name),
        "hurt_at": LONG_AGO,
        "called_at": LONG_AGO,
        "target": NOBODY,
        "last_target": NOBODY,
        "shot_at": NOBODY,
        "action": NOBODY,
    }
    for name, value in fields.items():
        unit[name] = value


def _add_units(arena: Arena, battle_map: BattleMap) -> None:
    layouts = start_layouts(battle_map)
    n_allies, n_units = len(battle_map.allies), len(layouts[0])
    arena["n_allies"], arena["n_units"], arena["n_layouts"] = n_allies, n_units, len(layouts)
    for number, layout in enumerate(layouts):
        agents = sorted(layout[:n_allies], key=lambda ally: (ally[0].kind.name, ally[1]))
        enemies = [at for _, at in layout[n_allies:]]
        arena["layouts"][number, :n_units] = [at for _, at in agents] + enemies
        arena["enemy_centres"][number] = [
            math.fsum(axis) / len(enemies) for axis in zip(*enemies, strict=True)
        ]
    for unit, (ally, _) in zip(arena["units"], agents, strict=False):
        _describe(unit, ally.kind, battle_map.ally_type_bits)
        unit["is_ally"] = True
    for unit, enemy in zip(arena["units"][n_allies:], battle_map.enemies, strict=False):
        _describe(unit, enemy.kind, battle_map.enemy_type_bits)
        unit["hunts"] = battle_map.enemy_goal is None


def _add_terrain(arena: Arena, rows: tuple[str, ...]) -> None:
    ground = walls.ground(rows, strides=False)
    arena["walkable"] = walls.whole_cells(ground).ravel()
    for layer, triangles in ((GROUND, ground), (STRIDING, walls.ground(rows, strides=True))):
        arena["n_walls"][layer], arena["walls"][layer] = walls.walls_by_cell(triangles)
    arena["has_bends"] = routes.bend_cells(ground).any()
    if arena["has_bends"]:
        arena["next_cell"] = routes.route_table(ground)


@functools.cache
def build_arena(battle_map: BattleMap) -> NDArray[np.void]:
    """An array of one ARENA record."""
    arenas = np.zeros(1, ARENA)
    arena = arenas[0]
    arena["episode_limit"] = battle_map.episode_limit
    arena["reward_scale"] = MAX_RETURN / battle_map.max_reward
    arena["ally_shields"], arena["enemy_shields"] = battle_map.ally_shields, battle_map.enemy_shields
    arena["n_type_bits"] = len(battle_map.ally_type_bits)
    if battle_map.enemy_goal:
        start, end = battle_map.enemy_goal
        arena["goal_x"], arena["goal_y"] = start
        arena["goal_dx"], arena["goal_dy"] = np.subtract(end, start)
    _add_units(arena, battle_map)
    _add_terrain(arena, battle_map.terrain)
    return arenas
