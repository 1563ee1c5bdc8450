"""Reading columns of numbers as exact points in homogeneous coordinates."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from math import lcm

import numpy as np

from threshcap.models.base.errors import InputError
from threshcap.models.base.matrices import Integers, integer_array, magnitude
from threshcap.models.base.numbers import Ratio, is_number, parse_ratio
from threshcap.models.base.python_values import cell_text
from threshcap.models.formats.table import Table, is_missing
from threshcap.models.points import MAX_CUBE_INPUTS, PointSet, homogeneous

__all__ = ["point_set"]

MAX_DENOMINATOR_DIGITS = 10_000
MAX_TOTAL_DIGITS = 500_000_000

_BITS_PER_DIGIT = 3.33
_SMALL = 10**18
# A column's cells, a line each. Whatever these do not match is left to `parse_ratio`.
_INTEGERS = re.compile(r"(?:[-+]?+[0-9]{1,18}+\n)++")
_DECIMALS = re.compile(r"(?:[-+]?+[0-9]{1,40}+(?:\.[0-9]{0,40}+)?+(?:[eE][-+]?+[0-9]{1,2}+)?+\n)++")
_POWERS_OF_TEN = np.array([10**power for power in range(140)], dtype=object)
_TRUTH = {"false": 0, "true": 1}


def point_set(table: Table, columns: list[int], names: tuple[str, ...], advice: str) -> PointSet:
    """Read these columns as points. `advice` is added to the error about a column of text."""
    values = [_numbers(table, column, advice) for column in columns]
    whole = [column for column in values if isinstance(column, np.ndarray)]
    if len(whole) < len(values):
        ratios = [zip(v.tolist(), repeat(1)) if isinstance(v, np.ndarray) else v for v in values]
        return PointSet(integer_array(_homogeneous_rows(table, ratios)), names)
    rows = np.ones((len(table.numbers), len(whole) + 1), dtype=np.int64)
    for position, column in enumerate(whole):
        rows[:, position] = column
    return PointSet(rows, names, is_cube=_is_cube(whole))


def _is_cube(columns: list[Integers]) -> bool:
    """Whether the rows are the Boolean cube in its usual order, which no certificate lists."""
    if len(columns) > MAX_CUBE_INPUTS or len(columns[0]) != 2 ** len(columns):
        return False
    rows = np.arange(len(columns[0]))
    return all(np.array_equal(column, rows >> bit & 1) for bit, column in enumerate(columns))


def _numbers(table: Table, column: int, advice: str) -> Integers | Iterable[Ratio]:
    """A column's exact values: an array if all are small integers, or else ratios."""
    cells = table.columns[column]
    if isinstance(cells, np.ndarray):
        if not np.isfinite(cells).all():
            return _one_by_one(table, column, list(map(cell_text, cells.tolist())), advice)
        if magnitude(cells) < _SMALL and (cells.dtype.kind != "f" or not (cells % 1).any()):
            return cells.astype(np.int64) if cells.dtype.kind == "f" else cells
        return (value.as_integer_ratio() for value in cells.tolist())
    text = "\n".join(cells) + "\n"
    if text.count("\n") == len(cells):
        if _INTEGERS.fullmatch(text):
            return np.fromstring(text, dtype=np.int64, sep="\n")
        if _DECIMALS.fullmatch(text):
            return _decimals(text.lower().encode())
    if all(cell.lower() in _TRUTH for cell in cells):
        return np.array([_TRUTH[cell.lower()] for cell in cells])
    return _one_by_one(table, column, cells, advice)


def _decimals(text: bytes) -> Iterable[Ratio]:
    """Read decimals, one a line, all at once. Each is its digits times a power of ten.

    >>> list(_decimals(b"-1.25\\n3e2\\n4.5e-1\\n"))
    [(-125, 100), (300, 1), (45, 100)]
    """
    characters = np.frombuffer(text, dtype=np.uint8)
    ends, points, marks = (np.flatnonzero(characters == ord(sign)) for sign in "\n.e")
    with_point, with_exponent = np.searchsorted(ends, points), np.searchsorted(ends, marks)
    words = text.replace(b".", b"").replace(b"e", b" ").split()
    integers = np.array(list(map(int, words)), dtype=object)
    exponents = with_exponent + np.arange(len(marks)) + 1
    powers = np.zeros(len(ends), dtype=np.int64)
    powers[with_exponent] = integers[exponents]
    ends[with_exponent] = marks
    powers[with_point] -= ends[with_point] - points - 1
    tops = np.delete(integers, exponents)
    tops[powers > 0] *= _POWERS_OF_TEN[powers[powers > 0]]
    return zip(tops.tolist(), _POWERS_OF_TEN[np.maximum(-powers, 0)].tolist(), strict=True)


def _one_by_one(table: Table, column: int, cells: Sequence[str], advice: str) -> Iterator[Ratio]:
    for row, cell in enumerate(cells):
        try:
            yield parse_ratio(cell)
        except InputError as error:
            problem = str(error) if cell else "the cell is empty"
            if is_missing(cell) or cell == "-":
                problem += "; fill it in, or delete the row"
            elif not any(map(is_number, cells[:20])):
                problem += advice
            where = f"{table.row_text(row)}, {table.column_text(column)}"
            raise InputError(f"{where}: {problem}") from None


def _homogeneous_rows(table: Table, columns: list[Iterable[Ratio]]) -> list[list[int]]:
    """Put each row over its common denominator.

    A short cell such as 1e-999 lengthens its whole row, so the size is checked as it grows.
    """
    rows: list[list[int]] = []
    bits = 0
    for point in zip(*columns, strict=True):
        scale = 1
        for denominator in {denominator for _, denominator in point}:
            scale = lcm(scale, denominator)
            if scale.bit_length() > MAX_DENOMINATOR_DIGITS * _BITS_PER_DIGIT:
                raise InputError(
                    f"{table.row_text(len(rows))}: the common denominator is past the limit of "
                    f"{MAX_DENOMINATOR_DIGITS:,} digits"
                )
        rows.append(homogeneous(point))
        bits += sum(map(int.bit_length, rows[-1]))
        if bits > MAX_TOTAL_DIGITS * _BITS_PER_DIGIT:
            raise InputError(f"the table is past the limit of {MAX_TOTAL_DIGITS:,} digits in all")
    return rows
