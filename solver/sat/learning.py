"""The theory check of lazy clause generation: clauses against units that no weights can give."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, integer_array
from threshcap.models.points import DONT_CARE
from threshcap.models.units import Unit
from threshcap.solver.sat.encoding import Encoding
from threshcap.solver.sat.unit_variables import Tables, Vector
from threshcap.solver.separability.integer_weights import Exhausted
from threshcap.solver.separability.separate import separate

__all__ = ["learn_from_model"]

Side = tuple[Vector, bool]  # A table's entry, and its value.


def learn_from_model(
    encoding: Encoding,
    activations: Bits,
    model: Container[int],
    separable: set[object],
    deadline: Deadline,
) -> Iterator[None]:
    """Add a clause for each unit whose values in the model no weights can give.

    `separable` remembers the sets of values that have passed already.
    """
    architecture, labels = encoding.architecture, encoding.sink_labels
    vectors_of = cache(lambda tables: encoding.vectors(tables, activations))
    faulty = None
    for group in architecture.weight_groups:
        first = encoding.tables_of[group[0]]
        if faulty not in (None, first):
            break  # The layers above rest on values that cannot occur.
        if first.spec.kind.gate:
            for node in group:
                _correct_gate(encoding, node, activations)
            continue
        origin_of: dict[Side, tuple[Tables, int]] = {}
        for node in group:
            tables, values = encoding.tables_of[node], activations[:, node - architecture.inputs]
            for row, side in enumerate(zip(vectors_of(tables), values.tolist(), strict=True)):
                if node not in labels or labels[node][row] != DONT_CARE:
                    origin_of[side] = tables, row
        wired = first.connected(first.nodes.index(group[0]), model) if first.wires else None
        key = first.spec.kind, frozenset(origin_of), None if wired is None else tuple(wired)
        if not origin_of or key in separable:
            continue
        conflict = _refute(first, list(origin_of), wired, deadline)
        if not conflict:
            separable.add(key)
            continue
        for side in conflict:
            tables, row = origin_of[side]
            sources = np.array(encoding.hidden_sources(tables), dtype=int) - architecture.inputs
            encoding.link(tables, row, activations[row, sources].tolist(), side[0])
        faulty = first
        yield


def _refute(
    tables: Tables, sides: list[Side], wired: Sequence[int] | None, deadline: Deadline
) -> list[Side]:
    """Forbid some of the sides that no weights give together, and return those; or return none.

    If `wired` is given, only the weights at those positions may be nonzero.
    """
    kind = replace(tables.spec.kind, fan_in=None)
    vectors, fires = zip(*sides, strict=True)
    rows, cut = integer_array(vectors), []
    if wired is not None:
        cut = sorted(set(range(rows.shape[1] - 1)).difference(wired))
        rows[:, cut] = 0
    outcome = separate(rows, np.array(fires), kind, deadline)
    if isinstance(outcome, Unit):
        return []
    if isinstance(outcome, Exhausted):
        tables.forbid([sides[k] for k in outcome.rows], cut)
        return [sides[k] for k in outcome.rows]
    lemma = [(vectors[k], factor if fires[k] else -factor) for k, factor in outcome.items()]
    is_signed = kind.relaxed.restriction == "real"
    sums = {k: sum(factor * vector[k] for vector, factor in lemma) for k in cut}
    unless = [k for k, total in sums.items() if total > 0 or (total and is_signed)]
    tables.learn(lemma, balanced=is_signed, unless=unless)
    return [sides[k] for k in outcome]


def _correct_gate(encoding: Encoding, node: int, activations: Bits) -> None:
    """Add a clause for each row on which a fixed gate lacks the value that its sources force."""
    tables, inputs = encoding.tables_of[node], encoding.architecture.inputs
    sources = encoding.hidden_sources(tables)
    for row, counts in enumerate(encoding.forcing_counts(tables)):
        value = bool(activations[row, node - inputs])
        opposed = [source for source in sources if activations[row, source - inputs] != value]
        if len(opposed) >= counts[not value] and encoding.is_possible(node, row, value):
            encoding.force_gate(node, row, opposed[: counts[not value]], not value)
