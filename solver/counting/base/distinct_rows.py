"""A hash set of rows of 64-bit words, filled in bulk."""

import numpy as np

from threshcap.models.base.matrices import Indices, Integers
from threshcap.solver.counting.base.domain import WORD_BITS

__all__ = ["DistinctRows", "as_records"]

_CACHE_BITS = 18


def as_records(rows: Integers) -> Integers:
    """Each row as a single item, whose value in Python is its bytes."""
    return np.ascontiguousarray(rows).view(f"V{rows.shape[1] * 8}").ravel()


class DistinctRows:
    """A set of rows of words, each with a number that says where it came from.

    Most rows are repeats, which a cache of recent rows drops in bulk before the dictionary.
    """

    def __init__(self, width: int) -> None:
        self._width = width
        self._origins: dict[bytes, int] = {}
        self._bits = max(1, _CACHE_BITS - width.bit_length() + 1)
        self._cache: Integers | None = None
        self._factors = np.random.default_rng(0).integers(2**64, size=width, dtype=np.uint64) | 1

    def __len__(self) -> int:
        return len(self._origins)

    def add(self, rows: Integers, origins: Indices) -> None:
        slots = (rows @ self._factors >> WORD_BITS - self._bits).astype(np.intp)
        if self._cache is not None:
            is_new = (self._cache.take(slots, axis=0) != rows).any(axis=1)
            rows, origins, slots = rows[is_new], origins[is_new], slots[is_new]
        self._origins.update(zip(as_records(rows).tolist(), origins.tolist(), strict=True))
        if self._cache is not None:
            as_records(self._cache)[slots] = as_records(rows)
        elif len(rows) and origins[0] > 0:  # A single batch needs no cache.
            self._cache = np.tile(rows[0], (1 << self._bits, 1))

    def arrays(self) -> tuple[Integers, Indices]:
        """The rows, and where each came from."""
        rows = np.frombuffer(b"".join(self._origins), dtype="<u8").reshape(-1, self._width)
        return rows, np.fromiter(self._origins.values(), np.intp)
