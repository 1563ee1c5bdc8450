"""A text answer fits a few screens, and says where the rest is."""

import numpy as np
import pytest

from threshcap import realize, width

GENERATOR = np.random.default_rng(0)
POINTS = GENERATOR.normal(size=(150, 40))


def test_a_long_witness_is_summarised():
    result = realize(POINTS, GENERATOR.integers(2, size=150))
    (witness,) = result.witnesses
    text = str(result)
    assert len(text) < 1500
    assert f"{len(witness.positive)} rows where y = 1" in text
    assert "--json" in text


@pytest.mark.parametrize(
    "ask",
    [
        lambda: realize([[0], [1]], [[0] * 500, [1] * 500]),
        lambda: width([[0], [1]], [[0] * 500, [1] * 500]),
    ],
)
def test_a_large_network_is_abridged(ask):
    text = str(ask())
    assert len(text) < 12_000
    assert text.count("\n") < 100
    assert "--json" in text


def test_a_short_answer_is_whole():
    assert "--json" not in str(realize("parity:6", arch="6-6-1"))
