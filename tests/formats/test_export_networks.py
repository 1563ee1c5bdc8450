"""Each format of network, read by a program that is not ours."""

import json
import re
import sys
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import TESTS
from support.consumers import AWKWARD_NAMES, library, run
from threshcap import InputError, Network, bounds, convolution, count, gadget, realize

TENTHS = [[f"{x}/10", f"{y}/10"] for x, y in product((-3, 1, 2), (-1, 2, 7))]
CROSS = [int(k in (1, 4, 5, 7)) for k in range(9)]
QUESTIONS = {
    "neuron": ("0xf8", {}),
    "deep": ("parity:3", {"arch": "3-3-2-1"}),
    "degree": ("parity:3", {"degree": 3}),
    "hidden degree": ("parity:3", {"arch": "3-2-1", "degree": 2}),
    "sign, no bias": ("a | ~b", {"weights": "sign", "bias": False}),
    "skip": ("parity:3", {"arch": "3-1-1", "skip": True}),
    "shared": ("a & b | b & c", {"arch": convolution(3, 2)}),
    "readout": ("a ^ b", {"arch": "2-2-1", "readout": "and"}),
    "fan-in": ("a & b & c", {"arch": "3-2-1", "fan_in": 2}),
    "relu": ("a ^ b", {"arch": "2-2-1", "hidden": "relu"}),
    "outputs": ([[0, 0], [0, 1], [1, 0], [1, 1]], {"labels": [[0, 1], [0, 0], [0, 1], [1, 1]]}),
    "fractional bias": ([["1/3"], ["2/3"]], {"labels": [0, 1], "weights": "sign"}),
    "tenths": (TENTHS, {"labels": CROSS, "arch": "2-4-1"}),
    "tenths, degree": (TENTHS, {"labels": CROSS, "degree": 4}),
    "tenths, skip": (TENTHS, {"labels": CROSS, "arch": "2-3-1", "skip": True}),
    "tenths, relu": (TENTHS[:3], {"labels": [0, 1, 0], "arch": "2-2-1", "hidden": "relu"}),
}
each_model = pytest.mark.parametrize("model", QUESTIONS)


def exported(model, path):
    data, options = QUESTIONS[model]
    network = realize(data, export=path, **options).network
    if isinstance(data, str):
        return network, list(product((0, 1), repeat=network.architecture.inputs))
    return network, [list(map(Fraction, point)) for point in data]


@cache
def awkward():
    network = gadget("and", len(AWKWARD_NAMES)).network
    return replace(network, input_names=tuple(AWKWARD_NAMES), output_names=("module",))


def neuron(weights, bias):
    return Network.load({"layers": [[{"weights": list(map(str, weights)), "bias": str(bias)}]]})


def onnx_outputs(path, points):
    library("onnx").checker.check_model(str(path), full_check=True)
    session = library("onnxruntime").InferenceSession(str(path))
    (outputs,) = session.run(None, {"inputs": np.array(points, dtype=np.float64)})
    return outputs.tolist(), session.get_modelmeta().custom_metadata_map


def simulated(path, points, outputs):
    """The module's outputs, where the points are turned into ports as its header says."""
    header = re.search(r"integer of (\d+) bits, counting steps of (\S+)\.", path.read_text())
    bits, step = (int(header[1]), Fraction(header[2])) if header else (1, 1)
    inputs = [f"i{k}" for k in range(len(points[0]))]
    ports = ", ".join([*inputs, *(f"o[{outputs - 1 - k}]" for k in range(outputs))])
    lines = [f"module bench; reg [{bits - 1}:0] {', '.join(inputs)}; wire [{outputs - 1}:0] o;"]
    lines.append(f"network tested ({ports}); initial begin")
    for point in points:
        for name, value in zip(inputs, point, strict=True):
            lines.append(f"{name} = {bits}'d{int(Fraction(value) / step) % 2**bits};")
        lines.append('#1 $display("%b", o);')
    bench, program = path.with_name("bench.v"), path.with_name("bench")
    bench.write_text("\n".join([*lines, "end endmodule", ""]))
    assert run("iverilog", "-g2001", "-Wall", "-o", program, path, bench).stderr == ""
    return [list(map(int, line)) for line in run("vvp", program).stdout.split()]


@each_model
def test_onnxruntime_agrees(model, tmp_path):
    network, points = exported(model, tmp_path / "n.onnx")
    _, metadata = onnx_outputs(tmp_path / "n.onnx", points)
    limit = int(metadata["exact_up_to"])
    points += product((-limit, -1, 0, 2, limit - 1, limit), repeat=len(points[0]))
    assert onnx_outputs(tmp_path / "n.onnx", points)[0] == network.evaluate(points).tolist()


@each_model
def test_icarus_agrees(model, tmp_path):
    network, points = exported(model, tmp_path / "n.v")
    if header := re.search(
        r"(\d+) bits, counting steps of (\S+)\.", (tmp_path / "n.v").read_text()
    ):
        half, step = 2 ** (int(header[1]) - 1), Fraction(header[2])
        points += product([k * step for k in range(-half, half)], repeat=len(points[0]))
    expected = network.evaluate(points).tolist()
    assert simulated(tmp_path / "n.v", points, len(expected[0])) == expected


@each_model
def test_graphml_holds_the_function_and_the_architecture(model, tmp_path):
    network, points = exported(model, path := tmp_path / "n.graphml")
    graph = nx.read_graphml(path)
    nodes = sorted(graph, key=lambda name: graph.nodes[name]["node"])
    for name, unit in zip(nodes[len(points[0]) :], network.units, strict=True):
        weights = tuple(map(int, graph.nodes[name]["weights"].split()))
        assert (weights, Fraction(graph.nodes[name]["bias"])) == (unit.weights, unit.bias)
        edges = [int(graph.edges[s, name]["weight"]) for s in nodes if graph.has_edge(s, name)]
        assert tuple(edges) == weights[: len(edges)]
    data, options = QUESTIONS[model]
    again = realize(data, options.get("labels"), arch=path).network.architecture
    assert (again.units, again.has_relu) == (network.architecture.units, "relu" in model)


@each_model
def test_graphviz_reads_every_connection(model, tmp_path):
    network, _ = exported(model, tmp_path / "n.dot")
    laid_out = run("dot", "-Tjson", tmp_path / "n.dot")
    edges = {(e["tail"], e["head"]): int(e["label"]) for e in json.loads(laid_out.stdout)["edges"]}
    assert edges == nx.get_edge_attributes(network.graph, "weight")
    assert laid_out.stderr == ""


@each_model
def test_json_keeps_the_network_and_its_names(model, tmp_path):
    network, _ = exported(model, tmp_path / "n.JSON")
    loaded = Network.load(tmp_path / "n.JSON")
    assert loaded == network
    assert (loaded.input_names, loaded.output_names) == (network.input_names, network.output_names)
    assert loaded.input_names


def test_saved_names_open_and_are_checked():
    document = json.loads((TESTS / "samples" / "v1-names.json").read_text())
    assert Network.load(document).input_names == ("a", "b")
    for names in ["a"], "ab", [1, 2], None:
        with pytest.raises(InputError, match="list of 2 strings"):
            Network.load(document | {"input_names": names})


def test_a_relu_graph_is_not_taken_for_threshold_units(tmp_path):
    exported("relu", path := tmp_path / "n.graphml")
    for command in count, bounds:
        assert command(path).to_json()["hidden"] == "relu"
    with pytest.raises(InputError, match="relu does not support"):
        realize("a ^ b", arch=path, degree=2)
    graph = nx.read_graphml(path)
    graph.nodes["h1"]["activation"] = "threshold"
    with pytest.raises(InputError, match="every hidden unit a ReLU"):
        realize("a ^ b", arch=graph)


def test_names_stay_text_in_graphml(tmp_path):
    awkward().save(tmp_path / "n.graphml")
    expected = [name.replace("\x01", "\\x01") for name in AWKWARD_NAMES[:-1]]
    assert list(nx.read_graphml(tmp_path / "n.graphml")) == [*expected, "a_b_2", "module"]


def test_names_stay_text_in_dot(tmp_path):
    awkward().save(tmp_path / "n.dot")
    picture = ElementTree.fromstring(run("dot", "-Tsvg", tmp_path / "n.dot").stdout)
    shown = {text.text for text in picture.iterfind(".//{*}text")}
    assert {name.replace("\n\x01", "\\n\\x01") for name in AWKWARD_NAMES} <= shown


def test_names_stay_text_in_onnx(tmp_path):
    awkward().save(tmp_path / "n.onnx")
    _, metadata = onnx_outputs(tmp_path / "n.onnx", [[1] * 7])
    assert json.loads(metadata["input_names"]) == AWKWARD_NAMES
    assert bounds(tmp_path / "n.onnx").architecture == (7, 1)


def test_names_stay_text_in_verilog(tmp_path):
    awkward().save(path := tmp_path / "n.v")
    assert simulated(path, [[1] * 7, [1] * 6 + [0], [1] * 4 + [0, 1, 1]], 1) == [[1], [0], [0]]
    assert "\\wire " in path.read_text()
    assert re.search(r'a_b_\d , +// "a b"', path.read_text())
    assert json.dumps(AWKWARD_NAMES[0]) in path.read_text()


def test_very_long_names_can_still_be_read(tmp_path):
    network = replace(gadget("and").network, input_names=("é\\" * 9000, "é\\" * 9000))
    for name in "n.v", "n.dot":
        network.save(tmp_path / name)
    assert simulated(tmp_path / "n.v", [[1, 1], [0, 1]], 1) == [[1], [0]]
    assert run("dot", "-Tcanon", tmp_path / "n.dot").stdout.count("é") == 18000


def test_huge_weights_are_exact_or_refused(tmp_path):
    network = neuron([10**30 + 1, -(10**30)], -1)
    network.save(tmp_path / "n.v")
    assert simulated(tmp_path / "n.v", [[1, 1], [0, 0], [0, 1]], 1) == [[1], [0], [0]]
    with pytest.raises(InputError, match="8,192 bits"):
        neuron([2**9000], 0).save(tmp_path / "wide.v")
    for too_large in network, neuron([2**52, 2**52], 1):
        with pytest.raises(InputError, match="float64 cannot hold"):
            too_large.save(tmp_path / "n.onnx")
    assert not (tmp_path / "n.onnx").exists()


def test_onnx_keeps_a_tie_that_rounding_breaks(tmp_path):
    points = [["0.7", "0.2", "0.1"], ["0.7", "0.2", "0"], ["0.1", "0.2", "0.7"], [0, "0.2", "0.7"]]
    network = realize(points, [1, 0, 1, 0], weights="1..1", export=tmp_path / "n.onnx").network
    assert network.units[0].bias == -1
    assert 0.7 + 0.2 + 0.1 < 1
    floats = [list(map(float, point)) for point in points]
    assert onnx_outputs(tmp_path / "n.onnx", floats)[0] == [[1], [0], [1], [0]]


@given(st.lists(st.integers(-50, 50), min_size=2, max_size=2, unique=True), st.integers(0, 20))
def test_onnx_is_right_on_close_points_or_refused(tmp_path_factory, steps, digits):
    path = tmp_path_factory.mktemp("onnx") / "n.onnx"
    points = [[Fraction(1, 3) + Fraction(step, 10**digits)] for step in steps]
    try:
        realize(points, [0, 1], export=path)
    except InputError:
        assert digits > 8
    else:
        assert onnx_outputs(path, points)[0] == [[0], [1]]


def test_a_gadget_on_real_inputs_is_exact_at_its_ends(tmp_path):
    points = [[Fraction(k, 10)] for k in range(9)]
    expected = [[int(k in (1, 2, 7))] for k in range(9)]
    for name in "n.v", "n.onnx":
        gadget("piecewise", "[0.1,0.3)", "{0.7}", export=tmp_path / name)
    assert simulated(tmp_path / "n.v", points, 1) == expected
    assert onnx_outputs(tmp_path / "n.onnx", points)[0] == expected


def test_commands_export_under_the_users_names(cli):
    assert cli("width", "p ^ q", "--export", "w.graphml").status == 0
    assert list(nx.read_graphml("w.graphml")) == ["p", "q", "h1", "h2", "y"]
    answer = cli("gadget", "multiplex", "p & q", "p | q", "--export", "g.graphml", "--json").json
    assert answer["input_names"] == list(nx.read_graphml("g.graphml"))[:3] == ["p", "q", "s1"]
    assert nx.read_graphml("g.graphml").nodes["y"]["part"] == "or"
    assert cli("realize", "p ^ q", "--minimize", "errors", "--export", "best.json").status == 1
    assert Network.load("best.json").input_names == ("p", "q")


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("realize 0x6", 1),
        ("realize parity:5 --arch 5-4-1 --time-limit 0", 3),
        ("width a&~b --weights nonnegative", 1),
    ],
)
def test_without_a_network_nothing_is_written(cli, command, status):
    Path("n.v").write_text("older")
    done = cli(*command.split(), "--export", "n.v")
    assert (done.status, Path("n.v").read_text()) == (status, "older")
    assert done.err.startswith("n.v was not written: the verdict is")
    assert done.out.startswith("input:")


def test_python_is_warned_when_nothing_is_written(tmp_path):
    with pytest.warns(UserWarning, match="no network") as caught:
        realize("0x6", export=tmp_path / "n.json")
    assert caught[0].filename == __file__


def test_refusals_come_before_the_input_is_read(cli, monkeypatch):
    assert "must end in" in cli("realize", "absent.csv", "--export", "n.txt").refusal
    assert "must end in" in cli("width", "absent.csv", "--export", "n.cnf").refusal
    assert "same file" in cli("width", "0x6", "--export", "n.json", "--cert", "./n.json").refusal
    cli("realize", "0x8", "--export", "a.graphml")
    again = cli("realize", "0x8", "--arch", "a.graphml", "--export", "a.graphml")
    assert "overwrite the input" in again.refusal
    monkeypatch.setitem(sys.modules, "onnx", None)
    for command in "realize", "width", "gadget":
        assert ".[onnx]" in cli(command, "absent.csv", "--export", "n.onnx").refusal
