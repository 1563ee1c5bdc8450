"""What a user would otherwise write, in a few lines of NumPy, SciPy, z3 or sympy.

They work in floating point or on bounded weights, and none of them gives a proof.
"""

from itertools import combinations, combinations_with_replacement, count, pairwise, product

import numpy as np
import pandas as pd
import peers
import sympy
import z3
from scipy.optimize import linprog


def cube(inputs):
    return np.array([bits[::-1] for bits in product((0, 1), repeat=inputs)])


def signed_rows(points, labels):
    rows = np.column_stack([points, np.ones(len(points))]).astype(float)
    return rows * np.where(labels, 1, -1)[:, None]


def is_separable(points, labels):
    rows = signed_rows(points, labels)
    return linprog(np.zeros(rows.shape[1]), -rows, -np.ones(len(rows)), bounds=(None, None)).success


def table(path):
    frame = pd.read_csv(path)
    return pd.get_dummies(frame.iloc[:, :-1]).to_numpy(float), frame.iloc[:, -1].to_numpy() == 1


def table_is_separable(path):
    return is_separable(*table(path))


def table_is_weakly_separable(path):
    """Konis's linear program, which R's detectseparation solves."""
    rows = signed_rows(*table(path))
    return -linprog(-rows.sum(axis=0), -rows, np.zeros(len(rows)), bounds=(-1, 1)).fun > 1e-6


def least_width(literal, inputs):
    points = list(map(tuple, cube(inputs).tolist()))
    labels = [int(literal, 16) >> row & 1 for row in range(len(points))]
    return next(k for k in count(1) if peers.verdict("z3", [inputs, k, 1], points, labels) == "yes")


def threshold_tables(inputs):
    """Every truth table of one unit, from all weights up to the published bound."""
    bound, points, tables = peers.CUBE_WEIGHT[inputs], cube(inputs), []
    sums = np.array(list(product(range(-bound, bound + 1), repeat=inputs)), np.int8) @ points.T
    for threshold in range(-bound * inputs, bound * inputs + 2):
        tables.append(np.unique((sums >= threshold) @ (1 << np.arange(len(points)))))
    return np.unique(np.concatenate(tables))


def network_tables(inputs, width):
    """Every truth table of one hidden layer. Each hidden unit is off at the first point."""
    full, units = (1 << 2**inputs) - 1, threshold_tables(inputs)
    units, is_computed = units[units % 2 == 0], np.zeros(2**2**inputs, dtype=bool)
    gates = threshold_tables(width)[:, None] >> np.arange(2**width) & 1
    for chosen in combinations_with_replacement(units.tolist(), width - 1):
        cells = [np.full(len(units), full)]
        for unit in [*chosen, units]:
            cells = [cell & ~unit for cell in cells] + [cell & unit for cell in cells]
        is_computed[gates @ np.array(cells)] = True
    return np.flatnonzero(is_computed)


def census(inputs):
    sizes = [0, len(threshold_tables(inputs))]
    while sizes[-1] < 2**2**inputs:
        sizes.append(len(network_tables(inputs, len(sizes))))
    return [wider - narrower for narrower, wider in pairwise(sizes)]


def vc_dimension(inputs, width):
    tables = network_tables(inputs, width)
    for size in range(int(np.log2(len(tables))), 0, -1):
        for rows in combinations(range(2**inputs), size):
            if len(np.unique(tables & sum(1 << row for row in rows))) == 2**size:
                return size
    return 0


def regions(path):
    """Add the hyperplanes one by one, with a linear program for each side of each region."""
    normals, signs = pd.read_csv(path).to_numpy(float), [[1]]
    for size in range(2, len(normals) + 1):
        sides = ([*known, side] for known in signs for side in (1, -1))
        zeros, ones = np.zeros(normals.shape[1]), np.ones(size)
        signs = [
            side
            for side in sides
            if linprog(zeros, -normals[:size] * np.c_[side], -ones, bounds=(None, None)).success
        ]
    return 2 * len(signs)


def storage(inputs, sizes, trials):
    draw = np.random.default_rng(0).normal
    return [
        sum(is_separable(draw(size=(size, inputs)), draw(size=size) > 0) for _ in range(trials))
        for size in sizes
    ]


def best_three_layers(nodes):
    first, second = np.ogrid[1:nodes, 1:nodes]
    third = nodes - first - second
    return int(
        (first * first * second + np.minimum(first, second) * second * third)[third > 0].max()
    )


def proved_by_z3(claim, names):
    """`claim` takes real variables, which are assumed positive."""
    variables, solver = z3.Reals(names), z3.SolverFor("QF_NRA")
    solver.add(*(x > 0 for x in variables), z3.Not(claim(*variables)))
    return solver.check() == z3.unsat


def maximum_by_sympy(function, high):
    x = sympy.Symbol("x", real=True)
    return sympy.maximum(function(x), x, sympy.Interval(0, high))


def model_is_right(model, path):
    import onnxruntime

    points, labels = table(path)
    session = onnxruntime.InferenceSession(model)
    predicted = session.run(None, {session.get_inputs()[0].name: points.astype(np.float32)})[0]
    return bool((predicted.ravel() == labels).all())
