"""The arguments that may bound a capacity, as steps for the checker to weigh."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from threshcap.models.errors import plural
from threshcap.models.evidence import Step
from threshcap.models.plans import Plan
from threshcap.models.points import PointSet
from threshcap.solver.bounds.stacking import best_plan

__all__ = ["Proposal", "on_cube", "on_points"]


class Proposal(NamedTuple):
    description: str
    step: Step


def on_cube(widths: tuple[int, ...]) -> Iterator[Proposal]:
    plan = best_plan(widths)
    yield Proposal(_plan_text(plan), {"rule": "plan", **_plan_fields(plan)})
    yield Proposal(_counting_text(widths), {"rule": "layers"})
    if min(widths[:-1]) >= 2:
        yield Proposal("Proposition 5.2", {"rule": "formula"})


def on_points(widths: tuple[int, ...], points: PointSet, max_rank: int) -> Iterator[Proposal]:
    """The first two give an interval, so the caller may stop after any later one."""
    from threshcap.solver.bounds.point_sets import Shape

    shape = Shape(points)
    step: Step
    yield Proposal("Lemma 2.9", {"rule": "line"})
    yield Proposal(_counting_text(widths), {"rule": "layers"})
    if len(widths) > 2:
        yield Proposal("the biases of the outputs", {"rule": "outputs"})
    if shape.size == 1:
        return
    if min(widths[:-1]) >= 2:
        yield Proposal("Proposition 5.2", {"rule": "formula"})
    if len(widths) > 2:
        yield Proposal("intervals of a line (Proposition 12.1)", {"rule": "intervals"})
    if equations := shape.equations():
        dimensions = plural(shape.inputs - len(equations), "dimension")
        step = {"rule": "layers", "equations": equations}
        yield Proposal(f"{_counting_text(widths)}, in {dimensions}", step)
    rows, columns = shape.minor(max_rank)
    if len(rows) > 2:
        step = {"rule": "rank", "rows": rows, "columns": columns}
        yield Proposal(f"slicing through {len(rows)} affinely independent points", step)
    step = {"rule": "slices", "hyperplanes": shape.product()}
    yield Proposal("slicing and product sets (Theorem 6.1)", step)
    step = {"rule": "slices", "hyperplanes": shape.hierarchy()}
    yield Proposal("hierarchical decomposition (7.4)", step)
    if shape.is_boolean:
        yield Proposal("Theorem 7.1", {"rule": "subset"})
        dimension = shape.sauer_dimension()
        fields = _plan_fields(best_plan((dimension, *widths[1:])))
        step = {"rule": "sauer", "dimension": dimension, **fields}
        yield Proposal(f"VC dimension at least {dimension} by size (Proposition 10.5)", step)
    columns, is_largest = shape.shattering()
    if columns:
        found = (
            f"VC dimension {'' if is_largest and shape.is_boolean else 'at least '}{len(columns)}"
        )
        fields = _plan_fields(best_plan((len(columns), *widths[1:])))
        yield Proposal(f"{found} (Lemma 10.4)", {"rule": "shattered", "columns": columns, **fields})


def _counting_text(widths: tuple[int, ...]) -> str:
    return "Lemma 2.7" if len(widths) == 2 else "Lemma 2.7 layer by layer"


def _plan_text(plan: Plan) -> str:
    if plan.first < plan.last:
        return f"stacking layers {plan.first} to {plan.last}"
    functions = plural(plan.working_units(plan.last), "free function")
    return f"{functions} in layer {plan.last}"


def _plan_fields(plan: Plan) -> dict[str, Any]:
    sizes = {"carried": list(plan.carried), "selectors": list(plan.selectors)}
    return {"first": plan.first, "last": plan.last, **sizes}
