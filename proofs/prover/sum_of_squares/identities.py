"""The search for a Positivstellensatz identity: terms, none negative, that add up to 0."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from threshcap.models.base.deadline import Deadline
from threshcap.proofs.checker.inequality import algebra
from threshcap.proofs.checker.inequality.algebra import ONE, Poly, Symbol
from threshcap.proofs.checker.inequality.facts import NONZERO, POSITIVE, ZERO
from threshcap.proofs.prover.base.flint_polynomials import Flat, Ring, cleared
from threshcap.proofs.prover.base.setbacks import Stuck
from threshcap.proofs.prover.base.state import State, Term
from threshcap.proofs.prover.sum_of_squares.terms import Block, Cone, Coordinates, Piece

__all__ = ["REACHES", "Reach", "identities", "ring_of"]


class Reach(NamedTuple):
    """Limits on the degrees tried, on the monomials in an identity, and on an SDP's unknowns."""

    degrees: int
    monomials: int
    unknowns: int


REACHES = (Reach(3, 400, 0), Reach(5, 1500, 500), Reach(99, 6000, 2500))


def ring_of(state: State) -> Ring:
    """The polynomial ring of a state's facts and of the expressions under their radicals."""
    polys = [poly for poly, _ in state.live.values()]
    for poly in polys:
        for symbol in dict(poly.powers):
            if symbol.kind == "radicand":
                polys += _ratio(symbol)
    return Ring(polys)


def _ratio(radicand: Symbol) -> tuple[Poly, Poly]:
    argument = radicand.arguments[0]
    return cleared(argument), algebra.divided(ONE, algebra.denominator(argument))


def identities(state: State, reach: Reach, deadline: Deadline) -> Iterator[list[Term]]:
    """Candidate identities that refute the facts, the simplest first."""
    ring = ring_of(state)
    inequalities, equations = dict[int, Flat](), dict[int, Flat]()
    for index, (poly, signs) in state.live.items():
        if signs != NONZERO:
            with suppress(Stuck):
                (equations if signs == ZERO else inequalities)[index] = ring.flat(poly)
    for place, symbol in enumerate(ring.symbols):
        if symbol.kind == "radicand":
            top, bottom = map(ring.flat, _ratio(symbol))
            power = ring.context.gens()[place] ** ring.fineness[symbol]
            equations[-1 - place] = power * bottom - top
    goal = state.goal if state.goal in inequalities else None
    strict = {index for index, own in state.live.items() if own.signs == POSITIVE}
    is_strict = goal in strict
    is_linear = all(poly.total_degree() == 1 for poly in inequalities.values())
    one = ring.context.constant(1)
    for square in _square_parts(inequalities[goal]) if goal is not None and is_strict else [one]:
        own = inequalities | ({} if goal is None else {goal: inequalities[goal] / square**2})
        coordinates = Coordinates(ring.context, own, equations, goal, strict)
        pivots = [goal] if goal is None or (is_strict and not is_linear) else [None, goal]
        for pieces in _search(coordinates, pivots, reach, deadline):
            yield [
                _term(ring, piece, one if goal in piece.facts else square)
                for piece in pieces
                if min(piece.facts, default=0) >= 0
            ]
    known = [own for own in state.squares if dict(own.powers).keys() <= ring.fineness.keys()]
    if goal is None or not known or reach.degrees < 2:
        return
    if found := _as_written(inequalities, goal, list(map(ring.flat, known)), deadline):
        yield [_term(ring, piece, one) for piece in found]


def _as_written(
    inequalities: dict[int, Flat], goal: int, squares: list[Flat], deadline: Deadline
) -> list[Piece] | None:
    """An identity from the facts and the claim's own squares, however large those are."""
    from threshcap.proofs.prover.sum_of_squares.lp import by_linear_program

    context = inequalities[goal].context()
    one = context.constant(1)
    blocks = [Block(poly, (index,), [one], index == goal) for index, poly in inequalities.items()]
    halves = [[e // 2 for e in key] for key in inequalities[goal].monoms()]
    squares = [one, *squares, *(context.term(1, key) for key in halves)]
    return by_linear_program(
        Cone(blocks + [Block(one, (), [s], False) for s in squares], []), deadline
    )


def _square_parts(poly: Flat) -> list[Flat]:
    """The root of the greatest square factor, and 1. A goal divided by it is less tight."""
    square = poly**0
    for factor, exponent in poly.factor_squarefree()[1]:
        square *= factor ** (exponent // 2)
    return [square] if square.is_one() else [square, square**0]


def _search(
    coordinates: Coordinates, pivots: list[int | None], reach: Reach, deadline: Deadline
) -> Iterator[list[Piece]]:
    if pieces := coordinates.evident():
        yield pieces
    from threshcap.proofs.prover.sum_of_squares.lp import by_linear_program

    with suppress(Stuck):
        for degree in coordinates.degrees()[: reach.degrees]:
            for pivot in pivots:
                if cone := coordinates.cone(degree, pivot, reach.monomials, deadline):
                    pieces = by_linear_program(cone, deadline)
                    if not pieces and reach.unknowns:
                        from threshcap.proofs.prover.sum_of_squares.sdp import (
                            by_semidefinite_program,
                        )

                        pieces = by_semidefinite_program(cone, reach.unknowns, deadline)
                    if pieces:
                        yield [coordinates.piece(*piece) for piece in pieces]


def _term(ring: Ring, piece: Piece, factor: Flat) -> Term:
    square = ring.poly(piece.square * factor)
    scale = algebra.content(square)
    square *= (1 if len(str(square)) <= len(str(-square)) else -1) / scale
    return Term(piece.facts, ring.poly(piece.times) * scale**2, square)
