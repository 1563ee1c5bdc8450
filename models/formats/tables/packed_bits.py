"""Columns of bit strings, such as 011, in which each digit is a coordinate."""

import re

import numpy as np

from threshcap.models.base.matrices import Integers
from threshcap.models.formats.pacing import spend
from threshcap.models.formats.table import Column, Table, check_table_size

__all__ = ["bits_of", "packed_columns"]


def packed_columns(table: Table, coordinates: list[int]) -> dict[int, int]:
    """The columns of bit strings, each with its number of bits.

    The strings have one length, and some begin with 0, as no number does. A column of other
    strings of zeros and ones holds numbers, and gets a warning where that is in doubt.
    """
    binary = [column for column in coordinates if _is_binary(table.columns[column])]
    lengths = {column: set(map(len, table.columns[column])) for column in binary}
    padded = [column for column in binary if _has_leading_zero(table.columns[column])]
    packed = [column for column in padded if len(lengths[column]) == 1]
    for column in binary:
        is_even = len(lengths[column]) == 1 and len(set(table.columns[column])) > 1
        is_doubtful = column in padded or (is_even and bool(packed or len(coordinates) == 1))
        if column in packed:
            table.notes.append(f"{table.column_text(column)} holds bits, each digit a coordinate")
        elif is_doubtful:
            table.doubts.append(
                f"{table.column_text(column)} is read as decimal numbers; "
                "if its digits are bits, put spaces between them"
            )
    bits = {column: max(lengths[column]) for column in packed}
    width = sum(bits.get(column, 1) for column in coordinates)
    check_table_size(width * len(table.numbers), width)
    return bits


def bits_of(cells: Column) -> Integers:
    """A column of bit strings as a matrix, with a column for each digit from the left."""
    digits = np.frombuffer("".join(cells).encode(), dtype=np.int8) - ord("0")
    return digits.reshape(len(cells), -1)


def _is_binary(cells: Column) -> bool:
    """Whether the cells hold only zeros and ones, and some hold several."""
    if isinstance(cells, np.ndarray) or cells[0].strip("01"):
        return False
    spend(len(cells))
    digits = "".join(cells)
    return len(digits) > len(cells) and all(cells) and bool(re.fullmatch("[01]*+", digits))


def _has_leading_zero(cells: Column) -> bool:
    return any(len(cell) > 1 and cell[0] == "0" for cell in cells)
