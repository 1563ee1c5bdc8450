"""How long Lean takes to check exported refutations. It needs the pinned `lean` on the path."""

from clock import run
from page import check_target, judged, table

import threshcap

# The function, the architecture, whether the kernel alone must check it, and the targets: in B,
# and in MiB.
CASES = [("parity:5", "5-4-1", True, 200, 2000), ("parity:7", "7-5-1", False, 60, None)]


def measurements(scratch):
    """Yield each case's name, Lean's usage, and the two targets."""
    for source, arch, by_kernel, most_time, most_memory in CASES:
        threshcap.realize(source, arch=arch, export=scratch / "answer.lean", jobs=1, progress=False)
        usage = run("lean", "-j1", scratch / "answer.lean")
        assert usage.out.startswith("'answer' depends on axioms"), usage.out
        assert ("native_decide" not in usage.out) == by_kernel, usage.out
        checker = "the kernel" if by_kernel else "native_decide"
        yield f"{source} on {arch}, by {checker}", usage, most_time, most_memory


def section(baseline, scratch):
    rows = []
    baseline.unit()
    for name, usage, most_time, most_memory in measurements(scratch):
        check_target(name, not most_memory or usage.mebibytes <= most_memory, f"{most_memory} MiB")
        rows.append((*judged(name, usage.cpu, baseline.unit(), most_time), usage.mebibytes))
    return "Lean's check of an exported file.\n\n" + table(("No", "Seconds", "B", "MiB"), rows)
