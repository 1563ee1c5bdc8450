"""Finding an arrangement's symmetries, and counting by orbits of flats."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import VALUES, brute
from threshcap import regions
from threshcap.models.base.deadline import Deadline
from threshcap.solver.counting.arrangements import chambers
from threshcap.solver.counting.arrangements.chambers import Restrictions
from threshcap.solver.counting.arrangements.flats import count_by_flats, symmetry_table
from threshcap.solver.runtime.workers import Workers

WORKERS = Workers(2, Deadline())


def braid(size):
    return [[(k == i) - (k == j) for k in range(size)] for i, j in combinations(range(size), 2)]


@pytest.mark.parametrize(
    ("normals", "order"),
    [
        (braid(6), 720),
        ([list(x) for x in brute.cube(5)[1:]], 720),
        ([[*x, 1] for x in brute.cube(4)], 1920),
        ([[1, t, t * t, t**3] for t in (0, 1, 3, 7, 20, 41)], 1),
    ],
)
def test_the_whole_group_is_found(normals, order):
    table = symmetry_table(normals, 10**6, Deadline())
    assert len(np.unique(table, axis=1).T) == table.shape[1] == order


@given(st.sets(st.sampled_from(list(product(range(-1, 3), repeat=2))), min_size=1), st.data())
def test_flats_against_restrictions(seeds, data):
    """Unions of orbits under the permutations of coordinates, with any subgroup."""
    rows = {
        tuple(a * (k == i) + b * (k == j) + (k not in (i, j)) * (a + b) % 2 for k in range(5))
        for a, b in list(seeds)[:3]
        for i, j in product(range(5), repeat=2)
    }
    axes = np.eye(5, dtype=int).tolist()
    normals = chambers.distinct_planes([*braid(5), *axes, *filter(any, map(list, rows))])
    restrictions = Restrictions.of(normals, 5, [next(chambers._primes())], Deadline())
    ordered = [normals[k] for k in restrictions.order]
    table = symmetry_table(ordered, data.draw(st.sampled_from([1, 30, 10**5])), Deadline())
    by_flats = count_by_flats(restrictions.normals, restrictions.prime, table, WORKERS)
    assert by_flats == sum(count for (count,) in WORKERS.all(restrictions.stage(0)))
    assert by_flats == chambers.count_chambers(normals, WORKERS)


def test_the_braid_arrangement_counts_permutations():
    assert regions(braid(11)).count == 39916800


@pytest.mark.parametrize("dimension", [7, pytest.param(8, marks=pytest.mark.slow)])
def test_the_resonance_arrangement_in_any_coordinates(dimension):
    generator = np.random.default_rng(0)
    change = np.triu(generator.integers(-2, 3, (dimension, dimension)), 1) + np.eye(
        dimension, dtype=int
    )
    normals = generator.permutation(brute.cube(dimension)[1:]) @ change
    assert regions(normals).count == VALUES["resonance_regions"][str(dimension)]


def test_a_hopeless_set_is_refused(cli, tmp_path):
    np.savetxt(tmp_path / "t.csv", np.random.default_rng(0).integers(99, size=(200, 20)), "%d", ",")
    assert "out of reach" in cli("count", "--on", "t.csv").refusal
