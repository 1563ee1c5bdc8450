"""What each gadget computes, and how many distinct functions it gives, by plain evaluation."""

from fractions import Fraction
from functools import cache
from itertools import product
from math import log2, prod
from random import Random

import numpy as np
import pytest
from flint import fmpz_mat
from hypothesis import assume, example, given
from hypothesis import strategies as st

import threshcap
from support import brute
from threshcap import Unit, gadget
from threshcap.models.base.deadline import Deadline
from threshcap.models.gadgets import elementary
from threshcap.models.gadgets.enrichment import general_block
from threshcap.models.gadgets.multiplexing import lifting, multiplexer
from threshcap.models.gadgets.stack import stack, strong_stack
from threshcap.models.graphs.builder import neuron, random_unit
from threshcap.models.stacking_plan import Plan
from threshcap.solver.gadgets.check import check_promise


def table(network):
    rows = network.evaluate(cube_array(network.widths[0])).tolist()
    return tuple(row[0] if len(row) == 1 else tuple(row) for row in rows)


@cache
def cube_array(inputs):
    return np.array(brute.cube(inputs))


@cache
def threshold_units(inputs):
    """One unit for each threshold function of up to three inputs."""
    units = (Unit(w, b) for w in product(range(-2, 3), repeat=inputs) for b in range(-5, 5))
    found = {table(neuron(unit)): unit for unit in units}
    assert len(found) == [4, 14, 104][inputs - 1]
    return list(found.values())


def is_within_budget(result):
    return all(w <= b for w, b in zip(result.network.widths, result.budget, strict=True))


@pytest.mark.parametrize("inputs", [1, 2, 5])
def test_gates(inputs):
    rules = {"and": all, "or": any, "nand": lambda x: not all(x), "nor": lambda x: not any(x)}
    for name, rule in rules.items():
        assert table(gadget(name, inputs).network) == tuple(map(rule, brute.cube(inputs)))
    for point in brute.cube(inputs):
        assert gadget("identity", inputs).network(point) == point
        assert gadget("not", inputs).network(point) == tuple(1 - x for x in point)


def test_equality_tests_and_the_exponential_map():
    one_hot = [tuple(int(i == j) for j in range(8)) for i in range(8)]
    assert [table(gadget("equal", bits).network) for bits in brute.cube(3)] == one_hot
    assert list(table(gadget("exponential", 3).network)) == one_hot


def test_a_clause_on_every_function_of_three_inputs():
    tables = set()
    for unit, bits in product(threshold_units(3), brute.cube(2)):
        found = table(elementary.clause(neuron(unit), bits).network)
        own = table(neuron(unit))
        assert found == tuple(v * (code == bits) for code in brute.cube(2) for v in own)
        tables.add(found)
    assert len(tables) == 103 * 4 + 1


def test_a_clause_on_a_network():
    parity = threshcap.realize("parity:3", arch="3-3-2-1").network
    result = gadget("clause", parity, "0,1")
    assert result.network.widths == result.budget == (5, 5, 4, 1)
    assert table(result.network) == tuple(sum(x[:3]) % 2 * (x[3:] == (0, 1)) for x in brute.cube(5))


def test_a_multiplexer_multiplies_the_counts():
    choices = product(threshold_units(2), repeat=3)
    assert len({table(multiplexer(units).network) for units in choices}) == 14**3


@pytest.mark.parametrize("count", [1, 2, 3, 4, 5])
def test_a_multiplexer_has_data_first_and_the_low_selector_bit_next(count):
    codes = [0xE8, 0x80, 0xFE, 0x01, 0xAA][:count]
    result = gadget("multiplex", *(f"0x{code:02x}" for code in codes))
    found = sum(bit << row for row, bit in enumerate(table(result.network)))
    assert found == int.from_bytes(bytes(codes), "little")
    assert result.network.widths == (3 + (count - 1).bit_length(), count, 1)


def test_lifting_gives_every_tuple_of_clones():
    points = [
        [Fraction(1, 3), Fraction(2)],
        [Fraction(0), Fraction(0)],
        [Fraction(-5), Fraction(1)],
    ]
    rows = [[*u, *x] for u in points for x in brute.cube(2)]
    tables = set()
    for biases in product(range(-4, 1), repeat=3):
        network = lifting([Unit((1, 2), bias) for bias in biases], points).network
        found = tuple(network.evaluate(rows)[:, 0])
        assert found == tuple(value + bias >= 0 for bias in biases for value in range(4))
        tables.add(found)
    assert len(tables) == 5**3


def test_lifting_finds_weights_that_serve_all_the_functions():
    result = gadget("lift", "a & b", "a", "b | a", on=[[0, 0], ["1/2", 0], [0, 10**30]])
    for (a, b), u in product(brute.cube(2), range(3)):
        point = [[0, 0], ["1/2", 0], [0, 10**30]][u]
        assert result.network([*point, a, b]) == ([a & b, a, a | b][u],)


@pytest.mark.parametrize(
    ("inputs", "width", "recipe", "dimension"),
    [
        (12, 48, None, 45),
        (12, 48, "general", 18),
        (11, 44, None, 16),
        (4, 8, "balanced", 6),
        (5, 7, None, 5),
        (3, 100, None, 7),
        (1, 1, None, 1),
    ],
)
def test_enrichment_is_injective_and_has_the_stated_dimension(inputs, width, recipe, dimension):
    result = gadget("enrich", inputs, width, recipe=recipe)
    image = result.network.evaluate(cube_array(inputs))
    assert result.network.widths == (inputs, width)
    assert len(set(map(bytes, image))) == 2**inputs
    differences = image - image[0]
    assert fmpz_mat((differences.T @ differences).tolist()).rank() == dimension == result.dimension


@pytest.mark.parametrize(("inputs", "width", "proved"), [(4, 8, 2000), (3, 3, 60), (3, 12, 108)])
def test_the_image_has_the_capacity_that_is_reported(inputs, width, proved):
    result = gadget("enrich", inputs, width)
    exact = threshcap.count(on=result.network.evaluate(cube_array(inputs))).count
    assert result.lower <= log2(proved) < result.lower + 0.01
    assert proved <= exact
    assert inputs != 4 or exact == 6902


def test_general_blocks_meet_the_ranges_of_lemma_9_2():
    for n in range(11, 25):
        for m in range(4 * n, int(2 ** (n / 2)) + 1):
            k = general_block(n, m)
            assert 2 <= k <= n / 2 <= n // k * k
            assert m / 8 <= n // k * 2**k <= m / 2


@pytest.mark.parametrize(("selector", "count"), [("full", 256), ("short", 256), ("unflagged", 81)])
def test_four_modules_of_one_input(selector, count):
    choices = product(map(neuron, threshold_units(1)), repeat=4)
    assert len({table(stack(modules, selector).network) for modules in choices}) == count


@given(st.lists(st.integers(1, 4), min_size=4, max_size=13), st.booleans(), st.integers(0, 99))
def test_stacks_keep_their_promise_and_their_budget(widths, is_short, seed):
    result = gadget("stack", "-".join(map(str, widths)), short_selector=is_short, seed=seed)
    assert result.verdict == "yes"
    assert is_within_budget(result)


@pytest.mark.parametrize("is_short", [False, True])
def test_a_stack_of_modules_of_any_shape(is_short):
    parity = threshcap.realize("parity:3", arch="3-3-2-1").network
    xor = threshcap.realize("a ^ b", arch="2-2-1").network
    result = gadget("stack", xor, parity, "0b01", xor, "0xe8", short_selector=is_short)
    tables = [0x66, 0x96, 0x55, 0x66, 0xE8][:: -1 if is_short else 1]
    found = sum(bit << row for row, bit in enumerate(table(result.network)))
    assert found == int.from_bytes(bytes(tables), "little")
    assert is_within_budget(result)


def test_the_short_selector_narrows_the_top():
    network = gadget("stack", *["0b10"] * 16, short_selector=True).network
    graph = network.graph
    carried = [d["layer"] for _, d in graph.nodes(data=True) if d["part"] in ("selector", "flag")]
    assert [carried.count(layer) for layer in (1, 9, 10, 14, 17)] == [4, 4, 4, 3, 2]


@st.composite
def plans(draw):
    widths = tuple(draw(st.lists(st.integers(1, 9), min_size=2, max_size=6)))
    last = draw(st.integers(2, len(widths)))
    first = draw(st.integers(2, last))
    mode_bits = (last - first).bit_length()
    carried, selectors = [widths[0] - mode_bits], []
    readable = carried[0]
    for j in range(2, last + 1):
        assume(readable >= 0)
        may_select = first - 1 <= j < len(widths)
        selectors.append(draw(st.integers(0, min(readable, 2))) * may_select)
        if j < last:
            room = min(carried[-1], widths[j - 1] - mode_bits - (j > first))
            carried.append(max(0, room - draw(st.integers(0, 3))))
            readable = min(carried[-1], carried[-2] - selectors[-1])
    plan = Plan(widths, first, last, tuple(carried), tuple(selectors))
    assume(plan.is_feasible)
    return plan


@given(plans(), st.integers(0, 99))
@example(Plan((8, 12, 12, 12, 12, 5, 2), 2, 6, (5, 5, 5, 4, 4), (2, 1, 2, 1, 1)), 0)
@example(Plan((8, 12, 12, 12, 4), 3, 5, (6, 6, 5, 5), (2, 2, 1, 0)), 0)
def test_every_free_function_of_a_plan_is_read_back(plan, seed):
    random = Random(seed)
    built = strong_stack(plan, lambda fan_in: random_unit(fan_in, random))
    assert built.network.widths == plan.widths
    assert len(built.promise.cases) == sum(map(plan.working_units, plan.active_layers))
    for method in ("exhaustive", "sat"):
        found = check_promise(built.network, built.promise, Deadline(), method)
        assert (found.method, found.counterexample) == (method, None)


@pytest.mark.parametrize(
    ("plan", "counts"),
    [
        # Two functions of one bit, then one of a bit and an indicator.
        (Plan((3, 5, 2, 1), 2, 3, (2, 2), (1, 0)), [4, 4, 14]),
        (Plan((3, 5, 2), 2, 3, (2, 2), (1, 0)), [4, 4, 14]),
        (Plan((2, 3, 1, 1), 3, 3, (2, 1), (1, 0)), [14]),
        (Plan((2, 4, 2), 2, 2, (2,), (1,)), [4, 4, 4, 4]),
    ],
)
def test_the_counts_of_free_functions_multiply(plan, counts):
    choices = [threshold_units(1 if count == 4 else 2) for count in counts]
    tables = {
        table(strong_stack(plan, lambda _, left=iter(units): next(left)).network)  # noqa: B008
        for units in product(*choices)
    }
    assert len(tables) == prod(counts)


@pytest.mark.parametrize("arch", ["1-1", "8-8-1", "16-16-16-1", "5-1-5-2", "24-40-40-40-3"])
def test_the_strong_stack_fills_its_architecture(arch):
    result = gadget("strong-stack", arch)
    assert (result.verdict, str(result.network.architecture)) == ("yes", arch)


def test_every_function_of_a_line_with_two_marks():
    pieces = ["(-inf,-1/3)", "{-1/3}", "(-1/3,0.1)", "{0.1}", "(0.1,inf)"]
    probes = [["-1e9"], ["-1/3"], ["0.0999999999999999999999"], [0.1], [0.1 + 1e-17]]
    for pattern in brute.cube(5)[1:]:
        result = gadget("piecewise", *(p for p, bit in zip(pieces, pattern, strict=True) if bit))
        assert tuple(result.network.evaluate(probes)[:, 0]) == pattern
        changes = sum(pattern[k] != pattern[k + 1] for k in range(4))
        assert result.network.widths == (1, max(changes, 1), 1)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(1, 3), *[st.booleans()] * 2), min_size=1))
def test_intervals_may_overlap(intervals):
    texts = [f"{'(['[left]}{a},{a + size}{')]'[right]}" for a, size, left, right in intervals]
    network = gadget("piecewise", *texts).network
    for x in (Fraction(k, 2) for k in range(-1, 18)):
        is_inside = any(
            a < x < a + size or (left and x == a) or (right and x == a + size)
            for a, size, left, right in intervals
        )
        assert network([x]) == (is_inside,)


def test_wide_units_need_no_table():
    units = [random_unit(200, Random(seed)) for seed in range(3)]
    result = gadget("multiplex", *units)
    assert (result.verdict, result.check) == ("yes", "sat")
    point = Random(0).choices((0, 1), k=200)
    assert result.network([*point, 0, 1]) == neuron(units[2])(point)
