"""Labelled points in the plane, with the lines that separate them or the hulls that cross."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product
from math import atan2, isqrt, lcm
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from threshcap.models.base.matrices import Floats, Integers
from threshcap.models.evidence import Term, Witness
from threshcap.models.network import Network, node_names
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.models.sum_ranges import exact_sums, is_relu
from threshcap.pictures.canvas import BLUE, GREY, ORANGE, short_name, short_number
from threshcap.text.input_summary import label_texts

__all__ = ["Plane"]

_MARGIN = Fraction(1, 5)
_GRID_WORK = 3_000_000
_FINEST_GRID, _COARSEST_GRID = 240, 40
_NAMED_LINES = 8
_MOST_LINES = 200
_VECTOR_POINTS = 3000
_SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])
_CLASSES = ((1, BLUE, "o"), (0, ORANGE, "s"), (DONT_CARE, GREY, "x"))


@dataclass(frozen=True)
class _Axis:
    """One coordinate, drawn at (x - origin) / unit. That is x unless floats are too coarse."""

    name: str
    low: Fraction
    high: Fraction
    origin: Fraction
    unit: Fraction

    @classmethod
    def of(cls, name: str, values: Sequence[Fraction]) -> Self:
        low, high = min(values), max(values)
        span = high - low or abs(low) or Fraction(1)
        is_tame = Fraction(1, 10**30) < span < 10**30 and abs(low) < span * 10**6
        origin, unit = (Fraction(0), Fraction(1)) if is_tame else (low, span)
        name = short_name(name, 32)
        if origin:
            name = f"({name} {'-' if low > 0 else '+'} {short_number(abs(low))})"
        if unit != 1:
            name += f" / {short_number(unit)}"
        return cls(name, low - span * _MARGIN, high + span * _MARGIN, origin, unit)

    def place(self, value: Fraction) -> float:
        return float((value - self.origin) / self.unit)

    def grid(self, size: int) -> list[Fraction]:
        return [self.low + (self.high - self.low) * k / (size - 1) for k in range(size)]


class Plane:
    """Draws points with two coordinates. Sums are exact; only places on the page are rounded."""

    def __init__(self, data: LabelledPoints) -> None:
        self._data = data
        points = list(map(data.points.point, range(len(data.points))))
        columns = zip(*points, strict=True)
        self._axes = list(map(_Axis.of, data.points.names, columns))
        self._places = np.array(list(map(self._place, points)))
        self._spans = np.array(
            [scale.place(scale.high) - scale.place(scale.low) for scale in self._axes]
        )

    def draw_points(self, axes: Axes, output: int) -> None:
        name, labels = short_name(self._data.output_names[output]), self._data.labels[:, output]
        texts = label_texts(self._data.classes.get(self._data.output_names[output]))
        size = max(4.0, min(55.0, 3000 / len(labels)))
        for label, colour, marker in _CLASSES:
            if len(places := self._places[labels == label]):
                # Points with both labels show the 1 inside the 0.
                # The label's space keeps a name that begins with _ in the legend.
                axes.scatter(
                    places[:, 0],
                    places[:, 1],
                    s=size * (1.15 if label == 0 else 0.85),
                    c=colour,
                    marker=marker,
                    linewidths=1 if label == DONT_CARE else 0,
                    zorder=4 + label / 10,
                    label="no label"
                    if label == DONT_CARE
                    else f" {name} = {short_name(texts[label])}",
                    rasterized=len(labels) > _VECTOR_POINTS,
                )
        xlim, ylim = ((scale.place(scale.low), scale.place(scale.high)) for scale in self._axes)
        axes.set(xlim=xlim, ylim=ylim)
        for scale, axis in zip(self._axes, (axes.xaxis, axes.yaxis), strict=True):
            axis.set_label_text(scale.name)
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))

    def draw_network(
        self, axes: Axes, network: Network, node: int, is_centred: bool = True
    ) -> list[Line2D | Patch]:
        """Shade where the node fires, and draw the boundaries of the units that feed it."""
        architecture = network.architecture
        work = sum(len(unit.weights) + 1 for unit in network.units)
        size = max(_COARSEST_GRID, min(_FINEST_GRID, isqrt(_GRID_WORK // work)))
        across, up = (axis.grid(size) for axis in self._axes)
        scale = lcm(*(value.denominator for value in across + up))
        columns = ([int(value * scale) for value in values] for values in (up, across))
        rows = np.array([(x, y, scale) for y, x in product(*columns)], dtype=object)
        sums = exact_sums(self._centred(network) if is_centred else network, rows)
        mesh = [list(map(a.place, v)) for a, v in zip(self._axes, (across, up), strict=True)]

        def reads_only_inputs(unit: int) -> bool:
            return architecture.spec(unit).sources[-1] < architecture.inputs

        is_smooth = reads_only_inputs(node) or architecture.has_relu
        heights = _heights(sums[node][0], size)
        shade = heights if is_smooth else np.where(heights >= 0, 1.0, -1.0)
        axes.contourf(*mesh, shade, [-2, -1e-300, 2], colors=[ORANGE, BLUE], alpha=0.13)
        handles: list[Line2D | Patch] = [
            Patch(color=BLUE, alpha=0.2, lw=0, label="network gives 1"),
            Line2D([], [], c="#333333", lw=1, label="threshold" + ", moved midway" * is_centred),
        ]
        hidden = [n for n in sums if reads_only_inputs(n) and n not in architecture.output_nodes]
        names = node_names(architecture, network.input_names, network.output_names)
        for unit in hidden[:_MOST_LINES] + ([node] if is_smooth else []):
            heights = _heights(sums[unit][0], size)
            if heights.min() < 0 < heights.max():
                width = 1.4 if unit == node else 0.9 if len(hidden) <= _NAMED_LINES else 0.4
                line = axes.contour(*mesh, heights, [0], colors="#333333", linewidths=width)
                line.set_linestyle("dashed" if is_smooth and unit != node else "solid")
                if unit != node and len(hidden) <= _NAMED_LINES:
                    path = max(line.allsegs[0], key=len)
                    stops = [len(path) * k // 20 for k in range(1, 20)]
                    self._write(axes, short_name(names[unit], 12), path[stops], 8)
        if len(hidden) > _MOST_LINES:
            handles.append(Line2D([], [], ls="", label=f"{_MOST_LINES} of {len(hidden):,} lines"))
        return handles

    def draw_witness(self, axes: Axes, witness: Witness, is_plain: bool) -> None:
        """Mark a witness's rows. For a plain unit, draw the two hulls and a point in both."""
        for terms, colour in ((witness.positive, BLUE), (witness.negative, ORANGE)):
            corners = self._corners(terms)
            if corners and is_plain:
                xs, ys = zip(*corners, corners[0], strict=True)
                axes.fill(xs, ys, color=colour, alpha=0.15, lw=0)
                axes.plot(xs, ys, color=colour, lw=2, zorder=2 + 1 / len(corners))
        rows: dict[tuple[float, float], list[str]] = {}
        for term in witness.negative + witness.positive:
            rows.setdefault(self._place(term.point), []).append(
                str(self._data.points.user_row(term.row))
            )
        for place, numbers in rows.items():
            text = f"rows {', '.join(numbers)}" if numbers[1:] else f"row {numbers[0]}"
            reach = self._label_reach(text) * self._spans
            self._write(axes, text, np.array(place) + 1.05 * _SIDES * reach, 9)
        marked, label = list(rows), "rows that prove it"
        if is_plain:
            total = sum(term.multiplier for term in witness.positive)
            sums = (sum(t.multiplier * t.point[k] for t in witness.positive) for k in (0, 1))
            marked, label = [self._place([Fraction(s, total) for s in sums])], "in both hulls"
        xs, ys = zip(*marked, strict=True)
        axes.plot(xs, ys, "o", ms=14, mfc="none", mec="black", mew=1.3, zorder=5, label=label)

    def draw_errors(self, axes: Axes, network: Network, output: int) -> None:
        """Ring the points whose label the network misses."""
        column = network.architecture.output_nodes[output] - network.architecture.inputs
        labels = self._data.labels[:, output]
        is_wrong = labels == 1 - network.activations(self._data.points)[:, column]
        if is_wrong.any():
            xs, ys = self._places[is_wrong].T
            size = max(5.0, min(11.0, 100 / len(labels) ** 0.5))
            axes.plot(xs, ys, "D", ms=size, mfc="none", mec="black", zorder=5, label="given up")

    @staticmethod
    def _label_reach(text: str) -> Floats:
        """Return how far a label must stay from a point, in widths and heights of the panel."""
        return np.array([0.03 + 0.011 * len(text), 0.05])

    def _write(self, axes: Axes, text: str, choices: Floats, size: float) -> None:
        """Write a label at the first choice that is clear of points and labels, or the clearest.

        It lies under the points, so it hides none even where no choice is clear.
        """
        taken = np.vstack([self._places, *(other.get_position() for other in axes.texts)])
        reach = self._label_reach(text) * self._spans
        x, y = max(choices, key=lambda c: min(1, (abs(taken - c) / reach).max(axis=1).min()))
        box = {"boxstyle": "round,pad=0.12", "fc": "white", "ec": "none", "alpha": 0.8}
        axes.text(x, y, text, ha="center", va="center", size=size, bbox=box, zorder=3)

    def _centred(self, network: Network) -> Network:
        """Move each threshold midway between the nearest points, which changes no value there.

        Small integer weights often put points exactly on a line, which would hide their side.
        """
        units = []
        found = exact_sums(network, self._data.points.rows).items()
        for unit, (node, ratios) in zip(network.units, found, strict=True):
            sums = list(map(Fraction, *ratios))
            above, below = [s for s in sums if s >= 0], [s for s in sums if s < 0]
            if above and below and not is_relu(network, node):
                shift = (min(above) + max(below)) / 2 / unit.bias.denominator
                unit = replace(unit, bias=unit.bias - shift)
            units.append(unit)
        return replace(network, units=tuple(units))

    def _corners(self, terms: Sequence[Term]) -> list[tuple[float, float]]:
        places = [self._place(term.point) for term in terms]
        x, y = np.mean(places or [(0, 0)], axis=0)
        return sorted(places, key=lambda place: atan2(place[1] - y, place[0] - x))

    def _place(self, point: Sequence[Fraction]) -> tuple[float, float]:
        return self._axes[0].place(point[0]), self._axes[1].place(point[1])


def _heights(totals: Integers, size: int) -> Floats:
    """Scale the grid's sums, which share a denominator, into [-1, 1]."""
    return np.array(totals / (abs(totals).max() or 1), dtype=np.float64).reshape(size, size)
