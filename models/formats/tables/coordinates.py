"""Reading columns of numbers as exact points: all at once where they allow it, or cell by cell."""

import re
from collections.abc import Iterator, Sequence
from math import lcm
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshcap.models.base.errors import InputError
from threshcap.models.base.matrices import Integers, integer_array, magnitude
from threshcap.models.base.numbers import Ratio, is_number, parse_ratio
from threshcap.models.base.python_values import cell_text
from threshcap.models.bulk_rows import BITS_PER_DIGIT, Factored, bulk_rows, check_total_size
from threshcap.models.formats.table import Table, is_absent, is_missing
from threshcap.models.points import MAX_CUBE_INPUTS, TALL, FloatPoints, PointSet, homogeneous

__all__ = ["point_set"]

MAX_DENOMINATOR_DIGITS = 10_000

_CELLS_PER_BLOCK = 4096
# A column's cells, a line each. Whatever this does not match is left to `parse_ratio`.
_DECIMALS = re.compile(r"(?:[-+]?+[0-9]{1,40}+(?:\.[0-9]{0,40}+)?+(?:e[-+]?+[0-9]{1,2}+)?+\n)++")
_TRUTH = {"false": 0, "true": 1}


def point_set(table: Table, columns: list[int], names: tuple[str, ...], advice: str) -> PointSet:
    """Read these columns as points. `advice` is added to the error about a column of text."""
    matrix = _as_matrix(table, columns)
    if matrix is not None:
        if matrix.dtype.kind == "f" and TALL < len(matrix) != 2 ** len(columns):
            return PointSet(FloatPoints(matrix.copy(), table.floats), names)
        rows = bulk_rows([matrix], table.floats, table.deadline)
        return PointSet(rows, names, _is_cube(rows))
    bulk = [_in_bulk(table, column) for column in columns]
    parts = [part for part in bulk if part is not None]
    if len(parts) == len(columns):
        rows = bulk_rows(parts, table.floats, table.deadline)
    else:
        rows = _exact_rows(table, [_one_by_one(table, column, advice) for column in columns])
    return PointSet(rows, names, _is_cube(rows))


def _as_matrix(table: Table, columns: list[int]) -> NDArray[Any] | None:
    """The columns as one array of finite numbers, if they are arrays and one type holds them all.

    It is a view of the user's array where that is possible.
    """
    arrays = [cells for k in columns if isinstance(cells := table.columns[k], np.ndarray)]
    if len(arrays) < len(columns):
        return None
    types = {array.dtype for array in arrays}
    common = np.result_type(*types)
    if common.kind == "f" and len(types) > 1:
        # A narrower float prints as another decimal once widened, and a large integer is rounded.
        for array in (array for array in arrays if array.dtype != common):
            if array.dtype.kind == "f" or magnitude(array) >> np.finfo(common).nmant:
                return None
    matrix, first, end = table.matrix, columns[0], columns[-1] + 1
    is_view = matrix is not None and matrix.dtype == common and end <= matrix.shape[1]
    if matrix is not None and is_view and columns == list(range(first, end)):
        matrix = matrix[:, first:end]
    else:
        matrix = np.array(arrays, dtype=common).T
    return matrix if common.kind != "f" or np.isfinite(matrix).all() else None


def _is_cube(rows: Integers) -> bool:
    """Whether the rows are the Boolean cube in its usual order, which no certificate lists."""
    inputs = rows.shape[1] - 1
    if inputs > MAX_CUBE_INPUTS or len(rows) != 2**inputs or (rows[:, -1] != 1).any():
        return False
    return all(np.array_equal(rows[:, k], np.arange(len(rows)) >> k & 1) for k in range(inputs))


def _in_bulk(table: Table, column: int) -> NDArray[Any] | Factored | None:
    """A column's values, or None unless they are all finite floats, decimals, or true and false."""
    cells = table.columns[column]
    table.deadline.spend(len(cells))
    if isinstance(cells, np.ndarray):
        return cells if np.isfinite(cells).all() else None
    text = "\n".join(cells).lower() + "\n"
    if text.count("\n") == len(cells) and _DECIMALS.fullmatch(text):
        return _decimals(text.encode())
    if _are_truth_values(cells):
        return np.array([_TRUTH[cell.lower()] for cell in cells], dtype=np.int8)
    return None


def _decimals(text: bytes) -> Integers | Factored:
    """Read decimals, one a line. Each is its digits times a power of ten.

    >>> [side.tolist() for side in _decimals(b"-1.25\\n3e2\\n4.5e-1\\n")[:2]]
    [[-125, 3, 45], [-2, 2, -2]]
    """
    characters = np.frombuffer(text, dtype=np.uint8)
    ends, points, marks = (np.flatnonzero(characters == ord(sign)) for sign in "\n.e")
    words = text.replace(b".", b"").replace(b"e", b" ")
    if np.diff(ends, prepend=-1).max() <= 19:
        integers = np.fromstring(words, dtype=np.int64, sep=" ")
    else:
        integers = integer_array(list(map(int, words.split())))
    if not len(points) and not len(marks):
        return integers.astype(np.min_scalar_type(-magnitude(integers) - 1))
    with_point, with_exponent = np.searchsorted(ends, points), np.searchsorted(ends, marks)
    exponents = with_exponent + np.arange(len(marks)) + 1
    powers = np.zeros(len(ends), dtype=np.int16)
    powers[with_exponent] = integers[exponents]
    ends[with_exponent] = marks
    powers[with_point] -= ends[with_point] - points - 1
    return Factored(np.delete(integers, exponents), powers, powers)


def _one_by_one(table: Table, column: int, advice: str) -> Iterator[Ratio]:
    cells = table.columns[column]
    is_array = isinstance(cells, np.ndarray)
    is_truth = not is_array and _are_truth_values(cells)
    for row, cell in enumerate(cells):
        text = cell_text(cell, table.floats) if is_array else cell
        try:
            yield (_TRUTH[text.lower()], 1) if is_truth else parse_ratio(text)
        except InputError as error:
            if is_missing(text) or text == "-":
                advice = "" if is_absent(text) or text == "-" else "; correct it, or delete the row"
            elif is_array or any(map(is_number, cells[:20])):
                advice = ""
            raise table.fault(row, column, f"{error}{advice}") from None


def _are_truth_values(cells: Any) -> bool:
    return all(cell.lower() in _TRUTH for cell in cells)


def _exact_rows(table: Table, columns: Sequence[Iterator[Ratio]]) -> Integers:
    """Put each row over its common denominator, and check the size as it grows."""
    blocks: list[Integers] = []
    rows: list[list[int]] = []
    bits = 0
    for row, point in enumerate(zip(*columns, strict=True)):
        if len(rows) * len(point) >= _CELLS_PER_BLOCK:
            blocks.append(integer_array(rows))
            rows = []
        scale = 1
        for denominator in {denominator for _, denominator in point}:
            scale = lcm(scale, denominator)
            if scale.bit_length() > MAX_DENOMINATOR_DIGITS * BITS_PER_DIGIT:
                raise InputError(
                    f"{table.row_text(row)}: the common denominator is past the limit of "
                    f"{MAX_DENOMINATOR_DIGITS:,} digits"
                )
        rows.append(homogeneous(point))
        row_bits = sum(map(int.bit_length, rows[-1]))
        table.deadline.spend(len(point) + row_bits // 64)
        check_total_size(bits := bits + row_bits)
    return np.concatenate([*blocks, integer_array(rows)])
