"""A float32 vector type for Numba, which does not vectorise short loops or `exp` by itself.

A kernel picks some `columns`, then loads, computes and stores vectors over them. Arrays are two-dimensional
with adjacent columns. Indices are not checked.

No result may depend on the processor. So the compiler gets no leave to fuse or reorder arithmetic: a kernel
writes `fma` where it wants one rounding, and sums across lanes only over columns of a fixed number.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, overload, register_model

FEATURES = frozenset(cpu_target.target_context.codegen().magic_tuple()[2].split(","))
"""Of the processor that Numba compiles for, such as `+avx2`."""
LANES = 16 if "+avx512f" in FEATURES else 8 if "+avx" in FEATURES else 4
# Six rows of this many lanes fill three quarters of the vector registers.
WIDE_LANES = 16 if LANES == 8 else 4 * LANES

_FLOAT, _INT32, _INT64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)


class Vector(types.Type):
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        self.llvm = ir.VectorType(_FLOAT, lanes)
        super().__init__(f"Vector({lanes})")


class Columns(types.Type):
    """The first column and the number left from there. If `masked`, those may be fewer than `lanes`."""

    def __init__(self, lanes: int, masked: bool) -> None:
        self.lanes, self.masked = lanes, masked
        self.llvm = ir.VectorType(_INT64, 2)
        super().__init__(f"Columns({lanes}, {masked})")


@register_model(Vector)
@register_model(Columns)
class _Register(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector | Columns) -> None:
        super().__init__(manager, kind, kind.llvm)


def _splat(builder: Any, scalar: Any, lanes: int) -> Any:
    single = builder.insert_element(ir.VectorType(scalar.type, lanes)(None), scalar, _INT32(0))
    return builder.shuffle_vector(single, single, ir.VectorType(_INT32, lanes)(None))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _columns(kind: Columns) -> Any:
    @intrinsic
    def make(_: Any, first: Any, end: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pair = builder.insert_element(kind.llvm(None), values[0], _INT32(0))
            return builder.insert_element(pair, builder.sub(values[1], values[0]), _INT32(1))

        return kind(types.int64, types.int64), generate

    return make


columns = _columns(Columns(LANES, masked=True))
double_columns = _columns(Columns(2 * LANES, masked=False))
wide_columns = _columns(Columns(WIDE_LANES, masked=False))
# For `total`, whose order of additions follows the number of lanes.
columns_by_16 = _columns(Columns(16, masked=True))
columns_by_64 = _columns(Columns(64, masked=False))
columns_up_to_64 = _columns(Columns(64, masked=True))


def _address(context: Any, builder: Any, kind: Any, value: Any, row: Any, column: Any) -> Any:
    array = context.make_array(kind)(context, builder, value)
    row_bytes = builder.mul(row, builder.extract_value(array.strides, 0))
    start = builder.gep(builder.bitcast(array.data, ir.IntType(8).as_pointer()), [row_bytes])
    return builder.gep(builder.bitcast(start, _FLOAT.as_pointer()), [column])


def _locate(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, Any]:
    """The address and lane mask for the arguments (array, row, columns)."""
    kind = signature.args[2]
    first, count = (builder.extract_element(values[2], _INT32(index)) for index in (0, 1))
    address = _address(context, builder, signature.args[0], values[0], values[1], first)
    limit = builder.trunc(count, _INT32) if kind.masked else _INT32(kind.lanes)
    lanes = ir.VectorType(_INT32, kind.lanes)(list(range(kind.lanes)))
    mask = builder.icmp_signed("<", lanes, _splat(builder, limit, kind.lanes))
    return builder.bitcast(address, Vector(kind.lanes).llvm.as_pointer()), mask


@intrinsic
def load(_: Any, array: Any, row: Any, where: Any) -> Any:
    """Lanes past the last column are zero."""
    vector = Vector(where.lanes)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, mask = _locate(context, builder, signature, values)
        name = f"llvm.masked.load.v{where.lanes}f32.p0"
        return _call(builder, name, vector.llvm, address, _INT32(4), mask, vector.llvm(None))

    return vector(array, types.int64, where), generate


@intrinsic
def store(_: Any, array: Any, row: Any, where: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address, mask = _locate(context, builder, signature, values)
        name = f"llvm.masked.store.v{where.lanes}f32.p0"
        if not where.masked or "+avx512f" in FEATURES:
            _call(builder, name, ir.VoidType(), values[3], address, _INT32(4), mask)
            return
        # AMD's AVX2 processors take ten times as long over a masked store, even if the mask is full.
        is_full = builder.icmp_signed(
            ">=", builder.extract_element(values[2], _INT32(1)), _INT64(where.lanes)
        )
        with builder.if_else(is_full, likely=True) as (full, partial):
            with full:
                builder.store(values[3], address, align=4)
            with partial:
                _call(builder, name, ir.VoidType(), values[3], address, _INT32(4), mask)

    return types.void(array, types.int64, where, vector), generate


@intrinsic
def request(_: Any, address: Any) -> Any:
    """Start loading one line of memory into the second-level cache. Any address is safe."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = builder.inttoptr(values[0], cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, _INT32(0), _INT32(2), _INT32(1))

    return types.void(types.int64), generate


@intrinsic
def nonzero_bits(_: Any, vector: Any) -> Any:
    """A bit for each of 64 lanes, from the lowest up. NaN is not zero."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(builder.fcmp_unordered("!=", values[0], vector.llvm(None)), _INT64)

    return types.uint64(vector), generate


@intrinsic
def count_ones(_: Any, bits: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, values: builder.ctpop(values[0])


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT32, len(lanes))(lanes))


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """Adds the upper half to the lower until one lane is left."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = values[0]
        while half := sums.type.count // 2:
            parts = (_shuffle(builder, sums, sums, list(range(first, first + half))) for first in (0, half))
            sums = builder.fadd(*parts)
        return builder.extract_element(sums, _INT32(0))

    return types.float32(vector), generate


@intrinsic
def transpose_8_by_8(_: Any, source: Any, row: Any, column: Any, result: Any) -> Any:
    """The square at [row, column] of `source` goes to [column, row] of `result`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def line(array: int, row: Any, offset: int, column: Any) -> Any:
            row = builder.add(row, _INT64(offset))
            address = _address(context, builder, signature.args[array], values[array], row, column)
            return builder.bitcast(address, Vector(8).llvm.as_pointer())

        lines = [builder.load(line(0, values[1], offset, values[2]), align=4) for offset in range(8)]
        for bit in (1, 2, 4):  # Each round swaps one bit of the row with that bit of the column.
            lower = [8 + lane - bit if lane & bit else lane for lane in range(8)]
            upper = [8 + lane if lane & bit else lane + bit for lane in range(8)]
            lines = [
                _shuffle(builder, lines[index & ~bit], lines[index | bit], upper if index & bit else lower)
                for index in range(8)
            ]
        for offset, vector in enumerate(lines):
            builder.store(vector, line(3, values[2], offset, values[1]), align=4)

    return types.void(source, types.int64, types.int64, result), generate


def _lanewise(emit: Callable[..., Any]) -> Any:
    """An operation on a tuple of vectors and numbers. Numbers fill every lane."""

    @intrinsic
    def operation(_: Any, operands: Any) -> Any:
        vector = next(kind for kind in operands if isinstance(kind, Vector))

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            def as_vector(value: Any, kind: Any) -> Any:
                if kind == vector:
                    return value
                return _splat(builder, context.cast(builder, value, kind, types.float32), vector.lanes)

            return emit(
                builder, *map(as_vector, cgutils.unpack_tuple(builder, values[0]), operands, strict=True)
            )

        return vector(operands), generate

    return operation


def _overload_arithmetic(python_operators: tuple[Any, Any], instruction: str) -> None:
    operation = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b))

    def choose(a, b):  # type: ignore[no-untyped-def]  # Numba compares this signature with the lambda's.
        if isinstance(a, Vector) or isinstance(b, Vector):
            return lambda a, b: operation((a, b))
        return None

    for python_operator in python_operators:
        overload(python_operator, jit_options={"forceinline": True})(choose)


_overload_arithmetic((operator.add, operator.iadd), "fadd")
_overload_arithmetic((operator.sub, operator.isub), "fsub")
_overload_arithmetic((operator.mul, operator.imul), "fmul")
_overload_arithmetic((operator.truediv, operator.itruediv), "fdiv")


def _scale_by_exponent(builder: Any, value: Any, biased: Any) -> Any:
    integers = ir.VectorType(_INT32, value.type.count)
    exponent = builder.shl(builder.bitcast(biased, integers), integers([23] * integers.count))
    return builder.fmul(value, builder.bitcast(exponent, value.type))


def _llvm_function(name: str) -> Any:
    return _lanewise(lambda builder, a, *rest: _call(builder, f"{name}.v{a.type.count}f32", a.type, a, *rest))


# fma((a, b, c)) is a * b + c, rounded once on every processor that has the instruction.
fma = _llvm_function("llvm.fmuladd")
magnitude = _llvm_function("llvm.fabs")
# if_less((a, b, x, y)) is x where a < b and y elsewhere, so a NaN in a or b picks y.
if_less = _lanewise(lambda builder, a, b, x, y: builder.select(builder.fcmp_ordered("<", a, b), x, y))
# scale_by_exponent((x, biased)) is x times the power of two whose exponent field is the low bits of `biased`.
scale_by_exponent = _lanewise(_scale_by_exponent)
