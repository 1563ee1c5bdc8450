"""Stationary points, closed forms of sums and antiderivatives, which sympy proposes to the prover.

Questions and answers are text in the syntax of claims. Nothing here is trusted: the prover proves
whatever it uses. Each function gives up after a fixed amount of work, and calls `check` often.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import sympy

from threshcap.models.base.errors import InputError
from threshcap.proofs.symbolic.budget import attempt
from threshcap.proofs.symbolic.translation import Translation, read

__all__ = ["antiderivative", "closed_form", "limit", "stationary_points"]

Check = Callable[[], None]

_CALLS = 600_000


def stationary_points(text: str, variable: str, positive: Iterable[str], check: Check) -> list[str]:
    """The values of a variable at which the derivative of an expression is 0.

    >>> stationary_points("x*y - exp(x)", "x", ["y"], lambda: None)
    ['log(y)']
    """
    symbols = _positive_symbols(positive)

    def roots() -> list[str]:
        x = read(variable, symbols)
        slope = sympy.diff(read(text, symbols), x)
        found = sympy.solve(slope, x, check=False, simplify=False)
        return list(filter(None, (_text(sympy.expand_log(root)) for root in found)))

    return attempt(roots, check, _CALLS) or []


def closed_form(text: str, positive: Iterable[str], check: Check) -> str | None:
    """The value of a finite sum, for all but special values of its parameters.

    >>> closed_form("sum(2^k, k, 1, n)", [], lambda: None)
    '-2 + 2^(1 + n)'
    """
    symbols = _positive_symbols(positive)
    return attempt(lambda: _text(_generic(read(text, symbols).doit())), check, _CALLS)


def limit(text: str, variable: str, check: Check) -> str:
    """The limit as the variable grows, or "0" if none is found."""
    symbols = _positive_symbols([variable])
    x = symbols[variable]
    return (
        attempt(lambda: _text(sympy.limit(read(text, symbols), x, sympy.oo)), check, _CALLS) or "0"
    )


def antiderivative(text: str, variable: str, positive: Iterable[str], check: Check) -> str | None:
    """An antiderivative for positive values of the variable."""
    symbols = _positive_symbols([*positive, variable])

    def integral() -> str | None:
        return _text(
            _generic(sympy.integrate(read(text, symbols), symbols[variable], meijerg=False))
        )

    return attempt(integral, check, _CALLS)


def _positive_symbols(names: Iterable[str]) -> dict[str, Any]:
    return {name: sympy.Symbol(str(name), positive=True) for name in names if name.isidentifier()}


def _generic(value: Any) -> Any:
    """Drop the cases that need an equation, such as r = 1 in a geometric sum."""

    def generic_case(*cases: Any) -> Any:
        return next(case.expr for case in cases if not isinstance(case.cond, sympy.Eq))

    return value.replace(sympy.Piecewise, generic_case)


def _text(value: Any) -> str | None:
    """The text, unless the value has a function that claims lack, or is still a sum."""
    with suppress(InputError):
        return (
            None
            if value.has(sympy.Sum, sympy.Product, sympy.oo, -sympy.oo)
            else Translation().text(value)
        )
    return None
