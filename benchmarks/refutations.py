"""Certified noes for one hidden layer, as whole commands on one core."""

import numpy as np
from clock import run

# The kind of points, their number, the architecture, and the target in B.
REAL_POINTS = [
    ("random labels", 46, "4-3-1", 5),
    ("random labels", 86, "14-2-1", 5),
    ("random labels", 56, "5-3-1", 40),
    ("random labels", 50, "3-4-1", 40),
    ("overlapping blobs", 600, "10-2-1", 5),
    ("overlapping blobs", 300, "3-3-1", 5),
    ("overlapping blobs", 500, "4-3-1", 5),
]
TRUTH_TABLES = [("parity:6", "6-4-2-1", 4), ("parity:6", "6-5-1", 5), ("parity:7", "7-5-1", 5)]


def write_points(path, kind, size, dimension):
    generator = np.random.default_rng(size)
    labels = generator.integers(2, size=size)
    shift = 1.5 / np.sqrt(dimension) * labels[:, None] * (kind == "overlapping blobs")
    points = (generator.normal(size=(size, dimension)) + shift).round(3)
    header = ",".join([*(f"x{k}" for k in range(dimension)), "y"])
    table = np.column_stack([points, labels])
    np.savetxt(path, table, fmt="%g", delimiter=",", header=header, comments="")
    return path


def measurements(program, scratch):
    """Yield each question's name, its CPU seconds, and its target in B."""
    questions = [(table, table, arch, target) for table, arch, target in TRUTH_TABLES]
    for kind, size, arch, target in REAL_POINTS:
        path = write_points(scratch / f"{size}.csv", kind, size, int(arch.partition("-")[0]))
        questions.append((f"{size} points, {kind},", path, arch, target))
    run(program, "realize", scratch / "56.csv", "--arch", "5-3-1", "--jobs", 1)  # It compiles.
    for name, source, arch, target in questions:
        usage = run(program, "realize", source, "--arch", arch, "--jobs", 1)
        assert "\nno: " in usage.out, name
        yield f"{name} on {arch}", usage.cpu, target
