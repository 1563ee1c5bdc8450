"""`synthesize`. A wrong rule would show as a circuit that brute force can beat."""

from functools import cache
from itertools import combinations, permutations
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import brute
from support.answers import assert_computes, columns, rows_of
from threshcap import InputError, Network, synthesize, verify
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.formats.read import Reading, read_labelled
from threshcap.models.points import DONT_CARE
from threshcap.models.units import UnitKind
from threshcap.solver.minimize import gates
from threshcap.solver.synthesis.shrinking import Shrinker

FULL_ADDER, TWO_BIT_ADDER = (0x96, 0xE8), (0x5A5A, 0x936C, 0xEC80)
SIX_POINTS = tuple(brute.cube(3)[1:7])
WEIGHTS = st.sampled_from(["real", "real", "ternary", "nonnegative", "0..1", "-1..2"])


def question(inputs, tables):
    return brute.cube(inputs), [[table >> row & 1 for table in tables] for row in range(2**inputs)]


@cache
def gate_tables(sources, weights):
    return brute.unit_functions(rows_of(sources), brute.Kind(restriction=weights))


@cache
def circuits(size, weights, fan_in, depth):
    """Each circuit on the six points, as the sorted tables and depths of its gates."""
    if size == 0:
        return {()}
    found = set()
    for smaller in circuits(size - 1, weights, fan_in, depth):
        nodes = [(column, 0) for column in rows_of(SIX_POINTS)]
        nodes += [gate for gate in smaller if not depth or gate[1] < depth]
        for width in range(1, fan_in + 1) if depth else [fan_in]:
            for chosen in combinations(nodes, width):
                sources, depths = rows_of(chosen)
                level = max(depths) + 1 if depth else 0
                tables = gate_tables(tuple(sorted(sources)), weights)
                found.update(tuple(sorted((*smaller, (table, level)))) for table in tables)
    return found


def fewest_up_to(most, labels, *conditions):
    for size in range(1, most + 1):
        for circuit in circuits(size, *conditions):
            if brute.fits(permutations([table for table, _ in circuit], len(labels)), labels):
                return size
    return None


@pytest.mark.parametrize(
    ("inputs", "tables", "fan_in", "least"),
    [
        (3, FULL_ADDER, None, 2),
        (3, FULL_ADDER, 3, 3),
        (4, TWO_BIT_ADDER, None, 3),
        (4, TWO_BIT_ADDER, 3, 5),
        (4, [0x6996], None, 3),
        (4, [0x6996], 3, 5),
        (4, [0x797D], None, 2),
        (4, [0x797D], 3, 3),
        (4, [0x44DC], None, 1),
        (4, [0x44DC], 3, 2),
        (4, [0x9F76], 3, 4),
        (5, [0xAA99E079], None, 3),
        (3, [0xE8], 2, 4),
        (3, [0x96], 2, 6),
    ],
)
def test_known_sizes(inputs, tables, fan_in, least):
    points, labels = question(inputs, tables)
    result = synthesize(points, labels, fan_in=fan_in)
    assert (result.lower, result.upper, result.basis) == (least, least, "certified")
    assert_computes(result, points, rows_of(labels))


@settings(max_examples=60)
@given(
    st.integers(1, 2).flatmap(lambda outputs: columns(6, outputs)),
    st.sampled_from(
        [("real", 2, 0), ("real", 2, 2), ("0..1", 2, 0), ("ternary", 3, 2), ("real", 3, 1)]
    ),
)
def test_against_brute_force(labels, conditions):
    weights, fan_in, depth = conditions
    most = 3 if fan_in == 2 else 2
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(gates, "_MAX_GATES", most)
        # Without constructions, SAT must find every circuit.
        patch.setattr(Shrinker, "constructions", lambda _: [])
        patch.setattr(Shrinker, "anneal", lambda _: None)
        patch.setattr(gates, "_PATIENCE", 1)
        options = {"weights": weights, "fan_in": fan_in, "depth": depth or None}
        result = synthesize(SIX_POINTS, rows_of(labels), **options)
    assert result.upper == fewest_up_to(most, labels, *conditions)
    if result.network:
        assert_computes(result, SIX_POINTS, labels)


def annealed(data, kind, depth=None, slices=40):
    shrinker = Shrinker(data, kind, depth, Deadline())
    for steps in shrinker.constructions():
        list(steps)
    for _ in range(slices):
        shrinker.anneal()
    return shrinker


def assert_gives_labels(graph, data, kind):
    network = graph.network()
    assert all(map(kind.admits, network.units))
    assert len(set(network.architecture.output_nodes)) == data.outputs
    for point, wanted in zip(data.points.rows[:, :-1].tolist(), data.labels, strict=True):
        values = brute.evaluate(network.to_json(), point)
        assert all(label in (DONT_CARE, value) for label, value in zip(wanted, values, strict=True))


@settings(max_examples=40)
@given(columns(16, 3), WEIGHTS, st.sampled_from([None, 2, 3]), st.sampled_from([None, 2, 4]))
def test_constructions_and_annealing_keep_the_labels(labels, weights, fan_in, depth):
    kind, points = UnitKind(restriction=weights, fan_in=fan_in), brute.cube(4)
    if not kind.allows([-1]):
        seeds = [[row for row in range(16) if column[row]][-3:] for column in labels]
        labels = [[int(any(s & row == s for s in rows)) for row in range(16)] for rows in seeds]
    data, _ = read_labelled(points, rows_of(labels), Reading()).distinct()
    if len(data.points):
        shrinker = annealed(data, kind, depth)
        for candidate in shrinker._candidates:
            assert_gives_labels(candidate.graph, data, kind)
        assert shrinker.best or (depth and fan_in)
        if shrinker.best and depth:
            assert max(shrinker.best.levels().values()) <= depth


@pytest.mark.parametrize("weights", ["real", "ternary", "0..1"])
@pytest.mark.parametrize(
    "formula", ["~(~a & ~b) & (c | d & a) | [2; b=1, c=1, d=1]", "a ^ b ^ ~c | (a + 2*b - d >= 1)"]
)
def test_a_formula_is_followed_where_the_gates_allow(formula, weights):
    data, kind = read_labelled(formula, None, Reading()), UnitKind(restriction=weights, fan_in=3)
    shrinker = Shrinker(data, kind, None, Deadline())
    list(shrinker.constructions()[0])
    assert bool(shrinker.best) == (weights == "real" or "^" not in formula)
    if shrinker.best:
        assert_gives_labels(shrinker.best, data, kind)


def test_annealing_finds_the_ripple_adder_in_its_truth_table():
    sums = [(row & 7) + (row >> 3) for row in range(64)]
    data = read_labelled(brute.cube(6), [[s >> k & 1 for k in range(4)] for s in sums], Reading())
    assert annealed(data, UnitKind(fan_in=3), slices=1500).size <= 9


def test_a_start_is_never_lost_and_is_matched_by_name(tmp_path):
    (path := tmp_path / "f.pla").write_text(
        ".i 3\n.o 2\n.ilb a b c\n.ob p q\n10- 10\n-01 01\n-10 01"
    )
    synthesize(path, fan_in=2, export=(start := tmp_path / "start.json"))
    path.write_text(".i 3\n.o 2\n.ilb c a b\n.ob q p\n-10 01\n1-0 10\n0-1 10")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(gates.GateBracket, "close", mock.Mock(side_effect=Unfinished("stopped")))
        result = synthesize(path, fan_in=2, start=start)
    assert (result.verdict, result.upper) == ("unknown", 4)
    assert verify(result.network, against=path)


@pytest.mark.parametrize(
    ("start", "message"), [("majority:3", "fan-in at most 2"), ("x1 & x2 | x3 & ~x3", "2 rows")]
)
def test_a_start_that_does_not_fit_is_not_used(start, message):
    with pytest.warns(UserWarning, match=message):
        assert synthesize("majority:3", fan_in=2, start=synthesize(start).network).upper == 4


def test_the_certificate_and_the_exported_circuit(cli):
    run = cli("synthesize", "majority:3", "--fan-in", 2, "--cert", "c", "--export", "n.json")
    assert "the smallest circuit with fan-in at most 2 has 4 gates (certified)" in run.out
    assert cli("verify", "c", "--against", "majority:3", "--json").json["claim"]["lower"] == 4
    assert cli("verify", "c", "--against", "parity:3").status == 1
    assert Network.load("n.json").evaluate(brute.cube(3)).sum() == 4


@pytest.mark.parametrize(
    ("data", "options", "reason"),
    [
        ([[0, 1], [0, 0]], {}, "the same point"),
        ("a & ~b", {"weights": "nonnegative"}, "negative weight"),
        ("a ^ b", {"depth": 1}, "at most 1 gate"),
        ("parity:3", {"depth": 2, "fan_in": 2}, "at most 3 gates"),
    ],
)
def test_no_circuit_of_any_size(data, options, reason, tmp_path):
    result = synthesize(data, cert=tmp_path / "c", **options)
    assert (result.verdict, result.basis, result.lower) == ("no", "certified", None)
    assert reason in str(result)
    assert verify(tmp_path / "c").statement.startswith("there is no circuit")


def test_an_unfinished_search_keeps_its_circuit_and_its_bound(monkeypatch):
    monkeypatch.setattr(gates, "_MAX_GATES", 2)
    monkeypatch.setattr(gates, "_PATIENCE", 10)
    result = synthesize("parity:5", fan_in=3)
    assert (result.verdict, result.lower, result.upper) == ("unknown", 3, len(result.network.units))
    assert_computes(result, brute.cube(5), [[sum(point) % 2 for point in brute.cube(5)]])
    assert synthesize("parity:5", time_limit=0).verdict == "unknown"


def test_each_output_is_a_gate():
    result = synthesize(*question(2, [0x8, 0x8, 0xA, 0x0]))
    assert result.upper == 4
    assert "each output counts as a gate" in str(result)
    assert synthesize("0b--").upper == 1


def test_sign_weights_may_leave_wires_out():
    result = synthesize("a & (b | c)", weights="sign")
    assert result.upper == 2
    assert {weight for unit in result.network.units for weight in unit.weights} <= {-1, 1}


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("0x8", {"depth": 0}, "--depth"),
        ("0x8", {"depth": "2"}, "--depth"),
        ("0x8", {"fan_in": 1}, "2 or more"),
        ("0x8", {"weights": "2..3"}, "1 among the weights"),
        ([[2, 1], [0, 0]], {}, "0/1 inputs"),
        ([["1/2", 1], [0, 0]], {}, "0/1 inputs"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(InputError, match=message):
        synthesize(data, **options)
