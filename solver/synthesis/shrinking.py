"""The search for small circuits: several first circuits, each annealed, the smallest the most."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from math import inf

from threshcap.models.base.deadline import Deadline
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import UnitKind
from threshcap.solver.synthesis.constructions import Construction, OutOfBounds, Steps
from threshcap.solver.synthesis.netlist import Netlist
from threshcap.solver.synthesis.resubstitution import Annealer

__all__ = ["Shrinker"]


_GREED = 8  # A circuit's share of the visits falls with this power of its size.
_LEAST_SHARE = 0.02
_VISITS_PER_TURN = 4
_HOPELESS = 8  # Times the best size.
_FIRST_SWEEPS = 4


@dataclass
class _Run:
    netlist: Netlist
    visits: Iterator[None]
    spent: float
    trial: float  # The visits left in which it has a full share, whatever its size.
    cost: int = 0  # Its size, multiplied if it is too deep.


class Shrinker:
    """`best` is the smallest circuit so far within the `depth`, for distinct 0/1 points."""

    def __init__(
        self, data: LabelledPoints, kind: UnitKind, depth: int | None, deadline: Deadline
    ) -> None:
        self._data, self._kind, self._depth, self._deadline = data, kind, depth, deadline
        self._runs: list[_Run] = []
        self.best: Netlist | None = None

    @property
    def size(self) -> float:
        return len(self.best.gates) if self.best else inf

    def begin_from(self, network: Network) -> None:
        """Take a circuit that gives the labels, and has gates of the right kind."""
        netlist = Netlist(self._data, self._kind)
        netlist.load(network)
        self._enter(netlist)

    def constructions(self) -> list[Steps]:
        """Return the ways to make a first circuit, as searches that may run side by side."""
        inputs, circuit = range(self._data.points.dimension), self._data.circuit
        methods: list[Callable[[Construction], Steps]] = [
            *([partial(Construction.copy_of, circuit=circuit)] if circuit else []),
            Construction.sum_of_products,
            partial(Construction.shannon_expansion, order=inputs[::-1]),
            partial(Construction.shannon_expansion, order=inputs),
        ]
        return list(map(self._construct, methods))

    def _construct(self, method: Callable[[Construction], Steps]) -> Steps:
        netlist = Netlist(self._data, self._kind)
        with suppress(OutOfBounds):
            for _ in method(Construction(netlist, self._deadline)):
                if len(netlist.gates) > _HOPELESS * (self.size + 20):
                    return
                yield
            netlist.sweep(netlist.gates)
            self._enter(netlist)

    def anneal(self) -> None:
        """Do a short slice of work on one of the circuits, if there is any yet."""
        if not self._runs:
            return
        run = min(self._runs, key=lambda run: run.spent)
        for _ in range(_VISITS_PER_TURN):
            self._deadline.check()
            next(run.visits)
        self._assess(run)
        run.trial -= _VISITS_PER_TURN
        ratio = min(other.cost for other in self._runs) / run.cost
        run.spent += 1 / max(_LEAST_SHARE, ratio ** (1 if run.trial > 0 else _GREED))

    def _enter(self, netlist: Netlist) -> None:
        visits = Annealer(netlist, self._depth, seed=len(self._runs)).visits()
        spent = min((run.spent for run in self._runs), default=0)
        self._runs.append(_Run(netlist, visits, spent, _FIRST_SWEEPS * len(netlist.gates)))
        self._assess(self._runs[-1])

    def _assess(self, run: _Run) -> None:
        size = len(run.netlist.gates)
        excess = max(0, max(run.netlist.levels().values()) - self._depth) if self._depth else 0
        run.cost = size * (1 + excess) ** 3
        if size < self.size and not excess:
            self.best = run.netlist.snapshot()
