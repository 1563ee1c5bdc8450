"""`optimize` against enumeration, and against a plain recurrence at larger budgets."""

from functools import cache
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.architectures import cost, formula, optima
from threshcap import InputError, UnknownVerdict, optimize
from threshcap.solver import extremal

MODES = list(product(("nodes", "connections"), (False, True)))


@pytest.mark.parametrize(("unit", "minimize"), MODES)
@pytest.mark.parametrize(
    "budgets", [range(12), pytest.param(range(12, 18), marks=pytest.mark.slow)]
)
def test_every_constraint_against_enumeration(unit, minimize, budgets):
    for budget in budgets:
        expected, sizes = optima(budget, unit, minimize), [None, *range(1, budget + 2)]
        for key in product(sizes, sizes, [None, *range(2, budget + 3)]):
            fixed = dict(zip(("inputs", "outputs", "depth"), key, strict=True))
            result = optimize(**{unit: budget}, **fixed, minimize=minimize)
            assert result.architecture == expected.get(key), (budget, key)
            assert result.verdict == ("yes" if key in expected else "no")


def by_recurrence(unit, budget, minimize, inputs, outputs, depth):
    @cache
    def best(below, narrowest, left, layers):
        """The least (signed value, widths) of the remaining layers; None if there are none."""
        if not layers:
            return None if minimize and left else (0, ())
        fixed = inputs if not below else outputs if layers == 1 else None
        options = []
        for width in [fixed] if fixed else range(1, left + 1):
            spent = width if unit == "nodes" else below * width
            if spent > left:
                break
            if rest := best(width, min(narrowest, width), left - spent, layers - 1):
                term = narrowest * below * width
                options.append((rest[0] + (term if minimize else -term), (width, *rest[1])))
        return min(options, default=None)

    found = best(0, 10**9, budget, depth)
    return found and found[1]


@pytest.mark.parametrize(("unit", "minimize"), MODES)
@given(
    st.integers(15, 45), st.none() | st.integers(1, 9), st.none() | st.integers(1, 20), st.data()
)
def test_against_a_recurrence(unit, minimize, budget, inputs, outputs, data):
    budget, depth = budget * (1 if unit == "nodes" else 3), data.draw(st.integers(2, 8))
    fixed = {"inputs": inputs, "outputs": outputs, "depth": depth}
    result = optimize(**{unit: budget}, minimize=minimize, **fixed)
    assert result.architecture == by_recurrence(unit, budget, minimize, **fixed)


def test_a_million_nodes_meet_the_closed_forms():
    result = optimize(nodes=999_999)
    assert result.architecture == (666_666, 333_333)
    assert result.estimate == result.closed_form.value == 4 * 999_999**3 // 27
    for inputs, widths in [(784, (784, 500_000, 499_216)), (600_000, (600_000, 400_000))]:
        result = optimize(nodes=10**6, inputs=inputs)
        assert (result.architecture, result.estimate) == (widths, result.closed_form.value)
    result = optimize(nodes=10**6, inputs=784, outputs=10, minimize=True)
    assert result.architecture == (784, *[1] * (10**6 - 794), 10)
    assert result.estimate == result.closed_form.value
    assert len(str(result)) < 400


@pytest.mark.parametrize(
    ("inputs", "outputs", "depth"), [(784, 10, 6), (10, 1000, 8), (None, 1, 5)]
)
def test_no_node_of_a_large_optimum_is_better_placed(inputs, outputs, depth):
    result = optimize(nodes=10**6, inputs=inputs, outputs=outputs, depth=depth)
    assert result.optimal
    assert sum(result.architecture) == 10**6
    for source, target in product(range(bool(inputs), depth - 1), repeat=2):
        widths = list(result.architecture)
        widths[source] -= 1
        widths[target] += 1
        assert min(widths) == 0 or formula(widths) <= result.estimate


def test_connections_meet_the_closed_forms():
    for options in ({}, {"inputs": 100, "outputs": 10}, {"inputs": 9, "outputs": 2, "minimize": 1}):
        result = optimize(connections=10**6, **options)
        assert cost(result.architecture, "connections") == 10**6
        assert formula(result.architecture) == result.closed_form.value


def test_a_search_that_is_cut_short_is_unknown(monkeypatch):
    monkeypatch.setattr(extremal, "MAX_SUBPROBLEMS", 3)
    monkeypatch.setattr(extremal, "_SUBPROBLEMS_IN_A_DIVE", 200)
    result = optimize(nodes=1000, inputs=10, outputs=3, depth=6)
    assert (result.verdict, result.basis, result.optimal) == ("unknown", None, False)
    assert (sum(result.architecture), len(result.architecture)) == (1000, 6)
    assert "unknown whether it is the maximum" in str(result)
    with pytest.raises(UnknownVerdict):
        bool(result)


def test_command_line(cli):
    run = cli("optimize", "--nodes", 100, "--json")
    assert (run.status, run.json["architecture"], run.json["estimate"]) == (0, [67, 33], "148137")
    assert (run.json["optimal"], run.json["closed_form"]["value"]) == (True, "4000000/27")
    options = "--connections", 20, "--inputs", 3, "--outputs", 2, "--depth", 5, "--minimize"
    widths = optima(20, "connections", True)[3, 2, 5]
    assert cli("optimize", *options, "--json").json["architecture"] == list(widths)
    assert cli("optimize", "--nodes", 100, "--time-limit", 0).status == 3
    run = cli("optimize", "--nodes", 5, "--depth", 10**9, "--json")
    assert (run.status, run.json["verdict"], run.json["architecture"]) == (1, "no", None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "one budget"),
        ("--nodes 9 --connections 9", "one budget"),
        ("--nodes -1", "--nodes must be"),
        (f"--connections {10**19}", "--connections must be"),
        ("--nodes 9 --inputs 0", "--inputs must be"),
        ("--nodes 9 --outputs 0", "--outputs must be"),
        ("--nodes 9 --depth 1", "--depth must be"),
        ("--nodes 9000 --depth 2000", "past the limit"),
        (f"--nodes {10**12} --outputs 1 --minimize", "give --depth"),
    ],
)
def test_bad_input(cli, options, message):
    assert message in cli("optimize", *options.split()).refusal


@pytest.mark.parametrize("budget", [2.5, "9.5", True])
def test_a_budget_is_a_whole_number(budget):
    with pytest.raises(InputError, match="whole number"):
        optimize(nodes=budget)
