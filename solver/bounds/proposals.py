"""The arguments that may bound a capacity, as steps for the checker to weigh."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, combinations_with_replacement, islice
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import plural
from threshcap.models.base.matrices import magnitude
from threshcap.models.evidence import Step
from threshcap.models.points import PointSet
from threshcap.models.stacking_plan import Plan
from threshcap.solver.bounds.plan_search import best_plan, first_layer_plan

if TYPE_CHECKING:
    from threshcap.solver.bounds.point_structure import PointStructure

__all__ = ["OUTPUTS", "ROUGH", "Proposal", "by_counting", "by_plan", "on_cube", "on_points"]

# Past this many layers, a time limit may well end the search for a plan.
_QUICK_DEPTH = 100
# Effort is counted in machine words formed, so that equal questions get equal answers.
_EFFORT = 400_000
_MAX_MONOMIALS = 2_000
_MAX_ENTRY_BITS = 10_000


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
    from threshcap.solver.bounds.point_structure import PointStructure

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
