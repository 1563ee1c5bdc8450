"""Circuits and voting rules that are past the exact search: the best answer within a time limit."""

import re
import shutil
from functools import partial
from itertools import combinations, combinations_with_replacement, product
from random import Random

from clock import cpu_of, run

import threshcap

SECONDS = 5
ABC = shutil.which("berkeley-abc") or shutil.which("abc")
WIDEST_IN_ABC = 5  # Its mapper takes no wider gate.

# The name, the numbers of inputs and outputs, the function of a row's number, and the fan-in.
CIRCUITS = [
    ("4-bit adder", 8, 5, lambda row: (row & 15) + (row >> 4), 3),
    ("4-bit multiplier", 8, 8, lambda row: (row & 15) * (row >> 4), 4),
    ("5x + 1 on 7 bits", 7, 10, lambda row: 5 * row + 1, 5),
    ("square root of 8 bits", 8, 4, lambda row: int(row**0.5), 5),
    ("ones among 9 bits", 9, 4, int.bit_count, 5),
    ("random table", 7, 2, lambda row: Random(row).getrandbits(2), 5),
]
PEOPLE = (
    "[65%; 80780000, 65856609, 64308261, 60782668, 46507760, 38495659, 19942642, 16829289, "
    "11203992, 10992589, 10512419, 10427301, 9879000, 9644864, 8507786, 7245677, 5627235, 5451270, "
    "5415949, 4604029, 4246700, 2943472, 2061085, 2001468, 1315819, 858000, 549680, 425384]"
)
RULES = {
    "US federal law": "[218; rep=1x435] & ([51; sen=1x100] | [50; sen=1x100] & vice) & president"
    " | [290; rep=1x435] & [67; sen=1x100]",
    "Lisbon rule": f"[16; 1x28] & {PEOPLE} | [25; 1x28]",
}


def gate_library(fan_in):
    """The threshold gates in genlib's format, with an area of 1 each. Inverters are free."""
    formulas = {}
    for size in range(2, min(fan_in, WIDEST_IN_ABC) + 1):
        subsets = [s for k in range(1, size + 1) for s in combinations(range(size), k)]
        for weights, quota in product(combinations_with_replacement(range(1, 6), size), range(20)):
            sums = {subset: [weights[k] for k in subset] for subset in subsets}
            least = [s for s, terms in sums.items() if 0 <= sum(terms) - quota < min(terms)]
            if len(set().union(*least)) == size:
                formulas["+".join("*".join("abcde"[k] for k in s) for s in least)] = 1
    formulas |= {"CONST0": 0, "CONST1": 0, "a": 0, "!a": 0}
    pins = "PIN * UNKNOWN 1 999 1 0 1 0"
    return "".join(
        f"GATE g{k} {area} O={formula}; {pins * ('CONST' not in formula)}\n"
        for k, (formula, area) in enumerate(formulas.items())
    )


def abc_gates(path, fan_in, scratch):
    """The fewest gates, and the seconds, of ABC's area mapper after several of its scripts."""
    (library := scratch / "gates.genlib").write_text(gate_library(fan_in))
    rounds = "strash; dc2; dc2; dch; amap -m; print_stats; mfs2; print_stats; " * 5
    usage = run(ABC, "-q", f"read_library {library}; read {path}; {rounds}")
    return round(min(map(float, re.findall(r"area =\s*([\d.]+)", usage.out)))), usage.cpu


def circuit_rows(scratch):
    """Yield each circuit's name, our gates after `SECONDS`, and ABC's gates and seconds."""
    for name, inputs, outputs, function, fan_in in CIRCUITS:
        rows = [f"{row:0{inputs}b} {function(row):0{outputs}b}" for row in range(2**inputs)]
        (path := scratch / "f.pla").write_text(
            "\n".join([f".i {inputs}", f".o {outputs}", *rows, ""])
        )
        ours = threshcap.synthesize(path, fan_in=fan_in, time_limit=SECONDS, jobs=1, progress=False)
        gates, seconds = abc_gates(path, fan_in, scratch) if ABC else ("not installed", 0)
        yield f"{name}, fan-in {fan_in}", ours.upper, gates, f"{seconds:.2f}"


def rule_rows():
    """Yield each question about a voting rule, the answer, and the seconds."""
    options = {"time_limit": SECONDS, "jobs": 1, "progress": False}
    for name, rule in RULES.items():
        seconds, found = cpu_of(partial(threshcap.width, rule, readout="and", **options))
        answer = found.upper if found.verdict == "yes" else f"at least {found.lower}"
        yield f"Dimension: {name}", answer, f"{seconds:.1f}"
    seconds, found = cpu_of(partial(threshcap.realize, PEOPLE, minimize="weights", **options))
    yield "Sum of weights: Lisbon's populations", f"{found.network.weight_sum:,}", f"{seconds:.1f}"
