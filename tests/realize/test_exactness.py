"""No answer rests on OR-Tools: planted instances at every scale, and solvers that lie."""

from itertools import product
from random import Random

import pytest
from ortools.linear_solver import pywraplp
from ortools.sat.python import cp_model

from support import REFERENCE, ROOT, brute
from support.answers import assert_computes
from threshcap import realize, width
from threshcap.solver.separability import integer_weights

SCALES = range(4, 61, 4)
WEIGHTS = {
    "real": range(-3, 4),
    "nonnegative": range(4),
    "sign": (-1, 1),
    "ternary": (-1, 0, 1),
    "1..2": (1, 2),
    "-3..3": range(-3, 4),
}


def awkward_points(random, bits, amount, dimension):
    """Half of the coordinates are within 1 of 0 or of 2^bits, where rounding loses the most."""

    def coordinate():
        near = random.choice((0, 2**bits)) + random.randint(-1, 1)
        return random.choice((near, random.randrange(2**bits)))

    return [[coordinate() for _ in range(dimension)] for _ in range(amount)]


def plant(random, points, widths, allowed):
    """The labels of a random network whose thresholds touch points, and its sum of weights."""
    values, total = points, 0
    for size in widths[1:]:
        columns = []
        for _ in range(size):
            weights = [random.choice(allowed) for _ in values[0]]
            heights = [sum(w * x for w, x in zip(weights, row, strict=True)) for row in values]
            threshold = random.choice(sorted(set(heights))[1:] or heights)
            columns.append([int(height >= threshold) for height in heights])
            total += sum(map(abs, weights))
        values = list(zip(*columns, strict=True))
    return [label for (label,) in values], total


@pytest.mark.parametrize(
    ("weights", "engine"),
    [pair for pair in product(WEIGHTS, ("auto", "sat", "milp")) if pair != ("nonnegative", "milp")],
)
def test_planted_networks(weights, engine):
    for bits in SCALES:
        random = Random(f"{weights} {engine} {bits}")
        points = awkward_points(random, bits, 6, 2)
        labels, _ = plant(random, points, (2, 2, 1), WEIGHTS[weights])
        result = realize(points, labels, arch="2-2-1", weights=weights, engine=engine)
        if result.verdict != "unknown" or (weights, engine) != ("real", "milp"):
            assert result.verdict == "yes"
            assert_computes(result, points, [labels])


@pytest.mark.parametrize("weights", WEIGHTS)
def test_planted_neurons_and_their_least_weights(weights, monkeypatch):
    monkeypatch.setattr(integer_weights, "_MAX_LISTED", 0)
    monkeypatch.setattr(integer_weights, "_MAX_ENUMERATED", 0)
    monkeypatch.setattr(integer_weights, "_PROPOSER_DELAY", 0)
    for bits in SCALES:
        random = Random(f"{weights} {bits}")
        points = awkward_points(random, bits, 10, 3)
        labels, total = plant(random, points, (3, 1), WEIGHTS[weights])
        result = realize(points, labels, weights=weights, minimize="weights")
        least = result.network.weight_sum
        assert (result.optimum_basis, least <= total) == ("certified", True)
        allowed = brute.values(brute.Kind(1, weights)) or range(-least, least + 1)
        for own in product(allowed, repeat=3):
            if sum(map(abs, own)) < least and (weights != "nonnegative" or min(own) >= 0):
                assert not brute.suits(own, points, labels, True)


@pytest.mark.parametrize("weights", ["real", "nonnegative", "ternary"])
def test_planted_networks_bound_the_least_weights(weights):
    for bits in SCALES[::2]:
        random = Random(f"{weights} {bits}")
        points = awkward_points(random, bits, 5, 2)
        allowed = [w for w in WEIGHTS[weights] if abs(w) < 2]
        labels, total = plant(random, points, (2, 2, 1), allowed)
        result = realize(points, labels, arch="2-2-1", weights=weights, minimize="weights")
        assert (result.optimal, result.network.weight_sum <= total) == (True, True)


@pytest.mark.parametrize("weights", WEIGHTS)
def test_planted_errors(weights):
    for bits in SCALES[::2]:
        random = Random(f"{weights} {bits}")
        points = awkward_points(random, bits, 9, 2)
        labels, _ = plant(random, points, (2, 1), WEIGHTS[weights])
        labels[:2] = 1 - labels[0], 1 - labels[1]
        result = realize(points, labels, weights=weights, minimize="errors")
        assert (result.optimum_basis, result.errors <= 2) == ("certified", True)


def test_inputs_on_which_cp_sat_is_wrong():
    folder = REFERENCE / "large"
    assert realize(folder / "large-sign.csv", arch="2-2-1", weights="sign", engine="milp")
    planted = realize(
        folder / "large-planted.csv", arch="6-3-1", weights="1..2", engine="milp", time_limit=3
    )
    assert planted.verdict != "no"
    least = realize(folder / "large-least.csv", arch="2-2-1", minimize="weights")
    assert (least.network.weight_sum, least.optimal) == (5, True)


@pytest.mark.parametrize("lie", ["INFEASIBLE", "OPTIMAL"])
def test_answers_survive_solvers_that_lie(lie, monkeypatch):
    monkeypatch.setattr(cp_model.CpSolver, "solve", lambda *_: getattr(cp_model, lie))
    monkeypatch.setattr(cp_model.CpSolver, "deterministic_time", 0)
    monkeypatch.setattr(pywraplp.Solver, "Solve", lambda _: pywraplp.Solver.INFEASIBLE)
    monkeypatch.setattr(integer_weights, "_MAX_LISTED", 0)
    monkeypatch.setattr(integer_weights, "_PROPOSER_DELAY", 0)
    assert realize("a ^ b", arch="2-2-1", weights="ternary", engine="milp")
    assert realize("a ^ b", arch="2-2-1", engine="milp").verdict == "unknown"
    assert realize("a & b | c", weights="1..2")
    assert realize("a & b & ~c", weights="sign")
    assert width("a ^ b", weights="sign").upper == 2
    assert realize("[11; 7,5,4,3]", minimize="weights").network.weight_sum == 8
    assert realize("a ^ b", arch="2-3-1", minimize="weights").network.weight_sum == 6
    assert realize("parity:3", minimize="errors").errors == 2


def test_least_weights_far_below_the_first_found():
    """Rounding hides these points from CP-SAT, and the first network is too heavy to encode."""
    points = [[2**60 * k + j, 2**60 * k - j * j] for k in range(2) for j in range(3)]
    result = realize(points, [0, 1, 0, 0, 1, 0], arch="2-3-1", minimize="weights")
    assert (result.optimal, result.network.weight_sum) == (True, 6)


def test_one_module_alone_sees_the_verdicts_of_cp_sat():
    folders = ("models", "solver", "proofs", "workbench")
    files = (path for folder in folders for path in (ROOT / folder).rglob("*.py"))
    assert [path.name for path in files if "ortools.sat" in path.read_text("utf-8")] == [
        "cp_sat.py"
    ]


def test_a_no_of_the_milp_engine_is_certified():
    result = realize("a ^ b", arch="2-1-1", weights="ternary", engine="milp")
    assert (result.verdict, result.basis) == ("no", "certified")
