"""Each rule about ReLU units: a sound use passes, and forgeries of it do not."""

from itertools import product

import pytest

from support.certificates import fault, header

XOR = {"kind": "realizability", "points": {"cube": 2}, "labels": ["0110"], "verdict": "no"}
RELU = {"architecture": [2, 2, 1], "hidden": "relu"}
TWO_OUTPUTS = {"architecture": [2, 2, 2], "labels": ["0110", "1001"]}
UNFINISHED = "at the end: no witness, and no complete refutation"
ROWS = {1: (0, 0, 1), 2: (1, 0, 1), 3: (0, 1, 1), 4: (1, 1, 1)}


def positive(unit, node=4):
    return {"means": "positive", "node": node, "unit": unit}


def side(*vector, node=4):
    return {"means": "side", "node": node, "vector": list(map(str, vector))}


def total(row, units, bias):
    return side(*(x * (unit in units) for unit in range(2) for x in ROWS[row]), bias)


def nonnegative(row, unit):
    return total(row, [unit], 0)


def agree(length):
    return {"means": "agree", "unit": 0, "length": length}


def premise(rule, true=(), false=(), sortings=(), claim=(), **fields):
    """A certificate for the clause that one of `true` holds or one of `false` does not."""
    meanings = [*true, *false]
    literals = [k if k <= len(true) else -k for k in range(1, len(meanings) + 1)]
    return [
        header(**XOR | RELU | dict(claim)),
        *({"rule": "symmetry", "symmetry": k, "rows": rows} for k, rows in enumerate(sortings)),
        *({"rule": "variable", "variable": k, **m} for k, m in enumerate(meanings, 1)),
        {"rule": rule, "clause": 1, "literals": literals, **fields},
    ]


def piece(true, false=(), row=2, units=(), output=0, **claim):
    return premise("piece", true, false, claim=claim, output=output, row=row, units=list(units))


def order(true, false, position, sortings=([2, 3],), unit=0):
    return premise("order", true, false, sortings, unit=unit, position=position)


def linear(true, false, *multipliers):
    return premise("threshold", true, false, multipliers=list(map(str, multipliers)))


BIAS, NEGATIVE = total(2, [], 1), [positive(0), positive(1)]
PARTS, WHOLE = [nonnegative(2, 0), BIAS], [total(2, [0], 1)]
AXIS, OPPOSITE = side(1, 0, 0, 0, 0, 0, 0), side(-1, 0, 0, 0, 0, 0, 0)
UNIT = {"degree": 1, "restriction": "real", "has_bias": True}

SOUND = {
    "piece": piece([BIAS, *NEGATIVE]),
    "threshold": linear(WHOLE, PARTS, 1, 1, 1),
    "order": order([positive(0)], [positive(1)], 0),
    "order agrees": order([positive(0), agree(1)], [], 0),
    "order later": order([nonnegative(2, 0)], [nonnegative(2, 1), agree(1)], 1),
}

FORGED = {
    "denied that row's label": [
        piece(NEGATIVE, [BIAS]),
        piece([BIAS, *NEGATIVE], row=1),
        piece([BIAS, *NEGATIVE], units=[0]),
        piece([nonnegative(2, 0), *NEGATIVE], units=[0]),
    ],
    "don't-care": [piece([BIAS, *NEGATIVE], labels=["0-10"])],
    "no bound": [piece([BIAS, positive(0), nonnegative(3, 1)])],
    "another output": [piece([BIAS, *NEGATIVE], output=1, row=1, **TWO_OUTPUTS)],
    "about one output": [piece([BIAS, positive(0), positive(1, node=5)], **TWO_OUTPUTS)],
    "the output's node": [piece([positive(0, node=2)])],
    "the hidden unit": [piece([positive(2)])],
    "the vector": [piece([side(0, 0, 1)])],
    "only of threshold units": [piece([{"means": "fires", "node": 4, "row": 2}])],
    "unknown rule": [premise(rule, [BIAS], output=0, row=2) for rule in ("label", "cut", "orient")],
    "one plain hidden layer": [
        piece([positive(0)], architecture=[2, 1, 1, 1]),
        piece([positive(0)], unit=UNIT | {"degree": 2}),
        piece([positive(0)], readout="or"),
    ],
    "not sides": [linear([positive(0)], [], 1)],
    "sums differ": [linear(WHOLE, PARTS, 1, 1, 2), linear(WHOLE, PARTS[:1], 1, 1)],
    "must be positive": [linear(WHOLE, PARTS, -1, -1, -1)],
    "no inequality is strict": [linear([], [AXIS, OPPOSITE], 1, 1)],
    "no symmetry": [order([positive(0)], [positive(1)], 0, sortings=[])],
    "only one way": [order([positive(0)], [positive(1)], 0, sortings=[[1], [2]])],
    "no unit follows": [order([positive(1)], [], 0, unit=1)],
    "the position": [order([positive(0)], [positive(1), agree(3)], 3)],
    "may differ earlier": [order([nonnegative(2, 0)], [nonnegative(2, 1)], 1)],
    "from the ordering": [
        order([positive(1)], [positive(0)], 0),
        order([positive(0)], [], 0),
        order([nonnegative(3, 0)], [nonnegative(3, 1), agree(1)], 1),
    ],
}


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_step_is_admitted(name):
    assert fault(SOUND[name]) == UNFINISHED


@pytest.mark.parametrize("complaint", FORGED)
def test_a_forged_step_is_rejected(complaint):
    for records in FORGED[complaint]:
        assert complaint in fault(records)


@pytest.mark.parametrize(("row", "units"), list(product([1, 2], [[], [0], [0, 1]])))
def test_a_piece_is_admitted_just_if_no_network_falsifies_it(row, units):
    label = row == 2
    facts = [positive(0), positive(1), nonnegative(row, 0), nonnegative(row, 1)]
    facts.append(total(row, units, 1))
    states = set()
    for *signs, u, v, bias in product((0, 1), (0, 1), *[range(-3, 4)] * 3):
        parts = [(max if sign else min)(0, x) for sign, x in zip(signs, (u, v), strict=True)]
        if (bias + sum(parts) >= 0) == label:
            states.add((*signs, u >= 0, v >= 0, bias + sum((u, v)[j] for j in units) >= 0))
    for first in product((True, False, None), repeat=4):
        supposed = [*first, not label]
        true, false = (
            [f for f, s in zip(facts, supposed, strict=True) if s is x] for x in (False, True)
        )
        is_falsified = any(
            all(s in (None, x) for s, x in zip(supposed, state, strict=True)) for state in states
        )
        assert (fault(piece(true, false, row, units)) == UNFINISHED) != is_falsified


def test_the_rules_for_relu_units_do_not_apply_to_threshold_units():
    first, *steps = SOUND["piece"]
    assert "hidden" in first["claim"]
    assert fault([header(**XOR, architecture=[2, 2, 1]), *steps]) not in (None, UNFINISHED)
