"""Vector instructions on rows of `LANES` floats, which the compiler does not find by itself.

Every matrix here is C-contiguous with exactly `LANES` columns. Numba's bounds checks, when they
are on, cover the rows.
"""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from threshcap.models.base.matrices import Floats

__all__ = ["LANES", "combine", "mix", "signs"]

LANES = 12

_ROW = ir.VectorType(ir.DoubleType(), LANES)
_MATRIX, _INDEX, _FLOAT = numba.float64[:, ::1], numba.int64, numba.float64


class _Emitter:
    def __init__(self, context: Any, builder: Any) -> None:
        self._context, self._builder = context, builder

    def entry(self, matrix: Any, row: Any, column: Any) -> Any:
        context, builder = self._context, self._builder
        array = context.make_array(_MATRIX)(context, builder, matrix)
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, row, builder.extract_value(array.shape, 0))
        return builder.gep(array.data, [builder.add(builder.mul(row, row.type(LANES)), column)])

    def load(self, matrix: Any, row: Any) -> Any:
        return self._builder.load(self._row(matrix, row), align=8)

    def store(self, value: Any, matrix: Any, row: Any) -> None:
        self._builder.store(value, self._row(matrix, row), align=8)

    def spread(self, number: Any) -> Any:
        lane = ir.IntType(32)
        first = self._builder.insert_element(_ROW(None), number, lane(0))
        return self._builder.shuffle_vector(first, first, ir.VectorType(lane, LANES)(None))

    def call(self, name: str, *rows: Any) -> Any:
        kind = ir.FunctionType(_ROW, [_ROW] * len(rows))
        function = cgutils.get_or_insert_function(
            self._builder.module, kind, f"llvm.{name}.v{LANES}f64"
        )
        return self._builder.call(function, rows)

    def _row(self, matrix: Any, row: Any) -> Any:
        return self._builder.bitcast(self.entry(matrix, row, row.type(0)), _ROW.as_pointer())


def _combine(_: Any, matrix: Any, to: Any, a: Any, x: Any, b: Any, y: Any, scale: Any) -> Any:
    """Row `to` becomes (row a * x + row b * y) * scale, rounded to integers."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        rows, (matrix, to, a, x, b, y, scale) = _Emitter(context, builder), arguments
        second = builder.fmul(rows.load(matrix, b), rows.spread(y))
        total = rows.call("fmuladd", rows.load(matrix, a), rows.spread(x), second)
        rows.store(rows.call("rint", builder.fmul(total, rows.spread(scale))), matrix, to)

    return numba.void(_MATRIX, _INDEX, _INDEX, _FLOAT, _INDEX, _FLOAT, _FLOAT), emit


def _mix(_: Any, out: Any, to: Any, factors: Any, at: Any, matrix: Any, first: Any, n: Any) -> Any:
    """`out[to] = factors[at, :n] @ matrix[first : first + n]`"""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        rows, (out, to, factors, at, matrix, first, n) = _Emitter(context, builder), arguments
        total = cgutils.alloca_once_value(builder, _ROW(None))
        with cgutils.for_range(builder, n) as loop:
            factor = rows.spread(builder.load(rows.entry(factors, at, loop.index)))
            row = rows.load(matrix, builder.add(first, loop.index))
            builder.store(rows.call("fmuladd", row, factor, builder.load(total)), total)
        rows.store(builder.load(total), out, to)

    return numba.void(_MATRIX, _INDEX, _MATRIX, _INDEX, _MATRIX, _INDEX, _INDEX), emit


def _signs(_: Any, matrix: Any, row: Any, level: Any, sign: Any) -> Any:
    """The lanes, as bits, where (entry - level) * sign is positive."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        rows, (matrix, row, level, sign) = _Emitter(context, builder), arguments
        excess = builder.fsub(rows.load(matrix, row), rows.spread(level))
        flags = builder.fcmp_ordered(">", builder.fmul(excess, rows.spread(sign)), _ROW(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))

    return _INDEX(_MATRIX, _INDEX, _FLOAT, _FLOAT), emit


combine: Callable[[Floats, int, int, float, int, float, float], None] = intrinsic(_combine)
mix: Callable[[Floats, int, Floats, int, Floats, int, int], None] = intrinsic(_mix)
signs: Callable[[Floats, int, float, float], int] = intrinsic(_signs)
