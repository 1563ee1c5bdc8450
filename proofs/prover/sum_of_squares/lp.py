"""Linear programs (OR-Tools): diagonally dominant sums of squares, and central points."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations

from threshcap.models.base.deadline import Deadline
from threshcap.proofs.checker.inequality.algebra import Symbol
from threshcap.proofs.checker.inequality.facts import ZERO, Fact
from threshcap.proofs.prover.base.flint_polynomials import Flat, fraction, ratio, reduced_rows
from threshcap.proofs.prover.sum_of_squares.terms import Cone, Piece
from threshcap.solver.separability.linear_programs import glop, is_solved

__all__ = ["by_linear_program", "central_point"]

_MAX_COLUMNS = 12_000
_MAX_ITERATIONS = 20_000
_PIVOT_ROW = "pivot"


def by_linear_program(cone: Cone, deadline: Deadline) -> list[Piece] | None:
    """Find an identity whose squares are of monomials and binomials, and make it exact.

    A vertex of the program has few terms, so these identities are the easiest to read.
    """
    entries: list[tuple[Flat, Piece, float, bool]] = []
    pairs = sum(len(block.basis) ** 2 for block in cone.blocks)
    for block in cone.blocks:
        squares = list(block.basis)
        if pairs < _MAX_COLUMNS and not block.is_pivot:
            squares += [a + b * s for a, b in combinations(block.basis, 2) for s in (-1, 1)]
        for square in squares:
            piece = Piece(block.facts, square**0, square)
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
