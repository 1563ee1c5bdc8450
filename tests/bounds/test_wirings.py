"""Bounds for skips, graphs and restricted units, against exact counts and explicit networks."""

from functools import cache
from itertools import accumulate, combinations, combinations_with_replacement, pairwise, product
from math import log2
from random import Random

import networkx as nx
import numpy as np
import pytest

from support import VALUES, brute
from threshcap import InputError, bounds, compare, convolution, verify
from threshcap.proofs.checker.bounds.kinds import gated_below
from threshcap.proofs.checker.question import Unit

WEIGHTS = ["real", "nonnegative", "ternary", "sign", "0..1", "1..2", "-2..0", "0..0"]


def assert_encloses(result, count):
    for argument in result.arguments:
        slack = argument.bits - log2(count)
        assert slack <= 1e-9 if argument.side == "lower" else slack >= -1e-9, argument


@cache
def tables(patterns, kind, fan_in):
    """A unit's functions on these patterns, each as a dict."""
    size = len(patterns[0])
    found = set()
    for kept in combinations(range(size), min(fan_in or size, size)):
        found |= brute.unit_functions([[point[k] for k in kept] for point in patterns], kind)
    return [dict(zip(patterns, table, strict=True)) for table in found]


def count_of(points, units, outputs, kind, fan_in):
    """Each unit is its sources and its group. A state is the nodes' values and shared tables."""
    groups = [group for _, group in units]
    states = {(tuple(zip(*points, strict=True)), ())}
    for index, (sources, group) in enumerate(units):
        needed = {*outputs, *(source for later, _ in units[index + 1 :] for source in later)}
        is_shared, following = groups.count(group) > 1, set()
        for columns, chosen in states:
            seen = list(zip(*(columns[k] for k in sources), strict=True))
            patterns = brute.cube(len(sources)) if is_shared else sorted(set(seen))
            for number, table in enumerate(tables(tuple(patterns), kind, fan_in)):
                if dict(chosen).get(group, number) == number:
                    values = (*columns, tuple(map(table.get, seen)))
                    kept = tuple(c if k in needed else None for k, c in enumerate(values))
                    following.add((kept, (*chosen, (group, number)) if is_shared else chosen))
        states = following
    return len({tuple(columns[node] for node in outputs) for columns, _ in states})


def random_kind(random):
    weights, bias = random.choice(WEIGHTS), random.random() < 0.7
    fan_in = None if weights in ("sign", "1..2") else random.choice([None, None, 1, 2])
    options = {"weights": weights, "bias": bias, "fan_in": fan_in}
    return brute.Kind(1, weights, bias), fan_in, options


@pytest.mark.parametrize("seed", range(60))
def test_layers_against_brute_force(seed):
    random = Random(seed)
    widths = random.choice(
        [(3, 1), (3, 2), (2, 2, 1), (2, 1, 2), (3, 1, 1), (2, 1, 1, 1), (1, 2, 2)]
    )
    skip, (kind, fan_in, options) = random.random() < 0.5, random_kind(random)
    points, on = brute.cube(widths[0]), None
    if seed % 3 == 0:
        points = on = [tuple(random.choices((0, 0, 1, 1, 2), k=widths[0])) for _ in range(5)]
    ends, units = [0, *accumulate(widths)], []
    for (start, end), width in zip(pairwise(ends), widths[1:], strict=False):
        units += [(range(0 if skip else start, end), end + k) for k in range(width)]
    count = count_of(points, units, range(*ends[-2:]), kind, fan_in)
    assert_encloses(bounds(widths, skip=skip, on=on, **options), count)


@pytest.mark.parametrize("seed", range(100))
def test_graphs_against_brute_force(seed):
    random = Random(seed)
    kind, fan_in, options = random_kind(random) if seed % 2 else (brute.PLAIN, None, {})
    graph, units = nx.empty_graph(3, nx.DiGraph), []
    for node in range(3, 3 + random.randint(2, 4)):
        size = random.choice([1, 2, 2])
        units.append((sorted(random.sample(range(node), size)), f"{size} {random.randrange(3)}"))
        graph.add_node(node, group=units[-1][1])
        graph.add_edges_from((source, node) for source in units[-1][0])
    outputs = {node, random.randint(3, node)}
    nx.set_node_attributes(graph, dict.fromkeys(outputs, True), "output")
    on = random.sample(brute.cube(3), 5) if seed % 3 == 0 else None
    count = count_of(on or brute.cube(3), units, sorted(outputs), kind, fan_in)
    assert_encloses(bounds(graph, on=on, **options), count)


@pytest.mark.parametrize("seed", range(45))
def test_readouts_against_brute_force(seed):
    random = Random(seed)
    readout, (inputs, width) = (
        ["and", "or", "majority"][seed % 3],
        random.choice([(2, 3), (3, 2), (3, 1)]),
    )
    kind, fan_in, options = random_kind(random)
    units = [tuple(table.values()) for table in tables(tuple(brute.cube(inputs)), kind, fan_in)]
    quota = {"and": width, "or": 1, "majority": width // 2 + 1}[readout]
    layers = combinations_with_replacement(units, width)
    count = len({tuple(sum(bits) >= quota for bits in zip(*own, strict=True)) for own in layers})
    assert_encloses(bounds((inputs, width, 1), readout=readout, **options), count)


def test_relu_units_against_known_counts():
    for arch, count in VALUES["relu"].items():
        assert_encloses(bounds(arch, hidden="relu"), count)


def test_an_output_above_relu_units_has_no_hidden_limit_on_its_features():
    size = 10**18
    assert bounds((size, size, 1), hidden="relu").upper > 1.9 * size**3


@pytest.mark.parametrize(
    "options", [{"hidden": "relu"}, {"readout": "majority"}, {"readout": "and"}]
)
def test_a_wide_layer_under_one_output_is_within_a_factor_of_three(options, tmp_path):
    result = bounds("784-255-1", cert=tmp_path / "c", **options)
    assert result.upper < 3 * result.lower
    assert options.items() <= verify(tmp_path / "c").claim.items()


def test_known_counts():
    for arch, count in VALUES["skip"].items():
        assert_encloses(bounds(arch, skip=True), count)
    for row in VALUES["convolution"]:
        graph = convolution(row["inputs"], row["window"], shared=row["shared"])
        assert_encloses(bounds(graph), row["count"])
    for row in VALUES["recurrent"]:
        edges = [(source, node) for node, own in enumerate(row["sources"]) for source in own]
        for steps, count in enumerate(row["counts"], 1):
            assert_encloses(bounds(nx.DiGraph(edges), steps=steps), count)
    for label, count in VALUES["variants"].items():
        start = {"non-negative weights": "nonnegative", "weights in {-1,+1}": "sign"}
        start["weights in {-1,0,1}"] = "ternary"
        for words, weights in start.items():
            if label.startswith(words) and "inputs {-1,+1}" not in label:
                inputs, bias = int(label.rpartition("n=")[2]), "free bias" in label
                assert_encloses(bounds((inputs, 1), weights=weights, bias=bias), count)


@pytest.mark.parametrize(
    ("values", "shifts", "has_bias", "data"),
    [
        (range(-1, 2), 1, True, 4),
        (range(-1, 2, 2), 0, True, 3),
        (range(2, 4), 0, True, 3),
        (range(-1, 2), 1, False, 3),
        (range(-1, 2, 2), 0, False, 3),
    ],
)
def test_gating_builds_as_many_functions_as_it_claims(values, shifts, has_bias, data):
    """The two hidden units of the proof, under an OR, on the whole cube."""
    low, high = values[0], values[-1]
    bias = -2 * high - shifts * low
    held = [] if has_bias else [-high] * (-bias // high)
    fixed = [*[low, low + values.step] * shifts, *held]
    points = np.array(brute.cube(data + 2 + len(fixed)))
    hidden = [
        [
            points @ [*free, *code, *fixed] + bias * has_bias >= 0
            for free in product(values, repeat=data)
        ]
        for code in ([high, low], [low, high])
    ]
    functions = {(left | right).tobytes() for left, right in product(*hidden)}
    assert len(functions) == len(values) ** (2 * data)
    kind = Unit((), 1, low >= 0, has_bias, values)
    bits, _ = gated_below([points.shape[1], 2, 1], kind, 2)
    assert float(bits) == pytest.approx(log2(len(functions)))


def test_private_inputs_give_as_many_functions_as_claimed():
    """Two units of fan-in 2 with four inputs each, under an OR."""
    block = brute.cube(4)
    own = [[*map(table.get, block)] for table in tables(tuple(block), brute.PLAIN, 2)]
    own = [np.array(table) for table in own if not table[0]]
    functions = {np.add.outer(left, right).astype(bool).tobytes() for left in own for right in own}
    bits, _ = gated_below([8, 2, 1], Unit((), fan_in=2), 2)
    assert 2 * log2(6 * 14 / 8) - 1e-9 < bits <= log2(len(functions))


@pytest.mark.parametrize(
    ("arch", "options"),
    [
        ("784-256-10", {"skip": True}),
        ("784-256-10", {"weights": "ternary"}),
        ("784-256-10", {"weights": "sign", "skip": True}),
        ("784-256-10", {"fan_in": 3}),
        ([10**18, 10**17, 10**9], {"skip": True, "weights": "nonnegative"}),
        (convolution((28, 28), 5), {}),
        (convolution((28, 28), 5, then=()), {}),
    ],
)
def test_large_intervals_are_narrow_and_certified(arch, options, tmp_path):
    result = bounds(arch, cert=tmp_path / "c", **options)
    assert result.upper < 3 * result.lower
    assert verify(tmp_path / "c")


def test_a_graph_of_fixed_gates_has_one_function():
    graph = nx.DiGraph([(0, 2), (1, 2)])
    graph.nodes[2]["gate"] = "or"
    assert bounds(graph).upper == 0


def test_the_command(cli):
    nx.write_graphml(nx.cycle_graph(3, nx.DiGraph), "ring.graphml")
    answer = cli("bounds", "ring.graphml", "--steps", 2, "--json", "--cert", "c").json
    assert (answer["estimate"], answer["architecture"]["inputs"]) == (None, 3)
    assert "--steps" in cli("bounds", "ring.graphml").refusal
    run = cli("bounds", "3-1", "--weights", "nonnegative", "--no-bias", "--export", "t.csv")
    assert (run.status, ": 0 to " in run.out) == (0, True)
    assert "graph of 4 inputs" in str(compare(convolution(4, 2), "4-1"))
    with pytest.raises(InputError, match="--skip needs widths"):
        bounds(convolution(4, 2), skip=True)


@pytest.mark.parametrize("options", [{}, {"skip": True}])
def test_an_interval_outlasts_its_time_limit_and_stays_short(options, monkeypatch):
    monkeypatch.setattr("threshcap.models.base.deadline._GRACE_SECONDS", 0)
    widths = [Random(k).randint(50, 5000) for k in range(10_000)]
    result = bounds(widths, time_limit=0, **options)
    assert 0 < result.lower < result.upper
    assert "time limit" in result.reason
    assert len(str(result)) < 5000
    assert len(str(compare(widths, widths[::-1], time_limit=0))) < 5000
