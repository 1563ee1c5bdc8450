"""The architecture with the most, or the least, estimated capacity for a budget.

An exact best-first search chooses the widths in order, halving the range of each. It works with
scores: the formula, negated when minimising.
"""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count, islice, takewhile
from typing import NamedTuple

from threshcap.models.base.deadline import Deadline, OutOfTime
from threshcap.models.base.errors import InputError
from threshcap.models.capacity_formula import connections, estimate
from threshcap.solver.extremal.relaxations import Branch, MostByNodes, rules_for

__all__ = ["Optimum", "Problem", "solve"]

MAX_BRANCHES = 500_000
MAX_CHAIN = 10_000_000
_BRANCHES_IN_A_DIVE = 20_000

Widths = tuple[int, ...]


@dataclass(frozen=True)
class Problem:
    budget: int
    counts_nodes: bool
    minimize: bool
    inputs: int | None
    outputs: int | None
    depth: int | None


class Optimum(NamedTuple):
    """`doubt` says why the search stopped early. Without it, no widths means that none exist."""

    widths: Widths | None
    doubt: str | None = None


class _Entry(NamedTuple):
    """Entries sort best first, with ties as the user is promised. One with no branch is whole."""

    negated_promise: int
    depth: int
    start: Widths
    is_open: bool
    branch: Branch | None


def solve(problem: Problem, deadline: Deadline) -> Optimum:
    if problem.minimize and problem.counts_nodes and problem.outputs and not problem.depth:
        return Optimum(_chain(problem.budget, problem.inputs or 1, problem.outputs))
    search = _Search(problem, deadline)
    try:
        search.run()
    except OutOfTime as reason:
        search.dive()
        return Optimum(search.best.start if search.best else None, str(reason))
    return Optimum(search.best.start if search.best else None)


def _chain(nodes: int, inputs: int, outputs: int) -> Widths | None:
    """Single hidden units give the only wiring without a cycle (compare Theorem 11.9)."""
    hidden = nodes - inputs - outputs
    if hidden > MAX_CHAIN:
        raise InputError(f"the answer is a chain of over {MAX_CHAIN:,} layers; give --depth")
    return (inputs, *[1] * hidden, outputs) if hidden >= 0 else None


class _Search:
    def __init__(self, problem: Problem, deadline: Deadline) -> None:
        self._problem, self._deadline = problem, deadline
        self._sign = -1 if problem.minimize else 1
        self._rules = rules_for(problem.counts_nodes, problem.minimize)
        self._heap: list[_Entry] = []
        self._seen: dict[Branch, _Entry] = {}
        self.best: _Entry | None = None

    def run(self) -> None:
        depths = iter(self._depths())
        for depth in islice(depths, 5):
            self._offer(self._root(depth))
        # From here on promises only fall with depth, so a root can wait until its turn comes.
        waiting = (root for roots in takewhile(bool, map(self._root, depths)) for root in roots)
        deeper = next(waiting, None)
        for _ in range(MAX_BRANCHES):
            if deeper and (not self._heap or deeper < self._heap[0]):
                heapq.heappush(self._heap, deeper)
                deeper = next(waiting, None)
            if not (self._heap and self._may_win(self._heap[0])):
                return
            self._deadline.check()
            entry = heapq.heappop(self._heap)
            assert entry.branch is not None
            # Of two starts that leave the same choices, only the better one need go on.
            if entry <= self._seen.get(entry.branch, entry):
                self._seen[entry.branch] = entry
                self._offer(self._children(entry))
        raise OutOfTime(f"the search reached its limit of {MAX_BRANCHES:,} branches")

    def dive(self) -> None:
        """Go depth first, for a good architecture to show when the best is out of reach."""
        stack = heapq.nsmallest(100, self._heap)[::-1]
        for _ in range(_BRANCHES_IN_A_DIVE):
            if stack and self._may_win(entry := stack.pop()):
                if entry.is_open:
                    stack += sorted(self._children(entry), reverse=True)
                else:
                    self.best = entry

    def _depths(self) -> Iterable[int]:
        """No deeper architecture does better than all of these (docs/guide/optimizing.md)."""
        problem = self._problem
        if problem.depth:
            return [problem.depth]
        if problem.minimize:
            return range(2, 4 if problem.counts_nodes else 7)
        if problem.counts_nodes:
            return range(2, 6)
        return count(2) if problem.inputs else range(2, 4)

    def _may_win(self, entry: _Entry) -> bool:
        return self.best is None or entry < self.best

    def _offer(self, entries: list[_Entry]) -> None:
        for entry in filter(self._may_win, entries):
            if entry.is_open:
                heapq.heappush(self._heap, entry)
            else:
                self.best = entry

    def _root(self, depth: int) -> list[_Entry]:
        problem = self._problem
        start = (problem.inputs,) if problem.inputs else ()
        end = (problem.outputs,) if problem.outputs else ()
        free, left = depth - len(start + end), problem.budget
        if not free:
            spent = sum(start + end) if problem.counts_nodes else connections(start + end)
            return self._whole(start + end, left - spent)
        left -= sum(start + end) if problem.counts_nodes else 0
        below = problem.inputs or 0
        branch = Branch(below, below or left, left, free, sum(end), 1, left, 1, left)
        return self._entries(start, 0, branch)

    def _whole(self, widths: Widths, unspent: int) -> list[_Entry]:
        if min(widths) < 1 or unspent < 0 or (unspent and self._problem.minimize):
            return []
        return [_Entry(-self._sign * estimate(widths), len(widths), widths, False, None)]

    def _entries(self, chosen: Widths, score: int, branch: Branch) -> list[_Entry]:
        """The entry for a branch, or none if it is empty."""
        end = (branch.outputs,) if branch.outputs else ()
        if branch.free == 1:
            last, unspent = self._rules.last_width(branch.below, branch.left, branch.outputs)
            return self._whole((*chosen, last, *end), unspent)
        branch = self._rules.tightened(branch)
        if branch.low > branch.high or branch.floor > branch.cap:
            return []
        promise, depth = score + self._rules.promise(branch), len(chosen) + branch.free + len(end)
        return [_Entry(-promise, depth, (*chosen, branch.low), True, branch)]

    def _children(self, entry: _Entry) -> list[_Entry]:
        assert entry.branch is not None
        branch, chosen = entry.branch, entry.start[:-1]
        score = -entry.negated_promise - self._rules.promise(branch)
        below, narrowest, left, free, outputs, low, high, floor, cap = branch
        if low == high:
            score += self._sign * narrowest * below * low
            left, narrowest = left - self._rules.cost(below, low), min(narrowest, low)
            after = Branch(low, narrowest, left, free - 1, outputs, 1, left, floor, cap)
            return self._entries(entry.start, score, after)
        middle = narrowest - 1 if low < narrowest <= high and below else (low + high) // 2
        splits = [(branch._replace(high=middle), branch._replace(low=middle + 1))]
        if isinstance(self._rules, MostByNodes) and outputs and free > 2 and floor < cap:
            middle = (floor + cap) // 2
            splits.append((branch._replace(cap=middle), branch._replace(floor=middle + 1)))
        options = [
            [child for half in halves for child in self._entries(chosen, score, half)]
            for halves in splits
        ]
        # Take the split that leaves the lower promise.
        return max(options, key=lambda children: min(children, default=entry).negated_promise)
