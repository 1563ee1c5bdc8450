"""Shrinking a circuit by resubstitution with don't-cares, under simulated annealing.

A gate matters only at the rows where negating it would spoil an output. A move refits it there on
other signals, perhaps with one new gate. Gates that lose their last reader are deleted.

Fitting rests on one test. Fix all the weights but one. A row that must fire is *in conflict* if its
sum is no greater than that of some row that must not, and the other way round. One more signal
completes the gate exactly if it is 1 on the first kind of row in conflict and 0 on the second, or
the reverse; so trying a signal takes one AND.
"""

from collections.abc import Iterator
from math import exp, inf
from random import Random
from typing import NamedTuple

from threshcap.solver.synthesis.gate_graph import (
    GateGraph,
    Sum,
    Terms,
    WeightedGate,
    at_least,
    extremes,
    plus,
)

__all__ = ["Annealer"]


_TRIES = 4  # Moves in a visit to a gate.
_GREEDY_STEPS = 4
_MOST_SCORED = 48
_GREEDY_RATIO = 0.95  # Sweeps are greedy while each leaves at most this share of the gates.
_WIRE_COST = 0.03  # In gates, as is the temperature.
_REWARD_IF_HURRIED = 1.0
_TEMPERATURE = 0.25
_INLINE, _INLINE_IF_GREEDY, _DROP_ANOTHER = 0.3, 0.7, 0.3  # Probabilities.

Pool = list[tuple[int, int]]  # Nodes that may be read, with their values.


class _Conflict(NamedTuple):
    """The rows in conflict that must fire and must not, and the weight that would part them."""

    on: int
    off: int
    weight: int


def _conflict(total: Sum, on: int, off: int) -> _Conflict | None:
    least, greatest = extremes(total, on, off)
    if least > greatest:
        return None
    low = on ^ at_least(total, greatest + 1, on)
    return _Conflict(low, at_least(total, least, off), greatest + 1 - least)


class Annealer:
    """Edits a graph, which stays right on every labelled row.

    No gate moves past the `depth`. One that is past it is rewarded for reading earlier gates.
    """

    def __init__(self, graph: GateGraph, depth: int | None, seed: int = 0) -> None:
        self._graph, self._depth, self._random = graph, depth, Random(seed)
        # With a depth: each node's level, and the highest that the visited gate may take.
        self._levels, self._level_limit = dict[int, int](), 0
        self._is_hurried = False  # Whether that gate is to lose one of its deepest sources.
        kind = graph.kind
        self._fan_in = kind.fan_in or inf
        values = kind.values or range(-(2**62) if kind.allows([-1]) else 0, 2**62)
        self._lowest, self._highest = values[0], values[-1]

    def visits(self) -> Iterator[None]:
        """Visit the gates for ever, and yield after each. Sweeps are greedy while that pays."""
        gates, is_greedy = self._graph.gates, True
        while True:
            nodes = self._random.sample(list(gates), len(gates))
            for node in nodes:
                if node in gates:
                    self._visit(node, is_greedy)
                    yield
            is_greedy &= len(gates) < _GREEDY_RATIO * len(nodes)

    def _visit(self, node: int, is_greedy: bool) -> None:
        graph, values = self._graph, self._graph.values
        cone = graph.downstream(node)
        flipped, care = self._flipped(cone)
        before = values[node]
        on = care & before
        off, pool = care ^ on, self._pool(cone)
        if not on or not off:
            self._replace(node, WeightedGate({}, int(not on)), None)
        elif copies := self._matches(_Conflict(on, off, 1), pool, {}):
            source, sign = self._random.choice(copies)
            self._replace(node, WeightedGate({source: sign}, int(sign > 0)), None)
            pool = self._pool(cone)
        if len(graph.gates[node].terms) > 1 or node in graph.outputs:
            for _ in range(_TRIES if on and off else 0):
                if self._move(node, on, off, pool, is_greedy):
                    pool = self._pool(cone)
        if changed := before ^ graph.evaluate(graph.gates[node], values):
            for reader in cone:
                values[reader] ^= (values[reader] ^ flipped[reader]) & changed
        if len(graph.gates[node].terms) < 2:
            self._bypass(node)

    def _flipped(self, cone: list[int]) -> tuple[dict[int, int], int]:
        """The values once the cone's first node is negated, and the rows at which that matters."""
        graph, care = self._graph, 0
        flipped = graph.values.copy()
        flipped[cone[0]] ^= graph.all_rows
        for node in cone:
            if node != cone[0]:
                flipped[node] = graph.evaluate(graph.gates[node], flipped)
            if node in graph.outputs:
                labelled = graph.labelled[graph.outputs[node]]
                care |= (flipped[node] ^ graph.values[node]) & labelled
        return flipped, care

    def _pool(self, cone: list[int]) -> Pool:
        """The nodes that the cone's first may read, with no cycle and no path that is too long."""
        graph, barred = self._graph, set(cone)
        if self._depth:
            self._levels, heights = graph.levels(), dict[int, int]()
            for node in reversed(cone):
                heights[node] = max((heights[k] + 1 for k in graph.readers[node]), default=0)
            level, allowed = self._levels[cone[0]], self._depth - heights[cone[0]]
            self._is_hurried = level > max(1, allowed) and self._random.random() < 0.5
            self._level_limit = max(allowed, level - self._is_hurried)
            barred.update(k for k, level in self._levels.items() if level >= self._level_limit)
        return [item for item in graph.values.items() if item[0] not in barred]

    def _move(self, node: int, on: int, off: int, pool: Pool, is_greedy: bool) -> bool:
        """Try to do without one source, mostly a gate with few readers. Say if the gate changed."""
        graph, random = self._graph, self._random
        terms = graph.gates[node].terms.copy()
        odds = [1 / len(graph.readers[k]) if self._is_hidden(k) else 0.2 for k in terms]
        if self._is_hurried:
            odds = [self._levels[k] >= self._level_limit for k in terms]
        (dropped,) = random.choices(list(terms), odds)
        weight = terms.pop(dropped)
        if dropped in graph.gates and random.random() < (
            _INLINE_IF_GREEDY if is_greedy else _INLINE
        ):
            terms = self._inlined(terms, weight, graph.gates[dropped].terms)
        elif terms and random.random() < _DROP_ANOTHER:
            del terms[random.choice(list(terms))]
        pool = [item for item in pool if item[0] != dropped]
        terms, conflict = self._fit(terms, on, off, pool)
        added = None
        if conflict:
            inner = None if is_greedy else self._new_gate(conflict, dropped, pool)
            if inner is None:
                return False
            terms[added := graph.add(inner)] = conflict.weight
        gate = self._lightened(terms, on, off)
        rise = self._rise(node, gate.terms, added) if self._allows(gate.terms) else inf
        rise -= _REWARD_IF_HURRIED * self._is_hurried
        if rise <= 0 or (not is_greedy and random.random() < exp(-rise / _TEMPERATURE)):
            self._replace(node, gate, added)
            return True
        graph.sweep([] if added is None else [added])
        return False

    def _replace(self, node: int, gate: WeightedGate, added: int | None) -> None:
        sources = list(self._graph.gates[node].terms)
        self._graph.rewire(node, gate)
        self._graph.sweep(sources if added is None else [*sources, added])

    def _is_hidden(self, node: int) -> bool:
        return node >= self._graph.inputs and node not in self._graph.outputs

    def _allows(self, terms: Terms) -> bool:
        """Whether the kind does. Weights far larger than the gate can need are refused as well."""
        weights, most = terms.values(), 2 ** len(terms)
        lowest, highest = max(self._lowest, -most), min(self._highest, most)
        return len(terms) <= self._fan_in and all(lowest <= w <= highest for w in weights)

    def _inlined(self, terms: Terms, weight: int, inner: Terms) -> Terms:
        """Terms in which a source's own sources stand in for it, at some scale."""
        scale = self._random.choice((0, 1, 1, 2, sum(map(abs, inner.values()))))
        merged = {source: scale * w for source, w in terms.items()}
        factor = self._random.choice((1 if weight > 0 else -1, weight))
        for source, w in inner.items():
            merged[source] = merged.get(source, 0) + factor * w
        kept = [item for item in merged.items() if item[1]]
        if len(kept) > self._fan_in:
            kept = self._random.sample(kept, int(self._fan_in))
        return dict(kept)

    def _new_gate(self, conflict: _Conflict, dropped: int, pool: Pool) -> WeightedGate | None:
        """A gate that would resolve the conflict, made afresh or from the dropped one."""
        terms, gate = Terms(), self._graph.gates.get(dropped)
        if gate and self._random.random() < 0.5:
            sign = 1 if self._graph.values[dropped] & conflict.on else -1
            terms = {k: sign * w for k, w in gate.terms.items() if self._random.random() < 0.7}
        if self._depth:
            pool = [item for item in pool if self._levels[item[0]] < self._level_limit - 1]
            terms = {k: w for k, w in terms.items() if self._levels[k] < self._level_limit - 1}
        terms, left = self._fit(terms, conflict.on, conflict.off, pool)
        gate = None if left else self._lightened(terms, conflict.on, conflict.off)
        return gate if gate and self._allows(gate.terms) else None

    def _fit(self, terms: Terms, on: int, off: int, pool: Pool) -> tuple[Terms, _Conflict | None]:
        """Change weights greedily until no row is in conflict.

        Failing that, return the terms with room for one more that had the fewest such rows.
        """
        graph, random = self._graph, self._random
        total, _ = graph.weighted_sum(terms, graph.values)
        best, fewest = (Terms(), _Conflict(on, off, 1)), inf
        conflict = _conflict(total, on, off)
        for steps_left in range(_GREEDY_STEPS, -1, -1):
            if conflict is None:
                return terms, None
            has_room = len(terms) < self._fan_in
            usable = pool if has_room else [(k, graph.values[k]) for k in terms]
            if matches := self._matches(conflict, usable, terms):
                return _changed(terms, *random.choice(matches)), None
            if has_room and (size := (conflict.on | conflict.off).bit_count()) < fewest:
                best, fewest = (terms.copy(), conflict), size
            if not steps_left or not usable:
                break
            source, weight, total, conflict = self._step(total, conflict, on, off, usable, terms)
            terms = _changed(terms, source, weight)
        return best

    def _matches(self, conflict: _Conflict, pool: Pool, terms: Terms) -> list[tuple[int, int]]:
        """The sources that resolve a conflict alone, each with the weight to add to it."""
        on, off, weight = conflict
        rows, sides = on | off, (on, off)
        found = [(k, weight if v & on else -weight) for k, v in pool if v & rows in sides]
        return [(k, w) for k, w in found if self._lowest <= terms.get(k, 0) + w <= self._highest]

    def _step(
        self, total: Sum, conflict: _Conflict, on: int, off: int, pool: Pool, terms: Terms
    ) -> tuple[int, int, Sum, _Conflict | None]:
        """Add weight to a signal that correlates with the rows in conflict, like a perceptron."""
        graph, random = self._graph, self._random.random
        if len(pool) > _MOST_SCORED:
            pool = self._random.choices(pool, k=_MOST_SCORED)
            pool += [(k, graph.values[k]) for k in terms]
        low, high, full = conflict
        lows, highs = low.bit_count(), high.bit_count()
        scores = [
            ((v & low).bit_count() * highs - (v & high).bit_count() * lows) * (1 + random() / 2)
            for _, v in pool
        ]
        score = max(scores, key=abs if self._lowest < 0 else None)
        source, rows = pool[scores.index(score)]
        sign, rows = (1, rows) if score > 0 else (-1, rows ^ graph.all_rows)
        options = []
        for weight in {1, min(full, self._highest)}:
            changed = plus(total, rows, weight)
            left = _conflict(changed, on, off)
            size = (left.on | left.off).bit_count() if left else 0
            options.append((size, weight, changed, left))
        _, weight, changed, left = min(options)
        return source, sign * weight, changed, left

    def _lightened(self, terms: Terms, on: int, off: int) -> WeightedGate:
        """The gate for terms that fit, after trying to drop one and to lower the weights."""
        graph, random = self._graph, self._random
        terms = self._scaled_down(terms, on, off)
        total, offset = graph.weighted_sum(terms, graph.values)
        trials = [random.choice(list(terms))]
        for source in trials + [k for k, w in terms.items() if abs(w) > 1]:
            if source not in terms:
                continue
            weight = terms[source]
            cut = abs(weight) if source == trials[0] else random.randint(1, abs(weight) // 2)
            opposite = graph.values[source] ^ (graph.all_rows if weight > 0 else 0)
            lighter = plus(total, opposite, cut)
            least, greatest = extremes(lighter, on, off)
            if least > greatest:
                terms = _changed(terms, source, -cut if weight > 0 else cut)
                total, offset = lighter, offset - cut * (weight > 0)
        least, greatest = extremes(total, on, off)
        return WeightedGate(terms, offset + random.choice((least, greatest + 1)))

    def _scaled_down(self, terms: Terms, on: int, off: int) -> Terms:
        """Round the weights to a smaller scale, if they still fit. Fitting only makes them grow."""
        graph, largest = self._graph, max(map(abs, terms.values()))
        size = 1 + self._random.random()
        while size < largest - 1:
            rounded = {k: r for k, w in terms.items() if (r := round(w * size / largest))}
            least, greatest = extremes(graph.weighted_sum(rounded, graph.values)[0], on, off)
            if least > greatest:
                return rounded
            size *= 1.6
        return terms

    def _rise(self, node: int, terms: Terms, added: int | None) -> float:
        """The change in cost if the node reads these sources.

        A hidden gate costs the less, the fewer its readers. That leads towards losing them all.
        """
        graph = self._graph
        changes = dict.fromkeys(terms, 1)
        if added is not None and added in terms:
            for source in graph.gates[added].terms:
                changes[source] = changes.get(source, 0) + 1
        pending = list(graph.gates[node].terms)
        rise = _WIRE_COST * sum(changes.values())

        def readers(source: int) -> int:
            return len(graph.readers[source]) - (added in graph.readers[source])

        while pending:
            source = pending.pop()
            changes[source], rise = changes.get(source, 0) - 1, rise - _WIRE_COST
            if self._is_hidden(source) and not readers(source) + changes[source]:
                pending += graph.gates[source].terms
        for source, change in changes.items():
            if change and self._is_hidden(source):
                rise += _cost(readers(source) + change) - _cost(readers(source))
        return rise

    def _bypass(self, node: int) -> None:
        """Delete a constant, a buffer or an inverter, as far as its readers can take its place."""
        graph = self._graph
        terms, quota = graph.gates[node]
        source, weight = next(iter(terms.items()), (0, 0))
        low = int(quota <= 0)
        slope = int(quota <= weight) - low
        for reader in list(graph.readers[node]):
            read, needed = graph.gates[reader]
            moved = _changed(_changed(read, node, -read[node]), source, slope * read[node])
            if self._allows(moved):
                graph.rewire(reader, WeightedGate(moved, needed - low * read[node]))
        if node in graph.outputs and slope and self._is_hidden(source):
            gate = graph.gates[source] if slope > 0 else graph.gates[source].negated()
            if self._allows(gate.terms) and not graph.readers[node]:
                # The output takes over the source's gate, and the source becomes the copy.
                graph.rewire(node, gate)
                graph.rewire(source, WeightedGate({node: slope}, int(slope > 0)))
                self._bypass(source)
        graph.sweep([node])


def _cost(readers: int) -> float:
    return 2 - 1 / readers if readers else 0


def _changed(terms: Terms, source: int, amount: int) -> Terms:
    changed = terms.copy()
    if weight := changed.pop(source, 0) + amount:
        changed[source] = weight
    return changed
