"""Solving small systems of equations with parameters, for generic values of those.

The solutions are proposals. Some may be missing, and some may be spurious or not real.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import lcm
from typing import Any

import sympy
from sympy.solvers.solvers import unrad

__all__ = ["Solution", "algebraic", "factors", "linear_root", "solutions"]

Solution = dict[Any, Any]

_MAX_LOG_COEFFICIENT = 12


def solutions(equations: Sequence[Any], unknowns: Sequence[Any]) -> Iterator[Solution]:
    """Yield values at which the expressions are 0. An unknown that is left out is free.

    >>> x, y, a = sympy.symbols("x y a", positive=True)
    >>> list(solutions([sympy.log(x) - sympy.log(y), x + y - a], [x, y]))
    [{y: a/2, x: a/2}]
    """
    return _solutions(equations, tuple(unknowns), is_basis=False)


def _solutions(
    equations: Sequence[Any], unknowns: tuple[Any, ...], is_basis: bool
) -> Iterator[Solution]:
    system = []
    for equation in equations:
        choices = _vanishing_factors(equation, unknowns)
        if choices == ():
            return
        system += [choices] if choices else []
    if not system:
        yield {}
        return
    system.sort(key=lambda choices: max(_difficulty(choice, unknowns) for choice in choices))
    others = [sympy.Mul(*choices) for choices in system[1:]]
    for factor in system[0]:
        present = [x for x in unknowns if factor.has(x)]
        is_coupled = bool(others and present[1:] and not linear_root(factor, unknowns))
        if is_coupled and not is_basis and sympy.Mul(factor, *others).is_polynomial(*unknowns):
            basis = sympy.groebner([factor, *others], *unknowns, order="grevlex")
            if basis.is_zero_dimensional:
                yield from _solutions(basis.fglm("lex").exprs, unknowns, is_basis=True)
                continue
        for x, root in _roots(factor, present):
            rest = tuple(unknown for unknown in unknowns if unknown != x)
            for found in _solutions([other.xreplace({x: root}) for other in others], rest, False):
                yield {x: root.xreplace(found), **found}
        if (linear := linear_root(factor, unknowns)) and present[1:]:
            slope = factor.diff(linear[0])
            if slope.has(*unknowns):  # The division by it lost the points at which it is 0.
                both = [slope, factor.xreplace({linear[0]: 0})]
                yield from _solutions([*both, *others], unknowns, False)


@lru_cache(maxsize=2**12)
def factors(value: Any) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """Return the factors of the numerator and of the denominator that are not plainly positive."""

    def bases(part: Any) -> Iterator[Any]:
        for factor in sympy.Mul.make_args(sympy.factor(part)):
            base = factor.base if factor.is_Pow else factor
            if base == 0 or not (base.is_Number or isinstance(base, sympy.exp)):
                yield base

    top, bottom = sympy.together(value).as_numer_denom()
    return tuple(bases(top)), tuple(bases(bottom))


def _vanishing_factors(equation: Any, unknowns: tuple[Any, ...]) -> tuple[Any, ...] | None:
    """The factors of which one must be 0, or None if the equation may hold throughout."""
    if equation.has(sympy.nan, sympy.zoo):
        return ()
    found = factors(equation)[0]
    if any(
        factor.is_zero or not (factor.has(*unknowns) or factor.is_rational_function())
        for factor in found
    ):
        constant = sympy.Mul(*(factor for factor in found if not factor.has(*unknowns)))
        if constant.is_zero or (constant.is_zero is None and sympy.simplify(constant) == 0):
            return None
    simpler = (algebraic(factor, unknowns) for factor in found if factor.has(*unknowns))
    parts = (part for factor in simpler for part in factors(factor)[0] if part.has(*unknowns))
    return tuple(dict.fromkeys(parts))


def algebraic(equation: Any, unknowns: tuple[Any, ...]) -> Any:
    """Clear logs and radicals if that is easy. The equation may gain solutions, but loses none."""
    if any(log.has(*unknowns) for log in equation.atoms(sympy.log)):
        equation = _exponentiated(equation, unknowns)
    return _without_radicals(equation, unknowns)


def _exponentiated(equation: Any, unknowns: tuple[Any, ...]) -> Any:
    """Turn c*(2*log(u) - log(v)) + r = 0 into u^2/v = exp(-r/c)."""
    logs = [log for log in sympy.ordered(equation.atoms(sympy.log)) if log.has(*unknowns)]
    marks = [sympy.Dummy() for _ in logs]
    marked = equation.xreplace(dict(zip(logs, marks, strict=True)))
    weights = [marked.diff(mark) for mark in marks]
    if weights[0] == 0 or any(weight.has(*marks) for weight in weights):
        return equation
    ratios = [sympy.cancel(weight / weights[0]) for weight in weights]
    rest = sympy.cancel(marked.xreplace(dict.fromkeys(marks, 0)) / weights[0])
    if rest.has(*unknowns) or not all(ratio.is_Rational for ratio in ratios):
        return equation
    scale = lcm(*(ratio.q for ratio in ratios))
    if max(abs(ratio) * scale for ratio in ratios) > _MAX_LOG_COEFFICIENT:
        return equation
    powers = (log.args[0] ** (ratio * scale) for log, ratio in zip(logs, ratios, strict=True))
    return sympy.Mul(*powers) - sympy.expand(sympy.exp(sympy.expand(-rest * scale)))


def _without_radicals(equation: Any, unknowns: Sequence[Any]) -> Any:
    powers = (power for power in equation.atoms(sympy.Pow) if power.base.has(*unknowns))
    if not any(power.exp.is_Rational and not power.exp.is_Integer for power in powers):
        return equation
    try:
        cleared, change = unrad(equation, *unknowns) or (equation, [])
    except NotImplementedError:
        return equation
    return equation if change else cleared


def _difficulty(factor: Any, unknowns: tuple[Any, ...]) -> tuple[bool, bool, int]:
    count = sum(map(factor.has, unknowns))
    return count > 1 and not linear_root(factor, unknowns), count > 1, sympy.count_ops(factor)


@lru_cache(maxsize=2**12)
def linear_root(equation: Any, unknowns: tuple[Any, ...]) -> tuple[Any, Any] | None:
    """Solve for an unknown in which the equation is linear: the last with the simplest slope."""
    slopes = [(x, sympy.expand(equation.diff(x))) for x in reversed(unknowns) if equation.has(x)]
    linear = [(x, slope) for x, slope in slopes if slope != 0 and not slope.has(x)]
    if not linear:
        return None
    x, slope = min(linear, key=lambda pair: (pair[1].has(*unknowns), not pair[1].is_number))
    return x, -sympy.expand(equation - slope * x) / slope


def _roots(factor: Any, present: Sequence[Any]) -> list[tuple[Any, Any]]:
    if linear := linear_root(factor, tuple(present)):
        return [linear]
    for x in reversed(present):
        roots = [root for root in _roots_in(factor, x) if not root.has(sympy.I, sympy.LambertW)]
        if roots:
            return [(x, root) for root in roots]
    return []


def _roots_in(factor: Any, x: Any) -> list[Any]:
    if not factor.is_polynomial(x):
        try:
            return list(sympy.solve(factor, x, check=False, simplify=False))
        except NotImplementedError:
            return []
    poly = sympy.Poly(factor, x)
    if len(poly.terms()) == 2 and poly.TC() != 0:
        power, degree = -poly.TC() / poly.LC(), poly.degree()
        root = _radical(power, degree)
        return [root, -_radical(-power, degree) if degree % 2 else -root]
    if poly.degree() == 2:
        a, b, c = poly.all_coeffs()
        return [(sign * _radical(b**2 - 4 * a * c, 2) - b) / (2 * a) for sign in (1, -1)]
    radicals = list(sympy.roots(poly, cubics=False, quartics=False))
    is_numeric = poly.domain.is_ZZ or poly.domain.is_QQ
    if is_numeric and sum(bool(root.is_real) for root in radicals) < poly.count_roots():
        return list(poly.real_roots())
    return radicals


def _radical(value: Any, degree: int) -> Any:
    """A root up to its sign: that of a^2*b is a*sqrt(b), with no abs."""
    outside, inside = sympy.S.One, sympy.S.One
    for factor in sympy.Mul.make_args(sympy.factor(value)):
        base, power = factor.as_base_exp()
        whole = int(power / degree) if power.is_Integer else 0
        outside, inside = outside * base**whole, inside * base ** (power - whole * degree)
    return outside * sympy.root(inside, degree)
