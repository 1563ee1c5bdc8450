"""The least width of one hidden layer."""

from collections.abc import Callable, Iterator
from itertools import compress
from math import inf

import numpy as np

from threshcap.models.architecture import MAX_CONNECTIONS, Architecture
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.evidence import Refutation, Witness
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import Unit
from threshcap.solver.heuristics.constructions import (
    direct_search,
    peeled_network,
    two_level_network,
)
from threshcap.solver.heuristics.exact_weights import simplified
from threshcap.solver.heuristics.gradient_descent import narrower_networks
from threshcap.solver.minimize.bracket import Bracket
from threshcap.solver.minimize.every_width import Obstacle, rule_out_every_width
from threshcap.solver.portfolio import network_search, within_default_effort
from threshcap.solver.relu.constructions import direct_relu_search
from threshcap.solver.runtime.time_slices import Entrant, Search, finish, race
from threshcap.solver.runtime.workers import Workers
from threshcap.solver.separability.separate import separate

__all__ = ["WidthBracket"]

Outcome = Network | Witness | Refutation

_MAX_PEELED_ROWS = 70_000
_COVER_SHARE = 5
_QUICK_SWEEP_ROWS, _QUICK_SWEEP_UNITS = 200, 40


class WidthBracket(Bracket):
    """Bounds on the least width, for labels with no contradictory rows.

    `narrowest` is the architecture of width 1, and a `start` has it at any width. `check` is called
    on each network and refutation before it counts.
    """

    def __init__(
        self,
        narrowest: Architecture,
        data: LabelledPoints,
        deadline: Deadline,
        check: Callable[[Architecture, LabelledPoints, Outcome], object],
        start: Network | None = None,
    ) -> None:
        super().__init__(lower=1)
        self.refutations: dict[int, Refutation] = {}
        self.obstacle: Obstacle | None = None  # Why no width works, unless that is the fan-in.
        self._narrowest, self._kind, self._readout = narrowest, narrowest.kind, narrowest.readout
        self._data, self._deadline, self._check = data, deadline, check
        self._start = start

    @property
    def can_pad(self) -> bool:
        """Whether a network stays possible when a hidden unit is added."""
        if self._readout:  # AND and OR take a copy of a unit, and majority a constant.
            return self._kind.has_bias or self._readout != "majority"
        return self._kind.can_idle

    def close(self, workers: Workers) -> bool:
        """Search until the bounds meet and return True, or return False if no width can work."""
        self._workers, narrowest, deadline = workers, self._narrowest, self._deadline
        data, _ = self._data.distinct()
        if self._start and (network := simplified(self._start, data, deadline)):
            self._offer(network)
        entrants = [Entrant(self._climb())]
        if not len(data.points):
            return bool(finish(race(entrants), deadline))
        narrower = narrower_networks(
            narrowest,
            data,
            deadline,
            lambda: (self.lower, self.network),
            None if self.network else self._start,
        )
        is_plain = narrowest.without_skips().plain_widths is not None
        has_bits = is_plain and bool(np.isin(data.points.rows, (0, 1)).all())
        if is_plain or narrowest.has_relu:
            is_quick = len(data.points) <= _QUICK_SWEEP_ROWS or data.points.dimension == 1
            finish(
                self._construct(data, has_bits, inf if is_quick else _QUICK_SWEEP_UNITS), deadline
            )
            if not is_quick:  # A long sweep is slow to build and check, and seldom the best.
                delay = 1 + data.points.rows.size / 100_000
                entrants.append(Entrant(self._construct(data, has_bits, inf), delay=delay))
        entrants.append(Entrant(self._offer_all(narrower), self._descent_share, delay=0.02))
        if has_bits:
            entrants.append(Entrant(self._cover(data), _COVER_SHARE))
        can_drop_skips = self._kind.degree == 1 and self._kind.allows([0])
        can_peel = self.can_pad and (can_drop_skips or not narrowest.has_skips)
        if (
            can_peel
            and not is_plain
            and not narrowest.has_relu
            and len(data.points) <= _MAX_PEELED_ROWS
        ):
            entrants.append(Entrant(self._peel(data), delay=0.1))
        if not self._kind.is_free:
            entrants.append(Entrant(self._rule_out_every_width(data), delay=0.1))
        try:
            return bool(finish(race(entrants), deadline))
        except Unfinished:  # For ReLU units, the exact searches may give up long before the limit.
            if not narrowest.has_relu:
                raise
            undecided = narrowest.with_hidden_width(self.lower)
            finish(
                within_default_effort(self._offer_all(narrower), undecided, data, deadline),
                deadline,
            )
            if self.lower == self.upper:
                return True
            raise

    def _construct(self, data: LabelledPoints, has_bits: bool, most: float) -> Search[bool]:
        inputs, outputs, widest = (
            data.points.dimension,
            data.outputs,
            int(min(most, self._widest(data))),
        )
        if self._narrowest.has_relu:
            layer = self._narrowest.with_hidden_width(widest)
            search = direct_relu_search(layer, data, self._deadline)
        else:  # On bits, a longer sweep loses to the cover.
            widest = min(widest, inputs * outputs) if has_bits else widest
            search = direct_search((inputs, widest, outputs), data, self._deadline)
        self._offer((yield from search))
        return None

    def _widest(self, data: LabelledPoints) -> int:
        """The most hidden units that a construction may usefully take."""
        most = MAX_CONNECTIONS // (data.points.dimension + data.outputs)
        return self.upper or max(1, min(len(data.points) + data.outputs, most))

    def _descent_share(self, seconds: float) -> float:
        """Once only one width is open, its refutation is ever more likely to be what is missing."""
        return 1 / (1 + 2 * seconds) + 0.05 if self.lower + 1 == self.upper else 2

    def _offer_all(self, networks: Iterator[Network | None]) -> Search[bool]:
        for network in networks:
            self._offer(network)
            yield
        return None

    def _offer(self, network: Network | None) -> None:
        """Keep the network if it is the narrowest so far."""
        if network is None:
            return
        network = self._trimmed(network)
        if (width := len(network.units) - self._data.outputs) < (self.upper or inf):
            self._check(network.architecture, self._data, network)
            self.network, self.upper = network, width

    def _climb(self) -> Search[bool]:
        """Raise the lower bound. Return False once it passes what the outputs' fan-in can read."""
        useful = self._data.outputs * (self._kind.fan_in or inf) if not self._readout else inf
        while self.lower != self.upper and self.lower <= useful:
            yield from self._attempt(self.lower)
        return self.lower == self.upper

    def _rule_out_every_width(self, data: LabelledPoints) -> Search[bool]:
        found = yield from rule_out_every_width(self._narrowest, data, self._deadline)
        if found is None:
            return None
        self.obstacle = found
        return False

    def _cover(self, data: LabelledPoints) -> Search[bool]:
        self._offer((yield from two_level_network(data, self._widest(data))))
        return None

    def _peel(self, data: LabelledPoints) -> Search[bool]:
        """Offer a greedy network. Returns False if no width suits an AND or an OR."""
        layers = self._narrowest.without_skips()
        outcome = yield from peeled_network(
            layers, data, self._one_unit, self._deadline, self.upper or inf
        )
        if isinstance(outcome, LabelledPoints):
            # One unit would have to tell this row from all those with the other label.
            self.obstacle = Obstacle.of_unit(outcome.points)
            return False
        self._offer(outcome)
        return None

    def _one_unit(self, data: LabelledPoints) -> Search[Unit]:
        """Find a hidden unit with these labels, or give up if there is none."""
        neuron = Architecture.layered([data.points.dimension, 1], self._kind)
        if neuron.has_side_conditions:
            outcome = yield from network_search(neuron, data, "sat", self._deadline)
            return outcome.units[0] if isinstance(outcome, Network) else None
        yield
        rows = self._kind.lift(data.points.rows)
        unit = separate(rows, data.labels[:, 0] == 1, self._kind, self._deadline)
        return unit if isinstance(unit, Unit) else None

    def _search(self, k: int) -> Search[Network | Refutation]:
        architecture, sharding = self._narrowest.with_hidden_width(k), self._sharding(k)
        return network_search(
            architecture, self._data, "auto", self._deadline, sharding, without={"descent"}
        )

    def _record(self, outcome: Network | Refutation, k: int) -> None:
        if isinstance(outcome, Network):
            self._offer(outcome)
        else:
            self._check(self._narrowest.with_hidden_width(k), self._data, outcome)
            self.refutations[k], self.lower = outcome, k + 1

    def _trimmed(self, network: Network) -> Network:
        """The network without the hidden units that no output reads, and with any skips."""
        if self._kind.degree > 1 or self._readout:
            return network
        hidden, outputs = network.units[: -self._data.outputs], network.units[-self._data.outputs :]
        used = [any(unit.weights[k] for unit in outputs) for k in range(-len(hidden), 0)]
        used[0] |= not any(used)
        idle_skips = (0,) * self._narrowest.inputs * self._narrowest.has_skips
        readers = []
        for unit in outputs:
            skips, weights = unit.weights[: -len(hidden)], unit.weights[-len(hidden) :]
            readers.append(Unit((*(skips or idle_skips), *compress(weights, used)), unit.bias))
        return Network(
            self._narrowest.with_hidden_width(sum(used)), (*compress(hidden, used), *readers)
        )
