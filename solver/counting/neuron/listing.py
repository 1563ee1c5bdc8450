"""Listing the functions of one unit, as truth tables.

Each chamber is born when a plane cuts a larger one in two. So it lies beside a chamber of the
arrangement that the other planes cut on that plane, which has one dimension fewer.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, combinations, product
from math import gcd
from operator import xor
from typing import Self

import numpy as np
from flint import fmpz_mat

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import OutOfReach
from threshcap.models.base.matrices import Bits, Integers, exact_product
from threshcap.models.points import PointSet
from threshcap.models.units import Unit, UnitKind
from threshcap.solver.counting.base.domain import WORD_BITS, Domain, signed, table_of
from threshcap.solver.counting.base.npn_classes import NpnClasses, images, representatives
from threshcap.solver.counting.neuron.chamber_tree import ChamberTree, threshold_classes
from threshcap.solver.separability.separate import separate
from threshcap.solver.separability.weight_problem import on_one_scale

__all__ = [
    "UnitTables",
    "fit_unit",
    "has_quick_classes",
    "projected",
    "sign_vectors",
    "unit_classes",
    "unit_tables",
]

# For each primitive normal, as bits: the given normals along it, and those opposite to it.
Planes = dict[tuple[int, ...], tuple[int, int]]

_MAX_HEIGHTS = 10**8
_MAX_HELD = 2 * 10**7


def sign_vectors(normals: Sequence[Sequence[int]], deadline: Deadline) -> Iterator[int]:
    """Yield the normals that are positive in a chamber, as bits. No normal may be zero.

    Of each two opposite chambers it yields one: that in which the first normal is negative.

    >>> sorted(sign_vectors([[1, 0], [0, 1], [1, 1]], Deadline()))
    [0, 2, 6]
    """
    echelon, _, rank = fmpz_mat(normals).rref()
    axes = [next(k for k, entry in enumerate(row) if entry) for row in echelon.tolist()[:rank]]
    planes: Planes = {}
    for index, normal in enumerate(normals):
        _add(planes, [normal[axis] for axis in axes], 1 << index, 0)
    full = (1 << len(normals)) - 1
    return (signs ^ full * (signs & 1) for signs in _chambers(planes, len(planes), deadline))


def _chambers(planes: Planes, cutting: int, deadline: Deadline) -> Iterable[int]:
    """Distinct chambers, up to sign: at least one within each of the first `cutting` planes'."""
    deadline.spend(5 * len(planes))
    dimension = len(next(iter(planes)))
    if dimension == 1:
        return [along for along, _ in planes.values()]
    return _sweep(planes) if dimension == 2 else _beside_planes(planes, cutting, deadline)


def _beside_planes(planes: Planes, cutting: int, deadline: Deadline) -> Iterator[int]:
    full, seen = sum(map(sum, planes.values())), set[int]()
    for plane, sides in list(planes.items())[:cutting]:
        axis = plane.index(pivot := next(filter(None, plane)))
        restricted: Planes = {}
        earlier = 0
        for normal, others in planes.items():
            if normal is plane:
                earlier = len(restricted)
                continue
            on_plane = [x * pivot - y * normal[axis] for x, y in zip(normal, plane, strict=True)]
            del on_plane[axis]
            _add(restricted, on_plane, *others)
        for signs in _chambers(restricted, max(1, earlier), deadline):
            for side in sides:
                if (chamber := min(signs | side, (signs | side) ^ full)) not in seen:
                    seen.add(chamber)
                    yield chamber


def _sweep(lines: Planes) -> Iterator[int]:
    """Turn half way round the plane, changing signs at each line."""
    # Slopes differ by at least 1/(x * x'), so so many bits keep them apart.
    bits = 2 * max(lines)[0].bit_length()
    turns = sorted(lines, key=lambda n: (0, (n[1] << bits) // n[0]) if n[0] else (1, 0))
    start = sum(along for along, _ in lines.values())
    return accumulate((sum(lines[normal]) for normal in turns[:-1]), xor, initial=start)


def _add(planes: Planes, normal: list[int], along: int, opposite: int) -> None:
    divisor = gcd(*normal)
    if next(filter(None, normal)) < 0:
        divisor, along, opposite = -divisor, opposite, along
    key = tuple([entry // divisor for entry in normal])
    known = planes.get(key)
    planes[key] = (known[0] | along, known[1] | opposite) if known else (along, opposite)


def has_quick_classes(domain: Domain, kind: UnitKind) -> bool:
    """Whether the cone of sorted weights lists the classes: a plain unit on up to 6 inputs."""
    return domain.points.is_cube and domain.size <= WORD_BITS and kind == UnitKind()


def unit_tables(domain: Domain, kind: UnitKind, deadline: Deadline) -> Iterator[int]:
    """Yield each table that one unit of this kind computes on the domain, once."""
    if fixed := kind.fixed_unit(domain.points.dimension):
        yield table_of(fixed.fires(domain.points.rows))
        return
    if kind.fan_in:
        yield from _by_supports(domain, kind, deadline)
        return
    if has_quick_classes(domain, kind) and domain.size > 8:
        yield from (table for (table,) in unit_classes(domain, kind, deadline))
        return
    if kind.values:
        yield from _by_weights(domain, kind, kind.values, deadline)
        return
    # A free unit's functions come in pairs, of which one is silent at the first point.
    if kind.is_free and _suits_restriction(domain, kind):
        for table in sign_vectors(kind.lift(domain.points.rows).tolist(), deadline):
            yield from (table, table ^ domain.full)
        return
    start = [-1] if kind.is_free else []
    for leaf in ChamberTree.of(domain.points, kind).branches(deadline, start):
        if leaf.weights is not None:
            yield leaf.table
            if kind.is_free:
                yield leaf.table ^ domain.full


def _suits_restriction(domain: Domain, kind: UnitKind) -> bool:
    """Whether to list by restriction, which holds all the tables, rather than by the tree.

    The tree is the quicker where the points are few for their dimension.
    """
    inputs = domain.points.dimension
    weights = kind.weight_count(inputs)
    is_held = weights <= 2 or kind.most_functions(domain.size, inputs) <= _MAX_HELD
    return is_held and domain.size >= 2 * weights


def fit_unit(points: PointSet, fires: Bits, kind: UnitKind, deadline: Deadline) -> Unit | None:
    """Return a unit of this kind that fires at just the marked points, if there is one."""
    sources, full = points.dimension, replace(kind, fan_in=None)
    if fixed := kind.fixed_unit(sources):
        return fixed if np.array_equal(fixed.fires(points.rows), fires) else None
    for support in _supports(kind, sources):
        unit = separate(full.lift(projected(points, support).rows), fires, full, deadline)
        if isinstance(unit, Unit):
            if len(support) == sources:
                return unit
            weights = dict(zip(support, unit.weights, strict=True))
            return Unit(tuple(weights.get(k, 0) for k in range(sources)), unit.bias)
    return None


def _supports(kind: UnitKind, sources: int) -> Iterator[tuple[int, ...]]:
    """Each largest set of sources that the unit's fan-in lets it use."""
    return combinations(range(sources), min(kind.fan_in or sources, sources))


def projected(points: PointSet, support: Sequence[int]) -> PointSet:
    """The points with only these coordinates, in lowest terms."""
    rows = points.rows[:, [*support, -1]]
    rows = rows // np.gcd.reduce(rows, axis=1, keepdims=True)
    return PointSet(rows, tuple(points.names[k] for k in support))


def _by_supports(domain: Domain, kind: UnitKind, deadline: Deadline) -> Iterator[int]:
    """Yield the tables of a unit of limited fan-in: those of a full unit on each support."""
    full, seen = replace(kind, fan_in=None), set[int]()
    for support in _supports(kind, domain.points.dimension):
        shadow = Domain.simplest(projected(domain.points, support), full)
        for short in unit_tables(shadow, full, deadline):
            deadline.check()
            if (table := shadow.on_rows(short)) not in seen:
                seen.add(table)
                yield table


def _by_weights(domain: Domain, kind: UnitKind, values: range, deadline: Deadline) -> Iterator[int]:
    """Yield a unit's tables by trying all weights from `values`, with every threshold."""
    points = on_one_scale(kind.lift(domain.points.rows))
    size = points.shape[1]
    if len(values) ** min(size, 64) * (domain.size + 50) > _MAX_HEIGHTS:
        raise OutOfReach(f"one unit has {len(values):,}^{size:,} choices of weights to try")
    seen: set[int] = set()
    for weights in product(values, repeat=size):
        deadline.check()
        levels: dict[int, int] = {}
        for point, height in enumerate(exact_product(points, weights).tolist()):
            level = height if kind.has_bias else -(height < 0)
            levels[level] = levels.get(level, 0) | 1 << point
        descending = (levels[level] for level in sorted(levels, reverse=True))
        tables = set(accumulate(descending, initial=0)) if kind.has_bias else {levels.get(0, 0)}
        yield from sorted(tables - seen)
        seen |= tables


def unit_classes(domain: Domain, kind: UnitKind, deadline: Deadline) -> NpnClasses:
    """The classes of one unit's functions. The unit must be free, and the points at most 64."""
    if has_quick_classes(domain, kind):
        tables = (table for table, _, _ in threshold_classes(domain.points.dimension, deadline))
    else:
        tables = (table for table in unit_tables(domain, kind, deadline) if not table & 1)
    return NpnClasses.of(domain, np.fromiter(map(signed, tables), dtype=np.int64))


@dataclass(frozen=True, eq=False)
class UnitTables:
    """All the tables of a free unit, as signed words, for the kernels.

    `flippable[k]` marks each point at which table k can change, alone, into another of the tables.
    The tables stand in blocks, one for each class under the inputs' symmetries; `starts` holds the
    index of each block's first.
    """

    domain: Domain
    tables: Integers
    flippable: Integers
    starts: Integers

    @classmethod
    def of(cls, classes: NpnClasses, deadline: Deadline) -> Self:
        """All the members of these classes."""
        domain, inputs = classes.domain, classes.domain.symmetric_inputs
        flippable = np.zeros_like(classes.tables)
        for point in range(domain.size):
            neighbours, _ = representatives(classes.tables ^ signed(1 << point), domain)
            flippable |= np.isin(neighbours, classes.tables) * signed(1 << point)
        blocks = []
        for table, points in zip(classes.tables, flippable, strict=True):
            deadline.check()
            members, kept = np.unique(images(table, inputs), return_index=True)
            blocks.append((members, images(points, inputs)[kept]))
            if (opposite := members ^ signed(domain.full))[0] not in members:
                blocks.append((opposite, blocks[-1][1]))
        tables, masks = zip(*blocks, strict=True)
        starts = np.cumsum([0, *map(len, tables[:-1])])
        return cls(domain, np.concatenate(tables), np.concatenate(masks), starts)
