"""The least width of one hidden layer."""

from collections.abc import Callable
from dataclasses import replace
from itertools import compress
from math import inf

import numpy as np

from threshcap.models.architecture import MAX_CONNECTIONS, Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.evidence import Refutation, Witness
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import Unit
from threshcap.solver.heuristics.constructions import direct_search
from threshcap.solver.heuristics.covers import two_level_network
from threshcap.solver.heuristics.decision_list import peeled_network
from threshcap.solver.minimize.bracket import Bracket
from threshcap.solver.minimize.every_width import Obstacle, rule_out_every_width
from threshcap.solver.portfolio import network_search
from threshcap.solver.relu.constructions import direct_relu_search
from threshcap.solver.runtime.time_slices import Entrant, Search, finish, race
from threshcap.solver.runtime.workers import Workers
from threshcap.solver.separability.separate import separate

__all__ = ["WidthBracket"]

Outcome = Network | Witness | Refutation

_MAX_PEELED_ROWS = 70_000
_COVER_SHARE = 5


class WidthBracket(Bracket):
    """Bounds on the least width, for labels with no contradictory rows.

    `narrowest` has the widths for width 1; with `has_skips`, the outputs also read the inputs.
    `check` is called on each network and refutation before it counts.
    """

    def __init__(
        self,
        narrowest: Architecture,
        data: LabelledPoints,
        deadline: Deadline,
        check: Callable[[Architecture, LabelledPoints, Outcome], object],
        has_skips: bool = False,
    ) -> None:
        super().__init__(lower=1)
        self.refutations: dict[int, Refutation] = {}
        self.obstacle: Obstacle | None = None  # Why no width works, unless that is the fan-in.
        self._narrowest, self._kind, self._readout = narrowest, narrowest.kind, narrowest.readout
        self._data, self._deadline, self._check = data, deadline, check
        self._has_skips = has_skips

    @property
    def can_pad(self) -> bool:
        """Whether a network stays possible when a hidden unit is added."""
        if self._readout:  # AND and OR take a copy of a unit, and majority a constant.
            return self._kind.has_bias or self._readout != "majority"
        return self._kind.can_idle

    def architecture(self, width: int) -> Architecture:
        layers = replace(
            self._narrowest, widths=(self._narrowest.inputs, width, self._data.outputs)
        )
        return layers.with_skips() if self._has_skips else layers

    def close(self, workers: Workers) -> bool:
        """Search until the bounds meet and return True, or return False if no width can work."""
        self._workers = workers
        distinct, _ = self._data.distinct()
        has_relu, covering = self._narrowest.has_relu, list[Entrant[bool]]()
        if (self._narrowest.plain_widths or has_relu) and len(distinct.points):
            inputs, outputs = distinct.points.dimension, distinct.outputs
            widest = min(len(distinct.points) + outputs, MAX_CONNECTIONS // (inputs + outputs))
            if not has_relu and np.isin(distinct.points.rows, (0, 1)).all():
                covering.append(Entrant(self._cover(distinct, widest), _COVER_SHARE))
                widest = min(widest, inputs * outputs)  # A longer sweep loses to the cover.
            search = direct_search((inputs, max(1, widest), outputs), distinct, self._deadline)
            if has_relu:
                search = direct_relu_search(
                    self.architecture(max(1, widest)), distinct, self._deadline
                )
            if network := finish(search, self._deadline):
                self._record(network, widest)
        entrants = self._entrants(descent_share=0.5) + covering
        can_drop_skips = self._kind.degree == 1 and self._kind.allows([0])
        can_peel = self.can_pad and not has_relu and (can_drop_skips or not self._has_skips)
        if can_peel and 0 < len(distinct.points) <= _MAX_PEELED_ROWS:
            entrants[1] = Entrant(self._peel_and_descend(distinct), share=1, delay=0.1)
        if not self._kind.is_free and len(distinct.points):
            entrants.append(Entrant(self._rule_out_every_width(distinct), delay=0.1))
        return bool(finish(race(entrants), self._deadline))

    def _climb(self) -> Search[bool]:
        """Raise the lower bound. Return False once it passes what the outputs' fan-in can read."""
        useful = self._data.outputs * (self._kind.fan_in or inf) if not self._readout else inf
        while self.lower != self.upper and self.lower <= useful:
            yield from self._attempt(self.lower)
        return self.lower == self.upper

    def _rule_out_every_width(self, data: LabelledPoints) -> Search[bool]:
        found = yield from rule_out_every_width(
            self._narrowest, data, self._has_skips, self._deadline
        )
        if found is None:
            return None
        self.obstacle = found
        return False

    def _cover(self, data: LabelledPoints, widest: int) -> Search[bool]:
        """Record a network of implicants, if it is the narrowest so far."""
        network = yield from two_level_network(data, self.upper or widest)
        if network and network.widths[1] < (self.upper or inf):
            self._record(network, network.widths[1])
        return None

    def _peel_and_descend(self, data: LabelledPoints) -> Search[bool]:
        """Descend from a greedy network. Returns False if no width suits an AND or an OR."""
        outcome = yield from peeled_network(
            self._narrowest, data, self._one_unit, self._deadline, self.upper or inf
        )
        if isinstance(outcome, Network):
            if self.upper is None or outcome.widths[1] < self.upper:
                self._record(outcome, outcome.widths[1])
        elif outcome is not None:
            # One unit would have to tell this row from all those with the other label.
            self.obstacle = Obstacle.of_unit(outcome.points)
            return False
        return (yield from self._descend())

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
        return network_search(
            self.architecture(k), self._data, "auto", self._deadline, self._sharding(k)
        )

    def _record(self, outcome: Network | Refutation, k: int) -> None:
        if isinstance(outcome, Network):
            network = self._trimmed(outcome)
            self._check(network.architecture, self._data, network)
            self.network, self.upper = network, len(network.units) - self._data.outputs
        else:
            self._check(self.architecture(k), self._data, outcome)
            self.refutations[k], self.lower = outcome, k + 1

    def _trimmed(self, network: Network) -> Network:
        """The network without the hidden units that no output reads, and with any skips."""
        if self._kind.degree > 1 or self._readout:
            return network
        hidden, outputs = network.units[: -self._data.outputs], network.units[-self._data.outputs :]
        used = [any(unit.weights[k] for unit in outputs) for k in range(-len(hidden), 0)]
        used[0] |= not any(used)
        idle_skips = (0,) * self._narrowest.inputs * self._has_skips
        tops = []
        for unit in outputs:
            skips, weights = unit.weights[: -len(hidden)], unit.weights[-len(hidden) :]
            tops.append(Unit((*(skips or idle_skips), *compress(weights, used)), unit.bias))
        return Network(self.architecture(sum(used)), (*compress(hidden, used), *tops))
