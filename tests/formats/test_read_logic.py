"""PLA, BLIF and .truth files."""

from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.reading import complaint, cube, piped, read, read_piped, truth_tables
from threshcap.models import circuit_simulation

# All three are c or (a and not b).
FILES = {
    ".pla": "# a gate\n.i 3\n.o 1\n.ilb a b c\n.ob out\n.p 2\n10- | 1\n--1 1  # any\n.e\n",
    ".blif": (
        "# a gate\n.model m\n.inputs a \\\n b\n.inputs c\n.outputs out\n.area 5\n"
        ".names t c out\n00 0\n.names a b t  # defined late\n10 1\n.end\n"
    ),
    ".truth": "11110010\n",
}
SAVED = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", " \r\n").encode("utf-8-sig"),
    "old mac": lambda text: text.replace("\n", "\r").strip().encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "fenced": lambda text: f"```text\n{text}```\n\n".encode(),
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("suffix", FILES)
def test_by_name_by_content_and_piped(suffix, saved, cli, tmp_path):
    content = saved(FILES[suffix])
    for name in (f"f{suffix}", f"F{suffix.upper()}", "f.txt"):
        (tmp_path / name).write_bytes(content)
        assert truth_tables(read(name)) == ["01001111"]
    with piped(content):
        answer = cli("realize", "-", "--json").json
    assert answer["network"]["layers"] == [[{"weights": ["1", "-1", "2"], "bias": "-1"}]]
    if suffix != ".truth":
        assert (answer["input"]["inputs"], answer["input"]["outputs"]) == (["a", "b", "c"], ["out"])


@pytest.mark.parametrize("suffix", FILES)
def test_a_function_is_no_table(suffix, cli, tmp_path):
    name = f"f{suffix}"
    (tmp_path / name).write_text(FILES[suffix])
    assert "--label does not apply" in cli("realize", name, "--label", "a").refusal
    assert "not a table of points" in cli("count", "--on", name).refusal
    (tmp_path / name).write_text("")
    assert name in cli("realize", name).refusal


def test_piped_digits_are_points_where_points_are_wanted(cli):
    with piped("10\n11\n00\n"):
        assert cli("count", "--on", "-", "--json").json["count"] == "8"


def test_truth_outputs_keep_their_order():
    assert truth_tables(read_piped("1000\n1-10\n")) == ["0001", "01-1"]
    assert read_piped("1000\n1110\n", output=1).output_names == ("y1",)


@pytest.mark.parametrize(
    ("kind", "table"),
    [
        ("f", "10001000"),
        ("fd", "10-0-000"),
        ("fr", "10--1---"),
        ("fdr", "10------"),
        ("r", "10111111"),
        ("dr", "10-1-111"),
    ],
)
def test_pla_types(kind, table):
    rows = "000 1\n100 0\n010 -\n110 ~\n001 1\n001 -\n"
    digits = rows.replace(" -", " 2").replace("~", "3").replace(" 1", " 4")
    for text in (rows, digits):
        assert truth_tables(read_piped(f".i 3\n.o 1\n.type {kind}\n{text}")) == [table]


def test_pla_without_rows_and_with_wrapped_rows():
    assert truth_tables(read_piped(".i 1\n.o 1\n")) == ["00"]
    assert truth_tables(read_piped(".i 2\n.o 3\n.p 2\n12\n10\n1\n00 011\n")) == [
        "0101",
        "1000",
        "1101",
    ]


def holds(pattern, point):
    return all(literal in ("-", str(value)) for literal, value in zip(pattern, point, strict=True))


def words(alphabet, size):
    return st.text(alphabet, min_size=size, max_size=size)


@given(st.lists(st.tuples(words("01-", 4), words("01-~", 2)), max_size=8))
def test_pla_against_its_definition(rows):
    def label(point, output):
        said = {marks[output] for pattern, marks in rows if holds(pattern, point)}
        return "-" if "-" in said else "1" if "1" in said else "0"

    data = read_piped(".i 4\n.o 2\n" + "".join(f"{a} {b}\n" for a, b in rows))
    assert truth_tables(data) == ["".join(label(p, k) for p in cube(4)) for k in (0, 1)]


@given(st.data(), st.sampled_from([0, 100]))
def test_blif_against_simulation_point_by_point(data, lookup_cost):
    values = {name: [point[k] for point in cube(3)] for k, name in enumerate("abc")}
    blocks = []
    for name in "pqrs":
        sources = data.draw(st.lists(st.sampled_from(sorted(values)), max_size=3))
        cubes = data.draw(st.lists(words("01-", len(sources)), max_size=3))
        value = data.draw(st.integers(0, 1)) if cubes else 1
        points = [[values[source][row] for source in sources] for row in range(8)]
        values[name] = [int(any(holds(c, point) for c in cubes) == value) for point in points]
        rows = "".join(f"{pattern} {value}\n" for pattern in cubes)
        blocks.append(f".names {' '.join(sources)} {name}\n{rows}")
    text = ".inputs a b c\n.outputs s q b\n" + "".join(data.draw(st.permutations(blocks)))
    with mock.patch.object(circuit_simulation, "_LOOKUP_COST", lookup_cost):
        assert read_piped(text).labels.T.tolist() == [values[name] for name in "sqb"]


def test_blif_external_dont_cares():
    model = ".inputs a b\n.outputs y z\n.names a b y\n11 1\n.names z\n1\n.exdc\n"
    for ports in ("", ".inputs b a\n.outputs y\n"):
        data = read_piped(f"{model}{ports}.names a b y\n10 1\n.end\n")
        assert truth_tables(data) == ["0-01", "1111"]


def test_blif_of_great_depth():
    chain = "".join(f".names n{k} n{k + 1}\n0 1\n" for k in range(3001))
    assert truth_tables(read_piped(f".inputs n0\n.outputs n3001\n{chain}")) == ["10"]


PLA = ".i 2\n.o 1\n"
BLIF = ".model m\n.inputs a b\n.outputs y\n"


@pytest.mark.parametrize(
    ("content", "part"),
    [
        (".i 2\n11 1\n", "line 2: .i and .o must come before"),
        (".i 2\n", "needs .i and .o"),
        (".i two\n", "line 1: .i takes one number"),
        (".mv 3 1 4 2\n", "multiple-valued"),
        (PLA + ".i 3\n", "line 3: a second .i"),
        (PLA + ".type esop\n", "line 3: .type must be"),
        (PLA + ".phase 0\n", "'.phase' cannot be read"),
        (PLA + ".ilb a b c\n", ".ilb has 3 names, but .i is 2"),
        (PLA + ".p 2\n11 1\n", ".p is 2, but the file has 1 row"),
        (PLA + "11 1\n.e\n00 1\n", "line 5: the file goes on"),
        (PLA + "111 1\n", "line 3 does not have 2 inputs"),
        (PLA + "11\n00 1\n", "line 3 does not have 2 inputs"),
        (PLA + "00 1\n11\n", "line 4 does not have 2 inputs"),
        (PLA + "1x 1\n", "line 3: 'x'"),
        (PLA + "1~ 1\n", "line 3: an input"),
        (PLA + ".type fr\n1- 1\n-0 0\n", "at 10 is 1 on line 4 and 0 on line 5"),
        (".model m\n.end\n", "needs .inputs and .outputs"),
        (BLIF, "the output 'y' is never defined"),
        (BLIF + ".names a q y\n11 1\n", "line 4: the signal 'q' is never defined"),
        (BLIF + ".names y y\n1 1\n", "line 4: 'y' depends on itself"),
        (BLIF + ".names y\n.names y\n", "line 5: 'y' is already defined on line 4"),
        (BLIF + ".names y\n.names a\n", "line 5: the input 'a' is redefined"),
        (BLIF + ".inputs a\n", "line 4: the input 'a' is listed twice"),
        (BLIF + ".names a b y\n11 1\n00 0\n", "line 6: the rows of one .names"),
        (BLIF + ".names a b y\n1 1\n", "line 5: expected 2 characters"),
        (BLIF + ".names a b y\n1x 1\n", "line 5: expected 2 characters"),
        (BLIF + ".names\n", "line 4: .names needs a signal"),
        (BLIF + "11 1\n", "line 4: '11 1' belongs to no .names"),
        (BLIF + ".latch a y 0\n", "combinational"),
        (BLIF + ".subckt and2 A=a B=b O=y\n", "flatten"),
        (BLIF + ".names y\n.end\n.model other\n", "line 6: .model"),
        (BLIF + ".names y\n.end\n.names z\n", "line 6: the file goes on"),
        (BLIF + ".names y\n.exdc\n.outputs z\n", ".exdc names 'z'"),
        (BLIF + ".names a \\", "line 4: the file ends after a backslash"),
        (BLIF + ".start_kiss\n", "'.start_kiss' cannot be read"),
        ("1000\n10\n", "line 2 has 2 bits, but line 1 has 4"),
        ("100\n", "line 1: a truth table has 2, 4, 8, ... bits, not 3"),
        ("1000\n10z0\n", "line 2: 'z' is not a binary digit"),
    ],
)
def test_refusal(content, part):
    assert part in complaint(read_piped, content)
