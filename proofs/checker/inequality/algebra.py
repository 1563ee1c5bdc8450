"""Expressions in expanded form: rational combinations of products of powers of symbols.

Every operation gives an expression that is defined, and has the right value, wherever the
operation itself is defined. It may be defined elsewhere too, as x/x becomes 1; so whoever
divides, or takes a root or a logarithm, must account for that separately.

The search has FLINT's polynomials. These are separate so that the checker trusts no library.
"""

from collections.abc import Container, Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, lru_cache
from math import floor, gcd, lcm, prod
from typing import NamedTuple

from ..fields import Invalid, within_limit
from ..heartbeat import beat

MAX_PRODUCTS = 100_000
MAX_DEGREE = 2_000
MAX_BITS = 100_000
MAX_SYMBOL_LENGTH = 50_000
_MAX_FACTORED_BITS = 8_000

Rational = int | Fraction


class Undefined(Invalid):
    """An expression certainly has no value."""


class Undecided(Invalid):
    """A sign, a limit or a value could not be established."""


# The kinds of symbol that bind an index. Their terms need be defined only in its range.
BINDING = ("sum", "prod", "greatest", "least", "series", "convergence")
# Stored proofs list things in the order of the symbols' texts, so these names must stay.
_WRITTEN = {"denominator": "sum", "series": "sum"}


class Symbol(str):
    """A variable, or a function of `arguments`. Its text identifies it.

    Beside the named functions there are these kinds:

    - A "denominator" is its argument, and has only negative integer exponents.
    - A "radicand" is its argument, and has only exponents between 0 and 1.
    - A "root" is the one zero of a polynomial in t between two rationals.
    - An "entry" has a sequence and an index. The sequence x is the variable "x[]".
    - An "alternation" is (-1)^floor(u).
    - A "sum", "prod", "greatest" or "least" has a term, an index and two limits.
    - So has a "series", whose upper limit is the variable "∞". It is defined if it converges.
    - A "convergence" has the arguments of a series. It is 1 if that converges, and otherwise 0.
    """

    kind: str
    arguments: tuple["Poly", ...]

    def __new__(cls, kind: str, *arguments: "Poly") -> "Symbol":
        text = kind
        if kind == "entry" and arguments:
            text = f"{str(arguments[0]).removesuffix('[]')}[{arguments[1]}]"
        elif kind == "alternation" and arguments:
            text = f"(-1)^{grouped(arguments[0])}"
        elif arguments:
            text = f"{_WRITTEN.get(kind, kind)}({', '.join(map(str, arguments))})"
        within_limit(len(text), MAX_SYMBOL_LENGTH, "characters in an expanded argument")
        symbol = super().__new__(cls, text)
        symbol.kind = kind if arguments or kind == "pi()" else "variable"
        symbol.arguments = arguments
        return symbol

    @cached_property
    def variables(self) -> frozenset["Symbol"]:
        if self.kind == "variable":
            return frozenset([self])
        inner = () if self.kind == "root" else self.arguments
        found = frozenset().union(*(argument.variables for argument in inner))
        return found - inner[1].variables if self.kind in BINDING else found


Monomial = tuple[tuple[Symbol, Rational], ...]


class Poly:
    """An expression in expanded form: a rational coefficient for each monomial."""

    def __init__(self, terms: Iterable[tuple[Monomial, Rational]] = ()) -> None:
        total: dict[Monomial, Rational] = {}
        for monomial, coefficient in terms:
            total[monomial] = total[monomial] + coefficient if monomial in total else coefficient
        self.terms = {m: c.numerator if c.denominator == 1 else c for m, c in total.items() if c}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Poly) and self.terms == other.terms

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __add__(self, other: "Poly | Rational") -> "Poly":
        return total([self, other if isinstance(other, Poly) else constant(other)])

    def __neg__(self) -> "Poly":
        return self * -1

    def __sub__(self, other: "Poly | Rational") -> "Poly":
        return self + -other

    def __mul__(self, other: "Poly | Rational") -> "Poly":
        if not isinstance(other, Poly):
            return Poly((m, c * other) for m, c in self.terms.items())
        beat()
        bits = self.bits + other.bits
        within_limit(bits, 4 * MAX_BITS, "bits in a number")
        work = len(self.terms) * len(other.terms) * (1 + bits // 2000)
        within_limit(work, MAX_PRODUCTS, "terms in an expanded product")
        return Poly(
            (monomial, a * b * c)
            for left, a in self.terms.items()
            for right, b in other.terms.items()
            for monomial, c in term(left + right).terms.items()
        )

    def __pow__(self, exponent: int) -> "Poly":
        if exponent < 0:
            return inverse(self) ** -exponent
        if exponent < 2:
            return self if exponent else ONE
        within_limit(exponent, 4 * MAX_BITS, "for an exponent")
        half = self ** (exponent // 2)
        return half * half * self if exponent % 2 else half * half

    @cached_property
    def bits(self) -> int:
        return max(
            ((c.numerator * c.denominator).bit_length() for c in self.terms.values()), default=0
        )

    @cached_property
    def variables(self) -> frozenset[Symbol]:
        return frozenset().union(*(symbol.variables for symbol, _ in self.powers))

    @cached_property
    def powers(self) -> list[tuple[Symbol, Rational]]:
        return sorted({power for monomial in self.terms for power in monomial})

    @property
    def rational(self) -> Fraction | None:
        return None if self.powers else Fraction(self.terms.get((), 0))

    def all_powers(self) -> Iterator[tuple[Symbol, Rational]]:
        """Each symbol with its exponent, also in arguments, innermost first. A fold is opaque."""
        for symbol in dict(self.powers):
            if symbol.kind != "root" and symbol.kind not in BINDING:
                for argument in symbol.arguments:
                    yield from argument.all_powers()
        yield from self.powers

    def __str__(self) -> str:
        return self._text

    @cached_property
    def _text(self) -> str:
        def order(monomial: Monomial) -> object:
            degree = sum(e for s, e in monomial if s.variables)
            return self.terms[monomial] < 0, -degree, not monomial, [(s, -e) for s, e in monomial]

        ordered = sorted(self.terms, key=order)  # type: ignore[arg-type]
        return " + ".join(_term_text(m, self.terms[m]) for m in ordered).replace("+ -", "- ") or "0"


def constant(value: Rational) -> Poly:
    return Poly([((), value)])


ONE = constant(1)
T = Symbol("t")
PI = Symbol("pi()")
INFINITY = Symbol("∞")
ALWAYS_POSITIVE = ("exp", "factorial", "pi()")


def total(parts: Iterable[Poly]) -> Poly:
    return Poly(item for part in parts for item in part.terms.items())


def alone(symbol: Symbol, exponent: Rational = 1) -> Poly:
    """The expression that is one power of one symbol."""
    return term(((symbol, exponent),))


def base_of(symbol: Symbol) -> Poly:
    """The expression that a power of this symbol raises."""
    return symbol.arguments[0] if symbol.kind in ("denominator", "radicand") else alone(symbol)


@lru_cache(maxsize=2**16)
def term(powers: Monomial) -> Poly:
    """The product of powers, with each kind of symbol brought back to the exponents it may have."""
    exponents: dict[Symbol, Rational] = {}
    for symbol, exponent in powers:
        exponents[symbol] = exponents.get(symbol, 0) + exponent
    kept, factors = [], []
    for symbol, exponent in sorted(exponents.items()):
        if symbol.kind != "exp":
            within_limit(abs(floor(exponent)), MAX_DEGREE, "for a degree")
        if symbol.kind == "denominator" and (exponent > 0 or exponent.denominator > 1):
            factors.append(power(symbol.arguments[0], exponent))
            continue
        if symbol.kind == "alternation":
            exponent %= 2
        if symbol.kind == "radicand" and not 0 <= exponent < 1:
            factors.append(symbol.arguments[0] ** floor(exponent))
            exponent %= 1
        if (
            symbol.kind == "root"
            and exponent >= len(monic := coefficients(symbol.arguments[0])) - 1
        ):
            lowest = exponent - len(monic) + 1
            factors.append(total(alone(symbol, lowest + i) * -c for i, c in enumerate(monic[:-1])))
        elif exponent:
            kept.append((symbol, exponent.numerator if exponent.denominator == 1 else exponent))
    return prod(factors, start=Poly([(tuple(kept), 1)]))


def coefficients(poly: Poly) -> list[Fraction]:
    """The coefficients of a polynomial in one variable, constant term first, made monic."""
    by_degree = {int(m[0][1]) if m else 0: c for m, c in poly.terms.items()}
    degree = max(by_degree)
    return [Fraction(by_degree.get(i, 0), by_degree[degree]) for i in range(degree + 1)]


def is_polynomial(poly: Poly) -> bool:
    return all(s.kind == "variable" and e > 0 and e.denominator == 1 for s, e in poly.powers)


def content(poly: Poly) -> Fraction:
    """The positive number that leaves coprime integer coefficients when divided out."""
    values = poly.terms.values()
    return Fraction(gcd(*(c.numerator for c in values)) or 1, lcm(*(c.denominator for c in values)))


def common_factor(poly: Poly) -> Monomial:
    """The monomial that has each symbol to its least exponent over all terms."""
    rows = list(map(dict, poly.terms))
    least = ((symbol, min(row.get(symbol, 0) for row in rows)) for symbol in dict(poly.powers))
    return tuple((symbol, exponent) for symbol, exponent in least if exponent)


def divided(poly: Poly, monomial: Monomial) -> Poly:
    reciprocal = tuple((symbol, -exponent) for symbol, exponent in monomial)
    within_limit(len(poly.terms) * len(monomial), MAX_PRODUCTS, "terms in an expanded product")
    return total(term(m + reciprocal) * c for m, c in poly.terms.items()) if monomial else poly


def denominator(poly: Poly) -> Monomial:
    return tuple((symbol, exponent) for symbol, exponent in common_factor(poly) if exponent < 0)


def exponential_part(monomial: Monomial) -> Monomial:
    return tuple(power for power in monomial if power[0].kind == "exp")


def is_zero(poly: Poly) -> bool:
    """Whether the expression expands to 0 once its denominators are cleared."""
    return not divided(poly, denominator(poly)).terms


def inverse(poly: Poly) -> Poly:
    """The reciprocal. What is left after the common factor becomes a "denominator" symbol."""
    if not poly.terms:
        raise Undefined("division by zero")
    if common := common_factor(poly):
        return divided(inverse(divided(poly, common)), common)
    scale = content(poly) * (1 if poly.terms[max(poly.terms)] > 0 else -1)
    rest = poly * (1 / scale)
    return (ONE if rest == ONE else alone(Symbol("denominator", rest), -1)) * (1 / scale)


class _Factored(NamedTuple):
    """A product of integers to powers, a monomial and a rest."""

    integers: dict[int, int]
    monomial: Monomial
    rest: Poly


def _nonnegative_factors(poly: Poly, positive: Container[Symbol]) -> _Factored:
    """Factor an expression so that no factor is negative where the expression is not.

    A root or a logarithm of the expression can then be taken factor by factor.
    """
    common = common_factor(poly)
    safe = tuple((s, e) for s, e in common if s.kind in ALWAYS_POSITIVE or s in positive)
    unsigned = [e for s, e in common if (s, e) not in safe]
    # In a positive multiple of one odd power, such as 2*x^3, the base has the sign of the whole.
    if len(poly.terms) == len(unsigned) == 1 and unsigned[0] % 2 and min(poly.terms.values()) > 0:
        safe = common
    scale = content(poly)
    above, below = _integer_factors(scale.numerator), _integer_factors(scale.denominator)
    integers = above | {factor: -exponent for factor, exponent in below.items()}
    return _Factored(integers, safe, divided(poly, safe) * (1 / scale))


def _integer_factors(number: int) -> dict[int, int]:
    """Factors and their exponents: the primes below 200, then the rest as a perfect power."""
    if number.bit_length() >= _MAX_FACTORED_BITS:
        return {number: 1}
    factors: dict[int, int] = {}
    for prime in range(2, min(number + 1, 200)):
        while number % prime == 0:
            number, factors[prime] = number // prime, factors.get(prime, 0) + 1
    if number == 1:
        return factors
    for degree in (6, 5, 4, 3, 2):
        if (root := _integer_root(number, degree)) ** degree == number:
            return factors | {root: degree}
    return factors | {number: 1}


def _integer_root(number: int, degree: int) -> int:
    """The root rounded down, by Newton's method from above."""
    root = 1 << -(-number.bit_length() // degree)
    while (lower := ((degree - 1) * root + number // root ** (degree - 1)) // degree) < root:
        root = lower
    return root


def is_huge(base: Poly, exponent: Rational) -> bool:
    """Whether this is a power of a rational number that is too long to write out."""
    if base.rational in (None, 0, 1, -1):
        return False
    return abs(Fraction(exponent)) * (base.bits - 1) > MAX_BITS


def power(base: Poly, exponent: Rational, positive: Container[Symbol] = ()) -> Poly:
    """A rational power, expanded as far as the symbols known to be `positive` allow."""
    if is_huge(base, exponent) and base.terms[()] > 0:  # Kept as exp(exponent * log(base)).
        logs = log(base).terms.items()
        return term(tuple((Symbol("exp", term(m)), c * exponent) for m, c in logs))
    if exponent.denominator == 1:
        return base ** int(exponent)
    if not base.terms:
        return base if exponent > 0 else inverse(base)
    integers, monomial, rest = _nonnegative_factors(base, positive)
    powers = [(Symbol("radicand", constant(n)), e * exponent) for n, e in integers.items()]
    powers += [(symbol, e * exponent) for symbol, e in monomial]
    if rest != ONE:
        powers.append((Symbol("radicand", rest), exponent))
    return term(tuple(powers))


def log(poly: Poly, positive: Container[Symbol] = ()) -> Poly:
    """The natural logarithm, as a sum over the factors that are known to be positive."""
    if not poly.terms:
        raise Undefined("the logarithm of 0")
    integers, monomial, rest = _nonnegative_factors(poly, positive)
    parts = [alone(Symbol("log", constant(n))) * e for n, e in integers.items()]
    for symbol, exponent in monomial:
        if symbol.kind == "exp":
            parts.append(symbol.arguments[0] * exponent)
        elif symbol.kind in ("denominator", "radicand"):
            parts.append(log(symbol.arguments[0], positive) * exponent)
        else:
            parts.append(alone(Symbol("log", alone(symbol))) * exponent)
    if rest != ONE:
        parts.append(alone(Symbol("log", rest)))
    return total(parts)


def exp(poly: Poly) -> Poly:
    """The exponential, as a product over the terms. A term c*log(u) gives the power u^c."""
    factors = []
    for monomial, c in poly.terms.items():
        match monomial:
            case ((symbol, 1),) if symbol.kind == "log":
                factors.append(power(symbol.arguments[0], c))
            case _:
                factors.append(alone(Symbol("exp", term(monomial)), c))
    return prod(factors, start=ONE)


def _term_text(monomial: Monomial, coefficient: Rational) -> str:
    """A term as a quotient, such as -3*x^2/4/y."""
    above = [_power_text(s, e) for s, e in monomial if e > 0 or s.kind == "exp"]
    below = [_power_text(s, -e) for s, e in monomial if e < 0 and s.kind != "exp"]
    # Decimal writes integers of any length.
    if abs(coefficient.numerator) != 1 or not above:
        above.insert(0, str(Decimal(abs(coefficient.numerator))))
    if coefficient.denominator > 1:
        below.insert(0, str(Decimal(coefficient.denominator)))
    text = "/".join(["*".join(above), *below])
    return f"-{text}" if coefficient < 0 else text


def _power_text(symbol: Symbol, exponent: Rational) -> str:
    if symbol.kind == "exp":
        return _exponential_text(symbol.arguments[0] * exponent)
    base = symbol.arguments[0] if symbol.kind in ("denominator", "radicand") else None
    if exponent * 2 == 1:
        return f"sqrt({base or symbol})"
    text = grouped(base) if base else str(symbol)
    if exponent == 1:
        return text
    return f"{f'({text})' if symbol.kind == 'alternation' else text}^{grouped(constant(exponent))}"


def _exponential_text(argument: Poly) -> str:
    """The exponential of one term. exp(y*log(x)) is written x^y.

    Not so for x = -1: that text is an alternation's, and texts identify the symbols around them.
    """
    for inner, degree in argument.powers:
        is_log = inner.kind == "log" and inner.arguments[0] != -ONE
        if is_log and degree == 1 and len(argument.powers) > 1:
            return f"{grouped(inner.arguments[0])}^{grouped(divided(argument, ((inner, 1),)))}"
    return f"exp({argument})"


def grouped(poly: Poly) -> str:
    """The text, in parentheses unless it is a name or a natural number."""
    text = str(poly)
    return text if text.isidentifier() or text.isdigit() else f"({text})"
