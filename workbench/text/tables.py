"""Tables of results, for a terminal, a spreadsheet or a paper. Every cell stays text."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TypeVar

from threshcap.models.base.atomic_files import write_file

__all__ = ["TABLE_FORMATS", "TextTable", "latex_text", "markdown_text"]

Choice = TypeVar("Choice")

_NUMBER = re.compile(r"[-+]?[0-9][0-9,]*(\.[0-9]+)?(e[-+]?[0-9]+)?%?")
_LATEX = {
    **{mark: rf"\{mark}" for mark in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
}


def latex_text(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", text)


@dataclass(frozen=True)
class TextTable:
    """A table of text cells. Columns of numbers are set flush right.

    >>> print(TextTable(("shape", "count"), [("2-1", "14"), ("3-1", "104")]))
    shape  count
    2-1       14
    3-1      104
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def __str__(self) -> str:
        lines = [self.header, *self.rows]
        sizes = [max(map(len, column)) for column in zip(*lines, strict=True)]
        layout = list(zip(self._by_alignment(str.ljust, str.rjust), sizes, strict=True))
        padded = (
            [pad(cell, size) for cell, (pad, size) in zip(line, layout, strict=True)]
            for line in lines
        )
        return "\n".join("  ".join(cells).rstrip() for cells in padded)

    def csv(self) -> str:
        text = io.StringIO()
        lines = ([_inert(_visible(cell)) for cell in line] for line in (self.header, *self.rows))
        csv.writer(text).writerows(lines)
        return text.getvalue()

    def markdown(self) -> str:
        lines = self._escaped(markdown_text)
        lines.insert(1, self._by_alignment("---", "---:"))
        return "".join(f"| {' | '.join(line)} |\n" for line in lines)

    def latex(self) -> str:
        lines = self._escaped(latex_text)
        header, *rows = (" & ".join(line) + r" \\" for line in lines)
        begin = rf"\begin{{tabular}}{{{''.join(self._by_alignment('l', 'r'))}}}"
        return "\n".join([begin, header, r"\hline", *rows, r"\end{tabular}", ""])

    def html(self) -> str:
        sides, rows = self._by_alignment("left", "right"), []
        for number, line in enumerate(self._escaped(escape)):
            tag = "td" if number else "th"
            pairs = zip(line, sides, strict=True)
            cells = (f'<{tag} style="text-align: {side}">{cell}</{tag}>' for cell, side in pairs)
            rows.append(f"<tr>{''.join(cells)}</tr>")
        return "\n".join(["<table>", *rows, "</table>"])

    def write(self, path: Path) -> None:
        write_file(path, TABLE_FORMATS[path.suffix.lower()](self))

    def _escaped(self, quote: Callable[[str], str]) -> list[list[str]]:
        lines = (self.header, *self.rows)
        return [[quote(_visible(" ".join(cell.split()))) for cell in line] for line in lines]

    def _by_alignment(self, left: Choice, right: Choice) -> list[Choice]:
        columns = ([row[k] for row in self.rows if row[k]] for k in range(len(self.header)))
        return [right if all(map(_NUMBER.fullmatch, cells)) else left for cells in columns]


def _visible(cell: str) -> str:
    """Spell out the control characters that could steer a terminal, but for white space."""
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]", lambda c: f"\\x{ord(c[0]):02x}", cell)


def _inert(cell: str) -> str:
    """Put a quote before a cell that a spreadsheet would run as a formula."""
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


TABLE_FORMATS = {".csv": TextTable.csv, ".md": TextTable.markdown, ".tex": TextTable.latex}
