"""The arithmetic and the lemmas behind `bounds`, each against a second method."""

import random
from fractions import Fraction
from itertools import permutations, product
from math import comb, log2, prod

import pytest
from flint import arb, ctx, fmpq, fmpz_mat
from hypothesis import given
from hypothesis import strategies as st

from support import VALUES
from support.brute import cube
from threshcap.models.stacking_plan import Plan
from threshcap.proofs.checker.bounds import logarithms
from threshcap.proofs.checker.bounds.cube import (
    PUBLISHED_COUNTS,
    by_flats,
    cube_below,
    slice_below,
    span_above,
)
from threshcap.proofs.checker.bounds.layers import plan_below
from threshcap.proofs.checker.bounds.logarithms import Ceiling, binomial_sum
from threshcap.proofs.checker.fields import Invalid
from threshcap.solver.bounds.plan_search import best_plan


@pytest.fixture(autouse=True)
def _precise():
    with ctx.workprec(400):
        yield


def ball(fraction):
    return arb(fmpq(*fraction.as_integer_ratio()))


@given(st.integers(1, 10**6) | st.integers(1, 10**70))
def test_logarithms(number):
    below, above = logarithms.log_below(number), logarithms.log_above(number)
    if number.bit_count() == 1:
        assert below == above == number.bit_length() - 1
    else:
        assert ball(below) < arb(number).log_base(2) < ball(above) < ball(below) + 1e-14


@given(st.integers(2, 50) | st.integers(2, 10**18))
def test_factorials(number):
    below, above = logarithms.log_factorial_below(number), logarithms.log_factorial_above(number)
    assert ball(below) < arb(number + 1).lgamma() / arb(2).log() < ball(above) < ball(below) * 1.01


def test_binomials_that_are_not_formed_exactly(monkeypatch):
    monkeypatch.setattr(logarithms, "MAX_EXACT_WORK", -1)
    for top, depth in [(t, d) for t in range(1, 70) for d in range(t + 1)] + [(10**40, 50)]:
        total = sum(comb(top, k) for k in range(depth + 1))
        assert log2(total) <= binomial_sum.__wrapped__(Ceiling.of(top), depth).bits <= top
        below = logarithms.log_binomial_below(top, depth)
        assert below <= log2(comb(top, depth)) <= logarithms.log_binomial_above(top, depth)
    exact = log2(sum(comb(2**9000, k) for k in range(6)))
    assert exact <= binomial_sum(Ceiling.power_of_two(9000), 5).bits < exact + 0.01


def test_the_cited_counts_are_the_reference_ones():
    assert (2, *VALUES["cube"].values()) == PUBLISHED_COUNTS
    assert all(by_flats(int(n)) < log2(functions) for n, functions in VALUES["cube"].items())


def points_in_span(vectors, inputs):
    """How many points of the cube the vectors (x, 1) span; None if they are dependent."""
    kernel, nullity = fmpz_mat(vectors).nullspace()
    if nullity != inputs + 1 - len(vectors):
        return None
    products = fmpz_mat([(*point, 1) for point in cube(inputs)]) * kernel
    return sum(not any(row) for row in products.tolist())


@pytest.mark.parametrize("inputs", [1, 2, 3])
def test_flags_count_the_threshold_functions(inputs):
    vectors, total = [(*point, 1) for point in cube(inputs)], 1
    for length in range(1, inputs + 2):
        for flag in permutations(vectors, length):
            sizes = [points_in_span(flag[:k], inputs) for k in range(1, length + 1)]
            total += 0 if None in sizes else Fraction(1, prod(sizes))
    assert total == VALUES["cube"][str(inputs)]


def test_spans_against_sampling():
    chance, inputs = random.Random(1), 8
    for level in range(1, inputs + 1):
        flags = ([(*chance.choices((0, 1), k=inputs), 1) for _ in range(level)] for _ in range(40))
        mean = sum(points_in_span(flag, inputs) or 0 for flag in flags) / 40
        assert log2(mean) <= span_above(inputs, level)


@pytest.mark.parametrize("inputs", [12, 40, 130])
def test_blocks_against_the_sum_term_by_term(inputs):
    def circuit(m):
        """The complete homogeneous polynomial of the proof."""
        sums = [arb(1)] + [arb(0)] * (inputs + 1 - m)
        for codimension in range(1, m + 1):
            chance = ball(min(Fraction(comb(m + 1, (m + 1) // 2), 2 ** (m + 1)), 2.0**-codimension))
            for k in range(1, len(sums)):
                sums[k] += chance * sums[k - 1]
        return sums[-1]

    circuits, gains = {m: circuit(m) for m in range(3, inputs)}, 0
    for level in range(1, inputs - 2):
        others = sum((comb(level, m) * circuits[m] for m in range(3, level + 1)), arb(0))
        bits = (level + 2**inputs * others).log_base(2)
        assert not bits > ball(span_above(inputs, level))
        gains += inputs - min(level - 1, float(bits))
    assert 0.85 * gains < by_flats(inputs) < gains + (inputs - 2) * log2(15 / 16)


def checked_bits(plan):
    sizes = {"carried": list(plan.carried), "selectors": list(plan.selectors)}
    try:
        return plan_below(plan.widths, {"first": plan.first, "last": plan.last, **sizes})[0]
    except Invalid:
        return None


def small_plans(widths, most_selector_bits):
    for last in range(2, len(widths) + 1):
        for first in range(2, last + 1):
            inputs = widths[0] - (last - first).bit_length()
            for carried in product(range(widths[0] + 1), repeat=last - 2):
                for selectors in product(range(most_selector_bits + 1), repeat=last - 1):
                    yield Plan(widths, first, last, (inputs, *carried), selectors)


@pytest.mark.parametrize(
    "widths", [(4, 6, 5, 2), (5, 3, 9, 1), (1, 1, 1, 1), (6, 12, 7), (3, 4, 4, 4)]
)
def test_the_checker_and_the_model_agree_on_plans_and_the_search_is_near_the_best(widths):
    best = 0
    for plan in small_plans(widths, 3):
        bits = checked_bits(plan)
        assert plan.is_feasible == (bits is not None)
        if plan.is_feasible:
            best, free = max(best, bits), plan.free_bits
            assert bits == sum(
                plan.working_units(j)
                * (cube_below(free(j))[0] + plan.indicators(j - 1) * slice_below(free(j)))
                for j in plan.active_layers
            )
    assert checked_bits(best_plan(widths)) >= 0.95 * best


@given(st.lists(st.integers(1, 12) | st.integers(1, 10**6), min_size=2, max_size=12))
def test_the_search_gives_a_feasible_plan(widths):
    assert best_plan(tuple(widths)).is_feasible
