"""The checker rejects forged proofs of inequalities, and its arithmetic agrees with sympy's."""

import json
from fractions import Fraction
from itertools import product

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from support import TESTS
from threshcap import prove, verify
from threshcap.proofs.checker import FORMAT, VERSION, check_steps
from threshcap.proofs.checker.inequality.algebra import Symbol, constant
from threshcap.proofs.checker.inequality.discrete_rules import LEMMAS
from threshcap.proofs.checker.inequality.expansion import Reader, expression
from threshcap.proofs.checker.inequality.facts import sign
from threshcap.proofs.checker.inequality.interval_arithmetic import enclose
from threshcap.proofs.checker.inequality.judge import Inequality
from threshcap.proofs.checker.inequality.limits import derivative, limit_sign
from threshcap.proofs.checker.inequality.sturm import count_roots
from threshcap.proofs.checker.inequality.syntax import parse_comparisons
from threshcap.proofs.prover.explain.formulas import fact_text, plain
from threshcap.proofs.symbolic.translation import read

X = Symbol("x")
GOALS = {"rule": "goals"}
STURM, TERMS = {"by": "sturm"}, {"by": "terms"}


def fault(statement, steps, verdict="yes", **more):
    claim = {"kind": "inequality", "verdict": verdict, "statement": statement, **more}
    return check_steps({"format": FORMAT, "version": VERSION, "claim": claim}, steps).fault


def point(**values):
    return {"rule": "point", "values": values}


def combine(*terms, **more):
    return {"rule": "combine", "terms": list(terms), **more}


def line(*between, cuts=(), at_cuts=None):
    at_cuts = [0] * len(cuts) if at_cuts is None else at_cuts
    step = {"rule": "line", "variable": "x", "cuts": list(cuts), "at_cuts": at_cuts}
    return step | {"between": [own and [0, own] for own in between]}


SQUARE = combine({"facts": [0]}, {"square": "x - 1"})
SWAP = {"rule": "largest", "keep": [0], "variable": "x", "permutations": [{"x": "y", "y": "x"}]}


def test_a_proof_written_by_hand():
    assert fault("x^2 + 1 >= 2*x", [point(x="0"), GOALS, SQUARE]) is None
    assert "no point" in fault("x^2 + 1 >= 2*x", [GOALS, SQUARE])
    assert "left open" in fault("x^2 + 1 >= 2*x", [point(x="0"), GOALS])
    assert "left open" in fault("x^2 + 1 >= 2*x", [point(x="0")])
    assert "no open goal" in fault("x^2 + 1 >= 2*x", [GOALS, SQUARE, SQUARE])


@pytest.mark.parametrize(
    ("statement", "step", "cause"),
    [
        ("x^2 + 1 >= 3*x", SQUARE, "do not add up"),
        ("x^2 + 1 > 2*x", SQUARE, "might all be 0"),
        ("x^2 <= 0", combine({"facts": [0]}, {"times": "-1", "square": "x"}), "might all be 0"),
        ("x >= 0", combine({"facts": [0]}, {"square": "sqrt(x)"}), "might be undefined"),
        ("x != 0", combine({"facts": [0], "times": "-1/x"}, {}), "might be undefined"),
        ("x > 0", combine({"times": "exp(x)"}, {"square": "sqrt(-exp(x))"}), "is undefined"),
        ("x > 0", combine({"facts": [0]}, over=[0], gives="1"), "divisor might be 0"),
        ("x > 0", combine({"facts": [-1]}), "out of range"),
        ("x/x = 1", combine({"facts": [0]}), "do not add up"),
        ("x > 0", {"rule": "cases", "on": "x + 1", "relations": ["<", ">"]}, "case is missing"),
        ("x > 0", {"rule": "unfold", "symbol": "exp(x)"}, "expected a abs"),
        ("x > 0", {"rule": "floor", "symbol": "abs(x)"}, "expected a floor"),
        ("x > 0", {"rule": "substitute", "fact": 0, "variable": "x"}, "must be an equation"),
        ("x >= 0", {"rule": "round", "fact": 0}, "only a bound on integers"),
        ("x > 0", {"rule": "tangent", "at": "log(x)"}, "might be undefined"),
        ("x >= y", SWAP, "symmetry"),
        ("x*y > 0", SWAP | {"permutations": [{"x": "y"}]}, "symmetry"),
        ("x > 0", {"rule": "trust"}, "unknown rule"),
        ("x > 0", SQUARE | {"note": ""}, "unknown field"),
        ("(x - 3)^2 > 0", line(STURM), "does not settle"),
        ("(x - 3)^2 > 0", line(STURM, STURM, cuts=["3"]), "holds at a cut"),
        ("x^2 + 1 < 0", line(STURM), "holds on an interval"),
        ("x^2 + 1 > 0", line(STURM, STURM, STURM, cuts=["2", "1"]), "must increase"),
        ("x^2 + 1 > 0", line(STURM, None, STURM, cuts=["0", "1"]), "has no reason"),
        ("x > 0", line(TERMS), "does not settle"),
        ("x^2 > y", line(TERMS), "one variable"),
        ("abs(x) + 1 > 0", line(TERMS), "not smooth"),
        ("exp(x) > x + 2", line({"by": "enclosure"}), "does not settle"),
        ("exp(x) > 1", line({"by": "slope from left", "derivative": TERMS}), "does not settle"),
        ("exp(x) > 1", line({"by": "curvature", "derivative": TERMS}), "does not settle"),
        ("exp(x) > 1", line({"by": "factors", "factors": [["-1", 1, TERMS]]}), "does not settle"),
        ("x > 0", line({"by": "factors", "factors": [["1/x", -1, TERMS]]}), "domain"),
        ("x^2 > 0", line({"by": "split", "at": ["0"], "parts": [STURM] * 2}), "does not settle"),
    ],
)
def test_forged_steps(statement, step, cause):
    assert cause in fault(statement, [GOALS, step])


def test_forged_steps_about_integers():
    whole = {"integer": ["x"]}
    assert "might have a solution" in fault(
        "x != 1", [GOALS, {"rule": "round", "fact": 0}], **whole
    )
    assert "symmetry" in fault("x*y > 0", [GOALS, SWAP], **whole)
    skipping = line(STURM, None, STURM, cuts=["0", "2"])
    assert "has no reason" in fault("(x - 1)^2 > 0", [GOALS, skipping], **whole)


@pytest.mark.parametrize(
    ("statement", "value", "more", "cause"),
    [
        ("x > 0", "1", {}, "does not bear out"),
        ("x > 0", "-1", {"assume": ["x > 1"]}, "does not meet"),
        ("x^2 >= x", "1/2", {"integer": ["x"]}, "does not meet"),
        ("x/x = 2", "0", {}, "undefined"),
        ("x > 0", "y", {}, "cannot hold variables"),
        ("x > 0", ["-1"], {}, "lists of values"),
        ("x > y", "0", {}, "each variable"),
        ("x > 0", {"polynomial": "x^3 - 3*x + 1", "interval": ["-2", "2"]}, {}, "isolate"),
        ("x^2 >= 0", {"polynomial": "x^2 + 1", "interval": ["-2", "2"]}, {}, "isolate"),
    ],
)
def test_forged_counterexamples(statement, value, more, cause):
    assert cause in fault(statement, [point(x=value)], "no", **more)


@pytest.mark.parametrize(
    ("claim", "assume", "old", "new"),
    [
        ("4*(n+m)^3 >= 27*n^2*m", "n, m >= 0", "27", "28"),
        ("4*(n+m)^3 >= 27*n^2*m", "n, m >= 0", ">= 27", "> 27"),
        ("4*(n+m)^3 >= 27*n^2*m", "n, m >= 0", "n, m >= 0", "n, m >= -1"),
        ("1 - x >= 2^(-2*x)", "0 <= x <= 1/2", "1/2", "0.51"),
        ("x*log(x) > -1", "x > 0", "x > 0", "x >= 0"),
        ("x^2 >= 0", "", '"yes"', '"no"'),
        ("x > 0", "", '"no"', '"yes"'),
    ],
)
def test_a_proof_serves_no_other_claim(tmp_path, claim, assume, old, new):
    path = tmp_path / "c.jsonl"
    prove(claim, assume=assume, cert=path)
    assert verify(path)
    header, rest = path.read_text().split("\n", 1)
    path.write_text(f"{header.replace(old, new)}\n{rest}")
    assert not verify(path)


@pytest.mark.parametrize(
    "name",
    [
        "identity",
        "analysis",
        "induction",
        "counterexample",
        "calculus",
        "sums",
        "binomials",
        "cases",
    ],
)
def test_stored_certificates_open(name):
    header, *steps = map(
        json.loads, (TESTS / "samples" / f"inequality-{name}.jsonl").read_text().splitlines()
    )
    assert check_steps(header, steps).fault is None
    # A step that only adds a fact may be one that the search did not need after all.
    for place in (k for k, step in enumerate(steps) if k < 2 or closes(step)):
        assert check_steps(header, steps[:place] + steps[place + 1 :]).fault


def closes(step):
    return step["rule"] == "line" or (step["rule"] == "combine" and "gives" not in step)


def rule(name, /, **fields):
    return {"rule": name, **{key.rstrip("_"): value for key, value in fields.items()}}


def mean_value(start, name="t"):
    return rule("mean value", fact=1, variable="x", from_=start, point=name)


def termwise(term, index="k", relation=">=", high="n"):
    return rule("termwise", term=term, index=index, from_="1", to=high, relation=relation)


@pytest.mark.parametrize(
    ("statement", "assume", "step", "cause"),
    [
        ("x > 0", "", rule("define", variable="x", as_="1"), "not new"),
        ("x > 0", "", rule("define", variable="t", as_="t + 1"), "not new"),
        ("a[1] > 0", "a[i] <= M", rule("define", variable="M", as_="1"), "not new"),
        ("x > 0", "", rule("define", variable="t", as_="1/x"), "might be undefined"),
        ("x > 1", "", rule("monotone", function="log", fact=0, left="1"), "positive argument"),
        ("x > 1", "", rule("monotone", function="sqrt", fact=0, left="1"), "exp or log"),
        ("x > 1", "", rule("monotone", function="exp", fact=0, left="log(x)"), "undefined"),
        ("x*y < 1", "", rule("expand", factors=[["x*y", [["x", 1], ["y", 1]]]]), "positive"),
        ("x < 0", "x > 1", rule("expand", factors=[["x + 1", [["x", 1]]]]), "do not multiply"),
        ("x^2 > 1", "x >= 0", mean_value("0"), "above the start"),
        ("x^2 > y", "x > 0", mean_value("0", "y"), "not new"),
        ("x^2 > 1", "x > 0", mean_value("-t^2"), "not new"),
        ("floor(x) > 1", "x > 0", mean_value("0"), "no derivative"),
        ("a[n] > 0", "a[i] > 1", rule("instance", at={"i": "n/2"}), "not be an integer"),
        ("a[n] > 0", "a[i] > 1", rule("instance", at={"j": "n"}), "no assumption"),
        ("n > 0", "", termwise("k", index="n"), "not new"),
        ("n > 0", "", termwise("1/(k - 1)"), "might be undefined"),
        ("n > 0", "", termwise("k", relation="!="), "must be >= or >"),
        ("n > 0", "", termwise("k", high="n/2"), "not be an integer"),
        ("n > 0", "", rule("cases", on="sum(1/k, k, 0, n)", relations=["<", ">="]), "undefined"),
        ("n > 0", "", rule("cases", on="sum(k, k, 1/2, n)", relations=["<", ">="]), "undefined"),
        ("n > 0", "", rule("induction", variable="n", keep=[0]), "lower bound"),
        ("x > n", "x >= 0", rule("induction", variable="x", keep=[0, 1]), "needs an integer"),
        (
            "n > 0",
            "n >= -9, sum(1/k, k, n, 5) > 0",
            rule("induction", variable="n", keep=[0, 1]),
            "one step earlier",
        ),
        ("n > 0", "", rule("lemma", name="fermat", at={"n": "n"}), "unknown lemma"),
        ("n > 0", "", rule("lemma", name="robbins", at={"n": "n/2"}), "not be an integer"),
        ("n > 0", "", rule("lemma", name="binomial", at={"n": "n"}), "must be text"),
    ],
)
def test_forged_steps_of_analysis_and_sums(statement, assume, step, cause):
    more = {"assume": [assume] if assume else [], "integer": ["n"] if "n" in statement else []}
    assert cause in fault(statement, [GOALS, step], **more)


def open_branches(statement, steps, goals=GOALS, **more):
    """The last fact of each branch that the steps leave open."""
    judge = Inequality({"kind": "inequality", "verdict": "yes", "statement": statement, **more})
    for step in [goals, *steps]:
        judge.take(step)
    lasts = (branch.facts[-1] for branch in reversed(judge._open))
    return [plain(fact_text(own)) for own in lasts]


def test_each_rule_leaves_its_side_conditions_open():
    whole = {"integer": ["n"]}
    pole = rule("mean value", fact=2, variable="x", from_="-1", point="t")
    assert open_branches("1/x < 0", [pole], assume=["x > 0", "x > -1"])[0] == "t = 0"
    assert open_branches("n > 0", [termwise("k", relation=">")], **whole)[:2] == ["k <= 0", "n < 1"]
    robbins = rule("lemma", name="robbins", at={"n": "n"})
    assert open_branches("n > 0", [robbins], **whole)[0] == "n < 1"
    basel = rule("lemma", name="basel", at={"c": "n", "d": "n^2"})
    assert open_branches("n > 0", [basel], **whole)[0] == "n < 1"
    series = rule("lemma", name="exponential series", at={"s": "1", "c": "n", "d": "n^2"})
    assert open_branches("n > 0", [series], **whole)[0] == "n < 0"
    induction = rule("induction", variable="n", keep=[0, 1])
    assert open_branches("n^2 > 9", [induction], assume=["n >= 2"], **whole)[0] == "n < 3"
    assert open_branches("sum(1/k, k, 0, n) >= 0", [], **whole)[0] == "k = 0"
    assert open_branches("sum(a[k]/x, k, 1, n) >= 0", [], **whole)[:2] == ["x = 0", "n <= 0"]
    assert open_branches("x^y >= 0", [], GOALS | {"bases": ["x >= 0"]})[0] == "x < 0"
    assert len(open_branches("x > 0", [], assume=["x > 1 or x < -1"])) == 2
    assert len(open_branches("(x > 0 and y > 0) or x < 1", [])) == 2
    assert "with 0" in fault("x^y > 0", [GOALS | {"bases": ["x < 1"]}])


@pytest.mark.parametrize("name", [name for name in LEMMAS if name.endswith("value")])
def test_the_values_of_series_agree_with_sympy(name):
    ((left, _, right, *_),) = parse_comparisons(LEMMAS[name].conclusions)
    values = {"c": sympy.Integer(3), "s": sympy.log(2)}
    assert abs(sympy.N(read(f"{left.text} - {right.text}", values).doit())) < 1e-12


@pytest.mark.parametrize("name", [name for name in LEMMAS if not name.endswith("value")])
def test_the_named_lemmas_hold_at_small_values(name):
    premises, conclusions = (parse_comparisons(t) if t else [] for t in LEMMAS[name][1:])
    names = sorted({name for own in conclusions for name in own.names()})
    options = [
        map(expression, ("0", "log(3)")) if n in "rs" else map(constant, (-1, 0, 1, 2, 5))
        for n in names
    ]
    checked = 0
    for values in product(*options):
        reader = Reader(dict(zip(names, values, strict=True)))
        if all(sign(poly) in signs for poly, signs in map(reader.fact, premises)):
            assert all(sign(poly) in signs for poly, signs in map(reader.fact, conclusions))
            checked += 1
    assert checked > 2


@pytest.mark.parametrize(
    ("values", "assume", "cause"),
    [
        ({"x[1]": "-1", "x[2]": "1"}, "x[i] >= 0", "does not meet"),
        ({"x[1]": "-1", "x[7]": "-3"}, "x[i] <= x[i + 1]", "does not meet"),
        ({"x[1]": "-1"}, "x[i] < x[i + 1]", "does not meet"),
        ({"x[1]": "1", "x[2]": "-1"}, "x[i] >= -1", "does not bear out"),
        ({"y[1]": "-1"}, "x[i] >= -1", "each variable"),
        ({"x[01]": "-1"}, "x[i] >= -1", "named like"),
    ],
)
def test_forged_sequences(values, assume, cause):
    assert cause in fault("x[1] >= 0", [point(**values)], "no", assume=[assume])


def test_pi_is_enclosed():
    low, high = enclose(expression("pi()"), {}, 256)
    assert low < Fraction(str(sympy.pi.evalf(120))) < high < low + Fraction(1, 2**240)


def test_algebraic_numbers_are_equal_only_if_they_are():
    x = {"polynomial": "x^3 - 2", "interval": ["1", "2"]}
    y = {"polynomial": "(y - 1)^3 - 2", "interval": ["2", "3"]}
    assert fault("y != x + 1", [point(x=x, y=y)], "no") is None
    for gap in ("1e-20", "1e-80", "1e-320"):
        assert "does not bear out" in fault(f"y != x + 1 + {gap}", [point(x=x, y=y)], "no")


def test_an_induction_needs_its_start():
    header, *steps = map(
        json.loads, (TESTS / "samples" / "inequality-induction.jsonl").read_text().splitlines()
    )
    header["claim"]["induction"]["start"]["P"] = "-x"
    assert check_steps(header, steps[1:] + steps[:1]).fault.startswith("line 3")


FUNCTIONS = [
    "exp(x) - x^3",
    "x^x - 2^(x/3)",
    "log(1 + 1/x)*x - 1",
    "sqrt(x^2 + 1) - x",
    "(1 + x)^(2/3)/sqrt(x) - log(x)^2",
    "log(1 + exp(x)) - x",
    "exp(x)/(1 + exp(x)) - 1",
    "(exp(x) - 1 - x)/x^2 - 1/2",
    "log(x + 1) - log(x) - 1/(x + 1)^2",
    "3^x - 2^x - x*log(x)",
    "exp(-1/x) - log(log(x + 3))",
]
POSITIVE = st.fractions(Fraction(1, 1000), 60, max_denominator=1000)


def in_sympy(text):
    x = sympy.Symbol("x", positive=True)
    return sympy.sympify(text, {"x": x}), x


@given(st.sampled_from(FUNCTIONS), POSITIVE, POSITIVE)
def test_enclosures_hold_the_value_and_the_slope(text, at, width):
    function, x = in_sympy(text)
    for own, other in (
        (expression(text), function),
        (derivative(expression(text), X), function.diff(x)),
    ):
        value = Fraction(str(other.evalf(80, subs={x: sympy.Rational(at)})))
        low, high = enclose(own, {X: (at, at)}, 128)
        slack = (1 + abs(value)) / 10**70
        assert low - slack <= value <= high + slack
        assert high - low < (1 + abs(value)) / 10**15
        low, high = enclose(own, {X: (at / 2, at + width)}, 64)
        assert low <= value <= high


@pytest.mark.parametrize("text", FUNCTIONS)
def test_limits_agree_with_sympy(text):
    function, x = in_sympy(text)
    assert limit_sign(expression(text), X, constant(0), 1) == sympy.sign(function.limit(x, 0))
    if "3^x" not in text and "x^x" not in text:  # Rival exponentials are left undecided.
        assert limit_sign(expression(text), X, None, -1) == sympy.sign(function.limit(x, sympy.oo))


@given(st.lists(st.integers(-4, 4), min_size=1, max_size=6), st.integers(-4, 4), st.integers(0, 5))
def test_sturm_counts_distinct_roots(roots, low, width):
    x = sympy.Symbol("x")
    poly = sympy.Poly(-sympy.prod(x - root for root in roots) * (x**2 + x + 1), x)
    whole = tuple(map(int, reversed(poly.all_coeffs())))
    expected = len({root for root in roots if low <= root <= low + width})
    assert count_roots(whole, Fraction(low), Fraction(low + width)) == expected
