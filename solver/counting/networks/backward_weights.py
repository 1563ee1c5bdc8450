"""Turning the truth tables of a cover into a network with integer weights."""

from collections.abc import Sequence
from functools import cache

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.composition import padded
from threshcap.models.network import Network
from threshcap.models.units import Unit, UnitKind
from threshcap.solver.counting.base.domain import Domain
from threshcap.solver.counting.networks.count import Decide
from threshcap.solver.separability.separate import separate

__all__ = ["Assembler"]


class Assembler:
    """Builds networks of plain units from covers.

    Covers share most of their units and tops, so each of those is fitted once.
    """

    def __init__(self, domain: Domain, decide: Decide, deadline: Deadline) -> None:
        self._domain = domain
        self._decide = decide
        self._deadline = deadline
        self._unit = cache(self._fit_unit)
        self._top = cache(self._fit_top)

    def network(self, layers: Sequence[int], top: int, hidden: Sequence[int]) -> Network:
        """A network with these layers that applies the table `top` to the tables `hidden`."""
        above = self._top((len(hidden), *layers[1:]), top)
        widths = (self._domain.points.dimension, *layers)
        return padded([list(map(self._unit, hidden)), *above.layers], widths)

    def _fit_unit(self, table: int) -> Unit:
        domain = self._domain
        unit = separate(domain.points.rows, domain.values(table), UnitKind(), self._deadline)
        assert isinstance(unit, Unit), "a listed table is no threshold function"
        return unit

    def _fit_top(self, widths: tuple[int, ...], table: int) -> Network:
        labelled = Domain.cube(widths[0]).labelled((table,))
        network = self._decide(Architecture.layered(widths), labelled)
        assert network is not None, "a listed top is not realizable"
        return network
