"""Cube and conquer (Heule, Kullmann, Wieringa and Biere): a hard formula, solved in shards.

Each shard solves the formula under one cube, a conjunction of literals. One that takes too long
names the variables to split on, and its cases become shards in turn. The refutation states the
premises once, and then each shard's proof.
"""

import hashlib
import pickle
import tempfile
import zlib
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, combinations_with_replacement, product
from typing import NamedTuple
from weakref import finalize

import msgspec
import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits
from threshcap.models.evidence import Refutation, Step
from threshcap.models.network import Network
from threshcap.solver.runtime.stage import ShardTree
from threshcap.solver.runtime.time_slices import Search, run_while
from threshcap.solver.runtime.workers import Workers
from threshcap.solver.sat.cadical import ProofLog, declarations, premises
from threshcap.solver.sat.encoding import Encoding
from threshcap.solver.sat.formula import Cnf
from threshcap.solver.sat.lazy_solver import LazySolver

__all__ = ["Cube", "ShardProofs", "conquer", "packed"]

Cube = tuple[int, ...]

_LARGEST_WEIGHT = 8
_MOST_WHOLE_GATES = 2000
_CLASSES_PER_ROOT = 8
_LEAST_ROOT_DEPTH, _MOST_ROOT_DEPTH = 4, 9
_DEPTH = 3  # Of every later split.

_CONFLICTS_PER_SHARD = 250_000  # A split throws away what the shard has learned.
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


def conquer(
    encoding: Encoding, workers: Workers, prefix: str
) -> Generator[None, None, Network | Refutation]:
    """Find a network for an encoding that no search has added to, or refute it.

    In a checkpoint, the shards go under the `prefix` and the formula's digest.
    """
    splitter, formula = _CubeSplitter(encoding), encoding.formula

    def children(cube: Cube, evidence: bytes) -> list[Cube]:
        contested = _report(evidence).contested
        return splitter.children(cube, contested) if contested else []

    digest = hashlib.sha256(msgspec.json.encode([formula.meanings, formula.clauses])).hexdigest()
    search = partial(_solve_cube, pickle.dumps(encoding))
    tree = ShardTree(prefix + digest[:32], splitter.roots(), search, children)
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


class _CubeSplitter:
    """Splits by the table of the leading unit, if any, and then by contested variables.

    That unit's weights are positive and sorted, so its tables are classes of threshold functions.
    Each split halves a list of them. The list only balances the cubes, and may lack some.
    """

    def __init__(self, encoding: Encoding) -> None:
        self._has_axes = bool(encoding.axes)
        self._entries: list[int] = []
        self._classes = np.zeros((1, 0), dtype=bool)
        if (leading := encoding.leading) is not None:
            tables = encoding.tables_of[leading]
            patterns = list(product((1, 0), repeat=len(tables.spec.sources)))
            unit = tables.nodes.index(leading)
            self._entries = [tables.variables((*pattern, 1))[unit] for pattern in patterns]
            self._classes = _sorted_tables(patterns)

    def roots(self) -> list[Cube]:
        """The first cubes. Without enough classes, that is the empty one.

        On a truth table each class is a cube, since little that is learned under one helps another.
        """
        if len(self._classes) < 2**_LEAST_ROOT_DEPTH:
            return [()]
        if self._has_axes and len(self._classes) <= _MOST_WHOLE_GATES:
            return self._split((), len(self._entries), ())
        depth = (len(self._classes) // _CLASSES_PER_ROOT).bit_length()
        return self._split((), min(max(depth, _LEAST_ROOT_DEPTH), _MOST_ROOT_DEPTH), ())

    def children(self, cube: Cube, contested: Sequence[int]) -> list[Cube]:
        """Cubes that cover `cube`, in the order of a search that goes depth first."""
        return self._split(cube, _DEPTH if cube else _LEAST_ROOT_DEPTH, contested)

    def _split(self, cube: Cube, depth: int, contested: Sequence[int]) -> list[Cube]:
        classes = self._classes
        for literal in cube:
            if abs(literal) in self._entries:
                classes = classes[classes[:, self._entries.index(abs(literal))] == (literal > 0)]
        variables = [v for v in contested if v not in cube and -v not in cube]
        if len(classes) > 1:
            variables = [self._entries[np.abs(2 * classes.sum(axis=0) - len(classes)).argmin()]]
        if not depth or not variables:
            return [cube]
        cases = (*cube, variables[0]), (*cube, -variables[0])
        return [leaf for case in cases for leaf in self._split(case, depth - 1, contested)]


def _contested_variables(learned: Iterable[list[int]], variables: range) -> list[int]:
    """Those of the variables that learned clauses most often hold with both signs."""
    counts = Counter(chain.from_iterable(learned))
    ranked = sorted(variables, key=lambda v: (counts[v] + 1) * (counts[-v] + 1), reverse=True)
    return [v for v in ranked[:_LEAST_ROOT_DEPTH] if counts[v] or counts[-v]]


def _sorted_tables(patterns: list[tuple[int, ...]]) -> Bits:
    """The distinct tables of units whose weights are small, positive and in falling order."""
    falling = combinations_with_replacement(range(_LARGEST_WEIGHT, 0, -1), len(patterns[0]))
    sums = np.array(list(falling)) @ np.array(patterns).T
    tables = {row.tobytes() for quota in range(1, sums.max() + 1) for row in sums >= quota}
    return np.frombuffer(b"".join(sorted(tables)), dtype=bool).reshape(len(tables), -1)


class ShardProofs:
    """Keeps the `packed` steps that refute each cube in a temporary file."""

    def __init__(self) -> None:
        self._places: dict[Cube, tuple[int, int]] = {}
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        finalize(self, self._file.close)

    def add(self, cube: Cube, steps: bytes) -> None:
        start = self._file.tell()
        self._places[cube] = start, self._file.write(steps)

    def steps(self) -> Iterator[Step]:
        for cube, (start, size) in sorted(self._places.items()):  # That is depth first.
            self._file.seek(start)
            lines = zlib.decompress(self._file.read(size)).splitlines(keepends=True)
            yield {"rule": "shard", "assume": list(cube), "steps": lines}


def packed(steps: Iterable[bytes]) -> bytes:
    """Compress steps that are in JSON."""
    return zlib.compress(b"\n".join([*steps, b""]), 1)


class _Proofs:
    """Collects the shards' proofs, and notes a model if one turns up."""

    def __init__(self, formula: Cnf) -> None:
        self.model: list[int] = []
        self._formula = formula
        self._positions: dict[int, int] = {}
        self._shards = ShardProofs()

    def add(self, cube: Cube, evidence: bytes) -> None:
        report = _report(evidence)
        self.model = self.model or report.model
        if not report.contested and not report.model:
            self._positions |= report.positions
            self._shards.add(cube, evidence.partition(b"\n")[2])

    def steps(self) -> Iterator[Step]:
        formula = self._formula
        yield from declarations(formula, (), range(1, len(formula.meanings)))
        yield from premises(formula, self._positions)
        yield from self._shards.steps()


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

        while (is_found := (yield from run_while(solver.solve(), is_early))) is None:
            learned = ProofLog(cadical.proof(), deadline).latest_clauses(_CONFLICTS_TO_PROBE)
            if contested := _contested_variables(learned, variables):
                return _evidence(_Report(contested, [], {}))
            limit *= 2
        if is_found:
            model = sorted(literal for literal in solver.model if abs(literal) in variables)
            return _evidence(_Report([], model, {}))
        positions, derivations = ProofLog(cadical.proof(), deadline).trimmed()
    added = {number: positions.pop(number) for number, k in list(positions.items()) if k >= shared}
    fresh = (
        s for s in declarations(formula, added.values()) if s.get("variable", 1) not in variables
    )
    steps: list[bytes] = []
    for step in chain(fresh, premises(formula, added), derivations):
        steps.append(msgspec.json.encode(step))
        if len(steps) % _STEPS_PER_SLICE == 0:
            yield
    return _evidence(_Report([], [], positions), steps)


def _evidence(report: _Report, steps: Iterable[bytes] = ()) -> bytes:
    return msgspec.json.encode(report) + b"\n" + packed(steps)
