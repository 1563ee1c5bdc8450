"""Exhaustive search in a listed family: its largest shattered set, and its growth function."""

from collections.abc import Iterator, Sequence

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import OutOfReach
from threshcap.models.base.matrices import Indices, Integers
from threshcap.solver.counting.base.domain import WORD_BITS

__all__ = ["MAX_GROWTH_POINTS", "growth_function", "shattered_sets"]

MAX_GROWTH_POINTS = 20
_MAX_WORK = 10**9
_WORK_PER_SET = 4000
_MAX_BATCH = 2**18


def shattered_sets(tables: Sequence[int], points: int, deadline: Deadline) -> Iterator[list[int]]:
    """Yield ever larger shattered sets, by branch and bound. The last is a largest one.

    Raises `OutOfReach` instead of ending, if the search is too long to finish.
    """
    words = -(-points // WORD_BITS)
    joined = b"".join(table.to_bytes(8 * words, "little") for table in tables)
    best, work = 0, 0

    def extend(
        chosen: list[int], rows: Integers, sizes: Indices, later: int
    ) -> Iterator[list[int]]:
        """`rows` are the tables, in one run for each labelling of `chosen`, of these `sizes`."""
        nonlocal best, work
        deadline.check()
        work += rows.size + _WORK_PER_SET
        if len(chosen) > best:
            best = len(chosen)
            yield chosen
        if work > _MAX_WORK:
            raise OutOfReach("there are too many sets to try")
        # A point can join if every run has both values there.
        starts = np.cumsum(sizes) - sizes
        varies = np.bitwise_or.reduceat(rows, starts) & ~np.bitwise_and.reduceat(rows, starts)
        later &= int.from_bytes(np.bitwise_and.reduce(varies).tobytes(), "little")
        halvings = int(sizes.min()).bit_length() - 1
        while len(chosen) + min(later.bit_count(), halvings) > best:
            point = later.bit_length() - 1
            later ^= 1 << point
            fires = rows[:, point // WORD_BITS] & np.uint64(1 << point % WORD_BITS) != 0
            firing = np.add.reduceat(fires, starts, dtype=np.intp)
            split = np.concatenate([rows.compress(fires, axis=0), rows.compress(~fires, axis=0)])
            yield from extend([point, *chosen], split, np.append(firing, sizes - firing), later)

    matrix = np.frombuffer(joined, dtype="<u8").reshape(-1, words)
    return extend([], matrix, np.array([len(tables)]), (1 << points) - 1)


def growth_function(tables: Sequence[int], points: int, deadline: Deadline) -> list[int]:
    """The most labellings that the tables give to any 1, 2, ... of the points."""
    is_computed = np.zeros((2**points, 1), dtype=np.int32)
    is_computed[np.array(tables)] = 1
    labellings = _labellings(is_computed, deadline).ravel()
    sizes = np.array([subset.bit_count() for subset in range(2**points)])
    return [int(labellings[sizes == size].max()) for size in range(1, points + 1)]


def _labellings(families: Integers, deadline: Deadline) -> Integers:
    """Turn each column, which marks a family's tables, into its labellings of each subset.

    Without the last point, the family is the union of its halves that are 0 and 1 there. With it,
    the halves' labellings add up. That takes 3^points steps in all.
    """
    if len(families) == 1:
        return families
    deadline.check()
    off, on = np.vsplit(families, 2)
    parts = [off | on, off, on]
    if families.size > _MAX_BATCH and families.shape[1] > 100:
        either, off, on = (_labellings(part, deadline) for part in parts)
    else:
        either, off, on = np.hsplit(_labellings(np.hstack(parts), deadline), 3)
    return np.vstack([either, off + on])
