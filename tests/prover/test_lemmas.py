"""`prove` on the lemmas of learning theory: sums, sequences, factorials, `or` and analysis."""

from fractions import Fraction
from itertools import product
from math import comb, factorial

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from support import REFERENCE
from threshcap import InputError, prove
from threshcap.proofs.checker.inequality.algebra import Symbol, constant
from threshcap.proofs.checker.inequality.branch import Branch
from threshcap.proofs.checker.inequality.expansion import expression
from threshcap.proofs.checker.inequality.facts import POSITIVE, Fact
from threshcap.proofs.checker.inequality.functions import substitute
from threshcap.proofs.checker.inequality.obligations import Goal
from threshcap.proofs.prover.base.state import State
from threshcap.proofs.prover.explain import subgoal_text
from threshcap.proofs.prover.strategy import Refuter
from threshcap.proofs.prover.sums.binomials import telescoping


def listed(name):
    lines = (REFERENCE / name).read_text().splitlines()
    rows = ([*map(str.strip, line.split(";")), "", ""][:4] for line in lines if line[0] != "#")
    return [pytest.param(*row, id=f"{row[1]} if {row[2]}") for row in rows]


@pytest.mark.parametrize(
    ("verdict", "claim", "assume", "integer"),
    listed("lemmas.txt") + listed("textbook-lemmas.txt") + listed("whole-lemmas.txt"),
)
def test_listed_lemmas(monkeypatch, verdict, claim, assume, integer):
    if verdict == "open":
        monkeypatch.setattr("threshcap.proofs.answers.inequalities.DEFAULT_SECONDS", 2)
    found = prove(claim, assume=assume, integer=integer).verdict
    assert found != "no" if verdict == "open" else found == verdict


@pytest.mark.parametrize(
    ("claim", "assume", "words"),
    [
        ("(1 - e)^m <= exp(-e*m)", "0 <= e <= 1, m >= 1", "Taking logarithms"),
        ("log(x) <= a*x - log(a) - 1", "a, x > 0", "Let t = a*x"),
        ("x >= a*log(x)", "a, x > 0, x >= 2*a*log(a)", "exp(u) >= 1 + u"),
        ("log(1 - p + p*exp(h)) - p*h <= h^2/8", "0 <= p <= 1", "mean value theorem"),
        ("sum(1/sqrt(t), t, 1, n) <= 2*sqrt(n)", "n >= 1", "induction"),
        ("sum(r^k, k, 0, n) <= 1/(1 - r)", "0 < r < 1, n >= 0", "induction"),
        ("sum(x[i]^2, i, 1, n) <= sum(x[i], i, 1, n)", "0 <= x[i] <= 1", "Summing over"),
        ("sum(binomial(m, k), k, 0, d) <= (exp(1)*m/d)^d", "1 <= d <= m", "binomial theorem"),
        ("factorial(n) >= sqrt(2*pi()*n)*(n/exp(1))^n", "n >= 1", "Stirling"),
        ("floor(x) + floor(y) <= floor(x + y)", "", "floor"),
        ("ceil(x) <= 2*x", "x >= 1/2", "Case floor(-x) + 1 = 0"),
        ("sum(d[t] - d[t + 1], t, 1, n) <= d[1]", "d[t] >= 0", "Case n < 1"),
        (
            "sum(sqrt(x[i]), i, 1, n) <= sqrt(n*sum(x[i], i, 1, n))",
            "n >= 1, x[i] >= 0",
            "induction",
        ),
        ("sum(x^k/factorial(k), k, 0, n) <= exp(x)", "x > 0", "exponential series"),
        ("x*y <= x^p/p + y^q/q", "x, y > 0, p > 1, 1/p + 1/q = 1", "exp(u) >= 1 + u"),
        ("x^2 >= 1", "x >= 1 or x <= -1", "If x <= -1"),
    ],
)
def test_each_method_names_itself(claim, assume, words):
    result = prove(claim, assume=assume)
    assert result.verdict == "yes"
    assert words in str(result)


def test_counterexamples_fail_by_plain_arithmetic():
    point = prove("sum(binomial(m, k), k, 0, d) <= (2*m/d)^d", assume="1 <= d <= m").counterexample
    m, d = int(point["m"]), int(point["d"])
    assert sum(comb(m, k) for k in range(d + 1)) > Fraction(2 * m, d) ** d
    n = int(prove("2^n <= factorial(n)", assume="n >= 2").counterexample["n"])
    assert 2**n > factorial(n)
    point = prove("sum(x[i], i, 1, n)^2 <= 2*sum(x[i]^2, i, 1, n)").counterexample
    values = [Fraction(point[f"x[{i + 1}]"]) for i in range(int(point["n"]))]
    assert sum(values) ** 2 > 2 * sum(x * x for x in values)


TERMS = {
    "k*n + i": lambda k, n, i: k * n + i,
    "binomial(n + 3, k)*2^k": lambda k, n, i: comb(n + 3, k) * 2**k,
    "factorial(k)/(k + 1)": lambda k, n, i: Fraction(factorial(k), k + 1),
    "k*sum(j*k + i, j, 1, k)": lambda k, n, i: k * sum(j * k + i for j in range(1, k + 1)),
    "max(k, i) - sum(j, j, i, n)": lambda k, n, i: max(k, i) - sum(range(i, n + 1)),
}


@settings(max_examples=40)
@given(st.sampled_from(sorted(TERMS)), st.integers(-2, 5), st.integers(0, 3))
def test_symbolic_sums_agree_with_loops(term, n, i):
    """The free i is also the name that a sum's index takes first."""
    whole = expression(f"sum({term}, k, i, n)")
    renamed = substitute(whole, {Symbol("n"): expression("j - 1")})
    value = substitute(renamed, {Symbol("j"): constant(n + 1), Symbol("i"): constant(i)})
    assert value.rational == sum(TERMS[term](k, n, i) for k in range(i, n + 1))


@pytest.mark.parametrize(
    ("claim", "assume", "verdict"),
    [
        ("x > 0 or x <= 0", "", "yes"),
        ("x > 0 and x > 1 or x <= 1", "", "yes"),
        ("x > 0 and (x > 1 or x <= 1)", "", "no"),
        ("x > 1 or x <= 1, x > 0", "", "no"),
        (["x > 1 or x <= 1", "x > 0"], "", "no"),
        ("x >= 0", "x = 0 or log(x) > 1", "yes"),
        ("x > 0", "x = 0 or log(x) > 1", "no"),
        ("sum + pi + or + factorial > binomial", "sum, pi, or, factorial > 0 > binomial", "yes"),
        ("pi() > 3.14159265358979323846", "", "yes"),
        ("pi() > 3.14159265358979323847", "", "no"),
        ("sum(k, k, 1, n) = n*(n + 1)/2", "", "no"),
        ("binomial(x, 2) >= 0", "", "no"),
        ("sqrt(D/(G*T)) > 0", "D, G, T > 0", "yes"),
    ],
)
def test_the_language(claim, assume, verdict):
    assert prove(claim, assume=assume).verdict == verdict


def test_the_statement_shows_what_is_quantified():
    statement = prove("sum(x[i], i, 1, n) >= 0", assume="x[j] >= 0").statement
    assert statement.endswith(
        "for all integer n and all real sequences x with x[j] >= 0 for every integer j"
    )


@pytest.mark.parametrize(
    ("claim", "assume", "cause"),
    [
        ("sum(k, 1, n) > 0", "", "write sum"),
        ("n! > 0", "", "write factorial"),
        ("sum(x[i], i, 1, n) > 0", "x[i] > 0, 1 <= i <= n", "for 1 <= i <= n"),
        ("sum(k, k, 1, n/2) >= 0", "", "must be an integer"),
        ("x[1] <= 0", "x[i] = x[i + 1], sum(x[i], i, 1, i) <= 5", "also stands outside"),
        ("x[1] > x", "", "is a sequence"),
        ("sum(sum(k, k, 1, k), k, 1, n) >= 0", "", "its own index"),
        ("x[1] > 0", "x[2*i] > 0", "must be like"),
        ("x[1] > 0", "x[i] = 1 or x[i] = 2", "cannot have 'or'"),
        ("sum(1/k, k, 0, n) > 0", "n >= 0", "undefined"),
        ("factorial(n) > 0", "", "undefined"),
        ("sum(k, k, 1, 10^9) > 0", "", "limit"),
        ("factorial(10^9) > 0", "", "limit"),
        ("x > 0", ", ".join(f"y{k} > 0 or y{k} < -1" for k in range(9)), "cases of 'or'"),
    ],
)
def test_refusals(claim, assume, cause):
    with pytest.raises(InputError, match=cause):
        prove(claim, assume=assume)


def test_sums_from_sympy():
    x, (i, n) = sympy.IndexedBase("x"), sympy.symbols("i n", integer=True, positive=True)
    result = prove(sympy.Sum(x[i] ** 2, (i, 1, n)) + sympy.pi >= 3)
    assert result.verdict == "yes"
    assert result.statement.endswith("sequences x with n > 0")
    assert prove(sympy.Or(n > 1, sympy.Eq(sympy.factorial(n), 1)))


def test_an_unknown_names_the_subgoal(monkeypatch):
    monkeypatch.setattr("threshcap.proofs.prover.prove.LEVELS", [0])
    claim = "(a^a*b^b*c^c - 1)*exp(z) >= 0"
    reason = prove(claim, assume="a, b, c > 0, a + b + c = a^(1/7) + b^(1/7) + c^(1/7)").reason
    assert "could not be proved; the subgoal left was" in reason
    assert "exp" not in reason.partition("left was")[2]


def test_a_subgoal_has_all_its_assumptions():
    facts = [
        ("x - y", POSITIVE),
        ("y - n", POSITIVE),
        ("n", POSITIVE),
        ("w", POSITIVE),
        ("1 - x", POSITIVE),
    ]
    branch = Branch(tuple(Fact(expression(text), signs) for text, signs in facts), frozenset("n"))
    goal = Goal(branch.adding(Fact(expression("z"), POSITIVE)), "end", "z <= 0", False)
    subgoal = subgoal_text(goal, [State(branch, 4)]).partition("left was ")[2]
    assert subgoal == "x >= 1 with x > y, y > n, n > 0, integer n"
    claim, _, assume = subgoal.partition(" with ")
    assert prove(claim, assume=assume)


@pytest.mark.parametrize(
    ("tactic", "claim", "assume"),
    [
        ("creative telescoping", "sum(binomial(2*n + 1, k), k, 0, n) = 4^n", "n >= 0"),
        ("binomial theorem", "sum(k*binomial(n, k), k, 0, n) = n*2^(n - 1)", "n >= 1"),
        ("neighbouring binomials", "sum(binomial(3, k), k, 0, n) = 8", "n >= 3"),
        ("stronger induction", "sum(x[k]*x[k + 1], k, 1, n - 1) <= sum(x[k]^2, k, 1, n)", "n >= 2"),
        ("exponential tail", "sum(m^j/factorial(j), j, 0, J) <= (exp(1)*m/J)^J", "m > J >= 1"),
    ],
)
def test_a_tactic_reaches_beyond_plain_induction(monkeypatch, tactic, claim, assume):
    assert prove(claim, assume=assume).verdict == "yes"
    table = [row for row in Refuter.discrete_tactics if row.name in ("abstraction", "induction")]
    assert tactic in {row.name for row in Refuter.discrete_tactics}
    monkeypatch.setattr(Refuter, "discrete_tactics", table)
    monkeypatch.setattr("threshcap.proofs.prover.prove.LEVELS", [0])
    assert prove(claim, assume=assume).verdict == "unknown"


@pytest.mark.parametrize(
    "terms",
    [
        ["binomial(k, n)"],
        ["k*factorial(k)"],
        ["binomial(n, k)^2", "binomial(n - 1, k)^2"],
        ["binomial(n, k)*3^k/(k + 1)", "binomial(n, k)*3^k"],
    ],
)
def test_telescoping_agrees_with_each_term(terms):
    k, n, polys = Symbol("k"), Symbol("n"), list(map(expression, terms))
    ((factors, antidifference),) = telescoping(polys, k)
    for size, place in product((3, 6), range(1, 9)):

        def value(poly, place=place, size=size):
            return substitute(poly, {n: constant(size), k: constant(place)}).rational

        combined = sum(value(c) * value(poly) for c, poly in zip(factors, polys, strict=True))
        assert combined == value(antidifference) - value(antidifference, place - 1)
        assert any(map(value, factors))


def test_a_counterexample_may_need_a_long_sequence():
    point = prove("sum(x[t]/sum(x[s], s, 1, t), t, 1, T) <= 9", assume="x[i] > 0").counterexample
    given = {int(key[2:-1]): Fraction(v) for key, v in point.items() if key[2:-1].isdecimal()}
    x = [
        given.get(t) or sympy.sympify(point.get("x[i]", str(given[max(given)]))).subs("i", t)
        for t in range(1, int(point["T"]) + 1)
    ]
    assert sum(x[t] / sum(x[: t + 1]) for t in range(len(x))) > 9
