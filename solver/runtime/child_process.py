"""Native work that cannot be interrupted, run in a process that can be killed."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from threshcap.models.base.deadline import Deadline
from threshcap.solver.runtime.time_slices import finish

__all__ = ["call_apart"]

Result = TypeVar("Result")


def call_apart(work: Callable[[], Result], deadline: Deadline) -> Result:
    """Return `work()`, computed in a process that ends on Ctrl-C or at the deadline."""
    from threshcap.solver.runtime.processes import run_in_processes

    results: dict[int, Any] = {}
    run = partial(_as_shard, work)
    finish(run_in_processes(1, run, deque([0]), results.__setitem__, deadline), deadline)
    result: Result = results[0]
    return result


def _as_shard(work: Callable[[], Any], *_: object) -> Any:
    return work()
