"""An exported statement, read back as a mathematician would, is the claim that was settled."""

import re
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import ROOT
from threshcap.proofs.checker.fields import Invalid, Unreadable
from threshcap.proofs.checker.inequality.claim import Claim
from threshcap.proofs.checker.inequality.expansion import Reader, expression
from threshcap.proofs.checker.inequality.syntax import parse_formulas
from threshcap.proofs.prover.explain import statement_line
from threshcap.proofs.reading.lemma_files import read_claims
from threshcap.proofs.reading.questions import read_claim
from threshcap.proofs.reading.texts import Definitions
from threshcap.text.lemma_documents import DOCUMENT_FORMATS, Passage, formula_latex

TOKEN = re.compile(r"\\text\{\w+\}|\\math\w+\{[^}]*\}|\\[a-zA-Z]+|\\.|[0-9.]+|\S")
RELATIONS = {r"\le": "<=", r"\ge": ">=", r"\ne": "!=", "<": "<", ">": ">", "=": "=", ",": ","}
RELATIONS |= {rf"\text{{{word}}}": word for word in ("and", "or")}
FENCES = {r"\lvert": "abs", r"\lceil": "ceil", r"\lfloor": "floor", "(": "", "{": ""}
CLOSERS = ("", ")", "}", r"\rvert", r"\rceil", r"\rfloor", "+", "-", *RELATIONS)


class Typeset:
    """Reads LaTeX into plain text. A big operator takes the whole product that follows it."""

    def __init__(self, latex, sequences=()):
        spacing = (r"\left", r"\right", "\\ ", r"\,", r"\cdot")
        self.tokens = [token for token in TOKEN.findall(latex) if token not in spacing] + [""]
        self.sequences = sequences

    def accept(self, *words):
        return self.tokens.pop(0) if self.tokens[0] in words else None

    def formulas(self):
        text = self.sum()
        while word := self.accept(*RELATIONS):
            text += f" {RELATIONS[word]} {self.sum()}"
        return text

    def sum(self):
        text = (self.accept("-") or "") + self.product()
        while sign := self.accept("+", "-"):
            text += f" {sign} {self.product()}"
        return text

    def product(self):
        factors = [self.power()]
        while self.tokens[0] not in CLOSERS:
            factors.append(self.power())
        return "*".join(factors)

    def power(self):
        text = self.atom()
        if self.accept("!"):
            text = f"factorial({text})"
        return f"{text}^{self.atom()}" if self.accept("^") else text

    def atom(self):
        token = self.tokens.pop(0)
        if token in FENCES:
            inner = self.formulas()
            self.tokens.pop(0)
            return f"{FENCES[token]}({inner})"
        if token in (r"\frac", r"\binom"):
            top, bottom = self.atom(), self.atom()
            return f"({top}/{bottom})" if token == r"\frac" else f"binomial({top}, {bottom})"
        if token in (r"\sum", r"\prod") and self.accept("_"):
            index, low = self.atom()[1:-1].split(" = ")
            high = self.accept("^") and self.atom()[1:-1]
            return f"{token[1:]}({self.product()}, {index}, {low}, {high})"
        if token in (r"\max", r"\min") and self.accept("_"):
            low, index, high = self.atom()[1:-1].split(" <= ")
            name = "greatest" if token == r"\max" else "least"
            return f"{name}({self.product()}, {index}, {low}, {high})"
        if token == r"\log" and self.accept("_"):
            base = self.atom()
            return f"log({self.atom()}, {base})"
        if token[1:] in ("sqrt", "exp", "log", "ln", "max", "min", "cosh", "sinh", "tanh"):
            return token[1:] + self.atom()
        known = {r"\mathrm{e}": "exp(1)", r"\pi": "pi()", r"\infty": "∞"}
        name = known.get(token) or re.sub(r"\\mathit|[\\{}]", "", token)
        if self.accept("_"):
            index = self.atom()[1:-1]
            return f"{name}[{index}]" if name in self.sequences else name + index
        return name


SHAPES = [
    *(f"{{}} {mark} {{}}" for mark in "+-*/"),
    *(f"({{}}) {mark} ({{}})" for mark in "+-*/"),
    "-{}*{}",
    "({})^2 - {}",
    "2^({})*{}",
    "abs({})*max({}, 1)",
    "floor({})/sqrt(1 + abs({}))",
    "sum({}*k, k, 1, n) + {}",
    "{}*prod(k + {}, k, 1, n)",
    "greatest(k - {}, k, 1, n)*{}",
    "binomial({}, 2)*factorial(n)*{}",
]
TEXTS = st.recursive(
    st.sampled_from(["a", "x1", "x[1]", "x[n - 1]", "2", "0.5", "3", "alpha", "n"]),
    lambda inner: st.builds(str.format, st.sampled_from(SHAPES), inner, inner),
    max_leaves=5,
)
POINT = {
    name: expression(text)
    for name, text in {"a": "-3", "x1": "2/7", "alpha": "5", "n": "3"}.items()
}


def value(text):
    (formula,) = parse_formulas(f"{text} > 0")
    try:
        return Reader(POINT, entry=lambda _, k: k * 11).fact(formula.comparisons[0])
    except (Invalid, Unreadable):
        return None


@settings(max_examples=300)
@given(TEXTS)
def test_an_expression_keeps_its_value(text):
    latex = formula_latex(text, ("x1", "x[]"))
    assert value(Typeset(latex, "x").formulas()) == value(text)


def meaning(claim):
    """The facts of each way to meet the statement and the assumptions, and the variables."""

    def cases(formulas):
        choices = product(*(formula.alternatives for formula in formulas))
        parts = (sum(choice, ()) for choice in choices)
        return {frozenset((Reader().fact(p), Reader().guards(p)) for p in case) for case in parts}

    integers = claim.integers & {*claim.parameters}
    return cases(claim.conclusions), cases(claim.assumptions), claim.parameters, integers


def read_back(sentence):
    """Such as: For all real $a$ and all integers $n$ with ... we have ...."""

    def formulas(words):
        texts = re.findall(r"\$(.*?)\$", words)
        return [Typeset(text, sequences).formulas() for text in texts]

    opening, _, conclusion = re.split(r"([Ww]e have)", sentence)
    scope, _, given = opening.partition(" with ")
    sequences = re.findall(r"\$(\w)\$", scope.partition("sequences")[2])
    integers = formulas(scope.partition("integers")[2].partition("sequences")[0])
    assume = []
    for clause in filter(None, given.split(", and ")):
        body, _, limits = clause.partition(" for every integer ")
        limits = "".join(f" for {text}" for text in formulas(limits.partition(" with ")[2]))
        assume += [f"{formula}{limits}" for formula in parse_formulas(formulas(body)[0])]
    return Claim({"statement": formulas(conclusion)[0], "assume": assume, "integer": integers})


CLAIMS = [stated.claim for stated in read_claims(ROOT / "examples/lemmas.txt", (), Definitions())]
CLAIMS += [
    read_claim(*texts).claim
    for texts in [
        ("0 < x and y < 1", "x > 2, y < -2"),
        ("x1 > x[1]", "x1 > 1, x[1] < 0"),
        ("a != b and b != c or a < b < c", "a <= x and y <= b, x = 1 or y = 2"),
        ("sum(x[k]/2^k, k, 1, oo) + 1 <= cosh(n)", "x[i] >= 0, x[i] <= 1/i for 1 <= i <= n"),
        ("least(x[i], i, 1, n) <= y[1]", "x[i] <= y[j] for 1 <= i <= j, y[i] = 0 for i > 4"),
    ]
]


@pytest.mark.parametrize("claim", CLAIMS, ids=str)
@pytest.mark.parametrize("suffix", DOCUMENT_FORMATS)
def test_a_statement_keeps_its_meaning(claim, suffix):
    names = [*claim.parameters, *(f"{name}[]" for name in claim.sequences)]
    document = DOCUMENT_FORMATS[suffix]([Passage(None, "yes", statement_line(claim), [""], names)])
    (sentence,) = (line for line in document.splitlines() if "e have" in line)
    assert not re.search(r"[<>] [a-z],\\ ", sentence)  # As in 0 < x, y < 1.
    assert meaning(read_back(sentence)) == meaning(claim)
