"""Narrowing the interval for a VC dimension, by the cheapest arguments first."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import OutOfReach
from threshcap.models.evidence import Step
from threshcap.models.points import PointSet
from threshcap.solver.counting.base.domain import Domain
from threshcap.solver.counting.base.limits import FULL
from threshcap.solver.counting.networks.class_steps import Settle, class_steps
from threshcap.solver.counting.networks.families import Everything
from threshcap.solver.counting.networks.methods import FunctionCounter
from threshcap.solver.counting.networks.small_orbits import MAX_VALUES
from threshcap.solver.shattering.constructions import Lower, Space, constructions
from threshcap.solver.shattering.exhaustive import (
    MAX_GROWTH_POINTS,
    growth_function,
    shattered_sets,
)
from threshcap.solver.shattering.local_search import HillClimb
from threshcap.solver.shattering.upper_bounds import Upper, upper_bounds

__all__ = ["VcInterval", "evidence", "growth"]

_MAX_LISTED_POINTS = 1024
_MAX_LISTED_WORDS = 2**20
_MAX_CUBE_UNDER_REALS = 4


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
