"""Random tiny networks with every option, and their functions by brute force.

Nothing here comes from the product. A function is a tuple of each output's values at the points.
"""

from fractions import Fraction
from functools import cache
from itertools import combinations, combinations_with_replacement, product
from math import comb
from typing import NamedTuple

import networkx as nx

from support import brute

GATES = {"and": all, "or": any, "majority": lambda bits: 2 * sum(bits) > len(bits)}
RESTRICTIONS = ["real", "real", "real", "nonnegative", "sign", "ternary"]
RESTRICTIONS += ["0..1", "1..2", "1..1", "-1..0", "-2..-1", "0..0", "-1..2"]


class Kind(NamedTuple):
    degree: int = 1
    restriction: str = "real"
    has_bias: bool = True
    fan_in: int | None = None
    gate: str | None = None

    @property
    def fields(self):
        return {key: value for key, value in self._asdict().items() if value is not None}

    @property
    def options(self):
        names = "degree", "weights", "bias", "fan_in"
        return dict(zip(names, self, strict=False))

    def is_small(self, sources):
        """Whether brute force is quick on so many sources."""
        weights = comb(sources + self.degree, sources) - 1
        return weights <= 9 and len(brute.values(self) or [0]) ** weights <= 300


class Unit(NamedTuple):
    """Units of one `group` have the same weights, source by source."""

    sources: tuple
    kind: Kind
    group: int


class Network(NamedTuple):
    """`options` are the keywords that ask the product about these units and outputs."""

    inputs: int
    units: tuple
    outputs: tuple
    options: dict

    def functions(self, points):
        if self.options.get("hidden") != "relu":
            return _functions(self.units, self.outputs, tuple(points))
        tables = product((0, 1), repeat=len(points))
        return {(table,) for table in tables if relu_fits(points, table, len(self.units) - 1)}

    @property
    def is_small(self):
        return all(unit.kind.is_small(len(unit.sources)) for unit in self.units)


def random_kind(random):
    kind = Kind(random.choice([1, 1, 1, 2]), random.choice(RESTRICTIONS), random.random() < 0.7)
    can_be_sparse = kind.degree == 1 and 0 in (brute.values(kind) or [0])
    return kind._replace(fan_in=random.choice([None, 1, 1, 2])) if can_be_sparse else kind


def random_points(random, inputs, most):
    """Points that may repeat, from a grid small enough for ties."""
    values = random.choice([[0, 1], [-1, 0, 1], [-1, 0, Fraction(1, 2), 1, 2]])
    return [tuple(random.choices(values, k=inputs)) for _ in range(random.randint(2, most))]


def layers(widths, kind, skip=False, readout=None):
    units, below = [], range(widths[0])
    for width in widths[1:]:
        sources, nodes = range(below.stop) if skip else below, range(below.stop, below.stop + width)
        units += [Unit(tuple(sources), kind, node) for node in nodes]
        last_hidden, below = below, nodes
    if readout:
        units[-1] = Unit(tuple(last_hidden), Kind(gate=readout), below[0])
    options = {"arch": widths, **kind.options, "skip": skip, "readout": readout}
    return Network(widths[0], tuple(units), tuple(below), options)


def random_layers(random):
    hidden = random.choice([(), (1,), (2,), (2,), (3,), (1, 1), (2, 1), (1, 2)])
    readout = random.choice([None, None, None, *GATES]) if hidden else None
    widths = random.choice([1, 2, 2, 3]), *hidden, 1 if readout else random.choice([1, 1, 2])
    return layers(widths, random_kind(random), bool(hidden) and random.random() < 0.4, readout)


def random_relu(random):
    network = layers(random.choice([(1, 1, 1), (2, 1, 1), (1, 2, 1)]), Kind())
    return network._replace(options=network.options | {"hidden": "relu"})


def random_graph(random, size=3, outputs=2):
    inputs, units = random.choice([1, 2, 2, 3]), []
    kinds = [Kind(), random_kind(random), random_kind(random), Kind(gate=random.choice([*GATES]))]
    for node in range(inputs, inputs + random.randint(1, size)):
        unit = Unit(range(random.randint(1, min(3, node))), random.choice(kinds), node)
        if units and random.random() < 0.3:
            unit = random.choice(units)
        sources = sorted(random.sample(range(node), len(unit.sources)))
        units.append(unit._replace(sources=tuple(sources)))
    graph = nx.DiGraph()
    graph.add_nodes_from(range(inputs))
    for node, unit in enumerate(units, inputs):
        graph.add_node(node, **unit.kind.fields, group=f"weights {unit.group}")
        graph.add_edges_from((source, node) for source in unit.sources)
    shown = sorted({node, *random.choices(range(inputs, node + 1), k=random.randrange(outputs))})
    nx.set_node_attributes(graph, dict.fromkeys(shown, True), "output")
    return Network(inputs, tuple(units), tuple(shown), {"arch": graph})


def random_recurrent(random):
    size, kind, steps = random.choice([2, 2, 3]), random_kind(random), random.randint(1, 3)
    graph, fed = nx.empty_graph(size, nx.DiGraph), sorted({0, random.randrange(size)})
    sources = {node: sorted({*random.choices(range(size), k=2)}) for node in fed}
    graph.add_edges_from((source, node) for node in fed for source in sources[node])
    shown = sorted({0, random.randrange(size)})
    nx.set_node_attributes(graph, dict.fromkeys(shown, True), "output")
    units, state = [], list(range(size))
    for _ in range(steps):
        before = state.copy()
        for node in fed:
            state[node] = size + len(units)
            units.append(Unit(tuple(before[source] for source in sources[node]), kind, node))
    options = {"arch": graph, "steps": steps, **kind.options}
    return Network(size, tuple(units), tuple(state[node] for node in shown), options)


@cache
def unit_functions(rows, kind):
    if kind.gate:
        quota = next(k for k in range(9) if GATES[kind.gate]([j < k for j in range(len(rows[0]))]))
        return {tuple(int(sum(row) >= quota) for row in rows)}
    size = len(rows[0])
    supports = combinations(range(size), min(kind.fan_in or size, size))
    views = ([[row[k] for k in support] for row in rows] for support in supports)
    return set().union(*(brute.unit_functions(view, brute.Kind(*kind[:3])) for view in views))


@cache
def _functions(units, outputs, points):
    """A state holds the nodes' values that still matter, and what shared weights did so far."""
    states = {(tuple(zip(*points, strict=True)), frozenset())}
    for index, unit in enumerate(units):
        later = units[index + 1 :]
        needed = {*outputs, *(source for other in later for source in other.sources)}
        open_groups, following = {other.group for other in later}, set()
        for columns, history in states:
            done = [(row, value) for group, row, value in history if group == unit.group]
            rows = tuple(zip(*(columns[source] for source in unit.sources), strict=True))
            for table in unit_functions((*rows, *(row for row, _ in done)), unit.kind):
                if list(table[len(rows) :]) == [value for _, value in done]:
                    values = enumerate((*columns, table[: len(rows)]))
                    seen = {*history, *((unit.group, *p) for p in zip(rows, table, strict=False))}
                    kept = frozenset(entry for entry in seen if entry[0] in open_groups)
                    following.add((tuple(c if k in needed else None for k, c in values), kept))
        states = following
    return {tuple(columns[node] for node in outputs) for columns, _ in states}


def relu_fits(points, labels, width):
    """Try every sign and set of active rows for each unit. A label of None is free."""
    kept = [(p, y) for p, y in zip(points, labels, strict=True) if y is not None]
    rows, blank = [(*p, 1) for p, _ in kept], (0,) * (len(points[0]) + 1)
    patterns = brute.unit_functions([p for p, _ in kept])

    def inequalities(units):
        for k, (row, (_, label)) in enumerate(zip(rows, kept, strict=True)):
            for j, (_, active) in enumerate(units):
                side = [(2 * active[k] - 1) * x for x in row]
                yield [*blank * j, *side, *blank * (width - 1 - j), 0], False
            total = [sign * active[k] * x for sign, active in units for x in row] + [1]
            yield (total, False) if label else ([-x for x in total], True)

    choices = combinations_with_replacement(product((1, -1), patterns), width)
    return any(brute.is_feasible(list(inequalities(units))) for units in choices)
