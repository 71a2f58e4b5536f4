"""The start of an episode."""

import numpy as np

from .chance import uniform
from .records import Arena, Battle, inlined, kernel
from .targeting import SCAN_PERIOD
from .walls import cell_at


@inlined
def _create(battle: Battle, arena: Arena, layout: int, born: int, index: int) -> None:
    battle.units[index] = arena.units[born]
    unit = battle.units[index]
    unit.x, unit.y = arena.layouts[layout, born, 0], arena.layouts[layout, born, 1]


@kernel
def spawn(battle: Battle, arena: Arena, seed: int) -> None:
    battle.random_state = np.uint64(seed)
    battle.random_state = np.uint64(uniform(battle) * 2.0**53) ^ np.uint64(seed)  # unrelated to other streams
    battle.n_allies, battle.n_units = arena.n_allies, arena.n_units
    battle.loop = battle.steps = battle.n_pending = battle.dead_allies = battle.dead_enemies = 0
    battle.enemy_health = 0.0
    layout = int(uniform(battle) * arena.n_layouts)
    for index in range(arena.n_allies):
        _create(battle, arena, layout, index, index)

    along = uniform(battle)
    goal_x, goal_y = arena.goal_x + along * arena.goal_dx, arena.goal_y + along * arena.goal_dy
    # The game lists each enemy, at random, before or after all that were created later.
    front, back = arena.n_allies, arena.n_units - 1
    for born in range(arena.n_allies, arena.n_units):
        if uniform(battle) < 0.5:
            index, front = front, front + 1
        else:
            index, back = back, back - 1
        _create(battle, arena, layout, born, index)
        unit = battle.units[index]
        battle.enemy_health += unit.hp + unit.shield
        unit.scan_phase = int(uniform(battle) * SCAN_PERIOD)
        unit.has_goal = not unit.hunts
        # A group keeps its formation.
        unit.goal_x = goal_x + unit.x - arena.enemy_centres[layout, 0]
        unit.goal_y = goal_y + unit.y - arena.enemy_centres[layout, 1]
        if not arena.walkable[cell_at(unit.goal_x, unit.goal_y)]:
            unit.goal_x, unit.goal_y = goal_x, goal_y
