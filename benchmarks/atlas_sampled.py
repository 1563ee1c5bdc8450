"""The section of the atlas on capacities that are out of exact reach."""

import threshcap
from threshcap.text.tables import TextTable

POPULATIONS = {"6-3-1": 32, "7-2-1": 48, "11-1": 2048}

INTRODUCTION = """## Sampled capacities

From [`count --sample`](../guide/sampling.md) with the seed 0, in bits; the basis is `sampled`. The
proved interval is from `bounds`. Section 13.1 asks whether the ratio of capacity to formula tends
to 1. These sizes are too small to say, and extend the ratios above.
"""


def section() -> str:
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
    return f"{INTRODUCTION}\n{TextTable(header, rows).markdown()}"
