"""`prove`, on listed claims and on random ones. Every yes and no has passed the checker."""

import math
import operator
import re
import subprocess
import sys
from fractions import Fraction
from itertools import product, repeat

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import threshcap
from support import REFERENCE
from threshcap import InputError, prove


def listed(name):
    lines = (REFERENCE / name).read_text().splitlines()
    rows = ([*map(str.strip, line.split(";")), "", ""][:4] for line in lines if line[0] != "#")
    return [pytest.param(*row, id=f"{row[1]} if {row[2]}") for row in rows]


def exact(value):
    """A counterexample's value in sympy. A root must be alone in its interval."""
    if isinstance(value, str):
        return sympy.sympify(value)
    low, high = map(sympy.Rational, value["interval"])
    (root,) = (r for r in sympy.real_roots(sympy.sympify(value["polynomial"])) if low < r < high)
    return root


@pytest.mark.parametrize(
    ("verdict", "claim", "assume", "integer"),
    listed("inequalities.txt") + listed("inequalities-hard.txt"),
)
def test_listed_claims(verdict, claim, assume, integer):
    if verdict == "error":
        with pytest.raises(InputError, match=r"is undefined|contradict each other"):
            prove(claim, assume=assume, integer=integer)
    else:
        result = prove(claim, assume=assume, integer=integer)
        assert (result.verdict, result.basis) == (verdict, "certified")
        assert bool(result.proof) == (verdict == "yes")


RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
GRID = [Fraction(k, 2) for k in range(-6, 7)]
# The text of an expression, and a function that computes it with no part of the product.
LEAVES = [("x", lambda x, y: x), ("y", lambda x, y: y)]
LEAVES += [(str(c), lambda x, y, c=c: Fraction(c)) for c in (0, 1, 2, 3)]
OPERATIONS = [
    ("({} + {})", operator.add),
    ("({} - {})", operator.sub),
    ("({} * {})", operator.mul),
    ("({} / {})", operator.truediv),
    ("({} - {})^2", lambda a, b: (a - b) ** 2),
    ("abs({} - {})", lambda a, b: abs(a - b)),
    ("max({}, {})", max),
    ("min({}, {})", min),
]


def applied(operation, left, right):
    text, function = operation
    return text.format(left[0], right[0]), lambda x, y: function(left[1](x, y), right[1](x, y))


EXPRESSIONS = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: st.builds(applied, st.sampled_from(OPERATIONS), inner, inner),
    max_leaves=4,
)
COMPARISONS = st.tuples(EXPRESSIONS, st.sampled_from(sorted(RELATIONS)), EXPRESSIONS)


def truth(comparison, point):
    """None where it is undefined."""
    left, relation, right = comparison
    try:
        return RELATIONS[relation](left[1](*point), right[1](*point))
    except ZeroDivisionError:
        return None


@settings(max_examples=80)
@given(COMPARISONS, COMPARISONS)
def test_agrees_with_brute_force(claim, assumption):
    texts = [f"{left[0]} {relation} {right[0]}" for left, relation, right in (claim, assumption)]
    seen = {truth(claim, point) for point in product(GRID, GRID) if truth(assumption, point)}
    try:
        result, refusal = prove(texts[0], assume=texts[1]), ""
    except InputError as error:
        result, refusal = None, str(error)
    if refusal:
        assert not seen or "which the assumptions allow" in refusal or seen == {None}
    elif result.verdict == "yes":
        assert seen <= {True}
    else:
        point = [exact(result.counterexample.get(name, "0")) for name in "xy"]
        assert None not in seen
        assert truth(assumption, point)
        assert not truth(claim, point)


def test_a_rational_counterexample_is_exact(cli):
    run = cli("prove", "(4*x - 3)^2 > 0", "--json")
    assert (run.status, run.json["verdict"], run.json["counterexample"]) == (1, "no", {"x": "3/4"})


@pytest.mark.parametrize("poly", ["u^2 - 2", "u^3 - u - 1", "u^5 - 7*u + 3"])
def test_an_irrational_counterexample_is_an_isolated_root(poly):
    root = exact(prove(f"({poly})^2 > 0").counterexample["u"])
    assert sympy.minimal_polynomial(root, sympy.Symbol("u")) == sympy.sympify(poly)


def test_a_far_counterexample_fails_by_an_independent_measure():
    x = Fraction(prove("log(x) <= 30", assume="x >= 1").counterexample["x"])
    assert math.log(x) > 30


def test_the_proof_can_be_read(cli):
    run = cli("prove", "x^2 + y^2 >= 2*x*y")
    assert run.status == 0
    assert "x^2 + y^2 - 2*x*y = (x - y)^2" in run.out


def test_options(cli):
    claim = "n*m >= n + m - 1"
    assert cli("prove", claim, "--assume", "n > 0", "--assume", "m > 0").status == 1
    options = "--assume", "n, m > 0", "--integer", "n,m", "--cert", "c.jsonl.gz"
    assert cli("prove", claim, *options).status == 0
    assert f"{claim} for all integer m, n with n > 0, m > 0" in cli("verify", "c.jsonl.gz").out


def test_a_claim_may_begin_with_a_minus_sign(cli):
    assert cli("prove", "-h^2 <= 0", "--assume", "-1 < h").status == 0


def test_unknown_writes_no_certificate(cli, tmp_path):
    run = cli("prove", "x^2 >= 0", "--time-limit", 0, "--cert", "c.jsonl")
    assert (run.status, list(tmp_path.iterdir())) == (3, [])
    assert "no certificate" in run.err


def test_the_default_effort_ends(monkeypatch):
    monkeypatch.setattr("threshcap.proofs.answers.inequalities.DEFAULT_SECONDS", 0.2)
    result = prove("a^5 + b^5 != c^5", assume="a, b, c > 0", integer="a, b, c")
    assert (result.verdict, result.basis) == ("unknown", None)
    assert "default effort" in result.reason
    with pytest.raises(threshcap.UnknownVerdict):
        bool(result)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["9^9^9 > 0"], "too large"),
        (["(" * 5000 + "x" + ")" * 5000 + " > 0"], "nesting"),
        (["x^(10^9) >= 0"], "limit"),
        (["(a+b+c+d+e+f)^60 >= 0"], "limit"),
        (["x < 1e999999"], "limit"),
        (["x + " * 9000 + "1 > 0"], "characters"),
        (["__import__('os').getcwd() > 0"], "not among the functions"),
        (["2x > 0"], "write * for a product"),
        (["x² >= 0"], "write ^"),
        (["x + 1"], "expected a comparison"),
        ([""], "empty"),
        (["x < 1", "--assume", "0 < x, y < 1"], "ambiguous"),
        (["x < 1", "--assume", "1 >= x, y >= 0"], "ambiguous"),
        (["x > 0", "--assume", "x >"], "--assume"),
        (["x > 0", "--integer", "n"], "n is not a variable"),
        (["1/x > 0", "--assume", "x >= 0"], "1/x is undefined at x = 0"),
        (["x > 0", "--assume", "1 > 2"], "contradict"),
        (["x^2 >= 0", "--cert", "missing/c.jsonl"], "no such folder"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refusals(cli, arguments, cause):
    assert cause in cli("prove", *arguments).refusal


def test_no_name_is_special():
    assert prove("N*S + E**2 + I^2 >= 0", assume="N, S >= 0")


def test_sympy_expressions():
    x, y = sympy.symbols("x y")
    p, n = sympy.Symbol("p", positive=True), sympy.Symbol("n", integer=True)
    assert prove(sympy.Max(x, y) >= (x + y) / 2)
    assert prove(sympy.sqrt(x * y) <= (x + y) / 2, assume=[x >= 0, y >= 0])
    assert prove(sympy.log(p) <= p / sympy.E)
    assert prove(n**2 >= n)
    assert prove(x**2 >= x, integer=[x])
    assert prove(sympy.Eq((-x) ** 3 - y, -(x**3 + y), evaluate=False))
    assert not prove(sympy.Eq((x + y) ** 2, x**2 + y**2), assume=sympy.And(x > 0, y > 0))


def test_what_sympy_input_cannot_be():
    x, k = sympy.symbols("x k")
    for claim, cause in [
        (x == x, "Eq(a, b)"),
        (sympy.Symbol("p", positive=True) > 0, "already turned"),
        (x <= 0.1, "not exact"),
        (sympy.sin(x) <= 1, "'sin' is not supported"),
        (sympy.Function("exp")(x) > 0, "not supported"),
        (sympy.Symbol("n", odd=True) ** 2 > 1, "declared odd"),
        (sympy.Eq(sympy.Symbol("z", complex=True) ** 2, -1), "declared complex"),
        (sympy.Symbol("x", real=True) > x, "two different"),
        (sympy.Symbol("x + 1") > 0, "cannot be the name"),
        (sympy.Eq(x >= 0, k >= 0), "true or false"),
        (sympy.Ne(sympy.And(x > 0, k > 0), x > 1), "true or false"),
        (sympy.Eq(sympy.Symbol("A", commutative=False) * x, k), "not commutative"),
        (sympy.Symbol("q", algebraic=True) > x, "declared algebraic"),
        (x <= sympy.Float("1e99999"), "in size"),
    ]:
        with pytest.raises(InputError, match=re.escape(cause)):
            prove(claim)


def test_an_equivalence_is_not_read_as_a_chain():
    x, y = sympy.symbols("x y", real=True)
    with pytest.raises(InputError, match="true or false"):
        prove(sympy.Eq(y, 0), assume=sympy.Eq(x >= 0, y >= 0))


@pytest.mark.parametrize(
    ("declared", "bound"),
    [
        ({"extended_positive": True}, "> 0"),
        ({"negative": False}, ">= 0"),
        ({"zero": False}, "!= 0"),
    ],
)
def test_every_declared_sign_is_assumed(declared, bound):
    x = sympy.Symbol("x", **declared)
    assert prove(x**2 + 1 >= 2 * x).statement.endswith(f"with x {bound}")


@pytest.mark.parametrize(
    "arguments",
    [
        {"claim": None},
        {"claim": 1.5},
        {"claim": b"x > 0"},
        {"claim": [["x > 0"]]},
        {"assume": {"x": 1}},
        {"assume": np.array(1.0)},
        {"assume": repeat("x > 0")},
        {"integer": True},
        {"induction": "x"},
        {"induction": threshcap.Induction(terms="x", start=[], step={})},
        {"time_limit": "3"},
        {"cert": 5},
    ],
    ids=lambda arguments: str(arguments)[:25],
)
def test_wrong_types(arguments):
    with pytest.raises(InputError):
        prove(**{"claim": "x^2 >= 0"} | arguments)


def test_verify_loads_no_prover(tmp_path):
    prove("exp(x) >= 1 + x", cert=tmp_path / "c.jsonl")
    code = "import sys, threshcap; assert threshcap.verify(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, tmp_path / "c.jsonl"], text=True)
    assert {"flint", "numpy", "sympy"}.isdisjoint(loaded.split())
