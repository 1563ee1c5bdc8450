"""The section of the atlas on the fewest gates of each function of four inputs."""

from collections import Counter

import threshcap
from threshcap.text.tables import TextTable

FAN_INS = (None, 3)

INTRODUCTION = """## Fewest gates on four inputs

From [`synthesize`](../guide/synthesis.md), for one function of each NPN class; every size is
`certified`. Negating or permuting inputs, or negating the output, changes no size. A constant or a
single input counts as one gate.
"""


def fewest_gates(table: str, fan_in: int | None) -> int:
    result = threshcap.synthesize(table, fan_in=fan_in)
    assert result.basis == "certified"
    return result.upper


def section() -> str:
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
    return "\n".join([INTRODUCTION, TextTable(header, rows).markdown()])
