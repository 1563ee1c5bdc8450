"""The options for tables in every command that reads one."""

import pickle

import numpy as np
import pandas as pd
import pytest

import threshcap
from support.reading import piped, read
from threshcap.models.base import deadline

# XOR of u and v, with a name, a gap and a row counter.
XOR = "n,tag,u,v,kind\n1,o,?,0,ash\n2,p,0,0,ash\n3,q,1,1,ash\n4,r,0,1,elm\n5,s,1,0,elm\n"
TIDY = ["--ignore", "n", "--ignore", "tag", "--skip-incomplete"]
TIE = pd.DataFrame({"x": [0.1, 0.2, 0.3], "y": [0.3, 0.2, 0.1], "c": [0, 1, 0]})


@pytest.fixture
def xor(tmp_path):
    (tmp_path / "t.csv").write_text(XOR)
    return "t.csv"


def test_every_command_takes_the_options(cli, xor):
    assert cli("realize", xor, *TIDY, "--cert", "c").status == 1
    assert cli("verify", "c", "--against", xor, *TIDY).status == 0
    assert cli("width", xor, *TIDY, "--json").json["upper"] == 2
    points = ["--on", xor, "--columns", "u,v", "--skip-incomplete"]
    assert cli("count", *points, "--json").json["count"] == "14"
    assert len(cli("functions", *points).out.split()) == 14
    assert cli("bounds", *points, "--json").json["input"]["points"] == 4
    assert cli("regions", xor, "--columns", "n,v", "--json").json["count"] == "6"
    assert "row 2 has a zero normal" in cli("regions", *points[1:]).refusal
    lifted = cli("gadget", "lift", "a", "a", "--on", xor, "--ignore", "colour")
    assert "--ignore 'colour' is no column" in lifted.refusal


@pytest.mark.parametrize(
    "command", [["count", "2-1"], ["bounds", "2-1"], ["gadget", "and"], ["realize", "0x8"]]
)
def test_the_options_need_a_table(cli, command):
    assert "--ignore does not apply" in cli(*command, "--ignore", "1").refusal


def test_answers_number_the_rows_as_the_table_does(cli, xor):
    (witness,) = cli("realize", xor, *TIDY, "--json").json["witnesses"]
    assert [[t["row"] for t in witness[s]] for s in ("negative", "positive")] == [[2, 3], [4, 5]]
    assert "kind is ash on the left (rows 2, 3) and elm" in cli("realize", xor, *TIDY).out
    rows = [[None, 0], [0, 0], [0, 0], [0, 1]]
    assert threshcap.realize(rows, skip_incomplete=True, minimize="errors").given_up == (4,)


def test_an_identifier_is_refused_by_every_command(cli, tmp_path):
    (tmp_path / "t.csv").write_text(XOR.replace("n,", "id,", 1))
    for command in (["realize"], ["width"], ["count", "--label", "kind", "--on"], ["regions"]):
        assert "--ignore id" in cli(*command, "t.csv", *TIDY[2:]).refusal


def test_verify_says_how_it_read_the_input(cli, xor):
    cli("realize", xor, *TIDY, "--cert", "c")
    assert "left out" in cli("verify", "c", "--against", xor, *TIDY, "--json").json["notes"][0]


def test_classes_repeat_and_keep_their_names(cli, tmp_path):
    (tmp_path / "t.csv").write_text("x,kind\n1,ash\n2,elm\n3,oak\n")
    assert cli("realize", "t.csv", "--positive", "ash", "--positive", "oak").status == 1
    assert "kind = ash  iff  x <= 1" in cli("realize", "t.csv", "--positive", "ash").out
    shown = cli("width", "t.csv", "--positive", "ash", "--positive", "oak").out
    assert "kind = ash or oak  iff" in shown
    assert "y = 0  iff" in str(threshcap.realize([[1, 0], [2, 1]], positive=0))


def test_bit_strings(cli):
    with piped("".join(f"{k:03b} {int(k.bit_count() > 1)}\n" for k in range(8))):
        assert "x1 + x2 + x3 >= 2" in cli("realize", "-").out
    with piped("".join(f"{k:03b}\n" for k in range(8))):
        assert cli("count", "--on", "-", "--json").json["count"] == "104"


def test_typed_floats_give_the_answer_of_their_file(cli, tmp_path):
    TIE.to_csv(tmp_path / "t.csv", index=False)
    np.save(tmp_path / "t.npy", TIE.to_numpy())
    assert cli("realize", "t.csv", "--cert", "c").status == cli("realize", "t.npy").status == 1
    assert threshcap.verify(tmp_path / "c", against=TIE).verdict == "yes"
    assert threshcap.realize(TIE).verdict == threshcap.realize(TIE.astype("f4")).verdict == "no"
    assert threshcap.realize(TIE, floats="binary").verdict == "yes"


@pytest.mark.parametrize(
    ("command", "key"),
    [
        (["realize"], "network"),
        (["width"], "upper"),
        (["regions"], "count"),
        (["count", "--on"], "bits"),
        (["bounds", "--on"], "lower"),
    ],
)
def test_time_that_runs_out_while_reading_is_unknown(cli, xor, command, key, monkeypatch):
    monkeypatch.setattr(deadline, "_STEPS_BETWEEN_CHECKS", 1)
    run = cli(*command, xor, "--time-limit", 0, "--json")
    assert (run.status, run.json["verdict"], run.json[key]) == (3, "unknown", None)
    assert "while reading the input" in run.json["reason"]


def test_an_unread_input_in_python(monkeypatch):
    monkeypatch.setattr(deadline, "_STEPS_BETWEEN_CHECKS", 1)
    result = threshcap.count(on=[[0], [1]], time_limit=0)
    assert (result.verdict, result.count, result.bits) == ("unknown", None, None)
    assert isinstance(result, threshcap.CountResult)
    assert pickle.loads(pickle.dumps(result)).to_json() == result.to_json()
    unread = threshcap.realize([[0, 0], [1, 1]], time_limit=0)
    assert isinstance(unread, threshcap.RealizeResult)
    assert "verdict='unknown'" in repr(unread)
    assert "while reading" in unread._repr_html_()
    with pytest.raises(threshcap.InputError, match="nothing to draw"):
        unread.plot()
    with pytest.raises(TimeoutError):
        threshcap.functions(on=[[0], [1]], time_limit=0)


def test_a_large_truth_table_in_any_order_is_the_cube(tmp_path):
    points = np.random.default_rng(0).permutation(2**14)[:, None] >> np.arange(14) & 1
    labels = points[:, 0] ^ points[:, 5]
    (witness,) = threshcap.realize(points, labels, cert=tmp_path / "c").witnesses
    for label, side in enumerate((witness.negative, witness.positive)):
        for term in side:
            assert (tuple(points[term.row - 1]), labels[term.row - 1]) == (term.point, label)
    assert threshcap.verify(tmp_path / "c", against=points, labels=labels).claim["points"] == {
        "cube": 14
    }
    points[0] = points[1]
    assert not read(points, labels).points.is_cube
