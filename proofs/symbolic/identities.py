"""A second opinion on a proof: sympy works out its identities anew, and the claim's expansion."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import sympy

from threshcap.proofs.checker.fields import Invalid, Unreadable
from threshcap.proofs.checker.inequality.algebra import Poly, Symbol
from threshcap.proofs.checker.inequality.branch import Branch
from threshcap.proofs.checker.inequality.claim import Claim
from threshcap.proofs.checker.inequality.expansion import Reader
from threshcap.proofs.checker.inequality.expansion import expression as expanded
from threshcap.proofs.checker.inequality.sequences import integer_places, trees_in
from threshcap.proofs.checker.inequality.syntax import Comparison
from threshcap.proofs.symbolic.budget import attempt
from threshcap.proofs.symbolic.translation import expression, read

__all__ = ["opinions"]

Step = Mapping[str, Any]

_CALLS = 400_000
_DIGITS = 60


def opinions(
    claim: Claim,
    point: Mapping[str, Any] | None,
    combinations: Iterable[tuple[Branch, Step]],
    check: Callable[[], None],
) -> Iterator[tuple[str, bool | None]]:
    """Each identity's name, and whether it holds, or None if sympy cannot tell within its budget.

    The identities are that each comparison of the statement equals its expanded form, and the sum
    in each `combine` step. `point` is one at which the statement is defined.
    """
    for part in claim.wanted:
        if not any(map(integer_places, trees_in([part]))) and part.right.head != "∞":
            work = partial(_expansion_holds, part, point or {})
            yield f"the expanded form of {part}", attempt(work, check, _CALLS)
    for branch, step in combinations:
        yield f"the step {step}", attempt(partial(_sum_holds, branch, step), check, _CALLS)


def _expansion_holds(comparison: Comparison, point: Mapping[str, Any]) -> bool | None:
    try:
        reader = Reader()
        poly = reader.value(comparison.left) - reader.value(comparison.right)
        excess = expression(comparison.left) - expression(comparison.right) - read(str(poly))
        if _is_zero(excess):
            return True
        texts = {name: text for name, text in point.items() if isinstance(text, str)}
        values = {read(name): read(text) for name, text in texts.items() if name.isidentifier()}
    except (Invalid, Unreadable):
        return None
    is_comparable = all(condition.is_necessary for condition in reader.conditions)
    has_jumps = excess.has(sympy.floor, sympy.ceiling)  # Rounding errors could move those.
    return False if is_comparable and not has_jumps and _differs_at(excess, values) else None


def _sum_holds(branch: Branch, step: Step) -> bool | None:
    """Whether the terms of a step add up to what they should give."""

    def facts(numbers: Sequence[int]) -> list[Poly]:
        return [branch.facts[number].poly for number in numbers]

    products = [
        [
            *map(expanded, [term.get("times", "1"), *[term.get("square", "1")] * 2]),
            *facts(term.get("facts", [])),
        ]
        for term in step["terms"]
    ]
    products.append([-expanded(step.get("gives", "0")), *facts(step.get("over", []))])
    powers = {power for factors in products for poly in factors for power in poly.all_powers()}
    kinds = {symbol.kind for symbol, _ in powers}
    is_related = not kinds.isdisjoint(("root", "alternation"))  # sympy is not told their equations.
    if not is_related and all(
        e > 0 and e.denominator == 1 and s.kind != "radicand" for s, e in powers
    ):
        return _is_zero_polynomial(products, sorted({symbol for symbol, _ in powers}))
    excess = sympy.Add(*(sympy.Mul(*map(_converted, factors)) for factors in products))
    if _is_zero(excess):
        return True
    symbols = sorted(excess.free_symbols, key=str)
    values = {symbol: sympy.Rational(7 + k * k, 11) for k, symbol in enumerate(symbols)}
    return False if not is_related and _differs_at(excess, values) else None


def _is_zero_polynomial(products: list[list[Poly]], symbols: list[Symbol]) -> bool:
    """sympy's sparse polynomials are far quicker than its expressions."""
    ring = sympy.ring([sympy.Dummy() for _ in symbols or "x"], sympy.QQ)[0]

    def converted(poly: Poly) -> Any:
        rows = ((dict(monomial), c) for monomial, c in poly.terms.items())
        return ring.from_dict(
            {
                tuple(int(row.get(s, 0)) for s in symbols) or (0,): sympy.QQ(*c.as_integer_ratio())
                for row, c in rows
            }
        )

    return not ring.add(*(ring.mul(*map(converted, factors)) for factors in products))


def _converted(poly: Poly) -> Any:
    def base(symbol: Symbol) -> Any:
        if symbol.kind in ("denominator", "radicand"):
            return _converted(symbol.arguments[0])
        return sympy.Symbol(symbol)  # An identity treats a function's value as a variable.

    return sympy.Add(
        *(
            sympy.Mul(sympy.Rational(c), *(base(s) ** sympy.Rational(e) for s, e in monomial))
            for monomial, c in poly.terms.items()
        )
    )


def _is_zero(value: Any) -> bool:
    if value == 0 or sympy.expand(sympy.numer(sympy.together(value))) == 0:
        return True
    return bool(sympy.expand(sympy.numer(sympy.together(sympy.expand(value)))) == 0)


def _differs_at(value: Any, point: Mapping[Any, Any]) -> bool:
    """Whether it is clearly a real number other than 0 there, with no complex number on the way."""
    roots = (power.base for power in value.atoms(sympy.Pow) if not power.exp.is_Integer)
    inner = [*roots, *(log.args[0] for log in value.atoms(sympy.log))]
    if not value.free_symbols <= point.keys() or not all(x.subs(point).is_positive for x in inner):
        return False
    terms = [term.subs(point).evalf(_DIGITS) for term in sympy.Add.make_args(value)]
    if not all(term.is_Number and term.is_finite for term in terms):
        return False
    return bool(abs(sum(terms)) * 10 ** (_DIGITS // 2) > sum(map(abs, terms)) + 1)
