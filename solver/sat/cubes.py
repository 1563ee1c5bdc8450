"""Choosing cubes: conjunctions of literals that split a formula into cases of similar cost."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, combinations_with_replacement, product

import numpy as np

from threshcap.models.base.matrices import Bits
from threshcap.solver.sat.encoding import Encoding

__all__ = ["Cube", "Splitter", "contested_variables"]

Cube = tuple[int, ...]

_LARGEST_WEIGHT = 8
_CLASSES_PER_ROOT = 8
_LEAST_ROOT_DEPTH, _MOST_ROOT_DEPTH = 4, 9
_DEPTH = 3  # Of every later split.


class Splitter:
    """Splits by the table of the leading unit, if any, and then by contested variables.

    That unit's weights are positive and sorted, so its tables are classes of threshold functions.
    Each split halves a list of them. The list only balances the cubes, and may lack some.
    """

    def __init__(self, encoding: Encoding) -> None:
        self._entries: list[int] = []
        self._classes = np.zeros((1, 0), dtype=bool)
        if (leading := encoding.leading) is not None:
            tables = encoding.tables_of[leading]
            patterns = list(product((1, 0), repeat=len(tables.spec.sources)))
            unit = tables.nodes.index(leading)
            self._entries = [tables.variables((*pattern, 1))[unit] for pattern in patterns]
            self._classes = _sorted_tables(patterns)

    def roots(self) -> list[Cube]:
        """The first cubes. Without enough classes, that is the empty one."""
        if len(self._classes) < 2**_LEAST_ROOT_DEPTH:
            return [()]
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


def contested_variables(learned: Iterable[list[int]], variables: range) -> list[int]:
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
