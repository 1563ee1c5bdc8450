"""Monte Carlo tests in floating point, which drop a false subgoal before a proof is sought.

They only guide the search: a wrong guess costs a proof or some time, never a wrong answer.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshcap.proofs.checker.heartbeat import beat
from threshcap.proofs.checker.inequality.algebra import Poly, Rational, Symbol, alone, divided
from threshcap.proofs.checker.inequality.facts import NONZERO, POSITIVE, ZERO, Fact
from threshcap.proofs.prover.base.exact import approximate
from threshcap.proofs.prover.base.state import Stuck

__all__ = [
    "Estimate",
    "Sample",
    "drawn",
    "has_points",
    "sample_of",
    "slope_in",
    "without_functions",
]

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]

_ORDERS = 5
_POINTS = 1500
_SPREADS = (0.7, 1.5, 3)
_TOLERANCE = 1e-8
_LARGEST = 10**300


class Estimate(NamedTuple):
    """Values, and the sizes of the terms that were added up to get them."""

    value: Array
    size: Array

    @property
    def is_positive(self) -> Mask:
        """Where the value is positive by more than rounding could explain."""
        return self.value > _TOLERANCE * self.size + 1 / _LARGEST

    @property
    def is_negative(self) -> Mask:
        return -self.value > _TOLERANCE * self.size + 1 / _LARGEST


class Sample:
    """Many points at once: an array of values for each variable."""

    def __init__(self, values: Mapping[Symbol, Array], count: int) -> None:
        self.values, self.count = dict(values), count
        self._symbols = dict(values)

    def rows(self, variables: Sequence[Symbol]) -> Iterator[list[Fraction]]:
        """The finite points, as the exact values of these variables."""
        rows = zip(*(self.values[x].tolist() for x in variables), strict=True)
        return (list(map(Fraction, row)) for row in rows if np.isfinite(row).all())

    def moved(self, x: Symbol, values: Array) -> "Sample":
        return Sample(self.values | {x: values}, self.count)

    def where(self, mask: Mask) -> "Sample":
        return Sample({x: column[mask] for x, column in self.values.items()}, int(mask.sum()))

    def estimate(self, poly: Poly) -> Estimate:
        beat()
        value, size = np.zeros(self.count), np.zeros(self.count)
        with np.errstate(all="ignore"):
            powers = {power: self._power(*power) for power in poly.powers}
            for monomial, c in poly.terms.items():
                term = np.full(self.count, _float(c))
                for power in monomial:
                    term *= powers[power]
                value += term
                size += abs(term)
                if logs := [power for power in monomial if power[0].kind == "log"]:
                    # A logarithm near 0 has an absolute error, not a relative one.
                    size += np.nan_to_num(abs(term / powers[logs[0]]), nan=1.0) * 1e-4
        return Estimate(value, size)

    def _power(self, symbol: Symbol, exponent: Rational) -> Array:
        if symbol not in self._symbols:
            self._symbols[symbol] = self._inner(symbol)
        inner = self._symbols[symbol]
        return (
            np.exp(inner * _float(exponent)) if symbol.kind == "exp" else inner ** _float(exponent)
        )

    def _inner(self, symbol: Symbol) -> Array:
        """The symbol's value, or for an exponential its argument's."""
        if symbol.kind in ("pi()", "root"):
            return np.full(self.count, _float(approximate(alone(symbol))))
        if symbol.kind not in _FUNCTIONS:
            raise Stuck
        return np.asarray(
            _FUNCTIONS[symbol.kind](
                *(self.estimate(argument).value for argument in symbol.arguments)
            )
        )

    def meets(self, fact: Fact, is_clearly: bool = True) -> Mask:
        """Where a fact holds. Unless `is_clearly`, a weak inequality may be tight."""
        estimate = self.estimate(fact.poly)
        is_tight = np.isfinite(estimate.size) & (abs(estimate.value) <= 1e-13 * estimate.size)
        mask = (
            is_tight
            if fact.signs == ZERO or (0 in fact.signs and not is_clearly)
            else is_tight & False
        )
        if 1 in fact.signs:
            mask = mask | estimate.is_positive
        return mask | estimate.is_negative if -1 in fact.signs else mask


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("exp", "radicand", "denominator"), np.positive),
    "abs": np.abs,
    "alternation": lambda value: 1 - 2 * (np.floor(value + 1e-10) % 2),
    "floor": lambda value: np.floor(value + 1e-10),
    "log": np.log,
    "max": np.maximum,
    "min": np.minimum,
}


def _float(value: Rational) -> float:
    return float(max(-_LARGEST, min(value, _LARGEST)))


@lru_cache(maxsize=4096)
def slope_in(poly: Poly, x: Symbol) -> Poly | None:
    """The coefficient of a variable, or of another symbol, in which the expression is linear."""
    if [power for power in poly.powers if x.variables & power[0].variables] != [(x, 1)]:
        return None
    return divided(Poly(item for item in poly.terms.items() if (x, 1) in item[0]), ((x, 1),))


def drawn(
    facts: Sequence[Fact],
    integers: Container[str],
    also: Iterable[Symbol] = (),
    count: int = _POINTS,
    spreads: Sequence[float] = _SPREADS,
) -> Sample:
    """Random values for the variables of the facts, and for those `also`.

    They are drawn one by one, each between the bounds that linear facts then give it. The logarithm
    of its distance from a bound has one of the standard deviations `spreads`.
    """
    variables = sorted({*also, *(x for poly, _ in facts for x in poly.variables)})
    random, parts = np.random.default_rng(0), []
    for _ in range(_ORDERS):
        sample = Sample({}, count // _ORDERS)
        for place in random.permutation(len(variables)):
            x = variables[place]
            with np.errstate(all="ignore"):
                values = _between(random, *_bounds(sample, facts, x), spreads)
            sample = sample.moved(x, np.round(values) if x in integers else values)
        parts.append(sample.values)
    columns = {x: np.concatenate([part[x] for part in parts]) for x in variables}
    return Sample(columns, count // _ORDERS * _ORDERS)


def sample_of(
    facts: Sequence[Fact], integers: Container[str], also: Iterable[Symbol] = ()
) -> Sample:
    """Those of the `drawn` points that meet the facts."""
    sample = drawn(facts, integers, also)
    for fact in facts:
        is_exact = all(symbol in integers and e > 0 for symbol, e in fact.poly.powers)
        sample = sample.where(sample.meets(fact, is_clearly=not is_exact))
    return sample


def has_points(facts: Sequence[Fact], integers: Container[str]) -> bool:
    """Whether sampling finds points that clearly meet the facts, so that no refutation exists."""
    with suppress(Stuck):
        return sample_of(facts, integers).count > 1
    return False


def without_functions(facts: Sequence[Fact]) -> list[Fact]:
    """The facts as an identity sees them: each exp and each log is just one more variable."""

    def renamed(symbol: Symbol) -> Symbol:
        is_function = symbol.kind in ("exp", "log") and symbol.variables
        return Symbol(f"#{symbol}") if is_function else symbol

    def opaque(poly: Poly) -> Poly:
        return Poly((tuple((renamed(s), e) for s, e in m), c) for m, c in poly.terms.items())

    exponentials = {s for poly, _ in facts for s, _ in poly.powers if s.kind == "exp"}
    signs = [Fact(opaque(alone(symbol)), POSITIVE) for symbol in sorted(exponentials)]
    return signs + [Fact(opaque(poly), stated) for poly, stated in facts]


def _bounds(sample: Sample, facts: Sequence[Fact], x: Symbol) -> tuple[Array, Array]:
    low, high = np.full(sample.count, -np.inf), np.full(sample.count, np.inf)
    for poly, signs in facts:
        is_ready = poly.variables - sample.values.keys() == {x} and signs != NONZERO
        if is_ready and (coefficient := slope_in(poly, x)):
            slope = sample.estimate(coefficient).value
            rest = Poly(item for item in poly.terms.items() if (x, 1) not in item[0])
            root = -sample.estimate(rest).value / slope
            low = np.where((slope > 0) | (signs == ZERO), np.fmax(low, root), low)
            high = np.where((slope < 0) | (signs == ZERO), np.fmin(high, root), high)
    return low, high


def _between(
    random: np.random.Generator, low: Array, high: Array, spreads: Sequence[float]
) -> Array:
    """Values on many scales, crowded near the bounds."""
    count = len(low)
    step = np.exp(random.normal(size=count) * random.choice(spreads, count))
    side = random.choice([-1, 1], count)
    share = 1 / (1 + step)
    free = np.where(np.isfinite(high), high - step * (1 + abs(high) / 8), side * step)
    bounded = np.where(
        np.isfinite(high), low + (high - low) * share, low + step * (1 + abs(low) / 8)
    )
    return np.asarray(np.where(np.isfinite(low), bounded, free))
