"""Tying the weights of inputs that have the same Chow parameter, up to its sign.

In a threshold function such inputs are interchangeable, so by averaging they may share a weight,
and a row matters only by its count in each class. The caller checks whatever comes of this.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from threshcap.models.base.matrices import Bits, Integers
from threshcap.models.circuit import Circuit, Threshold
from threshcap.models.units import Unit
from threshcap.solver.implicit.rows import distinct, homogeneous
from threshcap.solver.separability.farkas import Dependency

__all__ = ["Ties", "in_given_order"]


class Ties:
    """Classes of inputs. With a negative parameter an input counts when it is 0; with 0, never."""

    def __init__(self, chow: Sequence[int]) -> None:
        self._is_negated = np.array([value < 0 for value in chow])
        sizes = sorted(set(map(abs, chow)) - {0})
        self._classes = [[k for k, c in enumerate(chow) if abs(c) == size] for size in sizes]

    def counts(self, rows: Bits) -> Integers:
        """Return the homogeneous rows of the counts in each class."""
        counted = rows ^ self._is_negated
        return homogeneous(
            np.column_stack([counted[:, members].sum(axis=1) for members in self._classes])
        )

    def unit(self, tied: Unit) -> Unit:
        """Turn a unit on the counts into one on the inputs."""
        weights = [0] * len(self._is_negated)
        for weight, members in zip(tied.weights, self._classes, strict=True):
            for k in members:
                weights[k] = -weight if self._is_negated[k] else weight
        shift = sum(
            w for w, is_negated in zip(weights, self._is_negated, strict=True) if is_negated
        )
        return Unit(tuple(weights), tied.bias - shift)

    def witness_rows(self, dependency: Dependency, counts: Integers, fires: Bits) -> Bits:
        """Return rows with the counts of a dependency, whose sides balance input by input."""
        rows: list[Bits] = []
        is_short = sum(dependency.values()) <= 2 * len(self._is_negated)
        for side in (False, True):
            terms = [(counts[k, :-1], times) for k, times in dependency.items() if fires[k] == side]
            rows += self._dealt(terms) if is_short else self._rotated(terms)
        return distinct(np.array(rows))

    def _dealt(self, terms: Sequence[tuple[Integers, int]]) -> Iterator[Bits]:
        """Deal each class's members out in turn, so that equal totals use them equally."""
        starts = np.zeros(len(self._classes), dtype=np.int64)
        for counts, times in terms:
            for _ in range(times):
                yield self._row(counts, starts.tolist())
                starts += counts

    def _rotated(self, terms: Sequence[tuple[Integers, int]]) -> Iterator[Bits]:
        """Rotate all classes through a full circle, which on average uses members equally."""
        sizes = list(map(len, self._classes))
        for turn in sorted({Fraction(step, size) for size in sizes for step in range(size)}):
            for counts, _ in terms:
                yield self._row(counts, [int(turn * size) for size in sizes])

    def _row(self, counts: Integers, starts: Sequence[int]) -> Bits:
        row = self._is_negated.copy()
        for members, count, start in zip(self._classes, counts, starts, strict=True):
            row[np.roll(members, -start)[:count]] ^= True
        return row


def in_given_order(unit: Unit, chow: Sequence[int], circuit: Circuit | None) -> Unit:
    """Deal out the weights of a unit's interchangeable inputs, the largest first.

    Inputs take them in the order of their weights in the circuit's votes, or else as listed.

    >>> in_given_order(Unit((1, 2, 4), -4), [0, 0, 4], None)
    Unit(weights=(2, 1, 4), bias=-4)
    """
    given: defaultdict[int, list[int]] = defaultdict(list)
    for gate in circuit.gates if circuit else ():
        if isinstance(gate, Threshold):
            for source, weight in zip(gate.sources, gate.weights, strict=True):
                given[(source >> 1) - 1].append(weight)
    classes: defaultdict[int, list[int]] = defaultdict(list)
    for k in sorted(range(len(chow)), key=given.__getitem__, reverse=True):
        classes[chow[k]].append(k)
    weights = list(unit.weights)
    for members in classes.values():
        dealt = sorted((unit.weights[k] for k in members), key=abs, reverse=True)
        for k, weight in zip(members, dealt, strict=True):
            weights[k] = weight
    return Unit(tuple(weights), unit.bias)
