"""The points at which a network is evaluated: a table's columns, matched to its inputs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, plural, quoted, type_name
from threshcap.models.base.matrices import Bits, Indices, Integers
from threshcap.models.base.python_values import FloatReading, is_sequence
from threshcap.models.bulk_rows import bulk_rows
from threshcap.models.evaluation import Evaluator
from threshcap.models.formats.table import Table
from threshcap.models.formats.tables.arrays import (
    NamedColumns,
    name_text,
    named_columns,
    named_table,
)
from threshcap.models.formats.tables.coordinates import point_set
from threshcap.models.formats.tables.text_columns import one_hot
from threshcap.models.network import Network, one_hot_names
from threshcap.models.points import numbered

__all__ = ["one_point", "outputs_at", "rows_of"]


def rows_of(points: Any, network: Network) -> NamedColumns:
    """Split rows, an array or a frame into columns. There may be any number of rows, or none."""
    if not is_sequence(points):
        raise InputError(f"expected rows of coordinates, not {type_name(points)}")
    if not hasattr(points, "toarray") and not len(points):
        points = np.zeros((1, network.architecture.inputs))
        return named_columns(points, Deadline())._replace(height=0)
    return named_columns(points, Deadline(), is_limited=False)


def one_point(point: Any, network: Network) -> NamedColumns:
    """The same for one point. A dict, or a row of a data frame, has names for its values."""
    names = None
    if isinstance(point, Mapping):
        known = network.input_names or numbered("x", network.architecture.inputs)
        if not network.categories and (missing := [name for name in known if name not in point]):
            raise InputError(f"the point has no coordinate {quoted(missing[0])}")
    if isinstance(point, Mapping) or hasattr(point, "to_dict"):
        names, point = [name for name, _ in point.items()], [value for _, value in point.items()]
    elif isinstance(point, np.void):
        names = list(point.dtype.names or ())
        point = [point[name] for name in names]
    elif isinstance(point, Iterator):
        point = list(point)
    if not is_sequence(point):
        raise InputError(f"expected a list of coordinates, not {type_name(point)}")
    given = rows_of(point[None] if type(point) is np.ndarray else [point], network)
    return given._replace(names=names) if names else given


def outputs_at(
    given: NamedColumns, network: Network, evaluator: Evaluator, floats: FloatReading | None
) -> Bits:
    """Return the network's outputs (columns) at the given points (rows)."""
    if not given.height:
        return np.zeros((0, len(network.architecture.output_nodes)), dtype=bool)
    order, categories = _matched(given, network)
    if order != list(range(len(given.columns))):
        names, values = ([part[k] for k in order] for part in (given.names, given.columns))
        given = NamedColumns(names, values, given.height)
    parts: list[Any] = [given.matrix]
    if given.matrix is None or any(categories):
        table, columns = _encoded(given, categories, floats)
        parts = [table.columns[column] for column in columns]
        if not all(isinstance(part, np.ndarray) for part in parts):
            return evaluator.on_rows(
                point_set(table, columns, numbered("x", len(columns)), "").rows
            )

    def exact_rows(rows: Indices) -> Integers:
        some = [part[rows] for part in parts]
        if not all(np.isfinite(part).all() for part in some):
            table, columns = _encoded(given, categories, floats)
            point_set(table, columns, (), "")  # It names the cell.
        return bulk_rows(some, floats, Deadline())

    return evaluator.on_arrays(parts, exact_rows)


def _encoded(
    given: NamedColumns, categories: Sequence[Sequence[str]], floats: FloatReading | None
) -> tuple[Table, list[int]]:
    """Return the columns as a table, and those of its columns that are the network's inputs."""
    table = named_table(given, floats, Deadline())
    table.check_readable(range(table.width))
    columns: list[int] = []
    for column, values in enumerate(categories):
        columns += table.append(one_hot(table, column, values)) if values else [column]
    return table, columns


def _matched(given: NamedColumns, network: Network) -> tuple[list[int], list[Sequence[str]]]:
    """Return the column for each input, or for each group of them, and that group's categories.

    The columns may be those that the network was fitted to, or its 0/1 coordinates.
    """
    inputs = network.architecture.inputs
    encoded = network.input_names or numbered("x", inputs)
    column_of = {
        coordinate: name
        for name, values in network.categories.items()
        for coordinate in one_hot_names(name, values)
    }
    raw = (
        list(dict.fromkeys(column_of.get(name, name) for name in encoded)) if column_of else encoded
    )
    names = [" ".join(name_text(name).split()) for name in given.names]
    place = {name: column for column, name in enumerate(names)}
    for wanted in (raw, encoded):
        if place.keys() >= set(wanted):
            if sum(map(set(wanted).__contains__, names)) > len(wanted):
                raise InputError("two columns have the name of the same input")
            return [place[name] for name in wanted], [network.categories.get(n, ()) for n in wanted]
    if any(isinstance(name, str) for name in given.names) and tuple(raw) != numbered("x", len(raw)):
        missing = next(name for name in raw if name not in place)
        raise InputError(
            f"no column is named {quoted(missing)}, as an input of the network is; rename the "
            "columns, or pass an array to go by position"
        )
    wanted = (
        encoded if len(names) == inputs and (given.matrix is not None or len(raw) < inputs) else raw
    )
    if len(names) != len(wanted):
        have = plural(len(names), "coordinate")
        raise InputError(f"the network takes {plural(len(raw), 'input')}, but a point has {have}")
    return list(range(len(names))), [network.categories.get(name, ()) for name in wanted]
