"""Text with two sensible readings gets the answer that both have, or else a refusal."""

import re

import pytest
import sympy

from threshcap import InputError, maximize, minimize, optimize, prove


@pytest.mark.parametrize(
    ("claim", "assume", "advice"),
    [
        ("sum(binomial(n,k),k,0,p*n) <= 2^(p*n)", "0 <= p <= 1/2, n >= 1", "floor(p*n)"),
        ("binomial(n, c*n) >= 1", "0 <= c <= 1, n >= 1", "floor(c*n)"),
        ("sum(k, k, 1, 2*q) <= 1", "0 <= q <= 3/4", "floor(2*q)"),
        ("factorial(x) >= 1", "x > 0", "declare it an integer"),
        ("binomial(alpha, k) >= 0", "alpha, k >= 0", "declare it an integer"),
        ("binomial(n, 2) >= 0", "n >= 0", "declare it an integer"),
        ("sum(x_i,i,1,n)^2 = n*sum(x_i^2,i,1,n)", "n >= 1", "x[i]"),
        ("sum(xi,i,1,n) = n*xi", "n >= 1", "x[i]"),
        ("prod(eta_t,t,1,n) >= 0", "", "eta[t]"),
        ("x_1 <= x[1]", "", "x[1]"),
        ("sum(w_ij,i,1,n) = n*w_ij", "n >= 1", "w[i]"),
        ("sum(xij,j,1,n) = n*xij", "n >= 1", "x[j]"),
        ("x[1] >= 0", "x_i >= 0", "x[i]"),
        ("x_1 + x_2 >= 0", "x_i >= 0", "says nothing of x_1"),
        ("x1*x2 <= 1", "0 <= xi <= 1", "says nothing of x1"),
        ("sinx^2 + cosx^2 = 1", "", "runs together cos and x"),
        ("cost <= 1", "t >= 0", "runs together cos and t"),
        ("max(x[i],i,1,n) >= 1", "n >= 1, x[i] <= 0", "greatest"),
        ("min(x[i]) <= x[i]", "", "least"),
        ("max(x, 1,000) >= 1000", "", "not 1,000"),
        ("x[n] <= 4/(n+1)", "x[1] <= 2, x[i+1] <= x[i]/2 + 1/(i+2)^2, n >= 1", "for i >= 1"),
        ("a[n] <= a[0]", "n >= 0, a[n + 1] <= a[n]", "for i >= 0"),
        ("x[1] >= 0", "x[j] >= 0, 1 <= j <= n", "for 1 <= j <= n"),
        ("x[1] >= 0", "x[i] >= 0 for i >= 1 and i <= 5", "one chain"),
        ("x[1] <= x[2]", "x[i] <= x[j] for 1 <= i, j <= 5", "ambiguous"),
        ("x[1] <= 5", "x[i] <= n for 1 <= i <= n", "an index or a fixed number"),
        ("x[i] >= 0 for i >= 1", "", "as an assumption"),
        ("x[1] + y[1] <= 2", "0 <= x[i], y[i] <= 1", "write a chain for each"),
        ("abs(u+v) <= 2*r", "-r <= u, v <= r", "write a chain for each"),
        ("x + y + z <= 3*b", "a <= x, y, z <= b", "write a chain for each"),
        ("x^2 + y^2 <= 2", "0 <= abs(x), abs(y) <= 1", "write a chain for each"),
        ("x < 1", "(0 < x, y < 1) or x = 0", "ambiguous"),
        ("a <= x, y <= b", "x = a, y = b", "write a chain for each"),
        ("x[1] <= x[2]", "x[i] <= x[j], i <= j", "is about one i"),
        ("x >= 0", "x^(1/3) <= 1", "assume x >= 0"),
        ("x[0] >= 0", "x[i] >= 0 and y[i] >= 0 for i >= 1", "x[i] >= 0 for i >= 1"),
        ("a != c", "a != b != c", "all differ"),
        ("x^2 + y^2 >= 2*xy", "", "runs together x and y"),
        ("logx <= x - 1", "x > 0", "runs together log and x"),
        ("nlogn >= n", "n >= 3", "runs together"),
        ("sqrt2 > 1", "", "runs together"),
        ("eˣ >= 1 + x", "", "write ^"),
        ("\N{MICRO SIGN} = \N{GREEK SMALL LETTER MU}", "", "look alike"),
        ("pi > 3", "", "pi()"),
        ("π > 3", "", "pi()"),
        ("e > 2", "", "exp(1)"),
        ("e < pi", "", "pi()"),
        ("pi > 3 + e", "0 < e < 1/10", "pi()"),
        ("E^x >= 1 + x", "E > 0", "exp(1)"),
        ("x + oo > 0", "", "upper limit of a sum"),
        ("sum(2^k, k, -inf, 0) = 2", "", "upper limit of a sum"),
        ("x > 0", "x = Infinity", "upper limit of a sum"),
    ],
)
def test_refusals(claim, assume, advice):
    with pytest.raises(InputError, match=re.escape(advice)):
        prove(claim, assume=assume)


@pytest.mark.parametrize(
    ("claim", "assume", "verdict"),
    [
        ("a + y <= x + b", "a <= x, y <= b", "yes"),
        ("a >= b", "a <= x, y <= b", "no"),
        ("abs(u+v) <= 2*r", "-r <= u and v <= r", "no"),
        ("x*y <= a*b", "x <= a, y <= b", "no"),
        ("e > 3", "", "no"),
        ("cost + sink + mins >= 0", "cost, sink, mins >= 0", "yes"),
        ("x_1 >= 1", "x_i >= 0", "no"),
        ("e > 1/2", "0 < e < 1", "no"),
        ("e^2 >= 0", "", "yes"),
        ("x[1] >= 0", "x[i] >= 0 for i = n, n >= 1", "no"),
        ("x[1] >= 0", "x[i + 1] = x[i]^2 for i >= 1", "no"),
        ("x[n] <= x[n - 1]", "x[i + 1] <= x[i]", "yes"),
        ("a[n] <= a[0]", "n >= 0, a[n + 1] <= a[n] for all n >= 0", "yes"),
        ("x[2] > 0", "x[i] > 0 for 1 <= i < oo", "yes"),
        ("x^2 >= x", "1 <= x < inf", "yes"),
        ("x > 0", "-oo < x < +oo", "no"),
        ("n^2 >= n", "n >= 0, integer n", "yes"),
        ("(-1)^n <= 1", "", "yes"),
        ("mu^2 + eta^2 + x1^2 >= 0*(m + u + t + a + x)", "", "yes"),
        ("sum(phi*k, k, 1, n*m) >= 0", "phi >= 0", "yes"),
        ("sum(binomial(n, k), k, 0, floor(p*n)) >= 0", "0 <= p <= 1/2, n >= 1", "yes"),
    ],
)
def test_what_has_one_answer_gets_it(claim, assume, verdict):
    assert prove(claim, assume=assume).verdict == verdict


def test_a_recurrence_says_where_it_begins():
    with pytest.raises(InputError, match="for i >= 1"):
        prove("x[1] >= 0", assume="x[i + 1] = x[i]^2", via="x[1] = x[0]^2")
    assert prove("x[1] >= 0", assume="x[i + 1] = x[i]^2 for i > -oo", via="x[1] = x[0]^2")


def test_a_counterexample_serves_both_readings():
    assert prove("e > 3").counterexample == {"e": "exp(1)"}


@pytest.mark.parametrize("word", ["oo", "inf", "infinity", "∞"])
def test_infinity_is_never_a_variable(word):
    assert not prove(f"sum(1/2^k, k, 1, {word}) < 1")
    assert maximize("x", over="x", assume=f"0 <= x < {word}").cases[0].status == "unbounded"
    with pytest.raises(InputError):
        optimize(nodes=word, depth=3)


@pytest.mark.parametrize(
    ("expression", "over", "assume", "advice"),
    [
        ("xy", "x,y", "x + y = 1", "runs together"),
        ("x + y", "x,y", "a <= x, y <= b", "write a chain for each"),
        ("x*(6 - pi*x)", "x", "", "pi()"),
    ],
)
def test_optima_are_read_alike(expression, over, assume, advice):
    for function, sign in ((maximize, ""), (minimize, "-")):
        with pytest.raises(InputError, match=re.escape(advice)):
            function(f"{sign}({expression})", over=over, assume=assume)


def test_sympy_means_what_sympy_means():
    p, x = sympy.Symbol("p", positive=True), sympy.Symbol("x", nonnegative=True)
    k, n = sympy.symbols("k n", integer=True)
    with pytest.raises(InputError, match="integer=True"):
        prove(sympy.factorial(p) >= 1)
    for fold in (sympy.Sum, sympy.Product):
        claim = sympy.Ge(fold(k**2, (k, 1, n)), 0, evaluate=False)
        with pytest.raises(InputError, match="runs backwards"):
            prove(claim)
        assert prove(claim, assume=n >= 0)
    assert not prove(sympy.Ge(sympy.binomial(x, k), 0, evaluate=False), assume=k >= 0)
    assert not prove(sympy.Symbol("e") > 2)


def test_the_same_forms_from_sympy():
    x, (k, n) = sympy.Symbol("x", positive=True), sympy.symbols("k n", integer=True, positive=True)
    a, greatest = sympy.IndexedBase("a"), sympy.Function("greatest")
    assert prove(sympy.Eq(sympy.Sum(x**k, (k, 1, sympy.oo)), x / (1 - x)), assume=x < 1)
    assert prove(sympy.Eq(sympy.Product(1 + 1 / k, (k, 1, n)), n + 1))
    assert prove(sympy.tanh(x) <= sympy.sinh(x))
    assert prove(greatest(a[k], k, 1, n) >= a[n])


@pytest.mark.parametrize(
    ("claim", "let", "statement"),
    [
        ("f(a + b) >= 0", "f(x) = x^2", "((a + b)^2) >= 0"),
        ("c*f(2, c) = 4", ["c = 1 + 1", "let f(x, y) = max(x, y)"], "(1 + 1)*max(2, (1 + 1)) = 4"),
        ("H(k) >= 0", "H(n) = sum(1/k, k, 1, n)", "sum(1/i, i, 1, k) >= 0"),
        ("S(y) >= 0", "S(x) = sum(x[i]^2, i, 1, n)", "sum(y[i]^2, i, 1, n) >= 0"),
        ("e < pi", ["e = exp(1)", "pi = pi()"], "exp(1) < pi()"),
    ],
)
def test_definitions(claim, let, statement):
    result = prove(claim, let=let)
    assert (result.verdict, result.statement.partition(" for ")[0]) == ("yes", statement)


@pytest.mark.parametrize(
    ("let", "cause"),
    [
        ("f(x, x) = x", "is no definition"),
        ("f", "is no definition"),
        ("log(x) = x", "has a meaning already"),
        ("c = c + 1", "defined by itself"),
        ("f(x) = f(x - 1)", "not among the functions"),
        ("f(x, y) = x", "write f(x, y)"),
        (["c = 2*x", "f(x) = c + x"], "parameter of c too"),
        (["a(x) = x*x*x*x", "b(x) = a(a(a(x)))", "f(x) = b(b(b(x)))"], "limit"),
    ],
)
def test_faulty_definitions(let, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        prove("f(1) > 0", let=let)
