"""The rules of proof from analysis: exp and log, the mean value theorem, and one variable."""

from fractions import Fraction
from math import floor, prod

from ..fields import Invalid, Record, array, integer, require
from . import algebra
from .algebra import MAX_DEGREE, ONE, Poly, alone, is_zero, total
from .branch import Branch
from .expansion import real_number, singularities
from .facts import NEGATIVE, NONNEGATIVE, NONZERO, POSITIVE, Fact, fact, sign
from .functions import substitute
from .limits import derivative
from .rules import Rule
from .sign_proofs import Span, checked_sign


def tangent(branch: Branch, step: Record) -> list[Branch]:
    point = branch.expression(step.get("at"))
    return [branch.adding(Fact(algebra.exp(point) - 1 - point, NONNEGATIVE))]


def _log(branch: Branch, poly: Poly) -> Poly:
    require(branch.signs_of(poly) <= POSITIVE, "a logarithm needs a positive argument")
    return algebra.log(poly, branch.positive)


def monotone(branch: Branch, step: Record) -> list[Branch]:
    """Apply exp or log to both sides of a fact."""
    poly, signs = branch.fact(step.get("fact"))
    left = branch.expression(step.get("left"))
    if step.get("function") == "exp":
        return [branch.adding(Fact(algebra.exp(left) - algebra.exp(left - poly), signs))]
    require(step.get("function") == "log", "the function must be exp or log")
    return [branch.adding(Fact(_log(branch, left) - _log(branch, left - poly), signs))]


def expand(branch: Branch, step: Record) -> list[Branch]:
    """Split logarithms and powers over positive symbols, and over the positive factors given."""
    logs: dict[Poly, Poly] = {}
    for entry in array(step.get("factors", []), "factors"):
        text, listed = array(entry, "an expression and its factors", 2)
        whole, powers = branch.expression(text), []
        for pair in array(listed, "factors"):
            factor, exponent = array(pair, "a factor", 2)
            integer(exponent, "an exponent", range(-MAX_DEGREE, MAX_DEGREE))
            powers.append((branch.expression(factor), exponent))
        logs[whole] = total(_log(branch, factor) * e for factor, e in powers)
        above = prod((factor**e for factor, e in powers if e > 0), start=ONE)
        below = prod((factor**-e for factor, e in powers if e < 0), start=ONE)
        require(is_zero(whole * below - above), "the factors do not multiply to the expression")
    return [branch.rewritten({}, positive=branch.positive, logs=logs)]


def mean_value(branch: Branch, step: Record) -> list[Branch]:
    """Restate a fact about f(x) as one about f(c) + (x - c)*f'(t), for some t between c and x.

    The branches before the last suppose that f is not smooth somewhere from c to x.
    """
    poly, signs = branch.fact(step.get("fact"))
    x, c = branch.symbol(step.get("variable"), ("variable",)), branch.expression(step.get("from"))
    side = branch.signs_of(alone(x) - c)
    require(side in (POSITIVE, NEGATIVE), "the variable must be above the start, or below it")
    branch, t = branch.with_variable(step.get("point"), is_integer=False)
    require(t != x and t not in c.variables, "the variable is not new")
    gaps = [(alone(t) - c) * min(side), (alone(x) - alone(t)) * min(side)]
    segment = branch.adding(*(Fact(gap, NONNEGATIVE) for gap in gaps))
    singular, at_t, at_c = [], list[Fact](), []
    for base, must_be_positive in singularities(poly).items():
        if x in base.variables:
            needed = POSITIVE if must_be_positive else NONZERO
            smooth = Fact(substitute(base, {x: alone(t)}), needed)
            singular.append(segment.adding(*at_t, smooth.negated()))
            at_t.append(smooth)
            at_c.append(Fact(substitute(base, {x: c}), needed))
    slope = substitute(derivative(poly, x), {x: alone(t)})
    value = substitute(poly, {x: c}) + (alone(x) - c) * slope
    inside = [Fact(gap, POSITIVE) for gap in gaps]
    return [*singular, branch.adding(*at_c, *at_t, *inside, fact(value, signs))]


def line(branch: Branch, step: Record) -> list[Branch]:
    """Close the branch by covering the real line with parts on which some fact fails."""
    x = branch.symbol(step.get("variable"), ("variable",))
    cuts = list(map(real_number, array(step.get("cuts"), "cuts")))
    spans = Span(x, None, None).cut(cuts)
    for cut, index in zip(cuts, array(step.get("at_cuts"), "at_cuts", len(cuts)), strict=True):
        poly, signs = branch.fact(index)
        require(poly.variables <= {x}, "the fact must have just the one variable")
        require(sign(substitute(poly, {x: cut})) not in signs, "the fact holds at a cut")
    reasons = array(step.get("between"), "between", len(spans))
    for span, reason in zip(spans, reasons, strict=True):
        if reason is None:
            require(x in branch.integers and lacks_integers(span), "an interval has no reason")
            continue
        index, why = array(reason, "a fact and a reason", 2)
        poly, signs = branch.fact(index)
        if checked_sign(poly, span, why) in signs:
            raise Invalid("the fact holds on an interval")
    return []


def lacks_integers(span: Span) -> bool:
    low, high = (end and end.rational for end in (span.low, span.high))
    return isinstance(low, Fraction) and isinstance(high, Fraction) and high <= floor(low) + 1


RULES = {
    "tangent": Rule(tangent, {"at"}, "exp(u) >= 1 + u for all real u"),
    "monotone": Rule(monotone, {"function", "fact", "left"}),
    "expand": Rule(expand, {"factors"}),
    "mean value": Rule(mean_value, {"fact", "variable", "from", "point"}, "the mean value theorem"),
    "line": Rule(
        line,
        {"variable", "cuts", "at_cuts", "between"},
        "Sturm's theorem, the mean value theorem and l'Hôpital's rule",
    ),
}
