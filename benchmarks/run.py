"""Measure threshcap beside its peers, and rewrite docs/results/benchmarks.md: `make bench`.

It needs g++, and an otherwise idle machine for about twenty minutes. Set SAGE_PYTHON to a Python
with passagemath to include SageMath.
"""

import json
import os
import platform
import re
import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path
from random import Random
from statistics import geometric_mean, median

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import hard_searches
import numpy as np
import past_exact_search
import peers
import synthesis
from clock import Baseline, capped, cpu_of, run

import threshcap
from threshcap.models.base.errors import plural
from threshcap.models.formats.read import Reading, read_labelled
from threshcap.solver.counting.neuron import cube
from threshcap.text.tables import TextTable

HERE = Path(__file__).parent
REFERENCE = HERE.parent / "tests" / "reference"
PROGRAM = Path(sys.executable).with_name("threshcap")
CAPS = {"z3": 30, "CP-SAT": 10, "SCIP": 10}
NICE = (
    "[255; 29x4,27x2,14,13,12x5,10x3,7x5,4x5,3] & [14; 1x27] & [62%; 823,634,609,591,445,381,216,"
    "164,112,106,106,103,101,91,83,77,54,54,53,43,34,23,20,13,8,5,4]"
)
FEDERAL = (
    "[218; rep=1x435] & ([51; sen=1x100] | [50; sen=1x100] & vice) & president"
    " | [290; rep=1x435] & [67; sen=1x100]"
)

count = partial(threshcap.count, jobs=1, progress=False)


def resonance(dimension):
    normals = list(product((0, 1), repeat=dimension))[1:]
    return threshcap.regions(normals, jobs=1, progress=False)


def cross_polytope(dimension):
    return np.vstack([np.eye(dimension, dtype=int), -np.eye(dimension, dtype=int)])


def box_grid(dimension):
    planes = [[*axis, -offset] for axis in np.eye(dimension, dtype=int) for offset in range(3)]
    return threshcap.regions(planes, affine=True, jobs=1, progress=False)


def table(header, rows):
    return TextTable(header, [list(map(str, row)) for row in rows]).markdown()


def warm_up():
    """Compile the kernels and load the libraries."""
    for arch in "3-1", "3-2-1", "5-2-1":
        count(arch)
    resonance(7)
    threshcap.realize("parity:4", arch="4-3-1")
    for solver in CAPS:
        peers.verdict(solver, [1, 1], [(0,), (1,)], [0, 1])


def decimal_table(path, style):
    generator = np.random.default_rng(0)
    points = generator.normal(size=(10_000, 50))
    labels = points @ generator.normal(size=50) > 0.3
    np.savetxt(path, np.column_stack([points, labels]), [style] * 50 + ["%d"], ",")
    return path


def many_tables(path):
    """Write 50,000 functions of 6 inputs: threshold functions, and as many random ones."""
    generator = np.random.default_rng(0)
    points = np.array(list(product((-1, 1), repeat=6)))
    tables = generator.normal(size=(50_000, 6)) @ points.T > generator.normal(size=(50_000, 1))
    tables[::2] = generator.integers(2, size=(25_000, 64))
    path.write_text("".join(f"0x{row.tobytes().hex()}\n" for row in np.packbits(tables, axis=1)))
    return path


def shuffled_truth_table(path):
    points = np.random.default_rng(0).permutation(2**20)[:, None] >> np.arange(20) & 1
    np.savetxt(path, np.column_stack([points, points.sum(axis=1) > 10]), "%d", ",")
    return path


def timed_work(baseline, scratch):
    realize, verify, hard = threshcap.realize, threshcap.verify, REFERENCE / "hard"
    six, long = (decimal_table(scratch / f"{k}.csv", s) for k, s in enumerate(["%.6f", "%.18e"]))
    seven, eight = scratch / "7.jsonl", scratch / "8.jsonl"
    count("7-1", cert=seven)
    work = [
        ("realize, 10,000 x 50 with 6 decimals", 5, lambda: realize(six)),
        ("realize, 10,000 x 50 with 19 digits", 5, lambda: realize(long)),
        ("realize parity:4 --arch 4-40-1", 5, lambda: realize("parity:4", arch="4-40-1")),
        (
            "realize, 50,000 functions of 6 inputs, least weights",
            20,
            partial(realize, many_tables(scratch / "many.truth"), minimize="weights"),
        ),
        (
            "realize, 150 points on 16-3-1",
            60,
            lambda: realize(hard / "planted150_H16.csv", arch="16-3-1"),
        ),
        (
            "realize parity:16 --arch 16-8-1 --skip",
            10,
            lambda: realize("parity:16", arch="16-8-1", skip=True),
        ),
        ("count 8-1", 1, partial(count, "8-1")),
        *((f"count {a}", 30, partial(count, a)) for a in ("3-3-3", "4-2-2", "3-2-2-2", "5-2-2-1")),
        ("count 6-2-1", 100, partial(count, "6-2-1")),
        ("count 5-3-1", 400, partial(count, "5-3-1")),
        ("census 5", 400, lambda: threshcap.census(5, jobs=1, progress=False)),
        ("count 5-1 --degree 2", 100, partial(count, "5-1", degree=2)),
        ("count 4-2-1 --hidden relu", 30, partial(count, "4-2-1", hidden="relu")),
        *((f"vcdim {a}", 30, partial(threshcap.vcdim, a, jobs=1)) for a in ("4-2-1", "4-2-2-1")),
        ("vcdim 3-2-1 --real", 30, partial(threshcap.vcdim, "3-2-1", real=True, jobs=1)),
        (
            "storage 20-1, 200 trials at each of 10 sizes up to 80",
            40,
            partial(threshcap.storage, "20-1", points=range(8, 81, 8), trials=200, jobs=1),
        ),
        *((f"count {a} --sample", 100, partial(count, a, sample=True)) for a in ("7-1", "5-2-1")),
        (
            "count --sample, on sub64_H7",
            100,
            partial(count, on=REFERENCE / "sets" / "sub64_H7.csv", sample=True),
        ),
        ("count 8-1 --cert", None, partial(count, "8-1", cert=eight)),
        ("verify, the 8-cube", 300, partial(verify, eight)),
        ("verify, the 7-cube", 10, partial(verify, seven)),
        ("regions, resonance d = 7", 3, partial(resonance, 7)),
        ("regions, resonance d = 8", None, partial(resonance, 8)),
        ("count, the cross-polytope in 20 dimensions", 30, partial(count, on=cross_polytope(20))),
        ("regions, a grid of boxes in 15 dimensions", 30, partial(box_grid, 15)),
        ("bounds, 100 layers of 4,096", 20, lambda: threshcap.bounds([4096] * 100)),
        ("optimize --nodes 1000000", 20, lambda: threshcap.optimize(nodes=10**6)),
        (
            "optimize --nodes N --inputs n --depth 4",
            60,
            partial(threshcap.optimize, nodes="N", inputs="n", depth=4),
        ),
        (
            "optimize --nodes N --inputs n --outputs q --depth 4",
            60,
            partial(threshcap.optimize, nodes="N", inputs="n", outputs="q", depth=4),
        ),
        ("paper", 100, threshcap.paper),
    ]
    baseline.unit()
    for name, target, ask in work:
        seconds, result = cpu_of(ask)
        assert result.verdict == "yes" or getattr(result, "optimal", False), name
        yield judged(name, seconds, baseline.unit(), target)
    shuffled = shuffled_truth_table(scratch / "shuffled.csv")
    baseline.unit()
    seconds, _ = cpu_of(partial(read_labelled, shuffled, None, Reading()))
    yield judged("reading 2^20 x 21, shuffled", seconds, baseline.unit(), 15)


def large_functions(baseline):
    """Whole processes, since most of their time is start-up."""
    comparator = HERE.parent / "examples" / "comparator.bench"
    questions = [
        ("a 32-bit comparator, as a netlist", "yes", [comparator, "--output", "greater"]),
        ("the EU Council's Nice rule, 27 players", "no", [NICE]),
        ("the US federal rule, 537 players", "no", [FEDERAL]),
    ]
    baseline.unit()
    for name, verdict, arguments in questions:
        done = run(PROGRAM, "realize", *arguments, "--json")
        assert json.loads(done.out)["verdict"] == verdict, name
        yield judged(f"realize, {name}", done.cpu, baseline.unit(), 30)


def timed_commands(baseline, scratch):
    threshcap.realize("0x6", cert=scratch / "small.jsonl")
    commands = [
        ("--help", 0.5, ["--help"]),
        ("verify, a small certificate", 0.5, ["verify", scratch / "small.jsonl"]),
        ("realize 0x6", 1.5, ["realize", "0x6"]),
    ]
    baseline.unit()
    for name, target, arguments in commands:
        seconds = median(run(PROGRAM, *arguments).cpu for _ in range(5))
        yield judged(name, seconds, baseline.unit(), target)


def judged(name, seconds, unit, target):
    """A row of the page. Whether it met its target in B goes only to standard error."""
    row = name, f"{seconds:.2f}", f"{seconds / unit:.2f}"
    is_missed = target is not None and seconds > target * unit
    print(*row, f"MISSED the target of {target} B" if is_missed else "", file=sys.stderr)
    return row


def large_cubes(baseline):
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


def counters(baseline):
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


def solvers(baseline, scratch):
    rows, gains, losses = [], [], []
    for instance in json.loads((REFERENCE / "instances.json").read_text()):
        arch, points, labels = instance["arch"], instance.get("points"), instance.get("labels")
        if points is None:
            points = [bits[::-1] for bits in product((0, 1), repeat=arch[0])]
            labels = [int(instance["hex"], 16) >> row & 1 for row in range(len(points))]
        ask = partial(threshcap.realize, points, labels, arch=arch, jobs=1)
        ours, result = cpu_of(partial(ask, cert=scratch / "c.jsonl"))
        assert result.verdict == instance["answer"]
        timed = {s: capped(partial(peers.verdict, s, arch, points, labels), CAPS[s]) for s in CAPS}
        cells = [
            f"{seconds:.2f}" if answer == result.verdict else answer or f">{seconds}"
            for seconds, answer in timed.values()
        ]
        rows.append((instance["name"], result.verdict, f"{ours:.2f}", *cells))
        print(*rows[-1], file=sys.stderr)
        gains += [timed["z3"][0] / ours] * (timed["z3"][0] >= 0.5)
        losses.append(
            ours - min(t for t, answer in timed.values() if answer in (result.verdict, None))
        )
    comparison = "No peer is faster on any instance."
    if lost := sum(loss > 0 for loss in losses):
        margin = f"by at most {max(losses) / median(baseline.samples):.2f} B"
        comparison = f"The best peer is faster on {plural(lost, 'instance')}, {margin}."
    summary = (
        f"Over the {len(gains)} instances that take z3 0.5 s or more, threshcap is "
        f"**{geometric_mean(gains):.1f} times** as fast (geometric mean, time-outs counted as "
        f"30 s). {comparison}\n"
    )
    return table(("Instance", "Answer", "threshcap", *CAPS), rows) + "\n" + summary


def six_inputs(scratch):
    rows, gains = [], []
    for name, verdict, ours, theirs, answer in hard_searches.beside_z3(scratch):
        by_z3 = f"{theirs:.2f}" if answer else f">{theirs}"
        rows.append((name, verdict, f"{ours:.2f}", by_z3, f"{theirs / ours:.1f}"))
        gains += [theirs / ours] * (theirs >= 0.5)
    if geometric_mean(gains) < 30:
        print("six inputs MISSED the target of 30 times the speed of z3", file=sys.stderr)
    return table(("Function", "Answer", "threshcap", "z3", "Speed-up"), rows) + (
        f"\nOver the {len(gains)} that take z3 0.5 s or more, the geometric mean is "
        f"**{geometric_mean(gains):.1f}**.\n"
    )


def seven_inputs(baseline):
    baseline.unit()
    ask = partial(threshcap.realize, jobs=1, progress=False)
    seconds, _ = cpu_of(partial(ask, "parity:7", arch="7-5-1"))
    _, seconds, multiple = judged("parity:7 on 7-5-1", seconds, baseline.unit(), None)
    yield "parity:7 on 7-5-1", f"{seconds} s = {multiple} B"
    one, two = hard_searches.on_one_and_two_cores(PROGRAM)
    if one.wall < 1.6 * two.wall:
        print("a search MISSED the target of 1.6 times the speed on two cores", file=sys.stderr)
    yield "{} on {}, start-up included".format(*hard_searches.SHARDED), f"{one.cpu:.1f} s"
    yield "its speed-up by the clock with --jobs 2", f"{one.wall / two.wall:.2f}"
    for source, arch in hard_searches.ESTIMATED:
        cost = ask(source, arch=arch, estimate=True)
        hours = f"{cost.core_hours:.1f} +/- {cost.core_hours_error:.1f} core-hours"
        yield f"{source} on {arch}, estimated", hours


def circuits(baseline, scratch):
    rows = []
    baseline.unit()
    for name, gates, ours, theirs, their_gates in synthesis.measurements(scratch):
        _, seconds, multiple = judged(name, ours, baseline.unit(), 5)
        if theirs >= 1 and theirs < 10 * ours:
            print(name, "MISSED the target of 10 times the speed of z3", file=sys.stderr)
        by_z3 = f"{theirs:.2f}" if their_gates else f">{theirs}"
        rows.append((name, gates, seconds, multiple, by_z3, f"{theirs / ours:.1f}"))
    return table(("Circuit", "Gates", "threshcap", "B", "z3", "Speed-up"), rows)


def processor():
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return name[1] if name else platform.machine()


def main():
    header = "Work", "Seconds", "B"
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        baseline = Baseline(scratch)
        warm_up()
        parts = {
            "Start-up": table(header, timed_commands(baseline, scratch))
            + "\nWhole processes; the median of five runs.\n",
            "Realizability beside other solvers": "Seconds. threshcap's include writing the proof "
            "and checking it. The peers give no proof, and CP-SAT and SCIP search only bounded "
            "weights.\n\n" + solvers(baseline, scratch),
            "Six inputs beside z3": "Seconds, measured as above.\n\n" + six_inputs(scratch),
            "Seven inputs": table(("Work", "Measured"), seven_inputs(baseline)),
            "The fewest gates beside z3": "Seconds. threshcap's include writing the proof and "
            "checking it; z3 gives none.\n\n" + circuits(baseline, scratch),
            "Larger circuits beside ABC": f"Gates after {past_exact_search.SECONDS} seconds, from "
            "a table. ABC's are the fewest in five rounds of `dc2; dc2; dch; amap -m; mfs2`, on "
            "all threshold gates of that fan-in, with free inverters.\n\n"
            + table(
                ("Circuit", "threshcap", "ABC", "ABC's seconds"),
                past_exact_search.circuit_rows(scratch),
            ),
            "Large voting rules": table(
                ("Question", "Answer", "Seconds"), past_exact_search.rule_rows()
            ),
            "Functions too large to list": table(header, large_functions(baseline))
            + "\nWhole processes.\n",
            "Counting beside other counters": "One neuron on sets with little or no symmetry, in "
            "seconds.\n\n"
            + table(
                ("Set", "Functions", "threshcap", "C++", "Speed-up", "Sage"), counters(baseline)
            ),
            "Nine and ten inputs": table(("Work", "Measured"), large_cubes(baseline)),
            "Other work": table(header, timed_work(baseline, scratch)),
        }
    samples = baseline.samples
    introduction = f"""# Benchmarks

`make bench` measures all of this in one run, and rewrites the page. This run was on
{processor()}, {os.cpu_count()} cores, with Python {platform.python_version()}.

Times are CPU seconds of single runs on one core, with kernels compiled and, unless said otherwise,
without start-up. **B** is the time of `benchmarks/chambers.cpp`, a plain C++ chamber counter, on
the 6-cube. It is measured around each row, and was {median(samples):.2f} s, from {min(samples):.2f}
to {max(samples):.2f}: expect as much noise in every figure. Inputs are in `tests/reference/`.
"""
    sections = [f"## {title}\n\n{text}" for title, text in parts.items()]
    (HERE.parent / "docs" / "results" / "benchmarks.md").write_text(
        "\n".join([introduction, *sections])
    )


if __name__ == "__main__":
    main()
