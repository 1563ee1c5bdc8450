"""Evaluating, composing, saving and loading networks, against plain Python on their JSON."""

import json
import subprocess
import sys
from fractions import Fraction
from itertools import pairwise
from math import comb

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import TESTS, brute
from threshcap import InputError, Network, gadget, realize
from threshcap.models.base.python_values import cell_text
from threshcap.models.formats.networks import json_file
from threshcap.models.points import PointSet

SAMPLES = TESTS / "samples"
SIZES = st.integers(1, 3)
WEIGHTS = st.integers(-3, 3) | st.sampled_from([2**53 + 1, -(2**53), 2**63, -(10**30)])
COORDINATES = st.integers(-2, 2) | st.fractions(-2, 2, max_denominator=5) | WEIGHTS


def unit(draw, size):
    return {"weights": [draw(WEIGHTS) for _ in range(size)], "bias": draw(WEIGHTS)}


@st.composite
def layered(draw, inputs):
    widths = [inputs, *draw(st.lists(SIZES, min_size=1, max_size=3))]
    pairs = pairwise(widths)
    return {"layers": [[unit(draw, below) for _ in range(above)] for below, above in pairs]}


@st.composite
def general(draw, inputs):
    units = []
    for node in range(inputs, inputs + draw(st.integers(1, 4))):
        sources = sorted(draw(st.sets(st.integers(0, node - 1), min_size=1, max_size=3)))
        degree = draw(st.integers(1, 2))
        size = comb(len(sources) + degree, degree) - 1
        units.append({"sources": sources, "degree": degree, **unit(draw, size)})
    order = draw(st.permutations(range(inputs, inputs + len(units))))
    return {"inputs": inputs, "units": units, "outputs": order[: draw(SIZES)]}


def documents(inputs):
    return layered(inputs) | general(inputs)


def points(inputs):
    return st.lists(st.lists(COORDINATES, min_size=inputs, max_size=inputs), min_size=1, max_size=5)


def values(network, rows):
    return list(map(tuple, network.evaluate(rows).tolist()))


@given(documents(3), points(3))
def test_evaluation_is_exact(document, rows):
    network = Network.load(document)
    expected = [brute.evaluate(document, row) for row in rows]
    assert values(network, rows) == list(map(network, rows)) == expected
    on_cube = [brute.evaluate(document, row) for row in brute.cube(3)]
    for dtype in (bool, np.uint8, np.int64, np.uint64, np.float32):
        assert values(network, np.array(brute.cube(3), dtype=dtype)) == on_cube


@pytest.mark.parametrize("size", [2**52, 2**53, 2**62, 2**63 - 2])
def test_large_integers_are_not_rounded(size):
    at_least = Network.load({"layers": [[{"weights": [1, -1], "bias": 0}]]})
    rows = np.array([[size, size + 1], [size + 1, size], [-size - 1, -size], [size, -size]])
    assert values(at_least, rows) == [(0,), (1,), (0,), (1,)]


@st.composite
def with_relus(draw, inputs):
    document = draw(layered(inputs))
    return document | {"hidden": "relu"} if document["layers"][1:] else document


NEAR_TIES = [0, 1, -1, 0.1, 0.2, 0.3, -0.3, 0.1 + 0.2, 1 / 3, 1e-40, 2.0**53, 1e23, 1e38]


@given(documents(3) | with_relus(3), st.sampled_from(["f4", "f8"]), st.randoms())
def test_floats_near_ties_are_exact(document, dtype, random):
    network = Network.load(document)
    extremes = [5e-324, 1e-200, 1e300] * (dtype == "f8")
    pool = random.sample(NEAR_TIES + extremes, 4)
    array = np.array([random.choices(pool, k=3) for _ in range(30)], dtype=dtype)
    for floats in (None, "binary"):
        rows = [[Fraction(cell_text(value, floats)) for value in row] for row in array]
        expected = [list(brute.evaluate(document, row)) for row in rows]
        assert network.evaluate(array, floats=floats).tolist() == expected
    assert network.evaluate(rows * 40).tolist() == expected * 40
    points = PointSet.from_ratios([x.as_integer_ratio() for x in row] for row in rows)
    many = PointSet(np.tile(points.rows, (40, 1)), points.names)
    alone = [network.activations(PointSet(row[None], points.names))[0] for row in points.rows]
    assert np.array_equal(network.activations(many), np.tile(alone, (40, 1)))


def test_batches_of_any_length():
    network = gadget("identity", 40).network
    rows = np.random.default_rng(0).integers(2, size=(30_000, 40))
    assert np.array_equal(network.evaluate(rows), rows)
    assert network.evaluate([]).shape == network.evaluate(rows[:0]).shape == (0, 40)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[0, 1], [1]], "row 2 differs in length"),
        (np.zeros((2, 3), dtype=int), "a point has 3 coordinates"),
        ([0, 1], "a point has 1 coordinate"),
        ([[0, float("nan")]], "row 1, column 2: 'nan' is not a number"),
        ("01", "expected rows"),
    ],
)
def test_bad_points(rows, message):
    with pytest.raises(InputError, match=message):
        gadget("and").network.evaluate(rows)


@given(documents(2), st.data())
def test_series(first, data):
    lower = Network.load(first)
    second = data.draw(documents(len(lower([0, 0]))))
    joined = Network.load(lower.then(Network.load(second)).to_json())
    rows = brute.cube(2) + data.draw(points(2))
    assert values(joined, rows) == [brute.evaluate(second, brute.evaluate(first, r)) for r in rows]
    assert ("layers" in joined.to_json()) == ("layers" in first and "layers" in second)


def test_series_follows_the_order_of_the_outputs():
    copies = [{"sources": [k], "weights": [1], "bias": -1} for k in (0, 1)]
    swap = Network.load({"inputs": 2, "units": copies, "outputs": [3, 2]})
    first_only = {"sources": [0, 1], "degree": 2, "weights": [0, 0, 1, -1, 0], "bias": -1}
    top = Network.load({"inputs": 2, "units": [first_only], "outputs": [2]})
    assert values(swap.then(top), brute.cube(2)) == [(0,), (0,), (1,), (0,)]


@given(documents(2), documents(2), points(4), st.booleans())
def test_side_by_side(left, right, rows, is_shared):
    joined = Network.load(left).beside(Network.load(right), share_inputs=is_shared)
    for row in rows + brute.cube(4):
        own, other = row[:2], row[:2] if is_shared else row[2:]
        expected = brute.evaluate(left, own) + brute.evaluate(right, other)
        assert Network.load(joined.to_json())(own if is_shared else row) == expected


@given(layered(2), points(3), st.integers(0, 2))
def test_padding(document, rows, extra_layers):
    network = Network.load(document)
    widths = (*(width + 1 for width in network.widths), *[4] * extra_layers)
    padded = network.padded(widths)
    assert padded.widths == widths
    for row in rows:
        expected = brute.evaluate(document, row[:2])
        assert padded(row) == expected + (0,) * (widths[-1] - len(expected))


def test_composition_keeps_the_parts():
    both = gadget("and").network.beside(gadget("or").network.padded("2-2-1"))
    assert both.then(gadget("nor").network).parts == ("and", "or", "spare", "copy", "copy", "nor")


def test_shapes_that_do_not_match():
    pair, triple = gadget("and", 2).network, gadget("and", 3).network
    for attempt, message in [
        (lambda: pair.then(pair), "has 1 output, but the second has 2 inputs"),
        (lambda: pair.then("0x8"), "expected a Network"),
        (lambda: pair.beside(triple, share_inputs=True), "cannot share"),
        (lambda: triple.padded("2-5-1"), "does not fit"),
        (lambda: pair.padded([10**9, 10**9]), "limit"),
        (lambda: Network.load(SAMPLES / "v1-units.json").padded("9-9-9"), "only plain layers"),
    ]:
        with pytest.raises(InputError, match=message):
            attempt()


def test_the_graph_holds_the_whole_network():
    network = gadget("multiplex", "0xe8", "0x80", "0xfe").network
    graph = network.graph
    assert nx.is_directed_acyclic_graph(graph)
    labels = [(data["layer"], data["part"]) for _, data in graph.nodes(data=True)]
    assert labels == [(0, "input")] * 5 + [(1, "clause")] * 3 + [(2, "or")]
    for point in brute.cube(5):
        value = dict(enumerate(point))
        for node in range(5, 9):
            total = sum(w * value[source] for source, _, w in graph.in_edges(node, data="weight"))
            value[node] = int(total + graph.nodes[node]["bias"] >= 0)
        assert network(point) == (value[8],)
    graph.clear()
    assert len(network.graph) == 9


def test_files_of_version_1_still_open():
    selector = Network.load(SAMPLES / "v1-layers.json")
    assert [selector([1, 0, s]) for s in (0, 1)] == [(0,), (1,)]
    assert selector.parts == ("clause", "clause", "or")
    assert values(Network.load(SAMPLES / "v1-units.json"), brute.cube(2)) == [
        (0, 0),
        (1, 0),
        (1, 0),
        (0, 1),
    ]


@given(document=documents(2))
def test_what_is_saved_loads_again(tmp_path_factory, document):
    path = tmp_path_factory.getbasetemp() / "saved.json"
    network = Network.load(document)
    network.save(path)
    assert Network.load(path) == network
    assert json.loads(path.read_text()).items() >= {("format", "threshcap-network"), ("version", 1)}


def test_weights_of_thousands_of_digits(tmp_path):
    network = Network.load({"layers": [[{"weights": [10**5000], "bias": -1}]]})
    network.save(tmp_path / "long.json")
    assert Network.load(tmp_path / "long.json") == network
    assert network([Fraction(1, 10**900)]) == (1,)


def test_answers_of_the_command_line_load(cli, tmp_path):
    run = cli("realize", "a ^ b", "--arch", "2-2-1", "--json")
    (tmp_path / "answer.json").write_text(run.out)
    for source in ("answer.json", run.json, run.json["network"]):
        assert values(Network.load(source), brute.cube(2)) == [(0,), (1,), (1,), (0,)]
    program = "import threshcap; print(threshcap.Network.load('-').widths)"
    shown = subprocess.check_output([sys.executable, "-c", program], input=run.out, text=True)
    assert shown == "(2, 2, 1)\n"
    with pytest.raises(InputError, match="holds no network"):
        Network.load(realize("a ^ b").to_json())


def one_unit(**changes):
    return {"layers": [[{"weights": ["1", "-1"], "bias": "0"} | changes]]}


def one_node(outputs=(2,), inputs=2, **changes):
    record = {"sources": [0, 1], "weights": [1, -1], "bias": 1} | changes
    return {"inputs": inputs, "units": [record], "outputs": outputs}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "line 1, column 1"),
        (b"\xff\xfe\xfd", "not JSON"),
        (b"[" * 100_000, "too deeply"),
        (b'{"layers": 1, "layers": 2}', "same key twice"),
        (b'{"layers": [[{"weights": [NaN], "bias": 0}]]}', "'nan' is not a number"),
        ([], "JSON object"),
        ({}, '"layers" or "units"'),
        ({"layers": []}, "not empty"),
        ({"layers": [[3]]}, "layer 1, unit 1 must be an object"),
        ({"layers": [[{"weights": [1]}]]}, 'no "bias"'),
        ({"layers": one_unit()["layers"] * 2}, "layer 2, unit 1 needs 1 weight, not 2"),
        ({"layers": [[{"weights": [0] * 2000}] + [{}] * 2000]}, "connections"),
        ({**one_unit(), "format": "other", "version": 1}, '"format"'),
        ({**one_unit(), "format": "threshcap-network"}, '"version"'),
        ({**one_unit(), "format": "threshcap-network", "version": 2}, "newer version"),
        ({**one_unit(), "inputs": 2}, "unknown key 'inputs'"),
        (one_unit(degree=2), "unknown key 'degree'"),
        (one_unit(bias="1/0"), "divides by zero"),
        (one_unit(bias=True), "a bool is not a number"),
        (one_unit(bias="9" * 200_001), "digits"),
        (one_unit(part="\x1b[2J"), '"part"'),
        (one_node(inputs=10**12), '"inputs"'),
        (one_node(sources=[0, 2]), "from 0 to 1"),
        (one_node(sources=[1, 0]), "must increase"),
        (one_node(outputs=[0]), "from 2 to 2"),
        (one_node(outputs=[2, 2]), "twice"),
        (one_node(degree=0), "degree must be"),
        (one_node(degree=20), "needs 230 weights"),
        (one_node(restriction=[]), "restriction on weights"),
        (one_node(restriction="nonnegative"), "not nonnegative"),
        (one_node(has_bias=False), "bias must be 0"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_get_one_line(tmp_path, content, message):
    path = tmp_path / "bad.json"
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    with pytest.raises(InputError, match=f"bad.json: .*{message}") as caught:
        Network.load(path)
    assert str(caught.value).isprintable()


def test_limits_and_names_of_files(tmp_path, monkeypatch):
    network = gadget("and").network
    with pytest.raises(InputError, match="No such file"):
        Network.load(tmp_path / "missing.json")
    with pytest.raises(InputError, match="must end in"):
        network.save(tmp_path / "network.txt")
    monkeypatch.setattr(json_file, "MAX_BYTES", 50)
    with pytest.raises(InputError, match="limit"):
        Network.load(SAMPLES / "v1-layers.json")
    with pytest.raises(InputError, match="limit"):
        network.save(tmp_path / "network.json")
    assert not list(tmp_path.iterdir())
