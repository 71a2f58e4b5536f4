"""SMAC's maps and units, read from the data files in this folder. Nothing here needs Numba."""

import functools
from dataclasses import dataclass

from ..errors import UserError, known_name
from ..interface import EnvSpec
from .entries import (
    CLIFF_CELL,
    MAP_SIZE,
    MAX_UNITS,
    WALKABLE_CELLS,
    Group,
    Point,
    UnitKind,
    map_entry,
    read_entries,
    terrain_rows,
    unit_kind,
)

__all__ = ["CLIFF_CELL", "MAP_SIZE", "MAX_UNITS", "WALKABLE_CELLS", "Point", "UnitKind"]

# Raise it with every change to the rules or the data that alters a battle.
SIMULATOR_VERSION = 3
# The maps that a version plays exactly as the one before it did. Their stored runs stay valid.
_UNCHANGED_MAPS = {
    "2": {
        "10m_vs_11m", "2c_vs_64zg", "3s_vs_5z", "5m_vs_6m", "3m", "8m", "25m", "8m_vs_9m",
        "27m_vs_30m", "2s3z", "3s_vs_3z", "3s_vs_4z", "2m_vs_1z", "corridor",
    },
}  # fmt: skip

N_BASIC_ACTIONS = 6  # no-op, stop, north, south, east, west; attacks follow
KILL_REWARD = 10
WIN_REWARD = 200


@dataclass(frozen=True)
class Spawn:
    """One unit, and the point round which the game places it."""

    kind: UnitKind
    point: Point


@dataclass(frozen=True)
class BattleMap:
    name: str
    episode_limit: int
    terrain: tuple[str, ...]  # rows from north to south: cell (x, y) is terrain[31 - y][x]
    allies: tuple[Spawn, ...]  # in order of creation
    enemies: tuple[Spawn, ...]
    enemy_goal: tuple[Point, Point] | None  # a random point on this segment; None: the allies themselves
    ally_type_bits: tuple[str, ...]
    enemy_type_bits: tuple[str, ...]

    def __post_init__(self) -> None:
        # The compiled simulator checks no bounds, so it relies on all of this.
        border = self.terrain[0] + self.terrain[-1] + "".join(row[0] + row[-1] for row in self.terrain)
        if {len(self.terrain), *map(len, self.terrain)} != {MAP_SIZE} or set(border) != {"#"}:
            raise UserError(
                f"map {self.name} needs a terrain of {MAP_SIZE} by {MAP_SIZE} cells, edged with #"
            )
        if not (self.allies and self.enemies) or len(self.allies + self.enemies) > MAX_UNITS:
            raise UserError(f"map {self.name} needs units on both sides, and at most {MAX_UNITS} in all")
        if len(self.ally_type_bits) != len(self.enemy_type_bits):
            raise UserError(f"map {self.name} needs as many ally_type_bits as enemy_type_bits")
        for spawns, bits in ((self.allies, self.ally_type_bits), (self.enemies, self.enemy_type_bits)):
            if bits and (missing := {spawn.kind.name for spawn in spawns} - set(bits)):
                raise UserError(f"map {self.name} has no type bit for {min(missing)}")

    @property
    def ally_shields(self) -> bool:
        return any(spawn.kind.shield for spawn in self.allies)

    @property
    def enemy_shields(self) -> bool:
        return any(spawn.kind.shield for spawn in self.enemies)

    @property
    def max_reward(self) -> float:
        return WIN_REWARD + sum(KILL_REWARD + spawn.kind.hp + spawn.kind.shield for spawn in self.enemies)

    @property
    def ally_row_size(self) -> int:
        """Features of one ally in an observation: seen, distance, dx, dy, hp, [shield], [type bits]."""
        return 5 + self.ally_shields + len(self.ally_type_bits)

    @property
    def enemy_row_size(self) -> int:
        """As for an ally, but the first feature says whether the enemy can be attacked."""
        return 5 + self.enemy_shields + len(self.enemy_type_bits)

    @property
    def spec(self) -> EnvSpec:
        n_agents, n_enemies = len(self.allies), len(self.enemies)
        n_actions = N_BASIC_ACTIONS + n_enemies
        own_size = self.ally_row_size - 4
        return EnvSpec(
            n_agents=n_agents,
            n_actions=n_actions,
            obs_size=4 + n_enemies * self.enemy_row_size + (n_agents - 1) * self.ally_row_size + own_size,
            state_size=n_agents * (self.ally_row_size - 1 + n_actions)
            + n_enemies * (self.enemy_row_size - 2),
            episode_limit=self.episode_limit,
        )


def first_alike(name: str, version: str) -> str:
    """The first version of the simulator that plays this map as `version` does."""
    while name in _UNCHANGED_MAPS.get(version, ()):
        version = str(int(version) - 1)
    return version


UNIT_KINDS = {name: unit_kind(name, entry) for name, entry in read_entries("units").items()}
_MAPS = read_entries("maps")
MAP_NAMES = tuple(_MAPS)


def _spawns(groups: tuple[Group, ...]) -> tuple[Spawn, ...]:
    return tuple(
        Spawn(UNIT_KINDS[known_name(kind, UNIT_KINDS, "unit")], (x, y))
        for kind, count, x, y in groups
        for _ in range(count)
    )


def _type_bits(kinds: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(known_name(kind, UNIT_KINDS, "unit") for kind in kinds)


def build_map(name: str, written: object) -> BattleMap:
    """The map that an entry of maps.toml describes."""
    entry, terrains = map_entry(name, written), read_entries("terrains")
    terrain = known_name(entry.terrain, terrains, "terrain")
    return BattleMap(
        name=name,
        episode_limit=entry.episode_limit,
        terrain=terrain_rows(terrain, terrains[terrain]),
        allies=_spawns(entry.allies),
        enemies=_spawns(entry.enemies),
        enemy_goal=(entry.goal, entry.goal_end or entry.goal) if entry.goal else None,
        ally_type_bits=_type_bits(entry.ally_type_bits),
        enemy_type_bits=_type_bits(entry.enemy_type_bits),
    )


@functools.cache
def load_map(name: str) -> BattleMap:
    name = known_name(name, MAP_NAMES, "map")
    return build_map(name, _MAPS[name])
