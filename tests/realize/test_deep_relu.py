"""ReLU networks of any depth, and with several outputs."""

from fractions import Fraction
from itertools import pairwise, product
from random import Random

import pytest

from threshcap import InputError, Network, bounds, count, realize, storage, vcdim, verify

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


def test_a_deep_network_with_several_outputs_is_found_and_exported(tmp_path):
    points = list(product(range(-3, 4), repeat=2))
    labels = [[int(abs(x) + abs(y) <= 2), int(x * y > 0)] for x, y in points]
    files = {"export": tmp_path / "deep.onnx", "plot": tmp_path / "deep.png"}
    result = realize(points, labels, arch="2-6-4-2", hidden="relu", **files)
    assert (result.basis, result.network.evaluate(points).tolist()) == ("certified", labels)
    assert max(abs(weight) for unit in result.network.units for weight in unit.weights) < 2**14
    assert Network.load(files["export"]).evaluate(points).tolist() == labels
    assert "h2_" in str(result)
    assert realize(points, labels, arch=result.network.architecture).verdict == "yes"


def test_a_deep_network_is_never_refuted():
    result = realize("parity:2", arch="2-1-1-1", hidden="relu")
    assert (result.verdict, "only one hidden layer" in result.reason) == ("unknown", True)
    fewest = realize("parity:2", arch="2-1-1-1", hidden="relu", minimize="errors")
    assert (fewest.verdict, len(fewest.given_up), fewest.optimal) == ("unknown", 1, False)
    assert realize([[0], [0]], [0, 1], arch="1-2-2-1", hidden="relu").verdict == "no"


@pytest.mark.parametrize("command", [count, bounds, vcdim, storage])
def test_other_commands_refuse_the_depth(command):
    with pytest.raises(InputError, match="--hidden threshold"):
        command("2-2-2-1", hidden="relu", **{"points": [4]} if command is storage else {})
