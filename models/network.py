"""Networks with integer weights, evaluated exactly."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import InputError, plural
from threshcap.models.base.matrices import Bits, Floats, Integers, integer_array, magnitude
from threshcap.models.base.numbers import number_text
from threshcap.models.base.python_values import exact_ratio, is_sequence
from threshcap.models.points import LabelledPoints, PointSet, homogeneous, numbered
from threshcap.models.units import Unit, UnitSpec

if TYPE_CHECKING:
    import networkx as nx

__all__ = [
    "Network",
    "by_layer",
    "distinct_names",
    "named_after",
    "node_names",
    "question_lines",
    "unit_json",
    "unit_terms",
]

Item = TypeVar("Item")

_FLOAT_EXACT = 2**53
_VALUES_PER_BATCH = 2**20


def unit_json(unit: Unit) -> dict[str, Any]:
    bias = number_text(*unit.bias.as_integer_ratio())
    return {"weights": list(map(number_text, unit.weights)), "bias": bias}


def unit_terms(unit: Unit, spec: UnitSpec) -> list[tuple[int, list[int]]]:
    """Each nonzero weight, with the nodes whose product it multiplies."""
    pairs = zip(unit.weights, spec.kind.monomials(len(spec.sources)), strict=True)
    return [(weight, [spec.sources[k] for k in monomial]) for weight, monomial in pairs if weight]


def node_names(
    architecture: Architecture, inputs: Sequence[str], outputs: Sequence[str]
) -> list[str]:
    """Hidden units are h1, h2, ... in one hidden layer, and h1_1, ..., h2_1, ... in several."""
    inputs = inputs or numbered("x", architecture.inputs)
    if not outputs:
        stem, amount = "y", len(architecture.output_nodes)
        while any(name.rstrip("0123456789") == stem for name in inputs):
            stem += "y"
        outputs = numbered(stem, amount, first=0) if amount > 1 else (stem,)
    widths = architecture.widths
    suffixes = [str(k + 1) for k in range(len(architecture.units))]
    if widths and len(widths) > 3:
        layers = enumerate(widths[1:], 1)
        suffixes = [f"{layer}_{k + 1}" for layer, width in layers for k in range(width)]
    stem, taken = "h", {*inputs, *outputs}
    while any(stem + suffix in taken for suffix in suffixes):
        stem += "h"
    names = [*inputs, *(stem + suffix for suffix in suffixes)]
    for node, name in zip(architecture.output_nodes, outputs, strict=True):
        names[node] = name
    return names


def distinct_names(names: Sequence[str], legal: Callable[[str], str]) -> list[str]:
    """Names that identify things in a format. Of two that clash, one that was legal stays.

    >>> distinct_names(["A", "a", "a_2"], str.lower)
    ['a_3', 'a', 'a_2']
    """
    given = [legal(name) or "_" for name in names]
    taken = set(given)
    last_number: dict[str, int] = {}
    for place in sorted(range(len(given)), key=lambda k: given[k] != names[k]):
        name = given[place]
        number = last_number.get(name, 0) + 1
        if number > 1:
            while f"{name}_{number}" in taken:
                number += 1
            given[place] = f"{name}_{number}"
            taken.add(given[place])
        last_number[name] = number
    return given


def by_layer(items: Sequence[Item], widths: Sequence[int]) -> tuple[tuple[Item, ...], ...]:
    """Split one item for each unit into layers. `widths` begins with the inputs."""
    remaining = iter(items)
    return tuple(tuple(islice(remaining, width)) for width in widths[1:])


@dataclass(frozen=True)
class Network:
    """An architecture and one `Unit` for each of its units, in topological order.

    `parts` is empty, or names each unit's role in a construction, such as "selector".
    `input_names` and `output_names` are empty, or are the names that exported files use.

    >>> conjunction = Network.load({"layers": [[{"weights": [1, 1], "bias": -2}]]})
    >>> conjunction([1, 1]), conjunction([1, "0.999"])
    ((1,), (0,))
    >>> conjunction.beside(conjunction).then(conjunction).evaluate([[1, 1, 1, 1], [1, 1, 0, 1]])
    array([[1],
           [0]])
    """

    architecture: Architecture
    units: tuple[Unit, ...]
    parts: tuple[str, ...] = field(default=(), repr=False, compare=False, kw_only=True)
    input_names: tuple[str, ...] = field(default=(), repr=False, compare=False, kw_only=True)
    output_names: tuple[str, ...] = field(default=(), repr=False, compare=False, kw_only=True)

    @property
    def widths(self) -> tuple[int, ...]:
        """The inputs, then the size of each layer. Only a layered architecture has widths."""
        if self.architecture.widths is None:
            raise InputError("this network is not layered; use its `units`")
        return self.architecture.widths

    @property
    def layers(self) -> tuple[tuple[Unit, ...], ...]:
        """The units layer by layer. Only a layered architecture has layers."""
        return by_layer(self.units, self.widths)

    @property
    def weight_sum(self) -> int:
        """The weights' absolute sum. Shared weights count once, and biases not at all."""
        firsts = (group[0] - self.architecture.inputs for group in self.architecture.weight_groups)
        return sum(abs(weight) for index in firsts for weight in self.units[index].weights)

    @property
    def graph(self) -> nx.DiGraph[int]:
        """A new networkx graph of the wiring, whose nodes are numbered with the inputs first.

        Every node has a `part` and a `layer`, which is 0 for inputs. A unit also has its `bias`,
        its `weights` and its kind. An edge has the `weight` of its source's linear term.
        """
        graph = self.architecture.graph.copy()
        inputs = self.architecture.inputs
        depths = [0] * inputs
        graph.add_nodes_from(range(inputs), part="input", layer=0)
        for index, (spec, unit) in enumerate(zip(self.architecture.units, self.units, strict=True)):
            node, part = inputs + index, self.parts[index] if self.parts else ""
            depths.append(1 + max(depths[source] for source in spec.sources))
            graph.add_node(node, part=part, layer=depths[-1], bias=unit.bias, weights=unit.weights)
            linear = zip(spec.sources, unit.weights, strict=False)
            graph.add_weighted_edges_from((source, node, weight) for source, weight in linear)
        return graph

    def __call__(self, point: Any) -> tuple[int, ...]:
        """The outputs at one point."""
        rows = integer_array([self._homogeneous(list(point), "the point")])
        return tuple(map(int, self._outputs(rows)[0]))

    def evaluate(self, points: Any) -> NDArray[np.int64]:
        """The outputs (columns) at many points (rows), exactly.

        A float counts as its exact binary value; write "0.1" for 1/10. Arrays of integers or
        Booleans are the fastest.
        """
        inputs = self.architecture.inputs
        if not is_sequence(points):
            raise InputError(f"expected rows of coordinates, not a {type(points).__name__}")
        if hasattr(points, "__array__"):
            # A data frame would convert its integer columns to the type of its float columns.
            points = points if isinstance(points, np.ndarray) else np.asarray(points, dtype=object)
        is_integral = isinstance(points, np.ndarray) and np.can_cast(points.dtype, np.int64)
        if is_integral and points.shape[1:] == (inputs,):
            rows = np.column_stack([points, np.ones(len(points), dtype=np.int64)])
        else:
            listed = [self._homogeneous(p, f"row {number}") for number, p in enumerate(points, 1)]
            rows = integer_array(listed).reshape(-1, inputs + 1)
        return self._outputs(rows).astype(np.int64)

    def activations(self, points: PointSet) -> Bits:
        """The value of every unit (columns) at every point (rows)."""
        return self._activations(points.rows)

    def then(self, other: Network) -> Network:
        """In series: `other` reads this network's outputs."""
        from threshcap.models.composition import in_series

        return in_series(self, other)

    def beside(self, other: Network, *, share_inputs: bool = False) -> Network:
        """Side by side: this network's outputs, then those of `other`.

        The inputs of `other` follow this network's, unless the two share them. Of two layered
        networks, the shallower copies its outputs up to the depth of the other.
        """
        from threshcap.models.composition import side_by_side

        return side_by_side(self, other, share_inputs)

    def padded(self, widths: str | Sequence[int]) -> Network:
        """The same function in a wider or deeper shape, such as "4-8-8-1" (Lemma 2.5).

        Extra inputs are ignored, spare units and outputs stay 0, and extra layers copy.
        """
        from threshcap.models.composition import widened

        return widened(self, widths)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the network, whole or not at all, in the format that the name ends in.

        That is .json, .graphml, .dot, .onnx (exact on integers) or .v (Verilog, on bits).
        """
        from threshcap.models.formats.networks.by_suffix import write_network

        write_network(self, path)

    @staticmethod
    def load(source: str | os.PathLike[str] | Mapping[str, Any]) -> Network:
        """Read JSON from `save`, or an answer of `--json`, or the `network` object in one.

        `source` is a path, "-" for standard input, or the parsed JSON.
        """
        from threshcap.models.formats.networks.by_suffix import read_network

        return read_network(source)

    def to_json(self) -> dict[str, Any]:
        """The `network` object of `--json`."""
        units = list(map(unit_json, self.units))
        for unit, part in zip(units, self.parts, strict=False):
            unit.update({"part": part} if part else {})
        wiring = self.architecture.to_json()
        if isinstance(wiring, list):
            return {
                "layers": list(map(list, by_layer(units, wiring))),
                **self.architecture.layer_fields(),
            }
        paired = zip(wiring["units"], units, strict=True)
        return {**wiring, "units": [spec | unit for spec, unit in paired]}

    def _homogeneous(self, point: Any, where: str) -> list[int]:
        size, inputs = len(point) if is_sequence(point) else "no list", self.architecture.inputs
        if size != inputs:
            raise InputError(f"the network has {plural(inputs, 'input')}; {where} has {size}")
        try:
            return homogeneous([exact_ratio(coordinate) for coordinate in point])
        except InputError as error:
            raise InputError(f"{where}: {error}") from None

    def _outputs(self, rows: Integers) -> Bits:
        inputs = self.architecture.inputs
        columns = [node - inputs for node in self.architecture.output_nodes]
        size = 1 + _VALUES_PER_BATCH // (inputs + len(self.units))
        batches = (rows[start : start + size] for start in range(0, len(rows) or 1, size))
        return np.vstack([self._activations(batch)[:, columns] for batch in batches])

    def _activations(self, rows: Integers) -> Bits:
        values = np.zeros((len(rows), len(self.units)), dtype=bool)
        if self.architecture.has_relu:
            return self._relu_activations(rows)
        start = 0
        for run in self._runs:
            end = start + len(run.units)
            values[:, start:end] = run.fires(run.spec.features(rows, values))
            start = end
        return values

    def _relu_activations(self, rows: Integers) -> Bits:
        """A ReLU unit counts as 1 where it is positive. Its value carries its row's scale."""
        hidden, outputs = self.layers
        values = [
            np.maximum(0, rows.astype(object) @ np.array([*unit.weights, unit.bias], dtype=object))
            for unit in hidden
        ]
        features = np.column_stack([*values, rows[:, -1]])
        return np.column_stack([*(v > 0 for v in values), *(u.fires(features) for u in outputs)])

    @cached_property
    def _runs(self) -> list[_Run]:
        pairs = zip(self.architecture.units, self.units, strict=True)
        runs = groupby(pairs, key=lambda pair: pair[0])
        return [_Run(spec, [unit for _, unit in run]) for spec, run in runs]


def named_after(network: Network, data: LabelledPoints) -> Network:
    return replace(network, input_names=data.points.names, output_names=data.output_names)


class _Run:
    """Neighbouring units that read the same features, such as a layer."""

    def __init__(self, spec: UnitSpec, units: list[Unit]) -> None:
        self.spec, self.units = spec, units
        self._reach = max(sum(map(abs, unit.parameters)) for unit in units)

    @cached_property
    def _matrix(self) -> Floats:
        return np.array([unit.parameters for unit in self.units], dtype=np.float64).T

    def fires(self, features: Integers) -> Bits:
        # Below 2^53 every product and partial sum is an integer that float64 holds exactly.
        if max(magnitude(features), 1) * max(self._reach, 1) < _FLOAT_EXACT:
            return features.astype(np.float64) @ self._matrix >= 0
        return np.column_stack([unit.fires(features) for unit in self.units])


def question_lines(architecture: Architecture, data: LabelledPoints) -> list[str]:
    """Comments that state the question and name the nodes, in ASCII."""
    lines = [f"Can {architecture} label these {len(data.points)} rows, numbered from 1?"]
    outputs = architecture.output_nodes
    for node, name in enumerate(node_names(architecture, data.points.names, data.output_names)):
        role = "input" if node < architecture.inputs else "output" if node in outputs else "hidden"
        lines.append(f"node {node} ({role}): {json.dumps(name)}")
    return lines
