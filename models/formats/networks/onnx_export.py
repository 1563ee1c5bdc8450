"""Networks as ONNX models in float64, with a proof of where rounding cannot change an output."""

import json
from bisect import bisect_left
from fractions import Fraction
from itertools import groupby
from typing import Any

import numpy as np

from threshcap.models.base.errors import InputError, import_extra
from threshcap.models.network import Network, node_names
from threshcap.models.points import PointSet
from threshcap.models.sum_ranges import Polynomial, exact_sums, is_relu, largest_sums, polynomials

__all__ = ["import_onnx", "onnx_bytes"]

_EXACT = 2**53
_OPSET, _IR_VERSION = 17, 8
# Products of inputs within 2^±900 neither overflow nor lose digits to underflow.
_SAFE_EXPONENT = 900
_ADVICE = "export .json or .v, which are exact at any size"


def import_onnx() -> Any:
    return import_extra("onnx", "onnx", "writing an ONNX model")


def onnx_bytes(network: Network, points: PointSet | None) -> bytes:
    """Write a model that is exact on small integers, and on the floats nearest to `points`."""
    network = network if points is None else network.without_ties(points)
    sums = polynomials(network)
    limit = _integer_limit(network, sums)
    if limit < 1:
        raise InputError(f"ONNX's float64 cannot hold these weights and their sums; {_ADVICE}")
    scope = f"Exact for integer inputs of absolute value up to {limit}"
    slacks = dict.fromkeys(sums, 0.0)
    if points is not None and (points.rows[:, -1].max() > 1 or abs(points.rows).max() > limit):
        slacks = _slacks(network, sums, points)
        scope += ", and for the float64 values nearest to the points that it was made for"
    builder = _Builder(network, sums, slacks)
    return builder.model(f"{scope}. Elsewhere, rounding may change an output near a tie.", limit)


def _integer_limit(network: Network, sums: dict[int, Polynomial]) -> int:
    """Return the largest input size at which float64 holds every product and partial sum."""
    inputs = network.architecture.inputs
    reading = {
        node: terms
        for node, terms in sums.items()
        if network.architecture.has_relu or network.architecture.spec(node).sources[0] < inputs
    }

    def overflows(size: int) -> bool:
        asked = sums if size == 1 else {node: reading.get(node, []) for node in sums}
        return max(largest_sums(network, asked, [size] * inputs).values()) > _EXACT

    if overflows(1):
        return 0
    return int(2 ** bisect_left(range(1, 54), True, key=lambda power: overflows(2**power)))


def _slacks(network: Network, sums: dict[int, Polynomial], points: PointSet) -> dict[int, float]:
    """Return how far below 0 each unit must still fire, so that a tie survives rounding.

    A term passes through at most `steps` roundings, each off by a factor within 1 ± 2^-53, in
    whatever order the runtime adds. So a sum is off by less than its slack. The slack is below 1,
    which changes nothing on integers.
    """
    architecture, rows = network.architecture, points.rows.tolist()
    columns = [[Fraction(abs(row[k]), row[-1]) for row in rows] for k in range(points.dimension)]
    degree = max(spec.kind.degree for spec in architecture.units)
    safe = Fraction(2 ** (_SAFE_EXPONENT // degree))
    if not all(1 / safe < x < safe for column in columns for x in column if x):
        raise InputError(f"some points are beyond the range of ONNX's float64; {_ADVICE}")
    largest = largest_sums(network, sums, list(map(max, columns)))
    depth = len(architecture.layer_widths) if architecture.has_relu else 2  # ReLUs pass errors on.
    steps = depth * (max(map(len, sums.values())) + degree + 1)
    slacks = dict.fromkeys(sums, 0.0)
    for node, (totals, scales) in exact_sums(network, points.rows).items():
        reads_bits = architecture.spec(node).sources[0] >= architecture.inputs
        if is_relu(network, node) or (reads_bits and not architecture.has_relu):
            continue
        slack = Fraction(2 ** int(2 * steps * largest[node]).bit_length(), _EXACT)
        is_close = (totals < 0) & (-totals * slack.denominator <= 2 * slack.numerator * scales)
        if slack >= 1 or is_close.any():
            place = "these points" if slack >= 1 else f"row {np.argmax(is_close) + 1}"
            raise InputError(f"rounding to ONNX's float64 could misjudge {place}; {_ADVICE}")
        slacks[node] = float(slack)
    return slacks


class _Builder:
    """Builds the ONNX graph. Consecutive units of equal sources and kind form one layer."""

    def __init__(
        self, network: Network, sums: dict[int, Polynomial], slacks: dict[int, float]
    ) -> None:
        self._onnx, self._network = import_onnx(), network
        self._steps: list[Any] = []
        self._constants: list[Any] = []
        architecture = network.architecture
        self._tensors = {"inputs": tuple(range(architecture.inputs))}
        self._home = dict.fromkeys(range(architecture.inputs), "inputs")
        self._strict = set(architecture.output_nodes if network.is_strict else ())
        spec = architecture.spec
        for _, run in groupby(sums, lambda n: (spec(n).sources, spec(n).kind, n in self._strict)):
            nodes = tuple(run)
            tensor = self._layer(nodes, [slacks[node] for node in nodes])
            self._tensors[tensor] = nodes
            self._home |= dict.fromkeys(nodes, tensor)
        last = self._columns(tuple(architecture.output_nodes))
        self._steps.append(self._onnx.helper.make_node("Identity", [last], ["outputs"]))

    def model(self, scope: str, limit: int) -> bytes:
        helper, network = self._onnx.helper, self._network
        inputs, outputs = network.architecture.inputs, network.architecture.output_nodes
        ends = [
            [helper.make_tensor_value_info(name, self._onnx.TensorProto.DOUBLE, ["rows", size])]
            for name, size in (("inputs", inputs), ("outputs", len(outputs)))
        ]
        model = helper.make_model(
            helper.make_graph(self._steps, "network", *ends, self._constants),
            opset_imports=[helper.make_opsetid("", _OPSET)],
            ir_version=_IR_VERSION,
            producer_name="threshcap",
            doc_string=scope,
        )
        names = node_names(network.architecture, network.input_names, network.output_names)
        properties = {
            "input_names": json.dumps(names[:inputs]),
            "output_names": json.dumps([names[node] for node in outputs]),
            "exact_up_to": str(limit),
        }
        extras = {"categories": network.categories, "classes": network.classes}
        properties |= {key: json.dumps(value) for key, value in extras.items() if value}
        helper.set_model_props(model, properties)
        return bytes(model.SerializeToString())

    def _layer(self, nodes: tuple[int, ...], slacks: list[float]) -> str:
        network = self._network
        spec = network.architecture.spec(nodes[0])
        units = [network.units[node - network.architecture.inputs] for node in nodes]
        matrix = np.array([unit.parameters for unit in units], dtype=np.float64).T
        features, weights = self._columns(spec.sources), matrix[:-1]
        if spec.kind.degree > 1:
            # A monomial that no unit uses could overflow, and 0 times infinity is not 0.
            used = np.flatnonzero(weights.any(axis=1)).tolist() or [0]
            monomials = spec.kind.monomials(len(spec.sources))
            features, weights = self._lift(features, [monomials[k] for k in used]), weights[used]
        total = self._add("Gemm", features, self._constant(weights), self._constant(matrix[-1]))
        if is_relu(network, nodes[0]):
            return self._add("Relu", total)
        test = "Greater" if nodes[0] in self._strict else "GreaterOrEqual"
        fires = self._add(test, total, self._constant(0.0 - np.array(slacks)))
        return self._add("Cast", fires, to=self._onnx.TensorProto.DOUBLE)

    def _lift(self, tensor: str, monomials: list[tuple[int, ...]]) -> str:
        blocks = []
        for _, alike in groupby(monomials, len):
            block, *others = (self._gather(tensor, list(k)) for k in zip(*alike, strict=True))
            for factor in others:
                block = self._add("Mul", block, factor)
            blocks.append(block)
        return self._add("Concat", *blocks, axis=1)

    def _columns(self, nodes: tuple[int, ...]) -> str:
        """Return a tensor of these nodes' values."""
        homes = list(dict.fromkeys(self._home[node] for node in nodes))
        joined = self._add("Concat", *homes, axis=1) if homes[1:] else homes[0]
        held = [node for home in homes for node in self._tensors[home]]
        if tuple(held) == nodes:
            return joined
        place = {node: column for column, node in enumerate(held)}
        return self._gather(joined, [place[node] for node in nodes])

    def _gather(self, tensor: str, columns: list[int]) -> str:
        return self._add("Gather", tensor, self._constant(np.array(columns, np.int64)), axis=1)

    def _constant(self, array: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(self._onnx.numpy_helper.from_array(array, name))
        return name

    def _add(self, operator: str, *operands: str, **attributes: int) -> str:
        name = f"{operator.lower()}{len(self._steps)}"
        self._steps.append(self._onnx.helper.make_node(operator, operands, [name], **attributes))
        return name
