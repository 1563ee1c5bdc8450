"""Each way of checking a promise catches a network that breaks it."""

from dataclasses import replace
from itertools import product
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import brute
from threshcap import Unit, gadget
from threshcap.api import gadget as building
from threshcap.api.gadget_recipes import Choices, build
from threshcap.models.base.deadline import Deadline
from threshcap.models.circuit import TRUE, CircuitBuilder
from threshcap.models.formats.read import Reading
from threshcap.models.gadgets import elementary
from threshcap.models.gadgets.stack import stack
from threshcap.models.graphs.builder import neuron, random_unit
from threshcap.solver.gadgets.check import check_promise
from threshcap.solver.sat import miter

METHODS = ["exhaustive", "sat", "sampling"]
GADGETS = [
    build(name, arguments, Choices(0, None, None, name == "stack", Reading()))
    for name, *arguments in [
        ("or", 3),
        ("nand", 3),
        ("not", 2),
        ("equal", "101"),
        ("clause", "0xf8", "01"),
        ("exponential", 2),
        ("multiplex", "0xe8", "0x80", "0xfe"),
        ("enrich", 3, 12),
        ("stack", "3-2-2-2-2-2-2"),
        ("strong-stack", "6-9-9-1"),
        ("lift", "0x80", "0xe8"),
        ("piecewise", "[0,1/2)", "{2}"),
    ]
]


def with_unit(network, index, unit):
    return replace(network, units=(*network.units[:index], unit, *network.units[index + 1 :]))


def counterexample(network, promise, method):
    found = check_promise(network, promise, Deadline(), method)
    assert found.method == method
    return found.counterexample


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("built", GADGETS, ids=lambda built: built.source)
def test_a_negated_output_is_caught(built, method):
    assert counterexample(built.network, built.promise, method) is None
    top = built.network.units[-1]
    negated = Unit(tuple(-w for w in top.weights), -top.bias - 1)
    broken = with_unit(built.network, len(built.network.units) - 1, negated)
    assert counterexample(broken, built.promise, method) is not None


@settings(max_examples=300)
@given(st.sampled_from(GADGETS[:9]), st.data())
def test_a_changed_weight_is_caught_exactly_when_it_changes_the_function(built, data):
    index = data.draw(st.integers(0, len(built.network.units) - 1))
    entries = [*built.network.units[index].weights, built.network.units[index].bias]
    entries[data.draw(st.integers(0, len(entries) - 1))] += data.draw(st.integers(-9, 9))
    changed = with_unit(built.network, index, Unit(tuple(entries[:-1]), entries[-1]))
    before, after = built.network.to_json(), changed.to_json()
    points = brute.cube(changed.widths[0])
    wrong = [x for x in points if brute.evaluate(before, x) != brute.evaluate(after, x)]
    for method in ("exhaustive", "sat"):
        assert counterexample(changed, built.promise, method) in (wrong or [None])


@settings(max_examples=200)
@given(st.data())
def test_circuits_agree_with_their_truth_tables(data):
    builder, points = CircuitBuilder("abcd"), brute.cube(4)
    nodes = [(TRUE, (1,) * 16), *zip(builder.inputs, zip(*points, strict=True), strict=True)]
    for _ in range(4):
        sources = data.draw(st.lists(st.sampled_from(nodes), max_size=5))
        terms = [(*source, data.draw(st.integers(-4, 4))) for source in sources]
        bias = data.draw(st.fractions(-5, 5, max_denominator=2))
        literal = builder.factored([(source, weight) for source, _, weight in terms], -bias)
        column = tuple(int(sum(w * c[k] for _, c, w in terms) + bias >= 0) for k in range(16))
        for other, values in nodes[:1] + nodes[-4:]:
            differing = [list(x) for k, x in enumerate(points) if values[k] != column[k]]
            difference = builder.circuit([builder.parity([literal, other])], "y")
            assert miter.satisfying_row(difference, Deadline()) in (differing or [None])
        nodes += [(literal, column), (literal ^ 1, tuple(1 - value for value in column))]


@pytest.mark.parametrize("method", ["sat", "sampling"])
def test_one_wrong_point_in_a_large_cube(method):
    built = elementary.equality([1, 0] * 40)
    never = with_unit(built.network, 0, Unit((0,) * 80, -1))
    assert counterexample(never, built.promise, method) == (1, 0) * 40


def test_the_printed_offset_of_lemma_4_2_breaks_the_promise():
    """The printed bias subtracts the length of the clause in place of its number of ones."""
    function = neuron(Unit((1, 1), -1))
    for bits in product((0, 1), repeat=2):
        built = elementary.clause(function, bits)
        (unit,) = built.network.units
        shift = abs(unit.weights[-1]) * (len(bits) - sum(bits))
        printed = with_unit(built.network, 0, replace(unit, bias=unit.bias - shift))
        assert (counterexample(printed, built.promise, "exhaustive") is None) == all(bits)


@pytest.mark.parametrize("method", METHODS)
def test_the_short_selector_needs_its_flag(method):
    built = stack([neuron(Unit((0,), -1))] * 3 + [neuron(Unit((1,), -1))], "unflagged")
    assert counterexample(built.network, built.promise, method) == (1, 0, 1)


def test_sat_that_is_too_hard_becomes_sampling(monkeypatch):
    monkeypatch.setattr(miter, "_MAX_DIAGRAM_NODES", 10)
    unit = random_unit(30, Random(0))
    built = elementary.clause(neuron(unit), [1])
    same = Unit(tuple(100 * w + 1 for w in unit.weights), 100 * unit.bias)
    found = check_promise(elementary.clause(neuron(same), [1]).network, built.promise, Deadline())
    assert (found.method, found.counterexample) == ("sampling", None)


def test_a_broken_promise_is_our_bug_and_saves_nothing(cli, tmp_path, monkeypatch):
    broken = replace(elementary.gate("and", 2), network=gadget("or").network)
    monkeypatch.setattr(building, "build", lambda *_: broken)
    run = cli("gadget", "and", "--export", "and.json")
    assert (run.status, run.out, list(tmp_path.iterdir())) == (70, "", [])
    assert "breaks its promise at (1, 0)" in run.err
