"""Reading columns of numbers as exact points in homogeneous coordinates."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import chain, count, repeat
from math import lcm
from typing import Any, NamedTuple

import numpy as np

from threshcap.models.base.errors import InputError
from threshcap.models.base.matrices import Integers, integer_array, magnitude
from threshcap.models.base.numbers import Ratio, is_number, parse_ratio
from threshcap.models.formats.pacing import spend
from threshcap.models.formats.table import Table, is_absent, is_missing
from threshcap.models.formats.tables.packed_bits import bits_of
from threshcap.models.points import MAX_CUBE_INPUTS, PointSet, homogeneous

__all__ = ["point_set"]

MAX_DENOMINATOR_DIGITS = 10_000
MAX_TOTAL_DIGITS = 500_000_000

_BITS_PER_DIGIT = 3.33
_SMALL = 10**18
_BLOCK = 4096
_LONG_COLUMN = 256
# A column's cells, a line each. Whatever these do not match is left to `parse_ratio`.
_INTEGERS = re.compile(r"(?:[-+]?+[0-9]{1,18}+\n)++")
_SHORT_DECIMALS = re.compile(r"(?:[-+]?+[0-9]{1,9}+(?:\.[0-9]{0,9}+)?+\n)++")
_DECIMALS = re.compile(r"(?:[-+]?+[0-9]{1,40}+(?:\.[0-9]{0,40}+)?+(?:[eE][-+]?+[0-9]{1,2}+)?+\n)++")
_POWERS_OF_TEN = np.array([10**power for power in range(140)], dtype=object)
_TRUTH = {"false": 0, "true": 1}


class _Scaled(NamedTuple):
    """A column of small integers over one denominator."""

    numerators: Integers
    denominator: int = 1


def point_set(
    table: Table, columns: list[int], packed: Container[int], names: tuple[str, ...], advice: str
) -> PointSet:
    """Read these columns as points. Those in `packed` hold bit strings.

    `advice` is added to the error about a column of text.
    """
    values: list[_Scaled | Iterable[Ratio]] = []
    for column in columns:
        spend(len(table.numbers))
        if column in packed:
            values += map(_Scaled, bits_of(table.columns[column]))
        else:
            values.append(_numbers(table, column, advice))
    scaled = [column for column in values if isinstance(column, _Scaled)]
    scale = lcm(*(column.denominator for column in scaled))
    sizes = (max(magnitude(tops), 1) * (scale // bottom) for tops, bottom in scaled)
    if len(scaled) < len(values) or max(scale, *sizes) >= _SMALL:
        return PointSet(_homogeneous_rows(table, list(map(_ratios, values))), names)
    is_cube = scale == 1 and _is_cube([column.numerators for column in scaled])
    return PointSet(_small_rows(scaled, scale), names, is_cube)


def _small_rows(columns: list[_Scaled], scale: int) -> Integers:
    """The points in homogeneous form, given a common denominator that keeps them in int64."""
    rows = np.full((len(columns[0].numerators), len(columns) + 1), scale, dtype=np.int64)
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK]
        spend(block.size)
        for position, (numerators, denominator) in enumerate(columns):
            block[:, position] = numerators[start : start + _BLOCK]
            block[:, position] *= scale // denominator
        if scale > 1:
            block //= np.gcd.reduce(block, axis=1, keepdims=True)
    return rows


def _ratios(column: _Scaled | Iterable[Ratio]) -> Iterable[Ratio]:
    if isinstance(column, _Scaled):
        return zip(_items(column.numerators), repeat(column.denominator))
    return column


def _blocks(cells: Any) -> Iterator[Any]:
    return (cells[start : start + _BLOCK] for start in range(0, len(cells), _BLOCK))


def _items(array: Integers) -> Iterator[Any]:
    """An array's entries as Python numbers, made a block at a time."""
    return chain.from_iterable(block.tolist() for block in _blocks(array))


def _is_cube(columns: list[Integers]) -> bool:
    """Whether the rows are the Boolean cube in its usual order, which no certificate lists."""
    if len(columns) > MAX_CUBE_INPUTS or len(columns[0]) != 2 ** len(columns):
        return False
    rows = np.arange(len(columns[0]))
    return all(np.array_equal(column, rows >> bit & 1) for bit, column in enumerate(columns))


def _numbers(table: Table, column: int, advice: str) -> _Scaled | Iterable[Ratio]:
    """A column's exact values, read all at once where their form allows it."""
    cells = table.columns[column]
    if isinstance(cells, np.ndarray):
        if not np.isfinite(cells).all():
            row = int(np.isfinite(cells).argmin())
            raise _fault(table, row, column, f"'{cells[row]}' is not a number", advice)
        if magnitude(cells) < _SMALL and (
            cells.dtype.kind != "f" or (cells == cells.round()).all()
        ):
            return _Scaled(cells.astype(np.int64) if cells.dtype.kind == "f" else cells)
        return (value.as_integer_ratio() for value in _items(cells))
    if len(cells) > _LONG_COLUMN and (scaled := _few_values(cells)):
        return scaled
    text = "\n".join(cells) + "\n"
    if text.count("\n") == len(cells):
        if _INTEGERS.fullmatch(text):
            return _Scaled(np.fromstring(text, dtype=np.int64, sep="\n"))
        if _SHORT_DECIMALS.fullmatch(text):
            return _short_decimals(text)
        if _DECIMALS.fullmatch(text):
            texts = ("\n".join(block).lower() + "\n" for block in _blocks(cells))
            return chain.from_iterable(_decimals(text.encode()) for text in texts)
    if all(cell.lower() in _TRUTH for cell in cells):
        return _Scaled(np.array([_TRUTH[cell.lower()] for cell in cells]))
    return _one_by_one(table, column, cells, advice)


def _few_values(cells: Sequence[str]) -> _Scaled | None:
    """Read a column with only a few different cells, all short decimals, by reading each once."""
    code_of = defaultdict[str, int](count().__next__)
    try:
        codes = np.frombuffer(bytes(map(code_of.__getitem__, cells)), dtype=np.uint8)
    except ValueError:  # A code is past 255.
        return None
    text = "\n".join(code_of) + "\n"
    if text.count("\n") != len(code_of) or not _SHORT_DECIMALS.fullmatch(text):
        return None
    numerators, denominator = _short_decimals(text)
    smallest_type = np.min_scalar_type(-magnitude(numerators) - 1)
    return _Scaled(numerators.astype(smallest_type)[codes], denominator)


def _short_decimals(text: str) -> _Scaled:
    """Read decimals, one a line, that have at most nine digits on each side of the point.

    >>> _short_decimals("-1.25\\n3\\n0.5\\n")
    _Scaled(numerators=array([-125,  300,   50]), denominator=100)
    """
    characters = np.frombuffer(text.encode(), dtype=np.uint8)
    ends, points = (np.flatnonzero(characters == ord(sign)) for sign in "\n.")
    with_point = np.searchsorted(ends, points)
    places = np.zeros(len(ends), dtype=np.int64)
    places[with_point] = ends[with_point] - points - 1
    digits = np.fromstring(text.replace(".", ""), dtype=np.int64, sep="\n")
    return _Scaled(digits * 10 ** (places.max() - places), 10 ** int(places.max()))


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
            raise _fault(table, row, column, str(error), advice) from None


def _fault(table: Table, row: int, column: int, problem: str, advice: str) -> InputError:
    """The error for a cell that is no number, with its place and what to do about it."""
    cells = table.columns[column]
    cell = str(cells[row])
    if is_absent(cell) or cell == "-":
        problem = problem if cell else "the cell is empty"
        problem += "; fill it in, delete the row, or pass --skip-incomplete"
    elif is_missing(cell):
        problem += "; correct it, or delete the row"
    elif not any(is_number(str(other)) for other in cells[:20]):
        problem += advice
    return InputError(f"{table.row_text(row)}, {table.column_text(column)}: {problem}")


def _homogeneous_rows(table: Table, columns: list[Iterable[Ratio]]) -> Integers:
    """Put each row over its common denominator.

    A short cell such as 1e-999 lengthens its whole row, so the size is checked as it grows.
    """
    blocks: list[Integers] = []
    rows: list[list[int]] = []
    bits = 0
    for row, point in enumerate(zip(*columns, strict=True)):
        if len(rows) * len(point) >= _BLOCK:
            blocks.append(integer_array(rows))
            rows = []
        scale = 1
        for denominator in {denominator for _, denominator in point}:
            scale = lcm(scale, denominator)
            if scale.bit_length() > MAX_DENOMINATOR_DIGITS * _BITS_PER_DIGIT:
                raise InputError(
                    f"{table.row_text(row)}: the common denominator is past the limit of "
                    f"{MAX_DENOMINATOR_DIGITS:,} digits"
                )
        rows.append(homogeneous(point))
        row_bits = sum(map(int.bit_length, rows[-1]))
        spend(len(point) + row_bits // 64)
        bits += row_bits
        if bits > MAX_TOTAL_DIGITS * _BITS_PER_DIGIT:
            raise InputError(f"the table is past the limit of {MAX_TOTAL_DIGITS:,} digits in all")
    return np.concatenate([*blocks, integer_array(rows)])
