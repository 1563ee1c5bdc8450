"""Networks with integer weights, evaluated exactly."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from math import lcm
from typing import TYPE_CHECKING, Any, TypeVar, get_args

import numpy as np
from numpy.typing import NDArray

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import InputError, plural, quoted, type_name
from threshcap.models.base.matrices import Bits
from threshcap.models.base.numbers import number_text
from threshcap.models.base.python_values import FloatReading, is_sequence
from threshcap.models.evaluation import Evaluator
from threshcap.models.points import FloatPoints, LabelledPoints, PointSet, numbered
from threshcap.models.units import Unit, UnitSpec

if TYPE_CHECKING:
    import networkx as nx

__all__ = [
    "Network",
    "by_layer",
    "distinct_names",
    "named_after",
    "node_names",
    "one_hot_names",
    "question_lines",
    "unit_json",
    "unit_terms",
]

Item = TypeVar("Item")


def unit_json(unit: Unit) -> dict[str, Any]:
    """Return a unit's weights and bias as JSON, with numbers as exact text."""
    bias = number_text(*unit.bias.as_integer_ratio())
    return {"weights": list(map(number_text, unit.weights)), "bias": bias}


def unit_terms(unit: Unit, spec: UnitSpec) -> list[tuple[int, list[int]]]:
    """Return each nonzero weight, with the nodes whose product it multiplies."""
    pairs = zip(unit.weights, spec.kind.monomials(len(spec.sources)), strict=True)
    return [(weight, [spec.sources[k] for k in monomial]) for weight, monomial in pairs if weight]


def node_names(
    architecture: Architecture, inputs: Sequence[str], outputs: Sequence[str]
) -> list[str]:
    """Return a name for every node, given those of the inputs and outputs, which may be empty.

    Hidden units are h1, h2, ... in one hidden layer, and h1_1, ..., h2_1, ... in several.
    """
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


def one_hot_names(name: str, values: Sequence[str]) -> list[str]:
    """Name the coordinates of a column of categories. Of two values, the later is 1 in just one."""
    return [f"{name}={value}" for value in (values[1:] if len(values) == 2 else values)]


def distinct_names(names: Sequence[str], legal: Callable[[str], str]) -> list[str]:
    """Make names `legal` for a file format, and distinct. In a clash, one that was legal stays.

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
    """Split a list with one item for each unit into layers. `widths` begins with the inputs."""
    remaining = iter(items)
    return tuple(tuple(islice(remaining, width)) for width in widths[1:])


@dataclass(frozen=True)
class Network:
    """An architecture and one `Unit` for each of its units, in topological order.

    `parts` is empty, or names each unit's role in a construction, such as "selector".
    `input_names` and `output_names` are empty, or are the names that exported files use,
    and by which the columns of a data frame are matched to the inputs. `categories` holds the
    values of each column that was split into inputs such as "soil=loam". A trained model may bring
    `classes`, its labels for 0 and 1, and be `is_strict`: its outputs need a sum above 0.

    >>> conjunction = Network.load({"layers": [[{"weights": [1, 1], "bias": -2}]]})
    >>> conjunction([1, 1]), conjunction([1, "0.999"])
    ((1,), (0,))
    >>> conjunction.beside(conjunction).then(conjunction).evaluate([[1, 1, 1, 1], [1, 1, 0, 1]])
    array([[1],
           [0]])
    """

    architecture: Architecture = field(compare=False)
    units: tuple[Unit, ...]
    parts: tuple[str, ...] = field(default=(), repr=False, compare=False, kw_only=True)
    input_names: tuple[str, ...] = field(default=(), repr=False, compare=False, kw_only=True)
    output_names: tuple[str, ...] = field(default=(), repr=False, compare=False, kw_only=True)
    categories: Mapping[str, tuple[str, ...]] = field(
        default_factory=dict, repr=False, compare=False, kw_only=True
    )
    classes: tuple[str, ...] = field(default=(), repr=False, compare=False, kw_only=True)
    is_strict: bool = field(default=False, repr=False, kw_only=True)
    # Networks are equal if they are wired alike, whether that was given by layers or unit by unit.
    _wiring: tuple[object, ...] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        architecture, units = self.architecture, self.units
        if not isinstance(architecture, Architecture):
            raise InputError(
                f"expected another network's `architecture`, not {type_name(architecture)}; "
                "Network.load makes a network from its weights"
            )
        if not is_sequence(units) or not all(isinstance(unit, Unit) for unit in units):
            raise InputError(f"a network's units are a list of Unit objects, not {quoted(units)}")
        object.__setattr__(self, "units", tuple(units))
        if len(units) != len(architecture.units):
            wanted = plural(len(architecture.units), "unit")
            raise InputError(f"the architecture has {wanted}, not {len(units):,}")
        for index, (spec, unit) in enumerate(zip(architecture.units, units, strict=True)):
            if len(unit.weights) != (amount := spec.kind.weight_count(len(spec.sources))):
                wanted = plural(amount, "weight")
                raise InputError(f"units[{index}] needs {wanted}, not {len(unit.weights):,}")
        ends = architecture.inputs, tuple(architecture.output_nodes)
        object.__setattr__(self, "_wiring", (*ends, architecture.units, architecture.has_relu))
        if architecture.has_relu and any(unit.bias.denominator > 1 for unit in units):
            object.__setattr__(self, "units", _with_integer_biases(self.layers))
        sizes = len(units), architecture.inputs, len(architecture.output_nodes), 2
        for key, size in zip(
            ("parts", "input_names", "output_names", "classes"), sizes, strict=True
        ):
            if not _is_text(names := getattr(self, key)) or len(names) not in (0, size):
                raise InputError(f'"{key}" must be a list of {plural(size, "string")}')
            object.__setattr__(self, key, tuple(names))
        if self.categories != {}:
            self._check_categories()

    def _check_categories(self) -> None:
        given = self.categories
        if not isinstance(given, Mapping) or not all(map(_is_text, given.values())):
            raise InputError('"categories" must give each column a list of strings')
        for name, values in given.items():
            made = one_hot_names(name, values)
            first = self.input_names.index(made[0]) if {*made[:1]} & {*self.input_names} else 0
            if not made or list(self.input_names[first : first + len(made)]) != made:
                raise InputError(f'"input_names" do not list the categories of {quoted(name)}')
        object.__setattr__(self, "categories", {name: tuple(given[name]) for name in given})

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
        """The sum of the weights' absolute values. Shared weights count once; biases do not."""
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

    def activations(self, points: PointSet) -> Bits:
        """Return the value of every unit (columns) at every point (rows)."""
        if isinstance(points.values, FloatPoints):
            return self._evaluator.on_arrays([points.values.matrix], points.rows_at, all_units=True)
        return self._evaluator.on_rows(points.rows, all_units=True)

    def without_ties(self, points: PointSet | None = None) -> Network:
        """Return a network that is not strict, and agrees at the points, or at all integer ones.

        A positive sum is at least 1 over the point's denominator, so each output moves by that.
        """
        if not self.is_strict:
            return self
        scale = 1 if points is None else int(points.rows[:, -1].max())
        units = list(self.units)
        for index in (node - self.architecture.inputs for node in self.architecture.output_nodes):
            factor = scale ** self.architecture.units[index].kind.degree
            *weights, bias = (factor * each for each in units[index].parameters)
            units[index] = Unit(tuple(weights), bias - 1)
        return replace(self, units=tuple(units), is_strict=False)

    # The next seven methods are the only places where this module looks upwards.

    def __call__(self, point: Any) -> tuple[int, ...]:
        """Return the outputs at one point."""
        from threshcap.models.formats.tables.network_points import one_point, outputs_at

        return tuple(map(int, outputs_at(one_point(point, self), self, self._evaluator, None)[0]))

    def evaluate(self, points: Any, *, floats: FloatReading | None = None) -> NDArray[np.int64]:
        """Return the outputs (columns) at many points (rows), exactly.

        Floats are read as by `realize`, so 0.1 is 1/10 unless `floats` is "binary". The columns of
        a data frame are matched to `input_names`, and may hold the `categories` as text.
        """
        from threshcap.models.formats.tables.network_points import outputs_at, rows_of

        if floats not in (None, *get_args(FloatReading)):
            raise InputError(f"floats must be binary or decimal, not {quoted(floats)}")
        return outputs_at(rows_of(points, self), self, self._evaluator, floats).astype(np.int64)

    def then(self, other: Network) -> Network:
        """Return the two in series: `other` reads this network's outputs."""
        from threshcap.models.composition import in_series

        return in_series(self, other)

    def beside(self, other: Network, *, share_inputs: bool = False) -> Network:
        """Return the two side by side: this network's outputs, then those of `other`.

        The inputs of `other` follow this network's, unless the two share them. Of two layered
        networks, the shallower copies its outputs up to the depth of the other.
        """
        from threshcap.models.composition import side_by_side

        return side_by_side(self, other, share_inputs)

    def padded(self, widths: str | Sequence[int]) -> Network:
        """Return the same function in a wider or deeper shape, such as "4-8-8-1" (Lemma 2.5).

        Extra inputs are ignored, spare units and outputs stay 0, and extra layers copy.
        """
        from threshcap.models.composition import widened

        return widened(self, widths)

    def save(self, path: str | os.PathLike[str], *, module: str | None = None) -> None:
        """Write the network, whole or not at all, in the format that the name ends in.

        That is .json, .graphml, .dot, .onnx (exact on integers), .v (Verilog, on bits) or .blif.
        `module` names the Verilog module or the BLIF model, which is otherwise "network".
        """
        from threshcap.models.formats.networks.by_suffix import write_network

        write_network(self, path, module=module)

    @staticmethod
    def load(source: Any) -> Network:
        """Read a saved or a trained network, exactly.

        `source` is JSON from `save` or an answer of `--json`, as a path, "-" or parsed. Or it is a
        dense ONNX model, or a fitted linear model, MLP or pipeline of scikit-learn.
        """
        from threshcap.models.formats.networks.by_suffix import read_network

        return read_network(source)

    def to_json(self) -> dict[str, Any]:
        """Return the `network` object of `--json`."""
        units = list(map(unit_json, self.units))
        for unit, part in zip(units, self.parts, strict=False):
            unit.update({"part": part} if part else {})
        wiring, ties = self.architecture.to_json(), {"is_strict": True} if self.is_strict else {}
        if isinstance(wiring, list):
            return {
                "layers": list(map(list, by_layer(units, wiring))),
                **self.architecture.layer_fields(),
                **ties,
            }
        paired = zip(wiring["units"], units, strict=True)
        return {**wiring, "units": [spec | unit for spec, unit in paired], **ties}

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(self.architecture, self.units, self.is_strict)


def _is_text(names: Any) -> bool:
    return is_sequence(names) and all(isinstance(name, str) for name in names)


def _with_integer_biases(layers: Sequence[Sequence[Unit]]) -> tuple[Unit, ...]:
    """Scale up each layer of a ReLU network until its biases are integers. No output changes."""
    units, scale = list[Unit](), 1
    for layer in layers:
        factor = lcm(*((unit.bias * scale).denominator for unit in layer))
        scale *= factor
        units += [Unit(tuple(w * factor for w in u.weights), int(u.bias * scale)) for u in layer]
    return tuple(units)


def named_after(network: Network, data: LabelledPoints) -> Network:
    """Return the network with the data's names for its inputs and outputs.

    It keeps two classes whose earlier name is 1, which `verify` would otherwise read as 0.
    """
    zeros, ones = data.classes.get(data.output_names[0], ((), ()))
    is_reversed = data.outputs == len(zeros) == len(ones) == 1 and zeros > ones
    return replace(
        network,
        classes=zeros + ones if is_reversed else (),
        input_names=data.points.names,
        output_names=data.output_names,
        categories=data.categories,
    )


def question_lines(architecture: Architecture, data: LabelledPoints) -> list[str]:
    """Return ASCII comments for an exported model, which state the question and name the nodes."""
    lines = [f"Can {architecture} label these {len(data.points)} rows, numbered from 1?"]
    outputs = architecture.output_nodes
    for node, name in enumerate(node_names(architecture, data.points.names, data.output_names)):
        role = "input" if node < architecture.inputs else "output" if node in outputs else "hidden"
        lines.append(f"node {node} ({role}): {json.dumps(name)}")
    return lines
