"""Telling a file's format from its first bytes, its suffix or its first lines.

A format goes by its usual suffix. One that cannot be read is refused by name.
"""

import re
from itertools import islice

from threshcap.models.base.errors import InputError
from threshcap.models.formats.boolean import blif, pla
from threshcap.models.formats.text_files import statements

__all__ = ["binary_format", "text_format"]

_SIGNATURES = {
    ".npy": rb"\x93NUMPY",
    ".zip": rb"PK\x03\x04",
    ".gz": rb"\x1f\x8b",
    ".bz2": rb"BZh[1-9]1AY&SY",
    ".xz": rb"\xfd7zXZ\x00",
    ".parquet": rb"PAR1\x15",
    ".xls": rb"\xd0\xcf\x11\xe0",
    ".h5": rb"\x89HDF",
    ".matlab": rb"MATLAB \d\.\d MAT-file",
    ".sqlite": rb"SQLite format 3\x00",
    ".feather": rb"ARROW1\x00|FEA1\x00",
    ".pkl": rb"\x80[\x02-\x05]",
    ".rds": rb"RD[ABX][23]\n|X\n\x00\x00\x00[\x02\x03]",
    ".sav": rb"\$FL[23]@",
    ".dta": rb"<stata_dta>",
    ".pdf": rb"%PDF-",
    ".png": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
    ".tar": rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|(?s:.{257})ustar[ \x00]",
    ".aig": rb"aig(?: \d+){5}",
}
# A zip archive is told by the names of its members, which stand in it as plain bytes.
_ZIP_MEMBERS = {
    ".xlsx": b"xl/workbook.xml",
    ".ods": b"opendocument.spreadsheet",
    ".docx": b"[Content_Types].xml",
    ".pkl": b"/data.pkl",
    ".npz": b".npy",
}
_BINARY_SUFFIXES = (".npy", ".npz", ".xlsx", ".parquet", ".xls", ".ods", ".onnx", ".sas7bdat")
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
    ".json": r'\[\s*[\[{]|\{\s*"',
    ".xml": r"(?i:<\?xml|<!doctype|<html|<table)",
    ".bench": r"(?i:INPUT|OUTPUT)\s*\(\s*\S+\s*\)\n",
    ".aag": r"aag(?:[ \t]+\d+){5}",
    ".v": r"(?://.*\n)*+module \w+\s*[(;]",
    ".cnf": r"(?:c\b.*\n)*+p cnf \d",
}
_SAVE_AS_CSV = "save the table as CSV"
_UNREADABLE = {
    ".xls": ("an old or encrypted Office file", f"{_SAVE_AS_CSV} or .xlsx"),
    ".ods": ("an OpenDocument spreadsheet", f"{_SAVE_AS_CSV} or .xlsx"),
    ".docx": ("an Office document", f"{_SAVE_AS_CSV} or .xlsx"),
    ".zip": ("a zip archive", "unpack it"),
    ".tar": ("a tar, 7z, RAR or Zstandard archive", "unpack it"),
    ".h5": ("an HDF5 file", _SAVE_AS_CSV),
    ".matlab": ("a MATLAB file", _SAVE_AS_CSV),
    ".sqlite": ("an SQLite database", _SAVE_AS_CSV),
    ".feather": ("a Feather (Arrow) file", f"{_SAVE_AS_CSV} or Parquet"),
    ".pkl": ("a Python pickle", f"{_SAVE_AS_CSV} or .npy"),
    ".rds": ("an R data file", _SAVE_AS_CSV),
    ".sav": ("an SPSS file", _SAVE_AS_CSV),
    ".dta": ("a Stata file", _SAVE_AS_CSV),
    ".sas7bdat": ("a SAS file", _SAVE_AS_CSV),
    ".pdf": ("a PDF document", _SAVE_AS_CSV),
    ".png": ("an image", _SAVE_AS_CSV),
    ".json": ("JSON", _SAVE_AS_CSV),
    ".xml": ("XML or HTML", _SAVE_AS_CSV),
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
    if keyword in blif.KEYWORDS:
        return ".blif"
    # As a table, a lone column of digits would be labels without points.
    if with_labels and re.fullmatch("(?=.*[01])[01-]{2,}+", first) and ":" not in opening:
        return ".truth"
    found = next((name for name, start in _OPENINGS.items() if re.match(start, opening)), ".csv")
    return _readable(found)


def _readable(name: str) -> str:
    if name in _UNREADABLE:
        what, advice = _UNREADABLE[name]
        raise InputError(f"is {what}, which cannot be read as an input; {advice}")
    return name
