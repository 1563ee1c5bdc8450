"""Lean accepts what we export, with just the stated axioms, and rejects altered files.

`make test-lean` runs these. One file of each kind is checked whole. The others import the library,
which is compiled once.
"""

import json
import re
from fractions import Fraction
from itertools import product
from random import Random

import pytest

import threshcap
from support import ROOT, consumers
from support.certificates import fault, header, load
from threshcap.models.base.deadline import Deadline
from threshcap.proofs.lean import export, statement

pytestmark = pytest.mark.lean

LIBRARY = ROOT / "proofs" / "lean" / "library"
KERNEL = "'answer' depends on axioms: [propext, Classical.choice, Quot.sound]\n"
NATIVE = KERNEL.replace("]", ", checked._native.native_decide.ax_1]")
# The claim is not empty: Lean knows rings of that kind.
INSTANCES = "example := answer Int\nexample := answer Rat\n"

HALF, THIRD = Fraction(1, 2), Fraction(1, 3)
LINE = [(-HALF,), (THIRD,), (Fraction(9, 4),), (3,), (4,)]


@pytest.fixture(scope="module")
def lean(tmp_path_factory):
    """Run Lean on a text, and return its status and what it prints."""
    folder, compiled = tmp_path_factory.mktemp("lean"), set()
    assert f"version {export.lean_version()}," in consumers.run("lean", "--version").stdout

    def compile_module(name):
        if name not in compiled:
            compiled.add(name)
            source = LIBRARY / f"{name}.lean"
            for imported in re.findall(r"^import (\w+)", source.read_text("utf-8"), re.M):
                compile_module(imported)
            target = folder / f"{name}.olean"
            assert not consumers.run(
                "lean", "-j1", f"--root={LIBRARY}", "-o", target, source
            ).stdout

    def run(text, whole=False):
        if not whole:
            definitions = (LIBRARY / "Statement.lean").read_text("utf-8")
            text = text.replace(definitions, "open Lean.Grind Std\n")
            text = re.sub(r"/-! # The proof.*/-! ## The evidence -/", "", text, flags=re.S)
            text = f"import Refutation\nimport TwoUnits\n{text}"
            compile_module("Refutation")
            compile_module("TwoUnits")
        (folder / "answer.lean").write_text(text + INSTANCES, "utf-8")
        done = consumers.run("lean", "-j1", folder / "answer.lean", statuses=(0, 1))
        return done.returncode, done.stdout + done.stderr

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LEAN_PATH", str(folder))
        yield run


@pytest.fixture
def exported(tmp_path):
    def ask(command, *arguments, **options):
        result = command(*arguments, **options, export=tmp_path / "answer.lean", jobs=1)
        return result, (tmp_path / "answer.lean").read_text("utf-8")

    return ask


@pytest.fixture(params=["kernel", "native"])
def axioms(request, monkeypatch):
    if request.param == "native":
        monkeypatch.setattr(export, "MAX_KERNEL_WORK", -1)
    return KERNEL if request.param == "kernel" else NATIVE


# The command, its arguments, the axioms, and changes that each make the file's claim false.
KINDS = {
    "a neuron, yes": (
        lambda **files: threshcap.realize("a & (b | ~c)", **files),
        KERNEL,
        [('"01010001"', '"01101001"')],
    ),
    "a neuron, no": (
        lambda **files: threshcap.realize(LINE, [0, 1, 0, 0, 0], **files),
        KERNEL,
        [("[1/3]", "[-2/3]"), ("¬ Separable", "Separable")],
    ),
    "a network, yes": (
        lambda **files: threshcap.realize(LINE, [0, 1, 0, 1, 1], arch="1-3-1", **files),
        KERNEL,
        [("Realizable K 3", "Realizable K 2"), ("([4], true)", "([4], false)")],
    ),
    "a network, no": (
        lambda **files: threshcap.realize("parity:3", arch="3-2-1", **files),
        KERNEL,
        [("symmetric 3 [1, 3]", "symmetric 3 [1]"), ("¬ Realizable K 2", "¬ Realizable K 3")],
    ),
    "a large no": (
        lambda **files: threshcap.realize("parity:7", arch="7-5-1", **files),
        NATIVE,
        [("symmetric 7 [1, 3, 5, 7]", "symmetric 7 [1, 3]")],
    ),
    "the least width": (
        lambda **files: threshcap.width(LINE, [0, 1, 0, 1, 1], **files),
        KERNEL,
        [("width < 3", "width < 4")],
    ),
    "no width": (
        lambda **files: threshcap.width([(0.5,), (1,), (HALF,)], [0, 1, 1], **files),
        KERNEL,
        [("([0.5], false)", "([2], false)")],
    ),
    "the count of a neuron": (
        lambda **files: threshcap.count("3-1", **files),
        KERNEL,
        [(") = 104", ") = 105")],
    ),
    "the count of 4-2-1": (
        lambda **files: threshcap.count("4-2-1", **files),
        NATIVE,
        [("41614", "41616")],
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_accepted_until_it_is_altered(kind, lean, exported):
    command, expected, changes = KINDS[kind]
    _, text = exported(command)
    assert lean(text, whole=True) == (0, expected)
    for old, new in changes:
        assert old in text
        status, output = lean(text.replace(old, new))
        assert status == 1
        assert re.search("Tactic `(native_)?decide`|[Tt]ype mismatch", output), output


def grid_with_mirrors(random):
    """Rational points, with labels that reflections and exchanges of the axes preserve."""
    side = [THIRD + HALF * k for k in range(random.choice([3, 4]))]
    ring = {x: min(k, len(side) - 1 - k) for k, x in enumerate(side)}
    points = list(product(side, repeat=2))
    label = random.choice([(0, 1, 0), (1, 0, 1), (1, 0, 0)])
    return points, [label[ring[x] + ring[y]] for x, y in points]


def scattered(random):
    points = [
        [Fraction(random.randint(-40, 40), random.randint(1, 9)) for _ in "xy"] for _ in range(9)
    ]
    labels = [random.randint(0, 1) for _ in points]
    return [*points, points[0]], [*labels, labels[0]]


def table_with_dont_cares(random):
    points = [bits[::-1] for bits in product((0, 1), repeat=4)]
    return points, [random.choice([sum(x) % 2] * 4 + [0, None]) for x in points]


@pytest.mark.parametrize("draw", [grid_with_mirrors, scattered, table_with_dont_cares])
def test_seeded_widths(draw, axioms, lean, exported):
    points, labels = draw(Random(axioms))
    result, text = exported(threshcap.width, points, labels)
    assert result.upper > 1
    assert lean(text) == (0, axioms)


def test_a_refutation_by_branching_on_real_points(lean, exported, monkeypatch):
    """SAT alone would take long here, so the proof has a shard for each output gate."""
    monkeypatch.setattr(export, "MAX_KERNEL_WORK", -1)
    random = Random(0)
    points = [[round(random.gauss(0, 1), 3) for _ in "xyz"] for _ in range(50)]
    result, text = exported(threshcap.realize, points, [0, 1] * 25, arch="3-3-1")
    assert result.verdict == "no"
    assert lean(text) == (0, NATIVE)


def test_counts_on_a_set_with_a_repeated_point(axioms, lean, exported):
    _, text = exported(threshcap.count, "1-1", on=[*LINE, LINE[1]])
    assert lean(text) == (0, axioms)


def test_many_long_rows_are_listed_in_parts(lean, exported, monkeypatch):
    monkeypatch.setattr(statement, "_NUMBERS_PER_DEFINITION", 100)
    random = Random(0)
    points = [[random.randint(-9, 9) for _ in range(40)] for _ in range(5)]
    _, text = exported(threshcap.realize, points, [0, 1, 1, 0, 1])
    assert "def part3 " in text
    assert lean(text) == (0, KERNEL)


def test_awkward_names_stay_in_comments(lean, exported, tmp_path):
    names = [*consumers.AWKWARD_NAMES, "-/ #exit /-", "a\rb\u2028c"]
    cells = ",".join('"' + name.replace('"', '""') + '"' for name in [*names, "-/"])
    rows = [",".join([bit] * (len(names) + 1)) for bit in "01"]
    (tmp_path / "names.csv").write_text("\n".join([cells, *rows]), "utf-8", newline="")
    _, text = exported(threshcap.realize, tmp_path / "names.csv")
    assert "#exit" in text
    assert lean(text) == (0, KERNEL)


def from_certificate(records):
    """The Lean file of a certificate's records, whose shards get their lines as in a search."""
    assert fault(records) is None
    first, *steps = records
    nested, rest = [], iter(steps)
    for step in rest:
        if step["rule"] == "shard":
            step = step | {"steps": [json.dumps(next(rest)).encode() for _ in range(step["steps"])]}
        nested.append(step)
    return export.lean_file(first["claim"], nested, Deadline()).text


@pytest.mark.parametrize("name", ["shards", "v1-refutation", "order-by-signs"])
def test_stored_refutations(name, lean, monkeypatch):
    monkeypatch.setattr(export, "MAX_KERNEL_WORK", -1)
    text = from_certificate(load(ROOT / "tests" / "samples" / f"{name}.jsonl.gz"))
    assert lean(text) == (0, NATIVE)


def rare_rules():
    """No 1-1-1 network labels 0, 1, 2 as 0, 1, 0: by a slope and a cut, in two shards.

    Variables 1 to 3 are the hidden unit's values, and each shard gives 6 a meaning of its own.
    """
    points, labels = [["5"], ["0"], ["1"], ["2"]], ["-010"]
    claim = {"architecture": [1, 1, 1], "points": points, "labels": labels, "verdict": "no"}

    def variable(number, means, **fields):
        return {"rule": "variable", "variable": number, "means": means, "node": 1, **fields}

    def clause(number, rule, *literals, **fields):
        return {"rule": rule, "clause": number, "literals": list(literals), **fields}

    return [
        header(kind="realizability", **claim),
        *(variable(k, "fires", row=k + 1) for k in (1, 2, 3)),
        variable(4, "falls", rows=[3, 2]),
        clause(1, "slope", 4, output=0, rows=[3, 2]),
        clause(2, "fall", -4, 2),
        {"rule": "shard", "assume": [1], "steps": 4},
        variable(6, "falls", rows=[3, 2]),
        clause(3, "assume", 1),
        clause(4, "fall", -4, -1),
        clause(5, "derive", hints=[1, 3, 4]),
        {"rule": "shard", "assume": [-1], "steps": 11},
        variable(6, "differs", rows=[3, 4]),
        variable(7, "falls", rows=[3, 4]),
        clause(3, "assume", -1),
        clause(4, "cut", 6, output=0, rows=[3, 4]),
        clause(5, "differ", -6, -2, -3),
        clause(6, "threshold", 1, -2, 3, multipliers=["1", "2", "1"]),
        clause(7, "derive", 2, hints=[1, 2]),
        clause(8, "derive", -3, hints=[7, 4, 5]),
        clause(9, "derive", -1, 7, hints=[3]),
        clause(10, "derive", 1, hints=[7, 8, 6]),
        clause(11, "derive", hints=[3, 10]),
    ]


def test_rare_rules_in_shards(axioms, lean):
    text = from_certificate(rare_rules())
    evidence = text.partition("## The evidence")[2]
    assert all(re.search(rf"\b{rule} ", evidence) for rule in ("slope", "fall", "cut", "differ"))
    assert lean(text) == (0, axioms)


@pytest.mark.parametrize(
    ("old", "new"), [("threshold 1 3 1 2 1", "threshold 1 3 1 1 1"), ("slope 1 0", "slope 0 1")]
)
def test_altered_evidence_is_rejected(old, new, lean, monkeypatch):
    monkeypatch.setattr(export, "MAX_KERNEL_WORK", -1)
    text = from_certificate(rare_rules())
    assert old in text
    status, output = lean(text.replace(old, new))
    assert status == 1
    assert "is false" in output


@pytest.mark.slow
def test_the_count_of_five_inputs(lean, exported):
    _, text = exported(threshcap.count, "5-1")
    assert ") = 94572" in text
    assert lean(text, whole=True) == (0, NATIVE)
