"""Who is close to whom. The search runs on a packed copy of the positions, many units per instruction."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from .records import MAX_NEIGHBOURS, Battle, inlined

LOOK_AHEAD = 0.5  # how far a unit sees others in its way; more than two units close in one loop
LANES = 32
LAYER_SPACING = 100.0  # shifts the layers apart, so that distance alone tells who can meet


@inlined
def pack_positions(battle: Battle) -> None:
    for index in range(battle.n_units):
        unit = battle.units[index]
        battle.packed_x[index] = unit.x + LAYER_SPACING * unit.layer
        battle.packed_y[index] = unit.y
        battle.packed_radius[index] = unit.radius


@intrinsic
def _close_bits(_: Any, xs: Any, ys: Any, radii: Any, first: Any, index: Any) -> Any:
    """Bit k says whether unit first + k is close to unit `index`.

    Written in LLVM's vectors, as the compiler's own vectorisation of the plain loop is slower.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, lane_numbers = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
        first, index = arguments[3:]

        def others_and_own(argument: int, margin: float = 0.0) -> tuple[Any, Any]:
            data = context.make_array(signature.args[argument])(context, builder, arguments[argument]).data
            others = builder.load(builder.bitcast(builder.gep(data, [first]), lanes.as_pointer()), align=4)
            own = builder.fadd(builder.load(builder.gep(data, [index])), ir.FloatType()(margin))
            own = builder.insert_element(lanes(None), own, ir.IntType(32)(0))
            return others, builder.shuffle_vector(own, own, lane_numbers(None))

        dx, dy = builder.fsub(*others_and_own(0)), builder.fsub(*others_and_own(1))
        limit = builder.fadd(*others_and_own(2, LOOK_AHEAD))
        squared = builder.fadd(builder.fmul(dx, dx), builder.fmul(dy, dy))
        close = builder.fcmp_ordered("<", squared, builder.fmul(limit, limit))
        return builder.zext(builder.bitcast(close, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(xs, ys, radii, first, index), generate


@inlined
def find_neighbours(battle: Battle, index: int) -> None:
    """List the units that this one could steer round, or touch, in this loop."""
    unit = battle.units[index]
    count = 0
    for first in range(0, battle.n_units, 2 * LANES):
        close = _close_bits(battle.packed_x, battle.packed_y, battle.packed_radius, first, index)
        if first + LANES < battle.n_units:
            close |= (
                _close_bits(battle.packed_x, battle.packed_y, battle.packed_radius, first + LANES, index)
                << LANES
            )
        while close and count < MAX_NEIGHBOURS:
            found = first + trailing_zeros(close)
            close &= close - 1
            unit.neighbours[count] = found
            count += found != index
    unit.n_neighbours = count
