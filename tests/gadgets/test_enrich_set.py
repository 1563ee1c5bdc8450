"""Enrichment of any set, against brute force and against the paper's layer."""

from itertools import combinations
from math import log2
from random import Random

import pytest

from support import brute
from threshcap import InputError, count, gadget


def image_of(result, points):
    image = {result.network(point) for point in points}
    assert len(image) == len(points)
    return sorted(image)


def best_count(points, width):
    halves = [table for table in brute.unit_functions(points) if not table[0]]
    images = {frozenset(zip(*choice, strict=True)) for choice in combinations(halves, width)}
    injective = [image for image in images if len(image) == len(points)]
    return max((len(brute.unit_functions(image)) for image in injective), default=0)


@pytest.mark.parametrize(
    ("points", "width"),
    [
        ([[0], [1], [2]], 1),
        ([[0], [1], [2]], 2),
        ([[0, 0], [1, 1], [2, 2], [3, 3]], 2),
        ([[0, 0], [4, 0], [0, 4], [1, 1]], 2),
        (brute.cube(2), 2),
        (brute.cube(2), 3),
        ([[k, k * k] for k in range(5)], 3),
        ([[0, 0], [1, 0], [2, 0], [3, 0], [0, 1]], 3),
    ],
)
def test_small_sets_match_brute_force(points, width):
    if not (most := best_count(points, width)):
        with pytest.raises(InputError, match="tells these"):
            gadget("enrich-set", width, on=points)
        return
    result = gadget("enrich-set", width, on=points)
    assert len(brute.unit_functions(image_of(result, points))) == most
    assert result.optimal
    assert log2(most) - 1e-5 < result.lower <= log2(most)
    assert result.ratio == pytest.approx(log2(most) / width / log2(len(points)), abs=1e-5)


@pytest.mark.parametrize(("inputs", "width"), [(3, 3), (3, 5), (4, 8), (6, 24), (8, 8), (8, 32)])
def test_a_cube_does_as_well_as_the_paper(inputs, width):
    points, paper = brute.cube(inputs), gadget("enrich", inputs, width)
    result = gadget("enrich-set", width, on=points)
    assert result
    assert result.lower >= paper.lower
    if inputs <= 4:
        assert count(on=image_of(result, points)).count >= count(on=image_of(paper, points)).count


@pytest.mark.parametrize("seed", range(4))
def test_slicing_claims_no_more_than_there_is(seed, monkeypatch):
    monkeypatch.setattr("threshcap.solver.gadgets.set_enrichment._FUNCTIONS_COUNTED", 0)
    random = Random(seed)
    points = [[f"{random.randrange(99)}/7", 10**20 + k, random.randrange(2)] for k in range(18)]
    result = gadget("enrich-set", 8, on=points, seed=seed)
    assert "By slicing" in str(result)
    assert 8 < result.lower <= count(on=image_of(result, points)).bits


def test_no_layer_found_is_unknown(cli, tmp_path):
    rows = [f"{k},{k}" for k in range(40)]
    (tmp_path / "line.csv").write_text("\n".join(rows))
    run = cli("gadget", "enrich-set", 12, "--on", "line.csv", "--json", "--export", "n.json")
    assert (run.status, run.json["lower"], (tmp_path / "n.json").exists()) == (3, None, False)
    assert "needs its points" in cli("gadget", "enrich-set", 3).refusal
    assert "limited to" in cli("gadget", "enrich-set", 5000, "--on", "line.csv").refusal


def test_a_deep_gadget_fits_a_few_screens_and_yields_to_the_clock(monkeypatch):
    assert len(str(gadget("stack", "-".join("2" * 200), time_limit=0)).splitlines()) < 100
    monkeypatch.setattr("threshcap.models.base.deadline._GRACE_SECONDS", 0)
    result = gadget("strong-stack", [8] * 5000, time_limit=0)
    assert (result.verdict, result.network) == ("unknown", None)
