"""Truth tables, their classes under symmetry, and the complete list of one unit's tables.

A *table* is an integer whose bit k is a function's value at point k. Every set of functions here
is closed under negation, so it holds only its *even* tables: those that are 0 at the first point.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import permutations
from operator import mul, xor
from struct import Struct

from ..fields import Record, big_integers, integer, require, within_limit
from ..heartbeat import beat
from ..question import Question, Unit, Vector
from .arrangement import count_regions

MAX_CUBE_INPUTS = 5

Tally = Counter[str]  # Of "functions" and, on the cube, of "np" and "npn" classes.


class BitMap:
    """Takes a set of indices, as bits, to the combination of their `parts`, a byte at a time."""

    def __init__(self, parts: Sequence[int], combine: Callable[[int, int], int] = xor) -> None:
        self._combine = combine
        self._bytes: list[list[int]] = []
        for start in range(0, len(parts), 8):
            self._bytes.append(values := [0])
            for part in parts[start : start + 8]:
                values += [combine(value, part) for value in values]

    def __call__(self, bits: int) -> int:
        result = 0
        for values in self._bytes:
            result, bits = self._combine(result, values[bits & 255]), bits >> 8
        return result


class Negation:
    """The only symmetry that is used on a set: a class is a table and its negation."""

    def __init__(self, points: int) -> None:
        self.points, self.full = points, (1 << points) - 1

    def members(self, table: int) -> Sequence[int]:
        """The even tables of a table's class."""
        return [table ^ self.full * (table & 1)]

    def measure(self, table: int) -> tuple[dict[str, int], bool]:
        """The tally of an even table's class, and whether the table is the least even one in it."""
        return {"functions": 2}, True

    def classes(self, tables: set[int]) -> Iterator[int]:
        """Yield one of the even `tables` from each class that they meet, and use them up."""
        while tables:
            beat()
            yield (table := tables.pop())
            tables.difference_update(self.members(table))


class CubeSymmetries(Negation):
    """The symmetries of the cube: negating and permuting the inputs, and negating the output.

    One integer holds a table's images under all the maps of the inputs, in a *lane* of 32 bits for
    each. An odd image is negated, which the lane's highest bit records; its other bits hold half
    the even table. That is linear over GF(2), so a `BitMap` computes it.
    """

    def __init__(self, inputs: int) -> None:
        within_limit(inputs, MAX_CUBE_INPUTS, "inputs of a unit whose functions are listed")
        super().__init__(1 << inputs)
        points, orders = range(self.points), list(permutations(range(inputs)))
        self._maps = len(orders) << inputs
        self._lanes = Struct(f"<{self._maps}I")
        self._ones = self._packed([1] * self._maps)
        self._flags = self._ones << 31
        lane = [1 << 31 | self.full >> 1, *(1 << y - 1 for y in points[1:])]
        moved = [[sum((x >> k & 1) << j for k, j in enumerate(o)) for o in orders] for x in points]
        self._images = BitMap(
            [self._packed([lane[y ^ s] for y in m for s in points]) for m in moved]
        )

    def members(self, table: int) -> Sequence[int]:
        even = ((self._images(table) | self._flags) ^ self._flags) << 1
        return self._lanes.unpack(even.to_bytes(self._lanes.size, "little"))

    def measure(self, table: int) -> tuple[dict[str, int], bool]:
        images = self._images(table)
        # With its highest bit set no lane borrows, and it keeps that bit unless it was the smaller.
        differences = (images | self._flags) - (table >> 1) * self._ones
        at_least = differences & self._flags
        equal = at_least ^ (differences - self._ones) & self._flags
        # A flagged lane that equals the table is a map of the inputs that negates it.
        size, np_classes = 2 * self._maps // equal.bit_count(), 1 if equal & images else 2
        return {"functions": size, "np": np_classes, "npn": 1}, at_least == self._flags

    def _packed(self, lanes: list[int]) -> int:
        return int.from_bytes(self._lanes.pack(*lanes), "little")


cube_symmetries = cache(CubeSymmetries)


class UnitFunctions:
    """The functions of a free unit with these vectors at its points: weights for each class."""

    def __init__(self, vectors: list[Vector], symmetries: Negation) -> None:
        self.symmetries, self._vectors = symmetries, vectors
        self._found: set[int] = set()

    def add(self, step: Record) -> None:
        weights = big_integers(step.get("weights"), "weights", len(self._vectors[0]))
        fires = (sum(map(mul, weights, vector)) >= 0 for vector in self._vectors)
        self._found.update(self.symmetries.members(sum(f << k for k, f in enumerate(fires))))

    @cached_property
    def tables(self) -> frozenset[int]:
        """The even tables. Each has weights, so if they are as many as the regions, that is all."""
        is_complete = 2 * len(self._found) == count_regions(self._vectors)
        require(is_complete, "a function of one unit is missing")
        return frozenset(self._found)


class UnitLists:
    """The functions of a first-layer unit on the points, and of a *gate* on its sources' values."""

    def __init__(self, question: Question) -> None:
        self._question, self._unit = question, question.units[question.inputs]
        points = list(dict.fromkeys(question.points))
        symmetries = cube_symmetries(question.inputs) if question.is_cube else Negation(len(points))
        self.first = UnitFunctions([question.features(self._unit, p) for p in points], symmetries)
        self.gates = cache(self._gates)

    def take(self, step: Record) -> None:
        require(step["rule"] == "threshold", "unknown rule")
        if "sources" in step:
            self.gates(integer(step["sources"], "sources", range(1, 2**63))).add(step)
        else:
            self.first.add(step)

    def _gates(self, sources: int) -> UnitFunctions:
        symmetries, unit = cube_symmetries(sources), Unit(tuple(range(sources)), self._unit.degree)
        patterns = [[x >> k & 1 for k in range(sources)] for x in range(1 << sources)]
        return UnitFunctions([self._question.features(unit, (), p) for p in patterns], symmetries)


def cells(tables: Sequence[int], full: int) -> list[int]:
    """For each pattern of values, the points at which the tables have it. Table k gives bit k."""
    parts = [full]
    for table in tables:
        parts = [part & ~table for part in parts] + [part & table for part in parts]
    return parts
