"""The rules of proof about series: that one converges, and passing to the limit."""

from fractions import Fraction
from math import prod

from ..fields import Record, array, require
from .algebra import ONE, Monomial, Poly, Rational, Symbol, alone, divided, total
from .branch import Branch
from .facts import NEGATIVE, NONNEGATIVE, NONZERO, SIGNS, ZERO, Fact, fact
from .functions import hidden_variable, substitute, summation, term_at
from .rules import Rule


def converges(branch: Branch, step: Record) -> list[Branch]:
    """The comparison test, against a fact which denies that the series of some t(n) converges.

    It converges if in the end |t(n) - h(n) + h(n + 1)| <= b(n) + c*u(n), where h tends to 0, b
    falls faster than 1/n, and the series of u converges. The two branches deny that bound.
    """
    poly, signs = branch.fact(step.get("fact"))
    symbols = [s for s, _ in poly.powers if s.kind == "convergence" and poly == -alone(s)]
    require(symbols and signs == NONNEGATIVE, "the fact must deny that a series converges")
    if "like" in step:
        symbols.append(branch.symbol(step["like"], ("series",)))
    times = branch.expression(step.get("times", "1"))
    late, n = _late_index(branch, step, [symbol.arguments[2] for symbol in symbols], times)
    term, *other = (term_at(symbol, alone(n)) for symbol in symbols)
    bound, telescope = (late.expression(step.get(key, "0"), term) for key in ("bound", "telescope"))
    require(decays(branch, bound, n, 1), "the bound might not have a finite sum")
    require(decays(branch, telescope, n), "an expression might not tend to 0")
    rest = term - telescope + substitute(telescope, {n: alone(n) + 1})
    room = bound + total(other) * times
    return [late.adding(fact(room + rest * side, NEGATIVE)) for side in (-1, 1)]


def limit(branch: Branch, step: Record) -> list[Branch]:
    """A weak relation to 0 holds for series if in the end it does for their partial sums.

    The first branch denies it at some n, although an `error` that tends to 0 has been added.
    """
    require(step.get("relation") in (">=", "="), "the relation must be >= or =")
    signs, value = SIGNS[step["relation"]], branch.expression(step.get("value"))
    late, n = _late_index(branch, step, [], value)
    error = late.expression(step.get("error", "0"))
    require(decays(branch, error, n), "an expression might not tend to 0")
    partial = with_partial_sums(value, alone(n)) + error
    return [late.adding(Fact(partial, signs).negated()), branch.adding(Fact(value, signs))]


def with_partial_sums(value: Poly, last: Poly) -> Poly:
    """End each series at the index `last`, where the expression is a polynomial in it."""

    def of_power(symbol: Symbol, exponent: Rational) -> Poly:
        if symbol.kind != "series" or exponent < 0 or exponent.denominator > 1:
            return alone(symbol, exponent)
        k = hidden_variable()
        return summation(term_at(symbol, alone(k)), k, symbol.arguments[2], last) ** int(exponent)

    products = (prod((of_power(*p) for p in m), start=ONE * c) for m, c in value.terms.items())
    return total(products)


def _late_index(
    branch: Branch, step: Record, starts: list[Poly], fixed: Poly
) -> tuple[Branch, Symbol]:
    """Introduce an integer that is at least each of some starts, and that `fixed` lacks."""
    starts = [*starts, *map(branch.expression, array(step.get("from", []), "from"))]
    late, n = branch.with_variable(step.get("index"), is_integer=True)
    require(all(n not in poly.variables for poly in (*starts, fixed)), "the variable is not new")
    return late.adding(*(Fact(alone(n) - start, NONNEGATIVE) for start in starts)), n


def decays(branch: Branch, poly: Poly, n: Symbol, power: int = 0) -> bool:
    """Whether each term is plainly O(n^-p), for some p above `power`, as n grows."""
    return all(_term_decays(branch, monomial, n, power) for monomial in poly.terms)


def _term_decays(branch: Branch, monomial: Monomial, n: Symbol, power: int) -> bool:
    """It has a `degree` in n, times exp(`rate`*n) and powers of logarithms, over factorials."""
    degree, rate, has_factorial = Fraction(0), Poly(), False
    for symbol, exponent in monomial:
        if n not in symbol.variables or symbol.kind == "alternation":
            continue
        inner = symbol.arguments[0] if symbol.arguments else alone(n)
        if symbol.kind == "exp" and n not in (slope := divided(inner, ((n, 1),))).variables:
            rate += slope * exponent
        elif not (leading := _leading_term(branch, inner, n)):
            return False
        elif symbol.kind in ("variable", "denominator", "radicand"):
            degree += leading[0] * exponent
        elif symbol.kind == "factorial" and exponent < 0 and leading[0] == 1:
            if not branch.signs_of(leading[1]) <= NONNEGATIVE:
                return False
            has_factorial = True
        elif symbol.kind != "log" or exponent < 0:
            return False
    rates = branch.signs_of(rate)
    return has_factorial or rates <= NEGATIVE or (rates <= NEGATIVE | ZERO and degree < -power)


def _leading_term(branch: Branch, poly: Poly, n: Symbol) -> tuple[Rational, Poly] | None:
    """The degree and the coefficient, plainly not 0, of a sum of powers of n."""
    if any(n in symbol.variables and symbol != n for symbol, _ in poly.powers):
        return None
    degree = max(dict(monomial).get(n, 0) for monomial in poly.terms)
    highest = Poly(item for item in poly.terms.items() if dict(item[0]).get(n, 0) == degree)
    coefficient = divided(highest, ((n, degree),))
    return (degree, coefficient) if branch.signs_of(coefficient) <= NONZERO else None


RULES = {
    "converges": Rule(
        converges,
        {"fact", "index", "from", "bound", "telescope", "like", "times"},
        "the comparison test for series",
    ),
    "limit": Rule(limit, {"value", "relation", "index", "from", "error"}),
}
