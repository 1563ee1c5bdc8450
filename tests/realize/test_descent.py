"""Gradient descent alone, on planted networks of every kind. Its effort is counted in slices."""

from dataclasses import replace
from itertools import count, islice

import networkx as nx
import numpy as np
import pytest

from threshcap import convolution, realize
from threshcap.api.questions import NetworkKind
from threshcap.models.base.deadline import Deadline
from threshcap.models.formats.read import Reading, read_labelled
from threshcap.models.network import Network
from threshcap.models.units import Unit
from threshcap.proofs.answers.decide import Finding, check
from threshcap.solver.heuristics import exact_weights
from threshcap.solver.heuristics.float_network import FloatNetwork, ScaledPoints
from threshcap.solver.heuristics.gradient_descent import (
    descent_search,
    fewer_errors,
    narrower_networks,
)
from threshcap.solver.heuristics.noisy_units import Loss, _forward, loss_gradient
from threshcap.solver.runtime.time_slices import finish

# An output that another reads, a unit that none reads, and a unit of its own kind.
TANGLE = nx.DiGraph(
    [
        ("a", "u"),
        ("b", "u"),
        ("c", "v"),
        ("d", "v"),
        ("u", "w"),
        ("v", "w"),
        ("a", "w"),
        ("u", "y"),
        ("w", "y"),
        ("d", "y"),
    ]
)
TANGLE.nodes["v"]["restriction"] = "ternary"
KINDS = [
    ("4-3-1", {}),
    ("4-3-2-2", {}),
    ("4-3-1", {"hidden": "relu"}),
    ("4-3-3-2", {"hidden": "relu"}),
    ("4-3-1", {"weights": "sign"}),
    ("4-3-1", {"weights": "ternary", "bias": False}),
    ("4-1", {"weights": "-3..5"}),
    ("4-2-1", {"weights": "ternary", "degree": 2, "skip": True}),
    ("4-3-1", {"weights": "nonnegative"}),
    ("4-3-1", {"fan_in": 2}),
    ("4-3-1", {"readout": "and"}),
    ("4-3-1", {"readout": "or", "weights": "ternary"}),
    ("4-3-1", {"readout": "majority", "skip": True}),
    ("4-2-1", {"degree": 2}),
    ("4-2-1", {"bias": False, "skip": True}),
    (convolution(4, 2), {}),
    (convolution(4, 2), {"weights": "-2..2"}),
    (TANGLE, {}),
]
every_kind = pytest.mark.parametrize(("arch", "options"), KINDS, ids=str)


def planted(arch, options, rows=60, seed=0):
    """The architecture, and points with the balanced labels of a random network."""
    architecture = NetworkKind(**options, takes_deep_relu=True).wiring(arch).architecture
    generator = np.random.default_rng(seed)
    points = generator.integers(-40, 41, (rows, architecture.inputs))
    while True:
        units = []
        for spec in architecture.units:
            kind = spec.kind
            allowed = kind.values or range(0 if kind.restriction == "nonnegative" else -9, 10)
            weights = generator.choice(allowed, kind.weight_count(len(spec.sources)))
            weights[generator.permutation(len(weights))[kind.fan_in or len(weights) :]] = 0
            unit = Unit(weights.tolist(), int(generator.integers(-6, 3)) * kind.has_bias)
            shared = spec.shares and units[spec.shares - architecture.inputs]
            units.append(kind.fixed_unit(len(spec.sources)) or shared or unit)
        labels = Network(architecture, tuple(units)).evaluate(points)
        if (abs(labels.mean(axis=0) - 0.5) < 0.3).all():
            return architecture, read_labelled(points, labels, Reading())


def found(architecture, data, slices=20_000):
    deadline = Deadline().with_budget(slices, "not found", count().__next__)
    network = finish(descent_search(architecture, data, Deadline()), deadline)
    assert check(Finding(architecture, network), data, Deadline()).basis == "certified"
    return network


@every_kind
@pytest.mark.parametrize("refits", [True, False])
def test_a_planted_network_is_found(arch, options, refits, monkeypatch):
    if not refits:  # As for a large network, whose weights are only rounded.
        monkeypatch.setattr(exact_weights, "_MAX_REFITTED_WEIGHTS", 0)
    network = found(*planted(arch, options))
    assert max(abs(weight) for unit in network.units for weight in unit.weights) < 2**24


@every_kind
def test_the_gradient_is_that_of_the_loss(arch, options):
    architecture, data = planted(arch, options, rows=12)
    network = FloatNetwork(architecture, ScaledPoints(data, Deadline()))
    generator, batch = np.random.default_rng(0), network.all_rows
    weights = network.random_weights(1, generator).astype(float)
    loss = Loss(np.ones((1, 1, 12)), np.zeros((1, 1, 12)), 1.2, 0.3, 0.3)

    def value(weights):
        passes = _forward(network, weights, batch, loss, network.rounding_variance(weights)[0])
        short = [(1.2 - signs * passes[layer].t).clip(0) for layer, signs in batch.signs.items()]
        return sum(np.where(s < 1, s * s / 2, s - 0.5).sum() for s in short)

    direction = generator.normal(size=network.size)[network.leaders] * network.free * 1e-6
    copies = np.bincount(network.leaders)[network.leaders]
    slope = (loss_gradient(network, weights, batch, loss)[0] * direction / copies).sum()
    assert value(weights + direction) - value(weights - direction) == pytest.approx(
        2 * slope, rel=1e-2
    )


def test_a_tall_table_is_fitted_in_batches():
    found(*planted("5-3-1", {}, rows=8000))


@pytest.mark.parametrize("hidden", ["threshold", "relu"])
@pytest.mark.parametrize(("factor", "offset"), [(1, 10**30), (10**-9, 0), (10**200, 7)])
def test_far_and_tiny_points(hidden, factor, offset):
    from fractions import Fraction

    architecture, data = planted("4-3-1", {"hidden": hidden})
    points = data.points.rows[:, :-1].astype(object) * Fraction(str(factor)) + offset
    found(architecture, read_labelled(points.tolist(), data.labels, Reading()))


def test_the_search_is_reproducible():
    question = planted("4-3-2-2", {})
    assert found(*question) == found(*question)


def test_the_width_falls_to_that_of_the_planted_network():
    architecture, data = planted("6-3-1", {}, rows=400)
    best = [None]
    networks = narrower_networks(
        architecture.with_hidden_width(1), data, Deadline(), lambda: (3, best[-1])
    )
    for network in filter(None, islice(networks, 20_000)):
        best.append(network)
    assert best[-1].widths == (6, 3, 1)


def test_the_errors_fall_to_the_flipped_labels():
    architecture, data = planted("6-3-1", {}, rows=400)
    flipped = replace(data, labels=data.labels ^ (np.arange(400) < 15)[:, None])
    *_, best = filter(None, islice(fewer_errors(architecture, flipped, Deadline()), 1500))
    assert (best.evaluate(data.points.rows[:, :-1]) != flipped.labels).sum() <= 15


def test_errors_fall_even_if_the_exact_question_stays_open(checks_allowed):
    _, data = planted("12-4-1", {}, rows=600)
    labels = data.labels[:, 0] ^ (np.arange(600) < 30)
    limit = checks_allowed(4000)
    result = realize(
        data.points.rows[:, :-1], labels, arch="12-4-1", minimize="errors", time_limit=limit
    )
    assert len(result.given_up) < 60
