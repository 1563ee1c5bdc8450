"""The rules of proof by contradiction, and the algebraic ones among them.

A rule replaces a branch by others, one of which has a point if the first has. A proof ends when
none is left.
"""

from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from importlib import import_module
from math import ceil, floor, prod
from typing import Any, NamedTuple

from ..fields import Record, array, record, require
from . import algebra
from .algebra import ONE, Poly, Symbol, alone, is_zero, total
from .branch import Branch
from .facts import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    SIGNS,
    ZERO,
    Fact,
    Signs,
    evident_signs,
    fact,
    power_signs,
    product_signs,
    sum_signs,
)
from .functions import DISCRETE, PIECEWISE, pieces, substitute
from .syntax import FOLDS


class Rule(NamedTuple):
    """A `function` of a branch and a step, the `fields` of the step, and what it takes on trust."""

    function: Callable[[Branch, Record], list[Branch]]
    fields: set[str]
    trusted: str = ""


def apply(branch: Branch, step: Record) -> list[Branch]:
    rule = rule_named(step["rule"])
    return rule.function(branch, record(step, "the step", {"rule", *rule.fields}))


def rule_named(name: str) -> Rule:
    """The other modules of rules are loaded only for a proof that uses them."""
    for module, names in _MODULES.items():
        if name in names:
            found: Rule = import_module(module, __package__).RULES[name]
            return found
    require(name in RULES, "unknown rule")
    return RULES[name]


def _product(branch: Branch, indices: Any) -> Fact:
    factors = Counter(map(branch.fact, array(indices, "a list of facts"))).items()
    poly = prod((factor.poly**times for factor, times in factors), start=ONE)
    return Fact(poly, product_signs(power_signs(signs, times) for (_, signs), times in factors))


def _term(branch: Branch, entry: Any) -> Fact:
    record(entry, "a term", {"times", "square", "facts"})
    times, base = (branch.expression(entry.get(key, "1")) for key in ("times", "square"))
    poly, signs = _product(branch, entry.get("facts", []))
    square = power_signs(evident_signs(base), 2)
    return Fact(base**2 * poly * times, product_signs([evident_signs(times), square, signs]))


def _combine(branch: Branch, step: Record) -> list[Branch]:
    """A Positivstellensatz step: an identity among terms of known sign gives a new sign."""
    terms = [_term(branch, entry) for entry in array(step.get("terms"), "terms")]
    over = _product(branch, step.get("over", []))
    require(over.signs <= NONZERO, "a divisor might be 0")
    result = branch.expression(step.get("gives", "0"), algebra.inverse(over.poly))
    is_identity = is_zero(total(term.poly for term in terms) - result * over.poly)
    require(is_identity, "the terms do not add up to what they should give")
    signs = product_signs([sum_signs(term.signs for term in terms), over.signs])
    if "gives" in step:
        return [branch.adding(fact(result, signs))]
    require(0 not in signs, "the terms might all be 0")
    return []


def _cases(branch: Branch, step: Record) -> list[Branch]:
    poly, relations = branch.expression(step.get("on")), array(step.get("relations"), "cases")
    require(all(type(r) is str and r in SIGNS for r in relations), "unknown relation")
    missing = ANY.difference(*map(SIGNS.__getitem__, relations))
    require(not missing or missing.isdisjoint(branch.signs_of(poly)), "a case is missing")
    return [branch.adding(fact(poly, SIGNS[relation])) for relation in relations]


def _unfold(branch: Branch, step: Record) -> list[Branch]:
    symbol = branch.symbol(step.get("symbol"), (*PIECEWISE, "factorial", *FOLDS))
    test, above, below = pieces(symbol)
    return [
        branch.rewritten({symbol: above}).adding(fact(test, NONNEGATIVE)),
        branch.rewritten({symbol: below}).adding(fact(test, NEGATIVE)),
    ]


def _define(branch: Branch, step: Record) -> list[Branch]:
    value = branch.expression(step.get("as"))
    branch, x = branch.with_variable(step.get("variable"), branch.is_integer(value))
    require(x not in value.variables, "the variable is not new")
    return [branch.adding(Fact(alone(x) - value, ZERO))]


def _substitute(branch: Branch, step: Record) -> list[Branch]:
    poly, signs = branch.fact(step.get("fact"))
    x = branch.symbol(step.get("variable"), ("variable", "floor", "log", *DISCRETE))
    slope = poly.terms.get(((x, 1),), 0)
    require(signs == ZERO and slope, "the fact must be an equation with that variable as a term")
    return [branch.rewritten({x: alone(x) - poly * (1 / Fraction(slope))})]


def _round(branch: Branch, step: Record) -> list[Branch]:
    poly, signs = branch.fact(step.get("fact"))
    require(branch.is_whole(poly) and -1 not in signs, "only a bound on integers can be rounded")
    offset = poly.terms.get((), 0)
    scale = algebra.content(poly - offset)
    whole, bound = (poly - offset) * (1 / scale), -offset / scale
    if signs == ZERO:
        require(bound.denominator > 1, "the equation might have a solution in integers")
        return []
    least = ceil(bound) if 0 in signs else floor(bound) + 1
    return [branch.adding(Fact(whole - least, NONNEGATIVE))]


def _floor(branch: Branch, step: Record) -> list[Branch]:
    symbol = branch.symbol(step.get("symbol"), ("floor",))
    excess = symbol.arguments[0] - alone(symbol)
    return [branch.adding(Fact(excess, NONNEGATIVE), Fact(ONE - excess, POSITIVE))]


def is_symmetric(branch: Branch, kept: list[Fact], images: dict[Symbol, Symbol]) -> bool:
    """Whether `images` is a permutation that preserves these facts, and the integers."""

    def up_to_sign(poly: Poly, signs: Signs) -> tuple[frozenset[Poly], Signs]:
        return frozenset([poly, -poly] if signs in (ZERO, NONZERO) else [poly]), signs

    if set(images) != set(images.values()):
        return False
    if any((x in branch.integers) != (y in branch.integers) for x, y in images.items()):
        return False
    values = {x: alone(y) for x, y in images.items()}
    before = {up_to_sign(poly, signs) for poly, signs in kept}
    return all(up_to_sign(substitute(poly, values), signs) in before for poly, signs in kept)


def _largest(branch: Branch, step: Record) -> list[Branch]:
    """Without loss of generality: a variable is the largest that symmetry can make it."""
    kept = list(map(branch.fact, array(step.get("keep"), "keep")))
    x, order = branch.symbol(step.get("variable"), ("variable",)), []
    for permutation in array(step.get("permutations"), "permutations"):
        require(type(permutation) is dict, "a permutation must be an object")
        images = {
            branch.symbol(old, ("variable",)): branch.symbol(new, ("variable",))
            for old, new in permutation.items()
        }
        require(is_symmetric(branch, kept, images), "the facts do not have that symmetry")
        order.append(Fact(alone(x) - alone(images.get(x, x)), NONNEGATIVE))
    return [branch.keeping(kept).adding(*order)]


RULES = {
    "combine": Rule(_combine, {"terms", "over", "gives"}),
    "cases": Rule(_cases, {"on", "relations"}),
    "unfold": Rule(_unfold, {"symbol"}),
    "define": Rule(_define, {"variable", "as"}),
    "substitute": Rule(_substitute, {"fact", "variable"}),
    "round": Rule(_round, {"fact"}),
    "floor": Rule(_floor, {"symbol"}),
    "largest": Rule(
        _largest,
        {"keep", "variable", "permutations"},
        "among variables that a symmetry exchanges, any one may be taken as the largest",
    ),
}
_MODULES = {
    ".analytic_rules": ("tangent", "monotone", "expand", "mean value", "line"),
    ".discrete_rules": ("instance", "termwise", "extreme", "induction", "lemma"),
    ".series_rules": ("converges", "limit"),
}
