"""The checker's expressions as FLINT polynomials, in which each symbol is one more variable."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import lcm, prod
from typing import Any

import flint

from threshcap.proofs.checker.inequality.algebra import (
    ONE,
    Poly,
    Rational,
    Symbol,
    alone,
    base_of,
    constant,
    denominator,
    divided,
    term,
    total,
)
from threshcap.proofs.prover.base.effort import Stuck

__all__ = ["Flat", "Ring", "cleared", "factored", "fraction", "ratio", "reduced_rows"]

Flat = Any  # flint.fmpq_mpoly, or a number of that library.

_MAX_DEGREE = 200


def ratio(value: Rational) -> Flat:
    return flint.fmpq(value.numerator, value.denominator)


def fraction(value: Flat) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def cleared(poly: Poly) -> Poly:
    return divided(poly, denominator(poly))


class Ring:
    """Its generators are the finest powers of the symbols in some expressions."""

    def __init__(self, polys: Iterable[Poly]) -> None:
        self.fineness: dict[Symbol, int] = {}
        for poly in polys:
            for symbol, exponent in poly.powers:
                self.fineness[symbol] = lcm(self.fineness.get(symbol, 1), exponent.denominator)
        self.symbols = sorted(self.fineness)
        self.context = flint.fmpq_mpoly_ctx.get(("u", max(len(self.symbols), 1)), "deglex")

    def generator(self, symbol: Symbol) -> Poly:
        return alone(symbol, Fraction(1, self.fineness[symbol]))

    def flat(self, poly: Poly) -> Flat:
        terms = {}
        for monomial, coefficient in poly.terms.items():
            exponents = dict(monomial)
            key = tuple(int(exponents.get(s, 0) * self.fineness[s]) for s in self.symbols) or (0,)
            if not 0 <= min(key) <= max(key) <= _MAX_DEGREE:
                raise Stuck
            terms[key] = ratio(coefficient)
        return self.context.from_dict(terms)

    def poly(self, flat: Flat) -> Poly:
        def monomial(key: Sequence[int]) -> Poly:
            pairs = zip(self.symbols, key, strict=False)
            return term(tuple((s, Fraction(int(e), self.fineness[s])) for s, e in pairs if e))

        return total(monomial(key) * fraction(c) for key, c in flat.terms())


def factored(poly: Poly) -> tuple[Poly, list[tuple[Poly, int]]]:
    """A constant, and powers of factors with variables. Those of a denominator are negative."""
    below = [
        (base_of(s), int(e)) if e.denominator == 1 else (alone(s, -e), -1)
        for s, e in denominator(poly)
    ]
    top = cleared(poly)
    try:
        ring = Ring([top])
        scale, flats = ring.flat(top).factor()
        factors = [(constant(fraction(scale)), 1), *((ring.poly(f), int(e)) for f, e in flats)]
    except Stuck:
        factors = [(top, 1)]
    factors += below
    fixed = prod((factor**e for factor, e in factors if not factor.variables), start=ONE)
    return fixed, [(factor, e) for factor, e in factors if factor.variables]


def reduced_rows(columns: Sequence[dict[Any, Flat]]) -> dict[int, list[Flat]]:
    """The reduced echelon form of a matrix given by sparse columns: each pivot's row."""
    places = {key: i for i, key in enumerate({key: 0 for column in columns for key in column})}
    matrix = flint.fmpq_mat(len(places), len(columns))
    for j, column in enumerate(columns):
        for key, value in column.items():
            matrix[places[key], j] = value
    reduced, rank = matrix.rref()
    return {next(j for j, c in enumerate(row) if c): row for row in reduced.tolist()[:rank]}
