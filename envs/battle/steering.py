"""How a walking unit picks its way round others. The constants are fitted to recorded games."""

import math

from .geometry import TINY, length, takes_up_goal, turn_towards
from .neighbours import LOOK_AHEAD, find_neighbours
from .records import OVERLAP, Arena, Battle, Unit, inlined
from .routes import waypoint

WIDEST_SWERVE_COS = -0.5
SAME_SIDE_BONUS = 1.0  # keeps a unit from dithering in front of a row of others
PATIENCE = 16  # how often a unit with a ranged weapon changes sides before it keeps to one
MAX_OBSTACLES_PASSED = 6
GRAZE = 1e-6


@inlined
def _find_obstacles(battle: Battle, unit: Unit, dx: float, dy: float) -> int:
    """List the neighbours that will neither give way nor walk on ahead."""
    count = 0
    for slot in range(unit.n_neighbours):
        index = unit.neighbours[slot]
        other = battle.units[index]
        oncoming = other.stalled | (other.vx * dx + other.vy * dy < 0)
        firm = (other.planted | (other.is_ally != unit.is_ally)) & (not takes_up_goal(unit, other))
        in_the_way = (other.walking & oncoming) | ((not other.walking) & firm)
        battle.obstacles[count] = index
        count += in_the_way & (index != unit.target)
    return count


@inlined
def _swerve(
    battle: Battle, unit: Unit, n_obstacles: int, dx: float, dy: float, look_ahead: float, side: int
) -> tuple[float, float]:
    """The first free heading from (dx, dy) towards one side; straight back if the unit is hemmed in."""
    free_x, free_y = dx, dy
    for _ in range(MAX_OBSTACLES_PASSED):
        free = True
        for slot in range(n_obstacles):
            other = battle.units[battle.obstacles[slot]]
            x, y = other.x - unit.x, other.y - unit.y
            ahead, aside = x * free_x + y * free_y, x * free_y - y * free_x
            beyond = max(ahead - look_ahead, 0.0)
            contact = unit.radius + other.radius - OVERLAP
            if (ahead > GRAZE) & (aside * aside + beyond * beyond < contact * contact - GRAZE):
                # Turn to the obstacle's tangent, or along its side when touching it.
                squared = x * x + y * y
                sin = min(contact, math.sqrt(squared)) * side
                cos = math.sqrt(max(squared - contact * contact, 0.0))
                scale = 1 / squared
                free_x, free_y = (x * cos - y * sin) * scale, (y * cos + x * sin) * scale
                if free_x * dx + free_y * dy <= WIDEST_SWERVE_COS:
                    return -dx, -dy
                free = False
        if free:
            return free_x, free_y
    return -dx, -dy


@inlined
def _heading(battle: Battle, unit: Unit, dx: float, dy: float, look_ahead: float) -> tuple[float, float]:
    """The smaller swerve round the obstacles, or straight into them if there is no way round."""
    n_obstacles = _find_obstacles(battle, unit, dx, dy)
    last_side, unit.detour = unit.detour, 0
    if not n_obstacles:
        unit.side_changes = 0
        return dx, dy
    bonus = SAME_SIDE_BONUS * (unit.melee | (unit.side_changes >= PATIENCE))
    best_x, best_y, best = dx, dy, -1.0
    for side in (1, -1) if last_side > 0 else (-1, 1):
        free_x, free_y = _swerve(battle, unit, n_obstacles, dx, dy, look_ahead, side)
        if free_x == dx and free_y == dy:
            break
        cos = free_x * dx + free_y * dy
        score = cos + bonus * (side == last_side)
        if cos > WIDEST_SWERVE_COS and score > best:
            best_x, best_y, best, unit.detour = free_x, free_y, score, side
            if score >= 1:  # the other side cannot do better
                break
    changes = min(unit.side_changes + (unit.detour == -last_side), PATIENCE)
    unit.side_changes = changes * (unit.detour != 0)
    return best_x, best_y


@inlined
def walk(battle: Battle, arena: Arena, index: int, x: float, y: float) -> None:
    """Plan this loop's stride towards (x, y)."""
    unit = battle.units[index]
    x, y = waypoint(arena, unit, x, y)
    distance = length(x - unit.x, y - unit.y)
    if distance > TINY:
        find_neighbours(battle, index)
        scale = 1 / distance
        dx, dy = _heading(battle, unit, (x - unit.x) * scale, (y - unit.y) * scale, min(LOOK_AHEAD, distance))
        turn_towards(unit, dx, dy)
        stride = min(unit.speed, distance)
        unit.planned_x, unit.planned_y = dx * stride, dy * stride
