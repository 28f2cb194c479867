"""Short vectors of float32 for kernels, which the processor adds and multiplies in one step.

LLVM vectorises simple loops by itself, but not a pixel's colours, nor sums that should stay in
registers. In a kernel, ``load4(array, i)`` is ``array.flat[i : i + 4]`` as such a vector. Arrays
must be contiguous float32, and nothing checks their bounds. Vectors take ``+`` with each other, and
``*`` with each other or, from the left, with a number. This uses only ``numba.extending``, and LLVM
splits a vector that the processor cannot hold.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import models, overload, register_model

intrinsic: Any = extending.intrinsic  # Callers omit the first parameter, which types cannot say.
_FLOAT, _INDEX, _BYTE_POINTER = ir.FloatType(), ir.IntType(32), ir.IntType(8).as_pointer()
_FUSABLE = ("contract",)  # Lets a product and a sum become one instruction.


class Vector(types.Type):
    """The Numba type of `lanes` float32 values."""

    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(f"Vector{lanes}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(_FLOAT, vector.lanes))


def _is_packed(array: Any) -> bool:
    return array.layout == "C" and array.dtype == types.float32


def _address(context: Any, builder: Any, array_type: Any, values: Any, lanes: int) -> Any:
    """Point at `lanes` numbers, given `values` that start with an array and an index."""
    array, index = values[:2]
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), ir.VectorType(_FLOAT, lanes).as_pointer())


def _loader(lanes: int) -> Any:
    @intrinsic
    def load(typing: Any, array: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(_address(context, builder, array, values, lanes), align=4)

        return (Vector(lanes)(array, types.intp), generate) if _is_packed(array) else None

    return load


load4, load16 = _loader(4), _loader(16)


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write `vector` to ``array.flat[index:]``."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, array, values, vector.lanes)
        builder.store(values[2], address, align=4)

    return (types.void(array, types.intp, vector), generate) if _is_packed(array) else None


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to bring ``array.flat[index]`` into the cache. An index past the end does no harm."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, values, 1), _BYTE_POINTER)
        kind = ir.FunctionType(ir.VoidType(), [_BYTE_POINTER, _INDEX, _INDEX, _INDEX])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        for_reading, into_second_level, data = _INDEX(0), _INDEX(2), _INDEX(1)
        builder.call(function, [address, for_reading, into_second_level, data])

    return types.void(array, types.intp), generate


@intrinsic
def vector4(typing: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Return four numbers as a vector."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _joined(builder, values)

    return Vector(4)(*[types.float32] * 4), generate


@intrinsic
def lane(typing: Any, vector: Any, index: Any) -> Any:
    """Return one number of a vector."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return types.float32(vector, types.intp), generate


@intrinsic
def add_halves(typing: Any, vector: Any) -> Any:
    """Return the sum of a vector's first half and its second."""
    half = vector.lanes // 2

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def part(start: int) -> Any:
            lanes = ir.Constant(ir.VectorType(_INDEX, half), list(range(start, start + half)))
            return builder.shuffle_vector(values[0], values[0], lanes)

        return builder.fadd(part(0), part(half), flags=_FUSABLE)

    return Vector(half)(vector), generate


def _joined(builder: Any, numbers: Any) -> Any:
    vector = ir.Constant(ir.VectorType(_FLOAT, len(numbers)), None)
    for index, number in enumerate(numbers):
        vector = builder.insert_element(vector, number, _INDEX(index))
    return vector


def _define(symbol: Any, instruction: str) -> None:
    """Make an operator work on a vector and, to its left, another vector or a number."""

    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            first = values[0] if left == right else _joined(builder, [values[0]] * right.lanes)
            return getattr(builder, instruction)(first, values[1], flags=_FUSABLE)

        return right(right if left == right else types.float32, right), generate

    @overload(symbol)
    def choose(left: Any, right: Any) -> Any:
        def call(left: Any, right: Any) -> Any:
            return apply(left, right)

        return call if isinstance(right, Vector) else None


_define(operator.add, "fadd")
_define(operator.mul, "fmul")
