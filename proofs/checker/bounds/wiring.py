"""The arguments about skip connections, listed graphs, and layers of other kinds of unit.

Upper ends count unit by unit. Lower ends find full layers inside the wiring.
docs/spec/bounds.md proves them, under "Other wirings".
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, chain, pairwise
from typing import Any

from ..fields import Record, array, integer, integers, record, require
from ..heartbeat import beat
from ..question import Question, Unit
from .capacity import Capacity, End
from .degree import LIFTING
from .kinds import Proved, gated_below, has_zero, is_unrestricted, unit_above
from .layers import REGIONS, rough_above
from .logarithms import Ceiling

CONSTANTS = "constants (an output with a bias may be always 0 or always 1)"
UNIT_BY_UNIT = "unit by unit (each set of weights multiplies the functions by its own choices)"
SUBNETWORKS = "subnetworks (layers that are joined by copies compute all that they do alone)"
COPIES = "copies (a fixed gate of copies of one unit is that unit)"
RAMPS = "ramps (on finitely many points, two ReLU units make a threshold unit)"

_NO_LIMIT = 2**200  # A fan-in above even the product of two widths.
_RULE_FIELDS = {
    "units": set(),
    "rough": set(),
    "constants": set(),
    "merged": {"layers", "step"},
    "embedded": {"copies", "parts"},
}


class Wired:
    """The capacity of widths with a `unit`, `skip`, `readout` or `hidden`, or of listed units."""

    def __init__(self, claim: Record) -> None:
        shape, self._listed_points = claim.get("architecture", []), claim.get("points", [])
        require("degree" not in claim, "the kind of unit gives the degree")
        self._skips = "skip" in claim
        require(claim.get("skip", True) is True, "skip must be true or absent")
        # Widths may be too large to list, so two units stand in for them to read the kind.
        stand_in = {"architecture": shape if type(shape) is dict else [1, 1, 1], "points": []}
        self._graph = graph = Question({**claim, **stand_in}, labelled=False)
        self._is_listed, self._readout = type(shape) is dict, claim.get("readout")
        if self._is_listed:
            require(not self._skips, "listed units have their own sources")
            self._plain = Capacity([graph.inputs, len(graph.outputs)], self._listed_points)
            self.name = f"the {graph.name}"
        else:
            fan_in = claim.get("unit", {}).get("fan_in", _NO_LIMIT)
            self._kind = replace(graph.units[1], sources=(), fan_in=fan_in)
            self._plain = Capacity(shape, self._listed_points, self._kind.degree)
            skips = " with skip connections" if self._skips else ""
            self.name = "-".join(map(str, shape)) + skips + graph.kind_text
            require(
                not self._readout or (len(shape) > 2 and shape[-1] == 1), "a readout is one gate"
            )
            is_alone = len(shape) == 3 and claim.keys().isdisjoint({"unit", "skip", "readout"})
            require(is_alone or not graph.has_relu, "ReLU units must be one plain hidden layer")
        self.place, self._size = self._plain.place, self._plain.size
        inputs = self._plain.widths[0]
        self._has_bits = self._plain.is_cube or len(self._plain.points.bit_columns) == inputs

    def end(self, step: Record) -> End:
        """Check a step, and return the end that it proves."""
        rule = step["rule"]
        if rule not in _RULE_FIELDS:
            require(not self._is_listed, "this rule needs widths")
            if rule in ("layers", "formula"):
                require(not self._skips, "this rule does not count skip connections")
                require(not self._graph.has_relu, "this rule does not count ReLU units")
                return self._plain.end(step)
            can_drop_skips = has_zero(self._kind) or self._kind.has_bias
            require(not self._skips or can_drop_skips, "the skip connections cannot be idle")
            return End("lower", *self._by_layers_below(step))
        record(step, "the step", {"rule", *_RULE_FIELDS[rule]})
        if rule == "rough":
            return End("upper", rough_above(self._sizes(), self._size), {REGIONS, LIFTING})
        if rule == "units":
            bits = self._by_groups() if self._is_listed else self._by_layers()
            if self._size.at_most is not None:
                bits = min(bits, Fraction(self._size.at_most * self._plain.widths[-1]))
            is_lifted = any(unit.degree > 1 for unit in self._graph.units.values())
            return End("upper", bits, {REGIONS, UNIT_BY_UNIT, *([LIFTING] if is_lifted else [])})
        if rule == "constants":
            return End("lower", Fraction(self._free_outputs()), {CONSTANTS})
        bits, lemmas = self._merged(step) if rule == "merged" else self._embedded(step)
        return End("lower", bits, lemmas | {SUBNETWORKS})

    def _by_layers_below(self, step: Record) -> Proved:
        """Check a lower bound about the widths, or about plain layers that they contain."""
        widths, kind = self._plain.widths, self._kind
        if not self._readout and not self._graph.has_relu:
            return _layers_below(self._plain, kind, step)
        if step["rule"] == "contained":
            halved = [widths[0], max(1, widths[1] // 2), widths[-1]]
            inner, lemma = ([*widths[:-2], 1], COPIES) if self._readout else (halved, RAMPS)
            plain = Capacity(inner, self._listed_points, kind.degree)
            inner_step = record(step, "the step", {"rule", "step"}).get("step")
            bits, lemmas = _layers_below(plain, kind, inner_step)
            return bits, lemmas | {lemma}
        is_last = step["rule"] == "gated" and step.get("layer") == len(widths) - 1
        require(is_last, "only the last hidden layer can be read back")
        require(self._readout in (None, "or") or kind.has_bias, "this gate is no OR without a bias")
        has_duals = kind.degree == 1 or is_unrestricted(kind)
        require(self._readout != "and" or has_duals, "these units have no duals")
        joined = widths[-2] - widths[-2] // 2 * (self._readout == "majority")
        return _layers_below(self._plain, kind, step, joined if self._readout else 0)

    def _sizes(self) -> list[tuple[int, int, int]]:
        """Return, for each layer or listed unit, how many units, their sources and their degree."""
        if self._is_listed:
            return [(1, len(unit.sources), unit.degree) for unit in self._graph.units.values()]
        widths = self._plain.widths
        sources = list(accumulate(widths) if self._skips else widths)
        if self._graph.has_relu:  # Once the active units are known, an output is linear in these.
            sources[1] *= widths[0] + 1
        free = widths[1:-1] if self._readout else widths[1:]
        return [(n, read, self._kind.degree) for n, read in zip(free, sources, strict=False)]

    def _group(self, node: int) -> int:
        return self._graph.shares.get(node, node)

    def _free_outputs(self) -> int:
        if not self._is_listed:
            return self._plain.widths[-1] if self._kind.has_bias else 0
        units = [self._graph.units[node] for node in set(map(self._group, self._graph.outputs))]
        return sum(unit.has_bias and unit.quota is None for unit in units)

    def _by_layers(self) -> Fraction:
        """Add up the units' bounds, leaving out those that the fan-in keeps from the outputs."""
        bits, readers = Fraction(0), _NO_LIMIT
        for layer, (width, sources, _) in reversed(list(enumerate(self._sizes()))):
            beat()
            live = min(width, readers * self._kind.fan_in)
            are_bits = self._has_bits or (layer > 0 and not self._skips)
            are_bits &= layer == 0 or not self._graph.has_relu
            bits += live * unit_above(self._kind, sources, self._size, are_bits)
            readers = live + (readers if self._skips and readers < _NO_LIMIT else 0)
        return bits

    def _by_groups(self) -> Fraction:
        """Add up the bounds of the groups of units that have the same weights."""
        groups: dict[int, list[Unit]] = {}
        for node, unit in self._graph.units.items():
            groups.setdefault(self._group(node), []).append(unit)
        bits = Fraction(0)
        for first, members in groups.items():
            beat()
            kind, sources = replace(members[0], sources=()), len(members[0].sources)
            are_bits = self._has_bits or all(u.sources[0] >= self._graph.inputs for u in members)
            options = [len(members) * unit_above(kind, sources, self._size, are_bits)]
            if are_bits:
                options.append(unit_above(kind, sources, Ceiling.power_of_two(sources), True))
            if self._size.at_most and all(unit.sources[-1] < first for unit in members):
                patterns = Ceiling.of(len(members) * self._size.at_most)
                options.append(unit_above(kind, sources, patterns, are_bits))
            bits += min(options)
        return bits

    def _merged(self, step: Record) -> Proved:
        """Bound plain layers, each of which joins consecutive hidden layers of the claim."""
        require(self._skips and has_zero(self._kind), "this rule needs skips that can be idle")
        require(not self._readout, "a readout has no skips")
        widths = self._plain.widths
        ends = [1, *integers(step.get("layers"), "layers"), len(widths)]
        require(all(a < b for a, b in pairwise(ends)), "the layers must be hidden, and increase")
        hidden = [sum(widths[start:end]) for start, end in pairwise(ends[:-1])]
        plain = Capacity([widths[0], *hidden, widths[-1]], self._listed_points, self._kind.degree)
        return _layers_below(plain, self._kind, step.get("step"))

    def _embedded(self, step: Record) -> Proved:
        """Add up the bounds of parts that are full layers once some groups are set to copy."""
        require(self._is_listed, "this rule needs listed units")
        pairs = (array(entry, "a copy", 2) for entry in array(step.get("copies"), "copies"))
        slots = {self._graph.node(node): integer(slot, "a source") for node, slot in pairs}
        carried = self._carried(slots)
        uses, shown = Counter(list(slots)), {carried[node] for node in self._graph.outputs}
        bits, lemmas = Fraction(0), set[str]()
        for entry in array(step.get("parts"), "parts"):
            part = record(entry, "a part", {"layers", "step"})
            layers = [integers(layer, "a layer") for layer in array(part.get("layers"), "layers")]
            require(len(layers) >= 2 and all(layers), "a part has two or more layers")
            uses.update(self._group(self._graph.node(node)) for node in chain(*layers[1:]))
            require(shown.issuperset(layers[-1]), "a part does not reach the outputs")
            kind = self._kind_of(layers, carried)
            plain = Capacity(list(map(len, layers)), self._projected(layers[0]), kind.degree)
            part_bits, needed = _layers_below(plain, kind, part.get("step"))
            bits, lemmas = bits + part_bits, lemmas | needed
        require(max(uses.values(), default=1) == 1, "one set of weights is used twice")
        return bits, lemmas

    def _carried(self, slots: dict[int, int]) -> list[int]:
        """Return, for each node, the node whose value it has if these groups copy these sources."""
        carried = list(range(self._graph.inputs))
        for node, unit in self._graph.units.items():
            if (slot := slots.get(self._group(node))) is None:
                carried.append(node)
                continue
            source = unit.sources[integer(slot, "a source", range(len(unit.sources)))]
            can_rise = unit.has_bias and (not unit.values or unit.values[-1] > 0)
            require(can_rise and (has_zero(unit) or len(unit.sources) == 1), "a unit cannot copy")
            carried.append(
                carried[source] if self._has_bits or source >= self._graph.inputs else node
            )
        return carried

    def _kind_of(self, layers: Sequence[Sequence[int]], carried: Sequence[int]) -> Unit:
        """Check that each unit reads all of the layer below, and return the units' one kind."""
        kind = replace(self._graph.units[layers[1][0]], sources=())
        require(kind.quota is None, "a fixed gate has no choice")
        for below, layer in pairwise(layers):
            for unit in map(self._graph.units.__getitem__, layer):
                beat()
                require(replace(unit, sources=()) == kind, "the units of a part differ in kind")
                read = set(map(carried.__getitem__, unit.sources))
                require(read.issuperset(below), "a unit does not read all of the layer below")
                require(
                    has_zero(kind) or len(unit.sources) == len(below), "a source cannot be idle"
                )
        return kind

    def _projected(self, columns: Sequence[int]) -> Any:
        """Return the points with only these coordinates, as a claim lists them."""
        is_increasing = all(a < b for a, b in pairwise([-1, *columns, self._graph.inputs]))
        require(is_increasing, "a part begins with inputs, in increasing order")
        if self._plain.is_cube:
            return {"cube": len(columns)}
        return [[row[column] for column in columns] for row in self._listed_points]


def _layers_below(plain: Capacity, kind: Unit, step: Any, joined: int = 0) -> Proved:
    """Check a lower bound for full layers of this kind, with the widths and points of `plain`."""
    require(type(step) is dict and type(step.get("rule")) is str, "a step needs a rule")
    widths = plain.widths
    if step["rule"] != "gated":
        is_plain = is_unrestricted(kind) and kind.fan_in >= max(widths[:-1])
        require(is_plain, "this rule needs unrestricted units")
        side, bits, lemmas = plain.end(step)
        require(side == "lower", "a lower end is needed here")
        return bits, lemmas
    record(step, "the step", {"rule", "layer", "columns"})
    layer = integer(step.get("layer"), "the layer", range(2, len(widths) + 1))
    inputs = widths[0]
    if "columns" in step or not plain.is_cube:
        inputs = plain.points.shattered(step.get("columns"))
        require(plain.points.bit_columns.issuperset(step["columns"]), "a column is not 0 and 1")
        require(has_zero(kind) or inputs == widths[0], "the other columns cannot be idle")
    return gated_below([inputs, *widths[1:]], kind, layer, joined)
