"""`optimize` with letters, against the search over integer widths."""

import subprocess
import sys

import pytest
import sympy

from threshcap import optimize, verify

N, W, n, q = sympy.symbols("N W n q")


def test_the_split_at_half_the_nodes(cli):
    run = cli("optimize", "--nodes=N", "--inputs=n", "--depth=3", "--json", "--cert=c.jsonl")
    cases = [(case["when"], case["value"]) for case in run.json["cases"]]
    assert cases == [("n <= N/2", "N^2*n/4"), ("n >= N/2", "n^2*(N - n)")]
    assert verify("c.jsonl")


@pytest.mark.parametrize(
    "letters",
    [
        {"nodes": N, "depth": 3},
        {"nodes": N, "inputs": n, "outputs": q, "depth": 3},
        {"nodes": 600, "inputs": n, "depth": 3},
        {"nodes": N, "inputs": 200, "outputs": 30, "depth": 4},
        pytest.param({"nodes": N, "inputs": n, "outputs": q, "depth": 4}, marks=pytest.mark.slow),
        pytest.param({"nodes": N, "outputs": q, "depth": 4}, marks=pytest.mark.slow),
        {"nodes": N, "inputs": n, "depth": 3, "minimize": True},
        {"connections": W, "inputs": n, "depth": 2},
    ],
)
def test_integer_widths_come_close(letters):
    derived = optimize(**letters).value
    for inputs in 50, 200, 400:
        numbers = {N: 600, W: 60_000, n: inputs, q: 30}
        exact = optimize(
            **{key: numbers.get(number, number) for key, number in letters.items()}
        ).estimate
        assert 0.99 * derived.subs(numbers) <= exact <= derived.subs(numbers)


def test_a_letter_may_be_the_name_of_a_layer():
    assert optimize(nodes="n2", depth=2).value == 4 * sympy.Symbol("n2") ** 3 / 27


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--nodes N", "--depth must be given"),
        ("--nodes 2*N --depth 3", "a letter will do"),
        ("--nodes log --depth 3", "--nodes 'log'"),
        ("--nodes N --inputs 0 --depth 3", "--inputs"),
        ("--nodes N --inputs n --outputs q --depth 2", "no width"),
        ("--nodes N --depth 1000000000", "limit"),
        ("--nodes 30 --cert c.jsonl", "--cert needs letters"),
    ],
)
def test_bad_input(cli, arguments, cause):
    assert cause in cli("optimize", *arguments.split()).refusal


@pytest.mark.slow
def test_no_case_speaks_for_more_outputs_than_were_covered():
    with pytest.warns(UserWarning, match="covers only q <= n"):
        result = optimize(nodes=N, inputs=n, outputs=q, depth=4)
    assert not any(case.when.subs({N: 600, n: 50, q: 100}) for case in result.cases)


def test_closed_forms_are_sympy_expressions():
    form = optimize(nodes=30, inputs=20).closed_form
    assert form.formula.subs({N: 30, sympy.Symbol("n1"): 20}) == form.value == 4000


def test_numbers_do_not_load_sympy():
    program = "import sys, threshcap; threshcap.optimize(nodes=9); print('sympy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
