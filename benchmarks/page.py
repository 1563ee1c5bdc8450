"""What the sections of the benchmarks page share: tables, and naming a missed target."""

import sys
from pathlib import Path

from threshcap.text.tables import TextTable

HERE = Path(__file__).parent
REFERENCE = HERE.parent / "tests" / "reference"
PROGRAM = Path(sys.executable).with_name("threshcap")
TIMED = "Work", "Seconds", "B"


def table(header, rows):
    return TextTable(header, [list(map(str, row)) for row in rows]).markdown()


def check_target(name, is_met, target):
    """A missed target goes only to standard error."""
    if not is_met:
        print(f"{name} MISSED the target of {target}", file=sys.stderr)


def judged(name, seconds, unit, target):
    """A row of the page, in seconds and in B. The target is in B, or None."""
    check_target(name, target is None or seconds <= target * unit, f"{target} B")
    return name, f"{seconds:.2f}", f"{seconds / unit:.2f}"


def timed_table(baseline, measurements):
    """The table of some names, seconds and targets, with B measured around each."""
    baseline.unit()
    rows = (judged(name, seconds, baseline.unit(), most) for name, seconds, most in measurements)
    return table(TIMED, rows)
