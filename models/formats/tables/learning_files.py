"""The tables of machine learning tools: Weka's ARFF, and LIBSVM.

It is parsed here because the libraries for it round every number to a float.

It is parsed here because the libraries for it round every number to a float.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.formats.files import statements
from threshcap.models.formats.table import Column, Table, check_table_size
from threshcap.models.points import numbered

__all__ = ["read_arff", "read_libsvm"]

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[^\s,{{}}%'"][^\s,{{}}%]*+|\S""")
_TYPES = ("numeric", "real", "integer", "string", "date")

_SMALL = re.compile(r"-?[0-9]{1,2}")
_PAIR = re.compile(r"([0-9]{1,9}):([^:]+)")


class _Attribute(NamedTuple):
    """A column. `values` are those of a nominal attribute, in their order, and else empty."""

    name: str
    values: dict[str, None]
    is_numeric: bool = False


def read_arff(lines: list[str], deadline: Deadline) -> Table:
    """Read an ARFF file. Its nominal and numeric attributes are taken as declared."""
    attributes: list[_Attribute] = []
    numbers: list[int] = []
    cells: list[str] = []
    is_in_data = False
    for number, tokens in _statements(lines, deadline):
        keyword = tokens[0].lower()
        try:
            if is_in_data:
                check_table_size(len(cells) + len(attributes), len(attributes))
                deadline.spend(len(attributes))
                cells += _row(tokens, attributes)
                numbers.append(number)
            elif keyword == "@attribute":
                attributes.append(_attribute(tokens[1:]))
            elif keyword == "@data" and attributes and len(tokens) == 1:
                is_in_data = True
            elif keyword != "@relation":
                raise InputError(f"expected @attribute lines, then @data, not {quoted(tokens[0])}")
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    if not numbers:
        raise InputError("holds no rows after @data")
    columns: list[Column] = [cells[k :: len(attributes)] for k in range(len(attributes))]
    table = Table(columns, numbers, [each.name for each in attributes], deadline=deadline)
    table.declared = {k: tuple(each.values) for k, each in enumerate(attributes) if each.values}
    table.numeric = {k for k, each in enumerate(attributes) if each.is_numeric}
    table.ends_with_classes = bool(attributes[-1].values)
    return table


def _statements(lines: list[str], deadline: Deadline) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the tokens of each line that holds more than a % comment."""
    for number, line in enumerate(lines, 1):
        tokens = _TOKEN.findall(line)
        deadline.spend(len(tokens) + 1)
        if tokens and tokens[-1].startswith("%"):
            tokens.pop()
        if tokens:
            yield number, tokens


def _attribute(tokens: list[str]) -> _Attribute:
    if len(tokens) > 3 and tokens[1] == "{" and tokens[-1] == "}":
        values = [_text(token) for token in tokens[2:-1] if token != ","]
        return _Attribute(_text(tokens[0]), dict.fromkeys(values))
    if len(tokens) < 2 or tokens[1].lower() not in _TYPES:
        raise InputError(f"@attribute takes a name, and then {{a,b,...}} or {', '.join(_TYPES)}")
    return _Attribute(_text(tokens[0]), {}, tokens[1].lower() in _TYPES[:3])


def _row(tokens: list[str], attributes: list[_Attribute]) -> list[str]:
    is_sparse = tokens[0] == "{" and tokens[-1] == "}"
    inner = tokens[1:-1] if is_sparse else tokens
    if "{" in inner or "}" in inner:
        raise InputError("a brace is out of place; the weights of instances cannot be read")
    if (",", ",") in pairwise([",", *inner]):
        raise InputError("a value is empty; write ? for a missing one")
    # Only a bare ? is missing, so it stays empty where a quoted one is a declared value.
    cells = ["" if token == "?" else _text(token) for token in inner if token != ","]
    if is_sparse:
        cells = _spread(cells, attributes)
    if len(cells) != len(attributes):
        wanted = plural(len(attributes), "attribute")
        raise InputError(f"the row has {plural(len(cells), 'value')} for {wanted}")
    for cell, (name, values, _) in zip(cells, attributes, strict=True):
        if values and cell and cell not in values:
            raise InputError(f"{quoted(cell)} is no declared value of {quoted(name)}")
    pairs = zip(cells, attributes, strict=True)
    return [cell or ("" if "?" in attribute.values else "?") for cell, attribute in pairs]


def _spread(entries: list[str], attributes: list[_Attribute]) -> list[str]:
    """Fill in a sparse row. An absent value is 0, or the first value of a nominal attribute."""
    cells = [next(iter(attribute.values), "0") for attribute in attributes]
    indices = [int(text) for text in entries[::2] if re.fullmatch("[0-9]{1,9}", text)]
    if 2 * len(set(indices)) != len(entries) or max(indices, default=0) >= len(cells):
        raise InputError(
            f"a sparse row holds pairs of an index, from 0 to {len(cells) - 1}, and a value, "
            "with each index once"
        )
    for index, value in zip(indices, entries[1::2], strict=True):
        cells[index] = value
    return cells


def _text(token: str) -> str:
    if token[0] not in "'\"":
        return token
    if len(token) == 1:
        raise InputError("a quote is not closed")
    return re.sub(r"""\\([\\'"%])""", r"\1", token[1:-1]).strip() or token


def read_libsvm(lines: list[str], with_labels: bool, deadline: Deadline) -> Table:
    """Read a table with a column for each index up to the largest. An absent entry is 0."""
    rows = list(statements(lines, deadline))
    labels: list[str] = []
    features = defaultdict[int, dict[int, str]](dict)
    for row, (number, text) in enumerate(rows):
        try:
            label, entries = _parse(text)
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
        labels.append(label)
        deadline.spend(len(entries))
        for index, value in entries.items():
            features[index][row] = value
    if not features:
        raise InputError("holds no pairs of an index and a value, such as 1:0.5")
    first = 0 if 0 in features else 1  # scikit-learn counts from 0.
    indices = range(first, max(features) + 1)
    check_table_size(len(rows) * indices.stop, indices.stop)
    header = list(numbered("x", len(indices), first))
    columns = [_dense(features.get(index, {}), len(rows), deadline) for index in indices]
    table = Table(columns, [number for number, _ in rows], header, deadline=deadline)
    table.numeric = set(range(len(indices)))
    table.notes.append("a LIBSVM file: absent entries are 0")
    if with_labels:
        table.columns.append(labels)
        header.append("y")
        table.labels_apart = 1
    else:
        table.notes.append("its labels are not used")
    return table


def _dense(entries: dict[int, str], height: int, deadline: Deadline) -> Column:
    """A column with its zeros filled in. Small whole numbers, the usual kind, take a byte each."""
    deadline.spend(10 + len(entries))
    if all(map(_SMALL.fullmatch, entries.values())):
        column = np.zeros(height, dtype=np.int8)
        column[list(entries)] = list(map(int, entries.values()))
        return column
    deadline.spend(height // 10)
    return [entries.get(row, "0") for row in range(height)]


def _parse(text: str) -> tuple[str, dict[int, str]]:
    """A line's label, and its values by index."""
    label, *pairs = text.split()
    if ":" in label or "," in label:
        raise InputError(f"expected one label and then a space, not {quoted(label)}")
    if pairs and pairs[0].startswith("qid:"):  # It groups rows for ranking, and is no feature.
        del pairs[0]
    entries: dict[int, str] = {}
    for pair in pairs:
        if not (match := _PAIR.fullmatch(pair)):
            raise InputError(f"expected an index and a value, such as 1:0.5, not {quoted(pair)}")
        if int(match[1]) in entries:
            raise InputError(f"the index {match[1]} comes twice")
        entries[int(match[1])] = match[2]
    return label, entries
