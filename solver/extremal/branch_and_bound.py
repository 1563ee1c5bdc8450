"""Best-first branch and bound for the architecture of greatest or least estimated capacity.

It chooses the widths in order, and branches by halving the range of the next one. It maximises a
score: the capacity formula, negated when minimising. docs/spec/optimality.md proves it right.
"""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count, islice, takewhile
from typing import NamedTuple

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError
from threshcap.models.capacity_formula import connections, estimate
from threshcap.solver.extremal.relaxations import MostByNodes, Subproblem, rules_for

__all__ = ["BestWidths", "WidthBudget", "solve"]

MAX_SUBPROBLEMS = 500_000
MAX_CHAIN = 10_000_000
_SUBPROBLEMS_IN_A_DIVE = 20_000

Widths = tuple[int, ...]


@dataclass(frozen=True)
class WidthBudget:
    """A budget of nodes or connections, and whichever of the widths and the depth are fixed."""

    budget: int
    counts_nodes: bool
    minimize: bool
    inputs: int | None
    outputs: int | None
    depth: int | None


class BestWidths(NamedTuple):
    """The best widths found, or None. They are optimal, or none exist, unless there is a `doubt`,
    which says why the search stopped early.
    """

    widths: Widths | None
    doubt: str | None = None


class _QueueEntry(NamedTuple):
    """An item of the priority queue: an open subproblem, or a complete architecture.

    Entries sort by upper bound, then by depth, then by the widths in `start`.
    """

    negated_bound: int
    depth: int
    start: Widths
    is_open: bool
    subproblem: Subproblem | None


def solve(problem: WidthBudget, deadline: Deadline) -> BestWidths:
    """Find the optimal widths, or the best that the time and the limit on subproblems allow."""
    if problem.minimize and problem.counts_nodes and problem.outputs and not problem.depth:
        return BestWidths(_chain(problem.budget, problem.inputs or 1, problem.outputs))
    search = _BranchAndBound(problem, deadline)
    try:
        search.run()
    except Unfinished as reason:
        search.dive()
        return BestWidths(search.best.start if search.best else None, str(reason))
    return BestWidths(search.best.start if search.best else None)


def _chain(nodes: int, inputs: int, outputs: int) -> Widths | None:
    """Return the architecture whose hidden layers all have one unit, as in Theorem 11.9."""
    hidden = nodes - inputs - outputs
    if hidden > MAX_CHAIN:
        raise InputError(f"the answer is a chain of over {MAX_CHAIN:,} layers; give --depth")
    return (inputs, *[1] * hidden, outputs) if hidden >= 0 else None


class _BranchAndBound:
    """The queue of open subproblems, and the incumbent `best`."""

    def __init__(self, problem: WidthBudget, deadline: Deadline) -> None:
        self._problem, self._deadline = problem, deadline
        self._sign = -1 if problem.minimize else 1
        self._rules = rules_for(problem.counts_nodes, problem.minimize)
        self._heap: list[_QueueEntry] = []
        self._seen: dict[Subproblem, _QueueEntry] = {}
        self.best: _QueueEntry | None = None

    def run(self) -> None:
        """Branch until no open subproblem can beat `best`, or raise `Unfinished`."""
        depths = iter(self._depths())
        for depth in islice(depths, 5):
            self._offer(self._root(depth))
        # Beyond these, upper bounds fall with depth, so deeper roots are made only as needed.
        waiting = (root for roots in takewhile(bool, map(self._root, depths)) for root in roots)
        deeper = next(waiting, None)
        for _ in range(MAX_SUBPROBLEMS):
            if deeper and (not self._heap or deeper < self._heap[0]):
                heapq.heappush(self._heap, deeper)
                deeper = next(waiting, None)
            if not (self._heap and self._may_win(self._heap[0])):
                return
            self._deadline.check()
            entry = heapq.heappop(self._heap)
            assert entry.subproblem is not None
            # Dominance: of two prefixes that leave the same subproblem, keep the better.
            if entry <= self._seen.get(entry.subproblem, entry):
                self._seen[entry.subproblem] = entry
                self._offer(self._children(entry))
        raise Unfinished(f"the search reached its limit of {MAX_SUBPROBLEMS:,} subproblems")

    def dive(self) -> None:
        """Improve `best` by a short depth-first search, once the full search has given up."""
        stack = heapq.nsmallest(100, self._heap)[::-1]
        for _ in range(_SUBPROBLEMS_IN_A_DIVE):
            if stack and self._may_win(entry := stack.pop()):
                if entry.is_open:
                    stack += sorted(self._children(entry), reverse=True)
                else:
                    self.best = entry

    def _depths(self) -> Iterable[int]:
        """Return the depths to search, among which an optimum is known to lie."""
        problem = self._problem
        if problem.depth:
            return [problem.depth]
        if problem.minimize:
            return range(2, 4 if problem.counts_nodes else 7)
        if problem.counts_nodes:
            return range(2, 6)
        return count(2) if problem.inputs else range(2, 4)

    def _may_win(self, entry: _QueueEntry) -> bool:
        return self.best is None or entry < self.best

    def _offer(self, entries: list[_QueueEntry]) -> None:
        for entry in filter(self._may_win, entries):
            if entry.is_open:
                heapq.heappush(self._heap, entry)
            else:
                self.best = entry

    def _root(self, depth: int) -> list[_QueueEntry]:
        problem = self._problem
        start = (problem.inputs,) if problem.inputs else ()
        end = (problem.outputs,) if problem.outputs else ()
        free, left = depth - len(start + end), problem.budget
        if not free:
            spent = sum(start + end) if problem.counts_nodes else connections(start + end)
            return self._complete(start + end, left - spent)
        left -= sum(start + end) if problem.counts_nodes else 0
        below = problem.inputs or 0
        subproblem = Subproblem(below, below or left, left, free, sum(end), 1, left, 1, left)
        return self._entries(start, 0, subproblem)

    def _complete(self, widths: Widths, unspent: int) -> list[_QueueEntry]:
        if min(widths) < 1 or unspent < 0 or (unspent and self._problem.minimize):
            return []
        return [_QueueEntry(-self._sign * estimate(widths), len(widths), widths, False, None)]

    def _entries(self, chosen: Widths, score: int, subproblem: Subproblem) -> list[_QueueEntry]:
        """Return a list of the subproblem's one entry, or an empty list if it is infeasible."""
        end = (subproblem.outputs,) if subproblem.outputs else ()
        if subproblem.free == 1:
            last, unspent = self._rules.last_width(
                subproblem.below, subproblem.left, subproblem.outputs
            )
            return self._complete((*chosen, last, *end), unspent)
        subproblem = self._rules.tightened(subproblem)
        if subproblem.low > subproblem.high or subproblem.floor > subproblem.cap:
            return []
        bound = score + self._rules.upper_bound(subproblem)
        depth = len(chosen) + subproblem.free + len(end)
        return [_QueueEntry(-bound, depth, (*chosen, subproblem.low), True, subproblem)]

    def _children(self, entry: _QueueEntry) -> list[_QueueEntry]:
        """Fix the next width if one value is left, or else split a range in two."""
        assert entry.subproblem is not None
        subproblem, chosen = entry.subproblem, entry.start[:-1]
        score = -entry.negated_bound - self._rules.upper_bound(subproblem)
        below, narrowest, left, free, outputs, low, high, floor, cap = subproblem
        if low == high:
            score += self._sign * narrowest * below * low
            left, narrowest = left - self._rules.cost(below, low), min(narrowest, low)
            after = Subproblem(low, narrowest, left, free - 1, outputs, 1, left, floor, cap)
            return self._entries(entry.start, score, after)
        middle = narrowest - 1 if low < narrowest <= high and below else (low + high) // 2
        splits = [(subproblem._replace(high=middle), subproblem._replace(low=middle + 1))]
        if isinstance(self._rules, MostByNodes) and outputs and free > 2 and floor < cap:
            middle = (floor + cap) // 2
            splits.append((subproblem._replace(cap=middle), subproblem._replace(floor=middle + 1)))
        options = [
            [child for half in halves for child in self._entries(chosen, score, half)]
            for halves in splits
        ]
        # Take the split that leaves the lower upper bound.
        return max(options, key=lambda children: min(children, default=entry).negated_bound)
