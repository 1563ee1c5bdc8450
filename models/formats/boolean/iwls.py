"""IWLS .truth files and literals: truth tables as digits, with the all-ones input first."""

import re

import numpy as np

from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.matrices import Integers
from threshcap.models.formats.text_files import statements
from threshcap.models.formats.truth_tables import check_function_size, labelled_cube
from threshcap.models.points import DONT_CARE, LabelledPoints, check_cube_size

__all__ = ["binary_table", "check_table_length", "read_truth"]


def read_truth(lines: list[str]) -> LabelledPoints:
    """Read a .truth file, in which each line is the truth table of one output."""
    rows = list(statements(lines))
    if not rows:
        raise InputError("holds no truth table")
    first, size = rows[0][0], len(rows[0][1])
    tables = []
    for number, digits in rows:
        try:
            tables.append(binary_table(digits))
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
        if len(digits) != size:
            raise InputError(f"line {number} has {len(digits)} digits, but line {first} has {size}")
        check_function_size(size.bit_length() - 1, len(rows))
    note = "truth tables, a line for each output, with the all-ones input first"
    return labelled_cube(np.column_stack(tables), notes=[note])


def binary_table(digits: str) -> Integers:
    if stray := re.search("[^01-]", digits):
        raise InputError(f"{quoted(stray[0])} is not a binary digit")
    check_table_length(len(digits))
    characters = np.frombuffer(digits.encode(), dtype=np.int8)[::-1]
    return np.where(characters == ord("-"), DONT_CARE, characters - ord("0"))


def check_table_length(size: int) -> None:
    if size < 2 or size.bit_count() != 1:
        raise InputError(f"a truth table has 2, 4, 8, ... bits, not {size}; keep leading zeros")
    check_cube_size(size.bit_length() - 1)
