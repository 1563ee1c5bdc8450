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

__all__ = ["Block", "Cone", "Coordinates", "Piece"]

_MAX_PRODUCTS = 300
_WELL_SCALED = 16


class Block(NamedTuple):
    """A product of facts, times the squares of any combinations of `basis`."""

    weight: Flat
    facts: tuple[int, ...]
    basis: list[Flat]
    is_pivot: bool


class Piece(NamedTuple):
    """times * square^2 * the facts. A fact numbered below 0 is an equation that always holds."""

    facts: tuple[int, ...]
    times: Flat
    square: Flat


class Cone(NamedTuple):
    """The terms allowed in an identity: blocks, and `free` multiples of the equations.

    One of the pivot blocks must take part, or the identity would be 0 = 0.
    """

    blocks: list[Block]
    free: list[tuple[Flat, Piece]]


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
        if all(1 / own < _WELL_SCALED > own for own in units.values()):
            return
        images = [x * units.get(axis, 1) for axis, x in enumerate(self.context.gens())]
        for polys in (self.inequalities, self.equations, self.others):
            polys.update({i: own.compose(*images) for i, own in polys.items()})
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
            polys.update({i: own.compose(*images) for i, own in polys.items()})
        self.axes[axis], self.meanings[axis] = index, original

    def piece(self, facts: tuple[int, ...], times: Flat, square: Flat) -> Piece:
        """A term in the original variables, with squared coordinates named as facts."""
        gens = self.context.gens()
        for axis, exponent in enumerate(square.term_content().degrees()):
            if axis in self.axes:
                facts += (self.axes[axis],) * 2 * int(exponent)
                square = square / gens[axis] ** exponent
        times = times / prod(self._units.get(index, 1) for index in facts)
        return Piece(facts, times.compose(*self.meanings), square.compose(*self.meanings))

    def evident(self) -> list[Piece] | None:
        """The identity, if the denial of the goal is a sum of plainly nonnegative monomials."""
        if self.goal is None or not self.is_plainly_nonnegative(-self.inequalities[self.goal]):
            return None
        one = self.context.constant(1)
        pieces = [Piece((self.goal,), one, one)]
        for key, c in self.inequalities[self.goal].terms():
            odd = tuple(self.axes[axis] for axis, e in enumerate(key) if e % 2)
            pieces.append(self.piece(odd, one * -c, self.context.term(1, [e // 2 for e in key])))
        return pieces

    def degrees(self) -> range:
        polys = [*self.others.values(), *self.equations.values()]
        own = 1 if self.goal is None else max(1, int(self.inequalities[self.goal].total_degree()))
        return range(own, max([own, *(int(poly.total_degree()) for poly in polys)]) + 7)

    def cone(self, degree: int, pivot: int | None, limit: int, deadline: Deadline) -> Cone | None:
        """All terms up to a degree. The pivot is a fact, or else any product of strict facts."""
        factors = dict(self.others)
        if self.goal is not None:
            factors[self.goal] = self.inequalities[self.goal]
        polys = [*factors.values(), *self.equations.values()]
        is_graded = all(len({sum(key) for key in poly.monoms()}) == 1 for poly in polys)
        used = [a for a in range(self.context.nvars()) if any(p.degrees()[a] > 0 for p in polys)]
        if comb(len(used) + degree - is_graded, degree) > limit:
            raise Stuck
        gens, one = self.context.gens(), self.context.constant(1)
        leading = [poly.monoms()[0] for poly in self.equations.values()]

        def monomials(most: int, step: int) -> list[Flat]:
            degrees = [d for d in range(most // step + 1) if d * step == most or not is_graded]
            chosen = (own for d in degrees for own in combinations_with_replacement(used, d))
            return [prod((gens[axis] for axis in own), start=one) for own in chosen]

        bases = [
            [m for m in monomials(room, 2) if not any(_divides(key, m) for key in leading)]
            for room in range(degree + 1)
        ]
        blocks = []
        for facts in _products(factors, degree, pivot):
            weight = prod((factors[index] for index in facts), start=one)
            room = degree - int(weight.total_degree())
            for size in range(room + 1):
                deadline.check()
                for axes in combinations([a for a in used if a in self.axes], size):
                    own = facts + tuple(self.axes[axis] for axis in axes)
                    full = prod((gens[axis] for axis in axes), start=weight)
                    basis = bases[room - size]
                    if pivot is None and self._strict >= {*own} and (size == room or not is_graded):
                        blocks.append(Block(full, own, [one], True))
                    blocks.append(Block(full, own, basis, pivot in facts))
            if sum(len(b.basis) ** 2 * len(b.weight) for b in blocks) > 150 * limit:
                raise Stuck
        free = [
            (monomial * poly, Piece((index,), monomial, one))
            for index, poly in self.equations.items()
            if (room := degree - int(poly.total_degree())) >= 0
            for monomial in monomials(room, 1)
        ]
        blocks = _pruned(blocks, {key for poly, _ in free for key in poly.monoms()}, deadline)
        return Cone(blocks, free) if any(block.is_pivot for block in blocks) else None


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
            own
            for own in combinations(degrees, size)
            if sum(map(degrees.__getitem__, own)) <= degree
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
