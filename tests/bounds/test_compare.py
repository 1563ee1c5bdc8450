"""`compare`, and the example that reproduces the paper's appendix."""

import csv
import re
import runpy
from math import comb, log2

import numpy as np
import pytest

from support import ROOT
from threshcap import bounds, compare


def test_rows(cli):
    shapes = ["100-200-1", "100-10-10-1", "100-199-1"]
    rows = cli("compare", *shapes, "--json").json["rows"]
    assert [row["exceeds"] for row in rows] == [[2], [], [2]]
    assert [(row["nodes"], row["connections"]) for row in rows[:2]] == [
        ("301", "20200"),
        ("121", "1110"),
    ]
    for row, alone in zip(rows, map(bounds, shapes), strict=True):
        assert (row["lower"], row["upper"]) == (alone.lower, alone.upper)
        assert int(row["estimate"]) == alone.estimate
    assert int(rows[0]["regions"]) == sum(comb(200, k) for k in range(101))
    text = cli("compare", *shapes).out
    assert "proved: 100-200-1 has more capacity than 100-10-10-1\n" in text
    assert "overlap in 1 of the 3 pairs" in text


def test_equal_ends_prove_nothing():
    result = compare("2-4-1", "1-2")
    assert [(row.bounds.lower, row.bounds.upper) for row in result.rows] == [(4, 4)] * 2
    assert [row.exceeds for row in result.rows] == [(), ()]


def test_regions_and_their_labellings():
    lines, flat, huge = compare("2-4-1", "2-4", (10**6, 10**7, 1)).rows
    assert lines.regions == flat.regions == (4**2 + 4 + 2) // 2
    assert lines.labelling_bits == pytest.approx(log2(772))
    assert flat.labelling_bits is None
    assert huge.regions is None
    assert huge.region_bits == pytest.approx(-(10**7) * (0.1 * log2(0.1) + 0.9 * log2(0.9)), 1e-4)


def test_one_list_of_architectures():
    assert compare(["3-1", (4, 1)]) == compare(np.array([[3, 1], [4, 1]])) == compare("3-1", "4-1")


def test_export(cli, tmp_path):
    for name in ("t.csv", "t.md", "t.tex"):
        assert cli("compare", "3-2-1", "40-50-1", "--export", name).status == 0
        assert "40-50-1" in (tmp_path / name).read_text()
    rows = csv.DictReader((tmp_path / "t.csv").read_text().splitlines())
    assert [row["exceeds"] for row in rows] == ["", "1"]


def test_bad_input(cli):
    assert "give 2 to" in cli("compare", "3-1").refusal
    assert "'3-x'" in cli("compare", "3-1", "3-x").refusal
    assert "must end in" in cli("compare", "3-1", "4-1", "--export", "t.pdf").refusal


def test_the_appendix_example(capsys):
    runpy.run_path(str(ROOT / "examples" / "appendix.py"))
    text = capsys.readouterr().out
    autoencoders = re.findall(r"the formula is (\S+), and .* is (\S+)", text)
    assert len(autoencoders) == 4
    assert all(ours == theirs for ours, theirs in autoencoders)
    assert "proved: 1024-383-1 has more capacity than 1024-(17 layers of 128)-1" in text
    assert "not decided: the intervals overlap" in text


def test_regions_are_exact_or_absent():
    assert compare("4096-8192-1", "3-2-1").rows[0].regions is None
