"""NPN classes: sets of single-output functions, held as one representative for each class.

On the cube, a class is closed under negating and permuting inputs and negating the output. On other
points it is a function and its negation.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from threshcap.models.base.matrices import Integers
from threshcap.solver.counting.base.domain import Domain, Function, signed, unsigned
from threshcap.solver.counting.base.npn_kernel import canonise, images

__all__ = ["Classes", "representatives", "sorted_distinct"]


def sorted_distinct(tables: Integers) -> Integers:
    """The distinct tables in increasing order. It sorts its argument in place.

    On millions of words `np.unique` is slow enough to hold up Ctrl-C.
    """
    tables.sort()
    distinct: Integers = tables[np.diff(tables, prepend=tables[:1] ^ 1) != 0]
    return distinct


def representatives(tables: Integers, domain: Domain) -> tuple[Integers, Integers]:
    """For each table, its class's representative and its class's size."""
    found, stabilisers = tables.astype(np.int64), np.zeros(len(tables), dtype=np.int64)
    canonise(found, domain.symmetric_inputs, signed(domain.full), stabilisers)
    return found, domain.symmetries // stabilisers


@dataclass(frozen=True)
class Classes:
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

    def __iter__(self) -> Iterator[Function]:
        for table in self.tables:
            members = images(table, self.domain.symmetric_inputs)
            members = np.union1d(members, members ^ signed(self.domain.full))
            yield from ((unsigned(word),) for word in members.tolist())

    def __contains__(self, function: Function) -> bool:
        (table,), _ = representatives(np.array([signed(function[0])]), self.domain)
        place = np.searchsorted(self.tables, table)
        return bool(place < len(self.tables) and self.tables[place] == table)
