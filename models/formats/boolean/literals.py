"""Literals: Boolean functions written out, as in `0xe8`, `parity:5` and `[3; 2,1,1]`."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.matrices import Integers
from threshcap.models.circuit import Circuit, CircuitBuilder, check_inputs
from threshcap.models.formats.boolean.expression import read_expression
from threshcap.models.formats.files import statements
from threshcap.models.formats.truth_tables import check_function_size, labelled_cube
from threshcap.models.points import DONT_CARE, LabelledPoints, check_cube_size, numbered

__all__ = [
    "are_table_literals",
    "check_not_functions",
    "check_not_hex",
    "is_written_formula",
    "looks_like_literal",
    "read_literal",
    "read_table_literals",
    "read_truth",
]

TABLE_LITERAL = re.compile(r"0[xXbB][\w-]*")

_NOT_BINARY, _NOT_HEX = re.compile("[^01-]"), re.compile("[^0-9a-f]")

_FAMILIES: dict[str, Callable[[CircuitBuilder, list[int]], int]] = {
    "parity": CircuitBuilder.parity,
    "majority": lambda builder, bits: builder.at_least([(x, 2) for x in bits], len(bits) + 1),
}
_FAMILY = re.compile(r"([A-Za-z]{2,}):([^/\\]*)")
_OPERATOR = re.compile(r"[&|^~!()¬\N{LOGICAL AND}\N{LOGICAL OR}\N{CIRCLED PLUS}]|->|\s")
_WORD_OPERATOR = re.compile(r"\b(?:and|or|xor|not)\b", re.IGNORECASE)
_COMPARISON = re.compile(r"[<>\N{GREATER-THAN OR EQUAL TO}\N{LESS-THAN OR EQUAL TO}]|[=!]=")
_VOTE = re.compile(r"\[[-+.\d][^;\[\]]*+;")
_USUAL_LETTERS = set("abcdefghpqrsuvwxyz")
_PATH_MARK = re.compile(r"[/\\]|\.[A-Za-z]")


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


def check_not_functions(values: Any) -> None:
    """Refuse a flat list of formulas or rules, which would be read as the names of two classes."""
    if isinstance(values, list | tuple) and all(isinstance(text, str) for text in values):
        for text in filter(lambda text: is_written_formula([text]), dict.fromkeys(values)):
            raise InputError(
                f"{quoted(text)} may be a function or the name of a class; ask about one function "
                "at a time, join them with & or |, or give a truth table as 0s and 1s"
            )


def is_written_formula(lines: Sequence[str]) -> bool:
    """Whether the first lines of a file hold a rule, a family or an expression, and so no table."""
    text = " ".join(lines)
    if _VOTE.search(text) and not re.search("[,;]", re.sub(r"\[[^\]]*+\]?", "", text)):
        return True
    if match := _FAMILY.fullmatch(text):
        return match[1].lower() in _FAMILIES
    # Only operators may stand between operands, and bars alone between numbers make a table.
    is_broken = re.search(r"[\w)]\s++[\w(]", _WORD_OPERATOR.sub("&", text))
    has_bars_only = re.fullmatch(r"[-+.\w\s|]*+", _WORD_OPERATOR.sub("&", text))
    if (
        is_broken
        or re.search(r"[,;]|^[|<]|\|$", text)
        or (has_bars_only and re.search(r"\b\d", text))
    ):
        return False
    has_operator = _COMPARISON.search(text) or _OPERATOR.search(
        "".join(_WORD_OPERATOR.sub("&", text).split())
    )
    return bool(has_operator and re.search(r"[^\W\d]", text))


def read_literal(text: str, deadline: Deadline) -> LabelledPoints | Circuit:
    """Read a truth table, a named family, a voting rule or an expression.

    >>> read_literal("0x8", Deadline()).labels.ravel().tolist()
    [0, 0, 0, 1]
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
    circuit = read_expression(text, deadline)
    if "[" not in text:
        _check_names(text, circuit.input_names)
    return circuit


def check_not_hex(text: str) -> None:
    """Refuse the name of a missing file if it reads as a truth table that lacks its 0x."""
    if _is_bare_hex(text):
        raise InputError(f"{quoted(text)} is no file; a truth table needs 0x in front")


def _is_bare_hex(text: str) -> bool:
    return len(text).bit_count() == 1 and re.fullmatch("[0-9a-fA-F]{2,}", text) is not None


def _check_names(text: str, names: Sequence[str]) -> None:
    """Refuse a variable that is as likely a truth table, or a product written without &."""
    if list(names) == [text]:
        is_binary = re.fullmatch("b[01]{4,}", text) and (len(text) - 1).bit_count() == 1
        if is_binary or _is_bare_hex(text):
            table = f"0{text}" if is_binary else f"0x{text}"
            raise InputError(
                f"{quoted(text)} may be a truth table or a variable; "
                f"write {quoted(table)}, or put the variable in brackets"
            )
    # In "ab | cd" every name is a few of the usual letters, in the order of the alphabet.
    has_products = re.search(r"[&+*]|\band\b|\N{LOGICAL AND}", text, re.IGNORECASE)
    is_sum_of_products = not has_products and all(
        set(name.lower()) <= _USUAL_LETTERS and list(name) == sorted(set(name)) for name in names
    )
    known = set(names)
    for name in names:
        factors = re.findall(r"[^\W\d_]_?\d*", name)
        if len(factors) < 2 or "".join(factors) != name:
            continue
        is_indexed = all(factor[-1].isdigit() for factor in factors)
        if (is_indexed or is_sum_of_products or set(factors) <= known) and name[-1] != "_":
            raise InputError(
                f"{quoted(name)} may be a product or one variable; "
                f"write {quoted(' & '.join(factors))}, or {quoted(name + '_')}"
            )


def _read_family(name: str, size: str) -> Circuit:
    if name not in _FAMILIES:
        raise InputError(f"the named functions are {' and '.join(f'{f}:N' for f in _FAMILIES)}")
    if not re.fullmatch(r"[0-9]{1,18}", size):
        raise InputError(f"give the number of inputs, as in {name}:5")
    check_inputs(int(size))
    builder = CircuitBuilder(numbered("x", int(size)))
    return builder.circuit([_FAMILIES[name](builder, builder.inputs)], ["y"])
