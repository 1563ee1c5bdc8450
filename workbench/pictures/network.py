"""A network in layers, with its weights on the edges and its parts in colour."""

from collections.abc import Sequence
from itertools import chain, pairwise
from math import ceil, hypot
from random import Random

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.typing import ColorType

from threshcap.models.network import Network, node_names, unit_terms
from threshcap.models.sum_ranges import is_relu
from threshcap.pictures.canvas import BLUE, GREY, ORANGE, short_name, short_number

__all__ = ["Wiring"]

_NAMED_PER_LAYER = 20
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


class Wiring:
    """Places are in inches, so `size` is the room that the picture needs."""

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
        height = gap * tallest if self._is_named else 7.0
        step = min(2.4 if tallest < 4 else 3.2 if self._is_named else 4.5, 18 / len(layers))
        self.size = step * (len(layers) - 1) + 1.6, height + 0.5
        self._radii: dict[int, float] = {}
        self._places: dict[int, _Place] = {}
        for depth, nodes in layers.items():
            spacing = min(height / len(nodes), 1.6 * gap)
            radius = _RADIUS if self._is_named else min(0.1, 0.4 * step, 0.4 * spacing)
            self._radii |= dict.fromkeys(nodes, radius)
            for k, node in enumerate(nodes):
                self._places[node] = depth * step, spacing * ((len(nodes) - 1) / 2 - k)

    def draw(self, axes: Axes) -> None:
        width, height = self.size
        axes.set(xlim=(-0.8, width - 0.8), ylim=(-height / 2, height / 2))
        axes.set_axis_off()
        handles = [*self._draw_nodes(axes), *self._draw_edges(axes)]
        columns = max(2, int(width / 1.7))
        axes.legend(handles=handles, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=columns)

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
            s=[max(144 * radius, 3) ** 2 for radius in radii],
            c=[colours[role] for role in roles],
            edgecolors="#333333",
            linewidths=[0.8 * (radius > 0.04) for radius in radii],
            zorder=3,
            rasterized=len(roles) > _VECTOR_ITEMS,
        )
        if self._is_named:
            for node in self._places:
                self._label(axes, node)
        return [
            Line2D(
                [], [], ls="", marker="o", ms=9, mfc=colour, mec="#333333", label=short_name(role)
            )
            for role, colour in colours.items()
        ]

    def _label(self, axes: Axes, node: int) -> None:
        """A short name goes inside the node, and a long one beside it."""
        network, place = self._network, self._places[node]
        name, lines = short_name(self._names[node]), []
        if node >= network.architecture.inputs:
            bias = network.units[node - network.architecture.inputs].bias
            relu = ["ReLU", "+" * (bias >= 0) + short_number(bias)]
            lines = relu if is_relu(network, node) else [f"≥ {short_number(-bias)}"]
        if len(name) <= 6:
            lines.insert(0, name)
        elif self._depths[node] in (0, max(self._depths)):
            side = 1 if self._depths[node] else -1
            x = place[0] + side * (_RADIUS + 0.08)
            axes.text(x, place[1], name, ha="left" if side > 0 else "right", va="center")
        else:
            axes.text(place[0], place[1] + _RADIUS + 0.03, name, ha="center", va="bottom")
        size = min(8.5, 50 / max(map(len, lines), default=1), 25 / (len(lines) or 1))
        axes.text(*place, "\n".join(lines), ha="center", va="center", size=size, zorder=4)
        terms = [
            "+" * (weight > 0)
            + "·".join([short_number(weight), *(short_name(self._names[n], 10) for n in nodes)])
            for weight, nodes in self._higher.get(node, [])
        ]
        if len(terms) > _TERMS_SHOWN:
            terms[_TERMS_SHOWN - 1 :] = [f"and {len(terms) - _TERMS_SHOWN + 1:,} more terms"]
        below = place[1] - _RADIUS - 0.05
        axes.text(place[0], below, "\n".join(terms), ha="center", va="top", size=7.5, zorder=4)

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
                linewidths=[thickness * (0.7 + 1.6 * (abs(w or 0) / largest)) for _, w in edges],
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
                text, colour = short_number(weight), _edge_colour(weight)
                axes.text(*taken[-1], text, c=colour, ha="center", va="center", size=8, bbox=box)
        kinds = {BLUE: "weight > 0", ORANGE: "weight < 0", GREY: "only in products"}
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
        """An edge that skips a layer bends outwards, so as not to seem to end in it."""
        (x, y), (far_x, far_y) = self._places[source], self._places[node]
        bend = 0.0
        if self._depths[node] - self._depths[source] > 1:
            bend = 1.7 if y + far_y >= 0 else -1.7
        return x + stop * (far_x - x), y + stop * (far_y - y) + bend * stop * (1 - stop)


def _edge_colour(weight: int | None) -> str:
    return GREY if weight is None else BLUE if weight > 0 else ORANGE


def _clearance(place: _Place, taken: Sequence[_Place], paths: Sequence[list[_Place]]) -> float:
    """How far a label would be from other labels and other edges, up to what is enough."""
    gaps = [0.17, *(max(abs(place[0] - x) / 1.6, abs(place[1] - y)) for x, y in taken)]
    for (x, y), (far_x, far_y) in chain.from_iterable(map(pairwise, paths)):
        if x <= place[0] <= far_x:
            area = (far_x - x) * (place[1] - y) - (far_y - y) * (place[0] - x)
            gaps.append(1.5 * abs(area) / hypot(far_x - x, far_y - y))
    return min(gaps)


def _colours(roles: Sequence[str], is_pale: bool) -> dict[str, ColorType]:
    """Pale colours lie behind text; small nodes need strong ones."""
    order = [4, 8, 16, 12, 18, 2, 0, 10, 6]  # Those of the edges come late.
    palette = [colormaps["tab20"](k + is_pale) for k in order]
    palette += [colormaps["tab20"](k + (not is_pale)) for k in order]
    parts = [role for role in dict.fromkeys(roles) if role not in ("input", "spare")]
    colours = dict(zip(parts, palette * ceil(len(parts) / len(palette)), strict=False))
    spare = {"spare": "white"} if "spare" in roles else {}
    return {"input": "#e8e8e8" if is_pale else "#999999", **colours, **spare}
