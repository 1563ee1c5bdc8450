"""`regions`."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import VALUES, brute
from support.answers import point_sets
from threshcap import regions


def sign_patterns(rows, affine):
    """With an offset, the last weight is a positive scale."""
    scale = [([0] * (len(rows[0]) - 1) + [1], True)] * affine
    return sum(
        brute.is_feasible(
            [([s * x for x in row], True) for s, row in zip(signs, rows, strict=True)] + scale
        )
        for signs in product((1, -1), repeat=len(rows))
    )


@pytest.mark.parametrize("dimension", range(1, 7))
def test_the_resonance_arrangement(dimension):
    result = regions(brute.cube(dimension)[1:])
    assert result.count == VALUES["resonance_regions"][str(dimension)] <= result.bound


@given(st.integers(2, 3).flatmap(lambda n: point_sets(n, 6)), st.booleans())
def test_against_brute_force(rows, affine):
    rows = [row if any(row[:-1]) else (1, *row[1:]) for row in rows]
    result = regions(rows, affine=affine)
    assert result.count == sign_patterns(rows, affine) <= result.bound


@pytest.mark.parametrize(("affine", "expected"), [(True, 1 + 10 + 45), (False, 2 * (1 + 9 + 36))])
def test_general_position_meets_the_bound(affine, expected):
    result = regions([[1, t, t * t] for t in range(10)], affine=affine)
    assert result.count == result.bound == expected


def test_from_the_command_line(cli, tmp_path):
    (tmp_path / "t.csv").write_text("a,b,c\n1,0,0\n-2,0,0\n1,0,1\n")
    answer = cli("regions", "t.csv", "--affine", "--header", "--jobs", 1, "--json").json
    assert (answer["count"], answer["bound"], answer["hyperplanes"]) == ("3", "4", 2)
    assert cli("regions", "t.csv", "--time-limit", 0).status == 3
    (tmp_path / "t.csv").write_text("1,0,0\n0,0,1\n")
    assert "row 2 has a zero normal" in cli("regions", "t.csv", "--affine").refusal
