"""ARFF, LIBSVM, workbooks, Parquet and compressed files, and the formats refused by name."""

import bz2
import datetime
import gzip
import io
import lzma
import pickle
import sys
import tarfile
import zipfile
from decimal import Decimal
from fractions import Fraction

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.reading import complaint, coordinates, points_piped, read, read_piped, truth_tables
from threshcap.models.formats import files, table

TENTH = Fraction(1, 10)
POINTS = [(TENTH, 0), (0, 2**53 - 1), (-3, 5 * TENTH)]
ROWS = [[0.1, 0, 1], [0, 2**53 - 1, 0], [-3, 0.5, 1]]
CSV = f"x1,x2,y\n0.1,0,1\n0,{2**53 - 1},0\n-3,.5,1\n"
ARFF = "% made up\n@RELATION 'a b'\n@attribute x1 REAL\n@Attribute 'x2' numeric % b\n"
ARFF += "@attribute y{0, '1'}\n\n@data\n"


def workbook(rows, *other_sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for title in other_sheets:
        book.create_sheet(title).append([1, 2])
    book.save(stream)
    return stream.getvalue()


def parquet(**columns):
    stream = io.BytesIO()
    pq.write_table(pa.table(columns), stream)
    return stream.getvalue()


def zipped(name):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(name, CSV)
    return stream.getvalue()


def tarred():
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("t.csv"))
    return stream.getvalue()


LIBSVM = f"+1 1:0.1\n-1 qid:3 2:{2**53 - 1} # a note\n1 2:5e-1 1:-3 \n"
FILES = {
    "t.arff": ARFF + f"0.1,0,1\n% gap\n0, {2**53 - 1}, '0'\n-3\t.5\t\"1\"\n",
    "sparse.arff": ARFF + f"{{0 0.1, 2 1}}\n{{1 {2**53 - 1}}}\n{{0 -3,1 .5,2 '1'}}\n",
    "t.libsvm": LIBSVM,
    "no_suffix": LIBSVM,
    "t.csv.gz": gzip.compress(CSV.encode("utf-16")),
    "t.svm.bz2": bz2.compress(LIBSVM.encode()),
    "t.xz": lzma.compress(CSV.encode()),
    "t.xlsx": workbook([["Survey"], [], [None, "x1", "x2", "y"], *([None, *r] for r in ROWS)][1:]),
    "titled.xlsx": workbook([["Survey"], [], ["x1", "x2", "y"], *ROWS]),
    "t.parquet": parquet(
        x1=[Decimal("0.1"), Decimal(0), Decimal(-3)], x2=[0, 2**53 - 1, 0.5], y=[True, False, True]
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_exact_table(name, tmp_path):
    content = FILES[name].encode() if isinstance(FILES[name], str) else FILES[name]
    (tmp_path / name).write_bytes(content)
    for data in (read(tmp_path / name), read_piped(content)):
        assert (coordinates(data.points), truth_tables(data)) == (POINTS, ["101"])
        assert (data.points.names, data.output_names) == (("x1", "x2"), ("y",))
    points, _ = points_piped(content, columns="x2,x1")
    assert coordinates(points) == [point[::-1] for point in POINTS]


def test_the_suffix_under_the_compression_counts(tmp_path):
    (tmp_path / "f.truth.gz").write_bytes(gzip.compress(b"e8\n"))
    assert truth_tables(read(tmp_path / "f.truth.gz")) == ["00010111"]


def test_libsvm_points_leave_out_the_labels_and_may_count_from_zero():
    points, notes = points_piped("1\n0 0:2 3:1\n")
    assert (points.names, coordinates(points)) == (
        ("x0", "x1", "x2", "x3"),
        [(0,) * 4, (2, 0, 0, 1)],
    )
    assert "its labels are not used" in notes


def test_a_workbook_names_the_sheets_that_it_leaves_out():
    data = read_piped(workbook([[0.1 + 0.7, True], [2, False]], "Old"))
    assert data.notes[0] == "the sheet 'Sheet'; not used: 'Old'"
    assert "more than 15 digits" in data.notes[1]
    assert truth_tables(data) == ["10"]


def test_a_cover_sheet_is_passed_over():
    assert points_piped(workbook([["Read me"]], "Data"))[1] == (
        "the sheet 'Data'; not used: 'Sheet'",
    )


def test_parquet_nulls_are_missing_and_round_nothing():
    content = parquet(
        day=[datetime.date(2024, 1, 1)] * 4,
        n=[2**60 + 1, None, 3, 4],
        v=pa.array([0.1, 1, 0.3, 1], pa.float32()),
        kind=["a", "b", "b", None],
    )
    assert "row 1, column 'day'" in complaint(read_piped, content)
    data = read_piped(content, ignore="day", skip_incomplete=True, floats="decimal")
    assert coordinates(data.points) == [(2**60 + 1, TENTH), (3, 3 * TENTH)]


def test_the_index_of_a_saved_frame_is_no_coordinate():
    frame = pd.DataFrame({"x": [1, 2, 4], "y": pd.Categorical(list("aba"))}, index=[7, 9, 3])
    data = read_piped(frame.to_parquet())
    assert (coordinates(data.points), truth_tables(data)) == ([(1,), (2,), (4,)], ["010"])


REFUSED = [
    (ARFF + "1,?,0\n", "line 8, column 'x2': '?' is not a number"),
    (ARFF + "1,2,3\n", "line 8: '3' is no declared value of 'y'"),
    (ARFF + "1,,0\n", "line 8: a value is empty"),
    (ARFF + "1,5,,0\n", "a value is empty"),
    (ARFF + "1,0\n", "line 8: the row has 2 values for 3 attributes"),
    (ARFF + "1,2,0,{5}\n", "weights of instances"),
    (ARFF + "1,2,'0\n", "quote is not closed"),
    (ARFF + "{3 1}\n", "an index, from 0 to 2"),
    (ARFF + "{0 1, 0 2}\n", "each index once"),
    (ARFF, "no rows after @data"),
    ("@relation r\n@attribute bag relational\n", "line 2: @attribute takes"),
    ("1 1:2\n0 1:2 1:3\n", "line 2: the index 1 comes twice"),
    ("1 1:2\n0 2\n", "line 2: expected an index and a value"),
    ("1 1:2\n0,1 1:3\n", "line 2: expected one label"),
    ("1 1:2\n0 1:x\n", "line 2, column 'x1': 'x' is not a number"),
    ("1 999999999:1\n", "100,000 columns"),
    (workbook([["a", "y"], [1, 0], [None, 1]]), "line 3, column 'a': the cell is empty"),
    (workbook([["a", "y"], [1, 0], [datetime.date(2024, 1, 2), 1]]), "line 3"),
    (workbook([]), "no rows"),
    (workbook([[1, 0, "=A1>1"], [2, 1, "=A2>1"]]), "formulas have no saved values"),
    (FILES["t.xlsx"][:-20], "damaged"),
    (FILES["t.parquet"][:-20], "damaged"),
    (parquet(x=[[1], [2]], y=[0, 1]), "row 1, column 'x'"),
    (FILES["t.csv.gz"][:-5], "damaged"),
    (gzip.compress(FILES["t.csv.gz"]), "compressed twice"),
    (zipped("t.csv"), "a zip archive"),
    (tarred(), "a binary format"),
    (pickle.dumps(ROWS), "save it as CSV"),
    (lzma.compress(b"1,0\n") + lzma.compress(b"2,1\n")[:-20] + bytes(20), "is no .xz file"),
    (bz2.compress(b"1,0\n") + b"BZh9 damaged", "is no .bz2 file"),
    ('{"x": 1, "y": 0}\n', "is JSON"),
    ("<table><tr><td>1</td></tr></table>", "HTML"),
    ("// a gate\nmodule top(a, y);\n", "Verilog"),
    ("c two clauses\np cnf 2 2\n1 2 0\n-1 2 0\n", "DIMACS"),
]


@pytest.mark.parametrize(("content", "part"), REFUSED, ids=[part for _, part in REFUSED])
def test_refusal_names_the_cause(content, part):
    assert part in complaint(read_piped, content)


@pytest.mark.parametrize(("name", "module"), [("t.xlsx", "openpyxl"), ("t.parquet", "pyarrow")])
def test_a_missing_library_names_its_extra(name, module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    assert "[tables]" in complaint(read_piped, FILES[name])


@pytest.mark.parametrize("name", FILES)
def test_every_format_keeps_to_the_limit_on_cells(name, monkeypatch):
    monkeypatch.setattr(table, "MAX_CELLS", 5)
    assert "the limit of 5 cells" in complaint(read_piped, FILES[name])


@pytest.mark.parametrize("library", [gzip, bz2, lzma])
def test_a_small_file_may_not_unpack_past_the_limit(library, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 2**20)
    assert "the limit of 1 MiB" in complaint(read_piped, library.compress(b"0,0\n" * 2**19))


def test_a_compressed_array():
    stream = io.BytesIO()
    np.save(stream, np.array(ROWS))
    data = read_piped(gzip.compress(stream.getvalue()), floats="decimal")
    assert coordinates(data.points) == POINTS
