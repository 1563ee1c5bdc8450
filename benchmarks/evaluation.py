"""`Network.evaluate`, which is exact, beside the same layers in NumPy's floats."""

from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd
from clock import cpu_of

import threshcap

# The name, the widths, the hidden units, the rows, their form, and the target as a ratio.
CASES = [
    ("floats", (10, 1), None, 10**6, np.asarray, 3),
    ("floats", (10, 8, 1), None, 10**6, np.asarray, 3),
    ("floats with two decimals", (10, 1), None, 10**6, partial(np.round, decimals=2), 3),
    ("a frame", (10, 8, 1), None, 10**6, pd.DataFrame, 3),
    ("floats, ReLU", (10, 8, 1), "relu", 10**6, np.asarray, 3),
    ("float32, ReLU", (784, 256, 10), "relu", 10**4, np.float32, 15),
]


def in_numpy(layers, hidden, points):
    values = np.asarray(points)
    for weights, biases in layers[:-1]:
        sums = values @ weights + biases
        values = np.maximum(sums, 0) if hidden else sums >= 0
    return values @ layers[-1][0] + layers[-1][1] >= 0


def measurements():
    """Yield each case's name, our seconds, NumPy's seconds, and the target for their ratio."""
    generator = np.random.default_rng(0)
    for name, widths, hidden, rows, form, target in CASES:
        layers = [(generator.normal(size=s), generator.normal(size=s[1])) for s in pairwise(widths)]
        units = [
            [{"weights": w.tolist(), "bias": b} for w, b in zip(weights.T, biases, strict=True)]
            for weights, biases in layers
        ]
        network = threshcap.Network.load({"layers": units} | ({"hidden": hidden} if hidden else {}))
        points = form(generator.normal(size=(rows, widths[0])))
        runs = partial(network.evaluate, points), partial(in_numpy, layers, hidden, points)
        ours, theirs = (min(cpu_of(run)[0] for _ in range(3)) for run in runs)
        assert (runs[0]() != runs[1]()).mean() < 1e-4, name
        yield f"{'-'.join(map(str, widths))} on {rows:,} rows of {name}", ours, theirs, target
