"""SMAC's step: actions become orders, the game runs, and the outcome is scored."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..maps import KILL_REWARD, N_BASIC_ACTIONS, WIN_REWARD
from . import orders
from .game_loop import run_loops
from .observation import FIRST_MOVE, MOVES, STOP, observe
from .records import LOOPS_PER_STEP, NOBODY, Arena, Battle, inlined, kernel
from .spawning import spawn

MOVE_DISTANCE = 2.0
ALL_AVAILABLE = -1

type Flags = NDArray[np.bool_]
type Integers = NDArray[np.int64]
type Records = NDArray[np.void]
type Outputs = tuple[NDArray[Any], ...]  # the arrays of a BattleBatch, in the order of `_publish`


@inlined
def _give_orders(battle: Battle, actions: Integers) -> None:
    for agent in range(battle.n_allies):
        unit, action = battle.units[agent], actions[agent]
        unit.action = action
        if action >= N_BASIC_ACTIONS:
            orders.attack(unit, battle.n_allies + action - N_BASIC_ACTIONS)
        elif action >= FIRST_MOVE:
            dx, dy = MOVES[action - FIRST_MOVE]
            orders.move(unit, unit.x + MOVE_DISTANCE * dx, unit.y + MOVE_DISTANCE * dy)
        elif action == STOP:
            orders.stop(unit)


@inlined
def _publish(battle: Battle, arena: Arena, slot: int, outputs: Outputs, points: float) -> None:
    obs, state, available, reward, done, won, timed_out, dead_allies, dead_enemies = outputs
    observe(battle, arena, obs[slot], state[slot], available[slot])
    allies_left = battle.dead_allies < battle.n_allies
    enemies_left = battle.dead_enemies < battle.n_units - battle.n_allies
    dead_allies[slot], dead_enemies[slot] = battle.dead_allies, battle.dead_enemies
    won[slot] = allies_left and not enemies_left
    timed_out[slot] = allies_left and enemies_left and battle.steps >= arena.episode_limit
    done[slot] = timed_out[slot] or not (allies_left and enemies_left)
    reward[slot] = (points + WIN_REWARD * won[slot]) * arena.reward_scale


@kernel
def close_step(battle: Battle, arena: Arena, slot: int, outputs: Outputs) -> None:
    health, dead_allies, dead_enemies = 0.0, 0, 0
    for index in range(battle.n_units):
        unit = battle.units[index]
        if unit.is_ally:
            dead_allies += unit.hp <= 0
        elif unit.hp > 0:
            health += unit.hp + unit.shield
        else:
            dead_enemies += 1
    # As in SMAC, the absolute value makes the enemy's regeneration pay.
    points = abs(battle.enemy_health - health + KILL_REWARD * (dead_enemies - battle.dead_enemies))
    battle.enemy_health, battle.dead_allies, battle.dead_enemies = health, dead_allies, dead_enemies
    battle.steps += 1
    _publish(battle, arena, slot, outputs, points)


@kernel
def reset_battles(battles: Records, arenas: Records, seeds: Integers, which: Flags, outputs: Outputs) -> None:
    for slot in range(len(battles)):
        if which[slot]:
            spawn(battles[slot], arenas[0], seeds[slot])
            run_loops(battles[slot], arenas[0], np.int64(1))  # the enemy is already on its way
            _publish(battles[slot], arenas[0], slot, outputs, 0.0)


@kernel
def step_battles(battles: Records, arenas: Records, actions: Integers, outputs: Outputs) -> int:
    """Returns ALL_AVAILABLE or, having changed nothing, the flat index of an action that is not."""
    available, reward, done = outputs[2:5]
    size, n_agents, n_actions = available.shape
    for slot in range(size):
        for agent in range(n_agents):
            action = actions[slot, agent]
            if not (done[slot] or (0 <= action < n_actions and available[slot, agent, action])):
                return slot * n_agents + agent

    for slot in range(size):
        reward[slot] = 0.0
        if not done[slot]:
            battle = battles[slot]
            for index in range(battle.n_units):
                battle.units[index].shot_at = NOBODY
            _give_orders(battle, actions[slot])
            run_loops(battle, arenas[0], np.int64(LOOPS_PER_STEP))
            close_step(battle, arenas[0], slot, outputs)
    return ALL_AVAILABLE
