"""Functions that are too large to list, against the listed route and plain evaluation."""

from collections import Counter
from itertools import compress, count
from random import Random
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import brute
from support.certificates import load, save
from threshcap import InputError, Network, realize, verify, width
from threshcap.models import circuit_simulation
from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.circuit import FALSE, TRUE, CircuitBuilder
from threshcap.models.formats.read import Reading, read_question
from threshcap.models.units import PLAIN, Unit
from threshcap.solver.implicit import diagrams, equivalence, networks, neuron
from threshcap.solver.implicit.equivalence import cut_after_adders
from threshcap.solver.implicit.rows import Sampler

VOTES = [29] * 4 + [27] * 2 + [14, 13] + [12] * 5 + [10] * 3 + [7] * 5 + [4] * 5 + [3]
PEOPLE = [823, 634, 609, 591, 445, 381, 216, 164, 112, 106, 106, 103, 101, 91, 83, 77, 54, 54]
PEOPLE += [53, 43, 34, 23, 20, 13, 8, 5, 4]
NICE = f"[255; {str(VOTES)[1:]} & [14; 1x27] & [62%; {str(PEOPLE)[1:]}"
FEDERAL = (
    "[218; rep=1x435] & ([51; sen=1x100] | [50; sen=1x100] & vice) & president"
    " | [290; rep=1x435] & [67; sen=1x100]"
)
HALVES = "[6; a=1x12] & [6; b=1x12]"
UNREAD = 21


def passes_nice(bits):
    people = 100 * sum(compress(PEOPLE, bits)) >= 62 * sum(PEOPLE)
    return sum(compress(VOTES, bits)) >= 255 and sum(bits) >= 14 and people


def passes_federal(bits):
    house, senate, (president, vice) = sum(bits[:435]), sum(bits[435:535]), bits[535:]
    return bool(house >= 218 and president and senate + vice >= 51) or (
        house >= 290 and senate >= 67
    )


def assert_is_trade(witness, label):
    totals = []
    for wanted, side in enumerate((witness.negative, witness.positive)):
        totals.append(Counter())
        for term in side:
            assert label(list(map(int, term.point))) == wanted
            totals[-1].update({k: term.multiplier * x for k, x in enumerate([1, *term.point])})
    assert totals[0] == totals[1] != Counter()


def fires(unit, bits):
    return sum(compress(unit.weights, bits)) + unit.bias >= 0


def padded_pla(path, labels):
    """A PLA of a small function, followed by inputs that it does not read."""
    inputs = len(labels).bit_length() - 1
    rows = (
        f"{''.join(map(str, bits))}{'-' * UNREAD} {'-' if label is None else int(label)}\n"
        for bits, label in zip(brute.cube(inputs), labels, strict=True)
    )
    path.write_text(f".i {inputs + UNREAD}\n.o 1\n{''.join(rows)}")
    return path


def comparator(path, bits, stray=""):
    """a > b as a ripple of gates. `stray` names more inputs, all of which flip it together."""
    lines = [f"INPUT({word}{k})" for word in "ab" for k in range(bits)] + ["OUTPUT(y)", "c0 = gnd"]
    for k in range(bits):
        lines += [f"n{k} = NOT(b{k})", f"g{k} = AND(a{k}, n{k})", f"p{k} = OR(a{k}, n{k})"]
        lines += [f"t{k} = AND(p{k}, c{k})", f"c{k + 1} = OR(g{k}, t{k})"]
    lines += [f"flip = AND({stray})" if stray else "flip = gnd", f"y = XOR(c{bits}, flip)"]
    path.write_text("\n".join(lines))
    return path


@st.composite
def nearly_threshold(draw, inputs):
    """A threshold function with a few labels changed, which samples would miss."""
    weights = draw(st.lists(st.integers(-6, 6), min_size=inputs, max_size=inputs))
    quota = sum(weights) // 2 + draw(st.integers(-2, 2))
    labels = [int(sum(compress(weights, bits)) >= quota) for bits in brute.cube(inputs)]
    for row in draw(st.lists(st.integers(0, 2**inputs - 1), max_size=2)):
        labels[row] = draw(st.sampled_from([1 - (labels[row] or 0), None]))
    return labels


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("large")


@pytest.fixture(params=["diagrams", "sat", "sweep"])
def unaided(request, monkeypatch):
    """List nothing and sample almost nothing, so that the proof of equivalence must do the work."""
    for module in neuron, networks:
        monkeypatch.setattr(module, "MOST_LISTED_INPUTS", 0)
    random_rows = Sampler.random_rows
    monkeypatch.setattr(Sampler, "random_rows", lambda self: random_rows(self)[[0, -1]])
    monkeypatch.setattr(circuit_simulation, "_BLOCK_INPUTS", 2)
    if request.param == "sat":
        monkeypatch.setattr(equivalence, "_QUICK_SWEEP", -1)
    if request.param != "diagrams":
        for module in neuron, equivalence:
            monkeypatch.setattr(module, "on_and_off_sets", lambda *_: None)


@pytest.mark.usefixtures("unaided")
@pytest.mark.parametrize(
    "options",
    [{}, {"minimize": "weights"}, {"weights": "nonnegative"}, {"weights": "-2..2"}, {"degree": 2}],
    ids=str,
)
def test_one_neuron_agrees_with_the_listed_route(folder, options):
    @settings(max_examples=6 if options else 20)
    @given(nearly_threshold(5))
    def check(labels):
        points, path = brute.cube(5), padded_pla(folder / "f.pla", labels)
        result, listed = realize(path, **options), realize(points, labels, **options)
        assert result.verdict == listed.verdict
        if not result:
            assert result.basis == "certified"
            return
        for rest in (0,) * UNREAD, (1,) * UNREAD:
            for bits, label in zip(points, labels, strict=True):
                assert label in (None, *result.network((*bits, *rest)))
        if "minimize" in options:
            ours, theirs = (sum(map(abs, r.network.units[0].weights)) for r in (result, listed))
            assert (ours, result.optimal) == (theirs, True)

    check()


@pytest.mark.usefixtures("unaided")
@pytest.mark.parametrize("unaided", ["diagrams"], indirect=True)
@pytest.mark.parametrize("readout", [None, "and"])
def test_hidden_layers_agree_with_the_listed_route(folder, readout):
    @settings(max_examples=4)
    @given(st.lists(st.integers(0, 1), min_size=16, max_size=16))
    def check(labels):
        points, path = brute.cube(4), padded_pla(folder / "f.pla", labels)
        result = realize(path, arch=[4 + UNREAD, 2, 1], readout=readout)
        assert result.verdict == realize(points, labels, arch="4-2-1", readout=readout).verdict
        if result:
            assert [result.network((*bits, *[1] * UNREAD))[0] for bits in points] == labels

    check()


@settings(max_examples=10)
@given(st.lists(st.lists(st.integers(0, 9), min_size=12, max_size=12), min_size=2, max_size=2))
def test_two_votes_agree_with_the_listed_route(votes):
    # The second is close to the first, so that both answers occur.
    votes[1] = [3 * own + other // 4 for own, other in zip(*votes, strict=True)]
    rule = " & ".join(f"[55%; {str(weights)[1:]}" for weights in votes)
    padded = rule.replace("]", f", 0x{UNREAD}]")
    result = realize(padded)
    assert result.verdict == realize(rule).verdict

    def wins(bits):
        return all(100 * sum(compress(vote, bits)) >= 55 * sum(vote) for vote in votes)

    if result:
        assert all(fires(result.network.units[0], bits) == wins(bits) for bits in brute.cube(12))
    else:
        assert_is_trade(result.witnesses[0], wins)


def test_a_comparator_is_one_neuron(tmp_path):
    result = realize(comparator(tmp_path / "greater.bench", 32))
    assert (result.verdict, result.basis) == ("yes", "computed")
    random = Random(0)
    for bit in range(32):
        a = random.getrandbits(32)
        for b in a, a ^ 1 << bit, a ^ (2 << bit) - 1:
            bits = [word >> k & 1 for word in (a, b) for k in range(32)]
            assert fires(result.network.units[0], bits) == (a > b)


def adder_tree(inputs, quota, spoilt=None):
    """Whether `quota` inputs are 1, by adders and a comparison. One gate may be `spoilt`."""
    builder, made = CircuitBuilder([f"x{k}" for k in range(inputs)]), count()

    def both(a, b):
        return builder.all_of([a ^ (next(made) == spoilt), b])

    def either(a, b):
        return both(a ^ 1, b ^ 1) ^ 1

    def differ(a, b):
        return both(either(a, b), both(a, b) ^ 1)

    column, reaches = builder.inputs, TRUE
    while column:
        carries = []
        while len(column) > 1:
            a, b, *column = column
            c, half = column.pop(0) if column else FALSE, differ(a, b)
            carries.append(either(both(a, b), both(half, c)))
            column.append(differ(half, c))
        reaches = (both if quota & 1 else either)(reaches, column[0])
        column, quota = carries, quota >> 1
    return builder.circuit([reaches], ["y"])


def test_a_wide_tree_of_adders_needs_no_diagram():
    with mock.patch.object(diagrams, "_build", side_effect=AssertionError):
        search = neuron.NeuronSearch(adder_tree(301, 151), PLAIN, Deadline())
        assert (search.attempt() or search.decide()) == Unit((1,) * 301, -151)


@given(st.integers(3, 9), st.integers(1, 3), st.integers(1, 3), st.none() | st.integers(0, 50))
def test_a_cut_after_adders_hides_no_difference(inputs, quota, other, spoilt):
    network = Network(Architecture.layered([inputs, 1]), (Unit((1,) * inputs, -other),))
    miter, _ = equivalence._miters(adder_tree(inputs, quota, spoilt), network).trimmed()
    cut = cut_after_adders(miter, Deadline())

    def can_be_1(circuit):
        return circuit_simulation.Simulator(circuit, int).labels_on_cube().any()

    if cut and can_be_1(miter):
        assert can_be_1(cut)
    if (spoilt, quota) == (None, other):
        assert cut.inputs == inputs.bit_length()
        assert not can_be_1(cut)


def test_one_changed_row_in_2_to_the_32_is_found(tmp_path):
    everything = ", ".join(f"a{k}, n{k}" if k % 2 else f"a{k}, b{k}" for k in range(16))
    spoilt = comparator(tmp_path / "spoilt.bench", 16, everything)
    row = [1] * 16 + [1, 0] * 8
    result = realize(spoilt)
    assert (result.verdict, result.basis) == ("no", "certified")
    assert row in [list(term.point) for term in result.witnesses[0].negative]
    checked = verify(realize(comparator(tmp_path / "right.bench", 16)).network, against=spoilt)
    assert checked.verdict == "no"
    assert "{a0..a15, b0, b2, b4, b6, b8, b10, b12, b14}" in checked.reason


@pytest.mark.parametrize(
    ("rule", "wins"), [(NICE, passes_nice), (FEDERAL, passes_federal)], ids=["nice", "federal"]
)
def test_real_rules_are_not_weighted(rule, wins, tmp_path):
    result = realize(rule, cert=tmp_path / "no.jsonl")
    assert (result.verdict, result.basis) == ("no", "certified")
    (trade,) = result.witnesses
    assert_is_trade(trade, wins)
    assert [term.multiplier for term in trade.positive + trade.negative] == [1] * 4
    assert verify(tmp_path / "no.jsonl", against=rule)


def test_a_veto_needs_no_huge_weights():
    (unit,) = realize("[5; p=1x5] & [65; p=1x5, e=1x200]").network.units
    assert max(unit.weights) < 1000
    for vetoes, others in (0, 59), (0, 60), (1, 200):
        bits = [0] * vetoes + [1] * (5 - vetoes + others)
        assert fires(unit, bits) == (others == 60)


def test_least_weights_of_a_large_vote():
    # Tripling the weights changes no coalition, so the least sum is at most the original one.
    rule = f"[765; {', '.join(str(3 * votes) for votes in VOTES)}]"
    result = realize(rule, minimize="weights")
    assert result.optimal
    assert result.network.weight_sum <= sum(VOTES)
    assert verify(result.network, against=rule)


def test_a_trade_names_its_coalitions(cli):
    run = cli("realize", HALVES)
    assert run.status == 1
    assert (run.out.count("wins:  {a"), run.out.count("loses: {")) == (2, 2)


def test_each_output_has_its_own_verdict(tmp_path):
    rows = ["11" + "-" * 28 + " 100", "-" * 28 + "10 010", "-" * 28 + "01 010", "1" * 30 + " 001"]
    (path := tmp_path / "f.pla").write_text(".i 30\n.o 3\n" + "\n".join(rows))
    result = realize(path, cert=tmp_path / "no.jsonl")
    assert result.outputs == ("yes", "no", "yes")
    assert result.neurons[0].weights == (1, 1, *[0] * 28)
    assert load(tmp_path / "no.jsonl")[0]["claim"]["outputs"] == ["unknown", "no", "unknown"]
    assert verify(tmp_path / "no.jsonl", against=path)


def test_dimension_of_a_large_rule():
    result = width(HALVES, readout="and")
    assert (result.verdict, result.lower, result.upper) == ("yes", 2, 2)
    assert verify(result.network, against=HALVES)
    assert not verify(result.network, against=HALVES.replace("6", "7", 1))


@pytest.mark.parametrize(
    ("rule", "readout", "dimension"),
    [
        ("[12; a=1x11, b=1x11] & [6; a=1x11] & [6; b=1x11]", "and", 2),
        ("[12; a=1x11, b=1x11] | [6; a=1x11] | [6; b=1x11]", "or", 2),
        ("[5; p=1x5] & [9; p=1x5, e=1x10] & [4; q=1x8]", "and", 2),
        ("[11; h=1x21] & [6; s=1x10] & p | [14; h=1x21] & [7; s=1x10]", "and", 2),
        (" & ".join(f"[3; {chamber}=1x5]" for chamber in "abcde"), "and", 5),
        (NICE, "and", 3),
    ],
    ids=["implied", "dual", "merged", "tied", "chambers", "nice"],
)
def test_dimensions_that_differ_from_how_rules_are_written(rule, readout, dimension):
    result = width(rule, readout=readout)
    assert (result.verdict, result.upper) == ("yes", dimension)
    assert verify(result.network, against=rule)


def test_coalitions_that_pairwise_trade_refute_a_dimension(tmp_path):
    rule, path = "[6; a=1x11] | [6; b=1x11]", tmp_path / "no.jsonl"
    assert realize(rule, arch="22-6-1", readout="and", cert=path).verdict == "no"
    assert verify(path, against=rule)


@pytest.mark.parametrize("unread", ["", f", 0x{UNREAD}"])
@pytest.mark.parametrize("step", [1, -1])
def test_interchangeable_players_keep_their_order(step, unread):
    # The last two are interchangeable, but no least weights give them the same.
    given = [700, 600, 600, 400, 400, 400, 251, 250][::step]
    rule = f"[1200; {str(given)[1:-1]}{unread}]"
    weights = realize(rule, minimize="weights").network.units[0].weights
    assert weights[:8][::step] == (7, 6, 6, 4, 4, 4, 3, 2)


def test_heavy_weights_are_lowered_before_any_exact_search():
    people = [Random(k).randrange(10**8, 10**9) for k in range(22)]
    circuit = read_question(f"[60%; {str(people)[1:]}", None, Reading())
    search = neuron.NeuronSearch(circuit, PLAIN, Deadline())
    unit, _ = next(search.lighter_units(search.attempt(), minimise=None))
    assert sum(unit.weights) < sum(people) / 100
    network = Network(Architecture.layered([22, 1]), (unit,))
    assert not len(equivalence.wrong_rows(circuit, network, Deadline()))


@pytest.mark.parametrize("readout", [None, "and", "or"])
@pytest.mark.parametrize("rule", [HALVES, HALVES.replace("&", "|")])
def test_spare_hidden_units_change_nothing(rule, readout):
    if readout is None or (readout == "and") == ("&" in rule):
        assert verify(realize(rule, arch="24-4-1", readout=readout).network, against=rule)
    else:
        assert realize(rule, arch="24-1-1", readout=readout).verdict == "no"


def test_a_no_is_not_about_another_function(tmp_path):
    realize(HALVES, cert=(path := tmp_path / "no.jsonl"))
    assert "has another label" in verify(path, against="[12; a=1x12, b=1x12]").reason
    assert "it has 24 inputs" in verify(path, against="parity:25").reason


def test_a_yes_on_some_rows_is_not_about_the_function(tmp_path):
    realize([[0] * 24, [1] * 24], [0, 1], cert=(path := tmp_path / "yes.jsonl"))
    assert verify(path)
    assert "covers 2 rows" in verify(path, against=HALVES).reason


def test_rows_off_the_cube_refute_nothing(tmp_path):
    # Read as bits, these would be rows of the majority, which is one neuron.
    rows = [[value] * 25 for value in (1, 0, -1)]
    assert not realize(rows, [1, 0, 1], cert=(path := tmp_path / "no.jsonl"))
    assert "no 0/1 point" in verify(path, against="majority:25").reason


def test_a_forged_row_is_refused(tmp_path):
    realize(HALVES, cert=(path := tmp_path / "no.jsonl"))
    records = load(path)
    point = records[0]["claim"]["points"][0]
    point[0] = str(1 - int(point[0]))
    save(path, records)
    assert verify(path).verdict == "no"


def test_a_saved_network_is_matched_by_name(tmp_path):
    realize("[13; a=2x6, b=1x18]", export=(path := tmp_path / "vote.json"))
    assert verify(path, against="[13; b=1x18, a=2x6]")
    assert not verify(path, against="[13; b=2x18, a=1x6]")


def test_an_exported_vote_is_read_back_as_that_vote(tmp_path):
    rule = f"[255; {str(VOTES)[1:]}"
    realize(rule, export=(path := tmp_path / "adders.blif"))
    assert verify(realize(path).network, against=rule)


def test_a_yes_says_why_it_has_no_certificate(cli, tmp_path):
    run = cli("realize", "majority:25", "--cert", "yes.jsonl")
    assert run.status == 0
    assert "verify --against" in run.err
    assert not (tmp_path / "yes.jsonl").exists()


def test_an_equivalence_that_is_too_hard_is_unknown(tmp_path):
    too_hard = mock.patch.object(equivalence, "satisfying_row", side_effect=equivalence.TooHard)
    with too_hard, mock.patch.object(diagrams, "_MAX_NODES", 16):
        result = realize(comparator(tmp_path / "greater.bench", 24))
    assert (result.verdict, result.basis, result.network) == ("unknown", None, None)


@pytest.mark.parametrize("options", [{"minimize": "errors"}, {"export": "f.cnf"}])
def test_what_needs_a_table_is_refused(options):
    with pytest.raises(InputError, match="needs a truth table"):
        realize(HALVES, **options)
