"""Certificates of the least weights and the fewest errors."""

from itertools import product
from operator import mul
from random import Random

import pytest
from hypothesis import given, settings

from support import TESTS
from support.certificates import fault, header, load, mutations
from threshcap import realize, verify
from threshcap.proofs.checker import Unreadable

WEIGHTS = load(TESTS / "samples" / "v1-optimum-weights.jsonl")
ERRORS = load(TESTS / "samples" / "v1-optimum-errors.jsonl")


def claim(goal, least, labels="0001", verdict="yes", **more):
    fields = {"architecture": [2, 1], "points": {"cube": 2}, "labels": [labels], "verdict": verdict}
    return header(kind="optimum", minimize=goal, least=str(least), **fields | more)


def unit(*parameters, node=2):
    *weights, bias = map(str, parameters)
    return {"rule": "unit", "node": node, "weights": weights, "bias": bias}


def bound(demands, multipliers, scale):
    texts = list(map(str, multipliers))
    return {"rule": "bound", "demands": demands, "multipliers": texts, "scale": str(scale)}


def split(variable, sign, limit):
    return {"rule": "split", "variable": variable, "sign": sign, "limit": str(limit)}


BOTH_POSITIVE = bound([[4, 2], [3, 4]], [1, 1], 1)
XOR = {"rule": "witness", "output": 0, "rows": [1, 2, 3, 4], "multipliers": ["1"] * 4}
DOUBLED = [claim("weights", 4), unit(2, 2, -4)]
TWO_ERRORS = [claim("errors", 2, "0110", "no"), unit(0, 0, 0), XOR]
REPEATED = [["0", "0"], ["1", "0"], ["0", "1"], ["1", "1"], ["0", "0"]]


@pytest.mark.parametrize(
    "records",
    [
        [claim("weights", 2), unit(1, 1, -2), BOTH_POSITIVE],
        [claim("weights", 2), unit(1, 1, -2), split(0, 1, 1), *[BOTH_POSITIVE] * 2],
        [claim("weights", 2), unit(1, 1, -2), split(0, -1, 5), bound([], [], 0), BOTH_POSITIVE],
        [claim("errors", 1, "0110", "no"), unit(1, 1, -1), XOR, bound([[0]], [1], 1)],
    ],
)
def test_proofs_by_hand(records):
    assert fault(records) is None


@pytest.mark.parametrize(
    ("records", "reason"),
    [
        (DOUBLED, "left open"),
        ([*DOUBLED, BOTH_POSITIVE], "do not rule"),
        ([*DOUBLED, bound([[4, 2]], [1], -1)], "negative"),
        ([*DOUBLED, bound([[4, 2]], [-1], 0)], "negative"),
        ([*DOUBLED, bound([[1]], [1], 0)], "two rows"),
        ([*DOUBLED, bound([[1, 1]], [1], 0)], "two rows"),
        ([*DOUBLED, split(0, 1, 4), bound([], [], 0)], "left open"),
        ([*DOUBLED, split(0, -1, 0), bound([[4, 3]], [1], 0), BOTH_POSITIVE], "do not rule"),
        ([*DOUBLED, split(0, 0, 1)], "the sign"),
        ([claim("weights", 1), unit(1, 1, -2), BOTH_POSITIVE], "do not attain"),
        ([claim("weights", 0), unit(0, 0, 0), bound([], [], 0)], "wrong at row"),
        ([claim("weights", 2), BOTH_POSITIVE], "no case is open"),
        ([claim("weights", 2, "0-01"), unit(1, 1, -2), BOTH_POSITIVE], "don't-care"),
        ([claim("weights", 2, architecture=[2, 1, 1])], "separate neurons"),
        ([claim("gates", 2)], "weights or errors"),
        (TWO_ERRORS, "left open"),
        ([*TWO_ERRORS, bound([[0], [0]], [1, 1], 1)], "do not rule"),
        ([*TWO_ERRORS, bound([[1]], [2], 1)], "the conflict"),
        ([*TWO_ERRORS[:2], XOR | {"rows": [2, 3], "multipliers": ["1", "1"]}], "sums differ"),
        (
            [claim("errors", 1, "0110", "no"), unit(0, 0, 0), XOR, bound([[0]], [1], 1)],
            "do not attain",
        ),
        (
            [
                claim("errors", 1, "01100", "no", points=REPEATED),
                *(unit(-1, -1, 1), XOR, bound([[0]], [1], 1)),
            ],
            "do not attain",
        ),
    ],
)
def test_forged_evidence(records, reason):
    assert reason in fault(records)


def test_each_output_needs_a_unit_or_a_witness():
    first = claim("weights", 0, verdict="no", architecture=[2, 2])
    first["claim"]["labels"] = ["0110", "0001"]
    assert "no weights" in fault([first, XOR])


@pytest.mark.parametrize("records", [WEIGHTS, ERRORS])
def test_every_step_of_a_sample_is_needed(records):
    assert fault(records) is None
    assert any(step["rule"] == "split" for step in records[1:])
    assert all(fault(records[:k] + records[k + 1 :]) for k in range(1, len(records)))


@settings(max_examples=200)
@given(mutations(WEIGHTS) | mutations(ERRORS))
def test_no_mutation_proves_another_optimum(records):
    try:
        is_valid = fault(records) is None
    except Unreadable:
        return
    assert not is_valid or records[0]["claim"]["least"] in {
        own[0]["claim"]["least"] for own in (WEIGHTS, ERRORS)
    }


def test_errors_are_verified_against_repeats_too(tmp_path):
    rows, path = [[0, 0], [1, 1], [2, 0]], tmp_path / "c"
    assert realize(rows * 2, minimize="errors", cert=path).optimum_basis == "certified"
    assert "the fewest rows that such a network gets wrong is 2" in str(verify(path))
    assert verify(path, against=rows[::-1] * 2)
    assert "repeat" in verify(path, against=rows).reason


def test_weights_are_verified_against_their_input(tmp_path):
    realize("[11; 7,5,4,3]", minimize="weights", cert=tmp_path / "c")
    assert verify(tmp_path / "c", against="[5; 3,2,2,1]").claim["least"] == "8"
    assert not verify(tmp_path / "c", against="[6; 3,2,2,1]")


def finite(labels="0100", restriction="sign", **more):
    """A claim that no neuron with these weights gives four points the labels."""
    kind = {"degree": 1, "restriction": restriction, "has_bias": True}
    points = [["0", "0"], ["2", "3"], ["0", "3"], ["3", "0"]]
    fields = {"architecture": [2, 1], "unit": kind, "points": points, "labels": [labels]}
    return header(kind="realizability", verdict="no", **fields | more)


OPENING = {"rule": "witness", "output": 0}
# Row 2 must lie above row 3, so w1 = 1; and above row 1, so then w2 = 1.
FIRST_NEGATIVE, SECOND_NEGATIVE = bound([[2, 3]], [1], 0), bound([[2, 1]], [1], 0)


def test_a_tree_refutes_finite_weights():
    steps = [OPENING, split(0, -1, 1), FIRST_NEGATIVE, split(1, -1, 1), SECOND_NEGATIVE]
    assert fault([finite("010-"), *steps]) == "at the end: a case is left open"
    assert "do not rule" in fault([finite("010-"), *steps, SECOND_NEGATIVE])
    assert fault([finite("0101"), *steps, bound([[4, 3]], [1], 0)]) is None
    assert fault(load(TESTS / "samples" / "finite-weights.jsonl")) is None


@pytest.mark.parametrize(
    ("records", "reason"),
    [
        ([finite(), OPENING], "left open"),
        ([finite(), OPENING, OPENING], "left open"),
        ([finite(), FIRST_NEGATIVE], "no case is open"),
        ([finite(), OPENING, bound([], [], 1)], "do not rule"),
        ([finite(restriction="real"), OPENING], "not a neuron of finite weights"),
        ([finite(architecture=[2, 1, 1]), OPENING], "not a neuron of finite weights"),
    ],
)
def test_forged_trees_for_finite_weights(records, reason):
    assert reason in fault(records)


def test_trying_all_weights_against_brute_force():
    """Coordinates near powers of 256 fill the bytes that each demand has in the packed integer."""
    random, seen = Random(0), set()
    for _ in range(600):
        low, has_bias, size = random.randint(-2, 1), random.random() < 0.5, random.choice([1, 127])
        values, size = range(low, low + random.randint(1, 3)), size << random.choice([0, 1, 8, 57])
        rows = [[random.randint(-size, size) for _ in range(3)] for _ in range(4)]
        fits = False
        for weights in product(values, repeat=3):
            *on, off, other = (sum(map(mul, weights, row)) for row in rows)
            fits |= min(on) > max(off, other) if has_bias else min(on) >= 0 > max(off, other)
        kind = {"degree": 1, "restriction": f"{low}..{values[-1]}", "has_bias": has_bias}
        points = [list(map(str, row)) for row in rows]
        first = finite("1100", architecture=[3, 1], unit=kind, points=points)
        assert (fault([first, OPENING | {"rows": [1, 2, 3, 4]}]) is None) == (not fits)
        seen.add(fits)
    assert seen == {False, True}


def test_too_many_values_to_try():
    with pytest.raises(Unreadable, match="search of weights"):
        fault([finite(restriction="-999999..999999"), OPENING | {"rows": [1, 2, 3, 4]}])
