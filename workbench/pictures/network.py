"""A network in layers, with its weights on the edges and its parts in colour."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import chain, cycle, pairwise
from math import hypot
from random import Random

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.typing import ColorType

from threshcap.models.network import Network, node_names, unit_terms
from threshcap.models.sum_ranges import is_relu
from threshcap.pictures.canvas import legend_below, short_name, short_number

__all__ = ["Diagram"]

# Blue and orange are the two classes of the plane, which may stand beside the network.
_POSITIVE, _NEGATIVE, _IN_PRODUCTS = "#00845f", "#9a3fb5", "#a08a5a"
_NAMED_PER_LAYER = 20
_NAMED_ENDS = 64
_NAMED_LAYERS = 12
_LABELLED_EDGES = 64
_VECTOR_ITEMS = 3000
_MOST_EDGES = 10_000
_TERMS_SHOWN = 6
_BEND_STEPS = 16
_RADIUS = 0.27
# Where on its edge a weight may stand, from the best place on.
_STOPS = sorted((k / 40 for k in range(7, 34)), key=lambda stop: abs(stop - 0.6))

_Place = tuple[float, float]


class Diagram:
    """The layout of a network. Places are in inches, so `size` is the room that it needs."""

    def __init__(self, network: Network) -> None:
        self._network, architecture = network, network.architecture
        self._names = node_names(architecture, network.input_names, network.output_names)
        self._depths = [0] * architecture.inputs
        # The weight of an edge is None if only higher terms use it.
        self._edges: dict[tuple[int, int], int | None] = {}
        self._higher: dict[int, list[tuple[int, list[int]]]] = {}
        for node, unit in enumerate(network.units, architecture.inputs):
            spec = architecture.spec(node)
            self._depths.append(1 + max(self._depths[source] for source in spec.sources))
            for weight, nodes in unit_terms(unit, spec):
                if nodes[1:]:
                    self._higher.setdefault(node, []).append((weight, nodes))
                for source in nodes:
                    self._edges.setdefault((source, node), None if nodes[1:] else weight)
        layers: dict[int, list[int]] = {}
        for node, depth in enumerate(self._depths):
            layers.setdefault(depth, []).append(node)
        tallest = max(map(len, layers.values()))
        self._is_named = tallest <= _NAMED_PER_LAYER and len(layers) <= _NAMED_LAYERS
        gap = 1.5 if self._higher else 0.85
        ends = max(architecture.inputs, len(architecture.output_nodes))
        height = gap * tallest if self._is_named else max(7.0, 0.14 * min(ends, _NAMED_ENDS))
        step = min(2.4 if tallest < 4 else 3.2 if self._is_named else 4.5, 18 / len(layers))
        self.size = step * (len(layers) - 1) + 1.6, height + 0.5
        self._scale = 1.0
        self._radii: dict[int, float] = {}
        self._places: dict[int, _Place] = {}
        for depth, nodes in layers.items():
            spacing = min(height / len(nodes), 1.6 * gap)
            radius = _RADIUS if self._is_named else min(0.1, 0.4 * step, 0.4 * spacing)
            self._radii |= dict.fromkeys(nodes, radius)
            for k, node in enumerate(nodes):
                self._places[node] = depth * step, spacing * ((len(nodes) - 1) / 2 - k)

    def draw(self, axes: Axes, scale: float) -> None:
        """Draw it, with nodes and text shrunk by `scale` for axes that are smaller than `size`."""
        self._scale = scale
        width, height = self.size
        axes.set(xlim=(-0.8, width - 0.8), ylim=(-height / 2, height / 2))
        axes.set_axis_off()
        handles = [*self._draw_nodes(axes), *self._draw_edges(axes)]
        legend_below(axes, handles, max(2, int(scale * width / 1.7)), points=0)

    def _draw_nodes(self, axes: Axes) -> list[Line2D]:
        network, architecture = self._network, self._network.architecture
        roles = ["input"] * architecture.inputs
        for node in range(architecture.inputs, len(self._names)):
            part = network.parts[node - architecture.inputs] if network.parts else ""
            roles.append(part or ("output" if node in architecture.output_nodes else "hidden"))
        colours = _colours(roles, is_pale=self._is_named)
        xs, ys = zip(*(self._places[node] for node in range(len(roles))), strict=True)
        radii = [self._radii[node] for node in range(len(roles))]
        axes.scatter(
            xs,
            ys,
            s=[max(144 * self._scale * radius, 3) ** 2 for radius in radii],
            c=[colours[role] for role in roles],
            edgecolors="#333333",
            linewidths=[0.8 * (radius > 0.04) for radius in radii],
            zorder=3,
            rasterized=len(roles) > _VECTOR_ITEMS,
        )
        if self._is_named:
            for node in self._places:
                self._label(axes, node)
        else:
            self._name_ends(axes, range(architecture.inputs), -1)
            self._name_ends(axes, architecture.output_nodes, 1)
        return [
            Line2D(
                [], [], ls="", marker="o", ms=9, mfc=colour, mec="#333333", label=short_name(role)
            )
            for role, colour in colours.items()
        ]

    def _name_ends(self, axes: Axes, nodes: Sequence[int], side: int) -> None:
        """Name as many inputs or outputs as have room, the most heavily weighted first."""
        load: Counter[int] = Counter()
        for (source, _), weight in self._edges.items():
            load[source] += abs(weight or 0)
        taken: list[_Place] = []
        for node in sorted(nodes, key=lambda node: -load[node]):
            x, y = self._places[node]
            if all(x != other_x or abs(y - other_y) > 0.13 for other_x, other_y in taken):
                taken.append((x, y))
                x += side * (self._radii[node] + 0.06)
                self._text(axes, x, y, short_name(self._names[node], 28), 7.5, side)

    def _text(self, axes: Axes, x: float, y: float, text: str, size: float, side: int = 0) -> Text:
        """Write text that is centred on a place, or lies to its left (-1) or right (1)."""
        align = ("center", "left", "right")[side]
        return axes.text(x, y, text, ha=align, va="center", size=size * self._scale, zorder=4)

    def _label(self, axes: Axes, node: int) -> None:
        """Write a node's name and threshold. A short name goes inside, and a long one beside."""
        network, place = self._network, self._places[node]
        name, lines = short_name(self._names[node]), []
        if node >= network.architecture.inputs:
            bias = network.units[node - network.architecture.inputs].bias
            relu = ["ReLU", _signed(bias)]
            lines = relu if is_relu(network, node) else [f"≥ {short_number(-bias)}"]
        if len(name) <= 6:
            lines.insert(0, name)
        elif self._depths[node] in (0, max(self._depths)):
            side = 1 if self._depths[node] else -1
            x = place[0] + side * (_RADIUS + 0.08)
            self._text(axes, x, place[1], name, 9, side)
        else:
            self._text(axes, place[0], place[1] + _RADIUS + 0.1, name, 9)
        size = min(8.5, 50 / max(map(len, lines), default=1), 25 / (len(lines) or 1))
        self._text(axes, *place, "\n".join(lines), size)
        terms = [
            "·".join([_signed(weight), *(short_name(self._names[n], 10) for n in nodes)])
            for weight, nodes in self._higher.get(node, [])
        ]
        if len(terms) > _TERMS_SHOWN:
            terms[_TERMS_SHOWN - 1 :] = [f"and {len(terms) - _TERMS_SHOWN + 1:,} more terms"]
        below = place[1] - _RADIUS - 0.05
        self._text(axes, place[0], below, "\n".join(terms), 7.5).set_verticalalignment("top")

    def _draw_edges(self, axes: Axes) -> list[Line2D]:
        edges = list(self._edges.items())
        if len(edges) > _MOST_EDGES:
            edges = Random(0).sample(edges, _MOST_EDGES)
        largest = max((abs(weight or 0) for _, weight in edges), default=0) or 1
        is_labelled = self._is_named and len(edges) <= _LABELLED_EDGES
        thickness = min(1.0, max(0.25, 12 / (len(edges) + 1) ** 0.5))
        paths = {ends: self._path(*ends) for ends, _ in edges}
        axes.add_collection(
            LineCollection(
                list(paths.values()),
                colors=[_edge_colour(weight) for _, weight in edges],
                linewidths=[
                    self._scale * thickness * (0.7 + 1.6 * (abs(w or 0) / largest))
                    for _, w in edges
                ],
                alpha=thickness**0.5 * 0.85,
                rasterized=len(edges) > _VECTOR_ITEMS,
            )
        )
        taken: list[_Place] = []
        for ends, weight in edges if is_labelled else ():
            if weight:
                stops = [self._along(*ends, stop) for stop in _STOPS]
                others = [path for other, path in paths.items() if other != ends]
                taken.append(max(stops, key=lambda place: _clearance(place, taken, others)))
                box = {"boxstyle": "round,pad=0.12", "fc": "white", "ec": "none"}
                text = self._text(axes, *taken[-1], short_number(weight), 8)
                text.set(color=_edge_colour(weight), bbox=box)
        kinds = {_POSITIVE: "weight > 0", _NEGATIVE: "weight < 0", _IN_PRODUCTS: "only in products"}
        used = {_edge_colour(weight) for _, weight in edges}
        handles = [Line2D([], [], c=c, label=text) for c, text in kinds.items() if c in used]
        if not is_labelled and edges:
            note = f"thickest: {short_number(largest)}"
            if len(edges) < len(self._edges):
                note = f"{len(edges):,} of {len(self._edges):,} edges shown"
            handles.append(Line2D([], [], ls="", label=note))
        return handles

    def _path(self, source: int, node: int) -> list[_Place]:
        steps = _BEND_STEPS if self._depths[node] - self._depths[source] > 1 else 1
        return [self._along(source, node, k / steps) for k in range(steps + 1)]

    def _along(self, source: int, node: int, stop: float) -> _Place:
        """Return the place a share `stop` along an edge. One that skips a layer bends outwards."""
        (x, y), (far_x, far_y) = self._places[source], self._places[node]
        bend = 0.0
        if self._depths[node] - self._depths[source] > 1:
            bend = 1.7 if y + far_y >= 0 else -1.7
        return x + stop * (far_x - x), y + stop * (far_y - y) + bend * stop * (1 - stop)


def _signed(number: int | Fraction) -> str:
    return short_number(number) if number < 0 else f"+{short_number(number)}"


def _edge_colour(weight: int | None) -> str:
    return _IN_PRODUCTS if weight is None else _POSITIVE if weight > 0 else _NEGATIVE


def _clearance(place: _Place, taken: Sequence[_Place], paths: Sequence[list[_Place]]) -> float:
    """Return a label's distance from the nearest other label or edge, up to 0.17 inches."""
    gaps = [0.17, *(max(abs(place[0] - x) / 1.6, abs(place[1] - y)) for x, y in taken)]
    for (x, y), (far_x, far_y) in chain.from_iterable(map(pairwise, paths)):
        if x <= place[0] <= far_x:
            area = (far_x - x) * (place[1] - y) - (far_y - y) * (place[0] - x)
            gaps.append(1.5 * abs(area) / hypot(far_x - x, far_y - y))
    return min(gaps)


def _colours(roles: Sequence[str], is_pale: bool) -> dict[str, ColorType]:
    """Give each role a colour: pale behind text, and strong for small nodes."""
    order = [16, 12, 18, 10, 6, 0, 2, 4, 8]  # Those of the plane and of the edges come late.
    palette = [colormaps["tab20"](k + is_pale) for k in order]
    palette += [colormaps["tab20"](k + (not is_pale)) for k in order]
    parts = [role for role in dict.fromkeys(roles) if role not in ("input", "spare")]
    if parts == ["output"]:  # It has the colour that it would have above a hidden layer.
        palette = palette[1:]
    colours = dict(zip(parts, cycle(palette), strict=False))
    spare = {"spare": "white"} if "spare" in roles else {}
    return {"input": "#e8e8e8" if is_pale else "#999999", **colours, **spare}
