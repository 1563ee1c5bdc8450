"""Claims about sequences of every length."""

from fractions import Fraction
from itertools import pairwise

import pytest
import sympy

from threshcap import Induction, InputError, prove, verify

# a adds up every other term back from the last, and b the rest.
NEIGHBOURS = Induction(
    terms="x",
    start={"a": "x", "b": 0, "P": 0, "last": "x"},
    step={"a": "b + x", "b": "a", "P": "P + last*x", "last": "x"},
    invariant="P <= a*b",
)
SUM = Induction(terms="x", start={"S": "x"}, step={"S": "S + x"})


def capacity(first, narrowest, invariant=(), **others):
    """C is the estimated capacity of some layers followed by the terms."""
    return Induction(
        terms="x",
        start={"C": first, "low": narrowest, "last": "x"} | {k: v[0] for k, v in others.items()},
        step={"C": "C + low*last*x", "low": "min(low, x)", "last": "x"}
        | {k: v[1] for k, v in others.items()},
        invariant=invariant,
    )


def test_lemma_11_5(tmp_path):
    result = prove("(a + b)^2 >= 4*P", assume="x > 0", induction=NEIGHBOURS, cert=tmp_path / "c")
    assert (result.verdict, result.basis) == ("yes", "certified")
    assert "all nonempty sequences" in verify(tmp_path / "c").statement


@pytest.mark.parametrize(("factor", "assume"), [("5", "x > 0"), ("4.000001", "x > 0"), ("4", "")])
def test_near_misses_of_lemma_11_5(factor, assume):
    result = prove(f"(a + b)^2 >= {factor}*P", assume=assume, induction=NEIGHBOURS)
    terms = list(map(Fraction, result.counterexample["x"]))
    assert sum(terms) ** 2 < Fraction(factor) * sum(a * b for a, b in pairwise(terms))


def test_lemma_11_2():
    layers = capacity("n^2*m + min(n, m)*m*x", "min(n, m, x)", T=("x", "T + x"))
    assert prove("C <= (n + T)^2*m", assume="n, m, x >= 1", induction=layers)
    assert not prove("C <= (n + T)*n*m", assume="n, m, x >= 1", induction=layers)


@pytest.mark.slow
def test_lemmas_11_6_and_11_7():
    layers = capacity("n^2*x", "min(n, x)", "C <= n*a*b", a=("x", "b + x"), b=("n", "a"))
    assert prove("C <= n*(a + b)^2/4", assume="n, x >= 1", induction=layers)
    layers = capacity("n^2*x", "min(n, x)", "C <= n*T*max(n, T)", T=("x", "T + x"))
    assert prove("C <= n^2*T", assume="n, x >= 1, n >= T", induction=layers)
    assert not prove("C <= n^2*T", assume="n, x >= 1", induction=layers)


@pytest.mark.slow
def test_theorem_11_1_for_the_estimate():
    hint = "C <= (n + T)^2*m"
    layers = capacity("n^2*m + min(n, m)*m*x", "min(n, m, x)", hint, T=("x", "T + x"))
    assert prove("C <= 4/27*(n + m + T)^3", assume="n, m, x >= 1", induction=layers)
    assert not prove("C = 4/9*(n + m + T)^3", assume="n, m, x >= 1", induction=layers)


def test_corollary_3_3():
    layers = capacity("n^2*x", "min(n, x)", W=("n*x", "W + last*x"))
    assert prove("C <= n*W", assume="n, x >= 1", induction=layers)


def test_the_count_of_regions_is_at_most_a_power():
    """R(s, d) <= s^d from d = 2 on, where B is the last binomial coefficient in R."""
    following = "B*max(s - 1 - d, 0)/(d + 1)"
    regions = Induction(
        terms="x",
        start={"d": 2, "B": "(s - 1)*(s - 2)/2", "R": "s^2 - s + 2", "P": "s^2"},
        step={"d": "d + 1", "B": following, "R": f"R + 2*{following}", "P": "P*s"},
        invariant="0 <= 2*B <= R <= P, d >= 2",
    )
    assert prove("R <= P", assume="s >= 2", induction=regions)


def test_the_monomials_of_theorem_13_1():
    """Those of degree d number B, and binom(n + d, d) is T."""
    following = "B*(n + d)/(d + 1)"
    monomials = Induction(
        terms="x",
        start={"d": 1, "B": "n", "M": "1 + n", "T": "n + 1"},
        step={"d": "d + 1", "B": following, "M": f"M + {following}", "T": "T*(n + d + 1)/(d + 1)"},
        invariant="M = T, B*(n + d) = n*T, d >= 1",
    )
    assert prove("M = T", assume="n >= 1", induction=monomials)


def test_parameters_are_at_most_twice_the_weights():
    layers = Induction(
        terms="x",
        start={"W": "n*x", "P": "(n + 1)*x", "last": "x"},
        step={"W": "W + last*x", "P": "P + (last + 1)*x", "last": "x"},
    )
    assert prove("W <= P <= 2*W", assume="n, x >= 1", induction=layers)


def test_the_product_in_theorem_7_1():
    shares = Induction(
        terms="p", start={"S": "p", "P": "1 - p"}, step={"S": "S + p", "P": "P*(1 - p)"}
    )
    assert prove("P >= 2^(-2*S)", assume="0 < p <= 1/2", induction=shares)


@pytest.mark.slow
def test_cauchy_schwarz_from_sympy():
    a, b, aa, bb, ab = sympy.symbols("a b A B C")
    sums = Induction(
        terms=[a, b],
        start={aa: a**2, bb: b**2, ab: a * b},
        step={aa: aa + a**2, bb: bb + b**2, ab: ab + a * b},
    )
    assert prove(ab**2 <= aa * bb, induction=sums)


def test_a_closed_form():
    squares = Induction(
        terms="x", start={"S": 1, "L": 1}, step={"S": "S + (L + 1)^2", "L": "L + 1"}
    )
    assert prove("S = L*(L + 1)*(2*L + 1)/6", induction=squares)


def test_a_claim_that_only_long_sequences_refute():
    terms = prove("S <= 20", assume="0 <= x <= 1", induction=SUM).counterexample["x"]
    assert sum(map(Fraction, terms)) > 20


def test_an_invariant_is_not_assumed():
    wishful = Induction(terms="x", start=SUM.start, step=SUM.step, invariant="S <= 3")
    assert not prove("S <= 3", assume="0 <= x <= 1", induction=wishful)


@pytest.mark.parametrize(
    ("claim", "changes", "cause"),
    [
        ("S >= x", {}, "cannot name a term"),
        ("S >= 0", {"step": {"T": "x"}}, "same accumulators"),
        ("S >= 0", {"start": {"S": "S"}}, "cannot use an accumulator"),
        ("S >= 0", {"invariant": "x > 0"}, "only accumulators"),
        ("S >= 0", {"terms": ""}, "needs a name"),
        ("S >= 0", {"step": {"S": "S +"}}, "the step of 'S'"),
        ("S >= 0", {"step": {"S": "S + 1/x"}}, "1/x is undefined"),
    ],
)
def test_refusals(claim, changes, cause):
    with pytest.raises(InputError, match=cause):
        prove(claim, assume="x >= 0", induction=Induction(**vars(SUM) | changes))
