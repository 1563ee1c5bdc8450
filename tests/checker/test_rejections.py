"""Forged cases for the rejections that no other file meets, and a test that none is left out."""

import os
import re
import subprocess
import sys

import pytest

from support import TESTS
from support.certificates import fault, header, load
from threshcap.proofs.checker import Unreadable, check_file

PLAIN = {"degree": 1, "restriction": "real", "has_bias": True}
SIGN = PLAIN | {"restriction": "sign"}
RIGID = SIGN | {"has_bias": False}
CORNER = [["0", "0"], ["1", "0"], ["0", "1"]]


def test_every_rejection_has_a_forged_case():
    """The folder runs again in one process, so that it does not matter how this run is split."""
    command = [sys.executable, "-m", "pytest", "-p", "support.rejections", TESTS / "checker"]
    command += ["-q", "--tb=no", "-p", "no:cacheprovider"]
    variables = {key: text for key, text in os.environ.items() if not key.startswith("PYTEST_")}
    variables["PYTHONPATH"] = os.pathsep.join([str(TESTS), *filter(None, sys.path)])
    report = subprocess.run(command, env=variables, capture_output=True, text=True).stdout
    assert re.search("the checker has [1-9]", report), report
    if unmet := re.findall("never met: (.*)", report):
        pytest.fail("\n".join(["no plain test in tests/checker meets:", *unmet]), pytrace=False)


def sample(name, *steps, **changes):
    """A stored certificate with another claim, and with other steps if any are given."""
    first, *stored = load(TESTS / "samples" / f"{name}.jsonl")
    return [header(**first["claim"] | changes), *(steps or stored)]


def wiring(inputs, *units, outputs=None):
    listed = [PLAIN | {"sources": sources} | fields for sources, fields in units]
    return {"inputs": inputs, "units": listed, "outputs": outputs or [inputs + len(units) - 1]}


def realizing(*steps, **changes):
    claim = {"architecture": [2, 1], "points": {"cube": 2}, "labels": ["0110"], "verdict": "no"}
    return [header(kind="realizability", **claim | changes), *steps]


def bounding(*steps, **changes):
    claim = {"architecture": [2, 1], "points": CORNER, "lower": "0", "upper": "99"}
    return [header(kind="bounds", **claim | changes), *steps]


def counting(*steps, **changes):
    claim = {"architecture": [2, 1], "points": CORNER, "count": "8"}
    return [header(kind="count", **claim | changes), *steps]


def shattering(architecture, rule, units, path, points=CORNER, unit=None, **fields):
    claim = {"architecture": architecture, "points": points} | ({"unit": unit} if unit else {})
    return [
        header(kind="shattering", **claim),
        {"rule": rule, "units": units, "path": path, **fields},
    ]


def face(rows, *plane):
    return {"rows": rows, "plane": list(map(str, plane))}


def unit(node, *weights, bias=0):
    return {"rule": "unit", "node": node, "weights": list(map(str, weights)), "bias": str(bias)}


def variable(**fields):
    return {"rule": "variable", "variable": 1, "node": 2, **fields}


def width(size):
    return {"rule": "width", "width": size}


def lifted(monomials, rule="layers"):
    return {"rule": rule, "monomials": monomials}


def exhausted(inputs, rows, most=99):
    """A claim that no bounded weights without a bias give both labels to a point of ones."""
    step = {"rule": "witness", "output": 0, "rows": list(range(1, rows + 1))}
    claim = {"points": [["1"] * inputs] * rows, "labels": ["1" + "0" * (rows - 1)]}
    kind = RIGID | {"restriction": f"-{most}..{most}"}
    return realizing(step, architecture=[inputs, 1], unit=kind, **claim)


# (u OR c) AND c is c, which reads one input.
TWO_GATES = wiring(2, ([0, 1], {}), ([0], {}), ([2, 3], {"gate": "or"}), ([3, 4], {"gate": "and"}))
FORCED_SOURCE = wiring(2, ([0], {"gate": "or"}), ([0, 1, 2], {"restriction": "1..2"}))
NO_SUCH_UNIT = SIGN | {"fan_in": 1}
TWO_WIDE = {"architecture": [1, 2, 1], "points": [["1"]], "labels": ["1"], "width": 2}
TWO_WIDE_NETWORK = [width(2), unit(1, 1), unit(2, 1), unit(3, 1, 1)]
LISTED = {"architecture": wiring(2, ([0, 1], {}))}
LINE = [[str(k), "0"] for k in range(1001)]

FORGED = [
    # The question
    ("no kind of its own", realizing(architecture=wiring(2, ([0, 1], SIGN | {"gate": "or"})))),
    (
        "no kind of its own",
        realizing(architecture=wiring(2, ([0, 1], {"gate": "or", "fan_in": 1}))),
    ),
    ("0 among the weights", realizing(unit=NO_SUCH_UNIT)),
    ("0 among the weights", realizing(architecture=wiring(2, ([0, 1], NO_SUCH_UNIT)))),
    ("0 among the weights", shattering([2, 1], "axes", [2], [], CORNER[:2], NO_SUCH_UNIT)),
    ("0 among the weights", bounding({"rule": "constants"}, unit=NO_SUCH_UNIT)),
    ("0 among the weights", counting(unit=NO_SUCH_UNIT)),
    ("0 among the weights", sample("v1-width", unit=NO_SUCH_UNIT)),
    ("0 among the weights", sample("v1-optimum-weights", unit=NO_SUCH_UNIT)),
    ("true or false", realizing(unit=PLAIN | {"has_bias": 1})),
    ("needs degree 1", realizing(unit=PLAIN | {"degree": 2, "fan_in": 1})),
    ("limit of 2,000,000 weights", realizing(architecture=[99, 1], unit=PLAIN | {"degree": 9})),
    ("a label is", realizing(labels=["011x"])),
    ("all positive", realizing(architecture=[2, 0, 1])),
    ("one gate of a layer", realizing(readout="or")),
    ("earlier nodes", realizing(architecture=wiring(2, ([0, 2], {})))),
    ("distinct units", realizing(architecture=wiring(2, ([0, 1], {}), outputs=[1]))),
    # The file
    ("needs a rule", realizing({"node": 2})),
    ("lacks a version", [{"format": "threshcap-certificate", "claim": {}}]),
    ("must be an object", realizing(unit=[])),
    ("must be integers", realizing(architecture=[2, 1.0])),
    ("must be strings", counting(points=[[0, 0]])),
    ("200,000 digits", counting(count="1" * 200_001)),
    # Realizability
    ("yes, no or unknown", realizing(outputs=["maybe"])),
    ("no such weight", realizing(variable(means="nonzero", weights=[2], least=1))),
    ("unknown meaning", realizing(variable(means="rises", rows=[1, 2]))),
    (
        "0 is not a literal",
        realizing(
            variable(means="fires", row=1),
            {"rule": "label", "output": 0, "row": 1, "clause": 1, "literals": [-1]},
            {"rule": "derive", "clause": 2, "literals": [-1, 0], "hints": [1]},
        ),
    ),
    ("search of weights", exhausted(inputs=1, rows=2000)),
    ("search of weights", exhausted(inputs=1, rows=2, most=10**7)),
    ("search of weights", exhausted(inputs=6, rows=99)),
    (
        "sources of a leading unit",
        realizing(
            {"rule": "symmetry", "symmetry": 1, "swap": [2, 3], "leading": 13},
            architecture=[2, 11, 1],
        ),
    ),
    # Optima
    ("unknown rule", sample("v1-optimum-weights", variable(means="fires", row=1))),
    (
        "line 3: a case is left open",
        sample(
            "v1-optimum-weights",
            *(unit(node, 1, -1, bias=1) for node in (2, 3)),
            architecture=[2, 2],
            labels=["01010"] * 2,
            outputs=["yes"] * 2,
        ),
    ),
    # Width
    ("not one hidden layer", sample("v1-width", architecture=[3, 2, 1, 1])),
    ("yes or no", sample("v1-width", verdict="unknown")),
    ("no width", sample("v1-width", width=2)),
    ("skip must be true", sample("readout", skip=True)),
    ("given twice", sample("v1-width", *TWO_WIDE_NETWORK, width(2), **TWO_WIDE)),
    ("a width must come first", sample("v1-width", unit(3, 1, 1, 1))),
    ("one width only", sample("v1-width", verdict="no", width=None)),
    ("the width itself", sample("v1-width")[:1]),
    ("cannot idle", sample("v1-width", *TWO_WIDE_NETWORK, **TWO_WIDE, unit=RIGID)),
    ("one unit less", sample("v1-width", *TWO_WIDE_NETWORK, **TWO_WIDE)),
    # Gates
    ("must come first", sample("gates", unit(2, 1, 1))),
    (
        "other inputs",
        sample(
            "gates", {"rule": "circuit", "architecture": [1, 1]}, points=[], labels=[""], unit=PLAIN
        ),
    ),
    (
        "gates in a refutation",
        sample(
            "gates", {"rule": "gates", "gates": 201}, architecture=[2, 201], labels=["0110"] * 201
        ),
    ),
    (
        "increasing order",
        sample(
            "gates",
            {"rule": "gates", "gates": 1},
            {"rule": "symmetry", "symmetry": 1, "swap": [2, 2]},
        ),
    ),
    # Counts
    ("there must be a point", counting(points=[])),
    ("points times outputs", counting(architecture=[2, 1, 7])),
    ("only maps", counting({"rule": "input map", "swap": [2, 3]}, architecture=[2, 2, 1])),
    ("points in a tree", counting(points=LINE)),
    ("inputs in a tree", counting(architecture=[10, 1], points={"cube": 10})),
    ("a branch of the tree is missing", counting()),
    ("already complete", sample("v1-count-set") + sample("v1-count-set")[1:]),
    # Shattering
    ("the only step", sample("v1-shattering-axes") + sample("v1-shattering-axes")[1:]),
    ("some labelling has no network", sample("v1-shattering-axes")[:1]),
    (
        "two fixed gates",
        shattering(TWO_GATES, "faces", [2], [4, 5], faces=[face([1, 2, 3], 0, 0, 0)]),
    ),
    ("cannot choose its weights", shattering(FORCED_SOURCE, "axes", [3], [], CORNER[1:])),
    (
        "not free",
        shattering(
            wiring(2, *[([0, 1], {"has_bias": False})] * 2, ([2, 3], {"gate": "and"})),
            "faces",
            [2, 3],
            [4],
            CORNER[1:],
            faces=[face([2], 0, -1, 0), face([1], -1, 0, 0)],
        ),
    ),
    (
        "no bias",
        shattering(
            [2, 1],
            "faces",
            [2],
            [],
            CORNER[1:],
            PLAIN | {"has_bias": False},
            faces=[face([1, 2], 1, 1, -1)],
        ),
    ),
    ("take one unit", shattering([2, 2, 1], "axes", [2, 3], [4])),
    # Bounds
    ("must be positive", bounding(degree=0)),
    ("for the degree", bounding(degree=21)),
    ("all positive", bounding(architecture=[2, 0, 1])),
    ("10,000 layers", bounding(architecture=[2] * 10_001)),
    ("units in a layer", bounding(architecture=[2, 10**19])),
    ("bits in an end", bounding(upper=str(2**1000))),
    ("every monomial", bounding(lifted([[0], [1]]), degree=2)),
    ("must be a monomial", bounding(lifted([]), degree=2)),
    ("wrong degree", bounding(lifted([[0, 1]], "rank"))),
    ("bits in a monomial", bounding(lifted([[0]]), degree=20, points=[[str(2**1000), "0"]])),
    ("words of monomials", bounding(lifted([[0]] * 2000), points=LINE)),
    ("about degree 1", bounding({"rule": "formula"}, degree=2)),
    (
        "independent rows",
        bounding(
            {"rule": "rank", "columns": list(range(301))},
            architecture=[300, 1],
            points=[["0"] * 300],
        ),
    ),
    (
        "two or more layers",
        bounding({"rule": "embedded", "copies": [], "parts": [{"layers": [[2]]}]}, **LISTED),
    ),
    ("needs a rule", bounding({"rule": "merged", "layers": []}, skip=True)),
]


@pytest.mark.parametrize(("complaint", "records"), FORGED, ids=[case[0] for case in FORGED])
def test_a_forged_case(complaint, records):
    try:
        found = fault(records)
    except Unreadable as error:
        found = str(error)
    assert complaint in found


def test_gates_may_have_idle_units_of_their_own():
    idle, gates = [([0], {})] * 2, [([2, 3], {"gate": "or"}), ([4, 5], {"gate": "and"})]
    assert fault(shattering(wiring(2, ([0, 1], {}), *idle, *gates), "axes", [2], [5, 6])) is None


def test_a_missing_file(tmp_path):
    with pytest.raises(Unreadable, match="No such file"):
        check_file(tmp_path / "missing")
