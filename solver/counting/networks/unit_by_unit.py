"""Dynamic programming over the units in topological order, for any wiring of threshold units.

A *state* holds what the later units need to know of the earlier ones: the table of each unit that
is an output or is still to be read, and the behaviour of each group of shared weights that has
members to come. Each unit extends each state in every way that it can, and equal states merge.
The states that remain at the end are the network's functions.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

import networkx as nx
import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import OutOfReach
from threshcap.models.base.matrices import Indices, Integers
from threshcap.models.network import Network
from threshcap.models.units import Unit
from threshcap.solver.counting.base.domain import WORD_BITS, Domain, Function
from threshcap.solver.counting.base.limits import Limits
from threshcap.solver.counting.networks.unit_plan import (
    TOO_MANY,
    WORK_PER_STATE,
    Behaviours,
    StateGroup,
    UnitPlan,
    as_records,
)
from threshcap.solver.runtime.workers import Workers

__all__ = ["UnitByUnit"]

_MAX_UNITS = 2000
_MAX_STATES = 2_000_000
_MAX_STATE_WORDS = 3 * 10**7
_CACHE_BITS = 18
_WORDS_PER_BATCH = 2**17


class UnitByUnit:
    """The family of an architecture's functions, with a network for each.

    Parts of the network that share no unit and no weights are searched separately.
    """

    def __init__(
        self, architecture: Architecture, domain: Domain, workers: Workers, limits: Limits
    ) -> None:
        if architecture.has_relu:
            raise OutOfReach("the values of ReLU units cannot be listed")
        if architecture.output_nodes[-1] - architecture.inputs >= _MAX_UNITS:
            raise OutOfReach(f"it has over {_MAX_UNITS:,} units")
        self._architecture = architecture
        plan = UnitPlan(architecture, domain, workers, limits)
        links = nx.Graph(architecture.graph.subgraph(plan.groups))
        links.add_edges_from((node, group[0]) for node, group in plan.groups.items())
        # A unit on which no output depends joins the part of some output.
        for nodes in list(nx.connected_components(links)):
            if nodes.isdisjoint(plan.outputs):
                links.add_edge(min(nodes), min(plan.outputs))
        self._parts = [
            _ConnectedPart(plan, sorted(nodes)) for nodes in nx.connected_components(links)
        ]

    @property
    def size(self) -> int:
        return prod(len(part.states) for part in self._parts)

    def __iter__(self) -> Iterator[Function]:
        for states in product(*(part.states for part in self._parts)):
            tables: dict[int, int] = {}
            for part, state in zip(self._parts, states, strict=True):
                tables |= part.output_tables(state)
            yield tuple(tables[node] for node in self._architecture.output_nodes)

    def __contains__(self, function: Function) -> bool:
        tables = dict(zip(self._architecture.output_nodes, function, strict=True))
        return all(part.state_of(tables) in part.states for part in self._parts)

    def network(self, function: Function) -> Network:
        """A network that computes a function of the family."""
        tables = dict(zip(self._architecture.output_nodes, function, strict=True))
        units = {node: unit for part in self._parts for node, unit in part.units(tables)}
        return Network(self._architecture, tuple(units[node] for node in sorted(units)))


class _ConnectedPart:
    """The search over some units that depend on no others.

    A state is a row of words: the tables of the units in `_kept`, then the behaviours of the groups
    in `_open`, each named by its first unit. `states` maps each final state to its index.
    """

    def __init__(self, plan: UnitPlan, nodes: Sequence[int]) -> None:
        self._plan = plan
        self._kept: list[int] = []
        self._open: list[int] = []
        # Each unit, its cases, and for each state after it: the state before, case and behaviour.
        self._history: list[tuple[int, list[Behaviours], Integers]] = []
        rows = np.zeros((1, 1), dtype="<u8")
        for node in nodes:
            rows = self._add_unit(node, rows)
        self.states = {state: index for index, state in enumerate(as_records(rows).tolist())}

    def output_tables(self, state: bytes) -> dict[int, int]:
        size = len(state) // len(self._kept)
        return {
            node: int.from_bytes(state[k * size : (k + 1) * size], "little")
            for k, node in enumerate(self._kept)
        }

    def state_of(self, tables: dict[int, int]) -> bytes:
        size = self._plan.words * WORD_BITS // 8
        return b"".join(tables[node].to_bytes(size, "little") for node in self._kept)

    def units(self, tables: dict[int, int]) -> Iterator[tuple[int, Unit]]:
        """Each node with its weights, in a network whose outputs have these tables."""
        index = self.states[self.state_of(tables)]
        for node, cases, origins in reversed(self._history):
            index, case, behaviour = origins[index].tolist()
            yield node, cases[case].unit(behaviour)

    def _add_unit(self, node: int, rows: Integers) -> Integers:
        """The states after this unit, from those before it."""
        plan = self._plan
        kept = [
            n
            for n in (*self._kept, node)
            if n in plan.outputs or _ends_after(node, plan.readers[n])
        ]
        groups = sorted({*self._open, plan.groups[node][0]})
        still_open = [n for n in groups if _ends_after(node, plan.groups[n])]
        width = max(1, len(kept) * plan.words + len(still_open))
        found, cases = _DistinctRows(width), list[Behaviours]()
        case_of = np.zeros(len(rows), dtype=np.int64)
        for case in plan.cases(node, self._columns(rows)[0], len(rows), width):
            case_of[case.states] = len(cases)
            cases.append(case.behaviours)
            for states, origins in self._extensions(node, rows, case, kept, still_open):
                found.add(states, origins)
                if len(found) > min(_MAX_STATES, _MAX_STATE_WORDS // width):
                    raise OutOfReach(TOO_MANY)
        plan.spend(len(found) * WORK_PER_STATE)
        states, origins = found.arrays()
        parents, behaviours = np.divmod(origins, 2**32)
        record = np.column_stack([parents, case_of[parents], behaviours]).astype(np.int32)
        self._history.append((node, cases, record))
        self._kept, self._open = kept, still_open
        return states

    def _extensions(
        self, node: int, rows: Integers, case: StateGroup, kept: list[int], still_open: list[int]
    ) -> Iterator[tuple[Integers, Indices]]:
        """Batches of new states, each with its parent's index times 2^32 plus the behaviour."""
        plan, group = self._plan, self._plan.groups[node]
        tables = case.behaviours.tables[group.index(node)]
        options = case.behaviours.size if node == group[0] else 1
        can_negate, twin = plan.can_negate(node), plan.twin(node)
        batch = 1 + _WORDS_PER_BATCH // ((options + len(tables)) * plan.words)
        workers = plan.workers if len(case.states) == len(rows) else plan.workers.quiet
        for start in workers.tracked(range(0, len(case.states), batch)):
            # Arrays have the axes state, option and word, and broadcast along the first two.
            parents = case.states[start : start + batch, None]
            known, chosen = self._columns(rows[parents])
            choice = chosen.setdefault(group[0], np.arange(options, dtype="<u8")[None, :, None])
            fires = tables[:, choice[:, :, 0]]
            known[node] = table = _evaluate(fires, [known[n] for n in case.sources])
            origins = parents << 32 | choice[:, :, 0].astype(np.int64)
            columns = [*(known[n] for n in kept), *(chosen[n] for n in still_open)] or [choice]
            spread = [np.broadcast_to(part, (*origins.shape, part.shape[2])) for part in columns]
            states = np.concatenate(spread, axis=2)
            # Of units that can be negated or exchanged, one arrangement is enough.
            is_wanted = np.ones(origins.shape, dtype=bool)
            if can_negate:
                is_wanted &= table[:, :, 0] & 1 == 0
            if twin is not None:
                is_wanted &= table[:, :, 0] >= known[twin][:, :, 0]
            if is_wanted.all():
                yield states.reshape(origins.size, -1), origins.ravel()
            else:
                yield states[is_wanted], origins[is_wanted]

    def _columns(self, rows: Integers) -> tuple[dict[int, Integers], dict[int, Integers]]:
        """Split states, along the last axis, into the units' tables and the groups' behaviours."""
        words, start = self._plan.words, len(self._kept) * self._plan.words
        tables = {n: rows[..., k * words : (k + 1) * words] for k, n in enumerate(self._kept)}
        return tables, {n: rows[..., k : k + 1] for k, n in enumerate(self._open, start)}


class _DistinctRows:
    """A set of rows of words, each with a number that says where it came from.

    Most rows are repeats, which a cache of recent rows drops in bulk before the dictionary.
    """

    def __init__(self, width: int) -> None:
        self._width = width
        self._origins: dict[bytes, int] = {}
        self._bits = max(1, _CACHE_BITS - width.bit_length() + 1)
        self._cache: Integers | None = None
        self._factors = np.random.default_rng(0).integers(2**64, size=width, dtype=np.uint64) | 1

    def __len__(self) -> int:
        return len(self._origins)

    def add(self, rows: Integers, origins: Indices) -> None:
        slots = (rows @ self._factors >> WORD_BITS - self._bits).astype(np.intp)
        if self._cache is not None:
            is_new = (self._cache.take(slots, axis=0) != rows).any(axis=1)
            rows, origins, slots = rows[is_new], origins[is_new], slots[is_new]
        self._origins.update(zip(as_records(rows).tolist(), origins.tolist(), strict=True))
        if self._cache is not None:
            as_records(self._cache)[slots] = as_records(rows)
        elif len(rows) and origins[0] > 0:  # A single batch needs no cache.
            self._cache = np.tile(rows[0], (1 << self._bits, 1))

    def arrays(self) -> tuple[Integers, Indices]:
        """The rows, and where each came from."""
        rows = np.frombuffer(b"".join(self._origins), dtype="<u8").reshape(-1, self._width)
        return rows, np.fromiter(self._origins.values(), np.intp)


def _ends_after(node: int, nodes: Sequence[int]) -> bool:
    return bool(nodes) and nodes[-1] > node


def _evaluate(fires: Integers, sources: Sequence[Integers]) -> Integers:
    """A unit's table, from where it `fires` under each pattern of its hidden `sources`."""
    cells = [~np.zeros(1, dtype="<u8")]
    for source in sources:
        cells = [cell & ~source for cell in cells] + [cell & source for cell in cells]
    table: Integers = cells[0] & fires[0]
    for cell, where in zip(cells[1:], fires[1:], strict=True):
        table |= cell & where
    return table
