"""sympy expressions as the text that the checker reads."""

from fractions import Fraction
from typing import Any

import sympy

from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.numbers import number_text
from threshcap.proofs.checker.inequality.syntax import FUNCTIONS, MAX_DEPTH

__all__ = ["Translation"]

_RELATIONS = {"==": "="}
_FUNCTIONS = {"ceiling": "ceil"}
# The strongest that applies is taken.
_BOUNDS = {
    "positive": "> 0",
    "negative": "< 0",
    "zero": "= 0",
    "nonnegative": ">= 0",
    "nonpositive": "<= 0",
    "nonzero": "!= 0",
}
_UNREAD = ("even", "odd", "prime", "composite", "irrational", "imaginary", "transcendental")


class Translation:
    """Collects what the symbols were declared to be, as in Symbol("n", integer=True)."""

    def __init__(self) -> None:
        self.symbols: dict[str, Any] = {}

    @property
    def assumptions(self) -> list[str]:
        found = (
            [f"{name} {bound}" for key, bound in _BOUNDS.items() if getattr(own, f"is_{key}")]
            for name, own in sorted(self.symbols.items())
        )
        return [bounds[0] for bounds in found if bounds]

    @property
    def integers(self) -> list[str]:
        return [name for name, own in self.symbols.items() if own.is_integer]

    def text(self, value: Any, depth: int = 0) -> str:
        if depth > MAX_DEPTH:
            raise InputError(f"past the limit of {MAX_DEPTH} levels of nesting")
        if value is sympy.true or value is sympy.false:
            raise InputError(f"sympy has already turned a comparison into {value}; give it as text")
        if isinstance(value, sympy.Symbol):
            return self._name(value)
        if isinstance(value, sympy.Rational | sympy.Float):
            exact = sympy.Rational(value)
            if value.is_Float and exact != sympy.Rational(str(value)):
                raise InputError(f"the float {float(value)} is not exact; use Rational, or text")
            return number_text(*Fraction(int(exact.p), int(exact.q)).as_integer_ratio())
        if value is sympy.E:
            return "exp(1)"
        name = type(value).__name__.lower()
        name = _FUNCTIONS.get(name, name)
        is_function = name in FUNCTIONS and str(type(value).__module__).startswith(
            "sympy.functions"
        )
        if not (
            is_function
            or isinstance(value, sympy.Add | sympy.Mul | sympy.Pow | sympy.And | sympy.Rel)
        ):
            advice = "; state it with threshcap.Induction" if name in ("sum", "product") else ""
            raise InputError(f"sympy's {quoted(type(value).__name__)} is not supported{advice}")
        parts = [self.text(part, depth + 1) for part in value.args]
        if is_function:
            return f"{name}({', '.join(parts)})"
        if isinstance(value, sympy.Rel):
            return f" {_RELATIONS.get(value.rel_op, value.rel_op)} ".join(parts)
        if isinstance(value, sympy.And | sympy.Add):
            return (" and " if isinstance(value, sympy.And) else " + ").join(parts)
        bare = [
            own.is_Symbol
            or own.is_Function
            or (own.is_Integer and own >= 0)
            or (own.is_Pow and value.is_Mul)
            for own in value.args
        ]
        shown = (
            part if is_bare else f"({part})" for part, is_bare in zip(parts, bare, strict=True)
        )
        return ("*" if value.is_Mul else "^").join(shown)

    def _name(self, symbol: Any) -> str:
        name = str(symbol.name)
        if not name.isidentifier():
            raise InputError(f"{quoted(name)} cannot be the name of a variable")
        if self.symbols.setdefault(name, symbol) != symbol:
            raise InputError(f"two different sympy symbols are named {name}")
        unread = [key for key in _UNREAD if getattr(symbol, f"is_{key}") and not symbol.is_zero]
        unread += ["rational"] * bool(symbol.is_rational and not symbol.is_integer)
        unread += ["not real"] * (symbol.is_real is False) + ["not an integer"] * (
            symbol.is_integer is False
        )
        if unread:
            raise InputError(f"{name} is declared {unread[0]}, which cannot be assumed here")
        return name
