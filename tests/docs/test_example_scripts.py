"""The scripts in examples/ run from any folder, and what they print is true."""

import ast
import re
import runpy
from math import comb

import pytest

from support import ROOT
from support.consumers import library

EXAMPLES = ROOT / "examples"
LIT_DIGITS = {"c": "013456789", "e": "0268", "f": "045689"}


@pytest.fixture
def example(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(name):
        names = runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        return capsys.readouterr().out, names

    return run


def test_every_script_is_listed():
    listed = re.findall(r"\(\.\./examples/(.*?)\)", (ROOT / "docs" / "tutorial.md").read_text())
    assert sorted(listed) == sorted(script.name for script in EXAMPLES.glob("*.py"))


def test_learning_theorist(example):
    out, _ = example("learning_theorist")
    rows = [list(map(int, row.split())) for row in re.findall(r"^[ \d]+$", out, re.M)]
    # A line meets a parabola twice, so k lines give the labellings with at most 2k changes.
    assert rows == [
        [n, 2**n, *(2 * sum(comb(n - 1, i) for i in range(2 * k + 1)) for k in (1, 2))]
        for n in range(3, 9)
    ]
    assert "its VC dimension is at least 5" in out
    assert re.findall(r"(\[.*\]), which needs 3 hidden units \(certified\)", out) == [
        "[1, 0, 1, 0, 1, 0]",
        "[0, 1, 0, 1, 0, 1]",
    ]


def test_logic_designer(example):
    out, _ = example("logic_designer")
    assert re.findall(r"fan-in \d: (\d) gates \(certified\)", out) == ["2", "3", "7"]
    gates = re.findall(r"(\w): one gate, with weights (.*) and threshold (.*)", out)
    assert [segment for segment, _, _ in gates] == list(LIT_DIGITS)
    for segment, weights, threshold in gates:
        for digit in range(10):
            pairs = zip(ast.literal_eval(weights), f"{digit:04b}", strict=True)
            fires = sum(weight * int(bit) for weight, bit in pairs) >= int(threshold)
            assert fires == (str(digit) in LIT_DIGITS[segment])
    assert re.findall(r" ([a-g]): 2 gates", out) == [*"abdg"]
    assert f"greater: one gate, with weights up to {2**31:,}" in out
    assert "equal: more than one gate (certified)" in out


def test_voting_analyst(example):
    out, names = example("voting_analyst")
    council, union, _, canada = out.split("\n\n")
    assert re.search(r"7\*permanent5 \+ elected1 .* >= 39\n.*proved least", council)
    assert re.findall(r"^(yes|no): .*\(certified\)$", out, re.M) == ["yes", "no", "no", "yes"]
    assert "AND gate is 2" in canada

    seats = {"wins": [], "loses": []}
    for outcome, members in re.findall(r"(wins|loses): +\{(.*)\}", union):
        states = members.split(", ")
        votes, people = (sum(map(names[key].get, states)) for key in ("VOTES", "PEOPLE"))
        has_people = 100 * people >= 62 * sum(names["PEOPLE"].values())
        assert (votes >= 255 and len(states) >= 14 and has_people) == (outcome == "wins")
        seats[outcome] += ["a coalition", *states]
    assert sorted(seats["wins"]) == sorted(seats["loses"]) != []


def test_lecturer(example):
    out, _ = example("lecturer")
    assert re.findall(r"n = \d: (\d+) of", out) == ["4", "14", "104", "1882"]
    assert re.findall(r"^(yes|no): .*\(certified\)$", out, re.M) == ["yes", "yes", "no", "yes"]
    assert "y = 1  iff  a + b + c >= 2" in out
    assert "The submission is wrong at [(0, 0), (1, 1)]." in out


def test_physicist(example, tmp_path):
    library("matplotlib")
    out, names = example("physicist")
    assert (tmp_path / "binary_perceptron.png").stat().st_size
    assert not any(row.unknown for curve in names["curves"].values() for row in curve.rows)
    loads = list(map(float, re.findall(r"half fit at a load of ([\d.]+)", out)))
    assert len(loads) == 3
    assert all(0.7 < load < 1.1 for load in loads)
