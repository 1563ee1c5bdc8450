"""Row-wise work on large matrices, in blocks so short that a time limit is noticed."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Integers

__all__ = ["in_blocks"]

# Python's integers may have any length, so their first block is small.
_FIRST_OBJECTS = 200
_FIRST_WORDS = 2_000_000
_QUICK_SECONDS = 0.02


def in_blocks(
    function: Callable[[Integers], NDArray[Any]], rows: Integers, deadline: Deadline, width: int = 0
) -> NDArray[Any]:
    """Apply `function` to blocks of the rows, and join the results. Quick blocks double in size.

    `width` is the number of Python integers that a row costs, if that is more than it holds.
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
