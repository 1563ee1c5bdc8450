"""Threshold units: their kind, their sources and their weights.

The checker has its own units and monomials, so that it trusts nothing here.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import combinations_with_replacement
from math import comb
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np

from threshcap.models.base.errors import InputError, as_text, quoted, type_name
from threshcap.models.base.matrices import (
    Bits,
    Indices,
    Integers,
    exact_product,
    integer_array,
    magnitude,
)
from threshcap.models.base.python_values import is_integer, is_sequence

__all__ = ["GATES", "PLAIN", "Unit", "UnitKind", "UnitSpec"]

GATES = ("and", "or", "majority")
MAX_DEGREE = 20
_MAX_LIFTED_VALUES = 20_000_000
_MAX_LIFTED_WEIGHTS = 100_000

_NAMED_SETS = {"sign": range(-1, 2, 2), "ternary": range(-1, 2)}
_INTERVAL = re.compile(r"([-+]?[0-9]{1,9})\.\.([-+]?[0-9]{1,9})")


@dataclass(frozen=True)
class UnitKind:
    """Which functions a unit may compute of its sources.

    `restriction` is "real", "nonnegative", "sign", "ternary" or "LO..HI". It never binds the bias.
    `fan_in` is the most weights that may be nonzero. A unit with a `gate`, one of `GATES`, has no
    choice: it is that gate of its sources.
    """

    FIELDS: ClassVar = frozenset({"degree", "restriction", "has_bias", "fan_in", "gate"})

    degree: int = 1
    restriction: str = "real"
    has_bias: bool = True
    fan_in: int | None = None
    gate: str | None = None

    def updated(self, fields: Mapping[str, Any]) -> Self:
        """Return a copy with those of a user's `fields` that describe a unit, once checked."""
        degree, restriction, has_bias, fan_in, gate = (
            fields.get(*item) for item in asdict(self).items()
        )
        if gate is not None:
            if not isinstance(gate, str) or gate not in GATES:
                raise InputError(f"a fixed gate is and, or or majority; not {quoted(gate)}")
            return type(self)(gate=gate)
        if not isinstance(degree, Integral) or not 1 <= int(degree) <= MAX_DEGREE:
            raise InputError(f"degree must be from 1 to {MAX_DEGREE}, not {quoted(degree)}")
        if not isinstance(has_bias, bool | np.bool_):
            raise InputError(f"has_bias must be true or false, not {quoted(has_bias)}")
        interval = _INTERVAL.fullmatch(as_text(restriction))
        if interval and int(interval[1]) <= int(interval[2]):
            restriction = f"{int(interval[1])}..{int(interval[2])}"
        elif as_text(restriction) not in ("real", "nonnegative", *_NAMED_SETS):
            choices = "real, nonnegative, sign, ternary or LO..HI, such as -3..3"
            raise InputError(f"the restriction on weights is {choices}; not {quoted(restriction)}")
        kind = type(self)(int(degree), str(restriction), bool(has_bias))
        return kind if fan_in is None else kind._with_fan_in(fan_in)

    def _with_fan_in(self, fan_in: Any) -> Self:
        if not is_integer(fan_in) or not 1 <= fan_in < 2**63:
            raise InputError(f"the fan-in must be a positive integer, not {quoted(fan_in)}")
        if self.degree > 1:
            raise InputError("a limit on fan-in needs units of degree 1")
        if self.values and 0 not in self.values:
            raise InputError(
                f"a limit on fan-in needs 0 among the weights, and {self.restriction} lacks it"
            )
        return replace(self, fan_in=int(fan_in))

    def __str__(self) -> str:
        """Describe how it differs from the plain unit, for which the text is empty."""
        if self.gate:
            return f"a fixed {self.gate.upper()} gate"
        parts = [f"degree {self.degree}"] if self.degree > 1 else []
        if self.restriction in _NAMED_SETS:
            listed = ", ".join(map(str, _NAMED_SETS[self.restriction]))
            parts.append(f"{self.restriction} weights {{{listed}}}")
        elif self.restriction != "real":
            parts.append(
                f"integer weights {self.restriction}" if self.values else "nonnegative weights"
            )
        if not self.has_bias:
            parts.append("no bias")
        if self.fan_in:
            parts.append(f"fan-in at most {self.fan_in}")
        return " and ".join(parts)

    def to_json(self) -> dict[str, Any]:
        """Return its fields, without those that are None."""
        return {key: value for key, value in asdict(self).items() if value is not None}

    def fields(self) -> dict[str, Any]:
        """Return the JSON field for this kind in results and claims. The plain kind has none."""
        return {"unit": self.to_json()} if str(self) else {}

    def fixed_unit(self, sources: int) -> "Unit | None":
        """Return the weights of its `gate` on this many sources, or None if it has no gate."""
        if self.gate is None:
            return None
        quota = {"and": sources, "or": 1, "majority": sources // 2 + 1}[self.gate]
        return Unit((1,) * sources, -quota)

    @property
    def values(self) -> range | None:
        """The values that a weight may take if they are finitely many, or else None."""
        interval = _INTERVAL.fullmatch(self.restriction)
        if interval is None:
            return _NAMED_SETS.get(self.restriction)
        return range(int(interval[1]), int(interval[2]) + 1)

    @property
    def idle_weight(self) -> int:
        """The allowed weight that is nearest to 0."""
        values = self.values or range(1)
        return 0 if 0 in values else min(values[-1], values[0], key=abs)

    @property
    def relaxed(self) -> Self:
        """The narrowest kind with real weights that computes all that this kind does."""
        if self.values is None:
            return self
        return replace(self, restriction="nonnegative" if self.values[0] >= 0 else "real")

    @property
    def is_free(self) -> bool:
        """Whether it has a bias, and no limit of any sort on its weights."""
        return self.absorbs_negation and self.fan_in is None

    @property
    def absorbs_negation(self) -> bool:
        """Whether it has real weights and a bias, so that it can negate itself or any source."""
        return self.has_bias and self.restriction == "real" and self.gate is None

    @property
    def can_idle(self) -> bool:
        """Whether a hidden unit can be added without effect: it stays 0, or is given weight 0."""
        return self.has_bias or self.values is None or 0 in self.values

    def allows(self, weights: Iterable[int]) -> bool:
        """Whether these weights meet the restriction."""
        if (values := self.values) is not None:
            return all(weight in values for weight in weights)
        return self.restriction == "real" or min(weights) >= 0

    def admits(self, unit: "Unit") -> bool:
        """Whether a unit meets all the conditions of this kind, with its fan-in and its gate."""
        nonzero = sum(map(bool, unit.weights))
        return (
            self.allows(unit.weights)
            and (self.has_bias or unit.bias == 0)
            and nonzero <= (self.fan_in or nonzero)
            and self.fixed_unit(len(unit.weights)) in (None, unit)
        )

    def weight_count(self, fan_in: int) -> int:
        """Return the number of weights: one for each monomial of the sources, bias aside."""
        return comb(fan_in + self.degree, self.degree) - 1

    def monomials(self, fan_in: int) -> list[tuple[int, ...]]:
        """Return, for each weight, the positions of the sources it multiplies. Low degrees lead."""
        return [
            monomial
            for size in range(1, self.degree + 1)
            for monomial in combinations_with_replacement(range(fan_in), size)
        ]

    def most_functions(self, points: int, fan_in: int) -> int:
        """Return Theorem 2.6's upper bound on one unit's functions on this many points."""
        dimension = self.weight_count(fan_in) + 1
        return 2 * sum(comb(points - 1, k) for k in range(min(dimension, points)))

    def lift(self, rows: Integers) -> Integers:
        """Apply the feature map: homogeneous rows of sources become rows of their monomials."""
        if self.degree == 1:
            return rows
        self.check_lift(len(rows), rows.shape[1] - 1)
        is_short = magnitude(rows) ** self.degree < 2**62
        wide = rows.astype(np.int64 if is_short else object)
        lifted = reduce(
            np.multiply, (wide[:, factor] for factor in _factors(self, rows.shape[1] - 1))
        )
        return lifted if is_short else integer_array(lifted)

    def check_lift(self, points: int, fan_in: int) -> None:
        """Raise `InputError` if so many points have too many monomials to list."""
        count = self.weight_count(fan_in)
        if count > _MAX_LIFTED_WEIGHTS or count * points > _MAX_LIFTED_VALUES:
            raise InputError(
                f"degree {self.degree} gives {count:,} monomials on {points:,} points, past the "
                f"limit of {_MAX_LIFTED_WEIGHTS:,} monomials or {_MAX_LIFTED_VALUES:,} values"
            )


@lru_cache(16)
def _factors(kind: UnitKind, fan_in: int) -> Indices:
    """Row k holds each monomial's k-th factor. The scale, column -1, makes up the degree."""
    monomials = [*kind.monomials(fan_in), ()]
    return np.array([monomial + (-1,) * (kind.degree - len(monomial)) for monomial in monomials]).T


PLAIN = UnitKind()


@dataclass(frozen=True)
class UnitSpec:
    """A unit without weights: its kind, and its sources as node numbers in increasing order.

    If `shares` names an earlier node, the unit has that node's weights, source by source, and bias.
    """

    sources: tuple[int, ...]
    kind: UnitKind = PLAIN
    shares: int | None = None

    @property
    def is_sparse(self) -> bool:
        """Whether it has more sources than its fan-in lets it use."""
        return self.kind.fan_in is not None and self.kind.fan_in < len(self.sources)

    def features(self, points: Integers, activations: Bits) -> Integers:
        """Return what the unit's weights and bias multiply at each of the homogeneous `points`.

        `activations[row, k]` is the value of the k-th unit; only the sources' columns are read.
        """
        inputs = points.shape[1] - 1
        if self.sources == tuple(range(inputs)):
            return self.kind.lift(points)
        direct = [node for node in self.sources if node < inputs]
        hidden = [node - inputs for node in self.sources if node >= inputs]
        scale = points[:, -1:] if direct else np.ones((len(points), 1), dtype=np.int64)
        columns = [points[:, direct]] if direct else []
        columns += [activations[:, hidden].astype(np.int64) * scale, scale]
        return self.kind.lift(np.hstack(columns))

    def to_json(self) -> dict[str, Any]:
        shares = {} if self.shares is None else {"shares": self.shares}
        return {"sources": list(self.sources), **self.kind.to_json(), **shares}


@dataclass(frozen=True)
class Unit:
    """A threshold unit's integer weights and its bias. It fires when w.x + b >= 0.

    The bias is a fraction only where the weights are restricted or least, and cannot be scaled up.
    """

    weights: tuple[int, ...]
    bias: int | Fraction

    def __post_init__(self) -> None:
        weights, bias = self.weights, self.bias
        if type(weights) is not tuple or not set(map(type, weights)) <= {int}:
            if not is_sequence(weights) or not all(isinstance(w, Integral) for w in weights):
                raise InputError(f"a unit's weights are a list of integers, not {quoted(weights)}")
            # NumPy's integers would overflow in sums.
            object.__setattr__(self, "weights", tuple(map(int, weights)))
        if type(bias) not in (int, Fraction):
            if not isinstance(bias, Integral):
                raise InputError(f"a unit's bias is an int or a Fraction, not {type_name(bias)}")
            object.__setattr__(self, "bias", int(bias))

    @property
    def parameters(self) -> tuple[int, ...]:
        """The weights and then the bias, scaled to integers."""
        return *(weight * self.bias.denominator for weight in self.weights), self.bias.numerator

    def fires(self, features: Integers) -> Bits:
        """Return whether it fires on each homogeneous row of features."""
        return np.asarray(exact_product(features, self.parameters) >= 0, dtype=bool)
