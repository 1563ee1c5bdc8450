"""The least absolute sum of integer weights: CP-SAT proposes, and an exact search proves."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.evidence import Bound, Refutation, Split
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.models.units import Unit, UnitSpec
from threshcap.solver.implicit.players import in_given_order
from threshcap.solver.runtime.time_slices import Entrant, Search, finish, race
from threshcap.solver.separability.branch_and_bound import BranchingTree
from threshcap.solver.separability.fit_neuron import labelled_features
from threshcap.solver.separability.integer_weights import search_weights
from threshcap.solver.separability.many_functions import class_members, has_many_tables
from threshcap.solver.separability.weight_problem import WeightProblem

__all__ = ["least_network", "least_neurons"]

_TOO_LARGE = "the question is too large for the exact search"

# Branching one unit at a time cannot cross a range of weights this wide, so it gets a short try.
_HUGE_SUM = 2**30
_STEPS_FOR_HUGE_SUMS = 500

_EXACT_DELAY = 0.2
_FIRST_CAP = 6
_PROPOSED_CAP = 2**16

_Proof = list[Split | Bound]


def least_neurons(
    architecture: Architecture,
    data: LabelledPoints,
    neurons: Sequence[Unit | None],
    deadline: Deadline,
) -> tuple[tuple[Unit | None, ...], dict[int, _Proof], str | None]:
    """Improve the neuron of each output that has one.

    Returns the best neurons found; by output, the proofs for those that are least; and, if some
    have no proof, the reason. Proofs number rows from 1.
    """
    best, trees, reason = list(neurons), {}, None
    fitted = {output: unit for output, unit in enumerate(neurons) if unit}
    each = _by_class if has_many_tables(architecture, data) else _one_by_one
    try:
        for output, unit, tree in each(architecture, data, fitted, deadline):
            best[output] = unit
            if isinstance(tree, str):
                reason = tree
            else:
                trees[output] = tree
    except Unfinished as timeout:
        reason = str(timeout)
    if data.points.is_cube and architecture.kind.degree == 1:
        signs = 2 * data.points.rows[:, :-1] - 1
        for output, neuron in enumerate(best):
            if neuron and DONT_CARE not in data.labels[:, output]:
                chow = signs[data.labels[:, output] == 1].sum(axis=0).tolist()
                best[output] = in_given_order(neuron, chow, data.circuit)
    return tuple(best), trees, reason


def _one_by_one(
    architecture: Architecture, data: LabelledPoints, fitted: dict[int, Unit], deadline: Deadline
) -> Iterator[tuple[int, Unit, _Proof | str]]:
    for output, unit in fitted.items():
        spec = architecture.spec(architecture.output_nodes[output])
        yield output, *_least_neuron(data, output, spec, unit, deadline)


def _by_class(
    architecture: Architecture, data: LabelledPoints, fitted: dict[int, Unit], deadline: Deadline
) -> Iterator[tuple[int, Unit, _Proof | str]]:
    """Solve each class of truth tables once, and carry its unit and its proof to the members."""
    solved, spec = {}, architecture.units[0]
    for member in class_members(data, list(fitted), deadline):
        if member.table not in solved:
            first = member.class_unit(fitted[member.output])
            solved[member.table] = _least_neuron(member.question(data), 0, spec, first, deadline)
        unit, tree = solved[member.table]
        yield member.output, member.unit(unit), tree if isinstance(tree, str) else member.tree(tree)


def _least_neuron(
    data: LabelledPoints, output: int, spec: UnitSpec, unit: Unit, deadline: Deadline
) -> tuple[Unit, _Proof | str]:
    """Improve a unit that fits one output.

    Returns the best unit found, with the proof that it is least or the reason why there is none.
    """
    deadline.check()
    rows, features, fires = labelled_features(data, output, spec, deadline)
    problem = WeightProblem(features, fires, spec.kind, deadline, unit)
    try:
        tree = finish(_while_hopeful(problem), deadline)
    except Unfinished as reason:
        return problem.best or unit, str(reason)
    if tree is None:
        return problem.best or unit, _TOO_LARGE
    return problem.best or unit, list(tree.on_rows(rows))


def _while_hopeful(problem: WeightProblem) -> Search[BranchingTree]:
    """Run the search, but give up if the best sum is still huge after its first steps."""
    search, steps = search_weights(problem), 0
    with closing(search):
        while steps < _STEPS_FOR_HUGE_SUMS or (problem.cap or 0) < _HUGE_SUM:
            try:
                next(search)
            except StopIteration as end:
                tree: BranchingTree | None = end.value
                return tree
            steps += 1
            yield
    return None


def least_network(
    network: Network, data: LabelledPoints, deadline: Deadline
) -> tuple[Network, str | None]:
    """Improve a network that fits. Returns the best found, and why if it is not proved least."""
    from threshcap.solver.milp.integer_model import integer_search
    from threshcap.solver.minimize.weight_clauses import capped_search

    architecture, (distinct, _) = network.architecture, data.distinct()
    refuted = -1  # No network has this sum or less.

    def exact_search(cap: int) -> Search[Network | Refutation]:
        """Raise the cap in steps, since the clauses for a loose one may be too many."""
        nonlocal refuted
        while refuted < cap:
            step = min(cap, max(_FIRST_CAP, refuted * 3 // 2))
            outcome = yield from capped_search(architecture, distinct, step, deadline)
            if not isinstance(outcome, Refutation):
                return outcome
            refuted = step
        return Refutation(None)

    try:
        # Without labelled rows the first network is already the one with the least weights.
        while refuted < (cap := network.weight_sum - 1) and len(distinct.points):
            entrants: list[Entrant[Any]] = [Entrant(exact_search(cap), delay=_EXACT_DELAY)]
            if not architecture.has_side_conditions:  # The integer program knows none.
                proposer = integer_search(architecture, distinct, deadline, min(cap, _PROPOSED_CAP))
                entrants.append(Entrant(proposer, share=0.5))
            outcome = finish(race(entrants), deadline)
            if outcome is None:
                return network, _TOO_LARGE
            if isinstance(outcome, Network):
                network = outcome
    except Unfinished as reason:
        return network, str(reason)
    return network, None
