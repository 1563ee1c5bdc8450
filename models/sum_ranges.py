"""Units' weighted sums: their exact values, and bounds on their size."""

from collections.abc import Sequence
from fractions import Fraction
from math import prod

import numpy as np

from threshcap.models.base.matrices import Integers
from threshcap.models.network import Network, unit_terms

__all__ = ["Polynomial", "exact_sums", "is_relu", "largest_sums", "polynomials"]

# Integer factors, each with the nodes whose product it multiplies. The last is the bias.
Polynomial = list[tuple[int, list[int]]]


def is_relu(network: Network, node: int) -> bool:
    """Whether this node is a ReLU unit."""
    architecture = network.architecture
    is_hidden = node >= architecture.inputs and node not in architecture.output_nodes
    return architecture.has_relu and is_hidden


def polynomials(network: Network) -> dict[int, Polynomial]:
    """Return each unit's weighted sum by node, multiplied by the denominator of its bias."""
    architecture = network.architecture
    return {
        node: [
            *((weight * unit.bias.denominator, nodes) for weight, nodes in unit_terms(unit, spec)),
            (unit.bias.numerator, []),
        ]
        for node, (unit, spec) in enumerate(
            zip(network.units, architecture.units, strict=True), architecture.inputs
        )
    }


def largest_sums(
    network: Network, sums: dict[int, Polynomial], sizes: Sequence[int | Fraction]
) -> dict[int, int | Fraction]:
    """Bound the absolute value of each unit's partial sums, if input k is at most `sizes[k]`."""
    values, largest = list(sizes), {}
    for node, terms in sums.items():
        largest[node] = sum(abs(factor) * prod(values[n] for n in nodes) for factor, nodes in terms)
        values.append(largest[node] if is_relu(network, node) else 1)
    return largest


def exact_sums(network: Network, rows: Integers) -> dict[int, tuple[Integers, Integers]]:
    """Evaluate each unit's polynomial at homogeneous rows, as numerators and denominators."""
    *values, scale = rows.astype(object).T
    found = {}
    for node, terms in polynomials(network).items():
        degree = max(1, *(len(nodes) for _, nodes in terms))
        total = np.zeros(len(rows), dtype=object)
        for factor, nodes in terms:
            total += prod([*(values[n] for n in nodes), *[scale] * (degree - len(nodes))]) * factor
        found[node] = total, scale**degree
        values.append(np.where(total >= 0, total if is_relu(network, node) else scale, 0))
    return found
