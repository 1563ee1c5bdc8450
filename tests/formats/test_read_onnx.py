"""An ONNX model's layer sizes, as an architecture."""

import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper

from support.reading import complaint
from threshcap import InputError, Network
from threshcap.api.questions import as_architecture
from threshcap.models.formats.networks.onnx_import import read_onnx_layers


def node(operator, inputs, output, **attributes):
    return helper.make_node(operator, inputs.split(), [output], **attributes)


def model(nodes, weights, as_inputs=False):
    def value(name, shape=None):
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

    tensors = [numpy_helper.from_array(np.zeros(s, np.float32), n) for n, s in weights.items()]
    inputs = [value("x"), *(value(name, shape) for name, shape in weights.items())]
    graph = helper.make_graph(nodes, "net", inputs, [value("y")], [] if as_inputs else tensors)
    return helper.make_model(graph).SerializeToString()


GEMMS = [node("Gemm", "x A b", "h", transB=1), node("Relu", "h", "r"), node("Gemm", "r B", "y")]
WEIGHTS = {"A": (3, 4), "b": (3,), "B": (3, 1)}
MATRIX = numpy_helper.from_array(np.zeros((3, 4), np.float32))
MODELS = {
    "gemm": model(GEMMS, WEIGHTS),
    "weights as inputs": model(GEMMS, WEIGHTS, as_inputs=True),
    "matmul": model(
        [
            node("Flatten", "x", "f"),
            node("MatMul", "f A", "m"),
            node("Add", "b m", "h"),
            node("Sigmoid", "h", "s"),
            node("Mul", "h s", "r"),
            node("MatMul", "r B", "y"),
        ],
        {"A": (4, 3), "b": (3,), "B": (3,)},
    ),
    "weights first": model(
        [node("MatMul", "A x", "h"), node("Gemm", "B h", "y", transA=1)], {"A": (3, 4), "B": (3, 1)}
    ),
    "transposed constant": model(
        [
            node("Constant", "", "A", value=MATRIX),
            node("Transpose", "A", "T"),
            node("MatMul", "x T", "r"),
            GEMMS[2],
        ],
        {"B": (3, 1)},
    ),
    "classifier": model([*GEMMS, node("Concat", "y y", "p"), node("ArgMax", "p", "k")], WEIGHTS),
}


@pytest.mark.parametrize("content", MODELS.values(), ids=MODELS)
def test_layer_sizes(content, tmp_path):
    (tmp_path / "m.ONNX").write_bytes(content)
    assert read_onnx_layers(tmp_path / "m.ONNX", "threshold").architecture.widths == (4, 3, 1)


def test_a_model_keeps_its_relu_units_and_others_are_refused(tmp_path):
    (path := tmp_path / "m.onnx").write_bytes(MODELS["gemm"])
    assert as_architecture(path).has_relu
    assert not read_onnx_layers(path, "threshold").architecture.has_relu
    for name in ("matmul", "weights first"):
        path.write_bytes(MODELS[name])
        assert "--hidden threshold" in complaint(as_architecture, path)


def test_on_the_command_line(cli, tmp_path):
    (tmp_path / "m.onnx").write_bytes(MODELS["gemm"])
    assert cli("realize", "0x8000", "--arch", "m.onnx", "--json").json["architecture"] == [4, 3, 1]
    asked = [
        cli("realize", "0x8000", "--arch", "m.onnx", *flag, "--json").json
        for flag in ([], ["--hidden=threshold"])
    ]
    assert [answer.get("hidden") for answer in asked] == ["relu", None]
    assert "--hidden threshold" in cli("count", "m.onnx", "--degree", 2).refusal
    assert "as the architecture" in cli("realize", "m.onnx").refusal
    assert "No such file" in cli("count", "absent.onnx").refusal


def test_weights_kept_outside_are_not_opened(tmp_path):
    import onnx

    path = tmp_path / "m.onnx"
    loaded = onnx.load_model_from_string(MODELS["gemm"])
    onnx.save(loaded, path, save_as_external_data=True, location="w.bin", size_threshold=0)
    (tmp_path / "w.bin").unlink()
    assert as_architecture(path).widths == (4, 3, 1)


FIRST = node("MatMul", "x S", "h")


@pytest.mark.parametrize(
    ("nodes", "part"),
    [
        ([node("Conv", "x S", "y")], "'Conv' node is no part"),
        ([node("Relu", "x", "y")], "no dense layer"),
        ([FIRST, node("Add", "h x", "y")], "skips a layer"),
        ([FIRST, node("MatMul", "x S", "y")], "branches"),
        ([FIRST, node("Concat", "h h", "c"), node("MatMul", "c S", "y")], "'Concat'"),
        ([FIRST, node("MatMul", "h T", "y")], "takes 3 values from a layer of 2"),
        ([FIRST, node("MatMul", "h h", "y")], "no weight matrix"),
        ([FIRST, node("Relu", "x", "y")], "does not feed the first output"),
    ],
)
def test_other_wirings_are_refused(nodes, part, tmp_path):
    (tmp_path / "m.onnx").write_bytes(model(nodes, {"S": (2, 2), "T": (3, 1)}))
    assert part in complaint(as_architecture, tmp_path / "m.onnx")


def test_missing_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert 'pip install ".[onnx]"' in cli("count", "m.onnx").refusal


@given(st.sampled_from(list(MODELS.values())), st.data())
def test_damage_gives_sizes_or_one_line(tmp_path_factory, content, data):
    damaged = bytearray(content)
    changes = st.tuples(st.integers(0, len(content) - 1), st.integers(0, 255))
    for position, byte in data.draw(st.lists(changes, min_size=1, max_size=3)):
        damaged[position] = byte
    path = tmp_path_factory.getbasetemp() / "damaged.onnx"
    path.write_bytes(damaged)
    for reader in (as_architecture, Network.load):
        try:
            outcome = reader(path)
        except InputError as error:
            outcome = error
        assert len(str(outcome).splitlines()) == 1
