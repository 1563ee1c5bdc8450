"""One shard of the search: DPLL with backjumping over the hidden units' values, with its proof.

Under a known output gate, each row has a few clauses: some unit of a set must agree with its label.
The search branches on the clause that the units' max-margin hyperplanes get most wrong. A branch
ends when some unit has no hyperplane, and the Farkas witness for that is checked exactly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from math import gcd
from typing import Any, NamedTuple

import msgspec
import numpy as np
from flint import fmpz_mat

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, Floats, Integers
from threshcap.models.base.numbers import number_text
from threshcap.models.evidence import Step
from threshcap.models.units import PLAIN
from threshcap.solver.branching.output_gates import OutputGates
from threshcap.solver.runtime.time_slices import Search
from threshcap.solver.sat.conquer import Cube, packed
from threshcap.solver.separability.separate import separate

__all__ = ["Layer", "ShardOutcome", "search_shard"]

_CONFLICTS_PER_SHARD = 10_000
_MANY_BACKJUMPS, _PATIENCE = 0.05, 50  # For each conflict; and the factor on the limit then.
_OPEN_BRANCHES = 16  # A shard that stops leaves this many, and the one that it was in.


@dataclass(frozen=True)
class Layer:
    """Distinct points for a hidden layer to separate, those with the label 0 first.

    `rows` are exact, `vectors` are as `margins.py` takes them, and `cited` numbers the rows of the
    user's input that hold the labels.
    """

    gates: OutputGates
    rows: Integers
    vectors: Floats
    labels: Bits
    cited: list[int]

    def variable(self, unit: int, row: int) -> int:
        """The variable that means that the unit fires. The output is the last unit."""
        return len(self.gates.formula.meanings) + row * (self.gates.width + 1) + unit

    def place(self, literal: int) -> tuple[int, int]:
        """The row and the unit of such a variable. The row is negative for any other."""
        return divmod(abs(literal) - len(self.gates.formula.meanings), self.gates.width + 1)

    def declaration(self, variable: int) -> Step:
        row, unit = self.place(variable)
        meaning = {"node": self.gates.node - self.gates.width + unit, "row": self.cited[row]}
        return {"rule": "variable", "variable": variable, "means": "fires", **meaning}


class ShardOutcome(NamedTuple):
    """Parts of a cube that are `refuted`, with their packed steps, and parts that are `left`.

    The steps use these `variables`. If a network seems to exist, `weights` has its hidden units.
    If nothing is filled in, floating point could not decide the cube.
    """

    refuted: list[tuple[Cube, bytes]]
    left: list[Cube]
    variables: list[int]
    weights: list[list[float]]


class _ProofClause(NamedTuple):
    """A step of a proof, with the clauses that it is derived from."""

    number: int
    step: dict[str, Any]
    parents: Sequence["_ProofClause"]


class _BranchPoint(NamedTuple):
    """The length of the trail before a decision, and the units' states then."""

    position: int
    states: Floats


Trail = list[tuple[int, _ProofClause | None]]  # True literals in order, each with what forces it.


def search_shard(layer: Layer, cube: Cube, deadline: Deadline) -> Search[bytes]:
    """Search under a cube, and return its `ShardOutcome` as JSON."""
    return msgspec.json.encode((yield from _Shard(layer, cube, deadline).search()))


class _Shard:
    def __init__(self, layer: Layer, cube: Cube, deadline: Deadline) -> None:
        self._layer, self._cube, self._deadline = layer, cube, deadline
        gates = layer.gates
        self._numbers = count(len(gates.formula.clauses) + 1)
        self._labels: list[bool] = layer.labels.tolist()
        self._variables: set[int] = set()
        gate_cube = [literal for literal in cube if layer.place(literal)[0] < 0]
        self._entries: dict[int, _ProofClause] = {}  # The unit clause of each entry of the gate.
        for literal, cause in gates.forced(gate_cube).items():
            if cause is None:
                self._entries[literal] = self._assumed(literal)
            else:
                parents = [self._entries[cause[0]], _ProofClause(cause[1], {}, ())]
                self._entries[literal] = self._derived([literal], parents)
        self._masks = _clause_masks(gates.table(gate_cube))
        self._row_clauses: dict[tuple[int, int], _ProofClause] = {}
        # On a grid of points, the same support comes up in many branches.
        self._witnesses: dict[tuple[int, frozenset[tuple[int, bool]]], _ProofClause] = {}
        self._sides = np.zeros((gates.width, len(self._labels)), dtype=np.int8)
        # Clauses of one literal hold from the start, and never enter the trail.
        self._always_agree = [sum(m for m in masks if m.bit_count() == 1) for masks in self._masks]
        for unit in range(gates.width):
            self._sides[unit] = np.array(self._always_agree)[layer.labels.astype(int)] >> unit & 1
        self._trail: Trail = []
        for literal in cube[len(gate_cube) :]:
            self._assign(literal, self._assumed(literal))
        self._assumptions = len(self._trail)

    def search(self) -> Search[ShardOutcome]:
        from threshcap.solver.branching.margins import Hyperplanes  # numba is slow to load.

        layer, trail, decisions = self._layer, self._trail, list[_BranchPoint]()
        for label, masks in zip((False, True), self._masks, strict=True):
            if masks == [0] and label in self._labels:  # The gate is constant.
                empty = self._row_clause(self._labels.index(label), 0)
                return self._outcome([(self._cube, empty)], [])
        clauses = [(y, m) for y in (0, 1) for m in self._masks[y] if m.bit_count() > 1]
        negatives, conflicts, backjumps = self._labels.count(False), 0, 0
        planes = Hyperplanes(layer.vectors, negatives, clauses, self._sides, self._deadline)
        while conflicts < _most_conflicts(conflicts, backjumps) or not decisions:
            if planes.has_spent_a_slice():
                yield
            unit, row, support = planes.examine()
            if unit < 0:
                return ShardOutcome([], [], [], planes.weights())
            if row >= 0:
                decisions.append(_BranchPoint(len(trail), planes.states.copy()))
                self._assign(self._agrees(unit, row), None)
            if support is None:
                continue
            if (clause := self._witness(unit, support)) is None:
                return ShardOutcome([], [], [], [])
            conflicts += 1
            while decisions:
                position, planes.states = decisions.pop()
                decided, clause = trail[position][0], self._resolved(clause, trail[position + 1 :])
                self._undo(position)
                if -decided in clause.step["literals"]:
                    self._assign(-decided, clause)
                    break
                backjumps += 1
            else:
                return self._outcome([(self._cube, self._resolved(clause, trail))], [])
        return self._split()

    def _agrees(self, unit: int, row: int) -> int:
        """The literal that says that the unit's value on the row is the row's label."""
        return self._layer.variable(unit, row) * (1 if self._labels[row] else -1)

    def _assign(self, literal: int, reason: _ProofClause | None) -> None:
        """Put a literal on the trail, with those that its row's clauses then force.

        They only ever force units to agree, and do so in time, so none of them can fail.
        """
        row, unit = self._layer.place(literal)
        self._trail.append((literal, reason))
        if (literal > 0) == self._labels[row]:
            self._sides[unit, row] = 1
            return
        self._sides[unit, row] = -1
        sides = self._sides[:, row].tolist()
        allowed = sum(1 << k for k, side in enumerate(sides) if side >= 0)
        for mask in self._masks[self._labels[row]]:
            last = (mask & allowed).bit_length() - 1
            if (mask & allowed).bit_count() == 1 and not self._sides[last, row]:
                self._assign(self._agrees(last, row), self._row_clause(row, mask))

    def _undo(self, position: int) -> None:
        for literal, _ in self._trail[position:]:
            row, unit = self._layer.place(literal)
            self._sides[unit, row] = 0
        del self._trail[position:]

    def _witness(self, unit: int, support: list[int]) -> _ProofClause | None:
        """The clause against a unit's sides, or None if exact arithmetic finds weights for them."""
        rows, sides, labels = self._layer.rows, self._sides[unit], self._labels
        fires = {row: (sides.item(row) > 0) == labels[row] for row in support}
        key = unit, frozenset(fires.items())
        if key not in self._witnesses and (terms := _dependency(rows, fires)):
            self._witnesses[key] = self._threshold_clause(unit, terms)
        if key in self._witnesses:
            return self._witnesses[key]
        assigned = np.flatnonzero(sides)
        values = (sides[assigned] > 0) == self._layer.labels[assigned]
        outcome = separate(rows[assigned], values, PLAIN, self._deadline)
        if not isinstance(outcome, dict):
            return None
        terms = {int(assigned[k]): m if values[k] else -m for k, m in outcome.items()}
        return self._threshold_clause(unit, terms)

    def _threshold_clause(self, unit: int, terms: dict[int, int]) -> _ProofClause:
        """The clause that multipliers give, each positive where the unit fires on its row."""
        literals = {
            r: self._layer.variable(unit, r) * (-1 if m > 0 else 1) for r, m in terms.items()
        }
        multipliers = [number_text(abs(factor)) for factor in terms.values()]
        clause = self._premise("threshold", list(literals.values()), multipliers=multipliers)
        settled = [row for row in terms if self._always_agree[self._labels[row]] >> unit & 1]
        if not settled:
            return clause
        units = [self._row_clause(row, 1 << unit) for row in settled]
        return self._derived([literals[r] for r in terms if r not in settled], [*units, clause])

    def _row_clause(self, row: int, mask: int) -> _ProofClause:
        """The clause that some unit of the mask agrees with the row's label."""
        if (row, mask) not in self._row_clauses:
            gates, cited = self._layer.gates, self._layer.cited[row]
            literals = [self._agrees(k, row) for k in range(gates.width) if mask >> k & 1]
            output = self._agrees(gates.width, row)
            parents = [self._premise("label", [output], output=0, row=cited)]
            rule, link = "gate", [*literals, -output]
            if gates.entries:
                entry = gates.entries[~mask] if self._labels[row] else -gates.entries[mask]
                rule, link = "link", [*link, entry]
                parents.append(self._entries[-entry])
            parents.append(self._premise(rule, link, node=gates.node, row=cited))
            self._row_clauses[row, mask] = self._derived(literals, parents)
        return self._row_clauses[row, mask]

    def _resolved(self, clause: _ProofClause, trail: Trail) -> _ProofClause:
        """Resolve a false clause with the reasons of these literals, from last to first."""
        literals, parents = set(clause.step["literals"]), [clause]
        for literal, reason in reversed(trail):
            if -literal in literals:
                assert reason is not None, "a decision cannot be resolved"
                literals.update(reason.step["literals"])
                literals -= {literal, -literal}
                parents.append(reason)
        return self._derived(list(literals), parents[::-1]) if parents[1:] else clause

    def _premise(self, rule: str, literals: list[int], **fields: object) -> _ProofClause:
        self._variables.update(map(abs, literals))
        number = next(self._numbers)
        return _ProofClause(
            number, {"rule": rule, "clause": number, "literals": literals, **fields}, ()
        )

    def _assumed(self, literal: int) -> _ProofClause:
        return self._premise("assume", [literal])

    def _derived(self, literals: list[int], parents: list[_ProofClause]) -> _ProofClause:
        number, hints = next(self._numbers), [parent.number for parent in parents]
        step = {"rule": "derive", "clause": number, "literals": literals, "hints": hints}
        return _ProofClause(number, step, parents)

    def _split(self) -> ShardOutcome:
        """Stop here, and keep the finished branches that lie above the first few open ones."""
        cube, trail = self._cube, self._trail[: self._assumptions]
        refuted, left = [], list[Cube]()
        for literal, reason in self._trail[self._assumptions :]:
            if reason is not None and reason in self._row_clauses.values():
                trail.append((literal, reason))
                continue
            if reason is not None:
                finished = [*trail, (-literal, self._assumed(-literal))]
                refuted.append(((*cube, -literal), self._resolved(reason, finished)))
            elif len(left) < _OPEN_BRANCHES:
                left.append((*cube, -literal))
            else:
                break
            cube = (*cube, literal)
            trail.append((literal, self._assumed(literal)))
        return self._outcome(refuted, [*left, cube])

    def _outcome(self, refuted: list[tuple[Cube, _ProofClause]], left: list[Cube]) -> ShardOutcome:
        proofs = [
            (cube, packed(map(msgspec.json.encode, _steps(empty)))) for cube, empty in refuted
        ]
        return ShardOutcome(proofs, left, sorted(self._variables), [])


def _most_conflicts(conflicts: int, backjumps: int) -> int:
    """No backjump can cross a split, so a shard that makes many stays whole for longer."""
    return _CONFLICTS_PER_SHARD * (_PATIENCE if backjumps > _MANY_BACKJUMPS * conflicts else 1)


def _dependency(rows: Integers, fires: dict[int, bool]) -> dict[int, int] | None:
    """Multipliers that cancel some of these rows, positive just where they fire; or None."""
    if not fires:
        return None
    basis, nullity = fmpz_mat(rows.take(list(fires), 0).T.tolist()).nullspace()
    terms = {row: int(basis[k, 0]) for k, row in enumerate(fires)}
    agreements = {(factor > 0) == fires[row] for row, factor in terms.items() if factor}
    if not nullity or len(agreements) != 1:
        return None
    divisor = gcd(*terms.values()) * (1 if True in agreements else -1)
    return {row: factor // divisor for row, factor in terms.items() if factor}


def _clause_masks(table: list[bool]) -> list[list[int]]:
    """For each label, the least sets of sources of which some unit must have that value."""
    everything = len(table) - 1
    bits = [1 << k for k in range(everything.bit_length())]

    def least(forcing: list[bool]) -> list[int]:
        masks = (mask for mask, forces in enumerate(forcing) if forces)
        return [m for m in masks if not any(m & bit and forcing[m ^ bit] for bit in bits)]

    return [least(table), least([not value for value in reversed(table)])]


def _steps(empty: _ProofClause) -> Iterator[Step]:
    """The steps that the empty clause depends on, in order. Those of the gates are stated once."""
    needed, waiting = {}, [empty]
    for clause in waiting:
        if clause.step and clause.number not in needed:
            needed[clause.number] = clause.step
            waiting += clause.parents
    return map(needed.__getitem__, sorted(needed))
