"""Between the floating-point weights of a descent and exact networks with small integer weights."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import compress
from operator import mul

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.matrices import Bits, Floats, Integers
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints, PointSet
from threshcap.models.units import Unit
from threshcap.solver.heuristics.float_network import (
    FloatLayer,
    FloatNetwork,
    ScaledPoints,
    can_descend,
)
from threshcap.solver.heuristics.training import Fit
from threshcap.solver.separability.fit_network import demands, fit_network, wrong_rows
from threshcap.solver.separability.weight_problem import with_bias

__all__ = ["exact_network", "float_weights", "simplified"]

# Past these, linear programs would take much longer than the descent did.
_MAX_REFITTED_WEIGHTS = 1500
_MAX_REFITTED_PRODUCTS = 3_000_000
_PRECISIONS = (*range(1, 13), 14, 16, 20, 26)  # In bits.
_SHARPNESS = 8
_LONG_WEIGHT = 2**16


def exact_network(fit: Fit) -> Network | None:
    """Return a network that is right wherever the fit is, unless floating point has misled."""
    network, points = fit.network, fit.network.points
    architecture, data = network.architecture, points.data
    values, wrong = network.true_values(fit.weights[None], network.all_rows)
    data = replace(data, labels=np.where(wrong[0].T, np.int8(DONT_CARE), data.labels))
    fires = np.empty((len(data.points), len(architecture.units)), dtype=bool)
    for layer in network.layers:
        fires[:, np.array(layer.nodes) - architecture.inputs] = values[layer][0].T > 0
    is_small = network.free.sum() <= min(_MAX_REFITTED_WEIGHTS, _MAX_REFITTED_PRODUCTS / len(fires))
    is_real = not any(layer.kind.values for layer in network.layers)
    refitted = (
        _refitted(fit, data, fires) if is_small and is_real and not architecture.has_relu else None
    )
    if refitted and _is_short(refitted):
        return refitted
    return _lightest(refitted, _rounded(fit, data, fires))


def _is_short(network: Network) -> bool:
    return all(abs(weight) < _LONG_WEIGHT for unit in network.units for weight in unit.weights)


def _lightest(*networks: Network | None) -> Network | None:
    return min(filter(None, networks), key=lambda network: network.weight_sum, default=None)


def _rounded(fit: Fit, data: LabelledPoints, fires: Bits) -> Network | None:
    """Round the weights as coarsely as the labels allow."""
    architecture, points = fit.network.architecture, fit.network.points
    if (bounded := _bounded_units(fit, data, fires)) is None:
        return None
    for bits in _PRECISIONS:
        points.deadline.check()
        units = _rounded_units(fit, bits) | bounded
        if len(units) < len(architecture.units):
            return None
        leaders = (
            node if spec.shares is None else spec.shares
            for node, spec in enumerate(architecture.units, architecture.inputs)
        )
        found = Network(architecture, tuple(units[node] for node in leaders))
        if _is_right(found, data):
            return found
        if len(bounded) == len(units):
            break
    return None


def simplified(network: Network, data: LabelledPoints, deadline: Deadline) -> Network | None:
    """Return the network if it computes the labels, with smaller weights if its own are long."""
    if not _is_right(network, data):
        return None
    architecture = network.architecture
    if _is_short(network) or not can_descend(architecture, len(data.points)):
        return network
    with suppress(Unfinished):
        fit = float_weights(FloatNetwork(architecture, ScaledPoints(data, deadline)), network)
        return _lightest(network, None if fit.errors else exact_network(fit))
    return network


def _is_right(network: Network, data: LabelledPoints) -> bool:
    """Test ever larger blocks of rows, since a coarse rounding fails early."""
    first = 0
    while first < len(data.points):
        rows = slice(first, first := 4 * first + 256)
        points = PointSet(data.points.rows_at(rows), data.points.names)
        part = replace(data, points=points, labels=data.labels[rows])
        if wrong_rows(network.architecture, part, network.activations(points)).any():
            return False
    return True


def _refitted(fit: Fit, data: LabelledPoints, fires: Bits) -> Network | None:
    """Fit the units to their truth tables by linear programs, under a fan-in on the same wires."""
    network, deadline = fit.network, fit.network.points.deadline
    architecture = network.architecture
    if not network.sparse_layers:
        return fit_network(architecture, data, fires, deadline)
    specs, used = [], []
    for node, spec in enumerate(architecture.units, architecture.inputs):
        wires = (fit.weights[network.places[node][1:]] != 0).tolist()
        wires[0] |= not any(wires)
        used.append(wires if spec.is_sparse else [True] * len(wires))
        specs.append(replace(spec, sources=tuple(compress(spec.sources, used[-1]))))
    pruned = Architecture.listed(architecture.inputs, specs, architecture.output_nodes)
    if (found := fit_network(pruned, data, fires, deadline)) is None:
        return None
    units = []
    for unit, wires in zip(found.units, used, strict=True):
        weights = iter(unit.weights)
        units.append(Unit(tuple(next(weights) if wire else 0 for wire in wires), unit.bias))
    return Network(architecture, tuple(units))


def _bounded_units(fit: Fit, data: LabelledPoints, fires: Bits) -> dict[int, Unit] | None:
    """The gates, and the units with finite weights, each with a bias that gives its table."""
    network, units = fit.network, dict[int, Unit]()
    architecture, deadline = network.architecture, network.points.deadline
    for group in architecture.weight_groups:
        spec, places = architecture.spec(group[0]), network.places[group[0]][1:]
        unit = spec.kind.fixed_unit(len(spec.sources))
        if spec.kind.values:
            steps = np.rint(fit.weights[places] / network.one[places]) * (places >= 0)
            weights = steps.astype(int).tolist()
            rows, table = demands(architecture, data, fires, group)
            unit = with_bias(rows, table, weights, spec.kind, deadline)
            if unit is None or not spec.kind.admits(unit):
                return None
        units |= dict.fromkeys(group, unit) if unit else {}
    return units


def _source_scales(layer: FloatLayer, exponents: dict[int, int]) -> tuple[Integers, Floats]:
    """Each column but the bias is `exact / 2**exponent - mean`, but for the inputs' basis."""
    hidden = list(layer.columns)[len(layer.terms.values) :]
    # A threshold unit's -1 or 1 is twice its 0 or 1, less 1.
    scales = np.array([exponents.get(monomial[0], -1) for monomial in hidden], dtype=int)
    means = [layer.kind.has_bias and monomial[0] not in exponents for monomial in hidden]
    return np.append(layer.terms.exponents, scales), np.append(layer.terms.mean, means)


def _rounded_units(fit: Fit, bits: int) -> dict[int, Unit]:
    """Round the units with real weights, each to about so many bits. Overflow leaves some out."""
    network, units = fit.network, dict[int, Unit]()
    relu_exponents: dict[int, int] = {}  # An exact ReLU is 2**exponent times its float.
    for layer in network.layers:
        if layer.kind.values or layer.kind.gate:
            continue
        terms, matrix = layer.terms, layer.matrix(fit.weights).astype(float)
        biases, weights, direct = matrix[:, 0], matrix[:, 1:], len(terms.mean)
        if terms.basis.ndim == 2:
            weights[:, :direct] = weights[:, :direct] @ terms.basis.T
        else:
            weights[:, :direct] *= terms.basis
        exponents, means = _source_scales(layer, relu_exponents)
        # Scale each unit so that its coarsest column, or its bias, is rounded by 2**-bits of it.
        coarsest = np.where(weights != 0, exponents, 0).max(axis=1, initial=0)
        shifts = bits + coarsest - np.frexp(abs(weights).max(axis=1))[1]
        if (shifts.max() - exponents.min()) > 900:
            break
        integers = np.rint(np.ldexp(weights, shifts[:, None] - exponents))
        offsets = biases - np.ldexp(integers, exponents - shifts[:, None]) @ means
        *origin, scale = terms.origin.tolist()
        for node, row, offset, shift in zip(
            layer.nodes, integers.tolist(), offsets.tolist(), shifts.tolist(), strict=True
        ):
            exact = [*map(int, row), 0]  # The last stands for the monomials that were left out.
            moved = Fraction(sum(map(mul, exact, origin)), scale)
            bias = round(Fraction(offset) * Fraction(2) ** shift - moved)
            columns = _weight_columns(network, node).tolist()
            units[node] = Unit(tuple(map(exact.__getitem__, columns)), bias)
            if layer.is_relu:
                relu_exponents[node] = shift
    return units


def _weight_columns(network: FloatNetwork, node: int) -> Integers:
    """For each of a unit's weights, its column after the bias, or -1 if it has none."""
    bias, weights = network.places[node][0], network.places[node][1:]
    return np.where(weights < 0, -1, weights - bias - 1)


def float_weights(network: FloatNetwork, exact: Network) -> Fit:
    """Return weights from which a descent goes on where an exact network stands."""
    flat, inputs = np.zeros(network.size, np.float32), network.architecture.inputs
    relu_exponents: dict[int, int] = {}
    for layer in network.layers:
        terms, direct = layer.terms, len(layer.terms.mean)
        exponents, means = _source_scales(layer, relu_exponents)
        inverse = np.linalg.pinv(terms.basis if terms.basis.ndim == 2 else np.diag(terms.basis))
        *origin, scale = terms.origin.tolist()
        for node, row in zip(layer.nodes, layer.matrix(flat), strict=True):
            unit, integers = exact.units[node - inputs], np.zeros(len(exponents) + 1, dtype=object)
            integers[_weight_columns(network, node)] = unit.weights
            pairs = zip(integers[:-1], exponents.tolist(), strict=True)
            scaled = [weight * Fraction(2) ** exponent for weight, exponent in pairs]
            bias = unit.bias + Fraction(sum(map(mul, integers, origin)), scale)
            largest = max(abs(bias), *map(abs, scaled)) or Fraction(1)
            shift = largest.numerator.bit_length() - largest.denominator.bit_length()
            row[1:] = [value / Fraction(2) ** shift for value in scaled]
            row[0] = float(bias / Fraction(2) ** shift) + row[1:] @ means
            row[1 : 1 + direct] = inverse @ row[1 : 1 + direct]
            norm = np.linalg.norm(row[1:]) or 1
            if layer.is_relu:
                extra = int(np.frexp(norm)[1])
                relu_exponents[node] = shift + extra
                row *= 2.0**-extra
            elif layer.kind.values:
                one = network.one[network.places[node][1:]]
                row *= np.linalg.norm(one * np.array(unit.weights)) / norm
            else:
                row *= _SHARPNESS / norm
    flat = flat[network.leaders].clip(network.low, network.high)
    return Fit(network, flat, int(network.true_values(flat[None], network.all_rows)[1].sum()))
