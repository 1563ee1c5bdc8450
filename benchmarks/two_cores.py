"""The speed-up by the clock from a second core: on a search, a check and `storage`."""

import time
from functools import partial

import threshcap

TARGET = 1.7


def measurements(scratch):
    """Yield each piece of work, and its seconds by the clock with one core and with two."""
    cert, quiet = scratch / "shards.jsonl", {"progress": False}
    threshcap.realize("parity:4", arch="4-3-1")  # Imports are not timed.
    threshcap.storage("3-1", points=[4], trials=2)
    search = partial(threshcap.realize, "parity:6", arch="6-4-2-1", cert=cert, **quiet)
    curve = partial(threshcap.storage, "30-1", points=range(12, 121, 12), trials=800, **quiet)
    for name, work in [
        ("a certified no in shards: parity of 6 on 6-4-2-1", search),
        ("checking its certificate", partial(threshcap.verify, cert)),
        ("storage 30-1, with 800 trials", curve),
    ]:
        yield name, *(_seconds(partial(work, jobs=jobs)) for jobs in (1, 2))


def _seconds(work):
    start = time.perf_counter()
    assert work().verdict != "unknown"
    return time.perf_counter() - start
