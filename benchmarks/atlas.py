"""Compute the exact counts of docs/results/atlas.md and rewrite that page: `make atlas`."""

import shutil
import sys
import tempfile
from itertools import accumulate
from math import log2
from pathlib import Path

import atlas_gates
import atlas_relu
import atlas_sampled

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
FROM_CENSUS = {f"5-{width}-1": width for width in (3, 4, 5)}

INTRODUCTION = """# Atlas

Exact numbers of functions on the Boolean cube. `make atlas` computes them and rewrites this page.

A count is `certified` if the checker accepted a [certificate](../spec/count.md) for it in that
run, and `computed` if it is beyond their reach. The capacity is log2 of the count. The formula is
the cubic one of Theorem 3.1, which gives the capacity up to constant factors for wide layers; none
of these is wide enough for its hypothesis. The row for 10-1 adds up a
[stored run](ten-inputs/README.md).
"""


def counted(arch: str, scratch: Path) -> tuple[int, str]:
    if arch in CHECKPOINTS:
        result = threshcap.count(
            arch, checkpoint=shutil.copytree(CHECKPOINTS[arch], scratch / arch)
        )
        return result.count, result.basis
    try:
        result = threshcap.count(arch, cert=scratch / "count.jsonl")
    except threshcap.InputError:
        result = threshcap.count(arch)
    return result.count, result.basis


def main() -> None:
    censuses = {inputs: threshcap.census(inputs).widths for inputs in range(1, 6)}
    up_to_width = [0, *accumulate(tally.functions for tally in censuses[5].values())]
    parts = [INTRODUCTION]
    with tempfile.TemporaryDirectory() as scratch:
        for title, shapes in SECTIONS.items():
            rows = []
            for arch in shapes.split():
                print(arch, file=sys.stderr)
                if arch in FROM_CENSUS:
                    count, basis = up_to_width[FROM_CENSUS[arch]], "computed"
                else:
                    count, basis = counted(arch, Path(scratch))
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
    parts += ["## Least width of one hidden layer\n", "From `census`; the basis is `computed`.\n"]
    parts.append(TextTable(("Inputs", "Least width", "Functions", "NPN classes"), rows).markdown())
    parts += [module.section() for module in (atlas_gates, atlas_relu, atlas_sampled)]
    PAGE.write_text("\n".join(parts))


if __name__ == "__main__":
    main()
