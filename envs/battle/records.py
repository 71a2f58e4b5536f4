"""The simulator's state, as NumPy records.

Compiled code passes a record as one pointer, without the reference counting that arrays cost. The records
have a fixed size so that one compilation serves every map. Times are game loops and distances are cells.
"""

from typing import Any

import numpy as np

from ..jit import jit
from ..maps import MAP_SIZE, MAX_UNITS

LOOPS_PER_SECOND = 16
LOOPS_PER_STEP = 8
N_CELLS = MAP_SIZE * MAP_SIZE
MAX_PENDING_HITS = 8 * MAX_UNITS
MAX_WALLS_NEAR_CELL = 16
MAX_NEIGHBOURS = 24  # more than fit round a unit
MAX_LAYOUTS = 16  # the most that a SMAC map has
NOBODY = -1
GROUND, STRIDING, DEAD = range(3)  # units collide only within a layer
# The game lets a body sink this far into another, or into a wall.
OVERLAP = 1 / 16

# Kernels allocate nothing, so they can do without Numba's memory manager.
kernel = jit(_nrt=False, no_cfunc_wrapper=True)
inlined = jit(_nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True, forceinline=True)

# One record of UNIT, BATTLE and ARENA. Type checkers cannot see their fields.
type Unit = Any
type Battle = Any
type Arena = Any


def _record(*groups: tuple[Any, str]) -> np.dtype:
    return np.dtype([(name, dtype) for dtype, names in groups for name in names.split()], align=True)


UNIT = _record(
    # What its neighbours read comes first, close together in memory.
    (np.float64, "x y hp radius"),
    (np.float64, "vx vy"),  # the last loop's stride
    (np.bool_, "is_ally walking"),
    (np.bool_, "planted"),  # holds its ground to attack
    (np.bool_, "hunts"),  # has an order to attack the allies themselves, so it looks for no other target
    (np.bool_, "stalled"),  # hardly got anywhere in the last loop
    (np.bool_, "jostled"),  # touched another in the last loop
    (np.uint8, "layer"),
    # Where it is going.
    (np.bool_, "has_goal"),
    (np.int8, "detour"),  # the side on which it is passing an obstacle: 1 left, -1 right
    (np.int8, "side_changes"),  # since its way was last clear
    (np.bool_, "melee"),
    (np.float64, "goal_x goal_y planned_x planned_y last_x last_y facing_x facing_y"),
    (np.int64, "n_neighbours"),
    ((np.uint8, (MAX_NEIGHBOURS,)), "neighbours"),
    # Its fight.
    (np.int64, "target last_target"),
    (np.float64, "shield"),
    (np.float64, "cooldown"),  # runs below 0 during a windup, so that no fraction of a loop is lost
    (np.float64, "beam_x beam_y beam_dx beam_dy"),  # the centre and the direction of a colossus's sweep
    (np.int32, "hurt_at called_at"),
    (np.int16, "windup_left backswing_left second_hit_left sweep_age scan_phase"),
    (np.int16, "action shot_at"),  # in the current step
    # Its kind.
    (np.int16, "damage_point backswing second_hit_delay"),
    (np.int8, "attribute bonus_against type_bit kind"),
    (np.bool_, "beams turret"),
    (np.float64, "wall_radius speed turn_cos turn_sin arc_cos max_hp max_shield armor hp_regen"),
    (np.float64, "damage bonus range range_slop scan_range period projectile_speed cooldown_divisor"),
)

# A projectile in flight, or a burn that a beam has set.
PENDING_HIT = _record((np.int64, "shooter target"), (np.int32, "due beam"))

BATTLE = _record(
    (np.uint64, "random_state"),
    (np.float64, "enemy_health"),  # at the last reward
    (np.int64, "n_allies n_units loop steps n_pending dead_allies dead_enemies"),
    # Entries beyond the last unit stay at (0, 0), far from any ground.
    ((np.float32, (MAX_UNITS,)), "packed_x packed_y packed_radius"),
    ((np.uint8, (MAX_UNITS,)), "obstacles moved"),  # scratch
    ((UNIT, (MAX_UNITS,)), "units"),  # allies, then enemies, each in SMAC's order
    ((PENDING_HIT, (MAX_PENDING_HITS,)), "pending"),
)

# What all battles on one map share.
ARENA = _record(
    (np.int64, "n_allies n_units n_layouts episode_limit n_type_bits"),
    (np.float64, "reward_scale goal_x goal_y goal_dx goal_dy"),
    (np.bool_, "ally_shields enemy_shields has_bends"),
    ((UNIT, (MAX_UNITS,)), "units"),  # as spawned: allies in SMAC's order, enemies in order of creation
    ((np.float64, (MAX_LAYOUTS, MAX_UNITS, 2)), "layouts"),  # where those units can start
    ((np.float64, (MAX_LAYOUTS, 2)), "enemy_centres"),
    ((np.uint8, (N_CELLS,)), "walkable"),
    ((np.uint8, (2, N_CELLS)), "n_walls"),  # [layer, cell]
    ((np.int8, (2, N_CELLS, MAX_WALLS_NEAR_CELL, 4)), "walls"),
    ((np.int16, (N_CELLS, N_CELLS)), "next_cell"),  # [to, from]: the bend to head for, or `to` itself
)
