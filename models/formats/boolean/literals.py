"""Literals: Boolean functions written out, as in `0xe8`, `parity:5` and `[3; 2,1,1]`."""

import re
from collections.abc import Callable

import numpy as np

from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.matrices import Bits, Integers
from threshcap.models.base.numbers import parse_ratio
from threshcap.models.formats.boolean.expression import read_expression
from threshcap.models.formats.boolean.iwls import binary_table, check_table_length
from threshcap.models.points import LabelledPoints, check_cube_size, homogeneous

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
    """Whether text that names no file is a literal, rather than a mistyped path."""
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
    digits = text[2:]
    if text[1] == "x":
        if stray := re.search("[^0-9a-f]", digits):
            raise InputError(f"{quoted(stray[0])} is not a hex digit")
        check_table_length(4 * len(digits))
        digits = f"{int(digits, 16):0{4 * len(digits)}b}"
    return LabelledPoints.from_truth_table(binary_table(digits))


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
    # Comparing the sums of two halves keeps memory small, however long the weights are.
    low, high = (
        _subset_sums(weights[: len(weights) // 2]),
        _subset_sums(weights[len(weights) // 2 :]),
    )
    return LabelledPoints.from_truth_table((low >= quota - high[:, None]).ravel())


def _subset_sums(weights: list[int]) -> Integers:
    sums = [0]
    for weight in weights:
        sums += [total + weight for total in sums]
    return np.array(sums, dtype=object)
