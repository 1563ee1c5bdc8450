"""`--classes`, against published numbers and against orbits found by brute force."""

from functools import cache
from itertools import islice, permutations, product

import pytest

from threshcap import InputError, census, convolution, count, functions, verify

# OEIS A000617 and A001529.
NP = [3, 5, 10, 27, 119, 1113, 29375, 2730166]
NPN = [2, 3, 6, 15, 63, 567, 14755, 1366318]


@cache
def maps(inputs):
    points = range(2**inputs)
    return [
        [sum((x >> k & 1) << j for k, j in enumerate(order)) ^ flips for x in points]
        for order, flips in product(permutations(range(inputs)), points)
    ]


def orbit(table, inputs, symmetry):
    ones = [x for x in range(2**inputs) if table >> x & 1]
    found = {sum(1 << images[x] for x in ones) for images in maps(inputs)}
    return found | {member ^ 2**2**inputs - 1 for member in found if symmetry == "npn"}


@pytest.mark.parametrize("inputs", range(1, 9))
def test_one_neuron(inputs):
    by_np, by_npn = (count([inputs, 1], classes=symmetry) for symmetry in ("np", "npn"))
    assert (by_np.classes, by_npn.classes) == (NP[inputs - 1], NPN[inputs - 1])
    assert by_np.count == count([inputs, 1]).count


@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize(
    ("arch", "options", "symmetries"),
    [
        *((arch, {}, "np npn") for arch in ("1-1", "3-1", "4-1", "3-1-1", "3-2-1", "2-3-1")),
        ("3-1", {"degree": 2}, "np npn"),
        ("3-1", {"fan_in": 2}, "np npn"),
        ("3-2-1", {"weights": "sign"}, "np npn"),
        ("3-1-1", {"skip": True, "weights": "ternary"}, "np npn"),
        ("3-2-1", {"readout": "and"}, "np"),
        ("3-2-1", {"readout": "majority"}, "np"),
        ("3-3-1", {"readout": "majority", "fan_in": 1}, "np npn"),
        ("3-2-1", {"hidden": "relu"}, "np npn"),
    ],
)
def test_the_classes_partition_the_functions(arch, options, symmetries, missing):
    inputs = int(arch[0])
    expected = sorted(table for (table,) in functions(arch, missing=missing, **options))
    for symmetry in symmetries.split():
        listed = list(functions(arch, classes=symmetry, missing=missing, **options))
        orbits = [orbit(table, inputs, symmetry) for table, _ in listed]
        assert sorted(table for members in orbits for table in members) == expected
        assert [size for _, size in listed] == list(map(len, orbits))
        if not missing:
            result = count(arch, classes=symmetry, **options)
            assert (result.count, result.classes) == (len(expected), len(listed))


def test_networks_agree_with_the_census():
    assert count("5-2-1", classes="npn").classes == 63 + 13725
    assert count("4-3-1", classes="npn").classes == sum(
        census(4).widths[w].classes for w in (1, 2, 3)
    )


def test_a_long_list_is_lazy():
    assert len(set(islice(functions("9-1", classes="np"), 20))) == 20


@pytest.mark.parametrize(
    ("arch", "options", "complaint"),
    [
        ("3-2-2", {}, "one output"),
        ("2-1", {"on": [[0, 1], [2, 3]]}, "the cube"),
        ("3-1", {"sample": True}, "--sample"),
        ("3-1", {"weights": "nonnegative"}, "cannot negate an input"),
        ("3-1", {"weights": "-1..2"}, "cannot negate an input"),
        ("3-1", {"bias": False}, "cannot negate an input"),
        ("3-1", {"weights": "sign", "degree": 2}, "cannot negate an input"),
        (convolution(4, window=2), {}, "changes its wiring"),
        ("3-2-1", {"readout": "and"}, "try --classes np"),
        ("3-2-1", {"readout": "majority"}, "try --classes np"),
        ("7-1", {"fan_in": 2}, "out of reach"),
        ("3-1", {"classes": "p"}, "np"),
    ],
)
def test_refusals(arch, options, complaint):
    with pytest.raises(InputError, match=complaint):
        count(arch, **{"classes": "npn"} | options)


@pytest.mark.parametrize("arch", ["5-1", "4-2-1", "4-3-1"])
def test_a_certificate_holds_the_classes(arch, tmp_path):
    result = count(arch, classes="np", cert=tmp_path / "c")
    assert verify(tmp_path / "c").claim["classes"] == {"np": str(result.classes)}


def test_classes_that_the_checker_has_not_seen_are_not_certified(tmp_path):
    assert count("2-1", weights="sign", classes="np").basis == "computed"
    with pytest.raises(InputError, match="--cert covers"):
        count("2-1", weights="sign", classes="np", cert=tmp_path / "c")


def test_from_the_command_line(cli):
    assert cli("count", "4-1", "--classes", "np", "--json").json["classes"] == "27"
    assert "15 NPN classes" in cli("count", "4-1", "--classes", "npn").out
    question = "functions", "3-2-1", "--missing", "--classes", "npn"
    assert cli(*question).out == "0x69 2\n"
    assert cli(*question, "--json").json == {"table": "0x69", "functions": "2"}
