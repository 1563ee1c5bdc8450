"""BLIF, proved equivalent to its function by ABC; and the names of modules."""

from dataclasses import replace
from itertools import product
from random import Random

import pytest

from support.consumers import AWKWARD_NAMES, run
from threshcap import InputError, Network, convolution, gadget, realize, synthesize


def is_equivalent(blif, rows, values):
    """Whether ABC finds the model equal to this complete table, with ports matched in order."""
    lines = [f".i {len(rows[0])}", f".o {len(values[0])}"]
    for row, value in zip(rows, values, strict=True):
        lines.append("".join(map(str, row)) + " " + "".join(map(str, value)))
    pla = blif.with_name("table.pla")
    pla.write_text("\n".join([*lines, ".e", ""]))
    said = run("berkeley-abc", "-c", f"cec -n {blif} {pla}").stdout
    assert "are equivalent" in said or "NOT EQUIVALENT" in said, said
    return "are equivalent" in said


def cube(inputs):
    return list(product((0, 1), repeat=inputs))


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (lambda a, b, c: [a ^ b ^ c], {"arch": "3-3-2-1"}),
        (lambda a, b, c: [a ^ b ^ c], {"degree": 3}),
        (lambda a, b, c: [a ^ b ^ c], {"arch": "3-1-1", "skip": True}),
        (lambda a, b, c: [a & b | b & c], {"arch": convolution(3, 2)}),
        (lambda a, b, c: [0, 1, a, 1 - c], {}),
        (lambda a, b, c: [a & b & c], {"weights": "sign"}),
    ],
)
def test_abc_proves_the_export_and_refutes_another_function(function, options, tmp_path):
    values = [function(*row) for row in cube(3)]
    realize(cube(3), values, export=tmp_path / "n.blif", **options)
    assert is_equivalent(tmp_path / "n.blif", cube(3), values)
    values[5][0] ^= 1
    assert not is_equivalent(tmp_path / "n.blif", cube(3), values)


def test_abc_proves_a_circuit_whose_output_feeds_a_gate(tmp_path):
    values = [[sum(row) % 2, sum(row) // 2] for row in cube(3)]
    assert synthesize(cube(3), values, export=tmp_path / "n.blif").upper == 2
    assert is_equivalent(tmp_path / "n.blif", cube(3), values)


@pytest.mark.parametrize(("largest", "degree"), [(1, 1), (9, 1), (2**40, 1), (5, 2)])
def test_wide_units_become_adders(largest, degree, tmp_path):
    random, size = Random(largest), 11 if degree == 1 else 77
    weights = [random.choice((-1, 1)) * random.randint(1, largest) for _ in range(size)]
    low, high = sum(min(w, 0) for w in weights), sum(max(w, 0) for w in weights)
    biases = [-low, -low - 1, -high, -high - 1, f"{-2 * (sum(weights) // 2) - 1}/2"]
    layer = [{"weights": weights, "bias": bias} for bias in biases]
    network = Network.load({"layers": [layer], "unit": {"degree": degree}})
    network.save(tmp_path / "n.blif")
    assert is_equivalent(tmp_path / "n.blif", cube(11), network.evaluate(cube(11)).tolist())


def test_awkward_names_stay_distinct_wires(tmp_path):
    names = (*AWKWARD_NAMES, "n1", ".end", "#", "n2")
    network = replace(gadget("and", len(names)).network, input_names=names)
    network.save(tmp_path / "n.blif")
    assert is_equivalent(tmp_path / "n.blif", cube(11), [[int(all(row))] for row in cube(11)])


def test_what_bits_cannot_hold_is_refused(tmp_path):
    with pytest.raises(InputError, match="bits"):
        realize([[0], [2]], [0, 1], export=tmp_path / "n.blif")
    with pytest.raises(InputError, match="ReLU"):
        realize("a & b", arch="2-1-1", hidden="relu", export=tmp_path / "n.blif")


def test_two_named_modules_compile_together(tmp_path):
    gadget("and").network.save(tmp_path / "a.v", module="both")
    gadget("or").network.save(tmp_path / "b.v", module="or")
    bench = r"module top; wire p, q; both u(1'b1, 1'b0, p); \or v(1'b1, 1'b0, q);"
    (tmp_path / "top.v").write_text(bench + ' initial #1 $display("%b%b", p, q); endmodule\n')
    run("iverilog", "-o", tmp_path / "top", *tmp_path.glob("*.v"))
    assert run("vvp", tmp_path / "top").stdout.strip() == "01"


@pytest.mark.parametrize(("file", "module"), [("n.v", "a b"), ("n.v", 3), ("n.json", "adder")])
def test_a_useless_module_name_is_refused(file, module, tmp_path):
    with pytest.raises(InputError, match="module"):
        gadget("and").network.save(tmp_path / file, module=module)
