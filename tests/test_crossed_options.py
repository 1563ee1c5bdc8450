"""Every command agrees with brute force, whichever options on units and wirings are combined.

THRESHCAP_SEEDS=1000 runs more cases than the default.
"""

import os
from itertools import combinations, product
from math import log2
from random import Random

import networkx as nx
import pytest

from support import brute, wirings
from support.answers import assert_computes, rows_of
from threshcap import bounds, count, functions, realize, vcdim, verify, width

SEEDS = range(int(os.environ.get("THRESHCAP_SEEDS", 48)))
MAKERS = [wirings.random_layers] * 4 + [wirings.random_graph] * 2
MAKERS += [wirings.random_recurrent, wirings.random_relu]


def drawn(seed):
    """A network, its points, and the keywords that ask about them."""
    random, make = Random(seed), MAKERS[seed % len(MAKERS)]
    while not (network := make(random)).is_small:
        pass
    options, points = network.options | {"jobs": 1}, brute.cube(network.inputs)
    is_simple = len(network.units) <= 2 and len(network.outputs) == 1 and "hidden" not in options
    if len(points) <= (8 if is_simple else 4) and random.random() < 0.5:
        return random, network, points, options
    if "steps" in options:
        points = random.sample(points, 4)
    else:
        points = wirings.random_points(random, network.inputs, 5 if is_simple else 4)
    return random, network, points, options | {"on": points}


def with_and_without_certificate(command, folder, *arguments, **options):
    yield command(*arguments, **options)
    path = folder / "certificate.jsonl"
    path.unlink(missing_ok=True)
    yield (result := command(*arguments, **options, cert=path))
    assert path.exists() or result.basis != "certified"
    assert not path.exists() or verify(path).verdict == "yes"


def as_integers(family):
    return sorted(tuple(sum(bit << k for k, bit in enumerate(t)) for t in f) for f in family)


@pytest.mark.parametrize("seed", SEEDS)
def test_realize(seed, tmp_path):
    random, network, points, options = drawn(seed)
    options.pop("on", None)
    family = network.functions(points)
    computed = random.choice(sorted(family))
    partial = [[random.choice([0, 1, 0, 1, None]) for _ in points] for _ in network.outputs]
    for labels in (computed, partial):
        asked = points, rows_of(labels)
        for result in with_and_without_certificate(realize, tmp_path, *asked, **options):
            expected = "yes" if brute.fits(family, labels) else "no"
            assert (result.verdict, result.basis) == (expected, "certified")
            if result:
                assert_computes(result, points, labels)


@pytest.mark.parametrize("seed", SEEDS)
def test_count_functions_and_bounds(seed, tmp_path):
    _, network, points, options = drawn(seed)
    family = network.functions(points)
    for result in with_and_without_certificate(count, tmp_path, **options):
        assert result.count == len(family)
    assert sorted(functions(**options)) == as_integers(family)
    tables = product((0, 1), repeat=len(set(points)))
    tables = [tuple(map(dict(zip(set(points), t, strict=True)).get, points)) for t in tables]
    missing = set(product(tables, repeat=len(network.outputs))) - family
    assert sorted(functions(**options, missing=True)) == as_integers(missing)
    del options["jobs"]
    for result in with_and_without_certificate(bounds, tmp_path, **options):
        for argument in result.arguments:
            excess = argument.bits - log2(len(family))
            assert excess <= 1e-9 if argument.side == "lower" else excess >= -1e-9


@pytest.mark.parametrize("seed", SEEDS)
def test_vcdim(seed, tmp_path):
    _, network, points, options = drawn(seed)
    while len(network.outputs) > 1:
        _, network, points, options = drawn(seed := seed + 8 * 10**6)
    family = network.functions(points)

    def labellings(rows):
        return len({tuple(table[row] for row in rows) for (table,) in family})

    sizes = range(1, len(set(points)) + 1)
    growth = [max(map(labellings, combinations(range(len(points)), m))) for m in sizes]
    dimension = sum(most == 2**m for m, most in enumerate(growth, 1))
    results = [vcdim(**options, growth=True)]
    assert list(results[0].growth) == growth
    if dimension:
        results += with_and_without_certificate(vcdim, tmp_path, **options)
    for result in results:
        assert (result.lower, result.upper) == (dimension, dimension)
        assert labellings(list(map(points.index, result.shattered))) == 2**dimension


@pytest.mark.parametrize("seed", SEEDS)
def test_width(seed, tmp_path, checks_allowed):
    random = Random(seed)
    inputs, readout = random.choice([1, 2, 2]), random.choice([None, None, None, *wirings.GATES])
    outputs, skip = 1 if readout else random.choice([1, 1, 2]), random.random() < 0.4
    kind, is_relu = wirings.random_kind(random), seed % 16 == 15
    if is_relu:
        inputs, outputs, kind, skip, readout = 1, 1, wirings.Kind(), False, None
    options = {"skip": skip, "readout": readout, "hidden": "relu" if is_relu else "threshold"}
    points = random.choice([brute.cube(inputs), wirings.random_points(random, inputs, 4)])
    labels = [[random.choice([0, 1, 0, 1, 0, 1, None]) for _ in points] for _ in range(outputs)]
    least, tried = None, 0
    while least is None and tried < (2 if is_relu else 3):
        network = wirings.layers((inputs, tried + 1, outputs), kind, skip, readout)
        if not network.is_small:
            break
        tried += 1
        family = network._replace(options=options).functions(points)
        least = tried if brute.fits(family, labels) else None
    # Past the widths that were tried, any answer may be right, and the search need not end.
    options |= kind.options | {"jobs": 1, "time_limit": None if least else checks_allowed(3000)}
    for result in with_and_without_certificate(width, tmp_path, points, rows_of(labels), **options):
        if least:
            assert (result.verdict, result.lower, result.upper) == ("yes", least, least)
        if result.network:
            assert result.upper >= (least or tried + 1)
            assert_computes(result, points, labels)


def test_a_single_unit_with_a_fan_in(tmp_path):
    assert len(list(functions("2-1", fan_in=1, missing=True))) == 10
    assert count("2-1", fan_in=1, cert=tmp_path / "c").count == 6


def test_a_unit_that_cannot_ignore_a_hidden_source(tmp_path):
    graph = nx.DiGraph([("x1", "p"), ("x1", "y"), ("x2", "y"), ("p", "y")])
    graph.nodes["p"]["gate"], graph.nodes["y"]["restriction"] = "or", "1..2"
    assert vcdim(graph).lower == 1
    assert vcdim("1-1-1", skip=True, weights="sign", cert=tmp_path / "c").lower == 2


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        ("a ^ b", {"fan_in": 1, "readout": "majority"}),
        ("a ^ b", {"weights": "sign", "bias": False, "readout": "majority"}),
        ("a | ~a | b", {"weights": "-2..-1", "bias": False, "readout": "and"}),
        ("a & ~b", {"weights": "nonnegative", "skip": True, "degree": 2}),
        ("a & b | a & ~b", {"weights": "1..1", "skip": True}),
    ],
)
def test_no_width_is_enough(labels, options):
    assert width(labels, **options).verdict == "no"
