"""What the data files may say about a unit, a terrain and a map."""

import dataclasses
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from ..errors import UserError, known_name

MAP_SIZE = 32
MAX_UNITS = 128
WALKABLE_CELLS = ".^r"
CLIFF_CELL = "C"
CELLS = WALKABLE_CELLS + CLIFF_CELL + "#/\\"

Amount = Annotated[float, Field(strict=True, ge=0, allow_inf_nan=False)]
Positive = Annotated[Amount, Field(gt=0)]
Seconds = Annotated[Amount, Field(le=1000)]  # the simulator counts them in 16-bit loops
Count = Annotated[int, Field(strict=True, gt=0)]
Coordinate = Annotated[Amount, Field(lt=MAP_SIZE)]
Point = tuple[Coordinate, Coordinate]
Group = tuple[str, Annotated[Count, Field(le=MAX_UNITS)], Coordinate, Coordinate]


@dataclasses.dataclass(frozen=True)
class UnitKind:
    """Times are game seconds, distances are cells, and ranges run from edge to edge."""

    name: str
    hp: Positive
    shield: Amount
    armor: Amount
    attribute: Literal["light", "armored"]
    radius: Positive
    inner_radius: Positive  # against terrain
    speed: Amount
    turn_rate: Positive
    cooldown_divisor: Positive  # SMAC's scale for the state's cooldown, in loops
    damage: Amount
    range: Amount
    range_slop: Amount  # extra range once an attack has begun
    scan_range: Amount
    period: Positive
    damage_point: Seconds
    backswing: Seconds
    hp_regen_rate: Amount = 0
    bonus: Amount = 0
    bonus_against: Literal["", "light", "armored"] = ""
    projectile_speed: Amount = 0  # 0: the hit is instant
    second_hit_delay: Seconds = 0  # 0: one hit
    arc: Amount = 0  # 0: the unit must face its target
    beams: bool = False
    turret: bool = False  # aims while it walks
    strides: bool = False  # walks over cliffs and over units that do not


@dataclasses.dataclass(frozen=True)
class MapEntry:
    name: str
    terrain: str
    episode_limit: Count
    allies: tuple[Group, ...]
    enemies: tuple[Group, ...]
    goal: Point | None = None
    goal_end: Point | None = None
    ally_type_bits: tuple[str, ...] = ()
    enemy_type_bits: tuple[str, ...] = ()


_ADAPTERS: dict[type, TypeAdapter[Any]] = {form: TypeAdapter(form) for form in (UnitKind, MapEntry)}


def read_entries(file: str) -> dict[str, Any]:
    path = Path(__file__).with_name(f"{file}.toml")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{path}: {error}") from None


def _checked[Entry: (UnitKind, MapEntry)](form: type[Entry], what: str, name: str, written: object) -> Entry:
    keys = [field.name for field in dataclasses.fields(form) if field.name != "name"]
    try:
        if not isinstance(written, dict):
            raise UserError("its keys belong under a [name] line")
        values = {known_name(key, keys, "key"): value for key, value in written.items()}
        if len(values) < len(written):
            raise UserError("a key is given twice, in different spellings")
        entry: Entry = _ADAPTERS[form].validate_python(values | {"name": name})
    except ValidationError as error:
        first = error.errors()[0]
        key, *places = first["loc"]
        where = f"{key}{''.join(f'[{place}]' for place in places)}"
        raise UserError(f"{what} {name}: {where}: {first['msg'].lower()}") from None
    except UserError as error:
        raise UserError(f"{what} {name}: {error}") from None
    return entry


def unit_kind(name: str, written: object) -> UnitKind:
    kind = _checked(UnitKind, "unit", name, written)
    if bool(kind.bonus) != bool(kind.bonus_against):
        raise UserError(f"unit {name}: bonus and bonus_against go together")
    return kind


def map_entry(name: str, written: object) -> MapEntry:
    entry = _checked(MapEntry, "map", name, written)
    if entry.goal_end and not entry.goal:
        raise UserError(f"map {name}: goal_end needs a goal")
    return entry


def terrain_rows(name: str, written: object) -> tuple[str, ...]:
    if not isinstance(written, str):
        raise UserError(f"terrain {name}: expected rows of cells in one string")
    rows = tuple(written.split())
    if unknown := set("".join(rows)) - set(CELLS):
        raise UserError(f"terrain {name}: unknown cell {min(unknown)!r}: choose from {' '.join(CELLS)}")
    return rows
