"""The cases for the output unit's truth table, and the proof that there are no others.

By orientation its weights are positive, and by ordering they are sorted. Its table is then
*regular*: it stays 1 if a source turns on, or if a 1 moves to an earlier source. Up to five sources
every regular table is that of a threshold unit. A pattern is a bit mask of the sources that fire.
"""

from collections.abc import Iterator, Sequence
from itertools import product

from threshcap.models.architecture import Architecture
from threshcap.solver.sat.formula import Cnf, Tables, Vector
from threshcap.solver.sat.initial_lemmas import axis_vector

__all__ = ["MAX_SOURCES", "OutputGates"]

MAX_SOURCES = 5


class OutputGates:
    """A `formula` about the output above one hidden layer, with `entries[pattern]` for its table.

    Under a fixed gate the formula is empty, and there is one case.
    """

    def __init__(self, architecture: Architecture) -> None:
        self.formula = Cnf()
        (self.node,), self.width = architecture.output_nodes, architecture.layer_widths[0]
        spec = architecture.spec(self.node)
        self._fixed = spec.kind.fixed_unit(self.width)
        self._tables = Tables(self.formula, spec, [self.node], None)
        self._patterns = range(2**self.width)
        self.entries: list[int] = []
        # The literals that follow from each, with the number of the clause that says so.
        self._implied: dict[int, list[tuple[int, int]]] = {}
        if not self._fixed:
            self.entries = [self._tables.variables(self._vector(p))[0] for p in self._patterns]
            for unit in range(self.width):
                self._prove_monotone(unit)
            for unit in range(self.width - 1):
                self._prove_sorted(unit)

    def cases(self, cube: tuple[int, ...] = ()) -> Iterator[tuple[int, ...]]:
        """Yield cubes that cover `cube`, and each of which forces the whole table."""
        forced = self.forced(cube)
        entry = next((e for e in self.entries if e not in forced and -e not in forced), None)
        if entry is None:
            yield cube
        else:
            yield from self.cases((*cube, entry))
            yield from self.cases((*cube, -entry))

    def forced(self, cube: Sequence[int]) -> dict[int, tuple[int, int] | None]:
        """The cube's literals, and then each that follows, with an earlier one and a clause."""
        reasons: dict[int, tuple[int, int] | None] = dict.fromkeys(cube)
        queue = list(cube)
        for literal in queue:
            for implied, number in self._implied.get(literal, ()):
                if implied not in reasons:
                    reasons[implied] = literal, number
                    queue.append(implied)
        return reasons

    def table(self, cube: Sequence[int]) -> list[bool]:
        """The output's value on each pattern, in one of the cases."""
        if self._fixed:
            return [pattern.bit_count() + self._fixed.bias >= 0 for pattern in self._patterns]
        forced = self.forced(cube)
        return [entry in forced for entry in self.entries]

    def _vector(self, pattern: int) -> Vector:
        return (*(pattern >> unit & 1 for unit in range(self.width)), 1)

    def _prove_monotone(self, unit: int) -> None:
        axis, source = axis_vector(self.width, unit, 1), self._tables.spec.sources[unit]
        self.formula.add([self._tables.variables(axis)[0]], {"rule": "orient", "node": source})
        oriented = len(self.formula.clauses)
        for low in self._patterns:
            if (high := low | 1 << unit) != low:
                lemma = [(self._vector(low), 1), (axis, 1), (self._vector(high), -1)]
                self._tables.learn(lemma, balanced=False)
                self._derive_implication(low, high, [oriented, len(self.formula.clauses)])

    def _prove_sorted(self, unit: int) -> None:
        """Show that a 1 may move to this source from the next.

        Suppose that such a move lowers the output. Then no such move raises it, so the earlier
        cells of the lex-leader comparison all agree, and its clause for this cell fails.
        """
        formula, both = self.formula, 3 << unit
        patterns = (
            sum(bit << k for k, bit in enumerate(p)) for p in product((1, 0), repeat=self.width)
        )
        cells = [(p, p ^ both) for p in patterns if p & both == 1 << unit]
        sources = self._tables.spec.sources[unit : unit + 2]
        formula.symmetries.append({"swap": list(sources), "leading": self.node})
        first = len(formula.clauses) + 1  # Each cell has three clauses.
        formula.lex_leader(
            ((self.entries[p], self.entries[q]) for p, q in cells), {"symmetry": unit}
        )
        for position, (high, low) in enumerate(cells):
            implication, agreed = [-self.entries[low], self.entries[high]], list[int]()
            for earlier, (p, q) in enumerate(cells[:position]):
                terms = (low, 1), (high, -1), (p, 1), (q, -1)
                self._tables.learn([(self._vector(x), sign) for x, sign in terms], balanced=False)
                order = first + 3 * earlier
                agree = formula.clauses[order][-1]
                hints = [*agreed, order + 1, order + 2, len(formula.clauses)]
                formula.add([*implication, agree], {"rule": "derive", "hints": hints})
                agreed = [len(formula.clauses)]
            self._derive_implication(low, high, [*agreed, first + 3 * position])

    def _derive_implication(self, low: int, high: int, hints: list[int]) -> None:
        """Derive that the output fires on the pattern `high` if it does on `low`."""
        cause, effect = self.entries[low], self.entries[high]
        self.formula.add([-cause, effect], {"rule": "derive", "hints": hints})
        self._implied.setdefault(cause, []).append((effect, len(self.formula.clauses)))
        self._implied.setdefault(-effect, []).append((-cause, len(self.formula.clauses)))
