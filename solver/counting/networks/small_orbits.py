"""Orbits of all functions with at most 16 values, by union-find over generating symmetries."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import networkx as nx
import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.matrices import Integers
from threshcap.models.evidence import Step
from threshcap.models.units import UnitSpec
from threshcap.solver.counting.base.domain import Domain, Function
from threshcap.solver.counting.networks.families import Listed
from threshcap.solver.sat.input_symmetries import find_input_maps

__all__ = ["MAX_VALUES", "Orbits"]

MAX_VALUES = 16


class Orbits:
    """All functions on a domain, grouped by symmetries that keep realizability.

    These are maps of the inputs, exchanges of like outputs, and negations of free outputs. A
    function's *code* is its tables side by side, the first output's lowest. `members` lists the
    codes of each orbit.
    """

    def __init__(self, domain: Domain, architecture: Architecture) -> None:
        self._size, self._outputs = domain.size, len(architecture.output_nodes)
        self.codes = codes = np.arange(2 ** (self._size * self._outputs))
        unlabelled = domain.labelled((0,))
        # Units that share weights might not all absorb a map of the inputs in the same way.
        maps = [] if architecture.has_shared_weights else find_input_maps(architecture, unlabelled)
        self.input_maps: list[Step] = [input_map.to_json() for input_map in maps]
        bits = np.arange(self._size * self._outputs).reshape(self._outputs, self._size)
        exchanges = [[pair for p, q in m.moved_rows for pair in bits[:, [p, q]]] for m in maps]
        outputs = _independent_outputs(architecture)
        exchanges += [
            list(bits[[j, k]].T) for j, k in combinations(outputs, 2) if outputs[j] == outputs[k]
        ]
        images = [self._exchanged(pairs) for pairs in exchanges]
        images += [
            codes ^ domain.full << k * domain.size
            for k in outputs
            if outputs[k].kind.absorbs_negation
        ]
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


def _independent_outputs(architecture: Architecture) -> dict[int, UnitSpec]:
    """The outputs, by position, that no unit reads and that share no weights."""
    alone = {group[0] for group in architecture.weight_groups if len(group) == 1}
    alone -= {source for spec in set(architecture.units) for source in spec.sources}
    outputs = enumerate(architecture.output_nodes)
    return {position: architecture.spec(node) for position, node in outputs if node in alone}
