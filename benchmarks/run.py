"""Measure threshcap beside its peers, and rewrite docs/results/benchmarks.md: `make bench`.

`python benchmarks/run.py WORD...` measures only the sections whose titles hold one of the words.
They need g++, Lean, and an otherwise idle machine for about half an hour. Set SAGE_PYTHON to a
Python with passagemath to include SageMath.
"""

import os
import platform
import re
import sys
import tempfile
from pathlib import Path
from statistics import median

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import counts
import deciding
import lean_export
import lemmas
import networks
import other_work
import sweep
import two_cores
from clock import Baseline
from page import HERE

PAGE = HERE.parent / "docs" / "results" / "benchmarks.md"
SECTIONS = {
    "Networks beside other tools": lambda *_: networks.section(),
    "Small networks beside z3": deciding.small_networks,
    "Six inputs beside z3": deciding.six_inputs,
    "Refutations": deciding.certified_noes,
    "One neuron": deciding.one_neuron,
    "Evaluating a network": deciding.evaluating,
    "The fewest gates beside z3": deciding.fewest_gates,
    "Larger circuits beside ABC": deciding.larger_circuits,
    "Functions too large to list": deciding.large_functions,
    "Counting beside other counters": counts.counters,
    "Certified and first counts": counts.checking,
    "Nine and ten inputs": counts.large_cubes,
    "Whole lemmas": lemmas.section,
    "Lean": lean_export.section,
    "Two cores": two_cores.section,
    "Start-up": other_work.start_up,
    "Every command beside an alternative": sweep.section,
    "Other work": other_work.section,
}
INTRODUCTION = """# Benchmarks

`make bench` measures all of this, and rewrites the page. Each section is one run.

Times are CPU seconds of single runs on one core, with kernels compiled and, unless said otherwise,
without start-up. **B** is the time of `benchmarks/chambers.cpp`, a plain C++ chamber counter, on
the 6-cube, measured around each row. Inputs are generated, or are in `tests/reference/`.
"""


def processor():
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return name[1] if name else platform.machine()


def measured(title):
    """The section's text, which ends by naming the machine."""
    with tempfile.TemporaryDirectory() as folder:
        baseline = Baseline(Path(folder))
        text = SECTIONS[title](baseline, Path(folder))
        baseline.unit()
    machine = f"{processor()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    return f"{text}\n*{machine}; B = {median(baseline.samples):.2f} s.*\n"


def rewrite(title, text):
    """Put one section on the page, and leave the others as they are."""
    found = re.findall(r"^## (.*)\n\n((?s:.*?))(?=\n## |\Z)", PAGE.read_text(), re.M)
    texts = dict(found) | {title: text}
    sections = [f"## {each}\n\n{texts[each]}" for each in SECTIONS if each in texts]
    PAGE.write_text("\n".join([INTRODUCTION, *sections]))


if __name__ == "__main__":
    for title in SECTIONS:
        if not sys.argv[1:] or any(word in title for word in sys.argv[1:]):
            print(title, file=sys.stderr)
            rewrite(title, measured(title))
