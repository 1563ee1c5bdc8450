"""NPN canonical forms by Chow parameters, for tables of up to 64 points in one word.

The group permutes and negates the first `inputs` variables, and negates the output: `full` is the
table that is 1 everywhere. With `inputs` 0 only that negation is left, which suits any point set.
"""

import numpy as np

from threshcap.models.base.matrices import Integers
from threshcap.solver.runtime.compiling import inlined, kernel, popcount

__all__ = ["canonise", "images"]

# The points at which variable k is 0.
_LOW = np.array([(2**64 - 1) // (2**2**k + 1) for k in range(6)], dtype=np.int64)
_LARGEST_GROUP = 2 * 720 * 64


@kernel
def canonise(tables: Integers, inputs: int, full: int, stabilisers: Integers) -> None:
    """Replace each table by the representative of its class, and count the symmetries that fix it.

    A table is in normal form if at most half its points fire, and its Chow parameters are
    nonnegative and descending. The representative is the least such table of the class.
    """
    chow = np.zeros(inputs + 1, dtype=np.int64)
    found = np.empty(_LARGEST_GROUP, dtype=np.int64)
    for index in range(len(tables)):
        best = ties = 0
        for table in (tables[index], tables[index] ^ full):
            if 2 * popcount(table) <= popcount(full):
                found[0] = _normal_form(table, inputs, chow)
                for k in range(_spread(found, inputs, chow)):
                    if ties == 0 or found[k] < best:
                        best, ties = found[k], 0
                    ties += found[k] == best
        tables[index], stabilisers[index] = best, ties


@kernel
def images(table: int, inputs: int) -> Integers:
    """The table under each symmetry of the inputs, in a fixed order that starts with itself."""
    found = np.empty(_LARGEST_GROUP, dtype=np.int64)
    found[0] = table
    return found[: _spread(found, inputs, np.zeros(inputs + 1, dtype=np.int64))].copy()


@inlined
def _normal_form(table: int, inputs: int, chow: Integers) -> int:
    """An image of the table with nonnegative, descending Chow parameters, which go into `chow`."""
    for k in range(inputs):
        chow[k] = popcount(table & ~_LOW[k]) - popcount(table & _LOW[k])
        if chow[k] < 0:
            table, chow[k] = _flip(table, k), -chow[k]
        while k > 0 and chow[k - 1] < chow[k]:
            k -= 1
            table, chow[k], chow[k + 1] = _swap(table, k), chow[k + 1], chow[k]
    return table


@inlined
def _spread(found: Integers, inputs: int, chow: Integers) -> int:
    """Fill `found` with `found[0]` under each symmetry that keeps `chow`. Returns how many."""
    size = 1
    for k in range(inputs):
        if chow[k] == 0:
            for j in range(size):
                found[size + j] = _flip(found[j], k)
            size *= 2
        block = size
        while k > 0 and chow[k - 1] == chow[k]:
            k -= 1
            for j in range(size, size + block):
                found[j] = _swap(found[j - block], k)
            size += block
    return size


@inlined
def _flip(table: int, k: int) -> int:
    """Negate variable k."""
    flipped: int = (table & _LOW[k]) << (1 << k) | table >> (1 << k) & _LOW[k]
    return flipped


@inlined
def _swap(table: int, k: int) -> int:
    """Exchange variables k and k + 1."""
    moved: int = (table ^ table >> (1 << k)) & ~_LOW[k] & _LOW[k + 1]
    return table ^ moved ^ moved << (1 << k)
