"""`realize` with hidden units. A wrong symmetry rule would show here as a wrong no."""

import json
from functools import partial
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import REFERENCE, VALUES, brute
from support.answers import BITS, assert_computes, columns, graph_of, point_sets, read_rows, rows_of
from threshcap import InputError, UnknownVerdict, realize
from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.formats.read import Reading, read_labelled
from threshcap.solver.heuristics.tied_inputs import tied_search
from threshcap.solver.portfolio import network_search
from threshcap.solver.runtime.time_slices import finish
from threshcap.solver.sat import encoding, search

INSTANCES = json.loads((REFERENCE / "instances.json").read_text())
KINDS = [
    *[brute.PLAIN] * 3,
    brute.Kind(restriction="nonnegative"),
    brute.Kind(has_bias=False),
    brute.Kind(degree=2),
]


def assert_agrees(functions, arch, points, labels, engine="sat"):
    result = realize(points, rows_of(labels), arch=arch, engine=engine)
    assert result.basis == "certified"
    assert bool(result) == brute.fits(functions, labels)
    if result:
        assert_computes(result, points, labels)


@pytest.mark.parametrize("instance", INSTANCES, ids=lambda instance: instance["name"])
def test_instances(instance):
    data = [instance["points"], instance["labels"]] if "points" in instance else []
    result = realize(*data or ["0x" + instance["hex"]], arch=instance["arch"])
    assert (result.verdict, result.basis) == (instance["answer"], "certified")


@pytest.mark.parametrize(("name", "arch"), VALUES["realizable"].items())
def test_planted_networks_are_found(name, arch):
    *coordinates, labels = rows_of(read_rows(REFERENCE / "hard" / name))
    result = realize(REFERENCE / "hard" / name, arch=arch)
    assert_computes(result, rows_of(coordinates), [labels])


@pytest.mark.parametrize(("table", "entry"), VALUES["least_width"].items())
def test_known_verdicts(table, entry):
    for arch, expected in entry["realizable_by"].items():
        assert bool(realize(table, arch=arch, engine="sat")) == expected


def test_all_but_two_functions_fit_3_2_1():
    tables = product((0, 1), repeat=8)
    found = {(table,) for table in tables if realize(table, arch="3-2-1", engine="sat")}
    assert len(found) == 254
    assert found == brute.layered_functions((3, 2, 1))


@pytest.mark.parametrize("engine", ["sat", "auto"])
@pytest.mark.parametrize(
    "widths", [(2, 1, 2), (2, 2, 3), (2, 2, 1, 2), (2, 2, 2, 2), (3, 2, 2), (3, 1, 3, 1)]
)
@settings(max_examples=25)
@given(data=st.data())
def test_deep_partial_and_several_outputs(widths, engine, data):
    points = brute.cube(widths[0])
    labels = data.draw(columns(len(points), widths[-1]))
    assert_agrees(brute.layered_functions(widths), widths, points, labels, engine)


@given(st.data(), st.sampled_from([(1, 2, 1), (1, 3, 1), (1, 2, 2, 1), (2, 2, 1), (2, 2, 2)]))
def test_rational_points(data, widths):
    points = data.draw(point_sets(widths[0], 6, least=4))
    labels = data.draw(columns(len(points), widths[-1], BITS))
    assert_agrees(brute.layered_functions(widths, points), widths, points, labels)


@st.composite
def wirings(draw):
    """Two inputs and up to four units. Repeated specifications give symmetry rules a chance."""
    units = []
    for node in range(2, draw(st.integers(4, 6))):
        sources = st.sets(st.integers(0, node - 1), min_size=1, max_size=2)
        fresh = st.tuples(sources.map(sorted).map(tuple), st.sampled_from(KINDS))
        units.append(draw(fresh | st.just(units[-1]) if units else st.just((0, 1)).flatmap(_kinds)))
    read = {source for sources, _ in units for source in sources}
    return tuple(units), tuple(node for node in range(2, 2 + len(units)) if node not in read)


def _kinds(sources):
    return st.tuples(st.just(sources), st.sampled_from(KINDS))


@settings(max_examples=120)
@given(wirings(), st.sampled_from([(0, 1), (-1, 1)]), st.data())
def test_any_wiring_and_kind_of_unit(wiring, values, data):
    units, outputs = wiring
    points = tuple(product(values, repeat=2))
    functions = brute.network_functions(units, outputs, points)
    # Random labels seldom lie at the edge of what a network can do; its own functions do.
    for labels in columns(4, len(outputs), BITS), st.sampled_from(sorted(functions)):
        assert_agrees(functions, graph_of(2, units), points, data.draw(labels))


@settings(max_examples=30)
@given(columns(8, outputs=2, bits=BITS))
def test_tables_and_rows_on_demand(labels):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoding, "_WIDEST_TABLE", 0)
        patch.setattr(search, "_FIRST_BOOLEAN_ROWS", 4)
        assert_agrees(brute.layered_functions((3, 2, 2)), "3-2-2", brute.cube(3), labels)


@pytest.mark.parametrize("engine", ["auto", "sat", "milp"])
def test_a_wide_layer(engine):
    result = realize("parity:4", arch="4-40-1", engine=engine)
    assert [len(layer) for layer in result.network.layers] == [40, 1]
    assert_computes(result, brute.cube(4), [[sum(x) % 2 for x in brute.cube(4)]])


def test_milp_never_says_no():
    result = realize("parity:2", arch="2-1-1", engine="milp")
    assert (result.verdict, result.basis) == ("unknown", None)


def test_a_time_limit_gives_unknown_and_no_certificate(tmp_path):
    result = realize("parity:9", arch="9-8-1", time_limit=0.3, cert=tmp_path / "c.jsonl")
    assert (result.verdict, result.basis, list(tmp_path.iterdir())) == ("unknown", None, [])
    with pytest.raises(UnknownVerdict):
        bool(result)


def test_contradictory_rows_and_no_labels_at_all():
    assert realize([[1], [2], [1]], [0, 1, 1], arch="1-5-1").witnesses
    assert realize([[1], [2]], [None, None], arch="1-5-1")


def test_a_cycle_is_refused():
    graph = graph_of(1, [((0, 2), brute.PLAIN), ((1,), brute.PLAIN)])
    with pytest.raises(InputError, match="cycle"):
        realize("0b10", arch=graph)


@pytest.mark.parametrize("inputs", [6, 8, 12])
def test_parity_with_skips_needs_half_the_units(inputs):
    assert realize(f"parity:{inputs}", arch=(inputs, inputs // 2, 1), skip=True)


@settings(max_examples=20)
@given(columns(12, bits=BITS), st.permutations(range(5)), st.booleans())
def test_tied_weights_compute_the_whole_table(labels, order, has_skips):
    points = brute.cube(5)
    shuffled = [[point[k] for k in order] for point in points]
    table = [labels[0][3 * sum(point[:3]) + sum(point[3:])] for point in shuffled]
    architecture = Architecture.layered([5, 6, 1])
    search = partial(network_search, engine="auto", deadline=Deadline())
    data = read_labelled(points, table, Reading())
    tied = tied_search(architecture.with_skips() if has_skips else architecture, data, search)
    assert finish(tied, Deadline()).evaluate(points)[:, 0].tolist() == table
