"""Truth tables, named families, voting rules and expressions."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import threshcap
from support.reading import complaint, cube, read, truth_tables


@pytest.mark.parametrize(
    ("text", "table"),
    [
        ("0x8", "0001"),
        ("0x08", "00010000"),
        ("0XAA", "01010101"),
        ("0b1-_00", "00-1"),
        ("parity:3", "01101001"),
        ("Majority:4", "0000000100010111"),
        ("[3; 2,1,1]", "00010101"),
        ("[1/2: 0.1 0.4]", "0001"),
        ("a", "01"),
        ("x10 & !x2", "0010"),
        ("a | b & c", "01010111"),
        ("a ^ b & c", "01010110"),
        ("a | b ^ c", "01111101"),
        ("a -> b -> c", "11101111"),
        ("a <-> b", "1001"),
        ("NOT a and (b or false) && 1", "0010"),
    ],
)
def test_literal(text, table):
    assert truth_tables(read(text)) == [table]


def test_the_first_variable_is_least_significant():
    assert threshcap.realize("0xf8").network.units[0].weights == (1, 1, 2)


@pytest.mark.parametrize(
    ("text", "part"),
    [
        ("10000000", "0b in front"),
        ("0x123", "not 12"),
        ("0xg", "not a hex digit"),
        ("0b12", "not a binary digit"),
        ("parity:x", "number of inputs"),
        ("parity:0", "not 0"),
        ("minority:3", "parity:N and majority:N"),
        ("[3, 2, 1]", "[quota; w1"),
        ("[3; 2,,1]", "not a number"),
        ("a & (b", "character 5 is never closed"),
        ("a & b)", "character 6 closes nothing"),
        ("a b", "character 3"),
        ("a &", "found the end"),
        ("__import__('os')", "character 11"),
        ("data", "No such file"),
    ],
)
def test_refusal(text, part):
    assert part in complaint(read, text)


def test_table_options_do_not_apply():
    assert "--positive does not apply" in complaint(read, "0x8", positive=0)


def test_a_file_wins_over_a_literal(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my data").write_text("5,1\n")
    assert len(read("my data").points) == 1


@given(st.lists(st.integers(-9, 9), min_size=1, max_size=6), st.integers(-9, 9), st.booleans())
def test_voting_rule_against_its_definition(weights, quota, is_huge):
    scale = "e30" * is_huge
    rule = f"[{quota}{scale}; {', '.join(f'{weight}{scale}' for weight in weights)}]"
    sums = [sum(w * x for w, x in zip(weights, p, strict=True)) for p in cube(len(weights))]
    assert read(rule).labels.ravel().tolist() == [total >= quota for total in sums]


EXPRESSIONS = st.recursive(
    st.sampled_from("abc"),
    lambda parts: (
        st.tuples(parts, st.sampled_from("&|^"), parts).map(" ".join)
        | parts.map("({})".format)
        | parts.map("~{}".format)
    ),
)


@given(EXPRESSIONS)
def test_expression_against_python(text):
    data = read(text)
    points = [dict(zip(data.points.names, p, strict=True)) for p in cube(data.points.dimension)]
    assert data.labels.ravel().tolist() == [eval(text, point) & 1 for point in points]
