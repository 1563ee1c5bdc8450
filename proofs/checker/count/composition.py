"""Counting the functions of full layers of free units, by composing those of single units."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import combinations, combinations_with_replacement
from math import comb

from ..fields import within_limit
from ..heartbeat import beat, beating
from .tables import BitMap, UnitFunctions, UnitLists, cells

COMPOSITION = "composition (a layer's units can be negated, reordered and moved by a symmetry)"

MAX_HELD = 5 * 10**7

Span = tuple[int, ...]  # The even tables that one unit can compute from the layer below it.


def composed_classes(units: UnitLists, hidden: Sequence[int]) -> Iterator[int]:
    """Yield an even table from each class that one output computes above these hidden widths."""
    symmetries, tables = units.first.symmetries, sorted(units.first.tables)
    width = min(hidden[0], len(tables))
    if width == 1:  # An output is then constant, that unit or its negation.
        return symmetries.classes(set(tables))
    gates = set().union(*_spans(units, units.gates(width), hidden[1:]))
    half, found = 1 << width - 1, set[int]()
    for first in symmetries.classes(set(tables)):
        for middle in combinations_with_replacement(tables, width - 2):
            apply = BitMap(cells([first, *middle], symmetries.full))
            pairs = {(apply(gate % (1 << half)), apply(gate >> half)) for gate in gates}
            for if_off, if_on in beating(pairs):  # What the gate gives, by the last unit's value.
                differs = if_off ^ if_on
                found.update([if_off ^ part for part in {differs & last for last in tables}])
            within_limit(len(found), MAX_HELD, "tables held at once")
    return symmetries.classes(found)


def count_tuples(units: UnitLists, hidden: Sequence[int], outputs: int) -> int:
    """The number of functions of several outputs: the tuples of tables that share some span."""
    symmetries, spans = units.first.symmetries, _spans(units, units.first, hidden)
    holders = _holders(spans)
    # How many ways there are to choose the outputs so far, by the spans that hold them all.
    ways: Counter[frozenset[Span]] = Counter()
    for table in symmetries.classes(set(holders)):
        ways[frozenset(holders[table])] += symmetries.measure(table)[0]["functions"]
    for _ in range(outputs - 2):
        before, ways = ways, Counter()
        for left, amount in beating(before.items()):
            for holding in _holders(left).values():
                ways[frozenset(holding)] += 2 * amount
    return sum(2 * amount * len(set().union(*left)) for left, amount in beating(ways.items()))


def _spans(units: UnitLists, first: UnitFunctions, hidden: Sequence[int]) -> Collection[Span]:
    """The span above each choice of hidden layers, whose first has the functions `first`."""
    spans, full = {tuple(sorted(first.tables))}, first.symmetries.full
    for width in hidden:
        layers: set[Span] = set()
        for span in beating(spans):
            size = min(width, len(span))
            most = (len(layers) + comb(len(span), size)) * len(units.gates(size).tables)
            within_limit(most, MAX_HELD, "tables held at once")
            layers.update(combinations(span, size))
        spans = set()
        for layer in beating(layers):
            apply = BitMap(cells(layer, full))
            spans.add(tuple(sorted(set(map(apply, units.gates(len(layer)).tables)))))
    return spans


def _holders(spans: Iterable[Span]) -> dict[int, list[Span]]:
    """The spans that hold each table."""
    holders = defaultdict(list)
    for span in spans:
        beat()
        for table in span:
            holders[table].append(span)
    return holders
