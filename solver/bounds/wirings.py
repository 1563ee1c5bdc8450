"""The arguments for skip connections, graphs and restricted units, as steps for the checker."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, islice

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import plural
from threshcap.models.evidence import Step
from threshcap.models.points import PointSet
from threshcap.models.units import UnitKind
from threshcap.solver.bounds.embedding import Embedding, embeddings
from threshcap.solver.bounds.plan_search import best_plan, first_layer_plan
from threshcap.solver.bounds.proposals import Proposal, by_counting, by_plan, on_cube, on_points

__all__ = ["CONSTANTS", "on_wiring"]

CONSTANTS = Proposal("the biases of the outputs", {"rule": "constants"})

_UPPER_RULES = ("layers", "formula")
_LAYERS_GATED = 4
_PLANS_SEARCHED = 8
_EMBEDDINGS_ON_POINTS = 2

# Yields the lower arguments for full layers of these widths and this kind, on these points.
_Below = Callable[[tuple[int, ...], UnitKind, PointSet | None], Iterator[Proposal]]


def on_wiring(
    architecture: Architecture, points: PointSet | None, max_rank: int, deadline: Deadline
) -> Iterator[Proposal]:
    """Yield the arguments for any architecture, on the points or else on the cube."""

    def below(widths: tuple[int, ...], kind: UnitKind, on: PointSet | None) -> Iterator[Proposal]:
        if not _is_plain(widths, kind):
            return _gated(widths, kind, on, deadline)
        if on is None:
            proposals = on_cube(widths, kind.degree, deadline)
        else:
            proposals = on_points(widths, kind.degree, on, max_rank, deadline)
        return (each for each in proposals if each.step["rule"] not in _UPPER_RULES)

    has_skips, architecture = architecture.has_skips, architecture.without_skips()
    widths, kind = architecture.widths, architecture.kind
    yield Proposal("counting unit by unit", {"rule": "units"})
    if widths is None:
        has_bits = points is None or (points.rows.min() >= 0 and points.rows.max() <= 1)
        found = embeddings(architecture, has_bits, deadline)
        if points is None:
            yield from (_on_cube(architecture, each, deadline) for each in found)
        else:
            for each in islice(found, _EMBEDDINGS_ON_POINTS):
                yield from _on_points(architecture, each, points, below)
    else:
        has_zero = kind.values is None or 0 in kind.values
        is_uniform = not architecture.readout and not architecture.has_relu
        if not has_skips or has_zero or kind.has_bias:
            if is_uniform:
                yield from below(widths, kind, points)
            else:
                yield from _contained(architecture, points, below)
                yield from _last_gated(architecture, points, deadline)
        if not has_skips and not architecture.has_relu:
            counting = by_counting(widths, kind.degree)
            yield Proposal(f"{counting.description}, for any weights", counting.step)
        elif has_zero and is_uniform:
            yield from _merged(widths, kind, points, below)
    yield CONSTANTS


def _is_plain(widths: tuple[int, ...], kind: UnitKind) -> bool:
    """Whether layers of these widths lose nothing by being of this kind."""
    widest = max(widths[:-1])
    return kind.absorbs_negation and (kind.fan_in or widest) >= widest


def _gated(
    widths: tuple[int, ...],
    kind: UnitKind,
    points: PointSet | None,
    deadline: Deadline,
    layers: Sequence[int] = (),
) -> Iterator[Proposal]:
    """Yield the argument by gating for `layers`, or else for layer 2 and those that hold most."""
    fields = {}
    if points is not None:
        from threshcap.solver.bounds.point_structure import PointStructure

        columns = PointStructure(points, deadline).shattering(only_bits=True).columns
        if not columns or (len(columns) < widths[0] and kind.values and 0 not in kind.values):
            return
        fields, widths = {"columns": columns}, (len(columns), *widths[1:])
    sizes = zip(accumulate(widths, min), widths[1:], strict=False)
    weight = {layer: inputs * width for layer, (inputs, width) in enumerate(sizes, 2)}
    heaviest = sorted(weight, key=lambda k: -weight[k])[:_LAYERS_GATED]
    for layer in layers or dict.fromkeys([2, *heaviest]):
        step = {"rule": "gated", "layer": layer, **fields}
        yield Proposal(f"reading back the units of layer {layer}", step)


def _last_gated(
    architecture: Architecture, points: PointSet | None, deadline: Deadline
) -> Iterator[Proposal]:
    """Yield the argument by gating for a ReLU layer, or for one whose readout can act as an OR."""
    kind, readout = architecture.kind, architecture.readout
    widths = architecture.inputs, *architecture.layer_widths
    has_duals = kind.degree == 1 or kind.absorbs_negation
    if readout in (None, "or") or (kind.has_bias and (readout == "majority" or has_duals)):
        yield from _gated(widths, kind, points, deadline, [len(widths) - 1])


def _contained(
    architecture: Architecture, points: PointSet | None, below: _Below
) -> Iterator[Proposal]:
    """Yield the arguments for the plain layers that a readout or a ReLU layer can imitate."""
    *lower, last, outputs = architecture.inputs, *architecture.layer_widths
    inner = (*lower, 1) if architecture.readout else (*lower, max(1, last // 2), outputs)
    for description, step in below(inner, architecture.kind, points):
        contained = {"rule": "contained", "step": step}
        yield Proposal(f"{description}, of {_subnetwork_text(inner)}", contained)


def _merged(
    widths: tuple[int, ...], kind: UnitKind, points: PointSet | None, below: _Below
) -> Iterator[Proposal]:
    """Yield the arguments with the hidden layers left out, or joined into one or two."""
    last = len(widths) - 1
    for ends in [], [last], [(last + 2) // 2, last]:
        if len(ends) < last - 1:
            hidden = (sum(widths[a:b]) for a, b in zip([1, *ends], ends, strict=False))
            inner = (widths[0], *hidden, widths[-1])
            for description, step in below(inner, kind, points) if max(inner) <= 10**18 else []:
                merged = {"rule": "merged", "layers": ends, "step": step}
                yield Proposal(f"{description}, of {_subnetwork_text(inner)}", merged)


def _on_cube(architecture: Architecture, embedding: Embedding, deadline: Deadline) -> Proposal:
    """Return the argument that adds up all the parts of an embedding."""

    @cache
    def inner(widths: tuple[int, ...], kind: UnitKind) -> Step:
        if not _is_plain(widths, kind):
            return {"rule": "gated", "layer": 2}
        if inner.cache_info().currsize >= _PLANS_SEARCHED:
            return by_plan(first_layer_plan(widths)).step
        return by_plan(best_plan(widths, kind.degree, deadline)).step

    shapes = [tuple(map(len, part)) for part in embedding.parts]
    steps = [
        inner(widths, architecture.spec(part[1][0]).kind)
        for widths, part in zip(shapes, embedding.parts, strict=True)
    ]
    description = _subnetwork_text(shapes[0])
    if len(shapes) > 1:
        description += f" and {plural(len(shapes) - 1, 'other')}"
    return Proposal(description, _embedded(embedding, steps))


def _on_points(
    architecture: Architecture, embedding: Embedding, points: PointSet, below: _Below
) -> Iterator[Proposal]:
    """Yield each argument about the first part of an embedding."""
    part = embedding.parts[0]
    widths, kind = tuple(map(len, part)), architecture.spec(part[1][0]).kind
    rows = points.rows[:, [*part[0], -1]].tolist()
    projected = PointSet.from_ratios([(x, scale) for x in row] for *row, scale in rows)
    for description, step in below(widths, kind, projected):
        alone = _embedded(replace(embedding, parts=[part]), [step])
        yield Proposal(f"{description}, on {_subnetwork_text(widths)}", alone)


def _embedded(embedding: Embedding, steps: list[Step]) -> Step:
    pairs = zip(embedding.parts, steps, strict=True)
    return {
        "rule": "embedded",
        "copies": list(map(list, embedding.copies.items())),
        "parts": [{"layers": layers, "step": step} for layers, step in pairs],
    }


def _subnetwork_text(widths: tuple[int, ...]) -> str:
    shape = "-".join(map(str, widths)) if len(widths) <= 8 else f"of {len(widths)} layers"
    return f"a subnetwork {shape}"
