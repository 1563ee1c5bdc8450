"""`realize --minimize`."""

from itertools import combinations, combinations_with_replacement, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import REFERENCE, brute
from support.answers import BITS, assert_computes, columns, point_sets, rows_of
from threshcap import convolution, realize
from threshcap.solver.milp import integer_model

KINDS = st.sampled_from([brute.PLAIN, brute.Kind(1, "sign"), brute.Kind(1, "nonnegative", False)])
GRID = st.integers(-1, 2)
RESTRICTIONS = ["real", "nonnegative", "ternary", "-1..2", "1..2"]


def test_the_security_council(cli):
    others = " | ".join(f"n{a} & n{b} & n{c} & n{d}" for a, b, c, d in combinations(range(10), 4))
    answer = cli(
        "realize", f"A & B & C & D & E & ({others})", "--minimize", "weights", "--json"
    ).json
    assert answer["network"]["layers"] == [[{"weights": [*"77777", *"1" * 10], "bias": "-39"}]]
    assert (answer["optimal"], answer["weight_sum"]) == (True, "45")


@given(point_sets(2, 5), st.tuples(*[st.integers(-4, 4)] * 3), st.booleans())
def test_least_weights_of_a_neuron(points, planted, has_bias):
    *weights, bias = planted
    labels = [int(np.dot(weights, point) + bias * has_bias >= 0) for point in points]
    result = realize(points, labels, minimize="weights", bias=has_bias)
    fitting = (
        w for w in product(range(-8, 9), repeat=2) if brute.suits(w, points, labels, has_bias)
    )
    assert result.optimum_basis == "certified"
    assert result.network.weight_sum == min(abs(a) + abs(b) for a, b in fitting)
    assert_computes(result, points, [labels])


@pytest.mark.parametrize(
    ("function", "question", "least"),
    [
        ("a ^ b", {"arch": "2-2-1"}, 6),
        ("a & b", {"arch": "2-3-1"}, 3),
        ("a ^ b", {"arch": "2-1-1", "skip": True}, 6),
        ("a & b & c", {"arch": convolution(3, 2)}, 4),
        ("a ^ b", {"degree": 2}, 4),
        ("a & b", {"arch": "2-2-1", "weights": "sign"}, 6),
        ("0x0", {"arch": "2-2-1"}, 0),
    ],
)
def test_least_weights_of_a_network(function, question, least):
    result = realize(function, minimize="weights", **question)
    assert (result.basis, result.optimal, result.network.weight_sum) == ("certified", True, least)
    assert result.optimum_basis == ("computed" if "arch" in question else "certified")


def test_long_decimals():
    points = [["0.0012345678901234567", "0.5"], ["0.9", "0.3"], ["12.7", "0.4"], ["15.1", "0.2"]]
    for arch in "2-1", "2-1-1":
        assert (
            realize(points, [0, 0, 1, 1], arch=arch, skip=True, minimize="weights").verdict == "yes"
        )


def test_huge_least_weights():
    result = realize(REFERENCE / "hard" / "fibonacci64.csv", minimize="weights")
    assert (result.optimum_basis, result.network.weight_sum > 2**40) == ("certified", True)


def test_weights_that_are_not_proved_least(checks_allowed):
    points = np.random.default_rng(0).integers(10**6, size=(60, 30))
    result = realize(
        points, np.arange(60) % 3 == 0, minimize="weights", time_limit=checks_allowed(1500)
    )
    assert (result.basis, result.optimal, result.optimum_basis) == ("certified", False, None)
    assert "best found, not proved least" in str(result)
    assert realize("0x6", minimize="weights").optimal is None


def test_parity_of_four_on_one_neuron(cli):
    run = cli("realize", "parity:4", "--minimize", "errors", "--json")
    assert (run.status, run.json["verdict"]) == (1, "no")
    assert (run.json["errors"], run.json["lower"], run.json["optimal"]) == (5, 5, True)
    assert cli("realize", "0x8", "--minimize", "errors", "--json").json["errors"] == 0


@settings(max_examples=80)
@given(st.data(), KINDS, st.sampled_from([(2, 1), (2, 2), (2, 1, 2), (1, 2, 1)]))
def test_fewest_errors(data, kind, widths):
    points = data.draw(point_sets(widths[0], 7, least=5, coordinates=GRID))
    labels = data.draw(columns(len(points), widths[-1]) | columns(len(points), widths[-1], BITS))
    options = {"weights": kind.restriction, "bias": kind.has_bias}
    result = realize(points, rows_of(labels), arch=widths, minimize="errors", **options)

    def wrong(rows):
        pairs = enumerate(zip(rows, rows_of(labels), strict=True), 1)
        return tuple(k for k, pair in pairs if {(0, 1), (1, 0)} & set(zip(*pair, strict=True)))

    candidates = brute.layered_functions(widths, points, kind)
    assert result.optimal
    assert result.errors == result.lower == min(len(wrong(rows_of(f))) for f in candidates)
    assert result.given_up == wrong([brute.evaluate(result.network.to_json(), p) for p in points])


def test_a_time_out_gives_the_best_found_and_a_bound(checks_allowed):
    generator = np.random.default_rng(0)
    points, labels = generator.integers(1000, size=(300, 6)), generator.integers(2, size=300)
    result = realize(points, labels, minimize="errors", time_limit=checks_allowed(40_000))
    assert (result.verdict, result.optimal) == ("no", False)
    assert 20 < result.lower < result.errors < 150
    assert (result.network.evaluate(points)[:, 0] != labels).sum() == result.errors


def cheapest_functions(points, kind):
    """Each function of one neuron on two inputs, with its least sum of weights up to 12."""
    allowed = brute.values(kind) or range(0 if kind.restriction == "nonnegative" else -6, 7)
    cheapest = {}
    for a, b in sorted(product(allowed, repeat=2), key=lambda w: abs(w[0]) + abs(w[1])):
        heights = [a * x + b * y for x, y in points]
        for threshold in [*heights, max(heights) + 1] if kind.has_bias else [0]:
            cheapest.setdefault(tuple(int(h >= threshold) for h in heights), abs(a) + abs(b))
    return cheapest


@settings(max_examples=40)
@given(
    st.data(),
    point_sets(2, 5, least=4, coordinates=GRID),
    st.builds(brute.Kind, st.just(1), st.sampled_from(RESTRICTIONS), st.booleans()),
)
def test_the_exact_search_alone_finds_the_least_weights_of_a_network(data, points, kind):
    least = {}
    for (f, a), (g, b) in combinations_with_replacement(
        cheapest_functions(points, kind).items(), 2
    ):
        for labels, c in cheapest_functions(list(zip(f, g, strict=True)), kind).items():
            least[labels] = min(a + b + c, least.get(labels, 99))
    labels = data.draw(st.sampled_from(sorted(least, key=least.get, reverse=True)))
    options = {"weights": kind.restriction, "bias": kind.has_bias}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(integer_model, "_MAX_TERMS", 0)
        result = realize(points, labels, arch="2-2-1", minimize="weights", **options)
    assert (result.optimal, result.network.weight_sum) == (True, least[labels])
