"""A branch of a proof by contradiction: facts that some point is supposed to meet."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from ..fields import integer, require
from .algebra import BINDING, Poly, Rational, Symbol, Undefined, alone, base_of, constant
from .expansion import expression
from .facts import (
    ANY,
    NONNEGATIVE,
    POSITIVE,
    Fact,
    GeneralFact,
    Signs,
    domain,
    evident_signs,
    has_undefined_constant,
    product_signs,
    sum_signs,
)
from .functions import is_total, substitute

NOTHING = Fact(constant(0), NONNEGATIVE)


@dataclass(frozen=True)
class Branch:
    """Facts that are defined, and true, at the point. The indices of `general` are "#i", "#j", ...

    A text enters a fact only through `expression`, or after its conditions. Neither sees a constant
    that expanding has left undefined, so a fact with one is forgotten here, whatever made it.
    """

    facts: tuple[Fact, ...]
    integers: frozenset[str]
    general: tuple[GeneralFact, ...] = ()

    def __post_init__(self) -> None:
        defined = (NOTHING if has_undefined_constant(fact.poly) else fact for fact in self.facts)
        object.__setattr__(self, "facts", tuple(defined))

    def adding(self, *facts: Fact) -> "Branch":
        return replace(self, facts=self.facts + facts)

    def keeping(self, kept: list[Fact], general: Iterable[GeneralFact] = ()) -> "Branch":
        """Forget the other facts. The numbers of these stay the same."""
        facts = tuple(fact if fact in kept else NOTHING for fact in self.facts)
        return replace(self, facts=facts, general=tuple(general))

    def rewritten(self, values: dict[Symbol, Poly], **knowledge: Any) -> "Branch":
        """Substitute equal values in every fact. One that can no longer be read is forgotten."""

        def rewrite(poly: Poly, signs: Signs) -> Fact:
            return Fact(substitute(poly, values, **knowledge), signs)

        facts, general = list(self.facts), list(self.general)
        for place, fact in enumerate(facts):
            facts[place] = NOTHING
            with suppress(Undefined):
                facts[place] = rewrite(*fact)
        for place, (poly, signs, guards) in enumerate(general):
            if guards:  # A range such as i <= n must keep up with the facts about n.
                with suppress(Undefined):
                    new = tuple(rewrite(*guard) for guard in guards)
                    general[place] = GeneralFact(*rewrite(poly, signs), new)
        return replace(self, facts=tuple(facts), general=tuple(general))

    def with_variable(self, name: Any, is_integer: bool) -> tuple["Branch", Symbol]:
        """Introduce a variable that no fact has."""
        x = self.symbol(name, ("variable",))
        require(x not in self.variables, "the variable is not new")
        return replace(self, integers=self.integers | {x} if is_integer else self.integers - {x}), x

    @property
    def variables(self) -> set[Symbol]:
        stated = (fact.poly.variables for fact in self.facts)
        return set[Symbol]().union(*stated, *(fact.variables for fact in self.general))

    def fact(self, index: Any) -> Fact:
        return self.facts[integer(index, "a fact's number", range(len(self.facts)))]

    @cached_property
    def _known(self) -> dict[Poly, list[tuple[Rational, Signs]]]:
        """What the facts state, or imply by being defined: the signs of p + c, listed under p."""
        known: dict[Poly, list[tuple[Rational, Signs]]] = {}
        for fact in self.facts:
            for poly, signs in (fact, *domain(fact.poly)):
                shape, offset = without_constant(poly)
                known.setdefault(shape, []).append((offset, signs))
        return known

    def _stated_signs(self, poly: Poly) -> Signs:
        """The signs left by the facts about the expression or its negative, plus a constant."""
        possible = ANY
        for side in (1, -1):
            shape, offset = without_constant(poly * side)
            for stated, signs in self._known.get(shape, []):
                shifted = sum_signs([signs, evident_signs(constant(offset - stated))])
                possible &= product_signs([shifted, frozenset([side])])
        return possible

    @cached_property
    def positive(self) -> frozenset[Symbol]:
        """The symbols in the facts that one of them shows to be positive."""
        symbols = {s for poly, _ in self.facts for s, _ in poly.all_powers() if s.variables}
        return frozenset(s for s in symbols if self._stated_signs(base_of(s)) == POSITIVE)

    def signs_of(self, poly: Poly) -> Signs:
        """The signs that one fact, or a look at each term, leaves for a defined expression."""
        return self._stated_signs(poly) & evident_signs(poly, self.positive)

    def is_whole(self, poly: Poly) -> bool:
        """Whether each monomial takes only integer values."""
        return all(
            (s.kind == "floor" or s in self.integers) and e > 0 and e.denominator == 1
            for s, e in poly.powers
        )

    def is_integer(self, poly: Poly) -> bool:
        return self.is_whole(poly) and all(c.denominator == 1 for c in poly.terms.values())

    def is_plain_fold(self, symbol: Symbol) -> bool:
        """Whether a fold is defined, with integer limits, at every point."""
        return is_total(alone(symbol)) and all(map(self.is_integer, symbol.arguments[2:]))

    def expression(self, text: Any, *also_defined: Poly) -> Poly:
        """Expand a text, which must be defined wherever the facts and `also_defined` are."""
        poly, fault = expression(text), "an expression might be undefined"
        granted = {need for other in also_defined for need in domain(other)}
        for need in domain(poly):
            require(need in granted or self.signs_of(need.poly) <= need.signs, fault)
        for symbol in folds_in([poly]):
            polys = [*also_defined, *(fact.poly for fact in self.facts)]
            require(self.is_plain_fold(symbol) or symbol in folds_in(polys), fault)
        return poly

    def integer(self, text: Any) -> Poly:
        poly = self.expression(text)
        require(self.is_integer(poly), "an expression might not be an integer")
        return poly

    def symbol(self, text: Any, kinds: tuple[str, ...]) -> Symbol:
        poly = self.expression(text)
        is_symbol = len(poly.powers) == 1 and poly == alone(poly.powers[0][0])
        require(is_symbol and poly.powers[0][0].kind in kinds, f"expected a {' or '.join(kinds)}")
        return poly.powers[0][0]


@lru_cache(maxsize=4096)
def without_constant(poly: Poly) -> tuple[Poly, Rational]:
    """The expression without its rational term, and that term."""
    offset = poly.terms.get((), 0)
    return poly - offset, offset


def folds_in(polys: Iterable[Poly], kinds: tuple[str, ...] = BINDING) -> list[Symbol]:
    return list(dict.fromkeys(s for poly in polys for s, _ in poly.all_powers() if s.kind in kinds))
