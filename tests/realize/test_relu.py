"""One hidden layer of ReLU units, in every command that takes it."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import VALUES, brute
from support.answers import BITS, assert_computes, columns, point_sets
from support.wirings import relu_fits
from threshcap import (
    InputError,
    Network,
    census,
    count,
    functions,
    realize,
    storage,
    vcdim,
    verify,
    width,
)

RELU = {"hidden": "relu"}
LINE = [[x] for x in range(6)]


@pytest.mark.parametrize("engine", ["auto", "sat"])
@pytest.mark.parametrize(("inputs", "width"), [(1, 1), (1, 2), (2, 1)])
@settings(max_examples=12)
@given(data=st.data())
def test_against_brute_force(engine, inputs, width, data):
    points = data.draw(point_sets(inputs, 5, least=4))
    labels = data.draw(columns(len(points)))
    result = realize(points, labels[0], arch=(inputs, width, 1), engine=engine, **RELU)
    assert (result.basis, bool(result)) == ("certified", relu_fits(points, labels[0], width))
    if result:
        assert_computes(result, points, labels)


@pytest.mark.parametrize("seed", range(6))
def test_a_planted_network_is_never_refuted(seed):
    generator = np.random.default_rng(seed)
    points = generator.integers(-9, 10, (40, 2))
    hidden = np.maximum(
        0, points @ generator.integers(-3, 4, (2, 3)) + generator.integers(-9, 9, 3)
    )
    sums = hidden @ generator.choice([-3, -1, 2, 5], 3)
    labels = (sums >= np.median(sums)).astype(int).tolist()
    thirds = [[Fraction(x, 3) for x in point] for point in points.tolist()]
    assert_computes(realize(thirds, labels, arch="2-3-1", engine="sat", **RELU), thirds, [labels])


@settings(max_examples=25)
@given(data=st.data())
def test_a_wide_layer_fits_anything(data):
    points = list(dict.fromkeys(map(tuple, data.draw(point_sets(2, 9)))))
    labels = data.draw(columns(len(points), outputs=2))
    result = realize(points, list(zip(*labels, strict=True)), arch="2-16-2", **RELU)
    assert_computes(result, points, labels)


def test_the_certificate_of_a_no(cli):
    run = cli("realize", "a ^ b", "--arch", "2-1-1", "--hidden", "relu", "--cert", "c")
    assert (run.status, "(certified)" in run.out) == (1, True)
    assert "Trusted lemma: rescaling" in cli("verify", "c", "--against", "0x6").out


def test_a_label_may_come_from_a_repeated_row():
    result = realize([*LINE[:3], *LINE[:3]], [None] * 3 + [0, 1, 0], arch="1-1-1", **RELU)
    assert (result.verdict, result.basis) == ("no", "certified")


def test_two_outputs_on_rational_points(tmp_path):
    points, labels = [["0.1"], ["1/3"], [2], [7]], [(0, 1, 1, 0), (1, 1, 0, 0)]
    rows = list(zip(*labels, strict=True))
    result = realize(points, rows, arch="1-9-2", cert=tmp_path / "c", **RELU)
    assert_computes(result, points, labels)
    assert list(map(Network.load(result.to_json()), points)) == rows
    assert "max(0, " in str(result)
    assert "ReLU" in verify(tmp_path / "c").statement


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [("0001", "0110", "no"), ("0001", "0111", "yes"), ("0101", "0011", "unknown")],
)
def test_two_outputs_above_one_unit(first, second, verdict):
    rows = [(int(a), int(b)) for a, b in zip(first, second, strict=True)]
    assert realize(brute.cube(2), rows, arch="2-1-2", **RELU).verdict == verdict


def test_a_layer_that_is_too_large_to_refute_is_unknown():
    points = [[*point, *[0] * 2000] for point in brute.cube(2)]
    result = realize(points, [0, 1, 1, 0], arch="2002-1-1", engine="sat", **RELU)
    assert (result.verdict, "at most 2,000" in result.reason) == ("unknown", True)


@settings(max_examples=10)
@given(labels=columns(7, bits=BITS), width=st.integers(1, 2))
def test_the_fewest_errors(labels, width):
    points, (labels,) = [*LINE, LINE[2]], labels
    tables = [
        bits for bits in product((0, 1), repeat=6) if np.count_nonzero(np.diff(bits)) <= width
    ]
    fewest = min(np.count_nonzero(np.subtract([*bits, bits[2]], labels)) for bits in tables)
    result = realize(points, labels, arch=(1, width, 1), minimize="errors", **RELU)
    assert (result.errors, result.optimal) == (fewest, True)


@pytest.mark.parametrize("arch", ["2-1-1", "2-2-1", "3-1-1", "3-2-1"])
def test_known_counts_are_certified(arch, tmp_path):
    result = count(arch, cert=tmp_path / "c", **RELU)
    assert (result.count, result.basis) == (VALUES["relu"][arch], "certified")
    assert "ReLU" in verify(tmp_path / "c").statement


@pytest.mark.slow
def test_four_inputs():
    assert [count((4, k, 1), **RELU).count for k in (1, 2)] == [VALUES["relu"]["4-1-1"], 49390]


@pytest.mark.parametrize(
    ("table", "least"), [("0xe8", 1), ("0x6", 2), ("parity:3", 3), ("parity:4", 3)]
)
def test_the_least_width(table, least, tmp_path):
    result = width(table, cert=tmp_path / "c", **RELU)
    assert (result.lower, result.upper, result.basis) == (least, least, "certified")
    assert "ReLU" in verify(tmp_path / "c", against=table).statement
    assert "ReLU" in str(result)


def test_a_width_that_several_outputs_leave_open():
    result = width(brute.cube(2), brute.cube(2), **RELU)
    assert (result.verdict, result.lower, result.upper) == ("unknown", 1, 2)


def test_functions_and_a_sample():
    assert list(functions("3-2-1", missing=True, **RELU)) == [(0x69,), (0x96,)]
    sampled = count("2-1-1", sample=True, population=4, jobs=1, **RELU)
    assert sampled.bits_low <= np.log2(14) <= sampled.bits_high


def test_the_census(cli):
    result = census(3, **RELU)
    assert [tally.functions for tally in result.widths.values()] == [104, 150, 2]
    assert result.to_json()["hidden"] == "relu"
    for entry in result.classes():
        network = entry.network.to_json()
        values = [brute.evaluate(network, point)[0] for point in brute.cube(3)]
        assert sum(bit << k for k, bit in enumerate(values)) == entry.table
    assert "max(0, " in cli("census", "2", "--hidden", "relu", "--list").out


@pytest.mark.parametrize(
    ("arch", "options", "ends"),
    [("3-2-1", {}, (7, 7)), ("5-1-1", {"real": True}, (6, 6)), ("1-2-1", {"on": LINE}, (3, 3))],
)
def test_the_vc_dimension(arch, options, ends, tmp_path):
    result = vcdim(arch, cert=tmp_path / "c", **options, **RELU)
    assert (result.lower, result.upper) == ends
    assert "ReLU" in verify(tmp_path / "c").statement
    arguments = {"on": result.shattered}
    assert count(arch, **arguments, **RELU).count == 2**result.lower


def test_one_unit_stores_what_a_neuron_does():
    rows = [
        storage(arch, points=[5, 8], trials=6, jobs=1, **kind).rows
        for arch, kind in [("2-1", {}), ("2-1-1", RELU)]
    ]
    assert [(r.yes, r.no) for r in rows[0]] == [(r.yes, r.no) for r in rows[1]]


@pytest.mark.parametrize(
    "options", ["2-1", "2-2-1 --skip", "2-2-1 --degree 2", "2-2-1 --minimize weights"]
)
def test_what_relu_does_not_support(cli, options):
    refusal = cli("realize", "0x6", "--hidden", "relu", "--arch", *options.split()).refusal
    assert "--hidden relu" in refusal


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda: count("2-2-2", **RELU), "only for one output"),
        (lambda: count("5-2-1", **RELU), "over 16; --sample"),
        (lambda: census(5, **RELU), "at most 4 inputs"),
    ],
)
def test_what_is_out_of_reach(ask, cause):
    with pytest.raises(InputError, match=cause):
        ask()
