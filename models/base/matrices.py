"""Integer matrices that never overflow: int64 while that is safe, Python integers beyond."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

__all__ = ["Bits", "Floats", "Indices", "Integers", "exact_product", "integer_array", "magnitude"]

Integers = NDArray[Any]
Bits = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]

_INT64_SAFE = 2**62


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
