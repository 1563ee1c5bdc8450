"""The arguments that may bound a capacity, as steps for the checker to weigh."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from threshcap.models.base.errors import plural
from threshcap.models.evidence import Step
from threshcap.models.points import PointSet
from threshcap.models.stacking_plan import Plan
from threshcap.solver.bounds.monomials import Lift, affordable_lift
from threshcap.solver.bounds.plan_search import best_plan

if TYPE_CHECKING:
    from threshcap.solver.bounds.point_structure import Shape

__all__ = ["Proposal", "on_cube", "on_points"]


class Proposal(NamedTuple):
    description: str
    step: Step


def on_cube(widths: tuple[int, ...], degree: int) -> Iterator[Proposal]:
    """An upper end comes first, so the caller may refuse a size that would overflow the search."""
    yield Proposal(_counting_text(widths, degree), {"rule": "layers"})
    for plan in _plans(widths, degree):
        yield Proposal(_plan_text(plan), {"rule": "plan", **_plan_fields(plan)})
    if degree == 1 and min(widths[:-1]) >= 2:
        yield Proposal("Proposition 5.2", {"rule": "formula"})


def on_points(
    widths: tuple[int, ...], degree: int, points: PointSet, max_rank: int
) -> Iterator[Proposal]:
    """The first two give an interval, so the caller may stop after any later one."""
    from threshcap.solver.bounds.point_structure import Shape

    shape = Shape(points)
    step: Step
    yield Proposal("Lemma 2.9" if degree == 1 else "sign changes along a line", {"rule": "line"})
    yield Proposal(_counting_text(widths, degree), {"rule": "layers"})
    if len(widths) > 2:
        yield Proposal("the biases of the outputs", {"rule": "outputs"})
    if shape.size == 1:
        return
    if degree == 1 and min(widths[:-1]) >= 2:
        yield Proposal("Proposition 5.2", {"rule": "formula"})
    if len(widths) > 2:
        yield Proposal("intervals of a line (Proposition 12.1)", {"rule": "intervals"})
    if equations := shape.equations():
        dimensions = plural(shape.inputs - len(equations), "dimension")
        step = {"rule": "layers", "equations": equations}
        yield Proposal(f"{_counting_text(widths, degree)}, in {dimensions}", step)
    yield from _slicings(shape, max_rank)
    if lift := affordable_lift(points, degree, shape.is_boolean):
        yield from _lifted(lift, Shape(lift.points), _counting_text(widths, degree), max_rank)
    if shape.is_boolean:
        yield Proposal("Theorem 7.1", {"rule": "subset"})
        dimension = shape.sauer_dimension()
        for plan in _plans((dimension, *widths[1:]), degree):
            step = {"rule": "sauer", "dimension": dimension, **_plan_fields(plan)}
            yield Proposal(f"VC dimension at least {dimension} by size (Proposition 10.5)", step)
    columns, is_largest = shape.shattering()
    if columns:
        found = (
            f"VC dimension {'' if is_largest and shape.is_boolean else 'at least '}{len(columns)}"
        )
        for plan in _plans((len(columns), *widths[1:]), degree):
            step = {"rule": "shattered", "columns": columns, **_plan_fields(plan)}
            yield Proposal(f"{found} (Lemma 10.4)", step)


def _plans(widths: tuple[int, ...], degree: int) -> Iterator[Plan]:
    """The search is local, so the plan for linear units may do better at any degree."""
    yield (plan := best_plan(widths, degree))
    if degree > 1 and (linear := best_plan(widths)) != plan:
        yield linear


def _slicings(shape: Shape, max_rank: int) -> Iterator[Proposal]:
    rows, columns = shape.minor(max_rank)
    if len(rows) > 2:
        step: Step = {"rule": "rank", "rows": rows, "columns": columns}
        yield Proposal(f"slicing through {len(rows)} affinely independent points", step)
    step = {"rule": "slices", "hyperplanes": shape.product()}
    yield Proposal("slicing and product sets (Theorem 6.1)", step)
    step = {"rule": "slices", "hyperplanes": shape.hierarchy()}
    yield Proposal("hierarchical decomposition (7.4)", step)


def _lifted(lift: Lift, shape: Shape, counting: str, max_rank: int) -> Iterator[Proposal]:
    """The linear arguments once more, with monomials for coordinates."""
    fields = {"monomials": lift.monomials}
    for description, step in _slicings(shape, max_rank):
        yield Proposal(f"{description}, on {len(lift.monomials):,} monomials", {**step, **fields})
    if lift.is_whole and (equations := shape.equations()):
        span = plural(shape.inputs - len(equations), "independent monomial")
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
