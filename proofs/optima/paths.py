"""Paths along which an objective grows without bound, or nears a value that it does not reach."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import sympy

from threshcap.proofs.optima.floats import Condition, Points, all_hold, evaluate
from threshcap.proofs.optima.program import Piece

__all__ = ["Path", "coefficients", "timed"]

_STARTS = (1, 2, 10, 100, 10**4)
_LATER = (1, 1.1, 1.5, 2, 4, 30)


class Path(NamedTuple):
    """Once t is past all `starts`, the objective is above rate*t, or within rate/t of its limit."""

    at: tuple[Any, ...]
    starts: tuple[Any, ...]
    rate: Any


def coefficients(value: Any, t: Any) -> list[Any]:
    """Those of the numerator as a polynomial in t, the leading one first; or none."""
    top, bottom = sympy.together(value).as_numer_denom()
    if not top.is_polynomial(t):
        return []
    scale = sympy.Poly(bottom, t).LC() if bottom.is_polynomial(t) else 1
    return [own / scale for own in sympy.Poly(top, t).coeffs()]


def timed(at: Sequence[Any], along: Piece, limit: Any, t: Any, points: Points) -> Path | None:
    """Find a speed, a rate and a start that suit the points. `along` is the piece on the path."""
    for speed in (t, t**2, t**4, sympy.exp(t)):
        objective, conditions = along.at({t: speed})
        if (rate := _rate(objective, limit, t, points)) is None:
            continue
        slack = objective - rate * t if limit is sympy.oo else objective - limit + rate / t
        powers = sympy.Tuple(*at).xreplace({t: speed}).atoms(sympy.Pow)
        radicands = sympy.ordered(own.base for own in powers if own.exp.is_integer is False)
        needed = [*conditions, *(Condition(own, ">=") for own in (*radicands, slack))]
        for starts in _starts(needed, rate, t, points):
            first = evaluate(sympy.Max(1, *starts, evaluate=False), points)
            if all(all_hold(needed, {**points, t: first * own}).all() for own in _LATER):
                return Path(tuple(own.xreplace({t: speed}) for own in at), starts, rate)
    return None


def _rate(objective: Any, limit: Any, t: Any, points: Points) -> Any:
    """Half the true rate of growth, or twice that of the error; None if the path is too slow."""
    if limit is sympy.oo:
        growth = sympy.limit(objective / t, t, sympy.oo)
        if not (evaluate(growth, points) > 0).all():
            return None
        return sympy.S.One if growth.has(sympy.oo, -sympy.oo) else growth / 2
    error = sympy.limit((limit - objective) * t, t, sympy.oo)
    values = evaluate(error, points)
    if not np.isfinite(values).all():
        return None
    return 2 * error if (values > 0).all() else error + 1


def _starts(
    needed: Sequence[Condition], rate: Any, t: Any, points: Points
) -> Iterator[tuple[Any, ...]]:
    """For t >= 1, a leading term outweighs k others once t is k times each ratio to them."""
    bounds = []
    for value, _ in needed:
        for part in sympy.together(value).as_numer_denom():
            terms = [own for own in coefficients(part, t) if evaluate(own, points).any()]
            ratios = (sympy.factor(-len(terms) * own / terms[0]) for own in terms[1:])
            bounds += [own for own in ratios if (evaluate(own, points) > 1).any()]
    varying = [own for own in dict.fromkeys(bounds) if own.free_symbols]
    varying = [own for own in varying if np.isfinite(evaluate(own, points)).all()]
    least = sympy.ceiling(max([1, *(own for own in bounds if not own.free_symbols)]))
    for start in sorted({least, *map(sympy.Integer, _STARTS)}):
        yield (*varying, *([start] if start > 1 else []))
        if rate.free_symbols:  # A slow rate takes long to outweigh what is no polynomial.
            yield (*varying, start / rate)
