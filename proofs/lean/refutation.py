"""A certificate's refutation of one hidden layer, in the form that `Refutation.lean` checks.

That form has no shards and no labels. A clause that a shard derives gains the negation of the
shard's cube, and a literal that the labels make false is dropped.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from math import lcm

import msgspec

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import Uncertified
from threshcap.models.evidence import Step
from threshcap.proofs.checker.fields import big_integers
from threshcap.proofs.checker.question import Question, Vector
from threshcap.proofs.checker.realizability.premises import Premises
from threshcap.proofs.checker.realizability.symmetry import Fact, Symmetries, Symmetry
from threshcap.proofs.lean.statement import Data, Signed, Variant, bias_first

__all__ = ["Transcript", "transcribe"]

MAX_HINTS = 5_000_000


@dataclass(frozen=True)
class Transcript:
    """The library's `Transcript`, and the number of its hints and premises' literals."""

    rows: list[Data]
    string: list[Data]
    comparisons: list[Data]
    facts: list[Data]
    steps: list[tuple[list[int], Variant]]
    size: int


@dataclass(frozen=True, slots=True, eq=False)
class _Clause:
    """A premise, with its `step`; or else a clause derived from `hints`.

    Each hint is a clause and the literal that it forces, which is 0 for the conflict.
    """

    literals: frozenset[int]
    step: Step | None = None
    listed: tuple[int, ...] = ()
    hints: tuple[tuple["_Clause", int], ...] = ()


# None stands for a clause that is true from the start, by the labels or the shard's cube.
_Known = dict[int, _Clause | None]


def transcribe(question: Question, steps: Iterable[Step], deadline: Deadline) -> Transcript:
    """Translate a refutation that the checker has accepted. Only what it needs is kept."""
    flat = _Flattening(question, deadline)
    empty = next(c for c in flat.clauses(steps) if c is not None and not c.literals)
    needed = {empty}
    for clause in reversed(flat.added):
        if clause in needed:
            needed.update(hint for hint, _ in clause.hints)
    return _Translation(question, flat, [c for c in flat.added if c in needed]).transcript(deadline)


class _Flattening:
    """Replays the steps. A literal is now a fact's place in `facts`, with a sign."""

    def __init__(self, question: Question, deadline: Deadline) -> None:
        self._deadline = deadline
        self._premises = Premises(question, set())
        self.symmetries: dict[int, Step] = {}
        self.added: list[_Clause] = []
        self.facts: list[Fact] = [()]
        self._places: dict[Fact, int] = {}
        self._literal: dict[int, int] = {}
        self._hints = 0
        self._denied_by_labels = {
            self._place(("fires", question.outputs[0], point)) * (1 if label == "0" else -1)
            for point, label in zip(question.points, question.labels[0], strict=True)
            if label != "-"
        }

    def clauses(self, steps: Iterable[Step]) -> Iterator[_Clause | None]:
        """Yield each clause outside the shards, and the negation of each refuted cube."""
        known: _Known = {}
        refuted: list[tuple[list[int], _Clause | None]] = []
        for step in steps:
            if step["rule"] != "shard":
                yield self._take(step, known, [])
                continue
            cube = [self._literal[literal] for literal in step["assume"]]
            clause = self._refute(cube, step["steps"], known.copy())
            while cube and refuted and refuted[-1][0] == [*cube[:-1], -cube[-1]]:
                cube = cube[:-1]
                clause = self._derive([-literal for literal in cube], [refuted.pop()[1], clause])
            refuted.append((cube, clause))
            yield clause

    def _refute(self, cube: list[int], lines: Iterable[bytes], known: _Known) -> _Clause | None:
        declared = self._premises.facts.copy()
        for step in map(msgspec.json.decode, lines):
            clause = self._take(step, known, cube)
            if step.get("literals") == []:
                break
        self._premises.facts = declared
        return clause

    def _take(self, step: Step, known: _Known, cube: list[int]) -> _Clause | None:
        rule = step["rule"]
        if rule == "symmetry":
            self._premises.declare_symmetry(dict(step))
            self.symmetries[step["symmetry"]] = step
            return None
        if rule == "variable":
            self._premises.declare_variable(dict(step))
            place = self._place(self._premises.facts[variable := step["variable"]])
            self._literal |= {variable: place, -variable: -place}
            return None
        literals = [self._literal[literal] for literal in step["literals"]]
        clause = None
        if rule == "derive":
            hints = map(known.__getitem__, step["hints"])
            clause = self._derive([*literals, *(-literal for literal in cube)], hints)
        elif rule != "assume" and (rest := self._simplified(literals)) is not None:
            self.added.append(clause := _Clause(rest, step, tuple(literals)))
        known[step["clause"]] = clause
        return clause

    def _place(self, fact: Fact) -> int:
        if fact not in self._places:
            self._places[fact] = len(self.facts)
            self.facts.append(fact)
        return self._places[fact]

    def _simplified(self, literals: list[int]) -> frozenset[int] | None:
        """The literals that the labels leave open, unless the clause is plainly true."""
        rest, denied = frozenset(literals), self._denied_by_labels
        is_true = any(-literal in rest or -literal in denied for literal in rest)
        return None if is_true else rest - denied

    def _derive(self, literals: list[int], hints: Iterable[_Clause | None]) -> _Clause | None:
        """Propagate again. More is known now, so a hint may be idle, or fail sooner."""
        if (rest := self._simplified(literals)) is None:
            return None
        false, used = set(rest), []
        for hint in filter(None, hints):
            (forced,) = hint.literals - false or [0]
            if -forced not in false:
                used.append((hint, forced))
                false.add(-forced)
            if not forced:
                break
        assert not used[-1][1], "the hints reach no conflict"
        self._deadline.spend(len(used))
        self._hints += len(used)
        if self._hints > MAX_HINTS:
            raise Uncertified(f"the refutation is past the limit of {MAX_HINTS:,} hints for Lean")
        self.added.append(_Clause(rest, hints=tuple(used)))
        return self.added[-1]


class _Translation:
    """Gives the clauses the library's numbers: for units, rows, literals and comparisons."""

    def __init__(self, question: Question, flat: _Flattening, clauses: list[_Clause]) -> None:
        self._question, self._flat, self._clauses = question, flat, clauses
        *self._hidden, self._output = question.units
        pairs = zip(question.points, question.labels[0], strict=True)
        self._rows = [(point, label == "1") for point, label in pairs if label != "-"]
        self._row_of = {point: row for row, (point, _) in enumerate(self._rows)}
        # Common facts come first, which keeps the clauses' bit masks short.
        uses = Counter(abs(literal) for clause in clauses for literal in clause.literals)
        self._number = {place: k for k, (place, _) in enumerate(uses.most_common())}
        self._lengths = dict.fromkeys(flat.symmetries, 0)
        for step in (clause.step for clause in clauses):
            if step and step["rule"] == "order":
                length = max(self._lengths[step["symmetry"]], step["position"] + 1)
                self._lengths[step["symmetry"]] = length
        used = (number for number, length in self._lengths.items() if length)
        self._comparison = {number: k for k, number in enumerate(used)}

    def transcript(self, deadline: Deadline) -> Transcript:
        numbers = {clause: k for k, clause in enumerate(self._clauses)}
        steps, size = [], 0
        for clause in self._clauses:
            if clause.step:
                listed = [self._code(x) for x in clause.listed if x in clause.literals]
                step = Variant("premise", [self._rule(clause.step, clause.listed), listed])
            else:
                *forcing, (conflict, _) = clause.hints
                hints = [(numbers[hint], self._code(forced)) for hint, forced in forcing]
                step = Variant("derive", [hints, numbers[conflict]])
            steps.append((sorted(map(self._code, clause.literals)), step))
            size += (work := len(clause.listed or clause.hints))
            deadline.spend(work)
        facts = [self._fact(self._flat.facts[place]) for place in self._number]
        rows: list[Data] = [(bias_first(point), label) for point, label in self._rows]
        return Transcript(rows, *self._ordering(), facts, steps, size)

    def _code(self, literal: int) -> int:
        return 2 * self._number[abs(literal)] + (literal < 0)

    def _unit(self, node: int) -> int:
        return 0 if node == self._output else node - self._question.inputs + 1

    def _cell(self, side: Fact) -> tuple[Data, ...]:
        _, node, *vectors = side
        return self._unit(node), *map(bias_first, vectors)

    def _fact(self, fact: Fact) -> Data:
        if fact[0] == "agree":
            return Variant("agree", [self._comparison[fact[1]], fact[2]])
        is_hidden = fact[0] in ("falls", "differs") and fact[1] != self._output
        assert is_hidden or fact[0] == "side", f"the library has no fact {fact[0]}"
        return Variant(fact[0], self._cell(fact))

    def _row(self, number: int) -> int:
        return self._row_of[self._question.points[number - 1]]

    def _rule(self, step: Step, literals: tuple[int, ...]) -> Variant:
        supposed = {self._flat.facts[abs(literal)]: literal < 0 for literal in literals}
        arguments: Iterable[Data]
        match step["rule"]:
            case "link":
                point, label = self._rows[row := self._row(step["row"])]
                arguments = row, [supposed.get(("side", j, point), label) for j in self._hidden]
            case "threshold":
                multipliers = big_integers(step["multipliers"], "multipliers", len(literals))
                arguments = self._unit(next(iter(supposed))[1]), list(multipliers)
            case "orient":
                arguments = [self._unit(step["node"])]
            case "fall" | "differ":
                arguments = self._cell(next(fact for fact in supposed if fact[0] != "side"))
            case "slope" | "cut":
                arguments = map(self._row, step["rows"])
            case "order":
                arguments = self._comparison[step["symmetry"]], step["position"]
            case other:
                raise AssertionError(f"the library has no rule {other}")
        return Variant(step["rule"], list(arguments))

    def _ordering(self) -> tuple[list[Data], list[Data]]:
        """The string of cells, as far as it is compared, and the comparisons."""
        reader, string, end = Symmetries(self._question), self._string(), 0
        comparisons: list[Data] = []
        for number in self._comparison:
            symmetry = reader.read(dict(step := self._flat.symmetries[number]))
            pairs = [symmetry.cells(k, _side) for k in range(self._lengths[number])]
            end = max(end, string.index(pairs[-1][0]) + 1)
            cells = [(self._cell(cell), self._cell(image)) for cell, image in pairs]
            comparisons.append((self._symmetry(step, symmetry), cells))
        return [*map(self._cell, string[:end])], comparisons

    def _string(self) -> list[Fact]:
        """The cells in the order of the specification's ordering lemma."""
        steps, size = self._flat.symmetries.values(), self._question.inputs
        cells = []
        if any("leading" in step for step in steps):
            patterns = product((1, 0), repeat=len(self._hidden))
            cells += [_side(self._output, (*bits, 1)) for bits in patterns]
        axes: list[int] = next((step.get("axes", []) for step in steps), [])
        signs = [tuple(s * (k == a) for k in range(size + 1)) for a in axes for s in (1, -1)]
        for vectors in signs, Symmetries(self._question).demands:
            cells += [_side(node, vector) for node in self._hidden for vector in vectors]
        return cells

    def _symmetry(self, step: Step, symmetry: Symmetry) -> Variant:
        if "swap" in step:
            return Variant("swap", [*map(self._unit, step["swap"])])
        offsets = [Fraction(text) for text in step["offsets"]]
        scale = lcm(*(offset.denominator for offset in offsets))
        moves = zip(
            [1, *step["signs"]], [-1, *step["sources"]], [Fraction(), *offsets], strict=True
        )
        entries = [(Signed(s * scale), k + 1, Signed(c * scale)) for s, k, c in moves]
        image = dict(symmetry.points) | {second: first for first, second in symmetry.points}
        return Variant("inputs", [entries, [self._row_of[image.get(x, x)] for x, _ in self._rows]])


def _side(node: int, vector: Vector) -> Fact:
    return "side", node, vector
