"""The interruptible routines for large problems agree with the direct ones, and do stop."""

from random import Random

import numpy as np
import pytest

from threshcap import realize
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.units import UnitKind
from threshcap.proofs.checker import check_steps
from threshcap.proofs.checker.heartbeat import paced
from threshcap.solver.separability import branch_and_bound, integer_weights, linear_algebra


def random_matrix(seed, rows, columns, bits):
    random = Random(seed)
    entries = [random.getrandbits(bits) - 2 ** (bits - 1) for _ in range(rows * columns)]
    return np.array(entries, dtype=object).reshape(rows, columns)


@pytest.mark.parametrize("bits", [5, 60, 700])
@pytest.mark.parametrize("seed", range(4))
def test_null_vectors_by_primes(seed, bits, monkeypatch):
    monkeypatch.setattr(linear_algebra, "_MAX_DIRECT_WORK", 0)
    matrix = random_matrix(seed, 5, 6, bits)
    repeated = np.vstack([matrix[:1], matrix])
    (vector,) = linear_algebra.null_vectors(repeated, Deadline())
    assert any(vector)
    assert not (matrix @ vector).any()
    assert linear_algebra.null_vectors(random_matrix(seed, 6, 6, bits), Deadline()) == []
    with pytest.raises(Unfinished):
        linear_algebra.null_vectors(matrix, Deadline(0))


@pytest.mark.parametrize("seed", range(6))
def test_pivoting_a_row_at_a_time(seed, monkeypatch):
    rows, fires = random_matrix(seed, 7, 4, 80), np.arange(7) < 3
    rows[:, -1] = 1
    direct = linear_algebra.solve_exactly(rows, fires, UnitKind(), [], Deadline())
    monkeypatch.setattr(linear_algebra, "_MAX_BITS_AT_ONCE", 0)
    assert linear_algebra.solve_exactly(rows, fires, UnitKind(), [], Deadline()) == direct


def test_more_monomials_than_rows():
    generator = np.random.default_rng(0)
    points, labels = generator.integers(-99, 99, (200, 12)), generator.integers(2, size=200)
    result = realize(points, labels, degree=3)
    assert (result.verdict, result.basis) == ("yes", "certified")


def test_too_many_weights_for_the_exact_search(monkeypatch):
    monkeypatch.setattr(branch_and_bound, "MAX_VARIABLES", 0)
    monkeypatch.setattr(integer_weights, "_MAX_LISTED", 0)
    monkeypatch.setattr(integer_weights, "_MAX_ENUMERATED", 0)
    assert realize("a & b | c", weights="2..5").verdict == "yes"
    assert realize("a & b | c", weights="sign").verdict == "unknown"
    assert realize("a & b | c", minimize="weights").optimal is False


def test_the_checker_can_be_stopped_within_its_points():
    claim = {"kind": "realizability", "architecture": [1, 1], "points": [["0"]]}
    header = {"format": "threshcap-certificate", "version": 1, "claim": claim}
    with paced(Deadline(0).check), pytest.raises(Unfinished):
        check_steps(header, [])
