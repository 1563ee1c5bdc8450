import pytest
import sympy

from threshcap.proofs.checker.fields import Invalid, Unreadable
from threshcap.proofs.checker.inequality.syntax import parse_comparisons
from threshcap.proofs.symbolic.translation import Translation, read, relation

x, y = sympy.symbols("x y", real=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2 - y/2/x + 0.1", -(x**2) - y / (2 * x) + sympy.Rational(1, 10)),
        ("2^3^x", 2 ** (3**x)),
        ("log(x, y) + log2(x) + ln(y)", sympy.log(x, y) + sympy.log(x, 2) + sympy.log(y)),
        ("min(x, 1) * max(x, y) * abs(y)", sympy.Min(x, 1) * sympy.Max(x, y) * abs(y)),
        ("ceil(sqrt(x)) - floor(exp(y))", sympy.ceiling(sympy.sqrt(x)) - sympy.floor(sympy.exp(y))),
    ],
)
def test_text_goes_to_sympy_and_back(text, expected):
    assert read(text) == expected
    assert read(Translation().text(expected)) == expected


def test_names_that_sympy_reserves_are_plain_variables():
    assert {own.name for own in read("N + E + I + pi + S").free_symbols} == {*"NEIS", "pi"}


def test_a_name_can_stand_for_any_expression():
    assert read("x^2 + y", {"x": y + 1}) == (y + 1) ** 2 + y


def test_a_comparison_stays_undecided():
    assert relation(parse_comparisons("x = x")[0]).args == (x, x)


@pytest.mark.parametrize("text", ["9^9^9", "(2*x)^(10^9)", "__import__('os')"])
def test_huge_powers_and_python_are_refused(text):
    with pytest.raises((Invalid, Unreadable)):
        read(text)
