"""The points at which a network is evaluated: from Python values to exact homogeneous rows."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from threshcap.models.base.errors import InputError, caution, plural, quoted, type_name
from threshcap.models.base.matrices import Integers, integer_array
from threshcap.models.base.python_values import exact_ratio, is_sequence
from threshcap.models.points import homogeneous, numbered

__all__ = ["input_row", "input_rows"]


def input_row(point: Any, inputs: int, names: Sequence[str]) -> Integers:
    """Return a matrix of one row. A dict, or a row of a data frame, is matched to `names`."""
    if isinstance(point, dict):
        names = names or numbered("x", inputs)
        if missing := [name for name in names if name not in point]:
            raise InputError(f"the point has no coordinate {quoted(missing[0])}")
        point = [point[name] for name in names]
    elif isinstance(point, Iterator):
        point = list(point)
    elif not is_sequence(point):
        raise InputError(f"expected a list of coordinates, not {type_name(point)}")
    elif order := _matching(_labels(point), names):
        values = list(point)
        point = [values[column] for column in order]
    return integer_array([_homogeneous(point, inputs, "the point")])


def input_rows(points: Any, inputs: int, names: Sequence[str]) -> Integers:
    """Return one row for each point. Named columns are matched to `names`."""
    if not is_sequence(points):
        raise InputError(f"expected rows of coordinates, not {type_name(points)}")
    order = _matching(_labels(points), names) if hasattr(points, "__array__") else None
    if isinstance(points, np.ndarray) and points.dtype.names:
        points = points.tolist()
    if order or (hasattr(points, "__array__") and not isinstance(points, np.ndarray)):
        # A data frame would convert its integer columns to the type of its float columns.
        points = np.asarray(points, dtype=object)
    if order and points.ndim == 2:
        points = points[:, order]
    is_integral = isinstance(points, np.ndarray) and np.can_cast(points.dtype, np.int64)
    if is_integral and points.shape[1:] == (inputs,):
        return np.column_stack([points, np.ones(len(points), dtype=np.int64)])
    rows = [_homogeneous(point, inputs, f"row {number}") for number, point in enumerate(points, 1)]
    return integer_array(rows).reshape(-1, inputs + 1)


def _labels(block: Any) -> list[Any]:
    """Return the names of the columns of a frame or record array, or of the entries of a row."""
    if fields := getattr(getattr(block, "dtype", None), "names", None):
        return list(fields)
    for attribute in ("column_names", "columns", "index"):
        if hasattr(type(block), attribute) and is_sequence(getattr(block, attribute)):
            return list(getattr(block, attribute))
    return []


def _matching(labels: Sequence[Any], names: Sequence[str]) -> list[int] | None:
    """Return the column that holds each input, or None if columns count by position."""
    columns = [str(label).strip() for label in labels]
    if not names or not columns or columns == list(names):
        return None
    place = {column: index for index, column in enumerate(columns)}
    missing = [name for name in names if name not in place]
    if not missing:
        if len(columns) > len(place) and sum(map(set(names).__contains__, columns)) > len(names):
            raise InputError("two columns have the name of the same input")
        return [place[name] for name in names]
    if tuple(names) == numbered("x", len(names)) or not any(isinstance(x, str) for x in labels):
        return None
    fault = f"no column is named {quoted(missing[0])}, as an input of the network is"
    if any(place.get(name, index) != index for index, name in enumerate(names)):
        raise InputError(f"{fault}; rename the columns, or pass an array to go by position")
    caution(f"{fault}, so the columns are taken in their order")
    return None


def _homogeneous(point: Any, inputs: int, where: str) -> list[int]:
    size = len(point) if is_sequence(point) else "no list"
    if size != inputs:
        raise InputError(f"the network has {plural(inputs, 'input')}; {where} has {size}")
    try:
        return homogeneous([exact_ratio(coordinate) for coordinate in point])
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
