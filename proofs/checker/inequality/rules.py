"""The rules of proof. A branch supposes that some point meets a list of facts.

A rule replaces a branch by others, one of which has a point if the first has. A proof ends when
none is left.
"""

from collections import Counter
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import ceil, floor, prod
from typing import Any

from ..fields import Invalid, Record, array, integer, record, require
from . import algebra
from .algebra import ONE, Poly, Symbol, Undefined, alone, constant, is_zero, total
from .expansion import PIECEWISE, expression, pieces, real_number, substitute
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
from .interval_arithmetic import sign
from .sign_proofs import Span, checked_sign

NOTHING = Fact(constant(0), NONNEGATIVE)

_FIELDS = {
    "combine": {"terms", "over", "gives"},
    "cases": {"on", "relations"},
    "unfold": {"symbol"},
    "substitute": {"fact", "variable"},
    "round": {"fact"},
    "floor": {"symbol"},
    "tangent": {"at"},
    "largest": {"keep", "variable", "permutations"},
    "line": {"variable", "cuts", "at_cuts", "between"},
}


@dataclass(frozen=True)
class Branch:
    facts: tuple[Fact, ...]
    integers: frozenset[str]

    def apply(self, step: Record) -> list["Branch"]:
        require(step["rule"] in _FIELDS, "unknown rule")
        record(step, "the step", {"rule", *_FIELDS[step["rule"]]})
        branches: list[Branch] = getattr(self, f"_{step['rule']}")(step)
        return branches

    def _with(self, *facts: Fact) -> "Branch":
        return replace(self, facts=self.facts + facts)

    def _fact(self, index: Any) -> Fact:
        return self.facts[integer(index, "a fact's number", range(len(self.facts)))]

    @cached_property
    def _defined(self) -> set[tuple[Symbol, str]]:
        return {need for poly, _ in self.facts for need in _needs(poly)}

    def _expression(self, text: Any, also_defined: Poly = ONE) -> Poly:
        """Expand a text that may divide, or take a root or a logarithm, only as a fact does."""
        poly = expression(text)
        require(
            _needs(poly) <= self._defined | _needs(also_defined), "an expression might be undefined"
        )
        return poly

    def _symbol(self, text: Any, kinds: tuple[str, ...]) -> Symbol:
        poly = self._expression(text)
        is_symbol = len(poly.powers) == 1 and poly == alone(poly.powers[0][0])
        require(is_symbol and poly.powers[0][0].kind in kinds, f"expected a {' or '.join(kinds)}")
        return poly.powers[0][0]

    def _product(self, indices: Any) -> Fact:
        factors = Counter(map(self._fact, array(indices, "a list of facts"))).items()
        poly = prod((own.poly**times for own, times in factors), start=ONE)
        return Fact(poly, product_signs(power_signs(own.signs, times) for own, times in factors))

    def _term(self, entry: Any) -> Fact:
        record(entry, "a term", {"times", "square", "facts"})
        times, base = (self._expression(entry.get(key, "1")) for key in ("times", "square"))
        poly, signs = self._product(entry.get("facts", []))
        square = power_signs(evident_signs(base), 2)
        return Fact(base**2 * poly * times, product_signs([evident_signs(times), square, signs]))

    def _combine(self, step: Record) -> list["Branch"]:
        """A Positivstellensatz step: an identity among terms of known sign gives a new sign."""
        terms = list(map(self._term, array(step.get("terms"), "terms")))
        over = self._product(step.get("over", []))
        require(over.signs <= NONZERO, "a divisor might be 0")
        result = self._expression(step.get("gives", "0"), algebra.inverse(over.poly))
        is_identity = is_zero(total(term.poly for term in terms) - result * over.poly)
        require(is_identity, "the terms do not add up to what they should give")
        signs = product_signs([sum_signs(term.signs for term in terms), over.signs])
        if "gives" in step:
            return [self._with(fact(result, signs))]
        require(0 not in signs, "the terms might all be 0")
        return []

    def _cases(self, step: Record) -> list["Branch"]:
        poly, relations = self._expression(step.get("on")), array(step.get("relations"), "cases")
        require(all(type(r) is str and r in SIGNS for r in relations), "unknown relation")
        possible = ANY.intersection(*(own.signs for own in self.facts if own.poly == poly))
        require(not possible.difference(*map(SIGNS.__getitem__, relations)), "a case is missing")
        return [self._with(fact(poly, SIGNS[relation])) for relation in relations]

    def _replaced(self, values: dict[Symbol, Poly]) -> "Branch":
        def own(old: Fact) -> Fact:
            try:
                return Fact(substitute(old.poly, values), old.signs)
            except Undefined:
                return NOTHING

        return replace(self, facts=tuple(map(own, self.facts)))

    def _unfold(self, step: Record) -> list["Branch"]:
        symbol = self._symbol(step.get("symbol"), PIECEWISE)
        test, above, below = pieces(symbol)
        return [
            self._replaced({symbol: above})._with(fact(test, NONNEGATIVE)),
            self._replaced({symbol: below})._with(fact(test, NEGATIVE)),
        ]

    def _substitute(self, step: Record) -> list["Branch"]:
        poly, signs = self._fact(step.get("fact"))
        x = self._symbol(step.get("variable"), ("variable",))
        slope = poly.terms.get(((x, 1),), 0)
        require(
            signs == ZERO and slope, "the fact must be an equation with that variable as a term"
        )
        return [self._replaced({x: alone(x) - poly * (1 / Fraction(slope))})]

    def is_whole(self, poly: Poly) -> bool:
        """Whether each monomial takes only integer values."""
        return all(
            (s.kind == "floor" or s in self.integers) and e > 0 and e.denominator == 1
            for s, e in poly.powers
        )

    def _round(self, step: Record) -> list["Branch"]:
        poly, signs = self._fact(step.get("fact"))
        require(self.is_whole(poly) and -1 not in signs, "only a bound on integers can be rounded")
        offset = poly.terms.get((), 0)
        scale = algebra.content(poly - offset)
        whole, bound = (poly - offset) * (1 / scale), -offset / scale
        if signs == ZERO:
            require(bound.denominator > 1, "the equation might have a solution in integers")
            return []
        least = ceil(bound) if 0 in signs else floor(bound) + 1
        return [self._with(Fact(whole - least, NONNEGATIVE))]

    def _floor(self, step: Record) -> list["Branch"]:
        symbol = self._symbol(step.get("symbol"), ("floor",))
        excess = symbol.arguments[0] - alone(symbol)
        return [self._with(Fact(excess, NONNEGATIVE), Fact(ONE - excess, POSITIVE))]

    def _tangent(self, step: Record) -> list["Branch"]:
        point = self._expression(step.get("at"))
        return [self._with(Fact(algebra.exp(point) - 1 - point, NONNEGATIVE))]

    def is_symmetric(self, kept: list[Fact], images: dict[Symbol, Symbol]) -> bool:
        def up_to_sign(poly: Poly, signs: Signs) -> tuple[frozenset[Poly], Signs]:
            return frozenset([poly, -poly] if signs in (ZERO, NONZERO) else [poly]), signs

        if set(images) != set(images.values()):
            return False
        values = {x: alone(y) for x, y in images.items()}
        before = {up_to_sign(*own) for own in kept}
        return all((x in self.integers) == (y in self.integers) for x, y in images.items()) and all(
            up_to_sign(substitute(poly, values), signs) in before for poly, signs in kept
        )

    def _largest(self, step: Record) -> list["Branch"]:
        """Without loss of generality: a variable is the largest that symmetry can make it."""
        kept = list(map(self._fact, array(step.get("keep"), "keep")))
        x, order = self._symbol(step.get("variable"), ("variable",)), []
        for permutation in array(step.get("permutations"), "permutations"):
            require(type(permutation) is dict, "a permutation must be an object")
            images = {
                self._symbol(old, ("variable",)): self._symbol(new, ("variable",))
                for old, new in permutation.items()
            }
            require(self.is_symmetric(kept, images), "the facts do not have that symmetry")
            order.append(Fact(alone(x) - alone(images.get(x, x)), NONNEGATIVE))
        facts = tuple(own if own in kept else NOTHING for own in self.facts)
        return [replace(self, facts=(*facts, *order))]

    def _line(self, step: Record) -> list["Branch"]:
        """Close the branch by covering the real line with parts on which some fact fails."""
        x = self._symbol(step.get("variable"), ("variable",))
        cuts = list(map(real_number, array(step.get("cuts"), "cuts")))
        spans = Span(x, None, None).cut(cuts)
        for cut, index in zip(cuts, array(step.get("at_cuts"), "at_cuts", len(cuts)), strict=True):
            poly, signs = self._fact(index)
            require(poly.variables <= {x}, "the fact must have just the one variable")
            require(sign(substitute(poly, {x: cut})) not in signs, "the fact holds at a cut")
        reasons = array(step.get("between"), "between", len(spans))
        for span, reason in zip(spans, reasons, strict=True):
            if reason is None:
                require(x in self.integers and lacks_integers(span), "an interval has no reason")
                continue
            index, why = array(reason, "a fact and a reason", 2)
            poly, signs = self._fact(index)
            if checked_sign(poly, span, why) in signs:
                raise Invalid("the fact holds on an interval")
        return []


def lacks_integers(span: Span) -> bool:
    low, high = (end and end.rational for end in (span.low, span.high))
    return isinstance(low, Fraction) and isinstance(high, Fraction) and high <= floor(low) + 1


def _needs(poly: Poly) -> set[tuple[Symbol, str]]:
    """The conditions on symbols under which an expression is defined. Constants need none."""
    needs = set()
    for symbol, exponent in poly.all_powers():
        if symbol.variables and symbol.kind != "exp":
            if symbol.kind == "log":
                needs.add((symbol, "defined"))
            if exponent < 0:
                needs.add((symbol, "nonzero"))
            if exponent.denominator > 1:
                needs.add((symbol, "nonnegative"))
    return needs
