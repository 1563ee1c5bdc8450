"""How a user's graph is read: names, attributes and marked outputs."""

from pathlib import Path

import networkx as nx
import pytest

from threshcap import InputError, convolution, realize, synthesize

COPIES = "a,b,y,z\n0,0,0,0\n0,1,0,1\n1,0,1,0\n1,1,1,1\n"


def two_wires(first, second, listed):
    graph = nx.DiGraph()
    graph.add_nodes_from(listed)
    graph.add_edges_from([(first, "y"), (second, "z")])
    return graph


def ask_copies(cli, graph):
    Path("copies.csv").write_text(COPIES)
    nx.write_graphml(graph, "g.graphml")
    return cli("realize", "copies.csv", "--label", "y", "--label", "z", "--arch", "g.graphml")


def test_the_answer_says_how_nodes_were_matched(cli):
    status, out, err = ask_copies(cli, two_wires("a", "b", "bazy"))
    assert (status, err) == (0, "")
    assert "inputs are matched by name" in out
    status, out, err = ask_copies(cli, two_wires("P", "Q", "PQ"))
    assert (status, err) == (0, "")
    assert "inputs are matched in order: 'P' is 'a', 'Q' is 'b'" in out


def test_a_near_match_counts_and_a_partial_one_is_refused(cli):
    for names in ("AB", ["a ", "_b"]):
        assert ask_copies(cli, two_wires(*names, names[::-1])).status == 0
    assert "'b' by position, but 'a' by name" in ask_copies(cli, two_wires("a", "q", "qa")).refusal


def neuron(**attributes):
    graph = nx.DiGraph([("a", "y"), ("b", "y")])
    graph.nodes["y"].update(attributes)
    return graph


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"activation": "sigmoid"}, "not 'sigmoid'"),
        ({"activation": "ReLU"}, "every hidden unit a ReLU"),
        ({"weights": "ternary"}, "`restriction`"),
        ({"Activation": "sigmoid"}, "may stand for `activation`"),
        ({"bias": False}, "`has_bias`"),
        ({"output": "yes"}, "true, false"),
    ],
)
def test_attributes_that_would_be_misread_are_refused(attributes, cause):
    with pytest.raises(InputError, match=cause):
        realize("a & b", arch=neuron(**attributes))


@pytest.mark.parametrize(
    "whole", [{"activation": "tanh"}, {"node_default": {"activation": "tanh"}}]
)
def test_an_activation_of_the_whole_graph_counts(whole):
    graph = neuron()
    graph.graph.update(whole)
    with pytest.raises(InputError, match="tanh"):
        realize("a & b", arch=graph)


def test_columns_cannot_scramble_shared_weights(tmp_path):
    (tmp_path / "t.csv").write_text("x2,x1,x3,y\n0,0,0,0\n1,1,1,1\n")
    assert realize(tmp_path / "t.csv", arch=convolution(3, 2, shared=False))
    with pytest.raises(InputError, match="source by source"):
        realize(tmp_path / "t.csv", arch=convolution(3, 2))


def test_units_that_reach_no_marked_output_are_left_out():
    graph = neuron(output=True)
    graph.add_edge("y", "idle")
    result = realize("a & b", arch=graph)
    assert len(result.network.units) == 1
    assert "'idle'" in str(result)


ADDER = [[a, b, c] for a in (0, 1) for b in (0, 1) for c in (0, 1)]
SUM_AND_CARRY = [[sum(row) % 2, sum(row) // 2] for row in ADDER]


@pytest.mark.parametrize(
    ("marks", "verdict"), [((True, True), "yes"), ((1, 2), "yes"), ((2, 1), "no"), ("12", "yes")]
)
def test_a_marked_output_may_feed_another(marks, verdict):
    graph = nx.DiGraph([*((x, y) for x in "abc" for y in ("sum", "carry")), ("carry", "sum")])
    nx.set_node_attributes(graph, dict(zip(("sum", "carry"), marks, strict=True)), "output")
    result = realize(ADDER, SUM_AND_CARRY, arch=graph)
    assert (result.verdict, result.basis) == (verdict, "certified")
    nx.set_node_attributes(graph, {"carry": 0, "sum": 1}, "output")
    with pytest.raises(InputError, match="first output or none"):
        realize(ADDER, [row[::-1] for row in SUM_AND_CARRY], arch=graph)


@pytest.mark.parametrize("order", [1, -1])
def test_a_saved_circuit_works_again_as_an_architecture(order, tmp_path):
    labels = [row[::order] for row in SUM_AND_CARRY]
    circuit = synthesize(ADDER, labels, export=tmp_path / "c.graphml").network
    again = realize(ADDER, labels, arch=tmp_path / "c.graphml").network
    assert (len(again.units), again.architecture) == (2, circuit.architecture)


def test_an_output_is_chosen_by_name_or_position(cli):
    Path("t.csv").write_text("a,b,xor,7\n0,0,0,0\n0,1,1,0\n1,0,1,0\n1,1,0,1\n")
    ask = ("realize", "t.csv", "--header", "--label", "3", "--label", "4", "--output")
    assert [cli(*ask, output).status for output in ("xor", "0", "1", "7")] == [1, 1, 0, 0]
    assert "'xor', '7'" in cli(*ask, "sum").refusal
