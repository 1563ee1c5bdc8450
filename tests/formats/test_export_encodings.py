"""DIMACS, LRAT and LP files, decided again by solvers and a checker that are not ours."""

import re
from fractions import Fraction
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.consumers import library, run
from threshcap import convolution, realize

CLASH = [[0, 1], [1, 1], [0, 1]]
THIRDS = [["1/3"], ["1/2"], ["2/3"]]
QUESTIONS = {
    "neuron": ("yes", "a & (b | ~c)", {}),
    "witness": ("no", "parity:3", {}),
    "second output": ("no", [[0], [1], [2]], {"labels": [[0, 0], [1, 1], [1, 0]]}),
    "clash": ("no", CLASH, {"labels": [0, 1, 1]}),
    "hidden clash": ("no", CLASH, {"labels": [0, 1, 1], "arch": "2-2-1"}),
    "no labels": ("yes", CLASH, {"labels": [[None, 1], [None, 0], [None, None]]}),
    "layer": ("yes", "a ^ b", {"arch": "2-2-1"}),
    "narrow": ("no", "a ^ b", {"arch": "2-1-1"}),
    "deep": ("no", "a ^ b", {"arch": "2-1-2-1"}),
    "degree": ("yes", "a ^ b", {"degree": 2}),
    "low degree": ("no", "parity:3", {"degree": 2}),
    "hidden degree": ("yes", THIRDS, {"labels": [0, 1, 0], "arch": "1-2-1", "degree": 2}),
    "nonnegative": ("no", "a & ~b", {"weights": "nonnegative"}),
    "ternary": ("no", "[3; 2,1,1]", {"weights": "ternary"}),
    "sign": ("no", "a & (b | ~b)", {"weights": "sign"}),
    "fractional bias": ("yes", THIRDS, {"labels": [0, 1, 1], "weights": "sign"}),
    "no bias": ("no", "a & b", {"bias": False}),
    "origin": ("no", [[0]], {"labels": [0], "bias": False}),
    "hidden ternary": ("yes", "a ^ b", {"arch": "2-2-1", "weights": "ternary"}),
    "hidden 0..1": ("no", "a ^ b", {"arch": "2-2-1", "weights": "0..1"}),
    "skip": ("yes", "a ^ b", {"arch": "2-1-1", "skip": True}),
    "shared": ("yes", "a & b | b & c", {"arch": convolution(3, 2)}),
    "badly shared": ("no", "a & ~b | b & c", {"arch": convolution(3, 2)}),
}
SYMMETRIC = {"symmetry": ("no", "parity:4", {"arch": "4-3-1"})}


def export(question, path):
    verdict, data, options = question
    assert realize(data, export=path, **options).verdict == verdict


def numbers(path):
    lines = path.read_text().splitlines()
    return [line.split() for line in lines if not line.startswith(("c", "p"))]


def is_satisfiable(path):
    return run("cadical", "--strict", "-q", path, statuses=(10, 20)).returncode == 10


def glpk_solution(path):
    """The values of the variables, or None if there are none."""
    report = path.with_suffix(".txt")
    log = run("glpsol", "--lp", path, "-o", report).stdout
    if re.search("HAS NO (PRIMAL |INTEGER )?FEASIBLE", log):
        return None
    assert "OPTIMAL" in report.read_text(), log
    found = re.findall(r"^ +\d+ ([wb][\d_]+) +(?:[A-Z*]+ +)?(\S+)", report.read_text(), re.M)
    return {name: Fraction(value) for name, value in found}


@pytest.mark.parametrize("name", QUESTIONS | SYMMETRIC)
def test_cnf_is_unsatisfiable_exactly_for_a_no(name, tmp_path):
    question = (QUESTIONS | SYMMETRIC)[name]
    export(question, path := tmp_path / "q.cnf")
    assert is_satisfiable(path) == (question[0] == "yes")
    variables = int(re.search(r"^p cnf (\d+)", path.read_text(), re.M)[1])
    meant = re.findall(r"^c var (\d+): \w", path.read_text(), re.M)
    assert list(map(int, meant)) == list(range(1, variables + 1))


@pytest.mark.parametrize("name", [n for n, q in (QUESTIONS | SYMMETRIC).items() if q[0] == "no"])
def test_lrat_refutes_the_cnf_beside_it(name, tmp_path):
    """dratify reads no hints, so it gets each step with only the clauses that the step names."""
    dratify = library("dratify")
    export((QUESTIONS | SYMMETRIC)[name], tmp_path / "q.lrat")
    clauses = dict(enumerate((line[:-1] for line in numbers(tmp_path / "q.cnf")), 1))
    last, drat = len(clauses), []
    for number, *words, end in numbers(tmp_path / "q.lrat"):
        assert end == "0"
        if words[0] == "d":
            drat += [["d", *clauses.pop(int(gone))] for gone in words[1:]]
            continue
        literals, hints = words[: words.index("0")], words[words.index("0") + 1 :]
        premises = dratify.CNF()
        for clause in [clauses[int(hint)] for hint in hints] + [[-int(k)] for k in literals]:
            premises.add_dimacs(map(int, clause))
        assert dratify.check_proof(premises, "0\n").ok
        assert int(number) > last
        last, clauses[int(number)] = int(number), literals
        drat.append(literals)
    formula = dratify.parse_dimacs((tmp_path / "q.cnf").read_text())
    assert drat[-1] == []
    assert dratify.check_proof(formula, "".join(" ".join([*c, "0\n"]) for c in drat)).ok


def test_the_variables_mean_what_the_file_says(tmp_path):
    network = realize("a ^ b", arch="2-2-1", export=(path := tmp_path / "q.cnf")).network
    text, points = path.read_text(), [(a, b) for b, a in product((0, 1), repeat=2)]
    truth = {}
    for variable, node, vector in re.findall(r"var (\d+): .* of node (\d+) .*\((.*)\)", text):
        pairs = zip(network.units[int(node) - 2].parameters, vector.split(", "), strict=True)
        truth[int(variable)] = sum(weight * int(entry) for weight, entry in pairs) >= 0
    for variable, row in re.findall(r"var (\d+): node 4 fires at row (\d+)", text):
        truth[int(variable)] = network(points[int(row) - 1]) == (1,)
    assert 'node 4 (output): "y"' in text
    assert len(numbers(path)) > 20
    assert all(any(truth[abs(k)] == (k > 0) for k in map(int, c[:-1])) for c in numbers(path))


@pytest.mark.parametrize("name", QUESTIONS)
def test_lp_is_feasible_exactly_for_a_yes(name, tmp_path):
    export(QUESTIONS[name], path := tmp_path / "q.lp")
    assert (glpk_solution(path) is not None) == (QUESTIONS[name][0] == "yes")
    options = QUESTIONS[name][2]
    is_bounded = "arch" in options and "weights" not in options
    assert ("Real weights are bounded by" in path.read_text()) == is_bounded
    assert ("feasible exactly when" in path.read_text()) != is_bounded


def test_a_solution_of_the_lp_is_a_network(tmp_path):
    realize("a ^ b", arch="2-2-1", export=tmp_path / "q.lp")
    value = glpk_solution(tmp_path / "q.lp")

    def fires(node, x, y):  # Midway through the margin, as the solution is printed rounded.
        return value[f"w{node}_1"] * x + value[f"w{node}_2"] * y + value[f"b{node}"] > -0.5

    for a, b in product((0, 1), repeat=2):
        assert fires(4, fires(2, a, b), fires(3, a, b)) == a ^ b


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(*[st.fractions(-2, 2, max_denominator=3)] * 2, st.booleans()),
        min_size=1,
        max_size=5,
    ),
    st.sampled_from(["2-1", "2-2-1"]),
    st.sampled_from(["real", "nonnegative", "sign", "-1..2"]),
    st.booleans(),
)
def test_other_solvers_reach_our_verdict(tmp_path_factory, rows, arch, weights, bias):
    folder = tmp_path_factory.mktemp("encodings")
    question = {"labels": [row[2] for row in rows], "arch": arch, "weights": weights, "bias": bias}
    for name in "q.cnf", "q.lp":
        is_yes = bool(realize([row[:2] for row in rows], export=folder / name, **question))
    assert is_satisfiable(folder / "q.cnf") == is_yes
    assert (glpk_solution(folder / "q.lp") is not None) == is_yes


def test_names_cannot_leave_their_comment(cli):
    Path("t.csv").write_text('"a\np cnf 1 1","é\\",y\n0,0,0\n1,1,1\n', encoding="utf-8")
    for name in "q.cnf", "q.lp":
        assert cli("realize", "t.csv", "--export", name).status == 0
    assert is_satisfiable(Path("q.cnf"))
    assert glpk_solution(Path("q.lp"))


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("0x8 --export q.lrat", 0),
        ("parity:5 --arch 5-4-1 --time-limit 0 --export q.cnf", 3),
        ("0x6 --arch 2-1-1 --engine milp --export q.lrat", 3),
    ],
)
def test_nothing_to_export_keeps_the_status(cli, command, status):
    done = cli("realize", *command.split())
    assert (done.status, list(Path().iterdir())) == (status, [])
    assert "was not written" in done.err


def test_an_lp_needs_no_verdict(cli):
    done = cli("realize", "0x6", "--arch", "2-2-1", "--time-limit", 0, "--export", "q.lp")
    assert done.status == 3
    assert glpk_solution(Path("q.lp"))


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("xor.cnf --export xor.lrat", "would overwrite the input"),
        ("0x6 --export q.lrat --cert q.cnf", "same file"),
        ("0x6 --arch 2-2-1 --hidden relu --export q.cnf", "--hidden relu"),
        ("0x6 --arch 2-2-1 --hidden relu --export q.lp", "--hidden relu"),
        ("parity:14 --arch 14-40-1 --export q.lp", "past the limit"),
    ],
)
def test_refusals(cli, command, words):
    Path("xor.cnf").write_text("0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
    assert words in cli("realize", *command.split()).refusal
    assert list(Path().iterdir()) == [Path("xor.cnf")]
