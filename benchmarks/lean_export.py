"""How long Lean takes to check exported refutations. It needs the pinned `lean` on the path."""

from clock import run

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
