"""Telling a file's format from its first bytes, its suffix or its first lines.

A format goes by its usual suffix.
"""

import re
from itertools import islice

from threshcap.models.base.errors import InputError
from threshcap.models.formats.boolean import netlists, pla
from threshcap.models.formats.boolean.literals import is_written_formula
from threshcap.models.formats.files import statements

__all__ = ["binary_format", "text_format"]

_SIGNATURES = {
    ".npy": rb"\x93NUMPY",
    ".zip": rb"PK\x03\x04",
    ".gz": rb"\x1f\x8b",
    ".bz2": rb"BZh[1-9]1AY&SY",
    ".xz": rb"\xfd7zXZ\x00",
    ".parquet": rb"PAR1\x15",
    ".aig": rb"aig(?: \d+){5}",
}
# A zip archive is told by the names of its members, which stand in it as plain bytes.
_ZIP_MEMBERS = {".xlsx": b"xl/workbook.xml", ".npz": b".npy"}
_BINARY_SUFFIXES = (".npy", ".npz", ".xlsx", ".parquet", ".onnx")
_TEXT_SUFFIXES = {
    **{suffix: suffix for suffix in (".pla", ".blif", ".truth", ".arff", ".libsvm", ".csv")},
    ".eblif": ".blif",
    ".bench": ".bench",
    ".aag": ".aag",
    ".aig": ".aag",
    ".svm": ".libsvm",
    ".svmlight": ".libsvm",
    ".tsv": ".csv",
}
# Each pattern is matched against the first lines, without comments and blank lines.
_OPENINGS = {
    ".arff": r"(?i:(?:%.*\n)*+@relation\s)",
    ".pla": r"(?:[^.].*\n)++\.[io] +\d+\n",
    ".libsvm": r"(?:\S++\n)*+[^\s:]++(?:[ \t]++qid:\d++)?(?:[ \t]++\d++:[^\s:,;]++)++\n",
    ".json": r'\[\s*\{|\{\s*"',
    ".xml": r"(?i:<\?xml|<!doctype|<html|<table)",
    ".bench": r"(?i:INPUT|OUTPUT)\s*\(\s*\S+\s*\)\n",
    ".aag": r"aag(?:[ \t]+\d+){5}",
    ".v": r"(?://.*\n)*+module \w+\s*[(;]",
    ".cnf": r"(?:c\b.*\n)*+p cnf \d",
}
# Other binary files are refused for their zero bytes. These would pass for broken tables.
_UNREADABLE = {
    ".zip": ("a zip archive", "unpack it, or save the table as CSV or .xlsx"),
    ".json": ("JSON", "save the table as CSV"),
    ".xml": ("XML or HTML", "save the table as CSV"),
    ".onnx": ("an ONNX model", "give it as the architecture"),
    ".v": ("Verilog", "convert it to BLIF"),
    ".cnf": ("a DIMACS CNF formula", "write it as an expression or a PLA"),
}


def binary_format(content: bytes, suffix: str) -> str | None:
    """The format of a binary file, or None for one that may be text."""
    found = next((name for name, mark in _SIGNATURES.items() if re.match(mark, content)), None)
    if found == ".zip":
        found = next((name for name, member in _ZIP_MEMBERS.items() if member in content), found)
    if found in (None, ".zip") and suffix in _BINARY_SUFFIXES:
        found = suffix
    return found and _readable(found)


def text_format(lines: list[str], suffix: str, with_labels: bool) -> str:
    """The format of a text file. Text that is nothing else is a delimited table, ".csv"."""
    opening = "".join(f"{text}\n" for _, text in islice(statements(lines), 1000))
    first = opening.partition("\n")[0]
    if with_labels and suffix != ".pla" and re.fullmatch(r"0[xX]\w+|0b[01-]{4,}", first):
        return ".truth"
    if suffix in _TEXT_SUFFIXES:
        return _TEXT_SUFFIXES[suffix]
    keyword = first.split(maxsplit=1)[0] if first else ""
    if keyword in pla.KEYWORDS:
        return ".pla"
    if keyword in netlists.KEYWORDS:
        return ".blif"
    # As a table, a lone column of digits would be labels without points.
    if with_labels and re.fullmatch("(?=.*[01])[01-]{2,}+", first) and ":" not in opening:
        return ".truth"
    found = next((name for name, start in _OPENINGS.items() if re.match(start, opening)), None)
    if found is None and is_written_formula(opening.splitlines()):
        return "formula"
    return _readable(found or ".csv")


def _readable(name: str) -> str:
    if name in _UNREADABLE:
        what, advice = _UNREADABLE[name]
        raise InputError(f"is {what}, which cannot be read as an input; {advice}")
    return name
