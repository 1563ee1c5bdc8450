"""Small questions never wait for the compiler, and get the answers that the kernels give."""

import os
import subprocess
import sys

import numpy as np
import pytest

from threshcap import count
from threshcap.models.points import PointSet
from threshcap.solver.counting.base import npn_classes
from threshcap.solver.counting.base.domain import Domain
from threshcap.solver.counting.networks import backward, one_output
from threshcap.solver.runtime.compiling import interpreted

SMALL = """
import threshcap as t
plane = [[k, k * k % 11] for k in range(9)]
for arch in "6-1", "3-2-1", "2-2-2", "3-2-2-1":
    t.count(arch)
t.count("3-1-1", skip=True), t.count("3-2-1", readout="and"), t.count(t.convolution(4, window=2))
t.count("2-2-1", on=plane), t.count("2-1", on=plane, degree=2), t.count("5-1", classes="np")
t.count("4-1", degree=2)
t.vcdim("3-2-1"), t.census(3), t.regions(plane[1:]), list(t.functions("4-1"))
"""


def test_small_questions_compile_nothing(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", SMALL], env=environment, check=True)
    assert not list(tmp_path.rglob("*.nbc"))


@pytest.mark.parametrize("arch", ["2-2-1", "2-3-1", "2-2-2-1", "2-3-2-1"])
def test_the_searches_count_alike(arch, monkeypatch):
    points, counts = np.random.default_rng(0).integers(9, size=(8, 2)), set()
    for is_uncompiled in False, True:
        for module in backward, one_output:
            monkeypatch.setattr(module, "is_sooner_uncompiled", lambda *_, say=is_uncompiled: say)
        counts.add(count(arch, on=points).count)
    assert len(counts) == 1


@pytest.mark.parametrize("inputs", range(1, 7))
def test_representatives_are_alike(inputs):
    """Checkpoints name their classes by them."""
    domain = Domain.cube(inputs)
    full = npn_classes.signed(domain.full)
    tables = np.random.default_rng(0).integers(-(2**63), 2**63, size=50) & full
    for canonise in npn_classes._canonise, interpreted(npn_classes._canonise):
        found, stabilisers = tables.copy(), np.zeros_like(tables)
        canonise(found, inputs, full, full, stabilisers)
        expected = npn_classes.representatives(tables, domain)
        assert np.array_equal(expected, (found, domain.symmetries // stabilisers))


@pytest.mark.parametrize("size", [1, 6, 63, 64])
def test_representatives_on_a_set(size):
    domain = Domain.distinct(PointSet.from_ratios([[(k, 1)] for k in range(size)]))
    full = npn_classes.signed(domain.full)
    tables = np.random.default_rng(0).integers(-(2**63), 2**63, size=200) & full
    found = tables.copy()
    npn_classes._canonise(found, 0, full, full, np.zeros_like(tables))
    assert np.array_equal(npn_classes.representatives(tables, domain)[0], found)
