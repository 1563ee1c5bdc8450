"""`bounds` against exact counts, and as a command."""

import csv
from fractions import Fraction
from itertools import product
from math import comb, log2, prod

import networkx as nx
import pytest
from flint import arb, ctx, fmpq
from hypothesis import given
from hypothesis import strategies as st

from support import REFERENCE, VALUES
from support.brute import cube, layered_functions
from threshcap import InputError, bounds, count, verify
from threshcap.models.architecture import Architecture

# What plans with slicing alone, and counting layer by layer, are known to give.
KNOWN_INTERVALS = {
    "64-1": (2_037, 3_802),
    "8-8-1": (132, 256),
    "16-16-16-1": (1_392, 6_901),
    "784-256-10": (77_581_313, 156_347_056),
    "784-32-784": (9_822_624, 20_175_011),
    "784-256-128-10": (77_581_313, 164_037_555),
    "64-1024-64": (4_684_002, 7_515_588),
    "64-128-128-128-1": (972_428, 2_405_544),
    "100-1000-1000-1000-10": (146_837_842, 193_305_567),
    "64-" * 6 + "1": (190_360, 1_218_323),
    "64-" * 16 + "1": (409_256, 3_647_366),
}


def assert_encloses(result, functions):
    """Every argument must hold, not only the best two, and both as a float and as its digits."""
    with ctx.workprec(300):
        is_power = functions.bit_count() == 1
        bits = arb(functions.bit_length() - 1) if is_power else arb(functions).log_base(2)
        for argument in result.arguments:
            for form in (argument.bits, repr(argument.bits)):
                end = arb(fmpq(*Fraction(form).as_integer_ratio()))
                assert end <= bits if argument.side == "lower" else end >= bits, argument


def descriptions(result):
    return {argument.description: argument.bits for argument in result.arguments}


def test_every_reference_count_is_enclosed():
    for inputs, functions in VALUES["cube"].items():
        assert_encloses(bounds(f"{inputs}-1"), functions)
        assert_encloses(bounds(f"{inputs}-7"), functions**7)
    for arch, functions in VALUES["networks"].items():
        assert_encloses(bounds(arch), functions)
        assert_encloses(bounds(arch, on=cube(int(arch[0]))), functions)
    for name, functions in VALUES["sets"].items():
        assert_encloses(bounds(on=REFERENCE / "sets" / name), functions)
    for case in VALUES["networks_on_sets"]:
        assert_encloses(bounds(case["arch"], on=REFERENCE / "sets" / case["set"]), case["count"])


def test_tiny_architectures_against_brute_force():
    shapes = [w for depth in range(2, 6) for w in product((1, 2), repeat=depth)]
    shapes += [(1, 3, 3), (1, 1, 4), (2, 3, 1), (2, 1, 3), (3, 1, 2), (3, 1, 2, 1), (1, 4, 1, 2)]
    for widths in shapes:
        assert_encloses(bounds(widths), len(layered_functions(widths)))


def point_sets(dimensions, most):
    values = st.sampled_from([[0, 1], [-1, 0, 1, 2], [Fraction(1, 3), Fraction(1, 2), 10**30]])
    return st.tuples(dimensions, values).flatmap(
        lambda pair: st.lists(
            st.tuples(*[st.sampled_from(pair[1])] * pair[0]), min_size=1, max_size=most
        )
    )


@given(point_sets(st.integers(1, 3), 5), st.lists(st.integers(1, 2), min_size=1, max_size=3))
def test_tiny_networks_on_points_against_brute_force(points, later):
    widths = (len(points[0]), *later)
    assert_encloses(bounds(widths, on=points), len(layered_functions(widths, points)))


@given(point_sets(st.integers(1, 6), 20))
def test_one_neuron_on_points_against_count(points):
    assert_encloses(bounds(on=points), count(on=points, jobs=1, progress=False).count)


@pytest.mark.parametrize("arch", KNOWN_INTERVALS)
def test_known_intervals_are_met(arch):
    result, (lower, upper) = bounds(arch), KNOWN_INTERVALS[arch]
    assert lower <= result.lower <= result.upper <= upper


@pytest.mark.parametrize("arch", ["64-1", "784-256-10", "784-32-784", "64-1024-64"])
def test_flats_bring_the_quotient_under_one_and_a_half(arch):
    assert bounds(arch).upper < 1.5 * bounds(arch).lower


@given(st.lists(st.integers(1, 40) | st.sampled_from([300, 5000, 10**9]), min_size=2, max_size=7))
def test_the_ends_are_in_order_at_any_size(widths):
    result = bounds(widths)
    assert 2 <= result.lower <= result.upper
    assert min(widths[:-1]) == 1 or result.upper <= result.estimate * (1 + 1e-15)


def test_no_graph_is_built(monkeypatch):
    monkeypatch.delattr(Architecture, "units")
    result = bounds([4096] * 100)
    assert result.estimate / 5 < result.lower < result.upper < result.estimate


def test_tight_cases():
    cases = [("3-5-4", [[1, 2, 3]] * 2, 4), ("1-3-2", [[0], [1], [5], [7]], 8), ("3-8-2", None, 16)]
    for arch, points, bits in [*cases, ("3-1", [[0, 0, 1], [3, 1, 4], [1, 5, 9], [2, 6, 5]], 4)]:
        result = bounds(arch, on=points)
        assert (result.lower, result.upper, result.basis) == (bits, bits, "certified")
    on_a_line = bounds(on=REFERENCE / "sets" / "collinear7_R3.csv")
    assert on_a_line.upper - on_a_line.lower < 2e-6


@pytest.mark.parametrize("block", [[(1, 0, 0), (0, 1, 0), (0, 0, 1)], [(0, 0), (1, 2), (2, 1)]])
def test_products_reach_theorem_6_1(block):
    points = [sum(parts, ()) for parts in product(block, repeat=3)]
    bits = descriptions(bounds(on=points))["slicing and product sets (Theorem 6.1)"]
    assert round(2**bits) >= 2 * prod((1 + 3**k) ** 2 for k in range(3))


@given(st.sets(st.tuples(*[st.integers(0, 1)] * 6), min_size=2))
def test_the_vc_dimension_against_brute_force(points):
    views = (
        {tuple(x for x, keep in zip(p, mask, strict=True) if keep) for p in points}
        for mask in cube(6)
    )
    dimension = max(len(min(view)) for view in views if len(view) == 2 ** len(min(view)))
    tried = descriptions(bounds("6-3-2", on=sorted(points)))
    assert tried[f"VC dimension {dimension} (Lemma 10.4)"] == bounds((dimension, 3, 2)).lower
    assert {"Lemma 2.9", "Theorem 7.1", "Proposition 5.2"} <= tried.keys()


def test_what_is_shown_beside_the_interval(cli):
    answer = cli("bounds", "784-256-512-128-10", "--json").json
    terms = [784 * 784 * 256, 256 * 256 * 512, 256 * 512 * 128, 128 * 128 * 10]
    assert [int(layer["term"]) for layer in answer["terms"]] == terms
    assert sum(layer["share"] for layer in answer["terms"]) == pytest.approx(1)
    assert (answer["estimate"], answer["bottlenecks"]) == (str(sum(terms)), [2, 4])
    per_weight = answer["lower"] / int(answer["connections"])
    assert per_weight - 1e-5 < answer["bits_per_weight"]["lower"] <= per_weight
    # 18 log2(2 * 2) is exactly 36, and the hypothesis is strict.
    assert [bounds((inputs, 2)).hypothesis_holds for inputs in (36, 37)] == [False, True]


def test_a_published_count_is_called_cited(cli):
    answer = cli("bounds", "9-1", "--json").json
    assert (answer["basis"], answer["lower_argument"]["cited"]) == ("cited", True)
    assert "cited" in cli("bounds", "9-1").out
    assert "cited" not in cli("bounds", "100-1").out


def test_options_for_points_and_files(cli, tmp_path):
    (tmp_path / "p.csv").write_text("1,2,3\n0,0,7\n0,1,8\n1,0,9\n")
    options = "--on", "p.csv", "--label", 3, "--json"
    assert cli("bounds", *options, "--header").json["upper"] == 3
    assert cli("bounds", *options, "--no-header").json["input"]["points"] == 4
    hurried = cli("bounds", *options, "--time-limit", 0)
    assert (hurried.status, len(hurried.json["arguments"])) == (0, 2)
    assert "time limit" in hurried.json["reason"]
    assert cli("bounds", "2-3-1", *options, "--cert", "c.gz", "--export", "t.csv").status == 0
    assert "capacity of 2-3-1" in verify(tmp_path / "c.gz").statement
    rows = list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))
    assert [row[2] for row in rows] == ["term", "", "12", "6"]
    assert "overwrite the input" in cli("bounds", *options, "--export", "p.csv").refusal
    assert "has 4 inputs" in cli("bounds", "4-1", *options).refusal


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "give an architecture"),
        ("7", "two or more"),
        ("4-0-1", "positive"),
        ("4-1 --label x", "does not apply"),
        ("4-1 --export t.pdf", "must end in"),
        ("4-1 --export t.md --cert t.md", "the same file"),
        pytest.param("2-" * 10_000 + "1", "10,000 layers", id="deep"),
    ],
)
def test_bad_input(cli, arguments, message):
    assert message in cli("bounds", *arguments.split()).refusal


def test_graphs_and_huge_widths():
    graph = nx.DiGraph(Architecture.parse("3-2-2-1").graph)
    assert bounds(graph) == bounds("3-2-2-1")
    graph.remove_edge(0, 3)
    assert bounds(graph).architecture == ()
    with pytest.raises(InputError, match="past the limit"):
        bounds((10**5000, 1))


@pytest.mark.parametrize("width", [2700, 3000])
def test_a_sum_too_costly_to_form_is_no_lower_bound(width):
    """On a line, w hidden units give every labelling with at most w changes."""
    functions = 2 * sum(comb(6000, k) for k in range(width + 1))
    result = bounds([1, width, 1], on=[[k] for k in range(6001)])
    assert result.lower <= log2(functions) <= result.upper
