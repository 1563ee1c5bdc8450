"""One neuron on large tables and with finite weights, beside scikit-learn, SciPy and CP-SAT.

Our times are for a call from Python on an array, with the check. The peers prove nothing.
"""

import warnings
from functools import partial
from typing import NamedTuple

import numpy as np
from clock import cpu_of

import threshcap

SIGNS = (-1, 1)


class Row(NamedTuple):
    """The target is in B, or else a multiple of the peer's time."""

    name: str
    ours: float
    peer: str
    theirs: float
    most_b: float | None = None
    most_ratio: float | None = None


def planted(random, points):
    sums = points @ random.normal(size=points.shape[1])
    return sums > np.median(sums)


def logistic_regression(points, labels):
    """Fit with next to no penalty, and count the errors. It may leave some on separable rows."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import scale

    with warnings.catch_warnings(action="ignore"):
        points = scale(points)
        return LogisticRegression(C=1e6, max_iter=200).fit(points, labels).score(points, labels)


def least_squares_witness(points, labels):
    from scipy.optimize import nnls

    ones = np.ones(len(points))
    signed = np.column_stack([points / points.max(), ones]) * np.where(labels, 1, -1)[:, None]
    return nnls(np.column_stack([signed, ones]).T, np.eye(signed.shape[1] + 1)[-1])


def cp_sat(points, labels, values, minimize=False):
    """Whether integer points have weights among the values; or else their least absolute sum."""
    from ortools.sat.python import cp_model

    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    domain, reach = cp_model.Domain.from_values(values), int(abs(points).sum(1).max()) * values[-1]
    weights = [model.new_int_var_from_domain(domain, "") for _ in points.T]
    threshold = model.new_int_var(-reach, reach + 1, "")
    for point, label in zip(points.tolist(), labels, strict=True):
        total = cp_model.LinearExpr.weighted_sum(weights, point)
        model.add(total >= threshold if label else total < threshold)
    if minimize:
        sizes = [model.new_int_var(0, values[-1], "") for _ in weights]
        for size, weight in zip(sizes, weights, strict=True):
            model.add(size >= weight)
            model.add(size >= -weight)
        model.minimize(sum(sizes))
        solver.parameters.linearization_level = 2
    solver.parameters.num_workers = 1
    fits = solver.solve(model) == cp_model.OPTIMAL
    return round(solver.objective_value) if minimize else fits


def large_tables(random):
    wide, tall = partial(random.integers, 256, size=(5000, 784), dtype=np.uint8), (10**6, 10)
    for name, draw, is_separable, most_b in [
        ("2,000 x 1,000 floats", partial(random.normal, size=(2000, 1000)), True, 6),
        ("5,000 x 784 bytes", wide, True, 6),
        ("5,000 x 784 bytes", wide, False, 20),
        ("1,000,000 x 10 integers", partial(random.integers, -999, 999, tall), True, 5),
        ("1,000,000 x 10 integers", partial(random.integers, -999, 999, tall), False, 2),
        ("1,000,000 x 10 floats", partial(random.normal, size=tall), True, 12),
        ("1,000,000 x 10 floats", partial(random.normal, size=tall), False, 2),
    ]:
        points = draw()
        labels = planted(random, points) if is_separable else random.random(len(points)) < 0.5
        ours, result = cpu_of(partial(threshcap.realize, points, labels, jobs=1))
        assert (bool(result), result.basis) == (is_separable, "certified"), name
        peer, solve = "scikit-learn", logistic_regression
        if draw is wide and not is_separable:
            peer, solve = "SciPy's nnls", least_squares_witness
        theirs, _ = cpu_of(partial(solve, points, labels))
        yield Row(
            f"{name}, {'separable' if result else 'random labels'}", ours, peer, theirs, most_b
        )


def weak_separation(random):
    """Ten measurements and 40 groups, in five of which the label never varies."""
    groups, labels = random.integers(40, size=20_000), random.random(20_000) < 0.5
    points = np.hstack([random.normal(size=(20_000, 10)).round(2), np.eye(40)[groups, 1:]])
    labels[groups < 5] = True
    ours, result = cpu_of(partial(threshcap.realize, points, labels, weak=True, jobs=1))
    assert len(result.on_plane) == (groups >= 5).sum()
    theirs, _ = cpu_of(partial(logistic_regression, points, labels))
    yield Row("`--weak`, 20,000 x 49", ours, "scikit-learn", theirs)


def storage_curves():
    """CP-SAT gets the same trials and bisection, with the points rounded to 20 binary places."""
    from threshcap.models.architecture import Architecture
    from threshcap.solver.sampling.storage import YES, Trials

    def fits(architecture, data, deadline):
        rows = data.points.rows
        return cp_sat(rows[:, :-1] * 2**20 // rows[:, -1:], data.labels[:, 0], SIGNS)

    for inputs, sizes, most_ratio in (20, (12, 16, 20, 24), 0.5), (30, (18, 24, 30, 36), 1):
        ask = partial(threshcap.storage, points=sizes, trials=20, weights="sign", jobs=1)
        ours, result = cpu_of(partial(ask, f"{inputs}-1"))
        run = Trials(Architecture.layered([inputs, 1]), sizes, 0, 60, fits).run
        theirs, verdicts = cpu_of(lambda run=run: [run(trial, [0]) for trial in range(20)])
        assert (np.array(verdicts) == YES).sum(0).tolist() == [row.yes for row in result.rows]
        name = f"`storage {inputs}-1 --weights sign`, 20 trials"
        yield Row(name, ours, "CP-SAT", theirs, most_ratio=most_ratio)


def integer_weights(random):
    for name, points in [
        ("34 x 30 integers", random.integers(-999, 999, (34, 30))),
        ("46 x 40 integers", random.integers(-999, 999, (46, 40))),
        ("50 x 50 bits", random.integers(2, size=(50, 50))),
        ("60 x 50 signs", random.choice(SIGNS, (60, 50))),
    ]:
        result = True
        while result:  # The first labels that do not fit.
            labels = random.random(len(points)) < 0.5
            ask = partial(threshcap.realize, points, labels, weights="sign", jobs=1)
            ours, result = cpu_of(ask)
        theirs, fits = cpu_of(partial(cp_sat, points, labels, SIGNS))
        assert (result.verdict, result.basis, fits) == ("no", "certified", False), name
        yield Row(f"A no with sign weights, {name}", ours, "CP-SAT", theirs, most_ratio=3)
    labels = planted(random, points := random.integers(2, size=(300, 30)))
    ours, result = cpu_of(partial(threshcap.realize, points, labels, minimize="weights", jobs=1))
    theirs, least = cpu_of(partial(cp_sat, points, labels, range(-100, 101), minimize=True))
    assert (result.network.weight_sum, result.optimum_basis) == (least, "certified")
    yield Row("`--minimize weights`, 300 x 30 bits", ours, "CP-SAT", theirs, most_ratio=2)


def measurements():
    """Yield each `Row`, after one small call has loaded what every side imports."""
    random = np.random.default_rng(0)
    points, labels = random.integers(2, size=(400, 120)), random.random(400) < 0.5
    for load in threshcap.realize, logistic_regression, least_squares_witness:
        load(points, labels)
    cp_sat(points[:2], labels[:2], SIGNS)
    threshcap.storage("2-1", points=3, trials=1, jobs=1)
    yield from large_tables(random)
    yield from weak_separation(random)
    yield from storage_curves()
    yield from integer_weights(np.random.default_rng(1))


if __name__ == "__main__":
    for row in measurements():
        print(f"{row.name}: {row.ours:.2f} s; {row.peer}: {row.theirs:.2f} s", flush=True)
