"""Integer matrices that never overflow: int64 while that is safe, Python integers beyond."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshcap.models.base.deadline import Deadline

__all__ = [
    "Bits",
    "Floats",
    "Indices",
    "Integers",
    "exact_product",
    "in_blocks",
    "integer_array",
    "magnitude",
]

Integers = NDArray[Any]
Bits = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]

_INT64_SAFE = 2**62

# Python's integers may have any length, so their first block is small.
_FIRST_OBJECTS = 200
_FIRST_WORDS = 2_000_000
_QUICK_SECONDS = 0.02


def magnitude(array: Integers) -> int:
    """Return the largest absolute value of any entry."""
    return max(int(array.max()), -int(array.min())) if array.size else 0


def integer_array(values: Sequence[Any] | Integers) -> Integers:
    """Return an int64 array if the values fit safely, or else an array of Python integers."""
    # NumPy's own choice of type would turn a mix of large and negative integers into floats.
    array = np.array(values, dtype=object)
    return array.astype(np.int64) if magnitude(array) < _INT64_SAFE else array


def exact_product(matrix: Integers, vector: Sequence[int]) -> Integers:
    """Return `matrix @ vector` without overflow."""
    if matrix.dtype != object:
        reach = max(magnitude(matrix), 1) * sum(map(abs, vector))
        if reach < _INT64_SAFE:
            return matrix @ np.array(vector, dtype=np.int64)
    used = [column for column, entry in enumerate(vector) if entry]
    if not used:
        return np.zeros(len(matrix), dtype=np.int64)
    factors = np.array([vector[column] for column in used], dtype=object)
    product: Integers = matrix[:, used].astype(object) @ factors
    return product


def in_blocks(
    function: Callable[[Integers], NDArray[Any]], rows: Integers, deadline: Deadline, width: int = 0
) -> NDArray[Any]:
    """Apply `function` to blocks of the rows, and join the results. Quick blocks double in size.

    So a time limit is noticed. `width` is the number of Python integers that a row costs, if that
    is more than it holds.
    """
    deadline.check()
    size = 1 + (_FIRST_OBJECTS if width or rows.dtype == object else _FIRST_WORDS) // max(
        width, rows.shape[1]
    )
    if len(rows) <= size:
        return function(rows)
    parts, done = [], 0
    while done < len(rows):
        start = time.perf_counter()
        parts.append(function(rows[done : done + size]))
        done += size
        if time.perf_counter() - start < _QUICK_SECONDS:
            size *= 2
        deadline.check()
    return np.concatenate(parts)
