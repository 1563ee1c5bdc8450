"""`bounds` and `compare` use an exact count where it takes seconds."""

from math import log2

import pytest

from support import REFERENCE, VALUES
from threshcap import bounds, compare, convolution, verify


@pytest.mark.parametrize(
    ("arch", "options", "expected"),
    [
        ("4-2-1", {}, VALUES["networks"]["4-2-1"]),
        ("3-2-2", {}, VALUES["networks"]["3-2-2"]),
        ("3-1-1", {"skip": True}, VALUES["skip"]["3-1-1"]),
        ("4-1", {"weights": "ternary"}, 218),
        (convolution(4, 2), {}, 330),
        (None, {"on": REFERENCE / "sets" / "grid4x4.csv"}, 174),
    ],
)
def test_the_interval_closes_on_the_count(arch, options, expected):
    result = bounds(arch, **options)
    is_checked = isinstance(arch, str | None) and "weights" not in options
    assert (result.count, result.basis) == (expected, "certified" if is_checked else "computed")
    assert result.lower <= log2(expected) <= result.upper < result.lower + 2e-6


@pytest.mark.parametrize("arch", ["5-3-1", "4-3-3", "6-2-1", "20-10-1"])
def test_long_counts_are_not_made(arch):
    result = bounds(arch)
    assert result.count is None
    assert result.basis in ("certified", "cited")


def test_a_certificate_proves_the_very_ends_that_are_shown(tmp_path):
    result = bounds("4-2-1", cert=tmp_path / "c")
    assert result.count is None
    assert result.upper - result.lower > 1
    assert verify(tmp_path / "c")


def test_a_time_limit_leaves_the_arguments():
    result = bounds("4-2-1", time_limit=0)
    assert (result.verdict, result.count, "time limit" in result.reason) == ("yes", None, True)


def test_small_architectures_are_decided(cli):
    answer = cli("compare", "4-2-1", "4-3-1", "--json").json
    assert [row["exceeds"] for row in answer["rows"]] == [[], [1]]
    assert (answer["basis"], answer["rows"][0]["count"]) == ("certified", "41614")


def test_equal_counts_are_decided_too():
    text = str(compare("4-3-1", "4-3-2-1", "4-2-1"))
    assert "proved: 4-3-1 has the same capacity as 4-3-2-1" in text
    assert "not decided" not in text
