"""Checking counts, listing a neuron's functions, and the first small question after installing."""

import random
import sys
from pathlib import Path

from clock import cpu_of, run

import threshcap

COMMAND = sys.executable, "-m", "threshcap"
CERTIFIED = {"5-2-1": 30, "3-3-3": 30, "4-2-2": 120, "5-2-2-1": 120}


def measurements(scratch: Path):
    """Yield each case's name, its CPU seconds, and its target as a multiple of B."""
    for question in "count 3-2-1", "vcdim 3-2-1":
        empty = f"NUMBA_CACHE_DIR={scratch / question.replace(' ', '-')}"
        yield f"the first `{question}`", run("env", empty, *COMMAND, *question.split()).cpu, 3
    generator = random.Random(0)
    points = [[generator.randrange(10**6) for _ in range(2)] for _ in range(200)]
    seconds, listed = cpu_of(lambda: list(threshcap.functions(on=points)))
    assert len(set(listed)) == threshcap.count(on=points).count
    yield "`functions` on 200 points in the plane", seconds, 3
    for arch, target in CERTIFIED.items():
        # The command ends by checking its file, just as `verify` does.
        usage = run(*COMMAND, "count", arch, "--cert", scratch / f"count-{arch}.jsonl")
        assert "certified" in usage.out
        yield f"`count {arch} --cert`, with its check", usage.cpu, target
