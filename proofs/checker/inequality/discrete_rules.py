"""The rules of proof about integers: sequences, folds, induction and classical lemmas."""

from typing import NamedTuple

from ..fields import Record, array, record, require
from .algebra import Poly, Symbol, alone
from .branch import Branch, folds_in
from .expansion import Reader
from .facts import NONNEGATIVE, POSITIVE, SIGNS, ZERO, Fact, GeneralFact, domain
from .functions import EXTREMES, fold, needs_a_term, substitute, term_at
from .rules import Rule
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
_EXPONENTIAL = "the exponential series"
_EULER = "Euler's sum of inverse squares"


def _whole_series(term: str, first: int, value: str) -> str:
    return f"sum({term}, k, {first}, c - 1) + sum({term}, k, c, ∞) = {value}"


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
    "pascal": Lemma(
        "Pascal's rule", "", "binomial(n, k) = binomial(n - 1, k) + binomial(n - 1, k - 1)"
    ),
    "absorption": Lemma(_DEFINITION, "", "k*binomial(n, k) = (n - k + 1)*binomial(n, k - 1)"),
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
        _EXPONENTIAL, "c >= 0", "sum(exp(s*k)/factorial(k), k, c, d) < exp(exp(s))"
    ),
    "basel": Lemma(_EULER, "c >= 1", "sum(1/k^2, k, c, d) < pi()^2/6"),
    "basel value": Lemma(_EULER, "c >= 1", _whole_series("1/k^2", 1, "pi()^2/6")),
    "exponential value": Lemma(
        _EXPONENTIAL, "c >= 0", _whole_series("exp(s*k)/factorial(k)", 0, "exp(exp(s))")
    ),
    "alternating exponential value": Lemma(
        _EXPONENTIAL, "c >= 0", _whole_series("(-1)^k*exp(s*k)/factorial(k)", 0, "exp(-exp(s))")
    ),
}


def lemma(branch: Branch, step: Record) -> list[Branch]:
    """A branch that denies each premise of a named lemma, and one with its conclusions."""
    require(type(step.get("name")) is str and step["name"] in LEMMAS, "unknown lemma")
    premises, conclusions = (parse_comparisons(t) if t else [] for t in LEMMAS[step["name"]][1:])
    names = {name for conclusion in conclusions for name in conclusion.names()}
    at = record(step.get("at"), "the values", names)
    values = {n: (branch.expression if n in "rs" else branch.integer)(at.get(n)) for n in names}
    reader = Reader(values, branch.positive)
    negations = [branch.adding(reader.fact(premise).negated()) for premise in premises]
    return [*negations, branch.adding(*map(reader.fact, conclusions))]


def instance(branch: Branch, step: Record) -> list[Branch]:
    """Add the general facts at the indices given, where those plainly meet their guards."""
    require(type(step.get("at")) is dict, "the indices must be an object")
    values = {Symbol(f"#{name}"): branch.integer(text) for name, text in step["at"].items()}
    indices = {x for x in branch.variables if x.startswith("#")}
    require(values.keys() <= indices, "no assumption has that index")
    ready = [
        Fact(substitute(general.poly, values), general.signs)
        for general in branch.general
        if general.variables & indices <= values.keys()
        and all(branch.signs_of(substitute(p, values)) <= signs for p, signs in general.guards)
    ]
    return [branch.adding(*ready)]


def _in_range(branch: Branch, name: object, low: Poly, high: Poly) -> tuple[Branch, Symbol]:
    """Introduce an integer from `low` to `high`."""
    inside, k = branch.with_variable(name, is_integer=True)
    require(k not in low.variables | high.variables, "the variable is not new")
    return inside.adding(Fact(alone(k) - low, NONNEGATIVE), Fact(high - alone(k), NONNEGATIVE)), k


def termwise(branch: Branch, step: Record) -> list[Branch]:
    """Either some term of a sum or a product fails a bound by 0, or the whole meets it.

    Where an empty sum would not do, a branch between the two supposes that it is empty.
    """
    kind = step.get("of", "sum")
    require(kind in ("sum", "prod"), "the terms must be those of a sum or a prod")
    require(step.get("relation") in (">=", ">"), "the relation must be >= or >")
    signs = SIGNS[step["relation"]]
    low, high = branch.integer(step.get("from")), branch.integer(step.get("to"))
    inside, index = _in_range(branch, step.get("index"), low, high)
    folds = folds_in(fact.poly for fact in branch.facts)
    terms = [term_at(s, alone(index)) for s in folds if s.arguments[2:] == (low, high)]
    term = inside.expression(step.get("term"), *terms)
    branches = [inside.adding(Fact(term, signs).negated())]
    if kind == "sum" and (signs == POSITIVE or needs_a_term(term, index, low, high)):
        branches.append(branch.adding(Fact(low - high, POSITIVE)))
    whole = fold(kind, term, index, low, high, branch.positive)
    return [*branches, branch.adding(Fact(whole, signs))]


def extreme(branch: Branch, step: Record) -> list[Branch]:
    """The greatest or least of some terms bounds each of them, and is one of them."""
    symbol = branch.symbol(step.get("symbol"), tuple(EXTREMES))
    low, high = symbol.arguments[2:]
    if "index" in step:
        branch, index = _in_range(branch, step["index"], low, high)
        branch = branch.adding(Fact(alone(symbol) - term_at(symbol, alone(index)), ZERO))
    for place in map(branch.integer, array(step.get("at", []), "at")):
        is_inside = branch.signs_of(place - low) | branch.signs_of(high - place) <= NONNEGATIVE
        require(is_inside, "an index might be out of range")
        excess = alone(symbol) - term_at(symbol, place)
        branch = branch.adding(Fact(excess if symbol.kind == "greatest" else -excess, NONNEGATIVE))
    return [branch]


def _holds_earlier(general: GeneralFact, n: Symbol) -> bool:
    """Whether it has n only in guards such as i <= n, so that it still holds for a lower n."""
    return n not in general.poly.variables and all(
        n not in poly.variables or (signs in (POSITIVE, NONNEGATIVE) and _rises_with(poly, n))
        for poly, signs in general.guards
    )


def _rises_with(poly: Poly, n: Symbol) -> bool:
    slope = poly.terms.get(((n, 1),), 0)
    return slope > 0 and n not in (poly - alone(n) * slope).variables


def induction(branch: Branch, step: Record) -> list[Branch]:
    """Take the least n that meets the kept facts. Each branch has one of them fail at n - 1."""
    kept = list(map(branch.fact, array(step.get("keep"), "keep")))
    n = branch.symbol(step.get("variable"), ("variable",))
    is_bounded = any(signs <= NONNEGATIVE and _rises_with(poly, n) for poly, signs in kept)
    require(n in branch.integers and is_bounded, "induction needs an integer with a lower bound")
    for symbol in folds_in(fact.poly for fact in kept):
        body, _, low, high = symbol.arguments
        only_grows = n not in body.variables | low.variables | (high - alone(n)).variables
        is_safe = n not in symbol.variables or only_grows or branch.is_plain_fold(symbol)
        require(is_safe, "a sum might be undefined one step earlier")
    least = branch.keeping(kept, (fact for fact in branch.general if _holds_earlier(fact, n)))
    branches = []
    for poly, signs in dict.fromkeys(need for fact in kept for need in (*domain(fact.poly), fact)):
        if n in poly.variables:
            earlier = Fact(substitute(poly, {n: alone(n) - 1}), signs)
            branches.append(least.adding(earlier.negated()))
            least = least.adding(earlier)
    return branches


RULES = {
    "instance": Rule(instance, {"at"}),
    "termwise": Rule(termwise, {"term", "index", "from", "to", "relation", "of"}),
    "extreme": Rule(extreme, {"symbol", "index", "at"}),
    "induction": Rule(induction, {"variable", "keep"}),
    "lemma": Rule(lemma, {"name", "at"}),
}
