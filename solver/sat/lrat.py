"""LRAT trimming: from CaDiCaL's log to the certificate steps that the refutation uses."""

import mmap
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import BinaryIO

import msgspec
import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.evidence import Refutation, Step
from threshcap.solver.sat.formula import Cnf

__all__ = ["ProofLog", "declarations", "premises", "read_refutation"]


class ProofLog:
    """CaDiCaL's log, which is mapped into memory now and parsed when asked for."""

    def __init__(self, log: BinaryIO, deadline: Deadline) -> None:
        self._log, self._deadline = mmap.mmap(log.fileno(), 0, access=mmap.ACCESS_READ), deadline

    def latest_clauses(self, count: int) -> list[list[int]]:
        """The last `count` clauses that were derived."""
        return [self._derivation(start)[0][1:] for start in [*self._starts().values()][-count:]]

    def trimmed(self) -> tuple[dict[int, int], Iterator[Step]]:
        """What the empty clause depends on: given clauses, and the steps that derive the rest.

        The first maps each given clause's number to its position among those given.
        """
        starts = self._starts()
        empty = next((n for n in reversed(starts) if self._derivation(starts[n])[0] == [n]), None)
        assert empty is not None, "the log has no empty clause"
        needed = {empty}
        last_used_by: dict[int, list[int]] = {}
        for number in reversed(starts):
            if number in needed:
                self._deadline.check()
                last_used_by[number] = list(set(self._derivation(starts[number])[1]) - needed)
                needed.update(last_used_by[number])
        # CaDiCaL numbers given and derived clauses in one sequence, and logs only the derived.
        derived, given = np.fromiter(starts, np.int64), np.array(sorted(needed - starts.keys()))
        positions = given - 1 - np.searchsorted(np.sort(derived), given)

        def steps() -> Iterator[Step]:
            for number, finished in reversed(last_used_by.items()):
                (_, *literals), hints = self._derivation(starts[number])
                step = {"rule": "derive", "clause": number, "literals": literals, "hints": hints}
                if finished and literals:
                    step["forget"] = finished
                yield step

        return dict(zip(given.tolist(), positions.tolist(), strict=True)), steps()

    def _derivation(self, start: int) -> list[list[int]]:
        """The clause's number with its literals, and its hints. As JSON, a line parses fastest."""
        line = self._log[start : self._log.find(b" 0\n", start)]
        lists = b"[[%b]]" % line.replace(b" 0 ", b"],[", 1).replace(b" ", b",")
        parsed: list[list[int]] = msgspec.json.decode(lists)
        return parsed

    def _starts(self) -> dict[int, int]:
        """Where the line of each derived clause starts. The other lines delete clauses."""
        starts, start = {}, 0
        self._log.seek(0)
        for line in iter(self._log.readline, b""):
            if b"d" not in line:
                self._deadline.check()
                starts[int(line[: line.index(b" ")])] = start
            start += len(line)
        return starts


def read_refutation(formula: Cnf, log: BinaryIO, deadline: Deadline) -> Refutation:
    """The refutation of a formula in a log."""
    return Refutation(partial(_steps, formula, ProofLog(log, deadline)))


def _steps(formula: Cnf, log: ProofLog) -> Iterator[Step]:
    positions, derivations = log.trimmed()
    yield from declarations(formula, positions.values())
    yield from premises(formula, positions)
    yield from derivations


def declarations(
    formula: Cnf, positions: Iterable[int], variables: Iterable[int] = ()
) -> Iterator[Step]:
    """Yield the steps that declare these variables, and all that these clauses mention."""
    used, fields = set(variables), []
    for position in positions:
        used.update(map(abs, formula.clauses[position]))
        fields.append(formula.reasons[position])
    fields += [formula.meanings[variable] for variable in used]
    for number in sorted({entry["symmetry"] for entry in fields if "symmetry" in entry}):
        yield {"rule": "symmetry", "symmetry": number, **formula.symmetries[number]}
    for variable in sorted(used):
        yield {"rule": "variable", "variable": variable, **formula.meanings[variable]}


def premises(formula: Cnf, positions: Mapping[int, int]) -> Iterator[Step]:
    """Yield the steps that state the clauses at these positions, under their numbers."""
    for number, position in positions.items():
        yield {**formula.reasons[position], "clause": number, "literals": formula.clauses[position]}
