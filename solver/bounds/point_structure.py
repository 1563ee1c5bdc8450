"""The search for structure in a set of points: slices, products, rank and shattered columns."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import gcd, log2
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq_mat, fmpz_mat

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Indices, exact_product, magnitude
from threshcap.models.base.numbers import number_text
from threshcap.models.points import PointSet
from threshcap.solver.separability.linear_algebra import independent_columns

__all__ = ["PointStructure", "ShatteredColumns"]

Form = dict[str, list[Any]]

_MAX_MINOR_BITS = 20_000
_MAX_FIBRES = 64
# Effort is counted in entries read, so that equal questions get equal answers.
_EQUATION_EFFORT = 10_000_000
_SHATTERING_EFFORT = 200_000_000
_CALL_EFFORT = 2_000


class ShatteredColumns(NamedTuple):
    """Columns on which the points show every pattern, and whether no more columns do."""

    columns: list[int]
    is_largest: bool


class PointStructure:
    """The distinct points of a set, and searches for what the checker's rules can use.

    Rows number the distinct points, unless a method says that they are the user's.
    """

    def __init__(self, points: PointSet, deadline: Deadline) -> None:
        self._deadline = deadline
        self._user_rows = np.unique(points.first_equal_rows)
        self._rows = points.rows[self._user_rows]
        self.size, self.inputs = len(self._rows), points.dimension

    @cached_property
    def _codes(self) -> Indices:
        """Each coordinate as a small integer that tells the values in its column apart."""
        codes = np.empty((self.size, self.inputs), dtype=np.intp, order="F")
        scales = self._rows[:, -1].tolist()
        for column in range(self.inputs):
            self._deadline.check()
            seen: dict[tuple[int, int], int] = {}
            codes[:, column] = [
                seen.setdefault(
                    (numerator // (common := gcd(numerator, scale)), scale // common), len(seen)
                )
                for numerator, scale in zip(self._rows[:, column].tolist(), scales, strict=True)
            ]
        return codes

    @property
    def is_boolean(self) -> bool:
        return bool(self._codes.max() <= 1)

    def holds_bits(self, column: int) -> bool:
        """Whether every point has 0 or 1 in this column."""
        entries = self._rows[:, column]
        return bool(((entries == 0) | (entries == self._rows[:, -1])).all())

    @cached_property
    def _basis(self) -> list[int]:
        return independent_columns(self._rows.T)

    def minor(self, limit: int) -> tuple[list[int], list[int]]:
        """Return the user's rows, from 1, and the columns of a large nonzero minor."""
        rows = self._basis[:limit]
        return (self._user_rows[rows] + 1).tolist(), independent_columns(self._rows[rows])

    def equations(self) -> list[Form]:
        """Return independent equations that all points meet, if they can improve Lemma 2.7."""
        rank, basis = len(self._basis), self._rows[self._basis]
        is_costly = rank * magnitude(basis).bit_length() > _MAX_MINOR_BITS
        if rank in (self.size, self.inputs + 1) or is_costly or self.inputs**2 > _EQUATION_EFFORT:
            return []
        kernel, nullity = fmpz_mat(basis.tolist()).nullspace()
        vectors = [list(map(int, vector)) for vector in kernel.transpose().tolist()[:nullity]]
        effort, forms = 0, []
        for vector in sorted(vectors, key=lambda vector: -vector.count(0)):
            effort += self.size * (len(vector) - vector.count(0))
            # The basis was found modulo a prime, so it might not span.
            if effort <= _EQUATION_EFFORT and not exact_product(self._rows, vector).any():
                forms.append(_form(range(self.inputs + 1), vector))
        return forms

    def hierarchy(self) -> list[Form]:
        """Return cuts along coordinates (Section 7.1), each keeping a column's commonest value."""
        return max(map(self._coordinate_cuts, (0.5, 1.0)), key=lambda chain: chain[0])[1]

    def _coordinate_cuts(self, share_kept: float) -> tuple[float, list[Form]]:
        starts = np.concatenate([[0], np.cumsum(self._codes.max(axis=0) + 1)])
        values = self._codes + starts[:-1]
        counts = np.bincount(values.ravel())
        live, bits, forms = np.arange(self.size), 0.0, []
        while len(live) > 1:
            self._deadline.check()
            commonest = np.maximum.reduceat(counts, starts[:-1])
            miss = np.where(commonest < len(live), abs(commonest - share_kept * len(live)), np.inf)
            form, is_kept = self._cut(live, int(miss.argmin()))
            np.subtract.at(counts, values[live[~is_kept]].ravel(), 1)
            bits += log2(len(live) - is_kept.sum() + 1)
            live = live[is_kept]
            forms.append(form)
        return bits, forms

    def _cut(self, live: Indices, column: int) -> tuple[Form, Any]:
        codes = self._codes[live, column]
        is_kept = codes == np.bincount(codes).argmax()
        numerator, scale = self._rows[live[is_kept.argmax()], [column, -1]].tolist()
        return _form([column, self.inputs], [scale, -numerator]), is_kept

    def product(self) -> list[Form]:
        """Return slices as in Theorem 6.1, over blocks of adjacent columns, from either side."""
        columns = list(range(self.inputs))
        return max(map(self._block_cuts, (columns, columns[::-1])), key=lambda chain: chain[0])[1]

    def _block_cuts(self, columns: list[int]) -> tuple[float, list[Form]]:
        live, bits, forms = np.arange(self.size), 0.0, []
        while len(live) > 1:
            self._deadline.check()
            while not np.ptp(self._codes[live, columns[0]]):
                columns = columns[1:]
            for block, fibres in reversed(list(self._blocks(live, columns))):
                if duals := self._duals(block, live[np.unique(fibres, return_index=True)[1]]):
                    sizes = np.bincount(fibres).tolist()
                    largest = sizes.index(max(sizes))
                    forms += duals[:largest] + duals[largest + 1 :]
                    bits += sum(log2(size + 1) for size in sizes) - log2(sizes[largest] + 1)
                    live = live[fibres == largest]
                    break
            else:
                form, is_kept = self._cut(live, columns[0])
                bits += log2(len(live) - is_kept.sum() + 1)
                live = live[is_kept]
                forms.append(form)
        return bits, forms

    def _blocks(self, live: Indices, columns: list[int]) -> Iterator[tuple[list[int], Indices]]:
        """Yield leading columns with so few distinct rows that these may be independent."""
        fibres = np.zeros(len(live), dtype=np.intp)
        for length, column in enumerate(columns[:_MAX_FIBRES], 1):
            pairs = fibres * self.size + self._codes[live, column]
            fibres = np.unique(pairs, return_inverse=True)[1]
            if fibres.max() > min(len(columns), _MAX_FIBRES):
                return
            if fibres.max() <= length:
                yield sorted(columns[:length]), fibres

    def _duals(self, block: list[int], samples: Indices) -> list[Form] | None:
        """Return, for each sample, an affine function of the block that is 0 on just the others."""
        columns = np.array([*block, self.inputs])
        matrix = self._rows[np.ix_(samples, columns)]
        used = independent_columns(matrix)
        if len(used) < len(samples) or len(used) * magnitude(matrix).bit_length() > _MAX_MINOR_BITS:
            return None
        inverse = fmpq_mat(matrix[:, used].T.tolist()).inv().numer_denom()[0]
        return [_form(columns[used].tolist(), list(map(int, row))) for row in inverse.tolist()]

    def shattering(self, only_bits: bool = False) -> ShatteredColumns:
        """Find many two-valued columns on which the points show every pattern, by backtracking."""
        best: list[int] = []
        effort = 0

        def extend(chosen: list[int], cells: Indices, candidates: list[int]) -> None:
            nonlocal best, effort
            self._deadline.check()
            best = max(best, chosen, key=len)
            room = {}
            for column in candidates:
                effort += self.size + _CALL_EFFORT
                finer = 2 * cells + self._codes[:, column]
                room[column] = int(np.bincount(finer, minlength=2 << len(chosen)).min())
            ranked = sorted(filter(room.__getitem__, room), key=lambda column: -room[column])
            for place, column in enumerate(ranked):
                # To beat the best, each cell must survive this many more halvings.
                halvings = len(best) - len(chosen)
                if room[column] < 1 << halvings or len(ranked) - place <= halvings:
                    return
                if effort > _SHATTERING_EFFORT and halvings:
                    return
                finer = 2 * cells + self._codes[:, column]
                extend([*chosen, column], finer, ranked[place + 1 :])

        two_valued = np.flatnonzero(self._codes.max(axis=0) == 1).tolist()
        if only_bits:
            two_valued = list(filter(self.holds_bits, two_valued))
        extend([], np.zeros(self.size, dtype=np.intp), two_valued)
        is_largest = effort <= _SHATTERING_EFFORT or 2 << len(best) > self.size
        return ShatteredColumns(sorted(best), is_largest)

    def sauer_dimension(self) -> int:
        """Return the VC dimension that the size alone guarantees, by the Sauer-Shelah lemma."""
        dimension, term, total = 0, 1, 1
        while total < self.size:
            term = term * (self.inputs - dimension) // (dimension + 1)
            dimension, total = dimension + 1, total + term
        return dimension


def _form(columns: Sequence[int], weights: Sequence[int]) -> Form:
    common = gcd(*weights)
    used = [pair for pair in zip(columns, weights, strict=True) if pair[1]]
    return {
        "columns": [column for column, _ in used],
        "weights": [number_text(weight // common) for _, weight in used],
    }
