"""`vcdim`, against known values and brute force."""

from fractions import Fraction
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import REFERENCE, VALUES, brute
from support.answers import point_sets
from threshcap import InputError, convolution, count, realize, vcdim, verify
from threshcap.api.questions import NetworkKind
from threshcap.models.points import PointSet
from threshcap.solver.shattering import search
from threshcap.solver.shattering.constructions import constructions
from threshcap.solver.shattering.upper_bounds import upper_bounds

KINDS = [
    brute.PLAIN,
    brute.Kind(restriction="nonnegative"),
    brute.Kind(restriction="ternary"),
    brute.Kind(restriction="sign", has_bias=False),
    brute.Kind(has_bias=False),
]


def growth_of(functions):
    tables = [table for (table,) in functions]
    rows = range(len(tables[0]))
    return [
        max(len({tuple(t[k] for k in subset) for t in tables}) for subset in combinations(rows, m))
        for m in range(1, len(rows) + 1)
    ]


def dimension_of(growth):
    return sum(labellings == 2**size for size, labellings in enumerate(growth, 1))


@pytest.mark.parametrize(("arch", "expected"), VALUES["growth"].items())
def test_known_growth(arch, expected):
    result = vcdim(arch, growth=True)
    assert list(result.growth) == expected
    assert result.lower == result.upper == len(result.shattered) == dimension_of(expected)


@given(point_sets(2, 6), st.sampled_from([(2, 1), (2, 1, 1), (2, 2, 1)]), st.sampled_from(KINDS))
def test_against_brute_force(tmp_path_factory, points, widths, kind):
    expected = growth_of(brute.layered_functions(widths, list(set(points)), kind))
    options = {"weights": kind.restriction, "bias": kind.has_bias}
    result = vcdim(widths, on=points, growth=True, **options)
    assert list(result.growth) == expected
    assert result.lower == result.upper == dimension_of(expected)
    if result.lower:
        assert [points[row - 1] for row in result.rows] == list(result.shattered)
        assert len(brute.layered_functions(widths, result.shattered, kind)) == 2**result.lower
        path = tmp_path_factory.mktemp("vcdim") / "c"
        vcdim(widths, on=points, cert=path, **options)
        assert verify(path, against=points)


@pytest.mark.parametrize("arch", ["4-2-1", "4-3-1", "4-4-1", "4-1-3-1"])
def test_four_inputs_two_ways(arch):
    result = vcdim(arch, growth=True)
    assert result.lower == result.upper == dimension_of(result.growth)
    assert result.growth[-1] == VALUES["networks"][arch]


@pytest.mark.parametrize(
    ("arch", "options"),
    [
        *(
            ("3-1", {"weights": w, "bias": b})
            for w in ("nonnegative", "sign", "0..1", "-2..-1", "1..1")
            for b in (True, False)
        ),
        ("3-1", {"degree": 2}),
        ("3-1", {"degree": 2, "bias": False}),
        ("3-1", {"degree": 2, "weights": "nonnegative"}),
        ("4-1", {"fan_in": 2}),
        ("3-3-1", {"fan_in": 2}),
        ("3-2-1", {"weights": "ternary"}),
        ("3-2-2-1", {"weights": "-2..-1"}),
        ("2-2-1", {"weights": "sign", "degree": 2}),
        ("3-2-1", {"readout": "and"}),
        ("3-3-1", {"readout": "majority"}),
        ("2-2-2-1", {"readout": "or"}),
        ("3-1-1", {"skip": True}),
        ("3-1-3-1", {}),
        ("1-3-1", {}),
        (convolution(4, 2), {}),
    ],
)
def test_each_argument_holds_on_the_cube(arch, options, tmp_path):
    """The answer would hide a wrong end that another improves on, so take each by itself."""
    dimension = dimension_of(vcdim(arch, growth=True, **options).growth)
    architecture = NetworkKind(**options).wiring(arch).architecture
    for space in "cube", PointSet.cube(architecture.inputs):
        assert all(end.size >= dimension for end in upper_bounds(architecture, space))
        for end in constructions(architecture, space):
            points = list(map(end.points.point, range(end.size)))
            assert count(arch, on=points, **options).count == 2**end.size
    if dimension:
        assert vcdim(arch, cert=tmp_path / "c", **options).lower == dimension


@pytest.mark.parametrize(
    ("arch", "options"),
    [
        ("2-3-1", {}),
        ("3-2-1", {}),
        ("1-4-1", {}),
        ("2-3-1", {"readout": "majority"}),
        ("2-2-1", {"readout": "and"}),
        ("3-2-1", {"fan_in": 2}),
        ("2-1", {"degree": 2}),
        ("3-1", {"weights": "nonnegative", "bias": False}),
    ],
)
def test_each_construction_holds_on_real_points(arch, options):
    ends = list(constructions(NetworkKind(**options).wiring(arch).architecture, "real"))
    assert ends
    for end in ends:
        points = list(map(end.points.point, range(end.size)))
        assert count(arch, on=points, **options).count == 2**end.size


@pytest.mark.parametrize(
    ("arch", "options", "expected"),
    [
        ("1-1", {}, 2),
        ("100-1", {}, 101),
        ("100-1", {"bias": False}, 100),
        ("100-1", {"weights": "nonnegative"}, 100),
        ("100-1", {"weights": "sign"}, 101),
        ("4-1", {"degree": 3}, 35),
        ("1-40-1", {}, 41),
        ("30-1-9-1", {}, 31),
    ],
)
def test_exact_over_real_points(arch, options, expected, tmp_path):
    result = vcdim(arch, real=True, cert=tmp_path / "c", **options)
    assert (result.lower, result.upper, result.lower_basis) == (expected, expected, "certified")


def test_covers_formula():
    assert vcdim("2-1", real=True, growth=True).growth == (2, 4, 8, 14, 22, 32)


@pytest.mark.slow
def test_ten_real_points(tmp_path):
    result = vcdim("3-2-1", real=True, cert=tmp_path / "c")
    assert 10 <= result.lower <= result.upper
    assert len(verify(tmp_path / "c").claim["points"]) == result.lower


@pytest.mark.parametrize("real", [False, True])
@settings(max_examples=3)
@given(labels=st.lists(st.sampled_from((0, 1)), min_size=19, max_size=19))
def test_a_construction_past_the_search(tmp_path_factory, real, labels):
    path = tmp_path_factory.mktemp("vcdim") / "c"
    result = vcdim("6-3-1", real=real, cert=path)
    assert (result.lower, result.lower_basis, result.basis) == (19, "certified", "computed")
    assert realize(result.shattered, labels, arch="6-3-1")


def test_large_networks(cli):
    answer = cli("vcdim", "784-256-1", "--json").json
    assert (answer["lower"], answer["basis"], answer["shattered"]) == (200_705, "cited", None)
    assert answer["lower"] < answer["upper"] < 15 * answer["lower"]
    assert "has 10 outputs" in cli("vcdim", "784-256-10").refusal
    assert "--cert is out of reach" in cli("vcdim", "784-256-1", "--cert", "c").refusal
    assert "--growth is out of reach" in cli("vcdim", "5-1", "--growth").refusal
    assert vcdim("784-256-1", skip=True).lower == 200_705


def test_a_search_that_cannot_finish_gives_an_interval(monkeypatch):
    monkeypatch.setattr(search, "_MAX_WORK", 0)
    monkeypatch.setattr(search, "_BUDGET", 3000)
    result = vcdim("2-2-1", on=REFERENCE / "sets" / "grid3x3.csv")
    monkeypatch.undo()
    exact = vcdim("2-2-1", on=REFERENCE / "sets" / "grid3x3.csv")
    assert result.lower <= exact.lower == exact.upper < result.upper == 8


def test_a_time_limit_leaves_both_ends(cli, tmp_path):
    run = cli("vcdim", "4-2-1", "--time-limit", 0, "--json", "--cert", "c")
    assert (run.status, run.json["basis"], run.json["lower"], run.json["upper"]) == (3, None, 9, 16)
    assert not list(tmp_path.iterdir())


def test_the_exported_points_can_be_read_back(cli):
    run = cli("vcdim", "3-2-1", "--export", "s.csv", "--cert", "c")
    assert (run.status, run.err) == (0, "")
    assert cli("count", "3-2-1", "--on", "s.csv", "--json").json["count"] == "128"
    assert cli("verify", "c", "--against", "s.csv").status == 0
    assert cli("verify", "c", "--against", REFERENCE / "sets" / "moment10_R3.csv").status == 1


def test_rows_are_numbered_as_in_the_file(cli, tmp_path):
    (tmp_path / "p.csv").write_text("x,y\n0,0\n1,\n0,0\n2,2\n")
    assert cli("vcdim", "--on", "p.csv", "--skip-incomplete", "--json").json["rows"] == [1, 4]


def test_exact_coordinates():
    points = [["0.1", "0.2"], ["0.2", "0.4"], ["0.3", "0.6"]]
    assert vcdim(on=points).shattered == tuple((Fraction(k, 10), Fraction(k, 5)) for k in (1, 2))


@pytest.mark.parametrize("options", [{"on": [[0, 1]], "real": True}, {"real": "no"}])
def test_bad_options(options):
    with pytest.raises(InputError):
        vcdim("2-1", **options)
