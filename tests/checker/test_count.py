"""`count --cert`, and forgeries of each kind of its evidence."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import REFERENCE, TESTS, VALUES, brute
from support.answers import point_sets
from support.certificates import fault, header, load
from threshcap import InputError, count, functions, regions, verify
from threshcap.proofs.answers.certify import EvidenceRejected
from threshcap.solver.counting.networks.families import OneLayer

GRID = REFERENCE / "sets" / "grid3x3.csv"
NAMES = ["cube", "set", "classes"]


def sample(name):
    return load(TESTS / "samples" / f"v1-count-{name}.jsonl")


def first(records, rule, **fields):
    steps = (step for step in records[1:] if step["rule"] == rule)
    return next(step for step in steps if fields.items() <= step.items())


@pytest.mark.parametrize(
    "arch",
    [
        *(f"{n}-1" for n in range(1, 8)),
        *["2-2-3", "3-2-2-1", "2-1-2", "4-2-1", "4-2-2-1", "4-3-1", "4-4-1", "3-2-2", "3-3-2"],
        *(pytest.param(a, marks=pytest.mark.slow) for a in ("8-1", "4-3-2-1", "5-2-1", "5-4-1")),
    ],
)
def test_on_the_cube(arch, tmp_path):
    result = count(arch, cert=tmp_path / "c.gz")
    expected = VALUES["networks"].get(arch) or VALUES["cube"][arch[0]]
    assert (result.count, result.basis) == (expected, "certified")


@settings(max_examples=25)
@given(point_sets(2, 5), st.sampled_from([(2, 1), (2, 3), (2, 2, 1), (2, 1, 2)]))
def test_on_sets(tmp_path_factory, points, widths):
    path = tmp_path_factory.mktemp("count") / "c"
    count(widths, on=points, cert=path)
    result = verify(path, against=points[::-1])
    assert result.verdict == "yes"
    assert int(result.claim["count"]) == len(brute.layered_functions(widths, points))


def test_a_box_is_checked_as_a_set(tmp_path):
    box = [[2 * x - 1 for x in point] for point in brute.cube(3)]
    for arch in "3-1", "3-2-1", "3-3-1":
        assert count(arch, on=box, cert=tmp_path / "c").count == count(arch).count


def test_what_is_quick_to_check_is_checked_unasked():
    easy = [count(arch) for arch in ("6-1", "4-2-2-1", "4-3-1", "3-2-3")]
    easy += [count("3-1-1", skip=True), count(on=GRID, degree=2), count("2-2-1", on=GRID)]
    assert {result.basis for result in easy} == {"certified"}
    assert count("3-3-3").basis == "computed"


def test_a_list_of_the_wrong_length_is_a_bug(monkeypatch):
    monkeypatch.setattr(OneLayer, "__contains__", lambda *_: True)
    with pytest.raises(EvidenceRejected):
        list(functions("2-1", missing=True))


@pytest.mark.parametrize("hidden", ["threshold", "relu"])
def test_a_census(hidden, cli):
    run = cli("census", 3, "--hidden", hidden, "--cert", "c", "--json")
    assert run.json["basis"] == "certified"
    assert verify("c").claim["widths"] == run.json["widths"]
    assert "--estimate" in cli("census", 3, "--estimate", "--cert", "c").refusal


def test_regions(cli, tmp_path):
    (tmp_path / "a.csv").write_text("1,0,0\n0,1,0\n1,1,-0.5\n2,2,-1\n")
    (tmp_path / "b.csv").write_text("1,0,0\n0,1,0\n1,1,0\n")
    assert cli("regions", "a.csv", "--affine", "--cert", "c", "--json").json["basis"] == "certified"
    assert verify("c", against="a.csv").claim["count"] == "7"
    assert cli("verify", "c", "--against", "b.csv").status == 1
    assert cli("regions", "a.csv", "--cert", "a.csv").status == 2
    with pytest.raises(InputError, match="--cert covers only"):
        regions([[int(j == k) for j in range(30)] for k in range(30)], cert="d")


def test_against_other_points(cli):
    assert cli("count", "2-2-1", "--on", GRID, "--cert", "c", "--json").json["basis"] == "certified"
    assert "computes exactly 320 functions" in cli("verify", "c", "--against", GRID).out
    assert cli("verify", "c", "--against", REFERENCE / "sets" / "grid4x4.csv").status == 1


@pytest.mark.parametrize(
    "question", [["9-1"], ["6-2-1"], ["5-2-2"], ["--on", REFERENCE / "sets" / "sub64_H7.csv"]]
)
def test_beyond_its_reach(question, cli, tmp_path):
    run = cli("count", *question, "--cert", "c")
    assert (run.status, "--cert covers only" in run.err) == (2, True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("change", [-2, 2])
def test_a_changed_count(name, change):
    records = sample(name)
    records[0]["claim"]["count"] = str(int(records[0]["claim"]["count"]) + change)
    assert "counts otherwise" in fault(records)


@pytest.mark.parametrize("name", NAMES)
def test_every_dropped_or_repeated_line(name):
    records = sample(name)
    for k in range(1, len(records)):
        if records[k]["rule"] != "input map":  # The others may generate it.
            assert fault(records[:k] + records[k + 1 :])
            assert fault(records[: k + 1] + records[k:])


@pytest.mark.parametrize(
    ("name", "rule", "changes", "complaint"),
    [
        ("set", "leaf", {"weights": ["0", "0", "-1"]}, "wrong weights"),
        ("set", "leaf", {"path": []}, "left open"),
        ("set", "leaf", {"path": [1]}, "chosen twice"),
        ("set", "leaf", {"path": [0]}, "no such point"),
        ("set", "leaf", {"rule": "guess"}, "unknown rule"),
        ("set", "dead end", {"sides": [-1]}, "was not made"),
        ("set", "dead end", {"sides": [1], "multipliers": ["1"]}, "sums differ"),
        ("cube", "leaf", {"weights": ["0"] * 6}, "wrong weights"),
        ("cube", "leaf", {"path": []}, "left open"),
        (
            "cube",
            "leaf",
            {"rule": "dead end", "path": [2], "sides": [2], "multipliers": ["1"]},
            "differ",
        ),
        ("classes", "class", {"labels": ["0000000-"]}, "only a refuted class"),
        ("classes", "class", {"verdict": "no"}, "no witness"),
        ("classes", "input map", {"offsets": ["5", "0", "0"]}, "changes a label"),
        ("classes", "input map", {"rule": "unit"}, "must come first"),
    ],
)
def test_a_forged_step(name, rule, changes, complaint):
    records = sample(name)
    first(records, rule).update(changes)
    assert complaint in fault(records)


def test_weights_outside_the_cone():
    records = [sample("cube")[0], {"rule": "leaf", "path": [], "weights": ["-1", "0"]}]
    records[0]["claim"] |= {"architecture": [1, 1], "points": {"cube": 1}, "count": "4"}
    assert "wrong weights" in fault(records)


def test_a_class_listed_twice_or_not_at_all():
    records = sample("classes")
    start, end = [k for k, step in enumerate(records) if step.get("rule") == "class"][1:3]
    assert "listed twice" in fault(records + records[start:end])
    assert "in no class" in fault(records[:start] + records[end:])


def test_a_refutation_cannot_cover_more_than_it_proves():
    records = sample("classes")
    step = first(records, "class", verdict="no")
    step["labels"] = ["-" + step["labels"][0][1:]]
    assert fault(records)


def test_a_coordinate_of_thousands_of_digits():
    claim = header(kind="count", architecture=[1, 1, 1], points=[["1" + "0" * 5000]], count="2")
    units = [{"rule": "unit", "node": node, "weights": ["0"], "bias": "0"} for node in (1, 2)]
    assert fault([claim, {"rule": "class", "labels": ["1"], "verdict": "yes"}, *units]) is None


def test_shared_weights_allow_no_map_of_the_inputs():
    records = sample("wiring")
    assert fault(records) is None
    input_map = {"rule": "input map", "sources": [1, 0], "signs": [1, 1], "offsets": ["0", "0"]}
    assert "shared weights" in fault([records[0], input_map, *records[1:]])


@pytest.mark.parametrize(
    "outputs",
    [
        [{"sources": [0], "restriction": "nonnegative"}],
        [{"sources": [0]}, {"sources": [0], "shares": 1}],
        [{"sources": [0]}, {"sources": [1]}],
    ],
)
def test_only_free_outputs_that_stand_alone_are_negated(outputs):
    """On one point, a single class would otherwise cover every function."""
    units = [{"degree": 1, "restriction": "real", "has_bias": True} | own for own in outputs]
    nodes = list(range(1, 1 + len(units)))
    wiring = {"inputs": 1, "units": units, "outputs": nodes}
    claim = header(kind="count", architecture=wiring, points=[["1"]], count=str(2 ** len(units)))
    steps = [{"rule": "unit", "node": node, "weights": ["0"], "bias": "0"} for node in nodes]
    first_class = {"rule": "class", "labels": ["1"] * len(units), "verdict": "yes"}
    assert "in no class" in fault([claim, first_class, *steps])
