"""The rules of proof about integers: sequences, finite sums, induction and classical lemmas."""

from typing import NamedTuple

from ..fields import Record, array, record, require
from .algebra import Symbol, alone
from .branch import Branch, series_in
from .expansion import Reader
from .facts import NONNEGATIVE, POSITIVE, SIGNS, Fact, domain
from .functions import needs_a_term, series, substitute, term_at
from .syntax import parse_comparisons


class Lemma(NamedTuple):
    """`r` and `s` are real, and the other variables are integers."""

    title: str
    premises: str
    conclusions: str


_STIRLING = "sqrt(2*pi()*n)*(n/exp(1))^n"
_TAIL = "exp((s - r)*d)*(1 + exp(r))^n"
_THEOREM = "the binomial theorem"
_DEFINITION = "the definition of the binomial coefficients"
LEMMAS = {
    "robbins": Lemma(
        "Robbins's form of Stirling's formula",
        "n >= 1",
        f"{_STIRLING}*exp(1/(12*n + 1)) < factorial(n) < {_STIRLING}*exp(1/(12*n))",
    ),
    "binomial": Lemma(
        _DEFINITION, "0 <= k <= n", "binomial(n, k) = factorial(n)/factorial(k)/factorial(n - k)"
    ),
    "binomial outside": Lemma(_DEFINITION, "n >= 0, k*(n - k) < 0", "binomial(n, k) = 0"),
    "binomial sign": Lemma(_DEFINITION, "n >= 0", "binomial(n, k) >= 0"),
    "binomial power": Lemma(_DEFINITION, "n >= 1", "binomial(n, k) <= n^k"),
    "binomial sum": Lemma(
        _THEOREM, "n >= 0", "sum(binomial(n, k)*exp(s*k), k, 0, n) = (1 + exp(s))^n"
    ),
    "binomial term": Lemma(_THEOREM, "n >= 0", "binomial(n, k) <= (1 + exp(r))^n/exp(r*k)"),
    "lower tail": Lemma(
        _THEOREM, "n >= 0, r <= s", f"sum(binomial(n, k)*exp(s*k), k, c, d) <= {_TAIL}"
    ),
    "upper tail": Lemma(
        _THEOREM, "n >= 0, r >= s", f"sum(binomial(n, k)*exp(s*k), k, d, c) <= {_TAIL}"
    ),
    "exponential series": Lemma(
        "the exponential series", "c >= 0", "sum(exp(s*k)/factorial(k), k, c, d) < exp(exp(s))"
    ),
    "basel": Lemma("Euler's sum of inverse squares", "c >= 1", "sum(1/k^2, k, c, d) < pi()^2/6"),
}


def lemma(branch: Branch, step: Record) -> list[Branch]:
    """A branch that denies each premise of a named lemma, and one with its conclusions."""
    require(type(step.get("name")) is str and step["name"] in LEMMAS, "unknown lemma")
    premises, conclusions = map(parse_comparisons, LEMMAS[step["name"]][1:])
    names = {name for own in conclusions for name in own.names()}
    at = record(step.get("at"), "the values", names)
    values = {n: (branch.expression if n in "rs" else branch.integer)(at.get(n)) for n in names}
    reader = Reader(values, branch.positive)
    denials = [branch.adding(reader.fact(own).negated()) for own in premises]
    return [*denials, branch.adding(*map(reader.fact, conclusions))]


def instance(branch: Branch, step: Record) -> list[Branch]:
    """Add the assumptions about sequences, at the indices given."""
    require(type(step.get("at")) is dict, "the indices must be an object")
    values = {Symbol(f"#{name}"): branch.integer(text) for name, text in step["at"].items()}
    indices = {x for poly, _ in branch.general for x in poly.variables if x.startswith("#")}
    require(values.keys() <= indices, "no assumption has that index")
    ready = [own for own in branch.general if own.poly.variables & indices <= values.keys()]
    return [branch.adding(*(Fact(substitute(poly, values), signs) for poly, signs in ready))]


def termwise(branch: Branch, step: Record) -> list[Branch]:
    """Either some term of a sum fails a bound by 0, or the sum meets it.

    Where an empty sum would not do, a branch between the two supposes that it is empty.
    """
    require(step.get("relation") in (">=", ">"), "the relation must be >= or >")
    signs, low, high = (
        SIGNS[step["relation"]],
        *map(branch.integer, (step.get("from"), step.get("to"))),
    )
    inside, index = branch.with_variable(step.get("index"), is_integer=True)
    require(index not in low.variables | high.variables, "the variable is not new")
    k = alone(index)
    inside = inside.adding(Fact(k - low, NONNEGATIVE), Fact(high - k, NONNEGATIVE))
    sums = series_in(own.poly for own in branch.facts)
    terms = [term_at(own, k) for own in sums if own.arguments[2:] == (low, high)]
    term = inside.expression(step.get("term"), *terms)
    branches = [inside.adding(Fact(term, signs).negated())]
    if signs == POSITIVE or needs_a_term(term, index, low, high):
        branches.append(branch.adding(Fact(low - high, POSITIVE)))
    return [*branches, branch.adding(Fact(series(term, index, low, high, branch.positive), signs))]


def induction(branch: Branch, step: Record) -> list[Branch]:
    """Take the least n that meets the kept facts. Each branch has one of them fail at n - 1."""
    kept = list(map(branch.fact, array(step.get("keep"), "keep")))
    n = branch.symbol(step.get("variable"), ("variable",))
    is_bounded = any(s <= NONNEGATIVE and n not in (p - alone(n)).variables for p, s in kept)
    require(n in branch.integers and is_bounded, "induction needs an integer with a lower bound")
    for symbol in series_in(own.poly for own in kept):
        body, _, low, high = symbol.arguments
        only_grows = n not in body.variables | low.variables | (high - alone(n)).variables
        is_safe = n not in symbol.variables or only_grows or branch.is_plain_series(symbol)
        require(is_safe, "a sum might be undefined one step earlier")
    least = branch.keeping(kept, (own for own in branch.general if n not in own.poly.variables))
    branches = []
    for poly, signs in dict.fromkeys(need for own in kept for need in (*domain(own.poly), own)):
        if n in poly.variables:
            earlier = Fact(substitute(poly, {n: alone(n) - 1}), signs)
            branches.append(least.adding(earlier.negated()))
            least = least.adding(earlier)
    return branches
