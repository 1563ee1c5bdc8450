"""Statements and their proofs as a LaTeX or Markdown document. Users' text stays text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from threshcap.proofs.checker.fields import Invalid, Unreadable
from threshcap.proofs.checker.inequality.syntax import (
    FOLDS,
    Comparison,
    Formula,
    Tree,
    parse_expression,
    parse_formulas,
    substituted,
)
from threshcap.proofs.reading.doubts import GREEK
from threshcap.text.tables import latex_text, markdown_text

__all__ = ["DOCUMENT_FORMATS", "Passage", "formula_latex"]

_RELATIONS = {"<=": r"\le", ">=": r"\ge", "!=": r"\ne"}
_CAPITAL_GREEK = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_GREEK = {name: rf"\{name}" for name in (*GREEK, *_CAPITAL_GREEK.split())}
_AND = r"\ \text{and}\ "
_OPERATORS = {"log2": r"\log_2", "log10": r"\log_{10}"}
_FOLDS = {"sum": r"\sum", "prod": r"\prod", "greatest": r"\max", "least": r"\min"}
# In front of a name, this asks for it to be spelled out.
_VERBATIM = "___"
_FENCES = {
    "abs": (r"\lvert ", r"\rvert "),
    "ceil": (r"\lceil ", r"\rceil "),
    "floor": (r"\lfloor ", r"\rfloor "),
}
# TeX cannot break a line inside a fraction, or between brackets that grow.
_MAX_UNBROKEN = 150

_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=25mm]{geometry}
\usepackage{amsmath,amsthm}
\newtheorem{lemma}{Lemma}
\newtheorem{falseclaim}[lemma]{False claim}
\newtheorem{conjecture}[lemma]{Conjecture}
% A line of a proof, indented by its depth.
\newcommand{\step}[2]{\par{\leftskip=#1em\noindent#2\par}}
\raggedright
\lineskip=3pt \lineskiplimit=3pt
\begin{document}
"""
_TITLES = {"yes": "Lemma", "no": "False claim", "unknown": "Conjecture"}
_MARKS = {"\N{EN DASH}": "--", "\N{EM DASH}": "---", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
_LAST_LATIN_LETTER = "\N{LATIN SMALL LETTER Y WITH DIAERESIS}"


def formula_latex(text: str, names: Sequence[str] = ()) -> str | None:
    r"""Comparisons or an expression for math mode, or None if the text is neither.

    Those of the `names` that would look alike, as x1 and x[1] would, are spelled out.

    >>> print(formula_latex("0 < sqrt(x[i])/2 <= eta^(n + 1)"))
    0 < \frac{\sqrt{x_{i}}}{2} \le \eta^{n + 1}
    """
    if text in ("inf", "-inf"):
        return text.replace("inf", r"\infty")
    text = substituted(text, {name: _VERBATIM + name for name in _lookalikes(tuple(names))})
    try:
        if re.search("[<>=≤≥≠]", text):
            return _conjunction(parse_formulas(text))
        return _expression(parse_expression(text))
    except (Invalid, Unreadable):
        return None


def greek_command(letter: str) -> str | None:
    """The command for a Greek letter, if TeX has one."""
    words = unicodedata.name(letter, "").replace("LAMDA", "LAMBDA").split()
    if words[:1] != ["GREEK"] or len(words) != 4:
        return None
    return _GREEK.get(words[3].lower() if words[1] == "SMALL" else words[3].title())


@lru_cache(maxsize=64)
def _lookalikes(names: tuple[str, ...]) -> list[str]:
    shapes = {name: _name(name.removesuffix("[]")) for name in names}
    counts = Counter(shapes.values())
    entries = tuple(f"{shape}_" for name, shape in shapes.items() if name.endswith("[]"))
    alike = (
        name for name, shape in shapes.items() if counts[shape] > 1 or shape.startswith(entries)
    )
    return [name.removesuffix("[]") for name in alike]


def _conjunction(formulas: list[Formula]) -> str:
    if not any(formula.alternatives[1:] for formula in formulas):
        return _ranged([part for formula in formulas for part in formula.comparisons])
    texts = [
        r"\ \text{or}\ ".join(_chains(case, _AND) for case in formula.alternatives)
        if formula.alternatives[1:]
        else _ranged(formula.comparisons)
        for formula in formulas
    ]
    return _AND.join(
        f"({text})" if formula.alternatives[1:] and formulas[1:] else text
        for text, formula in zip(texts, formulas, strict=True)
    )


def _ranged(comparisons: list[Comparison]) -> str:
    """Each run of comparisons that share a range stands in parentheses with it."""
    runs = [(guards, list(run)) for guards, run in groupby(comparisons, lambda part: part.guards)]
    texts = []
    for guards, run in runs:
        text = _chains(run) + rf"\ \text{{for}}\ {_chains(guards, _AND)}" * bool(guards)
        texts.append(f"({text})" if guards and runs[1:] else text)
    return _AND.join(texts)


def _chains(comparisons: Sequence[Comparison], separator: str = r",\ ") -> str:
    """Join a < b and b < c into a < b < c. No comma follows a variable, as in 0 < x, y < 1."""
    text = ""
    for previous, part in zip([None, *comparisons], comparisons, strict=False):
        is_alike = previous and previous.relation[0] == part.relation[0] != "!"
        if not (previous and is_alike and previous.right == part.left):
            if previous:
                text += _AND if any(previous.right.names()) else separator
            text += _expression(part.left)
        text += f" {_RELATIONS.get(part.relation, part.relation)} {_expression(part.right)}"
    return text


def _name(name: str) -> str:
    """A Greek name becomes its letter, and digits or what follows an underscore a subscript."""
    if name.startswith(_VERBATIM) and name[len(_VERBATIM) :].strip("_"):
        return _spelled_out(name.removeprefix(_VERBATIM))
    match = re.fullmatch(r"([^\W\d_]+)(?:_([^\W_]+)|([0-9]+))", name)
    if match:
        return f"{_name(match[1])}_{{{_name(match[2] or match[3])}}}"
    if name in _GREEK and name != "pi":  # The variable pi must not pass for the constant.
        return _GREEK[name]
    if name.isascii() and (name.isdigit() or (len(name) == 1 and name != "_")):
        return name
    if len(name) == 1 and name != "π" and (command := greek_command(name)):
        return command
    return _spelled_out(name)


def _spelled_out(name: str) -> str:
    letters = (c if c.isascii() else f"u{ord(c):04X}" for c in name)
    return rf"\mathit{{{''.join(letters)}}}".replace("_", r"\_")


def _bare(tree: Tree) -> Tree:
    """The tree without the parentheses around it."""
    return _bare(tree.parts[0]) if tree.head == "+" and len(tree.parts) == 1 else tree


def _fenced(text: str, left: str = "(", right: str = ")") -> str:
    is_tall = re.search(r"\\(frac|sum|prod|binom)", text) and len(text) <= _MAX_UNBROKEN
    return rf"\left{left}{text}\right{right}" if is_tall else f"{left}{text}{right}"


def _operand(tree: Tree, loose: tuple[str, ...]) -> str:
    """The expression, in parentheses if its head is one of `loose`."""
    return _fenced(_expression(tree)) if _bare(tree).head in loose else _expression(tree)


def _atom(tree: Tree) -> str:
    """The base of a power, or the argument of a factorial."""
    tree = _bare(tree)
    is_whole = tree.head in ("name", "entry", "pi", "binomial", *_FENCES) or tree.text.isdigit()
    return _expression(tree) if is_whole else _fenced(_expression(tree))


def _ends_in_fold(tree: Tree) -> bool:
    """Whether a term that follows could pass for a part of a sum in it."""
    tree = _bare(tree)
    is_line = tree.head in ("*", "negate") and all(part.head != "invert" for part in tree.parts)
    return tree.head in FOLDS or (is_line and _ends_in_fold(tree.parts[-1]))


def _expression(tree: Tree) -> str:
    tree = _bare(tree)
    parts = tree.parts
    match tree.head:
        case "number":
            mantissa, _, exponent = tree.text.lower().partition("e")
            return rf"{mantissa} \cdot 10^{{{exponent}}}" if exponent else mantissa
        case "∞":
            return r"\infty"
        case "name":
            return _name(tree.text)
        case "entry":
            name = _name(parts[0].text)
            return f"{f'({name})' if '_' in name else name}_{{{_expression(parts[1])}}}"
        case "+":
            terms = [_operand(part, ("+",)) for part in parts]
            for place, (part, following) in enumerate(pairwise(parts)):
                if _ends_in_fold(part) and not _ends_in_fold(following):
                    sign, term = ("-", part.parts[0]) if part.head == "negate" else ("", part)
                    terms[place] = sign + _fenced(_expression(term))
            return " + ".join(terms).replace("+ -", "- ")
        case "negate":
            inner = _operand(parts[0], ("+",))
            return f"-{_fenced(inner) if inner.startswith('-') else inner}"
        case "*":
            return _quotient(parts)
        case "^":
            return f"{_atom(parts[0])}^{{{_expression(parts[1])}}}"
        case head if head in FOLDS:
            index, low, high = map(_expression, parts[1:])
            limits = f"_{{{index}={low}}}^{{{high}}}"
            if head in ("greatest", "least"):
                limits = rf"_{{{low} \le {index} \le {high}}}"
            return f"{_FOLDS[head]}{limits} {_operand(parts[0], ('+', 'negate'))}"
        case "factorial":
            return f"{_atom(parts[0])}!"
    return _function(tree.head, list(map(_expression, parts)))


def _function(name: str, arguments: list[str]) -> str:
    if name in _FENCES:
        return _fenced(arguments[0], *_FENCES[name])
    match name, *arguments:
        case ["pi"]:
            return r"\pi"
        case ["sqrt", argument]:
            return rf"\sqrt{{{argument}}}"
        case ["binomial", top, bottom]:
            return rf"\binom{{{top}}}{{{bottom}}}"
        case ["exp", argument] if len(argument) < 20 and "frac" not in argument:
            return r"\mathrm{e}" + f"^{{{argument}}}" * (argument != "1")
        case ["log", argument, base]:
            return rf"\log_{{{base}}}{_fenced(argument)}"
    return _OPERATORS.get(name, rf"\{name}") + _fenced(", ".join(arguments))


def _quotient(parts: tuple[Tree, ...]) -> str:
    if parts[0].head == "negate":
        rest = _quotient((parts[0].parts[0], *parts[1:]))
        return f"-{_fenced(rest) if rest.startswith('-') else rest}"
    above = [part for part in parts if part.head != "invert"]
    below = [part.parts[0] for part in parts if part.head == "invert"]
    if not below:
        return _product(above)
    if above[0].text == "1" and above[1:]:  # 1/2*x is x/2.
        del above[0]
    top, bottom = (_product(side) if side[1:] else _expression(side[0]) for side in (above, below))
    if max(len(top), len(bottom)) > _MAX_UNBROKEN:
        return f"({top})/({bottom})"
    return rf"\frac{{{top}}}{{{bottom}}}"


def _product(factors: list[Tree]) -> str:
    text = ""
    for place, factor in enumerate(factors, 1):
        shown = _operand(factor, ("+", "negate"))
        if shown.startswith("-") or (_ends_in_fold(factor) and place < len(factors)):
            shown = _fenced(shown)
        is_ambiguous = shown[0] in "0123456789." or shown.startswith(r"\frac")
        text += (r" \cdot " if is_ambiguous else r"\,") * bool(text) + shown
    return text


class Passage(NamedTuple):
    """A claim with the `lines` of its proof, or of why it has none.

    In the `statement` and the lines, each formula stands between dollar signs. `names` holds the
    claim's variables, and its sequences as "x[]".
    """

    name: str | None
    verdict: str
    statement: str
    lines: Sequence[str]
    names: Sequence[str] = ()


def _typeset(line: str, passage: Passage, quote: Callable[[str], str]) -> str:
    parts = line.strip().split("$")
    formulas = (
        formula_latex(part, passage.names) if place % 2 else None
        for place, part in enumerate(parts)
    )
    return "".join(
        f"${formula.strip()}$" if formula else quote(part)
        for part, formula in zip(parts, formulas, strict=True)
    )


def _depth(line: str) -> int:
    return (len(line) - len(line.lstrip())) // 2


def _portable(text: str) -> str:
    """Escape text, and replace the characters for which pdfLaTeX's default fonts have no glyph."""

    def replacement(match: re.Match[str]) -> str:
        letter = match[0]
        if letter.isalpha() and "À" <= letter <= _LAST_LATIN_LETTER and letter not in "ÐðÞþ":
            return letter
        command = greek_command(letter)
        return f"${command}$" if command else _MARKS.get(letter, f"(U+{ord(letter):04X})")

    return re.sub(r"[^ -~]", replacement, latex_text(text))


def _latex_lines(passage: Passage) -> Iterator[str]:
    environment = _TITLES[passage.verdict].lower().replace(" ", "")
    name = f"[{{{_portable(passage.name)}}}]" if passage.name else ""
    yield rf"\begin{{{environment}}}{name}"
    yield _typeset(passage.statement, passage, _portable)
    yield rf"\end{{{environment}}}"
    first, *rest = (_typeset(line, passage, _portable) for line in passage.lines)
    steps = [
        rf"\step{{{_depth(line)}}}{{{text}}}"
        for line, text in zip(passage.lines[1:], rest, strict=True)
    ]
    if passage.verdict == "yes":
        yield from (r"\begin{proof}", first, *steps, r"\end{proof}")
    else:
        yield from (first, *steps)


def _latex(passages: Sequence[Passage]) -> str:
    blocks = ("\n".join(_latex_lines(passage)) for passage in passages)
    return "\n".join([_PREAMBLE, "\n\n".join(blocks), "", r"\end{document}", ""])


def _markdown_lines(number: int, passage: Passage) -> Iterator[str]:
    name = f" ({markdown_text(passage.name)})" if passage.name else ""
    yield from (f"## {_TITLES[passage.verdict]} {number}{name}", "")
    yield from (_typeset(passage.statement, passage, markdown_text), "")
    if passage.verdict == "yes":
        yield from ("*Proof.*", "")
    for line in passage.lines:
        yield f"{'  ' * _depth(line)}- {_typeset(line, passage, markdown_text)}"


def _markdown(passages: Sequence[Passage]) -> str:
    blocks = ("\n".join(_markdown_lines(*pair)) for pair in enumerate(passages, 1))
    return "\n\n".join(blocks) + "\n"


DOCUMENT_FORMATS = {".md": _markdown, ".tex": _latex}
