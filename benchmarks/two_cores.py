"""The speed-up by the clock from a second core: on a search, a check and `storage`."""

import time
from functools import partial

from hard_searches import SHARDED

import threshcap

TARGET = 1.7
TRIALS = 150


def measurements(scratch):
    """Yield each piece of work, and its seconds by the clock with one core and with two."""
    cert, quiet = scratch / "shards.jsonl", {"progress": False}
    threshcap.realize("parity:4", arch="4-3-1")  # Imports are not timed.
    threshcap.storage("3-1", points=[4], trials=2)
    table, arch = SHARDED
    search = partial(threshcap.realize, table, arch=arch, cert=cert, **quiet)
    curve = partial(threshcap.storage, "20-1", points=range(8, 81, 8), trials=TRIALS, **quiet)
    for name, work in [
        (f"a certified no in shards: {table} on {arch}", search),
        ("checking its certificate", partial(threshcap.verify, cert)),
        (f"storage 20-1, with {TRIALS} trials", curve),
    ]:
        yield name, *(_seconds(partial(work, jobs=jobs)) for jobs in (1, 2))


def _seconds(work):
    start = time.perf_counter()
    assert work().verdict != "unknown"
    return time.perf_counter() - start
