"""The SAT search on awkward rows, and what it leaves behind in the process."""

import ctypes
import random
import subprocess
import sys
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import brute
from support.answers import assert_computes, columns, point_sets, rows_of
from threshcap import convolution, realize, width
from threshcap.solver.sat import cadical

XOR_ROWS = [(0, 0), (0, 0), (1, 0), (0, 1), (1, 1)]
COORDINATES = st.sampled_from([0, 1, Fraction(1, 2)])

FILL_THE_DISK = """
import resource, sys
from threshcap.cli.main import main
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
sys.exit(main(["realize", "parity:4", "--arch", "4-3-1"]))
"""


def test_a_point_whose_first_row_has_no_label():
    labels = [None, 0, 1, 1, 0]
    assert realize(XOR_ROWS, labels, arch="2-1-1").verdict == "no"
    assert realize(XOR_ROWS, labels, arch="2-1-2-1").verdict == "no"
    assert width(XOR_ROWS, labels).upper == 2


def test_a_point_whose_labels_are_split_over_rows():
    labels = [(0, None), (None, 0), (0, 1), (0, 1), (0, 0)]
    assert realize(XOR_ROWS, labels, arch="2-1-2").verdict == "no"


def test_rows_of_different_scales_that_agree_on_a_window():
    assert realize([[0, 0, 0], [0, 0, "0.5"], [0, 1, 0]], [0, 1, 0], arch=convolution(3, 2))


@settings(max_examples=60)
@given(st.sampled_from([(2, 1, 2), (2, 1, 2, 2), (2, 2, 2)]), columns(4, 2), st.randoms())
def test_repeated_points_with_scattered_labels(widths, labels, generator: random.Random):
    rows = [
        (point, [label if generator.random() < 0.6 else None for label in wanted])
        for point, wanted in zip(brute.cube(2) * 3, rows_of(labels) * 3, strict=True)
    ]
    generator.shuffle(rows)
    points, given_labels = rows_of(rows)
    functions = brute.layered_functions(widths)
    spread = {
        tuple(tuple(table[x + 2 * y] for x, y in points) for table in function)
        for function in functions
    }
    result = realize(points, given_labels, arch=widths, engine="sat")
    assert bool(result) == brute.fits(spread, rows_of(given_labels))


@settings(max_examples=60)
@given(point_sets(3, 6, least=6, coordinates=COORDINATES), columns(6, 2))
def test_a_shared_filter_on_points_of_mixed_scales(points, labels):
    windows = [point[:2] for point in points] + [point[1:] for point in points]
    functions = set()
    for table in brute.unit_functions(windows):
        hidden = list(zip(table[:6], table[6:], strict=True))
        functions.update(product(brute.unit_functions(hidden), repeat=2))
    result = realize(points, rows_of(labels), arch=convolution(3, 2, then=[2]), engine="sat")
    assert bool(result) == brute.fits(functions, labels)
    if result:
        assert_computes(result, points, labels)


def test_no_c_stream_outlives_its_solver():
    try:
        newest_stream = ctypes.c_void_p.in_dll(cadical._C_LIBRARY, "_IO_list_all")
    except ValueError:
        pytest.skip("only glibc lists its open streams")
    before = newest_stream.value
    solver = cadical.Cadical()
    assert newest_stream.value != before
    solver.close()
    assert realize("parity:3", arch="3-2-1").verdict == "no"
    assert newest_stream.value == before


def test_no_proof_text_reaches_a_file_that_is_opened_later(tmp_path):
    solver = cadical.Cadical()
    solver.add([[1, 2], [1, -2], [-1, 2], [-1, -2]])
    assert solver.solve_slice() is False
    solver.close()
    with open(tmp_path / "a", "w"), open(tmp_path / "b", "w"):
        cadical._C_LIBRARY.fflush(None)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["", ""]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_proof_log_that_is_cut_short_says_so():
    command = [sys.executable, "-B", "-c", FILL_THE_DISK]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (run.returncode, run.stdout) == (2, "")
    assert "full disk" in run.stderr
