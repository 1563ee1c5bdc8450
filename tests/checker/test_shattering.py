"""Forgeries of each kind of evidence that a set is shattered."""

import pytest

from support import TESTS
from support.certificates import fault, header, load

NAMES = ["classes", "faces", "sweep", "axes"]
PLAIN = {"degree": 1, "restriction": "real", "has_bias": True}


def sample(name):
    return load(TESTS / "samples" / f"v1-shattering-{name}.jsonl")


def with_claim(name, **changes):
    records = sample(name)
    records[0]["claim"] |= changes
    return records


@pytest.mark.parametrize("name", NAMES)
def test_every_dropped_or_repeated_line(name):
    records = sample(name)
    assert fault(records) is None
    for k in range(1, len(records)):
        if records[k]["rule"] != "input map":  # The others may generate it.
            assert fault(records[:k] + records[k + 1 :])
            assert fault(records[: k + 1] + records[k:])


@pytest.mark.parametrize("name", NAMES)
def test_one_more_point(name):
    points = sample(name)[0]["claim"]["points"]
    assert fault(with_claim(name, points=[*points, ["7"] * len(points[0])]))
    assert "distinct" in fault(with_claim(name, points=[*points[:-1], points[0]]))


@pytest.mark.parametrize(
    ("name", "changes", "complaint"),
    [
        ("faces", {"unit": PLAIN | {"restriction": "nonnegative"}}, "on no face"),
        ("faces", {"unit": PLAIN | {"has_bias": False}}, "cannot copy"),
        ("faces", {"unit": PLAIN | {"fan_in": 3}}, "pass the fan-in"),
        ("faces", {"unit": PLAIN | {"fan_in": 2}}, "cannot join so many"),
        ("faces", {"unit": PLAIN | {"restriction": "sign"}}, "cannot join so many"),
        ("faces", {"hidden": "relu", "readout": "or"}, "ReLU"),
        ("faces", {"hidden": "relu", "unit": PLAIN | {"restriction": "sign"}}, "ReLU"),
        ("faces", {"readout": "or"}, "on no face"),
        ("faces", {"readout": "majority"}, "cannot join so many"),
        ("faces", {"architecture": [6, 3, 2]}, "one output"),
        ("faces", {"architecture": [6, 3, 1, 1]}, "end at the output"),
        ("sweep", {"unit": PLAIN | {"restriction": "ternary"}}, "needs free units"),
        ("sweep", {"readout": "and"}, "needs free units"),
        ("axes", {"unit": PLAIN | {"restriction": "0..1"}}, "the origin too"),
        ("axes", {"unit": PLAIN | {"has_bias": False}}, "the origin too"),
        ("classes", {"unit": PLAIN | {"restriction": "nonnegative"}}, "absorb"),
    ],
)
def test_a_weaker_architecture(name, changes, complaint):
    assert complaint in fault(with_claim(name, **changes))


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"units": [6, 6, 7]}, "distinct"),
        ({"units": [6, 7]}, "faces must be a list"),
        ({"path": []}, "end at the output"),
    ],
)
def test_a_forged_subnetwork(changes, complaint):
    records = sample("faces")
    records[1] |= changes
    assert complaint in fault(records)


def test_a_plane_that_does_not_support_the_set():
    records = sample("faces")
    face = records[1]["faces"][0]
    face["plane"] = [str(-int(weight)) for weight in face["plane"]]
    assert "wrong side" in fault(records)


def one_unit(points, step, **kind):
    rows = [list(map(str, point)) for point in points]
    claim = header(kind="shattering", architecture=[2, 1], points=rows, unit=PLAIN | kind)
    return fault([claim, {"units": [2], "path": [], **step}])


def test_one_unit():
    face = {"rule": "faces", "faces": [{"rows": [1, 2, 3], "plane": ["0"] * 3}]}
    assert one_unit([(0, 0), (1, 1), (2, 3)], face) is None
    assert "not independent" in one_unit([(0, 0), (1, 1), (2, 2)], face)
    assert "not independent" in one_unit([(0, 0), (1, 1), (2, 3)], face, has_bias=False)
    assert "real weights" in one_unit([(0, 0), (1, 1), (2, 3)], face, restriction="ternary")
    axes = {"rule": "axes"}
    assert one_unit([(-1, 0), (0, -1)], axes, restriction="0..1", has_bias=False) is None
    assert "cannot do it" in one_unit([(1, 0), (0, 1)], axes, restriction="0..1", has_bias=False)
    assert "cannot do it" in one_unit([(1, 0), (0, 1)], axes, restriction="1..1")
    assert "unit vectors" in one_unit([(1, 0), (-1, 0)], axes)
    assert "unit vectors" in one_unit([(1, 0), (1, 1)], axes)


@pytest.mark.parametrize(
    ("second", "output", "complaint"),
    [
        ({}, {}, None),
        ({"shares": 2}, {}, "shared"),
        ({"sources": [1]}, {}, "does not read every input"),
        ({}, {"sources": [0, 3]}, "not connected"),
        ({}, {"sources": [0, 2, 3], "restriction": "sign"}, "cannot be constant"),
    ],
)
def test_a_sweep_in_a_graph(second, output, complaint):
    units = [
        PLAIN | {"sources": [0, 1]} | fields
        for fields in ({}, second, {"sources": [2, 3]} | output)
    ]
    wiring = {"inputs": 2, "units": units, "outputs": [4]}
    claim = header(kind="shattering", architecture=wiring, points=[[str(k), "0"] for k in range(3)])
    found = fault([claim, {"rule": "sweep", "units": [2, 3], "path": [4]}])
    assert complaint in found if complaint else found is None
