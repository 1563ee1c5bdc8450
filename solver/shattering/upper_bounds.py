"""Upper bounds on the VC dimension that need no search. docs/spec/shattering.md proves them.

The general one is Baum and Haussler's argument: m points are not shattered if the product of the
units' numbers of functions on m points is below 2^m.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from math import comb
from typing import NamedTuple

import networkx as nx
from flint import arb, fmpz_mat

from threshcap.models.architecture import Architecture
from threshcap.models.points import PointSet
from threshcap.models.units import UnitKind
from threshcap.solver.shattering.constructions import MAX_COORDINATES, Space, feature_count

__all__ = ["Upper", "upper_bounds"]

_MAX_EXACT_TERMS = 40
_MAX_BOOLEAN_SOURCES = 200  # Past this, a unit's patterns outnumber any set in question.


@dataclass(frozen=True)
class Upper:
    """No set of more than `size` points is shattered."""

    size: int
    reason: str
    is_every_point: bool = False


class _Block(NamedTuple):
    """So many `members` at one depth with the same weights. Boolean sources are 0 or 1."""

    kind: UnitKind
    sources: int
    is_boolean: bool
    members: int = 1


def upper_bounds(architecture: Architecture, space: Space) -> Iterator[Upper]:
    """Yield each bound that applies. The first is the number of points, if that is finite."""
    inputs, kind, widths = architecture.inputs, architecture.kind, architecture.widths
    if isinstance(space, PointSet):
        yield Upper(len(space), "there are no more points", is_every_point=True)
    elif space == "cube" and inputs <= _MAX_BOOLEAN_SOURCES:
        yield Upper(2**inputs, "there are no more points", is_every_point=True)
    if widths and kind.is_free and 1 in widths[1:-1]:
        # The layers above a single unit can only copy it, negate it or ignore it.
        widths = widths[: widths.index(1, 1) + 1]
        architecture = Architecture.layered(widths, kind)
    if not architecture.has_hidden_units:
        yield _by_dimension(architecture.spec(inputs).kind if not widths else kind, inputs, space)
    elif widths and inputs == 1:
        changes = widths[1] * kind.degree + architecture.has_relu
        yield Upper(changes + 1, f"along the line the output changes at most {changes:,} times")
    yield _by_counting(architecture, space == "cube")


def _by_dimension(kind: UnitKind, inputs: int, space: Space) -> Upper:
    """One unit shatters only points whose features are linearly independent."""
    size = feature_count(kind, inputs, space == "cube")
    if kind.has_bias and kind.relaxed.restriction == "nonnegative":
        size -= 1
    if isinstance(space, PointSet) and len(space) * size <= 4 * MAX_COORDINATES:
        features = kind.lift(space.rows)
        size = min(
            size, fmpz_mat((features if kind.has_bias else features[:, :-1]).tolist()).rank()
        )
    return Upper(size, "one unit shatters no more points than its features have dimensions")


def _by_counting(architecture: Architecture, is_on_cube: bool) -> Upper:
    blocks = _blocks(architecture, is_on_cube)

    def is_too_many(points: int) -> bool:
        bits = arb(0)
        for block, amount in reversed(blocks):
            bits += amount * _block_bits(block, points)
            if architecture.widths:  # The layers from here on give one bit to each row.
                bits = bits.min(arb(_rows(block, points)))
        return bool(bits < points)  # For balls, this holds only if it is certain.

    # Any number of points that is too many gives a bound, so bisection needs no monotony.
    low, high = 0, 1
    while not is_too_many(high):
        low, high = high, 2 * high
    while high - low > 1 + (high >> 30):
        middle = (low + high) // 2
        low, high = (low, middle) if is_too_many(middle) else (middle, high)
    return Upper(high - 1, f"its units have too few functions on {high:,} points (Theorem 2.6)")


def _blocks(architecture: Architecture, is_on_cube: bool) -> list[tuple[_Block, int]]:
    """Each block with how often it occurs: for full layers, one entry to a layer, in order."""
    if architecture.widths:
        layers = [
            (_Block(architecture.kind, below, is_on_cube or depth > 0), width)
            for depth, (below, width) in enumerate(pairwise(architecture.widths))
        ]
        if architecture.has_relu:  # Once its active units are known, the output is linear in these.
            products = (architecture.inputs + 1) * architecture.widths[1]
            layers[-1] = _Block(architecture.kind, products, is_boolean=False), 1
        return layers[:-1] if architecture.readout else layers
    blocks: Counter[_Block] = Counter()
    for generation in list(nx.topological_generations(architecture.graph))[1:]:
        groups: dict[int, list[int]] = {}
        for node in generation:
            shares = architecture.spec(node).shares
            groups.setdefault(node if shares is None else shares, []).append(node)
        for nodes in groups.values():
            specs = list(map(architecture.spec, nodes))
            is_boolean = is_on_cube or all(s.sources[0] >= architecture.inputs for s in specs)
            blocks[_Block(specs[0].kind, len(specs[0].sources), is_boolean, len(nodes))] += 1
    return list(blocks.items())


def _rows(block: _Block, points: int) -> int:
    """The most distinct rows of source values that a block's weights meet on so many points."""
    if block.is_boolean and block.sources <= _MAX_BOOLEAN_SOURCES:
        return min(points * block.members, 1 << block.sources)
    return points * block.members


def _block_bits(block: _Block, points: int) -> arb:
    """A bound on log2 of the number of ways in which a block can behave on so many points."""
    kind, rows = block.kind, _rows(block, points)
    if kind.gate:
        return arb(0)
    weights = kind.weight_count(block.sources)
    bits = 1 + _binomial_sum_bits(rows - 1, weights)
    if kind.values:
        thresholds = rows + 1 if kind.has_bias else 1
        bits = bits.min(weights * _log2(len(kind.values)) + _log2(thresholds))
    if kind.fan_in and kind.fan_in < weights:
        support = block._replace(kind=replace(kind, fan_in=None), sources=kind.fan_in)
        bits = bits.min(_binomial_sum_bits(weights, kind.fan_in) + _block_bits(support, points))
    return bits


def _binomial_sum_bits(items: int, depth: int) -> arb:
    """A bound on log2 of the sum of binom(items, k) over k <= depth: exact, or by entropy."""
    if depth <= _MAX_EXACT_TERMS:
        return _log2(sum(comb(items, k) for k in range(depth + 1)))
    if 2 * depth >= items:
        return arb(items)
    rest = items - depth
    return depth * _log2(arb(items) / depth) + rest * (arb(depth) / rest).log1p() / arb.const_log2()


def _log2(value: int | arb) -> arb:
    return arb(value).log() / arb.const_log2()
