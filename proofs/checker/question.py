"""The question that a claim is about: an architecture, points and labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement, pairwise, product
from math import comb, gcd, lcm, prod
from typing import Any

from .fields import Record, array, integer, integers, rational, record, require, within_limit
from .heartbeat import beating

# A point x is held as the integers (q*x, q), in lowest terms with q > 0. Scaling by q changes no
# sign of w.x + b, and equal points get equal tuples.
Vector = tuple[int, ...]

MAX_CONNECTIONS = 2_000_000
MAX_CUBE_INPUTS = 20
MAX_DEGREE = 20

PLAIN = {"degree": 1, "restriction": "real", "has_bias": True}
_KIND_FIELDS = {*PLAIN, "fan_in"}
_NAMED_SETS = {"sign": range(-1, 2, 2), "ternary": range(-1, 2)}


class Vectors(Sequence[Vector]):
    """Points that a program in this process holds as vectors already. No file gives these.

    They spare a large table the way through text. Going through them calls the heartbeat.
    """


def homogeneous(coordinates: Sequence[tuple[int, int]]) -> Vector:
    scale = lcm(*{q for _, q in coordinates})
    vector = (*[p * (scale // q) for p, q in coordinates], scale)
    divisor = gcd(*vector)
    return vector if divisor == 1 else tuple(entry // divisor for entry in vector)


@dataclass(frozen=True)
class Unit:
    """What a unit reads, and which weights it may have.

    `values` are the allowed weights, or empty for real ones, and at most `fan_in` are nonzero. A
    unit with a `quota` is a fixed gate: its weights are 1, and its bias is minus the quota. Every
    unit that is read has some allowed weights, which all the lemmas assume.
    """

    sources: tuple[int, ...]
    degree: int = 1
    nonnegative: bool = False
    has_bias: bool = True
    values: range = range(0)
    fan_in: int = MAX_CONNECTIONS
    quota: int | None = None

    @classmethod
    def gate(cls, sources: Sequence[int], name: Any) -> "Unit":
        quotas = {"and": len(sources), "or": 1, "majority": len(sources) // 2 + 1}
        require(type(name) is str and name in quotas, "unknown gate")
        return cls(tuple(sources), nonnegative=True, values=range(1, 2), quota=quotas[name])

    @classmethod
    def read(cls, sources: Sequence[int], fields: Record) -> "Unit":
        if "gate" in fields:
            is_plain = all(fields[key] == PLAIN.get(key) for key in _KIND_FIELDS & fields.keys())
            require(is_plain, "a fixed gate has no kind of its own")
            return cls.gate(sources, fields["gate"])
        degree = integer(fields.get("degree"), "degree", range(1, MAX_DEGREE + 1))
        restriction, has_bias = str(fields.get("restriction")), fields.get("has_bias")
        values = _NAMED_SETS.get(restriction, range(0))
        if ends := re.fullmatch(r"(-?[0-9]{1,9})\.\.(-?[0-9]{1,9})", restriction):
            values = range(int(ends[1]), int(ends[2]) + 1)
        require(values or restriction in ("real", "nonnegative"), "unknown restriction on weights")
        require(type(has_bias) is bool, "has_bias must be true or false")
        nonnegative = values[0] >= 0 if values else restriction != "real"
        fan_in = integer(fields.get("fan_in", MAX_CONNECTIONS), "fan_in", range(1, 2**63))
        if "fan_in" in fields:
            require(degree == 1, "a limit on fan-in needs degree 1")
            require(not values or 0 in values, "a limit on fan-in needs 0 among the weights")
        return cls(tuple(sources), degree, nonnegative, bool(has_bias), values, fan_in)

    @property
    def is_free(self) -> bool:
        return self.has_bias and not self.nonnegative and not self.values

    @property
    def weight_count(self) -> int:
        return comb(len(self.sources) + self.degree, self.degree) - 1


def _unusual(fields: Record) -> list[str]:
    """How a kind of unit, or a listed unit, differs from the plain one."""
    keys = (key for key in fields if key != "sources" and fields[key] != PLAIN.get(key))
    return [f"{key}: {fields[key]}" for key in keys]


def _in_words(inputs: int, units: list[Record], outputs: list[int]) -> str:
    """A small wiring in full; a large one by its size, and its kinds of unit."""
    connections = sum(len(unit["sources"]) for unit in units)
    if len(units) <= 8 and connections <= 64:
        parts = [
            f"unit {node} reads {', '.join(map(str, unit['sources']))}"
            + "".join(f" with {text}" for text in _unusual(unit))
            for node, unit in enumerate(units, inputs)
        ]
        listed = f"{'; '.join(parts)}; output: {', '.join(map(str, outputs))}"
        return f"network on the inputs 0 to {inputs - 1} ({listed})"
    kinds = {re.sub("shares.*", "shared weights", text) for u in units for text in _unusual(u)}
    some = f" (units have {', '.join(sorted(kinds))})" if kinds else ""
    return f"network with the {len(units)} units and {connections} connections in the claim{some}"


class Question:
    """A claim's units, points and labels. Nodes count from 0 in topological order, inputs first."""

    def __init__(self, claim: Record, labelled: bool = True) -> None:
        self.units: dict[int, Unit] = {}
        self.shares: dict[int, int] = {}  # The earlier unit whose weights a unit has.
        self.has_relu = "hidden" in claim
        if type(shape := claim.get("architecture")) is list:
            kind = record(claim.get("unit", PLAIN), "the kind of unit", _KIND_FIELDS)
            self._read_widths(integers(shape, "widths"), kind)
            require(claim.get("hidden", "relu") == "relu", "unknown hidden units")
            if "readout" in claim:
                self._fix_readout(claim["readout"])
        else:
            require({"unit", "hidden", "readout"}.isdisjoint(claim), "units have their own kinds")
            self._read_units(shape)
        within_limit(sum(u.weight_count for u in self.units.values()), MAX_CONNECTIONS, "weights")
        self.points = self._read_points(claim.get("points"))
        size = len(self.points)
        self.place = f"the {size} points of the {self.inputs}-cube"
        self.is_cube = type(claim["points"]) is dict
        if not self.is_cube:
            self.place = f"the {size} listed point{'s' * (size != 1)} of dimension {self.inputs}"
        given = claim.get("labels") if labelled else ["0" * size] * len(self.outputs)
        self.labels: list[str] = array(given, "labels", len(self.outputs))
        for labels in self.labels:
            require(type(labels) is str and len(labels) == size, "one label a point")
            require(set(labels) <= set("01-"), "a label is 0, 1 or -")

    def _read_widths(self, widths: list[int], kind: Record) -> None:
        require(len(widths) >= 2 and min(widths) >= 1, "widths must be two or more, all positive")
        within_limit(sum(a * b for a, b in pairwise(widths)), MAX_CONNECTIONS, "connections")
        self.inputs = widths[0]
        layer = range(self.inputs)
        for width in widths[1:]:
            unit, layer = Unit.read(layer, kind), range(layer.stop, layer.stop + width)
            self.units |= dict.fromkeys(layer, unit)
        self.outputs = list(layer)
        unusual = _unusual(kind) + ["hidden: ReLU"] * self.has_relu
        self.kind_text = f" ({', '.join(unusual)})" if unusual else ""
        self.name = f"network of shape {'-'.join(map(str, widths))}{self.kind_text}"

    def _fix_readout(self, name: Any) -> None:
        output, *others = self.outputs
        require(not others and self.hidden_sources(output), "a readout is one gate of a layer")
        self.units[output] = Unit.gate(self.units[output].sources, name)
        self.kind_text += f" under a fixed {name.upper()} gate"
        self.name += f" whose output is a fixed {name.upper()} gate"

    def _read_units(self, value: Any) -> None:
        wiring = record(value, "the architecture", {"inputs", "units", "outputs"})
        self.inputs = integer(wiring.get("inputs"), "inputs", range(1, MAX_CONNECTIONS))
        for node, entry in enumerate(array(wiring.get("units"), "units"), self.inputs):
            fields = record(entry, "a unit", {"sources", "shares", "gate", *_KIND_FIELDS})
            sources = integers(fields.get("sources"), "sources")
            increasing = all(a < b for a, b in pairwise([-1, *sources, node]))
            require(sources and increasing, "sources must be earlier nodes, in increasing order")
            unit = Unit.read(sources, fields)
            if "shares" in fields:
                first = self.shares[node] = self.node(fields["shares"])
                alike = replace(unit, sources=self.units[first].sources) == self.units[first]
                alike &= len(sources) == len(self.units[first].sources)
                require(alike and first not in self.shares, "a unit shares with an unlike one")
            self.units[node] = unit
        self.outputs = integers(wiring.get("outputs"), "outputs")
        distinct = len(self.units.keys() & self.outputs)
        require(0 < distinct == len(self.outputs), "outputs must be distinct units")
        self.name = _in_words(self.inputs, wiring["units"], self.outputs)

    def _read_points(self, value: Any) -> Sequence[Vector]:
        if isinstance(value, Vectors):
            return value
        if type(value) is dict:
            cube = record(value, "points", {"cube"}).get("cube")
            within_limit(integer(cube, "cube", [self.inputs]), MAX_CUBE_INPUTS, "Boolean inputs")
            return [bits[::-1] for bits in product([1], *[(0, 1)] * self.inputs)]
        rows = (array(row, "a point", self.inputs) for row in array(value, "points"))
        return [homogeneous([rational(text) for text in row]) for row in beating(rows)]

    @property
    def task(self) -> str:
        tables = ", ".join(self.labels)
        labels = f"the labels {tables} (in row order)" if len(tables) <= 70 else "the listed labels"
        return f"{self.place} {labels}"

    def node(self, value: Any) -> int:
        return integer(value, "the node", self.units)

    def output(self, value: Any) -> int:
        return integer(value, "the output", range(len(self.outputs)))

    def row(self, value: Any) -> int:
        """Return the index of a row, which certificates number from 1."""
        return integer(value, "the row", range(1, len(self.points) + 1)) - 1

    def label(self, output: int, row: int) -> bool:
        require(self.labels[output][row] != "-", "that row is a don't-care")
        return self.labels[output][row] == "1"

    def hidden_sources(self, node: int) -> list[int]:
        return [source for source in self.units[node].sources if source >= self.inputs]

    def features(self, unit: Unit, point: Vector, hidden: Sequence[Any] = ()) -> Vector:
        """What the weights and then the bias multiply, given the hidden sources' values."""
        direct = len(unit.sources) - len(hidden)
        scale = point[-1] if direct else 1
        read = point[:-1] if direct == self.inputs else [point[k] for k in unit.sources[:direct]]
        values = (*read, *(bit * scale for bit in hidden))
        if unit.degree == 1:
            return (*values, scale)
        return tuple(
            prod(factors) * scale ** (unit.degree - size)
            for size in (*range(1, unit.degree + 1), 0)
            for factors in combinations_with_replacement(values, size)
        )

    @cached_property
    def readers(self) -> dict[int, list[int]]:
        """The units that read each unit, in increasing order."""
        readers: dict[int, list[int]] = {node: [] for node in self.units}
        for node in self.units:
            for source in self.hidden_sources(node):
                readers[source].append(node)
        return readers
