"""LRAT trimming: from CaDiCaL's log to the certificate steps that the refutation uses."""

import mmap
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

import msgspec
import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.evidence import Refutation, Step
from threshcap.solver.sat.formula import Formula

__all__ = ["read_refutation"]


def read_refutation(formula: Formula, log: BinaryIO, deadline: Deadline) -> Refutation:
    """The refutation in a log, which is mapped into memory now and parsed when asked for."""
    mapped = mmap.mmap(log.fileno(), 0, access=mmap.ACCESS_READ)
    return Refutation(partial(_steps, formula, mapped, deadline))


def _steps(formula: Formula, log: mmap.mmap, deadline: Deadline) -> Iterator[Step]:
    """Yield the premises and the derived clauses that the empty clause depends on."""
    offsets = _derived_lines(log, deadline)

    def derivation(number: int) -> list[list[int]]:
        """The literals and the hints. As JSON, the line parses several times as fast."""
        start = offsets[number]
        line = log[start : log.find(b" 0\n", start)].replace(b" 0 ", b"],[").replace(b" ", b",")
        literals, hints = msgspec.json.decode(b"[[%b]]" % line)
        return [literals[1:], hints]

    empty = next((number for number in reversed(offsets) if not derivation(number)[0]), None)
    assert empty is not None, "the log has no empty clause"
    needed = {empty}
    last_used_by: dict[int, list[int]] = {}
    for number in reversed(offsets):
        if number in needed:
            deadline.check()
            last_used_by[number] = list(set(derivation(number)[1]) - needed)
            needed.update(last_used_by[number])
    # CaDiCaL numbers given and derived clauses in one sequence, and logs only the derived.
    derived, given = np.fromiter(offsets, np.int64), np.array(sorted(needed - offsets.keys()))
    indices = given - 1 - np.searchsorted(np.sort(derived), given)
    yield from _premises(formula, dict(zip(given.tolist(), indices.tolist(), strict=True)))
    for number, finished in reversed(last_used_by.items()):
        literals, hints = derivation(number)
        step = {"rule": "derive", "clause": number, "literals": literals, "hints": hints}
        if finished and literals:
            step["forget"] = finished
        yield step


def _derived_lines(log: mmap.mmap, deadline: Deadline) -> dict[int, int]:
    """Where the line of each derived clause starts. The other lines delete clauses."""
    offsets, start = {}, 0
    log.seek(0)
    for line in iter(log.readline, b""):
        if b"d" not in line:
            deadline.check()
            offsets[int(line[: line.index(b" ")])] = start
        start += len(line)
    return offsets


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
