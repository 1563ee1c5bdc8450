"""What the search unit by unit may try at each unit, and what that costs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import NamedTuple, Self

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import OutOfReach
from threshcap.models.base.matrices import Bits, Indices, Integers
from threshcap.models.points import PointSet, numbered
from threshcap.models.units import Unit, UnitKind, UnitSpec
from threshcap.solver.counting.base.domain import WORD_BITS, Domain
from threshcap.solver.counting.base.limits import Limits
from threshcap.solver.counting.neuron.count import count_listable
from threshcap.solver.counting.neuron.listing import fit_unit, projected, unit_tables
from threshcap.solver.runtime.workers import Workers

__all__ = ["TOO_MANY", "WORK_PER_STATE", "Behaviours", "StateGroup", "UnitPlan", "as_records"]

# Work is counted in operations on words.
WORK_PER_STATE = 400
_WORK_PER_WORD_KEPT = 8
_WORK_PER_TABLE_LISTED = 20_000
_WORK_PER_LISTING = 2 * 10**6

TOO_MANY = "the functions of its units combine in too many ways"


_MAX_ROWS = 2**17
_MAX_VALUES = 2 * 10**8


class Behaviours:
    """The `size` functions of one unit on all the rows of source values that its weights meet.

    `blocks` holds those rows for each unit that has the weights: for each of some *patterns* of
    the hidden sources, a row for each of the `points`.
    """

    def __init__(
        self, kind: UnitKind, blocks: list[Integers], points: int, workers: Workers, limits: Limits
    ) -> None:
        self._kind, self._points, self._deadline = kind, points, workers.deadline
        self._ends = np.cumsum(list(map(len, blocks)))
        self._met = PointSet(np.vstack(blocks), numbered("s", blocks[0].shape[1] - 1))
        self._domain = Domain.simplest(self._met, kind)
        self.size = count_listable(self._domain, kind, workers, limits)
        if self.size * len(self._met) > _MAX_VALUES:
            raise OutOfReach(f"one unit alone has {self.size:,} functions to list")
        self.unit = cache(self._fit_unit)

    @classmethod
    def under_all_patterns(
        cls, specs: Sequence[UnitSpec], points: PointSet, workers: Workers, limits: Limits
    ) -> Self:
        """The behaviours of units with the same weights, whatever their hidden sources compute."""
        hidden = [sum(source >= points.dimension for source in spec.sources) for spec in specs]
        if sum(len(points) << amount for amount in hidden) > _MAX_ROWS:
            raise OutOfReach(f"one unit's weights meet over {_MAX_ROWS:,} combinations of values")
        blocks = []
        for spec, amount in zip(specs, hidden, strict=True):
            patterns = np.arange(2**amount)[:, None] >> np.arange(amount) & 1
            blocks.append(_source_rows(spec, points, patterns.repeat(len(points), axis=0)))
        return cls(specs[0].kind, blocks, len(points), workers, limits)

    @classmethod
    def above(
        cls, sources: Integers, spec: UnitSpec, points: PointSet, workers: Workers, limits: Limits
    ) -> Self:
        """The behaviours of one unit whose hidden `sources` have these tables, as rows of words."""
        values = np.unpackbits(sources.view(np.uint8), 1, len(points), "little")
        rows = _source_rows(spec, points, values.T.astype(np.int64))
        return cls(spec.kind, [rows], len(points), workers, limits)

    @cached_property
    def tables(self) -> list[Integers]:
        """For each block, at [pattern, behaviour]: the points at which the unit fires, in words."""
        return [
            _packed(block.reshape(self.size, -1, self._points).transpose(1, 0, 2))
            for block in np.hsplit(self._values, self._ends[:-1])
        ]

    @cached_property
    def _values(self) -> Bits:
        """Each behaviour's value at each row."""
        tables = list(unit_tables(self._domain, self._kind, self._deadline))
        return _unpacked(tables, self._domain.size)[:, self._domain.places]

    def _fit_unit(self, behaviour: int) -> Unit:
        """Weights that give this behaviour."""
        unit = fit_unit(self._met, self._values[behaviour], self._kind, self._deadline)
        assert unit is not None, "a listed table is no function of the unit"
        return unit


def _source_rows(spec: UnitSpec, points: PointSet, hidden: Integers) -> Integers:
    """Homogeneous rows of a unit's source values: the points in turn, beside rows of `hidden`."""
    direct = projected(points, spec.sources[: len(spec.sources) - hidden.shape[1]]).rows
    direct = np.tile(direct, (len(hidden) // len(points), 1))
    scale = direct[:, -1:]
    return np.hstack([direct[:, :-1], hidden * scale, scale])


def _unpacked(tables: list[int], size: int) -> Bits:
    """A row of `size` values for each table."""
    length = -(-size // 8)
    joined = np.frombuffer(b"".join(t.to_bytes(length, "little") for t in tables), np.uint8)
    return np.unpackbits(joined.reshape(-1, length), 1, size, "little").astype(bool)


def _packed(values: Bits) -> Integers:
    """The last axis as little-endian words."""
    packed = np.packbits(values, axis=-1, bitorder="little")
    padding = -packed.shape[-1] % (WORD_BITS // 8)
    return np.ascontiguousarray(np.pad(packed, [(0, 0), (0, 0), (0, padding)])).view("<u8")


class StateGroup(NamedTuple):
    """Some states, by index, and a unit's behaviours in them. Those depend on the `sources`."""

    states: Indices
    behaviours: Behaviours
    sources: Sequence[int]


class UnitPlan:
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

    def cases(
        self, node: int, known: dict[int, Integers], size: int, width: int
    ) -> Iterable[StateGroup]:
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
                return [StateGroup(np.arange(size), general, sources)]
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
            StateGroup(np.array(states[tables]), self._above(tables, spec), ())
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
        kinds = (self.architecture.spec(unit).kind for unit in (node, *self.readers[node]))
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
        is_unshared = all(len(self.groups[unit]) == 1 for unit in (node, *self.readers[node]))
        return is_unshared and node not in self.outputs


def as_records(rows: Integers) -> Integers:
    """Each row as a single item, whose value in Python is its bytes."""
    return np.ascontiguousarray(rows).view(f"V{rows.shape[1] * 8}").ravel()
