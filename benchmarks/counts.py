"""The sections on counting: beside other counters, the largest cubes, and checking counts."""

import os
import sys
from functools import partial
from random import Random

import numpy as np
from clock import cpu_of, run
from page import HERE, PROGRAM, REFERENCE, judged, table, timed_table

import threshcap
from threshcap.solver.counting.neuron import cube

COMMAND = sys.executable, "-m", "threshcap"
CERTIFIED = {"5-2-1": 30, "3-3-3": 30, "4-2-2": 120, "5-2-2-1": 120}

count = partial(threshcap.count, jobs=1, progress=False)


def small_and_certified(scratch):
    """Yield each case's name, its CPU seconds, and its target as a multiple of B."""
    for question in "count 3-2-1", "vcdim 3-2-1":
        empty = f"NUMBA_CACHE_DIR={scratch / question.replace(' ', '-')}"
        yield f"the first {question}", run("env", empty, *COMMAND, *question.split()).cpu, 3
    generator = Random(0)
    points = [[generator.randrange(10**6) for _ in range(2)] for _ in range(200)]
    seconds, listed = cpu_of(lambda: list(threshcap.functions(on=points)))
    assert len(set(listed)) == threshcap.count(on=points).count
    yield "functions on 200 points in the plane", seconds, 3
    for arch, target in CERTIFIED.items():
        # The command ends by checking its file, just as `verify` does.
        usage = run(*COMMAND, "count", arch, "--cert", scratch / f"count-{arch}.jsonl")
        assert "certified" in usage.out
        yield f"count {arch} --cert, with its check", usage.cpu, target


def large_cube_rows(baseline):
    baseline.unit()
    one = run(PROGRAM, "count", "9-1", "--jobs", 1)
    unit = baseline.unit()
    two = run(PROGRAM, "count", "9-1", "--jobs", 2)
    nine, ten = (count(arch, estimate=True) for arch in ("9-1", "10-1"))
    stop = np.zeros(1, dtype=np.int64)
    stage = cube.Cube.of(10).stage(stop)
    chosen = Random(0).sample(range(stage.size), 400)
    longest = max(cpu_of(partial(stage.run, shard, stop))[0] for shard in chosen)
    _, seconds, multiple = judged("count 9-1", one.cpu, unit, 16)
    return [
        ("count 9-1, start-up included", f"{seconds} s = {multiple} B"),
        ("its memory", f"{one.mebibytes} MiB"),
        ("its speed-up by the clock with --jobs 2", f"{one.wall / two.wall:.2f}"),
        ("its estimate over its real cost", f"{3600 * nine.core_hours / one.cpu:.2f}"),
        (
            "count 10-1, estimated",
            f"{ten.core_hours:.1f} +/- {ten.core_hours_error:.1f} core-hours",
        ),
        (f"of its {stage.size:,} shards, the longest of 400", f"{longest:.1f} s"),
    ]


def counter_rows(baseline):
    sage = os.environ.get("SAGE_PYTHON")
    for name in "rand30_R4", "sub32_H6", "sub64_H7":
        path = REFERENCE / "sets" / f"{name}.csv"
        (ours, result), theirs = cpu_of(partial(count, on=path)), run(baseline.program, path)
        assert int(theirs.out) == result.count
        by_sage = "not run"
        if sage and result.count < 10**6:
            found, seconds = run(sage, HERE / "sage_count.py", path).out.split()
            assert int(found) == result.count
            by_sage = f"{float(seconds):.1f}"
        yield (
            name,
            f"{result.count:,}",
            f"{ours:.3f}",
            f"{theirs.cpu:.3f}",
            f"{theirs.cpu / ours:.1f}",
            by_sage,
        )


def checking(baseline, scratch):
    rows = timed_table(baseline, small_and_certified(scratch))
    return f"{rows}\nAll but `functions` are whole processes. A first one finds nothing compiled.\n"


def large_cubes(baseline, scratch):
    count("8-1")  # It compiles.
    return table(("Work", "Measured"), large_cube_rows(baseline))


def counters(baseline, scratch):
    count(on=REFERENCE / "sets" / "sub64_H7.csv")  # It compiles.
    header = "Set", "Functions", "threshcap", "C++", "Speed-up", "Sage"
    rows = table(header, counter_rows(baseline))
    return f"One neuron on sets with little or no symmetry, in seconds.\n\n{rows}"
