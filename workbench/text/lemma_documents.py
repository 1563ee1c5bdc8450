"""Statements and their proofs as a LaTeX or Markdown document. Users' text stays text."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from threshcap.text.mathematics import formula_latex, greek_command
from threshcap.text.tables import latex_text, markdown_text

__all__ = ["DOCUMENT_FORMATS", "Passage"]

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
