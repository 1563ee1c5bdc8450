"""Many truth tables in one question, and short witnesses."""

import numpy as np
import pytest

from support import VALUES, brute
from support.answers import assert_is_witness
from threshcap import realize, verify


def size(unit):
    return sum(map(abs, unit.weights))


def hexadecimal(table):
    return "0x" + np.packbits(table[::-1]).tobytes().hex()


def test_all_functions_of_three_inputs(tmp_path):
    tables = [f"0x{k:02x}" for k in range(256)]
    result = realize(tables, minimize="weights", cert=tmp_path / "c")
    assert result.outputs.count("yes") == VALUES["cube"]["3"]
    assert (result.verdict, result.basis, result.optimum_basis) == ("no", "certified", "certified")
    assert "104 yes, 152 no" in verify(tmp_path / "c", against=tables).statement
    assert len(str(result).splitlines()) < 60


def test_classes_agree_with_single_questions():
    generator, points = np.random.default_rng(0), brute.cube(6)
    sums = (2 * np.array(points) - 1) @ generator.normal(size=(6, 60))
    tables = (sums > generator.normal(size=60)).T
    # A change near the boundary often keeps a table regular, but not separable.
    tables[np.arange(30), np.abs(sums).argsort(axis=0)[2, :30]] ^= True
    texts = list(map(hexadecimal, tables))
    result = realize(texts, minimize="weights")
    for text, unit in zip(texts, result.neurons, strict=True):
        alone = realize(text, minimize="weights").network
        assert (unit and size(unit)) == (alone and alone.weight_sum)
    assert result.witnesses
    for witness in result.witnesses:
        assert_is_witness(witness, points, tables[witness.output])


def test_regular_tables_that_are_not_threshold_functions():
    points = np.array(brute.cube(6))
    table = (points @ [3, 3, 2, 2, 1, 1] >= 7) | (points @ [1, 1, 1, 1, 1, 1] >= 4) & (
        points[:, 0] == 1
    )
    table |= points[:, 1:].sum(axis=1) >= 4
    table |= points[:, :2].all(axis=1)
    result = realize([hexadecimal(table), hexadecimal(~table), hexadecimal(table[::-1])] * 11)
    assert (set(result.outputs), result.basis) == ({"no"}, "certified")


def multipliers(result):
    (witness,) = result.witnesses
    return [term.multiplier for term in witness.positive + witness.negative]


@pytest.mark.parametrize("inputs", [12, 15])
def test_two_voting_rules_together_have_a_trade_of_two(inputs):
    generator, points = np.random.default_rng(0), np.array(brute.cube(inputs))
    weights = generator.integers(1, 1000, (inputs, 2))
    wins = (points @ weights > 0.6 * weights.sum(axis=0)).all(axis=1)
    assert multipliers(realize(wins)) == [1] * 4
    assert multipliers(realize(points[::-1], wins[::-1])) == [1] * 4


def test_multipliers_stay_small_without_a_short_trade():
    generator = np.random.default_rng(0)
    points, labels = generator.integers(2, size=(300, 30)), generator.integers(2, size=300)
    result = realize(points, labels)
    assert_is_witness(result.witnesses[0], points.tolist(), labels)
    assert max(multipliers(result)) < 10_000
