import sys
from itertools import count

import pytest
import sympy

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.proofs.symbolic.budget import TooSlow, budget
from threshcap.proofs.symbolic.printing import condition_text, tidy, written
from threshcap.proofs.symbolic.translation import read

a, b, n, N = sympy.symbols("a b n N", positive=True)
SYMBOLS = {own.name: own for own in (a, b, n, N)}


def endless():
    for k in count():
        sympy.expand((a + k) ** 3)


def test_a_budget_stops_sympy_and_restores_the_tracer():
    before = sys.gettrace()
    with pytest.raises(TooSlow), budget(lambda: None, 5_000):
        endless()
    with pytest.raises(Unfinished), budget(Deadline(0).check):
        endless()
    with pytest.raises(TooSlow), budget(lambda: None):
        sympy.expand((a + b + n + N + 1) ** 200)
    assert sys.gettrace() is before


@pytest.mark.parametrize(
    "text", ["n^2*(N - n)", "2*sqrt(a*b)", "sqrt(a/b)", "exp(1) - abs(a - 1)", "min(a, b)/(a + 1)"]
)
def test_expressions_are_written_as_typed(text):
    assert written(tidy(read(text, SYMBOLS))) == text


def test_roots_cancel_against_their_squares():
    assert tidy((a - b) / (sympy.sqrt(a) - sympy.sqrt(b))) == sympy.sqrt(a) + sympy.sqrt(b)


def test_a_condition_bounds_the_small_letter():
    assert condition_text(N - 2 * n, ">=") == "n <= N/2"
    assert condition_text(-a, ">") == "a < 0"
