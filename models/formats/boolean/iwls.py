"""IWLS .truth files and literals: truth tables as digits, with the all-ones input first."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.matrices import Integers
from threshcap.models.formats.text_files import statements
from threshcap.models.formats.truth_tables import check_function_size, labelled_cube
from threshcap.models.points import DONT_CARE, LabelledPoints, check_cube_size

__all__ = [
    "TABLE_LITERAL",
    "are_table_literals",
    "binary_digits",
    "label_matrix",
    "read_table_literals",
    "read_truth",
]

TABLE_LITERAL = re.compile(r"0[xXbB][\w-]*")

_NOT_BINARY, _NOT_HEX = re.compile("[^01-]"), re.compile("[^0-9a-f]")


def read_truth(lines: list[str], deadline: Deadline) -> LabelledPoints:
    """Read a .truth file, in which each line is the truth table of one output.

    The whole file is hexadecimal if any line starts with 0x or has a digit above 1.
    """
    rows = list(statements(lines, deadline))
    if not rows:
        raise InputError("holds no truth table")
    texts = [text.lower() for _, text in rows]
    # 0b10 is also four hexadecimal digits; no other table in binary has a length that fits both.
    if all(text.startswith("0b") and len(text) != 4 for text in texts):
        is_hex = False
    else:
        is_hex = any(re.search("^0x|[2-9a-f]", text) for text in texts)
        texts = [("0x" if is_hex else "0b") + text.removeprefix("0x") for text in texts]
    base = "hexadecimal truth tables" if is_hex else "truth tables"
    note = f"{base}, a line for each output, with the all-ones input first"
    return _read_tables(texts, lambda index: f"line {rows[index][0]}", note, deadline)


def are_table_literals(value: Any) -> bool:
    """Whether this is a sequence of literals such as "0xe8"."""
    is_flat = isinstance(value, list | tuple) or getattr(value, "ndim", None) == 1
    return (
        is_flat
        and len(value) > 0
        and all(isinstance(text, str) and TABLE_LITERAL.fullmatch(text.strip()) for text in value)
    )


def read_table_literals(literals: Sequence[str], deadline: Deadline) -> LabelledPoints:
    """Read literals such as "0xe8" as one output each."""
    note = "truth tables, one for each output, with the all-ones input first"
    return _read_tables(
        [text.strip() for text in literals], lambda k: f"table {k + 1}", note, deadline
    )


def _read_tables(
    literals: list[str], place: Callable[[int], str], note: str, deadline: Deadline
) -> LabelledPoints:
    tables: list[str] = []
    for index, literal in enumerate(literals):
        deadline.spend(1 + len(literal) // 20)
        try:
            tables.append(binary_digits(literal))
        except InputError as error:
            raise InputError(f"{place(index)}: {error}") from None
        size = len(tables[0])
        if index == 0:
            check_function_size(size.bit_length() - 1, len(literals))
        elif len(tables[-1]) != size:
            raise InputError(
                f"{place(index)} has {len(tables[-1])} bits, but {place(0)} has {size}"
            )
    return labelled_cube(label_matrix(tables), notes=[note])


def binary_digits(literal: str) -> str:
    """The bits of a truth table that begins with 0x or 0b.

    >>> binary_digits("0x0E"), binary_digits("0b1-_00")
    ('00001110', '1-00')
    """
    digits, is_hex = literal[2:].lower().replace("_", ""), literal[1] in "xX"
    if stray := (_NOT_HEX if is_hex else _NOT_BINARY).search(digits):
        raise InputError(f"{quoted(stray[0])} is not a {'hex' if is_hex else 'binary'} digit")
    size = 4 * len(digits) if is_hex else len(digits)
    if size < 2 or size.bit_count() != 1:
        raise InputError(f"a truth table has 2, 4, 8, ... bits, not {size}; keep leading zeros")
    check_cube_size(size.bit_length() - 1)
    return f"{int(digits, 16):0{size}b}" if is_hex else digits


def label_matrix(tables: list[str]) -> Integers:
    """Turn strings of bits into labels, with a row for each point and a column for each table."""
    characters = np.frombuffer("".join(tables).encode(), dtype=np.int8).reshape(len(tables), -1)
    return np.where(characters == ord("-"), DONT_CARE, characters - ord("0")).T[::-1]
