"""`--start`: a network that fits is never made worse, and any other never changes the answer."""

from itertools import product

import numpy as np
import pytest

from threshcap import InputError, Network, realize, width
from threshcap.solver import portfolio
from threshcap.solver.minimize import width as width_search

AND = {
    "layers": [
        [{"weights": [1, 0], "bias": -1}, {"weights": [0, 1], "bias": -1}],
        [{"weights": [1, 1], "bias": -2}],
    ]
}
SIGNS = {
    "layers": [
        [{"weights": [1, 1], "bias": -1}, {"weights": [-1, -1], "bias": 1}],
        [{"weights": [1, 1], "bias": -2}],
    ]
}
POINTS = list(product((0, 1), repeat=2))
XOR = [0, 1, 1, 0]


@pytest.fixture
def no_search(monkeypatch):
    monkeypatch.setattr(portfolio, "METHODS", ())


@pytest.mark.parametrize(
    "options",
    [
        {"arch": "2-2-1"},
        {"arch": "2-5-1"},
        {"arch": "2-3-2-1"},
        {"arch": "2-3-1", "skip": True},
        {"arch": "2-3-1", "degree": 2},
        {"arch": "2-4-1", "weights": "sign"},
        {"arch": "2-3-1", "weights": "sign", "degree": 1, "readout": "and"},
        {"arch": "2-5-1", "readout": "majority"},
        {"arch": "2-4-1", "fan_in": 2},
        {"arch": "2-3-1", "minimize": "errors"},
    ],
    ids=str,
)
def test_a_fitting_start_needs_no_search(options, no_search):
    result = realize(POINTS, XOR, start=SIGNS, **options)
    assert (result.verdict, result.basis) == ("yes", "certified")
    assert str(result.network.architecture).startswith(options["arch"])


def test_classes_in_the_other_order_and_columns_by_name(no_search):
    import pandas as pd

    assert realize(POINTS, [1, 0, 0, 1], arch="2-2-1", start=SIGNS)
    one_way = Network.load(
        {"layers": [[{"weights": [1, -1], "bias": -1}], [{"weights": [1], "bias": -1}]]}
    )
    named = Network(one_way.architecture, one_way.units, input_names=("b", "a"))
    assert realize(
        pd.DataFrame(POINTS, columns=["a", "b"]), [0, 1, 0, 0], arch="2-1-1", start=named
    )


def test_a_wrong_or_wider_start_leaves_the_answer_right():
    assert realize(POINTS, XOR, arch="2-2-1", start=AND).verdict == "yes"
    assert realize(POINTS, XOR, arch="2-1-1", start=SIGNS).verdict == "no"
    assert width(POINTS, XOR, start=AND).upper == 2
    assert width(POINTS, [0, 0, 0, 1], start=AND).upper == 1


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"weights": "nonnegative"}, "nonnegative weights"),
        ({"hidden": "relu"}, "--hidden threshold"),
    ],
)
def test_a_start_against_the_options_is_not_used(options, reason):
    with pytest.warns(UserWarning, match=f"--start is not used: .*{reason}"):
        result = realize(POINTS, XOR, arch="2-2-1", start=SIGNS, **options)
    assert result.verdict == realize(POINTS, XOR, arch="2-2-1", **options).verdict


@pytest.mark.parametrize(
    ("data", "arch", "message"),
    [("parity:3", "3-2-1", "has 2 inputs"), ("parity:2", None, "give an --arch")],
)
def test_refusals(data, arch, message):
    with pytest.raises(InputError, match=message):
        realize(data, arch=arch, start=SIGNS)


def test_a_trained_model_bounds_the_width_with_small_weights(monkeypatch, checks_allowed):
    from sklearn.neural_network import MLPClassifier

    points = np.random.default_rng(0).integers(-50, 50, (200, 3))
    labels = (abs(points[:, 0]) + abs(points[:, 1]) < 45).astype(int)
    model = MLPClassifier([9], solver="lbfgs", max_iter=2000, random_state=0).fit(points, labels)
    labels = model.predict(points)
    monkeypatch.setattr(width_search, "narrower_networks", lambda *_: iter(()))
    monkeypatch.setattr(width_search.WidthBracket, "_climb", lambda _: (None for _ in range(10**9)))
    result = width(points, labels, hidden="relu", start=model, time_limit=checks_allowed(500))
    assert result.upper <= 9
    assert max(abs(weight) for unit in result.network.units for weight in unit.weights) < 2**20
