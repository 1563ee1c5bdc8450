"""A pytest plugin that lists the checker's rejections which no test of the run has met.

A rejection is a call of `require` or `within_limit`, or a `raise` of `Invalid` or `Unreadable`.
Only plain cases count. Random damage, and the sweeps named `test_every_*`, may meet a rule by
luck, and assert nothing about it.
"""

import ast
import sys
from pathlib import Path

from hypothesis import is_hypothesis_test

from threshcap.proofs.checker import fields

CHECKER = Path(fields.__file__).parent

_met = set()


def rejections():
    """The file and line of each, with its text."""
    for path in sorted(CHECKER.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            name = getattr(getattr(node, "func", None), "id", None)
            if name in ("require", "within_limit", "Invalid", "Unreadable"):
                yield str(path), node.lineno, ast.unparse(node)


def _note(error, *arguments):
    frame = sys._getframe(1)
    _met.add((frame.f_code.co_filename, frame.f_lineno))
    if frame.f_code in (fields.require.__code__, fields.within_limit.__code__):
        _met.add((frame.f_back.f_code.co_filename, frame.f_back.f_lineno))


def pytest_configure():
    fields.Invalid.__init__ = fields.Unreadable.__init__ = _note


def pytest_collection_modifyitems(items):
    items[:] = [i for i in items if not (is_hypothesis_test(i.obj) or "test_every_" in i.name)]


def pytest_terminal_summary(terminalreporter):
    listed = sorted(rejections())
    terminalreporter.line(f"the checker has {len(listed)} rejections")
    for path, line, text in listed:
        if (path, line) not in _met:
            terminalreporter.line(f"never met: {Path(path).relative_to(CHECKER)}:{line}: {text}")
