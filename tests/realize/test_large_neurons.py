"""One neuron with many weights or many rows, where other methods propose than for small ones."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from threshcap import realize, verify
from threshcap.proofs.answers import certify
from threshcap.solver.separability import branch_and_bound, integer_weights, separate

VALUES = {"sign": (-1, 1), "ternary": (-1, 0, 1), "0..1": (0, 1), "1..3": (1, 2, 3)}


def random_points(random, rows, columns):
    """Bits, signs, small integers or long ones."""
    shape = rows, columns
    return [
        random.integers(0, 2, shape),
        random.integers(0, 2, shape) * 2 - 1,
        random.integers(-9, 10, shape),
        random.integers(-(2**40), 2**40, shape),
    ][random.integers(4)]


def noisy_labels(random, points, values, flips):
    sums = points @ random.choice(values, points.shape[1])
    labels = sums >= np.median(sums) * random.integers(2)
    labels[:flips] ^= True
    return labels


def fitting(points, labels, values, has_bias):
    """All the allowed weights that fit."""
    weights = np.array(list(product(values, repeat=points.shape[1])))
    sums = weights @ points.T
    lowest = sums[:, labels].min(axis=1, initial=2**62)
    highest = sums[:, ~labels].max(axis=1, initial=-(2**62))
    return weights[lowest > highest if has_bias else (lowest >= 0) & (highest < 0)]


@pytest.mark.parametrize("seed", range(60))
def test_finite_weights_against_brute_force(seed, tmp_path, monkeypatch):
    if seed % 5:
        monkeypatch.setattr(integer_weights, "_MAX_ENUMERATED", 0)
    random = np.random.default_rng(seed)
    name, has_bias = list(VALUES)[seed % 4], bool(random.integers(2))
    points = random_points(random, random.integers(12, 30), 15 if len(VALUES[name]) == 2 else 10)
    labels = noisy_labels(random, points, VALUES[name], random.integers(4))
    given = [[Fraction(x, 6) for x in row] for row in points.tolist()] if seed % 3 else points
    options = {"weights": name, "bias": has_bias, "cert": tmp_path / "c.jsonl"}
    result = realize(given, labels, minimize="weights", **options)
    found = fitting(points, labels, VALUES[name], has_bias)
    assert (bool(result), result.basis) == (len(found) > 0, "certified")
    assert verify(tmp_path / "c.jsonl")
    if result:
        assert (result.network.weight_sum, result.optimal) == (np.abs(found).sum(1).min(), True)


@pytest.mark.parametrize("seed", range(8))
def test_least_weights_in_floats_and_exactly(seed, monkeypatch):
    random = np.random.default_rng(seed)
    points = random.integers(0, 2 + seed % 2, (600 if seed < 2 else 40, 10))
    labels = noisy_labels(random, points, range(-4 * (seed % 4 < 3), 7), 0)
    options = {"minimize": "weights", "weights": "real" if seed % 4 < 3 else "nonnegative"}
    quick = realize(points, labels, **options)
    monkeypatch.setattr(branch_and_bound, "_SIZES_FOR_FLOATS", ())
    exact = realize(points, labels, **options)
    assert (quick.basis, quick.optimal, exact.optimal) == ("certified", True, True)
    assert quick.network.weight_sum == exact.network.weight_sum


def test_a_no_with_forty_sign_weights_is_certified():
    random = np.random.default_rng(0)
    result = realize(random.normal(size=(48, 40)), random.integers(2, size=48), weights="sign")
    assert (result.verdict, result.basis, result.witnesses) == ("no", "certified", ())


@pytest.mark.parametrize("seed", range(12))
def test_wide_tables_need_no_linear_program(seed, monkeypatch):
    """Some columns are repeated, constant or nearly empty, and the load is on both sides of 2."""
    monkeypatch.setattr(separate, "maximise_margin", None)
    random = np.random.default_rng(seed)
    points = random.integers(0, 256, ((180, 260, 700)[seed % 3], 140))
    points[:, :5], points[:, 5], points[3:, 6:10] = points[:, 10:15], 7, 0
    labels = noisy_labels(random, points, range(-99, 100), len(points) // 2 * (seed % 4 > 0))
    result = realize(points, labels, bias=seed % 2 == 0)
    assert result.basis == "certified"
    assert result or len(result.witnesses[0].positive + result.witnesses[0].negative) <= 142


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64])
@pytest.mark.parametrize("flips", [0, 1, 9000])
def test_tall_tables(dtype, flips, tmp_path):
    """Floats that were typed lie on the boundary, which their binary values would miss."""
    random = np.random.default_rng(flips)
    tenths = random.integers(-30, 31, (21_000, 3))
    labels = (tenths @ [1, 1, -3] >= 3).astype(object)
    labels[len(labels) - flips :] = 1 - labels[len(labels) - flips :]
    labels[:50] = None
    points = tenths if dtype is np.int64 else (tenths / 10).astype(dtype)
    cert = tmp_path / "c.jsonl" if flips == 1 else None
    result = realize(points, labels, cert=cert)
    assert (bool(result), result.basis) == (not flips, "certified")
    firsts = result._scene.data.points.first_equal_rows
    assert len(set(firsts)) == len(np.unique(tenths, axis=0))
    if result:
        assert list(result.network.evaluate(points[50:]).ravel()) == list(labels[50:])
    else:
        for term in result.witnesses[0].positive:
            assert term.point == tuple(Fraction(str(x)) for x in points[term.row - 1])
            assert labels[term.row - 1] == 1
        assert cert is None or verify(cert, against=points, labels=labels)


def test_a_later_change_to_the_array_changes_no_answer():
    points = np.random.default_rng(0).normal(size=(21_000, 2))
    held = realize(points, points[:, 0] > 0)._scene.data.points
    first, points[:] = Fraction(points[0, 0]), 0
    assert held.point(0)[0] == first


@pytest.mark.parametrize("seed", range(24))
def test_enumeration_against_branch_and_bound(seed, monkeypatch):
    random = np.random.default_rng(seed)
    name = list(VALUES)[seed % 4]
    points = random_points(random, random.integers(10, 24), 22 if len(VALUES[name]) == 2 else 14)
    labels = noisy_labels(random, points, VALUES[name], random.integers(5))
    quick = realize(points, labels, weights=name, bias=seed % 3 > 0)
    monkeypatch.setattr(integer_weights, "_MAX_ENUMERATED", 0)
    other = realize(points, labels, weights=name, bias=seed % 3 > 0)
    assert (quick.verdict, quick.basis, other.basis) == (other.verdict, "certified", "certified")


def test_a_large_binary_perceptron():
    random = np.random.default_rng(0)
    points, labels = random.choice((-1, 1), (150, 301)), random.integers(2, size=150)
    result = realize(points, labels, weights="sign", bias=False)
    assert (result.verdict, result.basis, result.network.weight_sum) == ("yes", "certified", 301)


def test_points_that_are_held_as_vectors_reach_other_processes(monkeypatch):
    """Shards are checked from a file, even if the user wants none."""
    monkeypatch.setattr(certify, "_look_for_shards", lambda steps: (True, steps))
    assert realize([["1/2"], [1], [2]], [0, 1, 0], jobs=2).basis == "certified"


def test_a_tree_in_an_export_and_in_a_large_function(tmp_path):
    random = np.random.default_rng(1)
    points, labels = random.integers(2, size=(40, 30)), random.integers(2, size=40)
    assert not realize(points, labels, weights="sign", export=tmp_path / "no.lrat")
    assert (tmp_path / "no.lrat").read_text()
    cubes = [f"{''.join(map(str, row))} {y}{1 - y}" for row, y in zip(points, labels, strict=True)]
    (tmp_path / "f.pla").write_text("\n".join([".i 30", ".o 2", ".type fr", *cubes, ".e"]))
    result = realize(tmp_path / "f.pla", weights="sign", cert=tmp_path / "c")
    assert (result.outputs, result.basis) == (("no", "no"), "certified")
