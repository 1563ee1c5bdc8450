"""Listing the chambers of a central arrangement as sign vectors, by restriction, in plain Python.

Each chamber is born when a plane cuts a larger one in two. So it lies beside a chamber of the
arrangement that the other planes cut on that plane, which has one dimension fewer.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from math import gcd
from operator import xor

from flint import fmpz_mat

from threshcap.models.base.deadline import Deadline

__all__ = ["sign_vectors"]

# For each primitive normal, as bits: the given normals along it, and those opposite to it.
Planes = dict[tuple[int, ...], tuple[int, int]]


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
