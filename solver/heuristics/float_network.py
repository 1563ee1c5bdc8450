"""An architecture as layers of floating-point matrices, in which a unit's value is -1 or 1.

Many sets of weights, the *starts*, are handled at once: arrays are indexed by start, unit and row.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, Floats, Indices, Integers
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.models.units import UnitKind, UnitSpec
from threshcap.solver.separability.scaling import scale_columns

__all__ = ["Batch", "FloatLayer", "FloatNetwork", "ScaledPoints", "can_descend", "joined"]

_MAX_WHITENED = 300
_MAX_EXPONENT = 20
_RIDGE = 1e-3

Monomial = tuple[int, ...]  # The nodes whose product a weight multiplies. The bias has none.

_MAX_VALUES = 50_000_000
_MAX_WEIGHTS = 5_000_000
_TIE = 1e-5  # A sum this far below 0 is taken for a 0 that was rounded.


class InputTerms(NamedTuple):
    """Monomials of the inputs in `values[1:]`, by monomial and row. `values[0]` is the bias's 1.

    At a point with the exact monomials x, they are `((x - origin) / 2**exponents - mean) @ basis`.
    `origin` is a homogeneous row. A `basis` with one dimension is a diagonal.
    """

    values: Floats
    origin: Integers
    exponents: Integers
    mean: Floats
    basis: Floats


class ScaledPoints:
    """The labels as `signs`, by output and row, and the terms that networks of any width share."""

    def __init__(self, data: LabelledPoints, deadline: Deadline) -> None:
        self.data, self.deadline = data, deadline
        self.signs = np.where(data.labels == DONT_CARE, 0, 2 * data.labels - 1).T.astype(np.float32)
        self._terms: dict[object, InputTerms] = {}

    def terms(self, inputs: tuple[int, ...], kind: UnitKind, scaling: str) -> InputTerms:
        """Return the monomials of these inputs.

        The scaling "white" mixes the columns, "each" scales each, and "same" keeps their ratios.
        "tied" also moves all alike, and "bits" treats them just as the values of units are treated.
        """
        if (key := (inputs, kind, scaling)) not in self._terms:
            self._terms[key] = self._scaled(inputs, kind, scaling)
        return self._terms[key]

    def _scaled(self, inputs: tuple[int, ...], kind: UnitKind, scaling: str) -> InputTerms:
        points = self.data.points.rows
        ones = np.ones((1, len(points)), dtype=np.float32)
        if not inputs:
            return InputTerms(ones, np.ones(1, int), np.zeros(0, int), np.zeros(0), np.zeros(0))
        rows = kind.lift(points[:, [*inputs, -1]])
        moves = kind.has_bias and scaling not in ("tied", "bits")
        scaled = scale_columns(rows, moves, self.deadline)
        columns, exponents = scaled.values, np.array(scaled.exponents)
        mean = columns.mean(axis=0) * kind.has_bias
        if scaling in ("white", "each"):
            spread = np.sqrt(np.square(columns - mean).mean(axis=0))
            basis = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
        else:
            sizes = _column_sizes(exponents)
            basis = 2 * sizes
            if scaling == "bits":
                mean = 0.5 * kind.has_bias / sizes
            elif scaling == "tied":  # Other layers may share the weights, so all inputs count.
                whole = scale_columns(points, False, self.deadline)
                coordinates = whole.values * _column_sizes(np.array(whole.exponents))
                mean = coordinates.mean() * kind.has_bias / sizes
                basis = basis if kind.values else sizes / (coordinates.std() or 1)
        values = ((columns - mean) * basis).astype(np.float32)
        if scaling == "white" and len(basis) <= _MAX_WHITENED:
            variances, axes = np.linalg.eigh((values.T @ values).astype(float) / len(values))
            axes /= np.sqrt(variances.clip(0) + _RIDGE)
            values, basis = values @ axes.astype(np.float32), basis[:, None] * axes
        origin = rows[0] if moves else np.array([0] * len(mean) + [1])
        values = np.ascontiguousarray(np.vstack([ones, values.T]))
        return InputTerms(values, origin, exponents, mean, basis)


def _column_sizes(exponents: Integers) -> Floats:
    """The powers of 2, all moved alike if the largest is too far from 1 for float32."""
    excess = exponents.max() - exponents.max().clip(-_MAX_EXPONENT, _MAX_EXPONENT)
    return np.asarray(np.exp2((exponents - excess).clip(-100)))


def can_descend(architecture: Architecture, rows: int) -> bool:
    """Whether it is small enough, and any product of an input and a unit may have weight 0."""
    inputs, specs = architecture.inputs, set(architecture.units)
    terms = max(spec.kind.weight_count(len(spec.sources)) for spec in specs)
    units = len(architecture.units)
    if architecture.widths is None:  # Its layers are stored as dense matrices.
        terms = max(spec.kind.weight_count(inputs + units) for spec in specs)
    return (
        rows * (terms + units) <= _MAX_VALUES
        and terms * units <= _MAX_WEIGHTS
        and all(
            spec.kind.allows([0])
            for spec in specs
            if spec.kind.degree > 1 and spec.sources[0] < inputs <= spec.sources[-1]
        )
    )


@dataclass(eq=False)
class FloatLayer:
    """Units of one kind and one depth, with a dense matrix of weights from place `start` on.

    Its `columns` are the bias, the monomials of `terms`, and then those of the units in the layers
    that it `reads`. If any of these is a product, `factors` marks the units in each.
    """

    nodes: list[int]
    kind: UnitKind
    is_relu: bool
    terms: InputTerms
    reads: list["FloatLayer"]
    columns: dict[Monomial, int]
    factors: Floats | None
    start: int
    is_read: bool = False

    @property
    def end(self) -> int:
        return self.start + len(self.nodes) * len(self.columns)

    def matrix(self, flat: Any) -> Any:
        """Return a view of the layer's part of an array that has an entry for each weight."""
        return flat[..., self.start : self.end].reshape(*flat.shape[:-1], len(self.nodes), -1)

    def hidden_terms(self, values: dict["FloatLayer", Floats]) -> Floats:
        """Return the monomials of the units that it reads, from -1 to 1 like their `values`."""
        read = joined([values[layer] for layer in self.reads])
        if self.factors is None:
            return read
        return np.asarray(2 * np.exp(self.factors @ np.log(0.5 * read + 0.500001)) - 1)

    def sums(self, weights: Floats, direct: Floats, hidden: Floats | None) -> Floats:
        if hidden is None:
            return weights @ direct
        sums = weights[..., len(direct) :] @ (hidden if self.kind.has_bias else hidden + 1)
        sums += weights[..., : len(direct)] @ direct if len(direct) > 1 else weights[..., :1]
        return sums


def joined(parts: Sequence[Floats]) -> Floats:
    """Put the units of several layers side by side."""
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)


class Batch(NamedTuple):
    """Some rows: each layer's input terms, and for a layer with outputs, their labels as signs."""

    terms: dict[FloatLayer, Floats]
    signs: dict[FloatLayer, Floats]


class FloatNetwork:
    """The layers of an architecture, and the rules for its weights, as arrays over all weights.

    A weight lies from `low` to `high`, and changes only if it is `free`. A finite weight of 1 is
    stored as `one`, which keeps sums near 1, and the allowed values lie `gap` apart. For real
    weights `one` is 1 and `gap` is 0. Each weight equals the one at its place in `leaders`.
    """

    def __init__(self, architecture: Architecture, points: ScaledPoints) -> None:
        self.architecture, self.points = architecture, points
        self.layers = self._layers()
        self.size = self.layers[-1].end
        self.free, self.low, self.high, self.gap, self.power = np.zeros((5, self.size), np.float32)
        self.one, self.leaders = np.ones(self.size, np.float32), np.arange(self.size)
        self.places: dict[int, Indices] = {}  # Of each unit's bias, then weights; -1 if unused.
        for layer in self.layers:
            self._wire(layer)
        self.is_tied = architecture.has_shared_weights
        for leader, *others in architecture.weight_groups if self.is_tied else ():
            for node in others:
                is_used = (self.places[node] >= 0) & (self.places[leader] >= 0)
                self.leaders[self.places[node][is_used]] = self.places[leader][is_used]
        for rule in (self.low, self.high, self.gap, self.one):
            rule[:] = rule[self.leaders]
        self.is_finite = bool(self.gap.any())
        self.sparse_layers = [
            layer
            for layer in self.layers
            if layer.kind.fan_in and layer.kind.fan_in < len(layer.columns) - 1
        ]

    def _layers(self) -> list[FloatLayer]:
        architecture, inputs = self.architecture, self.architecture.inputs
        depths, members = [0] * inputs, dict[tuple[int, UnitKind], list[int]]()
        depth_of: dict[UnitSpec, int] = {}
        for node, spec in enumerate(architecture.units, inputs):
            if spec not in depth_of:
                depth_of[spec] = 1 + max(map(depths.__getitem__, spec.sources))
            depths.append(depth_of[spec])
            members.setdefault((depths[-1], spec.kind), []).append(node)
        layers: list[FloatLayer] = []
        for (_, kind), nodes in sorted(members.items(), key=lambda item: item[0][0]):
            wirings = {architecture.spec(node).sources for node in nodes}
            sources = set[int]().union(*wirings)
            direct = tuple(sorted(source for source in sources if source < inputs))
            reads = [layer for layer in layers if not sources.isdisjoint(layer.nodes)]
            read = [node for layer in reads for node in layer.nodes]
            hidden = [m for m in kind.monomials(len(read)) if kind.values or len({*m}) == len(m)]
            factors = None
            if len(hidden) > len(read):
                factors = np.zeros((len(hidden), len(read)), dtype=np.float32)
                for row, monomial in zip(factors, hidden, strict=True):
                    row[list(monomial)] = 1
            monomials = [(), *_of(direct, kind.monomials(len(direct))), *_of(read, hidden)]
            terms = self.points.terms(direct, kind, self._scaling(kind, len(wirings) == 1))
            is_relu = architecture.has_relu and nodes[0] not in architecture.output_nodes
            columns = {monomial: column for column, monomial in enumerate(monomials)}
            start = layers[-1].end if layers else 0
            layers.append(FloatLayer(nodes, kind, is_relu, terms, reads, columns, factors, start))
            for layer in reads:
                layer.is_read = True
        return layers

    def _scaling(self, kind: UnitKind, is_dense: bool) -> str:
        architecture = self.architecture
        if architecture.has_shared_weights:
            inputs_read = [
                {
                    sum(source < architecture.inputs for source in architecture.spec(node).sources)
                    for node in group
                }
                for group in architecture.weight_groups
            ]
            return "bits" if max(map(len, inputs_read)) > 1 else "tied"
        if kind.values or kind.gate:
            return "same"
        return "white" if is_dense and kind.restriction == "real" and not kind.fan_in else "each"

    def _wire(self, layer: FloatLayer) -> None:
        """Fill in the rules for the layer's weights."""
        kind, width = layer.kind, len(layer.columns)
        values = range(1, 2) if kind.gate else kind.values
        power = np.ones(width, dtype=np.float32)
        if values:
            power[: len(layer.terms.values)] = np.square(layer.terms.values).mean(axis=1)
        layer.matrix(self.power)[:] = power
        known: dict[Monomial, Indices] = {}
        for row, node in enumerate(layer.nodes):
            sources = self.architecture.spec(node).sources
            if sources not in known:
                monomials = [(), *_of(sources, kind.monomials(len(sources)))]
                known[sources] = np.array([layer.columns.get(m, -1) for m in monomials])
            columns, bias = known[sources], layer.start + row * width
            self.places[node] = np.where(columns < 0, -1, bias + columns)
            weights = bias + columns[columns > 0]
            self.free[weights], self.free[bias] = not kind.gate, kind.has_bias and not kind.gate
            self.low[bias], self.high[bias] = -np.inf, np.inf
            if not values:
                self.low[weights] = -np.inf if kind.restriction == "real" else 0
                self.high[weights] = np.inf
                continue
            one = (self.power[weights].sum() + 1e-30) ** -0.5 / max(1, -values[0], values[-1])
            self.one[weights], self.gap[weights] = one, one * values.step * (not kind.gate)
            self.low[weights], self.high[weights] = one * values[0], one * values[-1]
            if gate := kind.fixed_unit(len(sources)):
                self.low[bias] = self.high[bias] = one * (len(sources) + 2 * gate.bias + 1)

    @cached_property
    def all_rows(self) -> Batch:
        signs = {}
        for output, node in enumerate(self.architecture.output_nodes):
            layer = next(layer for layer in self.layers if node in layer.nodes)
            if layer not in signs:
                signs[layer] = np.zeros((len(layer.nodes), self.points.signs.shape[1]), np.float32)
            signs[layer][layer.nodes.index(node)] = self.points.signs[output]
        return Batch({layer: layer.terms.values for layer in self.layers}, signs)

    def batch(self, rows: Indices | slice) -> Batch:
        if isinstance(rows, slice):
            return self.all_rows
        return Batch(
            *(
                {layer: array.take(rows, axis=1) for layer, array in part.items()}
                for part in self.all_rows
            )
        )

    def random_weights(self, starts: int, generator: np.random.Generator) -> Floats:
        weights = generator.standard_normal((starts, self.size), dtype=np.float32) * self.free
        for layer in self.layers:
            layer.matrix(weights)[:] /= np.sqrt(
                layer.matrix(self.free).sum(1, keepdims=True).clip(1)
            )
            if layer.kind.values:
                low, high = (layer.matrix(end)[:, 1:] for end in (self.low, self.high))
                share = generator.uniform(0.25, 0.75, (starts, *low.shape))
                layer.matrix(weights)[..., 0], layer.matrix(weights)[..., 1:] = (
                    0,
                    low + share * (high - low),
                )
        weights = np.where(self.low == 0, abs(weights), weights).clip(self.low, self.high)
        return np.ascontiguousarray(weights[:, self.leaders])

    def allowed(self, weights: Floats) -> Floats:
        """Return the nearest weights that the units' kinds allow."""
        nearest = weights
        if self.is_finite:
            on_grid = self._grid[0] + self.gap * np.rint(self.grid_steps(weights))
            nearest = np.where(self.gap > 0, on_grid, weights)
        for layer in self.sparse_layers:
            nearest = nearest.copy()
            layer.matrix(nearest)[..., 1:] *= self.strongest(layer, weights)
        return nearest

    def strongest(self, layer: FloatLayer, weights: Floats) -> Bits:
        """Mark as many of each unit's weights as its fan-in allows, the largest in size."""
        sizes = abs(layer.matrix(weights)[..., 1:])
        return np.asarray(sizes > np.sort(sizes)[..., -1 - (layer.kind.fan_in or 0), None])

    def grid_steps(self, weights: Floats) -> Floats:
        """Return how many gaps each finite weight lies above its least value."""
        return np.asarray((weights - self._grid[0]) * self._grid[1])

    @cached_property
    def _grid(self) -> tuple[Floats, Floats]:
        is_finite = self.gap > 0
        # Just short of 1 / gap, so that the largest value belongs to the gap below it.
        per_gap = is_finite / np.where(is_finite, self.gap, 1) * np.float32(1 - 2e-7)
        return np.where(is_finite, self.low, 0), per_gap

    def true_values(self, weights: Floats, batch: Batch) -> tuple[dict[FloatLayer, Floats], Bits]:
        """Evaluate the true units. Return their values, and the wrong rows of each start."""
        values: dict[FloatLayer, Floats] = {}
        wrong: Any = False
        for layer in self.layers:
            hidden = layer.hidden_terms(values) if layer.reads else None
            if hidden is not None and layer.factors is not None:
                hidden = np.rint(hidden)
            sums = layer.sums(layer.matrix(weights), batch.terms[layer], hidden)
            if layer.is_relu:
                values[layer] = np.maximum(sums, 0, out=sums)
                continue
            sums += _TIE
            values[layer] = np.sign(sums)
            if layer in batch.signs:
                wrong = wrong | (sums * batch.signs[layer] < 0).any(axis=1, keepdims=True)
        return values, wrong

    def rounding_variance(self, weights: Floats) -> tuple[Floats, Floats]:
        """The variance that each weight adds if rounded at random, and half its derivative."""
        fraction = self.grid_steps(weights)
        fraction -= np.floor(fraction)
        slope = self.power * self.gap
        return slope * self.gap * fraction * (1 - fraction), slope * (0.5 - fraction)


def _of(nodes: Sequence[int], monomials: Sequence[tuple[int, ...]]) -> list[Monomial]:
    """Turn monomials of positions into monomials of these nodes."""
    return [tuple(sorted(nodes[position] for position in monomial)) for monomial in monomials]
