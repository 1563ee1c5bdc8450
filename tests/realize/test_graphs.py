"""Skip connections, graphs and shared weights."""

from itertools import product

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import brute
from support.answers import BITS, assert_computes, columns, graph_of
from threshcap import InputError, Network, convolution, realize, verify


def test_with_skips_xor_needs_one_hidden_unit(cli):
    assert cli("realize", "a ^ b", "--arch", "2-1-1").status == 1
    run = cli("realize", "a ^ b", "--arch", "2-1-1", "--skip", "--cert", "c")
    assert "2-1-1 with skip connections computes it" in run.out
    assert cli("verify", "c").status == 0


@pytest.mark.parametrize("depth", [1, 2])
@settings(max_examples=30)
@given(labels=columns(7, bits=BITS))
def test_skips_against_brute_force(depth, labels):
    points = tuple((x,) for x in range(7))
    units = tuple((tuple(range(node)), brute.PLAIN) for node in range(1, depth + 2))
    result = realize(points, labels[0], arch=[1] * (depth + 2), skip=True, engine="sat")
    assert bool(result) == (labels in brute.network_functions(units, (depth + 1,), points))
    if result:
        assert_computes(result, points, labels)


def test_parity_of_four_needs_two_hidden_units_with_skips():
    assert [bool(realize("parity:4", arch=[4, w, 1], skip=True)) for w in (1, 2)] == [False, True]


def convolved(inputs, top):
    """One filter on pairs of neighbours, under each function in `top`."""
    pairs, patterns = brute.cube(2), brute.cube(inputs - 1)
    return {
        tuple(
            above[patterns.index(tuple(unit[pairs.index(x[k : k + 2])] for k in range(inputs - 1)))]
            for x in brute.cube(inputs)
        )
        for unit in brute.unit_functions(pairs)
        for above in top
    }


def test_shared_weights_against_brute_force():
    expected = convolved(3, brute.unit_functions(brute.cube(2)))
    graph = convolution(3, 2)
    found = {table for table in product((0, 1), repeat=8) if realize(table, arch=graph)}
    assert found == expected
    local = convolution(3, 2, shared=False)
    assert [bool(realize("a & ~b | b & c", arch=arch)) for arch in (graph, local)] == [False, True]


@given(columns(8, outputs=2), st.integers(0, 13))
def test_outputs_that_share_weights(labels, choice):
    pairs = brute.cube(2)
    expected = {
        tuple(tuple(unit[pairs.index(x[k : k + 2])] for x in brute.cube(3)) for k in (0, 1))
        for unit in brute.unit_functions(pairs)
    }
    for wanted in labels, sorted(expected)[choice]:
        result = realize(
            brute.cube(3), list(zip(*wanted, strict=True)), arch=convolution(3, 2, then=())
        )
        assert bool(result) == brute.fits(expected, wanted)
        if result:
            assert result.network.units[0] == result.network.units[1]
            assert Network.load(result.to_json()) == result.network


def test_a_grid():
    graph = convolution((3, 4), 2, filters=2, stride=2, then=(3, 1))
    assert list(graph.predecessors("f2_2")) == ["x3", "x4", "x7", "x8"]
    assert len(graph) == 12 + 4 + 3 + 1
    with pytest.raises(InputError, match="fit inside"):
        convolution((3, 4), 4)


def test_graphml(cli, tmp_path):
    nx.write_graphml(convolution(3, 2), tmp_path / "g.graphml")
    assert cli("realize", "x1 & x2 | x2 & x3", "--arch", "g.graphml", "--cert", "c").status == 0
    assert verify(tmp_path / "c").claim["architecture"]["units"][1]["shares"] == 3
    assert cli("realize", "x1 & ~x3 | x2 & x3", "--arch", "g.graphml").status == 1
    assert (
        "overwrite" in cli("realize", "0x08", "--arch", "g.graphml", "--cert", "g.graphml").refusal
    )


def test_inputs_are_matched_by_name_or_number():
    for c, b, a in ("c", "b", "a"), (2, 1, 0):
        graph = nx.DiGraph(
            [(c, "y"), (b, "h"), (a, "h"), (b, "k"), (a, "k"), ("h", "y"), ("k", "y")]
        )
        assert realize("(a ^ b) & c", arch=graph)
        assert not realize("a & (b ^ c)", arch=graph)


def test_options_are_defaults_for_a_graph():
    graph = nx.DiGraph([(0, 2), (1, 2)])
    assert realize("0x6", arch=graph, degree=2)
    assert not realize("0x6", arch=graph_of(2, [((0, 1), brute.PLAIN)]), degree=2)


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (nx.DiGraph([(0, 2), (1, 2), (2, 3), (3, 2)]), "cycle: '2' -> '3' -> '2'"),
        (nx.Graph([(0, 2), (1, 2)]), "directed"),
        (nx.empty_graph(2, nx.DiGraph), "no connections"),
        (graph_of(2, [((0, 1), brute.Kind(degree=0))]), "node '2'"),
        ("<graphml", "not valid XML"),
        ("<html/>", "not valid GraphML"),
    ],
)
def test_bad_graphs(cli, tmp_path, graph, cause):
    text = graph if isinstance(graph, str) else "\n".join(nx.generate_graphml(graph))
    (tmp_path / "g.graphml").write_text(text)
    assert cause in cli("realize", "0x6", "--arch", "g.graphml").refusal
