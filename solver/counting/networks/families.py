"""Families of functions: what a method of counting returns, and those that need no search."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Protocol

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import OutOfReach
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import UnitKind
from threshcap.solver.counting.base.domain import Domain, Function
from threshcap.solver.counting.base.limits import QUICK
from threshcap.solver.counting.neuron.count import count_listable, count_unit
from threshcap.solver.counting.neuron.listing import (
    fit_unit,
    has_quick_classes,
    unit_classes,
    unit_tables,
)
from threshcap.solver.runtime.workers import Workers

__all__ = ["Bottleneck", "Decide", "Everything", "FunctionFamily", "Listed", "OneLayer"]

# A network for the labels, or None once it is proved that there is none.
Decide = Callable[[Architecture, LabelledPoints], Network | None]


class FunctionFamily(Protocol):
    """A set of functions on one domain, which can be counted, listed and searched."""

    @property
    def size(self) -> int: ...

    def __iter__(self) -> Iterator[Function]: ...

    def __contains__(self, function: Function) -> bool: ...


@dataclass(frozen=True)
class Listed:
    """A family of functions that are held one by one."""

    functions: frozenset[Function]

    @property
    def size(self) -> int:
        return len(self.functions)

    def __iter__(self) -> Iterator[Function]:
        return iter(sorted(self.functions))

    def __contains__(self, function: Function) -> bool:
        return function in self.functions


@dataclass(frozen=True)
class Bottleneck:
    """Free outputs above a layer of one unit, whose functions are those `below`.

    Each output is constant, that unit or its negation.
    """

    domain: Domain
    below: FunctionFamily
    outputs: int

    @property
    def size(self) -> int:
        constant = 1 << self.outputs
        return constant + (self.below.size // 2 - 1) * (constant**2 - constant)

    def __iter__(self) -> Iterator[Function]:
        constants = 0, self.domain.full
        yield from product(constants, repeat=self.outputs)
        for (table,) in self.below:
            if table and not table & 1:
                choices = product(
                    (table, table ^ self.domain.full, *constants), repeat=self.outputs
                )
                yield from (function for function in choices if set(function) - set(constants))

    def __contains__(self, function: Function) -> bool:
        varying = {table ^ self.domain.full * (table & 1) for table in function} - {0}
        return not varying or (len(varying) == 1 and tuple(varying) in self.below)


@dataclass(frozen=True)
class Everything:
    """The family of all functions from the domain to so many outputs."""

    domain: Domain
    outputs: int

    @property
    def size(self) -> int:
        return 1 << self.domain.size * self.outputs

    def __iter__(self) -> Iterator[Function]:
        shifts = range(0, self.domain.size * self.outputs, self.domain.size)
        return (tuple(code >> s & self.domain.full for s in shifts) for code in range(self.size))

    def __contains__(self, function: Function) -> bool:
        return True


@dataclass(frozen=True)
class OneLayer:
    """The functions of a single layer, whose units choose independently (Lemma 2.5(5))."""

    domain: Domain
    outputs: int
    kind: UnitKind
    workers: Workers

    @property
    def size(self) -> int:
        return int(count_unit(self.domain, self.kind, self.workers) ** self.outputs)

    def __iter__(self) -> Iterator[Function]:
        """Each function once. The first output varies fastest, so that results come at once."""
        tables: list[int] = []
        for table in unit_tables(self.domain, self.kind, self.workers.deadline):
            tables.append(table)
            yield table, *[tables[0]] * (self.outputs - 1)
        for code in range(len(tables), len(tables) ** self.outputs):
            yield tuple(tables[code // len(tables) ** k % len(tables)] for k in range(self.outputs))

    def __contains__(self, function: Function) -> bool:
        return all(map(self._fits, set(function)))

    def _fits(self, table: int) -> bool:
        """Whether one unit computes the table."""
        if self._listed is not None:
            return (table,) in self._listed
        fires = self.domain.values(table)
        return fit_unit(self.domain.points, fires, self.kind, self.workers.deadline) is not None

    @cached_property
    def _listed(self) -> FunctionFamily | None:
        """One unit's functions, if they are quick to list."""
        domain, kind, deadline = self.domain, self.kind, self.workers.deadline
        if has_quick_classes(domain, kind):
            return unit_classes(domain, kind, deadline)
        with suppress(OutOfReach):
            count_listable(domain, kind, self.workers, QUICK)
            return Listed(frozenset((table,) for table in unit_tables(domain, kind, deadline)))
        return None
