"""`verify` of a user's own network against an input."""

import json
from pathlib import Path

import pytest

from threshcap import InputError, realize, verify

ADDER = "a,b,sum,carry\n0,0,0,0\n0,1,1,0\n1,0,1,0\n1,1,0,1\n"
LABELS = ("--label", "sum", "--label", "carry")


def test_a_network_written_by_hand(cli):
    Path("n.json").write_text(
        json.dumps({"layers": [[{"weights": [1, -1], "bias": -1}]]}, indent=2)
    )
    answer = cli("verify", "n.json", "--against", "a & ~b", "--json").json
    assert (answer["verdict"], answer["basis"]) == ("yes", "certified")
    run = cli("verify", "n.json", "--against", "a & b")
    assert (run.status, "row 2 (a = 1, b = 0)" in run.out) == (1, True)
    assert "2 inputs" in cli("verify", "n.json", "--against", "0xe8").refusal
    assert "needs --against" in cli("verify", "n.json").refusal
    Path("n.json").write_text('{"layers": [[{"weights": [0.1, 0.2], "bias": -0.3}]]}')
    assert cli("verify", "n.json", "--against", "a & b").status == 0


def test_a_certificate_may_end_in_json(cli):
    realize("a ^ b", cert="c.json")
    assert "certificate is valid" in cli("verify", "c.json", "--against", "a ^ b").out


def test_columns_and_outputs_are_matched_by_name(cli):
    Path("t.csv").write_text(ADDER)
    assert cli("realize", "t.csv", *LABELS, "--arch", "2-2-2", "--export", "n.json").status == 0
    for labels in LABELS, LABELS[2:] + LABELS[:2], (*LABELS, "--output", "carry"):
        assert cli("verify", "n.json", "--against", "t.csv", *labels).status == 0
    Path("t.csv").write_text(ADDER.replace("sum,carry", "carry,sum"))
    assert cli("verify", "n.json", "--against", "t.csv", *LABELS, "--output", "1").status == 1
    Path("t.csv").write_text("c,a,b,y\n1,1,0,1\n0,1,0,1\n1,0,1,0\n1,1,1,-\n0,0,1,0\n")
    network = realize("a & (~b | c)").network
    assert verify(network, against="t.csv")
    assert not verify(network, against=[[1, 0, 1, 0]])
    with pytest.raises(InputError):
        verify(network)
