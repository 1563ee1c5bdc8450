"""Best-first branch and bound for the architecture of greatest or least estimated capacity.

It chooses the widths in order, and branches by halving the range of the next one. It maximises a
score: the capacity formula, negated when minimising. docs/spec/optimality.md proves it right.

docs/spec/optimality.md proves them.
"""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count, islice, takewhile
from typing import NamedTuple, Protocol

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError
from threshcap.models.capacity_formula import connections, estimate

__all__ = ["WidthBudget", "solve"]

MAX_SUBPROBLEMS = 500_000
MAX_CHAIN = 10_000_000
_SUBPROBLEMS_IN_A_DIVE = 20_000

Widths = tuple[int, ...]


class Subproblem(NamedTuple):
    """The choices that remain once the first widths are fixed.

    Attributes:
        below: The last width chosen, or 0 if there is none.
        narrowest: The least width chosen.
        left: The budget that remains.
        free: How many widths are still to choose.
        outputs: The fixed width that follows them, or 0 if there is none.
        low, high: The range of the next width.
        floor, cap: The range of the least width of all, not counting fixed outputs.
    """

    below: int
    narrowest: int
    left: int
    free: int
    outputs: int
    low: int
    high: int
    floor: int
    cap: int


class Rules(Protocol):
    """How one kind of budget is spent, and how one objective is bounded."""

    def cost(self, below: int, width: int) -> int:
        """Return what a layer of `width` units on one of `below` takes from the budget."""

    def last_width(self, below: int, left: int, outputs: int) -> tuple[int, int]:
        """Return the greatest width of the last free layer, and the budget then unspent."""

    def tightened(self, subproblem: Subproblem) -> Subproblem:
        """Narrow the ranges, dropping widths that are infeasible or dominated."""

    def upper_bound(self, subproblem: Subproblem) -> int:
        """Bound what the remaining layers add to the formula, negated when minimising."""


def rules_for(counts_nodes: bool, minimize: bool) -> Rules:
    if minimize:
        return LeastByNodes() if counts_nodes else LeastByConnections()
    return MostByNodes() if counts_nodes else MostByConnections()


class _Nodes:
    def cost(self, below: int, width: int) -> int:
        return width

    def last_width(self, below: int, left: int, outputs: int) -> tuple[int, int]:
        return left, 0

    def tightened(self, subproblem: Subproblem) -> Subproblem:
        high = min(subproblem.high, subproblem.left - (subproblem.free - 1) * subproblem.floor)
        low, cap = (
            max(subproblem.low, subproblem.floor),
            min(subproblem.cap, subproblem.narrowest, high),
        )
        cap = min(cap, (subproblem.left - low) // (subproblem.free - 1))
        return subproblem._replace(low=low, high=high, cap=cap)


class _Connections:
    def cost(self, below: int, width: int) -> int:
        return below * width

    def last_width(self, below: int, left: int, outputs: int) -> tuple[int, int]:
        return divmod(left, below + outputs)

    def tightened(self, subproblem: Subproblem) -> Subproblem:
        below, narrowest, left, free, outputs, low, high, *_ = subproblem
        high = min(high, (left - (free - 2) - outputs) // (below + 1))
        if free == 3 and 0 < below == outputs and narrowest == 1:
            high = min(high, 1)  # Only the sum of this width and the last free one matters.
        if free == 2 and low < high:
            last = {(left - below * width) // (width + outputs) for width in (low, high)}
            if len(last) == 1:  # All but the widest would leave room to widen this layer.
                low = high
        return subproblem._replace(low=low, high=high)


class LeastByNodes(_Nodes):
    def upper_bound(self, subproblem: Subproblem) -> int:
        below, narrowest, left, free, outputs, low, high, *_ = subproblem
        weight, first = min(narrowest, low), narrowest * below * low
        if free == 2:
            last = left - high
            return -(first + weight * low * last + min(weight, last) * last * outputs)
        # Layers of a and b units have at least a + b - 1 connections.
        spare = left - low - (free - 1)
        rest = free - 2 + (outputs + 2 * spare if outputs else spare)
        return -(first + weight * low + rest)


class LeastByConnections(_Connections):
    def upper_bound(self, subproblem: Subproblem) -> int:
        below, narrowest, left, _, _, low, *_ = subproblem
        return -(left + (narrowest - 1) * below * low + (min(narrowest, low) - 1) * low)


class MostByConnections(_Connections):
    def upper_bound(self, subproblem: Subproblem) -> int:
        below, narrowest, left, free, outputs, low, high, *_ = subproblem
        weight, hidden = min(narrowest, high), free - (not outputs)
        gain = weight * left + (narrowest - weight) * below * high
        loss = _forced_loss(low, min(narrowest, low), left - below * low, hidden - 1, outputs)
        if not below:
            return gain - loss
        overall = narrowest * left - _forced_loss(below, narrowest, left, hidden, outputs)
        return min(gain - loss, overall)


def _forced_loss(below: int, weight: int, left: int, hidden: int, outputs: int) -> int:
    """Return a lower bound on how far the gain falls short of `weight` for each connection.

    It is 0 if the budget can keep every hidden layer `weight` units wide.
    """
    outputs = max(outputs, 1)
    if not hidden or weight * (below + (hidden - 1) * weight + outputs) <= left:
        return 0
    # With k wide layers and then only single units, the cost is linear in k.
    spare = left - weight * (below + 1) - (hidden - 2) - outputs
    wide = min(hidden - 1, max(0, 1 + spare // max(1, weight**2 - 1)))
    return (weight - 1) * (hidden - wide - 1 + outputs)


class MostByNodes(_Nodes):
    def upper_bound(self, subproblem: Subproblem) -> int:
        """Fix each minimum in the formula at its greatest value, and maximise what remains.

        Some maximum has all spare nodes in two adjacent layers, so only such pairs are tried.
        """
        below, narrowest, left, free, outputs, low, high, floor, cap = subproblem
        weight, later = min(narrowest, high), free - 1
        fixed = weight * floor**2 * (later - 1) + cap * floor * outputs
        direct = narrowest * below + weight * floor

        def slope(layer: int, width: int) -> int:
            """The gain of one more node in a later layer, while all those are at the floor."""
            above = cap * outputs if layer == later else weight * floor
            return weight * (width if layer == 1 else floor) + above

        spare = left - later * floor - low
        gains = [direct * low + _best_split(direct, slope(1, low), weight, spare, high - low)]
        for width in {low, high}:
            spare = left - later * floor - width
            gains += [
                direct * width
                + _best_split(slope(layer, width), slope(layer + 1, width), weight, spare, spare)
                for layer in {1, 2, later - 1}
                if 0 < layer < later
            ]
        return fixed + max(gains)


def _best_split(first: int, second: int, cross: int, total: int, most: int) -> int:
    """The maximum of first x + second y + cross x y, over integers x + y = total, x in 0..most."""
    nearest = (first - second + cross * (total + 1)) // (2 * cross)
    x = max(0, min(most, nearest))
    return first * x + (second + cross * x) * (total - x)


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
