"""Sixteen floats that a kernel keeps in vector registers, and a bit count.

numba vectorises only long loops. The node learner's inner loops are 16 wide and run a billion times,
so they name the vector themselves. LLVM lowers it to whatever the processor has.

numba's cache does not notice a change here: delete the `.nbi` files after one.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

SIMD_WIDTH = 16

# The decorator drops the first parameter, which its type stubs do not know.
intrinsic: Any = extending.intrinsic

_VECTOR = ir.VectorType(ir.FloatType(), SIMD_WIDTH)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="FloatVector")


_vector_type = _VectorType()


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _address(context: Any, builder: Any, array_type: Any, array: Any, start: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(array_type.dtype), SIMD_WIDTH)
    return builder.bitcast(builder.gep(data, [start]), vector.as_pointer())


@intrinsic
def zeros(typing: Any) -> Any:
    return _vector_type(), lambda *_: ir.Constant(_VECTOR, [0.0] * SIMD_WIDTH)


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """Sixteen elements of a contiguous float32 or int8 array, from a flat position. Unchecked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        loaded = builder.load(_address(context, builder, array, *arguments), align=1)
        return loaded if array.dtype == types.float32 else builder.sitofp(loaded, _VECTOR)

    return _vector_type(array, types.int64), generate


@intrinsic
def store(typing: Any, array: Any, start: Any, vector: Any) -> Any:
    """Write to a contiguous float32 array, from a flat position. Unchecked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, array, *arguments[:2]), align=1)
        return context.get_dummy_value()

    return types.none(array, types.int64, _vector_type), generate


@intrinsic
def add_scaled(typing: Any, total: Any, factor: Any, vector: Any) -> Any:
    """total + factor × vector."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        blank = ir.Constant(_VECTOR, ir.Undefined)
        first = builder.insert_element(blank, arguments[1], ir.IntType(32)(0))
        spread = builder.shuffle_vector(
            first, blank, ir.VectorType(ir.IntType(32), SIMD_WIDTH)([0] * SIMD_WIDTH)
        )
        product = builder.fmul(spread, arguments[2], flags=["contract"])
        return builder.fadd(arguments[0], product, flags=["contract"])

    return _vector_type(_vector_type, types.float32, _vector_type), generate


@intrinsic
def count_bits(typing: Any, bits: Any) -> Any:
    return types.uint32(types.uint32), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


@intrinsic
def prefetch(typing: Any, array: Any, position: Any) -> Any:
    """Start to load the cache line at a flat position of a contiguous array. Any position is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, number = _address(context, builder, array, *arguments), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # For reading, into every level of the cache, as data.
        builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), number(0), number(3), number(1)])
        return context.get_dummy_value()

    return types.none(array, types.int64), generate
