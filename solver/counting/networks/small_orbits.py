"""Orbits of all functions with at most 16 values, by union-find over generating symmetries."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.matrices import Integers
from threshcap.models.evidence import Step
from threshcap.solver.counting.base.domain import Domain, Function
from threshcap.solver.sat.input_symmetries import find_input_maps

__all__ = ["MAX_VALUES", "Listed", "Orbits"]

MAX_VALUES = 16


@dataclass(frozen=True)
class Listed:
    """A family of functions that are held one by one."""

    functions: frozenset[Function]

    @property
    def size(self) -> int:
        return len(self.functions)

    def __iter__(self) -> Iterator[Function]:
        return iter(sorted(self.functions))

    def __contains__(self, function: Function) -> bool:
        return function in self.functions


class Orbits:
    """All functions on a domain, grouped by symmetries that keep realizability.

    These are maps of the inputs, exchanges of the outputs and, for free units, negations of the
    outputs. A function's *code* is its tables side by side, the first output's lowest. `members`
    lists the codes of each orbit.
    """

    def __init__(self, domain: Domain, architecture: Architecture) -> None:
        self._size, self._outputs = domain.size, len(architecture.output_nodes)
        self.codes = codes = np.arange(2 ** (self._size * self._outputs))
        unlabelled = domain.labelled((0,))
        maps = find_input_maps(architecture, unlabelled)
        self.input_maps: list[Step] = [input_map.to_json() for input_map in maps]
        bits = np.arange(self._size * self._outputs).reshape(self._outputs, self._size)
        exchanges = [[pair for p, q in m.moved_rows for pair in bits[:, [p, q]]] for m in maps]
        exchanges += [list(bits[k - 1 : k + 1].T) for k in range(1, self._outputs)]
        images = [self._exchanged(pairs) for pairs in exchanges]
        images += [codes ^ domain.full] * architecture.kind.is_free
        joined = nx.utils.UnionFind(codes.tolist())
        for image in images:
            for pair in zip(
                *(side[codes < image].tolist() for side in (codes, image)), strict=True
            ):
                joined.union(*pair)
        self.members: list[list[int]] = sorted(map(sorted, joined.to_sets()))

    def function(self, code: int) -> Function:
        """The tables that a code holds."""
        return tuple(code >> self._size * k & (1 << self._size) - 1 for k in range(self._outputs))

    def listed(self, orbits: Iterable[Sequence[int]]) -> Listed:
        """The family of the functions in these orbits."""
        return Listed(frozenset(self.function(code) for orbit in orbits for code in orbit))

    def _exchanged(self, pairs: Iterable[Integers]) -> Integers:
        """Every code, with each of these pairs of bits exchanged."""
        image = self.codes.copy()
        for a, b in pairs:
            image ^= ((self.codes >> a ^ self.codes >> b) & 1) * (1 << a | 1 << b)
        return image
