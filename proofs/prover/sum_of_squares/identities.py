"""The search for a Positivstellensatz identity: terms, none negative, that add up to 0."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from threshcap.models.base.deadline import Deadline
from threshcap.proofs.checker.inequality import algebra
from threshcap.proofs.checker.inequality.algebra import ONE, Poly, Symbol
from threshcap.proofs.checker.inequality.facts import NONZERO, POSITIVE, ZERO, Fact
from threshcap.proofs.prover.base.exact import Flat, Ring, cleared, fraction, ratio, reduced_rows
from threshcap.proofs.prover.base.state import State, Stuck, Summand
from threshcap.proofs.prover.sum_of_squares.terms import Block, Cone, Coordinates, FlatSummand

__all__ = ["REACHES", "Reach", "central_point", "identities", "ring_of"]

_MAX_COLUMNS = 12_000
_MAX_ITERATIONS = 20_000
_PIVOT_ROW = "pivot"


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


def identities(state: State, reach: Reach, deadline: Deadline) -> Iterator[list[Summand]]:
    """Candidate identities that refute the facts, the simplest first."""
    ring = ring_of(state)
    inequalities, equations = dict[int, Flat](), dict[int, Flat]()
    for index, (poly, signs) in state.live.items():
        if signs != NONZERO:
            with suppress(Stuck):
                (equations if signs == ZERO else inequalities)[index] = ring.flat(poly)
    for place, symbol in enumerate(ring.symbols):
        if symbol.kind == "radicand":
            numerator, denominator = map(ring.flat, _ratio(symbol))
            power = ring.context.gens()[place] ** ring.fineness[symbol]
            equations[-1 - place] = power * denominator - numerator
    goal = state.goal if state.goal in inequalities else None
    strict = {index for index, fact in state.live.items() if fact.signs == POSITIVE}
    is_strict = goal in strict
    is_linear = all(poly.total_degree() == 1 for poly in inequalities.values())
    one = ring.context.constant(1)
    for square in _square_parts(inequalities[goal]) if goal is not None and is_strict else [one]:
        reduced = inequalities | ({} if goal is None else {goal: inequalities[goal] / square**2})
        coordinates = Coordinates(ring.context, reduced, equations, goal, strict)
        pivots = [goal] if goal is None or (is_strict and not is_linear) else [None, goal]
        for pieces in _search(coordinates, pivots, reach, deadline):
            yield [
                _term(ring, piece, one if goal in piece.facts else square)
                for piece in pieces
                if min(piece.facts, default=0) >= 0
            ]
    known = [
        written for written in state.squares if dict(written.powers).keys() <= ring.fineness.keys()
    ]
    if goal is None or not known or reach.degrees < 2:
        return
    if found := _as_written(inequalities, goal, list(map(ring.flat, known)), deadline):
        yield [_term(ring, piece, one) for piece in found]


def _as_written(
    inequalities: dict[int, Flat], goal: int, squares: list[Flat], deadline: Deadline
) -> list[FlatSummand] | None:
    """An identity from the facts and the claim's own squares, however large those are."""

    context = inequalities[goal].context()
    one = context.constant(1)
    blocks = [Block(poly, (index,), [one], index == goal) for index, poly in inequalities.items()]
    halves = [[e // 2 for e in key] for key in inequalities[goal].monoms()]
    squares = [one, *squares, *(context.term(1, key) for key in halves)]
    return _by_linear_program(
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
) -> Iterator[list[FlatSummand]]:
    if pieces := coordinates.evident():
        yield pieces

    with suppress(Stuck):
        for degree in coordinates.degrees()[: reach.degrees]:
            for pivot in pivots:
                if cone := coordinates.cone(degree, pivot, reach.monomials, deadline):
                    pieces = _by_linear_program(cone, deadline)
                    if not pieces and reach.unknowns:
                        from threshcap.proofs.prover.sum_of_squares.sdp import (
                            by_semidefinite_program,
                        )

                        pieces = by_semidefinite_program(cone, reach.unknowns, deadline)
                    if pieces:
                        yield [coordinates.piece(*piece) for piece in pieces]


def _term(ring: Ring, piece: FlatSummand, factor: Flat) -> Summand:
    square = ring.poly(piece.square * factor)
    scale = algebra.content(square)
    square *= (1 if len(str(square)) <= len(str(-square)) else -1) / scale
    return Summand(piece.facts, ring.poly(piece.times) * scale**2, square)


def _by_linear_program(cone: Cone, deadline: Deadline) -> list[FlatSummand] | None:
    """Find an identity whose squares are of monomials and binomials, and make it exact.

    A vertex of the program has few terms, so these identities are the easiest to read.
    """
    from threshcap.solver.separability.proposals import glop, is_solved  # Slow to load.

    entries: list[tuple[Flat, FlatSummand, float, bool]] = []
    pairs = sum(len(block.basis) ** 2 for block in cone.blocks)
    for block in cone.blocks:
        squares = list(block.basis)
        if pairs < _MAX_COLUMNS and not block.is_pivot:
            squares += [a + b * s for a, b in combinations(block.basis, 2) for s in (-1, 1)]
        for square in squares:
            piece = FlatSummand(block.facts, square**0, square)
            entries.append((block.weight * square**2, piece, len(square), block.is_pivot))
    entries += [
        (poly * s, piece._replace(times=piece.times * s), 0.1, False)
        for poly, piece in cone.free
        for s in (1, -1)
    ]
    solver = glop(iterations=_MAX_ITERATIONS)
    rows = {_PIVOT_ROW: solver.Constraint(1, 1)}
    columns, variables = [], []
    for poly, _, cost, is_pivot in entries:
        deadline.check()
        column, scale = dict(poly.terms()), max(map(abs, poly.coeffs()))
        if is_pivot:
            column[_PIVOT_ROW] = scale
        variable = solver.NumVar(0, solver.infinity(), "")
        solver.Objective().SetCoefficient(variable, cost)
        for key, c in column.items():
            if key not in rows:
                rows[key] = solver.Constraint(0, 0)
            rows[key].SetCoefficient(variable, float(fraction(c / scale)))
        columns.append(column)
        variables.append(variable)
    if not is_solved(solver, sum(map(len, columns)), deadline):
        return None
    # Plain monomials come last, to take up what was too small for floating point to see.
    support = [j for j, variable in enumerate(variables) if variable.solution_value() > 0]
    support.sort(key=lambda j: -variables[j].solution_value())
    for chosen in (support, support + [j for j, c in enumerate(columns) if len(c) == 1][:600]):
        reduced = reduced_rows([*(columns[j] for j in chosen), {_PIVOT_ROW: ratio(1)}])
        if len(chosen) not in reduced and all(row[-1] >= 0 for row in reduced.values()):
            found = [(entries[chosen[place]][1], row[-1]) for place, row in reduced.items()]
            return [piece._replace(times=piece.times * c) for piece, c in found if c]
    return None


def central_point(facts: Sequence[Fact], variables: Sequence[Symbol]) -> list[Fraction] | None:
    """A point that meets linear facts with as much room as there is, up to 1."""
    from threshcap.solver.separability.proposals import glop

    solver = glop(iterations=_MAX_ITERATIONS)
    values = {x: solver.NumVar(-solver.infinity(), solver.infinity(), "") for x in variables}
    room = solver.NumVar(0, 1, "")
    for poly, signs in facts:
        scale = max(abs(Fraction(c)) for c in poly.terms.values())
        terms = poly.terms.items()
        value = solver.Sum([float(c / scale) * (values[m[0][0]] if m else 1) for m, c in terms])
        solver.Add(value == 0 if signs == ZERO else value >= room)
    solver.Maximize(room)
    if solver.Solve() != solver.OPTIMAL:
        return None
    return [Fraction(value.solution_value()) for value in values.values()]
