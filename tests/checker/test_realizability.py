"""Each rule of a realizability certificate: a sound use passes, and forgeries of it do not."""

import pytest

from support.certificates import fault, header

XOR = {"kind": "realizability", "points": {"cube": 2}, "labels": ["0110"], "verdict": "no"}
UNFINISHED = "at the end: no witness, and no complete refutation"


def unit(sources, **changes):
    return {"sources": sources, "degree": 1, "restriction": "real", "has_bias": True} | changes


def wiring(first=(), second=(), top=(), outputs=(4,)):
    """2-2-1 as a list of units, with changes to each."""
    units = [unit([0, 1]) | dict(first), unit([0, 1]) | dict(second), unit([2, 3]) | dict(top)]
    return {"inputs": 2, "units": units, "outputs": list(outputs)}


def fires(node, row):
    return {"means": "fires", "node": node, "row": row}


def side(node, *vector):
    return {"means": "side", "node": node, "vector": list(map(str, vector))}


def differs(node, *rows):
    return {"means": "differs", "node": node, "rows": list(rows)}


def falls(node, *rows):
    return {"means": "falls", "node": node, "rows": list(rows)}


def agree(length):
    return {"means": "agree", "symmetry": 0, "length": length}


def premise(rule, true=(), false=(), symmetry=None, claim=(), **fields):
    """A certificate for the clause that one of `true` holds or one of `false` does not."""
    meanings = [*true, *false]
    literals = [k if k <= len(true) else -k for k in range(1, len(meanings) + 1)]
    return [
        header(**XOR | {"architecture": [2, 2, 1]} | dict(claim)),
        *([{"rule": "symmetry", "symmetry": 0, **symmetry}] if symmetry else []),
        *({"rule": "variable", "variable": k, **m} for k, m in enumerate(meanings, 1)),
        {"rule": rule, "clause": 1, "literals": literals, "symmetry": 0, **fields},
    ]


def on(architecture):
    return {"architecture": architecture}


def order(true, false, position, symmetry, **claim):
    return premise("order", true, false, symmetry, claim, position=position)


def square(*multipliers, node=2, claim=()):
    corners = [side(node, 0, 0, 1), side(2, 1, 1, 1)], [side(2, 0, 1, 1), side(2, 1, 0, 1)]
    return premise("threshold", *corners, claim=claim, multipliers=list(map(str, multipliers)))


SWAP = {"swap": [2, 3]}
MIRROR = {"sources": [1, 0], "signs": [1, 1], "offsets": ["0", "0"]}
NONNEGATIVE, NO_BIAS = {"restriction": "nonnegative"}, {"has_bias": False}
LINKED = [fires(2, 1), fires(3, 1), fires(4, 1)]
CUT = [differs(2, 1, 2), differs(3, 1, 2)]
FALLS = [falls(2, 2, 1), falls(3, 2, 1)]
LED = SWAP | {"leading": 4}
AXES = {"axes": [1, 0]}
TURN = MIRROR | {"signs": [-1, 1]}  # A quarter turn, which fixes only the origin.
ORIGIN = {"points": [["0", "0"]], "labels": ["1"]}
OPPOSITE = {"false": [side(2, 1, 0, 0), side(2, -1, 0, 0)], "multipliers": ["1", "1"]}
MONOTONE = {"true": [side(2, 1, 0, 1)], "false": [side(2, 0, 0, 1)], "multipliers": ["1", "1"]}

SOUND = {
    "label": premise("label", [fires(4, 2)], output=0, row=2),
    "link": premise("link", [side(4, 1, 1, 1)], LINKED, node=4, row=1),
    "link by orientation": premise("link", [side(4, 1, 1, 1)], LINKED[2:], node=4, row=1),
    "differ": premise("differ", [fires(2, 1), fires(2, 2)], CUT[:1]),
    "cut": premise("cut", CUT, output=0, rows=[1, 2]),
    "fall": premise("fall", [FALLS[0], fires(2, 1)], [fires(2, 2)]),
    "fall from 1": premise("fall", [fires(2, 2)], FALLS[:1]),
    "fall to 0": premise("fall", [], [FALLS[0], fires(2, 1)]),
    "slope": premise("slope", FALLS, output=0, rows=[2, 1]),
    "threshold": square(1, 1, 1, 1),
    "threshold off ties": premise("threshold", **OPPOSITE),
    "threshold by sign": premise("threshold", claim=on(wiring(NONNEGATIVE)), **MONOTONE),
    "orient": premise("orient", [side(4, 1, 0, 0)], node=2),
    "order": order([fires(2, 1)], [fires(3, 1)], 0, SWAP),
    "order later": order([fires(2, 2)], [fires(3, 2), agree(1)], 1, SWAP),
    "order agrees": order([fires(2, 1), agree(1)], [], 0, SWAP),
    "order by the leader": order([side(4, 1, 0, 1)], [side(4, 0, 1, 1)], 0, LED),
    "order after the leader": order([fires(2, 1)], [fires(3, 1), agree(1)], 1, LED),
    "order by signs": order([side(2, 0, 1, 0)], [side(3, 0, 1, 0)], 0, SWAP | AXES),
    "order by signs after the leader": order(
        [side(2, 0, -1, 0)], [side(3, 0, -1, 0), agree(2)], 2, LED | AXES
    ),
    "order after the signs": order([fires(2, 1)], [fires(3, 1), agree(4)], 4, SWAP | AXES),
    "order of mapped signs": order([side(2, 0, 1, 0)], [side(2, 1, 0, 0)], 0, MIRROR | AXES),
    "order by inputs": order([fires(2, 2)], [fires(2, 3)], 0, MIRROR),
}

FORGED = {
    "not that row's label": [
        premise("label", [fires(4, 1)], output=0, row=1),
        premise("label", [fires(3, 2)], output=0, row=2),
    ],
    "don't-care": [
        premise("label", [], [fires(4, 1)], claim={"labels": ["-110"]}, output=0, row=1)
    ],
    "does not mention": [premise("link", [side(4, 1, 1, 1)], LINKED[:2], node=4, row=1)],
    "entry does not match": [
        premise("link", [side(4, 0, 1, 1)], LINKED, node=4, row=1),
        premise("link", [], [side(4, 1, 1, 1), *LINKED], node=4, row=1),
        premise("link", [side(4, 0, 0, 1)], LINKED[2:], node=4, row=1),
    ],
    "source is left out": [
        premise("link", [side(4, 1, 1, 1)], LINKED[2:], claim=on(wiring(NO_BIAS)), node=4, row=1),
        premise(
            "link",
            [side(5, 1, 1, 1)],
            [fires(5, 1)],
            claim=on([2, 2, 2]) | {"labels": ["0110", "0110"]},
            node=5,
            row=1,
        ),
    ],
    "deny one difference": [premise("differ", [fires(2, 1), fires(2, 2), CUT[0]])],
    "two values equal": [
        premise("differ", [fires(2, 1)], [fires(2, 2), CUT[0]]),
        premise("differ", [fires(3, 1), fires(3, 2)], CUT[:1]),
    ],
    "avoids the cut": [
        premise("cut", CUT[:1], output=0, rows=[1, 2]),
        premise("cut", CUT, output=0, rows=[1, 3]),
        premise("cut", CUT, claim=on(wiring(top={"sources": [0, 2, 3]})), output=0, rows=[1, 2]),
    ],
    "labels are equal": [
        premise("cut", [differs(2, 1, 4), differs(3, 1, 4)], output=0, rows=[1, 4])
    ],
    "mention one fall": [premise("fall", [fires(2, 1)]), premise("fall", FALLS)],
    "the values allow that": [
        premise("fall", FALLS[:1], [fires(2, 2)]),
        premise("fall", [FALLS[0], fires(2, 2)], [fires(2, 1)]),
        premise("fall", [fires(2, 1)], FALLS[:1]),
        premise("fall", [fires(3, 2)], FALLS[:1]),
    ],
    "not a 1 and then a 0": [
        premise("slope", [falls(2, *rows), falls(3, *rows)], output=0, rows=rows)
        for rows in ([1, 2], [2, 3])
    ],
    "may be negative": [
        premise("slope", FALLS, claim=on(wiring(**change)), output=0, rows=[2, 1])
        for change in ({"first": NO_BIAS}, {"top": {"sources": [0, 2, 3]}}, {"top": {"degree": 2}})
    ],
    "a source is left out": [
        premise("slope", FALLS[:1], output=0, rows=[2, 1]),
        premise("slope", FALLS[:1], FALLS[1:], output=0, rows=[2, 1]),
        premise("slope", FALLS, output=0, rows=[3, 1]),
    ],
    "sums differ": [square(1, 1, 1, 2), premise("threshold", **MONOTONE)],
    "must be positive": [square(0, 0, 0, 0), square(-1, -1, -1, -1)],
    "not one unit's sides": [square(1, 1, 1, 1, node=3), premise("threshold", multipliers=[])],
    "no inequality is strict": [
        premise("threshold", claim=on(wiring(NO_BIAS)), **OPPOSITE),
        premise("threshold", [], [side(2, 0, 0, 0)], multipliers=["1"]),
    ],
    "cannot be negated": [
        premise("orient", [side(4, 1, 0, 0)], node=4),
        premise("orient", [side(4, 1, 0, 0)], claim=on(wiring(NONNEGATIVE)), node=2),
        premise("orient", [side(4, 1, 0, 0)], claim=on(wiring(top=NO_BIAS)), node=2),
    ],
    "not the first reader's weight": [
        premise("orient", [], [side(4, 1, 0, 0)], node=2),
        premise("orient", [side(5, 1, 0, 0)], claim=on([2, 2, 2, 1]), node=2),
    ],
    "does not follow from the ordering": [
        order([fires(3, 1)], [fires(2, 1)], 0, SWAP),
        order([fires(2, 1)], [], 0, SWAP),
        order([fires(2, 1)], [fires(3, 1)], 0, LED),
        order([side(4, 0, 1, 1)], [side(4, 1, 0, 1)], 0, LED),
        order([fires(2, 3)], [fires(2, 2)], 0, MIRROR),
        order([fires(2, 1)], [fires(3, 1)], 0, SWAP | AXES),
        order([fires(2, 2)], [fires(2, 3)], 0, MIRROR | AXES),
        order([side(2, 0, 1, 0)], [side(3, 0, 1, 0)], 0, SWAP),
        order([side(2, 0, 1, 0)], [side(3, 0, 1, 0)], 0, LED | AXES),
        order([side(2, 1, 0, 0)], [side(3, 1, 0, 0)], 0, SWAP | AXES),
        order([side(3, 0, 1, 0)], [side(2, 0, 1, 0)], 0, SWAP | AXES),
        order([side(2, 1, 0, 0)], [side(2, 0, 1, 0)], 0, MIRROR | AXES),
        order([side(3, 0, 1, 0)], [side(3, 1, 0, 0)], 0, MIRROR | AXES),
        order(
            [side(2, 0, 1, 0, 0, 0, 0)],
            [side(2, 1, 0, 0, 0, 0, 0)],
            0,
            MIRROR | AXES,
            architecture=wiring({"degree": 2}, {"degree": 2}),
        ),
    ],
    "may differ earlier": [order([fires(2, 2)], [fires(3, 2)], 1, SWAP)],
    "increasing order": [order([fires(3, 1)], [fires(2, 1)], 0, {"swap": [3, 2]})],
    "the units differ": [
        order([], [], 0, SWAP, architecture=wiring(NO_BIAS)),
        order([], [], 0, SWAP, architecture=wiring(top={"sources": [2]})),
    ],
    "cannot be swapped": [
        order([], [], 0, {"swap": [4, 5]}, architecture=[2, 2, 2, 1]),
        order([], [], 0, SWAP, architecture=[2, 2], labels=["0110", "0110"]),
    ],
    "cannot lead": [
        order([], [], 0, SWAP | {"leading": 2}),
        order([], [], 0, LED, architecture=[2, 2, 1, 1]),
        order([], [], 0, LED, architecture=wiring(top={"sources": [0, 2, 3]})),
        order([], [], 0, LED, architecture=wiring(top={"degree": 2})),
    ],
    "same leading unit": [[*SOUND["order"], {"rule": "symmetry", "symmetry": 1, **LED}]],
    "each input once": [order([], [], 0, SWAP | {"axes": a}) for a in ([0], [0, 0], [0, 2])],
    "same axes": [
        [*SOUND[first], {"rule": "symmetry", "symmetry": 1, **second}]
        for first in ("order", "order by inputs", "order by signs")
        for second in (SWAP | {"axes": [0, 1]}, MIRROR | {"axes": [0, 1]})
    ],
    "do not pair up": [order([], [], 0, TURN | AXES, **ORIGIN)],
    "changes a label": [order([], [], 0, MIRROR, labels=["0100"])],
    "not its own inverse": [
        order([], [], 0, MIRROR | {"signs": [-1, 1], "offsets": ["1", "0"]}, labels=["1111"])
    ],
    "must be a permutation": [order([], [], 0, MIRROR | {"sources": [0, 0]})],
    "cannot absorb": [
        order([], [], 0, MIRROR, architecture=wiring(NONNEGATIVE)),
        order([], [], 0, MIRROR, architecture=wiring({"sources": [0]})),
    ],
    "unknown rule": [premise("trust me")],
    "undeclared variable": [premise("label", output=0, row=1, literals=[9])],
    "variable is declared twice": [[*SOUND["label"], SOUND["label"][1]]],
    "symmetry is declared twice": [[*SOUND["order"], SOUND["order"][1]]],
    "number is in use": [[*SOUND["label"], SOUND["label"][-1]]],
}


def derive(literals, hints, start="label"):
    return [*SOUND[start], {"rule": "derive", "clause": 2, "literals": literals, "hints": hints}]


def neuron(labels, verdict, *steps, **claim):
    claim = XOR | {"architecture": [2, 1], "labels": [labels], "verdict": verdict} | claim
    return [header(**claim), *steps]


def weights(*values, node=2):
    *own, bias = map(str, values)
    return {"rule": "unit", "node": node, "weights": own, "bias": bias}


def witness(rows, multipliers="1111"):
    return {"rule": "witness", "output": 0, "rows": rows, "multipliers": list(multipliers)}


def single(**changes):
    return {"inputs": 2, "units": [unit([0, 1], **changes)], "outputs": [2]}


SOUND["derive"] = derive([1], [1])
FORGED |= {
    "reach no conflict": [derive([], [1]), derive([], [])],
    "names no clause": [derive([], [2])],
    "forces nothing": [derive([], [1], start="threshold")],
    "wrong at row 2": [neuron("0001", "yes", weights(2, 1, -2))],
    "has no weights": [
        neuron("0001", "yes"),
        neuron("0001", "yes", weights(1, 1, 0, node=4), **on([2, 2, 1])),
    ],
    "given twice": [neuron("0001", "yes", weights(1, 1, -2), weights(1, 1, -2))],
    "must be integers": [neuron("0001", "yes", weights(1, "1/2", -1))],
    "weight is negative": [neuron("1110", "yes", weights(-1, -1, 1), **on(single(**NONNEGATIVE)))],
    "has no bias": [neuron("0001", "yes", weights(1, 1, -2), **on(single(**NO_BIAS)))],
    "weighted sums differ": [
        neuron("0111", "no", witness([1, 2, 3, 4])),
        neuron("0110", "no", witness([1, 2, 3, 4], "1112")),
        neuron("0110", "no", witness([1, 2, 3, 4]), **on(single(degree=2))),
    ],
    "one point with both labels": [neuron("0110", "no", witness([1, 2, 3, 4]), **on([2, 2, 1]))],
    "output 0: no witness": [neuron("0001", "yes", weights(1, 1, -2), outputs=["no"])],
    "unknown field": [neuron("0110", "no", witness([1, 2, 3, 4]), weights="ternary")],
    "must be yes or no": [neuron("0110", "unknown")],
}


def of_kind(restriction="real", **changes):
    return {"unit": {"degree": 1, "restriction": restriction, "has_bias": True} | changes}


def tried(rows):
    return {"rule": "witness", "output": 0, "rows": rows}


SHARED, RELU = wiring(second={"shares": 2}), {"architecture": [2, 2, 1], "hidden": "relu"}
STEEP = {"true": [side(2, 0, 1, 1), side(2, 2, 0, 1)], "false": [side(2, 1, 1, 1)]}
XOR_BY_RELU = weights(1, 1, 0), weights(1, 1, -1, node=3), weights(1, -2, -1, node=4)
SOUND["threshold by trial"] = premise("threshold", claim=of_kind("sign"), **STEEP)
SOUND["threshold of shared units"] = square(1, 1, 1, 1, node=3, claim=on(SHARED))
FORGED |= {
    "some allowed weights fit": [
        premise("threshold", claim=of_kind("-3..3"), **STEEP),
        neuron("0101", "no", tried([1, 2, 3, 4]), **of_kind("ternary")),
        neuron("1010", "no", tried([1, 2, 3, 4]), **of_kind("ternary", has_bias=False)),
    ],
    "not from a finite set": [premise("threshold", **STEEP), neuron("0110", "no", tried([1, 2]))],
    "not the vector of a point": [premise("threshold", [side(2, 1, 0, 0)], claim=of_kind("sign"))],
    "is strict": [premise("threshold", claim=of_kind("ternary"), **OPPOSITE)],
    "be negated": [
        premise("orient", [side(4, 1, 0, 0)], claim=claim, node=2)
        for claim in (of_kind("sign"), on(SHARED))
    ],
    "rule out the symmetries": [order([], [], 0, s, architecture=SHARED) for s in (SWAP, MIRROR)],
    "weight is not allowed": [neuron("0101", "yes", weights(1, 0, -1), **of_kind("sign"))],
    "unknown restriction": [neuron("0110", "no", **of_kind("2..1"))],
    "shared weights differ": [neuron("0110", "yes", *XOR_BY_RELU, **on(SHARED))],
    "unlike one": [neuron("0110", "no", **on(wiring(second={"shares": 2, "degree": 2})))],
    "their own kinds": [neuron("0110", "no", **on(SHARED), **of_kind("sign"))],
    "only of threshold units": [premise("label", [fires(4, 2)], claim=RELU, output=0, row=2)],
    "unknown hidden units": [neuron("0110", "no", **RELU | {"hidden": "tanh"})],
    "wrong at row": [neuron("0110", "yes", *XOR_BY_RELU, **on([2, 2, 1]))],
}


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_step_is_admitted(name):
    assert fault(SOUND[name]) == UNFINISHED


def test_whole_small_certificates():
    assert fault(neuron("0001", "yes", weights(1, 1, -2))) is None
    assert fault(neuron("0110", "no", witness([1, 2, 3, 4]))) is None
    assert fault(neuron("0101", "no", tried([1, 2, 3, 4]), **of_kind("sign"))) is None
    assert fault(neuron("0110", "yes", *XOR_BY_RELU, **RELU)) is None


@pytest.mark.parametrize("complaint", FORGED)
def test_a_forged_step_is_rejected(complaint):
    for records in FORGED[complaint]:
        assert complaint in fault(records)
