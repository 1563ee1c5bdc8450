"""A gadget: a network, the widths that it is allowed, and what it promises to compute.

A promise is plain data, written without the construction's weights, so that a wrong
construction fails it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from threshcap.models.base.errors import InputError
from threshcap.models.network import Network
from threshcap.models.points import PointSet

__all__ = [
    "MAX_CASES",
    "Condition",
    "Expected",
    "Gadget",
    "Guarantee",
    "Point",
    "Promise",
    "binary",
    "condition",
    "on_data",
]

MAX_CASES = 100_000

Point = Sequence[Fraction]

# Inputs, each with the value that it is given.
Condition = tuple[tuple[int, int | Fraction], ...]


def binary(value: int, size: int) -> tuple[int, ...]:
    """Return the lowest `size` binary digits of `value`, least significant first."""
    return tuple(value >> place & 1 for place in range(size))


def condition(inputs: Iterable[int], values: Iterable[int | Fraction]) -> Condition:
    return tuple(zip(inputs, values, strict=True))


@dataclass(frozen=True)
class Expected:
    """An expected value: the one output of `stages` in series, applied to the inputs `reads`."""

    reads: Sequence[int]
    stages: tuple[Network, ...]


@dataclass(frozen=True)
class Guarantee:
    """One clause of a promise: `output` equals `expected` wherever the inputs meet `when`.

    The other inputs range over 0 and 1. If `otherwise` is given, `when` fixes only bits, and the
    output has that value on the rest of the cube.
    """

    output: int
    when: Condition
    expected: Expected | int
    otherwise: int | None = None


def on_data(
    cases: Sequence[Guarantee], data: Sequence[int], points: Sequence[Point]
) -> tuple[Guarantee, ...]:
    """Repeat each case with the `data` inputs fixed at each point. Without points, keep them."""
    if len(cases) * len(points) > MAX_CASES:
        raise InputError(f"points times functions is past the limit of {MAX_CASES:,}")
    settings = [condition(data, point) for point in points] or [()]
    return tuple(replace(case, when=case.when + more) for case in cases for more in settings)


@dataclass(frozen=True)
class Promise:
    """What a gadget computes, in words and as cases.

    A `decoder` reads the network's outputs, and cases number its outputs after the network's.
    A promise with `injective_on` has no cases: those distinct points get distinct outputs.
    """

    statement: str
    cases: tuple[Guarantee, ...]
    decoder: Network | None = None
    injective_on: PointSet | None = None


@dataclass(frozen=True)
class Gadget:
    """A construction: its network, its promise, and the statement of the paper that it follows.

    `budget` is the width that `source` allows each layer, inputs first. `lower` is a capacity in
    bits that the construction proves, and `dimension` the affine dimension of the network's image.
    `lower` is at most log2 of `functions`. A search also gives its `ratio` to M log2|S| and whether
    it `is_best`, or else a `doubt`: why the network may not keep the promise.
    """

    source: str
    network: Network
    budget: tuple[int, ...]
    promise: Promise
    input_names: tuple[str, ...]
    notes: tuple[str, ...] = ()
    lower: float | None = None
    dimension: int | None = None
    ratio: float | None = None
    is_best: bool | None = None
    functions: int | None = None
    doubt: str | None = None
