"""LRAT trimming: from CaDiCaL's log to the certificate steps that the refutation uses."""

import mmap
import re
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.evidence import Refutation, Step
from threshcap.solver.sat.formula import Formula

__all__ = ["read_refutation"]

_DERIVED_LINE = re.compile(rb"^(\d+) [-\d]", re.MULTILINE)


def read_refutation(formula: Formula, log: BinaryIO, deadline: Deadline) -> Refutation:
    """The refutation in a log, which is mapped into memory now and parsed when asked for."""
    mapped = mmap.mmap(log.fileno(), 0, access=mmap.ACCESS_READ)
    return Refutation(partial(_steps, formula, mapped, deadline))


def _steps(formula: Formula, log: mmap.mmap, deadline: Deadline) -> Iterator[Step]:
    """Yield the premises and the derived clauses that the empty clause depends on."""
    offsets: dict[int, int] = {}
    for match in _DERIVED_LINE.finditer(log, 0):
        deadline.check()
        offsets[int(match[1])] = match.start()

    def derivation(number: int) -> tuple[list[int], list[int]]:
        deadline.check()
        log.seek(offsets[number])
        fields = np.fromstring(log.readline(), dtype=np.int64, sep=" ").tolist()
        end = fields.index(0)
        return fields[1:end], fields[end + 1 : -1]

    empty = next((number for number in reversed(offsets) if not derivation(number)[0]), None)
    assert empty is not None, "the log has no empty clause"
    needed = {empty}
    last_used_by: dict[int, list[int]] = {}
    for number in reversed(offsets):
        if number in needed:
            last_used_by[number] = list(set(derivation(number)[1]) - needed)
            needed.update(last_used_by[number])
    # CaDiCaL numbers given and derived clauses in one sequence, and logs only the derived.
    given = np.setdiff1d(np.arange(1, empty), np.fromiter(offsets, dtype=np.int64)).tolist()
    yield from _premises(formula, {n: k for k, n in enumerate(given) if n in needed})
    for number, finished in reversed(last_used_by.items()):
        literals, hints = derivation(number)
        step = {"rule": "derive", "clause": number, "literals": literals, "hints": hints}
        yield step | {"forget": finished} if finished and literals else step


def _premises(formula: Formula, index_of: dict[int, int]) -> Iterator[Step]:
    """Yield the steps that declare the given clauses, with their variables and symmetries."""
    used = {abs(literal) for index in index_of.values() for literal in formula.clauses[index]}
    fields = [formula.reasons[k] for k in index_of.values()] + [formula.meanings[v] for v in used]
    for number in sorted({entry["symmetry"] for entry in fields if "symmetry" in entry}):
        yield {"rule": "symmetry", "symmetry": number, **formula.symmetries[number]}
    for variable in sorted(used):
        yield {"rule": "variable", "variable": variable, **formula.meanings[variable]}
    for number, index in index_of.items():
        yield {**formula.reasons[index], "clause": number, "literals": formula.clauses[index]}
