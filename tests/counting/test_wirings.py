"""`count` and `functions` for any wiring, against known values, brute force and SAT."""

from itertools import combinations, product

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import VALUES, brute
from support.answers import graph_of, point_sets
from support.recurrent import recurrent_functions
from threshcap import InputError, convolution, count, functions, verify
from threshcap.models.base.errors import OutOfReach
from threshcap.solver.counting.networks import methods, unit_by_unit, unit_plan

KINDS = st.sampled_from(
    [
        *[brute.PLAIN] * 4,
        brute.Kind(restriction="nonnegative"),
        brute.Kind(restriction="sign"),
        brute.Kind(has_bias=False),
    ]
)


def table_of(values):
    return sum(bit << k for k, bit in enumerate(values))


def as_tables(found):
    return {tuple(map(table_of, tables)) for tables in found}


def recurrent(sources):
    graph = nx.DiGraph()
    graph.add_nodes_from(range(len(sources)))
    graph.add_edges_from((source, node) for node, own in enumerate(sources) for source in own)
    return graph


@st.composite
def wirings(draw):
    """Units on two inputs, the first of which reads both; and outputs, which may feed others."""
    units = [((0, 1), draw(KINDS))]
    for node in range(3, draw(st.integers(4, 6))):
        sources = draw(st.sets(st.integers(0, node - 1), min_size=1, max_size=3))
        units.append((tuple(sorted(sources)), draw(KINDS)))
    outputs = draw(st.sets(st.integers(2, node), max_size=1)) | {node}
    return tuple(units), tuple(sorted(outputs))


def marked_graph(units, outputs):
    graph = graph_of(2, units)
    graph.add_nodes_from(outputs, output=True)
    return graph


@pytest.fixture
def only_sat(monkeypatch):
    def refuse(*_):
        raise OutOfReach("not this way")

    return lambda: monkeypatch.setattr(methods, "UnitByUnit", refuse)


@pytest.mark.parametrize("arch", ["2-1-1", "3-1-1", pytest.param("4-2-1", marks=pytest.mark.slow)])
def test_skip_connections(arch):
    assert count(arch, skip=True).count == VALUES["skip"][arch]


def test_a_plain_layer_within_the_wiring_changes_no_count(monkeypatch):
    points = [[x, x * x % 7] for x in range(7)]
    shapes = ("2-1-1", "2-2-1", "2-1-1-1")
    counts = [count(arch, on=points, skip=True).count for arch in shapes]
    monkeypatch.setattr(methods, "_shallow_width", lambda _: 0)
    assert counts == [count(arch, on=points, skip=True).count for arch in shapes]


@pytest.mark.parametrize(("question", "expected"), VALUES["readout"].items())
def test_readouts(question, expected):
    arch, gate = question.split()
    assert count(arch, readout=gate).count == expected


@pytest.mark.parametrize("entry", VALUES["convolution"])
def test_convolutions(entry):
    graph = convolution(entry["inputs"], entry["window"], shared=entry["shared"])
    assert count(graph).count == len(set(functions(graph))) == entry["count"]


@pytest.mark.parametrize("entry", VALUES["recurrent"])
def test_recurrent_graphs(entry):
    graph = recurrent(entry["sources"])
    assert [count(graph, steps=steps).count for steps in (1, 2, 3)] == entry["counts"]


@pytest.mark.parametrize("sources", [[[], [0, 2], [1]], [[1], [0, 2], [2]], [[0, 1], []]])
@pytest.mark.parametrize("marked", [[], [0], [1]])
def test_recurrent_graphs_against_simulation(sources, marked):
    graph = recurrent(sources)
    graph.add_nodes_from(marked, output=True)
    points = list(product((0, 1), repeat=len(sources)))
    expected = as_tables(zip(*f, strict=True) for f in recurrent_functions(graph, list(graph), 3))
    assert set(functions(graph, steps=3, on=points)) == expected


@given(wirings(), point_sets(2, 5))
def test_graphs_against_brute_force(wiring, points):
    expected = as_tables(brute.network_functions(*wiring, tuple(points)))
    graph = marked_graph(*wiring)
    assert sorted(functions(graph, on=points)) == sorted(expected)
    missed = set(functions(graph, on=points, missing=True))
    assert missed.isdisjoint(expected)
    assert len(missed) + len(expected) == 2 ** (len(set(points)) * len(wiring[1]))


@settings(max_examples=15)
@given(wirings(), point_sets(2, 3))
def test_certified_counts_of_graphs(tmp_path_factory, wiring, points):
    path = tmp_path_factory.mktemp("count") / "c"
    count(marked_graph(*wiring), on=points, cert=path)
    claim = verify(path, against=points).claim
    assert int(claim["count"]) == len(brute.network_functions(*wiring, tuple(points)))


@pytest.mark.parametrize(
    ("arch", "options"),
    [
        ("3-2-1", {"fan_in": 2}),
        ("2-2-1", {"readout": "majority", "weights": "sign"}),
        ("2-1-2", {"skip": True, "weights": "nonnegative"}),
        (recurrent([[0, 1], [0, 1]]), {"steps": 2}),
    ],
)
def test_sat_agrees(arch, options, only_sat, tmp_path):
    listed = set(functions(arch, **options))
    assert count(arch, cert=tmp_path / "c", **options).count == len(listed)
    only_sat()
    assert set(functions(arch, **options)) == listed


@pytest.mark.parametrize("weights", ["real", "nonnegative", "ternary"])
@pytest.mark.parametrize(
    "points", [None, [(0, 1, 2), (3, 1, 0), ("1/2", 0, 0), (1, 2, 0), (0, 0, 0)]]
)
def test_fan_in_against_brute_force(weights, points):
    exact = [tuple(map(brute.Fraction, point)) for point in points or brute.cube(3)]
    expected = {
        (table_of(labels),)
        for support in combinations(range(3), 2)
        for labels in brute.unit_functions(
            [[point[k] for k in support] for point in exact], brute.Kind(restriction=weights)
        )
    }
    assert set(functions("3-1", on=points, fan_in=2, weights=weights)) == expected
    assert count("3-1", on=points, fan_in=2, weights=weights).count == len(expected)


def test_a_fan_in_that_does_not_bind():
    assert count("5-2-1", fan_in=5).count == VALUES["networks"]["5-2-1"]
    assert count("12-1", fan_in=2).count == 2 + 12 * 2 + 66 * 8


def test_more_points_than_a_word_holds():
    """One shared step on each input, under any unit: the functions of a point's quadrant."""
    points = list(product(range(9), repeat=2))
    graph = convolution(2, 1)
    expected = {
        (table_of(labels[(x >= cut) + 2 * (y >= cut)] for x, y in points),)
        for cut in range(9)
        for labels in brute.unit_functions(brute.cube(2))
    }
    assert set(functions(graph, on=points)) == expected


def test_many_batches(monkeypatch):
    monkeypatch.setattr(unit_by_unit, "_WORDS_PER_BATCH", 100)
    monkeypatch.setattr(unit_by_unit, "_CACHE_BITS", 3)
    assert count(convolution(4, 2)).count == 330
    assert count(recurrent([[0, 1], [0, 1]]), steps=2).count == 74
    assert count("3-2-1", readout="and").count == 246


@settings(max_examples=20)
@given(wirings(), point_sets(2, 4))
def test_a_list_for_each_choice_of_sources(tmp_path_factory, wiring, points):
    expected = brute.network_functions(*wiring, tuple(points))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(unit_plan, "_MAX_ROWS", len(set(points)))
        path = tmp_path_factory.mktemp("count") / "c" if len(wiring[1]) == 1 else None
        assert count(marked_graph(*wiring), on=points, cert=path).count == len(expected)


def test_separate_parts_multiply():
    assert count(convolution(10, 2, shared=False, then=())).count == 14**9


def test_out_of_reach():
    with pytest.raises(InputError, match="out of reach"):
        count("6-3-1", skip=True)


def test_the_command_line(cli, tmp_path):
    nx.write_graphml(recurrent([[2], [0], [1]]), tmp_path / "ring.graphml")
    assert cli("count", "ring.graphml", "--steps", 2, "--json").json["count"] == "36"
    assert len(cli("functions", "ring.graphml", "--steps", 3).out.splitlines()) == 10
    assert cli("functions", "3-3-1", "--readout", "and", "--missing").out == "0x69\n0x96\n"
    run = cli("count", "2-1-1", "--skip", "--export", "t.csv")
    assert "2-1-1 with skip connections computes 16 functions" in run.out
    assert (tmp_path / "t.csv").read_text().splitlines() == [
        "architecture,points,count,bits,basis",
        "2-1-1 with skip connections,4,16,4.000000,certified",
    ]
    run = cli("count", "3-2-1", "--time-limit", 0, "--export", "none.csv")
    assert (run.status, "none.csv was not written" in run.err) == (3, True)
