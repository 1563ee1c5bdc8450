"""CaDiCaL, solving in short slices and logging an LRAT proof.

python-sat's documented classes give only proofs without hints, which take 20 times as long to
check, and their Ctrl-C handler leaves the signal blocked. So this module, and no other, calls
the extension underneath them. That opens a C stream for each log and never closes it, so this
module closes the stream through the C library.
"""

import ctypes
import os
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import BinaryIO

import pysolvers

__all__ = ["Cadical"]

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
