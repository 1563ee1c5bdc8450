"""Polynomial threshold units: the number of monomials, and lower bounds by Saks's recurrence."""

from fractions import Fraction
from functools import lru_cache
from math import comb

from .cube import cube_below, slice_below

LIFTING = "Theorem 13.1 of Baldi and Vershynin (a polynomial unit is linear in its monomials)"
DESCENT = "polynomial slicing (off a hyperplane, the functions of one degree less are free)"

_SMALL_CUBES = range(10)
_OCTAVES = 5
_FINE_GRID_BITS = 20


def monomial_count(variables: int, degree: int, is_boolean: bool) -> int:
    """Count the monomials but the constant. For Boolean variables, only the multilinear ones."""
    if is_boolean:
        return sum(comb(variables, k) for k in range(1, degree + 1))
    return comb(variables + degree, degree) - 1


def line_functions(points: int, degree: int) -> int:
    """Count the labellings of points along a line that change at most `degree` times."""
    return 2 * sum(comb(points - 1, k) for k in range(degree + 1))


def extensions(points: int, degree: int) -> int:
    """Return a lower bound on the ways to extend a function from a hyperplane to more points."""
    return line_functions(points, degree - 1) if points and degree > 1 else points + 1


def free_function_below(inputs: int, indicators: int, degree: int) -> tuple[Fraction, set[str]]:
    """Bound from below one unit's capacity on a cube beside a one-hot code. Name the lemmas."""
    bits, lemmas = polynomial_below(inputs, degree)
    if degree == 1 or not indicators:
        return bits + indicators * slice_below(inputs), {*lemmas}
    each, needed = polynomial_below(inputs, degree - 1)
    return bits + indicators * each, {*lemmas, *needed, DESCENT}


@lru_cache(maxsize=2**15)
def polynomial_below(inputs: int, degree: int) -> tuple[Fraction, tuple[str, ...]]:
    """Return a lower bound on the capacity of one unit on the cube, and the lemmas it needs."""
    if degree == 1:
        return cube_below(inputs)
    bits = Fraction(comb(inputs, degree + 1) + sum(comb(inputs, k) for k in range(degree - 1)))
    lemmas, excess = {DESCENT}, Fraction(0)
    for anchor in _anchors(inputs - degree + 1):
        linear, needed = cube_below(anchor)
        if (gain := linear - comb(anchor, 2) - excess) > 0:
            bits += gain * comb(inputs - anchor, degree - 1)
            excess += gain
            lemmas.update(needed)
    return bits, tuple(sorted(lemmas))


def _anchors(largest: int) -> list[int]:
    """Choose the cubes whose linear bound is used. Each is costly, so all sizes share a grid."""
    shifts = range(max(0, largest.bit_length() - 2 - _OCTAVES), largest.bit_length())
    leads = (4, 5, 6, 7) if largest.bit_length() <= _FINE_GRID_BITS else (4,)
    grid = {lead << shift for shift in shifts for lead in leads}
    return sorted(anchor for anchor in grid.union(_SMALL_CUBES) if anchor <= largest)
