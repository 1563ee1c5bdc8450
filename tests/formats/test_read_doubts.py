"""Declarations are taken as they stand, and a doubt that could change the answer is refused."""

import io
import warnings
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter

import threshcap
from support.reading import complaint, coordinates, points_piped, read, read_piped, truth_tables


def arff(*attributes, rows):
    declared = "".join(f"@attribute {attribute}\n" for attribute in attributes)
    return f"@relation r\n{declared}@data\n" + rows.replace(" ", "\n")


GENES = "1,aa 2,Aa 3,AA 4,other"
COUNTED = "".join(f"{k},{k % 3},{k // 15}\n" for k in range(1, 21))


@pytest.mark.parametrize(
    ("content", "options", "labels"),
    [
        (arff("a real", "c {+,-}", rows="1,- 2,+"), {"positive": "+"}, "01"),
        (arff("a real", "c {+,-}", rows="1,- 2,+"), {}, "01"),
        ("1,-\n2,+\n", {"positive": "+"}, "01"),
        ("1,-\n2,+\n3,++\n", {"positive": "++"}, "001"),
        (arff("a real", "c {aa,Aa,AA,other}", rows=GENES), {"positive": "Aa"}, "0100"),
        (GENES.replace(" ", "\n"), {"positive": "Aa", "negative": ["aa", "AA"]}, "010-"),
        (GENES.replace(" ", "\n"), {"positive": ["Aa", "aa", "AA"]}, "1110"),
        (GENES.replace(" ", "\n"), {"positive": "OTHER"}, "0001"),
        (arff("a real", "c {soft,none}", rows="1,soft 2,none"), {}, "01"),
        (arff("a real", "c {'?',NA}", rows="1,'?' 2,NA 3,?"), {"skip_incomplete": True}, "01"),
        (arff("a real", "c {yes,no}", rows="1,yes 2,no"), {}, "10"),
        ('name,a,y\n"Smith\nJohn",1,0\nLee,2,1\n', {"ignore": "name"}, "01"),
        ('a,note,y\n1,"one two\nthree four\nfive six\nand so\non",0\n', {"ignore": "note"}, "0"),
        ("tag,a,y\np,1,0\n# checked, twice, too\nr,3,1\n", {"ignore": "tag"}, "01"),
        ("id,a,y\n1,5,0\n2,5,1\n", {"columns": "id,a"}, "01"),
        ("id,a,y\n1,5,0\n1,6,1\n", {}, "01"),
        ("n,u,y\n1,0,0\n2,5,0\n3,1,1\n", {}, "001"),
        ("class,a,b\n1,5,0\n0,5,1\n", {"label": "b"}, "01"),
        ("[[5, 0],\n [6, 1]]", {}, "01"),
        ("[3; 2, 1, 1]\n", {}, "00010101"),
        ("# a rule\na &\n  (b | c)\n", {}, "00010101"),
        ("a or not b", {}, "1101"),
        ("parity:2", {}, "0110"),
        ("INPUT(s)\nINPUT(a)\nINPUT(b)\nOUTPUT(f)\nf = MUX(s, a, b)\n", {}, "00011011"),
        (".inputs a\n.outputs y\n.names $undef\n.names a y\n1 1\n", {}, "01"),
    ],
)
def test_the_right_labels(content, options, labels):
    assert truth_tables(read_piped(content, **options)) == [labels]


@pytest.mark.parametrize(
    ("content", "options", "part"),
    [
        (GENES.replace(" ", "\n"), {"positive": "Aa"}, "may be one class or several"),
        (arff("id real", "a real", "y {0,1}", rows="1,5,0 2,5,1"), {}, "--ignore id"),
        ("rownames,u,y\n1,0,0\n2,5,0\n3,1,1\n", {}, "--ignore rownames"),
        ("u,patient_id,y\n0,17,0\n5,4,0\n1,9,1\n", {}, "--ignore patient_id"),
        (COUNTED, {}, "--ignore 1"),
        ("class,a,b\n1,5,0\n0,5,1\n", {}, "--label class, and if it is a coordinate, --label b"),
        ("tag,a,y\np,1,0\n#2,2,1\nr,3,0\n", {"ignore": "tag"}, "line 3 begins with #"),
        ("hue,a,y\n#f00,1,0\n#0f0,2,1\n", {"ignore": "hue"}, "line 2 begins with #"),
        ('name,a,y\n"Smith,1,0\nLee",2,1\n', {"ignore": "name"}, "quote is not closed"),
        ("100 0\n110 1\n", {}, "numbers or strings of bits"),
        ("011 0\n10 1\n", {}, "numbers or strings of bits"),
        ("month,y\n01,0\n10,1\n11,0\n", {}, "numbers or strings of bits"),
        ("3 2\n1 0\n0 1\n1 1\n", {}, "may be the size of the table"),
        (".inputs a\n.outputs y\n.names $undef\n.names a $undef y\n11 1\n", {}, "$undef"),
    ],
)
def test_doubtful_files(content, options, part):
    assert part in complaint(read_piped, content, **options)


@pytest.mark.parametrize(
    ("text", "other"),
    [
        ("f888", "0xf888"),
        ("b1000", "0b1000"),
        ("ff00", "needs 0x"),
        ("x1x2 | x3x4", "x1 & x2"),
        ("ab | cd", "a & b"),
        ("qp | p & ~q", "q & p"),
        ("a^2 + b >= 1", "XOR"),
        ("[1500; 1,200, 700, 300]", "'1,200' may be one weight"),
        ("[1500; 1 200, 700, 300]", "'1 200' may be one weight"),
        ("[1.500; 700, 900, 1.300]", "write 1.5000 for decimals"),
        ("[4; 1,5 2,5]", "'1,5' may be one weight"),
        ("[2/3; 40,35,25]", "200/3%"),
    ],
)
def test_doubtful_literals(text, other):
    assert other in complaint(read, text)


def test_literals_without_doubt():
    for text in (
        "a",
        "(2*a + b >= 1)",
        "(e8)",
        "ab_ | cd_",
        "al | cy",
        "a ^ b ^ cin",
        "[0.5; .3,.7]",
        "[9; 1 200]",
    ):
        assert read(text).notes == ()
    assert truth_tables(read("[200/3%; 40,35,25]")) == ["00010001"]


def test_numbers_that_are_declared_or_named_are_no_bits():
    declared = read_piped(arff("month numeric", "c {no,yes}", rows="01,no 010,yes 011,no"))
    assert coordinates(declared.points) == [(1,), (10,), (11,)]
    assert read_piped("m,y\n01,0\n10,1\n", columns="m").points.dimension == 1
    assert read([[Fraction(10), 0], [Fraction(11), 1]]).points.dimension == 1


def test_a_class_is_no_coordinate_unless_it_is_named():
    content = arff("a real", "kind {0,1}", rows="0,0 5,1 7,0")
    for table in (content, "a,label\n0,0\n5,1\n", "2,1,ash,elm\n0,0\n5,1\n"):
        assert "may hold the labels" in complaint(points_piped, table)
    assert points_piped(content, label="kind")[0].dimension == 1
    assert points_piped(content, columns="a,kind")[0].dimension == 2


def test_an_output_that_is_named_like_a_position():
    options = {"header": True, "label": ["3", "4"]}
    content = "a,b,1,0\n5,6,0,1\n"
    assert "+1" in complaint(read_piped, content, output="1", **options)
    assert truth_tables(read_piped(content, output="+1", **options)) == ["1"]


@pytest.mark.parametrize(
    "text",
    ["[ 1 -1]\n[1/2  0]\n", "[[1,-1],[0.5,0]]", "{{1, -1}, {1/2, 0}}", "[[1. -1.]\n [.5 0.]]"],
)
def test_matrices_in_brackets(text):
    assert coordinates(points_piped(text)[0]) == [(1, -1), (0.5, 0)]
    assert threshcap.regions(text).count == 4


def test_bytes_and_the_frames_of_arrow():
    frame = pd.DataFrame({"x": [1, 2], "kind": [b"no", b"yes"]})
    for data in (read(frame), read_piped(frame.to_parquet()), read(pa.table(frame))):
        assert (data.points.names, truth_tables(data)) == (("x",), ["01"])


def written(rows, prepare=lambda sheet: None, is_stale=True):
    """A workbook from XlsxWriter. A cell may be a formula with its saved value."""
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        book.calc_on_load, sheet = is_stale, book.add_worksheet()
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells, 1):
                if isinstance(cell, tuple):
                    sheet.write_formula(row, column, cell[0], None, cell[1])
                else:
                    sheet.write(row, column, cell)
        prepare(sheet)
    return stream.getvalue()


def test_formulas_count_only_once_computed():
    stale = written([["a", "b", "y"], [0, 1, "=B2"], [1, 0, "=B3"]])
    assert "column 'y': its formulas have no saved values" in complaint(read_piped, stale)
    assert truth_tables(read_piped(stale, ignore="y")) == ["10"]
    assert truth_tables(read_piped(written([[0, ("=B1", 0)], [1, ("=B2", 1)]]))) == ["01"]
    assert truth_tables(read_piped(written([[0, "=B1"], [1, "=B1"]], is_stale=False))) == ["00"]
    blank = written([["check", "a", "y"], [('=""', ""), 0, 1]], is_stale=False)
    assert truth_tables(read_piped(blank, ignore="check")) == ["1"]


def test_hidden_cells_and_comments():
    rows = [["# made by hand"], ["a", "y", "check"], [0, 0, 1], ["# a gap"], [1, 1, 1]]
    hidden = written(rows, lambda sheet: sheet.set_column(3, 3, options={"hidden": True}))
    assert "column 'check' is hidden" in complaint(read_piped, hidden)
    assert truth_tables(read_piped(hidden, ignore="check")) == ["01"]
    assert truth_tables(read_piped(hidden, label="check")) == ["11"]
    filtered = written(rows, lambda sheet: sheet.set_row(2, options={"hidden": True}))
    assert "line 3 is hidden" in complaint(read_piped, filtered)


def test_a_workbook_with_two_tables_needs_its_sheet_named(cli, tmp_path):
    def save(**sheets):
        with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
            for name, rows in sheets.items():
                pd.DataFrame(rows).to_excel(book, sheet_name=name, index=False, header=False)
        return tmp_path / "t.xlsx"

    words, numbers = [["u", "v", "y"], ["x", "o", "no"], ["o", "x", "yes"]], [[1, 1], [2, 0]]
    path = save(data=words, summary=numbers)
    assert "choose one with --sheet" in complaint(read, path)
    assert "the sheets are 'data', 'summary'" in complaint(read, path, sheet="other")
    assert truth_tables(read(path, sheet="data", one_hot=True)) == ["01"]
    assert cli("realize", path, "--sheet", "summary", "--json").json["input"]["points"] == 2
    assert truth_tables(read(save(cover=[["By", "us"], ["Version", 2]], data=numbers))) == ["10"]
    assert "no workbook" in complaint(read_piped, "1,0\n", sheet="data")


@pytest.mark.parametrize("name", ["subject", "Sample no.", "ID_code", "S.No", "level_0", "...1"])
def test_names_of_row_numbers(name):
    frame = pd.DataFrame({name: range(1, 21), "x": [0, 1] * 10, "y": [0] * 10 + [1] * 10})
    assert "identify the rows" in complaint(read, frame)
    assert read(frame.assign(**{name: [1, 2] * 10})).points.dimension == 2


def test_a_response_among_the_coordinates():
    rows = "\n0,0,0\n1,0,1\n1,1,0\n"
    for header in ("y,x1,x2", "Outcome,a,b"):
        assert "may hold the labels" in complaint(read_piped, header + rows)
        assert truth_tables(read_piped(header + rows, label=1)) == ["011"]
    assert "may hold the labels" in complaint(points_piped, "x1,x2,y" + rows)
    for header in ("x,y,out", "y,z,out", "y,a,outcome"):
        assert truth_tables(read_piped(header + rows)) == ["010"]


@pytest.mark.parametrize("values", [[3, 1, 2], [0.1, 0.5, 0.3], ["c", "a", "b"]])
def test_arrow_and_parquet_keep_what_a_frame_declares(values, tmp_path):
    frame = pd.DataFrame({"g": pd.Categorical(values), "y": [0, 0, 1]}, index=[7, 2, 3])
    frame.to_parquet(tmp_path / "t.parquet")
    tables = pa.Table.from_pandas(frame), pa.RecordBatch.from_pandas(frame)
    for source in (*tables, tmp_path / "t.parquet"):
        data = read(source)
        assert data.points.names == read(frame).points.names
        assert coordinates(data.points) == coordinates(read(frame).points)
        assert truth_tables(data) == ["001"]


def test_workbooks_in_threads_leave_the_warnings_alone(tmp_path):
    book = openpyxl.Workbook()
    book.active.append([1, 0])
    book.save(tmp_path / "t.xlsx")
    before = warnings.filters[:]
    with ThreadPoolExecutor(4) as pool:
        assert len(list(pool.map(read, [tmp_path / "t.xlsx"] * 16))) == 16
    assert warnings.filters == before


def layers(**attributes):
    """The wiring 2-2-1, with a list of values for the nodes a, b, g, h, y under each attribute."""
    graph = nx.DiGraph(["ag", "ah", "bg", "bh", "gy", "hy"])
    for key, values in attributes.items():
        given = zip("abghy", values, strict=True)
        nx.set_node_attributes(graph, {node: x for node, x in given if x is not None}, key)
    return graph


@pytest.mark.parametrize(
    ("attributes", "part"),
    [
        ({"group": [1, 1, 2, 2, 3]}, "may only colour"),
        ({"group": [None, None, 2, 2, 3]}, "may only colour"),
        ({"degree": [2, 2, 3, 3, 2]}, "number of neighbours"),
        ({"Fan-In": [1] * 5}, "may stand for `fan_in`"),
        ({"label": ["b", "a", "g", "h", "y"]}, "in two orders"),
    ],
)
def test_doubtful_graphs(attributes, part):
    assert part in complaint(threshcap.realize, "a ^ b", arch=layers(**attributes))


@pytest.mark.parametrize("key", ["name", "label"])
def test_nodes_go_by_their_labels(key):
    graph = nx.DiGraph([("n0", "n4"), ("n1", "n3"), ("n2", "n3"), ("n3", "n4")])
    nx.set_node_attributes(graph, {"n0": "c", "n1": "a", "n2": "B"}, key)
    assert threshcap.realize("a & b | c", arch=graph).verdict == "yes"
    assert "is 'a' by position, but 'c' by name" in complaint(
        threshcap.realize, "a & c | d", arch=graph
    )


def test_attributes_as_igraph_writes_them():
    graph = nx.DiGraph([("n0", "n2"), ("n1", "n2")])
    nx.set_node_attributes(graph, {"n0": 1.0, "n1": 1.0, "n2": 2.0}, "degree")
    nx.set_node_attributes(graph, np.nan, "fan_in")
    nx.set_node_attributes(graph, "", "gate")
    assert threshcap.realize("a ^ b", arch=graph).verdict == "yes"


def test_an_answer_says_which_units_share_weights():
    assert "units that share their weights" in str(
        threshcap.realize("a & b | c", arch=threshcap.convolution(3, 2))
    )
