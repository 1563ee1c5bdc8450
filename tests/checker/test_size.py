"""The trusted code for each kind of claim stays small enough to read."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, TESTS
from threshcap.proofs.checker.core import KINDS

MAX_LINES = {
    "realizability": 1500,  # 200 of them are loaded only for ReLU units or finite weights.
    "optimum": 1500,
    "separation": 650,
    "width": 1650,
    "gates": 1600,
    "count": 2150,
    "census": 2300,
    "regions": 800,
    "shattering": 1750,
    "bounds": 1800,
    "inequality": 3850,
    "lemmas": 4100,
    "extremum": 4000,
}

PRINT_LOADED_FILES = """
import sys
sys.path.append(".")
import checker, checker.__main__
for path in sys.argv[1:]:
    assert checker.check_file(path).fault is None
for name, module in sys.modules.items():
    if name.partition(".")[0] == "checker":
        print(module.__file__)
"""


def kind_of(sample):
    with (gzip.open if sample.suffix == ".gz" else open)(sample, "rb") as file:
        return json.loads(file.readline())["claim"]["kind"]


@pytest.mark.parametrize("kind", KINDS)
def test_the_modules_that_a_kind_loads_stay_small(kind):
    samples = [path for path in (TESTS / "samples").glob("*.jsonl*") if kind_of(path) == kind]
    assert samples
    command = [sys.executable, "-I", "-S", "-B", "-c", PRINT_LOADED_FILES, *samples]
    loaded = subprocess.check_output(command, cwd=ROOT / "proofs", text=True).splitlines()
    lines = sum(len(Path(ROOT, "proofs", path).read_text().splitlines()) for path in loaded)
    assert lines <= MAX_LINES[kind]
