"""The arguments for skip connections, graphs and restricted units, as steps for the checker.

Units below some depth copy inputs upwards. Units at that depth that then read the same inputs
form a layer, units that read all of a layer form the next, and copies lead the last to outputs.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate, islice

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import plural
from threshcap.models.evidence import Step
from threshcap.models.points import PointSet
from threshcap.models.units import UnitKind, UnitSpec
from threshcap.solver.bounds.plan_search import best_plan, first_layer_plan
from threshcap.solver.bounds.proposals import Proposal, by_counting, by_plan, on_cube, on_points

__all__ = ["CONSTANTS", "on_wiring"]

_DEPTHS_TRIED = 5
_MOST_LAYERS = 100

CONSTANTS = Proposal("the biases of the outputs", {"rule": "constants"})

_UPPER_RULES = ("layers", "formula")
_LAYERS_GATED = 4
_PLANS_SEARCHED = 8
_EMBEDDINGS_ON_POINTS = 2

# Yields the lower arguments for full layers of these widths and this kind, on these points.
_Below = Callable[[tuple[int, ...], UnitKind, PointSet | None], Iterator[Proposal]]


@dataclass(frozen=True)
class Embedding:
    """Which source each copying group repeats, and the nodes of each part, layer by layer."""

    copies: dict[int, int]
    parts: list[list[list[int]]]


def embeddings(
    architecture: Architecture, has_bits: bool, deadline: Deadline
) -> Iterator[Embedding]:
    """Yield an embedding for each of the likeliest depths. Only inputs that are bits are copied."""
    graph = _Graph(architecture)
    by_depth: defaultdict[int, dict[int, int]] = defaultdict(dict)
    for node, depth in enumerate(graph.depths):
        if depth and not architecture.spec(node).kind.gate:
            by_depth[depth].setdefault(graph.group[node], node)

    def weight(depth: int) -> tuple[int, int]:
        fan_ins = (len(architecture.spec(node).sources) for node in by_depth[depth].values())
        return sum(size * min(size, architecture.inputs) for size in fan_ins), depth

    heaviest = sorted(by_depth, key=weight, reverse=True)[:_DEPTHS_TRIED]
    for depth in dict.fromkeys([*heaviest, *sorted(by_depth)[:1]]):
        nodes = list(by_depth[depth].values())
        choices = [nodes]
        if any(graph.depths[graph.group[node]] < depth for node in nodes):
            # In a recurrent graph the same groups must also carry the inputs.
            choices = [nodes[:: max(len(nodes) // kept, 1)][:kept] for kept in _shares(len(nodes))]
        for active in choices:
            deadline.check()
            search = _PartialEmbedding(graph, has_bits, deadline)
            if parts := search.parts(active, depth):
                yield Embedding(search.copies, parts)


def _shares(amount: int) -> list[int]:
    return sorted({1, max(amount // 3, 1), amount})


def _can_ignore(kind: UnitKind) -> bool:
    return kind.gate is None and (kind.values is None or 0 in kind.values)


def _can_copy(spec: UnitSpec) -> bool:
    kind = spec.kind
    can_rise = kind.has_bias and (kind.values is None or kind.values[-1] > 0)
    return can_rise and (_can_ignore(kind) or len(spec.sources) == 1)


class _Graph:
    """Each node's depth, readers and group, where a group goes by its first node."""

    def __init__(self, architecture: Architecture) -> None:
        self.inputs, self.spec = architecture.inputs, architecture.spec
        self.outputs = set(architecture.output_nodes)
        self.members = {group[0]: group for group in architecture.weight_groups}
        self.group = {node: first for first, group in self.members.items() for node in group}
        self.depths = [0] * self.inputs
        self.readers: defaultdict[int, list[int]] = defaultdict(list)
        for node, unit in enumerate(architecture.units, self.inputs):
            self.depths.append(1 + max(map(self.depths.__getitem__, unit.sources)))
            for source in unit.sources:
                self.readers[source].append(node)


class _PartialEmbedding:
    """An embedding under construction: the groups that copy, and those that are taken."""

    def __init__(self, graph: _Graph, has_bits: bool, deadline: Deadline) -> None:
        self._graph, self._has_bits, self._deadline = graph, has_bits, deadline
        self.copies: dict[int, int] = {}
        self._taken: set[int] = set()
        self._dead_ends: set[int] = set()

    def parts(self, active: Sequence[int], depth: int) -> list[list[list[int]]]:
        """Return the parts whose first units are among `active`, which lie at this depth."""
        graph = self._graph
        self._taken = {graph.group[node] for node in active}
        carried = self._copy_inputs(depth)
        alike: defaultdict[tuple[tuple[int, ...], UnitKind], list[int]] = defaultdict(list)
        for node in active:
            spec = graph.spec(node)
            read = tuple(sorted({carried[source] for source in spec.sources if source in carried}))
            if read and (_can_ignore(spec.kind) or len(read) == len(spec.sources)):
                alike[read, spec.kind].append(node)
        ranked = sorted(alike, key=lambda key: -len(alike[key]) * len(key[0]) ** 2)
        parts = (self._part([list(read), alike[read, kind]], kind) for read, kind in ranked)
        return list(filter(None, parts))

    def _copy_inputs(self, depth: int) -> dict[int, int]:
        """Set the groups below a depth to copy, and return the input that each node then holds."""
        graph = self._graph
        carried = {node: node for node in range(graph.inputs)}
        uses: defaultdict[int, Counter[int]] = defaultdict(Counter)
        for node in range(graph.inputs, len(graph.depths)) if self._has_bits else []:
            spec, first, level = graph.spec(node), graph.group[node], graph.depths[node]
            if level >= depth:
                continue
            self._deadline.check()
            if node == first and first not in self._taken and _can_copy(spec):
                self.copies[first] = self._least_used(first, carried, uses[level])
            if first in self.copies and spec.sources[self.copies[first]] in carried:
                carried[node] = carried[spec.sources[self.copies[first]]]
                uses[level][carried[node]] += 1
        return carried

    def _least_used(self, first: int, carried: dict[int, int], uses: Counter[int]) -> int:
        """Choose the source at which a group copies the inputs that its depth has least of."""
        graph = self._graph

        def cost(sources: Sequence[int]) -> tuple[int, int]:
            lost = sum(graph.group.get(source) in self._taken for source in sources)
            lost += sources[0] not in carried
            return lost, sum(uses[carried[source]] for source in sources if source in carried)

        slots = zip(*(graph.spec(node).sources for node in graph.members[first]), strict=True)
        costs = list(map(cost, slots))
        return costs.index(min(costs))

    def _part(self, layers: list[list[int]], kind: UnitKind) -> list[list[int]] | None:
        """Add full layers on top, and keep as many as can be led to outputs."""
        graph = self._graph
        while len(layers) < _MOST_LAYERS and not graph.outputs.issuperset(layers[-1]):
            self._deadline.check()
            counts = Counter(reader for node in layers[-1] for reader in graph.readers[node])
            above = []
            for node, count in counts.items():
                spec = graph.spec(node)
                is_full = count == len(layers[-1]) and spec.kind == kind
                fits = is_full and (_can_ignore(kind) or count == len(spec.sources))
                if fits and self._is_unused(node) and (count > 1 or not _can_copy(spec)):
                    above.append(node)
                    self._taken.add(graph.group[node])
            if not above:
                break
            layers.append(above)
        while len(layers) > 1:
            *below, last_layer = layers
            if shown := list(filter(self._lead_to_output, last_layer)):
                return [*below, shown]
            self._taken.difference_update(map(graph.group.__getitem__, last_layer))
            layers = below
        return None

    def _is_unused(self, node: int) -> bool:
        group = self._graph.group[node]
        return group not in self._taken and group not in self.copies

    def _lead_to_output(self, start: int) -> bool:
        """Set groups to copy along a path from this node to an output, if a search finds one."""
        graph = self._graph
        path, pending = [start], [iter(graph.readers[start])]
        added: list[int | None] = [None]
        while path and path[-1] not in graph.outputs:
            node = next(pending[-1], None)
            if node is None:
                self._dead_ends.add(path.pop())
                pending.pop()
                if (group := added.pop()) is not None:
                    del self.copies[group]
                continue
            spec, group = graph.spec(node), graph.group[node]
            if node in self._dead_ends or group in self._taken or not _can_copy(spec):
                continue
            if group not in self.copies:
                self.copies[group] = spec.sources.index(path[-1])
                added.append(group)
            elif spec.sources[self.copies[group]] == path[-1]:
                added.append(None)
            else:
                continue
            path.append(node)
            pending.append(iter(graph.readers[node]))
        return bool(path)


def on_wiring(
    architecture: Architecture, points: PointSet | None, max_rank: int, deadline: Deadline
) -> Iterator[Proposal]:
    """Yield the arguments for any architecture, on the points or else on the cube."""

    def below(widths: tuple[int, ...], kind: UnitKind, on: PointSet | None) -> Iterator[Proposal]:
        if not _is_plain(widths, kind):
            return _gated(widths, kind, on, deadline)
        if on is None:
            proposals = on_cube(widths, kind.degree, deadline)
        else:
            proposals = on_points(widths, kind.degree, on, max_rank, deadline)
        return (each for each in proposals if each.step["rule"] not in _UPPER_RULES)

    has_skips, architecture = architecture.has_skips, architecture.without_skips()
    widths, kind = architecture.widths, architecture.kind
    yield Proposal("counting unit by unit", {"rule": "units"})
    if widths is None:
        has_bits = points is None or (points.rows.min() >= 0 and points.rows.max() <= 1)
        found = embeddings(architecture, has_bits, deadline)
        if points is None:
            yield from (_on_cube(architecture, each, deadline) for each in found)
        else:
            for each in islice(found, _EMBEDDINGS_ON_POINTS):
                yield from _on_points(architecture, each, points, below)
    else:
        has_zero = kind.values is None or 0 in kind.values
        is_uniform = not architecture.readout and not architecture.has_relu
        if not has_skips or has_zero or kind.has_bias:
            if is_uniform:
                yield from below(widths, kind, points)
            else:
                yield from _contained(architecture, points, below)
                yield from _last_gated(architecture, points, deadline)
        if not has_skips and not architecture.has_relu:
            counting = by_counting(widths, kind.degree)
            yield Proposal(f"{counting.description}, for any weights", counting.step)
        elif has_zero and is_uniform:
            yield from _merged(widths, kind, points, below)
    yield CONSTANTS


def _is_plain(widths: tuple[int, ...], kind: UnitKind) -> bool:
    """Whether layers of these widths lose nothing by being of this kind."""
    widest = max(widths[:-1])
    return kind.absorbs_negation and (kind.fan_in or widest) >= widest


def _gated(
    widths: tuple[int, ...],
    kind: UnitKind,
    points: PointSet | None,
    deadline: Deadline,
    layers: Sequence[int] = (),
) -> Iterator[Proposal]:
    """Yield the argument by gating for `layers`, or else for layer 2 and those that hold most."""
    fields = {}
    if points is not None:
        from threshcap.solver.bounds.proposals import PointStructure

        columns = PointStructure(points, deadline).shattering(only_bits=True).columns
        if not columns or (len(columns) < widths[0] and kind.values and 0 not in kind.values):
            return
        fields, widths = {"columns": columns}, (len(columns), *widths[1:])
    sizes = zip(accumulate(widths, min), widths[1:], strict=False)
    weight = {layer: inputs * width for layer, (inputs, width) in enumerate(sizes, 2)}
    heaviest = sorted(weight, key=lambda k: -weight[k])[:_LAYERS_GATED]
    for layer in layers or dict.fromkeys([2, *heaviest]):
        step = {"rule": "gated", "layer": layer, **fields}
        yield Proposal(f"reading back the units of layer {layer}", step)


def _last_gated(
    architecture: Architecture, points: PointSet | None, deadline: Deadline
) -> Iterator[Proposal]:
    """Yield the argument by gating for a ReLU layer, or for one whose readout can act as an OR."""
    kind, readout = architecture.kind, architecture.readout
    widths = architecture.inputs, *architecture.layer_widths
    has_duals = kind.degree == 1 or kind.absorbs_negation
    if readout in (None, "or") or (kind.has_bias and (readout == "majority" or has_duals)):
        yield from _gated(widths, kind, points, deadline, [len(widths) - 1])


def _contained(
    architecture: Architecture, points: PointSet | None, below: _Below
) -> Iterator[Proposal]:
    """Yield the arguments for the plain layers that a readout or a ReLU layer can imitate."""
    *lower, last, outputs = architecture.inputs, *architecture.layer_widths
    inner = (*lower, 1) if architecture.readout else (*lower, max(1, last // 2), outputs)
    for description, step in below(inner, architecture.kind, points):
        contained = {"rule": "contained", "step": step}
        yield Proposal(f"{description}, of {_subnetwork_text(inner)}", contained)


def _merged(
    widths: tuple[int, ...], kind: UnitKind, points: PointSet | None, below: _Below
) -> Iterator[Proposal]:
    """Yield the arguments with the hidden layers left out, or joined into one or two."""
    last = len(widths) - 1
    for ends in [], [last], [(last + 2) // 2, last]:
        if len(ends) < last - 1:
            hidden = (sum(widths[a:b]) for a, b in zip([1, *ends], ends, strict=False))
            inner = (widths[0], *hidden, widths[-1])
            for description, step in below(inner, kind, points) if max(inner) <= 10**18 else []:
                merged = {"rule": "merged", "layers": ends, "step": step}
                yield Proposal(f"{description}, of {_subnetwork_text(inner)}", merged)


def _on_cube(architecture: Architecture, embedding: Embedding, deadline: Deadline) -> Proposal:
    """Return the argument that adds up all the parts of an embedding."""

    @cache
    def inner(widths: tuple[int, ...], kind: UnitKind) -> Step:
        if not _is_plain(widths, kind):
            return {"rule": "gated", "layer": 2}
        if inner.cache_info().currsize >= _PLANS_SEARCHED:
            return by_plan(first_layer_plan(widths)).step
        return by_plan(best_plan(widths, kind.degree, deadline)).step

    shapes = [tuple(map(len, part)) for part in embedding.parts]
    steps = [
        inner(widths, architecture.spec(part[1][0]).kind)
        for widths, part in zip(shapes, embedding.parts, strict=True)
    ]
    description = _subnetwork_text(shapes[0])
    if len(shapes) > 1:
        description += f" and {plural(len(shapes) - 1, 'other')}"
    return Proposal(description, _embedded(embedding, steps))


def _on_points(
    architecture: Architecture, embedding: Embedding, points: PointSet, below: _Below
) -> Iterator[Proposal]:
    """Yield each argument about the first part of an embedding."""
    part = embedding.parts[0]
    widths, kind = tuple(map(len, part)), architecture.spec(part[1][0]).kind
    rows = points.rows[:, [*part[0], -1]].tolist()
    projected = PointSet.from_ratios([(x, scale) for x in row] for *row, scale in rows)
    for description, step in below(widths, kind, projected):
        alone = _embedded(replace(embedding, parts=[part]), [step])
        yield Proposal(f"{description}, on {_subnetwork_text(widths)}", alone)


def _embedded(embedding: Embedding, steps: list[Step]) -> Step:
    pairs = zip(embedding.parts, steps, strict=True)
    return {
        "rule": "embedded",
        "copies": list(map(list, embedding.copies.items())),
        "parts": [{"layers": layers, "step": step} for layers, step in pairs],
    }


def _subnetwork_text(widths: tuple[int, ...]) -> str:
    shape = "-".join(map(str, widths)) if len(widths) <= 8 else f"of {len(widths)} layers"
    return f"a subnetwork {shape}"
