"""One unit with integer weights, from a finite set or of the least absolute sum.

Its bias is any real. Few weights are listed outright, and some more enumerated with pruning.
Otherwise branch and bound decides, and CP-SAT and any `Finder` propose weights beside it.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.matrices import Bits, Integers, magnitude
from threshcap.models.units import Unit, UnitKind
from threshcap.solver.runtime.time_slices import Entrant, Search, finish, race
from threshcap.solver.separability.branch_and_bound import BranchingTree, branch_and_bound
from threshcap.solver.separability.weight_problem import WeightProblem, on_one_scale

__all__ = ["Exhausted", "Finder", "fit_integers", "search_weights"]

_MAX_LISTED = 20_000
_MAX_ENUMERATED, _MAX_ROWS_ENUMERATED, _MAX_ENUMERATION_STEPS = 2**26, 64, 300_000
_BLOCK = 256
_PROPOSER_DELAY = 0.8
_PROPOSER_SHARE = 0.2
_MANY_WEIGHTS, _FINDER_START = 64, 0.2
_FIRST_SECONDS = 0.5

# A search that can only say yes. It comes from a layer above this one.
Finder = Callable[[WeightProblem], Search[Sequence[int]]]


class Exhausted(NamedTuple):
    """Rows that none of the allowed weights fit, though real weights might.

    The `tree` proves it, unless there were so few weights that all were tried.
    """

    rows: list[int]
    tree: BranchingTree | None = None


def fit_integers(
    rows: Integers, fires: Bits, kind: UnitKind, deadline: Deadline, finder: Finder | None = None
) -> Unit | Exhausted:
    """Return a unit with weights from the kind's finite set, or rows on which all of them fail."""
    problem, size = WeightProblem(rows, fires, kind, deadline), rows.shape[1] - 1
    values = kind.values
    listed = len(values or ()) ** min(size, 64)
    most = _MAX_LISTED // 20 if rows.dtype == object else _MAX_LISTED
    if values and listed <= most and size < _MAX_LISTED.bit_length():
        return _try_all(_all_weights(values, size), problem)
    is_short = len(rows) <= _MAX_ROWS_ENUMERATED and listed <= _MAX_ENUMERATED
    if values and is_short and (outcome := _enumerate(values, problem)):
        return outcome
    proof = finish(search_weights(problem, finder), deadline)
    if proof is None:
        raise Unfinished("CP-SAT found no weights, and there are too many for the exact search")
    return problem.best or Exhausted(sorted(problem.blamed), proof)


def search_weights(problem: WeightProblem, finder: Finder | None = None) -> Search[BranchingTree]:
    """Improve `problem.best` until it is solved, and return the tree of the exact search.

    The searches take turns by counted work, so a question always gets the same answer.
    """
    exact = Entrant(branch_and_bound(problem))
    entrants = [Entrant(_propose(problem), _PROPOSER_SHARE, _PROPOSER_DELAY)]
    if finder and problem.rows.shape[1] > _MANY_WEIGHTS:  # The exact search seldom ends there.
        exact = exact._replace(delay=_FINDER_START)
        entrants.append(Entrant(_offered(problem, finder), share=2))
    elif finder:
        entrants.append(Entrant(_offered(problem, finder), _PROPOSER_SHARE, _FINDER_START / 10))
    return race([exact, *entrants], problem.deadline.work)


def _offered(problem: WeightProblem, finder: Finder) -> Search[BranchingTree]:
    if weights := (yield from finder(problem)):
        problem.offer(weights)
    return BranchingTree([]) if problem.is_solved else None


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


def _enumerate(values: range, problem: WeightProblem) -> Unit | Exhausted | None:
    """Choose the weights in turn, and drop a choice once the rest cannot meet some demand.

    The checker repeats this search, so it gives up where branch and bound has the shorter proof.
    """
    points, fires = on_one_scale(problem.rows), problem.fires
    reach = max(1, magnitude(points)) * max(-values[0], values[-1], 1) * points.shape[1]
    if reach >= 2**60 or not 1 < len(values) <= 16:
        return None
    points = points.astype(np.int64)
    if problem.kind.has_bias:
        names = np.argwhere(fires[:, None] & ~fires)
        demands, least = points[names[:, 0]] - points[names[:, 1]], np.ones(len(names), dtype=int)
    else:
        names = np.arange(len(fires))[:, None]
        demands, least = np.where(fires[:, None], points, -points), ~fires
    choices = np.array(sorted(values, key=abs))
    terms = demands.T[:, None] * choices[:, None]  # By weight, choice and demand.
    losses = terms.max(axis=1, keepdims=True) - terms
    # A block holds how far each demand can still be exceeded, and the choices as a numeral.
    pending = [(0, (terms.max(axis=1).sum(axis=0) - least)[None], np.zeros(1, dtype=np.int64))]
    is_blamed, steps = np.zeros(len(names), dtype=bool), 0
    while pending and steps < _MAX_ENUMERATION_STEPS and len(names):
        problem.deadline.check()
        chosen, spare, numerals = pending.pop()
        if chosen == len(terms):
            problem.offer(
                choices[list(np.unravel_index(numerals[0], terms.shape[1:2] * chosen))].tolist()
            )
            return problem.best
        spare = (spare[:, None] - losses[chosen]).reshape(-1, len(names))
        numerals = (numerals[:, None] * len(choices) + np.arange(len(choices))).ravel()
        worst = spare.argmin(axis=1)
        is_open = spare[np.arange(len(spare)), worst] >= 0
        is_blamed[worst[~is_open]] = True
        steps += len(spare) * (len(names) + 49) // 50
        spare, numerals = spare[is_open], numerals[is_open]
        for start in range(0, len(spare), _BLOCK)[::-1]:
            pending.append(
                (chosen + 1, spare[start : start + _BLOCK], numerals[start : start + _BLOCK])
            )
    return None if pending else Exhausted(np.unique(names[is_blamed]).tolist())


def _propose(problem: WeightProblem) -> Search[BranchingTree]:
    """Offer CP-SAT's weights for the working rows, while it has new ones.

    Its only result is the empty tree, once the problem is solved and there is nothing to prove.
    """
    from threshcap.solver.separability.cp_sat import (
        MAX_WEIGHT,
        CpSatProgram,
        largest_weight,
        rounded,
    )

    kind, seconds = problem.kind, _FIRST_SECONDS
    while (largest := largest_weight(kind, problem.cap)) <= MAX_WEIGHT:
        before = problem.cap, problem.working
        points = on_one_scale(problem.rows[problem.working]).astype(object)
        points = rounded(points - points[:1] if kind.has_bias else points, largest)
        program = CpSatProgram(None if problem.cap is None else min(problem.cap, MAX_WEIGHT))
        weights = program.weights(points.shape[1], kind)
        threshold = program.threshold(magnitude(points) * largest * len(weights), kind)
        for point, fires in zip(points.tolist(), problem.fires[problem.working], strict=True):
            problem.deadline.check()
            height = program.dot(weights, point)
            program.model.add(height >= threshold if fires else height < threshold)
        found: list[list[int]] = []
        wants_time = program.propose(weights, found.append, problem.deadline, seconds)
        problem.deadline.spend(int(10**6 * program.seconds) + points.size)
        if found:
            problem.offer(found[-1])
        if problem.is_solved:
            return BranchingTree([])
        if wants_time:
            seconds *= 1.5
        elif before == (problem.cap, problem.working):
            break
        yield
    return None
