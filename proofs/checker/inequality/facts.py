"""Facts about the sign of an expression, and the arithmetic of signs."""

from collections.abc import Container, Iterable
from functools import lru_cache, reduce
from typing import NamedTuple

from .algebra import ALWAYS_POSITIVE, BINDING, Poly, Rational, Symbol, Undecided, base_of

Signs = frozenset[int]

NEGATIVE, ZERO, POSITIVE = (frozenset([value]) for value in (-1, 0, 1))
NONNEGATIVE, NONZERO, ANY = POSITIVE | ZERO, POSITIVE | NEGATIVE, POSITIVE | ZERO | NEGATIVE
SIGNS = {
    "<": NEGATIVE,
    "<=": NEGATIVE | ZERO,
    "=": ZERO,
    "!=": NONZERO,
    ">=": NONNEGATIVE,
    ">": POSITIVE,
}


class Fact(NamedTuple):
    """The expression is defined, and has one of these signs."""

    poly: Poly
    signs: Signs

    def negated(self) -> "Fact":
        return fact(self.poly, ANY - self.signs)


class GeneralFact(NamedTuple):
    """A fact for all integers in place of its indices that meet the `guards`.

    Each guard is defined wherever those before it hold.
    """

    poly: Poly
    signs: Signs
    guards: tuple[Fact, ...] = ()

    @property
    def variables(self) -> frozenset[Symbol]:
        return self.poly.variables.union(*(guard.poly.variables for guard in self.guards))


def sign(value: Poly) -> int:
    """The sign of an expression without variables."""
    if (exact := value.rational) is not None:
        return (exact > 0) - (exact < 0)
    from .interval_arithmetic import irrational_sign

    return irrational_sign(value)


def fact(poly: Poly, signs: Signs) -> Fact:
    """Make a fact in normal form: p < 0 becomes -p > 0, and p <= 0 becomes -p >= 0."""
    if signs & NONZERO == NEGATIVE:
        return Fact(-poly, product_signs([signs, NEGATIVE]))
    return Fact(poly, signs)


@lru_cache(maxsize=4096)
def domain(poly: Poly) -> tuple[Fact, ...]:
    """The facts that hold exactly where an expression is defined, innermost first.

    Those about constants are left out if they hold. The term of a fold is not looked into.
    """
    needs = []
    for symbol, exponent in poly.all_powers():
        if symbol.kind == "log":
            needs.append(Fact(symbol.arguments[0], POSITIVE))
        if symbol.kind in ("greatest", "least"):
            needs.append(Fact(symbol.arguments[3] - symbol.arguments[2], NONNEGATIVE))
        if exponent < 0 and symbol.kind != "exp":
            needs.append(Fact(base_of(symbol), NONZERO))
        if exponent.denominator > 1 and symbol.kind != "exp":
            needs.append(Fact(base_of(symbol), NONNEGATIVE))
    return tuple(need for need in dict.fromkeys(needs) if not _holds_for_a_constant(need))


@lru_cache(maxsize=4096)
def _holds_for_a_constant(need: Fact) -> bool:
    return not need.poly.variables and evident_signs(need.poly) <= need.signs


@lru_cache(maxsize=4096)
def has_undefined_constant(poly: Poly) -> bool:
    """Expanding can leave one, as sqrt(-exp(x)) leaves sqrt(-1)."""
    parts = (part for s, _ in poly.all_powers() if s.kind in BINDING for part in s.arguments)
    is_here = any(not need.poly.variables for need in domain(poly))
    return is_here or any(map(has_undefined_constant, parts))


def product_signs(factors: Iterable[Signs]) -> Signs:
    return reduce(lambda a, b: frozenset(x * y for x in a for y in b), factors, POSITIVE)


def sum_signs(parts: Iterable[Signs]) -> Signs:
    def plus(a: Signs, b: Signs) -> Signs:
        if any(x * y < 0 for x in a for y in b):
            return ANY
        return frozenset(x or y for x in a for y in b)

    return reduce(plus, parts, ZERO)


def power_signs(signs: Signs, exponent: Rational) -> Signs:
    if exponent.denominator > 1 or exponent % 2 == 0:
        signs = frozenset(map(abs, signs))
    return signs - ZERO if exponent < 0 else signs


def evident_signs(poly: Poly, positive: Container[Symbol] = ()) -> Signs:
    """The signs that an expression can have, judged term by term."""
    if not poly.variables:
        try:
            return frozenset([sign(poly)])
        except Undecided:
            return ANY

    def of_symbol(symbol: Symbol) -> Signs:
        if symbol.kind in ALWAYS_POSITIVE or symbol in positive:
            return POSITIVE
        if symbol.kind in ("denominator", "radicand"):
            return evident_signs(symbol.arguments[0], positive) | POSITIVE
        if not symbol.variables:
            return evident_signs(Poly([(((symbol, 1),), 1)]))
        return {"abs": NONNEGATIVE, "alternation": NONZERO}.get(symbol.kind, ANY)

    signs = {power: power_signs(of_symbol(power[0]), power[1]) for power in poly.powers}
    return sum_signs(
        product_signs([POSITIVE if c > 0 else NEGATIVE, *map(signs.__getitem__, monomial)])
        for monomial, c in poly.terms.items()
    )
