"""Choosing columns, rows and classes."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.reading import complaint, coordinates, points_piped, read, read_piped, truth_tables
from threshcap.models.points import PointSet, homogeneous

TAGGED = 'tag,u,v,kind,price\np,5,0.5,ash,"1,250"\nq,0,1,elm,?\nr,7,0,ash,3\n'


@pytest.mark.parametrize(
    "options",
    [
        {"ignore": ["tag", "price"]},
        {"ignore": "1,PRICE"},
        {"ignore": (1, np.int64(5))},
        {"columns": "u, v", "label": "kind"},
        {"columns": ["u", 3], "ignore": {"price"}},
    ],
)
def test_columns_that_are_left_out_are_not_read(options):
    data = read_piped(TAGGED, **options)
    assert (coordinates(data.points), truth_tables(data)) == ([(5, 0.5), (0, 1), (7, 0)], ["010"])
    assert "2 columns left out: 'tag', 'price'" in data.notes


def test_a_name_may_hold_a_comma():
    assert read_piped("a,b;a;b;y\n5;6;7;1\n", columns="a,b").points.names == ("a,b",)


def test_an_ignored_column_of_a_frame_may_hold_anything():
    frame = pd.DataFrame({"t": pd.date_range("2024", periods=2), "x": [3, 4], "y": [0, 1]})
    assert "datetime64" in complaint(read, frame)
    assert coordinates(read(frame, ignore="t").points) == [(3,), (4,)]
    assert coordinates(read(frame[["t", "x"]], [0, 1], columns="x").points) == [(3,), (4,)]


@pytest.mark.parametrize(
    ("options", "part"),
    [
        ({}, "--ignore"),
        ({"ignore": "colour"}, "--ignore 'colour' is no column"),
        ({"columns": "u,u"}, "twice"),
        ({"columns": "u,price"}, "column 'price' is both a label and in --columns"),
        ({"columns": "u", "ignore": "u"}, "both in --columns and ignored"),
        ({"label": "u", "ignore": "u"}, "both a label and ignored"),
        ({"ignore": "1,2,3,4,5"}, "no coordinates"),
        ({"columns": []}, "columns is empty"),
        ({"ignore": 1.0}, "not a float"),
        ({"label": True}, "not a bool"),
        ({"columns": {"u": 1}}, "not a dict"),
        ({"floats": "exact"}, "binary or decimal"),
        ({"positive": []}, "at least one class"),
        ({"positive": [["ash"]]}, "neither a number nor text"),
    ],
)
def test_options_that_do_not_fit(options, part):
    assert part in complaint(read_piped, TAGGED.replace('"1,250"', "1"), **options)


@pytest.mark.parametrize("source", ["0x8", [0, 1], lambda a: a, ["0x8"]])
@pytest.mark.parametrize("option", ["ignore", "columns", "skip_incomplete"])
def test_no_option_is_passed_over(source, option):
    assert "does not apply" in complaint(read, source, **{option: 1})


@pytest.mark.parametrize("mark", ["", "?", "NA", "nan", "#N/A", "null"])
def test_incomplete_rows_are_skipped_on_request(mark):
    content = f"a,b,y,c\n{mark},1,0,0\n5,1,0,{mark}\n6,1,{mark},0\n7,-,1,0\n8,1,-,0\n4,0,1,0\n"
    assert "--skip-incomplete" in complaint(read_piped, content, ignore="c")
    data = read_piped(content, ignore="c", skip_incomplete=True)
    assert (coordinates(data.points), truth_tables(data)) == ([(5, 1), (8, 1), (4, 0)], ["0-1"])
    assert "skipped 3 rows with a missing value: line 2, line 4, line 5" in data.notes
    assert list(map(data.points.user_row, (1, 2, 3))) == [2, 5, 6]


@pytest.mark.parametrize("row", ["inf,0", "1x,0", "1", "1,inf"])
def test_a_faulty_row_is_not_incomplete(row):
    assert "line 3" in complaint(read_piped, f"a,y\n1,1\n{row}\n2,0\n", skip_incomplete=True)


def test_incomplete_rows_of_python_objects():
    frame = pd.DataFrame(
        {"a": [np.nan, 1, 2, 4], "b": pd.array([1, None, 2, 3]), "y": ["p", "q", np.nan, "on"]}
    )
    assert coordinates(read(frame, skip_incomplete=True).points) == [(4, 3)]
    assert coordinates(read([[None, 0], [2, 1]], skip_incomplete=True).points) == [(2,)]
    assert "every row" in complaint(read, [[None, 0]], skip_incomplete=True)


KINDS = "x,kind\n1,ash\n2,elm\n3,oak\n4,yew\n"


def test_several_classes_on_either_side():
    data = read_piped(KINDS, positive=["ash", "OAK", "oak"])
    assert truth_tables(data) == ["1010"]
    assert data.classes == {"kind": (("elm", "yew"), ("ash", "oak"))}
    assert truth_tables(read_piped(KINDS, positive="elm", negative={"ash", "yew"})) == ["01-0"]
    assert "'fir'" in complaint(read_piped, KINDS, positive=["ash", "fir"])
    assert "repeat --positive" in complaint(read_piped, KINDS, positive="ash,oak")
    assert "same class" in complaint(read_piped, KINDS, positive=["ash", "elm"], negative="elm")


@pytest.mark.parametrize("positive", [None, "1", "'1'"])
def test_single_quotes(positive):
    data = read_piped("'x','y'\n'0.5','-1'\n2,'1'\n", positive=positive)
    assert (data.points.names, truth_tables(data)) == (("x",), ["01"])


@pytest.mark.parametrize(
    "rows",
    [
        [[0.1], [3.0]],
        [[0.1], [3]],
        np.array([[0.1], [3]], dtype=np.float32),
        np.ma.array([[0.1], [3]]),
        pd.DataFrame({"x": [0.1, 3]}),
    ],
)
def test_floats_as_decimals(rows):
    assert coordinates(read(rows, [0, 1], floats="decimal").points) == [(Fraction(1, 10),), (3,)]
    assert coordinates(read(rows, [0, 1], floats="binary").points) != [(Fraction(1, 10),), (3,)]


def test_bit_strings_are_split_from_the_left():
    data = read_piped("in,w,y\n011,7,1\n100,5,0\n")
    assert data.points.names == ("in1", "in2", "in3", "w")
    assert coordinates(data.points) == [(0, 1, 1, 7), (1, 0, 0, 5)]
    assert coordinates(points_piped("00 10\n01 01\n")[0]) == [(0, 0, 1, 0), (0, 1, 0, 1)]


@pytest.mark.parametrize("first", ["1;1;0", "1 1 0", "1\t1\t0", "1,1;0", "1;1", "1;1;x", "1|1|0"])
@pytest.mark.parametrize("above", ["", "a,b,y\n", "Title\n"])
def test_a_first_row_with_other_separators_is_no_title(first, above):
    assert "cell" in complaint(read_piped, f"{above}{first}\n0,0,0\n0,1,1\n1,0,1\n")


def test_the_size_line_of_a_matrix(tmp_path):
    (tmp_path / "m.mat").write_text("2 3\n1 0 4\n0 1 0\n")
    assert coordinates(read(tmp_path / "m.mat").points) == [(1, 0), (0, 1)]
    assert "line 1 may be the size" in complaint(points_piped, "2 3\n1 0 4\n0 1 0\n")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("f.truth", "e8\n10\n"),
        ("f.truth", "0xE8\n10"),
        ("f.txt", "0xe8\n0x10\n"),
        ("f.csv", "0xe8\n0x10"),
    ],
)
def test_hexadecimal_truth_tables(name, content, tmp_path):
    (tmp_path / name).write_text(content)
    for source in (tmp_path / name, ["0xe8", "0b00010000"], np.array(["0xe8", "0x10"])):
        data = read(source)
        assert data.points.is_cube
        assert truth_tables(data) == ["00010111", "00001000"]
    assert "table 2 has 4 bits, but table 1 has 8" in complaint(read, ["0xe8", "0x8"])


def test_pla_with_a_title_and_too_few_names():
    data = read_piped("my demo\n.i 2\n.o 2\n.ilb a\n.ob f\n11 10\n.e\n")
    assert (data.points.names, data.output_names) == (("a", "x2"), ("f", "y1"))
    assert truth_tables(data) == ["0001", "0000"]
    assert "must come before" in complaint(read_piped, "11 1\n.i 2\n.o 1\n")


def test_a_wire_of_extended_blif():
    text = ".model m\n.inputs a b\n.outputs O\n.names a b n\n10 1\n.cname g\n.conn n O\n.end\n"
    assert truth_tables(read_piped(text)) == ["0100"]
    assert "two signals" in complaint(read_piped, text.replace("n O", "n"))


@given(
    st.lists(
        st.from_regex(r"[-+]?[0-9]{1,10}(\.[0-9]{0,10})?", fullmatch=True), min_size=1, max_size=3
    )
)
def test_long_columns_of_few_values_are_exact(cells):
    rows = [(cell, other) for cell in cells for other in cells]
    points, _ = points_piped(
        "".join(f"+{a},+{b}\n".replace("++", "+").replace("+-", "-") for a, b in rows) * 300
    )
    expected = [homogeneous([Fraction(cell).as_integer_ratio() for cell in row]) for row in rows]
    assert points.rows.tolist() == expected * 300


@given(
    st.lists(
        st.lists(st.sampled_from([-2, -1, 0, 2**61, 2**70]), min_size=2, max_size=2), min_size=1
    )
)
def test_first_equal_rows(rows):
    points = PointSet.from_ratios([[(value, 1) for value in row] for row in rows])
    assert points.first_equal_rows.tolist() == list(map(rows.index, rows))
