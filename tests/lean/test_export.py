"""What `--export FILE.lean` refuses and writes. These tests need no Lean."""

import re
import tomllib
from itertools import product
from typing import Annotated

import pytest

import threshcap
from support import ROOT, consumers
from threshcap.api.keywords import Option
from threshcap.api.lean import check_statable
from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.points import PointSet
from threshcap.proofs.lean import export, refutation


def statement(path):
    """What the file says about the question, after the fixed definitions."""
    text = path.read_text("utf-8").partition("/-! # The proof")[0]
    return text.partition((ROOT / "proofs/lean/library/Statement.lean").read_text("utf-8"))[2]


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("realize parity:3 --degree 2", "--degree"),
        ("realize parity:3 --weights sign", "--weights"),
        ("realize parity:3 --no-bias", "--no-bias"),
        ("realize parity:3 --fan-in 2", "--fan-in"),
        ("realize parity:3 --minimize errors", "--minimize"),
        ("realize parity:3 --weak", "--weak"),
        ("realize parity:3 --arch 3-2-1 --hidden relu", "--hidden"),
        ("realize parity:3 --arch 3-2-1 --skip", "--skip"),
        ("realize parity:3 --arch 3-2-1 --readout or", "--readout"),
        ("realize parity:3 --arch 3-2-2-1", "2 hidden layers"),
        ("realize parity:17", "a table of 17 inputs"),
        ("realize [13;1x25]", "a function too large to list"),
        ("width [13;1x25]", "a function too large to list"),
        ("width parity:3 --readout and", "--readout"),
        ("count 3-2", "2 outputs"),
        ("count 3-3-1", "width 3"),
        ("count 3-1 --classes npn", "--classes"),
        ("count 3-1 --sample", "--sample"),
        ("count 6-1", "that of 5-1"),
        ("count 5-2-1", "that of 4-2-1"),
    ],
)
def test_what_is_not_covered_is_refused_by_name(command, named, cli, tmp_path):
    assert named in cli(*command.split(), "--export", "a.lean", "--cert", "a.jsonl").refusal
    assert not any(tmp_path.iterdir())


def test_large_sets_and_other_wirings_are_refused(tmp_path):
    path = tmp_path / "a.lean"
    with pytest.raises(threshcap.InputError, match="100,100 coordinates"):
        threshcap.realize([[k % 7] * 100 for k in range(1001)], [0] * 1001, export=path)
    with pytest.raises(threshcap.InputError, match="that of 5-1"):
        threshcap.count(on=list(product(range(7), repeat=3)), export=path)
    sparse = threshcap.realize("a ^ b", arch="2-1-1", skip=True).network.architecture.graph
    with pytest.raises(threshcap.InputError, match="a wiring other than"):
        threshcap.realize("a ^ b", arch=sparse, export=path)


def test_an_option_or_field_that_is_added_later_is_refused():
    class Later:
        strictly: Annotated[bool, Option("A new question.", None, bool, False)]

    question = Later, Architecture.layered([2, 1]), PointSet.cube(2)
    check_statable("count", {"strictly": False}, *question)
    with pytest.raises(threshcap.InputError, match="--strictly"):
        check_statable("count", {"strictly": True}, *question)
    claim = {"kind": "count", "architecture": [2, 1], "points": {"cube": 2}, "count": "14"}
    for change in {"strictly": True}, {"kind": "strictly"}, {"unit": {"strictly": True}}:
        with pytest.raises(threshcap.InputError, match="strictly"):
            export.lean_file(claim | change, [], Deadline())


@pytest.mark.parametrize(
    ("question", "shown"),
    [
        (["majority:3"], "symmetric 3 [2, 3]"),
        (["a & ~b"], 'truthTable 2 ["0100"]'),
        ([[0, 1, None, 1]], 'truthTable 2 ["01-1"]'),
        ([[["0.50"], ["7"], ["-2/6"]], [1, None, 0]], "[\n  ([0.5], true),\n  ([-1/3], false)]"),
    ],
)
def test_the_statement_shows_the_input(question, shown, tmp_path):
    result = threshcap.realize(*question, export=tmp_path / "a.lean")
    assert f"def examples : Examples := {shown}\n" in statement(tmp_path / "a.lean")
    assert result.lean == result.to_json()["lean"] == "kernel"


def test_the_file_stands_alone_and_says_what_it_trusts(cli, tmp_path):
    run = cli("count", "4-1", "--export", "a.lean")
    text = (tmp_path / "a.lean").read_text("utf-8")
    assert "native_decide" in run.out
    assert "native_decide" in text.partition("-/")[0]
    assert "howMany points (Separable K) = 1882" in statement(tmp_path / "a.lean")
    assert re.findall(r"^theorem (\S+)", text, re.M)[-1] == "answer"
    assert text.endswith("#print axioms answer\n")


def test_the_library_takes_nothing_on_trust():
    escapes = r"\b(sorry|axiom|unsafe|partial|extern|implemented_by|macro\w*|notation|set_option)\b"
    sources = [path.read_text("utf-8") for path in (ROOT / "proofs/lean/library").glob("*.lean")]
    assert len(sources) > 1
    assert re.findall(escapes, "".join(sources)) == []


def test_names_are_only_in_line_comments(tmp_path):
    names = [*consumers.AWKWARD_NAMES, "-/ #exit /-", "a\rb\u2028c", "-/-/"]
    cells = ",".join('"' + name.replace('"', '""') + '"' for name in names)
    rows = [",".join([bit] * len(names)) for bit in "01"]
    (tmp_path / "named.csv").write_text("\n".join([cells, *rows]), "utf-8", newline="")
    (tmp_path / "plain.csv").write_text("\n".join(rows))
    texts = []
    for name in "named", "plain":
        threshcap.realize(tmp_path / f"{name}.csv", export=tmp_path / "a.lean")
        texts.append((tmp_path / "a.lean").read_bytes().decode().splitlines())
    named, plain = ([line for line in text if not line.startswith("-- ")] for text in texts)
    comments = "".join(line for line in texts[0] if line.startswith("-- "))
    assert named == plain
    assert "#exit" in comments
    assert not re.search("-/|/-", comments)


def test_without_a_theorem_the_old_file_and_the_answer_stay(tmp_path, monkeypatch, checks_allowed):
    (path := tmp_path / "a.lean").write_text("old")
    with pytest.warns(UserWarning, match="the verdict is unknown"):
        threshcap.realize("parity:5", arch="5-4-1", time_limit=checks_allowed(50), export=path)
    monkeypatch.setattr(refutation, "MAX_HINTS", 3)
    with pytest.warns(UserWarning, match="past the limit of 3 hints"):
        result = threshcap.realize("parity:3", arch="3-2-1", export=path)
    assert (result.verdict, result.lean, path.read_text()) == ("no", None, "old")


def test_the_guides_and_the_citation_give_the_present_versions():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    guides = "".join((ROOT / f"docs/guide/{name}.md").read_text() for name in ("lean", "citing"))
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text()
    assert set(re.findall(r"\d+\.\d+\.\d+", guides)) == {version, export.lean_version()}
