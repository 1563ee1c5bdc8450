"""Boolean functions written on the command line."""

import re
from collections.abc import Callable

import numpy as np

from threshcap.models.errors import InputError, quoted
from threshcap.models.formats.expression import read_expression
from threshcap.models.matrices import Bits, Integers, exact_product
from threshcap.models.numbers import parse_ratio
from threshcap.models.points import (
    DONT_CARE,
    LabelledPoints,
    PointSet,
    check_cube_size,
    homogeneous,
)

__all__ = ["looks_like_literal", "read_literal"]

_FAMILIES: dict[str, Callable[[Integers, int], Bits]] = {
    "parity": lambda ones, inputs: ones % 2 == 1,
    "majority": lambda ones, inputs: 2 * ones > inputs,
}
_TRUTH_TABLE = re.compile(r"0[xXbB][\w-]*")
_FAMILY = re.compile(r"([A-Za-z]{2,}):([^/\\]*)")
_OPERATOR = re.compile(r"[&|^~!()¬\N{LOGICAL AND}\N{LOGICAL OR}\N{CIRCLED PLUS}]|->|\s")
_PATH_MARK = re.compile(r"[/\\]|\.[A-Za-z]")


def looks_like_literal(text: str) -> bool:
    """Tell a literal from the name of a missing file, so that a typo is not read as a variable."""
    text = text.strip()
    if text.startswith("[") and text.endswith("]"):
        return True
    if _PATH_MARK.search(text):
        return False
    return bool(
        text.startswith("[")
        or _TRUTH_TABLE.fullmatch(text)
        or _FAMILY.fullmatch(text)
        or _OPERATOR.search(text)
        or re.fullmatch(r"[A-Za-z][0-9]*|[0-9]+", text)
    )


def read_literal(text: str) -> LabelledPoints:
    """Read a truth table, a named family, a voting rule or an expression.

    >>> [read_literal(text).labels.ravel().tolist() for text in ("0x8", "parity:2", "[2; 2,1]")]
    [[0, 0, 0, 1], [0, 1, 1, 0], [0, 1, 0, 1]]
    """
    text = text.strip()
    try:
        if text.isdigit():
            raise InputError("a truth table needs 0b in front if binary, or 0x if hexadecimal")
        if _TRUTH_TABLE.fullmatch(text):
            return _read_truth_table(text.lower().replace("_", ""))
        if text.startswith("["):
            return _read_voting_rule(text)
        if match := _FAMILY.fullmatch(text):
            return _read_family(match[1].lower(), match[2].strip())
    except InputError as error:
        raise InputError(f"{quoted(text)}: {error}") from None
    return read_expression(text)


def _read_truth_table(text: str) -> LabelledPoints:
    is_hex, digits = text[1] == "x", text[2:]
    if stray := re.search("[^0-9a-f]" if is_hex else "[^01-]", digits):
        raise InputError(f"{quoted(stray[0])} is not a {'hex' if is_hex else 'binary'} digit")
    size = len(digits) * (4 if is_hex else 1)
    if size < 2 or size.bit_count() != 1:
        raise InputError(f"a truth table has 2, 4, 8, ... bits, not {size}; add leading zeros")
    check_cube_size(size.bit_length() - 1)
    bits = f"{int(digits, 16):0{size}b}" if is_hex else digits
    values = [DONT_CARE if bit == "-" else int(bit) for bit in reversed(bits)]
    return LabelledPoints.from_truth_table(np.array(values))


def _read_family(name: str, size: str) -> LabelledPoints:
    if name not in _FAMILIES:
        raise InputError(f"the named functions are {' and '.join(f'{f}:N' for f in _FAMILIES)}")
    if not re.fullmatch(r"[0-9]{1,18}", size):
        raise InputError(f"give the number of inputs, as in {name}:5")
    inputs = int(size)
    check_cube_size(inputs)
    ones = np.bitwise_count(np.arange(2**inputs))
    return LabelledPoints.from_truth_table(_FAMILIES[name](ones, inputs))


def _read_voting_rule(text: str) -> LabelledPoints:
    match = re.fullmatch(r"\[([^;:]+)[;:]([^;:]+)\]", text)
    if match is None:
        raise InputError("a voting rule is written [quota; w1, w2, ...]")
    cells = [*re.split(r"\s*,\s*|\s+", match[2].strip()), match[1].strip()]
    check_cube_size(len(cells) - 1)
    *weights, quota, _ = homogeneous([parse_ratio(cell) for cell in cells])
    surplus = exact_product(PointSet.cube(len(weights)).rows, [*weights, -quota])
    return LabelledPoints.from_truth_table(surplus >= 0)
