"""`count --sample`: exact while the population holds everything, unbiased, and honest at 95%."""

from fractions import Fraction
from math import log2

import networkx as nx
import numpy as np
import pytest

from support import REFERENCE, VALUES
from threshcap import InputError, count
from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.points import PointSet
from threshcap.models.units import UnitKind
from threshcap.solver.sampling.capacity import Runs

GRID = REFERENCE / "sets" / "grid3x3.csv"
RECURRENT = nx.DiGraph([(0, 1), (1, 0), (0, 0), (1, 1)])


def whole_population(arch, **kind):
    architecture = Architecture.layered(arch, UnitKind(**kind))
    runs = Runs(architecture, PointSet.cube(arch[0]), 10**6, 0, None)
    return runs.estimate(0, Deadline())


@pytest.mark.parametrize("inputs", range(1, 8))
def test_the_sorted_cone_gives_the_published_counts(inputs):
    assert whole_population((inputs, 1)) == VALUES["cube"][str(inputs)]


@pytest.mark.parametrize(
    ("arch", "options"),
    [
        ("3-1", {"weights": "nonnegative"}),
        ("3-1", {"bias": False}),
        ("3-1", {"degree": 2}),
        ("3-1", {"weights": "sign"}),
        ("3-1", {"fan_in": 2}),
        ("2-1", {"on": GRID}),
        ("2-1", {"on": [[0, 0], [1, 1], [0, 0], [2, 2]]}),
        ("2-2", {}),
        ("2-1-2", {}),
        ("3-2-1", {"readout": "and"}),
        ("2-1-1", {"skip": True}),
        (RECURRENT, {"steps": 2}),
    ],
)
def test_a_population_that_holds_everything_counts_exactly(arch, options, monkeypatch):
    monkeypatch.setattr("threshcap.solver.sampling.capacity.RUNS", 2)
    result = count(arch, sample=True, population=999, jobs=1, **options)
    assert result.bits == pytest.approx(count(arch, **options).bits, abs=1e-8)
    assert result.bits_low <= result.bits <= result.bits_high < result.bits_low + 0.003


def test_runs_are_unbiased():
    runs = Runs(
        Architecture.layered((3, 1), UnitKind(has_bias=False)), PointSet.cube(3), 3, 0, None
    )
    estimates = np.array([float(runs.estimate(run, Deadline())) for run in range(1500)])
    error = estimates.std() / len(estimates) ** 0.5
    assert 0 < abs(estimates.mean() - count("3-1", bias=False).count) < 3 * error
    assert isinstance(runs.estimate(0, Deadline()), Fraction)


@pytest.mark.parametrize(
    ("arch", "options", "seeds"),
    [
        ("5-1", {"population": 8}, 100),
        ("2-1", {"on": GRID, "population": 4}, 100),
        pytest.param("7-1", {"population": 64}, 200, marks=pytest.mark.slow),
        pytest.param("4-2-1", {"population": 8}, 100, marks=pytest.mark.slow),
    ],
)
def test_the_interval_covers_the_truth_as_often_as_it_says(arch, options, seeds):
    truth = log2(count(arch, on=options.get("on")).count)
    results = [count(arch, sample=True, seed=seed, jobs=1, **options) for seed in range(seeds)]
    # At a true 95%, fewer than 90% of a hundred would cover about once in a hundred tries.
    assert sum(r.bits_low <= truth <= r.bits_high for r in results) >= 0.9 * seeds
    assert max(r.bits_high - r.bits_low for r in results) < truth / 2


def test_runs_that_all_agree_leave_room_for_what_they_missed():
    result = count("3-2-1", sample=True, population=8, seed=2, jobs=1)
    assert 7.9 < result.bits_low <= log2(254) < result.bits <= result.bits_high == 8


def test_the_command(cli):
    answer = cli("count", "6-1", "--sample", "--seed", 3, "--population", 20, "--json").json
    assert (answer["count"], answer["basis"], answer["seed"]) == (None, "sampled", "3")
    assert answer["bits_low"] < answer["bits"] < answer["bits_high"]
    stopped = cli("count", "5-2-1", "--sample", "--time-limit", 0, "--json")
    assert (stopped.status, stopped.json["bits"]) == (3, None)
    assert "--sample" in cli("count", "7-3-1").refusal


@pytest.mark.parametrize(
    "options",
    [
        {"seed": 1},
        {"population": 5},
        {"sample": True, "cert": "c"},
        {"sample": True, "population": 0},
        {"sample": True, "seed": "x"},
    ],
)
def test_options_that_do_not_fit(options, cli):
    with pytest.raises(InputError):
        count("3-1", **options)
