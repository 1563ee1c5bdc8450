"""The evidence for counts and censuses, and what it costs to check. See docs/spec/count.md.

Costs are rough processor seconds, reckoned from sizes alone, so that the same questions are
certified on every machine.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from math import comb, inf
from typing import NamedTuple

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.numbers import number_text
from threshcap.models.evidence import Step
from threshcap.models.units import PLAIN, UnitKind
from threshcap.solver.counting.arrangements.chambers import count_chambers_up_to, most_chambers
from threshcap.solver.counting.arrangements.decomposition import Normals, norm_bits
from threshcap.solver.counting.base.domain import Domain
from threshcap.solver.counting.base.npn_classes import NpnClasses, least_even_maps
from threshcap.solver.counting.networks.backward import WIDEST, Covers
from threshcap.solver.counting.networks.census import ReluCensus, ThresholdCensus
from threshcap.solver.counting.networks.class_steps import Settle, class_steps
from threshcap.solver.counting.networks.families import FunctionFamily
from threshcap.solver.counting.networks.methods import FunctionCounter
from threshcap.solver.counting.networks.one_output import CoveredClasses
from threshcap.solver.counting.networks.small_orbits import MAX_VALUES
from threshcap.solver.counting.neuron.chamber_tree import ChamberTree, SortedCone
from threshcap.solver.counting.neuron.count import count_unit, count_unit_up_to
from threshcap.solver.counting.neuron.listing import fit_unit, unit_classes
from threshcap.solver.runtime.workers import Workers

__all__ = [
    "EVIDENCE",
    "LONG_CHECK",
    "QUICK_CHECK",
    "CountEvidence",
    "census_steps",
    "cheapest_evidence",
    "restriction_cost",
    "tree_steps",
]

QUICK_CHECK = 0.2  # What a count spends unasked.
LONG_CHECK = 300.0  # What it may spend for a certificate.

_MAX_REGIONS = 2 * 10**7
_MAX_HELD = 5 * 10**7  # Tables in the checker's memory.
_MAX_UNIT_TABLES = 200_000
_TREE_COSTS = {6: 0.1, 7: 1.0, 8: 100.0}  # By inputs.
_FEW_VALUES, _FEW_WEIGHTS = 8, 20
_CLASSES_PER_BLOCK = 256


class CountEvidence(NamedTuple):
    """A kind of evidence. Its `cost` is infinite if it does not apply, or is over the given most.

    `steps` takes the family of the functions on the domain, which the counter has found.
    """

    name: str
    cost: Callable[[FunctionCounter, Domain, float], float]
    steps: Callable[[FunctionCounter, Domain, Callable[[], FunctionFamily], Settle], Iterable[Step]]
    counts_classes: bool


def cheapest_evidence(
    counter: FunctionCounter, domain: Domain, most: float, needs_classes: bool = False
) -> CountEvidence | None:
    """The evidence that is quickest to make and check, or None if all would cost over `most`."""
    usable = (kind for kind in EVIDENCE if kind.counts_classes or not needs_classes)
    costs = {kind: kind.cost(counter, domain, most) for kind in usable}
    best = min(costs, key=costs.__getitem__)
    return best if costs[best] <= most else None


def _tree_cost(counter: FunctionCounter, domain: Domain, most: float) -> float:
    inputs = domain.symmetric_inputs
    if not inputs or len(counter.architecture.plain_widths or ()) != 2:
        return inf
    return _TREE_COSTS.get(inputs, inf) if inputs >= min(_TREE_COSTS) else 0


def tree_steps(inputs: int, deadline: Deadline) -> Iterator[Step]:
    """The evidence for one unit on the cube: a tree whose branches end in weights or a witness."""
    cone = SortedCone.of(inputs + 1)
    numbers = ((cone.points[:, 1:] > 0) << np.arange(inputs)).sum(axis=1) + 1
    choices = dict(enumerate(numbers.tolist(), 1))
    choices |= {-decision: -number for decision, number in choices.items()}
    for leaf in cone.tree().branches(deadline):
        path = [choices[decision] for decision in leaf.path]
        if leaf.witness is None:
            yield {"rule": "leaf", "path": path, "weights": _texts(leaf.weights or ())}
        else:
            sides, multipliers = [choices[d] for d in leaf.witness], _texts(leaf.witness.values())
            yield {"rule": "dead end", "path": path, "sides": sides, "multipliers": multipliers}


def restriction_cost(normals: Normals, most: float, workers: Workers) -> float:
    """What it costs the checker to count the regions of these distinct central hyperplanes."""
    size, rank = len(normals), min(len(normals), len(normals[0]))
    reading = size * len(normals[0]) * (2 + min(rank, 32) / 4) / 10**6
    if reading > most:
        return inf
    words: float = 1 + (max(norm_bits(normals)) * min(rank, 12) / 400) ** 1.5
    per_region = (1 + min(rank, 12) / 4) * words / 6e6
    limit, bound = min(_MAX_REGIONS, int(most / per_region)), most_chambers(normals)
    regions = bound if bound <= limit else count_chambers_up_to(limit, normals, workers)
    if regions is None:
        return inf
    # Unless all lie in a plane, each is restricted to all before it, however many then coincide.
    pairs = size**2 / 2 if regions > 2 * size else 0
    return reading + max(regions, pairs) * per_region


def _one_layer_cost(counter: FunctionCounter, domain: Domain, most: float) -> float:
    is_plain_cube = domain.symmetric_inputs and counter.architecture.plain_widths
    if len(counter.architecture.unrestricted_widths or ()) != 2 or is_plain_cube:
        return inf
    return restriction_cost(counter.kind.lift(domain.points.rows).tolist(), most, counter.workers)


def _listed_tables(counter: FunctionCounter, domain: Domain, most: float) -> tuple[int, float]:
    """How many tables of one first-layer unit the checker lists, and what that costs."""
    kind, inputs = counter.kind, domain.symmetric_inputs
    if inputs > WIDEST or len(counter.architecture.unrestricted_widths or ()) < 3:
        return 0, inf
    if inputs and kind == PLAIN:
        return _gates(kind, inputs), _gates_cost(kind, inputs)
    per_table = (20 + domain.size) * 2e-5
    limit = min(_MAX_UNIT_TABLES, int(2 * most / per_table))
    functions = count_unit_up_to(limit, domain, kind, counter.workers)
    return (0, inf) if functions is None else (functions // 2, functions // 2 * per_table)


def _composition_cost(counter: FunctionCounter, domain: Domain, most: float) -> float:
    tables, cost = _listed_tables(counter, domain, most)
    if cost > most:
        return inf
    *hidden, outputs = counter.layers
    kind, maps = counter.kind, domain.symmetries // 2
    cost += _gates_cost(kind, min(max(hidden), _widest_gate(kind)))
    if outputs > 1:
        spans, size, more = _spans_cost(kind, domain.size, tables, hidden)
        subsets = min(outputs * 2.0 ** min(size, 99), float(size) ** min(outputs - 1, 30) / maps)
        return cost + more + spans * size * (1 + subsets) / 2e7
    width = min(hidden[0], tables)
    if width == 1:
        return cost
    if width > _widest_gate(kind):
        return inf
    spans, size, more = _spans_cost(kind, 2**width, _gates(kind, width), hidden[1:])
    gates, firsts = min(spans * size, 2 ** (2**width - 1)), min(tables, 3 * tables // maps + 5)
    prefixes = firsts * comb(tables + width - 3, width - 2)
    held = min(prefixes * tables * (gates - 4) / 2, 2.0 ** min(domain.size - 1, 99))
    if held > _MAX_HELD:
        return inf
    return cost + more + prefixes * (gates * (tables + 20) + 300) / 1e7 + held / 1e6


def _spans_cost(
    kind: UnitKind, points: int, size: int, hidden: Sequence[int]
) -> tuple[int, int, float]:
    """Bound how many spans these layers give, and their size; and reckon what they cost."""
    spans, cost, tables = 1, 0.0, 2 ** (points - 1)
    for given in hidden:
        if (width := min(given, size)) > _widest_gate(kind):
            return 1, 1, inf
        choices, gates = spans * comb(size, width), _gates(kind, width)
        spans, size = min(choices, comb(tables, width)), min(gates, tables)
        if spans * gates > _MAX_HELD:
            return 1, 1, inf
        cost += choices / 5e6 + spans * (10 + gates / 2) / 1e6
    return spans, size, cost


def _widest_gate(kind: UnitKind) -> int:
    return WIDEST if kind == PLAIN else WIDEST - 1


def _gates_cost(kind: UnitKind, width: int) -> float:
    """What it costs to list a gate's tables. Only plain units are listed by classes."""
    return _gates(kind, width) / (1e6 if kind == PLAIN else 1e4)


@cache
def _gates(kind: UnitKind, width: int) -> int:
    """The even tables of a unit with so many sources."""
    return count_unit(Domain.cube(width), kind, Workers(1, Deadline())) // 2


def _composition_steps(counter: FunctionCounter, domain: Domain) -> Iterator[Step]:
    yield {"rule": "method", "name": "composition"}
    widest = min(max(counter.layers[:-1]), _widest_gate(counter.kind))
    yield from _unit_steps(domain, counter.kind, widest, counter.workers.deadline)


def _unit_steps(domain: Domain, kind: UnitKind, widest: int, deadline: Deadline) -> Iterator[Step]:
    """Weights for each class of functions: of a first-layer unit, and of gates up to `widest`."""
    for weights in _class_weights(domain, kind, deadline):
        yield {"rule": "threshold", "weights": _texts(weights)}
    for sources in range(1, widest + 1):
        for weights in _class_weights(Domain.cube(sources), kind, deadline):
            yield {"rule": "threshold", "sources": sources, "weights": _texts(weights)}


def _class_weights(domain: Domain, kind: UnitKind, deadline: Deadline) -> Iterator[Sequence[int]]:
    if not domain.symmetric_inputs:
        leaves = ChamberTree.of(domain.points, kind).branches(deadline, [-1])
        yield from (leaf.weights for leaf in leaves if leaf.weights is not None)
        return
    for table in unit_classes(domain, kind, deadline).tables.tolist():
        unit = fit_unit(domain.points, domain.values(table), kind, deadline)
        assert unit is not None, "a listed table is no function of the unit"
        yield unit.parameters


def _covers_cost(counter: FunctionCounter, domain: Domain, most: float) -> float:
    layers = counter.architecture.plain_widths or ()
    if len(layers) != 3 or layers[2] != 1 or domain.size > 2**WIDEST:
        return inf
    # As many units as a cube has inputs cover all its functions.
    width = min(layers[1], domain.symmetric_inputs or layers[1])
    if width > WIDEST:
        return inf
    tables, cost = _listed_tables(counter, domain, most)
    cost += _gates(PLAIN, width) / 3e4
    classes = (1 << domain.size) / domain.symmetries
    if domain.symmetric_inputs:
        return cost + classes * 3e-4
    # At worst no class has a cover, and each is searched under every gate.
    return cost + classes * (5e-5 + 1e-4 * (width > 2) * pow(5.0, width - 3)) + tables**2 / 1e6


def _covers_steps(
    counter: FunctionCounter, domain: Domain, family: FunctionFamily
) -> Iterator[Step]:
    if isinstance(family, CoveredClasses):
        covers = family.covers
    else:
        covers = counter.search.covers(domain, counter.layers, NpnClasses.everything(domain).tables)
    covers.settle(domain, counter.workers.quiet, counter.decide)
    yield {"rule": "method", "name": "covers"}
    yield from _listing_steps(domain, covers, counter.workers)


def _listing_steps(domain: Domain, covers: Covers, workers: Workers) -> Iterator[Step]:
    """The units' functions, and then each class by its least even table, with any cover of it."""
    widths = covers.widths
    widest = widths.max() if widths.all() else covers.tables.shape[1] - 1
    yield from _unit_steps(domain, PLAIN, widest, workers.deadline)
    rows = np.column_stack([covers.targets, covers.tables[:, 1:]])
    for start in range(0, len(rows), _CLASSES_PER_BLOCK):
        workers.deadline.check()
        block = rows[start : start + _CLASSES_PER_BLOCK]
        values = block[:, :, None] >> np.arange(domain.size) & 1
        block[:] = (values * least_even_maps(block[:, 0], domain)[:, None]).sum(axis=2)
    # Negate each odd unit, and the gate's reading of it. Then negate the gate if that is odd.
    negated = (rows[:, 1:] & 1) @ (1 << np.arange(rows.shape[1] - 1))
    rows ^= domain.full * (rows & 1)
    gates = np.zeros_like(widths)
    for pattern in range(1, 1 << widths.max()):
        differs = (covers.tables[:, 0] >> (pattern ^ negated)) ^ (covers.tables[:, 0] >> negated)
        gates |= (differs & (pattern < 1 << widths)) << pattern
    listed = np.column_stack([widths, gates, rows])[np.argsort(rows[:, 0])]
    for block in workers.tracked(np.array_split(listed, 1 + len(listed) // _CLASSES_PER_BLOCK)):
        for width, gate, table, *units in block.tolist():
            cover = {"rule": "cover", "table": table, "gate": gate, "units": units[:width]}
            yield cover if width else {"rule": "no cover", "table": table}


def census_steps(
    census: ThresholdCensus | ReluCensus, workers: Workers, settle: Settle
) -> Iterator[Step]:
    """The evidence for each class's least width."""
    domain = census.domain
    if isinstance(census, ThresholdCensus):
        yield from _listing_steps(domain, census.covers, workers)
        return
    values = census.tables[:, None] >> np.arange(domain.size) & 1
    tables = (values * least_even_maps(census.tables, domain)).sum(axis=1)
    tables ^= domain.full * (tables & 1)
    for table, least in workers.tracked(
        sorted(zip(tables.tolist(), census.widths.tolist(), strict=True))
    ):
        yield {"rule": "least width", "table": table, "width": least}
        for width in range(max(1, least - 1), least + 1):
            yield {"rule": "width", "width": width}
            yield from settle(census.architecture(width), domain.labelled((table,)))[1]


def _class_cost(counter: FunctionCounter, domain: Domain, most: float) -> float:
    """Each class may need a run of SAT, so this is the last resort."""
    architecture = counter.architecture
    values = domain.size * len(architecture.output_nodes)
    if values > MAX_VALUES or len(architecture.plain_widths or ()) == 2:
        return inf
    if values <= _FEW_VALUES and sum(counter.layers) <= _FEW_WEIGHTS:
        units = architecture.units
        weights = sum(unit.kind.weight_count(len(unit.sources)) for unit in units)
        is_slow_to_refute = architecture.has_hidden_units and any(u.kind.values for u in units)
        if weights <= _FEW_WEIGHTS and values <= _FEW_VALUES >> is_slow_to_refute:
            return QUICK_CHECK
    symmetries = domain.symmetries if counter.kind.is_free else 1
    return min(LONG_CHECK, 1 + (1 << values) / symmetries / 10)


def _texts(numbers: Iterable[int]) -> list[str]:
    return list(map(number_text, numbers))


EVIDENCE = (
    CountEvidence(
        "tree",
        _tree_cost,
        lambda counter, domain, *_: tree_steps(domain.symmetric_inputs, counter.workers.deadline),
        counts_classes=True,
    ),
    CountEvidence(
        "restriction",
        _one_layer_cost,
        lambda *_: [{"rule": "method", "name": "restriction"}],
        counts_classes=False,
    ),
    CountEvidence(
        "composition",
        _composition_cost,
        lambda counter, domain, *_: _composition_steps(counter, domain),
        counts_classes=True,
    ),
    CountEvidence(
        "covers",
        _covers_cost,
        lambda counter, domain, family, _: _covers_steps(counter, domain, family()),
        counts_classes=True,
    ),
    CountEvidence(
        "classes",
        _class_cost,
        lambda counter, domain, family, settle: class_steps(domain, family(), counter, settle),
        counts_classes=False,
    ),
)
