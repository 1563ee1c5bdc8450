"""Named columns are matched by name, and arguments of the wrong type are refused."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from threshcap import InputError, Network, Unit, bounds, compare, convolution, gadget, realize

FRAME = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 0, 1, 0]})


@pytest.fixture(scope="module")
def network():
    return realize(FRAME[["a", "b"]], FRAME["y"]).network


@pytest.mark.parametrize("columns", ["ab", "ba", "yba"])
def test_columns_are_matched_by_name(network, columns):
    frame = FRAME[list(columns)]
    for points in frame, frame.to_records(index=False):
        assert network.evaluate(points).tolist() == [[0], [0], [1], [0]]
    assert network(frame.iloc[2]) == network(frame.iloc[2].to_dict()) == (1,)


def test_other_names_are_never_taken_silently(network):
    frame = FRAME[["a", "b"]]
    with pytest.raises(InputError, match="no column is named 'a'"):
        network.evaluate(frame.set_axis(["b", "c"], axis=1))
    with pytest.raises(InputError, match="pass an array to go by position"):
        network.evaluate(frame.set_axis(["p", "q"], axis=1))
    with pytest.raises(InputError, match="two columns"):
        network.evaluate(FRAME[["a", "b", "a"]])
    assert network.evaluate(pd.DataFrame(frame.to_numpy()))[2, 0] == 1


def test_numpy_weights_do_not_overflow():
    unit = Unit(np.array([2**62, 2**62]), np.int64(-1))
    assert Network(gadget("and").network.architecture, [unit])([1, 1]) == (1,)


@pytest.mark.parametrize(
    "call",
    [
        lambda net: Unit("11", 0),
        lambda net: Unit((0.5, 1), 0),
        lambda net: Unit((1, 1), None),
        lambda net: Unit((1, 1), 0.5),
        lambda net: Network("2-1", net.units),
        lambda net: Network(net.architecture, None),
        lambda net: Network(net.architecture, [(1, 1)]),
        lambda net: Network(net.architecture, net.units * 2),
        lambda net: Network(net.architecture, [Unit((1,), 0)]),
        lambda net: replace(net, input_names="ab"),
        lambda net: net(None),
        lambda net: net("10"),
        lambda net: net({0, 1}),
        lambda net: net.evaluate(3),
        lambda net: net.then(None),
        lambda net: net.beside(net, share_inputs="no"),
        lambda net: net.padded(4),
        lambda net: net.padded([2, True]),
        lambda net: net.save(None),
        lambda net: Network.load(None),
    ],
)
def test_wrong_types_are_refused(network, call):
    with pytest.raises(InputError):
        call(network)


JUNK = [object(), 1.5, b"4-1", {4: 1}, {4, 1}, [[4], [1]], [None], np.zeros((2, 2)), print]
CALLS = {
    "shape": lambda x: convolution(x, 2),
    "window": lambda x: convolution(4, x),
    "filters": lambda x: convolution(4, 2, filters=x),
    "shared": lambda x: convolution(4, 2, shared=x),
    "then": lambda x: convolution(4, 2, then=x),
    "bounds": bounds,
    **{
        key: lambda x, key=key: bounds("4-1", **{key: x})
        for key in ("degree", "weights", "fan_in", "steps", "skip", "cert", "plot")
    },
    "compare": lambda x: compare("4-1", x),
    "compare one": compare,
    "gadget": gadget,
    **{name: lambda x, name=name: gadget(name, x) for name in ("and", "equal", "piecewise")},
    "strong-stack": lambda x: gadget("strong-stack", x),
    **{
        key: lambda x, key=key: gadget("enrich", 4, 8, **{key: x})
        for key in ("recipe", "check", "seed", "short_selector", "export", "module")
    },
}


@pytest.mark.parametrize("name", CALLS)
def test_junk_is_refused_by_every_builder(name):
    for junk in JUNK:
        with pytest.raises(InputError):
            CALLS[name](junk)


@pytest.mark.parametrize("text", ["784-1,024-10", "784-1,200-10", "784,1,024,10"])
def test_a_comma_that_may_separate_thousands_is_refused(text):
    with pytest.raises(InputError, match="thousands"):
        bounds(text)


def test_mixed_separators_with_one_reading_are_accepted():
    assert bounds("4,3-1").architecture == (4, 3, 1)
