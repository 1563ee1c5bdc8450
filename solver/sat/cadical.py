"""CaDiCaL, solving in short slices and logging an LRAT proof.

python-sat's documented classes give only proofs without hints, which take 20 times as long to
check, and their Ctrl-C handler leaves the signal blocked. So this module, and no other, calls
the extension underneath them.
"""

import tempfile
import time
from collections.abc import Iterable
from typing import BinaryIO

import pysolvers

__all__ = ["Cadical"]

_CONFLICTS_PER_SLICE = 2000
_LONGEST_SLICE_SECONDS = 0.25
_KEEP_PYTHONS_SIGNAL_HANDLER = 0
_OPTIONS = {"lrat": 1, "binary": 0, "chrono": 0}


class Cadical:
    """An incremental SAT solver that returns to Python often. Close it after use."""

    def __init__(self) -> None:
        self._solver = pysolvers.cadical195_new()
        for option, value in _OPTIONS.items():
            pysolvers.cadical195_set(self._solver, option, value)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - closed by close()
        self._stream = pysolvers.cadical195_tracepr(self._solver, self._log)
        self._conflicts = _CONFLICTS_PER_SLICE

    def close(self) -> None:
        pysolvers.cadical195_del(self._solver, self._log)
        self._log.close()

    def add(self, clauses: Iterable[list[int]]) -> None:
        for clause in clauses:
            pysolvers.cadical195_add_cl(self._solver, clause)

    def solve_slice(self) -> bool | None:
        """Solve for a moment. Returns whether the clauses are satisfiable, or None if undecided."""
        start = time.perf_counter()
        pysolvers.cadical195_cbudget(self._solver, self._conflicts)
        status = pysolvers.cadical195_solve_lim(self._solver, [], _KEEP_PYTHONS_SIGNAL_HANDLER)
        if time.perf_counter() - start > _LONGEST_SLICE_SECONDS:
            self._conflicts = max(20, self._conflicts // 2)
        return None if status == 0 else bool(status > 0)

    def model(self) -> list[int]:
        """The true literals, after a slice that found the clauses satisfiable."""
        return list(pysolvers.cadical195_model(self._solver) or [])

    def proof(self) -> BinaryIO:
        """The log so far, as LRAT text."""
        pysolvers.flushpr(self._stream)
        return self._log
