"""NPN classes: sets of single-output functions, held as one representative for each class.

On the cube, a class is closed under negating and permuting inputs and negating the output. On other
points it is a function and its negation. Tables have up to 64 points, and are held in signed words.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Self, cast

import numpy as np

from threshcap.models.base.matrices import Bits, Integers
from threshcap.solver.counting.base.domain import Domain, Function, signed, unsigned
from threshcap.solver.runtime.compiling import inlined, interpreted, kernel, popcount, quickest

__all__ = ["NpnClasses", "images", "least_even_maps", "representatives", "sorted_distinct"]

# The points at which variable k is 0.
_LOW = np.array([(2**64 - 1) // (2**2**k + 1) for k in range(6)], dtype=np.int64)
_LARGEST_GROUP = 2 * 720 * 64
_MOST_TABULATED_INPUTS = 4


def sorted_distinct(tables: Integers) -> Integers:
    """The distinct tables in increasing order. It sorts its argument in place.

    On millions of words `np.unique` is slow enough to hold up Ctrl-C.
    """
    tables.sort()
    distinct: Integers = tables[np.diff(tables, prepend=tables[:1] ^ 1) != 0]
    return distinct


def representatives(tables: Integers, domain: Domain) -> tuple[Integers, Integers]:
    """For each table, its class's representative and its class's size."""
    if not domain.symmetric_inputs:
        negated = tables ^ signed(domain.full)
        excess = 2 * np.bitwise_count(tables.view(np.uint64)).astype(np.int64) - domain.size
        is_kept = (excess < 0) | (excess == 0) & (tables < negated)
        return np.where(is_kept, tables, negated), np.full(len(tables), 2)
    if domain.symmetric_inputs <= _MOST_TABULATED_INPUTS:
        found, sizes = _tabulated(domain.symmetric_inputs)
        return found[tables], sizes[tables]
    found, stabilisers = _canonical(tables, domain, domain.full)
    return found, domain.symmetries // stabilisers


def images(tables: Integers, inputs: int) -> Integers:
    """Along a new first axis, the tables under each map of the inputs, the identity first."""
    flip, swap = cast(Any, interpreted(_flip)), cast(Any, interpreted(_swap))  # On arrays.
    found = np.asarray(tables)[None]
    for k in range(inputs):
        blocks = [np.concatenate([found, flip(found, k)])]
        for lower in reversed(range(k)):
            blocks.append(swap(blocks[-1], lower))
        found = np.concatenate(blocks)
    return found


def least_even_maps(tables: Integers, domain: Domain) -> Integers:
    """For each table, where a map of the inputs sends each point, as a bit.

    The map makes the table, or its negation, the least of its class that is 0 at the first point.
    The points must be at most 32.
    """
    moves = images(1 << np.arange(domain.size), domain.symmetric_inputs)
    costs = np.where(moves == 1, 2 << domain.size, moves).T.astype(float)  # Exact in floats.
    found = (tables[:, None] >> np.arange(domain.size) & 1).astype(float) @ costs
    lowest, highest, rows = found.argmin(axis=1), found.argmax(axis=1), np.arange(len(tables))
    is_negated = costs[:, 0].sum() - found[rows, highest] < found[rows, lowest]
    chosen: Integers = moves[np.where(is_negated, highest, lowest)]
    return chosen


def _canonical(tables: Integers, domain: Domain, negation: int) -> tuple[Integers, Integers]:
    found, stabilisers = tables.astype(np.int64), np.zeros(len(tables), dtype=np.int64)
    canonise = quickest(_canonise, len(tables) * (30 + domain.symmetries // 20))
    canonise(found, domain.symmetric_inputs, signed(domain.full), signed(negation), stabilisers)
    return found, stabilisers


@cache
def _tabulated(inputs: int) -> tuple[Integers, Integers]:
    """The representative and the class's size for every table on a small cube."""
    domain = Domain.cube(inputs)
    tables = np.arange(domain.full + 1)
    excess = 2 * np.bitwise_count(tables).astype(np.int64) - domain.size
    chow = [
        np.bitwise_count(tables & ~_LOW[k]).astype(np.int64) - np.bitwise_count(tables & _LOW[k])
        for k in range(inputs)
    ]
    is_normal = (excess <= 0) & (np.diff(chow, axis=0, append=0) <= 0).all(axis=0)
    found, sizes = np.full(len(tables), -1), np.zeros_like(tables)
    for table in np.flatnonzero(is_normal).tolist():
        if found[table] < 0:
            members = _members(table, domain)
            found[members], sizes[members] = table, len(members)
    return found, sizes


def _members(table: int, domain: Domain) -> Integers:
    """The tables of a class, in increasing order."""
    both = np.array([table, table ^ signed(domain.full)])
    return sorted_distinct(images(both, domain.symmetric_inputs).ravel())


@dataclass(frozen=True)
class NpnClasses:
    """A family of whole classes. `tables` holds their representatives, as sorted signed words."""

    domain: Domain
    tables: Integers

    @classmethod
    def of(cls, domain: Domain, tables: Integers) -> Self:
        """The classes that these tables belong to."""
        return cls(domain, sorted_distinct(representatives(tables, domain)[0]))

    @classmethod
    def everything(cls, domain: Domain) -> Self:
        """The classes of all functions on the domain."""
        if domain.symmetric_inputs < 2:
            return cls.of(domain, np.arange(2 ** (domain.size - 1)))
        # Symmetries can bring one half of any table to a representative.
        half = Domain.cube(domain.symmetric_inputs - 1)
        highs = np.arange(half.full + 1) << half.size
        parts = [cls.of(domain, highs | low).tables for low in cls.everything(half).tables]
        classes = cls(domain, sorted_distinct(np.concatenate(parts)))
        assert classes.size == 2**domain.size, "the classes do not add up"
        return classes

    @property
    def size(self) -> int:
        """The number of functions in all the classes together."""
        return int(representatives(self.tables, self.domain)[1].sum())

    def self_complementary(self) -> Bits:
        """For each class, whether a map of the inputs negates it, making it one NP class."""
        ones = np.bitwise_count(self.tables.view(np.uint64))
        is_balanced: Bits = 2 * ones == self.domain.size
        balanced = self.tables[is_balanced]
        _, sizes = representatives(balanced, self.domain)
        _, stabilisers = _canonical(balanced, self.domain, negation=0)
        is_balanced[is_balanced] = sizes * stabilisers == self.domain.symmetries
        return is_balanced

    def __iter__(self) -> Iterator[Function]:
        for table in self.tables:
            yield from ((unsigned(word),) for word in _members(table, self.domain).tolist())

    def __contains__(self, function: Function) -> bool:
        (table,), _ = representatives(np.array([signed(function[0])]), self.domain)
        place = np.searchsorted(self.tables, table)
        return bool(place < len(self.tables) and self.tables[place] == table)


@kernel
def _canonise(
    tables: Integers, inputs: int, full: int, negation: int, stabilisers: Integers
) -> None:
    """Replace each table by the representative of its class, and count the symmetries that fix it.

    A table is in normal form if at most half its points fire, and its Chow parameters are
    nonnegative and descending. The representative is the least such table of the class. The table
    `full` is 1 everywhere. So is `negation`; or it is 0, and each map of the inputs counts twice.
    """
    chow = np.zeros(inputs + 1, dtype=np.int64)
    found = np.empty(_LARGEST_GROUP, dtype=np.int64)
    for index in range(len(tables)):
        best = ties = 0
        for table in (tables[index], tables[index] ^ negation):
            if 2 * popcount(table) <= popcount(full):
                found[0] = _normal_form(table, inputs, chow)
                for k in range(_spread(found, inputs, chow)):
                    if ties == 0 or found[k] < best:
                        best, ties = found[k], 0
                    ties += found[k] == best
        tables[index], stabilisers[index] = best, ties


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
