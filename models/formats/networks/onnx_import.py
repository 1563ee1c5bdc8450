"""ONNX models that are chains of dense layers, as architectures or, with weights, as networks."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from math import prod
from typing import Any

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import InputError, import_extra, quoted
from threshcap.models.base.python_values import cell_text
from threshcap.models.formats.files import content_of, reporting_damage
from threshcap.models.formats.networks.trained import Affine, rationals
from threshcap.models.graphs.matching import Wiring
from threshcap.models.network import Network

__all__ = ["read_onnx_layers", "read_onnx_network"]

MAX_MODEL_BYTES = 2**31  # The format's own limit; larger models keep their weights outside.

_Shape = tuple[int, ...]

_LINEAR_MODELS = {"LinearClassifier", "LinearRegressor"}
_DENSE = {"Gemm", "MatMul", "MatMulInteger", *_LINEAR_MODELS}
_COPIES = {"Cast", "DequantizeLinear", "Identity", "QuantizeLinear"}
_RESHAPING = {"Dropout", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"}
_ARITHMETIC = {"Add", "Div", "Mul", "Sub"}
_STEPS = {"Binarizer", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"}
_AFFINE = {
    *_RESHAPING,
    *_ARITHMETIC,
    "BatchNormalization",
    "Cast",
    "CastLike",
    "Neg",
    "Not",
    "Scaler",
    "Transpose",
}
_OTHER_ACTIVATIONS = """
    Abs Celu Clip DynamicQuantizeLinear Elu Erf Exp Gelu HardSigmoid HardSwish LayerNormalization
    LeakyRelu Log LogSoftmax Max Min Mish Normalizer Pow PRelu Relu Selu Sigmoid Sign Softmax
    Softplus Softsign Sqrt Swish Tanh ThresholdedRelu Where
"""
_BETWEEN_LAYERS = {*_COPIES, *_AFFINE, *_STEPS, *_OTHER_ACTIVATIONS.split()}
# Classifiers end by turning scores into a label.
_AFTER_LAYERS = {"ArgMax", "ArrayFeatureExtractor", "Concat", "Gather", "ZipMap"}
_PICKING = {"ArgMax", "LinearClassifier", "LogSoftmax", "Softmax"}
_FLOAT_TYPES = (1, 10, 11, 16)


def read_onnx_layers(path: str | os.PathLike[str], hidden: str | None = None) -> Wiring:
    """Read a model's layer sizes. Unless `hidden` replaces them, its steps or ReLUs are kept."""
    with _model_in(path) as model:
        nodes = _used_nodes(model.graph)
        widths, (scaling, *between, _) = _chain(model.graph, nodes)
        found = {
            "step" if stage[1:] == [] and set(stage) & _STEPS else "+".join(stage)
            for stage in between
        }
        if hidden is None and (scaling or found not in (set(), {"step"}, {"Relu"})):
            shown = quoted(", ".join(sorted({*scaling, *(name or "linear" for name in found)})))
            raise InputError(
                f"has the activations {shown}, not just steps or just ReLUs; pass --hidden "
                "threshold to ask about threshold units in its layers"
            )
        layers = replace(
            Architecture.layered(widths), has_relu=hidden is None and found == {"Relu"}
        )
        if hidden or widths[-1] < 3 or _PICKING.isdisjoint(node.op_type for node in nodes):
            return Wiring(layers)
        doubt = (
            f"the model picks the largest of {widths[-1]} scores, and so may fit rows that a "
            f"threshold on each cannot; for thresholds pass --arch {'-'.join(map(str, widths))}"
        )
        return Wiring(layers, doubt_of_a_no=doubt + " --hidden relu" * layers.has_relu)


def read_onnx_network(path: str | os.PathLike[str]) -> Network:
    """Read a model with its weights, as the exact function that its first output stands for."""
    with _model_in(path) as model:
        nodes = _used_nodes(model.graph)
        widths, _ = _chain(model.graph, nodes)
        with reporting_damage(".onnx"):
            network = _Interpreter(model.graph, widths[0], os.path.dirname(path)).run(nodes)
            stored = {entry.key: entry.value for entry in model.metadata_props}
            if model.producer_name != "threshcap":
                return network
            keys = stored.keys() & {"input_names", "output_names", "categories", "classes"}
            return replace(network, **{key: json.loads(stored[key]) for key in keys})


@contextmanager
def _model_in(path: str | os.PathLike[str]) -> Iterator[Any]:
    onnx = import_extra("onnx", "onnx", "reading an ONNX model")
    with content_of(path, MAX_MODEL_BYTES) as content:
        try:
            model = onnx.load_model_from_string(content)
        except Exception:  # Each of protobuf's back ends has its own errors.
            raise InputError("is no ONNX model, or is damaged") from None
        yield model


def _used_nodes(graph: Any) -> list[Any]:
    """The nodes that the first output needs. A classifier's other outputs are probabilities."""
    needed, used = {value.name for value in graph.output[:1]}, []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            needed.update(node.input)
            used.append(node)
        elif node.op_type in _DENSE:
            raise _refusal(node, "branches off, and does not feed the first output")
    return used[::-1]


def _chain(graph: Any, nodes: list[Any]) -> tuple[list[int], list[list[str]]]:
    """Return the widths, and the operators that are not affine before and after each layer."""
    shapes = {tensor.name: tuple(tensor.dims) for tensor in graph.initializer}
    inputs = [value for value in graph.input if value.name not in shapes]
    for value in inputs:  # A model exported without its weights takes them as inputs.
        shapes[value.name] = tuple(size.dim_value for size in value.type.tensor_type.shape.dim)
    # For each tensor that depends on the input, how many layers lie before it.
    depths = {value.name: 0 for value in inputs[:1]}
    layers: list[_Shape] = []
    stages: list[list[str]] = [[]]
    closing = None
    for node in nodes:
        met = [depths[name] for name in node.input if name in depths]
        if node.op_type == "Shape" or not (met or node.op_type in _DENSE or _has_graph(node)):
            if node.output and (shape := _constant_shape(node, shapes)) is not None:
                shapes[node.output[0]] = shape
            continue
        if node.op_type not in _DENSE | _BETWEEN_LAYERS | _AFTER_LAYERS:
            raise _refusal(node, "is no part of a dense layer")
        if set(met) != {len(layers)}:
            raise _refusal(node, "branches or skips a layer")
        if node.op_type in _AFTER_LAYERS:
            closing = node
        elif node.op_type in _DENSE:
            if closing is not None:
                raise _refusal(closing, "is no part of a dense layer")
            layer = _layer(node, shapes, depths)
            if layers and layers[-1][1] != layer[0]:
                raise _refusal(node, f"takes {layer[0]} values from a layer of {layers[-1][1]}")
            layers.append(layer)
            stages.append([])
        elif not _is_affine(node, len(met), depths):
            stages[-1].append(node.op_type)
        depths |= dict.fromkeys(filter(None, node.output), len(layers))
    if not layers:
        raise InputError("holds no dense layer (Gemm or MatMul)")
    declared = shapes[inputs[0].name]
    if (
        declared[1:]
        and all(declared[1:])
        and layers[0][0] not in (prod(declared[1:]), prod(declared))
    ):
        raise InputError("its first layer reads only a part of a point at a time")
    return [layers[0][0], *(above for _, above in layers)], stages


def _is_affine(node: Any, variables: int, depths: dict[str, int]) -> bool:
    if node.op_type in _ARITHMETIC:
        return variables == 1 and not (node.op_type == "Div" and node.input[-1] in depths)
    return node.op_type in _AFFINE


def _has_graph(node: Any) -> bool:
    """Whether a node is a loop or a branch, whose body can use the input without naming it."""
    return any(attribute.HasField("g") for attribute in node.attribute)


def _constant_shape(node: Any, shapes: dict[str, _Shape]) -> _Shape | None:
    attributes = {attribute.name: attribute for attribute in node.attribute}
    if node.op_type == "Constant" and "value" in attributes:
        return tuple(attributes["value"].t.dims)
    shape = shapes.get(node.input[0]) if node.input else None
    if shape is not None and node.op_type == "Transpose":
        is_kept = "perm" in attributes and list(attributes["perm"].ints) == [0, 1]
        return shape if is_kept else shape[::-1]
    return shape if node.op_type in _COPIES else None


def _layer(node: Any, shapes: dict[str, _Shape], depths: dict[str, int]) -> _Shape:
    """Return how many values a dense node takes and gives. Either factor may be the weights."""
    if node.op_type in _LINEAR_MODELS:
        sizes = {attribute.name: len(attribute.floats) for attribute in node.attribute}
        weights, scores = sizes.get("coefficients", 0), sizes.get("intercepts", 0)
        if not weights or not scores or weights % scores:
            raise _refusal(node, "has no weight matrix of a fixed size")
        is_pair = scores == 2 and node.op_type == "LinearClassifier"  # Only the difference counts.
        return weights // scores, 1 if is_pair else scores
    left, right, addend = [*node.input, "", "", ""][:3]
    if addend in depths and node.op_type == "Gemm":
        raise _refusal(node, "branches or skips a layer")
    weights_lead = right in depths
    name = left if weights_lead else right
    shape = () if name in depths else shapes.get(name, ())
    if len(shape) not in (1, 2) or min(shape) < 1:
        raise _refusal(node, "has no weight matrix of a fixed size")
    if len(shape) == 1:
        return shape[0], 1
    flag = "transA" if weights_lead else "transB"
    is_transposed = any(attribute.name == flag and attribute.i for attribute in node.attribute)
    return shape if is_transposed == weights_lead else shape[::-1]


def _refusal(node: Any, problem: str) -> InputError:
    name = f" {quoted(node.name)}" if node.name else ""
    return InputError(
        f"the {quoted(node.op_type)} node{name} {problem}; only a chain of dense layers can be read"
    )


class _Interpreter:
    """Runs a chain on a symbolic point. Each tensor is an `Affine`, or a constant array."""

    def __init__(self, graph: Any, inputs: int, folder: str) -> None:
        self._onnx, self._folder = import_extra("onnx", "onnx", "reading an ONNX model"), folder
        self._tensors: dict[str, Any] = {t.name: self._array(t) for t in graph.initializer}
        source, *others = (value.name for value in graph.input if value.name not in self._tensors)
        if others:
            raise InputError("was saved without its weights")
        self._tensors[source], self._output = Affine.of_input(inputs), graph.output[0].name
        self._classes: tuple[str, ...] = ()
        self._has_softmax = False

    def _array(self, tensor: Any) -> Any:
        return self._onnx.numpy_helper.to_array(tensor, self._folder)

    def run(self, nodes: list[Any]) -> Network:
        for node in nodes:
            operands = [self._tensors.get(name) for name in node.input if name]
            options = {a.name: self._onnx.helper.get_attribute_value(a) for a in node.attribute}
            is_variable = any(isinstance(operand, Affine) for operand in operands)
            if not is_variable or node.op_type == "Shape":
                self._tensors[node.output[0]] = self._constant(node.op_type, operands, options)
            elif (result := self._applied(node.op_type, operands, options)) is not None:
                self._tensors[node.output[0]] = result
            else:
                raise InputError(
                    f"its {quoted(node.op_type)} node has no exact form here; only dense layers, "
                    "scalers, and steps or ReLUs can be read"
                )
        values = self._tensors[self._output]
        if not isinstance(values, Affine):
            raise InputError("its first output is neither a label nor scores")
        values = values.largest() if self._has_softmax else values
        if self._classes == ("1", "0"):
            values, self._classes = values.times(-1).plus(1), ("0", "1")
        return replace(values.network(), classes=self._classes)

    def _constant(self, operator: str, operands: list[Any], options: dict[str, Any]) -> Any:
        """A constant's value, or None for one that can serve only as a shape."""
        if operator == "Constant":
            (value,) = options.values()
            return self._array(value) if "value" in options else np.array(value)
        if operator == "Transpose":
            return np.transpose(operands[0], options.get("perm"))
        return operands[0] if operator == "Identity" else None

    def _applied(self, operator: str, operands: list[Any], options: dict[str, Any]) -> Any:
        """The result of a node that reads the point, or None if it has no exact form."""
        first = operands[0]
        is_last_axis = options.get("axis", 0 if operator == "ArgMax" else 1) in (1, -1)
        if operator in _RESHAPING or operator == "Cast":
            is_kept = operator != "Cast" or options["to"] in _FLOAT_TYPES or first.is_bits
            return first if is_kept else None
        if operator == "ArgMax" and is_last_axis:
            self._has_softmax = False
            return first.largest(bool(options.get("select_last_index")))
        if self._has_softmax:
            return None
        if operator in ("Softmax", "LogSoftmax") and is_last_axis:
            self._has_softmax = True  # It keeps the order of the scores.
            return first
        if operator == "Concat" and is_last_axis and all(isinstance(a, Affine) for a in operands):
            return reduce(Affine.beside, operands)
        if operator in ("ArrayFeatureExtractor", "Gather") and isinstance(first, np.ndarray):
            self._classes = tuple(map(cell_text, first))
            return operands[1] if operands[1].is_bits and len(operands[1]) == 1 else None
        if operator in _LINEAR_MODELS:
            return self._linear_model(operator, first, options)
        if operator in ("Gemm", "MatMul"):
            return _product(operands, options)
        if operator in _ARITHMETIC | _STEPS:
            return _with_constant(
                operator, [*operands, np.float32(options.get("threshold", 0))][:2]
            )
        if operator == "Scaler":
            offset, scale = rationals(options.get("offset", 0)), rationals(options.get("scale", 1))
            return first.plus(-offset).times(scale)
        if operator in ("Neg", "Not"):
            return first.times(-1).plus(int(operator == "Not"))
        if operator == "Relu":
            return first.through("relu")
        if operator == "Sigmoid":
            return first.through("odd").plus(Fraction(1, 2))
        is_even_clip = operator == "Clip" and len(operands) == 3 and -operands[1] == operands[2] > 0
        return first.through("odd") if operator in ("Tanh", "Softsign") or is_even_clip else None

    def _linear_model(self, operator: str, values: Affine, options: dict[str, Any]) -> Any:
        biases = rationals(options["intercepts"])
        scores = values.dense(np.reshape(options["coefficients"], (len(biases), -1))).plus(biases)
        if operator == "LinearRegressor":
            return scores if options.get("post_transform", b"NONE") == b"NONE" else None
        bits = scores.above_zero() if len(scores) == 1 else scores.largest()
        labels = options.get("classlabels_strings") or options.get("classlabels_ints", ())
        self._classes = tuple(map(cell_text, labels))
        return bits


def _product(operands: list[Any], options: dict[str, Any]) -> Affine:
    left, right, *addends = operands
    values: Affine
    if isinstance(left, Affine):
        values, weights = left, right if options.get("transB") else right.T
    else:
        values, weights = right, left.T if options.get("transA") else left
    scores: Affine = values.dense(np.atleast_2d(weights)).times(rationals(options.get("alpha", 1)))
    if not addends:
        return scores
    return scores.plus(rationals(addends[0]) * rationals(options.get("beta", 1)))


def _with_constant(operator: str, operands: list[Any]) -> Affine | None:
    """Arithmetic or a comparison between the point's values and a constant, on either side."""
    left, right = operands
    is_left = isinstance(left, Affine)
    values: Affine = left if is_left else right
    other = right if is_left else left
    if isinstance(other, Affine) or (operator == "Div" and not is_left):
        return None
    constant = rationals(other)
    if operator == "Add":
        return values.plus(constant)
    if operator in ("Mul", "Div"):
        return values.times(constant) if operator == "Mul" else values.over(constant)
    difference: Affine = values.plus(-constant).times(1 if is_left else -1)
    if operator == "Sub":
        return difference
    difference = difference.times(-1) if operator.startswith("Less") else difference
    return difference.through("step") if operator.endswith("OrEqual") else difference.above_zero()
