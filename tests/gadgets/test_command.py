"""The gadget command: its options, the forms of its arguments, and what it refuses."""

import subprocess
import sys
from pathlib import Path

import pytest

from support import brute
from threshcap import InputError, Network, UnknownVerdict, gadget


def test_json_and_export_hold_the_same_network(cli):
    run = cli("gadget", "multiplex", "0xe8", "0x80", "0xfe", "--json", "--export", "mux.json")
    answer = run.json
    assert (run.status, answer["verdict"], answer["basis"]) == (0, "yes", "computed")
    assert (answer["check"], answer["points"]) == ("exhaustive", 32)
    assert answer["architecture"] == answer["budget"] == [5, 3, 1]
    outputs = [brute.evaluate(answer["network"], x)[0] for x in brute.cube(5)]
    assert sum(bit << row for row, bit in enumerate(outputs)) == 0xFE80E8
    assert Network.load("mux.json").to_json() == answer["network"]


@pytest.mark.parametrize(
    ("options", "status", "basis", "check", "words"),
    [
        (["--check", "exhaustive"], 0, "computed", "exhaustive", "by trying 8 points"),
        (["--check", "sat"], 0, "computed", "sat", "by SAT"),
        (["--check", "sampling"], 3, None, "sampling", "which is no proof"),
        (["--time-limit", 0], 3, None, None, "not checked"),
    ],
)
def test_the_answer_says_how_it_was_checked(cli, options, status, basis, check, words):
    run = cli("gadget", "and", 3, *options, "--json", "--export", "and.json")
    assert (run.status, run.json["basis"], run.json["check"]) == (status, basis, check)
    assert Network.load("and.json")([1, 1, 1]) == (1,)
    assert words in cli("gadget", "and", 3, *options).out


def test_networkx_builds_the_gadgets(monkeypatch):
    blocked = "import sys, threshcap; sys.modules['networkx'] = None; threshcap.gadget('and')"
    run = subprocess.run([sys.executable, "-c", blocked], capture_output=True, text=True)
    assert "import of networkx halted" in run.stderr
    from_edges = gadget("strong-stack", "8-9-9-2").network
    monkeypatch.setattr("threshcap.models.graphs.builder._MOST_EDGES", 40)
    assert gadget("strong-stack", "8-9-9-2").network == from_edges


def test_a_module_is_named_on_the_command_line(cli):
    assert cli("gadget", "and", "--export", "a.blif", "--module", "both").status == 0
    assert ".model both\n" in Path("a.blif").read_text()
    assert "none is written" in cli("gadget", "and", "--module", "both").refusal


def test_a_sample_is_neither_true_nor_false():
    with pytest.raises(UnknownVerdict):
        bool(gadget("and", check="sampling"))


def test_options_of_single_gadgets(cli):
    def answer(*arguments):
        return cli("gadget", *arguments, "--json").json

    assert answer("enrich", 12, 48)["lower"] == 197.39
    assert answer("enrich", 12, 48, "--recipe", "general")["dimension"] == 18
    shape = "4-3-3-3-3-3-3"
    assert answer("stack", shape) == answer("stack", shape, "--seed", 0)
    assert answer("stack", shape)["network"] != answer("stack", shape, "--seed", 1)["network"]
    assert "flag" in Network.load(answer("stack", shape, "--short-selector")).parts
    Path("u.csv").write_text("0.5\n7\n")
    lifted = Network.load(answer("lift", "0x8", "0xe", "--on", "u.csv"))
    assert (lifted(["0.5", 1, 0]), lifted([7, 1, 0])) == ((0,), (1,))


def test_named_inputs_are_matched_by_name():
    result = gadget("multiplex", "x10 & ~x2", "x1 & 1", "s1 | x2", "0xaaaa")
    assert result.input_names == ("s1", "x1", "x2", "x10", "s1_", "s2")
    for s1, x1, x2, x10 in brute.cube(4):
        outputs = [result.network([s1, x1, x2, x10, *code])[0] for code in brute.cube(2)]
        assert outputs == [x10 & ~x2, x1, s1 | x2, s1]


def test_functions_from_tables_and_saved_networks(cli):
    Path("ab.csv").write_text("a,b,y\n1,0,1\n0,1,0\n")
    Path("ba.csv").write_text("b,a,y\n1,0,1\n0,1,0\n")
    network = Network.load(cli("gadget", "multiplex", "ab.csv", "ba.csv", "--json").json)
    assert [network([1, 0, s]) for s in (0, 1)] == [(1,), (0,)]
    cli("gadget", "identity", 2, "--export", "pair.json")
    network = Network.load(cli("gadget", "multiplex", "pair.json", "--json").json)
    assert all(network(x) == (x[x[2]],) for x in brute.cube(3))


@pytest.mark.parametrize("check", ["exhaustive", "sat"])
@pytest.mark.parametrize("far", ["-1000.5", "-1e30"])
def test_data_may_be_any_finite_set(cli, check, far):
    Path("low.csv").write_text(f"t,c,y\n{far},2,0\n1/3,2,1\n70,2,1\n")
    Path("high.csv").write_text(f"c,t,y\n2,{far},0\n2,1/3,0\n2,70,1\n")
    chosen, lifted = (
        gadget(name, "low.csv", "high.csv", check=check) for name in ("multiplex", "lift")
    )
    assert chosen.verdict == lifted.verdict == "yes"
    for t, labels in (far, (0, 0)), ("1/3", (1, 0)), (70, (1, 1)):
        assert chosen.network([2, t, 0]) + chosen.network([2, t, 1]) == labels
        assert lifted.network([1, 0, 2, t]) + lifted.network([0, 1, 2, t]) == labels


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("multiplexer 0x8", "did you mean multiplex?"),
        ("zzz", "choose from and, or"),
        ("multiplex", "takes FUNCTION..."),
        ("enrich 12", "takes N M"),
        ("and 2 2", "takes [N]"),
        ("and 0", "at least 1"),
        ("and 2.5", "not a size"),
        ("and 999999999999", "limit"),
        ("identity 5000", "limit"),
        ("exponential 999999999999", "limit"),
        ("enrich 5000 999999999", "limit"),
        ("stack 9999-9999-9999-9999", "limit"),
        ("stack 1-1-999999999999-1", "limit"),
        ("strong-stack 4096-4096-1", "limit"),
        ("and 40 --check exhaustive", "2^32"),
        ("equal 012", "not a list of bits"),
        ("multiplex 0x8 0x6", "'0x6' is no threshold function"),
        ("multiplex 0xe8 0x8", "'0x8' has 2 inputs, but the others have 3"),
        ("multiplex deep.json", "has hidden units"),
        ("multiplex missing.json", "No such file"),
        ("clause real.csv 1", "other than 0 and 1"),
        ("stack real.csv", "other than 0 and 1"),
        ("multiplex real.csv a&b", "others have 2"),
        ("multiplex real.csv not.json", "must be a table"),
        ("clause pair.json 1", "one output"),
        ("lift 0x8 0x1", "no one vector of weights"),
        ("lift 0x8 0x6", "'0x6' is no threshold function"),
        ("lift pair.json", "same weights"),
        ("lift 0x8 --on real.csv", "1 function and 3 points"),
        ("lift 0x8 0x8 0x8 --on real.csv", "affinely independent"),
        ("enrich 12 11", "no injective layer"),
        ("enrich 11 44 --recipe balanced", "no block size"),
        ("stack 4-3-1", "four or more"),
        ("piecewise 3", "write an interval"),
        ("piecewise [1,1)", "empty"),
        ("piecewise {inf}", "empty"),
        ("piecewise [0,x]", "'x' is not a number"),
        ("and --on real.csv", "only to the gadget lift"),
        ("and --recipe general", "only to the gadget enrich"),
        ("and --short-selector", "only to the gadget stack"),
        ("and --seed -1", "--seed"),
        ("and --time-limit -1", "--time-limit"),
        ("and --export and.txt", "must end in"),
        ("and --export nowhere/and.json", "no such folder"),
        ("clause deep.json 1 --export deep.json", "would overwrite the input"),
    ],
)
def test_refusals(cli, arguments, message):
    Path("real.csv").write_text("0,0\n1,1\n2,2\n" if "lift" in arguments else "0,0\n2,1\n")
    gadget("not", export="not.json")
    gadget("identity", 2, export="pair.json")
    gadget("and").network.padded("2-2-1").save("deep.json")
    assert message in cli("gadget", *arguments.split()).refusal


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ([None], {}),
        (["and", True], {}),
        (["equal", []], {}),
        (["equal", [[0, 1]]], {}),
        (["multiplex", 0xE8], {}),
        (["and"], {"check": "guess"}),
        (["enrich", 4, 8], {"recipe": "other"}),
    ],
)
def test_refusals_in_python(arguments, options):
    with pytest.raises(InputError):
        gadget(*arguments, **options)
