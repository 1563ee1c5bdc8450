"""Forged claims, points and steps about series, ranges and lemmas, and texts past the limits."""

import re
import subprocess
import sys

import pytest

from support import ROOT, TESTS
from threshcap.proofs.checker import FORMAT, VERSION, Unreadable, check_steps
from threshcap.proofs.checker.fields import Invalid
from threshcap.proofs.checker.inequality.algebra import Symbol
from threshcap.proofs.checker.inequality.branch import NOTHING, Branch
from threshcap.proofs.checker.inequality.expansion import Reader, expression
from threshcap.proofs.checker.inequality.facts import POSITIVE, Fact
from threshcap.proofs.checker.inequality.judge import Inequality
from threshcap.proofs.checker.inequality.series_rules import decays
from threshcap.proofs.checker.inequality.syntax import parse_expression
from threshcap.proofs.prover.explain.formulas import fact_text, plain

GOALS, NEXT = {"rule": "goals"}, {"rule": "next"}
TERMS = {"by": "terms"}
SUMS = {"terms": ["x"], "start": {"S": "x"}, "step": {"S": "S + x"}}


def rule(name, /, **fields):
    return {"rule": name, **{key.rstrip("_"): value for key, value in fields.items()}}


def point(values):
    return rule("point", values=values)


def claim(statement, assume="", verdict="yes", **more):
    integer = ["n"] * bool(re.search(r"\bn\b", f"{statement} {assume}"))
    fields = {"statement": statement, "assume": [assume] * bool(assume), "integer": integer}
    return {"kind": "inequality", "verdict": verdict, **fields, **more}


def fault(claim, *steps):
    """Why the checker rejects the steps, or gives no judgement."""
    try:
        return check_steps({"format": FORMAT, "version": VERSION, "claim": claim}, steps).fault
    except Unreadable as error:
        return str(error)


def judged(claim, *steps):
    judge = Inequality(claim)
    for step in steps:
        judge.take(step)
    return judge


def denials(claim, *steps):
    """The last fact of each branch that is left open."""
    return [plain(fact_text(branch.facts[-1])) for branch in judged(claim, *steps)._open[::-1]]


def test_a_constant_that_expanding_leaves_undefined():
    """log(-1) was taken out of an empty sum, and its exponential was both -1 and positive."""
    forged = claim("n != -1", "sum(log(-exp(n)) - n, k, n + 2, 0) = 0")
    assert judged(forged, GOALS).branch.facts == (
        Reader().fact(judged(forged).claim.wanted[0]).negated(),
    )
    undefined = Reader().value(parse_expression("log(-exp(x)) - x"))
    assert Branch((Fact(undefined, POSITIVE),), frozenset()).facts == (NOTHING,)
    hidden = claim("x > 0", "x = -exp(z), sum(log(k*y + x), k, 1, n) = 0, y = 0")
    steps = [rule("substitute", fact=i, variable=x) for i, x in ((0, "x"), (2, "y"))]
    assert judged(hidden, GOALS, *steps).branch.facts[1] == NOTHING


def test_the_hidden_index_of_a_sum_is_not_one_of_a_general_fact():
    """Put in place of a, it made x[1] = a hold for all a, and so hid the division by 0."""
    forged = claim("sum(sum(0/(k - a), k, 1, n), j, 1, 1) >= 0", "x[i] = a for 1 <= i <= 1")
    judge = judged(forged, GOALS, rule("substitute", fact=2, variable="a"))
    (hidden,) = judge.branch.facts[0].poly.variables
    assert hidden in judge.branch.general[0].variables
    with pytest.raises(Invalid, match="no assumption has that index"):
        judge.take(rule("instance", at={"i": "1", hidden[1:]: "0"}))


def test_the_index_of_a_sum_does_not_capture_one_in_a_limit():
    """No i has 1 <= i <= y[i], so the terms of the sum were taken to be defined."""
    forged, at_i = claim("x[1] != 0", "y[0] = 1, y[i] = 0 for i >= 1"), {"i": "i"}
    steps = [
        point({"x[1]": "1", "y[0]": "1", "y[1]": "0"}),
        rule("instance", at=at_i),
        rule("combine", terms=[{"facts": [2]}, {"facts": [4], "times": "-1"}]),
        rule("goals", via=["sum(1/x[i], i, 1, floor(y[i])) < ∞"]),
        rule("instance", at=at_i),
        rule("substitute", fact=4, variable="y[i]"),
        rule("combine", terms=[{"facts": [1]}, {"facts": [2]}, {}]),
        rule("combine", terms=[{"facts": [1]}, {"times": "exp(sum(1/x[k], k, 1, floor(y[i])))"}]),
        rule("instance", at={"i": "0"}),
        rule("substitute", fact=0, variable="y[0]"),
        rule("combine", terms=[{"facts": [1], "times": "1/x[1]"}, {"times": "-1"}]),
    ]
    assert fault(forged, *steps).startswith("line 7:")
    nested = rule("goals", via=["sum(sum(1/x[i], i, j, floor(x[0])), j, 1, floor(y[i])) < ∞"])
    assert "i" not in judged(forged, nested).branch.facts[-1].poly.variables


def test_an_undefined_power_does_not_pass_for_an_alternation():
    """Written alike, the positive exp(n*log(-1)) could take the place of (-1)^n in a cache."""
    forged = claim("0*sqrt(1/(5*(-1)^n + 4)) >= 0")
    steps = [
        point({"n": "0*(1/(5*exp(n*log(-exp(x)) - n*x) + 4))"}),
        rule("goals", bases=["-1 < 0"]),
        rule("combine", terms=[{"facts": [0]}, {}]),
        rule("floor", symbol="floor(n)"),
        rule("round", fact=3),
        rule("combine", terms=[{"facts": [1, 1]}, {"facts": [2, 4]}]),
        rule("unfold", symbol="(-1)^n"),
        rule("combine", terms=[{"facts": [2]}, {}]),
        rule("combine", terms=[{"facts": [2], "times": "-1/9"}, {}]),
        rule("combine", terms=[{"facts": [3]}]),
    ]
    assert fault(forged, *steps).startswith("line 11:")


def test_an_integer_in_disguise_does_not_hide_an_undefined_term():
    one = point({"n": "sqrt(3 + 2*sqrt(2)) - sqrt(2)"})
    assert "does not meet" in fault(claim("n < 0", "sum(0/(k - 1), k, 1, n) = 0", "no"), one)
    assert fault(claim("n < 0", "sum(1/k, k, 1, n) = 1", "no"), one) is None


@pytest.mark.parametrize(
    ("statement", "assume", "cause"),
    [
        ("x[1] < 0", "x[i + 0*factorial(i)] > -5", "must be like"),
        ("x[1] < 0", "x[i + 0*floor(1/i)] > -5", "must be like"),
        ("x[1] < 0", "x[2*i] > -5", "must be like"),
        ("x[n] > 0 for n >= 1", "", "belongs in an assumption"),
        ("x[1] > 0", "x[i] > 0 for i >= 1/y", "must be plain"),
        ("x[i] > 0", "x[i] > 0 for i >= 1", "must be an integer"),
        ("x[1] > y", "x[1] > 0 for y >= 1", "needs an index"),
        ("x[1] > 0", "sum(x[i], i, 1, i) > 0 for i >= 1", "needs an index"),
        ("x[1] > 0", "x[i] = 1 or x[i] = 2", "cannot have 'or'"),
        ("sum(k, k, 1, 3) > k", "", "also stands outside"),
        ("x[1] > x", "", "is a sequence"),
        ("sum(prod(k, k, 1, 2), k, 1, 3) > 0", "", "its own index"),
        ("prod(k, k, 1, ∞) > 0", "", "must be an integer"),
        ("x <= ∞", "", "∞ can stand only"),
        ("x >", "", "at the end"),
        ("2x > 0", "", "write * for a product"),
        ("x² > 0", "", "write ^"),
        ("sin(x) > 0", "", "not among the functions"),
        ("least(x, 1, 2) > 0", "", "write least("),
        ("exp(x, y) > 0", "", "too many"),
        ("binomial(x) > 0", "", "too few"),
        ("(" * 50 + "x > 0" + ")" * 50, "", "nesting"),
        ("-" * 50 + "x > 0", "", "nesting"),
        ("x > 1e9999", "", "exponent of a decimal"),
        ("x > 0", ", ".join(["x > 0 or x < 0"] * 7), "cases of 'or'"),
        (" or ".join(["x > 0 and x < 1"] * 7), "", "cases of 'or'"),
        (f"exp({'x' * 50_000}) > 0", "", "characters"),
        ("(x + 2^99999)^5 > 0", "", "bits in a number"),
        ("sum(x^k, k, 1, 400)^2 > 0", "", "expanded product"),
        ("x^(10^6) > 0", "", "for an exponent"),
        ("x^3000 > 0", "", "for a degree"),
        ("9^(9^9) > 0", "", "too large"),
        ("factorial(10^5) > 0", "", "in a factorial"),
        ("sum(k, k, 1, 10^5) > 0", "", "terms in a sum"),
    ],
    ids=lambda text: text[:30],
)
def test_forged_statements(statement, assume, cause):
    assert cause in fault(claim(statement, assume), GOALS)


@pytest.mark.parametrize(
    ("changes", "goals", "cause"),
    [
        ({"verdict": "maybe"}, {}, "yes or no"),
        ({"verdict": "no"}, {}, "only for a yes"),
        ({"integer": ["m"]}, {}, "is not a variable"),
        ({"integer": ["x + 1"]}, {}, "expected names"),
        ({"statement": "x > 0"}, {}, "cannot name a term"),
        ({"statement": "S > 0 or S < 1"}, {}, "cannot have 'or'"),
        ({"assume": ["2^i > 0 for i >= 1"]}, {}, "cannot have 'for'"),
        ({"induction": SUMS | {"terms": []}}, {}, "a name for its terms"),
        ({"induction": SUMS | {"start": []}}, {}, "must give each"),
        ({"induction": SUMS | {"step": {}}}, {}, "the same accumulators"),
        ({"induction": SUMS | {"terms": ["S"]}}, {}, "accumulator too"),
        ({"induction": SUMS | {"start": {"S": "S"}}}, {}, "start value"),
        ({}, {"invariant": ["x > 0"]}, "only accumulators"),
        ({}, {"invariant": ["S > 0 or S < 1"]}, "'or' cannot be used"),
    ],
)
def test_forged_inductions(changes, goals, cause):
    assert cause in fault(claim("S > 0", induction=SUMS) | changes, GOALS | goals)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"invariant": ["x > 0"]}, "only an induction"),
        ({"bases": ["x > 0"] * 9}, "8 bases"),
        ({"bases": ["y > 0"]}, "with 0"),
        ({"via": ["x > 0"] * 65}, "64 steps"),
        ({"via": ["x > y"]}, "y is in a step"),
        ({"via": [{"lemma": "a", "at": {}}]}, "no earlier claim"),
    ],
)
def test_forged_goals(fields, cause):
    assert cause in fault(claim("x > 0"), GOALS | fields)


@pytest.mark.parametrize(
    ("values", "assume", "cause"),
    [
        ([], "", "must be an object"),
        ({"x[1]": {"polynomial": "exp(x) - 2", "interval": ["0", "1"]}}, "", "needs a polynomial"),
        ({"x[1]": "-1", "x[i]": "x[i] + 1"}, "", "only earlier entries"),
        ({"x[1]": "-1", "x[i]": "x[i + 1] + 1"}, "", "only earlier entries"),
        ({"x[1]": "-1", "x[i]": "x[i - 1/2]"}, "", "only earlier entries"),
        ({"x[i]": "-x[i - 1]^2 - 1"}, "", "after a first one"),
        ({"x[1]": "-1", "x[i]": "y"}, "", "no variable but i"),
        ({"x[i]": "-1/i"}, "", "plainly defined"),
        ({"x[1]": "-1", "x[i]": "i"}, "x[10^5] > 0", "entries from a rule"),
        ({"x[1]": "-1", "x[30000]": "1"}, "x[i] > -2", "instances"),
        ({"x[1]": "-1"}, "x[i] > 0 for 0 <= i <= 1", "does not meet"),
        # Each of these fails only far from the entries that are listed.
        ({"x[1]": "-1"}, "x[i] > 0 for i >= 50", "left open"),
        ({"x[1]": "-1"}, "x[i] > 0 for i <= -50", "left open"),
        ({"x[1]": "-1"}, "x[i] > i - 50 for i >= 1", "left open"),
        ({"x[1]": "-1", "x[i]": "x[i - 1] + 1"}, "x[i] < 50", "left open"),
        ({"x[1]": "-1"}, "sum(x[i], i, 1, ∞) < 0", "left open"),
    ],
)
def test_forged_points(values, assume, cause):
    assert cause in fault(claim("x[1] > 0", assume, "no"), point(values))


def test_work_past_the_limits(monkeypatch):
    monkeypatch.setattr("threshcap.proofs.checker.inequality.sturm.MAX_WORK", 0)
    monkeypatch.setattr("threshcap.proofs.checker.inequality.expansion.MAX_LENGTH", 100)
    assert "Sturm sequence" in fault(claim("x^8 + 977*x + 5 > 0"), GOALS, line({"by": "sturm"}))
    long = point({"x": ["1"] * 10_001})
    assert "terms in a sequence" in fault(claim("S > 0", induction=SUMS), long)
    assert "in all sums" in fault(claim("sum(sum(0, j, 1, 99), k, 1, 11) > 0"), point({}))


def test_a_series_is_false_only_by_a_proof():
    assert denials(claim("sum(1/2^k, k, 1, ∞) < 1", verdict="no"), point({})) == [
        "convergence(2^(-i), i, 1, ∞) <= 0",
        "sum(2^(-i), i, 1, ∞) < 1",
    ]


def line(reason):
    return rule("line", variable="x", cuts=[], at_cuts=[], between=[[0, reason]])


def nested(depth):
    return {"by": "split", "at": [], "parts": [nested(depth - 1)]} if depth else TERMS


def termwise(**fields):
    return rule(
        "termwise", **{"term": "1", "index": "k", "from": "1", "to": "n", "relation": ">"} | fields
    )


def converges(**fields):
    return rule("converges", **{"fact": 0, "index": "m"} | fields)


def limit(value="1", relation=">=", **fields):
    return rule("limit", value=value, relation=relation, **{"index": "m"} | fields)


PEAK, SERIES = "greatest(x[i], i, 1, n)", "sum(x[k], k, 1, ∞)"
MANY = "*".join(f"y{k}" for k in range(60))


@pytest.mark.parametrize(
    ("statement", "assume", "step", "cause"),
    [
        ("x > 0", "", rule("cases", on="x", relations=["~"]), "unknown relation"),
        ("x > 0", "", rule("largest", keep=[], variable="x", permutations=[1]), "an object"),
        ("x > y", "", line(TERMS) | {"cuts": ["0"], "at_cuts": [0]}, "just the one variable"),
        ("exp(x) > 0", "", line({"by": "sturm"}), "needs a polynomial"),
        ("x^2 + 1 > 0", "", line(nested(121)), "levels in a proof"),
        ("x > 0", "", line({"by": "factors", "factors": [["0", 1, TERMS]]}), "must not be 0"),
        (
            "x > 0",
            "",
            line({"by": "factors", "factors": [["log(-x^2 - 1)", 1, TERMS | {"domain": [TERMS]}]]}),
            "undefined on the interval",
        ),
        ("x[1] > 0", "x[i] > 0", rule("instance", at=[]), "must be an object"),
        ("n > 0", "", termwise(to="k"), "not be an integer"),
        ("sum(k, k, 1, n) > 0", "", termwise(to="k"), "not new"),
        ("n > 0", "", termwise(of="greatest"), "a sum or a prod"),
        ("sum(k, k, 1, n) > 0", "n = 10^5", rule("substitute", fact=0, variable="n"), "terms in a"),
        ("n > 0", f"{PEAK} > 0", rule("extreme", symbol=PEAK, at=["2"]), "out of range"),
        ("n > 0", f"{PEAK} > 0", rule("extreme", symbol=PEAK, at=["0"]), "out of range"),
        ("n > 0", f"{PEAK} > 0", rule("extreme", symbol=PEAK, index="n"), "not new"),
        ("n > 0", "", rule("extreme", symbol=PEAK, index="j"), "might be undefined"),
        ("n > 0", "", rule("unfold", symbol=PEAK), "might be undefined"),
        ("x[1] > 0", f"{SERIES} > 0", rule("unfold", symbol=SERIES), "expected a"),
        ("x[1] > 0", f"{SERIES} > 0", converges(), "must deny"),
        (f"{SERIES} > 0", "", converges(bound="1/m"), "finite sum"),
        (f"{SERIES} > 0", "", converges(telescope="m/(m + 1)"), "tend to 0"),
        (f"{SERIES} > 0", "", converges(like=SERIES), "might be undefined"),
        (f"{SERIES} > 0", "", converges(times="m"), "not new"),
        (f"{SERIES} > 0", "", limit(SERIES), "might be undefined"),
        ("x[1] > 0", f"{SERIES} > 0", limit(SERIES, ">"), "must be >= or ="),
        ("x[1] > 0", f"{SERIES} > 0", limit(SERIES, error="1"), "tend to 0"),
        ("x[1] > 0", f"{SERIES} > 0", limit("m"), "not new"),
        ("x[1] > 0", f"{SERIES} > 0", limit(from_=["m + 1"]), "not new"),
        (
            "n > 0",
            "n >= 0, sum(1/k^2, k, n, ∞) > 0",
            rule("induction", variable="n", keep=[0, 2]),
            "one step earlier",
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_forged_steps(statement, assume, step, cause):
    assert cause in fault(claim(statement, assume), GOALS, step)


def test_a_quotient_past_the_limit():
    step = rule("combine", terms=[{"times": f"sum(x^k, k, 1, 1700)/({MANY})"}])
    given = ", ".join(f"y{k} > 0" for k in range(60))
    assert "expanded product" in fault(claim("x > 0", given), GOALS, step)


@pytest.mark.parametrize(
    ("text", "tends_to_0", "is_summable"),
    [
        ("1/n", True, False),
        ("1/(n + 1) - 1/n", True, False),
        ("log(n)^9/n^(9/8)", True, True),
        ("(-1)^n/sqrt(n + y^2)", True, False),
        ("n^9/2^n", True, True),
        ("exp(-p*n)*y", True, True),
        ("exp(y*n)/factorial(n)", True, True),
        ("exp(-y^2*n)/n", True, False),
        ("1/(p*n^2 + y)", True, True),
        ("1", False, False),
        ("(-1)^n", False, False),
        ("n/(n + 1)", False, False),
        ("exp(-y^2*n)", False, False),
        ("exp(y*n)/n^2", False, False),
        ("1/(y*n^2 + 1)", False, False),
        ("1/log(1 + 1/n^3)/n^2", False, False),
        ("1/factorial(-n)", False, False),
        ("factorial(n)/2^n", False, False),
        ("exp(n^2)/factorial(n)", False, False),
        ("x[n]/2^n", False, False),
        ("1/(1/n^3 + exp(-n))/n^2", False, False),
    ],
)
def test_orders_of_growth(text, tends_to_0, is_summable):
    branch, n = Branch((Fact(expression("p"), POSITIVE),), frozenset("n")), Symbol("n")
    found = [decays(branch, expression(text), n, power) for power in (0, 1)]
    assert found == [tends_to_0, is_summable]


def test_each_new_form_leaves_its_side_conditions_open():
    assert denials(claim(f"{PEAK} > 0"), GOALS)[0] == "n < 1"
    assert denials(claim("sum(1/k^2, k, 0, ∞) > 0"), GOALS)[0] == "k = 0"
    assert denials(claim("(-2)^x > 0"), GOALS)[1] == "x != floor(x)"
    assert denials(claim("x^y > 0"), GOALS | {"bases": ["x > 0 or x < 0"]})[0] == "x >= 0"
    assert denials(claim("x > 0"), GOALS | {"via": ["log(x) > 1"]})[:2] == ["x <= 0", "log(x) <= 1"]
    assert denials(claim(f"{SERIES} > 0"), GOALS, converges())[:2] == ["x[m] > 0", "x[m] < 0"]
    bounded = claim("x[1] > 0", f"{SERIES} > 0")
    assert denials(bounded, GOALS, limit(SERIES))[0] == "sum(x[i], i, 1, m) < 0"
    earlier = rule("induction", variable="n", keep=[0, 1, 2])
    assert "n < 2" in denials(claim("n > 0", f"n >= -9, {PEAK} > 0"), GOALS, earlier)


@pytest.mark.parametrize(
    ("limits", "place", "is_known"),
    [("i >= 1", "1", True), ("i >= 1", "0", False), ("i >= 1", "n", False), ("i <= n", "n", True)],
)
def test_an_assumption_holds_only_in_its_range(limits, place, is_known):
    forged = claim("x[n] > 1", f"x[i] > 0 for {limits}")
    facts = judged(forged, GOALS, rule("instance", at={"i": place})).branch.facts
    assert len(facts) == 1 + is_known


@pytest.mark.parametrize(
    ("limits", "is_kept"),
    [("i <= n", True), ("i >= n", False), ("n = i", False), ("n != i", False)],
)
def test_an_induction_keeps_only_ranges_that_shrink(limits, is_kept):
    forged = claim("x[n] > 1", f"n >= 0, x[i] > 0 for {limits}")
    step = rule("induction", variable="n", keep=[0])
    assert bool(judged(forged, GOALS, step).branch.general) == is_kept


WHOLE = claim("n^2 >= n")
WHOLE_PROOF = [
    point({"n": "0"}),
    GOALS,
    rule("line", variable="n", cuts=["0", "1"], at_cuts=[0, 0])
    | {"between": [[0, {"by": "sturm"}], None, [0, {"by": "sturm"}]]},
]
FALSE_PROOF = [point({"x": "0"})]
ENTRIES = claim("x[1] >= 0", "x[i] >= 0")
ENTRIES_PROOF = [point({"x[1]": "0"}), GOALS, rule("instance", at={"i": "1"})]
ENTRIES_PROOF.append(rule("combine", terms=[{"facts": [0]}, {"facts": [1]}]))


def lemmas(*claims, **more):
    return {"kind": "lemmas", "claims": list(map(list, zip("abc", claims, strict=False))), **more}


@pytest.mark.parametrize(
    ("lemma", "proof", "name", "at", "cause"),
    [
        (WHOLE, WHOLE_PROOF, "a", {"n": "y"}, "might not be one"),
        (WHOLE, WHOLE_PROOF, "a", {"n": "z"}, "this claim's names"),
        (WHOLE, WHOLE_PROOF, "a", {}, "needs one value"),
        (WHOLE, WHOLE_PROOF, "b", {"y": "y"}, "has been proved"),
        (claim("x > 0", verdict="no"), FALSE_PROOF, "a", {"x": "y"}, "has been proved"),
        (ENTRIES, ENTRIES_PROOF, "a", {"x": "y"}, "this claim's names"),
    ],
)
def test_forged_instances(lemma, proof, name, at, cause):
    use = GOALS | {"via": [{"lemma": name, "at": at}]}
    assert cause in fault(lemmas(lemma, claim("y > 0")), NEXT, *proof, NEXT, use)


def test_an_instance_needs_its_premises_and_its_values():
    def opened(lemma, statement, at):
        judge = Inequality(claim(statement), {"a": Inequality(lemma).claim})
        judge.take(GOALS | {"via": [{"lemma": "a", "at": at}]})
        return [plain(fact_text(branch.facts[-1])) for branch in judge._open[::-1]]

    assert opened(claim("x^2 >= 0"), "y > 0", {"x": "log(y)"})[0] == "y <= 0"
    assert opened(ENTRIES, "y[1] > i", {"x": "y"})[0] == "y[i_] < 0"


def test_forged_files_of_lemmas():
    assert fault(lemmas(WHOLE), NEXT, *WHOLE_PROOF) is None
    assert "each claim once" in fault(lemmas(WHOLE, left_out=["a"]))
    assert "must be 'next'" in fault(lemmas(WHOLE), *WHOLE_PROOF)
    assert "no further claim" in fault(lemmas(WHOLE), NEXT, *WHOLE_PROOF, NEXT)
    assert "without its evidence" in fault(lemmas(WHOLE, WHOLE), NEXT, *WHOLE_PROOF)
    assert "left open" in fault(lemmas(WHOLE, WHOLE), NEXT, *WHOLE_PROOF[:2], NEXT)


def cover(depth):
    return ["a > 0", 0, cover(depth - 1)] if depth else 0


CASE = {"when": "", "value": "a", "at": {"x": "a"}}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"over": ["x", "x"]}, "each variable once"),
        ({"over": ["z"]}, "in neither"),
        ({"over": ["x + 1"]}, "name of a variable"),
        ({"assume": ["x <= a for a >= 1"]}, "cannot have 'for'"),
        ({"cases": [CASE] * 65}, "64 cases"),
        ({"cover": cover(41)}, "levels in a cover"),
        ({"cases": [CASE | {"lemmas": [{"let": []}]}]}, "must be an object"),
    ],
)
def test_forged_optima(changes, cause):
    problem = {"kind": "extremum", "seek": "maximum", "expression": "x", "over": ["x"]}
    answer = {"assume": ["x <= a"], "domain": "", "cases": [CASE], "cover": 0}
    assert cause in fault(problem | answer | changes)


def test_names_that_are_now_words_keep_their_stored_meaning():
    stored = claim("sum(prod, k, 1, oo) > cosh + inf + for", verdict="no") | {"integer": ["oo"]}
    values = dict.fromkeys(["prod", "oo", "cosh", "inf", "for"], "1")
    assert fault(stored, point(values)) is None


def test_a_polynomial_proof_loads_only_the_algebraic_rules():
    code = "import sys, checker; checker.check_file(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-B", "-c", code, TESTS / "samples" / "inequality-identity.jsonl"]
    loaded = subprocess.check_output(command, cwd=ROOT / "proofs", text=True).split()
    assert "checker.inequality.rules" in loaded
    others = [
        "analytic_rules",
        "discrete_rules",
        "series_rules",
        "limits",
        "interval_arithmetic",
        "sturm",
    ]
    assert {f"checker.inequality.{name}" for name in others}.isdisjoint(loaded)
