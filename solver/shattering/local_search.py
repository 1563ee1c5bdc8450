"""Hill climbing towards shattered sets: move one point, and keep the move if no labelling is lost.

Every count is exact, so a set that is found is shattered. The search is seeded and its budget is in
steps, so each machine finds the same sets.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import OutOfReach
from threshcap.models.base.matrices import Integers
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints, PointSet, numbered
from threshcap.solver.counting.networks.methods import FunctionCounter
from threshcap.solver.counting.networks.small_orbits import MAX_VALUES
from threshcap.solver.shattering.constructions import Space

__all__ = ["HillClimb"]

# Work is counted in tables of one unit, each of which takes a small linear program.
_BUDGET = 100_000
_WORK_PER_COUNT = 100
_WORK_PER_DECISION = 100
_PAIRS_PER_WORK = 20
_SPREAD = 30  # The standard deviation of a real point's integer coordinates.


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
