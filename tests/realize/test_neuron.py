"""`realize` without hidden units."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import REFERENCE, VALUES, brute
from support.answers import (
    BITS,
    assert_computes,
    assert_is_witness,
    columns,
    graph_of,
    point_sets,
    read_rows,
    rows_of,
)
from threshcap import realize, verify
from threshcap.models.base.deadline import Deadline
from threshcap.models.points import PointSet
from threshcap.models.units import UnitKind
from threshcap.solver.separability.linear_algebra import solve_exactly

KINDS = st.builds(
    brute.Kind, st.sampled_from((1, 2)), st.sampled_from(("real", "nonnegative")), st.booleans()
)


def assert_justified(result, points, labels):
    assert result.basis == "certified"
    if result:
        assert_computes(result, points, [labels])
    else:
        assert_is_witness(result.witnesses[0], points, labels)


@pytest.mark.parametrize(("name", "expected"), VALUES["separable"].items())
def test_files_that_floating_point_gets_wrong(name, expected):
    rows = read_rows(REFERENCE / "hard" / name)
    result = realize(REFERENCE / "hard" / name)
    assert bool(result) == expected
    assert_justified(result, [row[:-1] for row in rows], [int(row[-1] == 1) for row in rows])


def test_every_function_of_three_inputs():
    found = {table for table in product((0, 1), repeat=8) if realize(table)}
    assert found == brute.unit_functions(brute.cube(3))
    assert len(found) == VALUES["cube"]["3"]


@given(st.data(), st.integers(1, 3))
def test_against_elimination(data, dimension):
    points = data.draw(point_sets(dimension, 8))
    labels = data.draw(columns(len(points), bits=BITS))[0]
    result = realize(points, labels)
    assert bool(result) == brute.is_separable(points, labels)
    assert_justified(result, points, labels)


@given(st.data(), st.sampled_from((10**30, Fraction(1, 10**17), 10**400)), st.integers(0, 40))
def test_scale_and_offset_change_nothing(data, scale, offset_digits):
    points = data.draw(point_sets(2, 7))
    labels = data.draw(columns(len(points), bits=BITS))[0]
    moved = [(x * scale + y + 10**offset_digits, y + x * scale * 2) for x, y in points]
    result = realize(moved, labels)
    assert bool(result) == brute.is_separable(points, labels)
    assert_justified(result, moved, labels)


@given(st.data(), KINDS)
def test_other_kinds_of_unit(data, kind):
    points = data.draw(point_sets(2, 6))
    labels = data.draw(columns(len(points), bits=BITS))[0]
    result = realize(points, labels, arch=graph_of(2, [((0, 1), kind)]))
    assert bool(result) == brute.is_separable(points, labels, kind)
    if result:
        assert_computes(result, points, [labels])


@given(st.data(), KINDS)
def test_the_exact_simplex_method_alone(data, kind):
    points = data.draw(point_sets(2, 6))
    labels = data.draw(columns(len(points), bits=BITS))[0]
    ratios = [[x.as_integer_ratio() for x in point] for point in points]
    rows = UnitKind(*kind).lift(PointSet.from_ratios(ratios).rows)
    outcome = solve_exactly(rows, np.array(labels) == 1, UnitKind(*kind), [], Deadline())
    assert isinstance(outcome, list) == brute.is_separable(points, labels, kind)


@given(columns(8, outputs=3))
def test_each_output_has_its_own_verdict(labels):
    result = realize(brute.cube(3), rows_of(labels))
    functions = brute.layered_functions((3, 1))
    expected = [brute.fits(functions, [column]) for column in labels]
    assert [own == "yes" for own in result.outputs] == expected
    assert bool(result) == all(expected)


def test_xor_can_be_checked_by_hand():
    assert "(0,0) + (1,1) = (0,1) + (1,0)" in str(realize("a ^ b"))


def test_weights_are_small_and_in_the_users_names():
    assert "y = 1  iff  2*a + b - c >= 2" in str(realize("a & (b | ~c)"))


def test_equal_points_with_opposite_labels():
    result = realize([[5, 5], ["1/2", 1], ["0.5", 1]], [0, 1, 0])
    assert result.verdict == "no"
    assert "rows 3 and 2 are the same point (0.5,1)" in str(result)


def test_a_large_table_of_fractions_is_the_one_in_its_certificate(tmp_path):
    points = np.random.default_rng(1).normal(size=(6000, 10))
    assert realize(points, points[:, 0] > points[:, 1], cert=tmp_path / "c")
    assert verify(tmp_path / "c", against=points, labels=points[:, 0] > points[:, 1])


@pytest.mark.parametrize("flipped", [0, 20])
def test_a_large_table(flipped):
    generator = np.random.default_rng(1)
    points = generator.integers(-(10**6), 10**6, (1500, 12))
    labels = (points @ generator.integers(-9, 9, 12) > 1234).astype(int)
    labels[:flipped] ^= 1
    result = realize(points, labels)
    assert bool(result) == (not flipped)
    assert_justified(result, points.tolist(), labels.tolist())
