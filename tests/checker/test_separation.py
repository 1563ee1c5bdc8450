"""Certificates of weak separation."""

import pytest

from support import TESTS
from support.certificates import fault, header, load
from threshcap import realize, verify


def claim(labels, on_plane, verdict="yes", **more):
    """On a line, where rows 2 and 3 are one point."""
    fields = {"architecture": [1, 1], "points": [["0"], ["1/2"], ["1/2"], ["2"]]} | more
    return header(kind="separation", labels=[labels], on_plane=on_plane, verdict=verdict, **fields)


def plane(weight, bias):
    return {"rule": "unit", "weights": [str(weight)], "bias": str(bias)}


def witness(*multipliers):
    return {"rule": "witness", "multipliers": list(map(str, multipliers))}


TIED, HALF = claim("0011", [2, 3]), plane(2, -1)


@pytest.mark.parametrize(
    "records",
    [
        [TIED, HALF, witness(1, 1)],
        [claim("0--1", []), HALF],
        [claim("0110", [4, 1, 2, 3], "no"), witness(1, 3, 2, 2)],
        [claim("----", [], "no")],
        load(TESTS / "samples" / "separation.jsonl"),
    ],
)
def test_true_claims(records):
    assert fault(records) is None


@pytest.mark.parametrize(
    ("records", "reason"),
    [
        ([TIED, HALF], "missing"),
        ([TIED, witness(1, 1)], "missing"),
        ([TIED, HALF, HALF], "repeated"),
        ([TIED, plane(0, 0)], "misplaces row 1"),
        ([TIED, plane(-2, 1)], "misplaces row 1"),
        ([TIED, plane(1, -1)], "misplaces row 2"),
        ([TIED, HALF, witness(1, 2)], "sums differ"),
        ([claim("0011", []), HALF], "misplaces row 2"),
        ([claim("0011", [2, 3], "no"), witness(1, 1)], "denies the verdict"),
        ([claim("0110", [1, 2, 3, 4])], "denies the verdict"),
        ([claim("0011", [2, 2, 3, 3], "no")], "listed twice"),
        ([claim("0-11", [2, 3])], "don't-care"),
        ([claim("0011", [1, 2, 3, 4], "no"), witness(0, 1, 1, 0)], "positive"),
        ([claim("0011", [1, 2, 3, 4], "no"), witness(-3, 5, 1, 1)], "positive"),
        ([claim("0011", [1, 2, 3, 4], "no"), witness(1, 1, 1, 1)], "sums differ"),
        ([claim("0011", [], architecture=[1, 1, 1])], "one neuron"),
        ([claim("0011", [], unit={})], "unknown field"),
    ],
)
def test_forged_evidence(records, reason):
    assert reason in fault(records)


def test_the_rows_on_the_plane_are_verified_against_repeats_too(tmp_path):
    rows, path = [[0, 0], [0, 1], [0, 1], [1, 1]], tmp_path / "c"
    realize(rows, weak=True, cert=path)
    assert verify(path, against=rows[::-1])
    assert "repeated" in verify(path, against=[[0, 0], [0, 1], [1, 1]]).reason
