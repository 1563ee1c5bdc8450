"""Recurrent graphs, against running every choice of threshold functions step by step."""

from itertools import product
from random import Random

import networkx as nx
import pytest

from support.recurrent import recurrent_functions
from threshcap import InputError, realize, unroll


def graph_with(nodes, edges, outputs=""):
    graph = nx.DiGraph()
    graph.add_nodes_from(nodes)
    graph.add_edges_from(map(tuple, edges.split()))
    nx.set_node_attributes(graph, dict.fromkeys(outputs, True), "output")
    return graph


GRAPHS = {
    "ring": graph_with("ab", "aa ab ba bb", "a"),
    "held input first": graph_with("abc", "ab cb bc cc", "b"),
    "held input last": graph_with("abc", "ca ba ab bb", "a"),
    "held input is an output": graph_with("ab", "ba aa"),
    "listed in another order": graph_with("cba", "ab bc ca cc bb", "bc"),
}


@pytest.mark.parametrize("steps", [1, 2, 3])
@pytest.mark.parametrize("name", GRAPHS)
def test_steps_agree_with_simulation(name, steps, tmp_path):
    graph, random = GRAPHS[name], Random(steps)
    nodes = sorted(graph)
    possible = recurrent_functions(graph, nodes, steps)
    others = [recurrent_functions(graph, nodes, other) for other in (1, 2)]
    near = sorted(set().union(*others) - possible)
    asked = random.sample(sorted(possible), 3) + random.sample(near, min(len(near), 2))
    asked.append(tuple(tuple(random.choices((0, 1), k=len(row))) for row in asked[0]))
    for function in asked:
        header = [*nodes, *(f"y{k}" for k in range(len(function[0])))]
        points = product((0, 1), repeat=len(nodes))
        rows = [header, *(point + value for point, value in zip(points, function, strict=True))]
        (tmp_path / "t.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
        result = realize(tmp_path / "t.csv", label=header[len(nodes) :], arch=unroll(graph, steps))
        assert (bool(result), result.basis) == (function in possible, "certified")


def test_the_command_takes_steps_and_a_saved_unrolling(cli):
    nx.write_graphml(GRAPHS["ring"], "ring.graphml")
    nx.write_graphml(unroll(GRAPHS["ring"], 2), "two.graphml")
    assert "--steps" in cli("realize", "a ^ b", "--arch", "ring.graphml").refusal
    assert cli("realize", "a ^ b", "--arch", "ring.graphml", "--steps", "1").status == 1
    assert cli("realize", "a ^ b", "--arch", "ring.graphml", "--steps", "2").status == 0
    assert cli("realize", "a ^ b", "--arch", "two.graphml").status == 0
    assert "needs a graph" in cli("realize", "a ^ b", "--arch", "2-1", "--steps", "2").refusal


def test_a_copied_input_must_be_a_bit():
    with pytest.raises(InputError, match="holds a bit"):
        realize([[0, 2]], [[0, 1]], arch=GRAPHS["held input is an output"], steps=1)


@pytest.mark.parametrize(
    ("graph", "steps"),
    [
        *((GRAPHS["ring"], steps) for steps in (0, 1.0, True, "2", 10**9)),
        ("2-1", 1),
        (nx.Graph([(0, 1)]), 1),
        (nx.DiGraph([("a", "a@1")]), 1),
        (nx.DiGraph([(1, "1")]), 1),
    ],
)
def test_refusals(graph, steps):
    with pytest.raises(InputError):
        unroll(graph, steps)
