"""SIMD vectors as values in numba kernels, lowered to LLVM's generic vector instructions.

A vector is 512 bits of int16 or int32 lanes. LLVM splits it where registers are narrower, so
nothing here belongs to one processor. Arithmetic wraps around. A comparison gives a *mask*: an
integer whose bit i is the outcome in lane i. Numba's bounds checks, when on, cover every access.
"""

import operator
from collections.abc import Callable
from typing import Any, Protocol

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

__all__ = [
    "Cells",
    "Vector",
    "aligned_zeros",
    "larger",
    "largest",
    "load",
    "popcounts",
    "read",
    "smaller",
    "store",
    "store_selected",
    "where",
]

_BITS = 512

Cells = NDArray[Any]  # Flat and contiguous, of int16 or int32.


class Vector(Protocol):
    """The operators of a vector. An integer on the right stands for itself in every lane."""

    def __add__(self, other: "Vector | int") -> "Vector": ...
    def __sub__(self, other: "Vector | int") -> "Vector": ...
    def __mul__(self, other: "Vector | int") -> "Vector": ...
    def __and__(self, other: "Vector | int") -> "Vector": ...
    def __or__(self, other: "Vector | int") -> "Vector": ...
    def __xor__(self, other: "Vector | int") -> "Vector": ...
    def __lshift__(self, other: "Vector | int") -> "Vector": ...
    def __rshift__(self, other: "Vector | int") -> "Vector": ...
    def __lt__(self, other: "Vector | int") -> int: ...
    def __gt__(self, other: "Vector | int") -> int: ...
    def __eq__(self, other: "Vector | int") -> int: ...  # type: ignore[override]


def aligned_zeros(size: int, dtype: DTypeLike) -> Cells:
    """Return zeros that start on a vector's boundary, so that no load spans two cache lines."""
    cells = np.zeros(size + _BITS // 8, dtype=dtype)
    return cells[-cells.ctypes.data % (_BITS // 8) // cells.itemsize :][:size]


class _VectorType(numba.types.Type):  # type: ignore[misc]
    def __init__(self, lane_bits: int) -> None:
        self.lane_bits = lane_bits
        super().__init__(f"Vector(int{lane_bits})")

    @property
    def llvm(self) -> Any:
        return ir.VectorType(ir.IntType(self.lane_bits), _BITS // self.lane_bits)


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        super().__init__(manager, vector, vector.llvm)


def _broadcast(builder: Any, value: Any, kind: Any) -> Any:
    if value.type == kind:
        return value
    index = ir.IntType(32)
    first = builder.insert_element(kind(None), builder.trunc(value, kind.element), index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, kind.count)(None))


def _flags(builder: Any, mask: Any, lanes: int) -> Any:
    bits = builder.trunc(mask, ir.IntType(lanes))
    return builder.bitcast(bits, ir.VectorType(ir.IntType(1), lanes))


def _call(builder: Any, name: str, vector: Any, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    name = f"llvm.{name}.v{vector.count}i{vector.element.width}"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, length: int) -> Any:
    """Return a pointer to `length` cells. The first two arguments are the array and the index."""
    array, index = (
        context.make_array(signature.args[0])(context, builder, arguments[0]),
        arguments[1],
    )
    if context.enable_boundscheck:
        for end in index, builder.add(index, index.type(length - 1)):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    return builder.gep(array.data, [index])


def _define_operator(function: Any, instruction: str) -> None:
    is_comparison = instruction in ("<", ">", "==")

    def typer(left: Any, right: Any) -> Any:
        if isinstance(left, _VectorType) and (right == left or right in numba.types.signed_domain):
            return numba.int64 if is_comparison else left
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = arguments[0], _broadcast(builder, arguments[1], arguments[0].type)
        if not is_comparison:
            return getattr(builder, instruction)(left, right)
        flags = builder.icmp_signed(instruction, left, right)
        return builder.zext(builder.bitcast(flags, ir.IntType(left.type.count)), ir.IntType(64))

    type_callable(function)(lambda context: typer)
    for right in _VectorType, numba.types.Integer:
        lower_builtin(function, _VectorType, right)(emit)


for _function, _instruction in {
    operator.add: "add",
    operator.sub: "sub",
    operator.mul: "mul",
    operator.and_: "and_",
    operator.or_: "or_",
    operator.xor: "xor",
    operator.lshift: "shl",
    operator.rshift: "ashr",
    operator.lt: "<",
    operator.gt: ">",
    operator.eq: "==",
}.items():
    _define_operator(_function, _instruction)


def _read(_: Any, cells: Any, index: Any) -> Any:
    """Return `cells[index]`, without the cost of allowing for a negative index."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cell = builder.load(_address(context, builder, signature, arguments, 1))
        return builder.sext(cell, ir.IntType(64))

    return numba.int64(cells, numba.int64), emit


def _load(_: Any, cells: Any, index: Any) -> Any:
    """Return the vector that starts at `cells[index]`."""
    vector = _VectorType(cells.dtype.bitwidth)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = _address(context, builder, signature, arguments, vector.llvm.count)
        return builder.load(builder.bitcast(first, vector.llvm.as_pointer()), align=2)

    return vector(cells, numba.int64), emit


def _store(_: Any, cells: Any, index: Any, value: Any) -> Any:
    """Write a vector, or one integer to as many cells, from `cells[index]` on."""
    kind = _VectorType(cells.dtype.bitwidth).llvm

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first = _address(context, builder, signature, arguments, kind.count)
        vector = _broadcast(builder, arguments[2], kind)
        builder.store(vector, builder.bitcast(first, kind.as_pointer()), align=2)

    return numba.void(cells, numba.int64, value), emit


def _store_selected(_: Any, cells: Any, index: Any, vector: Any, mask: Any) -> Any:
    """Write the lanes of a mask side by side, from `cells[index]` on."""
    kind = vector.llvm

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first = _address(context, builder, signature, arguments, kind.count)
        flags = _flags(builder, arguments[3], kind.count)
        _call(builder, "masked.compressstore", kind, ir.VoidType(), arguments[2], first, flags)

    return numba.void(cells, numba.int64, vector, numba.int64), emit


def _where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """Return `chosen` in the lanes of a mask, and `other` in the rest."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = _flags(builder, arguments[0], other.llvm.count)
        return builder.select(flags, _broadcast(builder, arguments[1], other.llvm), arguments[2])

    return other(numba.int64, chosen, other), emit


def _lane_by_lane(name: str, *vectors: Any) -> Any:
    kind = vectors[0].llvm
    return vectors[0](*vectors), lambda _, builder, __, values: _call(
        builder, name, kind, kind, *values
    )


def _larger(_: Any, left: Any, right: Any) -> Any:
    return _lane_by_lane("smax", left, right)


def _smaller(_: Any, left: Any, right: Any) -> Any:
    return _lane_by_lane("smin", left, right)


def _largest(_: Any, vector: Any) -> Any:
    """Return the largest value in any lane."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        value = _call(builder, "vector.reduce.smax", vector.llvm, vector.llvm.element, *arguments)
        return builder.sext(value, ir.IntType(64))

    return numba.int64(vector), emit


def _popcounts(_: Any, vector: Any) -> Any:
    return _lane_by_lane("ctpop", vector)


read: Callable[[Cells, int], int] = intrinsic(_read)
load: Callable[[Cells, int], Vector] = intrinsic(_load)
store: Callable[[Cells, int, Vector | int], None] = intrinsic(_store)
store_selected: Callable[[Cells, int, Vector, int], None] = intrinsic(_store_selected)
where: Callable[[int, Vector | int, Vector], Vector] = intrinsic(_where)
larger: Callable[[Vector, Vector], Vector] = intrinsic(_larger)
smaller: Callable[[Vector, Vector], Vector] = intrinsic(_smaller)
largest: Callable[[Vector], int] = intrinsic(_largest)
popcounts: Callable[[Vector], Vector] = intrinsic(_popcounts)
