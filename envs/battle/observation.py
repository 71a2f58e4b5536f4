"""SMAC's action masks, observations and global state."""

import math

import numpy as np
from numpy.typing import NDArray

from ..maps import MAP_SIZE, N_BASIC_ACTIONS
from .geometry import squared_distance
from .records import NOBODY, Arena, Battle, Unit, inlined, kernel
from .walls import cell_at

NO_OP, STOP, FIRST_MOVE = 0, 1, 2
MOVES = ((0.0, 1.0), (0.0, -1.0), (1.0, 0.0), (-1.0, 0.0))
SIGHT_RANGE = 9.0
SHOOT_RANGE = 6.0
PLAYABLE_SIZE = 28.0

type Floats = NDArray[np.float32]


@inlined
def _has_shield(arena: Arena, is_ally: bool) -> bool:
    return arena.ally_shields if is_ally else arena.enemy_shields


@inlined
def _write_shield_and_type(out: Floats, at: int, arena: Arena, unit: Unit) -> None:
    shielded = _has_shield(arena, unit.is_ally)
    if shielded and unit.max_shield:
        out[at] = unit.shield / unit.max_shield
    if arena.n_type_bits:
        out[at + shielded + unit.type_bit] = 1


@inlined
def _observe_agent(
    battle: Battle, arena: Arena, agent: int, obs: Floats, available: NDArray[np.bool_]
) -> None:
    unit = battle.units[agent]
    obs[:] = 0
    available[:] = False
    available[STOP if unit.hp > 0 else NO_OP] = True
    if unit.hp <= 0:
        return
    for move in range(len(MOVES)):
        possible = arena.walkable[cell_at(unit.x + MOVES[move][0], unit.y + MOVES[move][1])]
        obs[move] = available[FIRST_MOVE + move] = possible

    at = len(MOVES)
    n_enemies = battle.n_units - battle.n_allies
    for row in range(battle.n_units):  # enemies come first
        index = row + battle.n_allies if row < n_enemies else row - n_enemies
        if index == agent:
            continue
        other = battle.units[index]
        squared = squared_distance(unit, other)
        if other.hp > 0 and squared < SIGHT_RANGE * SIGHT_RANGE:
            if other.is_ally:
                obs[at] = 1
            else:
                obs[at] = available[N_BASIC_ACTIONS + row] = squared <= SHOOT_RANGE * SHOOT_RANGE
            obs[at + 1] = math.sqrt(squared) * (1 / SIGHT_RANGE)
            obs[at + 2] = (other.x - unit.x) * (1 / SIGHT_RANGE)
            obs[at + 3] = (other.y - unit.y) * (1 / SIGHT_RANGE)
            obs[at + 4] = other.hp / other.max_hp
            _write_shield_and_type(obs, at + 5, arena, other)
        at += 5 + _has_shield(arena, other.is_ally) + arena.n_type_bits
    obs[at] = unit.hp / unit.max_hp
    _write_shield_and_type(obs, at + 1, arena, unit)


@inlined
def _write_state(battle: Battle, arena: Arena, state: Floats) -> None:
    state[:] = 0
    at = 0
    for index in range(battle.n_units):
        unit = battle.units[index]
        position = at + 1 + unit.is_ally
        if unit.hp > 0:
            state[at] = unit.hp / unit.max_hp
            if unit.is_ally:
                state[at + 1] = max(unit.cooldown, 0.0) / unit.cooldown_divisor
            state[position] = (unit.x - MAP_SIZE / 2) / PLAYABLE_SIZE
            state[position + 1] = (unit.y - MAP_SIZE / 2) / PLAYABLE_SIZE
            _write_shield_and_type(state, position + 2, arena, unit)
        at = position + 2 + _has_shield(arena, unit.is_ally) + arena.n_type_bits
    n_actions = N_BASIC_ACTIONS + battle.n_units - battle.n_allies
    for agent in range(battle.n_allies):
        if battle.units[agent].action != NOBODY:
            state[at + agent * n_actions + battle.units[agent].action] = 1


@kernel
def observe(battle: Battle, arena: Arena, obs: Floats, state: Floats, available: NDArray[np.bool_]) -> None:
    for agent in range(battle.n_allies):
        _observe_agent(battle, arena, agent, obs[agent], available[agent])
    _write_state(battle, arena, state)
