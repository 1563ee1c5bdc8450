"""Certificates of bounds for other wirings and kinds: honest ones pass, and forged ones do not."""

from contextlib import suppress
from fractions import Fraction
from math import log2

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import TESTS
from support.certificates import fault, header, load, mutations
from threshcap.proofs.checker import Unreadable

REAL = {"degree": 1, "restriction": "real", "has_bias": True}
SIGN = REAL | {"restriction": "sign"}
PLAN = {"rule": "plan", "first": 2, "last": 2, "carried": [2], "selectors": [0]}
GATED = {"rule": "gated", "layer": 2}
SAMPLES = sorted((TESTS / "samples").glob("bounds-*.jsonl"))


def windows(first=REAL, top=REAL, outputs=(5,)):
    """Two windows that share their weights, under one unit."""
    units = [{"sources": [0, 1], **first}, {"sources": [1, 2], "shares": 3, **first}]
    units.append({"sources": [3, 4], **top})
    return {"architecture": {"inputs": 3, "units": units, "outputs": list(outputs)}}


def embedded(copies, *parts):
    listed = [{"layers": layers, "step": PLAN} for layers in parts]
    return {"rule": "embedded", "copies": copies, "parts": listed}


def certificate(claim, step, bits=None):
    is_upper = step["rule"] in ("units", "rough", "layers")
    ends = {"lower": "0", "upper": "1000000"}
    if bits is not None:
        ends["upper" if is_upper else "lower"] = str(Fraction(bits))
    first = header(kind="bounds", **{"points": {"cube": 3}, **claim}, **ends)
    return [first, step, {"rule": "constants" if is_upper else "rough"}]


SKIPS = {"architecture": [3, 1, 1, 1], "skip": True}
RELU = {"architecture": [3, 2, 1], "hidden": "relu"}
AND = {"architecture": [3, 2, 1], "readout": "and"}
CONTAINED = {"rule": "contained", "step": PLAN | {"carried": [3]}}
TOP = embedded([[3, 0]], [[0, 1], [5]])


@pytest.mark.parametrize(
    ("claim", "step", "functions"),
    [
        (windows(), {"rule": "units"}, 14 * 14),
        (windows(), {"rule": "rough"}, (2 * 8**2) ** 3),
        (windows(outputs=(3, 4, 5)), {"rule": "constants"}, 4),
        (windows(), TOP, 14),
        (windows(), embedded([[5, 1]], [[1, 2], [4]]), 14),
        (SKIPS, {"rule": "merged", "layers": [], "step": PLAN | {"carried": [3]}}, 104),
        ({"architecture": [3, 1], "unit": SIGN}, {"rule": "units"}, 8 * 5),
        ({"architecture": [3, 1], "unit": SIGN}, GATED, 8),
        (AND, CONTAINED, 104),
        (AND, {"rule": "constants"}, 2),
        (AND | {"architecture": [3, 1, 1], "unit": SIGN}, {"rule": "units"}, 8 * 5),
        (RELU, {"rule": "rough"}, (2 * 8**3) ** 2 * 2 * 8**8),
        (RELU | {"architecture": [3, 3, 1]}, CONTAINED, 104),
        ({"architecture": [3, 9, 1], "unit": REAL | {"fan_in": 1}}, {"rule": "units"}, 12 * 36),
    ],
)
def test_each_rule_proves_just_so_much(claim, step, functions):
    is_upper = step["rule"] in ("units", "rough")
    bits = min(log2(functions), 8) if step["rule"] == "units" else log2(functions)
    outward = 1e-9 if is_upper else -1e-9
    assert fault(certificate(claim, step, bits + outward)) is None
    assert "does not reach" in fault(certificate(claim, step, bits - outward))


HALVES = [[x, y, "0"] for x in ("0", "1/2") for y in "01"]


@pytest.mark.parametrize(
    ("claim", "step", "message"),
    [
        (windows(), embedded([], [[0, 1], [5]]), "all of the layer below"),
        (windows(), embedded([[3, 0]], [[1, 2], [5]]), "all of the layer below"),
        (windows(), embedded([], [[0, 1], [3]]), "does not reach the outputs"),
        (windows(), embedded([[3, 2]], [[0, 1], [5]]), "out of range"),
        (windows(), embedded([[3, 0]], [[0, 0], [5]]), "increasing"),
        (windows(), embedded([], [[3, 4], [5]]), "begins with inputs"),
        (windows(), embedded([[3, 0]], [[0, 1], [5]], [[0, 1], [5]]), "used twice"),
        (windows(outputs=(3, 4)), embedded([], [[0, 1], [3]], [[1, 2], [4]]), "used twice"),
        (windows(first=SIGN), TOP, "cannot copy"),
        (windows(first=REAL | {"has_bias": False}), TOP, "cannot copy"),
        (windows(first=REAL | {"restriction": "-1..0"}), TOP, "cannot copy"),
        (windows(top=SIGN), TOP, "unrestricted"),
        (windows(top=REAL | {"fan_in": 1}), TOP, "unrestricted"),
        (windows(top=SIGN), embedded([[3, 0]], [[0], [5]]), "cannot be idle"),
        (windows(top=SIGN), embedded([], [[1], [3], [5]]), "differ in kind"),
        (windows(top=REAL | {"gate": "or"}), TOP, "no choice"),
        (windows() | {"points": HALVES}, TOP, "all of the layer below"),
        (windows(), PLAN, "needs widths"),
        (windows() | {"skip": True}, TOP, "their own sources"),
        (SKIPS, {"rule": "layers"}, "skip connections"),
        (SKIPS, TOP, "listed units"),
        (RELU, {"rule": "layers"}, "ReLU"),
        (RELU, {"rule": "formula"}, "ReLU"),
        (RELU, PLAN, "last hidden layer"),
        (RELU, GATED | {"layer": 3}, "last hidden layer"),
        (RELU | {"unit": SIGN}, GATED, "one plain hidden layer"),
        (RELU | {"skip": True}, GATED, "one plain hidden layer"),
        (RELU | {"architecture": [3, 2, 2, 1]}, GATED, "one plain hidden layer"),
        (AND, PLAN, "last hidden layer"),
        (AND, {"rule": "contained", "step": {"rule": "layers"}}, "a lower end"),
        (AND | {"readout": None}, GATED, "unknown gate"),
        (AND | {"architecture": [3, 2, 2]}, GATED, "one gate"),
        (AND | {"architecture": [3, 1]}, GATED, "one gate"),
        (AND | {"unit": REAL | {"has_bias": False}}, GATED, "no OR"),
        (AND | {"unit": SIGN | {"degree": 2}}, GATED, "no duals"),
        (AND | {"skip": True}, {"rule": "merged", "layers": [], "step": PLAN}, "a readout"),
        (SKIPS, CONTAINED, "unknown rule"),
        (SKIPS | {"degree": 2}, GATED, "degree"),
        (SKIPS | {"skip": False}, GATED, "true or absent"),
        (SKIPS, {"rule": "merged", "layers": [4], "step": PLAN}, "must be hidden"),
        (SKIPS, {"rule": "merged", "layers": [], "step": {"rule": "layers"}}, "a lower end"),
        (SKIPS | {"unit": SIGN}, {"rule": "merged", "layers": [], "step": GATED}, "idle"),
        (SKIPS | {"unit": SIGN | {"has_bias": False}}, GATED, "idle"),
        (SKIPS | {"points": HALVES}, GATED | {"columns": [0, 1]}, "not 0 and 1"),
        (SKIPS | {"points": HALVES, "unit": SIGN}, GATED | {"columns": [1]}, "other columns"),
        (SKIPS | {"points": HALVES}, GATED, "columns"),
        (
            {"architecture": [3, 1, 1], "unit": REAL},
            {"rule": "merged", "layers": []},
            "needs skips",
        ),
    ],
)
def test_forged_steps_are_rejected(claim, step, message):
    assert message in fault(certificate(claim, step))


@given(st.data())
def test_damage_never_crashes_the_checker(data):
    records = load(data.draw(st.sampled_from(SAMPLES)))
    assert fault(records) is None
    with suppress(Unreadable):
        fault(data.draw(mutations(records)))
