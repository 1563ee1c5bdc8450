"""Arrangements that are direct sums or 2-sums, and the limits on taking them apart."""

import shutil
from itertools import combinations
from math import comb, prod

import numpy as np
import pytest
from flint import fmpz_mat
from hypothesis import given
from hypothesis import strategies as st

from support import TESTS
from threshcap import count, regions
from threshcap.models.base.deadline import Deadline
from threshcap.solver.counting.arrangements import chambers, decomposition
from threshcap.solver.counting.arrangements.decomposition import Subarrangement, TwoSum, decompose


def cross_polytope(dimension):
    return np.vstack([np.eye(dimension, dtype=int), -np.eye(dimension, dtype=int)])


def disguised(rows):
    """The same arrangement in other coordinates and another order."""
    generator, size = np.random.default_rng(0), len(rows[0])
    change = np.triu(generator.integers(-2, 3, (size, size)), 1) + np.eye(size, dtype=int)
    return generator.permutation(rows) @ change


def rank(rows):
    return fmpz_mat(list(rows)).rank() if rows else 0


def subsets(rows):
    return (subset for size in range(len(rows) + 1) for subset in combinations(rows, size))


def test_the_cross_polytope():
    assert count(on=cross_polytope(20)).count == 6972520226
    assert count(on=disguised(cross_polytope(30))).count == 2 * 3**30 - 2**30


def test_a_grid_of_boxes():
    planes = [[*axis, -offset] for axis in np.eye(15, dtype=int) for offset in range(3)]
    assert regions(planes, affine=True).count == 4**15
    assert regions(disguised([*planes, [0] * 15 + [1]])).count == 2 * 4**15


def test_a_product_of_lines_in_general_position():
    sizes = 20, 30, 40, 50, 60
    planes = [
        [*np.kron(np.eye(5, dtype=int)[k], [1, t]), t * t]
        for k, size in enumerate(sizes)
        for t in range(size)
    ]
    assert regions(planes, affine=True).count == prod(1 + n + comb(n, 2) for n in sizes)


def test_a_chain_of_basepoints():
    """The acyclic orientations of a ladder of 40 squares."""
    edges = [(k, k + 2) for k in range(80)] + [(k, k + 1) for k in range(0, 82, 2)]
    planes = [[(k == a) - (k == b) for k in range(82)] for a, b in edges]
    assert regions(planes).count == 2 * 7**40


SPARSE_ROWS = st.lists(st.sampled_from([0, 0, 0, 1, 1, -1, 2]), min_size=5, max_size=5).filter(any)


@given(st.lists(SPARSE_ROWS, min_size=5, max_size=9))
def test_against_whitneys_formula_and_all_separations(rows):
    rows = decomposition.distinct_planes(rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decomposition, "SHORT_WORK", 0)
        assert regions(rows).count == sum((-1) ** (len(s) - rank(s)) for s in subsets(rows))
        factors = decompose(rows, True, Deadline())
    if len(factors) == 1:
        has_basepoint = any(
            rank(side) + rank([row for row in rows if row not in side]) == rank(rows) + 1
            for side in subsets(rows)
            if 2 <= len(side) <= len(rows) - 2
        )
        assert isinstance(factors[0], TwoSum if has_basepoint else Subarrangement)


def test_a_basepoint_that_exists_only_modulo_the_prime_is_not_used(monkeypatch):
    monkeypatch.setattr(decomposition, "SHORT_WORK", 0)
    rows = [*np.eye(3, dtype=int).tolist(), [1, 1, decomposition._PRIME], [1, 2, 1], [1, 2, 3]]
    assert regions(rows).count == sum((-1) ** (len(s) - rank(s)) for s in subsets(rows))


def test_a_checkpoint_of_the_undivided_arrangement_resumes(tmp_path):
    folder = shutil.copytree(TESTS / "samples" / "v1-checkpoint-undivided", tmp_path / "old")
    (old,) = folder.iterdir()
    assert count(on=cross_polytope(13), checkpoint=folder).count == 2 * 3**13 - 2**13
    (new,) = set(folder.iterdir()) - {old}
    assert b'"shard"' in new.read_bytes()


def test_the_stages_of_a_two_sum_resume(tmp_path):
    folder = shutil.copytree(TESTS / "samples" / "v1-checkpoint-pieces", tmp_path / "old")
    planes = [[t**k for k in range(1, 6)] + [0, 1] for t in range(1, 61)]
    planes += [[0] * 5 + [1, offset] for offset in range(3)]
    expected = 4 * sum(comb(60, k) for k in range(6))
    assert regions(planes, affine=True, checkpoint=folder).count == expected
    shards = [x for f in folder.iterdir() for x in f.read_bytes().splitlines() if b'"shard"' in x]
    assert len(set(shards)) == len(shards) > 1


def test_a_long_elimination_runs_in_another_process(monkeypatch, checks_allowed):
    monkeypatch.setattr(chambers, "_QUICK_ELIMINATION", 0)
    assert count(on=cross_polytope(20)).count == 6972520226
    assert count(on=cross_polytope(20), time_limit=checks_allowed(3)).verdict == "unknown"
