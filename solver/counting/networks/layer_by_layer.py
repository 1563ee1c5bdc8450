"""Breadth-first enumeration of a layered network's functions, for any points, outputs and units.

A *table* is a function on the points, with one bit for each. A *span* is the set of tables that one
unit can compute from the layer below it. The first layer reads the inputs, so it has a single span.
Choosing a table from a span for each unit of a layer fixes that layer, and so gives one span for
the next. Different choices often give the same span, which is then kept once. In the end, the
network computes a function exactly when some span of the last layer holds all its outputs.

A free unit computes the negation of each of its tables, and the units above it can undo that. So a
span of free units holds only the tables that are 0 at the first point, each standing for two.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations, combinations_with_replacement, product
from math import comb

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Integers
from threshcap.models.points import PointSet, numbered
from threshcap.models.units import UnitKind
from threshcap.solver.counting.base.domain import WORD_BITS, Domain, Function
from threshcap.solver.counting.neuron.listing import unit_tables

__all__ = ["Spans", "spans_work"]

Span = tuple[int, ...]  # Tables in increasing order.
Layer = tuple[int, ...]  # The table of each unit.

_WIDEST_CUBE = 4  # Up to this width, a unit's functions are listed once, on the whole cube.
_WORK_PER_SPAN = 10
_WORK_PER_LINEAR_PROGRAM = 300


def spans_work(domain: Domain, units: int, layers: Sequence[int], kind: UnitKind) -> int:
    """Estimate from above how many tables `Spans` will handle, to decide whether to start.

    `units` is the number of functions that one unit of the first layer computes.
    """
    tables_per_entry = 2 if kind.is_free else 1
    all_tables = 2**domain.size // tables_per_entry
    spans, span_size, work = 1, units // tables_per_entry, 0
    for given_width in layers[:-1]:
        width = min(given_width, span_size - 1) if kind.is_free else given_width
        if width > WORD_BITS:
            return 1 << WORD_BITS
        choices = spans * _layer_count(span_size, width, kind)
        spans = min(choices, _layer_count(all_tables, width, kind))
        span_size = kind.most_functions(min(domain.size, 2**width), width) // tables_per_entry
        work_per_table = 1 if width <= _WIDEST_CUBE else _WORK_PER_LINEAR_PROGRAM
        work += choices + spans * (_WORK_PER_SPAN + span_size * work_per_table)
    if spans == 1:
        return work
    # Counting then visits the sets of fewer tables than outputs that share a span.
    subsets = sum(comb(span_size, k) for k in range(min(layers[-1], span_size, WORD_BITS)))
    return work + min(spans * subsets, all_tables << min(all_tables, WORD_BITS)) // 8


@dataclass(frozen=True)
class Spans:
    """The family of functions whose `outputs` tables all stand on one of the `spans`."""

    domain: Domain
    kind: UnitKind
    spans: Collection[Span]
    outputs: int
    deadline: Deadline

    @classmethod
    def of(
        cls, domain: Domain, layers: Sequence[int], kind: UnitKind, deadline: Deadline
    ) -> "Spans":
        """The functions of a network with these widths after the inputs'."""
        first = sorted(unit_tables(domain, kind, deadline))
        spans = {tuple(table for table in first if not (kind.is_free and table & 1))}
        maker = _SpanMaker(domain, kind, deadline)
        for width in layers[:-1]:
            choices: set[Layer] = set()
            for span in spans:
                deadline.check()
                choices.update(_layers_from(span, width, kind))
            spans = set(map(maker.span_above, choices))
        return cls(domain, kind, spans, layers[-1], deadline)

    @cached_property
    def size(self) -> int:
        """The number of functions, found without listing them.

        Each set of k tables that share a span gives the functions whose outputs use exactly those.
        """
        negations = 1 << self.outputs if self.kind.is_free else 1
        longest = max(map(len, self.spans))
        if longest == len(set().union(*self.spans)):  # One span holds all the others.
            return int(negations * longest**self.outputs)
        tally = [0] * (1 + min(self.outputs, longest))
        self._tally_sets(self.spans, 1, tally)
        return negations * sum(sets * _surjections(self.outputs, k) for k, sets in enumerate(tally))

    def _tally_sets(self, tails: Collection[Span], size: int, tally: list[int]) -> None:
        """Add to `tally[k]`, for each k from `size` on, the sets of k tables that extend one set.

        That set has `size` - 1 tables, and grows by larger tables only. `tails` holds the larger
        tables of each span that contains it.
        """
        self.deadline.check()
        if size == len(tally) - 1:
            tally[size] += len(set().union(*tails))
            return
        occurrences = defaultdict(list)
        for tail in tails:
            for after, table in enumerate(tail, 1):
                occurrences[table].append((tail, after))
        tally[size] += len(occurrences)
        for found in occurrences.values():
            self._tally_sets({tail[after:] for tail, after in found}, size + 1, tally)

    def __iter__(self) -> Iterator[Function]:
        negations = (0, self.domain.full) if self.kind.is_free else (0,)
        for tables in self._output_choices():
            yield from product(*([table ^ mask for mask in negations] for table in tables))

    def _output_choices(self) -> Iterator[Function]:
        """Each sequence of `outputs` tables that share a span, in lexicographic order."""
        # An entry has the tables chosen so far, and each table that may follow, with its spans.
        stack: list[tuple[Function, Iterator[tuple[int, list[Span]]]]]
        stack = [((), iter(self._spans_by_table.items()))]
        while stack:
            chosen, options = stack[-1]
            if (option := next(options, None)) is None:
                stack.pop()
                continue
            table, spans = option
            if len(chosen) + 1 == self.outputs:
                yield *chosen, table
            else:
                stack.append(((*chosen, table), iter(_by_table(spans).items())))

    def __contains__(self, function: Function) -> bool:
        wanted = {t ^ self.domain.full if self.kind.is_free and t & 1 else t for t in function}
        candidates = min((self._spans_by_table.get(table, []) for table in wanted), key=len)
        return any(map(wanted.issubset, candidates))

    @cached_property
    def _spans_by_table(self) -> dict[int, list[Span]]:
        return _by_table(self.spans)


def _by_table(spans: Iterable[Span]) -> dict[int, list[Span]]:
    """For each table, in increasing order, the spans that hold it."""
    index = defaultdict(list)
    for span in spans:
        for table in span:
            index[table].append(span)
    return dict(sorted(index.items()))


def _surjections(length: int, values: int) -> int:
    """The number of sequences of this length that use each of so many values."""
    return sum((-1) ** k * comb(values, k) * (values - k) ** length for k in range(values + 1))


def _layers_from(span: Span, width: int, kind: UnitKind) -> Iterable[Layer]:
    """The ways to choose a layer's tables from a span, ignoring their order.

    Free units gain nothing from a constant source, which comes first, or from a repeated one.
    """
    if kind.is_free:
        return combinations(span[1:], min(width, len(span) - 1))
    return combinations_with_replacement(span, width)


def _layer_count(span_size: int, width: int, kind: UnitKind) -> int:
    """How many layers `_layers_from` gives."""
    return comb(max(width, span_size - 1 if kind.is_free else span_size + width - 1), width)


class _SpanMaker:
    """Finds the span of a unit that reads a given layer.

    The layer maps each point to a *pattern*, with one bit for each of its units. The unit above
    sees only the patterns, so its span follows from its functions on the patterns that occur.
    """

    def __init__(self, domain: Domain, kind: UnitKind, deadline: Deadline) -> None:
        self._full = domain.full
        self._kind = kind
        self._deadline = deadline
        self._dtype = np.uint64 if domain.size <= WORD_BITS else object
        self._interned: dict[int, int] = {}  # One object for each table saves most of the memory.
        self._on_patterns = lru_cache(2**12)(self._functions_on_patterns)
        self._on_cube = lru_cache(lambda width: self._functions_on(PointSet.cube(width)))

    def span_above(self, layer: Layer) -> Span:
        self._deadline.check()
        cells = self._cells(layer)
        functions = self._on_patterns(tuple(cells), len(layer))
        # A table is the union of the cells where it fires. They are disjoint, so a sum will do.
        tables = functions @ np.array(list(cells.values()), self._dtype)
        tables.sort()
        listed = tables.tolist()
        return tuple(map(self._interned.setdefault, listed, listed))

    def _cells(self, layer: Layer) -> dict[int, int]:
        """For each pattern that occurs, the set of points that have it."""
        cells = {0: self._full}
        for unit, table in enumerate(layer):
            off = {pattern: cell & ~table for pattern, cell in cells.items()}
            on = {pattern | 1 << unit: cell & table for pattern, cell in cells.items()}
            cells = {pattern: cell for pattern, cell in (off | on).items() if cell}
        return cells

    def _functions_on_patterns(self, patterns: tuple[int, ...], width: int) -> Integers:
        """A matrix of 0 and 1, with a row for each of a unit's functions on these patterns."""
        if 0 < width <= _WIDEST_CUBE:
            values = np.unique(self._on_cube(width)[:, patterns], axis=0)
        else:
            rows = [[pattern >> unit & 1 for unit in range(width)] + [1] for pattern in patterns]
            values = self._functions_on(PointSet(np.array(rows), numbered("h", width)))
        if self._kind.is_free:
            # Every table of the layer is 0 at the first point, so that point has the first pattern.
            values = values[values[:, 0] == 0]
        return values.astype(self._dtype)

    def _functions_on(self, points: PointSet) -> Integers:
        domain = Domain.distinct(points)
        tables = unit_tables(domain, self._kind, self._deadline)
        return np.array(list(map(domain.values, tables)), dtype=np.uint8)
