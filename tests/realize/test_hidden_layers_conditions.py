"""Limits on fan-in, fixed gates, and outputs that feed other units, against brute force."""

import json
from functools import cache
from itertools import combinations, product
from operator import mul, ne

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import brute
from support.answers import BITS, assert_computes, columns, point_sets, rows_of
from threshcap import InputError, realize, verify, width
from threshcap.solver.sat import encoding

KINDS = st.sampled_from(
    [
        *[brute.PLAIN] * 2,
        brute.Kind(restriction="nonnegative"),
        brute.Kind(restriction="ternary"),
        brute.Kind(has_bias=False),
        brute.Kind(restriction="0..1", has_bias=False),
    ]
)
POINTS = st.just(brute.cube(3)[1:7]) | point_sets(3, 5, least=5)
GATES = {"and": all, "or": any, "majority": lambda bits: 2 * sum(bits) > len(bits)}
CANADA = (34, 29, 9, 7, 5, 5, 4, 3, 3, 1)


@cache
def sparse_functions(points, kind, fan_in):
    supports = combinations(range(len(points[0])), min(fan_in, len(points[0])))
    views = ([tuple(point[k] for k in support) for point in points] for support in supports)
    return set().union(*(brute.unit_functions(view, kind) for view in views))


def options_of(kind):
    return {"weights": kind.restriction, "bias": kind.has_bias}


def assert_agrees(functions, points, labels, **options):
    result = realize(points, rows_of(labels), **options)
    assert result.basis == "certified"
    assert bool(result) == brute.fits(functions, labels)
    if result:
        assert_computes(result, points, labels)
    return result


@settings(max_examples=60)
@given(st.data(), POINTS, KINDS, st.sampled_from([1, 2]), st.sampled_from([0, 2]))
def test_fan_in(data, points, kind, fan_in, hidden):
    tables = sparse_functions(tuple(points), kind, fan_in)
    if hidden:
        layers = {tuple(rows_of(pair)) for pair in product(tables, repeat=2)}
        tables = set().union(*(sparse_functions(layer, kind, fan_in) for layer in layers))
    labels, arch = data.draw(columns(len(points))), (3, 2, 1) if hidden else (3, 1)
    functions = {(table,) for table in tables}
    result = assert_agrees(functions, points, labels, arch=arch, fan_in=fan_in, **options_of(kind))
    assert not result or all(sum(map(bool, u.weights)) <= fan_in for u in result.network.units)


@settings(max_examples=60)
@given(st.data(), POINTS, KINDS, st.sampled_from(list(GATES)), st.sampled_from([1, 3]))
def test_width_under_a_readout(data, points, kind, readout, fan_in):
    tables = sparse_functions(tuple(points), kind, fan_in)
    labels = data.draw(columns(len(points)))
    options = {"readout": readout, "fan_in": fan_in, **options_of(kind)}
    verdicts = []
    for hidden in (1, 2):
        layers = product(tables, repeat=hidden)
        functions = {(tuple(map(GATES[readout], rows_of(layer))),) for layer in layers}
        verdicts.append(assert_agrees(functions, points, labels, arch=(3, hidden, 1), **options))
    if readout != "majority":
        closure = set(tables)
        for table in tables:
            closure |= {tuple(map(GATES[readout], rows_of([table, old]))) for old in closure}
        result = width(points, rows_of(labels), **options)
        assert bool(result) == brute.fits({(table,) for table in closure}, labels)
        assert not result or min(result.upper, 3) == [*map(bool, verdicts), True].index(True) + 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arch", "readout", "count"),
    [("3-2-1", "and", 246), ("3-3-1", "and", 254), ("3-3-1", "majority", 256)],
)
def test_known_counts_under_a_readout(arch, readout, count):
    assert sum(bool(realize(f"0x{t:02x}", arch=arch, readout=readout)) for t in range(256)) == count


def test_a_wide_majority_is_learned(monkeypatch):
    monkeypatch.setattr(encoding, "_MAX_GATE_CLAUSES", 0)
    assert realize("parity:3", arch="3-4-1", readout="majority")
    assert realize("parity:5", arch="5-4-1", readout="majority").verdict == "no"


def test_dimensions_of_voting_rules(tmp_path):
    def wins(*votes):
        return sum(votes) >= 7 and sum(p for p, v in zip(CANADA, votes, strict=True) if v) >= 50

    assert width([int(wins(*point)) for point in brute.cube(10)], readout="and").upper == 2
    result = width("(a|b) & (c|d) & (e|f)", readout="and", cert=tmp_path / "c")
    assert (result.upper, result.basis, result.to_json()["readout"]) == (3, "certified", "and")
    assert "under a fixed AND gate" in verify(tmp_path / "c").statement


def test_outputs_can_read_only_so_many_units():
    assert width("a & b & c & d", fan_in=2).upper == 2
    assert width("a & b & c & d & e", fan_in=2).verdict == "no"


@settings(max_examples=60)
@given(st.data(), st.sampled_from([(2, 3), (2, 4), (3, 4), (4, 2)]), KINDS)
def test_outputs_that_feed_other_units(data, outputs, kind):
    sources = [(0, 1), data.draw(st.sampled_from([(0, 2), (2,), (0, 1, 2)]))]
    sources += [data.draw(st.sampled_from([(2, 3), (1, 3)]))] * (4 in outputs)
    graph = nx.DiGraph((s, node) for node, own in enumerate(sources, 2) for s in own)
    for place, node in enumerate(outputs, 1):
        graph.nodes[node]["output"] = place
    units, points = tuple((own, kind) for own in sources), tuple(brute.cube(2))
    functions = brute.network_functions(units, outputs, points)
    assert_agrees(functions, points, data.draw(columns(4, 2)), arch=graph, **options_of(kind))


@settings(max_examples=15)
@given(columns(8, bits=BITS), st.sampled_from([{"fan_in": 2}, {"arch": "3-2-1", "readout": "and"}]))
def test_the_best_networks_keep_the_conditions(labels, options):
    points, sums = brute.cube(3), {}
    for weights, bias in product(product(range(-2, 3), repeat=3), range(-6, 7)):
        if sum(map(bool, weights)) <= options.get("fan_in", 3):
            table = tuple(int(sum(map(mul, weights, point)) + bias >= 0) for point in points)
            sums[table] = min(sums.get(table, 99), sum(map(abs, weights)))
    if "readout" in options:
        pairs, sums = list(product(sums.items(), repeat=2)), {}
        for (first, own), (second, other) in pairs:
            table = tuple(map(mul, first, second))
            sums[table] = min(sums.get(table, 99), own + other + 2)
    fewest = min(sum(map(ne, table, labels[0])) for table in sums)
    assert realize(labels[0], minimize="errors", **options).errors == fewest
    if not fewest:
        result = realize(labels[0], minimize="weights", **options)
        assert (result.network.weight_sum, result.optimal) == (sums[labels[0]], True)


def test_each_neuron_has_its_own_verdict():
    labels = [(a & b, a & b & c) for a, b, c in brute.cube(3)]
    assert realize(brute.cube(3), labels, fan_in=2).outputs == ("yes", "no")


def test_a_readout_reads_only_the_layer_below():
    result = realize("a ^ b", arch="2-2-2-1", skip=True, readout="or")
    assert result.network.architecture.units[-1].sources == (4, 5)
    assert "readout OR" in str(result)


def test_clauses_can_be_exported(cli, tmp_path):
    assert cli("realize", "majority:3", "--fan-in", 2, "--export", "q.lrat").status == 1
    assert "are nonzero" in (tmp_path / "q.cnf").read_text()


def test_the_statement_names_wiring_and_weights(cli):
    cli("realize", "a ^ b", "--arch", "2-1-1", "--skip", "--weights", "0..1", "--cert", "c")
    assert "unit 3 reads 0, 1, 2 with restriction: 0..1; output: 3" in cli("verify", "c").out


def test_true_is_no_width(tmp_path):
    width("a & b", cert=tmp_path / "c")
    head, *steps = (tmp_path / "c").read_text().splitlines()
    forged = json.loads(head)
    forged["claim"]["width"] = True
    (tmp_path / "c").write_text("\n".join([json.dumps(forged), *steps]))
    assert verify(tmp_path / "c").verdict == "no"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fan_in": 0}, "positive integer"),
        ({"fan_in": True}, "positive integer"),
        ({"fan_in": 2, "degree": 2}, "degree 1"),
        ({"fan_in": 2, "weights": "sign"}, "0 among the weights"),
        ({"fan_in": 2, "engine": "milp", "weights": "ternary"}, "--engine milp"),
        ({"fan_in": 2, "export": "q.lp"}, ".lp"),
        ({"readout": "xor"}, "choose and, or or majority"),
        ({"readout": "and"}, "hidden units alone"),
        ({"readout": "and", "arch": "3-2-1", "hidden": "relu"}, "--hidden relu"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        realize("parity:3", **options)
