"""The arguments that may bound a capacity, as steps for the checker to weigh."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations, combinations_with_replacement, islice
from math import gcd, log2, prod
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq_mat, fmpz_mat

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import plural
from threshcap.models.base.matrices import Indices, exact_product, magnitude
from threshcap.models.base.numbers import number_text
from threshcap.models.evidence import Step
from threshcap.models.points import PointSet
from threshcap.models.stacking_plan import Plan
from threshcap.solver.bounds.plan_search import best_plan, first_layer_plan
from threshcap.solver.separability.linear_algebra import independent_columns

__all__ = [
    "OUTPUTS",
    "ROUGH",
    "PointStructure",
    "Proposal",
    "by_counting",
    "by_plan",
    "on_cube",
    "on_points",
]

Form = dict[str, list[Any]]

_MAX_MINOR_BITS = 20_000
_MAX_FIBRES = 64
# Effort is counted in entries read, so that equal questions get equal answers.
_EQUATION_EFFORT = 10_000_000
_SHATTERING_EFFORT = 200_000_000
_CALL_EFFORT = 2_000

# Past this many layers, a time limit may well end the search for a plan.
_QUICK_DEPTH = 100
# Effort is counted in machine words formed, so that equal questions get equal answers.
_EFFORT = 400_000
_MAX_MONOMIALS = 2_000
_MAX_ENTRY_BITS = 10_000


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


class Proposal(NamedTuple):
    """An argument in words, and as the step of a certificate."""

    description: str
    step: Step


# These two take no time, and stand in for an end that a time limit left without an argument.
OUTPUTS = Proposal("the biases of the outputs", {"rule": "outputs"})
ROUGH = Proposal("a rough count of each unit's regions", {"rule": "rough"})


def by_counting(widths: tuple[int, ...], degree: int) -> Proposal:
    return Proposal(_counting_text(widths, degree), {"rule": "layers"})


def by_plan(plan: Plan) -> Proposal:
    return Proposal(_plan_text(plan), {"rule": "plan", **_plan_fields(plan)})


def on_cube(widths: tuple[int, ...], degree: int, deadline: Deadline) -> Iterator[Proposal]:
    """Yield the arguments for plain layers on the cube.

    An upper end precedes the search, so the caller can refuse a size that would overflow it.
    """
    if len(widths) > _QUICK_DEPTH:
        yield by_plan(first_layer_plan(widths))
    yield by_counting(widths, degree)
    for plan in _plans(widths, degree, deadline):
        yield by_plan(plan)
    if degree == 1 and min(widths[:-1]) >= 2:
        yield Proposal("Proposition 5.2", {"rule": "formula"})


def on_points(
    widths: tuple[int, ...], degree: int, points: PointSet, max_rank: int, deadline: Deadline
) -> Iterator[Proposal]:
    """Yield the arguments for plain layers on a set of points. The first two give an interval."""

    structure = PointStructure(points, deadline)
    step: Step
    yield Proposal("Lemma 2.9" if degree == 1 else "sign changes along a line", {"rule": "line"})
    yield by_counting(widths, degree)
    if len(widths) > 2:
        yield OUTPUTS
    if structure.size == 1:
        return
    if degree == 1 and min(widths[:-1]) >= 2:
        yield Proposal("Proposition 5.2", {"rule": "formula"})
    if len(widths) > 2:
        yield Proposal("intervals of a line (Proposition 12.1)", {"rule": "intervals"})
    if equations := structure.equations():
        dimensions = plural(structure.inputs - len(equations), "dimension")
        step = {"rule": "layers", "equations": equations}
        yield Proposal(f"{_counting_text(widths, degree)}, in {dimensions}", step)
    yield from _slicings(structure, max_rank)
    if lift := _affordable_lift(points, degree, structure.is_boolean):
        yield from _lifted(
            lift, PointStructure(lift.points, deadline), _counting_text(widths, degree), max_rank
        )
    if structure.is_boolean:
        yield Proposal("Theorem 7.1", {"rule": "subset"})
        dimension = structure.sauer_dimension()
        for plan in _plans((dimension, *widths[1:]), degree, deadline):
            step = {"rule": "sauer", "dimension": dimension, **_plan_fields(plan)}
            yield Proposal(f"VC dimension at least {dimension} by size (Proposition 10.5)", step)
    columns, is_largest = structure.shattering()
    if columns:
        is_exact = is_largest and structure.is_boolean
        found = f"VC dimension {'' if is_exact else 'at least '}{len(columns)}"
        for plan in _plans((len(columns), *widths[1:]), degree, deadline):
            step = {"rule": "shattered", "columns": columns, **_plan_fields(plan)}
            yield Proposal(f"{found} (Lemma 10.4)", step)


def _plans(widths: tuple[int, ...], degree: int, deadline: Deadline) -> Iterator[Plan]:
    """Yield the best plan for this degree, and that for degree 1, which may do better."""
    yield (plan := best_plan(widths, degree, deadline))
    if degree > 1 and (linear := best_plan(widths, 1, deadline)) != plan:
        yield linear


def _slicings(structure: PointStructure, max_rank: int) -> Iterator[Proposal]:
    rows, columns = structure.minor(max_rank)
    if len(rows) > 2:
        step: Step = {"rule": "rank", "rows": rows, "columns": columns}
        yield Proposal(f"slicing through {len(rows)} affinely independent points", step)
    step = {"rule": "slices", "hyperplanes": structure.product()}
    yield Proposal("slicing and product sets (Theorem 6.1)", step)
    step = {"rule": "slices", "hyperplanes": structure.hierarchy()}
    yield Proposal("hierarchical decomposition (7.4)", step)


def _lifted(
    lift: _Lift, structure: PointStructure, counting: str, max_rank: int
) -> Iterator[Proposal]:
    """Yield the linear arguments again, with monomials for coordinates."""
    fields = {"monomials": lift.monomials}
    for description, step in _slicings(structure, max_rank):
        yield Proposal(f"{description}, on {len(lift.monomials):,} monomials", {**step, **fields})
    if lift.is_whole and (equations := structure.equations()):
        span = plural(structure.inputs - len(equations), "independent monomial")
        yield Proposal(
            f"{counting}, on {span}", {"rule": "layers", "equations": equations, **fields}
        )


def _counting_text(widths: tuple[int, ...], degree: int) -> str:
    source = "Lemma 2.7" if degree == 1 else "Theorem 13.1"
    return source if len(widths) == 2 else f"{source} layer by layer"


def _plan_text(plan: Plan) -> str:
    if plan.first < plan.last:
        return f"stacking layers {plan.first} to {plan.last}"
    functions = plural(plan.working_units(plan.last), "free function")
    return f"{functions} in layer {plan.last}"


def _plan_fields(plan: Plan) -> dict[str, Any]:
    sizes = {"carried": list(plan.carried), "selectors": list(plan.selectors)}
    return {"first": plan.first, "last": plan.last, **sizes}


class _Lift(NamedTuple):
    """Some monomials, their values at each point, and whether they are all that a unit has."""

    monomials: list[list[int]]
    points: PointSet
    is_whole: bool


def _affordable_lift(points: PointSet, degree: int, is_boolean: bool) -> _Lift | None:
    """Lift to as many monomials of low degree as the effort allows, or None if all are linear."""
    bits = degree * magnitude(points.rows).bit_length()
    room = min(_MAX_MONOMIALS, _EFFORT // (len(points) * (1 + bits // 64)))
    choose = combinations if is_boolean else combinations_with_replacement
    every = (list(m) for k in range(1, degree + 1) for m in choose(range(points.dimension), k))
    monomials = list(islice(every, room))
    if len(monomials) <= points.dimension or bits > _MAX_ENTRY_BITS:
        return None
    lifted = PointSet.from_ratios(
        [(prod(row[k] for k in monomial), row[-1] ** len(monomial)) for monomial in monomials]
        for row in points.rows.tolist()
    )
    return _Lift(monomials, lifted, is_whole=next(every, None) is None)
