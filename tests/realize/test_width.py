"""`width`."""

from types import SimpleNamespace

import pytest
from hypothesis import given, settings

from support import TESTS, VALUES, brute
from support.answers import assert_computes, columns, rows_of
from support.certificates import fault, load
from threshcap import realize, verify, width
from threshcap.models.base.deadline import Deadline
from threshcap.models.formats.read import Reading, read_labelled
from threshcap.solver.heuristics.constructions import two_level_network
from threshcap.solver.runtime.time_slices import finish


def parts(records):
    """The header, the network's steps and the refutation's."""
    second = [k for k, step in enumerate(records) if step.get("rule") == "width"][1]
    return records[:1], records[1:second], records[second:]


@pytest.fixture
def records():
    return load(TESTS / "samples" / "v1-width.jsonl")


@pytest.mark.parametrize(("table", "entry"), VALUES["least_width"].items())
def test_known_widths(table, entry):
    result = width(table)
    assert (result.verdict, result.lower, result.upper) == ("yes", entry["width"], entry["width"])
    assert len(result.network.layers[0]) == entry["width"]


@settings(max_examples=30)
@given(columns(4, outputs=3))
def test_against_brute_force(labels):
    result = width(brute.cube(2), rows_of(labels))
    fitting = [w for w in (1, 2) if brute.fits(brute.layered_functions((2, w, 3)), labels)]
    assert result.upper == min(fitting, default=3)
    assert_computes(result, brute.cube(2), labels)


@pytest.mark.parametrize(("table", "least"), [("0x0", 1), ("0b--", 1), ("0x8", 1), ("parity:5", 5)])
def test_one_certificate_holds_both_sides(table, least, cli):
    answer = cli("width", table, "--cert", "c", "--json").json
    assert (answer["lower"], answer["upper"], answer["basis"]) == (least, least, "certified")
    assert cli("verify", "c", "--against", table, "--json").json["claim"]["width"] == least


def test_contradictory_rows(tmp_path):
    result = width([[1], [2], [1]], [0, 1, 1], cert=tmp_path / "c")
    assert (result.verdict, result.lower, result.upper) == ("no", None, None)
    assert "rows 1 and 3 are the same point" in str(result)
    assert "no network with one hidden layer" in verify(tmp_path / "c").statement


def test_a_time_out_gives_what_was_proved(cli):
    run = cli("width", "parity:8", "--time-limit", 3, "--json", "--cert", "c")
    assert (run.status, run.json["verdict"], run.json["basis"]) == (3, "unknown", None)
    assert run.json["lower"] < run.json["upper"] == len(run.json["network"]["layers"][0])


def test_either_half_alone_proves_nothing(records):
    head, network, refutation = parts(records)
    assert "no refutation of one unit less" in fault(head + network)
    assert "no evidence for the width" in fault(head + refutation)
    assert "given twice" in fault(records + refutation)
    assert "must come first" in fault(head + network[1:])
    assert fault(head + network + refutation[:-1])


def test_a_forged_claim(records):
    claim = records[0]["claim"]
    for changes in {"width": 2}, {"architecture": [3, 2, 1, 1]}, {"labels": ["01101000"]}:
        assert fault([records[0] | {"claim": claim | changes}, *records[1:]])


def test_units_that_cannot_idle_need_every_smaller_width(tmp_path):
    assert width("0x43", weights="sign", bias=False, cert=tmp_path / "c").upper == 4
    records = load(tmp_path / "c")
    _, first, second, _ = (k for k, step in enumerate(records) if step.get("rule") == "width")
    assert "each smaller width" in fault(records[:first] + records[second:])


def test_one_refuted_width_is_not_every_width(records):
    head, _, refutation = parts(records)
    head[0]["claim"] |= {"verdict": "no", "width": None, "architecture": [3, 2, 1]}
    assert "one width only" in fault(head + refutation)


def test_a_long_table_starts_from_a_good_network():
    assert width("(a|b) & (c|d) & (e|f|g|h|i|j)").upper == 3


@given(columns(8, outputs=3))
def test_a_network_of_implicants_computes_the_labels(labels):
    points = brute.cube(3)
    data, _ = read_labelled(points, rows_of(labels), Reading()).distinct()
    network = finish(two_level_network(data, 24), Deadline())
    assert bool(network) == any({0, 1} <= set(column) for column in labels)
    if network:
        assert_computes(
            SimpleNamespace(to_json=lambda: {"network": network.to_json()}), points, labels
        )


@pytest.mark.parametrize("formula", ["(a|b) & (c|d) & (e|f) & (g|h)", "a&b | c&~d | e&f | ~g&h"])
def test_the_shorter_cover_is_taken(formula):
    data = read_labelled(formula, None, Reading())
    assert finish(two_level_network(data, 4), Deadline()).widths == (8, 4, 1)
    assert finish(two_level_network(data, 3), Deadline()) is None


@pytest.mark.parametrize("options", [{}, {"weights": "ternary"}, {"fan_in": 3}])
@pytest.mark.parametrize("table", ["0x96", "0x18", "0xe8", "0xca"])
def test_skip_connections_agree_with_asking_each_width(table, options):
    least = next(k for k in (1, 2, 3) if realize(table, arch=(3, k, 1), skip=True, **options))
    assert width(table, skip=True, **options).upper == least


def test_a_refutation_without_skips_says_nothing_with_them(records, tmp_path):
    assert fault([records[0] | {"claim": records[0]["claim"] | {"skip": True}}, *records[1:]])
    width("parity:4", skip=True, cert=tmp_path / "c")
    head, *steps = load(tmp_path / "c")
    assert not fault([head, *steps])
    without = {key: value for key, value in head["claim"].items() if key != "skip"}
    for changes in {}, {"skip": 1}, {"skip": True, "readout": "or"}:
        assert fault([head | {"claim": without | changes}, *steps])
