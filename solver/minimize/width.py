"""The least width of one hidden layer."""

from collections.abc import Callable
from dataclasses import replace
from itertools import compress, islice

import numpy as np

from threshcap.models.architecture import MAX_CONNECTIONS, Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import OutOfReach
from threshcap.models.evidence import Refutation
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import PLAIN, Unit, UnitKind
from threshcap.solver.heuristics.constructions import direct_search
from threshcap.solver.minimize.bracket import Bracket
from threshcap.solver.portfolio import network_search
from threshcap.solver.runtime.time_slices import Entrant, Search, finish, race
from threshcap.solver.separability.separate import separate

__all__ = ["WidthBracket"]

_MAX_FEATURES = 20_000


class WidthBracket(Bracket):
    """Bounds on the least width, for labels with no contradictory rows.

    `check` is called on each network and refutation before it moves a bound.
    """

    def __init__(
        self,
        data: LabelledPoints,
        kind: UnitKind,
        deadline: Deadline,
        check: Callable[[Architecture, Network | Refutation], object],
    ) -> None:
        super().__init__(lower=1)
        self.refutations: dict[int, Refutation] = {}
        self._data, self._kind, self._deadline, self._check = data, kind, deadline, check

    def architecture(self, width: int) -> Architecture:
        widths = self._data.points.dimension, width, self._data.outputs
        return Architecture.layered(widths, self._kind)

    def close(self) -> bool:
        """Search until the bounds meet and return True, or return False if no width can work."""
        distinct, _ = self._data.distinct()
        if self._kind == PLAIN and len(distinct.points):
            inputs, outputs = distinct.points.dimension, distinct.outputs
            widest = min(len(distinct.points) + outputs, MAX_CONNECTIONS // (inputs + outputs))
            search = direct_search((inputs, max(1, widest), outputs), distinct, self._deadline)
            if network := finish(search, self._deadline):
                self._record(network, widest)
        entrants = self._entrants(descent_share=0.5)
        if not self._kind.is_free and len(distinct.points):
            entrants.append(Entrant(self._rule_out_all(distinct), delay=0.1))
        return bool(finish(race(entrants), self._deadline))

    def _search(self, k: int) -> Search[Network | Refutation]:
        return network_search(self.architecture(k), self._data, "auto", self._deadline)

    def _record(self, outcome: Network | Refutation, k: int) -> None:
        if isinstance(outcome, Network):
            network = self._trimmed(outcome)
            self._check(network.architecture, network)
            self.network, self.upper = network, network.widths[1]
        else:
            self._check(self.architecture(k), outcome)
            self.refutations[k], self.lower = outcome, k + 1

    def _trimmed(self, network: Network) -> Network:
        """The network without the hidden units that no output reads."""
        if self._kind.degree > 1:
            return network
        hidden, outputs = network.layers
        used = [any(unit.weights[k] for unit in outputs) for k in range(len(hidden))]
        used[0] |= not any(used)
        outputs = tuple(Unit(tuple(compress(unit.weights, used)), unit.bias) for unit in outputs)
        return Network(self.architecture(sum(used)), (*compress(hidden, used), *outputs))

    def _rule_out_all(self, data: LabelledPoints) -> Search[bool]:
        """Return False if an output fails even with every possible hidden unit to read.

        Otherwise, or if those units are too many to list, give up.
        """
        from threshcap.solver.counting.base.domain import Domain
        from threshcap.solver.counting.neuron.listing import unit_tables

        kind, domain = self._kind, Domain.distinct(data.points)
        # Copies of a unit multiply its weight, so of a finite set only the signs matter.
        output_kind, values = replace(kind.relaxed, degree=1), kind.values or range(2)
        sign = 1 if values[-1] > 0 else -1 if values[0] < 0 else 0
        if sign < 1:
            output_kind = replace(output_kind, restriction="nonnegative")
        tables = set()
        try:
            for table in islice(unit_tables(domain, kind, self._deadline), _MAX_FEATURES + 1):
                tables.add(table)
                yield
        except OutOfReach:
            return None
        monomials = set(tables)
        for _ in range(kind.degree - 1):
            for product in list(monomials):
                if len(monomials) <= _MAX_FEATURES:
                    monomials |= {product & table for table in tables}
                yield
        if len(monomials) > _MAX_FEATURES:
            return None
        columns = [sign * domain.values(table).astype(np.int64) for table in sorted(monomials)]
        features = np.column_stack([*columns, np.ones(domain.size, dtype=np.int64)])
        for output in range(data.outputs):
            rows = data.labelled_rows(output)
            outcome = separate(
                features[rows], data.labels[rows, output] == 1, output_kind, self._deadline
            )
            if not isinstance(outcome, Unit):
                return False
        return None
