"""Exact oracles for a sampled count: which labels may the next point have, given those so far?

An oracle puts the *cells*, each an output at a point, in a random order. A *state* stands for
labels on the first cells that the architecture can compute.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from math import factorial, prod
from typing import Any, NamedTuple

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, Indices, Integers
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints, PointSet, numbered
from threshcap.models.units import PLAIN
from threshcap.solver.counting.neuron.chamber_tree import ChamberTree, Node
from threshcap.solver.counting.neuron.sorted_cone import SortedCone
from threshcap.solver.runtime.time_slices import finish
from threshcap.solver.sat.encoding import Encoding
from threshcap.solver.sat.lazy_solver import LazySolver
from threshcap.solver.sat.symmetry_breaking import order_tables, orient_units

__all__ = ["Decide", "Oracle", "is_real_neuron", "open_oracle"]

Decide = Callable[[Architecture, LabelledPoints, Deadline], Network | None]
Complete = Callable[[Integers], Bits | None]  # Partial labels to a function that has them, or None.


class Oracle(NamedTuple):
    """`children(state, k)` are the one or two states that add a label for the k-th of the `cells`.

    `functions` says how many functions a state stands for once all its cells are labelled.
    """

    cells: int
    root: Any
    children: Callable[[Any, int], list[Any]]
    functions: Callable[[Any], int] = lambda state: 1


def is_real_neuron(architecture: Architecture) -> bool:
    """Whether it is one unit with real weights, which needs linear programs and no search."""
    is_one_unit = architecture.widths == (architecture.inputs, 1)
    return is_one_unit and architecture.is_separate_neurons and not architecture.kind.values


@contextmanager
def open_oracle(
    architecture: Architecture, points: PointSet, order: Indices, decide: Decide, deadline: Deadline
) -> Iterator[Oracle]:
    """Open the quickest oracle for distinct points. Cell k is `order[k]` of the flat labels."""
    outputs, kind = len(architecture.output_nodes), architecture.kind
    if is_real_neuron(architecture) and points.is_cube and kind == PLAIN:
        cone = SortedCone.of(points.dimension + 1)
        tree = cone.tree()
        yield Oracle(len(cone.points), tree.root(), tree.children, partial(_orbit_size, cone))
        return
    if is_real_neuron(architecture):
        tree = ChamberTree.of(PointSet(points.rows[order], points.names), kind)
        yield Oracle(len(points), tree.root(), tree.children)
        return
    labels = np.zeros((len(points), outputs), dtype=np.int8)
    data = LabelledPoints(points, labels, numbered("y", outputs))
    if architecture.has_relu:
        yield _Completer(_by_deciding(architecture, data, decide, deadline), order).oracle()
        return
    encoding = Encoding(architecture, data, np.arange(len(points)), binds_labels=False)
    orient_units(encoding)
    for _ in encoding.build():
        deadline.check()
    order_tables(encoding, [], encoding.origins)
    with closing(LazySolver(encoding, deadline, logs_proof=False)) as solver:
        yield _Completer(_by_assumptions(encoding, solver, deadline), order).oracle()


def _orbit_size(cone: SortedCone, leaf: Node) -> int:
    """Count the images of a function with sorted weights under permutation and negation.

    Variables with equal Chow parameters are interchangeable, and those with 0 are idle.
    """
    signs = np.array([1 if leaf.table >> point & 1 else -1 for point in range(len(cone.points))])
    chow = Counter((cone.settled_sum + signs.astype(np.int64) @ cone.points).tolist())
    stabiliser = prod(map(factorial, chow.values())) << chow[0]
    return (factorial(chow.total()) << chow.total()) // stabiliser


def _by_assumptions(encoding: Encoding, solver: LazySolver, deadline: Deadline) -> Complete:
    """Ask one incremental SAT solver, with the labels as its assumptions."""
    variables = np.array([encoding.fires[n] for n in encoding.architecture.output_nodes]).T.ravel()

    def complete(labels: Integers) -> Bits | None:
        literals = np.where(labels == 1, variables, -variables)[labels != DONT_CARE]
        return solver.outputs() if finish(solver.solve(literals.tolist()), deadline) else None

    return complete


def _by_deciding(
    architecture: Architecture, data: LabelledPoints, decide: Decide, deadline: Deadline
) -> Complete:
    """Decide each question afresh."""

    def complete(labels: Integers) -> Bits | None:
        question = replace(data, labels=labels.astype(np.int8).reshape(data.labels.shape))
        if (network := decide(architecture, question, deadline)) is None:
            return None
        columns = np.array(architecture.output_nodes) - architecture.inputs
        return network.activations(data.points)[:, columns]

    return complete


@dataclass(frozen=True)
class _Completer:
    """An oracle that keeps a whole function, so only the other label needs a search."""

    complete: Complete
    order: Indices

    def oracle(self) -> Oracle:
        function = self.complete(np.full(len(self.order), DONT_CARE))
        assert function is not None, "an architecture computes no function at all"
        return Oracle(len(self.order), function.ravel(), self._children)

    def _children(self, function: Bits, k: int) -> list[Bits]:
        labels = np.full(len(self.order), DONT_CARE)
        labels[self.order[:k]] = function[self.order[:k]]
        cell = self.order[k]
        labels[cell] = not function[cell]
        if (other := self.complete(labels)) is None:
            return [function]
        # The label 0 comes first, so that a seed's sample does not depend on the solver's choices.
        return [other.ravel(), function] if function[cell] else [function, other.ravel()]
