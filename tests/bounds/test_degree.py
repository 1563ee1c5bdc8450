"""Bounds for polynomial units: against exact counts, and against forged certificates."""

import re
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import product
from math import comb, log2

import numpy as np
import pytest
from bounds.test_bounds import assert_encloses, point_sets
from hypothesis import example, given, settings
from hypothesis import strategies as st

from support import TESTS, VALUES
from support.brute import Kind, cube, features, layered_functions
from support.certificates import fault, header, load, mutations
from threshcap import InputError, bounds, count, verify
from threshcap.proofs.checker import Unreadable
from threshcap.proofs.checker.bounds.capacity import Capacity
from threshcap.proofs.checker.bounds.cube import cube_below
from threshcap.proofs.checker.bounds.degree import polynomial_below

GRID = [[str(x), str(y)] for x in range(3) for y in range(3)]
QUADRATIC = [[0], [1], [0, 0], [0, 1], [1, 1]]
CIRCLE = [(5, 0), (0, 5), (-5, 0), (0, -5), (3, 4), (4, 3), (-3, 4), (4, -3), (-4, -3)]
X_IS_0 = {"columns": [0], "weights": ["1"]}
MINOR = {"rows": [1, 2, 3, 4, 5, 7], "columns": [0, 1, 2, 3, 4, 5]}


def test_every_reference_count_is_enclosed():
    pattern = re.compile(r"polynomial threshold, degree<=(\d), n=(\d)")
    rows = [(m, n) for name, n in VALUES["variants"].items() if (m := pattern.fullmatch(name))]
    assert len(rows) == 6
    for match, functions in rows:
        degree, inputs = map(int, match.groups())
        assert_encloses(bounds((inputs, 1), degree=degree), functions)
        assert_encloses(bounds((inputs, 3), degree=degree), functions**3)
        assert_encloses(bounds(on=cube(inputs), degree=degree), functions)


def test_tiny_architectures_against_brute_force():
    shapes = [w for depth in range(2, 5) for w in product((1, 2), repeat=depth)]
    for widths in [*shapes, (3, 1), (3, 1, 2), (2, 1, 3), (1, 3, 3)]:
        functions = layered_functions(widths, kind=Kind(degree=2))
        assert_encloses(bounds(widths, degree=2), len(functions))


@given(point_sets(st.integers(1, 2), 5), st.lists(st.integers(1, 2), min_size=1, max_size=3))
def test_tiny_networks_on_points_against_brute_force(points, later):
    widths = (len(points[0]), *later)
    functions = layered_functions(widths, points, Kind(degree=2))
    assert_encloses(bounds(widths, on=points, degree=2), len(functions))


@given(point_sets(st.integers(1, 4), 13), st.integers(2, 3))
def test_one_neuron_against_the_linear_count_of_its_monomials(points, degree):
    lifted = [features(point, Kind(degree))[:-1] for point in points]
    functions = count(on=lifted, jobs=1, progress=False).count
    assert_encloses(bounds(on=points, degree=degree), functions)


def test_the_closed_form_against_the_recurrence():
    @cache
    def unrolled(inputs, degree):
        if degree == 1 or inputs == 0:
            return cube_below(inputs)[0]
        return unrolled(inputs - 1, degree) + unrolled(inputs - 1, degree - 1)

    for inputs, degree in product([*range(14), 40, 70], (2, 3, 5, 9)):
        bits, best = polynomial_below(inputs, degree)[0], unrolled(inputs, degree)
        assert max(0.9 * best, comb(inputs, degree + 1)) < bits <= best


@settings(max_examples=25)
@example([13, 13, 5000, 1], 6)
@given(st.lists(st.integers(1, 40) | st.just(5000), min_size=2, max_size=6), st.integers(2, 20))
def test_a_higher_degree_loses_nothing(widths, degree):
    result = bounds(widths, degree=degree)
    assert bounds(widths).lower <= result.lower <= result.upper


def test_tight_cases():
    for arch, degree, bits in [("4-1", 4, 16), ("6-3", 20, 192), ("12-5-4-2", 12, 8192)]:
        result = bounds(arch, degree=degree)
        assert (result.lower, result.upper, result.basis) == (bits, bits, "certified")
    on_a_line = bounds(on=[(k, 2 * k) for k in range(30)], degree=3)
    assert on_a_line.upper - on_a_line.lower < 2e-6
    assert bounds(on=[(k, k**3) for k in range(6)], degree=2).lower == 6
    # A circle takes away one of the five monomials.
    assert round(2 ** bounds(on=CIRCLE, degree=2).upper) == 2 * sum(comb(8, k) for k in range(5))


def test_multiplexing_reaches_the_order_of_theorem_13_2():
    result, leading = bounds("1000-50-1", degree=2), 50 * 1000**3 / 2
    assert 0.45 * leading < result.lower < result.upper < leading


def test_a_large_table_gets_only_some_monomials():
    result = bounds(on=np.random.default_rng(0).integers(0, 9, (12, 70)), degree=3)
    assert any("on 2,000 monomials" in argument.description for argument in result.arguments)
    assert result.lower == result.upper == 12


def test_the_command(cli, tmp_path):
    assert cli("bounds", "5-2-1", "--degree", 2, "--cert", "c.jsonl", "--json").json["degree"] == 2
    assert "5-2-1 with units of degree 2" in verify(tmp_path / "c.jsonl").statement
    assert "Theorem 3.1, for degree 1" in cli("bounds", "5-2-1", "--degree", 2).out
    assert cli("bounds", "5-2-1", "--degree", 1, "--cert", "d.jsonl").status == 0
    assert "degree" not in load(tmp_path / "d.jsonl")[0]["claim"]
    for degree in (0, -1, 21, 10**30):
        assert "from 1 to 20" in cli("bounds", "4-1", "--degree", degree).refusal
    assert "10^290" in cli("bounds", f"{10**17}-1", "--degree", 20).refusal


@pytest.mark.parametrize("degree", [2.0, "2", True, None])
def test_a_degree_is_an_integer(degree):
    with pytest.raises(InputError, match="must be a whole number"):
        bounds("4-1", degree=degree)


def certificate(points, step, degree=2, **ends):
    """The step for one neuron, with a trivial argument for the other end."""
    inputs = points["cube"] if type(points) is dict else len(points[0])
    claim = {"architecture": [inputs, 1], "degree": degree, "points": points}
    first = header(kind="bounds", **claim, **{"lower": "0", "upper": "1000000"} | ends)
    return [first, step, {"rule": "outputs" if step["rule"] in ("layers", "formula") else "layers"}]


# Each with the number of functions that it shows at degree 2, worked out apart from the checker.
HONEST = [
    ({"cube": 3}, {"rule": "plan", "first": 2, "last": 2, "carried": [3], "selectors": [0]}, 224),
    ({"cube": 3}, {"rule": "layers"}, 254),
    (GRID, {"rule": "line"}, 2 * (1 + 8 + 28)),
    (GRID, {"rule": "slices", "hyperplanes": [X_IS_0]}, 8 * 12),
    (GRID, {"rule": "slices", "hyperplanes": [X_IS_0], "monomials": [[0, 1]]}, 2 * 4),
    (GRID, {"rule": "rank", **MINOR, "monomials": QUADRATIC}, 32 * 5),
    (GRID, {"rule": "layers"}, 2 * (256 - 28 - 8 - 1)),
    (GRID, {"rule": "layers", "monomials": QUADRATIC}, 2 * (256 - 28 - 8 - 1)),
]


@pytest.mark.parametrize(("points", "step", "functions"), HONEST)
def test_each_rule_proves_just_so_much(points, step, functions):
    side, outward = ("upper", 1e-9) if step["rule"] == "layers" else ("lower", -1e-9)
    safe, bold = ({side: str(Fraction(log2(functions) + gap))} for gap in (outward, -outward))
    assert fault(certificate(points, step, **safe)) is None
    assert "does not reach" in fault(certificate(points, step, **bold))


def test_an_indicator_adds_a_unit_of_one_degree_less():
    step = {"rule": "plan", "first": 3, "last": 3, "carried": [4, 3], "selectors": [1, 0]}
    bits = Capacity([4, 4, 1], {"cube": 4}, 2).end(step).bits
    assert float(bits) == pytest.approx(log2(224 * 104))


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"rule": "formula"}, "about degree 1"),
        ({"rule": "line", "monomials": QUADRATIC}, "unknown field"),
        ({"rule": "layers", "monomials": QUADRATIC[:4]}, "every monomial"),
        ({"rule": "layers", "monomials": [*QUADRATIC[:4], [1, 0]]}, "every monomial"),
        ({"rule": "layers", "monomials": QUADRATIC, "equations": [X_IS_0]}, "fails an equation"),
        ({"rule": "rank", **MINOR, "monomials": [*QUADRATIC[:4], [1, 1, 1]]}, "wrong degree"),
        ({"rule": "rank", **MINOR, "monomials": [*QUADRATIC[:4], [1, 0]]}, "not independent"),
        ({"rule": "slices", "hyperplanes": [], "monomials": [[]]}, "wrong degree"),
        ({"rule": "slices", "hyperplanes": [], "monomials": [[2]]}, "a factor"),
        ({"rule": "slices", "hyperplanes": [], "monomials": []}, "must be a monomial"),
    ],
)
def test_forged_steps(step, message):
    assert message in fault(certificate(GRID, step))


@pytest.mark.parametrize("name", ["degree-cube", "degree-points"])
def test_a_forged_degree_is_rejected(name):
    first, *steps = load(TESTS / "samples" / f"v1-bounds-{name}.jsonl")
    assert (first["claim"].pop("degree"), len(steps)) == (2, 2)
    assert fault([first, *steps])
    for degree in (1, 2, 3, 0, -2, 2.0, "2", True, None):
        found = fault([first | {"claim": first["claim"] | {"degree": degree}}, *steps])
        assert (found is None) == (repr(degree) == "2")


@pytest.mark.parametrize(
    ("points", "monomials", "degree"),
    [(GRID, [[0]], 21), ([["9" * 4000]], [[0]], 2), (GRID * 200, [[0]] * 2000, 2)],
    ids=["degree", "bits", "words"],
)
def test_limits(points, monomials, degree):
    step = {"rule": "slices", "hyperplanes": [], "monomials": monomials}
    with pytest.raises(Unreadable, match="limit"):
        fault(certificate(points, step, degree))


@given(data=st.data())
def test_damage_never_crashes_the_checker(data):
    with suppress(Unreadable):
        found = fault(data.draw(mutations(certificate(*HONEST[5][:2]))))
        assert found is None or found.startswith(("line ", "at the end"))
