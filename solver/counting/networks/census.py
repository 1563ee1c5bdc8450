"""The census: every function of a few inputs, by the least width of one hidden layer."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Integers
from threshcap.models.network import Network
from threshcap.models.units import PLAIN
from threshcap.solver.counting.base.domain import Domain
from threshcap.solver.counting.base.npn_classes import NpnClasses, representatives
from threshcap.solver.counting.networks.backward import WIDEST, Assembler
from threshcap.solver.counting.networks.families import Decide
from threshcap.solver.counting.networks.one_output import OneOutputSearch
from threshcap.solver.runtime.workers import Workers

__all__ = ["ReluCensus", "ThresholdCensus"]


class _Census:
    """`tables`, `sizes` and `widths` hold each NPN class's representative, size and least width."""

    widths: Integers

    def __init__(self, inputs: int) -> None:
        self.domain = domain = Domain.cube(inputs)
        self.tables, self.sizes = representatives(NpnClasses.everything(domain).tables, domain)

    def tallies(self) -> dict[int, tuple[int, int]]:
        """For each least width, the numbers of functions and of classes."""
        sizes = {k: self.sizes[self.widths == k] for k in np.unique(self.widths).tolist()}
        return {width: (int(each.sum()), len(each)) for width, each in sizes.items()}


class ThresholdCensus(_Census):
    """Finds the least width of each class, by the backward search and then by `decide`."""

    def __init__(self, inputs: int, workers: Workers, decide: Decide) -> None:
        super().__init__(inputs)
        domain = self.domain
        search = OneOutputSearch(PLAIN, workers, decide)
        self.covers = search.covers(domain, (WIDEST, 1), self.tables)
        self.covers.settle(domain, workers, decide)
        self.widths = self.covers.widths

    def networks(self, decide: Decide) -> Iterator[tuple[int, int, int, Network]]:
        """Each class's table, size, width and network, the narrowest first."""
        assembler = Assembler(self.domain, decide, Deadline())
        for index in np.argsort(self.widths, kind="stable").tolist():
            table, width = int(self.tables[index]), int(self.widths[index])
            gate, *hidden = self.covers.tables[index, : 1 + width].tolist()
            network = assembler.network((width, 1), gate, hidden)
            values = network.activations(self.domain.points)[:, -1]
            assert (values == self.domain.values(table)).all(), "the network is wrong"
            yield table, int(self.sizes[index]), width, network


class ReluCensus(_Census):
    """The same for a layer of ReLU units, by deciding each class at one width after another."""

    def __init__(self, inputs: int, workers: Workers, decide: Decide) -> None:
        super().__init__(inputs)
        domain = self.domain
        self._networks: list[Network] = []
        for table in workers.tracked(self.tables.tolist()):
            found = (decide(self.architecture(k), domain.labelled((table,))) for k in count(1))
            self._networks.append(next(filter(None, found)))
        self.widths = np.array([network.widths[1] for network in self._networks])

    def architecture(self, width: int) -> Architecture:
        layers = Architecture.layered((self.domain.points.dimension, width, 1))
        return replace(layers, has_relu=True)

    def networks(self, decide: Decide) -> Iterator[tuple[int, int, int, Network]]:
        """Each class's table, size, width and network, the narrowest first."""
        columns = self.tables.tolist(), self.sizes.tolist(), self.widths.tolist(), self._networks
        return iter(sorted(zip(*columns, strict=True), key=lambda row: row[2]))
