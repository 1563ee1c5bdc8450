"""Sequences, NumPy arrays and their files, pandas, sympy and callables."""

import io
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from sympy.logic import boolalg

import threshcap
from support.reading import (
    complaint,
    coordinates,
    cube,
    points_piped,
    read,
    read_piped,
    truth_tables,
)
from threshcap.models.formats.read import Reading, read_points
from threshcap.models.points import homogeneous

X, Y = np.array([[0.1, 2], [3, 4], [5, 7]]), np.array([1, 0, 1])
EXACT = [(Fraction(1, 10), 2), (3, 4), (5, 7)]
a, b, c = sympy.symbols("a b c")


def saved(save, *unnamed, **named):
    stream = io.BytesIO()
    save(stream, *unnamed, **named)
    return stream.getvalue()


def test_kinds_of_number_in_one_row():
    row = [0.1, "0.1", Decimal("1e-3"), Fraction(1, 3), 2**70 + 1, True, np.float32(0.1)]
    expected = (Fraction(1, 10), *map(Fraction, row[1:-1]), Fraction(1, 10))
    assert coordinates(read([row], [1]).points) == [expected]


def test_a_large_integer_beside_a_float_is_not_rounded():
    rows = [[2**60 + 1], [0.5]]
    assert coordinates(read(rows, [0, 1]).points) == [(2**60 + 1,), (0.5,)]


@given(st.data(), st.sampled_from(["?", "i1", "u8", ">i8", "f2", "f4", ">f8", "g"]))
def test_arrays_are_exact(data, dtype):
    plain = np.dtype("f8" if dtype == "g" else dtype)
    cells = arrays.from_dtype(plain, allow_nan=False, allow_infinity=False)
    array = data.draw(arrays.arrays(plain, (3, 2), elements=cells))
    expected = [tuple(map(Fraction, row)) for row in array.tolist()]
    assert coordinates(read_points(array.astype(dtype), Reading(floats="binary"))[0]) == expected
    assert (
        coordinates(points_piped(saved(np.save, array.astype(dtype)), floats="binary")[0])
        == expected
    )


def by_the_rule(value, floats):
    printed = Decimal(str(value))
    most = {2: 2, 4: 5, 8: 12}[value.itemsize]
    is_decimal = floats == "decimal" or len(printed.normalize().as_tuple().digits) <= most
    return Fraction(printed) if is_decimal else Fraction(float(value))


@pytest.mark.parametrize("floats", [None, "decimal"])
@pytest.mark.parametrize(("dtype", "reach"), [("f2", 4), ("f4", 38), ("f8", 30), ("f8", 308)])
def test_each_float_is_read_on_its_own(dtype, reach, floats):
    random = np.random.default_rng(0)
    sizes = random.uniform(-1, 1, 900) * 10.0 ** random.integers(-reach - 6, reach, 900)
    typed = [f"{size:.{random.integers(15)}e}" for size in sizes]
    values = np.array([0, 1, 1000, -0.0, *typed]).astype(float).astype(dtype)
    array = np.column_stack([values, np.nextafter(values, np.ones_like(values)), values[::-1]])
    expected = [[by_the_rule(value, floats).as_integer_ratio() for value in row] for row in array]
    for source in (array, pd.DataFrame(array), list(map(list, array))):
        points, _ = read_points(source, Reading(floats=floats))
        assert points.rows.tolist() == list(map(homogeneous, expected))


def test_floats_of_two_widths_in_one_frame():
    frame = pd.DataFrame({"a": np.float32([0.1, 1 / 3]), "b": [0.7, 1 / 3], "c": [2**60 + 1, 0]})
    assert coordinates(read(frame, [0, 1]).points) == [
        (Fraction(1, 10), Fraction(7, 10), 2**60 + 1),
        (Fraction(float(np.float32(1 / 3))), Fraction(1 / 3), 0),
    ]


def test_labels_last_apart_or_alone():
    assert truth_tables(read([[5, "yes"], [6, "no"], [7, None]])) == ["10-"]
    assert truth_tables(read([5, 6], [[1, 0], [None, 1]])) == ["1-", "01"]
    assert truth_tables(read(X, np.array([b"a", b"b", b"c"]), positive="b")) == ["010"]
    assert truth_tables(read(X, np.ma.array(Y, mask=[0, 1, 0]))) == ["1-1"]
    flat = read(np.array([-1, 1, -1, -1]))
    assert (coordinates(flat.points), truth_tables(flat)) == (cube(2), ["0100"])


@pytest.mark.parametrize(
    ("arguments", "part"),
    [
        (([],), "no points"),
        (([[], []], [0, 1]), "rows are empty"),
        ((np.zeros((0, 3)),), "no points"),
        (([0, 1, 1],), "not 3"),
        (([[1, 2], [3]],), "row 2 differs"),
        (([1, [2, 3]], [0, 1]), "row 2 differs"),
        ((X, [0, 1]), "3 points but 2 labels"),
        (([[1, 0], [np.nan, 1]],), "row 2, column 1: 'nan'"),
        ((X, [0, np.nan, 1]), "row 2, column 3: 'nan' is no label"),
        (([[1j, 0]],), "row 1, column 1"),
        ((X * 1j, Y), "complex128"),
        ((Y.astype("m8[ns]"), Y), "timedelta64"),
        ((np.ma.array(X, mask=X == 3), Y), "row 2, column 1"),
        ((np.zeros((2, 2, 2)),), "shape (2, 2, 2)"),
        (({1: 0},), "not a dict"),
        (("0x8", [0, 1]), "labels go with a sequence"),
    ],
)
def test_refused_rows(arguments, part):
    assert part in complaint(read, *arguments)


NUMPY_FILES = {
    "table.npy": saved(np.save, np.column_stack([X, Y])),
    "fortran.npy": saved(np.save, np.asfortranarray(np.column_stack([X, Y]))),
    "records.npy": saved(np.save, np.rec.fromarrays([*X.T, Y], names="a,b,c")),
    "one.npz": saved(np.savez, anything=np.column_stack([X, Y])),
    "named.npz": saved(np.savez_compressed, y=Y, X=X),
    "unnamed.npz": saved(np.savez, X, Y),
    "half_named.npz": saved(np.savez, species=Y, points=X),
    "more.npz": saved(np.savez, data=X, target=Y == 1, seed=3),
}


@pytest.mark.parametrize("name", NUMPY_FILES)
def test_numpy_file(name, tmp_path):
    (tmp_path / name).write_bytes(NUMPY_FILES[name])
    for data in (read(tmp_path / name), read_piped(NUMPY_FILES[name])):
        assert (coordinates(data.points), truth_tables(data)) == (EXACT, ["101"])


def test_points_of_an_archive_leave_its_labels_out():
    points, notes = points_piped(NUMPY_FILES["named.npz"])
    assert (coordinates(points), notes) == (EXACT, ("points from the array 'X'; not used: 'y'",))


@pytest.mark.parametrize(
    ("content", "part"),
    [
        (saved(np.save, X.astype(object)), "pickle"),
        (saved(np.savez, X=X, y=Y.astype(object)), "pickle"),
        (saved(np.save, X)[:-1], "damaged"),
        (saved(np.save, X) + saved(np.save, Y), "more than one array"),
        (saved(np.save, 3), "single value"),
        (saved(np.savez, p=X, q=Y), "save the points as X"),
        (saved(np.savez, X, Y, Y), "save the points as X"),
        (saved(np.savez, X=X, y=Y)[:-30], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refused_numpy_file(content, part):
    assert part in complaint(read_piped, content)


@pytest.fixture
def frame():
    columns = {"kind": ["b", "a", "b"], "big": [2**60 + 1, 0, 1], "small": [0.5, 1.0, 2.0]}
    return pd.DataFrame(columns, index=[7, 8, 9])


@pytest.mark.parametrize(
    "change",
    [pd.DataFrame.copy, pd.DataFrame.convert_dtypes, lambda f: f.astype({"kind": "category"})],
)
def test_frame_keeps_names_and_exact_values(frame, change):
    frame = change(frame)
    for data in (read(frame, label="kind"), read(frame[["big", "small"]], frame["kind"])):
        assert (data.points.names, data.output_names) == (("big", "small"), ("kind",))
        assert coordinates(data.points) == [(2**60 + 1, 0.5), (0, 1), (1, 2)]
        assert truth_tables(data) == ["101"]
    assert threshcap.count(on=frame, label="kind").count == 8


def test_series_as_points_and_as_a_truth_table(frame):
    data = read(frame["small"], [0, 1, 1])
    assert (data.points.names, data.output_names) == (("small",), ("y",))
    assert read(pd.Series([False, True], name="wire")).output_names == ("wire",)


def test_refused_frames(frame):
    assert "column 'kind': 'b' is not a number" in complaint(read, frame)
    assert "different indexes" in complaint(read, frame[["big"]], frame["kind"][::-1])
    assert "row 2, column 'n'" in complaint(read, pd.Series([1, None], dtype="Int64", name="n"))
    assert "row 2, column 'n'" in complaint(read, pd.Series(["a", np.nan], name="n"))


def test_an_integer_label_is_never_guessed_between_name_and_position():
    frame = pd.DataFrame([[1, 0, 0], [0, 0, 1]])
    assert "more than one column" in complaint(read, frame, label=1)
    assert truth_tables(read(frame, label=0)) == ["10"]
    assert truth_tables(read(frame, label=3)) == ["01"]


def formulas(parts):
    several = st.sampled_from(["And", "Or", "Xor", "Nand", "Nor", "Xnor", "Equivalent"])
    return st.one_of(
        st.builds(
            lambda name, args: getattr(boolalg, name)(*args),
            several,
            st.lists(parts, min_size=2, max_size=3),
        ),
        st.builds(sympy.Not, parts),
        st.builds(sympy.Implies, parts, parts),
        st.builds(sympy.ITE, parts, parts, parts),
    )


@given(st.recursive(st.sampled_from([a, b, c]), formulas, max_leaves=6))
def test_sympy_against_its_own_substitution(formula):
    points = [dict(zip((a, b, c), map(bool, point), strict=True)) for point in cube(3)]
    labels = read([formula, a & b & c]).labels[:, 0].tolist()
    assert labels == [bool(formula.subs(point)) for point in points]


def test_sympy_names_sort_naturally():
    data = read(sympy.Symbol("x10") & ~sympy.Symbol("x2"))
    assert (data.points.names, truth_tables(data)) == (("x2", "x10"), ["0010"])


def test_sympy_parts_that_are_shared_are_visited_once():
    formula = a
    for _ in range(40):
        formula = sympy.Basic.__new__(sympy.Implies, formula, formula)
    assert truth_tables(read(formula)) == ["11"]


def test_sympy_matrices_are_rows():
    data = read(sympy.ImmutableMatrix([[sympy.Rational(1, 3), 1], [2, 0]]))
    assert coordinates(data.points) == [(Fraction(1, 3),), (2,)]


def test_callables():
    data = read(lambda p, q, r, quota=2: 2 * p + q + r > quota)
    assert (data.points.names, truth_tables(data)) == (("p", "q", "r"), ["00010101"])
    assert truth_tables(read(lambda p, q: (p ^ q, (p and q) or None))) == ["0110", "---1"]
    assert truth_tables(read(sympy.lambdify([a, b], a & ~b))) == ["0100"]


@pytest.mark.parametrize(
    ("function", "part"),
    [
        (a + b >= 1, "no Boolean connective"),
        (a & sympy.Dummy("a"), "same name"),
        (sympy.true, "not 0"),
        (lambda *bits: 1, "how many inputs"),
        (max, "how many inputs"),
        (lambda p: ~p, "at p=0 the function returned '-1'"),
        (lambda p, q: p + q, "at p=1, q=1 the function returned '2'"),
        (lambda p: [1] * (p + 1), "returned 2 values, but 1 before"),
        (lambda bits: bits[0], "raised TypeError"),
    ],
)
def test_refused_functions(function, part):
    assert part in complaint(read, function)


def test_reading_imports_no_optional_library():
    script = (
        "import sys; from threshcap.api.questions import as_architecture;"
        "from threshcap.models.formats.read import Reading, read_labelled;"
        "[read_labelled(x, None, Reading()) for x in ([[0, 1]], lambda a: a, 'a')];"
        "print({'onnx', 'pandas', 'sympy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize(
    "functions", [["[3; 2,1,1]", "[2; 1,1,1]"], ("a & b", "a | b"), ["parity:3", "0xe8"]]
)
def test_a_list_of_functions_is_no_truth_table(functions):
    with pytest.raises(threshcap.InputError, match="a function or the name of a class"):
        threshcap.realize(functions)
    assert threshcap.realize(["red oak", "elm"])
