"""Families of functions that need no search: one layer, and all functions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from threshcap.models.units import UnitKind
from threshcap.solver.counting.base.domain import Domain, Function
from threshcap.solver.counting.base.npn_classes import Classes
from threshcap.solver.counting.neuron.count import count_unit
from threshcap.solver.counting.neuron.listing import (
    fit_unit,
    has_quick_classes,
    unit_classes,
    unit_tables,
)
from threshcap.solver.runtime.workers import Workers

__all__ = ["Everything", "OneLayer"]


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
        if self._classes:
            return (table,) in self._classes
        fires = self.domain.values(table)
        return fit_unit(self.domain.points, fires, self.kind, self.workers.deadline) is not None

    @cached_property
    def _classes(self) -> Classes | None:
        """One unit's classes of functions, if they are quick to list."""
        is_quick = has_quick_classes(self.domain, self.kind)
        return unit_classes(self.domain, self.kind, self.workers.deadline) if is_quick else None
