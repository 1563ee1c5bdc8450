"""Literals: Boolean functions written out, as in `0xe8`, `parity:5` and `[3; 2,1,1]`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from threshcap.models.base.errors import InputError, caution, quoted
from threshcap.models.circuit import Circuit, CircuitBuilder, check_inputs
from threshcap.models.formats.boolean.expression import read_expression
from threshcap.models.formats.boolean.iwls import TABLE_LITERAL, binary_digits, label_matrix
from threshcap.models.points import LabelledPoints, numbered

__all__ = ["check_not_hex", "looks_like_literal", "read_literal"]

_FAMILIES: dict[str, Callable[[CircuitBuilder, list[int]], int]] = {
    "parity": CircuitBuilder.parity,
    "majority": lambda builder, bits: builder.at_least([(x, 2) for x in bits], len(bits) + 1),
}
_FAMILY = re.compile(r"([A-Za-z]{2,}):([^/\\]*)")
_OPERATOR = re.compile(r"[&|^~!()¬\N{LOGICAL AND}\N{LOGICAL OR}\N{CIRCLED PLUS}]|->|\s")
_COMPARISON = re.compile(r"[<>\N{GREATER-THAN OR EQUAL TO}\N{LESS-THAN OR EQUAL TO}]|[=!]=")
_VOTE = re.compile(r"\[[-+.\d][^;\[\]]*+;")
_PATH_MARK = re.compile(r"[/\\]|\.[A-Za-z]")


def looks_like_literal(text: str) -> bool:
    """Whether text that names no file is a literal, rather than a mistyped path."""
    text = text.strip()
    if text.startswith("[") and text.endswith("]"):
        return True
    if _COMPARISON.search(text) or _VOTE.search(text):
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


def read_literal(text: str) -> LabelledPoints | Circuit:
    """Read a truth table, a named family, a voting rule or an expression.

    >>> read_literal("0x8").labels.ravel().tolist(), read_literal("[2; 2,1]").gates
    ([0, 0, 0, 1], (Threshold(sources=(2, 4), weights=(2, 1), quota=2),))
    """
    text = text.strip()
    try:
        if text.isdigit():
            raise InputError("a truth table needs 0b in front if binary, or 0x if hexadecimal")
        if TABLE_LITERAL.fullmatch(text):
            return LabelledPoints.from_truth_table(label_matrix([binary_digits(text)]))
        if match := _FAMILY.fullmatch(text):
            return _read_family(match[1].lower(), match[2].strip())
    except InputError as error:
        raise InputError(f"{quoted(text)}: {error}") from None
    circuit = read_expression(text)
    doubts = _doubts_about_votes(text) if "[" in text else _doubts(text, circuit.input_names)
    return replace(circuit, notes=tuple(map(caution, doubts)))


def check_not_hex(text: str) -> None:
    """Refuse the name of a missing file if it reads as a truth table that lacks its 0x."""
    if _is_bare_hex(text):
        raise InputError(f"{quoted(text)} is no file; a truth table needs 0x in front")


def _is_bare_hex(text: str) -> bool:
    return len(text).bit_count() == 1 and re.fullmatch("[0-9a-fA-F]{2,}", text) is not None


def _doubts_about_votes(text: str) -> list[str]:
    grouped = re.search(r"(?<![\d,.])\d{1,3}(?:,\d{3})++(?![\d.])", text)
    if grouped and (re.search(r",0\d\d", grouped[0]) or re.search(r"\d,\s", text)):
        return [f"{quoted(grouped[0])} is read as several weights; write one without commas"]
    return []


def _doubts(text: str, names: Sequence[str]) -> list[str]:
    """Say what else an expression may mean, if its variables have suspicious names."""
    if list(names) == [text]:
        if re.fullmatch("b[01]{4,}", text) and (len(text) - 1).bit_count() == 1:
            return [f"{quoted(text)} is read as a variable; a binary truth table begins with 0b"]
        if _is_bare_hex(text):
            table = quoted(f"0x{text}")
            return [f"{quoted(text)} is read as a variable; for the truth table, write {table}"]
    # In "ab | cd" every name is a few letters in the order of the alphabet.
    is_sum_of_products = not re.search(
        r"[&+*]|\band\b|\N{LOGICAL AND}", text, re.IGNORECASE
    ) and all(name.isalpha() and list(name) == sorted(set(name)) for name in names)
    for name in names:
        factors = re.findall(r"[^\W\d_]_?\d*", name)
        if len(factors) < 2 or "".join(factors) != name:
            continue
        is_indexed = all(factor[-1].isdigit() for factor in factors)
        if is_indexed or is_sum_of_products or set(factors) <= set(names):
            product = quoted(" & ".join(factors))
            return [f"{quoted(name)} is read as one variable; for a product, write {product}"]
    return []


def _read_family(name: str, size: str) -> Circuit:
    if name not in _FAMILIES:
        raise InputError(f"the named functions are {' and '.join(f'{f}:N' for f in _FAMILIES)}")
    if not re.fullmatch(r"[0-9]{1,18}", size):
        raise InputError(f"give the number of inputs, as in {name}:5")
    check_inputs(int(size))
    builder = CircuitBuilder(numbered("x", int(size)))
    return builder.circuit([_FAMILIES[name](builder, builder.inputs)], ["y"])
