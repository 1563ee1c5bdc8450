"""Cylindrical algebraic decomposition: sample points that meet every region, however thin."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, islice, pairwise

from threshcap.models.base.deadline import Deadline
from threshcap.proofs.checker.inequality.algebra import Poly, Symbol, constant
from threshcap.proofs.checker.inequality.sign_proofs import Span
from threshcap.proofs.prover.base.flint_polynomials import Flat, Ring, ratio
from threshcap.proofs.prover.base.real_numbers import approximate, real_roots
from threshcap.proofs.prover.base.setbacks import SETBACKS, Stuck
from threshcap.proofs.prover.univariate.cover import between

__all__ = ["cell_points"]

_MAX_VARIABLES = 5
_MAX_POLYNOMIALS = 40


def cell_points(polys: list[Poly], level: int, deadline: Deadline) -> Iterator[dict[Symbol, Poly]]:
    """Values for all the variables but one, from each cell of the projection."""
    with suppress(*SETBACKS):
        ring = Ring(polys)
        if len(ring.symbols) > _MAX_VARIABLES:
            return
        layer, axes = _irreducible(list(map(ring.flat, polys))), list(range(len(ring.symbols)))
        layers = []
        while len(axes) > 1:
            axis = min(axes, key=lambda own: sum(poly.degrees()[own] for poly in layer))
            axes.remove(axis)
            layers.append((axis, layer))
            layer = _projected(layer, axis, 60 * level, deadline)
        layers.append((axes[0], layer))
        yield from islice(_lifted(ring, layers[:0:-1], {}, deadline), 300 * level**2)


def _irreducible(polys: list[Flat]) -> list[Flat]:
    return list({str(factor): factor for poly in polys for factor, _ in poly.factor()[1]}.values())


def _projected(layer: list[Flat], axis: int, limit: int, deadline: Deadline) -> list[Flat]:
    """The projection along an axis: polynomials that vanish where roots meet or escape."""
    moving = [poly for poly in layer if poly.degrees()[axis] > 0]
    result = [poly for poly in layer if poly.degrees()[axis] == 0]
    if len(moving) > _MAX_POLYNOMIALS:
        raise Stuck
    for a, b in [*((poly, poly.derivative(axis)) for poly in moving), *combinations(moving, 2)]:
        deadline.check()
        others = max(1, sum(max(own) > 0 for own in zip(a.degrees(), b.degrees(), strict=True)) - 1)
        # The library cannot be interrupted, so it is given only what it finishes quickly.
        if (a.total_degree() * b.total_degree()) ** others > limit * 4 ** (2 * others - 2):
            raise Stuck
        result += _irreducible([a.resultant(b, axis)])
    return _irreducible(result)


def _lifted(
    ring: Ring, layers: list[tuple[int, list[Flat]]], chosen: dict[int, Poly], deadline: Deadline
) -> Iterator[dict[Symbol, Poly]]:
    deadline.check()
    if not layers or any(value.rational is None for value in chosen.values()):
        yield {ring.symbols[axis]: value for axis, value in chosen.items()}
        return
    axis, layer = layers[0]
    known = {own: ratio(approximate(value)) for own, value in chosen.items()}
    polys = [ring.poly(poly.subs(known)) for poly in layer]
    roots = {
        approximate(root): root for poly in polys if poly.variables for root in real_roots(poly)
    }
    ordered = [roots[place] for place in sorted(roots)]
    spans = (Span(ring.symbols[axis], *ends) for ends in pairwise([None, *ordered, None]))
    inside = sorted((constant(between(span)) for span in spans), key=lambda value: value.bits)
    for value in inside + [
        root for root in ordered if all(s.kind != "root" for s, _ in root.powers)
    ]:
        yield from _lifted(ring, layers[1:], chosen | {axis: value}, deadline)
