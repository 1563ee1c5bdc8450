"""The terms that a Positivstellensatz identity may use (Schmüdgen's form).

The identity is a sum of terms that adds up to 0. Each is a product of inequalities times a square,
or an equation times anything. Linear inequalities become the coordinates, so that their products
are plain monomials.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, combinations_with_replacement
from math import comb, prod
from typing import Any, NamedTuple

from threshcap.models.base.deadline import Deadline
from threshcap.proofs.prover.base.exact import Flat
from threshcap.proofs.prover.base.state import Stuck

__all__ = ["Block", "Cone", "Coordinates", "FlatSummand"]

_MAX_PRODUCTS = 300
_WELL_SCALED = 16
_ENTRIES_PER_MONOMIAL = 150


class Block(NamedTuple):
    """A product of facts, times the squares of any combinations of `basis`."""

    weight: Flat
    facts: tuple[int, ...]
    basis: list[Flat]
    is_pivot: bool


class FlatSummand(NamedTuple):
    """times * square^2 * the facts. A fact numbered below 0 is an equation that always holds."""

    facts: tuple[int, ...]
    times: Flat
    square: Flat


class Cone(NamedTuple):
    """The terms allowed in an identity: blocks, and `free` multiples of the equations.

    One of the pivot blocks must take part, or the identity would be 0 = 0.
    """

    blocks: list[Block]
    free: list[tuple[Flat, FlatSummand]]


class Coordinates:
    """Polynomial facts, rewritten in coordinates that linear facts make nonnegative."""

    def __init__(
        self,
        context: Any,
        inequalities: Mapping[int, Flat],
        equations: Mapping[int, Flat],
        goal: int | None,
        strict: set[int],
    ) -> None:
        self.context, self.goal, self._strict = context, goal, strict
        self.inequalities, self.equations = dict(inequalities), dict(equations)
        self.meanings: list[Flat] = list(context.gens())
        self.axes: dict[int, int] = {}  # The fact that says that a coordinate is not negative.
        for _ in range(3):
            for index, original in inequalities.items():
                if index != goal and original.total_degree() == 1:
                    self._adopt(index, original)
        self.others = {
            index: poly
            for index, poly in self.inequalities.items()
            if index != goal
            and index not in self.axes.values()
            and not (self.is_plainly_nonnegative(poly) and self._is_no_stricter(index, poly))
        }
        self._units: dict[int, Flat] = {}  # The constant by which a fact exceeds its coordinate.
        self._rescale()

    def _rescale(self) -> None:
        """Measure coordinates in units of their linear bounds, or floats would lose small terms."""
        units: dict[int, Flat] = {}
        origin = (0,) * self.context.nvars()
        for poly in self.others.values():
            terms = dict(poly.terms())
            if poly.total_degree() == 1 and (offset := terms.pop(origin, 0)) > 0:
                for key, c in terms.items():
                    if c < 0:
                        units[key.index(1)] = min(-offset / c, units.get(key.index(1), -offset / c))
        if all(1 / unit < _WELL_SCALED > unit for unit in units.values()):
            return
        images = [x * units.get(axis, 1) for axis, x in enumerate(self.context.gens())]
        for polys in (self.inequalities, self.equations, self.others):
            polys.update({i: polynomial.compose(*images) for i, polynomial in polys.items()})
        for axis, unit in units.items():
            self.meanings[axis] = self.meanings[axis] / unit
            if axis in self.axes:
                self._units[self.axes[axis]] = unit

    def is_plainly_nonnegative(self, poly: Flat) -> bool:
        return all(
            c > 0 and all(e % 2 == 0 or axis in self.axes for axis, e in enumerate(key))
            for key, c in poly.terms()
        )

    def _is_no_stricter(self, index: int, poly: Flat) -> bool:
        """Whether a plainly nonnegative fact follows, strictness and all, from the axes' facts."""
        return index not in self._strict or any(
            all(self.axes.get(axis) in self._strict for axis, e in enumerate(key) if e)
            for key in poly.monoms()
        )

    def _adopt(self, index: int, original: Flat) -> None:
        """Make a fact a coordinate, in place of a free one or of one that it makes redundant."""
        poly = self.inequalities[index]
        slopes = {key.index(1) if any(key) else -1: c for key, c in poly.terms()}
        free = [axis for axis in slopes if axis >= 0 and axis not in self.axes]
        rising = [axis for axis, c in slopes.items() if c > 0]
        if not free and (len(rising) != 1 or rising == [-1] or len(slopes) == 1):
            return
        axis = (free or rising)[0]
        images = list(self.context.gens())
        images[axis] += (images[axis] - poly) / slopes[axis]
        for polys in (self.inequalities, self.equations):
            polys.update({i: polynomial.compose(*images) for i, polynomial in polys.items()})
        self.axes[axis], self.meanings[axis] = index, original

    def piece(self, facts: tuple[int, ...], times: Flat, square: Flat) -> FlatSummand:
        """A term in the original variables, with squared coordinates named as facts."""
        gens = self.context.gens()
        for axis, exponent in enumerate(square.term_content().degrees()):
            if axis in self.axes:
                facts += (self.axes[axis],) * 2 * int(exponent)
                square = square / gens[axis] ** exponent
        times = times / prod(self._units.get(index, 1) for index in facts)
        return FlatSummand(facts, times.compose(*self.meanings), square.compose(*self.meanings))

    def evident(self) -> list[FlatSummand] | None:
        """The identity, if the negation of the goal is a sum of plainly nonnegative monomials."""
        if self.goal is None or not self.is_plainly_nonnegative(-self.inequalities[self.goal]):
            return None
        one = self.context.constant(1)
        pieces = [FlatSummand((self.goal,), one, one)]
        for key, c in self.inequalities[self.goal].terms():
            odd = tuple(self.axes[axis] for axis, e in enumerate(key) if e % 2)
            pieces.append(self.piece(odd, one * -c, self.context.term(1, [e // 2 for e in key])))
        return pieces

    def degrees(self) -> range:
        polys = [*self.others.values(), *self.equations.values()]
        least = 1 if self.goal is None else max(1, int(self.inequalities[self.goal].total_degree()))
        return range(least, max([least, *(int(poly.total_degree()) for poly in polys)]) + 7)

    def cone(self, degree: int, pivot: int | None, limit: int, deadline: Deadline) -> Cone | None:
        """All terms up to a degree. The pivot is a fact, or else any product of strict facts."""
        factors = dict(self.others)
        if self.goal is not None:
            factors[self.goal] = self.inequalities[self.goal]
        monomials = _Monomials(self.context, [*factors.values(), *self.equations.values()])
        if monomials.count(degree) > limit:
            raise Stuck
        # An equation rewrites each multiple of its leading monomial, so squares need none.
        leading = [poly.monoms()[0] for poly in self.equations.values()]
        bases = [
            [m for m in monomials.fitting(room, 2) if not any(_divides(key, m) for key in leading)]
            for room in range(degree + 1)
        ]
        one, blocks = self.context.constant(1), []
        for facts in _products(factors, degree, pivot):
            start = prod((factors[index] for index in facts), start=one)
            for more, weight in self._times_axes(start, monomials.axes, degree, deadline):
                room = degree - int(weight.total_degree())
                is_positive = self._strict >= {*facts, *more}
                if pivot is None and is_positive and not (room and monomials.is_homogeneous):
                    blocks.append(Block(weight, facts + more, [one], is_pivot=True))
                blocks.append(Block(weight, facts + more, bases[room], is_pivot=pivot in facts))
            if (
                sum(len(b.basis) ** 2 * len(b.weight) for b in blocks)
                > _ENTRIES_PER_MONOMIAL * limit
            ):
                raise Stuck
        free = [
            (monomial * poly, FlatSummand((index,), monomial, one))
            for index, poly in self.equations.items()
            if (room := degree - int(poly.total_degree())) >= 0
            for monomial in monomials.fitting(room, 1)
        ]
        blocks = _pruned(blocks, {key for poly, _ in free for key in poly.monoms()}, deadline)
        return Cone(blocks, free) if any(block.is_pivot for block in blocks) else None

    def _times_axes(
        self, weight: Flat, axes: list[int], degree: int, deadline: Deadline
    ) -> Iterator[tuple[tuple[int, ...], Flat]]:
        """Each set of nonnegative coordinates within the degree: their facts, and the product."""
        gens, signed = self.context.gens(), [axis for axis in axes if axis in self.axes]
        for size in range(degree - int(weight.total_degree()) + 1):
            deadline.check()
            for chosen in combinations(signed, size):
                facts = tuple(self.axes[axis] for axis in chosen)
                yield facts, prod((gens[axis] for axis in chosen), start=weight)


class _Monomials:
    """The monomials in the coordinates that some polynomials use.

    If those are all homogeneous then so is the identity, and only one degree fits.
    """

    def __init__(self, context: Any, polys: list[Flat]) -> None:
        self._context = context
        self.axes = [a for a in range(context.nvars()) if any(p.degrees()[a] > 0 for p in polys)]
        self.is_homogeneous = all(len({sum(key) for key in poly.monoms()}) == 1 for poly in polys)

    def count(self, degree: int) -> int:
        return comb(len(self.axes) + degree - self.is_homogeneous, degree)

    def fitting(self, room: int, power: int) -> list[Flat]:
        """Those whose `power` has a degree that fits into `room`."""
        gens, one = self._context.gens(), self._context.constant(1)
        return [
            prod((gens[axis] for axis in axes), start=one)
            for degree in range(room // power + 1)
            if degree * power == room or not self.is_homogeneous
            for axes in combinations_with_replacement(self.axes, degree)
        ]


def _divides(key: Sequence[int], monomial: Flat) -> bool:
    return all(a <= b for a, b in zip(key, monomial.monoms()[0], strict=True))


def _products(
    factors: Mapping[int, Flat], degree: int, pivot: int | None
) -> Iterator[tuple[int, ...]]:
    """The sets of facts to multiply, smallest first. The pivot is multiplied by no other."""
    yield ()
    degrees = {index: int(poly.total_degree()) for index, poly in factors.items()}
    if pivot is not None and degrees.pop(pivot) <= degree:
        yield (pivot,)
    count = 0
    for size in range(1, min(degree, len(degrees)) + 1):
        if comb(len(degrees), size) > 20 * _MAX_PRODUCTS:
            return
        sets = [
            choice
            for choice in combinations(degrees, size)
            if sum(map(degrees.__getitem__, choice)) <= degree
        ]
        count += len(sets)
        if count > _MAX_PRODUCTS and size > 1:
            return
        yield from sets


def _pruned(blocks: list[Block], free: set[Any], deadline: Deadline) -> list[Block]:
    """Drop each square that puts a monomial into the identity which nothing can cancel."""
    rows = defaultdict(list)
    for b, block in enumerate(blocks):
        deadline.check()
        for i, left in enumerate(block.basis):
            weighted = left * block.weight
            for j, right in enumerate(block.basis[: i + 1]):
                for key, c in (weighted * right).terms():
                    if key not in free:
                        rows[key].append(((b, i), (b, j), c > 0 if i == j else None))
    dropped: set[tuple[int, int]] = set()
    count = -1
    while count < len(dropped):
        deadline.check()
        count = len(dropped)
        for row in rows.values():
            row[:] = [entry for entry in row if entry[0] not in dropped and entry[1] not in dropped]
            if {entry[2] for entry in row} in ({True}, {False}):
                dropped.update(entry[0] for entry in row)
    kept = (
        block._replace(basis=[m for i, m in enumerate(block.basis) if (b, i) not in dropped])
        for b, block in enumerate(blocks)
    )
    return [block for block in kept if block.basis]
