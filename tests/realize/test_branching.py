"""The search that branches on hyperplanes, alone: SAT and the descent are kept out of the race."""

import json
import shutil
import subprocess
import sys
from fractions import Fraction
from itertools import product
from random import Random

import pytest

from support import TESTS, brute
from support.answers import assert_computes
from support.certificates import load
from threshcap import realize, verify, width
from threshcap.models.architecture import Architecture
from threshcap.solver import portfolio
from threshcap.solver.branching import search, shard
from threshcap.solver.branching.output_gates import OutputGates
from threshcap.solver.runtime import workers


@pytest.fixture(autouse=True)
def alone(monkeypatch):
    def never_ends(*_):
        while True:
            yield

    methods = [method for method in portfolio.METHODS if method.name in ("branching", "SAT")]
    monkeypatch.setattr(portfolio, "METHODS", methods)
    monkeypatch.setattr(search, "sat_search", never_ends)
    monkeypatch.setattr(search, "_HEAD_START", 0)
    monkeypatch.setattr(search, "_SAT_SHARE", 1e-9)
    monkeypatch.setattr(search, "_SAT_SHARE_IF_CLOSE", 1e-9)
    monkeypatch.setattr(search, "_HEAD_START_PER_CELL", 0)
    monkeypatch.setattr(search, "_DENSE_GRID", 0)


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(shard, "_CONFLICTS_PER_SHARD", 10)
    monkeypatch.setattr(search, "_SLICES_BEFORE_WORKERS", 0)


def scattered(seed, size, dimension, span=1000):
    """Points with random labels, which repeated points share."""
    random = Random(seed)
    points = [tuple(random.randrange(span) for _ in range(dimension)) for _ in range(size)]
    label_of = {point: random.randrange(2) for point in points}
    return points, [label_of[point] for point in points]


def nodes(folder):
    lines = [line for path in folder.iterdir() for line in path.read_bytes().splitlines()]
    return sorted(tuple(json.loads(line[9:])["node"]) for line in lines if b'"node"' in line)


HARD = {"arch": "2-3-1", "jobs": 1}
HARD_POINTS = scattered(0, 30, 2)


@pytest.mark.parametrize(("sources", "tables"), [(1, 3), (2, 5), (3, 10), (4, 27), (5, 119)])
def test_the_cases_are_the_positive_threshold_functions_with_sorted_weights(sources, tables):
    gates = OutputGates(Architecture.layered([2, sources, 1]))
    listed = [tuple(gates.table(cube)) for cube in gates.cases()]
    falling = {tuple(sorted(w, reverse=True)) for w in product(range(6), repeat=sources)}
    sums = [
        [sum(w * x for w, x in zip(weights, p, strict=True)) for p in brute.cube(sources)]
        for weights in falling
    ]
    assert len(listed) == tables
    assert set(listed) == {tuple(s >= q for s in row) for row in sums for q in range(row[-1] + 2)}


@pytest.mark.parametrize("span", [3, 1000])
@pytest.mark.parametrize("units", [1, 2])
def test_against_brute_force(units, span):
    points, _ = scattered(units, 7, 2, span)
    functions, random = brute.layered_functions((2, units, 1), points), Random(span)
    for _ in range(25):
        label_of = {point: random.choice((0, 1, 0, 1, None)) for point in points}
        labels = [label_of[point] for point in points]
        result = realize(points, labels, arch=[2, units, 1], jobs=1)
        assert (result.basis, bool(result)) == ("certified", brute.fits(functions, [labels]))
        if result:
            assert_computes(result, points, [labels])


DEGENERATE = {
    "constant column": lambda x, y: (x, 7, y),
    "dependent column": lambda x, y: (x, y, Fraction(x, 3) - y),
    "collinear": lambda x, y: (x + 9 * y, 2 * x + 18 * y),
    "huge and tiny": lambda x, y: (x * 10**400, Fraction(y, 10**400)),
    "far from the origin": lambda x, y: (x + 10**30, y - 10**30),
    "outliers": lambda x, y: (x if x else -(10**7), y),
}


@pytest.mark.parametrize("name", DEGENERATE)
@pytest.mark.usefixtures("small_shards")
def test_degenerate_points_against_sat(name):
    for seed in range(3):
        points, labels = scattered(seed, 8 + 6 * seed, 2, span=9)
        points = [DEGENERATE[name](*point) for point in points]
        options = {"arch": [len(points[0]), 3, 1], "jobs": 1}
        result = realize(points, labels, **options)
        assert result.basis == "certified"
        assert result.verdict == realize(points, labels, engine="sat", **options).verdict


@pytest.mark.parametrize("readout", ["and", "or", "majority"])
@pytest.mark.parametrize("units", [2, 3])
def test_fixed_gates_against_sat(readout, units):
    for size in 8, 12, 20:
        options = {"arch": [2, units, 1], "readout": readout, "jobs": 1}
        question = scattered(size, size, 2)
        result = realize(*question, **options)
        assert result.basis == "certified"
        assert result.verdict == realize(*question, engine="sat", **options).verdict


def test_five_units():
    result = realize([(k, 2 * k, 0) for k in range(7)], [0, 1] * 3 + [0], arch="3-5-1", jobs=1)
    assert (result.verdict, result.basis) == ("no", "certified")


def test_sat_takes_over_where_floats_cannot_tell_points_apart(monkeypatch):
    points = [(0, 0), (1, 0), (0, 1), (1, 1), (1 + Fraction(1, 10**40), 1)]
    calls = []

    def sat_search(*arguments):
        while arguments[-1]() is None:  # It gets the workers once branching has given up.
            yield
        calls.append(arguments)
        return (yield from portfolio.sat_search(*arguments))

    monkeypatch.setattr(search, "sat_search", sat_search)
    assert realize(points, [0, 1, 0, 0, 1], arch="2-2-1", jobs=1)
    assert len(calls) == 1


def test_plain_python_and_compiled_code_give_one_proof(tmp_path, monkeypatch):
    question, proofs = scattered(1, 16, 2), []
    for is_plain in True, False:
        monkeypatch.setattr(
            "threshcap.solver.branching.margins.is_sooner_uncompiled", lambda *_, p=is_plain: p
        )
        assert not realize(*question, arch="2-2-1", jobs=1, cert=tmp_path / f"{is_plain}.jsonl")
        proofs.append(load(tmp_path / f"{is_plain}.jsonl"))
    assert proofs[0] == proofs[1]


@pytest.mark.usefixtures("small_shards")
def test_parts_merge_and_a_finished_checkpoint_resumes(tmp_path):
    for part in 1, 2:
        result = realize(*HARD_POINTS, checkpoint=tmp_path / str(part), part=f"{part}/2", **HARD)
        assert result.reason.startswith(f"part {part} of 2 is done")
    shutil.copytree(tmp_path / "2", tmp_path / "1", dirs_exist_ok=True)
    saved = nodes(tmp_path / "1")
    assert not realize(*HARD_POINTS, checkpoint=tmp_path / "1", cert=tmp_path / "c.jsonl", **HARD)
    assert nodes(tmp_path / "1") == saved
    assert len(saved) > 20
    assert verify(tmp_path / "c.jsonl").verdict == "yes"


@pytest.mark.usefixtures("small_shards")
def test_a_stored_checkpoint_resumes(tmp_path):
    shutil.copytree(TESTS / "samples" / "checkpoint-branching", tmp_path, dirs_exist_ok=True)
    assert not realize(*scattered(1, 16, 2), arch="2-2-1", jobs=1, checkpoint=tmp_path)
    assert len(list(tmp_path.iterdir())) == 1


def test_a_checkpoint_of_the_first_encoding_keeps_the_workers_for_sat(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "sat_search", portfolio.sat_search)
    monkeypatch.setattr(search, "search_shard", None)
    shutil.copytree(TESTS / "samples" / "v1-checkpoint-points", tmp_path, dirs_exist_ok=True)
    points, labels = zip(*(((k, k * k % 101), k**3 % 7 % 2) for k in range(100)), strict=True)
    assert not realize(points, labels, columns=[1, 2], arch="2-2-1", jobs=1, checkpoint=tmp_path)


@pytest.mark.usefixtures("small_shards")
def test_workers_take_over_midway(monkeypatch):
    monkeypatch.setattr(search, "_SLICES_BEFORE_WORKERS", 30)
    assert realize(*HARD_POINTS, **HARD | {"jobs": 2}).verdict == "no"


@pytest.mark.usefixtures("small_shards")
def test_an_estimate(monkeypatch):
    monkeypatch.setattr(workers, "_SAMPLING_SECONDS", 0)
    assert 0 < realize(*HARD_POINTS, estimate=True, **HARD).core_hours < 0.1


@pytest.mark.usefixtures("small_shards")
def test_the_least_width(tmp_path):
    points = [(k, k * k) for k in range(6)]  # A line meets a parabola twice.
    result = width(points, [0, 1] * 3, jobs=1, cert=tmp_path / "c.jsonl", checkpoint=tmp_path / "s")
    assert (result.lower, result.upper) == (3, 3)
    assert verify(tmp_path / "c.jsonl").verdict == "yes"


@pytest.mark.usefixtures("small_shards")
def test_the_shards_are_exported_as_one_lrat_proof(tmp_path):
    assert not realize(*HARD_POINTS, export=tmp_path / "q.lrat", **HARD)
    lines = (tmp_path / "q.cnf").read_text().splitlines()
    clauses = [set(map(int, line.split()[:-1])) for line in lines if line[0] not in "cp"]
    for line in (tmp_path / "q.lrat").read_text().splitlines():
        number, *words, _ = map(int, line.split())
        literals, hints = words[: words.index(0)], words[words.index(0) + 1 :]
        false = set(literals)
        for hint in hints[:-1]:
            (forced,) = clauses[hint - 1] - false
            assert -forced not in false
            false.add(-forced)
        assert clauses[hints[-1] - 1] <= false
        assert number == len(clauses) + 1
        clauses.append(set(literals))
    assert clauses[-1] == set()


def test_importing_the_search_does_not_load_numba():
    program = "import sys, threshcap.solver.portfolio; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
