"""Listing every class of functions, and deciding which of them one hidden layer computes.

A *cover* of a table is a gate, and a first-layer table for each of its sources, that give it.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from operator import or_

from ..fields import Record, integer, integers, require, within_limit
from ..heartbeat import beat
from .composition import composed_classes
from .tables import BitMap, Negation, UnitLists, cells

NEAREST = "nearest units (under a gate with nonnegative weights, fewer errors never hurt a unit)"

MAX_POINTS = 32


class ClassList:
    """Checks a list of all classes: their least even tables increase, and their sizes add up."""

    def __init__(self, symmetries: Negation) -> None:
        within_limit(symmetries.points, MAX_POINTS, "points whose functions are listed")
        self._symmetries, self._next, self._listed = symmetries, 0, 0

    def add(self, step: Record) -> tuple[int, dict[str, int]]:
        """Return the next class's table and tally."""
        table = integer(step.get("table"), "the table", range(self._next, self._symmetries.full, 2))
        tally, is_least = self._symmetries.measure(table)
        require(is_least, "the table is not the least of its class")
        self._next, self._listed = table + 2, self._listed + tally["functions"]
        return table, tally

    def conclude(self) -> None:
        require(self._listed == self._symmetries.full + 1, "some function is in no listed class")


class CoverSearch:
    """Checks a given cover, or searches for one. The units must be plain."""

    def __init__(self, units: UnitLists) -> None:
        self._units, self._symmetries = units, units.first.symmetries
        self._composed, self._sorted_gates = cache(self._least_composed), cache(self._sort_gates)

    def width(self, step: Record, table: int) -> int:
        """Check a step's cover of the table, and return its number of units."""
        hidden = integers(step.get("units"), "units")
        require(hidden and self._units.first.tables.issuperset(hidden), "no unit has that table")
        gate = integer(step.get("gate"), "the gate", self._units.gates(len(hidden)).tables)
        parts = enumerate(cells(hidden, self._symmetries.full))
        require(sum(part for k, part in parts if gate >> k & 1) == table, "the cover is wrong")
        return len(hidden)

    def exists(self, table: int, width: int) -> bool:
        """Whether the least table of a class has a cover by so many units, by exhaustive search."""
        if width <= 2:
            return width > 0 and table in self._composed(width)
        full = self._symmetries.full
        errors = [unit ^ table for unit in self._nearest(table)]
        everyone, erring = (1 << len(errors)) - 1, _transposed(errors, self._symmetries.points)
        wrong_in, right_at = BitMap(erring, or_), [everyone ^ units for units in erring]

        def search(fatal: list[int]) -> bool:
            """`fatal[s]` has the points at which the remaining units in the set s can't all err."""
            candidates = everyone ^ wrong_in(fatal[1])
            if len(fatal) == 2 or not candidates:
                return candidates > 0
            beat()
            if all(points == fatal[(1 << s.bit_count()) - 1] for s, points in enumerate(fatal)):
                # The units are interchangeable, so let the next be the one that some point needs.
                needed = [candidates & r for p, r in enumerate(right_at) if fatal[-1] >> p & 1]
                candidates = min(needed, key=int.bit_count, default=candidates)
            pairs = list(zip(fatal[::2], fatal[1::2], strict=True))
            chosen = (errors[k] for k in _bits(candidates))
            return any(
                search([right | error & wrong for right, wrong in pairs]) for error in chosen
            )

        for gate in self._sorted_gates(width):
            pairs = zip(gate, reversed(gate), strict=True)
            fatal = [(table ^ full) * rises | table * (not holds) for rises, holds in pairs]
            if not fatal[0] and search(fatal):
                return True
        return False

    def _least_composed(self, width: int) -> set[int]:
        return {min(self._symmetries.members(t)) for t in composed_classes(self._units, [width])}

    def _sort_gates(self, width: int) -> list[list[int]]:
        """The values of the gates that rise when a source turns on, or a 1 moves to a lower one."""
        patterns, gates = range(1 << width), self._units.gates(width)
        rises = [(x, x | 1 << k) for x in patterns for k in range(width)]
        rises += [(x, x ^ 3 << k) for x in patterns for k in range(width) if x >> k & 3 == 2]
        both = (gate ^ mask for gate in sorted(gates.tables) for mask in (0, gates.symmetries.full))
        values = ([gate >> x & 1 for x in patterns] for gate in both)
        return [gate for gate in values if all(gate[x] <= gate[y] for x, y in rises)]

    @cached_property
    def _nearest(self) -> Callable[[int], list[int]]:
        """For a table, the unit's tables from which no single error can be removed."""
        points, full = self._symmetries.points, self._symmetries.full
        known = {table ^ mask for table in self._units.first.tables for mask in (0, full)}
        tables = list(known)
        changeable = [sum(1 << p for p in range(points) if t ^ 1 << p in known) for t in tables]
        # Bit p stands for a 0 at point p that can become a 1, and bit points + p for the reverse.
        moves = [c & ~t | (c & t) << points for t, c in zip(tables, changeable, strict=True)]
        improvable, everyone = BitMap(_transposed(moves, 2 * points), or_), (1 << len(tables)) - 1
        return lambda target: [
            tables[k] for k in _bits(everyone ^ improvable(target | (target ^ full) << points))
        ]


def _transposed(rows: list[int], length: int) -> list[int]:
    """For each of the lowest bits, the set of the rows that have it."""
    digits = "".join([f"{row:0{length}b}" for row in reversed(rows)])
    return [int(digits[k::length], 2) for k in reversed(range(length))]


def _bits(bits: int) -> Iterator[int]:
    return (match.start() for match in re.finditer("1", f"{bits:b}"[::-1]))
