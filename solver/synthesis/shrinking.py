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
from threshcap.solver.synthesis.gate_graph import GateGraph
from threshcap.solver.synthesis.resubstitution import Annealer

__all__ = ["Shrinker"]


_GREED = 8  # A circuit's share of the visits falls with this power of its size.
_LEAST_SHARE = 0.02
_VISITS_PER_TURN = 4
_HOPELESS = 8  # Times the best size.
_FIRST_SWEEPS = 4


@dataclass
class _Candidate:
    graph: GateGraph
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
        self._candidates: list[_Candidate] = []
        self.best: GateGraph | None = None

    @property
    def size(self) -> float:
        return len(self.best.gates) if self.best else inf

    def begin_from(self, network: Network) -> None:
        """Take a circuit that gives the labels, and has gates of the right kind."""
        graph = GateGraph(self._data, self._kind)
        graph.load(network)
        self._enter(graph)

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
        graph = GateGraph(self._data, self._kind)
        with suppress(OutOfBounds):
            for _ in method(Construction(graph, self._deadline)):
                if len(graph.gates) > _HOPELESS * (self.size + 20):
                    return
                yield
            graph.sweep(graph.gates)
            self._enter(graph)

    def anneal(self) -> None:
        """Do a short slice of work on one of the circuits, if there is any yet."""
        if not self._candidates:
            return
        candidate = min(self._candidates, key=lambda candidate: candidate.spent)
        for _ in range(_VISITS_PER_TURN):
            self._deadline.check()
            next(candidate.visits)
        self._assess(candidate)
        candidate.trial -= _VISITS_PER_TURN
        ratio = min(other.cost for other in self._candidates) / candidate.cost
        candidate.spent += 1 / max(_LEAST_SHARE, ratio ** (1 if candidate.trial > 0 else _GREED))

    def _enter(self, graph: GateGraph) -> None:
        visits = Annealer(graph, self._depth, seed=len(self._candidates)).visits()
        spent = min((candidate.spent for candidate in self._candidates), default=0)
        self._candidates.append(_Candidate(graph, visits, spent, _FIRST_SWEEPS * len(graph.gates)))
        self._assess(self._candidates[-1])

    def _assess(self, candidate: _Candidate) -> None:
        size = len(candidate.graph.gates)
        excess = max(0, max(candidate.graph.levels().values()) - self._depth) if self._depth else 0
        candidate.cost = size * (1 + excess) ** 3
        if size < self.size and not excess:
            self.best = candidate.graph.snapshot()
