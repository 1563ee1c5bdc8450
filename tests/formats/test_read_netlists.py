"""Netlists, comparisons and voting rules are read as the functions that they write."""

from functools import reduce
from operator import xor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import consumers
from support.reading import complaint, cube, read, read_piped, truth_tables
from threshcap.models.formats.read import Reading, read_question

GATES = {
    "AND": all,
    "OR": any,
    "XOR": lambda bits: reduce(xor, bits),
    "NAND": lambda bits: not all(bits),
    "NOR": lambda bits: not any(bits),
    "xnor": lambda bits: not reduce(xor, bits),
    "NOT": lambda bits: not bits[0],
    "BUFF": lambda bits: bits[0],
}
PORTS = "INPUT(a)\nINPUT(b)\nOUTPUT(f)\n"


def table(function, inputs):
    return "".join(str(int(function(*bits))) for bits in cube(inputs))


@given(st.data())
def test_bench_gates_in_any_order(data):
    values = {f"s{k}": [bits[k] for bits in cube(4)] for k in range(4)}
    ports, gates = [f"INPUT({name})" for name in values], []
    for k in range(4, 10):
        kind = data.draw(st.sampled_from(list(GATES)))
        most = 1 if kind in ("NOT", "BUFF") else 4
        sources = data.draw(st.lists(st.sampled_from(list(values)), min_size=1, max_size=most))
        rows = zip(*map(values.get, sources), strict=True)
        values[f"s{k}"] = [int(GATES[kind](bits)) for bits in rows]
        gates.append(f"s{k} = {kind}({', '.join(sources)})  # a gate")
    outputs = ["s9", "s7", "s1"]
    lines = [*ports, *(f"OUTPUT({name})" for name in outputs), *data.draw(st.permutations(gates))]
    wanted = ["".join(map(str, values[name])) for name in outputs]
    assert truth_tables(read_piped("\r\n".join(lines))) == wanted


def test_bench_tables_and_constants():
    text = f"{PORTS}OUTPUT(g)\nOUTPUT(h)\nf = LUT 0x2 ( a, b )\ng = vdd\nh = gnd\n"
    assert truth_tables(read_piped(text)) == ["0100", "1111", "0000"]


@settings(max_examples=15)
@given(st.data())
def test_aiger_as_text_and_in_binary(data):
    # 70 gates make some differences take two bytes.
    values = [0, *(int(table(lambda *bits, k=k: bits[k], 3), 2) for k in range(3))]
    gates, packed = [], b""
    for own in range(8, 148, 2):
        low, high = sorted(data.draw(st.integers(0, own - 1)) for _ in range(2))
        values.append((values[low >> 1] ^ -(low & 1)) & (values[high >> 1] ^ -(high & 1)))
        gates.append(f"{own} {high} {low}\n")
        for step in own - high, high - low:
            packed += bytes([step] if step < 128 else [step & 127 | 128, step >> 7])
    roots = data.draw(st.lists(st.integers(0, 147), min_size=3, max_size=3))
    wanted = [f"{(values[root >> 1] ^ -(root & 1)) & 255:08b}" for root in roots]
    outputs, names = "".join(f"{root}\n" for root in roots), "i1 b\no2 carry\nc\nany text\n"
    text = f"aag 73 3 0 3 70\n2\n4\n6\n{outputs}{''.join(reversed(gates))}{names}"
    for content in text, f"aig 73 3 0 3 70\n{outputs}".encode() + packed + names.encode():
        found = read_piped(content)
        assert truth_tables(found) == wanted
        assert (found.points.names[1], found.output_names[2]) == ("b", "carry")


def test_what_abc_writes(tmp_path):
    (source := tmp_path / "in.pla").write_text(".i 4\n.o 3\n1-0- 100\n-11- 110\n0--1 010\n")
    writes = "write_aiger -s {0}/f.aig; write_bench {0}/f.bench; if -K 3; write_bench {0}/g.bench"
    consumers.run("berkeley-abc", "-q", f"read {source}; strash; {writes.format(tmp_path)}")
    for name in "f.aig", "f.bench", "g.bench":
        assert truth_tables(read(tmp_path / name)) == truth_tables(read(source))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (f"{PORTS}f = DFF(a)", "line 4: DFF is not supported"),
        (f"{PORTS}f = MAJ(a, b, a)", "line 4: the gate 'MAJ'"),
        (f"{PORTS}f = NOT(a, b)", "line 4: NOT cannot have 2 sources"),
        (f"{PORTS}f = AND(a, c)", "line 4: the signal 'c' is never defined"),
        (f"{PORTS}f = AND(a, f)", "line 4: 'f' depends on itself"),
        (f"{PORTS}f = NOT(a)\nf = NOT(b)", "already defined on line 4"),
        (f"{PORTS}f = NOT(a)\na = NOT(b)", "line 5: the input 'a' is redefined"),
        (f"{PORTS}f = LUT 0x18 (a, b)", "too many bits"),
        ("aag 1 0 1 1 0\n2 3\n2\n", "latches"),
        ("aag 3 2 0 1 1\n2\n4\n6\n", "ends after 0 of its 1 gate"),
        ("aag 3 2 0 1 1\n2\n4\n6\n6 2 8\n", "line 5: 8 is past"),
        ("aag 3 2 0 1 1\n2\n4\n6\n7 2 4\n", "line 5: an input or a gate needs a positive even"),
        (b"aig 3 2 0 1 1\n6\n\x02", "cut short"),
        (b"aig 3 2 0 1 1\n6\n\x00\x02", "damaged"),
        (b"aig 10001 10001 0 1 0\n2\n", "1 to 10,000 inputs"),
    ],
)
def test_bad_netlists(content, words):
    assert words in complaint(read_piped, content)


SUMS = st.recursive(
    st.sampled_from(["a", "b", "c", "1", "2", "0.5", "(a & c)", "(b > c)"]),
    lambda sums: st.one_of(
        st.tuples(sums, st.sampled_from([" + ", " - ", " + 3*", " - 2*"]), sums).map("".join),
        sums.map("-({})".format),
    ),
    max_leaves=5,
)


@settings(max_examples=150)
@given(SUMS, st.sampled_from([">=", "<=", ">", "<", "==", "!="]), SUMS)
def test_comparisons_agree_with_python(left, sign, right):
    text = f"not {left} {sign} {right} or (a and b and c)"
    assert truth_tables(read(text)) == [table(eval(f"lambda a, b, c: {text}"), 3)]


@pytest.mark.parametrize(
    ("text", "players", "wins"),
    [
        ("[4; 2x2, 1]", "x1 x2 x3", lambda p, q, r: p and q),
        ("[50%; 2, 1, 1]", "x1 x2 x3", lambda p, q, r: p or (q and r)),
        ("[50.1%; 2, 1, 1]", "x1 x2 x3", lambda p, q, r: p and (q or r)),
        ("[2; 1x3] & [1; 1,0,0] | [1; 0,0,1]", "x1 x2 x3", lambda p, q, r: (p and q) or r),
        ("[2; zoe=2, al=1] | [2; al=1, bo=1]", "zoe al bo", lambda p, q, r: p or (q and r)),
        ("[1; seat=1x2] & chair", "seat1 seat2 chair", lambda p, q, r: (p or q) and r),
        (
            "[2; New York=1, Ohio=1, Utah=0] & [1; 1,1,1]",
            "New York Ohio Utah",
            lambda *x: all(x[:2]),
        ),
    ],
)
def test_voting_rules(text, players, wins):
    data = read(text)
    assert (" ".join(data.points.names), truth_tables(data)) == (players, [table(wins, 3)])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[2; 1x3] & [1; 1x2]", "vote 2 has 2 weights, but the rule has 3 players"),
        ("[2; al=1, 1]", "name all the players"),
        ("[2; al=1, al=1]", "listed twice"),
        ("[2; 1x0]", "0 times"),
        ("[2; 1x999999999]", "1 to 10,000 inputs"),
        ("(a + b)", "not true or false"),
        ("a*b >= 1", "for AND, write &"),
        ("1 <= a + b <= 2", "chain"),
        ("a + b => 1", "found '=>'"),
    ],
)
def test_bad_formulas(text, words):
    assert words in complaint(read, text)


def test_a_large_pla_of_single_points_is_those_points(tmp_path):
    (path := tmp_path / "f.pla").write_text(f".i 30\n.o 1\n.type fr\n{'10' * 15} 1\n{'0' * 30} 0\n")
    data = read_question(path, None, Reading())
    assert data.points.rows[:, :-1].tolist() == [[1, 0] * 15, [0] * 30]
    assert truth_tables(data) == ["10"]


def test_a_large_pla_may_not_contradict_itself():
    text = f".i 30\n.o 1\n.type fr\n1{'-' * 29} 1\n{'-' * 29}1 0\n"
    assert "1 on line 4 and 0 on line 5" in complaint(read_piped, text)
