"""The certificate that no width works: each kind of evidence, and forgeries of it."""

import random

import pytest

from support import TESTS
from support.certificates import fault, header, load
from threshcap import realize, verify, width
from threshcap.proofs.checker import Unreadable, every_width

IMPOSSIBLE = [
    ("a & ~b", {"weights": "nonnegative"}),
    ("a & ~b", {"weights": "nonnegative", "skip": True, "degree": 2}),
    ("a ^ b", {"fan_in": 1}),
    ("a ^ b", {"fan_in": 1, "readout": "majority"}),
    ("a ^ b", {"fan_in": 1, "readout": "and"}),
    ("a & ~b", {"weights": "nonnegative", "readout": "or"}),
    ("a & ~b", {"weights": "1..3", "skip": True}),
    ("a | b", {"weights": "1..2", "bias": False}),
    ("parity:3", {"fan_in": 2}),
]


@pytest.mark.parametrize(("function", "options"), IMPOSSIBLE)
def test_no_width_works(function, options, tmp_path):
    result = width(function, cert=tmp_path / "c", **options)
    assert (result.verdict, result.basis) == ("no", "certified")
    assert verify(tmp_path / "c", against=function).statement.startswith("no network with one")


def test_points_that_no_unit_tells_apart():
    result = width([["1/2", 1], [1, 2], [0, 1]], [0, 1, 1], bias=False)
    assert (result.verdict, result.basis) == ("no", "certified")


@pytest.mark.parametrize("seed", range(40))
def test_every_forged_obstacle_is_rejected(seed):
    """Random multipliers, after true refutations, never rule out labels that some width gives."""
    generator, records = random.Random(seed), sample()
    function = generator.choice(["0001", "0111", "0101", "1111", "0000"])
    records[0]["claim"]["labels"] = [function]
    records[0]["claim"] |= generator.choice([{}, {"skip": True}, {"readout": "majority"}])
    records[1]["multipliers"] = [str(generator.randint(1, 2)) for _ in records[1]["rows"]]
    assert fault(records)


def sample(**changes):
    """Nonnegative weights cannot give a & ~b."""
    first, *steps = load(TESTS / "samples" / "width-none.jsonl")
    return [header(**first["claim"] | changes), *steps]


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"hidden": "relu"}, "needs threshold units"),
        ({"unit": {"degree": 1, "restriction": "real", "has_bias": True}}, "sums differ"),
        ({"labels": ["0001"]}, "can raise the sum"),
        ({"labels": ["0101"]}, "a bias can raise the sum"),
        ({"labels": ["0001"], "readout": "or"}, "a unit may do that"),
        ({"verdict": "yes", "width": 1}, "a width must come first"),
    ],
)
def test_a_forged_claim(changes, complaint):
    assert complaint in fault(sample(**changes))


def test_forged_steps():
    head, step, unit, *proof = sample()
    assert fault([head, step, unit, *proof]) is None
    assert "a weight can raise the sum" in fault([head, step])
    assert "no witness" in fault([head, step, unit])
    assert "must come first" in fault([head, step, *proof])
    assert "must be a string" in fault([head, step, unit | {"labels": 1}])
    assert "must be positive" in fault([head, step | {"multipliers": ["0", "0"]}, unit, *proof])


def test_a_sum_that_can_be_zero():
    """With all weights 0 and no bias, every output fires."""
    kind = {"degree": 1, "restriction": "0..0", "has_bias": False}
    step = {"rule": "every width", "rows": [1], "outputs": [0], "multipliers": ["1"]}
    assert "no inequality is strict" in fault([sample(unit=kind, labels=["1111"])[0], step])
    assert fault([sample(unit=kind, labels=["0111"])[0], step]) is None


def test_an_or_needs_one_unit_for_each_one_only():
    head = sample(labels=["0110"], readout="or")[0]
    del head["claim"]["unit"]
    step = {"rule": "every width", "rows": [1, 2, 3, 4], "outputs": [0] * 4}
    witness = {"rule": "witness", "output": 0, "rows": [1, 2, 3, 4], "multipliers": ["1"] * 4}
    unit = {"rule": "no such unit", "labels": "0110"}
    assert "a unit may do that" in fault([head, step, unit, witness])


def test_a_fan_in_bounds_only_so_many_units(tmp_path):
    realize("a ^ b", arch="2-1-1", fan_in=2, cert=tmp_path / "c")
    first, *steps = load(tmp_path / "c")
    claim = {key: first["claim"][key] for key in first["claim"].keys() - {"outputs"}}
    head = header(**claim | {"kind": "width", "width": None})
    assert "one width only" in fault([head, {"rule": "width", "width": 1}, *steps])


@pytest.mark.parametrize(("most", "complaint"), [(1, "of a hidden unit"), (4, "products of units")])
def test_too_many_functions(most, complaint, monkeypatch):
    monkeypatch.setattr(every_width, "MAX_TABLES", most)
    monkeypatch.setattr(every_width, "MAX_PRODUCTS", most)
    head, step, *_ = sample(unit={"degree": 2, "restriction": "nonnegative", "has_bias": True})
    with pytest.raises(Unreadable, match=complaint):
        fault([head, step])
