"""CaDiCaL's proofs: running it with hints, and turning its LRAT into a certificate's steps.

python-sat's documented classes give only proofs without hints, which take 20 times as long to
check, and their Ctrl-C handler leaves the signal blocked. So this module, and no other, calls
the extension underneath them. That opens a C stream for each log and never closes it, so this
module closes the stream through the C library.
"""

import ctypes
import mmap
import os
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import BinaryIO

import msgspec
import numpy as np
import pysolvers

from threshcap.models.base.deadline import Deadline
from threshcap.models.evidence import Refutation, Step
from threshcap.solver.sat.formula import Cnf

__all__ = ["Cadical", "ProofLog", "declarations", "premises", "read_refutation"]

_CONFLICTS_PER_SLICE = 2000
_LONGEST_SLICE_SECONDS = 0.25
_KEEP_PYTHONS_SIGNAL_HANDLER = 0
# Stable mode alone, with its rare restarts, gives the shortest refutations of these formulas.
_OPTIONS = {"lrat": 1, "binary": 0, "chrono": 0, "stabilizeonly": 1}
_FULLY_BUFFERED, _BUFFER_BYTES = 0, 2**16

_C_LIBRARY = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
_pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Cadical:
    """An incremental SAT solver that returns to Python often. Close it after use.

    The length of its slices follows the clock. With `fixed_slice`, a number of conflicts, every run
    takes the same course.
    """

    def __init__(self, logs_proof: bool = True, fixed_slice: int | None = None) -> None:
        # Closed by close().
        self._log = tempfile.TemporaryFile() if logs_proof else open(os.devnull, "r+b")  # noqa: SIM115
        self._descriptor = os.dup(self._log.fileno())  # The C stream owns this one.
        self._solver = pysolvers.cadical195_new()
        for option, value in _OPTIONS.items():
            pysolvers.cadical195_set(self._solver, option, value)
        self._capsule = pysolvers.cadical195_tracepr(self._solver, self._descriptor)
        self._stream = ctypes.c_void_p(_pointer_in(self._capsule, None))
        _C_LIBRARY.setvbuf(self._stream, None, _FULLY_BUFFERED, ctypes.c_size_t(_BUFFER_BYTES))
        self._fixed_slice, self._slice = fixed_slice, _CONFLICTS_PER_SLICE

    @property
    def conflicts(self) -> int:
        """How many conflicts the search has met."""
        return int(pysolvers.cadical195_acc_stats(self._solver)["conflicts"])

    def close(self) -> None:
        pysolvers.cadical195_del(self._solver, self._descriptor)
        del self._capsule
        # A later python-sat may close the stream itself, and closing it twice would crash.
        with self._log, suppress(OSError):
            if os.path.sameopenfile(self._descriptor, self._log.fileno()):
                _C_LIBRARY.fclose(self._stream)

    def add(self, clauses: Iterable[list[int]]) -> None:
        for clause in clauses:
            pysolvers.cadical195_add_cl(self._solver, clause)

    def solve_slice(self, assumptions: Iterable[int] = ()) -> bool | None:
        """Solve for a moment. Returns whether the clauses are satisfiable, or None if undecided."""
        start = time.perf_counter()
        pysolvers.cadical195_cbudget(self._solver, self._fixed_slice or self._slice)
        status = pysolvers.cadical195_solve_lim(
            self._solver, list(assumptions), _KEEP_PYTHONS_SIGNAL_HANDLER
        )
        seconds = time.perf_counter() - start
        if seconds > _LONGEST_SLICE_SECONDS:
            self._slice = max(20, self._slice // 2)
        elif status == 0 and seconds < _LONGEST_SLICE_SECONDS / 2:
            self._slice = min(_CONFLICTS_PER_SLICE, self._slice * 2)
        return None if status == 0 else bool(status > 0)

    def model(self) -> list[int]:
        """The true literals, after a slice that found the clauses satisfiable."""
        return list(pysolvers.cadical195_model(self._solver) or [])

    def proof(self) -> BinaryIO:
        """The log so far, as LRAT text. Raises `OSError` if any of it could not be written."""
        if _C_LIBRARY.fflush(self._stream) or _C_LIBRARY.ferror(self._stream):
            raise OSError(
                f"the proof log in {tempfile.gettempdir()} was cut short, most likely by a full "
                "disk; make room there, or set TMPDIR to another folder"
            )
        return self._log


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
