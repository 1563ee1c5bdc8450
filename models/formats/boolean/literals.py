"""Literals: Boolean functions written out, as in `0xe8`, `parity:5` and `[3; 2,1,1]`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from threshcap.models.base.errors import InputError, caution, quoted
from threshcap.models.base.matrices import Bits, Integers
from threshcap.models.base.numbers import parse_ratio
from threshcap.models.formats.boolean.expression import read_expression
from threshcap.models.formats.boolean.iwls import TABLE_LITERAL, binary_digits, label_matrix
from threshcap.models.points import LabelledPoints, check_cube_size, homogeneous

__all__ = ["check_not_hex", "looks_like_literal", "read_literal"]

_FAMILIES: dict[str, Callable[[Integers, int], Bits]] = {
    "parity": lambda ones, inputs: ones % 2 == 1,
    "majority": lambda ones, inputs: 2 * ones > inputs,
}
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
        or TABLE_LITERAL.fullmatch(text)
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
        if TABLE_LITERAL.fullmatch(text):
            return LabelledPoints.from_truth_table(label_matrix([binary_digits(text)]))
        if text.startswith("["):
            return _read_voting_rule(text)
        if match := _FAMILY.fullmatch(text):
            return _read_family(match[1].lower(), match[2].strip())
    except InputError as error:
        raise InputError(f"{quoted(text)}: {error}") from None
    data = read_expression(text)
    return replace(data, notes=tuple(map(caution, _doubts(text, data.points.names))))


def check_not_hex(text: str) -> None:
    """Refuse the name of a missing file if it reads as a truth table that lacks its 0x."""
    if _is_bare_hex(text):
        raise InputError(f"{quoted(text)} is no file; a truth table needs 0x in front")


def _is_bare_hex(text: str) -> bool:
    return len(text).bit_count() == 1 and re.fullmatch("[0-9a-fA-F]{2,}", text) is not None


def _doubts(text: str, names: Sequence[str]) -> list[str]:
    """Say what else an expression may mean, if its variables have suspicious names."""
    if list(names) == [text]:
        if re.fullmatch("b[01]{4,}", text) and (len(text) - 1).bit_count() == 1:
            return [f"{quoted(text)} is read as a variable; a binary truth table begins with 0b"]
        if _is_bare_hex(text):
            table = quoted(f"0x{text}")
            return [f"{quoted(text)} is read as a variable; for the truth table, write {table}"]
    # In "ab | cd" every name is a few letters in the order of the alphabet.
    is_sum_of_products = not re.search(r"&|\band\b|\N{LOGICAL AND}", text, re.IGNORECASE) and all(
        name.isalpha() and list(name) == sorted(set(name)) for name in names
    )
    for name in names:
        factors = re.findall(r"[^\W\d_]_?\d*", name)
        if len(factors) < 2 or "".join(factors) != name:
            continue
        is_indexed = all(factor[-1].isdigit() for factor in factors)
        if is_indexed or is_sum_of_products or set(factors) <= set(names):
            product = quoted(" & ".join(factors))
            return [f"{quoted(name)} is read as one variable; for a product, write {product}"]
    return []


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
