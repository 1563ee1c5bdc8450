"""`maximize` and `minimize`, against known answers and a search on a grid."""

from itertools import product

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from threshcap import InputError, UnknownVerdict, maximize, minimize, prove, verify
from threshcap.proofs.symbolic.translation import plainly_read


@pytest.mark.parametrize(
    ("seek", "expression", "over", "assume", "value"),
    [
        (maximize, "n^2*m", "n, m", "n, m >= 0, n + m = N", "4*N^3/27"),
        (minimize, "D/eta + eta*G*T", "eta", "eta, D, G, T > 0", "2*sqrt(D*G*T)"),
        (maximize, "x*y*z", "x, y, z", "x, y, z >= 0, x + y + z = S", "S^3/27"),
        (maximize, "sqrt(x) + sqrt(y)", "x, y", "x, y >= 0, x + y = c", "sqrt(2*c)"),
        (maximize, "min(x, y)", "x, y", "a*x + b*y <= 1, a, b > 0", "1/(a + b)"),
        (maximize, "x^2*y*z", "x, y, z", "x, y, z >= 0, x + y + z <= 100", "1562500"),
        (maximize, "x*y/(x + y)", "x, y", "x, y > 0, x + y <= N", "N/4"),
        (maximize, "x^(1/3)*y^(2/3)", "x, y", "x, y >= 0, x + y <= 3*m", "2^(2/3)*m"),
        (maximize, "x", "x", "x^2 <= a", "sqrt(a)"),
        (maximize, "x/(1 + x^2)", "x", "", "1/2"),
        (maximize, "-p*log(p) - (1 - p)*log(1 - p)", "p", "0 < p < 1", "log(2)"),
        (maximize, "x*y - exp(x)", "x", "y > 0", "y*log(y) - y"),
        (minimize, "exp(l^2*s^2/2 - l*t)", "l", "l, s, t > 0", "exp(-t^2/(2*s^2))"),
        (minimize, "x^2", "x", "x <= -2 or x >= 3", "4"),
    ],
)
def test_textbook_optima(seek, expression, over, assume, value):
    result = seek(expression, over=over, assume=assume)
    assert (result.verdict, result.basis, len(result.cases)) == ("yes", "certified", 1)
    assert sympy.simplify(result.value - plainly_read(value)) == 0


@settings(max_examples=3)
@given(st.lists(st.integers(-3, 3), min_size=4, max_size=4), st.sampled_from([1, -1]))
def test_against_a_grid(coefficients, sign):
    x, y, a = sympy.symbols("x y a")
    terms = (x**2, x, y, sympy.Min(x, y))
    objective = a * x + sum(c * term for c, term in zip(coefficients, terms, strict=True))
    seek = maximize if sign > 0 else minimize
    result = seek(objective, over=[x, y], assume="x, y >= 0, x + y <= 1")
    grid = np.array([pair for pair in product(range(101), repeat=2) if sum(pair) <= 100]).T / 100
    for value in sympy.Rational(-7, 2), -1, 0, sympy.Rational(1, 3), 1, 2, 9:
        sampled = np.max(sign * sympy.lambdify([x, y], objective.subs(a, value))(*grid))
        cases = [case for case in result.cases if case.when.subs(a, value)]
        assert cases
        for case in cases:
            assert -1e-9 <= sign * case.value.subs(a, value) - sampled < 0.05
            assert (objective.subs(case.at) - case.value).subs(a, value).equals(0)


@pytest.mark.parametrize(
    ("seek", "expression", "assume", "status", "value"),
    [
        (maximize, "x", "x < 1", "not attained", 1),
        (minimize, "exp(x)", "", "not attained", 0),
        (maximize, "x/(1 + x)", "x >= 0", "not attained", 1),
        (maximize, "1/x", "x > 0", "unbounded", sympy.oo),
        (minimize, "log(x)", "x > 0", "unbounded", -sympy.oo),
        (minimize, "x^3 - x", "", "unbounded", -sympy.oo),
    ],
)
def test_an_optimum_that_does_not_exist(seek, expression, assume, status, value):
    result = seek(expression, over="x", assume=assume)
    (case,) = result.cases
    assert (result.verdict, case.status, case.value, case.at) == ("no", status, value, None)


def test_a_special_value_of_a_parameter_gets_its_case():
    a, b = sympy.symbols("a b")
    result = minimize("a*x^2 + b*x", over="x")
    values = [result.value.subs({a: p, b: q}) for p, q in [(1, 2), (0, 0), (0, 1), (-1, 0)]]
    assert (result.verdict, values) == ("no", [-1, 0, -sympy.oo, -sympy.oo])


def test_the_projection_onto_a_square_has_nine_cases():
    a, b = sympy.symbols("a b")
    result = minimize("(x - a)^2 + (y - b)^2", over="x, y", assume="0 <= x <= 1, 0 <= y <= 1")
    excess = {-2: 4, sympy.S.Half: 0, 4: 9}
    assert len(result.cases) == 9
    for p, q in product(excess, repeat=2):
        assert result.value.subs({a: p, b: q}) == excess[p] + excess[q]


def test_results_use_the_given_symbols():
    x, a = sympy.symbols("x a", positive=True)
    result = minimize(x + a / x, over=x)
    assert (result.value, result.cases[0].at) == (2 * sympy.sqrt(a), {x: sympy.sqrt(a)})
    assert result._repr_html_() is None
    assert r"\min_{x}" in result._repr_latex_()
    assert r"= 2 \sqrt{a}" in result._repr_latex_()
    assert "a > 0" in result._repr_latex_()


def test_the_command(cli):
    run = cli("maximize", "-x^2+a*x", "--over", "x", "--assume", "x >= 0", "--json", "--cert", "c")
    assert (run.status, verify("c").claim["kind"], len(run.json["cases"])) == (0, "extremum", 2)
    for case in run.json["cases"]:
        assert prove(f"a*x - x^2 <= {case['value']}", assume=["x >= 0", case["when"]])
    assert cli("minimize", "-x", "--over", "x").status == 1


def test_unknown_is_not_no():
    for result in (
        minimize("exp(x) + x^2", over="x"),
        minimize("x^2", over="x", time_limit=0),
        maximize("1e400*x", over="x", assume="x <= 1"),
    ):
        assert (result.verdict, result.cases, result.value) == ("unknown", (), None)
        with pytest.raises(UnknownVerdict):
            bool(result)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["x +", "--over", "x"], "the expression"),
        (["x <= 1", "--over", "x"], "the expression"),
        (["x", "--over", "y"], "y is in neither"),
        (["x", "--over", ""], "--over"),
        (["x", "--over", "x", "--assume", "x < 0, x > 1"], "contradict"),
        (["1/x", "--over", "x", "--assume", "x >= 0"], "x = 0"),
        (["factorial(x)", "--over", "x"], "factorial"),
        (["+".join("abcdefghi"), "--over", ",".join("abcdefghi")], "limit"),
    ],
)
def test_bad_input(cli, arguments, cause):
    assert cause in cli("maximize", *arguments).refusal


def test_an_integer_variable_is_refused():
    n = sympy.Symbol("n", integer=True)
    with pytest.raises(InputError, match="integer"):
        maximize(n * (1 - n), over=n)


@pytest.mark.parametrize(
    ("text", "low", "high"),
    [("4*x^2 - x^4 - x", -9, 9), ("x/(1 + x^2 + x^3)", 0, 9), ("x^4 + x^2 - x^8", -2, 2)],
)
def test_an_algebraic_optimum(text, low, high):
    result = maximize(text, over="x", assume=f"{low} <= x <= {high}")
    values = sympy.lambdify("x", sympy.sympify(text))(np.linspace(low, high, 100_001))
    assert float(result.value) == pytest.approx(values.max(), abs=1e-6)
    assert list(result.to_json()["roots"]) == ["r"]


@pytest.mark.parametrize(("c", "is_inside"), [("0.3333334", True), ("0.33333333333333", False)])
def test_a_peak_that_floats_cannot_tell_from_the_bound(c, is_inside):
    (case,) = maximize(f"x - {c}*x^3", over="x", assume="0 <= x <= 1").cases
    assert (case.to_json()["at"] != {"x": "1"}) == is_inside
