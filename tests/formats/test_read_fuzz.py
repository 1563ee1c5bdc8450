"""Whatever a reader is given, the outcome is well-formed data or an InputError of one line."""

import io
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.reading import coordinates, points_piped, read, read_piped
from threshcap import InputError
from threshcap.models.base.deadline import Deadline
from threshcap.models.circuit import Circuit
from threshcap.models.formats.boolean.aiger import read_aag
from threshcap.models.formats.boolean.literals import read_literal, read_truth
from threshcap.models.formats.boolean.netlists import read_bench, read_blif
from threshcap.models.formats.boolean.pla import read_pla
from threshcap.text.input_summary import InputSummary

fuzz = settings(max_examples=150)


def attempt(reader, *arguments, **options):
    try:
        return reader(*arguments, **options), ""
    except InputError as error:
        return None, str(error)


def check(reader, *arguments, **options):
    data, message = attempt(reader, *arguments, **options)
    if data is None:
        assert len(message.splitlines()) == 1
        assert len(message) < 1000
    elif isinstance(data, Circuit):
        assert str(InputSummary.of(data)).startswith("input: ")
    elif isinstance(data, tuple):
        assert data[0].rows.shape == (len(data[0]), data[0].dimension + 1)
    else:
        assert data.labels.shape == (len(data.points), data.outputs)
        assert set(data.labels.ravel().tolist()) <= {-1, 0, 1}
        assert (data.points.rows[:, -1] > 0).all()
        assert str(InputSummary.of(data)).startswith("input: ")


def soup(pieces):
    return st.lists(st.sampled_from(pieces) | st.characters(codec="utf-8"), max_size=20).map(
        "".join
    )


@st.composite
def mutated(draw, sample, pieces):
    """A valid input with a few stretches replaced, which gets further than noise does."""
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(sample)))
        sample = sample[:start] + draw(pieces) + sample[start + draw(st.integers(0, 4)) :]
    return sample


def texts(samples, pieces):
    pieces = [*pieces.split(), "", " ", "\n", "\t", "#", "0", "1", "-", "²", "9" * 5000]
    return st.one_of(soup(pieces), *(mutated(s, st.sampled_from(pieces)) for s in samples))


TABLES = texts(
    [
        "Title\n,a,b,y\n0,1.5,2,yes\n1,3,4e2,no\n2,5,6/7,no\n",
        'a;"b";y\n(m);(s);\n1,5;2;1\n3;4;0\n',
        "2,1,p,q\n1,0\n2,1\n",
        "1 2 0\n3 4 1\n",
    ],
    ', ; | " . e / NaN true yes x sep=; --- 1e999999999 1,000 ``` \0',
)
OPTIONS = st.fixed_dictionaries(
    {}, optional={"header": st.booleans(), "label": st.sampled_from([1, "y", "2", ""])}
)


@fuzz
@given(TABLES, OPTIONS, st.sampled_from([None, "1", "yes"]))
def test_tables(text, options, positive):
    check(read_piped, text, positive=positive, **options)
    check(points_piped, text, **options)


@fuzz
@given(st.data(), st.sampled_from(",;\t "), st.sampled_from(["", "a,b,y\n", "Title\na,b,y\n"]))
def test_a_spoilt_cell_is_never_passed_over(data, separator, head):
    rows = [[str(3 * k + 5), f"{k}.5", "yes" if k % 2 else "no"] for k in range(4)]
    spoilt = st.sampled_from(["", "NA", "?", "#N/A", "abc", "1.2.3", "5kg", "$4", "(4)", '"', "-"])
    rows[data.draw(st.integers(0, 3))][data.draw(st.integers(0, 1))] = data.draw(spoilt)
    text = head + "".join(",".join(row) + "\n" for row in rows)
    outcome, _ = attempt(read_piped, text.replace(",", separator))
    assert outcome is None, coordinates(outcome.points)


@pytest.mark.parametrize(
    ("reader", "sample", "pieces"),
    [
        (
            read_pla,
            ".i 2\n.o 2\n.ilb a b\n.type fr\n1- 10\n01|-~\n00 01\n.e\n",
            ".i .o .p .e .type .ob fdr ~ 2 4 |",
        ),
        (
            read_blif,
            ".model m\n.inputs a b\n.outputs y\n.names a t\n0 1\n.names t b y\n1- 1\n.end\n",
            ".names .inputs .outputs .exdc .end \\ a y t",
        ),
        (read_truth, "1000\n01-1\n", "10 0000"),
        (read_bench, "INPUT(a)\nINPUT(b)\nOUTPUT(f)\nf = NOR(a, b)\n", "LUT 0x8 ( ) , = f vdd"),
        (read_aag, "aag 3 2 0 1 1\n2\n4\n7\n6 2 5\ni0 a\nc\n", "0 1 6 9 i1 o0 c aag"),
    ],
    ids=["pla", "blif", "truth", "bench", "aag"],
)
@fuzz
@given(data=st.data())
def test_logic_files(reader, sample, pieces, data):
    text = data.draw(texts([sample], pieces))
    check(reader, text.split("\n"), Deadline())
    check(read_piped, text)


@fuzz
@given(
    texts(
        [
            "@relation r\n@attribute 'a b' real\n@attribute y {p,q}\n@data\n1,p\n?,q\n{0 2,1 q}\n",
            "+1 1:0.5 3:2\n-1 qid:1 2:1e3\n1\n",
            "id,bits,y\n1,011,1\n2,100,NA\n3,110,0\n",
        ],
        "@attribute @data { } , ' % ? : 0:1 qid: 99999999",
    ),
    st.fixed_dictionaries(
        {}, optional={"skip_incomplete": st.booleans(), "ignore": st.just(1), "columns": st.just(2)}
    ),
)
def test_other_tables(text, options):
    check(read_piped, text, **options)
    check(points_piped, text, **options)


@fuzz
@given(
    texts(
        ["a & (b | ~c) -> x1", "[3; 2,1/2,1e1]", "0xe8", "0b10-1", "parity:3"],
        "( ) ~ & -> <-> not [ ] ; , : 0x _ e / a",
    )
)
def test_literals(text):
    check(read_literal, text, Deadline())


def numpy_file(save):
    stream = io.BytesIO()
    save(stream, np.eye(2))
    return stream.getvalue()


BYTES = st.binary(max_size=4) | st.sampled_from([b"-", b"0", b"9999", b"U", b"O", b"V", b"(", b","])


@fuzz
@given(
    st.binary()
    | st.one_of(
        mutated(numpy_file(save), BYTES) for save in (np.save, np.savez, np.savez_compressed)
    )
)
def test_bytes(content):
    check(read_piped, content)
    check(points_piped, content)


CELLS = st.none() | st.integers() | st.floats() | st.text(max_size=3) | st.decimals() | st.binary()
NESTED = st.recursive(CELLS, partial(st.lists, max_size=3), max_leaves=8)


@fuzz
@given(st.lists(NESTED, max_size=4), st.none() | NESTED)
def test_sequences(rows, labels):
    check(read, rows, labels)
