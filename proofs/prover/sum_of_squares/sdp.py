"""Sums of squares by semidefinite programming (Clarabel), with facial reduction and rounding.

A tight inequality has only singular Gram matrices, which rounding to rationals would spoil. Their
common kernel is then read off the numerical solution, and the search repeats on the smaller face.
"""

from fractions import Fraction
from itertools import accumulate
from typing import Any

import clarabel
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.proofs.prover.base.exact import Flat, fraction, ratio, reduced_rows, simplest
from threshcap.proofs.prover.sum_of_squares.terms import Block, Cone, FlatSummand

__all__ = ["by_semidefinite_program"]

Array = NDArray[np.float64]

_MAX_FACES = 6
_ROOT_TWO = 2**0.5


def by_semidefinite_program(cone: Cone, limit: int, deadline: Deadline) -> list[FlatSummand] | None:
    """Find an exact identity with any squares, if that takes at most `limit` unknowns."""
    if not len(cone.blocks) < sum(len(_pairs(block)) for block in cone.blocks) <= limit:
        return None
    for _ in range(_MAX_FACES):
        if not any(block.is_pivot for block in cone.blocks):
            return None
        program = _GramProgram(cone)
        solution = program.solve(deadline)
        if solution is None or solution[-1] < -1e-5:
            return None
        if pieces := program.rounded(solution, deadline):
            return pieces
        grams = program.grams(solution)
        threshold = _gap(np.concatenate([np.linalg.eigvalsh(gram) for gram in grams]))
        if threshold is None:
            return None
        faces = (
            _face(block, gram, threshold) for block, gram in zip(cone.blocks, grams, strict=True)
        )
        cone = cone._replace(blocks=[block for block in faces if block.basis])
    return None


def _pairs(block: Block) -> list[tuple[int, int]]:
    return [(i, j) for j in range(len(block.basis)) for i in range(j + 1)]


def _scale(poly: Flat) -> Flat:
    """A factor that brings the coefficients near 1. Small ones stay, for readable proofs."""
    largest = max(map(abs, poly.coeffs()))
    return ratio(1) if 1 <= largest <= 16 else 1 / largest


class _GramProgram:
    """The semidefinite program of a cone, which maximizes the least eigenvalue.

    Its unknowns are the multipliers of the equations, the Gram matrices, and that eigenvalue.
    """

    def __init__(self, cone: Cone) -> None:
        self._cone = cone
        polys = [poly * _scale(poly) for poly, _ in cone.free]
        for block in cone.blocks:
            weighted = [monomial * block.weight * _scale(block.weight) for monomial in block.basis]
            polys += [weighted[i] * block.basis[j] * (1 + (i != j)) for i, j in _pairs(block)]
        self._columns = [dict(poly.terms()) for poly in polys]
        sizes = (len(_pairs(block)) for block in cone.blocks)
        self._starts = list(accumulate(sizes, initial=len(cone.free)))

    def solve(self, deadline: Deadline) -> Array | None:
        count, places = len(self._columns), {"trace": 0}
        entries = [
            (places.setdefault(key, len(places)), j, float(fraction(c)))
            for j, column in enumerate(self._columns)
            for key, c in column.items()
        ]
        row, cones = len(places), [clarabel.ZeroConeT(len(places))]
        for block, start in zip(self._cone.blocks, self._starts, strict=False):
            cones.append(clarabel.PSDTriangleConeT(len(block.basis)))
            for place, (i, j) in enumerate(_pairs(block), start):
                entries.append((row, place, -1 if i == j else -_ROOT_TWO))
                if i == j:
                    entries += [(row, count, 1), (0, place, block.is_pivot)]
                row += 1
        rows, columns, values = zip(*entries, strict=True)
        matrix = sparse.csc_matrix((np.array(values, float), (rows, columns)), (row, count + 1))
        settings = clarabel.DefaultSettings()
        settings.verbose, settings.max_iter, settings.max_threads = False, 60, 1
        settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-11
        objective, right = np.zeros(count + 1), np.zeros(row)
        objective[-1], right[0] = -1, 1
        nothing = sparse.csc_matrix((count + 1, count + 1))
        solver = clarabel.DefaultSolver(nothing, objective, matrix, right, cones, settings)
        return _interruptibly(solver, deadline)

    def grams(self, values: Any) -> list[Any]:
        grams = []
        for block, start in zip(self._cone.blocks, self._starts, strict=False):
            gram = [[values[start]] * len(block.basis) for _ in block.basis]
            for place, (i, j) in enumerate(_pairs(block), start):
                gram[i][j] = gram[j][i] = values[place]
            grams.append(gram)
        return grams

    def rounded(self, solution: Array, deadline: Deadline) -> list[FlatSummand] | None:
        """Round the free unknowns, coarsely at first, and solve for the others exactly."""
        reduced = reduced_rows(self._columns)
        rows = {
            p: [(j, c) for j, c in enumerate(row) if c and j != p] for p, row in reduced.items()
        }
        for scale in (2, 12, 120, 5040, 10**6, 10**9, 10**12):
            deadline.check()
            values = [ratio(Fraction(round(value * scale), scale)) for value in solution]
            for pivot, row in rows.items():
                values[pivot] = -sum((values[j] * c for j, c in row), ratio(0))
            if pieces := self._pieces(values):
                return pieces
        return None

    def _pieces(self, values: list[Flat]) -> list[FlatSummand] | None:
        pieces = [
            piece._replace(times=piece.times * value * _scale(poly))
            for (poly, piece), value in zip(self._cone.free, values, strict=False)
            if value
        ]
        has_pivot = False
        for block, gram in zip(self._cone.blocks, self.grams(values), strict=True):
            for k, row in enumerate(gram):  # Completing squares.
                if row[k] < 0 or (row[k] == 0 and any(row[k:])):
                    return None
                if row[k]:
                    square = sum(
                        m * (c / row[k]) for m, c in zip(block.basis[k:], row[k:], strict=True)
                    )
                    pieces.append(
                        FlatSummand(block.facts, square**0 * row[k] * _scale(block.weight), square)
                    )
                    has_pivot |= block.is_pivot
                    for other in gram[k + 1 :]:
                        factor = other[k] / row[k]
                        other[k:] = [
                            a - factor * b for a, b in zip(other[k:], row[k:], strict=True)
                        ]
        return pieces if has_pivot else None


def _interruptibly(solver: Any, deadline: Deadline) -> Array | None:
    stops: list[BaseException] = []

    def should_stop(_: object) -> bool:
        try:  # The solver would swallow these.
            deadline.check()
        except (Unfinished, KeyboardInterrupt) as stop:
            stops.append(stop)
        return bool(stops)

    solver.set_termination_callback(should_stop)
    result = solver.solve()
    if stops:
        raise stops[0]
    solution = np.array(result.x)
    is_usable = "Infeasible" not in str(result.status) and np.isfinite(solution).all()
    return solution if is_usable else None


def _gap(eigenvalues: Array) -> float | None:
    """A threshold between the eigenvalues that stand for 0 and the others, if there is a gap."""
    ordered = np.sort(np.maximum(np.append(eigenvalues, 1), 1e-9))
    jumps = np.where(ordered[:-1] < 1e-4, ordered[1:] / ordered[:-1], 0)
    return float(ordered[jumps.argmax()] * 2) if jumps.max() > 30 else None


def _face(block: Block, gram: Any, threshold: float) -> Block:
    """Keep the combinations of the basis that span the Gram matrix's range."""
    values, vectors = np.linalg.eigh(gram)
    span = vectors[:, values > threshold].T
    if len(span) in (0, len(block.basis)):
        return block._replace(basis=block.basis[: len(span)])
    for k in range(len(span)):
        row, column = np.unravel_index(np.abs(span[k:]).argmax(), span[k:].shape)
        span[[k, k + row]] = span[[k + row, k]]
        span[k] /= span[k, column]
        others = np.arange(len(span)) != k
        span[others] -= np.outer(span[others, column], span[k])
    error = Fraction(min(5e-3, 10 * (threshold / values[values > threshold].min()) ** 0.5))
    exact = [[simplest(Fraction(c) - error, Fraction(c) + error) for c in row] for row in span]
    basis = [sum(m * ratio(c) for m, c in zip(block.basis, row, strict=True)) for row in exact]
    return block._replace(basis=basis)
