"""Evaluating a network exactly, at the speed of floating point.

This is a floating-point filter. Each weighted sum is computed in float64, with a rigorous bound on
its rounding error. Only rows in which some sum lies within its bound of 0 are computed in integers.

Why the bound holds. Let u = 2^-53. Each value has a *size* s, at least its magnitude, and is off by
at most e*s. For a coordinate, e covers one unit in its last place, or the three roundings of a
quotient of integers. A monomial of degree d is then off by d*e + (d - 1)*u of its size, to first
order. Rounding a weight adds u, and a sum of n products and a bias, in any order, (n + 1)*u of
S = sum |w|*s + |b|. So a sum is off by under (d*e + (n + d + 3)*u)*S. A ReLU enlarges neither an
error nor a size, so that factor and S are the next layer's e and s. Doubling covers the higher
orders and the rounding of S itself, since the factor is far below 1.

Underflow loses at most 2^-1074 in a product, and S is at least 1e-150. Overflow makes a bound
infinite or NaN, which no sum exceeds. With integers throughout and S below 2^52, nothing is
rounded; a unit whose weights were scaled down has one of 2^59 or more, and so never passes for
that. A wrong bit reaches later units only in a row that is already in doubt.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshcap.models.architecture import Architecture
from threshcap.models.base.matrices import Bits, Floats, Indices, Integers, exact_product, magnitude
from threshcap.models.units import Unit

__all__ = ["Evaluator"]

_FLOAT_EXACT = 2**53
_ROUNDOFF = 2.0**-53
# No weight or value counts as smaller than this in a bound, which so covers underflow too.
_TINY = 1e-150
_VALUES_PER_BATCH = 2**17
_MOST_VALUES_PER_BATCH = 2**22
_FEWEST_ROWS_PER_BATCH = 512
_PRODUCTS_WORTH_A_FILTER = 3000


class Evaluator:
    """A network's units as matrices. If `is_strict`, its outputs need a sum above 0."""

    def __init__(self, architecture: Architecture, units: Sequence[Unit], is_strict: bool) -> None:
        self._inputs, self._size = architecture.inputs, len(units)
        self._has_relu = architecture.has_relu
        self._weights = sum(len(unit.weights) for unit in units)
        self._widest = max(len(units), *(len(unit.weights) for unit in units))
        self._outputs = [node - self._inputs for node in architecture.output_nodes]
        outputs, specs = set(self._outputs), architecture.units
        self._layers: list[_UnitBlock] = []
        for (*_, is_output), run in groupby(
            range(len(units)), lambda k: (specs[k].sources, specs[k].kind, k in outputs)
        ):
            places = list(run)
            layer = _UnitBlock(architecture, units, slice(places[0], places[-1] + 1))
            layer.is_relu = self._has_relu and not is_output
            layer.is_strict = layer.is_relu or (is_strict and is_output)
            layer.below = self._layers[-1] if self._has_relu and self._layers else None
            self._layers.append(layer)

    def on_arrays(
        self,
        parts: Sequence[NDArray[Any]],
        exact_rows: Callable[[Indices], Integers],
        all_units: bool = False,
        is_rounded: bool = False,
    ) -> Bits:
        """Return the outputs, or all units' values, at points given as a matrix or as columns.

        A float may stand for any number within one unit in its last place, but a small whole one
        is exact unless `is_rounded`. `exact_rows` gives the homogeneous rows with some indices.
        A ReLU unit counts as 1 where it is positive.
        """
        kinds = [np.finfo(part.dtype) for part in parts if part.dtype.kind == "f"]
        error = max([4 * _ROUNDOFF, *(float(kind.eps) for kind in kinds)])
        floor = max([_TINY, *(float(kind.tiny) for kind in kinds)])
        wanted: Any = slice(None) if all_units else self._outputs
        values = np.empty((self._size if all_units else len(wanted), len(parts[0])), dtype=bool)
        size = max(_FEWEST_ROWS_PER_BATCH, _VALUES_PER_BATCH // (self._inputs + self._size))
        size = min(size, 1 + _MOST_VALUES_PER_BATCH // self._widest)
        doubts = [np.zeros(0, dtype=np.intp)]
        for start in range(0, len(parts[0]), size):
            window = slice(start, start + size)
            if parts[0].ndim == 2:
                block = parts[0][window].T.astype(np.float64, copy=False)
            else:
                block = np.array([part[window] for part in parts], dtype=np.float64)
            # One bound serves the whole batch. The rows that it leaves in doubt get their own.
            largest = max(block.max(), -block.min(), floor)
            sizes = np.full((self._inputs, 1), largest)
            found, rows = self._filter(block, sizes, error if kinds else 0, all_units)
            if len(rows):
                some = block[:, rows]
                is_whole = np.array_equal(some, np.rint(some)) and largest * error < 0.5
                is_whole = is_whole and not is_rounded
                sizes = np.maximum(np.abs(some), floor)
                found[:, rows], left = self._filter(
                    some, sizes, 0 if is_whole else error, all_units
                )
                doubts.append(start + rows[left])
            values[:, window] = found[wanted]
        rows = np.concatenate(doubts)
        for start in range(0, len(rows), size):
            batch = rows[start : start + size]
            values[:, batch] = self._exactly(exact_rows(batch)).T[wanted]
        return values.T

    def on_rows(self, rows: Integers, all_units: bool = False) -> Bits:
        """The same at homogeneous rows."""
        if len(rows) * self._weights > _PRODUCTS_WORTH_A_FILTER and magnitude(rows) < 2**1000:
            is_whole = rows.dtype != object and (rows[:, -1] == 1).all()
            if is_whole:
                return self.on_arrays([rows[:, :-1]], rows.__getitem__, all_units)
            if self._size > 1:
                points = (rows[:, :-1] / rows[:, -1:]).astype(np.float64, copy=False)
                return self.on_arrays([points], rows.__getitem__, all_units, is_rounded=True)
        values = self._exactly(rows)
        return values if all_units else values[:, self._outputs]

    def _exactly(self, rows: Integers) -> Bits:
        values = np.zeros((len(rows), self._size), dtype=bool)
        features = rows
        for layer in self._layers:
            if not self._has_relu:
                features = layer.spec.features(rows, values)
            sums = layer.exact_sums(features)
            values[:, layer.places] = sums > 0 if layer.is_strict else sums >= 0
            if layer.is_relu:  # Its values are multiplied by the scale of their homogeneous row.
                features = np.hstack([np.maximum(0, sums), rows[:, -1:]])
        return values

    def _filter(
        self, block: Floats, sizes: Floats, error: float, all_units: bool
    ) -> tuple[Bits, Indices]:
        """Return each unit's value (rows) at each point (columns), and the points in doubt.

        `sizes` bound the coordinates, and `error` is their relative error, or 0 for whole numbers.
        """
        values = np.empty((self._size, block.shape[1]), dtype=bool)
        is_sure = np.ones(block.shape[1], dtype=bool) & np.isfinite(sizes).all(axis=0)
        is_whole, inputs = error == 0, (block, np.maximum(sizes, 1) if error == 0 else sizes)
        error = max(error, _ROUNDOFF)
        with np.errstate(all="ignore"):
            for layer in self._layers:
                features, sizes = inputs if layer.below else layer.features(*inputs, values)
                weights, biases, weight_sizes, bias_sizes = layer.in_floats
                sums = weights @ features
                sums += biases
                sizes = weight_sizes @ sizes + bias_sizes
                degree = layer.spec.kind.degree
                layer_error = degree * error + (len(features) + degree + 3) * _ROUNDOFF
                (np.greater if layer.is_strict else np.greater_equal)(sums, 0, values[layer.places])
                bounds = 2 * sizes * layer_error
                if is_whole or layer.reads_bits:
                    bounds[sizes < _FLOAT_EXACT / 2] = -1  # Whole numbers this small are exact.
                if (all_units or not layer.is_relu) and not bounds.max() < 0:
                    is_sure &= (np.abs(sums) > bounds).all(axis=0)
                if layer.is_relu:
                    sizes = np.maximum(sizes, 1) if is_whole else sizes
                    inputs, error = (np.maximum(sums, 0, out=sums), sizes), layer_error
        return values, np.flatnonzero(~is_sure)


class _UnitBlock:
    """Consecutive units that read the same features. `below` is the ReLU layer that it reads."""

    def __init__(self, architecture: Architecture, units: Sequence[Unit], places: slice) -> None:
        self.spec, self.places, self._inputs = (
            architecture.units[places.start],
            places,
            architecture.inputs,
        )
        self.reads_bits = self.spec.sources[0] >= self._inputs and not architecture.has_relu
        self.is_relu = self.is_strict = False
        self.below: _UnitBlock | None = None
        self._parameters = [unit.parameters for unit in units[places]]
        self._reach = max(sum(map(abs, row)) for row in self._parameters)

    def exact_sums(self, features: Integers) -> Integers:
        """Each unit's sum (columns) at homogeneous rows, times the denominator of its bias."""
        # Below 2^53 every product and partial sum is an integer that float64 holds exactly.
        if max(magnitude(features), 1) * max(self._reach, 1) < _FLOAT_EXACT:
            return (features.astype(np.float64) @ self._small_matrix).astype(np.int64)
        return np.column_stack([exact_product(features, row) for row in self._parameters])

    @cached_property
    def _small_matrix(self) -> Floats:
        return np.array(self._parameters, dtype=np.float64).T

    @cached_property
    def _scaled(self) -> tuple[Floats, list[int]]:
        """The parameters in floats, and the power of two by which each unit's were divided.

        That keeps long weights in range, and the layer above a ReLU unit makes up for it.
        """
        shifts = [*self.below._scaled[1], 0] if self.below else []
        if self._reach < 2**60 and not any(shifts):
            return self._small_matrix.T, [0] * len(self._parameters)
        rows, powers = [], []
        for row in self._parameters:
            whole = [w << shift for w, shift in zip(row, shifts, strict=True)] if shifts else row
            powers.append(max(0, max(map(int.bit_length, whole)) - 60))
            divisor = 1 << powers[-1]
            rows.append([weight / divisor for weight in whole])
        matrix = np.array(rows)
        return np.where(np.abs(matrix) < _TINY * _ROUNDOFF, 0, matrix), powers

    @cached_property
    def in_floats(self) -> tuple[Floats, ...]:
        """The weights and the column of biases, and then the sizes of both."""
        matrices = self._scaled[0], np.abs(self._scaled[0]) + _TINY
        return tuple(np.ascontiguousarray(m[:, k]) for m in matrices for k in (slice(-1), [-1]))

    def features(self, block: Floats, sizes: Floats, values: Bits) -> tuple[Floats, Floats]:
        """Return the monomials (rows) of its inputs and threshold sources, and their sizes."""
        direct, hidden = self._sources
        if len(direct) < len(block):
            block, sizes = block[direct], sizes[direct]
        if len(hidden):
            bits, ones = values[hidden].astype(np.float64), np.ones((len(hidden), sizes.shape[1]))
            block, sizes = (
                np.vstack([block, bits]) if len(direct) else bits,
                np.vstack([sizes, ones]),
            )
        if self.spec.kind.degree == 1:
            return block, sizes
        # With this floor no partial product of sizes underflows.
        return self._monomials(block), self._monomials(np.maximum(sizes, 2.0**-50))

    def _monomials(self, sources: Floats) -> Floats:
        padded = np.vstack([sources, np.ones(sources.shape[1])])
        products: Floats = reduce(np.multiply, (padded[factors] for factors in self._factors))
        return products

    @cached_property
    def _factors(self) -> Indices:
        """Row k holds each monomial's k-th factor, or -1 if it has fewer."""
        kind = self.spec.kind
        monomials = kind.monomials(len(self.spec.sources))
        return np.array([each + (-1,) * (kind.degree - len(each)) for each in monomials]).T

    @cached_property
    def _sources(self) -> tuple[Indices, Indices]:
        sources = np.array(self.spec.sources)
        return sources[sources < self._inputs], sources[sources >= self._inputs] - self._inputs
