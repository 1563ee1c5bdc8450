"""The census: every function of a few inputs, by the least width of one hidden layer."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.network import Network
from threshcap.models.units import UnitKind
from threshcap.solver.counting.base.domain import Domain
from threshcap.solver.counting.base.npn_classes import Classes, representatives
from threshcap.solver.counting.networks.backward import WIDEST
from threshcap.solver.counting.networks.backward_weights import Assembler
from threshcap.solver.counting.networks.count import Decide, Enumerator
from threshcap.solver.runtime.workers import Workers

__all__ = ["Census", "ReluCensus"]


class Census:
    """Finds the least width of each NPN class, by the backward search and then by `decide`.

    `tables`, `sizes` and `widths` hold each class's representative, size and least width.
    """

    def __init__(self, inputs: int, workers: Workers, decide: Decide) -> None:
        self._domain = domain = Domain.cube(inputs)
        self.tables, self.sizes = representatives(Classes.everything(domain).tables, domain)
        enumerator = Enumerator(UnitKind(), workers, decide)
        coverer = enumerator.coverer(enumerator.units(domain), (WIDEST, 1))
        self._covers = covers = coverer.covers(self.tables, workers)
        self.widths = covers.widths.copy()
        self._decided: dict[int, Network] = {}
        for index in workers.tracked(np.flatnonzero(covers.least != covers.widths).tolist()):
            labelled = domain.labelled((int(self.tables[index]),))
            for width in count(int(covers.least[index])):
                if network := decide(Architecture.layered((inputs, width, 1)), labelled):
                    self.widths[index], self._decided[index] = width, network
                    break

    def networks(self, decide: Decide) -> Iterator[tuple[int, int, int, Network]]:
        """Each class's table, size, width and network, the narrowest first."""
        assembler = Assembler(self._domain, decide, Deadline())
        for index in np.argsort(self.widths, kind="stable").tolist():
            table, width = int(self.tables[index]), int(self.widths[index])
            top, *hidden = self._covers.tables[index, : 1 + width].tolist()
            network = self._decided.get(index) or assembler.network((width, 1), top, hidden)
            values = network.activations(self._domain.points)[:, -1]
            assert (values == self._domain.values(table)).all(), "the network is wrong"
            yield table, int(self.sizes[index]), width, network


class ReluCensus:
    """The same for a layer of ReLU units, by deciding each class at one width after another."""

    def __init__(self, inputs: int, workers: Workers, decide: Decide) -> None:
        domain = Domain.cube(inputs)
        self.tables, self.sizes = representatives(Classes.everything(domain).tables, domain)
        self._networks: list[Network] = []
        for table in workers.tracked(self.tables.tolist()):
            shapes = (
                replace(Architecture.layered((inputs, k, 1)), has_relu=True) for k in count(1)
            )
            found = (decide(shape, domain.labelled((table,))) for shape in shapes)
            self._networks.append(next(filter(None, found)))
        self.widths = np.array([network.widths[1] for network in self._networks])

    def networks(self, decide: Decide) -> Iterator[tuple[int, int, int, Network]]:
        """Each class's table, size, width and network, the narrowest first."""
        columns = self.tables.tolist(), self.sizes.tolist(), self.widths.tolist(), self._networks
        return iter(sorted(zip(*columns, strict=True), key=lambda row: row[2]))
