"""Ordering units by the signs of their weights never rules out the last network."""

from itertools import permutations, product
from operator import mul
from random import Random

import numpy as np
import pytest

from support import TESTS, brute
from support.certificates import load
from threshcap import realize, verify
from threshcap.proofs.checker.question import Question
from threshcap.proofs.checker.realizability.symmetry import Symmetries
from threshcap.solver.sat import search


def symmetric_functions(inputs):
    for by_weight in product((0, 1), repeat=inputs + 1):
        yield [by_weight[sum(point)] for point in brute.cube(inputs)]


def ask(inputs, labels, **options):
    result = realize(brute.cube(inputs), labels, engine="sat", jobs=1, **options)
    assert result.basis == "certified"
    return bool(result)


def test_symmetric_functions_against_brute_force():
    for labels in symmetric_functions(3):
        assert ask(3, labels, arch="3-2-1") == (
            (tuple(labels),) in brute.layered_functions((3, 2, 1))
        )


def test_symmetric_functions_of_four_inputs_against_all_pairs_of_units():
    weights = np.array(list(product(range(-3, 4), repeat=4)))
    sums = weights @ np.array(brute.cube(4)).T
    units = np.unique([(sums >= quota) @ 2 ** np.arange(16) for quota in range(-12, 14)])
    assert len(units) == 1882
    tables = np.union1d(units[:, None] & units, units[:, None] | units)
    for labels in symmetric_functions(4):
        assert ask(4, labels, arch="4-2-1") == (labels @ 2 ** np.arange(16) in tables)


@pytest.mark.parametrize(
    "options",
    [
        {"arch": "4-3-1"},
        {"arch": "4-2-2-1"},
        {"arch": "4-1-1", "skip": True},
        {"arch": "4-3-1", "readout": "or"},
        {"arch": "4-3-1", "readout": "majority"},
        {"arch": "4-3-2"},
    ],
)
def test_against_a_search_that_breaks_no_symmetry(options, monkeypatch):
    random, tables, cases = Random(0), list(symmetric_functions(4)), []
    for has_gaps in 0, 1, 0, 1, 0, 1:
        columns = random.sample(tables, int(options["arch"][-1]))
        negated, gap = random.randrange(16), random.randrange(5) if has_gaps else None
        rows = [row ^ negated for row in range(16)]
        cases.append([[None if r.bit_count() == gap else c[r] for c in columns] for r in rows])
    verdicts = [ask(4, labels, **options) for labels in cases]
    monkeypatch.setattr(search, "order_tables", lambda *_: None)
    assert verdicts == [ask(4, labels, **options) for labels in cases]


@pytest.mark.parametrize("seed", range(10))
def test_the_greatest_network_of_an_orbit_passes_every_comparison_of_the_checker(seed):
    random, cube = Random(seed), [(*point, 1) for point in brute.cube(3)]
    axes = random.sample(range(3), 3)
    units = [[*random.choices(range(-4, 5, 2), k=3), random.randrange(-5, 6, 2)] for _ in range(2)]
    maps = list(product(permutations(range(3)), product((1, -1), repeat=3)))

    def composed(unit, sources, signs):
        weights = [unit[sources.index(k)] * signs[sources.index(k)] for k in range(3)]
        return [*weights, unit[3] + sum(w for w, s in zip(unit, signs, strict=False) if s < 0)]

    def sides(network, vectors):
        return [sum(map(mul, unit, vector)) >= 0 for unit in network for vector in vectors]

    directions = [[sign * (k == axis) for k in range(4)] for axis in axes for sign in (1, -1)]
    orbit = [[composed(u, *move) for u in pair] for pair in permutations(units) for move in maps]
    greatest = max(orbit, key=lambda network: sides(network, directions) + sides(network, cube))
    steps = [{"swap": [3, 4]}] + [
        {"sources": list(p), "signs": list(s), "offsets": [str(int(x < 0)) for x in s]}
        for p, s in maps
        if all(p[p[j]] == j and s[p[j]] == s[j] for j in range(3))
    ]
    claim = {"architecture": [3, 2, 1], "points": {"cube": 3}, "labels": ["1" * 8]}
    symmetries = Symmetries(Question(claim))
    for step in steps:
        symmetry = symmetries.read(step | {"axes": axes})
        pairs = [symmetry.cells(k, lambda *cell: ("side", *cell)) for k in range(len(symmetry))]
        values = [[sides([greatest[node - 3]], [v]) for _, node, v in pair] for pair in pairs]
        assert [cell for cell, _ in values] >= [image for _, image in values]


def test_the_stored_proof_orders_by_signs():
    path = TESTS / "samples" / "order-by-signs.jsonl.gz"
    assert any(step.get("axes") for step in load(path))
    assert verify(path, against="parity:4").verdict == "yes"
