"""`count` and `functions` with hidden layers. Kernels, SAT and brute force check each other."""

import random
from contextlib import suppress
from functools import partial
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import REFERENCE, VALUES, brute
from support.answers import point_sets
from threshcap import InputError, count, functions, realize
from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import OutOfReach
from threshcap.models.points import PointSet
from threshcap.models.units import PLAIN
from threshcap.proofs.answers.decide import decide
from threshcap.solver.counting.base.domain import Domain
from threshcap.solver.counting.base.npn_classes import NpnClasses
from threshcap.solver.counting.networks import backward, methods
from threshcap.solver.counting.networks.layer_by_layer import Spans
from threshcap.solver.counting.networks.one_output import composed_classes
from threshcap.solver.runtime.workers import Workers

SMALL_SHAPES = [(1,), (2,), (2, 1), (3, 1), (2, 2), (1, 2), (2, 3), (2, 2, 1), (2, 1, 2), (1, 2, 2)]


def counter_for(domain, layers):
    architecture = Architecture.layered((domain.points.dimension, *layers))
    return methods.FunctionCounter(
        architecture, Workers(2, Deadline()), partial(decide, deadline=Deadline())
    )


def forwards_however_long(domain, layers):
    counter = counter_for(domain, layers)
    gates = [gate for k in range(layers[0]) for gate in counter.search._gates(layers[1:], k + 1)]
    return composed_classes(counter.search._units(domain), gates, counter.workers)


def family(domain, layers):
    return counter_for(domain, layers).family(domain)


def as_tables(found):
    return {tuple(sum(bit << k for k, bit in enumerate(t)) for t in tables) for tables in found}


@pytest.mark.parametrize(
    ("arch", "expected"),
    [
        pytest.param(arch, value, marks=[pytest.mark.slow] * (arch in ("5-4-1", "5-5-1")))
        for arch, value in VALUES["networks"].items()
    ],
)
def test_known_counts(arch, expected):
    assert count(arch).count == expected


@pytest.mark.parametrize("entry", VALUES["networks_on_sets"], ids=lambda entry: entry["arch"])
def test_known_counts_on_sets(entry):
    assert count(entry["arch"], on=REFERENCE / "sets" / entry["set"]).count == entry["count"]


@given(st.integers(1, 2).flatmap(lambda n: point_sets(n, 6)), st.sampled_from(SMALL_SHAPES))
def test_against_brute_force(points, layers):
    widths = len(points[0]), *layers
    expected = as_tables(brute.layered_functions(widths, points))
    listed = list(functions(widths, on=points))
    assert set(listed) == expected
    assert count(widths, on=points).count == len(listed) == len(expected)
    if (values := len(set(points)) * layers[-1]) <= 10:
        missed = set(functions(widths, on=points, missing=True))
        assert missed.isdisjoint(expected)
        assert len(missed) + len(expected) == 2**values


def test_a_box_in_any_order_is_a_cube():
    points = [(7 * y, 3, x - 5, -z) for x, y, z in brute.cube(3)]
    random.Random(0).shuffle(points)
    expected = as_tables(brute.layered_functions((4, 2, 1), points))
    assert set(functions("4-2-1", on=points)) == expected


@settings(max_examples=12)
@given(point_sets(2, 9, least=6), st.sampled_from([(2, 1), (3, 1), (2, 2, 1), (1, 2), (1, 2, 1)]))
def test_the_methods_for_layers_agree(points, layers):
    domain = Domain.distinct(PointSet.from_ratios([[*map(_ratio, p)] for p in points]))
    counter, expected = (
        counter_for(domain, layers),
        set(Spans.of(domain, layers, PLAIN, Deadline())),
    )
    for method in methods.METHODS:
        if method.applies(counter, domain) and method.name != "class by class":
            with suppress(OutOfReach):
                found = method.run(counter, domain)
                assert (found.size, set(found)) == (len(expected), expected), method.name
                assert all(function in found for function in islice(expected, 20))
    if layers[-1] == 1:
        assert set(forwards_however_long(domain, layers)) == expected


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("layers", [(3, 2, 1), (3, 3, 1)])
def test_deep_gates_forwards_and_backwards(seed, layers):
    """With so many points, some functions need a gate that is not monotone."""
    points = np.random.default_rng(seed).integers(100, size=(13, 2)).tolist()
    domain = Domain.distinct(PointSet.from_ratios([[*map(_ratio, p)] for p in points]))
    forwards = forwards_however_long(domain, layers)
    assert forwards.size == family(domain, layers).size > family(domain, (3, 1)).size


def _ratio(number):
    return number.as_integer_ratio()


@pytest.mark.parametrize("arch", ["4-2-1", "4-3-1", "4-2-2-1"])
def test_forwards_on_the_cube(arch):
    found = forwards_however_long(Domain.cube(4), tuple(map(int, arch.split("-")))[1:])
    assert found.size == VALUES["networks"][arch]


@pytest.mark.parametrize("arch", ["4-2-1", "4-2-2-1"])
def test_sat_agrees_on_every_class(arch):
    computed = set(functions(arch))
    for table in NpnClasses.everything(Domain.cube(4)).tables.tolist():
        assert bool(realize(f"0x{table:04x}", arch=arch, engine="sat")) == ((table,) in computed)


def test_sat_agrees_on_five_inputs():
    computed = family(Domain.cube(5), (2, 2, 1))
    for literal, entry in VALUES["least_width"].items():
        if "5-2-2-1" in entry["realizable_by"]:
            assert ((int(literal, 16),) in computed) == entry["realizable_by"]["5-2-2-1"]
    for table in computed.tables[:: len(computed.tables) // 10].tolist():
        for nearby in (table, table ^ 1 << 7):
            assert bool(realize(f"0x{nearby:08x}", arch="5-2-2-1")) == ((nearby,) in computed)


def test_sat_takes_over_where_a_kernel_gives_up(monkeypatch):
    monkeypatch.setattr(backward, "_STEPS_PER_GATE", 30)
    assert count("3-2-1").count == 254
    monkeypatch.setattr(methods, "spans_work", lambda *_: 10**20)
    assert count("2-2-2").count == 240


def test_more_points_than_a_word_holds():
    """On a line, w hidden units allow w changes of value."""
    assert count("1-2-1", on=[[k] for k in range(70)]).count == 2 * (1 + 69 + 69 * 68 // 2)


def test_sixty_four_points_fill_a_word():
    assert count("1-2-1", on=[[k] for k in range(64)]).count == 2 * (1 + 63 + 63 * 62 // 2)


def test_very_wide_and_very_narrow_layers():
    assert count("4-1000-1000-7").count == 2 ** (16 * 7)
    assert count("7-1-5-1").count == VALUES["cube"]["7"]


@pytest.mark.slow
def test_six_inputs_reproduce_five():
    tables = family(Domain.cube(6), (2, 1)).tables
    idle = np.concatenate([_idle(tables, k) for k in range(6)])
    assert len(np.unique(idle)) == len(family(Domain.cube(5), (2, 1)).tables)


def _idle(tables, k):
    low = (2**64 - 1) // (2**2**k + 1)
    return tables[(tables ^ tables >> 2**k) & low == 0]


@pytest.mark.parametrize("arch", ["12-5-1", "6-3-1", "7-2-1", "4-3-3", "5-3-2-1", "10-1", "99-1"])
def test_out_of_reach(arch):
    with pytest.raises(InputError, match=r"out of reach: .*bounds"):
        count(arch)


def test_listing_is_lazy():
    first = list(islice(functions("8-3"), 5))
    assert len(set(first)) == 5
    assert all(realize(f"0x{table:064x}") for table, _, _ in first)
    assert not realize(f"0x{next(functions('6-1', missing=True))[0]:016x}")


def test_listing_from_the_command_line(cli, tmp_path, checks_allowed):
    assert cli("functions", "3-2-1", "--missing").out == "0x69\n0x96\n"
    assert len(cli("functions", "2-2-2", "--limit", 7, "--jobs", 1).out.splitlines()) == 7
    assert cli("functions", "8-1", "--time-limit", checks_allowed(500)).status == 3
    (tmp_path / "line.csv").write_text("x,name\n0,a\n2,b\n1,c\n")
    run = cli("functions", "--on", "line.csv", "--label", "name", "--missing", "--json")
    assert sorted(run.out.splitlines()) == ['["001"]', '["110"]']
