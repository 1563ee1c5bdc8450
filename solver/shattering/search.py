"""Narrowing the interval for a VC dimension, by the cheapest arguments first.

Every count is exact, so a set that is found is shattered. The search is seeded and its budget is in
steps, so each machine finds the same sets.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import OutOfReach
from threshcap.models.base.matrices import Indices, Integers
from threshcap.models.evidence import Step
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints, PointSet, numbered
from threshcap.solver.counting.base.domain import WORD_BITS, Domain
from threshcap.solver.counting.base.limits import FULL
from threshcap.solver.counting.networks.class_steps import Settle, class_steps
from threshcap.solver.counting.networks.families import Everything
from threshcap.solver.counting.networks.methods import FunctionCounter
from threshcap.solver.counting.networks.small_orbits import MAX_VALUES
from threshcap.solver.shattering.constructions import Lower, Space, constructions
from threshcap.solver.shattering.upper_bounds import Upper, upper_bounds

__all__ = ["VcInterval", "evidence", "growth"]

MAX_GROWTH_POINTS = 20
_MAX_WORK = 10**9
_WORK_PER_SET = 4000
_MAX_BATCH = 2**18

# Work is counted in tables of one unit, each of which takes a small linear program.
_BUDGET = 100_000
_WORK_PER_COUNT = 100
_WORK_PER_DECISION = 100
_PAIRS_PER_WORK = 20
_SPREAD = 30  # The standard deviation of a real point's integer coordinates.

_MAX_LISTED_POINTS = 1024
_MAX_LISTED_WORDS = 2**20
_MAX_CUBE_UNDER_REALS = 4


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


class HillClimb:
    def __init__(self, counter: FunctionCounter, space: Space) -> None:
        self._architecture, self._space = counter.architecture, space
        self._inputs = counter.architecture.inputs
        self._decide = counter.decide
        self._counter = replace(counter, decide=self._paid_decision)
        self._random = np.random.default_rng(0)
        self._work_left = _BUDGET

    def shattered_sets(self, least: int, most: int) -> Iterator[PointSet]:
        """Yield shattered sets of `least` points and more. Raises `OutOfReach` when it gives up."""
        rows: list[Integers] = []
        for size in range(least, min(most, MAX_VALUES) + 1):
            rows += [self._any_point() for _ in range(size - len(rows))]
            labellings = self._labellings(rows)
            while labellings < 2**size:
                moved, place = rows.copy(), self._random.integers(size)
                moved[place] = self._moved(rows[place])
                if (after := self._labellings(moved)) >= labellings:
                    rows, labellings = moved, after
            yield self._points(rows)

    def _any_point(self) -> Integers:
        if isinstance(self._space, PointSet):
            row: Integers = self._space.rows[self._random.integers(len(self._space))]
            return row
        if self._space == "cube":
            return np.append(self._random.integers(2, size=self._inputs), 1)
        return np.append(self._random.normal(0, _SPREAD, self._inputs).astype(np.int64), 1)

    def _moved(self, row: Integers) -> Integers:
        other = self._any_point()
        return np.append(row[:-1] + other[:-1] // 2, 1) if self._space == "real" else other

    def _points(self, rows: list[Integers]) -> PointSet:
        return PointSet(np.array(rows), numbered("x", self._inputs))

    def _labellings(self, rows: list[Integers]) -> int:
        tables = self._architecture.kind.most_functions(len(rows), self._inputs)
        work = _WORK_PER_COUNT + tables * (1 + self._inputs // 10)
        # Only layers of plain units have a compiled search; others combine their tables in bulk.
        self._pay(work if self._architecture.plain_widths else work + tables**2 // _PAIRS_PER_WORK)
        return self._counter.count(self._counter.domain(self._points(rows)))

    def _paid_decision(self, architecture: Architecture, data: LabelledPoints) -> Network | None:
        self._pay(_WORK_PER_DECISION + sum(len(spec.sources) for spec in architecture.units))
        return self._decide(architecture, data)

    def _pay(self, work: int) -> None:
        self._work_left -= work
        if self._work_left < 0:
            raise OutOfReach("the search has used its budget")


class VcInterval:
    """The best ends so far for an architecture with one output. Both are proved at every moment."""

    def __init__(self, architecture: Architecture, space: Space) -> None:
        self._inputs, self._space = architecture.inputs, space
        self.lower = Lower(0, "the empty set is shattered")
        self.upper = min(upper_bounds(architecture, space), key=lambda end: end.size)
        for end in constructions(architecture, space):
            self._take(end)

    @property
    def is_exact(self) -> bool:
        return self.lower.size == self.upper.size

    def narrow(self, counter: FunctionCounter) -> None:
        """Search exhaustively if the functions can be listed, and otherwise by hill climbing."""
        if self.is_exact:
            return
        space = self._space
        most = 2**_MAX_CUBE_UNDER_REALS if space == "real" else _MAX_LISTED_POINTS
        if points := _listed("cube" if space == "real" else space, self._inputs, most):
            with suppress(OutOfReach):
                for end in self._exhaust(counter, points):
                    if isinstance(end, Lower) or space != "real":
                        self._take(end)
                    if self.is_exact:
                        return
        with suppress(OutOfReach):
            sizes = self.lower.size + 1, self.upper.size
            for found in HillClimb(counter, space).shattered_sets(*sizes):
                self._take(Lower(len(found), "a search found a set with every labelling", found))

    def _exhaust(self, counter: FunctionCounter, points: PointSet) -> Iterator[Lower | Upper]:
        domain = counter.domain(points)
        family = counter.family(domain)
        size = family.size
        yield Upper(size.bit_length() - 1, f"it computes only {size:,} functions")
        if size * (1 + domain.size // 65) > _MAX_LISTED_WORDS:
            return
        deadline, tables = counter.workers.deadline, []
        for (table,) in family:
            deadline.check()
            tables.append(table)
        rows, chosen = np.argsort(domain.places), []
        for chosen in shattered_sets(tables, domain.size, deadline):
            found = PointSet(points.rows[np.sort(rows[chosen])], points.names)
            yield Lower(len(chosen), "a search found a set with every labelling", found)
        yield Upper(len(chosen), "an exhaustive search found no larger set")

    def _take(self, end: Lower | Upper) -> None:
        if isinstance(end, Upper):
            self.upper = min(self.upper, end, key=lambda bound: bound.size)
        else:
            self.lower = max(self.lower, end, key=lambda bound: (bound.size, not bound.is_cited))
        assert self.lower.size <= self.upper.size, "the ends have crossed"


def growth(counter: FunctionCounter, space: Space) -> list[int]:
    """The most labellings of any 1, 2, ... points. Raises `OutOfReach` if they are too many.

    Over real points it is Cover's formula for one free unit, up to twice its VC dimension.
    """
    architecture = counter.architecture
    inputs, kind = architecture.inputs, architecture.kind
    if space == "real":
        sizes = range(1, 2 * kind.weight_count(inputs) + 3)
        if architecture.widths != (inputs, 1) or not kind.is_free or len(sizes) > 400:
            raise OutOfReach(
                "over real points it is known only for one free unit, of under 200 weights"
            )
        return [kind.most_functions(size, inputs) for size in sizes]
    points = _listed(space, inputs, MAX_GROWTH_POINTS)
    if points is None:
        raise OutOfReach(f"it tries every subset, so it takes at most {MAX_GROWTH_POINTS} points")
    counter = replace(counter, limits=FULL)
    domain = counter.domain(points)
    tables = [table for (table,) in counter.family(domain)]
    return growth_function(tables, domain.size, counter.workers.deadline)


def evidence(
    lower: Lower, counter: FunctionCounter, settle: Settle
) -> tuple[PointSet, Iterable[Step]]:
    """The shattered points, and the steps that prove it. Raises `OutOfReach` if too many."""
    if lower.size == 0:
        raise OutOfReach("no point is known to be shattered")
    if lower.points is None:
        raise OutOfReach(f"there is no list of the {lower.size:,} shattered points")
    if lower.step is not None:
        return lower.points, [lower.step]
    if lower.size > MAX_VALUES:
        raise OutOfReach(f"the {lower.size} shattered points have too many labellings")
    domain = Domain.distinct(lower.points)
    return lower.points, class_steps(domain, Everything(domain, 1), counter, settle)


def _listed(space: Space, inputs: int, most: int) -> PointSet | None:
    """The points of the space, unless they are more than `most`."""
    if isinstance(space, PointSet):
        return space if len(space) <= most else None
    return PointSet.cube(inputs) if space == "cube" and inputs < most.bit_length() else None
