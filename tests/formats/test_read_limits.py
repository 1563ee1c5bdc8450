"""Absurd inputs are refused before they take up memory; 20 inputs fit every format."""

import io
import os
import tracemalloc
import zipfile

import networkx as nx
import numpy as np
import pytest
import sympy

import threshcap
from support.reading import complaint, read, read_piped
from threshcap.models import bulk_rows, circuit_simulation
from threshcap.models.base import deadline
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.formats import files, table
from threshcap.models.points import PointSet


def npy_header(shape, descr="<f8"):
    stream = io.BytesIO()
    fields = {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, fields)
    return stream.getvalue()


def zipped(content, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        archive.writestr("X.npy", content)
    return stream.getvalue()


def names(amount):
    return [f"x{k}" for k in range(1, amount + 1)]


TWENTY = " ".join(names(20))
ABSURD_SOURCES = [
    ("parity:200", "1 to 20 inputs"),
    ("parity:20000", "1 to 10,000 inputs"),
    ("[1; 1x999999999]", "1 to 10,000 inputs"),
    ("0x" + "f" * 2**19, "1 to 20 inputs"),
    ("[1; " + "1," * 99 + "1]", "1 to 20 inputs"),
    (" & ".join(names(21)), "1 to 20 inputs"),
    ("(" * 5000 + "a", "limit of 1000"),
    ("a|" * 10**6 + "a", "1,000,000 characters"),
    ("[1e999999999; 1]", "exponent"),
    (sympy.And(*sympy.symbols(names(21))), "1 to 20 inputs"),
    (eval(f"lambda {','.join(names(21))}: 0"), "1 to 20 inputs"),
    (range(10**12), "25,000,000 cells"),
    (range(10**30), "more rows"),
    (np.broadcast_to(0.5, (10**6, 10**4)), "25,000,000 cells"),
]
ABSURD_FILES = [
    (".i 50000\n.o 1\n", "1 to 10,000 inputs"),
    (".i 20\n.o 1000000000\n", "1 to 2,000 outputs"),
    (f".inputs {' '.join(names(10_001))}\n", "1 to 10,000 inputs"),
    (f".inputs {TWENTY}\n.outputs {TWENTY} {'x1 ' * 45}\n", "1 to 64 outputs"),
    ("0" * 2**21, "1 to 20 inputs"),
    ((("0" * 2**14 + "\n") + "0\n" * 2**12), "4,096 outputs"),
    ("1e999999999,1\n", "exponent"),
    ("1" * 1001 + ",1\n", "1000 digits"),
    ("".join(f"1/{10**900 + k}," for k in range(2000)) + "1\n", "common denominator"),
    ("1," * 10**6 + "1\n", "100,000 columns"),
    ("1 " * 10**6 + "1\n", "100,000 columns"),
    ("\n" * 5_000_000, "4,000,000 lines"),
    (npy_header((10**9, 10**9)), "25,000,000 cells"),
    (npy_header((1000,), "<U100000000"), "256 MiB"),
    (zipped(npy_header((10**9, 2))), "25,000,000 cells"),
    (zipped(npy_header((2, 2)), zipfile.ZIP_BZIP2), "packed in a way"),
]


def frugal_complaint(source):
    tracemalloc.start()
    try:
        message = complaint(read, source)
        assert tracemalloc.get_traced_memory()[1] < 30 * 2**20
    finally:
        tracemalloc.stop()
    return message


@pytest.mark.parametrize(("source", "part"), ABSURD_SOURCES, ids=[p for _, p in ABSURD_SOURCES])
def test_absurd_source(source, part):
    assert part in frugal_complaint(source)


@pytest.mark.parametrize(("content", "part"), ABSURD_FILES, ids=[p for _, p in ABSURD_FILES])
def test_absurd_file(content, part, tmp_path):
    (tmp_path / "f").write_bytes(content.encode() if isinstance(content, str) else content)
    assert part in frugal_complaint(tmp_path / "f")


def test_a_huge_file_is_not_read(tmp_path):
    with open(tmp_path / "f.csv", "wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    assert "256 MiB" in frugal_complaint(tmp_path / "f.csv")


GATES = ".inputs a b\n.outputs p q\n.names a b p\n11 1\n.names a b q\n00 1\n"


@pytest.mark.parametrize(
    ("module", "limit", "value", "content"),
    [
        (files, "MAX_BYTES", 5, "1,1\n2,0\n"),
        (files, "MAX_BYTES", 1000, zipped(npy_header((2, 1)) + bytes(2000))),
        (table, "MAX_CELLS", 3, "1,1\n2,0\n"),
        (bulk_rows, "MAX_TOTAL_DIGITS", 1500, "1e-999,1\n2e-999,0\n"),
        (circuit_simulation, "MAX_WORK", 20, GATES),
        (circuit_simulation, "MAX_LIVE_VALUES", 8, GATES),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isupper() else "",
)
def test_limits_that_are_costly_to_reach(module, limit, value, content, monkeypatch):
    monkeypatch.setattr(module, limit, value)
    assert "the limit of" in complaint(read_piped, content)


LARGE_INPUTS = {
    "table": "1,2,0\n" * 500,
    "long numbers": ("9" * 900 + ",") * 60 + "1\n",
    "ARFF": "@relation r\n@attribute x real\n@attribute y real\n@data\n" + "1,0\n" * 300,
    "LIBSVM": "1 1:2 2:3\n" * 300,
    "PLA": ".i 18\n.o 1\n" + "-" * 18 + " 1\n",
    "BLIF": f".inputs {TWENTY}\n.outputs y\n.names {TWENTY} y\n{'1' * 20} 1\n",
    "array": npy_header((500, 2)) + bytes(8000),
}


@pytest.mark.parametrize("name", LARGE_INPUTS)
def test_the_time_limit_stops_a_long_read_only(name, monkeypatch):
    assert len(read_piped(LARGE_INPUTS[name], deadline=Deadline(0)).points)
    monkeypatch.setattr(deadline, "_STEPS_BETWEEN_CHECKS", 200)
    with pytest.raises(Unfinished):
        read_piped(LARGE_INPUTS[name], deadline=Deadline(0))


def test_the_time_limit_stops_reading_a_graph(monkeypatch, tmp_path):
    graph = nx.complete_multipartite_graph(40, 40).to_directed()
    graph.remove_edges_from([edge for edge in graph.edges if edge[0] > edge[1]])
    nx.write_graphml(graph, tmp_path / "g.graphml")
    monkeypatch.setattr(deadline, "_STEPS_BETWEEN_CHECKS", 1000)
    for arch in graph, tmp_path / "g.graphml":
        assert threshcap.bounds(arch, time_limit=0).verdict == "unknown"


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot wait on a pipe")
def test_the_time_limit_stops_waiting_for_a_pipe():
    reading, writing = os.pipe()
    with open(reading, "rb") as silent, open(writing, "wb"), pytest.raises(Unfinished):
        files._read_to_end(silent, 100, Deadline(0))


def twenty_inputs(form, folder):
    """x1 and (x2 or ... or x20)."""
    values = (np.arange(2**20) % 2 == 1) & (np.arange(2**20) > 1)
    digits = (values[::-1] + ord("0")).astype(np.uint8).tobytes().decode()
    cubes = "".join(f"1{'-' * k}1{'-' * (18 - k)} 1\n" for k in range(19))
    first, *rest = names(20)
    path = folder / f"f.{form}"
    if form in ("csv", "npy", "npz"):
        rows = PointSet.cube(20).rows
        rows[:, -1] = values
        if form == "csv":
            np.savetxt(path, rows, "%d", ",")
        else:
            (np.save if form == "npy" else np.savez)(path, rows)
        return path
    texts = {
        "pla": f".i 20\n.o 1\n{cubes}",
        "blif": f".inputs {TWENTY}\n.outputs y\n.names {TWENTY} y\n{cubes}",
        "truth": digits,
    }
    if form in texts:
        path.write_text(texts[form])
        return path
    return {
        "hex": f"0x{int(digits, 2):x}",
        "rule": f"[20; 19{',1' * 19}]",
        "expression": f"{first} & ({' | '.join(rest)})",
        "sympy": sympy.Symbol(first) & sympy.Or(*sympy.symbols(rest)),
        "callable": eval(f"lambda {','.join(names(20))}: {first} and ({' or '.join(rest)})"),
        "values": values,
    }[form]


QUICK_FORMS = ["pla", "blif", "truth", "hex", "rule", "expression", "sympy", "values"]


@pytest.mark.parametrize("form", QUICK_FORMS)
def test_twenty_inputs_are_read(form, tmp_path):
    labels = read(twenty_inputs(form, tmp_path)).labels.ravel()
    assert np.array_equal(np.flatnonzero(labels), np.arange(3, 2**20, 2))


@pytest.mark.slow
@pytest.mark.parametrize("form", [*QUICK_FORMS, "callable", "csv", "npy", "npz"])
def test_twenty_inputs_on_one_neuron(form, tmp_path):
    (unit,) = threshcap.realize(twenty_inputs(form, tmp_path)).network.units
    assert (unit.weights, unit.bias) == ((19, *[1] * 19), -20)
