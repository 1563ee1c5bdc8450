"""`storage`, against Cover's formula, against `realize`, and on the shard machinery."""

import itertools
import time
from dataclasses import astuple

import numpy as np
import pytest
from scipy.stats import binom

from threshcap import InputError, count, realize, storage
from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Unfinished
from threshcap.proofs.answers.sampling import HalfLoad, StorageRow, _fits
from threshcap.solver.runtime import processes
from threshcap.solver.sampling.storage import NO, UNKNOWN, YES, Trials, share_interval

RUNNING = np.zeros(1, dtype=np.int64)


def points_of(data):
    return [data.points.point(row) for row in range(len(data.points))]


@pytest.mark.parametrize(
    ("arch", "options"),
    [("3-1", {}), ("3-1", {"bias": False}), ("2-1", {"degree": 2}), ("3-2", {})],
)
def test_cover_is_the_exact_share_on_the_points_drawn(arch, options):
    data = Trials(Architecture.parse(arch), (9,), 0, 10, _fits).draw(0, 9)
    share = count(arch, on=points_of(data), **options).count / 2 ** (9 * data.outputs)
    (row,) = storage(arch, points=9, trials=60, jobs=1, **options).rows
    assert row.cover == pytest.approx(share, abs=2**-9 if "bias" in options else 1e-9)
    assert row.low <= share <= row.high


def test_zero_weights_add_to_cover_without_a_bias():
    # Two points on one side of 0 have 2 labellings; on opposite sides, zero weights add a third.
    assert storage("1-1", points=2, trials=1, bias=False).rows[0].cover == (2 + 3) / 8


@pytest.mark.parametrize("arch", ["2-1", "2-2-1"])
def test_bisection_agrees_with_asking_every_size(arch):
    trials = Trials(Architecture.parse(arch), (3, 5, 7, 9, 12), 1, 60, _fits)
    for trial in range(3):
        asked = (trials.draw(trial, size) for size in trials.sizes)
        fits = [bool(realize(points_of(data), data.labels, arch=arch)) for data in asked]
        assert trials.run(trial, RUNNING) == [YES if each else NO for each in fits]


def test_a_question_that_times_out_is_unknown_unless_another_implies_it():
    def fits(architecture, data, deadline):
        if len(data.points) in (1, 3, 4, 7):
            raise Unfinished
        return len(data.points) < 4

    trials = Trials(Architecture.parse("2-1"), tuple(range(1, 8)), 0, 1, fits)
    assert trials.run(0, RUNNING) == [YES, YES, UNKNOWN, UNKNOWN, NO, NO, NO]


@pytest.mark.parametrize("share", [0.01, 0.2, 0.5, 0.93])
def test_the_interval_covers_the_truth(share):
    ends = [share_interval(yes, 30 - yes, 0) for yes in range(31)]
    covers = [low <= share <= high for low, high in ends]
    assert binom.pmf(range(31), 30, share) @ covers >= 0.95
    assert share_interval(10, 15, 5) == (ends[10][0], ends[15][1])


def test_the_interval_of_the_half_load_covers_the_truth():
    """By Cover's formula, 3 weights and a bias fit half the labellings of 8 points."""
    curves = [storage("3-1", points=range(4, 14), trials=25, seed=s, jobs=1) for s in range(4)]
    for half in (curve.half_load for curve in curves):
        assert half.low < min(8 / 3, half.estimate) <= max(8 / 3, half.estimate) < half.high
    assert curves[0].to_json()["rows"][2]["load"] == 2


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([(90, 10), (70, 30), (10, 90)], (2 + 1 / 3, 2, 3)),
        ([(90, 10), (50, 50), (50, 50), (45, 55)], (2.5, 1, None)),
        ([(90, 10), (30, 30), (0, 90)], (None, 1, 3)),
        ([(100, 0)], (None, 1, None)),
    ],
)
def test_the_half_load_claims_no_more_than_the_rows_show(counts, expected):
    rows = [
        StorageRow(k, yes, no, 100 - yes - no, *share_interval(yes, no, 100 - yes - no), None, k)
        for k, (yes, no) in enumerate(counts, 1)
    ]
    assert astuple(HalfLoad.of(rows)) == pytest.approx(expected)


def test_a_fixed_readout_has_no_weights():
    assert storage("2-3-1", points=3, trials=1, readout="majority").rows[0].load == 3 / 6


def test_at_the_time_limit_no_trial_counts_as_no(cli):
    run = cli("storage", "2-2-1", "--points", "30", "--time-limit", 0, "--json")
    assert (run.status, run.json["basis"]) == (3, None)
    assert [run.json["rows"][0][key] for key in ("no", "unknown", "low", "high")] == [0, 100, 0, 1]


def test_parts_and_processes_give_the_same_rows(tmp_path, monkeypatch):
    def ask(**options):
        return storage("3-1", points="10, 6", trials=12, seed=2**40, **options)

    whole = ask(jobs=1)
    assert [row.points for row in whole.rows] == [6, 10]
    assert ask(checkpoint=tmp_path, part="1/2").verdict == "unknown"
    assert ask(checkpoint=tmp_path, part="2/2").rows == whole.rows
    with pytest.raises(InputError, match="another question"):
        ask(checkpoint=tmp_path, degree=2)
    monkeypatch.setattr(processes, "_SECONDS_BEFORE_PROCESSES", 0)
    assert ask(jobs=2).rows == whole.rows


def test_files(cli, tmp_path):
    run = cli("storage", "2-1", "--points", "3,9", "--export", "t.csv", "--plot", "p.svg")
    assert run.status == 0
    assert (tmp_path / "t.csv").read_text().splitlines()[1] == "3,1.500,100,0,0,0.963,1.000,1.000"
    assert "Cover's formula" in (tmp_path / "p.svg").read_text()


@pytest.mark.parametrize(
    "options",
    [{"points": p} for p in ("", "3,x", 0, 2.5, None, [10**9], range(1, 999))]
    + [{"trials": 0}, {"seed": -1}, {"trial_limit": "1"}, {"trial_limit": float("nan")}],
)
def test_bad_input(options):
    with pytest.raises(InputError):
        storage("2-1", **{"points": 3} | options)


def test_the_clock_has_no_part_in_a_table(monkeypatch):
    def ask():
        options = {"weights": "sign", "trials": 4, "trial_limit": 0.02, "jobs": 1}
        return storage("32-1", points=[20, 32, 60], **options).rows

    rows = ask()
    assert any(row.unknown for row in rows)
    assert any(row.yes for row in rows)
    ticks = itertools.count(step=1000)
    for clock in "monotonic", "perf_counter":
        monkeypatch.setattr(time, clock, ticks.__next__)
    assert ask() == rows
