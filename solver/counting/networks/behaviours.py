"""Everything that one set of weights can do, as tables for the search unit by unit."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import Self

import numpy as np

from threshcap.models.base.errors import OutOfReach
from threshcap.models.base.matrices import Bits, Integers
from threshcap.models.points import PointSet, numbered
from threshcap.models.units import Unit, UnitKind, UnitSpec
from threshcap.solver.counting.base.domain import WORD_BITS, Domain
from threshcap.solver.counting.base.limits import Limits
from threshcap.solver.counting.neuron.count import count_listable
from threshcap.solver.counting.neuron.listing import fit_unit, projected, unit_tables
from threshcap.solver.runtime.workers import Workers

__all__ = ["Behaviours"]

_MAX_ROWS = 2**17
_MAX_VALUES = 2 * 10**8


class Behaviours:
    """The `size` functions of one unit on all the rows of source values that its weights meet.

    `blocks` holds those rows for each unit that has the weights: for each of some *patterns* of
    the hidden sources, a row for each of the `points`.
    """

    def __init__(
        self, kind: UnitKind, blocks: list[Integers], points: int, workers: Workers, limits: Limits
    ) -> None:
        self._kind, self._points, self._deadline = kind, points, workers.deadline
        self._ends = np.cumsum(list(map(len, blocks)))
        self._met = PointSet(np.vstack(blocks), numbered("s", blocks[0].shape[1] - 1))
        self._domain = Domain.simplest(self._met, kind)
        self.size = count_listable(self._domain, kind, workers, limits)
        if self.size * len(self._met) > _MAX_VALUES:
            raise OutOfReach(f"one unit alone has {self.size:,} functions to list")
        self.unit = cache(self._fit_unit)

    @classmethod
    def under_all_patterns(
        cls, specs: Sequence[UnitSpec], points: PointSet, workers: Workers, limits: Limits
    ) -> Self:
        """The behaviours of units with the same weights, whatever their hidden sources compute."""
        hidden = [sum(source >= points.dimension for source in spec.sources) for spec in specs]
        if sum(len(points) << amount for amount in hidden) > _MAX_ROWS:
            raise OutOfReach(f"one unit's weights meet over {_MAX_ROWS:,} combinations of values")
        blocks = []
        for spec, amount in zip(specs, hidden, strict=True):
            patterns = np.arange(2**amount)[:, None] >> np.arange(amount) & 1
            blocks.append(_source_rows(spec, points, patterns.repeat(len(points), axis=0)))
        return cls(specs[0].kind, blocks, len(points), workers, limits)

    @classmethod
    def above(
        cls, sources: Integers, spec: UnitSpec, points: PointSet, workers: Workers, limits: Limits
    ) -> Self:
        """The behaviours of one unit whose hidden `sources` have these tables, as rows of words."""
        values = np.unpackbits(sources.view(np.uint8), 1, len(points), "little")
        rows = _source_rows(spec, points, values.T.astype(np.int64))
        return cls(spec.kind, [rows], len(points), workers, limits)

    @cached_property
    def tables(self) -> list[Integers]:
        """For each block, at [pattern, behaviour]: the points at which the unit fires, in words."""
        return [
            _packed(own.reshape(self.size, -1, self._points).transpose(1, 0, 2))
            for own in np.hsplit(self._values, self._ends[:-1])
        ]

    @cached_property
    def _values(self) -> Bits:
        """Each behaviour's value at each row."""
        tables = list(unit_tables(self._domain, self._kind, self._deadline))
        return _unpacked(tables, self._domain.size)[:, self._domain.places]

    def _fit_unit(self, behaviour: int) -> Unit:
        """Weights that give this behaviour."""
        unit = fit_unit(self._met, self._values[behaviour], self._kind, self._deadline)
        assert unit is not None, "a listed table is no function of the unit"
        return unit


def _source_rows(spec: UnitSpec, points: PointSet, hidden: Integers) -> Integers:
    """Homogeneous rows of a unit's source values: the points in turn, beside rows of `hidden`."""
    direct = projected(points, spec.sources[: len(spec.sources) - hidden.shape[1]]).rows
    direct = np.tile(direct, (len(hidden) // len(points), 1))
    scale = direct[:, -1:]
    return np.hstack([direct[:, :-1], hidden * scale, scale])


def _unpacked(tables: list[int], size: int) -> Bits:
    """A row of `size` values for each table."""
    length = -(-size // 8)
    joined = np.frombuffer(b"".join(t.to_bytes(length, "little") for t in tables), np.uint8)
    return np.unpackbits(joined.reshape(-1, length), 1, size, "little").astype(bool)


def _packed(values: Bits) -> Integers:
    """The last axis as little-endian words."""
    packed = np.packbits(values, axis=-1, bitorder="little")
    padding = -packed.shape[-1] % (WORD_BITS // 8)
    return np.ascontiguousarray(np.pad(packed, [(0, 0), (0, 0), (0, padding)])).view("<u8")
