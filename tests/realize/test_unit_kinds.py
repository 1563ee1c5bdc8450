"""Polynomial units, restricted weights and no bias, in every command that takes them."""

import re
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import VALUES, brute
from support.answers import BITS, assert_computes, columns, point_sets, rows_of
from threshcap import Network, count, functions, realize, verify, width
from threshcap.proofs.checker.realizability import finite_weights
from threshcap.solver.separability import integer_weights

RESTRICTIONS = ["real", "nonnegative", "sign", "ternary", "0..2", "1..2", "-2..0", "-1..2"]
LINEAR = st.builds(brute.Kind, st.just(1), st.sampled_from(RESTRICTIONS), st.booleans())
KINDS = LINEAR | st.builds(brute.Kind, st.just(2), st.sampled_from(RESTRICTIONS[:4]), st.booleans())
SMALL_SETS = st.just(brute.cube(2)) | point_sets(2, 4, least=3, coordinates=st.integers(-1, 2))


def options(kind):
    return {"degree": kind.degree, "weights": kind.restriction, "bias": kind.has_bias}


def assert_obeys(network, kind):
    for unit in network.units:
        assert kind.has_bias or unit.bias == 0
        assert kind.restriction != "nonnegative" or min(unit.weights) >= 0
        assert not brute.values(kind) or set(unit.weights) <= set(brute.values(kind))
    assert Network.load(network.to_json()) == network


def variant(name):
    inputs = int(name.rpartition("n=")[2])
    names = {"non-negative": "nonnegative", "{-1,+1},": "sign", "{-1,0,1}": "ternary"}
    head = name.partition("inputs")[0]
    degree = re.search(r"degree<=(\d)", name)
    return {
        "arch": (inputs, 1),
        "on": list(product((-1, 1), repeat=inputs)) if "inputs {-1,+1}" in name else None,
        "weights": next((weights for mark, weights in names.items() if mark in head), "real"),
        "bias": "zero bias" not in name,
        "degree": int(degree[1]) if degree else 1,
    }


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] * ("degree<=2, n=5" in name))
        for name in VALUES["variants"]
        if "ReLU" not in name
    ],
)
def test_known_counts(name):
    assert count(**variant(name)).count == VALUES["variants"][name]


@settings(max_examples=100)
@given(st.data(), KINDS, point_sets(2, 5))
def test_one_neuron(data, kind, points):
    labels = data.draw(columns(len(points)))
    result = realize(points, rows_of(labels), **options(kind))
    expected = brute.layered_functions((2, 1), points, kind)
    assert (bool(result), result.basis) == (brute.fits(expected, labels), "certified")
    assert count(on=points, **options(kind)).count == len(expected)
    if result:
        assert_computes(result, points, labels)
        assert_obeys(result.network, kind)


@given(st.data(), LINEAR, st.sampled_from([1, 10**30]))
def test_branch_and_bound_in_place_of_listing(data, kind, scale):
    points = [(x * scale + y, y) for x, y in data.draw(point_sets(2, 5))]
    labels = data.draw(columns(len(points), bits=BITS))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(integer_weights, "_MAX_LISTED", 0)
        result = realize(points, labels[0], **options(kind))
    assert bool(result) == brute.is_separable(points, labels[0], kind)


@settings(max_examples=80)
@given(st.data(), KINDS, SMALL_SETS, st.sampled_from([(2, 2, 1), (2, 2, 2), (2, 1, 2, 1)]))
def test_networks(data, kind, points, widths):
    expected = brute.layered_functions(widths, points, kind)
    assert count(widths, on=points, **options(kind)).count == len(expected)
    assert len(set(functions(widths, on=points, **options(kind)))) == len(expected)
    engines = ["sat", "milp"] if brute.values(kind) else ["sat"]
    for strategy in columns(len(points), widths[-1], BITS), st.sampled_from(sorted(expected)):
        labels = data.draw(strategy)
        for engine in engines:
            result = realize(points, rows_of(labels), arch=widths, engine=engine, **options(kind))
            assert bool(result) == (labels in expected)
            assert result.basis == "certified"
            if result:
                assert_computes(result, points, labels)
                assert_obeys(result.network, kind)


@settings(max_examples=60)
@given(LINEAR, columns(4, bits=BITS))
def test_least_width(tmp_path_factory, kind, labels):
    path = tmp_path_factory.mktemp("width") / "c"
    result = width(labels[0], cert=path, time_limit=5, **options(kind))
    fitting = [w for w in (1, 2, 3) if labels in brute.layered_functions((2, w, 1), None, kind)]
    if fitting:
        assert result.upper == result.lower == fitting[0] == verify(path).claim["width"]
    else:
        assert result.verdict == "no" or result.lower > 3


def test_no_width_makes_nonnegative_weights_decrease(cli):
    run = cli("width", "a & ~b", "--weights", "nonnegative")
    assert run.status == 1
    assert "no width of one hidden layer with nonnegative weights" in run.out


def test_the_bias_stays_real(cli):
    result = realize([["0.1"], ["0.2"]], [0, 1], weights="sign")
    assert result.to_json()["network"]["layers"] == [[{"weights": ["1"], "bias": "-1/5"}]]
    assert "x1 >= 0.2" in str(result)


def test_a_no_names_its_restriction(cli):
    run = cli("realize", "0xf8", "--weights", "-1..1", "--cert", "c")
    assert "no: no neuron with integer weights -1..1 computes it (certified)" in run.out
    assert "restriction: -1..1" in cli("verify", "c").out
    assert (
        cli("realize", "0xf8", "--weights", "sign", "--json").json["unit"]["restriction"] == "sign"
    )


def test_a_no_that_is_beyond_the_checker_is_only_computed(cli, monkeypatch, tmp_path):
    monkeypatch.setattr(finite_weights, "MAX_STEPS", 0)
    for command in "realize", "width":
        run = cli(command, "0xf8", "--weights", "ternary", "--cert", "c", "--json")
        assert (run.json["basis"], list(tmp_path.iterdir())) == ("computed", [])
        assert "no certificate was written" in run.err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("realize 0x6 --weights 3..1", "LO..HI"),
        ("realize 0x6 --weights binary", "LO..HI"),
        ("realize 0x6 --degree 0", "degree"),
        ("realize parity:15 --degree 15", "limit"),
        ("realize 0x6 --arch 2-2-1 --no-bias --engine milp", "--engine milp"),
        ("count 5-1 --degree 2 --cert c", "--cert covers only"),
        ("count 9-1 --weights -9..9", "out of reach"),
        ("width 0x6 --hidden relu --skip", "--hidden"),
        ("functions 3-1 --weights 1", "LO..HI"),
    ],
)
def test_refusals(cli, line, cause):
    assert cause in cli(*line.split()).refusal
