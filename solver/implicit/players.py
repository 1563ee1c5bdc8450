"""Voting rules by their players: which are interchangeable, and which coalitions trade.

In a threshold function such inputs are interchangeable, so by averaging they may share a weight,
and a row matters only by its count in each class. The caller checks whatever comes of this.

If two losing coalitions can regroup into two winning ones, a vote that passes all the winners
cannot refuse both. So k such coalitions need k votes (Kurz and Napel, 2016). They are a clique in
the graph of trades, which a local search grows. Its rows only go to a search that gives a proof.
"""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from fractions import Fraction
from itertools import combinations

import numpy as np

from threshcap.models.base.matrices import Bits, Integers
from threshcap.models.circuit import Circuit, Threshold
from threshcap.models.units import Unit
from threshcap.solver.implicit.rows import Sampler, distinct, homogeneous
from threshcap.solver.separability.farkas import Dependency

__all__ = ["Ties", "TradingClique", "in_given_order"]

_BITS_PER_ROUND = 2**22
_MOST_CANDIDATES = 256
_REGROUPINGS = 64
_CLIMBS = 24
_PATIENCE = 30  # Rounds without growth, before the search begins afresh.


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


class TradingClique:
    """Rows at which a circuit's one output has the `label`, and of which every two trade."""

    def __init__(self, sampler: Sampler, label: int) -> None:
        self._sampler, self._label, self._random = sampler, label, np.random.default_rng(0)
        self._inputs = sampler.circuit.inputs
        self._amount = max(
            16, min(_MOST_CANDIDATES, _BITS_PER_ROUND // _REGROUPINGS // self._inputs)
        )
        self._clique = self._best = np.zeros((0, self._inputs), dtype=bool)
        self._trades: dict[frozenset[bytes], Bits] = {}
        self._stalled = 0
        boundary = sampler.boundary_rows()
        self._starts = boundary[self._has_label(boundary)]
        # The value of each input that seems to lead away from the label.
        others = boundary[sampler.labels(boundary)[:, 0] == 1 - label]
        self._away = others.sum(axis=0) * len(self._starts) >= self._starts.sum(axis=0) * len(
            others
        )
        if sampler.circuit.is_voting_rule:
            self._away[:] = not label
        self._orders = [np.arange(self._inputs)]
        for gate in sampler.circuit.gates:
            if isinstance(gate, Threshold) and max(gate.sources) >> 1 <= self._inputs:
                weights = np.zeros(self._inputs, dtype=object)
                weights[np.array(gate.sources) // 2 - 1] = gate.weights
                self._orders.append(weights.argsort(kind="stable").argsort())

    def rows(self, size: int) -> Generator[None, None, Bits | None]:
        """Search for a clique of this size. Return it with the rows that its pairs regroup into."""
        while len(self._best) < size:
            if not len(self._starts):
                return None
            self._step()
            yield
        clique = self._best[:size]
        return distinct(clique, *(self._trades[_key(*pair)] for pair in combinations(clique, 2)))

    def _step(self) -> None:
        """Add a row that trades with all, or else swap in one that trades with all but one."""
        candidates, clique = self._candidates(), self._clique
        misses = np.zeros((len(candidates), len(clique)), dtype=bool)
        regrouped = np.zeros((*misses.shape, 2, self._inputs), dtype=bool)
        alive = np.arange(len(candidates))
        for k in self._random.permutation(len(clique)):
            found, regrouped[alive, k] = self._regrouped(candidates[alive], clique[k])
            misses[alive, k] = ~found
            alive = alive[misses[alive].sum(axis=1) < 2]
        self._stalled += 1
        if len(alive):
            chosen = alive[misses[alive].sum(axis=1).argmin()]
            kept = np.flatnonzero(~misses[chosen])
            for k in kept:
                self._trades[_key(candidates[chosen], clique[k])] = regrouped[chosen, k].copy()
            self._clique = np.vstack([clique[kept], candidates[chosen]])
        if len(self._clique) > len(clique):
            self._stalled = 0
            self._best = max(self._best, self._clique, key=len)
        elif self._stalled > _PATIENCE * len(clique):
            self._clique = clique[:0]

    def _candidates(self) -> Bits:
        """Mutate members and other rows, and push each as far from the label as it keeps it."""
        random, shape = self._random, (self._amount, self._inputs)
        rows = random.choice(self._starts, self._amount)
        if len(self._clique):
            rows[::2] = random.choice(self._clique, len(rows[::2]))
        rates = np.geomspace(1 / self._inputs, 0.5, self._amount)[:, None]
        rows = np.where(random.random(shape) < rates, ~self._away, rows)
        # Following a vote's weights from either end gives the largest and the smallest coalitions.
        ranks = self._ranks(self._amount).argsort(axis=1).argsort(axis=1)
        if self._inputs <= 2 * _CLIMBS:
            for rank in range(self._inputs):
                rows = self._moved(rows, ranks == rank)
        else:
            for _ in range(_CLIMBS):
                first = random.integers(self._inputs, size=(self._amount, 1))
                length = self._inputs ** random.random((self._amount, 1))
                rows = self._moved(rows, (first <= ranks) & (ranks < first + length))
        rows = distinct(self._clique, rows)[len(self._clique) :]
        return random.permutation(rows[self._has_label(rows)])

    def _moved(self, rows: Bits, places: Bits) -> Bits:
        moved = np.where(places, self._away, rows)
        return np.where(self._has_label(moved)[:, None], moved, rows)

    def _ranks(self, amount: int) -> np.ndarray:
        """Orders of the inputs: as listed or by a vote's weights, either way, with some noise."""
        random = self._random
        ranks = random.choice(self._orders, amount) * random.choice([-1, 1], (amount, 1))
        noise = self._inputs * random.choice([0, 0.2, 5], (amount, 1))
        return np.asarray(ranks + noise * random.random(ranks.shape))

    def _regrouped(self, rows: Bits, other: Bits) -> tuple[Bits, Bits]:
        """For each row, whether it was found to trade with the other, and into which two rows.

        The inputs that differ are cut in two, in some order. The two rows exchange the first
        part, or one takes all of it and the other all of the rest.
        """
        ranks = self._ranks(_REGROUPINGS)
        is_first = ranks <= np.take_along_axis(
            ranks, self._random.integers(self._inputs, size=(_REGROUPINGS, 1)), axis=1
        )
        is_exchange = np.arange(_REGROUPINGS)[:, None] % 2 == 0
        differ = (rows ^ other)[:, None]
        first = other ^ differ & (is_first ^ other & ~is_exchange)
        pairs = np.stack([first, first ^ differ], axis=2)
        labels = self._sampler.labels(pairs.reshape(-1, self._inputs)).reshape(-1, _REGROUPINGS, 2)
        is_trade = (labels == 1 - self._label).all(axis=2)
        return np.any(is_trade, axis=1), pairs[np.arange(len(rows)), is_trade.argmax(axis=1)]

    def _has_label(self, rows: Bits) -> Bits:
        return np.asarray(self._sampler.labels(rows)[:, 0] == self._label)


def _key(first: Bits, second: Bits) -> frozenset[bytes]:
    return frozenset([first.tobytes(), second.tobytes()])
