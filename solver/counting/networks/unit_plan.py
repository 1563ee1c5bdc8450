"""What the search unit by unit may try at each unit, and what that costs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import OutOfReach
from threshcap.models.base.matrices import Indices, Integers
from threshcap.models.units import UnitSpec
from threshcap.solver.counting.base.distinct_rows import as_records
from threshcap.solver.counting.base.domain import WORD_BITS, Domain
from threshcap.solver.counting.base.limits import Limits
from threshcap.solver.counting.networks.behaviours import Behaviours
from threshcap.solver.runtime.workers import Workers

__all__ = ["TOO_MANY", "WORK_PER_STATE", "Case", "Plan"]

# Work is counted in operations on words.
WORK_PER_STATE = 400
_WORK_PER_WORD_KEPT = 8
_WORK_PER_TABLE_LISTED = 20_000
_WORK_PER_LISTING = 2 * 10**6

TOO_MANY = "the functions of its units combine in too many ways"


class Case(NamedTuple):
    """Some states, by index, and a unit's behaviours in them. Those depend on the `sources`."""

    states: Indices
    behaviours: Behaviours
    sources: Sequence[int]


class Plan:
    """Facts about the wiring, the units' behaviours, and the work that is left."""

    def __init__(
        self, architecture: Architecture, domain: Domain, workers: Workers, limits: Limits
    ) -> None:
        self.architecture, self.workers = architecture, workers
        self.words = -(-domain.size // WORD_BITS)
        self.outputs = set(architecture.output_nodes)
        self.groups = {node: group for group in architecture.weight_groups for node in group}
        self.readers = {node: sorted(architecture.graph.succ[node]) for node in self.groups}
        self._points, self._limits, self._work_left = domain.points, limits, limits.state_work
        self._general = cache(
            lambda specs: Behaviours.under_all_patterns(specs, domain.points, workers, limits)
        )

    def cases(self, node: int, known: dict[int, Integers], size: int, width: int) -> Iterable[Case]:
        """Return the unit's behaviours in `size` states, and charge their cost to the work left.

        One list can serve all states, if it covers every pattern of the hidden sources. Where that
        is dearer, a unit with weights of its own gets a list for each choice of its sources.
        """
        spec, group = self.architecture.spec(node), self.groups[node]
        sources = [source for source in spec.sources if source in known]
        is_adaptable = len(group) == 1 and sources
        work_per_pair = width * _WORK_PER_WORD_KEPT
        try:
            general = self._general(tuple(map(self.architecture.spec, group)))
            options = general.size if node == group[0] else 1
            work = size * options * ((self.words << len(sources)) + work_per_pair)
            if work <= self._work_left or not is_adaptable:
                self.spend(work)
                return [Case(np.arange(size), general, sources)]
        except OutOfReach:
            if not is_adaptable:
                raise
        most = spec.kind.most_functions(len(self._points), len(spec.sources))
        self.spend(size * (most * (self.words + work_per_pair) + WORK_PER_STATE))
        states = defaultdict(list)
        for index, tables in enumerate(as_records(np.hstack([known[n] for n in sources])).tolist()):
            states[tables].append(index)
        self.spend(len(states) * (_WORK_PER_LISTING + most * _WORK_PER_TABLE_LISTED))
        return (
            Case(np.array(states[tables]), self._above(tables, spec), ())
            for tables in self.workers.tracked(list(states))
        )

    def _above(self, tables: bytes, spec: UnitSpec) -> Behaviours:
        sources = np.frombuffer(tables, dtype="<u8").reshape(-1, self.words)
        return Behaviours.above(sources, spec, self._points, self.workers.quiet, self._limits)

    def spend(self, work: int) -> None:
        self._work_left -= work
        if self._work_left < 0:
            raise OutOfReach(TOO_MANY)

    def can_negate(self, node: int) -> bool:
        """Whether the unit's readers can undo its negation."""
        kinds = (self.architecture.spec(own).kind for own in (node, *self.readers[node]))
        return self._is_private(node) and all(kind.absorbs_negation for kind in kinds)

    def twin(self, node: int) -> int | None:
        """The latest earlier unit that can trade places with this one, if there is any."""
        spec, readers = self.architecture.spec(node), self.readers[node]
        if not readers or not self._is_private(node):
            return None
        twins = (
            other
            for other in self.architecture.spec(readers[0]).sources
            if self.architecture.inputs <= other < node
            and (self.architecture.spec(other), self.readers[other]) == (spec, readers)
            and self._is_private(other)
        )
        return max(twins, default=None)

    def _is_private(self, node: int) -> bool:
        """Whether it is no output, and neither it nor any of its readers shares weights."""
        is_unshared = all(len(self.groups[own]) == 1 for own in (node, *self.readers[node]))
        return is_unshared and node not in self.outputs
