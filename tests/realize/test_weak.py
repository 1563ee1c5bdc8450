"""`realize --weak`, against a search of all small hyperplanes and against a linear program."""

import pickle
from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog

from threshcap import InputError, realize, verify


def margins_of(points, labels):
    return np.column_stack([points, np.ones(len(points), int)]) * np.where(labels, 1, -1)[:, None]


def assert_answer(result, points, labels, is_off):
    assert (bool(result), result.basis) == (is_off.any(), "certified")
    assert result.on_plane == tuple(np.flatnonzero(~is_off) + 1)
    if result:
        plane = np.array(result.network.units[0].parameters, dtype=object)
        assert np.array_equal(np.sign(margins_of(points, labels) @ plane), is_off)


def test_against_brute_force(tmp_path):
    """On a grid of 3 by 3 points, the extreme hyperplanes have coefficients of at most 4."""
    random, planes = np.random.default_rng(0), np.array(list(product(range(-4, 5), repeat=3)))
    seen = set()
    for size in random.integers(1, 9, 150):
        points, labels = random.integers(3, size=(size, 2)), random.integers(2, size=size)
        margins = planes @ margins_of(points, labels).T
        is_off = (margins[(margins >= 0).all(axis=1)] > 0).any(axis=0)
        result = realize(points, labels, weak=True, cert=tmp_path / "c.jsonl")
        assert_answer(result, points, labels, is_off)
        assert bool(realize(points, labels)) == (not result.on_plane)
        assert verify(tmp_path / "c.jsonl", against=points[::-1], labels=labels[::-1])
        seen.add((result.verdict, bool(result.on_plane)))
    assert len(seen) == 3


@pytest.mark.parametrize("seed", range(10))
def test_against_a_linear_program(seed):
    """Two measurements and a factor with rare levels, sheared so that no axis separates."""
    random = np.random.default_rng(seed)
    levels = np.eye(8, dtype=int)[random.integers(8, size=40)]
    points = np.hstack([random.integers(-9, 10, (40, 2)), levels])
    points, labels = points @ np.triu(random.integers(1, 3, (10, 10))), random.random(40) < 0.6
    signed = margins_of(points, labels)
    bounds = [(None, None)] * 11 + [(0, 1)] * 40
    best = linprog([0] * 11 + [-1] * 40, np.hstack([-signed, np.eye(40)]), [0] * 40, bounds=bounds)
    assert_answer(realize(points / 4, labels, weak=True), points / 4, labels, best.x[11:] > 0.5)


def test_a_gap_that_floats_cannot_see():
    tiny = "1/" + "1" + "0" * 40
    assert realize([["-1"], ["0"], [tiny], ["1"]], [0, 0, 1, 1], weak=True).on_plane == ()
    assert not realize([["-1"], ["0"], [tiny], ["1"]], [0, 1, 0, 1], weak=True)


def test_rows_keep_their_numbers(cli, tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n,1\n5,-\n0,0\n1,0\n1,1\n2,1\n")
    run = cli("realize", "t.csv", "--weak", "--skip-incomplete", "--json", "--plot", "p.svg")
    assert (run.status, run.json["on_plane"]) == (0, [4, 5])
    assert cli("realize", "0x6", "--json").json["on_plane"] is None


def test_a_certificate_says_which_question_it_answers(cli):
    assert cli("realize", "0x6", "--weak", "--cert", "c").status == 1
    run = cli("verify", "c", "--against", "0x6")
    assert "not even weakly separated" in run.out
    assert cli("verify", "c", "--against", "0x9").status == 1


def test_a_time_limit_gives_unknown():
    result = realize("0x6", weak=True, time_limit=0)
    assert (result.verdict, result.on_plane) == ("unknown", None)
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


@pytest.mark.parametrize(
    "options",
    [
        {"arch": "2-2-1"},
        {"degree": 2},
        {"bias": False},
        {"weights": "sign"},
        {"fan_in": 1},
        {"minimize": "errors"},
        {"export": "n.json"},
        {"estimate": True},
        {"data": ["0x6", "0x8"]},
        {"data": "parity:30"},
    ],
)
def test_refusals(options):
    with pytest.raises(InputError, match="--weak"):
        realize(**{"data": "0x6"} | options, weak=True)
