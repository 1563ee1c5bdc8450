"""The command line: options, JSON, exit statuses, and the process itself."""

import subprocess
import sys
from pathlib import Path

import pytest

import threshcap
from support import ROOT, TESTS
from threshcap.cli.app import COMMANDS

PROGRAM = [sys.executable, "-m", "threshcap"]
LOANS = ROOT / "examples" / "loans.csv"


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_an_example_and_a_function(cli, command):
    run = cli(command, "--help")
    assert run.status == 0
    assert f"threshcap {command} " in run.out.partition("Example")[2]
    assert command in threshcap.__all__


def test_every_public_name_loads():
    assert all(getattr(threshcap, name).__name__ == name for name in threshcap.__all__)


def test_version(cli):
    assert cli("--version").out.startswith("threshcap 0.")


def test_yes_no_and_unknown(cli):
    yes, no = cli("realize", "0xf8", "--json"), cli("realize", "0x6", "--json")
    unknown = cli("realize", "0x6", "--arch", "2,2,1", "--time-limit", 0, "--json")
    shown = [(run.status, run.json["verdict"], run.json["basis"]) for run in (yes, no, unknown)]
    assert shown == [(0, "yes", "certified"), (1, "no", "certified"), (3, "unknown", None)]
    assert yes.json["network"] == {"layers": [[{"weights": ["1", "1", "2"], "bias": "-2"}]]}
    assert (no.json["network"], no.json["outputs"]) == (None, ["no"])


def test_the_options_for_tables(cli, tmp_path):
    (tmp_path / "t.csv").write_text("1,2,3\n0,a,1\n1,b,0\n2,c,1\n")
    table = "realize", "t.csv", "--header", "--label", "3", "--label", "2", "--json"
    assert "3 classes" in cli(*table).refusal
    (tmp_path / "t.csv").write_text("0,a,a\n1,b,a\n2,a,b\n3,c,c\n")
    table = "realize", "t.csv", "--no-header", "--label", 2, "--label", 3, "--positive", "a"
    assert cli(*table, "--json").json["outputs"] == ["no", "yes"]
    assert cli(*table, "--negative", "c").status == 0
    assert cli(*table, "--output", 1, "--cert", "c").status == 0
    assert cli("verify", "c", "--against", *table[1:], "--output", 1).status == 0
    assert cli("verify", "c", "--against", *table[1:], "--output", 0).status == 1


def test_count(cli):
    assert cli("count", "3-2", "--jobs", 2, "--json").json["count"] == str(104**2)
    assert "capacity: 3.807355 bits" in cli("count", "2-1").out
    assert cli("count", "--on", LOANS, "--label", "approved", "--json").json["count"] == "128"
    assert cli("count", "9-1", "--time-limit", 0).status == 3


def test_a_certificate_of_a_no_is_a_yes(cli):
    assert cli("realize", "0x6", "--cert", "c.jsonl").status == 1
    run = cli("verify", "c.jsonl", "--json")
    assert (run.status, run.json["verdict"], run.json["claim"]["verdict"]) == (0, "yes", "no")
    assert cli("verify", "c.jsonl", "--time-limit", 0).status == 3


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("realize", "Missing argument"),
        ("realise 0x6", "did you mean realize?"),
        ("realize missing.csv", "missing.csv: No such file"),
        ("realize 0x6 --arch 3-1", "has 3 inputs"),
        ("realize 0x6 --arch 2-2-2", "has 2 outputs"),
        ("realize 0x6 --arch 2-0-1", "positive widths"),
        ("realize 0x6 --arch 2-999999999-1", "limit"),
        ("realize 0x6 --arch 2-999999999-1 --hidden relu", "limit"),
        ("realize 0x6 --engine z3", "--engine"),
        ("realize 0x6 --time-limit nan", "--time-limit"),
        ("realize 0x6 --cert nowhere/c", "no such folder"),
        ("realize 0x6 --cert .", "regular file"),
        ("count", "give an architecture"),
        ("count 40-1", "40"),
        ("count 3-1 --jobs 0", "--jobs"),
        ("verify missing", "No such file"),
        ("verify missing --label 1", "--against"),
    ],
)
def test_bad_input(cli, line, cause):
    assert cause in cli(*line.split()).refusal


def test_a_certificate_never_replaces_the_input(cli, tmp_path):
    (tmp_path / "t.csv").write_text("0,1\n1,0\n")
    assert "overwrite" in cli("realize", "t.csv", "--cert", "./t.csv").refusal
    assert (tmp_path / "t.csv").read_text() == "0,1\n1,0\n"


def test_a_wrong_answer_from_the_search_is_a_bug_and_not_an_answer(cli, monkeypatch, tmp_path):
    monkeypatch.setattr(
        "threshcap.solver.separability.fit_neuron.separate", lambda *_: threshcap.Unit((1, 1), -1)
    )
    run = cli("realize", "0x6", "--cert", "c")
    assert (run.status, run.out, list(tmp_path.iterdir())) == (70, "", [])
    assert "the checker rejected" in run.err


def test_standard_input():
    run = subprocess.run([*PROGRAM, "realize", "-"], input=LOANS.read_bytes(), capture_output=True)
    assert run.returncode == 0
    assert b"approved = 1  iff" in run.stdout


def test_verify_and_help_load_nothing_heavy():
    samples = list(map(str, (TESTS / "samples").glob("*.jsonl*")))
    program = f"""
import sys
from threshcap.cli.main import main
assert not any(map(main, [["--help"], *(["verify", path] for path in {samples})]))
print(*sys.modules, file=sys.stderr)
"""
    run = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    heavy = {"flint", "numba", "numpy", "ortools", "pysolvers", "sympy", "threshcap.solver"}
    assert not heavy & set(run.stderr.split())


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-", "2>/dev/full"])
@pytest.mark.parametrize(("question", "status"), [("0x8", 0), ("0x6", 1), ("0x", 2)])
def test_a_closed_stream_leaves_the_status_alone(closed, question, status):
    command = f"{sys.executable} -m threshcap realize {question} {closed}"
    assert subprocess.run(command, shell=True, capture_output=True).returncode == status


def test_a_file_on_standard_input_is_not_overwritten(tmp_path):
    table = tmp_path / "in.csv"
    table.write_text("0,0\n1,1\n")
    with open(table) as file:
        command = [sys.executable, "-m", "threshcap", "realize", "-", "--cert", table]
        done = subprocess.run(command, stdin=file, capture_output=True, text=True)
    assert (done.returncode, table.read_text()) == (2, "0,0\n1,1\n")
    assert "would overwrite the input" in done.stderr


def test_a_repeated_option_never_loses_a_value_silently(cli):
    assert (
        "--arch takes one value" in cli("realize", "0x6", "--arch", "2-1", "--arch=2-2-1").refusal
    )
    assert cli("realize", "0x6", "--arch", "2-2-1", "--arch", "2-2-1")[::2] == (0, "")
    overridden = cli("realize", "0x8", "--time-limit", "0", "--time-limit", "60")
    assert (overridden.status, "the last counts" in overridden.err) == (0, True)


def test_shared_options_are_keywords_like_any_other():
    assert "time_limit: Seconds" in threshcap.width.__doc__
    with pytest.raises(TypeError, match="unexpected keyword 'jobs'"):
        threshcap.bounds("2-1", jobs=2)
    with pytest.raises(threshcap.InputError, match="skip must be True or False"):
        threshcap.realize("0x6", arch="2-1-1", skip="no")


def test_help_is_grouped(cli):
    overview, options = cli("--help").out, cli("realize", "--help").out
    assert all(f"\n  {name} " in overview for name in COMMANDS)
    assert overview.index("How many functions") < overview.index("  census ")
    topics = [
        "The question:",
        "--arch A",
        "Units and wiring:",
        "--fan-in K",
        "Running:",
        "--jobs N",
    ]
    assert sorted(topics, key=options.index) == topics


@pytest.mark.parametrize(
    ("word", "advice"),
    [("capacity", "count, bounds, compare or storage"), ("vc", "vcdim?"), ("zzz", "see --help")],
)
def test_a_near_miss_suggests_commands(cli, word, advice):
    assert advice in cli(word, "3-1").refusal


@pytest.mark.parametrize(
    "line",
    [
        "storage 2-1 --points 3 --trials 3 --export t.csv",
        "paper 11.2 --export t.md",
        "prove --file lemmas.txt --export t.tex",
    ],
)
def test_an_answer_cut_short_replaces_no_file(cli, line):
    Path("lemmas.txt").write_text("square: x^2 >= 0\n")
    assert cli(*line.split()).status == 0
    finished = (path := Path(line.split()[-1])).read_text()
    run = cli(*line.split(), "--time-limit", 0)
    assert (run.status, path.read_text()) == (3, finished)
    assert f"{path} is kept" in run.err
    assert path.with_stem("t.unfinished").read_text() != finished


def test_a_table_holds_no_control_character(cli):
    Path("p.csv").write_text("a\x1b[2J,b\n0,0\n1,2\n")
    for name in "v.csv", "v.md", "v.tex":
        assert cli("vcdim", "--on", "p.csv", "--export", name).status == 0
        assert "\x1b" not in Path(name).read_text()
