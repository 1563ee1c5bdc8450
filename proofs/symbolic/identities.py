"""A second opinion on a proof that the checker has accepted: sympy expands its identities anew."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import sympy

from threshcap.proofs.checker.inequality import Inequality
from threshcap.proofs.checker.inequality.algebra import Poly, Symbol
from threshcap.proofs.checker.inequality.branch import Branch
from threshcap.proofs.checker.inequality.claim import Claim
from threshcap.proofs.checker.inequality.expansion import expression as expanded
from threshcap.proofs.symbolic.to_sympy import expression

__all__ = ["Identity", "identities"]


class Identity(NamedTuple):
    place: str
    holds: bool


def identities(claim: dict[str, Any], steps: Sequence[dict[str, Any]]) -> Iterator[Identity]:
    """Test the equations that a claim asserts outright, and the sum in each `combine` step."""
    question = Claim(claim)
    is_restricted = any(own.relation == "=" for own in question.on_each)
    is_outright = not (is_restricted or question.terms or question.integers)
    for formula in question.conclusions if is_outright else ():
        first, *others = formula.comparisons
        if first.relation == "=" and not others:
            difference = expression(first.left) - expression(first.right)
            yield Identity(str(first), any(map(_is_zero, _pieces(difference))))
    judge = Inequality(claim)
    for line, step in enumerate(steps, 2):
        if step["rule"] == "combine" and judge.branch:
            yield Identity(f"line {line} of the certificate", _is_zero(_excess(judge.branch, step)))
        judge.take(step)


def _excess(branch: Branch, step: Mapping[str, Any]) -> Any:
    """The terms of a step, less what they should give. Nothing is multiplied out yet."""

    def facts(numbers: Sequence[int]) -> Any:
        return sympy.Mul(*(_converted(branch.facts[own].poly) for own in numbers))

    def field(entry: Mapping[str, Any], key: str, default: str) -> Any:
        return _converted(expanded(entry.get(key, default)))

    terms = (
        field(own, "times", "1") * field(own, "square", "1") ** 2 * facts(own.get("facts", []))
        for own in step["terms"]
    )
    return sympy.Add(*terms) - field(step, "gives", "0") * facts(step.get("over", []))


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


def _pieces(value: Any) -> Iterator[Any]:
    """Each way to resolve min and max. Which one the assumptions force is for the checker."""
    kinks = list(value.atoms(sympy.Min, sympy.Max))
    for choice in product(*(own.args for own in kinks)):
        yield value.xreplace(dict(zip(kinks, choice, strict=True)))


def _is_zero(value: Any) -> bool:
    return bool(sympy.expand(value) == 0 or sympy.simplify(value) == 0)
