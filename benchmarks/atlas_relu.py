"""The section of the atlas that sets ReLU hidden units beside threshold units."""

from math import log2

import threshcap
from threshcap.text.tables import TextTable

SHAPES = "2-1-1 2-2-1 3-1-1 3-2-1 3-3-1 4-1-1 4-2-1 4-3-1"

INTRODUCTION = """## ReLU beside threshold units

From `count`, with and without [`--hidden relu`](../guide/unit-kinds-and-wirings.md#relu); the basis
is `computed`. Section 13.4 conjectures that the formula holds for ReLU units too. The last column
is their capacity over that of threshold units. Sizes this small cannot settle the conjecture.
"""


def section() -> str:
    rows = []
    for arch in SHAPES.split():
        threshold, relu = (threshcap.count(arch, hidden=h).count for h in ("threshold", "relu"))
        rows.append((arch, f"{threshold:,}", f"{relu:,}", f"{log2(relu) / log2(threshold):.3f}"))
    header = "Architecture", "Threshold", "ReLU", "Ratio of capacities"
    return f"{INTRODUCTION}\n{TextTable(header, rows).markdown()}"
