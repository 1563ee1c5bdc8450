"""The int16 kernel that counts on the cube, its shards, and the script that rechecks them."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

from support import ROOT, TESTS, VALUES
from threshcap import count
from threshcap.models.base.deadline import Deadline
from threshcap.solver.counting.neuron import cube, cube_kernel, cube_tableau
from threshcap.solver.counting.neuron.chamber_tree import SortedCone
from threshcap.solver.counting.neuron.cube_tableau import COLUMNS, ENTRY_LIMIT, LANES, pivot
from threshcap.solver.runtime.checkpoint import Checkpoint, recorded_question
from threshcap.solver.runtime.compiling import kernel

GO_ON = np.zeros(1, dtype=np.int64)


@pytest.mark.parametrize(
    ("inputs", "digest"),
    [
        (1, "cdced1c1402813ff71e1b75123e91895"),
        (4, "6638f2f1a186cac28098ee84688bd6e5"),
        (7, "d1159e3928892d2ac0556f9746a1ec20"),
        (8, "5d92f18b70c15615eee7a26c82a995ed"),
        (9, "c0dfcbee958dfd48776d0ac99f5b338b"),
        (10, "fb51cd0778e3e7bd0b873f406f59f528"),
    ],
)
def test_the_shards_are_those_of_stored_checkpoints(inputs, digest):
    assert cube.Cube.of(inputs).stage(GO_ON).digest() == digest


@pytest.mark.parametrize(("inputs", "patience"), [("7", 0), ("7", 1), ("8", 3)])
def test_blands_rule_gives_the_same_count(monkeypatch, inputs, patience):
    monkeypatch.setattr(cube_kernel, "_PIVOTS_BEFORE_BLAND", patience)
    assert count(f"{inputs}-1").count == VALUES["cube"][inputs]


def test_entries_are_proved_small_up_to_ten_inputs_only():
    assert max(map(cube._entry_bound, range(2, COLUMNS + 1))) == 510 < ENTRY_LIMIT
    with pytest.raises(AssertionError, match="int16"):
        cube.Cube.of(11)


@kernel
def pivot_in_place(cells, denominator):
    return pivot(cells, 0, 0, LANES, 0, 1, 0, 1, denominator), cube_tableau.can_divide_by(
        denominator
    )


def test_a_pivot_is_exact_for_every_denominator_that_it_accepts():
    """With the pivot row (d, 0, ..., 0, d), the last column loses the first, whatever d is."""
    generator, refused = np.random.default_rng(0), []
    for denominator in range(1, ENTRY_LIMIT):
        columns = generator.integers(-255, 256, (COLUMNS, LANES)).astype(np.int16)
        columns[:, 0] = denominator, *[0] * (COLUMNS - 2), denominator
        columns[[0, -1], 1:3] = [[-255, 255], [255, -255]]
        expected = np.vstack([columns[1:-1], columns[-1] - columns[0], columns[0]])
        expected[-2, 0] = -denominator
        new_denominator, is_accepted = pivot_in_place(columns.ravel(), denominator)
        if is_accepted:
            assert (new_denominator, columns.tolist()) == (denominator, expected.tolist())
        else:
            refused.append(denominator)
    assert refused == [128, 256, 384]


def test_ten_inputs_against_exact_integers():
    """Random subtrees, by the kernel and by the big-integer tree that writes certificates."""
    ten, cone = cube.Cube.of(10), SortedCone.of(11)
    generator, tree, shards = np.random.default_rng(0), cone.tree(), ten.shards(GO_ON)
    for _ in range(12):
        parts = shards
        for share in 0.14, 0.09, 0.05:
            parts = ten.split(generator.choice(parts), share, GO_ON)
        start = [(d // 2 + 1) * (1 if d % 2 else -1) for d in parts[0].tolist() if d >= 0]
        expected = 0
        for branch in tree.branches(Deadline(), start):
            if branch.weights is not None:
                signs = [1 if branch.table >> k & 1 else -1 for k in range(len(cone.points))]
                chow = [*(cone.settled_sum + signs @ cone.points), 0]
                facets = sum(int(chow[k] == chow[k + 1]) << k for k in range(11))
                expected += cube._orbit_size(facets, 11)
        assert ten.count(parts, 0, GO_ON)[0] == expected > 0


@pytest.mark.parametrize(
    "method", [[], pytest.param(["--second-method"], marks=pytest.mark.slow)], ids=["own", "second"]
)
def test_the_script_rechecks_shards_and_finds_a_forged_one(tmp_path, method):
    if method and not shutil.which("g++"):
        pytest.skip("needs g++")
    folder = shutil.copytree(TESTS / "samples" / "v1-checkpoint-cube", tmp_path / "forged")
    checkpoint = Checkpoint(folder, recorded_question(folder))
    recorded = dict(checkpoint.begin(cube.Cube.of(8).stage(GO_ON)))
    forged = min(set(range(156)) - recorded.keys())
    checkpoint.record(forged, [2, 0])
    checkpoint.close()
    script = [sys.executable, ROOT / "benchmarks" / "check_shards.py", folder, *method]
    run = subprocess.run([*script, "--random", "40"], capture_output=True, text=True)
    assert run.returncode == 1
    assert "39 of 40 agree" in run.stdout
    assert f"shard {forged}: " in next(x for x in run.stdout.splitlines() if "DIFFERS" in x)


def test_the_stored_run_for_ten_inputs_adds_up_to_the_published_count(tmp_path):
    folder = ROOT / "docs" / "results" / "ten-inputs"
    result = count("10-1", checkpoint=shutil.copytree(folder, tmp_path / "ten"), time_limit=600)
    for page in folder / "README.md", folder.with_name("atlas.md"), ROOT / "README.md":
        assert f"{result.count:,}" in page.read_text(encoding="utf-8")
