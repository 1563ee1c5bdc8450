"""Estimating a count by stochastic enumeration (Rubinstein), a form of Knuth's tree estimator.

A *run* labels the points one at a time, in a random order, and keeps a population of the partial
labellings that the architecture computes. Where that outgrows its size, a random part is kept, and
the estimate is scaled up to make up for the rest. So each run's estimate is unbiased.

An oracle puts the *cells*, each an output at a point, in a random order. A *state* stands for
labels on the first cells that the architecture can compute.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from math import ceil, factorial, floor, log, log2, prod, sqrt
from statistics import fmean, stdev, variance
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.matrices import Bits, Indices, Integers
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints, PointSet, numbered
from threshcap.models.units import PLAIN
from threshcap.solver.counting.neuron.chamber_tree import ChamberTree, Node, SortedCone
from threshcap.solver.runtime.stage import Stage
from threshcap.solver.runtime.time_slices import finish
from threshcap.solver.sat.encoding import Encoding
from threshcap.solver.sat.lazy_solver import LazySolver
from threshcap.solver.sat.symmetry_breaking import order_tables, orient_units

__all__ = ["RUNS", "Decide", "Runs", "is_real_neuron"]

Decide = Callable[[Architecture, LabelledPoints, Deadline], Network | None]
Complete = Callable[[Integers], Bits | None]  # Partial labels to a function that has them, or None.

RUNS = 16

_BITS_SCALE = 10**9  # A run's outcome is its estimate of the capacity, in billionths of a bit.
_ROUNDING = 10 / _BITS_SCALE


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


@dataclass(frozen=True)
class Runs:
    """Independent runs on distinct `points`, each with at most `population` labellings."""

    architecture: Architecture
    points: PointSet
    population: int
    seed: int
    decide: Decide

    def stage(self) -> Stage:
        """One shard for each run."""
        return Stage("sampling", RUNS, self._run, [[self.population]], holds_gil=True)

    def estimate(self, run: int, deadline: Deadline) -> Fraction:
        """Return one run's estimate of the number of functions."""
        generator = np.random.RandomState([*divmod(self.seed, 2**32), run])
        order = generator.permutation(len(self.points) * len(self.architecture.output_nodes))
        with open_oracle(self.architecture, self.points, order, self.decide, deadline) as oracle:
            states, scale = [oracle.root], Fraction(1)
            for cell in range(oracle.cells):
                deadline.check()
                states = [child for state in states for child in oracle.children(state, cell)]
                if len(states) > self.population:
                    scale *= Fraction(len(states), self.population)
                    # Evenly spaced from a random start: relatives are neighbours, so this keeps
                    # the most variety, and each state is still kept with the same chance.
                    size, start = len(states), generator.randint(len(states))
                    kept = ((start + k * size) // self.population for k in range(self.population))
                    states = [states[index] for index in kept]
        return scale * sum(map(oracle.functions, states))

    def interval(self, outcomes: Sequence[Sequence[int]]) -> tuple[float, float, float]:
        """Return the estimated capacity, and a 95% interval rounded outwards to three places."""
        bits = [outcome / _BITS_SCALE for (outcome,) in outcomes]
        estimate, low, high = _mean_and_interval(bits)
        # Thinning makes an estimate larger than the population, so a smaller one is exact.
        # Otherwise the runs may agree only because all their labellings missed a rare kind.
        is_exact = max(bits) <= log2(self.population) + _ROUNDING
        unseen = 0 if is_exact else -log2(0.025) / (len(bits) * self.population)
        low, high = low - unseen - _ROUNDING, high + unseen + _ROUNDING
        most = len(self.points) * len(self.architecture.output_nodes)
        low, high = floor(max(0, low) * 1000) / 1000, ceil(min(most, high) * 1000) / 1000
        return min(most, estimate), low, high

    def _run(self, run: int, stop: Integers) -> list[int]:
        try:
            estimate = self.estimate(run, Deadline(stop=stop))
        except Unfinished:
            return []
        return [round((log2(estimate.numerator) - log2(estimate.denominator)) * _BITS_SCALE)]


def _mean_and_interval(bits: Sequence[float]) -> tuple[float, float, float]:
    """Return log2 of the runs' mean estimate, and a 95% interval from their spread.

    The estimates are skewed, and nearly log-normal. So the interval is the hull of two: Student's,
    on the relative error of the mean, and Cox's for the mean of a log-normal law.
    """
    runs, largest = len(bits), max(bits)
    relative = [2 ** (each - largest) for each in bits]
    estimate, quantile = largest + log2(fmean(relative)), float(stdtrit(runs - 1, 0.975))
    student = quantile * stdev(relative) / fmean(relative) / sqrt(runs) / log(2)
    spread = variance(bits) * log(2) ** 2  # The variance of the natural logarithms.
    centre = fmean(bits) + spread / 2 / log(2)
    cox = quantile * sqrt(spread / runs + spread**2 / (2 * (runs - 1))) / log(2)
    return estimate, min(estimate - student, centre - cox), max(estimate + student, centre + cox)
