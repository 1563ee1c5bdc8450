"""Compute the exact counts of docs/results/atlas.md and rewrite that page: `make atlas`."""

import shutil
import sys
import tempfile
from collections import Counter
from itertools import accumulate
from math import log2
from pathlib import Path

import threshcap
from threshcap.models.capacity_formula import estimate
from threshcap.text.tables import TextTable

PAGE = Path(__file__).parent.parent / "docs" / "results" / "atlas.md"

SECTIONS = {
    "One neuron": " ".join(f"{inputs}-1" for inputs in range(1, 11)),
    "One hidden layer": "2-2-1 3-2-1 3-3-1 4-2-1 4-3-1 4-4-1 5-2-1 5-3-1 5-4-1 5-5-1 6-2-1",
    "Two hidden layers": "3-2-2-1 3-3-2-1 4-2-2-1 4-3-2-1 4-3-3-1 5-2-2-1",
    "Several outputs": "2-1-2 2-1-3 2-2-2 2-2-3 2-2-4 3-2-2 3-2-3 3-3-2 3-3-3 4-2-2 3-2-2-2",
}
CHECKPOINTS = {"10-1": PAGE.with_name("ten-inputs")}
UNCERTIFIED = {"9-1", "6-2-1"}
FROM_CENSUS = {f"5-{width}-1": width for width in (3, 4, 5)}

INTRODUCTION = """# Atlas

Exact numbers of functions on the Boolean cube. `make atlas` computes them and rewrites this page.

A count is `certified` if the checker accepted a [certificate](../spec/count.md) for it, and
`computed` if it is beyond their reach. That of `census 5` covers 5-3-1, 5-4-1 and 5-5-1. The
capacity is log2 of the count. The formula is the cubic one of Theorem 3.1, which gives the capacity
up to constant factors for wide layers; none of these is wide enough for its hypothesis. The
row for 10-1 adds up a [stored run](ten-inputs/README.md).
"""


PARITY_TEXT = """## Least width of parity

From [`width`](../guide/counting.md#least-width): a network with one hidden layer of that width, and
a refutation of one unit less.
"""

FAN_INS = (None, 3)

GATES_TEXT = """## Fewest gates on four inputs

From [`synthesize`](../guide/synthesis.md), for one function of each NPN class; every size is
`certified`. Negating or permuting inputs, or negating the output, changes no size. A constant or a
single input counts as one gate.
"""

RELU_SHAPES = "2-1-1 2-2-1 3-1-1 3-2-1 3-3-1 4-1-1 4-2-1 4-3-1"

RELU_TEXT = """## ReLU beside threshold units

From `count`, with and without [`--hidden relu`](../guide/unit-kinds-and-wirings.md#relu); all are
`certified`. Section 13.4 conjectures that the formula holds for ReLU units too. The last column is
their capacity over that of threshold units. Sizes this small cannot settle the conjecture.
"""

POPULATIONS = {"6-3-1": 32, "7-2-1": 48, "11-1": 2048}

SAMPLED_TEXT = """## Sampled capacities

From [`count --sample`](../guide/sampling.md) with the seed 0, in bits; the basis is `sampled`. The
proved interval is from `bounds`. Section 13.1 asks whether the ratio of capacity to formula tends
to 1. These sizes are too small to say, and extend the ratios above.
"""


def counted(arch: str, **options: str) -> tuple[int, str]:
    print(arch, *options.values(), file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        if arch in CHECKPOINTS:
            result = threshcap.count(
                arch, checkpoint=shutil.copytree(CHECKPOINTS[arch], f"{scratch}/c")
            )
        elif arch in UNCERTIFIED:
            result = threshcap.count(arch)
        else:
            result = threshcap.count(arch, cert=f"{scratch}/count.jsonl", **options)
    return result.count, result.basis


def certified_census(inputs: int) -> threshcap.CensusResult:
    with tempfile.TemporaryDirectory() as scratch:
        result = threshcap.census(inputs, cert=f"{scratch}/census.jsonl")
    assert result.basis == "certified"
    return result


def count_sections() -> str:
    censuses = {inputs: certified_census(inputs).widths for inputs in range(1, 6)}
    up_to_width = [0, *accumulate(tally.functions for tally in censuses[5].values())]
    parts = []
    for title, shapes in SECTIONS.items():
        rows = []
        for arch in shapes.split():
            if arch in FROM_CENSUS:
                count, basis = up_to_width[FROM_CENSUS[arch]], "certified"
            else:
                count, basis = counted(arch)
            bits, formula = log2(count), estimate(list(map(int, arch.split("-"))))
            figures = f"{bits:.3f}", str(formula), f"{bits / formula:.3f}"
            rows.append((arch, f"{count:,}", basis, *figures))
        header = "Architecture", "Functions", "Basis", "Capacity", "Formula", "Ratio"
        parts += [f"## {title}\n", TextTable(header, rows).markdown()]
    rows = [
        (str(inputs), str(width), f"{tally.functions:,}", f"{tally.classes:,}")
        for inputs, widths in censuses.items()
        for width, tally in widths.items()
    ]
    parts += ["## Least width of one hidden layer\n", "From `census`; every row is `certified`.\n"]
    parts.append(TextTable(("Inputs", "Least width", "Functions", "NPN classes"), rows).markdown())
    return "\n".join(parts)


def parity_width(inputs: int) -> tuple[int, str]:
    result = threshcap.width(f"parity:{inputs}")
    return result.upper, result.basis


def parity_section() -> str:
    rows = [(str(n), *map(str, parity_width(n))) for n in range(1, 8)]
    return f"{PARITY_TEXT}\n{TextTable(('Inputs', 'Least width', 'Basis'), rows).markdown()}"


def fewest_gates(table: str, fan_in: int | None) -> int:
    result = threshcap.synthesize(table, fan_in=fan_in)
    assert result.basis == "certified"
    return result.upper


def gates_section() -> str:
    tables: dict[tuple[int, ...], list[str]] = {}
    functions: Counter[tuple[int, ...]] = Counter()
    for entry in sorted(threshcap.census(4).classes(), key=lambda entry: entry.table):
        table = f"0x{entry.table:04x}"
        sizes = tuple(fewest_gates(table, fan_in) for fan_in in FAN_INS)
        tables.setdefault(sizes, []).append(table)
        functions[sizes] += entry.functions
    rows = [
        (*map(str, sizes), f"{functions[sizes]:,}", str(len(members)), " ".join(members))
        for sizes, members in sorted(tables.items())
    ]
    header = "Any fan-in", "Fan-in 3", "Functions", "NPN classes", "A function of each class"
    return "\n".join([GATES_TEXT, TextTable(header, rows).markdown()])


def relu_section() -> str:
    rows = []
    for arch in RELU_SHAPES.split():
        (threshold, relu), bases = zip(counted(arch), counted(arch, hidden="relu"), strict=True)
        assert set(bases) == {"certified"}
        rows.append((arch, f"{threshold:,}", f"{relu:,}", f"{log2(relu) / log2(threshold):.3f}"))
    header = "Architecture", "Threshold", "ReLU", "Ratio of capacities"
    return f"{RELU_TEXT}\n{TextTable(header, rows).markdown()}"


def sampled_section() -> str:
    rows = []
    for arch, population in POPULATIONS.items():
        sample = threshcap.count(arch, sample=True, population=population)
        proved = threshcap.bounds(arch)
        assert proved.lower <= sample.bits <= proved.upper
        rows.append(
            (
                arch,
                f"{population:,}",
                f"{sample.bits:.1f}",
                f"{sample.bits_low:.3f} to {sample.bits_high:.3f}",
                f"{proved.lower // 1:.0f} to {-(-proved.upper // 1):.0f}",
                str(proved.estimate),
                f"{sample.bits / proved.estimate:.3f}",
            )
        )
    header = "Architecture", "Population", "Capacity", "95% interval", "Proved", "Formula", "Ratio"
    return f"{SAMPLED_TEXT}\n{TextTable(header, rows).markdown()}"


def main() -> None:
    sections = count_sections, parity_section, gates_section, relu_section, sampled_section
    PAGE.write_text("\n".join([INTRODUCTION, *(section() for section in sections)]))


if __name__ == "__main__":
    main()
