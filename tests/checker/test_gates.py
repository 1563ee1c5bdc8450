"""Certificates of the kind `gates` reject forged evidence."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import TESTS, brute
from support.certificates import fault, header, load

KIND = {"degree": 1, "restriction": "real", "has_bias": True, "fan_in": 2}
TWO_OUTPUTS = {"architecture": [2, 2], "points": {"cube": 2}, "labels": ["0110", "0001"]}


@pytest.fixture
def records():
    """The three gates of a ^ b, with fan-in 2 and depth 2."""
    return load(TESTS / "samples" / "gates.jsonl")


def claiming(records, **changes):
    return [records[0] | {"claim": records[0]["claim"] | changes}, *records[1:]]


def test_both_sides_are_needed(records):
    one, two = (k for k, step in enumerate(records) if step.get("rule") in ("gates", "cascade"))
    assert fault(records) is None
    assert "no circuit of that size" in fault(records[:1] + records[one:])
    assert "not refuted" in fault(records[:two])
    assert "go up by one" in fault(records[:one] + records[two:])
    assert "no complete refutation" in fault(records[:-1])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"lower": 2, "upper": 2}, "no circuit of that size"),
        ({"lower": 4, "upper": None}, "not refuted"),
        ({"lower": None, "upper": None}, "not refuted"),
        ({"lower": 4}, "cross"),
        ({"depth": 1}, "too deep"),
        ({"unit": KIND | {"fan_in": 3}}, "another kind"),
        ({"unit": KIND | {"has_bias": False}}, "not a kind of gate"),
        ({"unit": KIND | {"restriction": "sign"}}, "needs 0 among the weights"),
        ({"labels": ["0111"]}, "wrong at row 4"),
        ({"readout": "and"}, "unknown field"),
    ],
)
def test_a_forged_claim(records, changes, message):
    assert message in fault(claiming(records, **changes))


@given(
    st.lists(
        st.sampled_from([-(2**15), -(2**14), -2, -1, 0, 1, 2**14 - 1, 2**14]),
        min_size=6,
        max_size=6,
    ),
    st.sampled_from([{"cube": 3}, [[0, 1, 1], [1, 0, 0], [1, 1, 0]], [[0, 1, 2], [1, 0, 0]]]),
    st.data(),
)
def test_a_circuit_with_one_wrong_label(numbers, points, data):
    """The sums come near the ends of the two bytes in which gates on bits are evaluated."""
    a, b, c, d, e, f = numbers
    rows = brute.cube(3) if "cube" in points else points
    values = [int(d * y + e * (a * x + b * z + c >= 0) + f >= 0) for x, y, z in rows]
    units = [KIND | {"sources": [0, 2]}, KIND | {"sources": [1, 3]}]
    steps = [
        {"rule": "circuit", "architecture": {"inputs": 3, "units": units, "outputs": [4]}},
        {"rule": "unit", "node": 3, "weights": [str(a), str(b)], "bias": str(c)},
        {"rule": "unit", "node": 4, "weights": [str(d), str(e)], "bias": str(f)},
    ]
    listed = points if "cube" in points else [list(map(str, row)) for row in points]

    def fault_of_values():
        asked = {"architecture": [3, 1], "unit": KIND, "points": listed, "lower": 1, "upper": 2}
        return fault([header(kind="gates", labels=["".join(map(str, values))], **asked), *steps])

    assert fault_of_values() is None
    values[row := data.draw(st.integers(0, len(rows) - 1))] ^= 1
    assert f"wrong at row {row + 1}" in fault_of_values()


def test_several_outputs_have_no_fixed_cascade():
    head = header(kind="gates", **TWO_OUTPUTS, lower=3)
    assert "need not be the last" in fault([head, {"rule": "cascade", "gates": 2}])


def test_a_witness_refutes_no_size():
    head = header(kind="gates", **TWO_OUTPUTS, lower=3)
    witness = {"rule": "witness", "output": 0, "rows": [1, 2, 3, 4], "multipliers": ["1"] * 4}
    assert "one wiring only" in fault([head, {"rule": "gates", "gates": 2}, witness])


@pytest.mark.parametrize(
    ("restriction", "rows", "message"),
    [
        ("nonnegative", [2, 4], None),
        ("real", [2, 4], "do not conflict"),
        ("nonnegative", [2, 1], "do not conflict"),
        ("nonnegative", [1, 2], "not a 1 and a 0"),
    ],
)
def test_conflicts(restriction, rows, message):
    head = header(kind="gates", **TWO_OUTPUTS, unit=KIND | {"restriction": restriction})
    found = fault([head, {"rule": "conflict", "output": 0, "rows": rows}])
    assert message in found if message else found is None


MEANINGS = [
    {"means": "output", "node": 2, "output": 0},
    {"means": "output", "node": 2, "output": 1},
    {"means": "output", "node": 3, "output": 0},
    {"means": "output", "node": 3, "output": 1},
    {"means": "fires", "node": 2, "row": 1},
    {"means": "fires", "node": 2, "row": 2},
    {"means": "fires", "node": 3, "row": 1},
    {"means": "nonzero", "node": 3, "weights": [2], "least": 1},
    {"means": "deep", "node": 3, "depth": 2},
    {"means": "deep", "node": 3, "depth": 3},
]
LABEL = {"rule": "label", "node": 2, "output": 0, "row": 1}
ORDER = {"rule": "order", "symmetry": 0, "position": 0}
DEPTH = {"rule": "depth", "source": 2, "node": 3, "depth": 1}


def fault_of_clause(step, literals, restriction="real"):
    records = [
        header(kind="gates", **TWO_OUTPUTS, unit=KIND | {"restriction": restriction}, lower=3),
        {"rule": "gates", "gates": 2},
        {"rule": "symmetry", "symmetry": 0, "swap": [2, 3]},
        *({"rule": "variable", "variable": k, **own} for k, own in enumerate(MEANINGS, 1)),
        {**step, "clause": 1, "literals": literals},
    ]
    found = fault(records)
    return None if found.startswith("at the end") else found


@pytest.mark.parametrize(
    ("step", "sound", "forged"),
    [
        (LABEL, [-1, -5], [[-5], [-2, -5], [-1, 5], [-1, -6]]),
        ({"rule": "selected", "output": 0}, [1, 3], [[1], [1, 4], [1, -3]]),
        ({"rule": "exclusive"}, [-1, -2], [[-1], [-1, -4], [-1, 2]]),
        ({"rule": "used", "node": 2}, [1, 2, 8], [[1, 2], [1, 8], [1, 2, -8]]),
        ({"rule": "normal", "node": 2}, [1, 2, 5], [[1, 5], [1, 2, 6], [1, 2, -5]]),
        (DEPTH, [-8, 9], [[-8], [9], [-8, 10]]),
        (ORDER, [8, 5, -7], [[5, -7], [-8, 5, -7], [8, -5, 7]]),
    ],
)
def test_premises(step, sound, forged):
    assert fault_of_clause(step, sound) is None
    assert all(fault_of_clause(step, literals) for literals in forged)


@pytest.mark.parametrize("restriction", ["nonnegative", "-1..2"])
def test_only_symmetric_weights_can_be_negated(restriction):
    step = {"rule": "normal", "node": 2}
    assert "cannot be negated" in fault_of_clause(step, [1, 2, 5], restriction)


@pytest.mark.parametrize("rule", ["orient", "cut"])
def test_rules_about_a_fixed_wiring_do_not_apply(rule):
    assert "unknown rule" in fault_of_clause({"rule": rule, "node": 2}, [5])
