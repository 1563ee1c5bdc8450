"""The gradient of a network of noisy units, which is a smooth stand-in for the true network.

A threshold unit is taken as a coin with the values -1 and 1. If its sum has the mean z and the
variance s^2, the coin's mean is t / sqrt(1 + t^2), where t = z / s. The variance comes from the
coins that the unit reads, and from rounding finite weights at random. So the gradient penalises
reliance on a unit that is half on, or on a weight that lies between two allowed values. For real
weights s^2 is at least 1, and they sharpen by growing. A ReLU is (z + sqrt(z^2 + softness)) / 2.
"""

from typing import Any, NamedTuple

import numpy as np

from threshcap.models.base.matrices import Floats
from threshcap.solver.heuristics.float_network import Batch, FloatLayer, FloatNetwork, joined

__all__ = ["Loss", "loss_gradient"]


class Loss(NamedTuple):
    """A hinge on t at the outputs, which ends at the `margin`, times each row's `emphasis`.

    Each row's `leak` is added to the slope of the hidden units, so that saturated ones still move.
    `noise` is the least variance of a unit whose weights cannot grow.
    """

    emphasis: Floats
    leak: Floats
    margin: float
    noise: float
    softness: float


class _Pass(NamedTuple):
    """What the forward pass through one layer leaves for the backward pass."""

    matrix: Floats
    hidden: Any  # The means of the monomials of other units, if it reads any.
    spread: Any  # Their variances, if they are coins.
    precision: Any  # 1 / s, unless that is 1.
    t: Floats
    mean: Any  # Its units' means, and their derivatives by t, if another layer reads them.
    slope: Any


def loss_gradient(network: FloatNetwork, weights: Floats, batch: Batch, loss: Loss) -> Floats:
    """Back-propagate through both the means and the variances."""
    rounding, rounding_slope = (
        network.rounding_variance(weights) if network.is_finite else (weights, weights)
    )
    passes = _forward(network, weights, batch, loss, rounding)
    gradient = np.zeros(weights.shape, np.float32)
    by_mean: dict[FloatLayer, Floats] = {}
    for layer in reversed(network.layers):
        matrix, hidden, spread, precision, t, _, by_sum = passes[layer]
        if layer in by_mean:
            by_sum += loss.leak
            by_sum *= by_mean[layer]
        if (signs := batch.signs.get(layer)) is not None:
            hinge = np.maximum(np.minimum(signs * t - loss.margin, 0), -1) * signs * loss.emphasis
            by_sum = by_sum + hinge if layer in by_mean else hinge
        elif layer not in by_mean:
            continue
        part, direct = layer.matrix(gradient), batch.terms[layer]
        if precision is not None:
            by_sum *= precision
            by_variance = by_sum * t * precision  # Minus twice the derivative.
        np.matmul(by_sum, direct.T, out=part[..., : len(direct)])
        if layer.kind.values and network.is_finite:
            part -= by_variance.sum(axis=2, keepdims=True) * layer.matrix(rounding_slope)
        if hidden is None:
            continue
        matrix, part = matrix[..., len(direct) :], part[..., len(direct) :]
        part += by_sum @ (hidden if layer.kind.has_bias else hidden + 1).transpose(0, 2, 1)
        back = _transposed_product(matrix, by_sum)
        if spread is not None:
            part -= matrix * (by_variance @ spread.transpose(0, 2, 1))
            through_variance = _transposed_product(matrix * matrix, by_variance)
            through_variance *= hidden
            back += through_variance
        if layer.factors is not None:
            read = joined([passes[below].mean for below in layer.reads])
            back = layer.factors.T @ (back * (hidden + 1)) / (read + 1.000002)
        first = 0
        for below in layer.reads:
            share = back[:, first : (first := first + len(below.nodes))]
            by_mean[below] = by_mean[below] + share if below in by_mean else share
    if network.is_tied:
        places = (network.leaders + network.size * np.arange(len(weights))[:, None]).ravel()
        gradient.ravel()[:] = np.bincount(places, gradient.ravel())[places]
    gradient *= network.free
    return gradient


def _forward(
    network: FloatNetwork, weights: Floats, batch: Batch, loss: Loss, rounding: Floats
) -> dict[FloatLayer, _Pass]:
    means: dict[FloatLayer, Floats] = {}
    variances: dict[FloatLayer, Floats] = {}
    passes = {}
    for layer in network.layers:
        matrix, direct = layer.matrix(weights), batch.terms[layer]
        hidden = layer.hidden_terms(means) if layer.reads else None
        t = layer.sums(matrix, direct, hidden)
        variance: Any = np.float32(loss.noise) if layer.kind.values or layer.kind.gate else None
        if layer.kind.values and network.is_finite:
            variance += layer.matrix(rounding).sum(axis=2, keepdims=True)
        spread = precision = slope = None
        if hidden is not None and not network.architecture.has_relu:
            if layer.factors is None:
                spread = joined([variances[below] for below in layer.reads])
            else:
                spread = abs(1 - hidden * hidden)
            least = 1 if variance is None else variance
            variance = np.square(matrix[..., len(direct) :]) @ spread + least
        if variance is not None:
            precision = 1 / np.sqrt(variance)
            t *= precision
        if layer.is_relu:
            root = np.sqrt(t * t + loss.softness)
            means[layer] = 0.5 * (t + root)
            slope = means[layer] / root
        elif layer.is_read:
            rest = t * t
            rest += 1
            variances[layer] = np.divide(1, rest, out=rest)
            slope = np.sqrt(rest)
            means[layer] = t * slope
            slope *= rest
        passes[layer] = _Pass(matrix, hidden, spread, precision, t, means.get(layer), slope)
    return passes


def _transposed_product(matrix: Floats, values: Floats) -> Floats:
    """With one unit this is an outer product, at which NumPy's `matmul` is slow."""
    transposed = matrix.transpose(0, 2, 1)
    return transposed * values if values.shape[1] == 1 else transposed @ values
