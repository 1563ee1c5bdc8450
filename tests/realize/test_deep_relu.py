"""ReLU networks of any depth, and with several outputs."""

from fractions import Fraction
from itertools import pairwise, product
from random import Random

import pytest

from threshcap import Network, verify

POINTS = list(product([-2, Fraction(1, 3), 5], repeat=3))


def random_layers(seed, size):
    random = Random(seed)
    return [
        [
            {
                "weights": [random.randint(-size, size) for _ in range(below)],
                "bias": f"{random.randint(-size, size)}/{random.randint(1, 3)}",
            }
            for _ in range(above)
        ]
        for below, above in pairwise([3, 4, 3, 3, 2])
    ]


def by_hand(layers, values):
    for layer in layers:
        sums = [
            sum(w * x for w, x in zip(unit["weights"], values, strict=True))
            + Fraction(unit["bias"])
            for unit in layer
        ]
        values = [max(0, total) for total in sums]
    return [int(total >= 0) for total in sums]


@pytest.mark.parametrize(("seed", "size"), list(product(range(4), [3, 10**9])))
def test_a_deep_network_is_evaluated_saved_and_certified(seed, size, tmp_path):
    layers = random_layers(seed, size)
    network = Network.load({"layers": layers, "hidden": "relu"})
    labels = [by_hand(layers, point) for point in POINTS]
    assert network.evaluate(POINTS).tolist() == labels
    network.save(tmp_path / "deep.json")
    assert Network.load(tmp_path / "deep.json") == network
    assert verify(network, against=POINTS, labels=labels).basis == "certified"
    labels[5][1] ^= 1
    assert verify(network, against=POINTS, labels=labels).verdict == "no"
