"""Choosing rows of a circuit by simulation: at random, at the boundary, and as trades.

A *trade* (Taylor and Zwicker) is two rows of one label that exchange some of their bits, and so
both get the other label. It is the shortest Farkas witness. Finding none proves nothing.
"""

from bisect import bisect_left
from functools import partial
from itertools import product

import numpy as np
from numpy.typing import NDArray

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, Indices, Integers
from threshcap.models.circuit import Circuit
from threshcap.models.circuit_simulation import Simulator
from threshcap.models.points import LabelledPoints, PointSet

__all__ = ["Sampler", "distinct", "homogeneous", "spread"]

_RANDOM_ROWS = 1024
_WALKS = 256
_FIRST_EXCHANGES, _MOST_EXCHANGES = 512, 16_384
_MOST_THINNINGS = 40
_MOST_RUNS = 20
_BITS_PER_ROUND = 2**21


def homogeneous(rows: Bits | Indices) -> Integers:
    return np.column_stack([rows, np.ones(len(rows), dtype=np.int64)])


def distinct(*blocks: Bits) -> Bits:
    """Return the rows of all the blocks, each once, in order."""
    rows = np.vstack(blocks)
    firsts: dict[bytes, int] = {}
    for index, row in enumerate(np.packbits(rows, axis=1)):
        firsts.setdefault(row.tobytes(), index)
    return rows[list(firsts.values())]


def spread(rows: Bits, positions: list[int], inputs: int) -> Bits:
    """Return rows of more inputs, which have these bits at `positions` and 0 elsewhere."""
    wide = np.zeros((len(rows), inputs), dtype=bool)
    wide[:, positions] = rows
    return wide


def _sorted_run(rows: Bits, start: int, end: int) -> Bits:
    order = np.arange(rows.shape[1])
    order[start:end] = start + np.lexsort(~rows[:, start:end])
    return rows[:, order]


class Sampler:
    """Labels rows by a circuit, and draws them with a fixed seed."""

    def __init__(self, circuit: Circuit, deadline: Deadline) -> None:
        self.circuit, self.deadline = circuit, deadline
        self._random = np.random.default_rng(0)
        self._simulator = Simulator(circuit, lambda _: deadline.check())

    def labels(self, rows: Bits) -> NDArray[np.int8]:
        return self._simulator.labels_at(rows)

    def labelled(self, rows: Bits) -> LabelledPoints:
        points = PointSet(homogeneous(rows), self.circuit.input_names)
        return LabelledPoints(points, self.labels(rows), self.circuit.output_names)

    def random_rows(self) -> Bits:
        """Return rows of every density, from all zeros to all ones."""
        density = np.linspace(0, 1, _RANDOM_ROWS)[:, None]
        return self._random.random((_RANDOM_ROWS, self.circuit.inputs)) < density

    def boundary_rows(self) -> Bits:
        """Return neighbours that the first output tells apart, by bisecting between random rows."""
        rows = self.random_rows()
        labels = self.labels(rows)[:, 0]
        if not (labels == 0).any() or not (labels == 1).any():
            return rows[[0, -1]]
        off, on = (self._draw(rows[labels == label], _WALKS) for label in (0, 1))
        for _ in range(2 * self.circuit.inputs.bit_length() + 2):
            middle = np.where(self._random.random(on.shape) < 0.5, on, off)
            label = self.labels(middle)[:, :1]
            off, on = np.where(label == 0, middle, off), np.where(label == 1, middle, on)
        return distinct(np.stack([off, on], axis=1).reshape(-1, self.circuit.inputs))

    def trades(self, rows: Bits, rounds: int) -> Bits:
        """Return trades of the first output that start from these rows, each as four rows."""
        inputs, labels = self.circuit.inputs, self.labels(rows)[:, 0]
        most = min(_MOST_EXCHANGES, _BITS_PER_ROUND // inputs)
        for amount, label in product([_FIRST_EXCHANGES] + [most] * rounds, (0, 1)):
            if (labels == label).sum() < 2:
                continue
            first, second = (self._draw(rows[labels == label], amount) for _ in range(2))
            share = self._random.choice([32, 128], (amount, 1))
            is_swapped = self._random.integers(256, size=first.shape, dtype=np.uint8) < share
            swap = is_swapped & (first ^ second)
            traded = self.labels(np.vstack([first ^ swap, second ^ swap]))[:, 0] == 1 - label
            if (found := traded[:amount] & traded[amount:]).any():
                quadruples = np.stack([first, second, first ^ swap, second ^ swap], axis=1)[found]
                by_size: Bits = quadruples[np.argsort(swap[found].sum(axis=1), kind="stable")]
                return by_size
        return np.zeros((0, 4, inputs), dtype=bool)

    def thinned(self, rows: Bits) -> Bits:
        """Clear whole columns as far as the labels stay. A witness still balances after that."""
        labels, amount = self.labels(rows), min(_WALKS, _BITS_PER_ROUND // rows.size)
        for _ in range(_MOST_THINNINGS if amount else 0):
            (used,) = np.nonzero(rows.any(axis=0))
            shares = np.geomspace(1 / (len(used) + 1), 1, amount)[:, None]
            is_kept = np.zeros((amount, 1, rows.shape[1]), dtype=bool)
            is_kept[:, 0, used] = self._random.random((amount, len(used))) > shares
            trials = rows & is_kept
            tried = self.labels(np.vstack(list(trials))).reshape(amount, *labels.shape)
            sizes = np.where((tried == labels).all(axis=(1, 2)), is_kept.sum(axis=(1, 2)), np.inf)
            if sizes.min() >= len(used):
                break
            rows = trials[sizes.argmin()]
        return rows

    def tidied(self, rows: Bits) -> Bits:
        """Sort runs of columns as far as the labels stay, so that like players form ranges."""
        labels, start = self.labels(rows), 0

        def changes_labels(rows: Bits, start: int, end: int) -> bool:
            return not np.array_equal(self.labels(_sorted_run(rows, start, end)), labels)

        for _ in range(_MOST_RUNS):
            if ends := range(start + 1, self.circuit.inputs + 1):
                end = ends[bisect_left(ends, True, key=partial(changes_labels, rows, start)) - 1]
                rows, start = _sorted_run(rows, start, end), end
        return rows

    def _draw(self, rows: Bits, amount: int) -> Bits:
        return rows[self._random.integers(len(rows), size=amount)]
