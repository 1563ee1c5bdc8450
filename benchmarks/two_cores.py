"""The speed-up by the clock from a second core: on a search, a check and `storage`."""

import time
from functools import partial

from page import check_target, table
from refutations import write_points

import threshcap

TARGET = 1.7
TRIALS = 900


def measurements(scratch):
    """Yield each piece of work, and its seconds by the clock with one core and with two."""
    cert, quiet = scratch / "shards.jsonl", {"progress": False}
    points = write_points(scratch / "points.csv", "random labels", 70, 4)
    threshcap.realize(points, arch="4-3-1", **quiet)  # Imports and compiling are not timed.
    threshcap.storage("3-1", points=[4], trials=2)
    search = partial(threshcap.realize, points, arch="4-4-1", cert=cert, **quiet)
    curve = partial(threshcap.storage, "20-1", points=range(8, 81, 8), trials=TRIALS, **quiet)
    for name, work in [
        ("a certified no in shards: 70 random labels on 4-4-1", search),
        ("checking its certificate", partial(threshcap.verify, cert)),
        (f"storage 20-1, with {TRIALS} trials", curve),
    ]:
        yield name, *(_seconds(partial(work, jobs=jobs)) for jobs in (1, 2))


def section(baseline, scratch):
    rows = []
    for name, one, two in measurements(scratch):
        check_target(name, one >= TARGET * two, f"{TARGET} times the speed on two cores")
        rows.append((name, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}"))
    return "Seconds by the clock.\n\n" + table(("Work", "One core", "Two", "Speed-up"), rows)


def _seconds(work):
    start = time.perf_counter()
    assert work().verdict != "unknown"
    return time.perf_counter() - start
