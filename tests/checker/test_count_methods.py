"""The checker's own counting against brute force, and forgeries of the evidence that it takes."""

import random
from functools import partial
from itertools import permutations, product

import pytest

from support import TESTS, brute
from support.certificates import fault, header, load
from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.points import PointSet
from threshcap.models.units import UnitKind
from threshcap.proofs.answers.claims import count_claim
from threshcap.proofs.answers.decide import decide, settle
from threshcap.proofs.checker import Unreadable
from threshcap.proofs.checker.count import composition
from threshcap.proofs.checker.count.arrangement import count_regions
from threshcap.proofs.checker.count.tables import CubeSymmetries
from threshcap.solver.counting.arrangements.decomposition import count_plainly
from threshcap.solver.counting.base.domain import Domain
from threshcap.solver.counting.evidence import EVIDENCE
from threshcap.solver.counting.networks.methods import FunctionCounter
from threshcap.solver.counting.neuron.chamber_tree import ChamberTree
from threshcap.solver.counting.neuron.listing import sign_vectors
from threshcap.solver.runtime.workers import Workers


def sample(name, **changes):
    first, *steps = load(TESTS / "samples" / f"v1-{name}.jsonl")
    return [header(**first["claim"] | changes), *steps]


def complaint_about(records):
    try:
        return fault(records)
    except Unreadable as error:
        return str(error)


def certificate(method, widths, points, count, degree=1):
    """The named evidence, whether or not it is the cheapest, for a count that may be wrong."""
    architecture = Architecture.layered(widths, UnitKind(degree))
    counter = FunctionCounter(
        architecture, Workers(1, Deadline()), partial(decide, deadline=Deadline())
    )
    domain, (evidence,) = Domain.distinct(points), (e for e in EVIDENCE if e.name == method)
    steps = evidence.steps(
        counter, domain, lambda: counter.family(domain), partial(settle, deadline=Deadline())
    )
    return [header(**count_claim(architecture, points, count)), *steps]


def random_points(seed, size, dimension, spread=3):
    generator = random.Random(seed)
    rows = [tuple(generator.randrange(spread) for _ in range(dimension)) for _ in range(size)]
    return rows, PointSet.from_ratios([[(x, 1) for x in row] for row in rows])


@pytest.mark.parametrize("seed", range(60))
def test_regions_by_four_methods(seed):
    generator = random.Random(seed)
    dimension, spread = generator.randint(1, 6), generator.choice([1, 1, 2, 10**30])
    rows = ([generator.randint(-spread, spread) for _ in range(dimension)] for _ in range(9))
    normals = [tuple(row) for row in rows if any(row)][: generator.randint(1, 9)]
    leaves = ChamberTree(normals, strict=True).branches(Deadline(), [-1])
    expected = sorted(leaf.table for leaf in leaves if leaf.weights is not None)
    assert sorted(sign_vectors(normals, Deadline())) == expected
    assert count_regions(normals) == count_plainly(normals, Deadline()) == 2 * len(expected)


@pytest.mark.parametrize("inputs", range(1, 6))
def test_classes_against_every_map(inputs):
    symmetries, points = CubeSymmetries(inputs), range(2**inputs)
    maps = [
        [sum((x >> k & 1) << j for k, j in enumerate(order)) ^ flips for x in points]
        for order, flips in product(permutations(range(inputs)), points)
    ]
    generator, full = random.Random(inputs), symmetries.full
    for table in 0, 0x96696996 & full, *(generator.randrange(0, full, 2) for _ in range(6)):
        moved = {sum((table >> x & 1) << y for x, y in enumerate(image)) for image in maps}
        even = {member ^ full * (member & 1) for member in moved}
        tally = {"functions": 2 * len(even), "np": 2 * len(even) // len(moved), "npn": 1}
        assert set(symmetries.members(table)) == even
        assert symmetries.measure(table) == (tally, table == min(even))
        assert symmetries.measure(min(even)) == (tally, True)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "layers", [(1, 1), (2, 1), (3, 1), (1, 3), (2, 2), (2, 3), (2, 2, 1), (2, 1, 2), (1, 2, 2)]
)
def test_composition_against_brute_force(seed, layers):
    rows, points = random_points(seed, 6, 1 + seed % 2, spread=5)
    widths = points.dimension, *layers
    count = len(brute.layered_functions(widths, rows))
    assert fault(certificate("composition", widths, points, count)) is None


@pytest.mark.parametrize(("seed", "width"), [*product(range(3), range(1, 5)), (1, 5)])
def test_covers_agree_with_the_search(seed, width):
    """On a line or a thin grid, many classes have no cover even by five units."""
    _, points = random_points(seed, 11, 1 + seed % 2, spread=[12, 4, 30][seed])
    widths = (points.dimension, width, 1)
    counter = FunctionCounter(
        Architecture.layered(widths), Workers(1, Deadline()), partial(decide, deadline=Deadline())
    )
    records = certificate("covers", widths, points, counter.count(Domain.distinct(points)))
    assert fault(records) is None
    covered = [k for k, step in enumerate(records) if len(step.get("units", ())) == width]
    for k in random.Random(seed).sample(covered, min(4, len(covered))):
        hidden = {"rule": "no cover", "table": records[k]["table"]}
        assert "has a cover" in fault([*records[:k], hidden, *records[k + 1 :]])


def test_the_search_finds_every_cover_on_the_cube():
    records = sample("count-covers")
    start = next(k for k, step in enumerate(records) if step.get("rule") == "cover")
    for k in range(start, len(records), 5):
        if records[k]["rule"] == "cover":
            hidden = {"rule": "no cover", "table": records[k]["table"]}
            assert "has a cover" in fault([*records[:start], hidden])


def test_polynomial_units():
    """On a line, a unit of degree 2 changes value twice, and a gate of two four times."""
    line = PointSet.from_ratios([[(x, 1)] for x in range(7)])
    assert fault(certificate("restriction", (1, 1), line, 2 * (1 + 6 + 15), degree=2)) is None
    count = 2 * (1 + 6 + 15 + 20 + 15)
    assert fault(certificate("composition", (1, 2, 1), line, count, degree=2)) is None


PLAIN = {"degree": 1, "restriction": "real", "has_bias": True}
NARROW = {"1": {"functions": "256", "classes": "14"}}


@pytest.mark.parametrize(
    ("name", "changes", "complaint"),
    [
        ("count-restriction", {"count": "56"}, "counts otherwise"),
        ("count-restriction", {"classes": {"np": "5"}}, "no such classes"),
        ("count-restriction", {"architecture": [2, 2, 1]}, "does not apply"),
        ("count-restriction", {"unit": PLAIN | {"fan_in": 1}}, "free threshold units"),
        ("count-restriction", {"unit": PLAIN | {"has_bias": False}}, "free threshold units"),
        ("count-composition", {"count": "256"}, "counts otherwise"),
        ("count-composition", {"classes": {"npn": "14"}}, "counts otherwise"),
        ("count-composition", {"classes": {"np": "13"}}, "counts otherwise"),
        ("count-composition", {"hidden": "relu"}, "free threshold units"),
        ("count-composition", {"readout": "and"}, "free threshold units"),
        ("count-composition", {"architecture": [3, 1]}, "does not apply"),
        ("count-composition", {"architecture": [3, 3, 1]}, "is missing"),
        ("count-composition", {"architecture": [3, 6, 1]}, "limit of 5 inputs"),
        ("count-covers", {"architecture": [4, 2, 1]}, "too wide"),
        ("count-covers", {"architecture": [4, 4, 1]}, "is missing"),
        ("count-covers", {"architecture": [4, 3, 3, 1]}, "does not apply"),
        ("count-covers", {"unit": PLAIN | {"degree": 2}}, "does not apply"),
        (
            "count-covers",
            {"points": [[str(k)] * 4 for k in range(33)], "classes": {}},
            "limit of 32 points",
        ),
        ("count-classes", {"classes": {"npn": "0"}}, "counts otherwise"),
        ("census", {"widths": NARROW}, "counts otherwise"),
        ("census", {"hidden": "relu"}, "has threshold units"),
        ("regions", {"count": "8"}, "counts otherwise"),
        ("regions", {"affine": False}, "counts otherwise"),
        ("regions", {"affine": None}, "affine is missing"),
        ("regions", {"hyperplanes": [["0", "0", "1"]]}, "a normal is zero"),
        (
            "regions",
            {"hyperplanes": [[str(int(j == k)) for j in range(202)] for k in range(201)]},
            "independent hyperplanes",
        ),
    ],
)
def test_a_forged_claim(name, changes, complaint):
    assert complaint in complaint_about(sample(name, **changes))


@pytest.mark.parametrize(
    ("name", "old", "new", "complaint"),
    [
        ("count-composition", {"rule": "threshold"}, {"weights": ["0"] * 3}, "list of 4"),
        ("count-composition", {"rule": "threshold"}, {"rule": "leaf"}, "unknown rule"),
        ("count-covers", {"rule": "cover"}, {"rule": "no cover"}, "has a cover"),
        ("census", {"table": 6}, {"table": 2}, "out of range"),
        ("census", {"table": 6}, {"table": 18}, "not the least"),
        ("census", {"table": 6}, {"units": [6], "gate": 2}, "no unit has that table"),
        ("census", {"table": 6}, {"units": [2, 4], "gate": 6}, "the gate is missing"),
        ("census", {"table": 6}, {"units": [2, 4], "gate": 8}, "the cover is wrong"),
        ("census", {"table": 2}, {"units": [2, 2], "gate": 8}, "a narrower cover"),
        ("census-relu", {"rule": "least width"}, {"width": 2}, "no witness"),
    ],
)
def test_a_forged_step(name, old, new, complaint):
    records = sample(name)
    next(step for step in records[1:] if old.items() <= step.items()).update(new)
    assert complaint in fault(records)


@pytest.mark.parametrize("name", ["count-restriction", "regions"])
def test_a_step_where_none_belongs(name):
    assert "takes no steps" in fault([*sample(name), {"rule": "threshold"}])


def test_a_class_left_out():
    assert "in no listed class" in fault(sample("census")[:-1])


@pytest.mark.parametrize("name", ["count-composition", "census"])
def test_every_dropped_line(name):
    records = sample(name)
    for k in range(1, len(records)):
        is_unused = name == "count-composition" and records[k].get("sources") == 1
        if not is_unused and records[k].get("sources") != 3:
            assert fault(records[:k] + records[k + 1 :]), k


@pytest.mark.parametrize("widths", [(3, 2, 1), (3, 2, 2)])
def test_too_many_tables_to_hold(widths, monkeypatch):
    monkeypatch.setattr(composition, "MAX_HELD", 50)
    records = certificate("composition", widths, PointSet.cube(3), 2)
    assert "tables held" in complaint_about(records)
