"""The sparse format of LIBSVM and SVMlight: a label, and then pairs such as `3:0.5`.

It is parsed here because the libraries for it round every number to a float.
"""

import re
from collections import defaultdict

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, quoted
from threshcap.models.formats.table import Column, Table, check_table_size
from threshcap.models.formats.text_files import statements
from threshcap.models.points import numbered

__all__ = ["read_libsvm"]

_SMALL = re.compile(r"-?[0-9]{1,2}")
_PAIR = re.compile(r"([0-9]{1,9}):([^:]+)")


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
