"""Cube and conquer (Heule, Kullmann, Wieringa and Biere): a hard formula, solved in shards.

Each shard solves the formula under one cube. One that takes too long names the variables to split
on, and its cases become shards in turn. The refutation states the premises once, and then each
shard's proof.
"""

import hashlib
import pickle
import tempfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import chain
from typing import NamedTuple
from weakref import finalize

import msgspec

from threshcap.models.base.deadline import Deadline
from threshcap.models.evidence import Refutation, Step
from threshcap.models.network import Network
from threshcap.solver.runtime.stage import Tree
from threshcap.solver.runtime.time_slices import Search
from threshcap.solver.runtime.workers import Workers
from threshcap.solver.sat.cubes import Cube, Splitter, contested_variables
from threshcap.solver.sat.encoding import Encoding
from threshcap.solver.sat.formula import Formula
from threshcap.solver.sat.lazy_solver import LazySolver
from threshcap.solver.sat.lrat import ProofLog, declarations, premises

__all__ = ["conquer"]

_CONFLICTS_PER_SHARD = 60_000
_CONFLICTS_TO_PROBE = 4000  # For the empty cube, and the latest clauses that choose a split.
_CLAUSES_TIMES_SLICE = 4 * 10**7  # A conflict takes about as long as the formula is large.
_STEPS_PER_SLICE = 5000
_COST_WITH_CHECKING = 1.5


class _Report(NamedTuple):
    """The first line of a shard's evidence. Its steps follow, compressed.

    A shard has `contested` variables to split on, or a `model`; or else its steps refute it,
    from the formula's clauses at `positions`, by their numbers.
    """

    contested: list[int]
    model: list[int]
    positions: dict[int, int]


def conquer(encoding: Encoding, workers: Workers) -> Generator[None, None, Network | Refutation]:
    """Find a network for an encoding that no search has added to, or refute it."""
    splitter, formula = Splitter(encoding), encoding.formula

    def children(cube: Cube, evidence: bytes) -> list[Cube]:
        contested = _report(evidence).contested
        return splitter.children(cube, contested) if contested else []

    digest = hashlib.sha256(msgspec.json.encode([formula.meanings, formula.clauses])).hexdigest()
    search = partial(_solve_cube, pickle.dumps(encoding))
    tree = Tree(digest[:32], splitter.roots(), search, children)
    if estimator := workers.estimator:
        workers.run(partial(estimator.sample_tree, tree, _COST_WITH_CHECKING))
    proofs = _Proofs(formula)
    with closing(workers.explore(tree, proofs.add)) as exploring:
        for _ in exploring:
            if proofs.model:
                break
            yield
        else:
            return Refutation(proofs.steps)
    with closing(LazySolver(encoding, workers.deadline, logs_proof=False)) as solver:
        is_found = yield from solver.solve(proofs.model)
        assert is_found, "a shard's model gives no network"
        return solver.network()


class _Proofs:
    """Keeps the shards' proofs in a temporary file, and notes a model if one turns up."""

    def __init__(self, formula: Formula) -> None:
        self.model: list[int] = []
        self._formula = formula
        self._positions: dict[int, int] = {}
        self._shards: dict[Cube, tuple[int, int]] = {}
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        finalize(self, self._file.close)

    def add(self, cube: Cube, evidence: bytes) -> None:
        report = _report(evidence)
        self.model = self.model or report.model
        if not report.contested and not report.model:
            self._positions |= report.positions
            start = self._file.tell()
            self._shards[cube] = start, self._file.write(evidence.partition(b"\n")[2])

    def steps(self) -> Iterator[Step]:
        formula = self._formula
        yield from declarations(formula, (), range(1, len(formula.meanings)))
        yield from premises(formula, self._positions)
        for cube, (start, size) in sorted(self._shards.items()):  # That is depth first.
            self._file.seek(start)
            lines = zlib.decompress(self._file.read(size)).splitlines(keepends=True)
            yield {"rule": "shard", "assume": list(cube), "steps": lines}


def _report(evidence: bytes) -> _Report:
    return msgspec.json.decode(evidence[: evidence.index(b"\n")], type=_Report)


def _solve_cube(pickled: bytes, cube: Cube, deadline: Deadline) -> Search[bytes]:
    """Solve a copy of the encoding under a cube, and return the shard's evidence."""
    encoding: Encoding = pickle.loads(pickled)
    formula = encoding.formula
    variables, shared = range(1, len(formula.meanings)), len(formula.clauses)
    for literal in cube:
        formula.add([literal], {"rule": "assume"})
    limit = _CONFLICTS_PER_SHARD if cube else _CONFLICTS_TO_PROBE
    fixed_slice = min(limit, _CLAUSES_TIMES_SLICE // max(shared, 20_000))
    with closing(LazySolver(encoding, deadline, fixed_slice=fixed_slice)) as solver:
        cadical = solver.cadical

        def is_early() -> bool:
            return cadical.conflicts < limit

        while (is_found := (yield from solver.solve_while(is_early))) is None:
            learned = ProofLog(cadical.proof(), deadline).latest_clauses(_CONFLICTS_TO_PROBE)
            if contested := contested_variables(learned, variables):
                return _evidence(_Report(contested, [], {}))
            limit *= 2
        if is_found:
            model = sorted(literal for literal in solver.model if abs(literal) in variables)
            return _evidence(_Report([], model, {}))
        positions, derivations = ProofLog(cadical.proof(), deadline).trimmed()
    own = {number: positions.pop(number) for number, k in list(positions.items()) if k >= shared}
    fresh = (
        s for s in declarations(formula, own.values()) if s.get("variable", 1) not in variables
    )
    steps: list[bytes] = []
    for step in chain(fresh, premises(formula, own), derivations):
        steps.append(msgspec.json.encode(step))
        if len(steps) % _STEPS_PER_SLICE == 0:
            yield
    return _evidence(_Report([], [], positions), b"\n".join([*steps, b""]))


def _evidence(report: _Report, steps: bytes = b"") -> bytes:
    return msgspec.json.encode(report) + b"\n" + zlib.compress(steps, 1)
