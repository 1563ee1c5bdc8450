"""`count` of one layer."""

import os
import subprocess
import sys
from fractions import Fraction
from math import comb, log2

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import REFERENCE, VALUES, brute
from support.answers import point_sets
from threshcap import count
from threshcap.models.base.deadline import Deadline
from threshcap.models.points import PointSet
from threshcap.solver.counting.arrangements import chambers
from threshcap.solver.runtime.workers import Workers

SLOW = {"9"}


def cases(key):
    return [
        pytest.param(name, value, marks=[pytest.mark.slow] * (name in SLOW))
        for name, value in VALUES[key].items()
    ]


@pytest.mark.parametrize(("inputs", "expected"), cases("cube"))
def test_the_cube(inputs, expected):
    assert count(f"{inputs}-1").count == expected


@pytest.mark.parametrize(("name", "expected"), cases("sets"))
def test_sets(name, expected):
    assert count(on=REFERENCE / "sets" / name).count == expected


@pytest.mark.parametrize("inputs", range(1, 7))
def test_the_two_kernels_agree(inputs):
    normals = PointSet.cube(inputs).rows.tolist()
    assert chambers.count_chambers(normals, Workers(2, Deadline())) == count([inputs, 1]).count


def test_several_outputs():
    result = count("5-3", jobs=1)
    assert (result.count, result.basis) == (VALUES["cube"]["5"] ** 3, "certified")
    assert result.bits == pytest.approx(3 * log2(VALUES["cube"]["5"]))


@given(st.integers(1, 3).flatmap(lambda dimension: point_sets(dimension, 7)))
def test_against_brute_force(points):
    assert count(on=points).count == len(brute.unit_functions(points))


@given(
    point_sets(2, 7, coordinates=st.integers(-2, 2)),
    st.sampled_from((2**31, 2**62, 2**64, 10**30, 10**300)),
    st.data(),
)
def test_tiny_nudges_of_huge_coordinates(points, scale, data):
    nudge = st.sampled_from((0, 0, 1, -1, Fraction(1, scale)))
    moved = [[x * scale + data.draw(nudge) for x in point] for point in points]
    assert count(on=moved).count == len(brute.unit_functions(moved))


def test_a_prime_that_divides_a_minor_is_noticed():
    prime = next(chambers._primes())
    points = [(0, 0), (1, 0), (0, 1), (2, prime), (1, 1), (3, 1 + prime)]
    assert count(on=points).count == len(brute.unit_functions(points))


@pytest.mark.parametrize(("size", "dimension"), [(300, 2), (60, 4), (18, 9), (300, 299)])
def test_general_position_meets_theorem_2_6(size, dimension):
    points = [[pow(t, k + 1, 2**61 - 1) for k in range(dimension)] for t in range(2, size + 2)]
    expected = 2 * sum(comb(size - 1, k) for k in range(dimension + 1))
    assert count(on=points).count == expected


def test_a_time_limit_gives_no_count(checks_allowed):
    result = count("9-1", time_limit=checks_allowed(2))
    assert (result.verdict, result.count, result.bits) == ("unknown", None, None)


def test_kernels_compile_once_and_stay_in_bounds(tmp_path):
    program = f"""
import threshcap
print([threshcap.count([n, 1]).count for n in range(1, 9)])
for name in "grid3x3x3.csv", "near_collinear_1e-17.csv", "H5_even.csv":
    print(threshcap.count(on={str(REFERENCE / "sets")!r} + "/" + name).count)
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_BOUNDSCHECK": "1"}
    first, second = (
        subprocess.run(
            [sys.executable, "-c", program], env=environment, capture_output=True, text=True
        )
        for _ in range(2)
    )
    assert "compiling" in first.stderr
    assert "compiling" not in second.stderr
    expected = f"{list(VALUES['cube'].values())[:8]}\n2702\n18\n3756\n"
    assert first.stdout == second.stdout == expected
