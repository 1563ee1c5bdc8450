"""The rules about fan-in and fixed gates reject forged evidence."""

import pytest

from support import TESTS
from support.certificates import fault, header, load

SPARSE = {"degree": 1, "restriction": "real", "has_bias": True, "fan_in": 2}
SQUARE = {"kind": "realizability", "points": {"cube": 2}, "labels": ["0001"]}


def variable(number, means, **fields):
    return {"rule": "variable", "variable": number, "means": means, **fields}


def nonzero(number, weights, least=1, node=3):
    return variable(number, "nonzero", node=node, weights=weights, least=least)


def fault_of_clause(rule, literals, **fields):
    """Why the clause is not admitted, for 3-2-1 with fan-in 2 under an AND; or None."""
    claim = {"architecture": [3, 2, 1], "unit": SPARSE, "readout": "and", "verdict": "no"}
    records = [
        header(kind="realizability", points={"cube": 3}, labels=["01101001"], **claim),
        *(nonzero(k + 1, [k]) for k in range(3)),
        nonzero(4, [0, 1], 2),
        nonzero(5, [2], node=4),
        variable(6, "fires", node=3, row=1),
        variable(7, "fires", node=3, row=2),
        variable(8, "fires", node=4, row=1),
        variable(9, "fires", node=5, row=1),
        variable(10, "side", node=3, vector=["1", "1", "0", "0"]),
        variable(11, "side", node=3, vector=["0", "1", "0", "0"]),
        {"rule": rule, "clause": 1, "literals": literals, **fields},
    ]
    found = fault(records)
    return None if found.startswith("at the end") else found


@pytest.mark.parametrize(
    ("literals", "message"),
    [
        ([-1, -2, -3], None),
        ([-1, -2, 4], None),
        ([-4, -3], None),
        ([-1, -2], "the count fits"),
        ([-1, 4], "the count fits"),
        ([-1, -3, 4], "the count fits"),
        ([-4, -1], "counted twice"),
        ([-4, -5], "one unit's weights"),
    ],
)
def test_counting_wires(literals, message):
    found = fault_of_clause("fan_in", literals)
    assert message in found if message else found is None


@pytest.mark.parametrize(
    ("literals", "message"),
    [
        ([-6, 7, 1], None),
        ([-6, 7, 2], "sums differ"),
        ([-6, 7, -1], "sums differ"),
        ([-6, 7, 4], "sums differ"),
        ([-6, 7, 5], "sums differ"),
        ([-10, 11, 1], "ties on directions"),
    ],
)
def test_zero_weights(literals, message):
    found = fault_of_clause("threshold", literals, multipliers=["1", "1"])
    assert message in found if message else found is None


@pytest.mark.parametrize(
    ("literals", "node", "message"),
    [
        ([-9, 6], 5, None),
        ([9, -6, -8], 5, None),
        ([9, -6], 5, "can have that value"),
        ([-9, -6], 5, "can have that value"),
        ([6], 3, "fixed gate"),
    ],
)
def test_fixed_gates(literals, node, message):
    found = fault_of_clause("gate", literals, node=node, row=1)
    assert message in found if message else found is None


def test_a_network_must_keep_its_conditions():
    def unit(node, weights, bias):
        return {"rule": "unit", "node": node, "weights": weights.split(), "bias": bias}

    narrow = header(**SQUARE, architecture=[2, 1], unit=SPARSE | {"fan_in": 1}, verdict="yes")
    assert "too many weights" in fault([narrow, unit(2, "1 1", "-2")])
    hidden = [unit(2, "1 0", "-1"), unit(3, "0 1", "-1")]
    gated = header(**SQUARE, architecture=[2, 2, 1], readout="or", verdict="yes")
    assert "fixed gate's bias" in fault([gated, *hidden, unit(4, "1 1", "-2")])
    assert "not allowed" in fault([gated, *hidden, unit(4, "0 1", "-1")])


@pytest.mark.parametrize(
    ("name", "changes"),
    [("fan-in", {"unit": SPARSE | {"fan_in": 3}}), ("readout", {"readout": "or"})],
)
def test_a_sample_proves_no_other_claim(name, changes):
    head, *steps = load(TESTS / "samples" / f"{name}.jsonl")
    assert fault([head | {"claim": head["claim"] | changes}, *steps])
