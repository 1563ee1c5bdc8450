"""Certificates of bounds: honest ones pass, and forged ones do not."""

from contextlib import suppress
from fractions import Fraction
from math import log2

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import TESTS
from support.certificates import fault, header, load, mutations
from threshcap import verify
from threshcap.proofs.checker import Unreadable
from threshcap.proofs.checker.bounds.capacity import Capacity

SQUARE = [["0", "0"], ["1", "0"], ["0", "1"], ["1", "1"]]
LINE = [["0", "1"], ["1/2", "2"], ["1", "3"], ["1", "3"]]
CUBE = {"cube": 2}
PLAN = {"first": 2, "last": 2, "carried": [2], "selectors": [0]}
EQUATION = {"columns": [0, 1, 2], "weights": ["2", "-1", "1"]}
X_IS_0 = {"columns": [0], "weights": ["1"]}

# Each with the number of functions that it shows for 2-2-1, worked out apart from the checker.
HONEST = [
    (CUBE, {"rule": "plan", **PLAN}, 14),
    (CUBE, {"rule": "plan", **PLAN, "selectors": [1]}, 4 * 4),
    (CUBE, {"rule": "outputs"}, 4),
    (CUBE, {"rule": "layers"}, 16),
    (CUBE, {"rule": "formula"}, 2**12),
    (CUBE, {"rule": "rough"}, (2 * 4**2) ** 3),
    (SQUARE, {"rule": "shattered", "columns": [0, 1], **PLAN}, 14),
    (SQUARE, {"rule": "sauer", "dimension": 2, **PLAN}, 14),
    (SQUARE, {"rule": "slices", "hyperplanes": [X_IS_0]}, 3 * 4),
    (SQUARE, {"rule": "rank", "rows": [1, 2, 3], "columns": [0, 1, 2]}, 4 * 3),
    (SQUARE, {"rule": "subset"}, 2**0.25),
    (SQUARE, {"rule": "intervals"}, 2 * (1 + 3 + 3)),
    (LINE, {"rule": "line"}, 6),
    (LINE, {"rule": "layers", "equations": [EQUATION]}, 8),
]


def certificate(points, step, claimed=None, widths=(2, 2, 1)):
    """The step, with a trivial argument for the other end."""
    is_upper = step["rule"] in ("layers", "formula", "rough")
    ends = {"lower": "0", "upper": "1000000"}
    if claimed is not None:
        ends["upper" if is_upper else "lower"] = str(Fraction(claimed))
    first = header(kind="bounds", architecture=list(widths), points=points, **ends)
    return [first, step, {"rule": "outputs" if is_upper else "layers"}]


@pytest.mark.parametrize(("points", "step", "functions"), HONEST)
def test_each_rule_proves_just_so_much(points, step, functions):
    outward = 1e-9 if Capacity([2, 2, 1], points).end(step).side == "upper" else -1e-9
    assert fault(certificate(points, step, log2(functions) + outward)) is None
    assert "does not reach" in fault(certificate(points, step, log2(functions) - outward))


@pytest.mark.parametrize(
    ("points", "step", "message"),
    [
        (CUBE, {"rule": "guess"}, "unknown rule"),
        (CUBE, {"rule": "layers", "degree": 2}, "unknown field"),
        (CUBE, {"rule": "line"}, "needs listed points"),
        (CUBE, {"rule": "layers", "equations": [X_IS_0]}, "needs listed points"),
        ({"cube": 3}, {"rule": "layers"}, "cube"),
        ([], {"rule": "line"}, "must be a point"),
        (LINE, {"rule": "plan", **PLAN}, "whole cube"),
        (LINE, {"rule": "subset"}, "more than two values"),
        (LINE, {"rule": "sauer", "dimension": 1, **PLAN}, "more than two values"),
        (LINE, {"rule": "shattered", "columns": [0], **PLAN}, "two values"),
        (LINE, {"rule": "rank", "rows": [1, 2, 3], "columns": [0, 1, 2]}, "not independent"),
        (LINE, {"rule": "rank", "rows": [3, 4], "columns": [0, 1]}, "not independent"),
        (LINE, {"rule": "rank", "rows": [2], "columns": [0]}, "two or more rows"),
        (LINE, {"rule": "layers", "equations": [X_IS_0]}, "fails an equation"),
        (LINE, {"rule": "layers", "equations": [EQUATION] * 2}, "column of its own"),
        (LINE, {"rule": "layers", "equations": [X_IS_0 | {"weights": ["0"]}]}, "cannot be 0"),
        (LINE, {"rule": "slices", "hyperplanes": [X_IS_0 | {"columns": [1]}]}, "keep a point"),
        (SQUARE[:1], {"rule": "formula"}, "below 2"),
        (SQUARE[:3], {"rule": "shattered", "columns": [0, 1], **PLAN}, "not shattered"),
        (SQUARE, {"rule": "shattered", "columns": [0, 0], **PLAN}, "increasing"),
        (SQUARE, {"rule": "shattered", "columns": [0], **PLAN}, "first carried width"),
        ([[*f"{1 << k:05b}"] for k in range(5)], {"rule": "sauer", "dimension": 2}, "too few"),
    ],
)
def test_forged_steps(points, step, message):
    inputs = len(points[0]) if type(points) is list and points else 2
    assert message in fault(certificate(points, step, widths=(inputs, 2, 1)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"first": 1}, "first active layer"),
        ({"last": 5}, "last active layer"),
        ({"carried": [6, 3]}, "first carried width"),
        ({"carried": [5, 6]}, "cannot grow"),
        ({"carried": [5, 4]}, "too narrow"),
        ({"carried": [5, -1]}, "out of range"),
        ({"selectors": [1, 4]}, "more bits than there are"),
        ({"selectors": [5, 1]}, "more bits than there are"),
        ({"last": 4, "carried": [4, 2, 1], "selectors": [0, 0, 1]}, "cannot have a selector"),
        ({"first": 4, "last": 4, "carried": [6, 4, 4], "selectors": [1, 0, 0]}, "have a selector"),
    ],
)
def test_forged_plans(change, message):
    step = {"rule": "plan", "first": 2, "last": 3, "carried": [5, 3], "selectors": [1, 1]}
    assert fault(certificate({"cube": 6}, step, widths=(6, 4, 4, 1))) is None
    assert message in fault(certificate({"cube": 6}, step | change, widths=(6, 4, 4, 1)))


def test_rules_that_need_other_widths():
    assert "below 2" in fault(certificate(CUBE, {"rule": "formula"}, widths=(2, 1, 3)))
    assert "hidden layer" in fault(certificate(SQUARE, {"rule": "intervals"}, widths=(2, 9)))


def test_each_end_needs_one_argument():
    first, lower, upper = certificate(CUBE, {"rule": "outputs"})
    assert "no argument" in fault([first, lower])
    assert "no argument" in fault([first, upper])
    assert "already has" in fault([first, lower, lower])


@pytest.mark.parametrize(("points", "step", "functions"), HONEST[::3])
@given(data=st.data())
def test_damage_never_crashes_the_checker(points, step, functions, data):
    with suppress(Unreadable):
        found = fault(data.draw(mutations(certificate(points, step))))
        assert found is None or found.startswith(("line ", "at the end"))


def test_stored_samples_name_their_lemmas():
    stack, points = (TESTS / "samples" / f"v1-bounds-{name}.jsonl" for name in ("cube", "points"))
    assert [step["rule"] for step in load(stack)[1:]] == ["plan", "layers"]
    names = {lemma.split()[0] for lemma in verify(stack).lemmas}
    assert names == {"flats", "hidden", "regions", "slicing", "stacking"}
    assert "(16 distinct)" in verify(points).statement
