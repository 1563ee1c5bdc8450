"""Reading the layer sizes of an ONNX model that is a chain of dense layers. No weight is read."""

import os
from typing import Any

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.extras import import_extra
from threshcap.models.formats.text_files import content_of

__all__ = ["read_onnx_layers"]

MAX_MODEL_BYTES = 2**31  # The format's own limit; larger models keep their weights outside.

_Shape = tuple[int, ...]

_DENSE = {"Gemm", "MatMul", "MatMulInteger"}
_COPIES = {"Cast", "DequantizeLinear", "Identity", "QuantizeLinear"}
_SIZE_KEEPING = """
    Abs Add BatchNormalization Binarizer CastLike Celu Clip Div Dropout DynamicQuantizeLinear Elu
    Erf Exp Flatten Gelu Greater GreaterOrEqual HardSigmoid HardSwish LayerNormalization LeakyRelu
    Less LessOrEqual Log LogSoftmax Max Min Mish Mul Neg Not Pow PRelu Relu Reshape Scaler Selu
    Sigmoid Sign Softmax Softplus Softsign Sqrt Squeeze Sub Swish Tanh ThresholdedRelu Transpose
    Unsqueeze Where
"""
_BETWEEN_LAYERS = {*_COPIES, *_SIZE_KEEPING.split()}
# Classifiers end by turning scores into a label.
_AFTER_LAYERS = {"ArgMax", "ArrayFeatureExtractor", "Concat", "Gather", "Normalizer", "ZipMap"}


def read_onnx_layers(path: str | os.PathLike[str]) -> Architecture:
    onnx = import_extra("onnx", "onnx", "reading an ONNX model")
    with content_of(path, MAX_MODEL_BYTES) as content:
        try:
            graph = onnx.load_model_from_string(content).graph
        except Exception:  # Each of protobuf's back ends has its own errors.
            raise InputError("is no ONNX model, or is damaged") from None
        return Architecture.layered(_widths(graph))


def _widths(graph: Any) -> list[int]:
    """Follow the input through the nodes, which ONNX lists in topological order."""
    shapes = {tensor.name: tuple(tensor.dims) for tensor in graph.initializer}
    inputs = [value for value in graph.input if value.name not in shapes]
    for value in inputs[1:]:  # A model exported without its weights takes them as inputs.
        shapes[value.name] = tuple(size.dim_value for size in value.type.tensor_type.shape.dim)
    # For each tensor that depends on the input, how many layers lie before it.
    depths = {value.name: 0 for value in inputs[:1]}
    layers: list[_Shape] = []
    closing = None
    for node in graph.node:
        met = {depths[name] for name in node.input if name in depths}
        if node.op_type == "Shape" or not (met or node.op_type in _DENSE or _has_graph(node)):
            if node.output and (shape := _constant_shape(node, shapes)) is not None:
                shapes[node.output[0]] = shape
            continue
        if node.op_type not in _DENSE | _BETWEEN_LAYERS | _AFTER_LAYERS:
            raise _refusal(node, "is no part of a dense layer")
        if len(met) != 1 or (node.op_type in _DENSE and met != {len(layers)}):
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
            met = {len(layers)}
        depths |= dict.fromkeys(filter(None, node.output), met.pop())
    if not layers:
        raise InputError("holds no dense layer (Gemm or MatMul)")
    if all(depths.get(value.name) != len(layers) for value in graph.output):
        raise InputError("its last dense layer feeds no output")
    return [layers[0][0], *(above for _, above in layers)]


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
    left, right, addend = [*node.input, "", "", ""][:3]
    if addend in depths and node.op_type == "Gemm":
        raise _refusal(node, "branches or skips a layer")
    weights_lead = right in depths
    shape = shapes.get(left if weights_lead else right, ())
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
