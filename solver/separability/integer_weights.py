"""One unit with integer weights, from a finite set or of the least absolute sum.

Its bias is any real. Few weights are listed outright. Otherwise branch and bound decides,
and CP-SAT proposes weights beside it.
"""

from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.matrices import Bits, Integers, magnitude
from threshcap.models.units import Unit, UnitKind
from threshcap.solver.runtime.time_slices import Entrant, Search, finish, race
from threshcap.solver.separability.branch_and_bound import Tree, branch_and_bound
from threshcap.solver.separability.weight_problem import WeightProblem, on_one_scale

__all__ = ["Exhausted", "fit_integers", "search_weights"]

_MAX_LISTED = 20_000
_PROPOSER_DELAY = 0.5
_PROPOSER_SHARE = 0.3
_FIRST_SECONDS = 0.5


class Exhausted(NamedTuple):
    """Rows that none of the allowed weights fit, though real weights might.

    The `tree` proves it, unless there were so few weights that all were tried.
    """

    rows: list[int]
    tree: Tree | None = None


def fit_integers(
    rows: Integers, fires: Bits, kind: UnitKind, deadline: Deadline
) -> Unit | Exhausted:
    """Return a unit with weights from the kind's finite set, or rows on which all of them fail."""
    problem, size, values = (
        WeightProblem(rows, fires, kind, deadline),
        rows.shape[1] - 1,
        kind.values,
    )
    if values and size < _MAX_LISTED.bit_length() and len(values) ** size <= _MAX_LISTED:
        return _try_all(_all_weights(values, size), problem)
    proof = finish(search_weights(problem), deadline)
    if proof is None:
        raise Unfinished("CP-SAT found no weights, and there are too many for the exact search")
    return problem.best or Exhausted(sorted(problem.blamed), proof)


def search_weights(problem: WeightProblem) -> Search[Tree]:
    """Improve `problem.best` until it is solved, and return the tree of the exact search."""
    proposer = Entrant(_propose(problem), _PROPOSER_SHARE, _PROPOSER_DELAY)
    return race([Entrant(branch_and_bound(problem)), proposer])


@lru_cache(8)
def _all_weights(values: range, size: int) -> Integers:
    """List every vector of weights, by increasing absolute sum."""
    listed = np.array(list(product(values[::-1], repeat=size)))
    return listed[np.argsort(np.abs(listed).sum(axis=1), kind="stable")]


def _try_all(listed: Integers, problem: WeightProblem) -> Unit | Exhausted:
    """Offer the first weights that fit the working rows, until some fit all or none is left."""
    while (weights := _first_fit(listed, problem, problem.working)) is not None:
        problem.offer(weights, batch=1)
        if problem.best:
            return problem.best
    needed = problem.working
    for row in problem.working:
        rest = [other for other in needed if other != row]
        if _first_fit(listed, problem, rest) is None:
            needed = rest
    return Exhausted(needed)


def _first_fit(listed: Integers, problem: WeightProblem, rows: list[int]) -> list[int] | None:
    """Return the first of the listed weights that fit these rows, or None."""
    problem.deadline.check()
    points, fires = on_one_scale(problem.rows[rows]), problem.fires[rows]
    beyond = magnitude(points) * magnitude(listed) * listed.shape[1] + 1
    heights = listed @ (points if beyond < 2**62 else points.astype(object)).T
    lowest = heights[:, fires].min(axis=1, initial=beyond)
    highest = heights[:, ~fires].max(axis=1, initial=-beyond)
    fits = lowest > highest if problem.kind.has_bias else (lowest >= 0) & (highest < 0)
    return listed[fits.argmax()].tolist() if fits.any() else None


def _propose(problem: WeightProblem) -> Search[Tree]:
    """Offer CP-SAT's weights for the working rows, while it has new ones.

    Its only result is the empty tree, once the problem is solved and there is nothing to prove.
    """
    from threshcap.solver.separability.cp_sat import MAX_WEIGHT, Program, largest_weight, rounded

    kind, seconds = problem.kind, _FIRST_SECONDS
    while (largest := largest_weight(kind, problem.cap)) <= MAX_WEIGHT:
        before = problem.cap, problem.working
        points = on_one_scale(problem.rows[problem.working]).astype(object)
        points = rounded(points - points[:1] if kind.has_bias else points, largest)
        program = Program(None if problem.cap is None else min(problem.cap, MAX_WEIGHT))
        weights = program.weights(points.shape[1], kind)
        threshold = program.threshold(magnitude(points) * largest * len(weights), kind)
        for point, fires in zip(points.tolist(), problem.fires[problem.working], strict=True):
            problem.deadline.check()
            height = program.dot(weights, point)
            program.model.add(height >= threshold if fires else height < threshold)
        found: list[list[int]] = []
        wants_time = program.propose(weights, found.append, problem.deadline, seconds)
        if found:
            problem.offer(found[-1])
        if problem.is_solved:
            return Tree([])
        if wants_time:
            seconds *= 1.5
        elif before == (problem.cap, problem.working):
            break
        yield
    return None
