"""`prove --file`, and statements and proofs as LaTeX or Markdown."""

import json
import shutil
import subprocess

import pytest

from support import ROOT
from threshcap import InputError, prove
from threshcap.models.base.deadline import Deadline
from threshcap.text.lemma_documents import formula_latex

MIXED = """# A comment
square: x^2 + 1 >= 2*x  # and another
lem:power: 2^n >= n^2  if  n >= 0, integer n
"""
HOSTILE = r"\input{x}]$&_^~%<b>*ξ ő 中: ξ_1 + a_b_c + 中 + pi + _ > 0 if ξ_1, a_b_c, 中, pi, _ > 0"


@pytest.fixture
def written(tmp_path):
    def write(text, encoding="utf-8"):
        path = tmp_path / "lemmas.txt"
        path.write_bytes(text.encode(encoding))
        return path

    return write


def test_the_status_is_0_only_if_all_hold(cli, written):
    status, out, _ = cli("prove", "--file", str(written(MIXED)))
    assert status == 1
    assert "lem:power: It fails at n = 3." in out
    assert out.endswith("no: of 2 claims, 1 proved, 1 false (certified)\n")
    assert cli("prove", "--file", str(written(MIXED.replace("n >= 0", "n >= 4"))))[0] == 0
    assert cli("prove", "--file", str(written(MIXED)), "--time-limit", "0")[0] == 3


def test_each_claim_has_the_answer_that_it_has_alone(cli, written):
    answer = json.loads(cli("prove", "--file", str(written(MIXED)), "--json")[1])
    assert answer["verdict"] == "no"
    assert answer["claims"] == [
        {"name": "square"} | prove("x^2 + 1 >= 2*x").to_json(),
        {"name": "lem:power"} | prove("2^n >= n^2", assume="n >= 0", integer="n").to_json(),
    ]


@pytest.mark.parametrize(
    ("text", "verdicts"),
    [
        ("a: n^2 >= n", "no"),
        ("a: n^2 >= n if integer n\nb: n^2 >= n", "yes no"),
        ("a: n^2 >= n\ninteger n, m\nb: n^2 >= n\nc: x^2 >= x", "no yes no"),
        ("Integers: n\nn^2 >= n", "yes"),
        ("a: n*m >= 2, IF n > 0 and m > 1 for integers n m", "yes"),
        ("integer n: integer^2 >= integer if integer > 1", "yes"),
    ],
)
def test_declaring_integers(written, text, verdicts):
    assert [own.verdict for own in prove(file=written(text)).claims] == verdicts.split()


def test_the_option_integer_holds_for_each_claim(written):
    assert prove(file=written("a: n^2 >= n\nb: x^2 >= 0"), integer="n")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_people_save_them(written, encoding):
    clean = prove(file=written(MIXED))
    untidy = MIXED.replace("\n", " \r\n\r\n").replace("  ", "\t")
    assert prove(file=written(untidy, encoding)) == clean


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# nothing\ninteger n\n", "has no claim"),
        ("a: 1 > 0\n\nb: 2x > 0", r"line 3: the claim .* write \* for a product"),
        ("a: 1 > 0\na: 2 > 0", "line 2: an earlier claim has the name"),
        ("a: x > 0 if", "no assumption follows"),
        ("a: x > 0 if x > 1 if x > 2", "once in a line"),
        ("a: x > 0 if x", "line 1: the assumptions"),
        ("a: 1 > 2; b: 2 > 1", "give each claim a line"),
        ("x^2 < 0; second: y^2 >= 0", "give each claim a line"),
        ("for n >= 2: n^2 >= 4", "give each claim a line"),
        ("a: n^2 >= n  if  n >= 0\n    integer n\nb: n^2 >= n", "line 2: an indented line"),
        ("a: x + y > 0  if  x > 0\n    y > 0", "line 2: an indented line"),
        ("a: n^2 >= n\ninteger n", "line 2: no later claim has n"),
        ("via 1 > 0", "must follow the claim"),
        ("a: 1 > 0\n  via b(x = 1)\nb: x = x", "line 2: no earlier claim"),
        ("a: x = x\nb: 1 > 0\n  via a(y = 1)", "give a value once to each of x"),
        ("a:", "the claim is empty"),
        ("a: x > 0 if integer n", "the integer n is not a variable"),
        ("a: 1 > 0\nb: 1/x != 0", "line 2: 1/x is undefined at x = 0"),
        ("a\x1b[2J: 1 > 0", "control character"),
        ("1 > 0\n" * 1001, "limit of 1,000 claims"),
    ],
)
def test_a_fault_is_named_with_its_line(written, text, cause):
    with pytest.raises(InputError, match=cause):
        prove(file=written(text))


@pytest.mark.parametrize(
    "options", [{"claim": "1 > 0"}, {"assume": "x > 0"}, {"via": "1 > 0"}, {"export": "a.csv"}]
)
def test_what_does_not_go_with_a_file(written, options):
    with pytest.raises(InputError):
        prove(file=written(MIXED), **options)


def test_a_run_that_is_cut_short_leaves_finished_files(written, tmp_path, monkeypatch):
    paths = {"cert": tmp_path / "c.jsonl", "export": tmp_path / "l.md"}
    prove(file=written(MIXED), **paths)
    finished = [path.read_bytes() for path in paths.values()]
    # The first claim gets its half of the time, and the second none of the rest.
    monkeypatch.setattr(
        "threshcap.proofs.answers.inequalities.Deadline",
        lambda seconds=None: Deadline(seconds if seconds is None or seconds < 600 else 0),
    )
    with pytest.warns(UserWarning, match="is kept"):
        result = prove(file=written(MIXED), time_limit=1000, **paths)
    assert [claim.verdict for claim in result.claims] == ["yes", "unknown"]
    assert [path.read_bytes() for path in paths.values()] == finished


def test_the_input_is_not_overwritten(tmp_path):
    path = tmp_path / "lemmas.md"
    path.write_text(MIXED)
    with pytest.raises(InputError, match="overwrite"):
        prove(file=path, export=path)


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("a - (b - c)", "a - (b - c)"),
        ("a - -b", "a - (-b)"),
        ("(-x)^2 - x^2", "(-x)^{2} - x^{2}"),
        ("(a^b)^c + a^b^c", "(a^{b})^{c} + a^{b^{c}}"),
        ("-3*x/4/y", r"-\frac{3\,x}{4\,y}"),
        ("2*3^n*(-y)", r"2 \cdot 3^{n}\,(-y)"),
        ("2*(1/2)", r"2 \cdot \frac{1}{2}"),
        ("factorial(2*n)", r"(2\,n)!"),
        ("sum(k, k, 1, n)*b", r"\left(\sum_{k=1}^{n} k\right)\,b"),
        ("sum(k + 1, k, 1, n)", r"\sum_{k=1}^{n} (k + 1)"),
        ("pi*pi()*e*exp(1)", r"\mathit{pi}\,\pi\,e\,\mathrm{e}"),
        ("1e3^x", r"(1 \cdot 10^{3})^{x}"),
        ("x > 1 or x < 0, y != 0", r"(x > 1\ \text{or}\ x < 0)\ \text{and}\ y \ne 0"),
        ("a != b, b != c", r"a \ne b\ \text{and}\ b \ne c"),
        ("0 < x and y < 1", r"0 < x\ \text{and}\ y < 1"),
        ("sum(k, k, 1, n) + 1", r"\left(\sum_{k=1}^{n} k\right) + 1"),
    ],
)
def test_typesetting_keeps_the_meaning(text, latex):
    assert formula_latex(text) == latex


def test_names_that_would_look_alike_are_spelled_out():
    names = ("x1", "x[]", "mu", "μ", "n1")
    latex = formula_latex("x1 + x[1] + mu + μ + n1", names)
    assert latex == r"\mathit{x1} + x_{1} + \mathit{mu} + \mathit{u03BC} + n_{1}"


def test_only_what_is_proved_is_exported_as_a_lemma(written, tmp_path):
    prove(file=written(MIXED + HOSTILE), export=tmp_path / "out.tex")
    latex = (tmp_path / "out.tex").read_text()
    assert latex.count(r"\begin{lemma}") == latex.count(r"\begin{proof}") == 2
    assert r"\begin{falseclaim}[{lem:power}]" in latex
    assert "It fails at $n = 3$." in latex
    assert r"\input" not in latex
    prove(file=written(HOSTILE), time_limit=0, export=tmp_path / "out.md")
    markdown = (tmp_path / "out.md").read_text()
    assert markdown.startswith("## Conjecture 1")
    assert "<b>" not in markdown


def test_one_claim_is_exported(tmp_path):
    prove("a/b + b/a >= 2", assume="a, b > 0", export=tmp_path / "out.md")
    statement = (
        r"For all real $a$, $b$ with $a > 0,\ b > 0$ we have $\frac{a}{b} + \frac{b}{a} \ge 2$."
    )
    assert statement in (tmp_path / "out.md").read_text()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
def test_the_latex_compiles(written, tmp_path):
    text = (ROOT / "examples" / "lemmas.txt").read_text() + MIXED + HOSTILE
    prove(file=written(text), export=tmp_path / "out.tex")
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "out.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, check=False).returncode == 0
