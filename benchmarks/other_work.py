"""The sections on start-up, and on work that has a target in B but no peer."""

from functools import partial
from itertools import product
from statistics import median

import numpy as np
from clock import cpu_of, run
from counts import count
from page import PROGRAM, REFERENCE, timed_table

import threshcap
from threshcap.models.formats.read import Reading, read_labelled


def resonance(dimension):
    normals = list(product((0, 1), repeat=dimension))[1:]
    return threshcap.regions(normals, jobs=1, progress=False)


def cross_polytope(dimension):
    return np.vstack([np.eye(dimension, dtype=int), -np.eye(dimension, dtype=int)])


def box_grid(dimension):
    planes = [[*axis, -offset] for axis in np.eye(dimension, dtype=int) for offset in range(3)]
    return threshcap.regions(planes, affine=True, jobs=1, progress=False)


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


def measurements(scratch):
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
    for name, target, ask in work:
        seconds, result = cpu_of(ask)
        assert result.verdict == "yes" or getattr(result, "optimal", False), name
        yield name, seconds, target
    shuffled = shuffled_truth_table(scratch / "shuffled.csv")
    seconds, _ = cpu_of(partial(read_labelled, shuffled, None, Reading()))
    yield "reading 2^20 x 21, shuffled", seconds, 15


def section(baseline, scratch):
    for arch in "8-1", "4-3-1", "5-2-1", "4-2-2-1":  # These compile the kernels.
        count(arch)
    resonance(7)
    threshcap.realize("parity:4", arch="4-3-1")
    return timed_table(baseline, measurements(scratch))


def start_up(baseline, scratch):
    threshcap.realize("0x6", cert=scratch / "small.jsonl")
    commands = [
        ("--help", 0.5, ["--help"]),
        ("verify, a small certificate", 0.5, ["verify", scratch / "small.jsonl"]),
        ("realize 0x6", 1.5, ["realize", "0x6"]),
    ]
    medians = (
        (name, median(run(PROGRAM, *arguments).cpu for _ in range(5)), target)
        for name, target, arguments in commands
    )
    return timed_table(baseline, medians) + "\nWhole processes; the median of five runs.\n"
