"""`verify` on whole files, and the checker as a folder that stands alone."""

import ast
import gzip
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import ROOT, TESTS, brute
from support.certificates import fault, header, load, mutations, save
from threshcap import InputError, realize, verify
from threshcap.proofs.checker import Unreadable

SAMPLES = sorted((TESTS / "samples").glob("*.jsonl*"))
REFUTATION = TESTS / "samples" / "v1-refutation.jsonl.gz"
CHECKER = ROOT / "proofs" / "checker"


@pytest.fixture
def refutation():
    return load(REFUTATION)


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_stored_certificates_stay_valid(path):
    assert verify(path).verdict == "yes"


@pytest.mark.parametrize("name", ["c.jsonl", "c.jsonl.gz"])
@pytest.mark.parametrize("arch", ["3-1", "3-2-1", "3-3-1", "3-2-2-1"])
def test_every_answer_has_a_certificate(arch, name, tmp_path):
    answer = realize("parity:3", arch=arch, cert=tmp_path / name)
    result = verify(tmp_path / name, against="a ^ b ^ c")
    assert (result.verdict, result.claim["verdict"]) == ("yes", answer.verdict)
    assert result.lemmas == answer.lemmas
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert (tmp_path / name).read_bytes().startswith(b"\x1f\x8b" if ".gz" in name else b'{"format"')


def test_the_claim_is_restated_with_its_lemmas():
    text = str(verify(REFUTATION))
    assert "no network of shape 4-3-1 gives the 16 points of the 4-cube" in text
    assert "Trusted lemma: ordering" in text


@pytest.mark.parametrize("other", ["0x6997", "parity:3", "0b-110100110010110"])
def test_another_input(other):
    result = verify(REFUTATION, against=other)
    assert result.verdict == "no"
    assert "about another input" in result.reason


def test_the_order_of_rows_does_not_matter():
    rows = [(*point, sum(point) % 2) for point in brute.cube(4)]
    assert verify(REFUTATION, against=rows[::-1] + rows[:2])


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_a_truncated_file(compress, tmp_path):
    content = compress(gzip.decompress(REFUTATION.read_bytes()))
    for size in [*range(len(content) // 4, len(content) - 2, len(content) // 20), len(content) - 2]:
        (tmp_path / "cut").write_bytes(content[:size])
        assert verify(tmp_path / "cut").verdict == "no"


def test_every_changed_label(refutation):
    """Only parity and its negation are beyond 4-3-1, so each of these claims is false."""
    claim = refutation[0]["claim"]
    (labels,) = claim["labels"]
    for row, label in enumerate(labels):
        claim["labels"] = [labels[:row] + "10"[int(label)] + labels[row + 1 :]]
        assert fault(refutation)


@pytest.mark.parametrize("architecture", [[4, 4, 1], [4, 3, 3, 1], [4, 1], [5, 3, 1]])
def test_a_changed_architecture(refutation, architecture):
    refutation[0]["claim"]["architecture"] = architecture
    assert fault(refutation)


@pytest.mark.parametrize("rule", ["label", "link", "threshold", "order"])
def test_a_negated_literal(refutation, rule):
    step = next(step for step in refutation[1:] if step["rule"] == rule)
    step["literals"][-1] *= -1
    assert fault(refutation).startswith(f"line {refutation.index(step) + 1}:")


def test_a_changed_multiplier_or_hint():
    for field, change in ("multipliers", lambda m: m + "0"), ("hints", lambda hint: hint + 10**6):
        records = load(REFUTATION)
        step = next(step for step in records if field in step)
        step[field][0] = change(step[field][0])
        assert fault(records)


def test_a_changed_weight(tmp_path):
    realize("parity:3", arch="3-3-1", cert=tmp_path / "c")
    for index in range(1, 5):
        records = load(tmp_path / "c")
        records[index]["weights"][0] = str(-5 * int(records[index]["weights"][0]))
        assert "wrong at row" in fault(records)


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
@settings(max_examples=100)
@given(data=st.data())
def test_damage_gives_a_judgement_or_one_line(path, data):
    try:
        complaint = fault(data.draw(mutations(load(path))))
    except Unreadable as error:
        complaint = str(error)
    assert complaint is None or len(complaint.splitlines()) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a threshcap certificate"),
        (b"x,y\n1,2\n", "not a threshcap certificate"),
        (b"\x1f\x8b junk", "not a threshcap certificate"),
        (b"[" * 10**5, "not a threshcap certificate"),
        (b'{"format": "threshcap-certificate", "version": 2, "claim": {}}', "newer"),
        (b'{"format": "threshcap-certificate", "version": 1, "claim": {"kind": "x"}}', "kind"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_judged(content, cause, tmp_path):
    (tmp_path / "c").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        verify(tmp_path / "c")


@pytest.mark.parametrize("widths", [[2, 10**9, 1], [200, 1]])
def test_a_huge_claim_is_refused(widths, tmp_path):
    claim = header(kind="realizability", architecture=widths, points={"cube": widths[0]})
    with pytest.raises(InputError, match="limit"):
        verify(save(tmp_path / "c", [claim]))


@pytest.mark.parametrize("filler", [b" ", b"\n"])
def test_a_file_that_unpacks_to_gigabytes(filler, tmp_path):
    start = gzip.compress((TESTS / "samples" / "v1-witness.jsonl").read_bytes())
    (tmp_path / "c.gz").write_bytes(start + gzip.compress(filler * 2**25) * 64)
    with pytest.raises(InputError, match="limit"):
        verify(tmp_path / "c.gz")


def test_a_copy_of_the_checker_runs_alone(refutation, tmp_path):
    shutil.copytree(CHECKER, tmp_path / "checker")
    program = (
        "import runpy, sys; sys.path.append('.'); runpy.run_module('checker', None, '__main__')"
    )

    def status(*arguments):
        command = [sys.executable, "-I", "-S", "-c", program, *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True).returncode

    assert [status(path) for path in SAMPLES] == [0] * len(SAMPLES)
    assert status(save(tmp_path / "cut", refutation[:-1])) == 1
    assert status("missing") == status() == 2


def test_the_checker_imports_only_the_standard_library_and_uses_no_floats():
    for path in CHECKER.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                assert {alias.name for alias in node.names} <= sys.stdlib_module_names
            elif isinstance(node, ast.ImportFrom):
                assert node.level or node.module.partition(".")[0] in sys.stdlib_module_names
            assert not (isinstance(node, ast.Constant) and type(node.value) is float), path
            # The type itself does appear: the two infinities stand for unbounded ends.
            assert not (isinstance(node, ast.Call) and ast.unparse(node.func) == "float"), path


def test_bounds_against_points():
    sample, sets = TESTS / "samples" / "v1-bounds-points.jsonl", TESTS / "reference" / "sets"
    assert verify(sample, against=sets / "onehot_4x4.csv").verdict == "yes"
    assert "the points differ" in verify(sample, against=[[0] * 8]).reason
    assert "8 inputs" in verify(sample, against=sets / "grid3x3.csv").reason


@pytest.mark.parametrize("key", ["claim", "labels", "bias"])
def test_a_repeated_key_is_refused(key, tmp_path):
    text = (TESTS / "samples" / "v1-neuron.jsonl").read_text()
    (tmp_path / "c").write_text(text.replace(f'"{key}":', f'"{key}":0,"{key}":'))
    with pytest.raises(InputError, match="the same key twice"):
        verify(tmp_path / "c")


def test_a_crash_of_the_checker_does_not_read_as_invalid(monkeypatch):
    from threshcap.proofs.checker import __main__ as program

    monkeypatch.setattr(program, "check_file", lambda path: 1 / 0)
    assert program.main(["c"]) == 70
