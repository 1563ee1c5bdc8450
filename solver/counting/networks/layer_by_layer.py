"""The general method: layer by layer, for any points, outputs and kind of unit.

A *menu* is the set of tables that a unit can compute from the layer below it. The first layer has
one. Each way to fill a layer from a menu gives a menu for the next, and the outputs are any choices
from one last menu. For free units, a table stands for its negation too.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations, combinations_with_replacement, product
from math import comb

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Integers
from threshcap.models.points import PointSet, numbered
from threshcap.models.units import UnitKind
from threshcap.solver.counting.base.domain import WORD_BITS, Domain, Function
from threshcap.solver.counting.neuron.listing import unit_tables

__all__ = ["Menus", "menus_work"]

Menu = tuple[int, ...]  # Sorted.

_WIDEST_CUBE = 4  # Up to here, a layer's menu is a restriction of the whole cube's.
_WORK_PER_LAYER = 10
_WORK_PER_BRANCH = 300


def menus_work(domain: Domain, units: int, layers: Sequence[int], kind: UnitKind) -> int:
    """A bound on the number of tables that will be handled, given the first menu's size."""
    tables = 2**domain.size >> kind.is_free
    menus, size, work = 1, units >> kind.is_free, 0
    for width in layers[:-1]:
        width = min(width, size - 1) if kind.is_free else width
        if width > WORD_BITS:
            return 1 << WORD_BITS
        choices, distinct = (
            comb(max(width, pool - 1 if kind.is_free else pool + width - 1), width)
            for pool in (size, tables)
        )
        work += menus * choices
        menus = min(menus * choices, distinct)
        size = kind.most_functions(min(domain.size, 2**width), width) >> kind.is_free
        work += menus * (
            _WORK_PER_LAYER + size * (1 if width <= _WIDEST_CUBE else _WORK_PER_BRANCH)
        )
    subsets = sum(comb(size, k) for k in range(min(layers[-1], size, WORD_BITS)))
    return work + (menus > 1) * min(menus * subsets, tables * 2 ** min(tables, WORD_BITS)) // 8


@dataclass(frozen=True)
class Menus:
    """The functions whose outputs all stand on one of the `menus`."""

    domain: Domain
    kind: UnitKind
    menus: Collection[Menu]
    outputs: int
    deadline: Deadline

    @classmethod
    def of(
        cls, domain: Domain, layers: Sequence[int], kind: UnitKind, deadline: Deadline
    ) -> "Menus":
        first = unit_tables(domain, kind, deadline)
        menus = {tuple(sorted(table for table in first if not table & kind.is_free))}
        reader = _Reader(domain, kind, deadline)
        for width in layers[:-1]:
            filled = {layer for menu in menus for layer in _fillings(menu, width, kind, deadline)}
            menus = set(map(reader.menu, filled))
        return cls(domain, kind, menus, layers[-1], deadline)

    @cached_property
    def size(self) -> int:
        signs = 1 << self.outputs * self.kind.is_free
        longest = max(self.menus, key=len)
        if len(longest) == len(set().union(*self.menus)):
            return int(signs * len(longest) ** self.outputs)
        subsets = [0] * (1 + min(self.outputs, len(longest)))
        self._count_subsets(self.menus, subsets, 1)
        return signs * sum(amount * _onto(self.outputs, k) for k, amount in enumerate(subsets))

    def _count_subsets(self, menus: Collection[Menu], tally: list[int], size: int) -> None:
        """Add to `tally[k]` the sets of k tables that share a menu, taken in increasing order."""
        self.deadline.check()
        if size == len(tally) - 1:
            tally[size] += len(set().union(*menus))
            return
        rests = defaultdict(list)
        for menu in menus:
            for place, table in enumerate(menu, 1):
                rests[table].append((menu, place))
        tally[size] += len(rests)
        for found in rests.values():
            self._count_subsets({menu[place:] for menu, place in found}, tally, size + 1)

    def __iter__(self) -> Iterator[Function]:
        negations = (0, self.domain.full)[: 1 + self.kind.is_free]
        stack: list[tuple[Function, Iterator[tuple[int, list[Menu]]]]]
        stack = [((), iter(_by_table(self.menus).items()))]
        while stack:
            chosen, options = stack[-1]
            if (option := next(options, None)) is None:
                stack.pop()
            elif len(stack) < self.outputs:
                stack.append(((*chosen, option[0]), iter(_by_table(option[1]).items())))
            else:
                yield from product(*([t ^ n for n in negations] for t in (*chosen, option[0])))

    def __contains__(self, function: Function) -> bool:
        wanted = {table ^ self.domain.full * (table & self.kind.is_free) for table in function}
        rarest = min(wanted, key=lambda table: len(self._index.get(table, ())))
        return any(map(wanted.issubset, self._index.get(rarest, ())))

    @cached_property
    def _index(self) -> dict[int, list[Menu]]:
        return _by_table(self.menus)


def _by_table(menus: Iterable[Menu]) -> dict[int, list[Menu]]:
    index = defaultdict(list)
    for menu in menus:
        for table in menu:
            index[table].append(menu)
    return dict(sorted(index.items()))


def _onto(size: int, values: int) -> int:
    """The sequences of this size that use each of the values."""
    return sum((-1) ** k * comb(values, k) * (values - k) ** size for k in range(values + 1))


def _fillings(menu: Menu, width: int, kind: UnitKind, deadline: Deadline) -> Iterable[Menu]:
    """To free units, a constant or a repeated source is never better than a new one."""
    deadline.check()
    if kind.is_free:
        return combinations(menu[1:], min(width, len(menu) - 1))
    return combinations_with_replacement(menu, width)


class _Reader:
    """Finds the menu of a unit that reads a given layer."""

    def __init__(self, domain: Domain, kind: UnitKind, deadline: Deadline) -> None:
        self._full = domain.full
        self._kind = kind
        self._deadline = deadline
        self._dtype = np.uint64 if domain.size <= WORD_BITS else object
        self._shared: dict[int, int] = {}  # One object for each table saves most of the memory.
        self._values = lru_cache(2**12)(self._values_on)
        self._on_cube = lru_cache(self._values_on_cube)

    def menu(self, layer: Menu) -> Menu:
        self._deadline.check()
        cells = {0: self._full}
        for unit, table in enumerate(layer):
            on = {pattern | 1 << unit: part for pattern, c in cells.items() if (part := c & table)}
            cells = {pattern: part for pattern, c in cells.items() if (part := c & ~table)} | on
        # The cells are disjoint, so a sum of them is a union.
        tables = self._values(tuple(cells), len(layer)) @ np.array([*cells.values()], self._dtype)
        tables.sort()
        return tuple(map(self._shared.setdefault, *[tables.tolist()] * 2))

    def _values_on(self, patterns: tuple[int, ...], width: int) -> Integers:
        """A row for each function of the patterns. A free one is 0 at pattern 0, as point 0 is."""
        if 0 < width <= _WIDEST_CUBE:
            values = np.unique(self._on_cube(width)[:, patterns], axis=0)
        else:
            rows = [[pattern >> unit & 1 for unit in range(width)] + [1] for pattern in patterns]
            values = self._all_values(PointSet(np.array(rows), numbered("h", width)))
        return (values[values[:, 0] == 0] if self._kind.is_free else values).astype(self._dtype)

    def _values_on_cube(self, width: int) -> Integers:
        return self._all_values(PointSet.cube(width))

    def _all_values(self, points: PointSet) -> Integers:
        domain = Domain.distinct(points)
        tables = unit_tables(domain, self._kind, self._deadline)
        return np.array(list(map(domain.values, tables)), dtype=np.uint8)
