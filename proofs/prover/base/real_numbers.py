"""Ball arithmetic, real root isolation, and guessing closed forms of numbers."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from math import floor, prod
from typing import Any

import flint

from threshcap.models.base.numbers import number_text
from threshcap.proofs.checker.heartbeat import beat
from threshcap.proofs.checker.inequality import algebra
from threshcap.proofs.checker.inequality.algebra import (
    Poly,
    Rational,
    Symbol,
    alone,
    constant,
    total,
)
from threshcap.proofs.checker.inequality.expansion import real_number
from threshcap.proofs.checker.inequality.functions import DISCRETE
from threshcap.proofs.checker.inequality.interval_arithmetic import enclose
from threshcap.proofs.checker.inequality.sturm import count_roots, integral
from threshcap.proofs.prover.base.flint_polynomials import ratio
from threshcap.proofs.prover.base.setbacks import SETBACKS, Stuck

__all__ = [
    "BITS",
    "Ball",
    "approximate",
    "ball",
    "ball_sign",
    "evaluate",
    "guesses",
    "midpoint",
    "real_roots",
    "simplest",
    "written",
]

Ball = Any  # flint.arb

BITS = 1024
_TERMS = 200
_X = Symbol("x")


def ball(value: Rational) -> Ball:
    return flint.arb(value if isinstance(value, int) else ratio(value))


def ball_sign(value: Ball) -> int:
    """The sign of a ball, or 0 if it holds 0 or is undefined."""
    return int(value > 0) - int(value < 0)


def midpoint(value: Ball) -> Fraction:
    if not abs(value) < 2**20_000:
        raise Stuck
    mantissa, exponent = map(int, value.mid().man_exp())
    return mantissa * Fraction(2) ** exponent if exponent > -40_000 else Fraction(0)


def evaluate(poly: Poly, values: Mapping[Symbol, Ball]) -> Ball:
    beat()
    powers = {}
    for symbol, exponent in poly.powers:
        base = values[symbol] if symbol.kind == "variable" else _inner(symbol, values)
        if symbol.kind == "exp":
            powers[symbol, exponent] = (base * ratio(exponent)).exp()
        else:
            powers[symbol, exponent] = base if exponent == 1 else base ** ratio(exponent)
    result = flint.arb(0)
    for monomial, coefficient in poly.terms.items():
        product = ball(coefficient)
        for power in monomial:
            product *= powers[power]
        result += product
    return result


def _inner(symbol: Symbol, values: Mapping[Symbol, Ball]) -> Ball:
    if symbol.kind == "root":
        low, high = (ball(Fraction(end)) for end in enclose(alone(symbol), {}, BITS))
        return low.union(high)
    if symbol.kind == "pi()":
        return flint.arb.pi()
    if symbol.kind in ("sum", "series", "prod"):
        return _folded(symbol, values)
    if symbol.kind in DISCRETE and symbol.kind not in ("factorial", "binomial"):
        raise Stuck
    first, *others = (evaluate(argument, values) for argument in symbol.arguments)
    if symbol.kind == "factorial":
        return (first + 1).gamma() if first > 0 else ball(1)
    if symbol.kind == "binomial":
        return first.bin(k) if (k := round(midpoint(others[0]))) >= 0 else ball(0)
    if symbol.kind == "alternation":
        return ball(1 - 2 * (floor(midpoint(first) + Fraction(1, 2**64)) % 2))
    if symbol.kind == "floor":  # A ball around an integer most likely stands for it.
        return (first + ball(2) ** (-BITS // 2)).floor()
    if symbol.kind in ("log", "max", "min"):
        return getattr(first, symbol.kind)(*others)
    return abs(first) if symbol.kind == "abs" else first


def _folded(symbol: Symbol, values: Mapping[Symbol, Ball]) -> Ball:
    """A finite sum or product. For a series, a ball whose radius is only a guess at the tail."""
    body, index, *limits = symbol.arguments
    low = round(midpoint(evaluate(limits[0], values)))
    is_series = symbol.kind == "series"
    count = _TERMS if is_series else round(midpoint(evaluate(limits[1], values))) - low + 1
    if count > _TERMS:
        raise Stuck
    terms = [evaluate(body, {**values, min(index.variables): ball(low + k)}) for k in range(count)]
    if not is_series:
        return sum(terms, ball(0)) if symbol.kind == "sum" else prod(terms, start=ball(1))
    tail = abs(sum(terms[count // 2 :])) + abs(terms[-1])
    return sum(terms) + flint.arb(0, 3) * tail


@lru_cache(maxsize=1024)
def approximate(value: Poly) -> Fraction:
    exact = value.rational
    return midpoint(evaluate(value, {})) if exact is None else exact


def simplest(low: Fraction, high: Fraction) -> Fraction:
    """The fraction of least denominator, and then nearest to 0, strictly between two others."""
    if high <= 0:
        return -simplest(-high, -low)
    if low < 0:
        return Fraction(0)
    wholes = []
    while (whole := floor(low)) + 1 >= high:
        wholes.append(whole)
        low, high = 1 / (high - whole), 1 / (low - whole) if low > whole else 2 / (high - whole) + 2
    result = Fraction(whole + 1)
    for whole in reversed(wholes):
        result = whole + 1 / result
    return result


@lru_cache(maxsize=256)
def real_roots(poly: Poly) -> list[Poly]:
    """The exact real roots of a polynomial in one variable."""
    return list(map(real_number, _roots(integral(algebra.coefficients(poly)))))


def _roots(whole: Sequence[int]) -> Iterator[Any]:
    """The real roots, written as a certificate writes numbers."""
    for factor, _ in flint.fmpz_poly(list(whole)).factor()[1]:
        own = tuple(map(int, factor.coeffs()))
        if len(own) == 2:
            yield number_text(-own[0], own[1])
            continue
        bound = Fraction(2 ** max(map(int.bit_length, own)))
        pending = [(Fraction(0), bound), (-bound, Fraction(0))]
        while pending:
            low, high = pending.pop()
            count = count_roots(own, low, high)
            if count == 1 and high - low <= 1:
                yield _root_json(own, low, high)
            elif count:
                pending += [((low + high) / 2, high), (low, (low + high) / 2)]


def _root_json(whole: Sequence[int], *ends: Fraction) -> dict[str, Any]:
    poly = total(alone(_X, degree) * c for degree, c in enumerate(whole))
    return {"polynomial": str(poly), "interval": [str(constant(end)) for end in ends]}


def _algebraic(value: Fraction, degrees: range, bits: int) -> dict[str, Any] | None:
    """Find by LLL an irrational root of a small polynomial that matches the value to `bits`."""
    for degree in degrees if abs(value) < 2**bits else ():
        size = range(degree + 1)
        lattice = [[*(int(i == j) for j in size), round(value**i * 2**bits)] for i in size]
        *whole, error = map(int, flint.fmpz_mat(lattice).lll().tolist()[0])
        if whole[-1] and max(map(abs, [*whole, error])) < 2 ** (bits // (degree + 2)):
            for root in _roots(whole):
                is_near = abs(approximate(real_number(root)) - value) < 2 ** (-bits // 2)
                if isinstance(root, dict) and is_near:
                    return root
    return None


def guesses(low: Fraction, high: Fraction) -> Iterator[Poly]:
    """Simple closed forms that lie in a very short interval."""
    two = algebra.log(constant(2))
    forms: list[tuple[Any, Any]] = [
        (lambda v: v, lambda c: c),
        (flint.arb.log, algebra.exp),
        (flint.arb.exp, algebra.log),
        (lambda v: v.log() / ball(2).log(), lambda c: algebra.exp(c * two)),
        (lambda v: v * ball(2).log(), lambda c: c * algebra.inverse(two)),
        (lambda v: (v * ball(2).log()).exp(), lambda c: algebra.log(c) * algebra.inverse(two)),
    ]
    for forward, backward in forms:
        with suppress(*SETBACKS):
            a, b = (midpoint(forward(ball(end))) for end in (low, high))
            if a < b and (guess := simplest(a, b)).denominator ** 2 * (b - a) < 2**-30:
                yield backward(constant(guess))
                return
    if root := _algebraic(low, range(2, 5), 180):
        yield real_number(root)


def written(value: Poly, name: str = "x", as_root: bool = False) -> Any:
    """A constant as JSON. With `as_root`, a number in radicals is given as a root too."""
    kinds = {symbol.kind for symbol, _ in value.all_powers()}
    root: dict[str, Any] | None = None
    if "root" in kinds and value == alone(symbol := value.powers[0][0]):
        poly, *ends = symbol.arguments
        root = _root_json(integral(algebra.coefficients(poly)), *map(approximate, ends))
    elif "root" in kinds or (as_root and kinds and not kinds & {"exp", "log", "pi()"}):
        root = _algebraic(approximate(value), range(2, 13), BITS - 200)
    if root is None and "root" in kinds:
        raise Stuck
    return root | {"polynomial": root["polynomial"].replace("x", name)} if root else str(value)
