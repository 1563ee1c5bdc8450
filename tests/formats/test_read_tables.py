"""Tables as people save them read the same as clean ones, or are refused with the cause."""

import codecs
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.reading import complaint, coordinates, points_piped, read, read_piped, truth_tables

HEAD = "mass,größe,ok\n"
BODY = "1.5,20,yes\n-0.25,3,no\n4,0.5,yes\n7,-8,no\n"
CLEAN = HEAD + BODY
POINTS = [(1.5, 20), (-0.25, 3), (4, 0.5), (7, -8)]


def each_line(change, text=CLEAN):
    return "".join(change(line) + "\n" for line in text.splitlines())


def indexed(name, labels):
    rows = zip([name, *labels], CLEAN.splitlines(), strict=True)
    return "".join(f"{label},{line}\n" for label, line in rows)


VARIATIONS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "   "),
    "padding": CLEAN.replace(",", " , "),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"')
    .replace("-0.25", '"-0,25"')
    .replace("0.5", '"0,5"'),
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "utf-16 unmarked": CLEAN.encode("utf-16-le"),
    "utf-32": CLEAN.encode("utf-32"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252") + b"\x1a",
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "empty rows": "\n" + CLEAN.replace("\n", "\n  \n,,\n"),
    "trailing separators": each_line(lambda line: line + ",,"),
    "leading separators": each_line(lambda line: "," + line),
    "quotes": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "quotes and spaces": each_line(lambda line: '"' + line.replace(",", '" "') + '"'),
    "title": "My survey\n\n" + CLEAN,
    "title with a year": "2024 survey\n" + CLEAN,
    "title with commas": "Survey, spring, 2024\n" + CLEAN,
    "title of three words": "Survey number 7\n" + CLEAN.replace(",", " "),
    "padded title": "Survey,,\n,,\n" + CLEAN,
    "many titles": "a note\n" * 8 + CLEAN.replace(",", ";"),
    "export details": "Exported:,2024-05-01\nRows:,4\n" + CLEAN,
    "group names": "Body,,Result\n" + CLEAN,
    "units": HEAD + "(kg),[cm],-\n" + BODY,
    "unit of the first column": HEAD + "(kg),,\n" + BODY,
    "unit of the second column": HEAD + ",(cm),\n" + BODY,
    "comments": "# one; two\n" + HEAD + "  # three\n" + BODY,
    "code fence": f"```csv\n{CLEAN}```\n",
    "markdown": each_line(lambda s: f"| {s.replace(',', ' | ')} |", HEAD + "---,---,:-:\n" + BODY),
    "pandas index": indexed("", [0, 1, 5, 3]),
    "pandas index read back": indexed("Unnamed: 0", range(4)),
    "row names": indexed('""', "abcd"),
    "numbered rows": indexed("#", range(1, 5)),
    "index without a header cell": indexed("", range(1, 5))[1:].replace(",", " "),
    "letter case": CLEAN.replace("yes", "YES", 1).replace("no", "No", 1),
    "other spellings": CLEAN.replace("1.5", "3/2")
    .replace("20", "+2E1")
    .replace("-8", "\N{MINUS SIGN}8.")
    .replace(",0.5", ",.5"),
}


@pytest.mark.parametrize("content", VARIATIONS.values(), ids=VARIATIONS)
def test_variation_reads_like_the_clean_table(content):
    data = read_piped(content)
    points, _ = points_piped(content, label="OK")
    assert coordinates(data.points) == coordinates(points) == POINTS
    assert data.points.names == points.names == ("mass", "größe")
    assert (data.output_names, truth_tables(data)) == (("ok",), ["1010"])


@pytest.mark.parametrize("content", VARIATIONS.values(), ids=VARIATIONS)
def test_variation_gives_the_same_answers(content, cli, tmp_path):
    (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    assert cli("realize", "t.csv").status == 0
    assert cli("count", "--on", "t.csv", "--label", "ok", "--json").json["count"] == "14"


@pytest.mark.parametrize("title", ["", "My survey\n"])
@pytest.mark.parametrize("separator", ",;\t ")
def test_table_without_a_header(title, separator):
    data = read_piped(title + BODY.replace(",", separator))
    assert (coordinates(data.points), data.points.names) == (POINTS, ("x1", "x2"))


@pytest.mark.parametrize(
    ("content", "parts"),
    [
        ("", ["no rows"]),
        (HEAD, ["header but no rows"]),
        (CLEAN + "1,2,maybe\n", ["line 6", "3 classes", "--positive"]),
        (CLEAN + "1,,no\n", ["line 6", "'größe'", "empty"]),
        (CLEAN + "1,NaN,no\n", ["line 6", "'NaN'", "delete the row"]),
        (CLEAN + "#N/A,1,no\n", ["line 6", "'#N/A'"]),
        (CLEAN + "#DIV/0!,1,no\n", ["line 6", "'#DIV/0!'"]),
        (CLEAN + "####,1,no\n", ["line 6", "'####'"]),
        (CLEAN + "1,2,\n", ["line 6", "label is empty"]),
        (CLEAN + "1,2,NA\n", ["line 6", "no label"]),
        (CLEAN + "1,2,1/0\n", ["line 6", "divides by zero"]),
        (CLEAN + "1,1_000,no\n", ["line 6", "'1_000'"]),
        (CLEAN + "1,no\n", ["line 6 has 2 cells"]),
        (CLEAN + '1,2,"no\n3,4,yes"\n', ["line 6", "quote"]),
        (CLEAN + '"1,250",2,no\n', ["line 6", "decimals or thousands"]),
        (CLEAN + HEAD, ["line 6", "'mass'"]),
        (HEAD + "NA,NA,NA\n" + BODY, ["line 2", "'NA'"]),
        (HEAD + "lost,lost,yes\n" + BODY, ["line 2", "'lost'"]),
        (HEAD + ",,yes\n" + BODY, ["line 2", "empty"]),
        (HEAD + "lost,,\n" + BODY, ["line 2", "'lost'"]),
        ("?,?,yes\n" + BODY, ["line 1", "'?'"]),
        ("1.5x,2,yes\n" + BODY, ["line 1", "'1.5x'"]),
        ("lost,2,yes\n" + BODY, ["line 1", "--header", "--no-header"]),
        ('"a\n1,2,no\nb",c,d\n' + BODY, ["line 1", "quote"]),
        ("a,ok\n" + BODY, ["header has 2 names"]),
        (",b,ok\n" + BODY, ["first column has no name"]),
        (",0,1\n0,1,1\n1,0,1\n1,1,0\n", ["line 1", "empty"]),
        ("0,1,2\n0.5,1.5,1\n2.5,0.5,0\n", ["line 1", "--header"]),
        ("kind,x,y\nred,1,0\nblue,2,1\n", ["line 2", "'kind'", "--label"]),
        ("x\n1,5\n2,5\n", ["line 1", "decimal commas"]),
        ("a\tb\n1,250\t1\n", ["line 2", "decimals or thousands"]),
        ("1,x\n2,-\n", ["--positive 'x' --negative -"]),
        ("1.250;1\n700;0\n", ["decimals or thousands"]),
        ("2019,2020,kind\n" + BODY, ["line 1", "--header", "--no-header"]),
        ("0,1,2\n5,6,1\n7,8,0\n", ["line 1", "pandas"]),
        ("1,cat\n2,cat\n", ["only 'cat'", "--positive"]),
        ("1,yes\n2,true\n3,yes\n", ["mean the same"]),
        ("5\n7\n", ["no coordinates"]),
        (b"\x07\x01\0\0", ["binary"]),
        (b"\x1f\x8b\x08\0", [".gz", "damaged"]),
        ("1,0".encode("utf-16")[:-1], ["damaged"]),
    ],
)
def test_refusal_names_the_cause(content, parts):
    message = complaint(read_piped, content)
    assert message.startswith("standard input: ")
    assert [part for part in parts if part not in message] == [], message


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("name", ["µg", "°C", "x²", "k€", "bœuf", "Ø", "año"])
def test_short_files_keep_their_letters(name, encoding):
    for padding in ("", "\n"):  # A file of even length is also valid UTF-16.
        content = f"{name},y\n1,0\n{padding}".encode(encoding)
        assert read_piped(content).points.names == (name,)


def test_labels_in_an_unknown_encoding_stay_apart():
    assert truth_tables(read_piped(b"1,\x81\n2,\x8d\n")) == ["01"]


def test_broken_first_row_that_begins_with_its_label_is_no_title():
    assert "line 1" in complaint(read_piped, "yes,,\nno,1,2\nyes,3,4\n", label=1)
    assert "line 2" in complaint(read_piped, "a,1\nb,x\nc,3\n", label=1)


def test_a_space_in_a_label_makes_no_decimal_comma():
    data = read_piped("x,rating\n1,5 stars\n2,1 star\n")
    assert coordinates(data.points) == [(1,), (2,)]


@pytest.mark.parametrize(
    ("content", "options", "note"),
    [
        ("Title\n" + CLEAN, {}, "skipped 1 line of text"),
        ("#1,2,no\n" + BODY, {}, "skipped 1 comment line"),
        (CLEAN + ",,\n", {}, "skipped 1 row of empty cells"),
        (VARIATIONS["pandas index"], {}, "index"),
        (VARIATIONS["units"], {}, "line 2 holds units"),
        (VARIATIONS["decimal commas"], {}, "commas in numbers are decimal marks"),
        ("1.250;1\n0;0\n", {}, "points in numbers are decimal marks"),
        (CLEAN + "1,2,yes.\n", {"positive": "yes"}, "negative: 'no', 'yes.'"),
    ],
)
def test_every_choice_is_reported(content, options, note):
    assert note in "\n".join(read_piped(content, **options).notes)


@pytest.mark.parametrize(
    ("negative", "positive"),
    [("0", "1"), ("-1", "+1"), ("0.0", "1e0"), ("1", "2"), ("F", "t"), ("on_", "ON"), ("a", "b")],
)
def test_which_class_is_positive(negative, positive):
    data = read_piped(f"1,{positive}\n2,{negative}\n3,-\n")
    assert truth_tables(data) == ["10-"]
    assert f"positive: {positive!r}" in data.notes[-1]


def test_composed_and_decomposed_accents_are_one_class():
    content = "1,caf\N{LATIN SMALL LETTER E WITH ACUTE}\n2,cafe\N{COMBINING ACUTE ACCENT}\n3,tea\n"
    assert truth_tables(read_piped(content, positive="CAFÉ")) == ["110"]


def test_one_class_against_another_keeps_the_row_numbers(cli, tmp_path):
    (tmp_path / "t.csv").write_text("1,a\n2,b\n3,c\n4,a\n")
    assert truth_tables(read("t.csv", positive="a")) == ["1001"]
    assert truth_tables(read("t.csv", positive="a", negative="c")) == ["1-01"]
    shown = cli("realize", "t.csv", "--positive", "a", "--negative", "c").out
    assert shown.startswith("input: 3 points, 1 input (x1), 1 output (y)\n")
    assert "1 row in neither class left out" in shown


@pytest.mark.parametrize(
    ("options", "part"),
    [
        ({"positive": "maybe"}, "holds only 'no', 'yes'"),
        ({"negative": "no"}, "needs --positive"),
        ({"positive": "no", "negative": "NO"}, "same class"),
        ({"label": "colour"}, "a position from 1 to 3 or one of 'mass'"),
        ({"label": 0}, "is no column"),
        ({"label": ["ok", 3]}, "twice"),
        ({"header": False}, "line 1"),
        ({"output": 1}, "counted from 0"),
    ],
)
def test_options_that_do_not_fit(options, part):
    assert part in complaint(read_piped, CLEAN, **options)


def test_several_label_columns_by_name_and_position():
    data = read_piped("p,x,q\n1,5,0\n0,6,-\n", label=["q", "1"])
    assert (data.output_names, truth_tables(data)) == (("q", "p"), ["0-", "10"])
    assert coordinates(data.points) == [(5,), (6,)]


def test_header_of_numbers():
    content = "2,1,ok\n" + BODY
    assert read_piped(content, header=True).points.names == ("2", "1")
    assert "more than one column" in complaint(read_piped, content, header=True, label="1")
    assert read_piped(",0,1,label\n" + indexed("", range(4))[len(HEAD) + 1 :]).points.dimension == 2


def test_names_that_repeat_or_span_lines():
    assert read_piped('a,a,"b\nc",ok\n1,2,3,1\n').points.names == ("a_1", "a_2", "b c")


def test_true_and_false_are_coordinates_and_no_header():
    data = read_piped("True,False,yes\nFalse,TRUE,no\n")
    assert coordinates(data.points) == [(1, 0), (0, 1)]


def test_scikit_learn_metadata():
    data = read_piped("3,2,ash,elm,oak\n1,2,0\n3,4,1\n5,6,2\n", positive="elm")
    assert (len(data.points), truth_tables(data)) == (3, ["010"])
    assert "'1' ('elm')" in data.notes[-1]


def test_only_the_whole_cube_in_order_is_taken_for_the_cube():
    assert read_piped("0,0,0\n1,0,1\n0,1,0\n1,1,0\n").points.is_cube
    assert not read_piped("0,0,0\n0,1,1\n1,0,0\n1,1,0\n").points.is_cube


def test_files_that_cannot_be_read(cli, tmp_path):
    (tmp_path / "t.xlsx").write_bytes(b"PK\x03\x04")
    assert "is no .xlsx file, or is damaged" in cli("realize", "t.xlsx").refusal
    assert "absent.csv: No such file" in cli("realize", "absent.csv").refusal
    assert "directory" in cli("count", "--on", tmp_path).refusal
    assert "null" in complaint(read, "a\0.csv")


NUMBERS = [
    r"[-+]?[0-9]{1,20}",
    r"[-+]?[0-9]{1,41}(\.[0-9]{0,41})?([eE][-+]?[0-9]{1,2})?",
    r"-?[0-9]{0,2}\.[0-9]{1,3}(e-?[0-9]{1,3})?|[0-9]/[1-9]",
]


@given(st.data(), st.lists(st.sampled_from(NUMBERS), min_size=1, max_size=3))
def test_numbers_are_exact_on_every_path(data, patterns):
    row = st.tuples(*(st.from_regex(pattern, fullmatch=True) for pattern in patterns))
    rows = data.draw(st.lists(row, min_size=1, max_size=5))
    points, _ = points_piped("".join(",".join(row) + "\n" for row in rows), header=False)
    assert coordinates(points) == [tuple(map(Fraction, row)) for row in rows]
