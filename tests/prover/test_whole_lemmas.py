"""Series, products, extremes, ranges and steps, and sympy's second opinion."""

import json
from fractions import Fraction
from itertools import product
from math import prod
from random import Random

import pytest

from threshcap import InputError, maximize, prove, verify
from threshcap.models.base.deadline import Deadline
from threshcap.proofs.answers.certify import EvidenceRejected
from threshcap.proofs.checker.inequality import algebra, expansion
from threshcap.proofs.checker.inequality.branch import Branch
from threshcap.proofs.checker.inequality.claim import Claim
from threshcap.proofs.symbolic.identities import opinions

DOUBLING = "x[0] = 0, x[i + 1] = 2*x[i] + 1 for i >= 0"


@pytest.mark.parametrize(
    ("verdict", "claim", "assume"),
    [
        ("yes", "(1 - r)*sum(r^k, k, 0, n) = 1 - r^(n + 1)", "n >= 0, r != 0"),
        ("yes", "sum((-1)^k, k, 0, 2*n) = 1", "n >= 0"),
        ("no", "r^n >= 0", "n >= 1, integer n"),
        ("yes", "sum(1/(1 + r)^(k + 1), k, 0, n) >= 0", "r > 0"),
        ("yes", "sum(1/x, k, 1, n) = n/x", "n >= 0, x > 0"),
        ("yes", "sum(x^k, k, 0, oo) = 1/(1 - x)", "-1 < x < 1, x != 0"),
        ("no", "sum(x^k, k, 0, oo) <= 2", "0 < x < 1"),
        ("yes", "sum(k*x^k, k, 1, oo) = x/(1 - x)^2", "0 < x < 1"),
        ("yes", "sum(3/k^2, k, 2, oo) = pi()^2/2 - 3", ""),
        ("yes", "sum(x^k/factorial(k), k, 0, oo) = exp(x)", "x > 0"),
        ("yes", "sum(1/(k*(k + 1)), k, 1, oo) = 1", ""),
        ("yes", "1.2 < sum(1/k^3, k, 1, oo) < 1.21", ""),
        ("yes", "sum((-1)^k/k, k, 1, oo) < oo", ""),
        ("yes", "sum(p[i]^2, i, 1, oo) <= 1", "0 <= p[i] <= 1 for i >= 1, sum(p[i], i, 1, oo) = 1"),
        (
            "yes",
            "prod(1 - a[i], i, 1, n) >= 1 - sum(a[i], i, 1, n)",
            "0 <= a[i] <= 1 for 1 <= i <= n",
        ),
        ("yes", "prod(1 + 1/k, k, 1, n) = n + 1", "n >= 0"),
        ("no", "prod(1 + a[i], i, 1, n) >= 1 + sum(a[i], i, 1, n)", "a[i] >= -1"),
        ("yes", "greatest(x[i], i, 1, n) <= log(sum(exp(x[i]), i, 1, n))", "n >= 1"),
        ("yes", "n*least(x[i], i, 1, n) <= sum(x[i], i, 1, n)", "n >= 1"),
        ("no", "greatest(x[i], i, 1, n) <= sum(x[i], i, 1, n)", "n >= 1"),
        ("yes", "x[n] = 2^n - 1", f"{DOUBLING}, n >= 0"),
        ("yes", "x[3] = 7", DOUBLING),
        ("yes", "x[n]^2 >= 2*n", "x[1] = 2, x[i + 1] = x[i] + 1/x[i] for i >= 1, n >= 1"),
        ("no", "x[0] >= 0", "x[i] >= 0 for i >= 1"),
        ("no", "x[n + 1] >= 0", "x[i] >= 0 for 1 <= i <= n, n >= 1"),
        ("yes", "x[1] < x[2]", "x[i] < x[i + 1]"),
        ("yes", "cosh(x)^2 - sinh(x)^2 = 1", ""),
        ("no", "tanh(x) <= x", ""),
    ],
)
def test_the_forms(verdict, claim, assume):
    assert prove(claim, assume=assume).verdict == verdict


FOLDS = {"sum": sum, "prod": prod, "greatest": max, "least": min}
TERMS = {
    "x[k]": lambda x, k: x(k),
    "1 - x[k]": lambda x, k: 1 - x(k),
    "x[k]^2": lambda x, k: x(k) ** 2,
    "(-1)^k*x[k]": lambda x, k: (-1) ** k * x(k),
    "k": lambda x, k: k,
}
SIDES = {"0": lambda x, n: 0, "n": lambda x, n: n, "x[1]": lambda x, n: x(1)} | {
    f"{name}({text}, k, 1, n)": lambda x, n, f=fold, t=term: f(t(x, k) for k in range(1, n + 1))
    for name, fold in FOLDS.items()
    for text, term in TERMS.items()
}
GIVEN = {
    "x[i] >= 0 for 1 <= i <= n": lambda x, n: all(x(i) >= 0 for i in range(1, n + 1)),
    "x[i] >= 0 for 2 <= i <= n": lambda x, n: all(x(i) >= 0 for i in range(2, n + 1)),
    "0 <= x[i] <= 1 for 1 <= i < n": lambda x, n: all(0 <= x(i) <= 1 for i in range(1, n)),
    "x[i] = 1 for i = n": lambda x, n: x(n) == 1,
    "x[i + 1] <= x[i] for 1 <= i < n": lambda x, n: all(x(i + 1) <= x(i) for i in range(1, n)),
}


@pytest.mark.parametrize("seed", range(100))
def test_folds_and_ranges_agree_with_brute_force(monkeypatch, seed):
    monkeypatch.setattr("threshcap.proofs.prover.prove.LEVELS", [0])
    monkeypatch.setattr("threshcap.proofs.answers.inequalities.DEFAULT_SECONDS", 0.5)
    random = Random(seed)
    (left, right), given = random.sample(sorted(SIDES), 2), random.choice(sorted(GIVEN))
    result = prove(f"{left} <= {right}", assume=f"n >= 1, {given}, integer n")

    def fails(entries, n):
        x = entries.__getitem__
        return GIVEN[given](x, n) and SIDES[left](x, n) > SIDES[right](x, n)

    if result.verdict == "yes":
        rows = (row for n in (1, 2, 3) for row in product((-2, 0, Fraction(1, 2), 1, 3), repeat=n))
        assert not any(fails(dict(enumerate(row, 1)), len(row)) for row in rows)
    elif result.verdict == "no" and "x[i]" not in (point := dict(result.counterexample)):
        n, listed = int(point.pop("n")), {int(key[2:-1]): Fraction(v) for key, v in point.items()}
        places = {k: max((i for i in listed if i <= k), default=min(listed)) for k in range(n + 2)}
        assert fails({k: listed[place] for k, place in places.items()}, n)


def test_a_counterexample_may_continue_by_a_rule():
    result = prove("x[n] <= 1000", assume=f"{DOUBLING}, n >= 0")
    assert 2 ** int(result.counterexample["n"]) - 1 > 1000
    assert "x[i] = 2*x[i - 1] + 1 for all later i" in str(result)


@pytest.mark.parametrize(
    ("claim", "assume", "cause"),
    [
        ("greatest(x[i], i, 1, n) >= x[1]", "n >= 0", "undefined"),
        ("sum(1/k^2, k, 0, oo) > 0", "", "undefined"),
        ("x[1] > 5", "x[i] > 0 for i >= 1, x[3] < 0", "contradict"),
    ],
)
def test_what_has_no_answer(claim, assume, cause):
    with pytest.raises(InputError, match=cause):
        prove(claim, assume=assume)


@pytest.mark.parametrize(
    ("claim", "assume", "reason"),
    [
        ("sum(1/k, k, 1, oo) > 0", "", "could not be shown to converge"),
        ("x[1] >= -1", "x[i + 1] <= x[i] - 1 for i >= 1, x[i] >= 0", "no point that meets"),
    ],
)
def test_no_yes_for_what_diverges_or_is_vacuous(monkeypatch, claim, assume, reason):
    monkeypatch.setattr("threshcap.proofs.prover.prove.LEVELS", [0])
    assert reason in prove(claim, assume=assume).reason


def test_a_step_is_proved_and_then_used(cli):
    claim, given = "t*log(t) - t + 1 <= 9*M^2*(sqrt(t) - 1)^2", "M >= 1, 0 < t <= exp(8*M^2)"
    step = "f(t) <= max(9, log(t) + 1)*(sqrt(t) - 1)^2"
    options = "--assume", given, "--via", step, "--let", "f(x) = x*log(x) - x + 1"
    assert cli("prove", claim, *options, "--cert", "c.jsonl").status == 0
    assert f"It proves that {claim} for all real M, t" in cli("verify", "c.jsonl").out


def test_a_step_may_be_about_every_index():
    given = "x[1] = 1, x[i + 1] = x[i]/(1 + x[i]) for i >= 1, n >= 1"
    result = prove("sum(x[k], k, 1, n) <= n", assume=given, via="x[k] = 1/k for k >= 1")
    assert (result.verdict, result.notes) == ("yes", ())


def test_a_false_step_is_named_and_refutes_nothing():
    result = prove("x^2 + 1 >= x", via="x^2 >= x")
    assert result.verdict == "yes"
    place = Fraction(result.notes[0].removeprefix("the step x^2 >= x is false at x = "))
    assert place**2 < place
    assert not prove("x^2 >= x", via="x^2 >= x")
    with pytest.raises(InputError, match="y is in a step"):
        prove("x^2 >= 0", via="y^2 >= 0")


LEMMAS = """let sq(x) = x^2
whole: sq(n) >= n  if  integer n
false one: x > 1
mean: sum(x[i], i, 1, n)^2 <= n*sum(x[i]^2, i, 1, n)  if  n >= 1
tangent: log(x) <= x - 1  if  x > 0
use: sum(a[k], k, 1, i)^2 <= i*sum(a[k]^2, k, 1, i) + y  if  i >= 1, y >= 0
    via mean(x = a, n = i)
real: y^2 >= y
    via whole(n = y)
unproved: y > 0
    via false one(x = y)
premise: y > 0
    via tangent(x = y)
open: sum(1/k, k, 1, oo) > 0
"""


def test_instances_of_earlier_claims(tmp_path, monkeypatch):
    monkeypatch.setattr("threshcap.proofs.prover.prove.LEVELS", [0])
    (tmp_path / "l.txt").write_text(LEMMAS)
    result = prove(file=tmp_path / "l.txt", cert=tmp_path / "c.jsonl")
    answers = {claim.name: claim for claim in result.claims}
    assert [claim.verdict for claim in result.claims] == [
        "yes",
        "no",
        "yes",
        "yes",
        "yes",
        "no",
        "no",
        "no",
        "unknown",
    ]
    assert any(line.startswith("By mean with") for line in answers["use"].proof)
    assert "might not be one" in answers["real"].notes[0]
    assert "has been proved" in answers["unproved"].notes[0]
    assert result.notes[-1] == "the certificate leaves out open"
    checked = verify(tmp_path / "c.jsonl")
    assert checked.statement.endswith("nothing is claimed of 'open'")
    assert "'false one': it is false that x > 1" in checked.statement


def test_sympy_confirms_the_identities(cli):
    assert json.loads(cli("prove", "x^2 + y^2 >= 2*x*y", "--json").out)["sympy_identities"] == 2
    assert prove("a/b + b/a >= 2*sqrt(a)/sqrt(a)", assume="a, b > 0").sympy_identities >= 3
    assert prove("x > 0").sympy_identities == 0
    assert maximize("x*(1 - x)", over="x").sympy_identities > 0


def test_sympy_catches_a_faulty_expansion(monkeypatch, tmp_path):
    monkeypatch.setattr(expansion.algebra, "exp", lambda poly: algebra.ONE + poly)
    with pytest.raises(EvidenceRejected, match="sympy disagrees"):
        prove("exp(x) <= 1 + x", cert=tmp_path / "c.jsonl")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("base", ["x", "sqrt(x + 1)/x"])
def test_sympy_catches_a_faulty_sum(base):
    step = {"rule": "combine", "terms": [{"square": base}], "gives": base}
    found = opinions(
        Claim({"statement": "x > 0"}), {}, [(Branch((), frozenset()), step)], Deadline().check
    )
    assert [holds for _, holds in found] == [True, False]


def test_proofs_are_short():
    assert len(prove("ceil(a/b) <= (a+b-1)/b", assume="a, b >= 1", integer="a, b").proof) <= 7
    assert prove("max(a, b)*min(a, b) = a*b").proof[-1].endswith("with a and b exchanged.")
    cauchy = prove("sum(x[i], i, 1, n)^2 <= n*sum(x[i]^2, i, 1, n)", assume="n >= 0")
    assert "n = 0" in "".join(cauchy.proof)
    assert prove("log(x) <= 30", assume="x >= 1").counterexample == {"x": str(2 * 10**13)}
