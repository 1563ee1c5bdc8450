"""Exact synthesis: the fewest threshold gates of any acyclic circuit."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from math import inf
from typing import Any

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import OutOfReach
from threshcap.models.evidence import Refutation, steps_for
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import PLAIN, UnitKind, UnitSpec
from threshcap.solver.heuristics.gradient_descent import descent_search
from threshcap.solver.heuristics.tied_inputs import tied_search
from threshcap.solver.minimize.bracket import Bracket
from threshcap.solver.portfolio import network_search
from threshcap.solver.runtime.time_slices import Entrant, Search, finish, race
from threshcap.solver.runtime.workers import Workers
from threshcap.solver.sat.any_wiring import circuit_search
from threshcap.solver.separability.fit_network import idle_network
from threshcap.solver.separability.fit_neuron import contradiction
from threshcap.solver.synthesis.shrinking import Shrinker

__all__ = ["GateBracket", "conflicting_rows"]

_MAX_GATES = 64  # In a search. Its encoding grows with the cube of their number.
_MAX_LEAP = 2  # How far above the lower bound SAT looks for a circuit.
_CONSTRUCTION_SHARE = 3
_CONSTRUCTION_DELAY = 0.01
_ANNEALING_DELAY = 0.1
_ANNEALING_SHARE = 10
_PATIENCE = 5000  # In slices of annealing.
_TIME_PER_CHECK = 10  # As a multiple of the check's own.
_DESCENT_DELAY = 0.5  # Larger sizes are slow to encode, and most questions end before this.
_MAX_PAIRS = 2**22


class GateBracket(Bracket):
    """Bounds on the fewest gates, for labels on 0/1 points with no `conflicting_rows`.

    `check` is called on each circuit, and on each longer list of refutations, before it counts.
    """

    def __init__(
        self,
        data: LabelledPoints,
        kind: UnitKind,
        depth: int | None,
        deadline: Deadline,
        check: Callable[[Network | None, list[Refutation]], object],
    ) -> None:
        super().__init__(lower=data.outputs)
        self._given = data
        self._data, self._origins = data.distinct()
        self._kind, self._depth, self._deadline, self._check = kind, depth, deadline, check
        self._refuted: dict[int, Refutation] = {}
        self._shrinker = Shrinker(self._data, kind, depth, deadline)
        self._slices = self._last_gain = 0
        self._next_check = self._check_seconds = 0.0
        self._is_out_of_reach = False

    def begin_from(self, circuit: Network) -> None:
        """Take a circuit of this kind of gate that gives the labels."""
        self._shrinker.begin_from(circuit)
        self.check_best()

    @property
    def refutations(self) -> list[Refutation]:
        """One for each size from the number of outputs up to just below `lower`."""
        return [self._refuted[gates] for gates in range(self._data.outputs, self.lower)]

    def close(self, workers: Workers) -> bool:
        """Search until the bounds meet and return True, or return False if no circuit exists.

        Raises `OutOfReach` if the lower bound outgrows the exact search first.
        """
        self._workers = workers
        data, kind, deadline = self._data, self._kind, self._deadline
        if not len(self._origins):
            neurons = Architecture.layered([data.points.dimension, data.outputs], kind)
            self.network, self.upper = idle_network(neurons), data.outputs
            self._check(self.network, [])
            return True
        rising, falling = self._entrants(descent_share=0.25)
        entrants = [
            *(
                Entrant(
                    self._construct(steps), self._construction_share, _CONSTRUCTION_DELAY * place
                )
                for place, steps in enumerate(self._shrinker.constructions())
            ),
            rising,
            falling._replace(delay=_DESCENT_DELAY),
            Entrant(self._anneal(), self._annealing_share, _ANNEALING_DELAY),
        ]
        exists = finish(race(entrants), deadline)
        if exists is None:
            self.check_best()
            raise OutOfReach(f"the exact search stops at {_MAX_GATES} gates")
        return exists

    def _construct(self, steps: Iterator[None]) -> Search[bool]:
        """Make a circuit that needs no search, and return True if it is already least."""
        yield from steps
        self._check_if_due()
        return self.lower == self.upper or None

    def _construction_share(self, seconds: float) -> float:
        """One that is slow matters little, once there is a circuit to anneal."""
        return _CONSTRUCTION_SHARE / (1 + 30 * seconds * bool(self.upper))

    def _anneal(self) -> Search[bool]:
        while self.lower != self.upper:
            if self._is_out_of_reach and self._has_annealed_enough():
                return None
            before, self._slices = self._shrinker.size, self._slices + 1
            self._shrinker.anneal()
            if self._shrinker.size < before:
                self._last_gain = self._slices
            self._check_if_due()
            yield
        return True

    def _has_annealed_enough(self) -> bool:
        return not self._deadline.is_set and self._slices > 2 * self._last_gain + _PATIENCE

    def _annealing_share(self, seconds: float) -> float:
        """It grows from little, which spares easy questions, and falls while nothing is gained."""
        most = _ANNEALING_SHARE if self._shrinker.size > self.lower + _MAX_LEAP + 1 else 0.1
        stall = (self._slices - self._last_gain) / (self._last_gain + _PATIENCE)
        return max(0.05, min(most, 0.1 + 20 * seconds) / (1 + stall**2))

    def _check_if_due(self) -> None:
        """Checking takes at most a small part of the time, however often the circuit shrinks."""
        is_last_chance = self._deadline.remaining < 1.5 * self._check_seconds
        is_due = is_last_chance or time.monotonic() >= self._next_check
        if is_due or self._shrinker.size == self.lower:
            self.check_best()

    def check_best(self) -> None:
        """Have the smallest circuit so far checked, which makes it the upper bound."""
        if (best := self._shrinker.best) and len(best.gates) < (self.upper or inf):
            start = time.monotonic()
            self._check(circuit := best.network(), [])
            self.network, self.upper = circuit, len(circuit.units)
            self._check_seconds = time.monotonic() - start
            self._next_check = start + _TIME_PER_CHECK * self._check_seconds

    def _climb(self) -> Search[bool]:
        while self.lower != self.upper and self.lower <= self._most_gates():
            if self.lower > _MAX_GATES:
                self._is_out_of_reach = True
                return None
            yield from self._attempt(self.lower)
        return self.lower == self.upper

    def _most_gates(self) -> float:
        """How many gates the outputs can depend on, at this depth and fan-in."""
        fan_in, depth = self._kind.fan_in, self._depth
        if depth == 1:
            return self._data.outputs
        if fan_in is None or depth is None or depth > _MAX_GATES:
            return inf
        return self._data.outputs * sum(int(fan_in**level) for level in range(depth))

    def _next_below(self) -> int | None:
        highest = min(
            self.lower + _MAX_LEAP, (self.upper or inf) - 1, self._most_gates(), _MAX_GATES
        )
        sizes = set(range(self.lower + 1, int(highest) + 1)) - self._refuted.keys()
        return max(sizes, default=None)

    def _search(self, k: int) -> Search[Network | Refutation]:
        data, inputs = self._data, self._data.points.dimension
        specs = [UnitSpec(tuple(range(node)), self._kind) for node in range(inputs, inputs + k)]
        cascade = Architecture.listed(inputs, specs, range(inputs + k - data.outputs, inputs + k))
        search = partial(network_search, engine="auto", deadline=self._deadline)
        is_any_depth, sharding = (self._depth or k) >= k, self._sharding(k)
        if is_any_depth and data.outputs == 1 and not cascade.has_side_conditions:
            # The wiring is then fixed, which allows stronger symmetry breaking.
            rule, outcome = "cascade", (yield from search(cascade, self._given, sharding=sharding))
        else:
            complete = circuit_search(
                cascade, self._depth, data, self._origins, self._deadline, sharding
            )
            entrants: list[Entrant[Any]] = [Entrant(complete)]
            if is_any_depth:  # These only find, and take the last gates as the outputs.
                entrants.append(Entrant(tied_search(cascade, data, search)))
            if is_any_depth and self._kind == PLAIN:
                descent = descent_search(cascade, data, self._deadline)
                entrants.append(Entrant(descent, share=0.2, delay=0.2))
            rule, outcome = "gates", (yield from race(entrants))
        if not isinstance(outcome, Refutation):
            return outcome
        return Refutation(lambda: chain([{"rule": rule, "gates": k}], steps_for(outcome)))

    def _record(self, outcome: Network | Refutation, k: int) -> None:
        if isinstance(outcome, Network):
            self.begin_from(outcome)
            return
        # A refutation supposes that no smaller circuit exists, so it waits for the smaller ones.
        self._refuted[k] = outcome
        lower = self.lower
        while lower in self._refuted:
            lower += 1
        if lower > self.lower:
            self._check(None, [self._refuted[size] for size in range(self._data.outputs, lower)])
            self.lower = lower
            self._check_if_due()


def conflicting_rows(
    data: LabelledPoints, kind: UnitKind, deadline: Deadline
) -> tuple[int, int, int] | None:
    """Find an output, a row labelled 1 and a row labelled 0 that no circuit gives those labels.

    The two points are equal; or no weight is negative, and the first lies below the second.
    """
    if witness := contradiction(data, *range(data.outputs)):
        return witness.output, witness.positive[0].row, witness.negative[0].row
    if kind.allows([-1]):
        return None
    points = data.points.rows[:, :-1].astype(np.float32)
    for output, labels in enumerate(data.labels.T):
        ones, zeros = np.flatnonzero(labels == 1), np.flatnonzero(labels == 0)
        lacking = 1 - points[zeros].T
        for part in np.array_split(ones, 1 + len(ones) * len(zeros) // _MAX_PAIRS):
            deadline.check()
            for one, zero in np.argwhere(points[part] @ lacking == 0)[:1]:
                return output, int(part[one]) + 1, int(zeros[zero]) + 1
    return None
